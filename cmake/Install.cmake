# What find_package(samebits) finds after `cmake --install`.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/samebits)

install(TARGETS samebits EXPORT samebits-targets)
install(DIRECTORY include/samebits TYPE INCLUDE)
install(EXPORT samebits-targets NAMESPACE samebits:: DESTINATION ${package_folder})
write_basic_package_version_file(samebits-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/samebits-config.cmake ${PROJECT_BINARY_DIR}/samebits-config-version.cmake
  DESTINATION ${package_folder})
