# What every tool needs. It is apart from the rest, so that tfimp-opt links no
# importer.
add_tfimp_library(TFImportTool OutputFile.cpp Tool.cpp)
set_source_files_properties(Tool.cpp PROPERTIES
  COMPILE_DEFINITIONS TFIMP_VERSION="${PROJECT_VERSION}")

add_tfimp_library(TFImportDriver
  Cache.cpp
  Compile.cpp
  Describe.cpp
  Graphviz.cpp
  Narrowing.cpp
  Report.cpp
  Translate.cpp
  Tuning.cpp

  LINK_LIBS
  TFImportCalibration
  TFImportImport
  TFImportPipelines
  TFImportTarget
  TFImportTool
  )
