# Each target installs what it needs first. ARGS goes to pytest, the benchmark or the digest writer.

DEV_PACKAGE := $(CURDIR)/build/dev/python
DEV_PYTHON := PYTHONPATH="$(DEV_PACKAGE)" .env/bin/python
MODELS_PYTHON := PYTHONPATH="$(DEV_PACKAGE)" .env-models/bin/python
NATIVE_SOURCES := git ls-files -z '*.cpp' '*.hpp' '*.h' '*.cl'
WORKERS ?= logical

export CMAKE_CXX_COMPILER_LAUNCHER ?= $(shell command -v ccache)
export CCACHE_BASEDIR := $(CURDIR)
# Many tests start a process, and each would compile PyTorch's sources anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo setup build test test-opencl test-install test-release test-torch test-long test-maths test-models test-databases test-triton study-kernels bench bench-page bench-shapes bench-models bench-functions bench-traces bench-clusters generate coverage golden lint format clean

demo:
	@scripts/setup.sh demo
	.env-demo/bin/python -I -m samebits demo

setup:
	@scripts/setup.sh test

build: setup
	cmake --preset dev
	cmake --build build/dev

test: build
	ctest --test-dir build/dev --output-on-failure -E opencl
	$(DEV_PYTHON) -m pytest -n $(WORKERS) --maxprocesses 4 --dist loadfile -m "not opencl" $(ARGS)

# The same tests on OpenCL, which are apart because its driver takes minutes to compile the kernels.
test-opencl: build
	ctest --test-dir build/dev --output-on-failure -R opencl
	$(DEV_PYTHON) -m pytest -m opencl $(ARGS)

test-install: build
	tests/install/check.sh

test-release: build
	@scripts/setup.sh release
	@scripts/setup.sh pythons 3.10 3.11 3.15
	tests/install/check.sh release

# The two slowest files are left to `test`. The mode's golden digests hold the bits on each release.
MODE_TESTS := $(filter-out %_databases.py %_training.py,$(wildcard tests/python/torch/test_torch_*.py))

# The PyTorch mode on the oldest and the newest PyTorch, with a minute of threads and tasks on each.
test-torch: build
	@scripts/setup.sh torch
	set -e; for release in oldest newest; do \
	  export PYTHONPATH="$(DEV_PACKAGE)"; \
	  .env-torch-$$release/bin/python -m pytest $(MODE_TESTS) -m "not opencl" $(ARGS); \
	  .env-torch-$$release/bin/python tests/python/support/torch_stress.py 60; \
	done

test-long: build
	build/dev/tests/check_long_sums $$($(DEV_PYTHON) -c 'import samebits; print(*samebits.devices()[1:])')

test-maths: build
	build/dev/tests/check_maths $(or $(ARGS),cpu) > build/hard_inputs.txt

test-models: build
	@scripts/setup.sh models
	$(MODELS_PYTHON) -m pytest tests/models/*.py $(ARGS)

test-databases: build
	PYTHONPATH="$(DEV_PACKAGE):tests/python/support" .env/bin/python -m databases $(ARGS)

test-triton: build
	@scripts/setup.sh triton
	PYTHONPATH="$(DEV_PACKAGE)" .env-triton/bin/python -m pytest tests/triton $(ARGS)

# The judge's rates on single operations.
study: build
	PYTHONPATH="$(DEV_PACKAGE):tests/python" .env/bin/python -m study $(ARGS)

# The judge's rates on 3,000 kernels. ARGS="--first 1000000" draws a fresh sample.
study-kernels: build
	@scripts/setup.sh triton
	PYTHONPATH="$(DEV_PACKAGE):tests/python" .env-triton/bin/python -m kernel_study $(ARGS)

bench: build
	$(DEV_PYTHON) -m bench $(ARGS)

# Times everything, and rewrites the figures of docs/speed.md and the README's chart.
bench-page: build
	@scripts/setup.sh models
	$(DEV_PYTHON) -m bench.page $(ARGS)

bench-shapes: build
	$(DEV_PYTHON) -m bench --part shapes $(ARGS)

bench-models: build
	@scripts/setup.sh models
	$(MODELS_PYTHON) -m bench --part models $(ARGS)

bench-functions: build
	@scripts/setup.sh models
	$(MODELS_PYTHON) -m bench.functions

bench-traces: build
	@scripts/setup.sh models
	$(MODELS_PYTHON) -m bench.traces $(ARGS)

bench-clusters: build
	$(DEV_PYTHON) -m bench --part clusters $(ARGS)

.PHONY: docs picture study

# The API pages are read from the built package.
docs: build
	.env/bin/python -m mkdocs build --strict

picture: build
	$(DEV_PYTHON) scripts/draw_report.py

# The sources that scripts write. They are committed, so a build needs no script.
generate: setup
	.env/bin/python scripts/generate_constants.py constants.h > src/ops/maths/constants.h
	.env/bin/python scripts/generate_constants.py tables.hpp > src/ops/maths/tables.hpp
	.env/bin/python scripts/generate_names.py

coverage: build
	$(DEV_PYTHON) scripts/generate_coverage.py > docs/torch/covered.md

# Builds again because the library embeds the digests.
golden: build
	$(DEV_PYTHON) scripts/update_golden.py $(ARGS)
	cmake --build build/dev

# mypy reads the package in the build folder, where the generated stub lies beside it.
lint: build
	$(NATIVE_SOURCES) | xargs -0 clang-format --dry-run --Werror
	.env/bin/ruff check
	.env/bin/ruff format --check
	.env/bin/mypy "$(DEV_PACKAGE)/samebits" bench scripts
	@scripts/setup.sh lint
	PATH="$(CURDIR)/.env-actionlint/bin:$$PATH" actionlint
	scripts/tidy.sh

format: setup
	$(NATIVE_SOURCES) | xargs -0 clang-format -i
	.env/bin/ruff check --fix-only
	.env/bin/ruff format

# The environments stay, since they take a download to make again.
clean:
	rm -rf build dist .hypothesis .mypy_cache .pytest_cache .ruff_cache
	find bench python scripts tests -name __pycache__ -prune -exec rm -rf {} +

include tests/builds/builds.mk tests/platform/platform.mk
