tfimp_passes(Conversion/PrimToLinalg PrimToLinalg)

add_tfimp_library(TFImportPrimToLinalg
  Elementwise.cpp
  Formulas.cpp
  Indexing.cpp
  LinalgBuilder.cpp
  MergeEqualOps.cpp
  Movement.cpp
  NameOps.cpp
  PrimToLinalg.cpp
  Reductions.cpp
  Runtime.cpp
  Scalars.cpp
  SizeProofs.cpp
  Sources.cpp

  LINK_LIBS
  TFImportPrimDialect
  TFImportTFImpDialect
  )
