//===- LLVMPasses.cpp - Runs LLVM's own passes ----------------------------===//

#include "TFImport/Target/Machine/LLVMPasses.h"

#include "llvm/Passes/PassBuilder.h"

using namespace mlir;

void tfimp::runPasses(llvm::Module &module, StringRef pipeline,
                      llvm::TargetMachine *target) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(target);
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(components);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}
