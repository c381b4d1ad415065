tfimp_passes(Dialect/Prim/Narrow PrimNarrow)

add_tfimp_library(TFImportPrimNarrow
  Activations.cpp
  FoldScales.cpp
  Fragile.cpp
  Grid.cpp
  HalfEncoding.cpp
  Int8Encoding.cpp
  Layers.cpp
  LowerPrecision.cpp
  NarrowBuilder.cpp
  NarrowProducts.cpp
  NarrowWeights.cpp
  Pixels.cpp
  Plan.cpp
  Product.cpp
  Quantization.cpp
  RoundingErrors.cpp
  ScreenArgMax.cpp
  Signs.cpp
  Weights.cpp

  LINK_LIBS
  TFImportPrimDialect
  TFImportPrimEvaluate
  )
