find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
# It takes effect in a wheel for Python 3.12 or later, for which scikit-build-core names the component.
nanobind_add_module(_core STABLE_ABI NOSTRIP NB_SUPPRESS_WARNINGS ${bindings})
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(_core PRIVATE samebits samebits_internal)
target_compile_definitions(_core PRIVATE SAMEBITS_VERSION="${PROJECT_VERSION}")

set(package ${CMAKE_CURRENT_BINARY_DIR}/samebits)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

# The stub comes from a copy alone in a folder, where no module of ours shadows a standard one.
set(stub_folder ${CMAKE_CURRENT_BINARY_DIR}/stub)
add_custom_command(TARGET _core POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E make_directory ${stub_folder}
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:_core> ${stub_folder})
nanobind_add_stub(_core_stub MODULE _core OUTPUT ${package}/_core.pyi INCLUDE_PRIVATE
  PYTHON_PATH ${stub_folder} DEPENDS _core)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION samebits)
  install(FILES ${package}/_core.pyi DESTINATION samebits)
else()
  # Links beside the module make the build folder importable, with edits live.
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/samebits samebits/*)
  list(REMOVE_ITEM entries __pycache__)
  file(MAKE_DIRECTORY ${package})
  foreach(entry IN LISTS entries)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/samebits/${entry} ${package}/${entry} SYMBOLIC)
  endforeach()
  # PyTorch finds the compile back end here, as it does in an installed package.
  set(metadata ${CMAKE_CURRENT_BINARY_DIR}/samebits-${PROJECT_VERSION}.dist-info)
  file(WRITE ${metadata}/METADATA "Metadata-Version: 2.1\nName: samebits\nVersion: ${PROJECT_VERSION}\n")
  file(WRITE ${metadata}/entry_points.txt
    "[torch_dynamo_backends]\nsamebits = samebits.torch._compiler:backend\n")
endif()
