# Checks of the device back ends. The root Makefile includes this.

PYTHON ?= python3

.PHONY: test-devices gpu-check gpu-check-rehearsal

test-devices: build
	$(DEV_PYTHON) -m pytest tests/platform $(ARGS)

# For a machine with a GPU and perhaps no network, so it installs nothing.
gpu-check:
	$(PYTHON) tests/gpu/check.py

gpu-check-rehearsal: setup
	.env/bin/python tests/gpu/check.py --rehearsal
