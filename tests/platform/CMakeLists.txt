# The C++ side of the device checks. pytest builds this folder alone, into build/platform. As part of
# the main project it builds nothing by default, and only lists its sources for clang-tidy.
cmake_minimum_required(VERSION 3.21)
project(samebits_platform LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  set(needed REQUIRED)
else()
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# CUDA is a toolkit, or NVIDIA's wheels in the Python environment.
set(cuda_roots $ENV{CUDA_HOME} /usr/local/cuda)
if(Python_EXECUTABLE)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import sysconfig; print(sysconfig.get_path('purelib'))"
    OUTPUT_VARIABLE packages OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(GLOB wheels ${packages}/nvidia/*)
  list(APPEND cuda_roots ${wheels})
endif()
find_path(CUDA_INCLUDE cuda.h HINTS ${cuda_roots} PATH_SUFFIXES include ${needed})
find_path(NVRTC_INCLUDE nvrtc.h HINTS ${cuda_roots} PATH_SUFFIXES include ${needed})
find_path(OPENCL_INCLUDE CL/cl.h ${needed})
find_library(NVRTC_LIBRARY NAMES libnvrtc.so.13 libnvrtc.so.12 NAMES_PER_DIR
  HINTS ${cuda_roots} PATH_SUFFIXES lib64 lib ${needed})
if(CMAKE_CROSSCOMPILING OR NOT (CUDA_INCLUDE AND NVRTC_INCLUDE AND OPENCL_INCLUDE AND NVRTC_LIBRARY))
  return()
endif()
cmake_path(GET NVRTC_LIBRARY PARENT_PATH nvrtc_folder)
file(GLOB builtins ${nvrtc_folder}/libnvrtc-builtins.so.*)
list(GET builtins 0 builtins)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra -Werror)
include_directories(SYSTEM ${CUDA_INCLUDE} ${NVRTC_INCLUDE} ${OPENCL_INCLUDE})
include_directories(../../include ../../src)

# The interpreter runs a warp's lanes in this machine's vectors, and rounds only where PTX does.
file(GLOB interpreter CONFIGURE_DEPENDS standin/ptx/*.cpp)
add_library(standin_ptx OBJECT ${interpreter})
set_target_properties(standin_ptx PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_compile_options(standin_ptx PRIVATE
  -O2 -ftree-vectorize -march=native -ffp-contract=off -fno-math-errno -fno-trapping-math)

add_library(standin_cuda SHARED standin/driver.cpp standin/launch.cpp standin/memory.cpp
  standin/module.cpp)
set_target_properties(standin_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_link_libraries(standin_cuda PRIVATE standin_ptx)

add_library(standin_nvrtc SHARED standin/nvrtc_wrapper.cpp)
target_compile_definitions(standin_nvrtc PRIVATE
  STANDIN_NVRTC="${NVRTC_LIBRARY}" STANDIN_NVRTC_BUILTINS="${builtins}"
  STANDIN_IMAGES="${CMAKE_CURRENT_BINARY_DIR}/images")
target_link_libraries(standin_nvrtc PRIVATE ${CMAKE_DL_LIBS})

add_executable(opencl_options opencl_options.cpp)
add_library(opencl_layer SHARED opencl_layer.cpp)

# test_declarations.py runs this compile command itself, with and without planted mismatches.
add_library(declarations OBJECT EXCLUDE_FROM_ALL declarations.cpp)
