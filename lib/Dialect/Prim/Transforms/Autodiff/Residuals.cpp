//===- Residuals.cpp - Forward values for backward regions ----------------===//

#include "Residuals.h"

#include "../../Canonicalize/Sizes.h"

#include "TFImport/Dialect/Prim/Builder/Builder.h"
#include "TFImport/Dialect/Prim/GradientOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

namespace {
/// Builds just before an op, in the function that holds it.
struct BuilderBefore : TensorBuilder {
  explicit BuilderBefore(Operation *op)
      : TensorBuilder(&op->getParentOfType<func::FuncOp>().front(),
                      op->getLoc()) {
    getOpBuilder().setInsertionPoint(op);
  }

  /// Returns a value of `type` that takes as little memory as it can.
  Value createDummy(Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor)
      return arith::ConstantOp::create(getOpBuilder(), getLoc(),
                                       getOpBuilder().getZeroAttr(type));
    Shape shape;
    for (int64_t size : tensor.getShape())
      shape.push_back(ShapedType::isDynamic(size) ? 0 : size);
    return relax(getValue(zeros(shape, tensor.getElementType())), tensor);
  }

  Value castInteger(Value value, Type type) {
    return getValueOrCreateCastToIndexLike(getOpBuilder(), getLoc(), type,
                                           value);
  }
};

/// Decides which values of a forward block are saved for a backward block, and
/// which are computed again.
class Residuals {
public:
  /// The blocks are bodies of loops if `isRepeated`.
  Residuals(Block &forward, Block &backward, bool isRepeated);

  ArrayRef<Value> getSaved() const { return saved.getArrayRef(); }
  /// For a loop, the dynamic sizes of a saved tensor. They are residuals too.
  SmallVector<Value> getSizes(Value tensor) const {
    return sizes.lookup(tensor);
  }

  /// Gives the backward block its own residuals, built by `builder` at its
  /// start. `load` is called for the saved ones that are not in `mapping` yet.
  void restore(OpBuilder &builder, IRMapping &mapping,
               function_ref<Value(Value)> load);

private:
  bool isForward(Value value) const {
    return value.getParentBlock() == &forward;
  }
  bool isInvariant(Value value) const {
    return !isForward(value) || invariant.contains(value.getDefiningOp());
  }
  /// Returns the forward values that `op` and its regions use.
  SmallVector<Value> getForwardInputs(Operation *op) const;
  void noteIfInvariant(Operation *op);
  bool isWorthRecomputing(Operation *op) const;
  Value hoist(DimOp dim);
  void require(SmallVector<Value> worklist);

  Block &forward, &backward;
  bool isRepeated;
  DenseSet<Operation *> invariant, recomputed;
  SetVector<Value> saved;
  DenseMap<Value, SmallVector<Value>> sizes;
  DenseMap<std::pair<Value, int64_t>, Value> hoisted;
};
} // namespace

Residuals::Residuals(Block &forward, Block &backward, bool isRepeated)
    : forward(forward), backward(backward), isRepeated(isRepeated) {
  for (Operation &op : forward.without_terminator())
    noteIfInvariant(&op);
  backward.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    auto dim = dyn_cast<DimOp>(op);
    if (isOpTriviallyDead(op))
      op->erase();
    else if (dim && isForward(dim.getInput()))
      hoist(dim);
  });
  for (Operation &op : backward)
    require(getForwardInputs(&op));
}

SmallVector<Value> Residuals::getForwardInputs(Operation *op) const {
  SmallVector<Value> inputs;
  op->walk([&](Operation *nested) {
    llvm::copy_if(nested->getOperands(), std::back_inserter(inputs),
                  [&](Value value) { return isForward(value); });
  });
  return inputs;
}

static bool canRecompute(Operation *op) {
  return isMemoryEffectFree(op) && !isa<RegionBranchOpInterface>(op);
}

void Residuals::noteIfInvariant(Operation *op) {
  if (isRepeated && canRecompute(op) &&
      llvm::all_of(getForwardInputs(op),
                   [&](Value value) { return isInvariant(value); }))
    invariant.insert(op);
}

/// Views and indices cost nothing where they fuse, but would take memory.
bool Residuals::isWorthRecomputing(Operation *op) const {
  if (invariant.contains(op) || isa<arith::ArithDialect>(op->getDialect()) ||
      isa<IotaOp, BroadcastOp, ReshapeOp, TransposeOp, FromIndicesOp>(op))
    return true;
  if (isa<SliceOp, GatherOp, DimOp>(op))
    return isInvariant(op->getOperand(0));
  return op->hasTrait<OpTrait::SameOperandsAndResultShape>() &&
         llvm::all_of(op->getOperands(), [](Value operand) {
           return getElementTypeOrSelf(operand).isInteger();
         });
}

/// Replaces `dim` by a forward value, so that a size is saved without its
/// tensor. That keeps the cost of a list's element independent of its length.
Value Residuals::hoist(DimOp dim) {
  Value tensor = dim.getInput();
  Value &size = hoisted[{tensor, dim.getAxis()}];
  if (!size) {
    auto builder = OpBuilder::atBlockBegin(&forward);
    if (isForward(tensor))
      builder.setInsertionPointAfterValue(tensor);
    size = builder.clone(*dim)->getResult(0);
    noteIfInvariant(size.getDefiningOp());
  }
  dim.replaceAllUsesWith(size);
  dim.erase();
  return size;
}

void Residuals::require(SmallVector<Value> worklist) {
  while (!worklist.empty()) {
    Value value = worklist.pop_back_val();
    Operation *op = value.getDefiningOp();
    if (!isForward(value))
      continue;
    if (op && isWorthRecomputing(op)) {
      if (recomputed.insert(op).second)
        worklist.append(getForwardInputs(op));
      continue;
    }
    if (!saved.insert(value) || !isRepeated ||
        !isa<TensorType>(value.getType()))
      continue;
    auto builder = OpBuilder::atBlockTerminator(&forward);
    for (Value size : buildDynamicSizes(builder, value)) {
      auto dim = size.getDefiningOp<DimOp>();
      if (dim && dim.use_empty())
        size = hoist(dim);
      sizes[value].push_back(size);
      worklist.push_back(size);
    }
  }
}

void Residuals::restore(OpBuilder &builder, IRMapping &mapping,
                        function_ref<Value(Value)> load) {
  auto loadSaved = [&](ValueRange values) {
    for (Value value : values)
      if (saved.contains(value) && !mapping.contains(value))
        mapping.map(value, load(value));
  };
  loadSaved(forward.getArguments());
  for (Operation &op : forward) {
    if (recomputed.contains(&op))
      builder.clone(op, mapping);
    loadSaved(op.getResults());
  }
  backward.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (isForward(operand.get()))
        operand.set(mapping.lookup(operand.get()));
  });
}

/// Replaces `op` by one with more `operands` and results, and returns those.
static ValueRange extend(Operation *op, ValueRange operands, TypeRange types) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  state.addOperands(operands);
  state.addTypes(types);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  ValueRange results = OpBuilder(op).create(state)->getResults();
  op->replaceAllUsesWith(results.drop_back(types.size()));
  op->erase();
  return results.take_back(types.size());
}

static void appendToTerminator(Block &block, ValueRange values) {
  Operation *terminator = block.getTerminator();
  terminator->insertOperands(terminator->getNumOperands(), values);
}

//===----------------------------------------------------------------------===//
// Branches
//===----------------------------------------------------------------------===//

void prim::saveResiduals(scf::IfOp forward, scf::IfOp backward) {
  std::array sides = {
      Residuals(*forward.thenBlock(), *backward.thenBlock(), false),
      Residuals(*forward.elseBlock(), *backward.elseBlock(), false)};
  auto saved = llvm::to_vector(
      llvm::concat<const Value>(sides[0].getSaved(), sides[1].getSaved()));
  for (Block *branch : {forward.thenBlock(), forward.elseBlock()}) {
    BuilderBefore b(branch->getTerminator());
    appendToTerminator(*branch, llvm::map_to_vector(saved, [&](Value value) {
      return value.getParentBlock() == branch ? value
                                              : b.createDummy(value.getType());
    }));
  }
  IRMapping mapping;
  mapping.map(saved, extend(forward, {}, ValueRange(saved).getTypes()));
  for (auto [residuals, region] : llvm::zip(sides, backward->getRegions())) {
    auto builder = OpBuilder::atBlockBegin(&region.front());
    residuals.restore(builder, mapping, /*load=*/nullptr);
  }
}

//===----------------------------------------------------------------------===//
// Loops
//
// A tape is a vector that the loop carries, with the flattened values of one
// residual. It grows by doubling. All the scalars share a tape. Tapes are made
// of primitives, and so can be differentiated in turn.
//===----------------------------------------------------------------------===//

namespace {
/// Adds tapes and their counters to what a loop carries.
class Recorder {
public:
  explicit Recorder(Block &body)
      : body(body), outside(body.getParentOp()), inside(body.getTerminator()),
        step(count(1)) {}

  /// Records `scalars` as one vector. Returns the number of its tape.
  unsigned recordScalars(ValueRange scalars);
  /// Returns the number of the tape. If the tensor has dynamic sizes, sets
  /// `offset` to where it begins there.
  unsigned record(Value tensor, Value &offset);

  /// Returns the number of iterations, and after it the tapes by their numbers.
  ValueRange finish();

private:
  Value carry(Type type) {
    initial.push_back(outside.createDummy(type));
    return body.addArgument(type, inside.getLoc());
  }
  /// Returns the sum of `amount` over the iterations before this one.
  Dim count(Dim amount);

  Block &body;
  BuilderBefore outside, inside;
  SmallVector<Value> initial, next;
  Dim step;
};
} // namespace

Dim Recorder::count(Dim amount) {
  Dim total =
      inside.wrapIndex(carry(IndexType::get(inside.getContext())), 0, kMaxSize);
  next.append(inside.getIndices(total + amount));
  return total;
}

unsigned Recorder::record(Value tensor, Value &offset) {
  Tensor flat = flatten(inside.wrap(tensor));
  Dim start = step * flat.size();
  if (!getType(tensor).hasStaticShape()) {
    start = count(flat.size());
    offset = inside.getIndices(start).front();
  }
  Tensor tape = inside.wrap(
      carry(RankedTensorType::get(ShapedType::kDynamic, flat.type())));
  tape = reserveRows(tape, start + flat.size(), 0);
  next.push_back(inside.getValue(updateSlice(tape, flat, start)));
  return next.size() - 1;
}

unsigned Recorder::recordScalars(ValueRange scalars) {
  Type index = IndexType::get(inside.getContext());
  Shape row = llvm::map_to_vector<4>(scalars, [&](Value scalar) {
    return inside.wrapIndex(inside.castInteger(scalar, index));
  });
  Value offset;
  return record(inside.getValue(inside.fromDims(row, inside.i64())), offset);
}

ValueRange Recorder::finish() {
  Operation *loop = body.getParentOp();
  TypeRange types = ValueRange(initial);
  appendToTerminator(body, next);
  if (auto whileOp = dyn_cast<scf::WhileOp>(loop)) {
    Block &condition = *whileOp.getBeforeBody();
    SmallVector<Location> locs(types.size(), loop->getLoc());
    appendToTerminator(condition,
                       SmallVector<Value>(condition.addArguments(types, locs)));
  }
  return extend(loop, initial, types);
}

void prim::saveResiduals(Block &body, scf::ForOp backward) {
  Residuals residuals(body, *backward.getBody(), /*isRepeated=*/true);
  Recorder recorder(body);
  SmallVector<Value> scalars;
  DenseMap<Value, std::pair<unsigned, Value>> places;
  for (Value value : residuals.getSaved()) {
    if (!isa<TensorType>(value.getType())) {
      scalars.push_back(value);
      continue;
    }
    auto &[tape, offset] = places[value];
    tape = recorder.record(value, offset);
    if (offset)
      scalars.push_back(offset);
  }
  unsigned scalarTape = scalars.empty() ? 0 : recorder.recordScalars(scalars);
  ValueRange recorded = recorder.finish();
  backward.setUpperBound(recorded.front());

  BuilderBefore b(&backward.getBody()->front());
  auto wrapSize = [&](Value size) { return b.wrapIndex(size, 0, kMaxSize); };
  Dim count = wrapSize(recorded.front());
  Dim step = count - 1 - wrapSize(backward.getInductionVar());
  auto read = [&](unsigned tape, Dim start, ShapeRef shape) {
    return reshape(slice(b.wrap(recorded[tape]), start, product(shape)), shape);
  };
  IRMapping mapping;
  if (!scalars.empty()) {
    Dim length = scalars.size();
    Shape row = asDims(read(scalarTape, step * length, length));
    for (auto [scalar, index] : llvm::zip_equal(scalars, b.getIndices(row)))
      mapping.map(scalar, b.castInteger(index, scalar.getType()));
  }
  residuals.restore(b.getOpBuilder(), mapping, [&](Value tensor) {
    Shape shape = toShape(getType(tensor).getShape());
    SmallVector<Value> sizes = residuals.getSizes(tensor);
    ArrayRef<Value> rest = sizes;
    for (auto [axis, size] : llvm::enumerate(shape))
      if (getType(tensor).isDynamicDim(axis))
        size = wrapSize(mapping.lookupOrDefault(rest.consume_front()));
    auto [tape, offset] = places.at(tensor);
    Dim start =
        offset ? wrapSize(mapping.lookup(offset)) : step * product(shape);
    return b.getValue(read(tape, start, shape));
  });
}
