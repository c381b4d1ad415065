tfimp_passes(Conversion/HostToLLVM HostToLLVM)

add_tfimp_library(TFImportHostToLLVM
  CallLibm.cpp
  DeviceWeights.cpp
  Functions.cpp
  Launches.cpp
  LowerHost.cpp
  MaskAsIntegers.cpp
  OutlineTasks.cpp
  RuntimeBuilder.cpp
  SoftenHalves.cpp
  SplitHostCode.cpp

  LINK_LIBS
  TFImportCodegenAnalysis
  TFImportMachine
  )
