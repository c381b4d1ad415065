add_tfimp_library(TFImportPipelines
  LinalgToLLVM.cpp
  OutputFile.cpp
  Registration.cpp
  ToLinalg.cpp
  Tool.cpp

  LINK_LIBS
  TFImportCodegenCPU
  TFImportCodegenCommon
  TFImportCodegenGPU
  TFImportPrimDialect
  TFImportPrimToLinalg
  TFImportPrimTransforms
  TFImportTFImpToPrim
  TFImportTFImpTransforms
  )

# Apart from the above, so that tfimp-opt links no importer and no linker.
add_tfimp_library(TFImportDriver
  Cache.cpp
  Compile.cpp
  Describe.cpp
  Graphviz.cpp
  Report.cpp
  Translate.cpp

  LINK_LIBS
  TFImportImport
  TFImportPipelines
  TFImportTarget
  )
set_source_files_properties(Tool.cpp PROPERTIES
  COMPILE_DEFINITIONS TFIMP_VERSION="${PROJECT_VERSION}")
