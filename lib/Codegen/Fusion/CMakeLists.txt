tfimp_passes(Codegen/Fusion CodegenFusion)

add_tfimp_library(TFImportCodegenFusion
  ChainFusion.cpp
  FormKernels.cpp
  Fusion.cpp
  RowFusion.cpp
  SplitConcats.cpp

  LINK_LIBS
  TFImportCodegenAnalysis
  TFImportMachine
  )
