//===- Verifiers.cpp - Verifiers of the primitives ------------------------===//
//
// A dynamic size fits any other: the checks before an op answer for those.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Dialect/Prim/GradientOps.h"
#include "TFImport/Dialect/Prim/PrimOps.h"
#include "TFImport/Support/NumberTypes.h"
#include "TFImport/Support/RuntimeFunctions.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp::prim;

static constexpr int64_t kDynamic = ShapedType::kDynamic;

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

static bool isCompatible(int64_t lhs, int64_t rhs) {
  return lhs == kDynamic || rhs == kDynamic || lhs == rhs;
}

static LogicalResult verifyCount(Operation *op, StringRef what, size_t found,
                                 size_t expected) {
  if (found == expected)
    return success();
  return op->emitOpError() << "expects " << expected << ' ' << what
                           << ", but has " << found;
}

static LogicalResult verifySizes(Operation *op, ValueRange sizes) {
  size_t expected = 0;
  for (Type type : op->getResultTypes())
    expected += cast<ShapedType>(type).getNumDynamicDims();
  return verifyCount(op, "dynamic sizes", sizes.size(), expected);
}

static LogicalResult verifyShape(Operation *op, StringRef what, Value tensor,
                                 ArrayRef<int64_t> expected) {
  if (succeeded(verifyCompatibleShape(getShape(tensor), expected)))
    return success();
  return op->emitOpError() << "expects " << what << " like "
                           << cast<ShapedType>(tensor.getType()).clone(expected)
                           << ", but has " << tensor.getType();
}

static LogicalResult verifyResultShape(Operation *op,
                                       ArrayRef<int64_t> expected) {
  return verifyShape(op, "a result", op->getResult(0), expected);
}

static LogicalResult verifyRank(Operation *op, StringRef what, Value tensor,
                                size_t rank) {
  return verifyShape(op, what, tensor, SmallVector<int64_t>(rank, kDynamic));
}

static LogicalResult verifyAxis(Operation *op, int64_t axis, int64_t rank) {
  if (axis >= 0 && axis < rank)
    return success();
  return op->emitOpError() << "has axis " << axis
                           << ", which is out of range for rank " << rank;
}

static LogicalResult verifyDistinctAxes(Operation *op, ArrayRef<int64_t> axes,
                                        int64_t rank) {
  for (auto [position, axis] : llvm::enumerate(axes)) {
    if (failed(verifyAxis(op, axis, rank)))
      return failure();
    if (llvm::is_contained(axes.take_front(position), axis))
      return op->emitOpError() << "repeats axis " << axis;
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Sources and sizes
//===----------------------------------------------------------------------===//

LogicalResult IotaOp::verify() {
  return success(succeeded(verifyAxis(*this, getAxis(), getType().getRank())) &&
                 succeeded(verifySizes(*this, getSizes())));
}

LogicalResult DimOp::verify() {
  return verifyAxis(*this, getAxis(), getInput().getType().getRank());
}

LogicalResult FromIndicesOp::verify() {
  return verifyCount(*this, "elements", getElements().size(),
                     getType().getNumElements());
}

LogicalResult CallOp::verify() {
  SmallVector<RuntimeTensor> tensors;
  for (Value value :
       llvm::concat<Value>(getInputs(), ValueRange(getOutputs()))) {
    auto type = cast<RankedTensorType>(value.getType());
    auto dataType = getNumberDataType(type.getElementType());
    if (!dataType)
      return emitOpError("cannot pass ") << type << " to the runtime";
    tensors.push_back({*dataType, type.getRank()});
  }
  if (failed(verifySizes(*this, getSizes())))
    return failure();
  return verifyRuntimeCall(*this, getCallee(), tensors, getNumResults());
}

//===----------------------------------------------------------------------===//
// Elementwise
//===----------------------------------------------------------------------===//

static bool isBool(Type type) { return type.isInteger(1); }

static bool accepts(UnaryKind kind, Type type) {
  switch (kind) {
  case UnaryKind::Neg:
  case UnaryKind::Abs:
    return !isBool(type);
  case UnaryKind::Not:
    return isa<IntegerType>(type);
  case UnaryKind::Real:
  case UnaryKind::Imag:
    return isa<ComplexType>(type);
  case UnaryKind::Floor:
  case UnaryKind::Ceil:
  case UnaryKind::RoundEven:
  case UnaryKind::Erf:
  case UnaryKind::Erfc:
  case UnaryKind::Lgamma:
    return isa<FloatType>(type);
  default:
    return isa<FloatType, ComplexType>(type);
  }
}

static bool accepts(BinaryKind kind, Type type) {
  switch (kind) {
  case BinaryKind::Add:
  case BinaryKind::Mul:
    return true;
  case BinaryKind::Sub:
  case BinaryKind::Div:
  case BinaryKind::Pow:
    return !isBool(type);
  case BinaryKind::Rem:
    return !isBool(type) && !isa<ComplexType>(type);
  case BinaryKind::Max:
  case BinaryKind::Min:
    return !isa<ComplexType>(type);
  case BinaryKind::And:
  case BinaryKind::Or:
  case BinaryKind::Xor:
    return isa<IntegerType>(type);
  case BinaryKind::Shl:
  case BinaryKind::Shr:
    return isa<IntegerType>(type) && !isBool(type);
  case BinaryKind::MulHi:
    return type.isSignlessInteger(32);
  case BinaryKind::Atan2:
    return isa<FloatType>(type);
  case BinaryKind::Complex:
    return type.isF32() || type.isF64();
  }
  llvm_unreachable("not a binary kind");
}

template <typename Kind>
static LogicalResult emitUndefined(Operation *op, Kind kind, Type type) {
  return op->emitOpError() << "has no '" << stringifyEnum(kind) << "' of "
                           << type;
}

static LogicalResult verifyResultElement(Operation *op, Type expected) {
  Type found = getElementTypeOrSelf(op->getResult(0));
  if (found == expected)
    return success();
  return op->emitOpError() << "expects a result of " << expected
                           << ", but has one of " << found;
}

LogicalResult UnaryOp::verify() {
  Type type = getElementTypeOrSelf(getInput());
  if (!accepts(getKind(), type))
    return emitUndefined(*this, getKind(), type);
  auto complex = dyn_cast<ComplexType>(type);
  bool givesPart =
      complex &&
      llvm::is_contained({UnaryKind::Abs, UnaryKind::Real, UnaryKind::Imag},
                         getKind());
  return verifyResultElement(*this,
                             givesPart ? complex.getElementType() : type);
}

LogicalResult BinaryOp::verify() {
  Type type = getElementTypeOrSelf(getLhs());
  if (!accepts(getKind(), type))
    return emitUndefined(*this, getKind(), type);
  if (getKind() == BinaryKind::Complex)
    type = ComplexType::get(type);
  return verifyResultElement(*this, type);
}

LogicalResult CompareOp::verify() {
  Type type = getElementTypeOrSelf(getLhs());
  bool orders =
      getPredicate() != Predicate::EQ && getPredicate() != Predicate::NE;
  if (orders && isa<ComplexType>(type))
    return emitUndefined(*this, getPredicate(), type);
  return success();
}

LogicalResult RangeOp::verify() {
  ArrayRef<float> min = getMin().value_or(ArrayRef<float>());
  ArrayRef<float> max = getMax().value_or(ArrayRef<float>());
  if (failed(verifyCount(*this, "maxima", max.size(), min.size())))
    return failure();
  ArrayRef<int64_t> shape = getType().getShape();
  if ((getMin() || getMax()) && min.size() != 1 &&
      (min.empty() || shape.empty() || shape.back() != std::ssize(min)))
    return emitOpError("expects one range, or one for each channel");
  for (auto [low, high] : llvm::zip_equal(min, max))
    if (!std::isfinite(low) || !std::isfinite(high) || low > high)
      return emitOpError("expects finite bounds, in ascending order");
  if (getMean() && (getMean()->size() != min.size() ||
                    !llvm::all_of(*getMean(), [](float mean) {
                      return std::isfinite(mean);
                    })))
    return emitOpError("expects a finite mean for each range");
  if (!getStep())
    return getUnrounded() ? emitOpError("expects a step to round to")
                          : success();
  float step = getStep()->convertToFloat();
  if (min.size() != 1 || !std::isnormal(step) || step < 0 || min[0] > 0 ||
      max[0] < 0)
    return emitOpError("expects a positive step, and one range that holds 0");
  double steps = std::round(max[0] / step) - std::round(min[0] / step);
  if (steps > 255 || (getUnrounded() && steps < 255))
    return emitOpError("cannot have more than 255 steps, or fewer if it says "
                       "what was rounded");
  return success();
}

LogicalResult BitcastOp::verify() {
  Type from = getElementTypeOrSelf(getInput());
  Type to = getType().getElementType();
  if (from.isIntOrFloat() && to.isIntOrFloat() &&
      from.getIntOrFloatBitWidth() == to.getIntOrFloatBitWidth())
    return success();
  return emitOpError() << "expects real types of one width, but has " << from
                       << " and " << to;
}

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

LogicalResult BroadcastOp::verify() {
  ArrayRef<int64_t> input = getShape(getInput());
  if (failed(verifyCount(*this, "axes", getAxes().size(), input.size())) ||
      failed(verifyDistinctAxes(*this, getAxes(), getType().getRank())) ||
      failed(verifySizes(*this, getSizes())))
    return failure();
  if (!llvm::is_sorted(getAxes()))
    return emitOpError("expects increasing axes");
  SmallVector<int64_t> expected(getType().getShape());
  for (auto [axis, size] : llvm::zip(getAxes(), input))
    if (size != 1)
      expected[axis] = size;
  return verifyResultShape(*this, expected);
}

LogicalResult ReshapeOp::verify() {
  RankedTensorType input = getInput().getType();
  if (input.hasStaticShape() && getType().hasStaticShape() &&
      failed(verifyCount(*this, "elements in its result",
                         getType().getNumElements(), input.getNumElements())))
    return failure();
  return verifySizes(*this, getSizes());
}

LogicalResult TransposeOp::verify() {
  ArrayRef<int64_t> input = getShape(getInput());
  ArrayRef<int64_t> permutation = getPermutation();
  if (failed(verifyCount(*this, "axes", permutation.size(), input.size())) ||
      failed(verifyDistinctAxes(*this, permutation, input.size())))
    return failure();
  return verifyResultShape(*this, applyPermutation(input, permutation));
}

LogicalResult SliceOp::verify() {
  size_t rank = getInput().getType().getRank();
  return success(
      succeeded(verifyRank(*this, "a result", getResult(), rank)) &&
      succeeded(verifyCount(*this, "offsets", getOffsets().size(), rank)) &&
      succeeded(verifyCount(*this, "strides", getStrides().size(), rank)) &&
      succeeded(verifySizes(*this, getSizes())));
}

LogicalResult PadOp::verify() {
  size_t rank = getInput().getType().getRank();
  return success(
      succeeded(verifyRank(*this, "a result", getResult(), rank)) &&
      succeeded(verifyCount(*this, "offsets", getOffsets().size(), rank)) &&
      succeeded(verifySizes(*this, getSizes())));
}

LogicalResult ConcatOp::verify() {
  int64_t axis = getAxis();
  if (failed(verifyAxis(*this, axis, getType().getRank())))
    return failure();
  SmallVector<int64_t> expected(getType().getShape());
  expected[axis] = kDynamic;
  int64_t total = 0;
  for (Value input : getInputs()) {
    if (failed(verifyShape(*this, "an input", input, expected)))
      return failure();
    int64_t size = getShape(input)[axis];
    total = size == kDynamic || total == kDynamic ? kDynamic : total + size;
  }
  expected[axis] = total;
  return verifyResultShape(*this, expected);
}

LogicalResult UpdateSliceOp::verify() {
  size_t rank = getType().getRank();
  return success(
      succeeded(verifyRank(*this, "an update", getUpdate(), rank)) &&
      succeeded(verifyCount(*this, "offsets", getOffsets().size(), rank)));
}

/// Checks for a tensor of indices into each axis of `input`, shaped as `like`.
static LogicalResult verifyIndices(Operation *op, Value input,
                                   ValueRange indices, Value like) {
  if (failed(verifyCount(op, "tensors of indices", indices.size(),
                         getShape(input).size())))
    return failure();
  return success(llvm::all_of(indices, [&](Value index) {
    return succeeded(verifyShape(op, "indices", index, getShape(like)));
  }));
}

LogicalResult GatherOp::verify() {
  if (getIndices().empty() && !getType().hasStaticShape())
    return emitOpError("has no indices to take its dynamic sizes from");
  return verifyIndices(*this, getInput(), getIndices(), getResult());
}

static LogicalResult verifyCombiner(Operation *op, Combiner combiner) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (combiner == Combiner::Last && !isa<ScatterOp>(op))
    return op->emitOpError("cannot combine by 'last', which has no identity");
  if ((combiner == Combiner::Max || combiner == Combiner::Min) &&
      isa<ComplexType>(type))
    return emitUndefined(op, combiner, type);
  return success();
}

LogicalResult ScatterOp::verify() {
  return success(
      succeeded(verifyCombiner(*this, getCombiner())) &&
      succeeded(verifyIndices(*this, getInput(), getIndices(), getUpdates())));
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

LogicalResult ReduceOp::verify() {
  ArrayRef<int64_t> input = getShape(getInput());
  if (failed(verifyCombiner(*this, getCombiner())) ||
      failed(verifyDistinctAxes(*this, getAxes(), input.size())))
    return failure();
  SmallVector<int64_t> expected;
  for (auto [axis, size] : llvm::enumerate(input))
    if (!llvm::is_contained(getAxes(), axis))
      expected.push_back(size);
  return verifyResultShape(*this, expected);
}

LogicalResult ScanOp::verify() {
  return success(succeeded(verifyCombiner(*this, getCombiner())) &&
                 succeeded(verifyAxis(*this, getAxis(), getType().getRank())));
}

/// Checks that the windows of all the `output` positions lie within `input`.
static LogicalResult verifyWindows(Operation *op, ArrayRef<int64_t> input,
                                   ArrayRef<int64_t> output,
                                   ArrayRef<int64_t> window,
                                   ArrayRef<int64_t> strides,
                                   ArrayRef<int64_t> dilations) {
  if (failed(verifyCount(op, "window sizes", window.size(), input.size())) ||
      failed(verifyCount(op, "strides", strides.size(), input.size())) ||
      failed(verifyCount(op, "dilations", dilations.size(), input.size())))
    return failure();
  for (auto [available, count, size, stride, dilation] :
       llvm::zip_equal(input, output, window, strides, dilations)) {
    if (stride < 1 || dilation < 1)
      return op->emitOpError("expects positive strides and dilations");
    if (available == kDynamic || count < 1 || size < 1)
      continue;
    int64_t needed = (count - 1) * stride + (size - 1) * dilation + 1;
    if (needed > available)
      return op->emitOpError() << "has windows over " << needed
                               << " elements of an axis of " << available;
  }
  return success();
}

LogicalResult WindowOp::verify() {
  ArrayRef<int64_t> input = getShape(getInput());
  if (llvm::any_of(getWindow(), [](int64_t size) { return size < 1; }))
    return emitOpError("expects positive window sizes");
  if (failed(verifyCombiner(*this, getCombiner())) ||
      failed(verifyRank(*this, "a result", getResult(), input.size())) ||
      failed(verifySizes(*this, getSizes())) ||
      failed(verifyWindows(*this, input, getType().getShape(), getWindow(),
                           getStrides(), getDilations())))
    return failure();
  SmallVector<int64_t> expected(input);
  for (auto [size, window, stride] :
       llvm::zip(expected, getWindow(), getStrides()))
    if (window != 1 || stride != 1)
      size = kDynamic;
  return verifyResultShape(*this, expected);
}

/// Checks that each operand of a product has its type, or can be widened to it.
static LogicalResult verifyFactorTypes(Operation *op) {
  Type sum = getElementTypeOrSelf(op->getResult(0));
  for (Value operand : op->getOperands().take_front(2)) {
    Type type = getElementTypeOrSelf(operand);
    bool isNarrower = sum.isF32()
                          ? type.isF16() || type.isBF16()
                          : sum.isSignlessInteger(32) && type.isInteger(8);
    if (type != sum && !isNarrower)
      return op->emitOpError()
             << "cannot sum products of " << type << " as " << sum;
  }
  return success();
}

LogicalResult ContractOp::verify() {
  if (failed(verifyFactorTypes(*this)))
    return failure();
  int64_t rank = getType().getRank();
  llvm::SmallDenseMap<int64_t, int64_t> sizes;
  for (auto [operand, labels, others] :
       {std::tuple(getLhs(), getLhsLabels(), getRhsLabels()),
        std::tuple(getRhs(), getRhsLabels(), getLhsLabels())}) {
    ArrayRef<int64_t> shape = getShape(operand);
    if (failed(verifyCount(*this, "labels", labels.size(), shape.size())))
      return failure();
    for (auto [label, size] : llvm::zip(labels, shape)) {
      if (label < 0 || llvm::count(labels, label) > 1)
        return emitOpError() << "has the negative or repeated label " << label;
      if (label >= rank && !llvm::is_contained(others, label))
        return emitOpError()
               << "sums over label " << label << ", which only one operand has";
      int64_t &known = sizes.try_emplace(label, size).first->second;
      if (!isCompatible(known, size))
        return emitOpError() << "has the sizes " << known << " and " << size
                             << " for label " << label;
      known = std::max(known, size);
    }
  }
  SmallVector<int64_t> expected;
  for (int64_t label : llvm::seq(rank)) {
    if (!sizes.contains(label))
      return emitOpError() << "has label " << label << " on neither operand";
    expected.push_back(sizes[label]);
  }
  return verifyResultShape(*this, expected);
}

LogicalResult ConvolutionOp::verify() {
  size_t spatial = getStrides().size();
  if (failed(verifyFactorTypes(*this)) ||
      failed(verifyRank(*this, "an input", getLhs(), spatial + 2)) ||
      failed(verifyRank(*this, "a filter", getRhs(), spatial + 2)) ||
      failed(verifySizes(*this, getSizes())))
    return failure();
  ArrayRef<int64_t> input = getShape(getLhs());
  ArrayRef<int64_t> filter = getShape(getRhs());
  int64_t groups = getGroups();
  if (filter[spatial] != kDynamic &&
      !isCompatible(input.back(), groups * filter[spatial]))
    return emitOpError() << "expects " << groups * filter[spatial]
                         << " input channels, but has " << input.back();
  for (int64_t channels :
       {input.back(), filter.back(), getType().getShape().back()})
    if (channels != kDynamic && channels % groups != 0)
      return emitOpError() << "cannot split " << channels << " channels into "
                           << groups << " groups";
  SmallVector<int64_t> expected(spatial + 2, kDynamic);
  expected.front() = input.front();
  expected.back() = filter.back();
  if (failed(verifyResultShape(*this, expected)))
    return failure();
  return verifyWindows(
      *this, input.slice(1, spatial), getType().getShape().slice(1, spatial),
      filter.take_front(spatial), getStrides(), getDilations());
}

LogicalResult CustomGradientOp::verifyRegions() {
  SmallVector<Type> arguments(getResultTypes());
  llvm::append_range(arguments, getResultTypes());
  if (!llvm::equal(getBody()->getArgumentTypes(), arguments))
    return emitOpError("expects its rule to take its results, and then their "
                       "gradients");
  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield || !llvm::equal(yield.getOperandTypes(), getInputs().getTypes()))
    return emitOpError("expects its rule to yield a gradient like each input");
  return success();
}
