add_tfimp_library(TFImportPipelines
  LinalgToLLVM.cpp
  Registration.cpp
  ToLinalg.cpp

  LINK_LIBS
  TFImportCodegenCPU
  TFImportCodegenFusion
  TFImportCodegenGPU
  TFImportCodegenMemory
  TFImportCodegenPrepare
  TFImportHostToLLVM
  TFImportPrimDialect
  TFImportPrimToLinalg
  TFImportPrimTransforms
  TFImportTFImpToPrim
  TFImportTFImpTransforms
  )
