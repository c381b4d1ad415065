//===- Evaluator.cpp - The elements of a kernel's tensors -----------------===//
//
// To read `relu(pad(x))` at (i, j), the evaluator runs the body of the relu on
// the pad's element at (i, j). That is a test of the indices, and then either
// the padding or a load from `x`. Each op only maps a position to the positions
// of its operands, so any chain of them fuses in any schedule's loops.
//
// A reduction cannot be followed like that. The schedule computes it, and hands
// each of its elements to `finish`, which evaluates the epilogue.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Codegen/Emit/Evaluator.h"

#include "TFImport/Codegen/Analysis/LinalgForms.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tfimp;

/// About how many instructions a function such as `exp` takes.
static constexpr int64_t kMathCost = 16;
/// A kernel that costs no more may have the source of a pad twice in its code.
static constexpr int64_t kMaxRepeatedCost = 24;

static bool hasComplexResult(Operation *op) {
  return llvm::any_of(op->getResultTypes(), [](Type type) {
    return isa<ComplexType>(getElementTypeOrSelf(type));
  });
}

/// Tells whether `op`, or what it stands for, can run on several lanes.
static bool canVectorize(Operation *op) {
  if (hasComplexResult(op))
    return false;
  return isa<kernel::KernelDialect, linalg::LinalgDialect,
             tensor::TensorDialect>(op->getDialect()) ||
         isa<arith::ConstantOp, bufferization::ToTensorOp, scf::IfOp,
             scf::YieldOp>(op) ||
         OpTrait::hasElementwiseMappableTraits(op);
}

int64_t Evaluator::estimateCost(Operation *op) {
  int64_t cost = 0;
  op->walk([&](Operation *nested) {
    if (isa<math::MathDialect>(nested->getDialect()))
      cost += kMathCost;
    else if (nested != op && !nested->hasTrait<OpTrait::IsTerminator>())
      ++cost;
  });
  return cost;
}

Evaluator::Evaluator(LaneBuilder &builder, const KernelBody &body)
    : body(body), result(body.result), b(builder) {
  // Find the symbolic sizes of every tensor, and the buffers of stored ones.
  SizeTable table;
  for (Operation *op : body.ops) {
    op->walk([&](Operation *nested) {
      if (!scalarOp && !canVectorize(nested))
        scalarOp = nested;
    });
    cost += estimateCost(op);
    auto stored = dyn_cast<bufferization::ToTensorOp>(op);
    if (stored)
      table.set(stored,
                memref::getMixedSizes(b, b.getLoc(), stored.getBuffer()));
    table.add(b, op);
    for (Value tensor : op->getResults())
      if (isa<TensorType>(tensor.getType()))
        sizes[tensor] = llvm::map_to_vector<4>(
            table.get(b, tensor),
            [&](OpFoldResult size) { return b.getIndex(size, kAnySize); });
    if (stored)
      buffers[stored] = b.flatten(stored.getBuffer(), b.product(sizes[stored]));
  }
  output = b.flatten(body.destinations.front(), b.product(getSizes(result)));
  if (body.anchor && isReduction(body.anchor.getOwner()))
    shareLoopSizes(cast<linalg::GenericOp>(body.anchor.getOwner()));
}

std::string Evaluator::explainScalars() const {
  if (hasComplexResult(scalarOp))
    return "complex numbers are not vectorised";
  return ("'" + scalarOp->getName().getStringRef() + "' is not vectorised")
      .str();
}

void Evaluator::keepStage(kernel::StageOp stage, Value buffer,
                          const Index &firstTile) {
  buffers[stage] = buffer;
  stageStarts[stage] = firstTile * stage.getTileSize();
}

void Evaluator::keepStageInRing(kernel::StageOp stage, Value buffer,
                                int64_t numRows) {
  buffers[stage] = buffer;
  ringSizes[stage] = numRows;
}

void Evaluator::shareLoopSizes(linalg::GenericOp op) {
  Indices loops = getLoopSizes(op);
  for (OpOperand *input : op.getDpsInputOperands()) {
    if (!getBuffer(input->get()))
      continue;
    for (auto [size, expr] :
         llvm::zip_equal(sizes[input->get()],
                         op.getMatchingIndexingMap(input).getResults()))
      if (auto dim = dyn_cast<AffineDimExpr>(expr); dim && !size.getConstant())
        size = loops[dim.getPosition()];
  }
}

Indices Evaluator::getLoopSizes(linalg::GenericOp op) const {
  // Several operands may give a loop its size. A constant is best, and then the
  // size of the result, which comes last.
  Indices loops(op.getNumLoops());
  SmallVector<bool> isKnown(loops.size());
  for (OpOperand &operand : llvm::reverse(op->getOpOperands())) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    for (auto [axis, expr] : llvm::enumerate(map.getResults())) {
      auto dim = dyn_cast<AffineDimExpr>(expr);
      const Index &size = getSizes(operand.get())[axis];
      if (dim && (!isKnown[dim.getPosition()] || size.getConstant())) {
        loops[dim.getPosition()] = size;
        isKnown[dim.getPosition()] = true;
      }
    }
  }
  return loops;
}

//===----------------------------------------------------------------------===//
// Positions
//===----------------------------------------------------------------------===//

Indices Evaluator::resolve(Value tensor, const Position &position) {
  if (!position.sizes)
    return position.indices;
  ArrayRef<Index> from = *position.sizes, to = getSizes(tensor);
  ArrayRef<Index> indices = position.indices;
  // Going through the row-major offset costs divisions, so first peel off the
  // inner axes that need none.
  Indices inner;
  while (!from.empty() && !to.empty()) {
    if (from.back() == to.back()) {
      // Both shapes have this axis, so it keeps its index.
      inner.push_back(indices.consume_back());
      from = from.drop_back();
      to = to.drop_back();
    } else if (from.back() == 1) {
      indices = indices.drop_back();
      from = from.drop_back();
    } else if (to.back() == 1) {
      inner.push_back(0);
      to = to.drop_back();
    } else {
      break;
    }
  }
  // So does an outer axis that both have.
  Indices resolved;
  while (!from.empty() && !to.empty() && from.front() == to.front()) {
    resolved.push_back(indices.consume_front());
    from = from.drop_front();
    to = to.drop_front();
  }
  resolved.append(b.delinearize(b.linearize(indices, from), to));
  llvm::append_range(resolved, llvm::reverse(inner));
  return resolved;
}

Index Evaluator::getOffset(Value tensor, const Position &position) {
  if (int64_t ringSize = ringSizes.lookup(tensor)) {
    Indices indices = resolve(tensor, position);
    indices[0] = 0;
    indices[1] = indices[1] - b.floorDiv(indices[1], ringSize) * ringSize;
    return b.linearize(indices, getSizes(tensor));
  }
  return b.linearize(position.indices,
                     position.sizes ? *position.sizes : getSizes(tensor)) -
         stageStarts.lookup(tensor);
}

Indices Evaluator::getIndices(OpOperand &operand, ArrayRef<Index> loops) {
  auto op = cast<linalg::GenericOp>(operand.getOwner());
  return llvm::map_to_vector<4>(
      op.getMatchingIndexingMap(&operand).getResults(),
      [&](AffineExpr expr) { return b.evaluate(expr, loops); });
}

Indices Evaluator::getIteration(OpResult tensor, ArrayRef<Index> indices) {
  auto op = cast<linalg::GenericOp>(tensor.getOwner());
  Indices loops(op.getNumLoops());
  for (auto [expr, index] : llvm::zip_equal(
           op.getIndexingMapMatchingResult(tensor).getResults(), indices))
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      loops[dim.getPosition()] = index;
  return loops;
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

Value Evaluator::read(Value tensor, const Position &position) {
  return toValue(evaluate(tensor, position), getElementTypeOrSelf(tensor));
}

Value Evaluator::read(OpOperand &operand, ArrayRef<Index> loops) {
  return toValue(evaluateOperand(operand, loops),
                 getElementTypeOrSelf(operand.get()));
}

Value Evaluator::readGiven(Value tensor, const Position &position, Value source,
                           Value element) {
  // What was emitted for another `element` must not be used again.
  llvm::SaveAndRestore earlier(emitted, {});
  give(source, element);
  Value value = read(tensor, position);
  given.erase(source);
  return value;
}

Position Evaluator::trace(OpOperand &use, const Position &position) {
  Operation *op = use.getOwner();
  if (isa<kernel::StageOp>(op))
    return position;
  if (isReshape(op))
    return {position.indices,
            position.sizes.value_or(getSizes(op->getResult(0)))};
  auto extract = dyn_cast<tensor::ExtractOp>(op);
  auto generic = cast<linalg::GenericOp>(extract ? op->getParentOp() : op);
  OpResult tensor = generic->getResult(0);
  Indices loops = getIteration(tensor, resolve(tensor, position));
  if (!extract)
    return {getIndices(use, loops)};
  Scope scope{loops};
  for (Operation &nested :
       llvm::make_range(generic.getBody()->begin(), op->getIterator()))
    run(nested, scope);
  return getPosition(extract, scope);
}

void Evaluator::write(Value element, const Position &position) {
  write(result, element, position);
}

void Evaluator::write(Value stored, Value element, const Position &position) {
  b.store(element, stored == result ? output : getBuffer(stored),
          getOffset(stored, position));
}

Value Evaluator::readBack(const Position &position) {
  return b.load(output, getOffset(result, position),
                getElementTypeOrSelf(result));
}

void Evaluator::finish(Value reduced, Value element, const Position &position) {
  // The epilogue reads `reduced` only at this position: KernelBody checks that.
  give(reduced, element);
  if (kernel::StageOp stage = body.stageOf.lookup(reduced))
    write(stage, read(stage.getSource(), position), position);
  else
    write(read(result, position), position);
  given.erase(reduced);
}

Value Evaluator::addInitial(OpResult reduced, Value sum,
                            const Position &position) {
  auto op = cast<DestinationStyleOpInterface>(reduced.getOwner());
  Value initial = read(op.getDpsInits().front(), position);
  return matchPattern(initial, m_AnyZeroFloat()) ? sum
                                                 : b.add(b.vary(initial), sum);
}

void Evaluator::finishSum(OpResult reduced, Value sum,
                          const Position &position) {
  finish(reduced, addInitial(reduced, sum, position), position);
}

Evaluator::Element Evaluator::evaluate(Value tensor, const Position &position) {
  if (Value element = given.lookup(tensor))
    return {element};
  // An element that several ops read is emitted once. That is of no use here if
  // it was emitted inside a branch or a loop that has since ended.
  auto &[element, block] =
      emitted[{tensor.getAsOpaquePointer(), b.getMask().getAsOpaquePointer(),
               b.getNumLanes(), position.indices, position.sizes}];
  if (!block || !b.isVisible(block->getParent())) {
    element = evaluateUncached(cast<OpResult>(tensor), position);
    block = b.getInsertionBlock();
  }
  return element;
}

Evaluator::Element Evaluator::evaluateUncached(OpResult tensor,
                                               const Position &position) {
  Operation *op = tensor.getOwner();
  Type type = getElementTypeOrSelf(tensor);
  if (Value buffer = getBuffer(tensor))
    return {b.load(buffer, getOffset(tensor, position), type)};
  // A reshape keeps the indices, and notes which shape they are for. A load
  // then needs only their offset, and no division.
  if (isReshape(op))
    return evaluate(
        op->getOperand(0),
        {position.indices, position.sizes.value_or(getSizes(tensor))});
  if (auto stage = dyn_cast<kernel::StageOp>(op))
    return evaluate(stage.getSource(), position);
  if (auto unpack = dyn_cast<kernel::UnpackOp>(op))
    return evaluate(unpack.getSource(), getPosition(unpack, position));
  // Every schedule checks that it gives or keeps all the kernel's anchors.
  if (isAnchor(op))
    llvm::reportFatalInternalError("a reduction is read outside its loops");
  if (isa<linalg::GenericOp>(op))
    return evaluateGeneric(tensor, position);
  if (auto pad = dyn_cast<tensor::PadOp>(op))
    return {evaluatePad(pad, position)};
  if (auto list = dyn_cast<tensor::FromElementsOp>(op);
      list && list.getNumOperands() > 0)
    return {evaluateList(list, getOffset(tensor, position))};

  // What is left is a splat, or has no defined element.
  SplatElementsAttr splat;
  if (!matchPattern(op, m_Constant(&splat)))
    return {b.getZero(type)};
  auto value = splat.getSplatValue<Attribute>();
  if (isa<ComplexType>(type))
    return {complex::ConstantOp::create(b, type, cast<ArrayAttr>(value))};
  return {arith::ConstantOp::create(b, cast<TypedAttr>(value))};
}

Evaluator::Element Evaluator::evaluateOperand(OpOperand &operand,
                                              ArrayRef<Index> loops) {
  if (!isa<TensorType>(operand.get().getType()))
    return {operand.get()};
  return evaluate(operand.get(), {getIndices(operand, loops)});
}

Evaluator::Element Evaluator::evaluateGeneric(OpResult tensor,
                                              const Position &position) {
  auto op = cast<linalg::GenericOp>(tensor.getOwner());
  Indices loops = getIteration(tensor, resolve(tensor, position));
  Scope scope{loops};
  for (OpOperand &operand : op->getOpOperands()) {
    if (!op.payloadUsesValueFromOperand(&operand))
      continue;
    // An elementwise operand takes the position unresolved. If all of them do,
    // the divisions that made `loops` are dead code.
    bool isElementwise =
        isReadInPlace(op, operand) && sizes.contains(operand.get());
    scope.elements[op.getMatchingBlockArgument(&operand)] =
        isElementwise ? evaluate(operand.get(), position)
                      : evaluateOperand(operand, loops);
  }
  run(*op.getBody(), scope);
  return lookUp(
      op.getBody()->getTerminator()->getOperand(tensor.getResultNumber()),
      scope);
}

Values Evaluator::accumulate(linalg::GenericOp op, ArrayRef<Index> loops,
                             ValueRange accumulators) {
  Scope scope{loops, /*isAccumulating=*/true};
  for (OpOperand *input : op.getDpsInputOperands())
    if (op.payloadUsesValueFromOperand(input))
      scope.elements[op.getMatchingBlockArgument(input)] =
          evaluateOperand(*input, loops);
  for (auto [argument, value] :
       llvm::zip_equal(op.getRegionOutputArgs(), accumulators))
    scope.elements[argument] = {value};
  return llvm::map_to_vector(runAndYield(*op.getBody(), scope),
                             [&](Value value) { return b.vary(value); });
}

static bool isPadded(tensor::PadOp op, unsigned axis) {
  return !isZeroInteger(op.getMixedLowPad()[axis]) ||
         !isZeroInteger(op.getMixedHighPad()[axis]);
}

Value Evaluator::isInsidePad(tensor::PadOp op, unsigned axis,
                             const Index &index, const Index &scale) {
  if (!isPadded(op, axis))
    return b.getBool(true);
  Index low = b.mul(b.getIndex(op.getMixedLowPad()[axis]), scale);
  return b.isInRange(index - low, b.mul(getSizes(op.getSource())[axis], scale));
}

Indices Evaluator::getJoinedSizes(tensor::PadOp op) {
  Indices joined = getSizes(op);
  while (op.getConstantPaddingValue() && joined.size() > 1 &&
         !isPadded(op, joined.size() - 1)) {
    Index inner = joined.pop_back_val();
    joined.back() = b.mul(joined.back(), inner);
  }
  return joined;
}

Value Evaluator::evaluatePad(tensor::PadOp op, const Position &position) {
  // In joined sizes, the last index also runs over the unpadded axes after it:
  // one pixel of an image then takes as many indices as it has channels.
  bool isJoined = position.sizes && position.sizes == getJoinedSizes(op);
  Indices indices = isJoined ? position.indices : resolve(op, position);
  ArrayRef<Index> sourceSizes = getSizes(op.getSource());
  Indices scales(indices.size(), 1);
  if (!scales.empty())
    scales.back() = b.product(sourceSizes.drop_front(indices.size()));

  Position source{{}, Indices()};
  for (auto [index, low, size, scale] :
       llvm::zip(indices, op.getMixedLowPad(), sourceSizes, scales)) {
    source.indices.push_back(index - b.mul(b.getIndex(low), scale));
    source.sizes->push_back(b.mul(size, scale));
  }
  auto getPadding = [&] {
    Scope scope;
    for (auto [argument, index] :
         llvm::zip(op.getBody()->getArguments(), indices))
      scope.elements[argument] = {{}, index};
    return runAndYield(*op.getBody(), scope);
  };
  // Each axis has its own test, which an enclosing branch may have made.
  std::function<Values(unsigned)> test = [&](unsigned axis) {
    if (axis == indices.size())
      return Values{read(op.getSource(), source)};
    auto isInside = [&](const Index &index) {
      return isInsidePad(op, axis, index, scales[axis]);
    };
    auto proceed = [&] { return test(axis + 1); };
    auto testLanes = [&] {
      return b.choose(isInside(indices[axis]), proceed, getPadding);
    };
    // Most runs of lanes are wholly inside, and need no mask.
    std::optional<LaneLayout> run = b.getLaneLayout(indices[axis]);
    bool isCheap =
        getBuffer(op.getSource()) ||
        (isJoined && cost <= kMaxRepeatedCost && axis + 1 == indices.size());
    if (!run || run->stride != 1 || !isCheap)
      return testLanes();
    Value isFirstInside = isInside(run->first);
    return b.choose(
        b.createOrFold<arith::AndIOp>(
            isFirstInside, isInside(run->first + b.getNumLanes() - 1)),
        proceed, testLanes);
  };
  return test(0).front();
}

std::optional<Source> Evaluator::findSource(Value tensor,
                                            const Position &position) {
  if (Value buffer = getBuffer(tensor))
    return Source{buffer, getOffset(tensor, position)};
  Operation *op = tensor.getDefiningOp();
  if (isReshape(op))
    return findSource(
        op->getOperand(0),
        {position.indices, position.sizes.value_or(getSizes(tensor))});

  Indices indices = resolve(tensor, position);
  if (auto pad = dyn_cast<tensor::PadOp>(op); pad && findSimplePadding(pad)) {
    Values conditions;
    for (auto [axis, index] : llvm::enumerate(indices)) {
      conditions.push_back(isInsidePad(pad, axis, index));
      index = index - b.getIndex(pad.getMixedLowPad()[axis]);
    }
    std::optional<Source> source = findSource(pad.getSource(), {indices});
    TypedAttr padding = findSimplePadding(pad);
    if (!source || (source->padding && source->padding != padding))
      return std::nullopt;
    source->conditions.append(conditions);
    source->padding = padding;
    return source;
  }

  // A view extracts its element at computed indices, or yields its input.
  auto view = dyn_cast<linalg::GenericOp>(op);
  if (!view || !isView(view))
    return std::nullopt;
  Indices loops = getIteration(cast<OpResult>(tensor), indices);
  Value element = view.getBody()->getTerminator()->getOperand(0);
  if (auto extract = element.getDefiningOp<tensor::ExtractOp>()) {
    Scope scope{loops};
    run(*view.getBody(), scope);
    return findSource(extract.getTensor(), getPosition(extract, scope));
  }
  OpOperand *input = view.getDpsInputOperand(0);
  if (element != view.getMatchingBlockArgument(input) ||
      !sizes.contains(input->get()))
    return std::nullopt;
  return findSource(input->get(), {getIndices(*input, loops)});
}

Position Evaluator::getPosition(kernel::UnpackOp op, const Position &position) {
  Indices indices = resolve(op, position);
  auto linearize = [&](ArrayRef<int64_t> axes) {
    Index number;
    for (int64_t axis : axes)
      number = b.mul(number, getSizes(op)[axis]) + indices[axis];
    return number;
  };
  Index column = linearize(op.getColumns());
  Index panel = b.floorDiv(column, op.getPanelWidth());
  // The padding of the earlier runs comes before an element of the depth.
  int64_t group = op.getGroup(), run = op.getRunSize();
  Index depth = linearize(op.getDepth());
  if (op.getRun())
    depth = depth + b.floorDiv(depth, run) * (llvm::alignTo(run, group) - run);
  Index step = b.floorDiv(depth, group);
  return {{linearize(op.getBatch()), panel, step,
           (column - panel * op.getPanelWidth() - step) * group + depth}};
}

/// Picks one of the scalars with a chain of selects.
Value Evaluator::evaluateList(tensor::FromElementsOp op, const Index &offset) {
  Value element = op.getElements().front();
  for (auto [number, candidate] :
       llvm::drop_begin(llvm::enumerate(op.getElements()))) {
    // This is `offset == number`, folded if the bounds decide it.
    Value isPicked = b.isInRange(offset - number, 1);
    if (isa<VectorType>(isPicked.getType()))
      element = b.vary(element);
    element = b.createOrFold<arith::SelectOp>(
        isPicked,
        isa<VectorType>(element.getType()) ? b.vary(candidate) : candidate,
        element);
  }
  return element;
}
