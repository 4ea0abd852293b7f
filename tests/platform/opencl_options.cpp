// Prints the options that the library gives the OpenCL compiler of a fully able device.

#include <cstdio>

#include "device/compile_options.hpp"

int main() { std::puts(samebits::opencl_options(true).c_str()); }
