#!/usr/bin/env bash
# Installs samebits as a user would, in a temporary folder, and uses what was installed.
# It needs `make build` first. `git` builds the last commit, the others the working tree.
set -euo pipefail

ROOT=$(cd "$(dirname "$0")/../.." && pwd)
PYTHON=$ROOT/.env/bin/python
DEVICES=(cpu opencl:0)
# CMake then finds no Highway in the system.
WITHOUT_HIGHWAY=--config-settings=cmake.define.CMAKE_IGNORE_PATH=/usr/include
EXAMPLE_OUTPUT='mode 2 at index 3
sum 1
sum 3e+38
verdict valid'

say() { echo "install check: $*" >&2; }
fail() {
  say "FAILED: $*"
  exit 1
}

check_cmake() {
  local prefix=$work/prefix strays device
  cmake --install "$ROOT/build/dev" --prefix "$prefix" >/dev/null
  strays=$(find "$prefix" -not -type d -not -path '*/include/samebits/*.hpp' \
    -not -path '*/cmake/samebits/*.cmake' -not -name 'libsamebits.*')
  [[ -z $strays ]] || fail "more than the library was installed: $strays"
  if grep -rF -e "$ROOT/" --include '*.cmake' "$prefix"; then
    fail "the installed package refers to the checkout"
  fi

  # Moved, and beside a copy of the example, so that no path into the checkout or prefix can help.
  mv "$prefix" moved
  cp -r "$ROOT/examples/cpp" example
  cmake -S example -B example/build -G Ninja -DCMAKE_PREFIX_PATH="$work/moved" \
    -DCMAKE_CXX_FLAGS="-Wall -Wextra -Werror"
  grep -q "^samebits_DIR:PATH=$work/moved/" example/build/CMakeCache.txt ||
    fail "find_package found another installation"
  cmake --build example/build
  for device in "${DEVICES[@]}"; do
    example/build/example "$device" | diff <(echo "$EXAMPLE_OUTPUT") - ||
      fail "the example printed something else on $device"
  done
}

pip() {
  "$PYTHON" -m pip --python venv/bin/python --disable-pip-version-check --cache-dir pip-cache "$@"
}

new_environment() { "${1:-$PYTHON}" -m venv --clear --without-pip venv; }

# With the compiler, folder and flags of `make build`, ccache has most of the objects already.
# nanobind at a fixed path lets a second build reuse the first one's bindings too.
pip_building() {
  CXX=${CXX:-c++} TMPDIR=$work CCACHE_BASEDIR=$work pip "$@" \
    --config-settings cmake.define.nanobind_DIR="$("$PYTHON" -m nanobind --cmake_dir)" \
    --config-settings build-dir=build/dev --config-settings cmake.define.SAMEBITS_WERROR=ON
}

packages_of() { "$1" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

# Trains the example to its stored hash, with the PyTorch of .env behind what was installed.
run_model() {
  local script arguments weights
  packages_of "$PYTHON" >"$(packages_of venv/bin/python)/pytorch.pth"
  cp -r "$ROOT/examples/pytorch" .
  read -r script arguments < <(grep '^convnet' pytorch/hashes.txt)
  # shellcheck disable=SC2086
  weights=$(venv/bin/samebits launch "pytorch/$script" ${arguments% *} --plain | tail -1)
  [[ $weights == "weights ${arguments##* }" ]] || fail "the model ended at other $weights"
}

check_vector_kernels() {
  venv/bin/samebits devices >devices.txt
  grep -E 'cpu:(avx2|neon)' devices.txt || fail "the vector kernels are missing"
}

build_sdist() {
  local compiler
  env -C "$ROOT" "$PYTHON" -c \
    'import sys, scikit_build_core.build as backend; backend.build_sdist(sys.argv[1])' "$work/dist"
  tar -tzf dist/samebits-*.tar.gz >sdist.txt
  if grep -E '^[^/]*/(\.env[^/]*|\.git|build|dist)(/|$)|_cache/|\.(pyc|so|o)$' sdist.txt; then
    fail "the sdist holds an environment or something built"
  fi
  tar -xzf dist/samebits-*.tar.gz --strip-components 2 --wildcards '*/third_party'
  grep -q 'Apache License' highway/LICENSE || fail "the sdist lacks Highway's licence"
  # A compiler would quietly take a missing header from the system.
  for compiler in "${CXX:-c++}" aarch64-linux-gnu-g++; do
    "$compiler" -M -x c++ -Ihighway highway/hwy/highway.h >headers.txt
    if grep /include/hwy/ headers.txt; then fail "the sdist lacks a header of Highway"; fi
  done
}

check_sdist() {
  local wheel
  build_sdist
  new_environment
  pip_building install --no-compile "$WITHOUT_HIGHWAY" dist/samebits-*.tar.gz
  check_vector_kernels
  venv/bin/samebits demo
  run_model

  # pip made a wheel on its way, which saves a second build.
  wheel=$(find pip-cache -name 'samebits-*.whl')
  [[ -f $wheel ]] || fail "pip kept no wheel"
  new_environment
  pip install --no-compile "$wheel"
  check_installed_wheel
  run_model
}

check_installed_wheel() {
  local file package
  package=$(packages_of venv/bin/python)/samebits
  for file in "$package"/{_core.pyi,py.typed} \
    "$package"-*.dist-info/licenses/{.,highway,nanobind,robin_map}/LICENSE; do
    [[ -f $file ]] || fail "the wheel lacks $file"
  done
  diff -r {"$ROOT/python/samebits","$package"}/_html/templates || fail "the templates differ"
  if ls "$package/.." | grep -vE '^(samebits|numpy)\b'; then
    fail "the wheel brought more than NumPy"
  fi
  readelf --dynamic "$package"/_core.*.so >dynamic.txt
  if grep -iE 'NEEDED.*(opencl|cuda|nvrtc)|R(UN)?PATH' dynamic.txt; then
    fail "the wheel links a driver, or looks for libraries where it was built"
  fi

  # The loader gives up at these empty files, as on a machine without the libraries.
  mkdir -p no-drivers
  touch no-drivers/{libOpenCL,libcuda}.so.1
  LD_LIBRARY_PATH=$work/no-drivers venv/bin/samebits demo
  LD_LIBRARY_PATH=$work/no-drivers check_vector_kernels
  if grep -E '^(opencl|cuda):[0-9]' devices.txt; then fail "a driver was found all the same"; fi
}

# Each kind of wheel that a release has, audited, and run on the Pythons at the ends of its range.
check_release() {
  local python tools=$ROOT/.env-release/bin
  build_sdist
  for python in "$ROOT"/.env-python3.{10,11}/bin/python "$PYTHON"; do
    new_environment "$python"
    pip_building wheel --no-deps --wheel-dir built "$WITHOUT_HIGHWAY" dist/samebits-*.tar.gz
  done
  PATH=$tools:$PATH auditwheel repair --wheel-dir wheels built/*.whl
  ls wheels/*-{cp310-cp310,cp311-cp311,cp312-abi3}-manylinux*.whl || fail "a wheel is missing"
  "$tools/abi3audit" --strict --summary wheels/*-abi3-*.whl

  for python in "$ROOT"/.env-python*/bin/python "$PYTHON"; do
    new_environment "$python"
    rm -rf chosen
    pip download --no-index --no-deps --find-links wheels --dest chosen samebits
    # The oldest Python gets the oldest NumPy.
    pip install --no-compile chosen/*.whl 'numpy==1.24.*; python_version == "3.10"'
    check_installed_wheel
    venv/bin/python -m compileall -q "$(packages_of venv/bin/python)/samebits"
    venv/bin/samebits selftest --device cpu
    say "the wheel works on $(venv/bin/python --version)"
  done
}

check_git() {
  local device
  new_environment
  pip_building install --no-compile --no-cache-dir "git+file://$ROOT"
  venv/bin/samebits demo
  run_model

  venv/bin/python -c '
import numpy as np
np.save("x.npy", np.random.default_rng(0).normal(size=(3, 2, 100, 100)).astype(np.float16))'
  for device in "${DEVICES[@]}"; do
    venv/bin/samebits run mode x.npy --axis -1 --device "$device" | tee run.txt
    grep -oE '[0-9a-f]{64}' run.txt >"digests-$device" || fail "no digest was printed for $device"
    [[ $(wc -l <"digests-$device") -eq 2 ]] || fail "expected the digests of values and indices"
    diff "digests-${DEVICES[0]}" "digests-$device" || fail "the digests differ on $device"
  done
}

case "$*" in
  '') parts=(cmake git sdist) ;;
  cmake | git | sdist | release) parts=("$1") ;;
  *)
    echo "usage: $0 [cmake|git|sdist|release]" >&2
    exit 2
    ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
export SAMEBITS_CACHE_DIR=$work/kernel-cache

for part in "${parts[@]}"; do
  "check_$part"
  say "$part passed"
done
