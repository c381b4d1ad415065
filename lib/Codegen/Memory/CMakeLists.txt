tfimp_passes(Codegen/Memory CodegenMemory)

add_tfimp_library(TFImportCodegenMemory
  Arena.cpp
  Bufferize.cpp
  DeriveWeights.cpp
  EntryPoint.cpp
  Globals.cpp
  HostBuilder.cpp
  MemoryPlan.cpp
  Ownership.cpp
  PlaceTensors.cpp

  LINK_LIBS
  TFImportCodegenAnalysis
  TFImportMachine
  )
