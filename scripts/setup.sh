#!/usr/bin/env bash
# Installs whatever `make demo` or `make test` needs and lacks, and nothing else.
set -euo pipefail
cd "$(dirname "$0")/.."

DEMO_PACKAGES=(g++ cmake ninja-build python3-dev python3-venv libhwy-dev pocl-opencl-icd
  ocl-icd-libopencl1)
TEST_PACKAGES=(libgtest-dev libgmock-dev libmpfr-dev opencl-headers clang clang-format clang-tidy
  libclang-rt-dev oclgrind qemu-user g++-aarch64-linux-gnu ccache chromium chromium-driver)
WHEEL_SOURCES=(CMakeLists.txt pyproject.toml cmake include python src)

say() { echo "setup: $*" >&2; }
have() { command -v "$1" >/dev/null; }

can_sudo() {
  have sudo && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }
}

install_system_packages() {
  if ! have dpkg-query; then
    say "this system has no dpkg; going on as if it had its own versions of: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    # A package may be listed once for each architecture.
    if ! grep -qx installed <<<"$(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null)"
    then
      missing+=("$package")
    fi
  done
  ((${#missing[@]})) || return 0

  say "system packages to install: ${missing[*]}"
  if [[ $(id -u) != 0 ]]; then
    if ! can_sudo; then
      say "that needs root. Run this line (as root, leave out sudo), then try again:"
      echo "sudo apt-get update && sudo apt-get install -y --no-install-recommends ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}"
}

install_demo_environment() {
  local stamp=.env-demo/sources.sha256 sources
  sources=$(find "${WHEEL_SOURCES[@]}" -type f -not -path '*/__pycache__/*' -exec sha256sum {} + |
    LC_ALL=C sort | sha256sum)
  [[ -f $stamp && $(<"$stamp") == "$sources" ]] && return
  say "building samebits and installing it with NumPy in .env-demo, which takes a few minutes"
  [[ -x .env-demo/bin/pip ]] || python3 -m venv .env-demo
  .env-demo/bin/pip install --disable-pip-version-check .
  echo "$sources" >"$stamp"
}

install_test_environment() {
  if [[ ! -x .env/bin/pip ]]; then
    if have micromamba; then
      # PyPI's PyTorch brings gigabytes of GPU libraries.
      say "creating .env with Python, PyTorch for the CPU, NumPy and SciPy from conda-forge"
      micromamba create -y -p "$PWD/.env" -c conda-forge python=3.12 pip pytorch-cpu numpy scipy
    else
      say "creating the virtual environment .env"
      python3 -m venv .env
    fi
  fi
  local requirements=(-r scripts/requirements.txt)
  if ! have nvcc && [[ ! -f ${CUDA_HOME:-/usr/local/cuda}/include/nvrtc.h ]]; then
    requirements+=(-r scripts/requirements-cuda.txt)
  fi
  local install=(.env/bin/python -m pip install --disable-pip-version-check "${requirements[@]}")
  # Without an index, pip succeeds only if it has nothing to fetch.
  "${install[@]}" --no-index >/dev/null 2>&1 && return
  say "installing in .env what is missing of: ${requirements[*]}"
  "${install[@]}"
}

# Debian's Highway is old, and the kernels must build with a new one too.
install_new_highway() {
  if have micromamba && [[ ! -f .env-highway/include/hwy/highway.h ]]; then
    say "unpacking Highway 1.4 from conda-forge in .env-highway"
    micromamba create -y -p "$PWD/.env-highway" -c conda-forge --no-deps libhwy=1.4
  fi
}

# Debian's spends most of its time in the system's headers, which a new one skips.
install_new_tidy() {
  if have micromamba && [[ ! -x .env-tidy/bin/clang-tidy ]]; then
    say "unpacking clang-tidy 22 from conda-forge in .env-tidy"
    micromamba create -y -p "$PWD/.env-tidy" -c conda-forge clang-tools=22 clang-22
  fi
}

# The oldest PyTorch that we support and the newest, each in front of the packages of .env.
install_pytorch_releases() {
  local environment
  if have micromamba && [[ ! -x .env-torch-oldest/bin/pip ]]; then
    micromamba create -y -p "$PWD/.env-torch-oldest" -c conda-forge python=3.12 pip pytorch-cpu=2.10
  fi
  for environment in .env-torch-oldest .env-torch-newest; do
    [[ -x $environment/bin/pip ]] || .env/bin/python -m venv "$environment"
    packages_of .env >"$(packages_of "$environment")/shared.pth"
  done
  local install=(-m pip install -q --disable-pip-version-check --no-compile)
  .env-torch-oldest/bin/python "${install[@]}" 'torch==2.10.*'
  .env-torch-newest/bin/python "${install[@]}" --upgrade torch
}

# torchvision must have been built for the very PyTorch beside it, so the two share an environment.
install_model_libraries() {
  if [[ ! -x .env-models/bin/pip ]]; then
    if have micromamba; then
      micromamba create -y -p "$PWD/.env-models" -c conda-forge python=3.12 pip pytorch-cpu torchvision
    else
      .env/bin/python -m venv .env-models
    fi
  fi
  .env-models/bin/python -m pip install -q --disable-pip-version-check torch torchvision \
    -r scripts/requirements-models.txt
}

# Triton stays out of .env, since its LLVM may clash with the OpenCL driver's.
install_triton() {
  [[ -x .env-triton/bin/pip ]] || .env/bin/python -m venv .env-triton
  packages_of .env >"$(packages_of .env-triton)/shared.pth"
  .env-triton/bin/python -m pip install -q --disable-pip-version-check --no-compile 'triton>=3.5,<4'
}

# A second OpenCL compiler, with passes and built-in functions of its own.
install_intel_opencl() {
  if have micromamba && [[ ! -d .env-intel/etc/OpenCL/vendors ]]; then
    say "unpacking Intel's OpenCL runtime from conda-forge in .env-intel"
    micromamba create -y -p "$PWD/.env-intel" -c conda-forge intel-opencl-rt
  fi
}

packages_of() { "$1/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

# The compiler of Ubuntu 24.04, which many machines with a GPU run.
install_gcc_13() {
  if have g++-13 || [[ -d .env-gcc13/bin ]]; then return; fi
  if ! have micromamba; then
    say "install g++-13, or micromamba to fetch it from conda-forge"
    exit 1
  fi
  say "unpacking GCC 13 from conda-forge in .env-gcc13"
  micromamba create -y -p "$PWD/.env-gcc13" -c conda-forge gxx_linux-64=13
}

install_actionlint() {
  if have actionlint || [[ -x .env-actionlint/bin/actionlint ]]; then return; fi
  say "unpacking actionlint from conda-forge in .env-actionlint"
  micromamba create -y -p "$PWD/.env-actionlint" -c conda-forge actionlint shellcheck
}

install_release_tools() {
  [[ -x .env-release/bin/pip ]] || .env/bin/python -m venv .env-release
  .env-release/bin/python -m pip install -q --disable-pip-version-check --no-compile \
    -r scripts/requirements-release.txt
}

install_pythons() {
  local version
  for version in "$@"; do
    [[ -x .env-python$version/bin/python ]] ||
      micromamba create -y -p "$PWD/.env-python$version" -c conda-forge "python=$version"
  done
}

case ${1:-} in
  demo)
    install_system_packages "${DEMO_PACKAGES[@]}"
    install_demo_environment
    ;;
  test)
    install_system_packages "${DEMO_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    install_test_environment
    install_new_highway
    install_new_tidy
    ;;
  torch)
    install_pytorch_releases
    ;;
  devices)
    install_intel_opencl
    ;;
  gcc13)
    install_gcc_13
    ;;
  models)
    install_model_libraries
    ;;
  triton)
    install_triton
    ;;
  lint)
    install_actionlint
    ;;
  release)
    install_release_tools
    ;;
  pythons)
    install_pythons "${@:2}"
    ;;
  *)
    echo "usage: $0 demo|test|torch|devices|gcc13|models|triton|lint|release|pythons VERSION..." >&2
    exit 2
    ;;
esac
