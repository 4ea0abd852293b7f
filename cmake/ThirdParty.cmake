# What the Python distributions carry of other projects: an sdist Highway's headers, and a wheel
# the licences of all that is compiled into it.

if(SAMEBITS_HIGHWAY_INCLUDE)
  # The places are those of an sdist or Highway's own sources, and of Debian.
  file(REAL_PATH ${SAMEBITS_HIGHWAY_INCLUDE}/hwy headers)
  find_file(SAMEBITS_HIGHWAY_LICENSE NAMES LICENSE copyright NO_DEFAULT_PATH
    PATHS ${headers}/.. ${headers}/../../share/doc/libhwy-dev
    DOC "The file with Highway's licence")
endif()

if(SKBUILD_STATE STREQUAL "sdist")
  if(NOT SAMEBITS_HIGHWAY_LICENSE)
    message(FATAL_ERROR "An sdist needs Highway's headers and licence (Debian: libhwy-dev). "
      "SAMEBITS_HIGHWAY_INCLUDE and SAMEBITS_HIGHWAY_LICENSE name them in other places.")
  endif()
  set(copy ${PROJECT_SOURCE_DIR}/build/sdist/highway)
  file(REMOVE_RECURSE ${copy})
  file(COPY ${headers}/ DESTINATION ${copy}/hwy FILES_MATCHING PATTERN *.h
    PATTERN contrib EXCLUDE PATTERN tests EXCLUDE)
  file(COPY_FILE ${SAMEBITS_HIGHWAY_LICENSE} ${copy}/LICENSE)
  return()
endif()

set(licences ${SKBUILD_METADATA_DIR}/licenses)
if(SAMEBITS_HIGHWAY_LICENSE)
  install(FILES ${SAMEBITS_HIGHWAY_LICENSE} DESTINATION ${licences}/highway RENAME LICENSE)
elseif(SAMEBITS_HIGHWAY_INCLUDE)
  message(WARNING "This wheel lacks Highway's licence. To share it, set SAMEBITS_HIGHWAY_LICENSE")
endif()

# nanobind's licence lies beside its package, and that of its hash table opens the table's header.
file(GLOB nanobind_licence ${NB_DIR}-*.dist-info/licenses/LICENSE)
install(FILES ${nanobind_licence} DESTINATION ${licences}/nanobind)
file(READ ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h header)
string(FIND "${header}" "#ifndef" end)
string(SUBSTRING "${header}" 0 ${end} notice)
file(WRITE ${PROJECT_BINARY_DIR}/robin_map/LICENSE "${notice}")
install(DIRECTORY ${PROJECT_BINARY_DIR}/robin_map DESTINATION ${licences})
