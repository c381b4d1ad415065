//===- Reduction.cpp - Ops that combine the elements along axes -----------===//

#include "TFImport/Dialect/TFImp/Ops/Reduction.h"
#include "TFImport/Dialect/TFImp/Ops/Shapes.h"

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Library/Axes.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

//===----------------------------------------------------------------------===//
// Reductions along a list of axes
//===----------------------------------------------------------------------===//

/// Returns the `count` sizes of `shape` whose flag is 0.
static Shape dropMarked(ShapeRef shape, ShapeRef flags, int64_t count) {
  Shape result(count, 0);
  Dim position = 0;
  for (auto [size, flag] : llvm::zip_equal(shape, flags)) {
    // Those that are dropped get overwritten, or fall off the end.
    for (auto [index, kept] : llvm::enumerate(result))
      kept = select(position == index, size, kept);
    position += 1 - flag;
  }
  return result;
}

namespace {
struct Reduced {
  Tensor total;
  /// How many elements went into each total.
  Dim count;
};
} // namespace

static Reduced reduceAlong(Combiner combiner, Tensor x, Tensor axes,
                           bool keepDims) {
  TensorBuilder &b = x.builder();
  Shape flags = markAxes(axes, x.rank());
  std::optional<int64_t> listed = axes.size().getConstant();
  if (!listed && !keepDims)
    b.unsupported("needs the number of axes at compile time, unless "
                  "'keep_dims' is set");
  if (!keepDims)
    b.check(axes.size() <= x.rank(), "{0} axes are too many for the shape {1}",
            axes.size(), x.shape());
  if (b.hasFailed())
    return {x, 1};

  Dim count = 1;
  for (auto [size, flag] : llvm::zip_equal(x.shape(), flags))
    count *= select(Cond(flag), size, 1);
  if (getConstants(flags)) {
    auto marked = llvm::filter_to_vector(
        llvm::seq(x.rank()), [&](int64_t axis) { return flags[axis].is(1); });
    return {reduce(combiner, x, marked, keepDims), count};
  }

  // A branch for each axis, rather than one for each set of them.
  Tensor total = widen(x);
  for (int64_t axis : llvm::seq(x.rank()))
    total = b.ifThenElse(
        Cond(flags[axis]),
        [&] { return TensorList{reduce(combiner, total, axis, true)}; },
        [&] { return TensorList{total}; })[0];
  if (!keepDims)
    total = reshape(total, dropMarked(x.shape(), flags, x.rank() - *listed));
  return {convert(total, x.type()), count};
}

namespace {
/// The elements of a tensor whose rank is known only at run time.
class Elements : public Handle {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Elements)

  explicit Elements(Tensor elements)
      : Handle(TypeID::get<Elements>()), elements(std::move(elements)) {}

  std::optional<Shape> getShape() const override { return std::nullopt; }
  Tensor read(Expander &) const override { return elements; }

private:
  Tensor elements;
};
} // namespace

static bool isOnlyReshaped(Value value) {
  return llvm::all_of(value.getUses(), [](OpOperand &use) {
    return isa<tfimp::ReshapeOp>(use.getOwner()) && use.getOperandNumber() == 0;
  });
}

static Binding expand(Expander &, SumOp op, Tensor x, Tensor axes) {
  // The gradient of a broadcast sums over whichever axes turn out to be 1, and
  // then reshapes, which needs no rank.
  if (!op.getKeepDims() && !axes.size().getConstant() && isOnlyReshaped(op))
    return {std::make_shared<Elements>(
        reduceAlong(Combiner::Add, x, axes, /*keepDims=*/true).total)};
  return reduceAlong(Combiner::Add, x, axes, op.getKeepDims()).total;
}

static Tensor expand(Expander &, ProdOp op, Tensor x, Tensor axes) {
  return reduceAlong(Combiner::Mul, x, axes, op.getKeepDims()).total;
}

static Tensor expand(Expander &, OneOf<MaxOp, AnyOp> auto op, Tensor x,
                     Tensor axes) {
  return reduceAlong(Combiner::Max, x, axes, op.getKeepDims()).total;
}

static Tensor expand(Expander &, OneOf<MinOp, AllOp> auto op, Tensor x,
                     Tensor axes) {
  return reduceAlong(Combiner::Min, x, axes, op.getKeepDims()).total;
}

static Tensor expand(Expander &b, MeanOp op, Tensor x, Tensor axes) {
  Tensor wide =
      x.isInteger() ? convert(x, b.intType(64, x.isUnsigned())) : widen(x);
  auto [sum, count] = reduceAlong(Combiner::Add, wide, axes, op.getKeepDims());
  // The mean of nothing is NaN for real floats, and 0 for the other types.
  return convert(sum / (x.isFloat() ? count : max(count, 1)), x.type());
}

static Tensor expand(Expander &b, EuclideanNormOp op, Tensor x, Tensor axes) {
  Tensor wide = widen(x);
  Tensor squares = real(wide * conj(wide));
  Tensor sum =
      reduceAlong(Combiner::Add, squares, axes, op.getKeepDims()).total;
  return convert(sqrt(x.isInteger() ? convert(sum, b.f64()) : sum), x.type());
}

static Tensor expand(Expander &, L2LossOp, Tensor x) {
  Tensor wide = widen(x);
  return convert(reduceAll(Combiner::Add, wide * wide * 0.5), x.type());
}

//===----------------------------------------------------------------------===//
// Ops along one axis
//===----------------------------------------------------------------------===//

template <OneOf<ArgMaxOp, ArgMinOp> Op>
static TensorList expand(Expander &b, Op op, Tensor x, Tensor dimension) {
  constexpr bool isMax = std::is_same_v<Op, ArgMaxOp>;
  if (x.isFloat())
    x = select(x == x, x, isMax ? -INFINITY : INFINITY);
  return b.switchOnAxis(asDim(dimension), x.rank(), [&](int64_t axis) {
    b.check(x.dim(axis) > 0, "axis {0} of the shape {1} is empty", axis,
            x.shape());
    Tensor best = reduce(isMax ? Combiner::Max : Combiner::Min, x, axis,
                         /*keepDims=*/true);
    Tensor candidates = select(x == best, b.iota(x.shape(), axis), INT64_MAX);
    return TensorList{
        convert(reduce(Combiner::Min, candidates, axis), b.typeOf(op))};
  });
}

template <OneOf<CumsumOp, CumprodOp> Op>
static TensorList expand(Expander &b, Op op, Tensor x, Tensor dimension) {
  constexpr bool isSum = std::is_same_v<Op, CumsumOp>;
  return b.switchOnAxis(asDim(dimension), x.rank(), [&](int64_t axis) {
    auto orient = [&](Tensor y) {
      return op.getReverse() ? reverse(y, axis) : y;
    };
    Tensor terms = orient(widen(x));
    if (op.getExclusive()) {
      Shape none(x.rank(), 0);
      terms = pad(terms, replaceDim(none, axis, Dim(1)),
                  replaceDim(none, axis, Dim(-1)), isSum ? 0 : 1);
    }
    Tensor totals = scan(isSum ? Combiner::Add : Combiner::Mul, terms, axis);
    return TensorList{convert(orient(totals), x.type())};
  });
}

#include "TFImport/Conversion/TFImpToPrim/Reduction.inc"
