add_tfimp_library(TFImportTFLToPrim DECLARATIVE
  Binary.cpp
  Convolution.cpp
  Detection.cpp
  Encoding.cpp
  FixedPoint.cpp
  Images.cpp
  Layer.cpp
  Matrices.cpp
  Recurrent.cpp
  Reductions.cpp
  Storage.cpp
  TFLToPrim.cpp
  Unary.cpp

  LINK_LIBS
  TFImportTFImpToPrim
  TFImportTFLDialect
  TFImportTFLMultipliers
  )

# Its searches try every value, so it is optimised.
add_tfimp_library(TFImportTFLMultipliers Multiplier.cpp)
