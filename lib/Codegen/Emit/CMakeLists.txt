tfimp_passes(Codegen/Emit CodegenEmit)

add_tfimp_library(TFImportCodegenEmit
  Elementary.cpp
  Evaluator.cpp
  EvaluatorBodies.cpp
  ExpandMath.cpp
  Index.cpp
  LaneBuilder.cpp
  Softmax.cpp

  LINK_LIBS
  TFImportCodegenAnalysis
  TFImportMachine
  )
