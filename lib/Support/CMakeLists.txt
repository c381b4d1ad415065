add_tfimp_library(TFImportSupport DECLARATIVE
  Annotations.cpp
  )
