//===- BareMetal.cpp - Code for a chip with no system ---------------------===//

#include "BareMetal.h"

#include "TFImport/Support/RuntimeFunctions.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ELFObjectFile.h"

using namespace mlir;
using namespace mlir::tfimp;

//===----------------------------------------------------------------------===//
// Preparing
//===----------------------------------------------------------------------===//

/// Tag_ABI_VFP_args is "compatible": no function of the interface takes or
/// returns a float, so the program may pass them as it likes.
static constexpr StringLiteral kAnyFloatABI = ".eabi_attribute 28, 3";

/// libm returns a complex number through memory here, and not in registers.
static void returnThroughMemory(llvm::Function &function) {
  llvm::LLVMContext &context = function.getContext();
  llvm::Type *type = function.getReturnType();
  SmallVector<llvm::Type *> parameters = {llvm::PointerType::get(context, 0)};
  llvm::append_range(parameters, function.getFunctionType()->params());
  auto *callee = llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(context), parameters,
                              /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, "", function.getParent());
  callee->takeName(&function);
  callee->setDoesNotThrow();
  for (llvm::User *user : llvm::make_early_inc_range(function.users())) {
    auto *call = cast<llvm::CallInst>(user);
    llvm::IRBuilder<> b(&call->getFunction()->front().front());
    SmallVector<llvm::Value *> arguments = {b.CreateAlloca(type)};
    llvm::append_range(arguments, call->args());
    b.SetInsertPoint(call);
    b.CreateCall(callee, arguments);
    call->replaceAllUsesWith(b.CreateLoad(type, arguments.front()));
    call->eraseFromParent();
  }
  function.eraseFromParent();
}

void tfimp::prepareForBareMetal(llvm::Module &module, const Machine &machine) {
  module.appendModuleInlineAsm(kAnyFloatABI);
  for (llvm::GlobalVariable &global : module.globals()) {
    if (global.isDeclaration())
      continue;
    // Nothing writes one, but elsewhere zeros are cheaper in RAM.
    global.setConstant(true);
    global.setAlignment(
        std::min(global.getAlignment() ? *global.getAlign() : llvm::Align(8),
                 llvm::Align(8)));
  }
  for (llvm::Function &function : llvm::make_early_inc_range(module)) {
    function.setDoesNotThrow();
    if (!function.isDeclaration()) {
      function.addFnAttr("target-cpu", machine.cpu);
      // That would take a frame pointer, whose register microkernels use.
      function.addFnAttr("no-realign-stack");
    } else if (!function.isIntrinsic() &&
               function.getReturnType()->isStructTy()) {
      returnThroughMemory(function);
    }
  }
}

//===----------------------------------------------------------------------===//
// Measuring
//===----------------------------------------------------------------------===//

// The stack of the code that is compiled ahead of time. The tests measure each
// run on the emulator against the sum that these give.

/// The header's function holds a `tfimp_tensor` for each input and output.
static constexpr uint64_t kTensorBytes = 64;
/// The runtime's frames above an entry point, and its checks of arguments.
static constexpr uint64_t kRunBytes = 320;
/// What a function may call without saying so: libm, the compiler's helpers,
/// and the runtime as it reports a failure.
static constexpr uint64_t kHelperBytes = 256;
/// An algorithm of the runtime's, and a function of libm that the code names.
static constexpr uint64_t kAlgorithmBytes = 1024;

void StackMeter::noteCalls(const llvm::Module &module) {
  // A task's address counts as a call.
  for (const llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    SmallVector<std::string> &callees = functions[function.getName()].callees;
    for (const llvm::Instruction &op : llvm::instructions(function))
      for (const llvm::Value *operand : op.operands())
        if (isa<llvm::Function>(operand))
          callees.push_back(operand->getName().str());
  }
}

void StackMeter::watch(llvm::Module &module) {
  struct Listener : llvm::DiagnosticHandler {
    explicit Listener(StackMeter &meter) : meter(meter) {}

    bool handleDiagnostics(const llvm::DiagnosticInfo &info) override {
      const auto *frame = dyn_cast<llvm::DiagnosticInfoStackSize>(&info);
      if (!frame)
        return false;
      std::lock_guard lock(meter.mutex);
      meter.functions[frame->getFunction().getName()].frameBytes =
          frame->getStackSize();
      return true;
    }

    StackMeter &meter;
  };
  module.getContext().setDiagnosticHandler(std::make_unique<Listener>(*this));
  for (llvm::Function &function : module)
    function.addFnAttr("warn-stack-size", "0");
}

/// Tells whether `name` is known to take more than `kHelperBytes`.
static bool isDeep(StringRef name) {
  // These reduce huge arguments exactly, with arrays of their digits.
  static constexpr StringLiteral kPeriodic[] = {"llvm.sin.", "llvm.cos.",
                                                "llvm.tan.", "llvm.sincos."};
  if (name.starts_with("llvm."))
    return llvm::any_of(
        kPeriodic, [&](StringRef prefix) { return name.starts_with(prefix); });
  return !name.starts_with("tfimp") || lookUpRuntimeFunction(name);
}

uint64_t StackMeter::measure(StringRef name,
                             llvm::StringMap<uint64_t> &known) const {
  auto function = functions.find(name);
  if (function == functions.end())
    return isDeep(name) ? kAlgorithmBytes : kHelperBytes;
  if (!known.contains(name)) {
    uint64_t deepest = kHelperBytes;
    for (StringRef callee : function->second.callees)
      deepest = std::max(deepest, measure(callee, known));
    known[name] = function->second.frameBytes + deepest;
  }
  return known[name];
}

uint64_t StackMeter::getBytes(const ModelInterface &model) const {
  llvm::StringMap<uint64_t> known;
  uint64_t deepest = kHelperBytes;
  for (StringRef name : functions.keys())
    deepest = std::max(deepest, measure(name, known));
  uint64_t tensors = 0;
  for (const ModelInterface::Entry &entry : model.entries)
    tensors = std::max(tensors, entry.inputs.size() + entry.outputs.size());
  return tensors * kTensorBytes + kRunBytes + deepest;
}

llvm::Error tfimp::measureSections(StringRef path, Footprint &footprint) {
  auto object = llvm::object::ObjectFile::createObjectFile(path);
  if (!object)
    return object.takeError();
  for (llvm::object::ELFSectionRef section : object->getBinary()->sections()) {
    uint64_t flags = section.getFlags();
    if (flags & llvm::ELF::SHF_ALLOC)
      (flags & llvm::ELF::SHF_WRITE       ? footprint.ram
       : flags & llvm::ELF::SHF_EXECINSTR ? footprint.code
                                          : footprint.constants) +=
          section.getSize();
  }
  return llvm::Error::success();
}
