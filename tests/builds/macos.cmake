# A toolchain for macOS on Arm. Zig's clang brings that system's C headers and libc++.

set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
file(GLOB zig ${CMAKE_CURRENT_LIST_DIR}/../../.env-release/lib/python*/site-packages/ziglang/zig)
if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_CXX_COMPILER ${zig} c++ --target=aarch64-macos.14.0)
endif()
set(CMAKE_CXX_CREATE_STATIC_LIBRARY
  "<CMAKE_COMMAND> -E rm -f <TARGET>" "${zig} ar --format=darwin qcs <TARGET> <OBJECTS>")
# Zig's linker cannot read nanobind's list of Python's symbols. CMake resets this rule, and then
# reads this file again.
set(CMAKE_CXX_CREATE_SHARED_MODULE
  "<CMAKE_CXX_COMPILER> -shared -undefined dynamic_lookup -o <TARGET> <OBJECTS> <LINK_LIBRARIES>")
set(CMAKE_USER_MAKE_RULES_OVERRIDE ${CMAKE_CURRENT_LIST_FILE})
# CMake asks for this tool, and needs it only to install.
set(CMAKE_INSTALL_NAME_TOOL false)
# An extension links to no Python, and the headers that it reads are alike on both systems.
file(GLOB Python_INCLUDE_DIR ${CMAKE_CURRENT_LIST_DIR}/../../.env/include/python3*)
