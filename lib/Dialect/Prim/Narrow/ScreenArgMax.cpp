//===- ScreenArgMax.cpp - Reads half of the weights for an argmax ---------===//
//
// One row times large weights waits for memory. If only the largest of its
// results matters, the upper halves of the weights are enough to rule out
// nearly all of them. By the Cauchy-Schwarz inequality,
//
//   |x . w - x . upper(w)| <= |x| |w - upper(w)|
//
// and a result whose upper bound is under another's lower bound cannot win. The
// few that are left are computed from the whole weights.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Dialect/Prim/Narrow/Passes.h"

#include "NarrowBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

#include <cfloat>

namespace mlir::tfimp::prim {
#define GEN_PASS_DEF_SCREENARGMAXPASS
#include "TFImport/Dialect/Prim/Narrow/Passes.h.inc"
} // namespace mlir::tfimp::prim

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// A short column is cheaper to read whole than to test. With a long one, the
/// allowance for rounding rules nothing out.
static constexpr int64_t kMinDepth = 64, kMaxDepth = 16384;
/// A row whose sum of squares is finite cannot overflow with such a column.
static constexpr double kMaxColumnNorm = 0x1p60;
static constexpr int kHalfBits = 16;

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

namespace {
/// A product of one row, of which only the largest result matters.
struct Search {
  ContractOp product;
  /// The axis of the weights that is summed over.
  int64_t depthAxis;
  /// The ops after the product, such as a bias. They keep the order of any two
  /// values of an element.
  SmallVector<Operation *> epilogue;

  Operation *getLast() const {
    return epilogue.empty() ? product : epilogue.back();
  }
};
} // namespace

static bool isMaximumOf(Value maximum, Value tensor) {
  auto reduce = maximum.getDefiningOp<ReduceOp>();
  return reduce && reduce.getInput() == tensor &&
         reduce.getCombiner() == Combiner::Max &&
         reduce.getType().getNumElements() == 1;
}

static bool isNaNTest(Value test, Value tensor, Predicate predicate) {
  auto compare = test.getDefiningOp<CompareOp>();
  return compare && compare.getPredicate() == predicate &&
         compare.getLhs() == tensor && compare.getRhs() == tensor;
}

/// Tells whether nothing would change if an element of `tensor` that is under
/// the maximum became another such.
static bool isReadOnlyForMaximum(Value tensor) {
  return llvm::all_of(tensor.getUsers(), [&](Operation *user) {
    if (!isa<ReduceOp, CompareOp, SelectOp>(user))
      return false;
    Value result = user->getResult(0);
    if (auto select = dyn_cast<SelectOp>(user))
      return isNaNTest(select->getOperand(0), tensor, Predicate::EQ) &&
             select->getOperand(1) == tensor && isReadOnlyForMaximum(result);
    if (auto compare = dyn_cast<CompareOp>(user);
        compare && compare.getPredicate() == Predicate::EQ)
      if (auto other = compare.getRhs().getDefiningOp<BroadcastOp>())
        return isMaximumOf(other.getInput(), tensor);
    return isMaximumOf(result, tensor) ||
           isNaNTest(result, tensor, Predicate::EQ) ||
           isNaNTest(result, tensor, Predicate::NE);
  });
}

static bool keepsOrder(Operation *op) {
  auto binary = dyn_cast<BinaryOp>(op);
  return (isa<ReshapeOp, SelectOp>(op) ||
          (binary && binary.getKind() == BinaryKind::Add)) &&
         getType(op->getResult(0)).hasStaticShape();
}

static std::optional<Search> matchSearch(ContractOp product, Value weights) {
  RankedTensorType row = product.getLhs().getType(), type = product.getType();
  ArrayRef<int64_t> labels = product.getRhsLabels();
  if (product.getRhs() != weights || !row.getElementType().isF32() ||
      !row.hasStaticShape() || !type.hasStaticShape() ||
      (labels[0] < type.getRank()) == (labels[1] < type.getRank()))
    return std::nullopt;
  Search search{product, /*depthAxis=*/labels[0] < type.getRank()};
  int64_t depth = getType(weights).getDimSize(search.depthAxis);
  if (row.getNumElements() != depth || depth < kMinDepth || depth > kMaxDepth)
    return std::nullopt;

  Operation *last = product;
  while (last->hasOneUse() && keepsOrder(*last->user_begin()) &&
         last->user_begin()->getBlock() == product->getBlock()) {
    last = *last->user_begin();
    search.epilogue.push_back(last);
  }
  if (!isReadOnlyForMaximum(last->getResult(0)))
    return std::nullopt;
  return search;
}

//===----------------------------------------------------------------------===//
// Weights
//===----------------------------------------------------------------------===//

namespace {
/// Weights in two halves, with the depth as their last axis.
struct SplitWeights {
  /// Fails if they are not finite, or are huge.
  static std::optional<SplitWeights> build(NarrowBuilder &b,
                                           const Literal &weights);

  /// The nearest `bf16`, and what the bits of the `f32` have beyond its.
  Value upper, lower;
  /// For each column, a bound on its result's error for a row of length 1.
  Value errors;
};
} // namespace

std::optional<SplitWeights> SplitWeights::build(NarrowBuilder &b,
                                                const Literal &weights) {
  int64_t count = weights.getShape()[0], depth = weights.getShape()[1];
  Literal upper = Literal::allocate(b.getBF16Type(), {count, depth});
  Literal lower = Literal::allocate(b.getI16Type(), {count, depth});
  auto *uppers = reinterpret_cast<uint16_t *>(upper.getMutableData());
  auto *lowers = reinterpret_cast<uint16_t *>(lower.getMutableData());
  SmallVector<float> errors;
  for (int64_t index : llvm::seq(count)) {
    Literal column = weights.slice({index, 0}, {1, depth}, {1, 1}).contiguous();
    double squares = 0, lostSquares = 0;
    for (float weight : column.getValues<float>()) {
      auto bits = llvm::bit_cast<uint32_t>(weight);
      uint32_t rounded = (bits + (1 << (kHalfBits - 1))) >> kHalfBits;
      *uppers++ = rounded;
      *lowers++ = bits;
      double lost = weight - llvm::bit_cast<float>(rounded << kHalfBits);
      squares += double(weight) * weight;
      lostSquares += lost * lost;
    }
    if (!(std::sqrt(squares) < kMaxColumnNorm))
      return std::nullopt;
    // This covers the rounding of both sums, and of the bound itself.
    double rounding = 2 * depth * FLT_EPSILON * std::sqrt(squares);
    errors.push_back(std::sqrt(lostSquares) + rounding + FLT_MIN);
  }
  return SplitWeights{
      b.constant(upper), b.constant(lower),
      b.constant(Literal::get<float>(b.getF32Type(), count, errors))};
}

/// Builds the elements of the whole weights that `read` takes from a half.
static Value join(NarrowBuilder &b, const SplitWeights &weights,
                  function_ref<Value(Value)> read) {
  Value upper = b.convert(read(weights.upper), b.getF32Type());
  Value lower = b.convert(read(weights.lower), b.getI32Type());
  Value bits = BitcastOp::create(b, lower.getType(), upper);
  return BitcastOp::create(b, upper.getType(),
                           b.binary(BinaryKind::Add, bits, lower));
}

static void rewriteGather(GatherOp gather, const SplitWeights &weights,
                          bool isTransposed) {
  NarrowBuilder b(gather);
  SmallVector<Value> indices(gather.getIndices());
  if (isTransposed)
    std::swap(indices[0], indices[1]);
  gather.replaceAllUsesWith(join(b, weights, [&](Value half) {
    Type type = gather.getType().clone(getType(half).getElementType());
    return GatherOp::create(b, type, half, indices);
  }));
}

//===----------------------------------------------------------------------===//
// The search
//===----------------------------------------------------------------------===//

static Value reshape(NarrowBuilder &b, Value tensor, ArrayRef<int64_t> shape) {
  return ReshapeOp::create(b, getType(tensor).clone(shape), tensor,
                           ValueRange());
}

static Value reduceLastAxis(NarrowBuilder &b, Combiner combiner, Value tensor) {
  RankedTensorType type = getType(tensor);
  return ReduceOp::create(b, type.clone(type.getShape().drop_back()), combiner,
                          tensor, ArrayRef<int64_t>(type.getRank() - 1));
}

/// This is no `prim.contract`, since that would pack the weights in panels,
/// where a single column is slow to read.
static Value multiply(NarrowBuilder &b, Value columns, Value row) {
  Value rows = b.broadcast(row, columns, /*axes=*/1);
  return reduceLastAxis(b, Combiner::Add,
                        b.binary(BinaryKind::Mul, columns, rows));
}

/// Builds a copy of the epilogue on a vector of `sums`.
static Value finish(NarrowBuilder &b, Search search, Value sums) {
  Value result = reshape(b, sums, search.product.getType().getShape());
  IRMapping mapping;
  mapping.map(search.product.getResult(), result);
  for (Operation *op : search.epilogue)
    result = b.clone(*op, mapping)->getResult(0);
  return result;
}

/// Builds a flag for each of `estimates`: whether it cannot be the largest. A
/// NaN or an infinity in the row sets none.
static Value ruleOut(NarrowBuilder &b, const Search &search,
                     const SplitWeights &weights, Value row, Value estimates) {
  using enum BinaryKind;
  // Each square, and each term of a product, may underflow.
  double underflow = getType(row).getNumElements() * double(FLT_MIN);
  Value squares = reduceLastAxis(b, Combiner::Add, b.binary(Mul, row, row));
  Value length = UnaryOp::create(b, squares.getType(), UnaryKind::Sqrt,
                                 b.binary(Add, squares, underflow));
  Value errors =
      b.binary(Mul, weights.errors, b.broadcast(length, estimates, {}));
  errors = b.binary(Add, errors, 2 * underflow);

  RankedTensorType type = getType(estimates);
  auto bound = [&](BinaryKind kind) {
    return reshape(b, finish(b, search, b.binary(kind, estimates, errors)),
                   type.getShape());
  };
  Value floor = reduceLastAxis(b, Combiner::Max, bound(Sub));
  Value ceilings = bound(Add);
  return CompareOp::create(b, type.clone(b.getI1Type()), Predicate::LT,
                           ceilings, b.broadcast(floor, estimates, {}));
}

/// Builds `estimates` with the true sum wherever `isRuledOut` is not set.
static Value refine(NarrowBuilder &b, const SplitWeights &weights, Value row,
                    Value estimates, Value isRuledOut) {
  Value zero = arith::ConstantIndexOp::create(b, 0);
  Value one = arith::ConstantIndexOp::create(b, 1);
  Value count =
      arith::ConstantIndexOp::create(b, getType(estimates).getNumElements());
  auto loop = scf::ForOp::create(b, zero, count, one, estimates);
  Value index = loop.getInductionVar(), sums = loop.getRegionIterArg(0);

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  Value flag = SliceOp::create(b, getType(isRuledOut).clone({1}), isRuledOut,
                               index, one, ValueRange());
  Value isNeeded =
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                            ToIndexOp::create(b, reshape(b, flag, {})), zero);
  auto branch =
      scf::IfOp::create(b, sums.getType(), isNeeded, /*withElseRegion=*/true);
  scf::YieldOp::create(b, branch.getResults());
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, sums);

  b.setInsertionPointToStart(branch.thenBlock());
  Value column = join(b, weights, [&](Value half) {
    Type type = getType(half).clone({1, getType(row).getNumElements()});
    return SliceOp::create(b, type, half, ValueRange{index, zero},
                           ValueRange{one, one}, ValueRange());
  });
  Value updated =
      UpdateSliceOp::create(b, sums, multiply(b, column, row), index);
  scf::YieldOp::create(b, updated);
  return loop.getResult(0);
}

static void rewriteSearch(Search search, const SplitWeights &weights) {
  Operation *last = search.getLast();
  NarrowBuilder b(last);
  b.setLoc(search.product.getLoc());
  Value row = search.product.getLhs();
  row = reshape(b, row, getType(row).getNumElements());
  Value estimates = multiply(b, b.convert(weights.upper, b.getF32Type()), row);
  Value isRuledOut = ruleOut(b, search, weights, row, estimates);
  last->getResult(0).replaceAllUsesWith(
      finish(b, search, refine(b, weights, row, estimates, isRuledOut)));
}

/// Splits `constant`, if all its readers can do with the halves.
static void screen(ConstantOp constant) {
  SmallVector<Search> searches;
  SmallVector<GatherOp> gathers;
  for (Operation *user : constant->getUsers()) {
    auto product = dyn_cast<ContractOp>(user);
    if (auto gather = dyn_cast<GatherOp>(user))
      gathers.push_back(gather);
    else if (auto search =
                 product ? matchSearch(product, constant) : std::nullopt)
      searches.push_back(*search);
    else
      return;
  }
  if (searches.empty() || !llvm::all_equal(llvm::map_range(
                              searches, std::mem_fn(&Search::depthAxis))))
    return;

  // Of two products that are added up, only one can be estimated.
  DenseSet<Operation *> ends;
  for (const Search &search : searches)
    if (!ends.insert(search.getLast()).second)
      return;

  bool isTransposed = searches.front().depthAxis == 0;
  Folded whole = matchConstant(constant);
  NarrowBuilder b(constant);
  std::optional<SplitWeights> weights =
      whole ? SplitWeights::build(b, isTransposed ? whole->transpose({1, 0})
                                                  : *whole)
            : std::nullopt;
  if (!weights)
    return;
  for (GatherOp gather : gathers)
    rewriteGather(gather, *weights, isTransposed);
  for (const Search &search : searches)
    rewriteSearch(search, *weights);
}

namespace {
struct ScreenArgMaxPass : prim::impl::ScreenArgMaxPassBase<ScreenArgMaxPass> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<ConstantOp> constants;
    getOperation().walk([&](ConstantOp constant) {
      RankedTensorType type = getType(constant);
      if (type.getRank() == 2 && type.getElementType().isF32() &&
          type.getNumElements() >= minElements)
        constants.push_back(constant);
    });
    ResourceSweeper sweeper;
    for (ConstantOp constant : constants)
      screen(constant);
    eraseDeadOps(getOperation(), &sweeper);
    sweeper.sweep(getOperation());
  }
};
} // namespace
