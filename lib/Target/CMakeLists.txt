find_package(LLD REQUIRED CONFIG HINTS "${LLVM_DIR}/../lld")

# The tools carry tfimp.h, and the archives that lib/Runtime has listed.
set(header "${PROJECT_SOURCE_DIR}/include/TFImport/Runtime/tfimp.h")
get_property(archives GLOBAL PROPERTY TFIMP_CARRIED_ARCHIVES)
get_property(rows GLOBAL PROPERTY TFIMP_CARRIED_ROWS)
file(CONFIGURE OUTPUT Archives.inc CONTENT "${rows}")
add_library(TFImportEmbedded STATIC Linking/Embedded.cpp)
add_dependencies(TFImportEmbedded tfimp-runtime)
target_include_directories(TFImportEmbedded PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(TFImportEmbedded PRIVATE TFIMP_INTERFACE_HEADER="${header}")
# The assembler reads these files, unseen by ccache.
set_target_properties(TFImportEmbedded PROPERTIES CXX_COMPILER_LAUNCHER "")
set_source_files_properties(Linking/Embedded.cpp PROPERTIES
  OBJECT_DEPENDS "${header};${archives}")

# They carry the ES module for WebAssembly as strings.
foreach(file loader.mjs loader.d.mts)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS WebAssembly/${file})
  file(READ WebAssembly/${file} text)
  file(CONFIGURE OUTPUT ${file}.inc CONTENT "R\"file(@text@)file\"" @ONLY)
endforeach()
set_source_files_properties(WebAssembly/Loader.cpp PROPERTIES
  INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")

add_tfimp_library(TFImportTarget
  Header.cpp
  HeaderClass.cpp
  HeaderNames.cpp
  Interface.cpp
  Linking/Android.cpp
  Linking/Bitcode.cpp
  Linking/CortexM.cpp
  Linking/ELF.cpp
  Linking/Linker.cpp
  Linking/Linux.cpp
  Linking/LLD.cpp
  Linking/MacOS.cpp
  Linking/SystemLibraries.cpp
  Linking/Wasm.cpp
  Linking/Windows.cpp
  Objects/BareMetal.cpp
  Objects/CodeGen.cpp
  Objects/Description.cpp
  Objects/Emulation.cpp
  Objects/Floats.cpp
  Objects/MemoryLayout.cpp
  Objects/NarrowIntegers.cpp
  Objects/RuntimeTypes.cpp
  Objects/SmallCores.cpp
  Objects/Weights.cpp
  Registration.cpp
  Target.cpp
  WebAssembly/DataObject.cpp
  WebAssembly/Loader.cpp

  LINK_LIBS
  TFImportCodegenGPU
  TFImportEmbedded
  lldCOFF
  lldELF
  lldWasm
  ${CMAKE_DL_LIBS}
  )
