add_tfimp_library(TFImportPlatform
  Android.cpp
  CortexM.cpp
  Linux.cpp
  MacOS.cpp
  Platform.cpp
  Windows.cpp
  )
