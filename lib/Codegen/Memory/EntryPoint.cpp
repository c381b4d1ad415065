//===- EntryPoint.cpp - Rewrites an entry point to host code --------------===//
//
// Ownership has decided which uses need a copy, and the memory plan where each
// buffer lies. This file only writes that down. A tensor becomes a pointer and
// its dynamic sizes, which also stand for it in the arguments and results of
// branches and loops. Ops on scalars are copied as they are.
//
//===----------------------------------------------------------------------===//

#include "EntryPoint.h"

#include "HostBuilder.h"
#include "MemoryPlan.h"
#include "TFImport/Codegen/Analysis/LinalgStage.h"

#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Dialect/Kernel/InPlace.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Support/Annotations.h"
#include "TFImport/Support/Deferrable.h"
#include "TFImport/Target/Machine/Machine.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tfimp;

namespace {
/// Writes the host code for a function into a new block, op by op.
class Emitter {
public:
  Emitter(func::FuncOp function, Block *body, ModuleSymbols &symbols)
      : function(function), symbols(symbols), ownership(function),
        plan(function, ownership), releases(plan.getReleases()),
        b(function.getLoc(), body),
        hasDevice(!Machine::of(function).device.empty()) {}

  void run();

private:
  Value getScalar(OpFoldResult scalar);
  SmallVector<Value> getScalars(ValueRange values);
  SmallVector<Value> getScalars(ArrayRef<OpFoldResult> values);
  HostTensor getTensor(Value tensor) { return tensors.at(tensor); }
  void setTensor(Value value, HostTensor tensor) {
    tensor.isOnDevice = ownership.isOnDevice(value);
    tensors[value] = std::move(tensor);
  }
  Value allocate(Place place, const HostTensor &tensor);
  void releaseBefore(Time time);
  HostTensor define(Value result, ArrayRef<Value> dynamicSizes);
  HostTensor take(OpOperand &use);
  SmallVector<Value> carry(Operation *op, MutableArrayRef<OpOperand> uses);
  void receive(ValueRange values, ValueRange flat);
  void emitBlock(Block &source, Block *target);
  void emitOp(Operation &op);
  void pollIn(Block *loopBody);
  void emitView(Operation *op, function_ref<Value(int64_t)> getDynamicSize);
  void emitTransfer(Value source, Value result);
  Value getMirror(Value source);
  void emitRuntimeCall(ValueRange operands, func::FuncOp callee);

  void emit(arith::ConstantOp op);
  void emit(cf::AssertOp op);
  void emit(func::CallOp op);
  void emit(func::ReturnOp op);
  void emit(host::DownloadOp op) { emitTransfer(op.getSource(), op); }
  void emit(host::UploadOp op);
  void emit(ml_program::GlobalLoadOp op);
  void emit(ml_program::GlobalStoreOp op);
  void emit(scf::ConditionOp op);
  void emit(scf::ForOp op);
  void emit(scf::IfOp op);
  void emit(scf::WhileOp op);
  void emit(scf::YieldOp op);
  void emit(tensor::CastOp op);
  void emit(tensor::CollapseShapeOp op);
  void emit(tensor::DimOp op);
  void emit(tensor::EmptyOp op);
  void emit(tensor::ExpandShapeOp op);
  void emit(tensor::ExtractOp op);
  void emit(tensor::FromElementsOp op);
  void emit(tensor::InsertOp op);
  void emit(tensor::InsertSliceOp op);
  void emit(tensor::ReshapeOp op);

  func::FuncOp function;
  ModuleSymbols &symbols;
  Ownership ownership;
  MemoryPlan plan;
  /// Those that are still to come.
  ArrayRef<MemoryPlan::Release> releases;
  HostBuilder b;
  bool hasDevice;
  IRMapping scalars;
  DenseMap<Value, HostTensor> tensors;
  /// The host's and the device's.
  Value arenas[2];
  /// The numbers for the message of the next assertion.
  SmallVector<Value> notedValues;
};
} // namespace

void Emitter::run() {
  for (bool onDevice : {false, true})
    if (auto [bytes, largest] = plan.getArenaUse(onDevice); largest)
      arenas[onDevice] = host::ReserveOp::create(
          b, largest->getLoc(), kArenaSlot, bytes, ValueRange(), onDevice);
  for (BlockArgument input : function.getArguments()) {
    unsigned index = input.getArgNumber();
    setTensor(input,
              b.unpackView(input.getType(), host::InputOp::create(b, index)));
    if (hasDevice && ownership.isUsed(input))
      tensors[input].data = host::InputDataOp::create(b, index);
  }
  emitBlock(function.front(), b.getBlock());
}

void Emitter::emitBlock(Block &source, Block *target) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(target);
  notedValues.clear();
  for (Operation &op : source)
    emitOp(op);
  notedValues.clear();
}

void Emitter::emitOp(Operation &op) {
  b.setLoc(op.getLoc());
  // The end of the call releases everything.
  if (!isa<func::ReturnOp>(op))
    releaseBefore(ownership.getSpan(&op).begin);
  TypeSwitch<Operation *>(&op)
      .Case<arith::ConstantOp, cf::AssertOp, func::CallOp, func::ReturnOp,
            host::DownloadOp, host::UploadOp, ml_program::GlobalLoadOp,
            ml_program::GlobalStoreOp, scf::ConditionOp, scf::ForOp, scf::IfOp,
            scf::WhileOp, scf::YieldOp, tensor::CastOp, tensor::CollapseShapeOp,
            tensor::DimOp, tensor::EmptyOp, tensor::ExpandShapeOp,
            tensor::ExtractOp, tensor::FromElementsOp, tensor::InsertOp,
            tensor::InsertSliceOp, tensor::ReshapeOp>(
          [&](auto known) { emit(known); })
      .Default([&](Operation *scalarOp) { b.clone(*scalarOp, scalars); });
}

Value Emitter::getScalar(OpFoldResult scalar) {
  if (auto value = dyn_cast<Value>(scalar))
    return scalars.lookup(value);
  return b.getIndex(*getConstantIntValue(scalar));
}

SmallVector<Value> Emitter::getScalars(ValueRange values) {
  return llvm::map_to_vector(values, [&](Value v) { return getScalar(v); });
}

SmallVector<Value> Emitter::getScalars(ArrayRef<OpFoldResult> values) {
  return llvm::map_to_vector(values, [&](auto v) { return getScalar(v); });
}

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

/// Returns a pointer to `place`, with room for `tensor`.
Value Emitter::allocate(Place place, const HostTensor &tensor) {
  if (place.kind == Place::Arena)
    return host::PlaceOp::create(b, arenas[place.isOnDevice], place.number);
  if (place.kind == Place::Slot)
    return host::ReserveOp::create(
        b, place.number, host::getElementBytes(tensor.type.getElementType()),
        tensor.sizes, place.isOnDevice);
  // An output or a variable may be a static reshape of the tensor.
  auto getSizesAs = [&](Type type) {
    return b
        .makeTensor(type, nullptr,
                    [&](int64_t axis) { return tensor.sizes[axis]; })
        .sizes;
  };
  if (place.kind == Place::Output)
    return host::OutputOp::create(
        b, place.number, getSizesAs(function.getResultTypes()[place.number]),
        place.isOnDevice);
  ml_program::GlobalStoreOp store = plan.getStore(place);
  return host::NextStateOp::create(b,
                                   symbols.stateIndices.at(symbols.table.lookup(
                                       store.getGlobal().getRootReference())),
                                   getSizesAs(store.getValue().getType()),
                                   place.isOnDevice);
}

/// Releases the slots whose tensors have died before `time`.
void Emitter::releaseBefore(Time time) {
  while (!releases.empty() && releases.front().time < time)
    host::ReleaseOp::create(b, releases.consume_front().slot);
}

/// Gives `result` its planned buffer, or no pointer if nothing reads it.
HostTensor Emitter::define(Value result, ArrayRef<Value> dynamicSizes) {
  HostTensor tensor = b.makeTensor(result.getType(), nullptr, [&](int64_t) {
    return dynamicSizes.consume_front();
  });
  if (std::optional<Place> place = plan.getPlace(result))
    tensor.data = allocate(*place, tensor);
  setTensor(result, tensor);
  return getTensor(result);
}

/// Returns the operand of `use`, or the copy of it that `use` needs.
HostTensor Emitter::take(OpOperand &use) {
  HostTensor tensor = getTensor(use.get());
  if (!ownership.isCopied(use))
    return tensor;
  HostTensor copy = tensor;
  copy.data = allocate(plan.getPlace(use), tensor);
  Value buffer = ownership.getBuffer(use.get());
  if (SplatElementsAttr splat = getSplat(buffer))
    b.fill(copy, splat.getSplatValue<Attribute>());
  else if (!buffer.getDefiningOp<tensor::EmptyOp>())
    b.copy(tensor, copy);
  return copy;
}

void Emitter::emitTransfer(Value source, Value result) {
  HostTensor tensor = getTensor(source);
  HostTensor copy = define(result, tensor.getDynamicSizes());
  if (!source.getDefiningOp<tensor::EmptyOp>())
    b.copy(tensor, copy);
}

/// Returns the device's copy of an input, a constant or state.
Value Emitter::getMirror(Value source) {
  if (auto input = dyn_cast<BlockArgument>(source))
    return host::InputDataOp::create(b, input.getArgNumber(),
                                     /*on_device=*/true);
  if (auto load = source.getDefiningOp<ml_program::GlobalLoadOp>())
    return host::DeviceStateOp::create(
        b, symbols.stateIndices.at(
               symbols.table.lookup(load.getGlobal().getRootReference())));

  auto elements =
      cast<ElementsAttr>(source.getDefiningOp<arith::ConstantOp>().getValue());
  LLVM::GlobalOp global = symbols.weights.get(elements, source.getLoc());
  return host::DeviceWeightsOp::create(
      b, global.getSymName(),
      elements.getNumElements() *
          host::getElementBytes(elements.getElementType()));
}

void Emitter::emit(host::UploadOp op) {
  if (!isMirror(op))
    return emitTransfer(op.getSource(), op);
  HostTensor tensor = getTensor(op.getSource());
  tensor.data = getMirror(op.getSource());
  setTensor(op, tensor);
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

void Emitter::emit(arith::ConstantOp op) {
  if (!isTensor(op)) {
    b.clone(*op, scalars);
    return;
  }
  // Only a large splat has a place in the plan. Other constants are weights.
  HostTensor tensor = define(op, {});
  if (tensor.data)
    b.fill(tensor, getSplat(op).getSplatValue<Attribute>());
  else if (ownership.isUsed(op))
    tensors[op].data = LLVM::AddressOfOp::create(
        b, symbols.weights.get(cast<ElementsAttr>(op.getValue()), op.getLoc()));
}

void Emitter::emit(tensor::EmptyOp op) {
  define(op, getScalars(op.getDynamicSizes()));
}

void Emitter::emit(tensor::FromElementsOp op) {
  if (Value data = define(op, {}).data)
    for (auto [offset, element] : llvm::enumerate(op.getElements()))
      host::StoreOp::create(b, getScalar(element), data, b.getIndex(offset));
}

void Emitter::emit(tensor::DimOp op) {
  scalars.map(op.getResult(),
              getTensor(op.getSource()).sizes[*op.getConstantIndex()]);
}

void Emitter::emit(tensor::ExtractOp op) {
  scalars.map(op.getResult(),
              b.load(getTensor(op.getTensor()), getScalars(op.getIndices())));
}

void Emitter::emit(tensor::InsertOp op) {
  HostTensor target = take(op.getDestMutable());
  b.store(getScalar(op.getScalar()), target, getScalars(op.getIndices()));
  setTensor(op, target);
}

void Emitter::emit(tensor::InsertSliceOp op) {
  HostTensor target = take(op.getDestMutable());
  b.copyToSlice(getTensor(op.getSource()).data, target,
                {getScalars(op.getMixedOffsets()),
                 getScalars(op.getMixedSizes()),
                 getScalars(op.getMixedStrides())});
  setTensor(op, target);
}

/// Gives the result of `op` its operand's pointer, with other sizes.
void Emitter::emitView(Operation *op,
                       function_ref<Value(int64_t)> getDynamicSize) {
  Value view = op->getResult(0);
  setTensor(view,
            b.makeTensor(view.getType(), getTensor(op->getOperand(0)).data,
                         getDynamicSize));
}

void Emitter::emit(tensor::CastOp op) {
  emitView(op,
           [&](int64_t axis) { return getTensor(op.getSource()).sizes[axis]; });
}

void Emitter::emit(tensor::ExpandShapeOp op) {
  emitView(op, [&](int64_t axis) {
    return getScalar(op.getMixedOutputShape()[axis]);
  });
}

void Emitter::emit(tensor::CollapseShapeOp op) {
  HostTensor source = getTensor(op.getSrc());
  emitView(op, [&](int64_t axis) {
    ReassociationIndices group = op.getReassociationIndices()[axis];
    return b.multiply(ArrayRef(source.sizes).slice(group[0], group.size()));
  });
}

void Emitter::emit(tensor::ReshapeOp op) {
  auto listed = op.getShape().getDefiningOp<tensor::FromElementsOp>();
  emitView(op, [&](int64_t axis) {
    Value size = listed ? getScalar(listed.getElements()[axis])
                        : b.load(getTensor(op.getShape()), b.getIndex(axis));
    if (size.getType().isIndex())
      return size;
    return b.createOrFold<arith::IndexCastOp>(b.getIndexType(), size);
  });
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

static SmallVector<Type> flattenTypes(TypeRange types) {
  return host::flattenArgumentTypes(llvm::map_to_vector(types, getBufferType));
}

/// Returns the values that `op` passes to a region or out of one.
SmallVector<Value> Emitter::carry(Operation *op,
                                  MutableArrayRef<OpOperand> uses) {
  SmallVector<Value> flat;
  for (OpOperand &use : uses) {
    if (!isTensor(use.get())) {
      flat.push_back(getScalar(use.get()));
      continue;
    }
    HostTensor tensor = take(use);
    // A tensor that is never read has only sizes.
    if (!tensor.data)
      tensor.data = LLVM::ZeroOp::create(b, b.getType<LLVM::LLVMPointerType>());
    tensor.flattenInto(flat);
  }
  for (auto [first, second] : plan.getSwaps(op))
    host::SwapOp::create(b, first.number, second.number, first.isOnDevice);
  // Otherwise each iteration would release what the loop has copied.
  if (isa<LoopLikeOpInterface>(op))
    releaseBefore(ownership.getSpan(op).begin + 1);
  return flat;
}

/// The inverse of `carry`: binds `values` to their scalars, pointers and sizes.
void Emitter::receive(ValueRange values, ValueRange flat) {
  auto next = flat.begin();
  for (Value value : values) {
    Value first = *next++;
    if (isTensor(value))
      setTensor(value, b.makeTensor(value.getType(), first,
                                    [&](int64_t) { return *next++; }));
    else
      scalars.map(value, first);
  }
}

void Emitter::emit(scf::YieldOp op) {
  scf::YieldOp::create(b, carry(op, op->getOpOperands()));
}

void Emitter::emit(scf::ConditionOp op) {
  scf::ConditionOp::create(b, getScalar(op.getCondition()),
                           carry(op, op.getArgsMutable()));
}

void Emitter::emit(scf::IfOp op) {
  auto branch = scf::IfOp::create(
      b, flattenTypes(op.getResultTypes()), getScalar(op.getCondition()),
      /*addThenBlock=*/true, /*addElseBlock=*/op.elseBlock() != nullptr);
  emitBlock(*op.thenBlock(), branch.thenBlock());
  if (op.elseBlock())
    emitBlock(*op.elseBlock(), branch.elseBlock());
  receive(op.getResults(), branch.getResults());
}

/// Lets an interruption end a loop.
void Emitter::pollIn(Block *loopBody) {
  auto inBody = OpBuilder::atBlockEnd(loopBody);
  host::PollOp::create(inBody, b.getLoc());
}

void Emitter::emit(scf::ForOp op) {
  auto loop = scf::ForOp::create(
      b, getScalar(op.getLowerBound()), getScalar(op.getUpperBound()),
      getScalar(op.getStep()), carry(op, op.getInitsMutable()),
      [](OpBuilder &, Location, Value, ValueRange) {}, op.getUnsignedCmp());
  receive(op.getBody()->getArguments(), loop.getBody()->getArguments());
  // Without a call, it takes no longer than a pass over some memory.
  if (!op.getBody()->getOps<func::CallOp>().empty())
    pollIn(loop.getBody());
  emitBlock(*op.getBody(), loop.getBody());
  receive(op.getResults(), loop.getResults());
}

void Emitter::emit(scf::WhileOp op) {
  auto loop = scf::WhileOp::create(
      b, flattenTypes(op.getResultTypes()), carry(op, op.getInitsMutable()),
      /*beforeBuilder=*/nullptr, /*afterBuilder=*/nullptr);
  pollIn(loop.getAfterBody());
  for (auto [source, target] :
       llvm::zip_equal(op->getRegions(), loop->getRegions())) {
    receive(source.getArguments(), target.getArguments());
    emitBlock(source.front(), &target.front());
  }
  receive(op.getResults(), loop.getResults());
}

void Emitter::emit(func::ReturnOp op) {
  for (auto [index, value] : llvm::enumerate(op.getOperands())) {
    std::optional<Place> place = plan.getPlace(ownership.getBuffer(value));
    // It may have been computed in the output's own buffer.
    if (place && place->kind == Place::Output && place->number == index)
      continue;
    HostTensor tensor = getTensor(value), output = tensor;
    b.setLoc(value.getLoc());
    output.data =
        host::OutputOp::create(b, index, tensor.sizes, tensor.isOnDevice);
    b.copy(tensor, output);
  }
  func::ReturnOp::create(b, op.getLoc());
}

//===----------------------------------------------------------------------===//
// Calls, checks and state
//===----------------------------------------------------------------------===//

void Emitter::emit(func::CallOp op) {
  if (op.getCallee() == kNoteValueFunction) {
    notedValues.push_back(getScalar(op.getOperand(0)));
    return;
  }
  auto callee = symbols.table.lookup<func::FuncOp>(op.getCallee());
  bool isKernel = callee->hasAttr(kKernelAttr);
  if (!isKernel && !callee->hasAttr(kRuntimeFunctionAttr)) {
    b.clone(*op, scalars);
    return;
  }

  // A destination gives only its sizes, unless the kernel updates it.
  SmallVector<Value> operands(op.getOperands().drop_back(op.getNumResults()));
  for (auto [result, destination] : llvm::zip_equal(
           op.getResults(), op.getOperands().take_back(op.getNumResults()))) {
    if (OpOperand *updated = getUpdatedOperand(op))
      setTensor(result, take(*updated));
    else
      define(result, getTensor(destination).getDynamicSizes());
    operands.push_back(result);
  }
  if (!isKernel)
    return emitRuntimeCall(operands, callee);

  SmallVector<Value> arguments;
  for (Value operand : operands) {
    if (isTensor(operand))
      getTensor(operand).flattenInto(arguments);
    else
      arguments.push_back(getScalar(operand));
  }
  host::LaunchOp::create(b, op.getCalleeAttr(), arguments);
}

void Emitter::emitRuntimeCall(ValueRange operands, func::FuncOp callee) {
  SmallVector<Value> data;
  SmallVector<ValueRange> shapes;
  SmallVector<StringRef> dataTypes;
  for (auto [index, operand] : llvm::enumerate(operands)) {
    const HostTensor &tensor = tensors.at(operand);
    data.push_back(tensor.data);
    shapes.push_back(tensor.sizes);
    dataTypes.push_back(getDeclaredDataType(
        callee.getArgAttr(index, kDataTypeAttr), tensor.type));
  }
  host::CallOp::create(
      b, callee->getAttrOfType<StringAttr>(kRuntimeFunctionAttr).getValue(),
      data, shapes, b.getStrArrayAttr(dataTypes), callee.getNumResults());
}

/// Returns one more than the highest of `{0}`, `{1}`... in `message`.
static size_t countPlaceholders(StringRef message) {
  size_t count = 0;
  for (StringRef rest : llvm::drop_begin(llvm::split(message, '{')))
    if (size_t index; !rest.consumeInteger(10, index) && rest.starts_with("}"))
      count = std::max(count, index + 1);
  return count;
}

void Emitter::emit(cf::AssertOp op) {
  // Folding an assertion away leaves its notes behind, so only the last count.
  auto check = host::CheckOp::create(
      b, getScalar(op.getArg()), op.getMsg(),
      ArrayRef(notedValues).take_back(countPlaceholders(op.getMsg())));
  if (hasDevice)
    copyDeferrable(op, check);
  notedValues.clear();
}

void Emitter::emit(ml_program::GlobalLoadOp op) {
  Operation *state = symbols.table.lookup(op.getGlobal().getRootReference());
  bool isString = getDeclaredDataType(state->getAttr(kDataTypeAttr),
                                      op.getType()) == "string";
  Value view =
      host::ReadStateOp::create(b, symbols.stateIndices.at(state),
                                /*sizes_only=*/(isString || hasDevice) &&
                                    !ownership.isUsed(op.getResult()));
  setTensor(op.getResult(), b.unpackView(op.getType(), view));
}

void Emitter::emit(ml_program::GlobalStoreOp op) {
  std::optional<Place> place =
      plan.getPlace(ownership.getBuffer(op.getValue()));
  // It may have been computed in the variable's second buffer.
  if (place && place->kind == Place::State && plan.getStore(*place) == op)
    return;
  Operation *state = symbols.table.lookup(op.getGlobal().getRootReference());
  HostTensor tensor = getTensor(op.getValue());
  host::WriteStateOp::create(
      b, symbols.stateIndices.at(state), tensor.data, tensor.sizes,
      getDeclaredDataType(state->getAttr(kDataTypeAttr), tensor.type),
      tensor.isOnDevice);
}

/// Folding makes an `arith.select` of an `scf.if` that only chooses.
static void replaceSelectsOfTensors(func::FuncOp function) {
  function.walk([](arith::SelectOp op) {
    if (!isTensor(op))
      return;
    auto yield = [](Value value) {
      return [value](OpBuilder &b, Location loc) {
        scf::YieldOp::create(b, loc, value);
      };
    };
    OpBuilder b(op);
    op->replaceAllUsesWith(scf::IfOp::create(b, op.getLoc(), op.getCondition(),
                                             yield(op.getTrueValue()),
                                             yield(op.getFalseValue())));
    op.erase();
  });
}

void tfimp::bufferizeEntryPoint(func::FuncOp function, ModuleSymbols &symbols) {
  replaceSelectsOfTensors(function);
  Emitter(function, function.addBlock(), symbols).run();
  function.front().erase();
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  function.setFunctionType(FunctionType::get(function.getContext(), {}, {}));
}
