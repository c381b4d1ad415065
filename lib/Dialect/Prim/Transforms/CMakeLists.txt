tfimp_passes(Dialect/Prim/Transforms PrimTransforms)
set(stem Dialect/Prim/Transforms/Differentiable)
tfimp_tablegen(${stem}.td ${stem}.h.inc -gen-op-interface-decls)
tfimp_tablegen(${stem}.td ${stem}.cpp.inc -gen-op-interface-defs)

add_tfimp_library(TFImportPrimTransforms
  AppendInPlace.cpp
  Autodiff/ControlFlow.cpp
  Autodiff/Differentiate.cpp
  Autodiff/Primitives.cpp
  Autodiff/Residuals.cpp
  CollectStrings.cpp
  FlattenAttention.cpp
  HoistProducts.cpp
  PropagateStrides.cpp
  Simplify.cpp
  SpelledSoftmax.cpp

  LINK_LIBS
  TFImportPrimBuilder
  TFImportPrimDialect
  TFImportPrimEvaluate
  )
