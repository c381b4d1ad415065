//===- Registration.cpp - Everything a tool has to register ---------------===//

#include "TFImport/Pipelines/Registration.h"

#include "TFImport/Codegen/Analysis/Passes.h"
#include "TFImport/Codegen/CPU/Passes.h"
#include "TFImport/Codegen/Emit/Passes.h"
#include "TFImport/Codegen/Fusion/Passes.h"
#include "TFImport/Codegen/GPU/Passes.h"
#include "TFImport/Codegen/Memory/Passes.h"
#include "TFImport/Codegen/Prepare/Passes.h"
#include "TFImport/Conversion/HostToLLVM/Passes.h"
#include "TFImport/Conversion/PrimToLinalg/Passes.h"
#include "TFImport/Conversion/TFImpToPrim/Passes.h"
#include "TFImport/Conversion/TFLToPrim/TFLToPrim.h"
#include "TFImport/Dialect/HLO/HLODialect.h"
#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Dialect/Prim/Integer/Passes.h"
#include "TFImport/Dialect/Prim/Narrow/Passes.h"
#include "TFImport/Dialect/Prim/PrimDialect.h"
#include "TFImport/Dialect/Prim/Transforms/Passes.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"
#include "TFImport/Dialect/TFImp/Transforms/Passes.h"
#include "TFImport/Dialect/TFL/TFLDialect.h"
#include "TFImport/Pipelines/LinalgToLLVM.h"
#include "TFImport/Pipelines/ToLinalg.h"
#include "TFImport/Target/Machine/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/CommandLine.h"

using namespace mlir;

void tfimp::loadAttributeDialects(MLIRContext *context) {
  context
      ->loadDialect<TFImpDialect, kernel::KernelDialect, host::HostDialect>();
}

template <typename Dialect>
static void loadAttributeDialectsWith(MLIRContext *context, Dialect *) {
  tfimp::loadAttributeDialects(context);
}

void tfimp::registerDialects(DialectRegistry &registry) {
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registry.insert<TFImpDialect, prim::PrimDialect, kernel::KernelDialect,
                  host::HostDialect>();
  registry.insert<hlo::HLODialect>();
  // For tools whose context is MLIR's. Every stage has ops of one of these.
  registry.addExtension(loadAttributeDialectsWith<func::FuncDialect>);
  registry.addExtension(loadAttributeDialectsWith<LLVM::LLVMDialect>);
  registerShapeInferenceModels(registry);
  prim::registerGradientModels(registry);
  registry.insert<tfl::TFLDialect>();
  tfl::registerExpansions(registry);
}

void tfimp::registerPasses(CalibrationBuilder buildCalibration) {
  registerTransformsPasses();
  registerTFImpToPrimPasses();
  registerTFImpPasses();
  prim::registerPrimTransformsPasses();
  prim::registerPrimNarrowPasses();
  prim::registerPrimIntegerPasses();
  registerPrimToLinalgPasses();
  registerToLinalgPipeline(buildCalibration);
  registerCodegenAnalysisPasses();
  registerCodegenPreparePasses();
  registerCodegenFusionPasses();
  registerCodegenMemoryPasses();
  registerCodegenEmitPasses();
  registerHostToLLVMPasses();
  registerMachinePasses();
  registerCodegenCPUPasses();
  registerCodegenGPUPasses();
  registerLinalgToLLVMPipeline();
}

void tfimp::printLocationsByDefault() {
  StringRef name = "mlir-print-debuginfo";
  llvm::cl::Option *option = llvm::cl::getRegisteredOptions().lookup(name);
  if (option && option->getNumOccurrences() == 0)
    option->addOccurrence(/*pos=*/0, name, "true");
}
