tfimp_passes(Target/Machine Machine)

add_tfimp_library(TFImportMachine
  CortexM.cpp
  LLVMPasses.cpp
  Machine.cpp
  Variants.cpp

  LINK_LIBS
  TFImportPlatform
  TFImportHostDialect
  TFImportKernelDialect
  TFImportTFImpDialect
  )
