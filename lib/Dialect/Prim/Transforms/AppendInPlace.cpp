//===- AppendInPlace.cpp - Grows the caches of a loop in place ------------===//
//
// A cache is a loop variable, or a stack of parts of one, to which each
// iteration appends. Each part becomes the start of a buffer, and the loop
// carries the buffers and the cache's sizes. Whatever read a part now reads a
// slice of its buffer, which kernels fuse. The buffers are only updated, and so
// stay in place.
//
//===----------------------------------------------------------------------===//

#include "../Canonicalize/Sizes.h"
#include "TFImport/Dialect/Prim/ResultSizes.h"
#include "TFImport/Dialect/Prim/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::tfimp::prim {
#define GEN_PASS_DEF_APPENDINPLACEPASS
#include "TFImport/Dialect/Prim/Transforms/Passes.h.inc"
} // namespace mlir::tfimp::prim

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

using Values = SmallVector<Value>;

//===----------------------------------------------------------------------===//
// Finding caches
//===----------------------------------------------------------------------===//

namespace {
struct Cache {
  /// Returns the cache that the loop's variable `index` is, if it is one.
  static std::optional<Cache> match(scf::WhileOp loop, unsigned index);

  bool isStacked() const { return whole != changes.front()->getResult(0); }
  /// Drops what `list` has for the axis of the stack.
  template <typename Range>
  auto ofPart(const Range &list) const {
    return llvm::to_vector(llvm::drop_begin(list, isStacked()));
  }

  /// The variable, in the condition and in the body.
  BlockArgument before, after;
  /// For each part, the concatenation or the update that gives its next value.
  SmallVector<Operation *, 2> changes;
  /// The stack of those, or the only one.
  Value whole;
  /// The updates of that, in order.
  SmallVector<UpdateSliceOp, 1> updates;
  /// The axis along which the parts grow, if they do.
  std::optional<int64_t> axis;
  RankedTensorType bufferType;
};
} // namespace

/// Returns a size that is static, or is given by a constant.
static std::optional<int64_t> getKnownSize(Value tensor, int64_t axis) {
  if (!getType(tensor).isDynamicDim(axis))
    return getType(tensor).getDimSize(axis);
  auto terms = getSizeTerms(cast<OpResult>(tensor), axis);
  return terms.size() == 1 && !terms[0].axis
             ? getConstantIntValue(terms[0].operand->get())
             : std::nullopt;
}

/// If `tensor` is a reshape that only adds `added` leading axes of size 1, or
/// drops them if that is negative, returns its input.
static Value matchReshape(Value tensor, int64_t added) {
  auto op = tensor.getDefiningOp<ReshapeOp>();
  if (!op || !isa<OpResult>(op.getInput()) ||
      op.getType().getRank() != op.getInput().getType().getRank() + added)
    return nullptr;
  Value wide = op, narrow = op.getInput();
  if (added < 0)
    std::swap(wide, narrow);
  int64_t extra = std::abs(added);
  if (extra && getType(wide).getDimSize(0) != 1)
    return nullptr;
  // The number of elements settles one size, unless there are none.
  auto mayDiffer = [&](int64_t axis) {
    std::optional<int64_t> size = getKnownSize(narrow, axis);
    return !haveSameSize(wide, axis + extra, narrow, axis) &&
           !(size && size == getKnownSize(wide, axis + extra));
  };
  if (llvm::count_if(llvm::seq(getType(narrow).getRank()), mayDiffer) > 1)
    return nullptr;
  return op.getInput();
}

/// Tells whether `op` takes a corner of its input, from `first` on along the
/// first axis and from 0 along the others.
static bool isCorner(SliceOp op, int64_t first) {
  return !op.getOffsets().empty() &&
         getConstantIntValue(op.getOffsets().front()) == first &&
         llvm::all_of(op.getOffsets().drop_front(), isZeroInteger) &&
         llvm::all_of(op.getStrides(), isOneInteger);
}

/// Tells whether `tensor` is the start of the part `number` of `stack`.
static bool isPartOf(Value tensor, Value stack, int64_t number) {
  Value wide = matchReshape(tensor, -1);
  auto slice = wide ? wide.getDefiningOp<SliceOp>() : nullptr;
  return slice && slice.getInput() == stack && isCorner(slice, number);
}

/// Finds `whole` and `updates`, from the value that the loop yields.
static void matchUpdates(Cache &cache, Value next) {
  while (next.getParentBlock() == cache.after.getOwner()) {
    auto slice = next.getDefiningOp<SliceOp>();
    if (auto update = next.getDefiningOp<UpdateSliceOp>()) {
      cache.updates.insert(cache.updates.begin(), update);
      next = update.getInput();
    } else if (slice && isCorner(slice, 0)) {
      next = slice.getInput();
    } else if (Value input = matchReshape(next, 0)) {
      next = input;
    } else {
      break;
    }
  }
  cache.whole = next;
}

/// Finds `changes`. Returns whether `whole` is made of such.
static bool matchChanges(Cache &cache) {
  auto concat = cache.whole.getDefiningOp<ConcatOp>();
  if (!concat || concat->getBlock() != cache.after.getOwner())
    return false;
  if (concat.getInputs().front() == cache.after) {
    cache.changes.push_back(concat);
    return true;
  }

  int64_t count = concat.getInputs().size();
  auto spansStack = [&](UpdateSliceOp update) {
    return update.getUpdate().getType().getDimSize(0) == count &&
           isZeroInteger(update.getOffsets().front());
  };
  if (concat.getAxis() != 0 || getType(cache.after).getDimSize(0) != count ||
      !llvm::all_of(cache.updates, spansStack))
    return false;
  for (auto [number, input] : llvm::enumerate(concat.getInputs())) {
    Value part = matchReshape(input, 1);
    Operation *change = part ? part.getDefiningOp() : nullptr;
    if (!isa_and_present<ConcatOp, UpdateSliceOp>(change) ||
        change->getBlock() != concat->getBlock() ||
        !isPartOf(change->getOperand(0), cache.after, number))
      return false;
    cache.changes.push_back(change);
  }
  return true;
}

std::optional<Cache> Cache::match(scf::WhileOp loop, unsigned index) {
  Cache cache = {loop.getBeforeArguments()[index]};
  auto type = dyn_cast<RankedTensorType>(cache.before.getType());
  OperandRange passed = loop.getConditionOp().getArgs();
  if (!type || !type.getElementType().isIntOrFloat() ||
      llvm::count(passed, cache.before) != 1)
    return std::nullopt;
  cache.after = loop.getAfterArguments()[llvm::find(passed, cache.before) -
                                         passed.begin()];
  matchUpdates(cache, loop.getYieldOp().getOperand(index));
  if (!matchChanges(cache))
    return std::nullopt;

  // If a concatenation has a static size, that is all the room that it needs.
  SmallVector<int64_t> shape = cache.ofPart(type.getShape());
  for (Operation *change : cache.changes) {
    auto concat = dyn_cast<ConcatOp>(change);
    if (!concat)
      continue;
    if (cache.axis && cache.axis != concat.getAxis())
      return std::nullopt;
    cache.axis = concat.getAxis();
    int64_t &room = shape[*cache.axis];
    int64_t size = concat.getType().getDimSize(*cache.axis);
    room = ShapedType::isDynamicShape({room, size}) ? ShapedType::kDynamic
                                                    : std::max(room, size);
  }
  cache.bufferType = type.clone(shape);
  return cache;
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

namespace {
/// Builds ops from all their sizes, whether those are static or not.
class CacheBuilder : public ImplicitLocOpBuilder {
public:
  CacheBuilder(const Cache &cache, Location loc)
      : ImplicitLocOpBuilder(loc, loc.getContext()), cache(cache) {}

  /// These return what the loop carries in the place of the cache: the buffers,
  /// and then the dynamic sizes.
  Values buildInitial(Value initial);
  Values buildNext(Values buffers, Value next);

  /// The inverse: returns the cache that is `carried`.
  Value restore(ValueRange carried);

private:
  static RankedTensorType getType(Value tensor) {
    return prim::getType(tensor);
  }
  Value getIndex(int64_t n) { return arith::ConstantIndexOp::create(*this, n); }
  Values getSizes(Value tensor);
  Values getDynamicSizes(Value tensor) {
    return keepDynamic(getType(tensor), getSizes(tensor));
  }
  static Values keepDynamic(RankedTensorType type, ValueRange sizes);
  RankedTensorType getPartType(Value tensor) const {
    return getType(tensor).clone(cache.ofPart(getType(tensor).getShape()));
  }

  Value slice(Value tensor, RankedTensorType type, ValueRange sizes,
              int64_t first = 0);
  Value takePart(Value tensor, int64_t number);
  Value enlarge(Value tensor, Value room);
  Value makeRoom(Value buffer, Value length);
  Value change(Operation *op, Value buffer);

  const Cache &cache;
};
} // namespace

Values CacheBuilder::getSizes(Value tensor) {
  Values sizes;
  for (auto [axis, size] : llvm::enumerate(getType(tensor).getShape()))
    sizes.push_back(ShapedType::isDynamic(size)
                        ? DimOp::create(*this, tensor, axis)
                        : getIndex(size));
  return sizes;
}

Values CacheBuilder::keepDynamic(RankedTensorType type, ValueRange sizes) {
  Values dynamic;
  for (auto [axis, size] : llvm::enumerate(sizes))
    if (type.isDynamicDim(axis))
      dynamic.push_back(size);
  return dynamic;
}

/// Builds the corner of `tensor` that `isCorner` describes.
Value CacheBuilder::slice(Value tensor, RankedTensorType type, ValueRange sizes,
                          int64_t first) {
  Values offsets(sizes.size(), getIndex(0)), strides(sizes.size(), getIndex(1));
  offsets.front() = getIndex(first);
  return SliceOp::create(*this, type, tensor, offsets, strides,
                         keepDynamic(type, sizes));
}

Value CacheBuilder::takePart(Value tensor, int64_t number) {
  if (!cache.isStacked())
    return tensor;
  SmallVector<int64_t> shape(getType(tensor).getShape());
  shape.front() = 1;
  Value wide =
      slice(tensor, getType(tensor).clone(shape), getSizes(tensor), number);
  return ReshapeOp::create(*this, getPartType(tensor), wide,
                           getDynamicSizes(wide));
}

/// Returns a buffer that starts with `tensor`, and has `room` along the axis.
Value CacheBuilder::enlarge(Value tensor, Value room) {
  Values sizes = getSizes(tensor), offsets(sizes.size(), getIndex(0));
  sizes[*cache.axis] = room;
  Value zero = ConstantOp::create(
      *this, cast<ElementsAttr>(getZeroAttr(cache.bufferType.clone({}))));
  return PadOp::create(*this, cache.bufferType, tensor, zero, offsets,
                       keepDynamic(cache.bufferType, sizes));
}

Value CacheBuilder::makeRoom(Value buffer, Value length) {
  if (!cache.bufferType.isDynamicDim(*cache.axis))
    return buffer;
  Value isFull =
      arith::CmpIOp::create(*this, arith::CmpIPredicate::sgt, length,
                            DimOp::create(*this, buffer, *cache.axis));
  auto branch = scf::IfOp::create(*this, buffer.getType(), isFull,
                                  /*withElseRegion=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(*this, buffer);
  // Caches are large, so they grow by less than lists do.
  setInsertionPointToStart(branch.thenBlock());
  Value quarter = arith::DivUIOp::create(*this, length, getIndex(4));
  scf::YieldOp::create(
      *this, enlarge(buffer, arith::AddIOp::create(*this, length, quarter)));
  return branch.getResult(0);
}

Values CacheBuilder::buildInitial(Value initial) {
  Values carried;
  for (int64_t number : llvm::seq(cache.changes.size())) {
    Value part = takePart(initial, number);
    if (part.getType() == cache.bufferType)
      carried.push_back(part);
    else if (cache.bufferType.isDynamicDim(*cache.axis))
      carried.push_back(enlarge(part, getSizes(part)[*cache.axis]));
    else
      carried.push_back(
          enlarge(part, getIndex(cache.bufferType.getDimSize(*cache.axis))));
  }
  carried.append(getDynamicSizes(initial));
  return carried;
}

Value CacheBuilder::restore(ValueRange carried) {
  RankedTensorType type = getType(cache.before);
  ValueRange dynamicSizes = carried.drop_front(cache.changes.size());
  Values sizes;
  for (auto [axis, size] : llvm::enumerate(type.getShape()))
    sizes.push_back(type.isDynamicDim(axis)
                        ? dynamicSizes[type.getDynamicDimIndex(axis)]
                        : getIndex(size));
  Values parts;
  for (Value buffer : carried.take_front(cache.changes.size()))
    parts.push_back(
        slice(buffer, getPartType(cache.before), cache.ofPart(sizes)));
  if (!cache.isStacked())
    return parts.front();
  SmallVector<int64_t> shape(type.getShape());
  shape.front() = 1;
  for (Value &part : parts)
    part = ReshapeOp::create(*this, type.clone(shape), part, dynamicSizes);
  return ConcatOp::create(*this, type, parts, /*axis=*/0);
}

/// Does to `buffer` what `op` does to its start, and lets the users of `op`
/// read it there.
Value CacheBuilder::change(Operation *op, Value buffer) {
  setInsertionPoint(op);
  setLoc(op->getLoc());
  Values sizes = getSizes(op->getOperand(0));
  if (auto update = dyn_cast<UpdateSliceOp>(op)) {
    buffer = UpdateSliceOp::create(*this, buffer.getType(), buffer,
                                   update.getUpdate(), update.getOffsets());
  } else {
    Value &length = sizes[*cache.axis];
    for (Value added : op->getOperands().drop_front()) {
      Values offsets(sizes.size(), getIndex(0));
      offsets[*cache.axis] = length;
      length =
          arith::AddIOp::create(*this, length, getSizes(added)[*cache.axis]);
      buffer = UpdateSliceOp::create(*this, buffer.getType(),
                                     makeRoom(buffer, length), added, offsets);
    }
  }
  Value result = op->getResult(0);
  result.replaceAllUsesWith(slice(buffer, getType(result), sizes));
  return buffer;
}

Values CacheBuilder::buildNext(Values buffers, Value next) {
  // Changing the only part replaces `whole`, and perhaps `next`.
  auto takesFromWhole = [&](UpdateSliceOp update) -> SliceOp {
    auto slice = update.getUpdate().getDefiningOp<SliceOp>();
    if (!slice || slice.getInput() != cache.whole)
      return nullptr;
    bool spansStack = isZeroInteger(slice.getOffsets().front()) &&
                      isOneInteger(slice.getStrides().front());
    return !cache.isStacked() || spansStack ? slice : nullptr;
  };
  auto slices = llvm::map_to_vector(cache.updates, takesFromWhole);
  setInsertionPoint(cache.after.getOwner()->getTerminator());
  Values nextSizes = getDynamicSizes(next);

  for (auto [number, op] : llvm::enumerate(cache.changes)) {
    Value &buffer = buffers[number];
    Value changed = buffer = change(op, buffer);
    for (auto [index, slice] : llvm::enumerate(slices)) {
      UpdateSliceOp update = cache.updates[index];
      setInsertionPoint(update);
      Value added = slice ? SliceOp::create(*this, getPartType(slice), changed,
                                            cache.ofPart(slice.getOffsets()),
                                            cache.ofPart(slice.getStrides()),
                                            slice.getSizes())
                          : takePart(update.getUpdate(), number);
      buffer = UpdateSliceOp::create(*this, buffer.getType(), buffer, added,
                                     cache.ofPart(update.getOffsets()));
    }
  }
  buffers.append(nextSizes);
  return buffers;
}

/// Returns whether `loop` had any caches. It is left with their old variables,
/// which nothing reads.
static bool rewriteCaches(scf::WhileOp loop) {
  SmallVector<Cache, 0> caches;
  for (unsigned index : llvm::seq(loop.getNumOperands()))
    if (std::optional<Cache> cache = Cache::match(loop, index))
      caches.push_back(*cache);
  if (caches.empty())
    return false;

  // First the body, whose ops the matches refer to.
  Location loc = loop.getLoc();
  Block *before = loop.getBeforeBody(), *after = loop.getAfterBody();
  scf::ConditionOp condition = loop.getConditionOp();
  scf::YieldOp yield = loop.getYieldOp();
  Values inits(loop.getInits());
  SmallVector<Values> inCondition, inBody;
  for (const Cache &cache : caches) {
    CacheBuilder b(cache, loc);
    unsigned index = cache.before.getArgNumber();
    b.setInsertionPoint(loop);
    Values initial = b.buildInitial(inits[index]);
    inits.append(initial);
    Values &tested = inCondition.emplace_back(), &used = inBody.emplace_back();
    for (Value value : initial) {
      tested.push_back(before->addArgument(value.getType(), loc));
      used.push_back(after->addArgument(value.getType(), loc));
    }
    condition.getArgsMutable().append(tested);
    yield.getResultsMutable().append(
        b.buildNext(Values(ArrayRef(used).take_front(cache.changes.size())),
                    yield.getOperand(index)));
  }

  OpBuilder builder(loop);
  auto wider =
      scf::WhileOp::create(builder, loc, after->getArgumentTypes(), inits);
  wider.getBefore().takeBody(loop.getBefore());
  wider.getAfter().takeBody(loop.getAfter());
  Values results(wider.getResults().take_front(loop.getNumResults()));
  for (auto [cache, tested, used] :
       llvm::zip_equal(caches, inCondition, inBody)) {
    CacheBuilder b(cache, loc);
    b.setInsertionPointToStart(before);
    cache.before.replaceAllUsesWith(b.restore(tested));
    b.setInsertionPointToStart(after);
    cache.after.replaceAllUsesWith(b.restore(used));
    b.setInsertionPointAfter(wider);
    unsigned passed = cache.after.getArgNumber();
    results[passed] = b.restore(wider.getResults().slice(
        cast<BlockArgument>(used.front()).getArgNumber(), used.size()));
    condition.getArgsMutable()[passed].set(cache.before);
    yield.setOperand(cache.before.getArgNumber(), cache.after);
  }
  loop.replaceAllUsesWith(results);
  loop.erase();
  return true;
}

namespace {
struct AppendInPlacePass
    : prim::impl::AppendInPlacePassBase<AppendInPlacePass> {
  void runOnOperation() override {
    bool hasChanged = false;
    getOperation().walk(
        [&](scf::WhileOp loop) { hasChanged |= rewriteCaches(loop); });
    if (!hasChanged)
      return markAllAnalysesPreserved();

    // This resolves the sizes, which frees the ops that copied the caches.
    MLIRContext *context = &getContext();
    RewritePatternSet patterns(context);
    scf::WhileOp::getCanonicalizationPatterns(patterns, context);
    context->getLoadedDialect<PrimDialect>()->getCanonicalizationPatterns(
        patterns);
    (void)applyPatternsGreedily(getOperation(), std::move(patterns));
  }
};
} // namespace
