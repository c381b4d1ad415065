//===- CodeGen.cpp - From LLVM IR to machine code -------------------------===//

#include "CodeGen.h"
#include "BareMetal.h"
#include "NarrowIntegers.h"
#include "SmallCores.h"

#include "TFImport/Target/Machine/LLVMPasses.h"

#include "mlir/IR/Threading.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace mlir;
using namespace mlir::tfimp;

/// Runs on the whole module, since it looks across functions.
static constexpr StringLiteral kModulePasses = "always-inline,globaldce";

/// Kernels arrive tiled, vectorised and unrolled, so this only tidies up the
/// address arithmetic and hoists it out of loops.
static constexpr StringLiteral kFunctionPasses =
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),loop(indvars,loop-idiom,loop-deletion),"
    "early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg)";

/// What follows `narrowIntegers`.
static constexpr StringLiteral kNarrowedPasses =
    "function(instcombine<no-verify-fixpoint>,early-cse,loop-mssa(licm),"
    "loop(indvars),instcombine<no-verify-fixpoint>,simplifycfg)";

/// Scatters and scans are plain loops in host code. This vectorises the rows of
/// a scatter, and keeps the total of a scan in a register.
static constexpr StringLiteral kHostLoopPasses =
    "function(loop-vectorize,loop-load-elim,instcombine<no-verify-fixpoint>,"
    "simplifycfg)";

static constexpr unsigned kInstructionsPerPartition = 4000;
/// Each partition repeats the declarations, so a huge module has larger ones.
static constexpr unsigned kMaxPartitions = 16;

/// Only the host code of a huge graph has more blocks than this. It does little
/// but call kernels, and the optimising register allocator is quadratic on it.
static constexpr size_t kMaxOptimizedBlocks = 5000;

static bool isHuge(const llvm::Function &function) {
  return function.size() > kMaxOptimizedBlocks;
}

llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
tfimp::createTargetMachine(const Machine &machine) {
  [[maybe_unused]] static bool initialized = [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    llvm::InitializeAllAsmParsers();
    return true;
  }();
  llvm::Triple triple(machine.triple);
  std::string message;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, message);
  if (!target)
    return llvm::createStringError(message);
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, machine.cpu, machine.features, llvm::TargetOptions(),
      machine.isMicrocontroller() || triple.isWasm() ? llvm::Reloc::Static
                                                     : llvm::Reloc::PIC_));
}

llvm::Error tfimp::configureModule(llvm::Module &module,
                                   const Machine &machine) {
  auto target = createTargetMachine(machine);
  if (!target)
    return target.takeError();
  module.setTargetTriple((*target)->getTargetTriple());
  module.setDataLayout((*target)->createDataLayout());
  if (machine.isMicrocontroller()) {
    prepareForBareMetal(module, machine);
    return llvm::Error::success();
  }
  // Its engine places the code, and guards and walks the stack.
  if (module.getTargetTriple().isWasm())
    return llvm::Error::success();
  module.setPICLevel(llvm::PICLevel::BigPIC);
  for (llvm::Function &function : module) {
    function.setDoesNotThrow();
    if (function.isDeclaration())
      continue;
    // Debuggers and profilers walk the stack by these tables.
    function.setUWTableKind(llvm::UWTableKind::Default);
    // A frame of several pages must not step over the stack's guard page.
    function.addFnAttr("probe-stack", "inline-asm");
    if (!machine.cpu.empty() && !function.hasFnAttribute("target-cpu"))
      function.addFnAttr("target-cpu", machine.cpu);
  }
  return llvm::Error::success();
}

/// Only host code returns a status.
static bool isHostCode(const llvm::Function &function) {
  return function.getReturnType()->isIntegerTy(1);
}

static void optimize(llvm::Module &module, const Machine &machine,
                     llvm::TargetMachine &target) {
  // A kernel copies short rows with wide vectors, and may sum them meanwhile.
  // LLVM would make that a call and then a second pass.
  if (target.getTargetTriple().isArch64Bit())
    for (llvm::Function &function : module)
      if (!function.isDeclaration() && !isHostCode(function))
        function.addFnAttr("no-builtin-memcpy");
  runPasses(module, kFunctionPasses, &target);
  if (target.getTargetTriple().isArch32Bit()) {
    llvm::for_each(module, narrowIntegers);
    runPasses(module, kNarrowedPasses, &target);
  }
  // Vectors would gain host code little there, and cost it flash and stack.
  if (machine.isMicrocontroller()) {
    for (llvm::Function &function : module)
      inlineHelpers(function, machine);
    runPasses(module, kNarrowedPasses, &target);
    for (llvm::Function &function : module)
      avoidHeliumBugs(function, machine);
    return;
  }
  runPasses(module, kHostLoopPasses, &target, isHostCode);
}

static llvm::Error compile(llvm::Module &module, const Machine &machine,
                           ObjectCode &code, StackMeter *stack,
                           function_ref<llvm::Error()> complete = {}) {
  auto target = createTargetMachine(machine);
  if (!target)
    return target.takeError();
  if (llvm::any_of(module, isHuge))
    (*target)->setOptLevel(llvm::CodeGenOptLevel::None);
  else
    optimize(module, machine, **target);
  if (complete)
    if (llvm::Error error = complete())
      return error;
  if (stack)
    stack->watch(module);

  llvm::raw_svector_ostream os(code);
  llvm::legacy::PassManager passes;
  if ((*target)->addPassesToEmitFile(passes, os, /*DwoOut=*/nullptr,
                                     llvm::CodeGenFileType::ObjectFile))
    return llvm::createStringError("LLVM cannot write objects for " +
                                   machine.triple);
  passes.run(module);
  return llvm::Error::success();
}

/// A context serves one thread, so a partition moves to its own as bitcode.
static llvm::Error compileBitcode(StringRef bitcode, const Machine &machine,
                                  ObjectCode &code, StackMeter *stack) {
  llvm::LLVMContext context;
  auto module = llvm::parseBitcodeFile({bitcode, "partition"}, context);
  return module ? compile(**module, machine, code, stack) : module.takeError();
}

using Partitions = llvm::DenseMap<const llvm::GlobalValue *, unsigned>;

/// Deals out the functions, and returns the number of partitions. The data are
/// in the first, and a huge function is alone in its own.
static unsigned assignPartitions(llvm::Module &module, Partitions &partitions) {
  unsigned total = 0;
  for (llvm::Function &function : module)
    total += isHuge(function) ? 0 : function.getInstructionCount();
  unsigned budget = std::max(kInstructionsPerPartition, total / kMaxPartitions);

  unsigned count = 1, current = 0, used = 0;
  for (llvm::Function &function : module) {
    if (isHuge(function)) {
      partitions[&function] = count++;
      continue;
    }
    if (used >= budget && !function.isDeclaration()) {
      current = count++;
      used = 0;
    }
    partitions[&function] = current;
    used += function.getInstructionCount();
  }
  return count;
}

/// Lets partitions refer to each other. The linker hides the symbols again.
static void exposeLocalSymbols(llvm::Module &module) {
  for (llvm::GlobalValue &value : module.global_values()) {
    if (!value.hasLocalLinkage())
      continue;
    value.setLinkage(llvm::GlobalValue::ExternalLinkage);
    value.setVisibility(llvm::GlobalValue::HiddenVisibility);
  }
}

static SmallString<0> writePartition(const llvm::Module &module,
                                     const Partitions &partitions,
                                     unsigned index) {
  llvm::ValueToValueMapTy values;
  std::unique_ptr<llvm::Module> partition =
      llvm::CloneModule(module, values, [&](const llvm::GlobalValue *value) {
        return partitions.lookup(value) == index;
      });
  SmallString<0> bitcode;
  llvm::raw_svector_ostream os(bitcode);
  llvm::WriteBitcodeToFile(*partition, os);
  return bitcode;
}

llvm::Expected<SmallVector<ObjectCode>>
tfimp::generateCode(llvm::Module &module, const Machine &machine,
                    MLIRContext *context, StackMeter *stack) {
  runPasses(module, kModulePasses);
  if (stack)
    stack->noteCalls(module);
  Partitions partitions;
  unsigned count = assignPartitions(module, partitions);
  SmallVector<ObjectCode> objects(count);
  if (count == 1) {
    if (llvm::Error error = compile(module, machine, objects.front(), stack))
      return error;
    return objects;
  }

  exposeLocalSymbols(module);
  SmallVector<SmallString<0>> bitcode;
  for (unsigned index = 0; index < count; ++index)
    bitcode.push_back(writePartition(module, partitions, index));
  SmallVector<std::string> failures(count);
  parallelFor(context, 0, count, [&](size_t i) {
    failures[i] =
        llvm::toString(compileBitcode(bitcode[i], machine, objects[i], stack));
  });
  for (const std::string &failure : failures)
    if (!failure.empty())
      return llvm::createStringError(failure);
  return objects;
}

llvm::Expected<SmallVector<ObjectCode>>
tfimp::generateOneObject(llvm::Module &module, const Machine &machine,
                         function_ref<llvm::Error()> complete) {
  runPasses(module, kModulePasses);
  SmallVector<ObjectCode> objects(1);
  if (llvm::Error error = compile(module, machine, objects.front(),
                                  /*stack=*/nullptr, complete))
    return error;
  return objects;
}
