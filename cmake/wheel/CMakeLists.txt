# The contents of a wheel, taken from a build that exists. scripts/build-wheel uses this, and then
# adds the libraries that the tools load.

cmake_minimum_required(VERSION 3.25)
project(TFImportWheel NONE)

set(root "${CMAKE_CURRENT_SOURCE_DIR}/../..")
set(prefix "${CMAKE_CURRENT_BINARY_DIR}/prefix")
execute_process(
  COMMAND "${CMAKE_COMMAND}" --install "${TFIMP_BUILD}" --component tools --strip --prefix "${prefix}"
  COMMAND_ERROR_IS_FATAL ANY)

file(GLOB tools "${prefix}/bin/*")
file(GLOB_RECURSE extension "${prefix}/*.abi3.so")
install(PROGRAMS ${tools} DESTINATION tfimp/bin)
install(PROGRAMS ${extension} DESTINATION tfimp)
foreach(path ${tools})
  cmake_path(GET path FILENAME tool)
  configure_file("${root}/python/launcher.py.in" launchers/${tool} @ONLY)
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/launchers/${tool}"
          DESTINATION "${SKBUILD_SCRIPTS_DIR}")
endforeach()
install(DIRECTORY "${prefix}/lib/cmake" DESTINATION "${SKBUILD_DATA_DIR}/lib")
install(DIRECTORY "${prefix}/share/doc/tfimport/licenses" DESTINATION "${SKBUILD_METADATA_DIR}")

# The libraries bring their licences. The wheel leaves these few to the system.
execute_process(COMMAND ldd ${tools} OUTPUT_VARIABLE loaded COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^ \t]+ => " sonames "${loaded}")
list(REMOVE_DUPLICATES sonames)
list(FILTER sonames EXCLUDE REGEX "^lib(c|m|z|gcc_s|stdc\\+\\+)\\.so")
foreach(soname ${sonames})
  string(REPLACE " => " "" soname "${soname}")
  execute_process(COMMAND dpkg-query --search "*/${soname}" OUTPUT_VARIABLE owners
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:,]+" package "${owners}")
  file(REAL_PATH /usr/share/doc/${package}/copyright text)
  install(FILES "${text}" DESTINATION "${SKBUILD_METADATA_DIR}/licenses" RENAME ${package}.txt)
endforeach()
