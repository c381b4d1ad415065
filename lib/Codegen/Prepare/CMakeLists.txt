tfimp_passes(Codegen/Prepare CodegenPrepare)

add_tfimp_library(TFImportCodegenPrepare
  Decompose.cpp
  Generics.cpp
  Inline.cpp
  Layouts.cpp
  PrepareLinalg.cpp

  LINK_LIBS
  TFImportCodegenAnalysis
  TFImportPrimEvaluate
  )
