# Checks of the device back ends. The root Makefile includes this.

PYTHON ?= python3

.PHONY: test-devices test-every-kernel gpu-check gpu-check-rehearsal

test-devices: build
	@scripts/setup.sh devices
	$(DEV_PYTHON) -m pytest tests/platform $(ARGS)

test-every-kernel: build
	$(DEV_PYTHON) -m pytest --every-kernel $(ARGS) \
		$(addprefix tests/platform/,test_amdgcn.py test_cuda_architectures.py test_oclgrind.py)

# For a machine with a GPU and perhaps no network, so it installs nothing. ARGS names parts.
gpu-check:
	$(PYTHON) tests/gpu/check.py $(ARGS)

gpu-check-rehearsal: setup
	@scripts/setup.sh gcc13
	.env/bin/python tests/gpu/check.py --rehearsal $(ARGS)
