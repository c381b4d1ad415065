tfimp_passes(Codegen/Analysis CodegenAnalysis)

add_tfimp_library(TFImportCodegenAnalysis
  LinalgForms.cpp
  LinalgStage.cpp

  LINK_LIBS
  TFImportHostDialect
  TFImportTFImpDialect
  )
