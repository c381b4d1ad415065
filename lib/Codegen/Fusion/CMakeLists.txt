tfimp_passes(Codegen/Fusion CodegenFusion)

add_tfimp_library(TFImportCodegenFusion
  FormKernels.cpp
  Fusion.cpp
  RowFusion.cpp
  SplitConcats.cpp

  LINK_LIBS
  TFImportCodegenAnalysis
  )
