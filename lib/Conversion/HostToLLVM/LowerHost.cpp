//===- LowerHost.cpp - The host dialect to the LLVM dialect ---------------===//
//
// First each function becomes an `llvm.func` (Functions.h). Then each host op
// becomes loads and stores, or a call of the runtime as ABI.h declares it.
// Arithmetic is left for --convert-to-llvm, and unrealized casts join the two
// until then.
//
// A function of the runtime fails by returning false or null.
// `RuntimeBuilder::require` follows each such call with a branch that names the
// node and returns false. The runtime owns all memory, so there is nothing to
// clean up.
//
//===----------------------------------------------------------------------===//

#include "DeviceWeights.h"
#include "Functions.h"
#include "Launches.h"
#include "RuntimeBuilder.h"

#include "TFImport/Conversion/HostToLLVM/Passes.h"
#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Support/Annotations.h"
#include "TFImport/Target/Machine/Machine.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_LOWERHOSTPASS
#include "TFImport/Conversion/HostToLLVM/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

/// A call whose views take more keeps them off the stack.
static constexpr int64_t kMaxViewBytesOnStack = 8 << 10;

namespace {
class HostLowering {
public:
  explicit HostLowering(ModuleOp module)
      : module(module), symbols(module), layout(module),
        converter(module.getContext(),
                  LowerToLLVMOptions(module.getContext(), layout)),
        b(symbols, layout), launches(b, converter), weights(module, symbols),
        viewSlot(findFreeSlot(module)),
        isSmall(Machine::of(module).isMicrocontroller()) {}

  void run();

private:
  void lowerOps(LLVM::LLVMFuncOp function);
  Value toLLVM(Value value);
  Value callForPointer(StringRef name, ValueRange arguments);
  Value getAddress(Value data, Value offset, Type elementType);
  Value multiplyChecked(int64_t bytes, ValueRange factors);
  Value callFunction(StringRef name, Value call, ValueRange arguments,
                     bool isInlined = false);
  LLVM::LLVMFuncOp buildTask(host::ParallelOp op, LLVM::LLVMStructType closure,
                             ArrayRef<int64_t> scratchOffsets);
  Value storeViewsInSlot(host::CallOp op, ArrayRef<ViewContents> views);
  Value poll();
  Value endStep(StringRef symbol);

  // Each returns the op's result, if it has one.
  Value lower(host::AwaitChecksOp op);
  Value lower(host::CallOp op);
  Value lower(host::CheckOp op);
  Value lower(host::CopyOp op);
  Value lower(host::CountFlopsOp op);
  Value lower(host::DataOp op);
  Value lower(host::DeferCheckOp op);
  Value lower(host::DeviceStateOp op);
  Value lower(host::DeviceWeightsOp op);
  Value lower(host::InputDataOp op);
  Value lower(host::InputOp op);
  Value lower(host::IsOnHopperOp op);
  Value lower(host::InvokeOp op);
  Value lower(host::LaunchOp op);
  Value lower(host::LoadOp op);
  Value lower(host::NextStateOp op);
  Value lower(host::OutputOp op);
  Value lower(host::ParallelOp op);
  Value lower(host::PlaceOp op);
  Value lower(host::PollOp) { return poll(); }
  Value lower(host::ReadStateOp op);
  Value lower(host::ReleaseOp op);
  Value lower(host::ReserveOp op);
  Value lower(host::SizeOp op);
  Value lower(host::StoreOp op);
  Value lower(host::SwapOp op);
  Value lower(host::WriteStateOp op);
  Value lower(Operation *) { llvm_unreachable("transfers are of tensors"); }

  ModuleOp module;
  SymbolTable symbols;
  DataLayout layout;
  LLVMTypeConverter converter;
  RuntimeBuilder b;
  LaunchLowering launches;
  DeviceWeightsTable weights;
  /// The slot for views that are too many for the stack.
  uint64_t viewSlot;
  /// A microcontroller has no profiler, and no flash to spare for the name of
  /// each step.
  bool isSmall;

  // Converting a function loses what these are read from, so they come first.

  /// The launches of tiny kernels in loops.
  DenseSet<Operation *> inlinedLaunches;
  /// The kernels with a parallel loop, which an interruption cuts short.
  llvm::StringSet<> interruptibleKernels;
  /// For each parallel loop, the offsets of its task's scratch buffers, and
  /// then their total size.
  DenseMap<Operation *, SmallVector<int64_t>> scratchLayouts;
  /// What a profiler is told of each kernel's schedule.
  llvm::StringMap<std::string> schedules;
};
} // namespace

void HostLowering::run() {
  // Outside loops, inlining would gain nanoseconds and cost compile time.
  module.walk([&](host::LaunchOp launch) {
    if (launch->getParentOfType<LoopLikeOpInterface>() &&
        isTiny(symbols.lookup<func::FuncOp>(launch.getKernel())))
      inlinedLaunches.insert(launch);
  });
  module.walk([&](host::ParallelOp op) {
    interruptibleKernels.insert(op->getParentOfType<func::FuncOp>().getName());
    auto task = symbols.lookup<func::FuncOp>(op.getTask());
    scratchLayouts[op] =
        host::layOutScratch(task.getArgumentTypes().take_back(op.getScratch()));
  });

  SmallVector<LLVM::LLVMFuncOp> functions;
  for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
    if (function.isExternal())
      continue;
    schedules[function.getName()] = describeSchedule(function);
    functions.push_back(convertFunction(function, converter));
    Block::iterator next = std::next(function->getIterator());
    symbols.erase(function);
    symbols.insert(functions.back(), next);
  }
  for (LLVM::LLVMFuncOp function : functions)
    lowerOps(function);
}

void HostLowering::lowerOps(LLVM::LLVMFuncOp function) {
  // An op that can fail moves the rest of its block, so the last goes first.
  SmallVector<Operation *> ops;
  function.walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (isa<host::HostDialect>(op->getDialect()) || LaunchLowering::handles(op))
      ops.push_back(op);
  });
  b.enter(function);
  for (Operation *op : ops) {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    Value result =
        TypeSwitch<Operation *, Value>(op)
            .Case<
#define GET_OP_LIST
#include "TFImport/Dialect/Host/HostOps.cpp.inc"
                >([&](auto known) { return lower(known); })
            .Default([&](Operation *) { return launches.lower(op); });
    for (Value old : op->getResults())
      old.replaceAllUsesWith(castTo(b, old.getType(), result));
    op->erase();
  }
}

/// Returns `value` with the type that it will have in the LLVM dialect.
Value HostLowering::toLLVM(Value value) {
  return castTo(b, converter.convertType(value.getType()), value);
}

/// Calls a function of the runtime that returns null if it fails.
Value HostLowering::callForPointer(StringRef name, ValueRange arguments) {
  Value pointer = b.call(name, b.getPointerType(), arguments);
  b.require(pointer);
  return pointer;
}

/// Returns the name of the function that does what `name` does, where `op` is.
template <typename Op>
static std::string onSideOf(Op op, StringRef name) {
  return (name + (op.getOnDevice() ? "OnDevice" : "")).str();
}

//===----------------------------------------------------------------------===//
// What the caller gives and gets
//===----------------------------------------------------------------------===//

Value HostLowering::lower(host::InputOp op) {
  return b.getElement(b.getViewType(), b.getInputs(), op.getIndex());
}

Value HostLowering::lower(host::ReadStateOp op) {
  return callForPointer(op.getSizesOnly() ? "tfimpReadStateSizes"
                                          : "tfimpReadState",
                        b.getInt64(op.getIndex()));
}

Value HostLowering::lower(host::InputDataOp op) {
  return callForPointer(op.getOnDevice() ? "tfimpGetInputOnDevice"
                                         : "tfimpGetInputOnHost",
                        b.getInt64(op.getIndex()));
}

Value HostLowering::lower(host::DeviceStateOp op) {
  return callForPointer("tfimpGetStateOnDevice", b.getInt64(op.getIndex()));
}

Value HostLowering::lower(host::DeviceWeightsOp op) {
  return callForPointer("tfimpGetWeightsOnDevice", weights.locate(b, op));
}

Value HostLowering::lower(host::DataOp op) { return b.loadData(op.getView()); }

Value HostLowering::lower(host::SizeOp op) {
  return b.toIndex(b.loadSize(op.getView(), op.getAxis()));
}

Value HostLowering::lower(host::OutputOp op) {
  return callForPointer(
      onSideOf(op, "tfimpAllocateOutput"),
      {b.getInt64(op.getIndex()), b.storeShape(op.getShape())});
}

Value HostLowering::lower(host::NextStateOp op) {
  return callForPointer(
      onSideOf(op, "tfimpAllocateState"),
      {b.getInt64(op.getIndex()), b.storeShape(op.getShape())});
}

Value HostLowering::lower(host::WriteStateOp op) {
  Value view = b.storeViews({{op.getData(), op.getShape(), op.getDtype()}});
  b.require(b.call(onSideOf(op, "tfimpWriteState"), b.getI1Type(),
                   {b.getInt64(op.getIndex()), view}));
  return nullptr;
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// Returns the product, or -1 if a factor is negative or it overflows.
Value HostLowering::multiplyChecked(int64_t bytes, ValueRange factors) {
  // Fold the constant factors, and leave the rest to the run.
  SmallVector<Value> unfolded;
  for (Value factor : factors) {
    int64_t known = getConstantIntValue(factor).value_or(0);
    if (int64_t product; known > 0 && !llvm::MulOverflow(bytes, known, product))
      bytes = product;
    else
      unfolded.push_back(b.toInt64(factor));
  }

  // An overflow sticks at -1 as an unsigned maximum, which a zero still clears.
  Value product = b.getInt64(bytes);
  Value invalid = unfolded.empty() ? nullptr : b.getInt64(-1);
  Type productAndOverflow = LLVM::LLVMStructType::getLiteral(
      b.getContext(), {b.getI64Type(), b.getI1Type()});
  for (Value factor : unfolded) {
    Value result = LLVM::UMulWithOverflowOp::create(b, productAndOverflow,
                                                    product, factor);
    Value overflows = LLVM::ExtractValueOp::create(b, result, 1);
    product = LLVM::SelectOp::create(
        b, overflows, invalid, LLVM::ExtractValueOp::create(b, result, 0));
  }
  // A negative factor comes last, so that no zero hides it.
  for (Value factor : unfolded) {
    Value isNegative =
        LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::sle, factor, invalid);
    product = LLVM::SelectOp::create(b, isNegative, invalid, product);
  }
  return product;
}

Value HostLowering::lower(host::ReserveOp op) {
  return callForPointer(onSideOf(op, "tfimpReserve"),
                        {b.getInt64(op.getSlot()),
                         multiplyChecked(op.getBytes(), op.getFactors())});
}

Value HostLowering::lower(host::ReleaseOp op) {
  return b.call("tfimpRelease", nullptr, b.getInt64(op.getSlot()));
}

Value HostLowering::lower(host::SwapOp op) {
  return b.call(onSideOf(op, "tfimpSwapSlots"), nullptr,
                {b.getInt64(op.getFirst()), b.getInt64(op.getSecond())});
}

Value HostLowering::lower(host::PlaceOp op) {
  return b.getElement(b.getI8Type(), op.getArena(), b.getInt64(op.getBytes()));
}

/// `offset` counts elements.
Value HostLowering::getAddress(Value data, Value offset, Type elementType) {
  return b.getElement(converter.convertType(elementType), data,
                      b.toInt64(offset));
}

Value HostLowering::lower(host::LoadOp op) {
  Value address = getAddress(op.getData(), op.getOffset(), op.getType());
  // A bool is a byte in memory.
  if (!op.getType().isInteger(1))
    return LLVM::LoadOp::create(b, converter.convertType(op.getType()),
                                address);
  return LLVM::TruncOp::create(b, op.getType(),
                               LLVM::LoadOp::create(b, b.getI8Type(), address));
}

Value HostLowering::lower(host::StoreOp op) {
  Value element = toLLVM(op.getElement());
  if (element.getType().isInteger(1))
    element = LLVM::ZExtOp::create(b, b.getI8Type(), element);
  LLVM::StoreOp::create(
      b, element, getAddress(op.getData(), op.getOffset(), element.getType()));
  return nullptr;
}

Value HostLowering::lower(host::CopyOp op) {
  Type type = op.getElementType();
  Value source = getAddress(op.getSource(), op.getSourceOffset(), type);
  Value target = getAddress(op.getTarget(), op.getTargetOffset(), type);
  Value width = b.getInt64(
      host::getElementBytes(type.isIndex() ? converter.getIndexType() : type));
  Value bytes = LLVM::MulOp::create(b, b.toInt64(op.getCount()), width);
  if (!op.getFromDevice() && !op.getToDevice()) {
    LLVM::MemcpyOp::create(b, target, source, bytes, /*isVolatile=*/false);
    return nullptr;
  }
  StringRef name = !op.getFromDevice() ? "tfimpUpload"
                   : op.getToDevice()  ? "tfimpCopyOnDevice"
                                       : "tfimpDownload";
  b.require(b.call(name, b.getI1Type(), {target, source, bytes}));
  return nullptr;
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

/// Calls a kernel, a task or a part. LLVM gets no choice about inlining, which
/// would undo the splitting of long functions.
Value HostLowering::callFunction(StringRef name, Value call,
                                 ValueRange arguments, bool isInlined) {
  SmallVector<Value> operands = {call};
  for (Value argument : arguments)
    operands.push_back(toLLVM(argument));
  auto op =
      LLVM::CallOp::create(b, symbols.lookup<LLVM::LLVMFuncOp>(name), operands);
  op.setAlwaysInline(isInlined);
  op.setNoInline(!isInlined);
  return op.getResult();
}

Value HostLowering::lower(host::InvokeOp op) {
  // The part has already blamed its node.
  b.setLoc(b.getUnknownLoc());
  b.require(
      callFunction(op.getPart(), b.getCall(), {b.getInputs(), op.getFrame()}));
  return nullptr;
}

/// Tells a profiler that the kernel or runtime function `symbol` has run.
Value HostLowering::endStep(StringRef symbol) {
  if (isSmall)
    return nullptr;
  return b.call("tfimpEndStep", nullptr,
                {b.getText(describeNode(b.getLoc())), b.getText(symbol),
                 b.getText(schedules.lookup(symbol))});
}

/// Ends the call if it has been cancelled, or is past its deadline.
Value HostLowering::poll() {
  if (isSmall)
    b.setLoc(b.getUnknownLoc());
  b.require(b.call("tfimpPoll", b.getI1Type(), {}));
  return nullptr;
}

Value HostLowering::lower(host::CountFlopsOp op) {
  if (isSmall)
    return nullptr;
  return b.call("tfimpCountFlops", nullptr, b.toInt64(op.getCount()));
}

Value HostLowering::lower(host::LaunchOp op) {
  bool isInlined = inlinedLaunches.contains(op);
  callFunction(op.getKernel(), b.getCall(), op.getArguments(), isInlined);
  // An interrupted kernel leaves its result unfinished, so nothing may read it.
  if (interruptibleKernels.contains(op.getKernel()) || (isSmall && !isInlined))
    poll();
  return isInlined ? nullptr : endStep(op.getKernel());
}

/// Builds the `Task` that unpacks a closure for the callee of `op`. The callee
/// stays a function of its own, so that its arguments stay `noalias`.
LLVM::LLVMFuncOp HostLowering::buildTask(host::ParallelOp op,
                                         LLVM::LLVMStructType closure,
                                         ArrayRef<int64_t> scratchOffsets) {
  OpBuilder::InsertionGuard guard(b);
  b.clearInsertionPoint();
  auto task = LLVM::LLVMFuncOp::create(
      b, (op.getTask() + ".start").str(),
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                  {b.getPointerType(), b.getPointerType(),
                                   b.getI64Type(), b.getI64Type()}),
      LLVM::Linkage::Internal);
  symbols.insert(task);
  b.setInsertionPointToEnd(task.addEntryBlock(b));

  // A `Task` takes the closure, the scratch and a range. The callee takes the
  // range, the captures and then each scratch buffer.
  Value captures = LLVM::LoadOp::create(b, closure, task.getArgument(0));
  SmallVector<Value> arguments = {b.toIndex(task.getArgument(2)),
                                  b.toIndex(task.getArgument(3))};
  for (int64_t index : llvm::seq(closure.getBody().size()))
    arguments.push_back(LLVM::ExtractValueOp::create(b, captures, index));
  for (int64_t offset : scratchOffsets)
    arguments.push_back(
        b.getElement(b.getI8Type(), task.getArgument(1), b.getInt64(offset)));
  // A task cannot fail, and so needs no Call.
  callFunction(op.getTask(), LLVM::ZeroOp::create(b, b.getPointerType()),
               arguments);
  LLVM::ReturnOp::create(b, ValueRange());
  return task;
}

/// Stores the captures in a closure on the stack, and hands that to the
/// runtime's threads.
Value HostLowering::lower(host::ParallelOp op) {
  // A dense memref travels as its pointer and its dynamic sizes.
  SmallVector<Value> flat;
  for (Value capture : op.getCaptures()) {
    auto type = dyn_cast<MemRefType>(capture.getType());
    if (!type || !type.getLayout().isIdentity()) {
      flat.push_back(toLLVM(capture));
      continue;
    }
    MemRefDescriptor memref(toLLVM(capture));
    flat.push_back(memref.alignedPtr(b, b.getLoc()));
    for (int64_t axis : llvm::seq(type.getRank()))
      if (type.isDynamicDim(axis))
        flat.push_back(memref.size(b, b.getLoc(), axis));
  }

  auto type = LLVM::LLVMStructType::getLiteral(
      b.getContext(), llvm::to_vector(ValueRange(flat).getTypes()));
  Value captures = LLVM::PoisonOp::create(b, type);
  for (auto [index, value] : llvm::enumerate(flat))
    captures = LLVM::InsertValueOp::create(b, captures, value, index);
  Value closure = b.allocateInFrame(type);
  LLVM::StoreOp::create(b, captures, closure);
  ArrayRef<int64_t> scratch = scratchLayouts.at(op);
  LLVM::LLVMFuncOp task = buildTask(op, type, scratch.drop_back());
  return b.call("tfimpParallelFor", nullptr,
                {LLVM::AddressOfOp::create(b, task), closure,
                 b.toInt64(op.getCount()), b.getInt64(scratch.back())});
}

/// For a custom op with hundreds of operands.
Value HostLowering::storeViewsInSlot(host::CallOp op,
                                     ArrayRef<ViewContents> views) {
  // In a part, the operands come from a run of loads just before the call, and
  // would all be spilled. So each is loaded again where it is stored.
  DenseSet<Operation *> run;
  for (Operation *before = op->getPrevNode();
       isa_and_present<host::LoadOp, host::PlaceOp, arith::ConstantOp>(before);
       before = before->getPrevNode())
    run.insert(before);
  Value array = callForPointer(
      "tfimpReserve", {b.getInt64(viewSlot), b.getInt64(b.getBytes(views))});
  b.storeViews(views, array, [&](Value value) {
    auto load = value.getDefiningOp<host::LoadOp>();
    return load && run.contains(load) ? lower(load) : value;
  });
  return array;
}

/// A runtime function takes two arrays of views. They are the two ends of one
/// here: the operands, and then the results.
Value HostLowering::lower(host::CallOp op) {
  SmallVector<ViewContents> views;
  for (auto [index, data] : llvm::enumerate(op.getData()))
    views.push_back({data, op.getShapes()[index],
                     cast<StringAttr>(op.getDtypes()[index]).getValue()});
  Value operands = b.getBytes(views) > kMaxViewBytesOnStack
                       ? storeViewsInSlot(op, views)
                       : b.storeViews(views);
  Value results = b.getElement(b.getViewType(), operands,
                               views.size() - op.getResultCount());
  b.require(b.call(op.getSymbol(), b.getI1Type(), {operands, results}));
  poll();
  return endStep(op.getSymbol());
}

Value HostLowering::lower(host::CheckOp op) {
  b.require(op.getCondition(), [&] {
    for (Value value : op.getValues())
      b.call("tfimpNoteValue", nullptr, value);
    b.call("tfimpFail", nullptr, b.getText(op.getMessage()));
  });
  return nullptr;
}

Value HostLowering::lower(host::DeferCheckOp op) {
  return callForPointer("tfimpDeferCheck",
                        {b.getInt64(op.getIndex()), b.getText(op.getMessage()),
                         b.getText(describeNode(op.getLoc()))});
}

Value HostLowering::lower(host::IsOnHopperOp) {
  return b.call("tfimpIsOnHopper", b.getI1Type(), {});
}

Value HostLowering::lower(host::AwaitChecksOp) {
  b.require(b.call("tfimpAwaitChecks", b.getI1Type(), {}));
  return nullptr;
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// Refuses what the lowering would miscompile if the pass ran too early.
static LogicalResult checkBufferized(func::FuncOp function) {
  if (function.isExternal())
    return success();
  if (function.getNumResults() != 0 ||
      (function.isPublic() && function.getNumArguments() != 0))
    return function.emitError("expected host code; run --tfimp-bufferize");
  WalkResult result = function.walk([&](Operation *op) -> WalkResult {
    if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
      return op->emitOpError("still computes a tensor, expected loops");
    if (isa<host::LoopNotesOp>(op))
      return op->emitOpError("must be in a parallel loop of a kernel");
    // These belong in kernels, and all other host ops in host code.
    bool isForKernels =
        isa<host::ParallelOp, host::CountFlopsOp, host::IsOnHopperOp>(op);
    if (isa<host::HostDialect>(op->getDialect()) &&
        isForKernels == isHostCode(function))
      return op->emitOpError("cannot be in ")
             << (isHostCode(function) ? "host code" : "a kernel");
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

namespace {
struct LowerHostPass : tfimp::impl::LowerHostPassBase<LowerHostPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (failed(checkBufferized(function)))
        return signalPassFailure();
    HostLowering(getOperation()).run();
  }
};
} // namespace
