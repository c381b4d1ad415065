tfimp_passes(Dialect/Prim/Integer PrimInteger)

# The work on weights is done by the libraries below, which are optimised.
add_tfimp_library(TFImportPrimInteger DECLARATIVE
  Chains.cpp
  Elementwise.cpp
  Fixed.cpp
  IntegerOnly.cpp
  Integers.cpp
  Lowering.cpp
  Measurements.cpp
  Movement.cpp
  Products.cpp
  Quantizers.cpp
  Tables.cpp
  Widths.cpp

  LINK_LIBS
  TFImportPrimNarrow
  TFImportPrimTransforms
  )
