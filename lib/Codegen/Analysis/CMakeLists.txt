tfimp_passes(Codegen/Analysis CodegenAnalysis)

add_tfimp_library(TFImportCodegenAnalysis
  Attention.cpp
  Bands.cpp
  DecodedTensors.cpp
  KernelBody.cpp
  LinalgForms.cpp
  LinalgStage.cpp
  ReadOnlyTensors.cpp
  RecurrentCell.cpp
  Rows.cpp
  Weights.cpp

  LINK_LIBS
  TFImportHostDialect
  TFImportKernelDialect
  TFImportTFImpDialect
  )
