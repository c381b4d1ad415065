tfimp_passes(Dialect/Prim/Transforms PrimTransforms)
set(stem Dialect/Prim/Transforms/Differentiable)
tfimp_tablegen(${stem}.td ${stem}.h.inc -gen-op-interface-decls)
tfimp_tablegen(${stem}.td ${stem}.cpp.inc -gen-op-interface-defs)

add_tfimp_library(TFImportPrimTransforms
  AppendInPlace.cpp
  Attention/AxisMerger.cpp
  Attention/FlattenAttention.cpp
  Attention/SpelledAttention.cpp
  Attention/SpelledSoftmax.cpp
  Autodiff/ControlFlow.cpp
  Autodiff/Differentiate.cpp
  Autodiff/Primitives.cpp
  Autodiff/Residuals.cpp
  CollectStrings.cpp
  HoistProducts.cpp
  PropagateStrides.cpp
  Simplify.cpp

  LINK_LIBS
  TFImportPrimBuilder
  TFImportPrimDialect
  TFImportPrimEvaluate
  )
