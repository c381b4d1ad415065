//===- Emulation.cpp - Retargets NVPTX kernels to the host ----------------===//
//
// The address spaces stay: to the host's back end they are all the same memory.
//
//===----------------------------------------------------------------------===//

#include "Emulation.h"

#include "TFImport/Runtime/EmulatorABI.h"
#include "TFImport/Target/Machine/LLVMPasses.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
namespace emulator = tfimport::emulator;
using emulator::WarpOp;

static constexpr StringLiteral kImageName = "emulated.image";

/// No instruction of the device needs more.
static constexpr Align kMaxAlignment = Align::Constant<16>();

/// Returns the type of `emulator::Parameter`.
static StructType *getParameterType(IRBuilder<> &b) {
  return StructType::get(b.getInt64Ty(), b.getInt64Ty());
}

/// Returns the type of `emulator::Registers`.
static StructType *getRegistersType(IRBuilder<> &b) {
  Type *axes = ArrayType::get(b.getInt32Ty(), 3);
  return StructType::get(axes, axes, axes, axes, b.getPtrTy());
}

namespace {

/// The numbers of their fields.
enum ParameterField { Address, Bytes };
enum RegisterField { Thread, Block, BlockSize, GridSize, Parameters };

/// Rewrites one function of the device's.
class Retargeter {
public:
  explicit Retargeter(Function &function)
      : function(function), module(*function.getParent()),
        b(function.getContext()) {}

  Error run();

  /// Whether the threads wait for each other.
  bool isCooperative = false;

private:
  CallInst *call(StringRef name, ArrayRef<Value *> arguments);
  Value *getRegisterAddress(RegisterField field);
  Value *getExtent(Argument *tensor);

  void checkAccesses(Instruction &op);
  void checkAccess(Value *address, Value *bytes, Align alignment, bool isWrite);
  void checkWithin(Argument *tensor, Value *address, Value *bytes,
                   Align alignment);

  /// These return what replaces an intrinsic, or null if it is not modelled.
  Value *emulate(IntrinsicInst &op);
  Value *emulateRegister(StringRef name);
  Value *emulateCopy(IntrinsicInst &op, int32_t bytes);
  Value *emulateWarpOp(IntrinsicInst &op, WarpOp kind);
  Value *emulateAssembly(CallInst &op);

  Function &function;
  Module &module;
  IRBuilder<> b;
  int32_t barrierCount = 0;
  Value *warpOpWords = nullptr;
  DenseMap<Argument *, Value *> extents;
};

} // namespace

static bool isKernel(const Function &function) {
  return function.getCallingConv() == CallingConv::PTX_Kernel;
}

CallInst *Retargeter::call(StringRef name, ArrayRef<Value *> arguments) {
  SmallVector<Value *> values;
  SmallVector<Type *> types;
  for (Value *argument : arguments) {
    if (argument->getType()->isPointerTy())
      argument = b.CreateAddrSpaceCast(argument, b.getPtrTy());
    values.push_back(argument);
    types.push_back(argument->getType());
  }
  return b.CreateCall(module.getOrInsertFunction(
                          name, FunctionType::get(b.getVoidTy(), types, false)),
                      values);
}

Value *Retargeter::getRegisterAddress(RegisterField field) {
  StructType *type = getRegistersType(b);
  return b.CreateStructGEP(
      type, module.getOrInsertGlobal("tfimpEmulatedRegisters", type), field);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Value *Retargeter::getExtent(Argument *tensor) {
  Value *&extent = extents[tensor];
  if (extent)
    return extent;
  IRBuilder<>::InsertPointGuard guard(b);
  b.SetInsertPointPastAllocas(&function);
  Value *parameters =
      b.CreateLoad(b.getPtrTy(), getRegisterAddress(Parameters));
  Value *bytes = b.CreateConstGEP2_32(getParameterType(b), parameters,
                                      tensor->getArgNo(), Bytes);
  return extent = b.CreateLoad(b.getInt64Ty(), bytes);
}

/// The common case is inline, and needs no search among the parameters.
void Retargeter::checkWithin(Argument *tensor, Value *address, Value *bytes,
                             Align alignment) {
  Value *start = b.CreatePtrToInt(address, b.getInt64Ty());
  Value *offset = b.CreateSub(start, b.CreatePtrToInt(tensor, b.getInt64Ty()));
  Value *limit = b.CreateBinaryIntrinsic(Intrinsic::usub_sat, getExtent(tensor),
                                         b.CreateSub(bytes, b.getInt64(1)));
  Value *isBad =
      b.CreateOr(b.CreateICmpUGE(offset, limit),
                 b.CreateIsNotNull(b.CreateAnd(start, alignment.value() - 1)));

  // The rest of the block has been dealt with, and is only moved.
  BasicBlock *before = b.GetInsertBlock();
  BasicBlock *after = before->splitBasicBlock(b.GetInsertPoint());
  auto *fault = BasicBlock::Create(b.getContext(), "", &function);
  before->getTerminator()->eraseFromParent();
  b.SetInsertPoint(before);
  b.CreateCondBr(isBad, fault, after,
                 MDBuilder(b.getContext()).createUnlikelyBranchWeights());
  b.SetInsertPoint(fault);
  call("tfimpEmulateBadAccess", {b.getInt32(tensor->getArgNo()), address, bytes,
                                 b.getInt64(alignment.value())});
  b.CreateUnreachable();
  b.SetInsertPoint(after->begin());
}

void Retargeter::checkAccess(Value *address, Value *bytes, Align alignment,
                             bool isWrite) {
  alignment = std::min(alignment, kMaxAlignment);
  SmallVector<const Value *> objects;
  getUnderlyingObjects(address, objects, /*LI=*/nullptr, /*MaxLookup=*/0);
  bool isShared = address->getType()->getPointerAddressSpace() ==
                  NVPTXAS::ADDRESS_SPACE_SHARED;
  // Tables and a thread's own variables belong to the math library.
  auto isPrivate = [&](const Value *object) {
    const auto *global = dyn_cast<GlobalVariable>(object);
    return isa<AllocaInst>(object) || (global && global->isConstant()) ||
           (isa<Argument>(object) && !isKernel(function));
  };
  if (!isShared && all_of(objects, isPrivate))
    return;
  if (objects.size() == 1 && isa<Argument>(objects[0]) && !isShared &&
      isa<ConstantInt>(bytes))
    return checkWithin(function.getArg(cast<Argument>(objects[0])->getArgNo()),
                       address, bytes, alignment);
  call(isShared ? "tfimpEmulateSharedAccess" : "tfimpEmulateAccess",
       {address, b.CreateZExt(bytes, b.getInt64Ty()),
        b.getInt64(alignment.value()), b.getInt32(isWrite)});
}

void Retargeter::checkAccesses(Instruction &op) {
  if (isa<LoadInst, StoreInst>(op)) {
    TypeSize bytes = op.getDataLayout().getTypeStoreSize(getLoadStoreType(&op));
    checkAccess(getLoadStorePointerOperand(&op), b.getInt64(bytes),
                getLoadStoreAlignment(&op), isa<StoreInst>(op));
  } else if (auto *fill = dyn_cast<MemIntrinsic>(&op)) {
    checkAccess(fill->getRawDest(), fill->getLength(),
                fill->getDestAlign().valueOrOne(), /*isWrite=*/true);
    if (auto *copy = dyn_cast<MemTransferInst>(&op))
      checkAccess(copy->getRawSource(), copy->getLength(),
                  copy->getSourceAlign().valueOrOne(), /*isWrite=*/false);
  }
}

//===----------------------------------------------------------------------===//
// Intrinsics
//===----------------------------------------------------------------------===//

Value *Retargeter::emulateRegister(StringRef name) {
  auto [family, axis] = name.split('.');
  auto field = StringSwitch<std::optional<RegisterField>>(family)
                   .Case("tid", Thread)
                   .Case("ctaid", Block)
                   .Case("ntid", BlockSize)
                   .Case("nctaid", GridSize)
                   .Default(std::nullopt);
  if (!field || axis < "x")
    return nullptr;
  Type *word = b.getInt32Ty();
  return b.CreateLoad(
      word,
      b.CreateConstGEP1_32(word, getRegisterAddress(*field), axis[0] - 'x'));
}

Value *Retargeter::emulateCopy(IntrinsicInst &op, int32_t bytes) {
  // A kernel with copies in flight has a state for each thread.
  isCooperative = true;
  Value *size = b.getInt32(bytes);
  return call("tfimpEmulateCopy",
              {op.getArgOperand(0), op.getArgOperand(1), size,
               op.arg_size() > 2 ? op.getArgOperand(2) : size});
}

Value *Retargeter::emulateWarpOp(IntrinsicInst &op, WarpOp kind) {
  isCooperative = true;
  if (!warpOpWords) {
    IRBuilder<> atTop(&function.getEntryBlock().front());
    warpOpWords = atTop.CreateAlloca(
        ArrayType::get(b.getInt32Ty(), emulator::kWarpOpWords));
  }
  uint64_t offset = 0;
  for (Value *operand : op.args()) {
    b.CreateAlignedStore(
        operand, b.CreatePtrAdd(warpOpWords, b.getInt64(offset)), Align(4));
    offset += op.getDataLayout().getTypeStoreSize(operand->getType());
  }
  call("tfimpEmulateWarpOp", {b.getInt32(int32_t(kind)), warpOpWords});
  return b.CreateAlignedLoad(op.getType(), warpOpWords, Align(4));
}

/// LLVM has no intrinsic for `wgmma`, so MLIR writes it as assembly. Its
/// operands are the sums, two descriptors, some scales and, for 16-bit types,
/// whether each matrix is transposed.
Value *Retargeter::emulateAssembly(CallInst &op) {
  SmallVector<StringRef> parts;
  Regex pattern(
      R"(wgmma\.mma_async\.sync\.aligned\.m64n([0-9]+)k[0-9]+\.[fs]32\.([a-z0-9.]+))");
  if (!pattern.match(cast<InlineAsm>(op.getCalledOperand())->getAsmString(),
                     &parts))
    return nullptr;
  auto kind = StringSwitch<std::optional<WarpOp>>(parts[2])
                  .Case("f16.f16", WarpOp::MultiplyF16)
                  .Case("bf16.bf16", WarpOp::MultiplyBF16)
                  .Case("tf32.tf32", WarpOp::MultiplyTF32)
                  .Case("s8.s8", WarpOp::MultiplyS8S8)
                  .Case("s8.u8", WarpOp::MultiplyS8U8)
                  .Case("u8.s8", WarpOp::MultiplyU8S8)
                  .Case("u8.u8", WarpOp::MultiplyU8U8)
                  .Default(std::nullopt);
  int32_t columns;
  if (!kind || !to_integer(parts[1], columns))
    return nullptr;

  IRBuilder<> atTop(&function.getEntryBlock().front());
  auto store = [&](ArrayRef<Value *> fields) {
    auto *type = StructType::get(
        b.getContext(), map_to_vector(fields, std::mem_fn(&Value::getType)));
    Value *memory = atTop.CreateAlloca(type);
    for (auto [number, field] : enumerate(fields))
      b.CreateStore(field, b.CreateStructGEP(type, memory, number));
    return memory;
  };
  SmallVector<Value *> operands(op.args());
  size_t numSums = op.getType()->getStructNumElements();
  bool areHalves = parts[2].ends_with("16");
  Value *words = store(ArrayRef(operands).take_front(numSums));
  Value *product = store({operands[numSums], operands[numSums + 1],
                          b.getInt32(int32_t(*kind)), b.getInt32(columns),
                          areHalves ? operands.end()[-2] : b.getInt32(0),
                          areHalves ? operands.back() : b.getInt32(0)});
  call("tfimpEmulateProduct", {product, words});
  return b.CreateLoad(op.getType(), words);
}

Value *Retargeter::emulate(IntrinsicInst &op) {
  StringRef name = op.getCalledFunction()->getName();
  if (name.consume_front("llvm.nvvm.read.ptx.sreg."))
    return emulateRegister(name);

  switch (op.getIntrinsicID()) {
  case Intrinsic::trap:
    return call("tfimpEmulateTrap", {});
  case Intrinsic::nvvm_barrier_cta_sync_aligned_all:
    isCooperative = true;
    return call("tfimpEmulateBarrier", b.getInt32(barrierCount++));

  case Intrinsic::nvvm_cp_async_ca_shared_global_4:
  case Intrinsic::nvvm_cp_async_ca_shared_global_4_s:
    return emulateCopy(op, 4);
  case Intrinsic::nvvm_cp_async_ca_shared_global_8:
  case Intrinsic::nvvm_cp_async_ca_shared_global_8_s:
    return emulateCopy(op, 8);
  case Intrinsic::nvvm_cp_async_ca_shared_global_16:
  case Intrinsic::nvvm_cp_async_ca_shared_global_16_s:
  case Intrinsic::nvvm_cp_async_cg_shared_global_16:
  case Intrinsic::nvvm_cp_async_cg_shared_global_16_s:
    return emulateCopy(op, 16);
  case Intrinsic::nvvm_cp_async_commit_group:
    return call("tfimpEmulateCommit", {});
  case Intrinsic::nvvm_cp_async_wait_group:
    return call("tfimpEmulateWait", op.getArgOperand(0));

  case Intrinsic::nvvm_fence_proxy_async_shared_cta:
    return call("tfimpEmulateProxyFence", {});
  case Intrinsic::nvvm_wgmma_fence_sync_aligned:
    return b.CreateIntrinsic(Intrinsic::donothing, {});
  case Intrinsic::nvvm_wgmma_commit_group_sync_aligned:
    return call("tfimpEmulateProductCommit", {});
  case Intrinsic::nvvm_wgmma_wait_group_sync_aligned:
    return call("tfimpEmulateProductWait",
                b.CreateTrunc(op.getArgOperand(0), b.getInt32Ty()));

  case Intrinsic::nvvm_shfl_sync_bfly_i32:
  case Intrinsic::nvvm_shfl_sync_bfly_f32:
    return emulateWarpOp(op, WarpOp::ShuffleButterfly);
  case Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x4_b16:
    return emulateWarpOp(op, WarpOp::LoadMatrices);
  case Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x4_trans_b16:
    return emulateWarpOp(op, WarpOp::LoadMatricesTransposed);
  case Intrinsic::nvvm_mma_m16n8k16_row_col_f32_f32:
    return emulateWarpOp(op, WarpOp::MultiplyF16);
  case Intrinsic::nvvm_mma_m16n8k16_row_col_bf16:
    return emulateWarpOp(op, WarpOp::MultiplyBF16);
  case Intrinsic::nvvm_mma_m16n8k8_row_col_tf32:
    return emulateWarpOp(op, WarpOp::MultiplyTF32);
  case Intrinsic::nvvm_mma_m16n8k32_row_col_s8:
    return emulateWarpOp(op, WarpOp::MultiplyS8S8);
  case Intrinsic::nvvm_mma_m16n8k32_row_col_s8_u8:
    return emulateWarpOp(op, WarpOp::MultiplyS8U8);
  case Intrinsic::nvvm_mma_m16n8k32_row_col_u8_s8:
    return emulateWarpOp(op, WarpOp::MultiplyU8S8);
  case Intrinsic::nvvm_mma_m16n8k32_row_col_u8:
    return emulateWarpOp(op, WarpOp::MultiplyU8U8);
  default:
    return nullptr;
  }
}

Error Retargeter::run() {
  // From last to first, so that splitting a block moves few instructions.
  auto ops = to_vector(make_pointer_range(instructions(function)));
  for (Instruction *op : reverse(ops)) {
    b.SetInsertPoint(op);
    checkAccesses(*op);
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(op))
      return createStringError("the emulator models no atomics");
    if (auto *call = dyn_cast<CallInst>(op); call && call->isInlineAsm()) {
      Value *replacement = emulateAssembly(*call);
      if (!replacement)
        return createStringError("the emulator models no assembly but wgmma");
      op->replaceAllUsesWith(replacement);
      op->eraseFromParent();
      continue;
    }
    auto *intrinsic = dyn_cast<IntrinsicInst>(op);
    if (!intrinsic || (!intrinsic->getCalledFunction()->isTargetIntrinsic() &&
                       intrinsic->getIntrinsicID() != Intrinsic::trap))
      continue;
    Value *replacement = emulate(*intrinsic);
    if (!replacement)
      return createStringError("the emulator does not model " +
                               intrinsic->getCalledFunction()->getName());
    op->replaceAllUsesWith(replacement);
    op->eraseFromParent();
  }
  return Error::success();
}

//===----------------------------------------------------------------------===//
// The module
//===----------------------------------------------------------------------===//

static int32_t getMaxThreads(const Function &kernel) {
  for (StringRef name : {"nvvm.reqntid", "nvvm.maxntid"}) {
    if (!kernel.hasFnAttribute(name))
      continue;
    int32_t count = 1;
    for (StringRef text :
         split(kernel.getFnAttribute(name).getValueAsString(), ','))
      if (int32_t size; to_integer(text, size))
        count *= size;
    return std::min(count, emulator::kMaxThreads);
  }
  return emulator::kMaxThreads;
}

/// Returns the `Kernel` for `kernel`.
static Constant *describe(Function &kernel, bool isCooperative) {
  IRBuilder<> b(kernel.getContext());
  auto *run = Function::Create(
      FunctionType::get(b.getVoidTy(), b.getPtrTy(), /*isVarArg=*/false),
      Function::InternalLinkage, kernel.getName() + ".run", kernel.getParent());
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", run));
  SmallVector<Value *> arguments;
  std::string kinds;
  for (Argument &argument : kernel.args()) {
    Value *cell = b.CreateConstGEP2_32(getParameterType(b), run->getArg(0),
                                       argument.getArgNo(), Address);
    arguments.push_back(
        b.CreateAlignedLoad(argument.getType(), cell, Align(8)));
    kinds += argument.getType()->isPointerTy() ? 't' : 's';
  }
  b.CreateCall(&kernel, arguments);
  b.CreateRetVoid();
  return ConstantStruct::getAnon(
      {b.CreateGlobalString(kernel.getName()), run, b.CreateGlobalString(kinds),
       b.getInt32(getMaxThreads(kernel)), b.getInt32(isCooperative)});
}

static void addImage(Module &module, ArrayRef<Constant *> kernels) {
  auto add = [&](Constant *value, GlobalValue::LinkageTypes linkage,
                 StringRef name) {
    return new GlobalVariable(module, value->getType(), /*isConstant=*/true,
                              linkage, value, name);
  };
  LLVMContext &context = module.getContext();
  Constant *array = add(ConstantStruct::getAnon(context, kernels),
                        GlobalValue::PrivateLinkage, "emulated.kernels");
  Constant *count = ConstantInt::get(Type::getInt64Ty(context), kernels.size());
  add(ConstantStruct::getAnon({array, count}), GlobalValue::ExternalLinkage,
      kImageName);
}

/// Forgets what the optimiser has concluded from running on the device.
static void clearAttributes(Function &function) {
  function.setCallingConv(CallingConv::C);
  function.setAttributes({});
  function.setComdat(nullptr);
  function.setVisibility(GlobalValue::DefaultVisibility);
  function.setLinkage(GlobalValue::InternalLinkage);
  for (Instruction &op : instructions(function)) {
    auto *call = dyn_cast<CallInst>(&op);
    if (call && !isa<IntrinsicInst>(call)) {
      call->setCallingConv(CallingConv::C);
      call->setAttributes({});
      call->setTailCall(false);
    }
  }
}

static Error replaceSharedMemory(Module &module) {
  for (GlobalVariable &global : make_early_inc_range(module.globals())) {
    if (global.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED)
      continue;
    if (!global.isDeclaration())
      return createStringError(
          "the emulator models only dynamic shared memory");
    Constant *shared = module.getOrInsertGlobal(
        "tfimpEmulatedShared",
        ArrayType::get(Type::getInt8Ty(module.getContext()),
                       emulator::kMaxHopperSharedBytes));
    global.replaceAllUsesWith(
        ConstantExpr::getAddrSpaceCast(shared, global.getType()));
    global.eraseFromParent();
  }
  return Error::success();
}

Expected<Constant *>
mlir::tfimp::addEmulatedKernels(Module &host, std::unique_ptr<Module> kernels) {
  // NVPTX does the same, since it has no masked accesses.
  runPasses(*kernels, "function(scalarize-masked-mem-intrin)");
  kernels->setTargetTriple(host.getTargetTriple());
  kernels->setDataLayout(host.getDataLayout());
  while (!kernels->named_metadata_empty())
    kernels->eraseNamedMetadata(&*kernels->named_metadata_begin());

  SmallVector<Constant *> descriptions;
  for (Function *function : to_vector(make_pointer_range(*kernels))) {
    if (function->isDeclaration())
      continue;
    Retargeter retargeter(*function);
    if (Error error = retargeter.run())
      return error;
    if (isKernel(*function))
      descriptions.push_back(describe(*function, retargeter.isCooperative));
    else if (retargeter.isCooperative)
      return createStringError("only a kernel may wait for other threads");
    clearAttributes(*function);
  }
  if (Error error = replaceSharedMemory(*kernels))
    return error;
  addImage(*kernels, descriptions);
  if (Linker::linkModules(host, std::move(kernels)))
    return createStringError("cannot link the emulated kernels");
  return host.getNamedValue(kImageName);
}
