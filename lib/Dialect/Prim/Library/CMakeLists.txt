# Operations of several primitives, for any front end to build on.
add_tfimp_library(TFImportPrimLibrary DECLARATIVE
  Activations.cpp
  Axes.cpp
  Bits.cpp
  Channels.cpp
  Decompositions.cpp
  Einsum.cpp
  Fourier.cpp
  GeneralConvolution.cpp
  Householder.cpp
  IntegerFields.cpp
  Matrices.cpp
  Padding.cpp
  Quantized.cpp
  QuantizedRange.cpp
  Selection.cpp
  Slicing.cpp
  Softmax.cpp
  Windows.cpp
  Xla/Indexing.cpp
  Xla/Products.cpp
  Xla/RandomBits.cpp
  Xla/Reductions.cpp
  Xla/ScalarFunction.cpp
  Xla/Windows.cpp

  LINK_LIBS
  TFImportPrimBuilder
  )
