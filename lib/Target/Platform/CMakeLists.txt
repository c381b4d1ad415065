add_tfimp_library(TFImportPlatform
  Linux.cpp
  Platform.cpp
  )
