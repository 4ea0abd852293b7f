name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        command: [.ci/run, make test-sanitize test-every-kernel, make test-release test-macos]
    runs-on: ubuntu-24.04
    # scripts/setup.sh names Debian's packages.
    container:
      image: debian:12
      options: --shm-size 2g
    timeout-minutes: 120
    steps:
      - name: Install what the checkout and the set-up need
        run: |
          apt-get update
          apt-get install -y --no-install-recommends bzip2 ca-certificates ccache curl git make
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
          generate-run-shell: false
      - run: ${{ matrix.command }}

  sdist:
    runs-on: ubuntu-24.04
    # The sdist gets the Highway that the tests ran with.
    container: debian:12
    steps:
      - name: Install the build tools and Highway
        run: |
          apt-get update
          apt-get install -y --no-install-recommends \
            ca-certificates g++ git libhwy-dev make python3-build python3-dev python3-venv
      - uses: actions/checkout@v5
      - run: python3 -m build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz
          if-no-files-found: error

  wheels:
    needs: sdist
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: sdist
      - run: tar -xzf samebits-*.tar.gz --strip-components 1
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # It repairs each wheel with auditwheel or delocate, runs abi3audit, and tests as
      # pyproject.toml says.
      - run: |
          python -m pip install 'cibuildwheel>=4.4,<5'
          python -m cibuildwheel --output-dir wheelhouse
      - name: Train a PyTorch model to the hash that Linux gives
        if: runner.os == 'macOS'
        working-directory: examples/pytorch
        run: |
          python -m pip install torch ../../wheelhouse/*-abi3-*.whl
          weights=$(python convnet.py --steps 3 | awk '$1 == "weights" { print $2 }')
          grep -x "convnet.py --steps 3  $weights" hashes.txt
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl
          if-no-files-found: error
