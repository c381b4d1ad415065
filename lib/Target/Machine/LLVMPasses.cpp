//===- LLVMPasses.cpp - Runs LLVM's own passes ----------------------------===//

#include "TFImport/Target/Machine/LLVMPasses.h"

#include "llvm/Passes/PassBuilder.h"

using namespace mlir;

void tfimp::runPasses(llvm::Module &module, StringRef pipeline,
                      llvm::TargetMachine *target,
                      function_ref<bool(const llvm::Function &)> isWanted) {
  llvm::PassInstrumentationCallbacks callbacks;
  if (isWanted)
    callbacks.registerShouldRunOptionalPassCallback(
        [&](StringRef, llvm::Any unit) {
          auto *function = llvm::any_cast<const llvm::Function *>(&unit);
          return !function || isWanted(**function);
        });
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(target, {}, /*PGOOpt=*/std::nullopt, &callbacks);
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(components);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}
