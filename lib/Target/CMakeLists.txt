find_package(LLD REQUIRED CONFIG HINTS "${LLVM_DIR}/../lld")

execute_process(
  COMMAND "${CMAKE_C_COMPILER}" --rtlib=compiler-rt -print-libgcc-file-name
  OUTPUT_VARIABLE builtins OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT EXISTS "${builtins}")
  message(FATAL_ERROR "${builtins} is missing: apt install libclang-rt-22-dev")
endif()
find_library(TFIMP_FARMHASH libfarmhash.a REQUIRED)
find_library(TFIMP_NANOPB libprotobuf-nanopb.a REQUIRED)
set(header "${PROJECT_SOURCE_DIR}/include/TFImport/Runtime/tfimp.h")

# The assembler reads the embedded files, unseen by ccache.
add_library(TFImportEmbedded STATIC Embedded.cpp)
set_target_properties(TFImportEmbedded PROPERTIES CXX_COMPILER_LAUNCHER "")
set_source_files_properties(Embedded.cpp PROPERTIES
  OBJECT_DEPENDS "${builtins};${TFIMP_FARMHASH};${TFIMP_NANOPB};${header}")
target_compile_definitions(TFImportEmbedded PRIVATE
  TFIMP_BUILTINS_ARCHIVE="${builtins}"
  TFIMP_FARMHASH_ARCHIVE="${TFIMP_FARMHASH}"
  TFIMP_NANOPB_ARCHIVE="${TFIMP_NANOPB}"
  TFIMP_INTERFACE_HEADER="${header}")

function(embed_archive macro archive)
  set(path "${PROJECT_BINARY_DIR}/lib/Runtime/lib${archive}.a")
  add_dependencies(TFImportEmbedded ${archive})
  set_property(SOURCE Embedded.cpp APPEND PROPERTY OBJECT_DEPENDS "${path}")
  target_compile_definitions(TFImportEmbedded PRIVATE ${macro}="${path}")
endfunction()
embed_archive(TFIMP_RUNTIME_ARCHIVE TFImportRuntime)
embed_archive(TFIMP_NO_HEAP_ARCHIVE TFImportNoHeapRuntime)
if(TARGET TFImportAArch64Runtime)
  embed_archive(TFIMP_AARCH64_RUNTIME_ARCHIVE TFImportAArch64Runtime)
  embed_archive(TFIMP_AARCH64_NO_HEAP_ARCHIVE TFImportAArch64NoHeapRuntime)
endif()

add_tfimp_library(TFImportTarget
  CodeGen.cpp
  Description.cpp
  Emulation.cpp
  Header.cpp
  Interface.cpp
  Linker.cpp
  MemoryLayout.cpp
  Registration.cpp
  SystemLibraries.cpp
  Target.cpp
  Weights.cpp

  LINK_LIBS
  TFImportCodegenGPU
  TFImportEmbedded
  lldELF
  ${CMAKE_DL_LIBS}
  )

# Models load the release of RE2 whose headers the runtime was built with.
find_library(TFIMP_RE2 re2 REQUIRED)
file(REAL_PATH "${TFIMP_RE2}" re2)
string(REGEX MATCH "libre2\\.so\\.[0-9]+" re2 "${re2}")
set_source_files_properties(SystemLibraries.cpp PROPERTIES
  COMPILE_DEFINITIONS TFIMP_RE2_SONAME="${re2}")
