//===- Processor.cpp - What kernels are tuned to --------------------------===//

#include "Processor.h"

#include "TFImport/Dialect/Host/HostAttrs.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace mlir;
using namespace mlir::tfimp::cpu;

static FailureOr<Processor> describe(const tfimp::Machine &machine,
                                     Location loc) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
  });
  llvm::Triple triple(machine.triple);
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return emitError(loc, "the module has no valid '")
           << tfimp::host::kTargetAttr << "': run --tfimp-set-target first";
  std::unique_ptr<llvm::TargetMachine> targetMachine(
      target->createTargetMachine(triple, machine.cpu, machine.features, {},
                                  std::nullopt));

  // LLVM describes a target only as one function sees it.
  llvm::LLVMContext context;
  llvm::Module scratch("", context);
  llvm::Function *function = llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(context), false),
      llvm::Function::ExternalLinkage, "", scratch);
  // Kernels are dense enough to gain from the widest vectors that there are.
  function->addFnAttr("prefer-vector-width", "512");
  using Info = llvm::TargetTransformInfo;
  Info info = targetMachine->getTargetTransformInfo(*function);

  // WebAssembly has any number of registers, but an engine for x86 has so many.
  constexpr int64_t kEngineRegisters = 14;
  // The lower bounds stand in for what a back end leaves unsaid.
  return Processor{
      .machine = machine,
      .vectorBytes = std::max<int64_t>(
          info.getRegisterBitWidth(Info::RGK_FixedWidthVector) / 8, 16),
      .numVectorRegisters =
          machine.has("simd128")
              ? kEngineRegisters
              : std::max<int64_t>(info.getNumberOfRegisters(
                                      info.getRegisterClassForType(true)),
                                  16),
      .cacheLineBytes = std::max<int64_t>(info.getCacheLineSize(), 64),
      .l1Bytes = info.getCacheSize(Info::CacheLevel::L1D).value_or(32 << 10),
      .l2Bytes = info.getCacheSize(Info::CacheLevel::L2D).value_or(256 << 10)};
}

FailureOr<Processor> Processor::of(ModuleOp module) {
  return describe(Machine::of(module), module.getLoc());
}

FailureOr<std::vector<Processor>> Processor::listVariants(ModuleOp module) {
  std::vector<Processor> processors;
  for (const Machine &machine : Machine::listVariants(module)) {
    FailureOr<Processor> processor = describe(machine, module.getLoc());
    if (failed(processor))
      return failure();
    processors.push_back(*processor);
  }
  return processors;
}
