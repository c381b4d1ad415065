//===- Primitives.cpp - The gradient of each primitive --------------------===//
//
// Where a function has no derivative, the choices here are TensorFlow's. So is
// the gradient for a complex number: it takes the conjugate of the derivative.
//
//===----------------------------------------------------------------------===//

#include "../../Canonicalize/Constants.h"
#include "../../Canonicalize/Sizes.h"
#include "Models.h"

#include "TFImport/Dialect/Prim/Builder/Adjoints.h"
#include "TFImport/Dialect/Prim/GradientOps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

using Axes = SmallVector<int64_t>;

/// Like `reshape`, where it is known that the number of elements fits.
static Tensor reshapeUnchecked(Tensor x, ShapeRef shape) {
  TensorBuilder &b = x.builder();
  if ((x.size() == product(shape)).isTrue())
    return reshape(x, shape);
  return b.create<ReshapeOp>(x.type(), shape, x, b.getDynamicSizes(shape));
}

static Tensor asNumber(Tensor flags, const Tensor &like) {
  return convert(flags, like.type());
}

//===----------------------------------------------------------------------===//
// Markers
//===----------------------------------------------------------------------===//

static void backpropagate(WatchOp op, ReverseSweep &sweep) {
  sweep.accumulate(op.getInput(), [&] { return sweep.getGradient(op); });
}

static void backpropagate(NoGradientOp op, ReverseSweep &sweep) {
  if (llvm::any_of(op.getInputs(), [&](Value x) { return sweep.isActive(x); }))
    sweep.getBuilder().unsupported("{0}", op.getMessage());
  sweep.accumulate(op.getValue(), [&] { return sweep.getGradient(op); });
}

static SmallVector<Value> getSources(CustomGradientOp op, Value) {
  return op.getInputs();
}

static void backpropagate(CustomGradientOp op, ReverseSweep &sweep) {
  TensorBuilder &b = sweep.getBuilder();
  Block &rule = op.getRule().front();
  SmallVector<Value> arguments = op.getOutputs();
  for (Value output : op.getOutputs())
    arguments.push_back(b.getValue(sweep.getGradient(output)));
  IRMapping mapping;
  mapping.map(rule.getArguments(), arguments);
  for (Operation &step : rule.without_terminator())
    b.getOpBuilder().clone(step, mapping);
  for (auto [input, gradient] :
       llvm::zip_equal(op.getInputs(), rule.getTerminator()->getOperands()))
    sweep.accumulate(input, mapping.lookupOrDefault(gradient));
}

//===----------------------------------------------------------------------===//
// Elementwise
//===----------------------------------------------------------------------===//

/// A step function ends a path, so that nothing before it needs a gradient.
static SmallVector<Value> getSources(UnaryOp op, Value) {
  using enum UnaryKind;
  if (llvm::is_contained({Floor, Ceil, RoundEven}, op.getKind()))
    return {};
  return {op.getInput()};
}

static void backpropagate(UnaryOp op, ReverseSweep &sweep) {
  Tensor g = sweep.getGradient(op);
  sweep.accumulate(op.getInput(), [&] {
    Tensor x = sweep.get(op.getInput(), g.shape());
    return unaryGradient(op.getKind(), x, sweep.get(op, g.shape()), g);
  });
}

/// Returns the gradient for `x` if `isLeft` and else for `y`, where `z` is the
/// result. All three are conjugated.
static Tensor binaryGradient(BinaryKind kind, bool isLeft, Tensor x, Tensor y,
                             Tensor z, Tensor g) {
  using enum BinaryKind;
  switch (kind) {
  case Add:
    return g;
  case Sub:
    return isLeft ? g : -g;
  case Mul:
    return g * (isLeft ? y : x);
  case Div:
    return isLeft ? g / y : -g * (z / y);
  case Rem:
    return isLeft ? g : g * roundEven((z - x) / y);
  case Pow: {
    if (isLeft)
      return g * y * pow(x, y - 1);
    Tensor hasLogarithm = x.isComplex() ? x != 0 : x > 0;
    return g * z * log(select(hasLogarithm, x, 1));
  }
  case Max:
  case Min: {
    Tensor takesLeft = kind == Max ? x >= y : x <= y;
    return isLeft ? select(takesLeft, g, 0) : select(takesLeft, 0, g);
  }
  case Atan2: {
    Tensor scaled = g / (x * x + y * y);
    return scaled * (isLeft ? y : -x);
  }
  case Complex:
    return isLeft ? real(g) : imag(g);
  case And:
  case Or:
  case Xor:
  case Shl:
  case Shr:
  case MulHi:
    break;
  }
  llvm_unreachable("not a function of floats");
}

static void backpropagate(BinaryOp op, ReverseSweep &sweep) {
  Tensor g = sweep.getGradient(op);
  auto get = [&](Value value) { return conj(sweep.get(value, g.shape())); };
  Tensor x = get(op.getLhs()), y = get(op.getRhs()), z = get(op);
  for (bool isLeft : {true, false})
    sweep.accumulate(isLeft ? op.getLhs() : op.getRhs(), [&] {
      return binaryGradient(op.getKind(), isLeft, x, y, z, g);
    });
}

static void backpropagate(SelectOp op, ReverseSweep &sweep) {
  Tensor g = sweep.getGradient(op);
  Tensor condition = sweep.get(op.getCondition(), g.shape());
  sweep.accumulate(op.getOnTrue(), [&] { return select(condition, g, 0); });
  sweep.accumulate(op.getOnFalse(), [&] { return select(condition, 0, g); });
}

static void backpropagate(ConvertOp op, ReverseSweep &sweep) {
  sweep.accumulate(op.getInput(), [&] {
    return convert(sweep.getGradient(op),
                   op.getInput().getType().getElementType());
  });
}

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

static void backpropagate(BroadcastOp op, ReverseSweep &sweep) {
  Axes repeated = llvm::to_vector(llvm::seq(op.getType().getRank()));
  for (auto [axis, size] :
       llvm::zip_equal(op.getAxes(), op.getInput().getType().getShape()))
    if (size != 1)
      llvm::erase(repeated, axis);
  sweep.accumulate(op.getInput(), [&] {
    Tensor sums = reduce(Combiner::Add, sweep.getGradient(op), repeated);
    return reshapeUnchecked(sums, sweep.getShape(op.getInput()));
  });
}

static void backpropagate(ReshapeOp op, ReverseSweep &sweep) {
  sweep.accumulate(op.getInput(), [&] {
    Tensor g = sweep.getGradient(op);
    return reshapeUnchecked(g, sweep.getShape(op.getInput()));
  });
}

static void backpropagate(TransposeOp op, ReverseSweep &sweep) {
  sweep.accumulate(op.getInput(), [&] {
    return transpose(sweep.getGradient(op),
                     invertPermutationVector(op.getPermutation()));
  });
}

/// Whether a slice is likely to be one of many: a row that a loop reads, or a
/// part of an unpacked tensor. Padding each would take quadratic time.
static bool isSmallPart(ShapeRef offsets, ShapeRef part, ShapeRef whole) {
  constexpr int64_t kMaxPaddedParts = 4;
  return !getConstants(offsets) ||
         llvm::any_of(llvm::zip_equal(part, whole), [](auto sizes) {
           auto [size, limit] = sizes;
           return size.isConstant() && !size.is(limit) &&
                  !(size * kMaxPaddedParts >= limit).isTrue();
         });
}

static void backpropagate(SliceOp op, ReverseSweep &sweep) {
  Value input = op.getInput();
  Tensor g = sweep.getGradient(op);
  Shape shape = sweep.getShape(input);
  Shape offsets = sweep.getIndices(op.getOffsets());
  Shape strides = sweep.getIndices(op.getStrides());
  if (!sameShape(strides, Shape(strides.size(), 1)).isTrue() ||
      !isSmallPart(offsets, g.shape(), shape))
    return sweep.accumulate(
        input, [&] { return sliceGradient(g, shape, offsets, strides); });
  Tensor total = sweep.getGradient(input);
  if (sweep.hasGradient(input))
    g = slice(total, offsets, g.shape()) + g;
  sweep.setGradient(input, updateSlice(total, g, offsets));
}

static void backpropagate(PadOp op, ReverseSweep &sweep) {
  TensorBuilder &b = sweep.getBuilder();
  Tensor g = sweep.getGradient(op);
  Shape shape = sweep.getShape(op.getInput());
  Shape offsets = sweep.getIndices(op.getOffsets());
  sweep.accumulate(op.getInput(), [&] {
    return padTo(g, llvm::map_to_vector(offsets, std::negate<>()), shape);
  });
  sweep.accumulate(op.getValue(), [&] {
    Tensor isInput = padTo(b.full(shape, 1, b.boolType()), offsets, g.shape());
    return reduceAll(Combiner::Add, select(isInput, 0, g));
  });
}

static void backpropagate(ConcatOp op, ReverseSweep &sweep) {
  Tensor g = sweep.getGradient(op);
  Dim offset = 0;
  for (Value input : op.getInputs()) {
    Dim size = sweep.getShape(input)[op.getAxis()];
    sweep.accumulate(input,
                     [&] { return sliceAxis(g, op.getAxis(), offset, size); });
    offset += size;
  }
}

static void backpropagate(UpdateSliceOp op, ReverseSweep &sweep) {
  Tensor g = sweep.getGradient(op);
  Shape shape = sweep.getShape(op.getUpdate());
  Shape offsets = sweep.getIndices(op.getOffsets());
  sweep.accumulate(op.getUpdate(), [&] { return slice(g, offsets, shape); });
  sweep.accumulate(op.getInput(), [&] {
    return updateSlice(g, sweep.getBuilder().zeros(shape, g.type()), offsets);
  });
}

static TensorList getAll(ReverseSweep &sweep, ValueRange values,
                         ShapeRef shape) {
  return llvm::map_to_vector<2>(
      values, [&](Value value) { return sweep.get(value, shape); });
}

static void backpropagate(GatherOp op, ReverseSweep &sweep) {
  Value input = op.getInput();
  Tensor g = sweep.getGradient(op), total = sweep.getGradient(input);
  TensorList indices = getAll(sweep, op.getIndices(), g.shape());
  // Converting a gradient that a loop carries would cost its whole size.
  if (!sweep.hasGradient(input))
    total = widen(total);
  total = scatter(Combiner::Add, total, indices, convert(g, total.type()));
  sweep.setGradient(input, convert(total, g.type()));
}

namespace {
/// Products, in a form that tells what one is without any of its factors.
struct Products {
  /// `combine` reduces a function of each factor to a value for each product.
  Products(Tensor gradient,
           function_ref<Tensor(Combiner, function_ref<Tensor(Tensor)>)> combine)
      : zeros(combine(Combiner::Add, countZero)),
        scaled(gradient * conj(combine(Combiner::Mul, skipZero))) {}

  static Tensor countZero(Tensor x) {
    return convert(x == 0, x.builder().i64());
  }
  static Tensor skipZero(Tensor x) { return select(x == 0, 1, x); }

  /// Returns the gradient for factors `x` of the products at `indices`.
  Tensor getGradient(Tensor x, ArrayRef<Tensor> indices) const {
    Tensor isOnlyZero = gather(zeros, indices) == countZero(x);
    Tensor share = gather(scaled, indices);
    return select(isOnlyZero, share / conj(skipZero(x)), 0);
  }

  Tensor zeros, scaled;
};
} // namespace

static void backpropagate(ScatterOp op, ReverseSweep &sweep) {
  TensorBuilder &b = sweep.getBuilder();
  Tensor g = sweep.getGradient(op);
  Tensor x = sweep.get(op.getInput(), g.shape());
  Tensor updates = sweep.get(op.getUpdates());
  TensorList indices = getAll(sweep, op.getIndices(), updates.shape());
  auto accumulate = [&](function_ref<Tensor()> forUpdates,
                        function_ref<Tensor()> forInput) {
    sweep.accumulate(op.getUpdates(), forUpdates);
    sweep.accumulate(op.getInput(), forInput);
  };

  switch (op.getCombiner()) {
  case Combiner::Add:
    return accumulate([&] { return gather(g, indices); }, [&] { return g; });
  case Combiner::Last:
    // An update that a later one overwrites gets the gradient too.
    return accumulate([&] { return gather(g, indices); },
                      [&] {
                        return scatter(Combiner::Last, g, indices,
                                       b.zeros(updates.shape(), g.type()));
                      });
  case Combiner::Mul: {
    Products products(g, [&](Combiner combiner, auto function) {
      Tensor first = function(x);
      return scatter(combiner, first, indices, function(updates));
    });
    return accumulate(
        [&] { return products.getGradient(updates, indices); },
        [&] { return products.getGradient(x, b.iotas(x.shape())); });
  }
  case Combiner::Max:
  case Combiner::Min: {
    Tensor y = sweep.get(op, g.shape());
    Tensor inputWins = x == y, updateWins = updates == gather(y, indices);
    Tensor share = g / scatter(Combiner::Add, asNumber(inputWins, g), indices,
                               asNumber(updateWins, g));
    return accumulate(
        [&] { return select(updateWins, gather(share, indices), 0); },
        [&] { return select(inputWins, share, 0); });
  }
  }
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// Returns, for each element, the product of the others along `axes`.
static Tensor multiplyOthers(Tensor x, ArrayRef<int64_t> kept,
                             ArrayRef<int64_t> axes) {
  Axes order(kept);
  order.append(axes.begin(), axes.end());
  Tensor moved = transpose(widen(x), order);
  Tensor rows = reshape(moved, {product(moved.shape().take_front(kept.size())),
                                product(moved.shape().take_back(axes.size()))});
  auto multiplyEarlier = [](Tensor factors) {
    return scan(Combiner::Mul, pad(factors, {0, 1}, {0, -1}, 1), 1);
  };
  Tensor before = multiplyEarlier(rows);
  Tensor others = before * reverse(multiplyEarlier(reverse(rows, 1)), 1);
  return convert(
      transpose(reshape(others, moved.shape()), invertPermutationVector(order)),
      x.type());
}

static void backpropagate(ReduceOp op, ReverseSweep &sweep) {
  Tensor x = sweep.get(op.getInput());
  Axes kept = llvm::filter_to_vector(llvm::seq(x.rank()), [&](int64_t axis) {
    return !llvm::is_contained(op.getAxes(), axis);
  });
  auto shape = llvm::map_to_vector(kept, [&](int64_t i) { return x.dim(i); });
  auto repeat = [&](Tensor y) { return broadcastInDims(y, x.shape(), kept); };
  Tensor g = withShape(sweep.getGradient(op), shape);
  sweep.accumulate(op.getInput(), [&] {
    if (op.getCombiner() == Combiner::Add)
      return repeat(g);
    if (op.getCombiner() == Combiner::Mul) {
      Tensor others = conj(multiplyOthers(x, kept, op.getAxes()));
      return repeat(g) * others;
    }
    // Equal extrema share the gradient.
    Tensor wins = asNumber(x == repeat(sweep.get(op, shape)), g);
    return wins * repeat(g / reduce(Combiner::Add, wins, op.getAxes()));
  });
}

static void backpropagate(ScanOp op, ReverseSweep &sweep) {
  TensorBuilder &b = sweep.getBuilder();
  int64_t axis = op.getAxis();
  Tensor g = sweep.getGradient(op);
  Tensor x = sweep.get(op.getInput(), g.shape()), y = sweep.get(op, g.shape());
  auto sumLater = [&](Tensor terms) {
    return reverse(scan(Combiner::Add, reverse(terms, axis), axis), axis);
  };
  sweep.accumulate(op.getInput(), [&] {
    if (op.getCombiner() == Combiner::Add)
      return sumLater(g);
    if (op.getCombiner() == Combiner::Mul) {
      // A factor of zero gets no gradient.
      Tensor sums = sumLater(g * conj(y));
      return select(x == 0, 0, sums / conj(Products::skipZero(x)));
    }
    TensorList sources = b.iotas(g.shape());
    sources[axis] = scan(Combiner::Max, select(x == y, sources[axis], 0), axis);
    return scatter(Combiner::Add, b.zeros(g.shape(), g.type()), sources, g);
  });
}

static void backpropagate(WindowOp op, ReverseSweep &sweep) {
  Tensor g = sweep.getGradient(op), x = sweep.get(op.getInput());
  Sliding sliding{toShape(op.getWindow()), toShape(op.getStrides()),
                  toShape(op.getDilations())};
  sweep.accumulate(op.getInput(), [&] {
    if (op.getCombiner() == Combiner::Add)
      return windowSumGradient(g, x.shape(), sliding);
    if (op.getCombiner() != Combiner::Mul)
      return windowExtremumGradient(g, x, sweep.get(op, g.shape()), sliding,
                                    Shape(x.rank(), 0));
    Products products(g, [&](Combiner combiner, auto function) {
      return withShape(window(combiner, function(x), op.getWindow(),
                              op.getStrides(), op.getDilations()),
                       g.shape());
    });
    return sumOverWindows(sweep.getBuilder(), x.shape(), sliding,
                          [&](ArrayRef<Tensor> indices, Tensor) {
                            return products.getGradient(x, indices);
                          });
  });
}

/// Products get narrow operands only after gradients have been taken.
static bool refuseNarrowOperands(Operation *op, ReverseSweep &sweep) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (getElementTypeOrSelf(op->getOperand(0)) == type &&
      getElementTypeOrSelf(op->getOperand(1)) == type)
    return false;
  sweep.getBuilder().unsupported(
      "a product of narrow operands has no gradient");
  return true;
}

static void backpropagate(ContractOp op, ReverseSweep &sweep) {
  if (refuseNarrowOperands(op, sweep))
    return;
  Tensor g = sweep.getGradient(op);
  auto accumulate = [&](Value own, ArrayRef<int64_t> ownLabels, Value other,
                        ArrayRef<int64_t> otherLabels) {
    // The operand's axes become the result's, and the rest are summed over.
    int64_t rank = ownLabels.size();
    auto relabel = [&](auto labels) {
      return llvm::map_to_vector(labels, [&](int64_t label) -> int64_t {
        int64_t axis = llvm::find(ownLabels, label) - ownLabels.begin();
        return axis < rank ? axis : rank + label;
      });
    };
    sweep.accumulate(own, [&] {
      Shape shape = sweep.getShape(other);
      for (auto [size, label] : llvm::zip_equal(shape, otherLabels))
        size = label < g.rank() ? g.dim(label) : size;
      return contract(g, relabel(llvm::seq(g.rank())),
                      conj(sweep.get(other, shape)), relabel(otherLabels),
                      rank);
    });
  };
  accumulate(op.getLhs(), op.getLhsLabels(), op.getRhs(), op.getRhsLabels());
  accumulate(op.getRhs(), op.getRhsLabels(), op.getLhs(), op.getLhsLabels());
}

/// Returns the op that puts zeros around the spatial axes of the input of
/// `op`, or null.
static PadOp matchZeroPadding(ConvolutionOp op) {
  auto pad = op.getLhs().getDefiningOp<PadOp>();
  auto keeps = [&](int64_t axis) {
    return isZeroInteger(pad.getOffsets()[axis]) &&
           haveSameSize(pad, axis, pad.getInput(), axis);
  };
  bool matches = pad && pad->getBlock() == op->getBlock() &&
                 matchUniform(pad.getValue()) == 0 && keeps(0) &&
                 keeps(pad.getType().getRank() - 1);
  return matches ? pad : nullptr;
}

static void backpropagate(ConvolutionOp op, ReverseSweep &sweep) {
  if (refuseNarrowOperands(op, sweep))
    return;
  Value input = op.getLhs();
  ConvolutionSpec spec{Shape(op.getStrides().size(), 0), Axes(op.getStrides()),
                       Axes(op.getDilations()), int64_t(op.getGroups())};
  // This saves computing a gradient for the padding.
  if (PadOp pad = matchZeroPadding(op)) {
    input = pad.getInput();
    spec.lowPadding =
        sweep.getIndices(pad.getOffsets().drop_front().drop_back());
  }
  Tensor g = sweep.getGradient(op);
  Tensor x = sweep.get(input), filter = sweep.get(op.getRhs());
  sweep.accumulate(input, [&] {
    return convolutionInputGradient(g, conj(filter), x.shape(), spec);
  });
  sweep.accumulate(op.getRhs(), [&] {
    return convolutionFilterGradient(g, conj(x), filter.shape(), spec);
  });
}

template <typename... OpTys>
static void attachModels(MLIRContext &context) {
  (GradientModel<OpTys, backpropagate>::attach(context), ...);
}

void prim::attachPrimitiveGradients(MLIRContext &context) {
  GradientModel<CustomGradientOp, backpropagate, getSources>::attach(context);
  GradientModel<UnaryOp, backpropagate, getSources>::attach(context);
  attachModels<WatchOp, NoGradientOp, BinaryOp, SelectOp, ConvertOp,
               BroadcastOp, ReshapeOp, TransposeOp, SliceOp, PadOp, ConcatOp,
               UpdateSliceOp, GatherOp, ScatterOp, ReduceOp, ScanOp, WindowOp,
               ContractOp, ConvolutionOp>(context);
}
