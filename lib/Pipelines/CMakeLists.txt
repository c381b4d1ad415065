add_tfimp_library(TFImportPipelines
  LinalgToLLVM.cpp
  Registration.cpp
  ToLinalg.cpp

  LINK_LIBS
  TFImportCodegenCPU
  TFImportCodegenFusion
  TFImportCodegenGPU
  TFImportCodegenMemory
  TFImportHostToLLVM
  TFImportPrimDialect
  TFImportPrimToLinalg
  TFImportPrimTransforms
  TFImportTFImpToPrim
  TFImportTFImpTransforms
  )
