tfimp_passes(Codegen/Common CodegenCommon)

add_tfimp_library(TFImportCodegenCommon
  Bufferize/Arena.cpp
  Bufferize/Bufferize.cpp
  Bufferize/EntryPoint.cpp
  Bufferize/Globals.cpp
  Bufferize/HostBuilder.cpp
  Bufferize/MemoryPlan.cpp
  Bufferize/Ownership.cpp
  Evaluator.cpp
  ExpandMath.cpp
  FormKernels.cpp
  Fusion.cpp
  Index.cpp
  LLVMPasses.cpp
  LaneBuilder.cpp
  LinalgForms.cpp
  LinalgStage.cpp
  Machine.cpp
  PlaceTensors.cpp
  RowFusion.cpp
  SplitConcats.cpp
  ToLLVM/CallLibm.cpp
  ToLLVM/Functions.cpp
  ToLLVM/Launches.cpp
  ToLLVM/LowerHost.cpp
  ToLLVM/OutlineTasks.cpp
  ToLLVM/RuntimeBuilder.cpp
  ToLLVM/SplitHostCode.cpp
  Variants.cpp

  LINK_LIBS
  TFImportHostDialect
  TFImportTFImpDialect
  )
