# The patterns evaluate constants, so they are optimised, unlike the generated
# ops. They and the dialect, which hands them out, need each other.
add_tfimp_library(TFImportPrimCanonicalize
  ConstantPatterns.cpp
  Constants.cpp
  FunctionPatterns.cpp
  IdentityPatterns.cpp
  Sizes.cpp
  ViewPatterns.cpp

  LINK_LIBS
  TFImportPrimDialect
  TFImportPrimEvaluate
  )
