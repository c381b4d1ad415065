tfimp_passes(Codegen/CPU CodegenCPU)

add_tfimp_library(TFImportCodegenCPU
  Contraction.cpp
  Elementwise.cpp
  EmitKernels.cpp
  Kernel.cpp
  PackWeights.cpp
  Processor.cpp
  ProductLoops.cpp
  Reduction.cpp
  Tiling.cpp
  Transposition.cpp
  Weights.cpp
  Window.cpp
  Winograd.cpp
  WinogradFilter.cpp
  WinogradGuard.cpp
  WinogradPlan.cpp
  WinogradTransforms.cpp

  LINK_LIBS
  TFImportCodegenCommon
  )
