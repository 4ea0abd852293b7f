# The samebits library. Sources are found by name: *_simd.cpp is built once per instruction set, and
# *.cl, *.h and *.txt are embedded as text.

set(root ${PROJECT_SOURCE_DIR})
find_package(Threads REQUIRED)

# How all of our own C++ is compiled, bindings and tests too.
add_library(samebits_internal INTERFACE)
target_compile_features(samebits_internal INTERFACE cxx_std_20)
target_include_directories(samebits_internal INTERFACE ${root}/include ${root}/src)
# These follow the user's CXXFLAGS on the command line, and so overrule them.
target_compile_options(samebits_internal INTERFACE
  -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math
  -Wall -Wextra $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>
  $<$<BOOL:${SAMEBITS_WERROR}>:-Werror>)

set(isas "")
if(SAMEBITS_HIGHWAY)
  # An sdist has its own copy.
  find_path(SAMEBITS_HIGHWAY_INCLUDE hwy/highway.h HINTS ${root}/third_party/highway
    DOC "The folder that holds hwy/highway.h")
  if(NOT SAMEBITS_HIGHWAY_INCLUDE)
    message(WARNING "Highway was not found (Debian: libhwy-dev); building portable CPU kernels only")
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(isas avx2=HWY_AVX2 avx512=HWY_AVX3)
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    set(isas neon=HWY_NEON)
  endif()
endif()
target_compile_definitions(samebits_internal INTERFACE SAMEBITS_HIGHWAY=$<BOOL:${isas}>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/*.cpp)
set(simd_sources ${sources})
list(FILTER sources EXCLUDE REGEX "_simd\\.cpp$")
list(FILTER simd_sources INCLUDE REGEX "_simd\\.cpp$")

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${root}/src
  ${root}/src/*.cl ${root}/src/*.h ${root}/src/*.txt)
# It writes the generated kernels, so the kernel hash covers it.
list(APPEND embedded graph/emitter.cpp)
list(TRANSFORM embedded PREPEND ${root}/src/ OUTPUT_VARIABLE embedded_paths)
set(embedded_source ${PROJECT_BINARY_DIR}/embedded_files.cpp)
add_custom_command(OUTPUT ${embedded_source}
  COMMAND ${CMAKE_COMMAND} -DROOT=${root}/src "-DFILES=${embedded}" -DOUTPUT=${embedded_source}
          -P ${root}/cmake/Embed.cmake
  DEPENDS ${embedded_paths} ${root}/cmake/Embed.cmake
  COMMENT "Embedding kernel text"
  VERBATIM)

add_library(samebits ${sources} ${embedded_source})
add_library(samebits::samebits ALIAS samebits)
# Reading the standard headers takes longer than most files do, so a folder is compiled as one.
# Kernels stay apart, where nothing else sways their inlining, and so do the drivers, which use the
# same names.
set_target_properties(samebits PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
# GCC takes the lambdas of an included source for those of a header.
target_compile_options(samebits PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
foreach(source IN LISTS sources)
  if(NOT source MATCHES "_(portable|driver)\\.cpp$")
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endif()
endforeach()
target_compile_features(samebits PUBLIC cxx_std_20)
target_include_directories(samebits PUBLIC
  $<BUILD_INTERFACE:${root}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(samebits PRIVATE
  $<BUILD_INTERFACE:samebits_internal> Threads::Threads ${CMAKE_DL_LIBS})

if(isas)
  # A folder with Highway alone, so that a cross build does not see the host's other headers.
  set(highway_folder ${PROJECT_BINARY_DIR}/highway)
  file(MAKE_DIRECTORY ${highway_folder})
  file(CREATE_LINK ${SAMEBITS_HIGHWAY_INCLUDE}/hwy ${highway_folder}/hwy SYMBOLIC)
endif()
# An object library of the remaining arguments, built for one entry of `isas`.
function(samebits_simd_objects name entry)
  string(REGEX MATCH "(.*)=(.*)" matched ${entry})
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE samebits_internal)
  target_include_directories(${name} SYSTEM PRIVATE ${highway_folder})
  target_compile_definitions(${name} PRIVATE
    SAMEBITS_ISA=${CMAKE_MATCH_1} HWY_BASELINE_TARGETS=${CMAKE_MATCH_2})
endfunction()
foreach(entry IN LISTS isas)
  string(REGEX REPLACE "=.*" "" isa ${entry})
  samebits_simd_objects(samebits_${isa} ${entry} ${simd_sources})
  target_sources(samebits PRIVATE $<TARGET_OBJECTS:samebits_${isa}>)
endforeach()
# GCC leaves it to the processor to overlap long chains of steps, and these outgrow its window.
set_source_files_properties(${root}/src/ops/elementwise/maths_simd.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns>")
