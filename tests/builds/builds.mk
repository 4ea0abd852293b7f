# The same bits from other compilers, libraries and processors. The root Makefile includes this.

BUILD_CHECKS := test-threads test-no-avx test-aarch64
.PHONY: test-builds test-clang test-sanitize test-macos $(BUILD_CHECKS)

test-builds: $(BUILD_CHECKS)

# The OpenCL driver compiles its kernels itself, so this compiler changes nothing there.
test-clang: setup
	cmake --preset clang
	cmake --build build/clang --target unit_tests
	build/clang/tests/unit_tests --gtest_brief=1 --gtest_filter='-*/opencl_*'

# OpenCL drivers keep memory to the end, so leaks are sought in a run without them. The preset
# drops the pointer checks of the second sanitizer: they double the build, and the first sees any
# access through a bad pointer.
test-sanitize: setup
	cmake --preset sanitize
	cmake --build build/sanitize --target unit_tests
	build/sanitize/tests/unit_tests --gtest_brief=1 --gtest_filter='-*/opencl_*:*DeviceMemory*'

POOL_SOURCES := tests/cpp/thread_pool_test.cpp \
	$(addprefix src/core/,float_mode.cpp thread_pool.cpp threads.cpp)

test-threads: setup
	mkdir -p build
	clang++ -std=c++20 -O1 -g -fsanitize=thread -Iinclude -Isrc $(POOL_SOURCES) \
		-lgmock -lgtest -lgtest_main -o build/pool_tests
	build/pool_tests --gtest_brief=1

test-aarch64: setup
	cmake --preset aarch64
	cmake --build build/aarch64 --target check_golden
	qemu-aarch64 -L /usr/aarch64-linux-gnu build/aarch64/tests/check_golden cpu:neon cpu:portable

# It compiles and links, and nothing here can run the result.
test-macos: setup
	@scripts/setup.sh release
	cmake --preset macos
	cmake --build build/macos --target check_golden _core

# One instruction from a wider set, in code that all paths share, would end this run.
test-no-avx: build
	qemu-x86_64 -cpu Nehalem build/dev/tests/check_golden cpu
	qemu-x86_64 -cpu Nehalem build/dev/tests/check_golden --small cpu:reference
