# What goes into a wheel, into `cmake --install`, and into the Debian packages.

include(CMakePackageConfigHelpers)

set(tools tfimp-compile tfimp-lsp-server tfimp-opt tfimp-run tfimp-translate)
set_target_properties(tfimp-compile tfimp-lsp-server tfimp-opt tfimp-translate
                      PROPERTIES INSTALL_RPATH "${LLVM_LIBRARY_DIR}")

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME tools)
set(config_dir lib/cmake/TFImport)
if(SKBUILD)
  # A command is a script, which can say what packages the tool lacks.
  install(TARGETS ${tools} DESTINATION tfimp/bin)
  install(TARGETS tfimp-python DESTINATION tfimp)
  foreach(tool ${tools})
    configure_file(python/launcher.py.in launchers/${tool} @ONLY)
    install(PROGRAMS "${PROJECT_BINARY_DIR}/launchers/${tool}"
            DESTINATION "${SKBUILD_SCRIPTS_DIR}")
  endforeach()
  set(doc_dir "${SKBUILD_METADATA_DIR}")
  set(config_dir "${SKBUILD_DATA_DIR}/${config_dir}")
else()
  set(TFIMP_PYTHON_DIR lib/python3/dist-packages CACHE STRING
      "Where the Python package is installed, relative to the prefix")
  set(doc_dir share/doc/tfimport)
  install(TARGETS ${tools} DESTINATION bin)
  install(DIRECTORY python/tfimp DESTINATION "${TFIMP_PYTHON_DIR}"
          PATTERN __pycache__ EXCLUDE)
  install(TARGETS tfimp-python DESTINATION "${TFIMP_PYTHON_DIR}/tfimp")
  install(DIRECTORY docs examples DESTINATION ${doc_dir})
  install(FILES LICENSE DESTINATION ${doc_dir} RENAME copyright)
  install(FILES NOTICE DESTINATION ${doc_dir})
endif()

file(STRINGS NOTICE notices REGEX "^[A-Za-z].* \\[[^ ]+\\] ")
foreach(notice ${notices})
  string(REGEX REPLACE ".*\\[(.+)\\].*" "\\1" package "${notice}")
  file(REAL_PATH /usr/share/doc/${package}/copyright text)
  install(FILES "${text}" DESTINATION "${doc_dir}/licenses" RENAME ${package}.txt
          OPTIONAL)
endforeach()

write_basic_package_version_file(TFImportConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES cmake/TFImportConfig.cmake cmake/TFImportLinkFlags.cmake
              "${PROJECT_BINARY_DIR}/TFImportConfigVersion.cmake"
        DESTINATION "${config_dir}")

if(SKBUILD)
  return()
endif()

# The dialects and the passes, for other MLIR projects.

function(_tfimp_export target)
  get_target_property(name ${target} EXPORT_NAME)
  if(name)
    return()
  endif()
  string(REGEX REPLACE "^TFImport" "" name ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT TFImportTargets
          ARCHIVE DESTINATION lib/tfimport COMPONENT dev
          INCLUDES DESTINATION include)
  get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
  string(REGEX MATCHALL "TFImport[A-Za-z0-9]+" libraries "${libraries}")
  foreach(library ${libraries})
    _tfimp_export(${library})
  endforeach()
endfunction()
_tfimp_export(TFImportPipelines)

# Other projects choose their own compiler and flags. They keep the upstream
# headers that every source here starts with, on which ours rely.
get_target_property(options TFImportUpstream INTERFACE_COMPILE_OPTIONS)
list(TRANSFORM options REPLACE ".+" "$<BUILD_INTERFACE:\\0>")
foreach(header ${core_headers})
  list(APPEND options
       "$<INSTALL_INTERFACE:$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include ${header}>>")
endforeach()
set_target_properties(TFImportUpstream PROPERTIES
  INTERFACE_COMPILE_OPTIONS "${options}"
  INTERFACE_COMPILE_FEATURES $<INSTALL_INTERFACE:cxx_std_20>)

file(CONFIGURE OUTPUT TFImportMLIR.cmake CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(MLIR @LLVM_VERSION_MAJOR@.@LLVM_VERSION_MINOR@ CONFIG HINTS "@MLIR_DIR@")
include("${CMAKE_CURRENT_LIST_DIR}/TFImportTargets.cmake")
]] @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/TFImportMLIR.cmake"
        DESTINATION ${config_dir} COMPONENT dev)
install(EXPORT TFImportTargets NAMESPACE TFImport::
        DESTINATION ${config_dir} COMPONENT dev)
install(DIRECTORY include/ "${PROJECT_BINARY_DIR}/include/"
        DESTINATION include COMPONENT dev
        FILES_MATCHING REGEX "\\.(h|h\\.inc|td|def)$")

# `cpack` makes the packages tfimport and tfimport-dev.

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The TFImport contributors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Compiler from TensorFlow models to native code")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_TOOLS_PACKAGE_NAME tfimport)
set(CPACK_DEBIAN_TOOLS_DESCRIPTION "The tools, the Python package and tfimp_add_model for CMake.")
set(CPACK_DEBIAN_TOOLS_PACKAGE_SHLIBDEPS ON)
# The tools reach LLVM through a link in llvm-22-dev, which dpkg-shlibdeps may miss.
set(CPACK_DEBIAN_TOOLS_PACKAGE_DEPENDS "libllvm22, python3 (>= 3.11), python3-numpy")
set(CPACK_DEBIAN_TOOLS_PACKAGE_SUGGESTS graphviz)
set(CPACK_DEBIAN_DEV_DESCRIPTION "The dialects and passes, for other MLIR projects.")
# MLIR's CMake package refers to the tools as well as to the libraries.
set(CPACK_DEBIAN_DEV_PACKAGE_DEPENDS
    "tfimport (= ${PROJECT_VERSION}), libmlir-22-dev, llvm-22-dev, mlir-22-tools")
include(CPack)
