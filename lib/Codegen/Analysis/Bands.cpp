//===- Bands.cpp - Which rows of an image a layer reads -------------------===//

#include "TFImport/Codegen/Analysis/Bands.h"

#include "TFImport/Codegen/Analysis/LinalgForms.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tfimp;

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

bool tfimp::isStaticImage(Value tensor) {
  ArrayRef<int64_t> shape = getShape(tensor);
  Type type = getElementTypeOrSelf(tensor);
  return shape.size() == 4 && type.isIntOrFloat() && !type.isInteger(1) &&
         llvm::all_of(shape.drop_front(),
                      [](int64_t size) { return size > 0; });
}

/// Tells whether a reshape between the two would keep each row together.
static bool haveSameRows(Value x, Value y) {
  ArrayRef<int64_t> first = getShape(x), second = getShape(y);
  return first.size() > 2 && second.size() > 2 && first[1] == second[1] &&
         ShapedType::isStaticShape(first.drop_front()) &&
         ShapedType::isStaticShape(second.drop_front()) &&
         ShapedType::getNumElements(first.drop_front()) ==
             ShapedType::getNumElements(second.drop_front());
}

/// Tells whether `expr` is a sum of loops with factors that are not negative.
static bool isRising(AffineExpr expr) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary) {
    auto constant = dyn_cast<AffineConstantExpr>(expr);
    return !constant || constant.getValue() >= 0;
  }
  return expr.isPureAffine() &&
         (expr.getKind() == AffineExprKind::Add ||
          expr.getKind() == AffineExprKind::Mul) &&
         isRising(binary.getLHS()) && isRising(binary.getRHS());
}

static std::optional<Band> findBand(linalg::GenericOp op, OpOperand &use) {
  AffineMap map = op.getMatchingIndexingMap(&use);
  AffineMap resultMap = op.getIndexingMapsArray().back();
  if (op->getNumResults() != 1 || map.getNumResults() < 2 ||
      resultMap.getNumResults() < 2 || !resultMap.isProjectedPermutation() ||
      (map.getResult(0) != resultMap.getResult(0) &&
       getShape(op->getResult(0))[0] != 1) ||
      (getShape(use.get())[0] == 1) != (getShape(op->getResult(0))[0] == 1) ||
      !isRising(map.getResult(1)))
    return std::nullopt;

  AffineMap rowMap = map.getSubMap(1);
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  SmallVector<int64_t> first(sizes.size()), next = first, last = first;
  unsigned rowLoop = resultMap.getDimPosition(1);
  next[rowLoop] = 1;
  for (auto [loop, size] : llvm::enumerate(sizes)) {
    if (loop == rowLoop || !rowMap.isFunctionOfDim(loop))
      continue;
    if (size <= 0)
      return std::nullopt;
    last[loop] = size - 1;
  }
  int64_t offset = rowMap.compose(first)[0];
  return Band{rowMap.compose(next)[0] - offset, offset,
              rowMap.compose(last)[0] - offset + 1};
}

/// Returns the band of `use` that a row of its owner's result needs.
static std::optional<Band> findBand(OpOperand &use) {
  Operation *op = use.getOwner();
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return findBand(generic, use);
  if (isReshape(op) && haveSameRows(use.get(), op->getResult(0)))
    return Band();
  auto pad = dyn_cast<tensor::PadOp>(op);
  if (!pad || pad.getStaticLow().size() < 2 || pad.getStaticLow()[0] != 0 ||
      pad.getStaticHigh()[0] != 0 || pad.getStaticLow()[1] < 0)
    return std::nullopt;
  return Band{.offset = -pad.getStaticLow()[1]};
}

namespace {
class BandFinder {
public:
  BandFinder(Value source, function_ref<bool(Value)> isFused)
      : isFused(isFused) {
    bands[source] = Band();
  }

  /// Returns nothing if the result of `op` does not depend on the source.
  std::optional<Band> visit(Operation *op);

  bool isPlain = true;

private:
  std::optional<Band> find(Value tensor);

  function_ref<bool(Value)> isFused;
  DenseMap<Value, std::optional<Band>> bands;
};
} // namespace

std::optional<Band> BandFinder::find(Value tensor) {
  if (!bands.contains(tensor) && isa<TensorType>(tensor.getType()) &&
      isFused(tensor)) {
    std::optional<Band> band = visit(tensor.getDefiningOp());
    bands[tensor] = band;
  }
  return bands.lookup(tensor);
}

std::optional<Band> BandFinder::visit(Operation *op) {
  // A body may read any element.
  visitUsedValuesDefinedAbove(
      op->getRegions(), [&](OpOperand *use) { isPlain &= !find(use->get()); });
  std::optional<Band> joined;
  for (OpOperand &use : op->getOpOperands()) {
    std::optional<Band> inner = find(use.get());
    if (!inner)
      continue;
    std::optional<Band> outer = ::findBand(use);
    Band band = inner->under(outer.value_or(Band()));
    Band other = joined.value_or(band);
    isPlain &= outer && band.stride == other.stride && band.stride > 0;
    int64_t start = std::min(band.offset, other.offset);
    int64_t end =
        std::max(band.offset + band.height, other.offset + other.height);
    joined = {band.stride, start, end - start};
  }
  return joined;
}

std::optional<Band> tfimp::findBand(Value result, Value source,
                                    function_ref<bool(Value)> isFused) {
  BandFinder finder(source, isFused);
  std::optional<Band> band = finder.visit(result.getDefiningOp());
  return finder.isPlain ? band : std::nullopt;
}

bool tfimp::canMakeOneRow(Value anchor, Value result) {
  Operation *op = anchor.getDefiningOp();
  if (!isReduction(op) || op->getNumResults() != 1 ||
      !haveSameRows(anchor, result))
    return false;
  ArrayRef<int64_t> shape = getShape(anchor);
  if (shape.size() < 4 || shape[2] == 1 || shape.back() == 1)
    return false;
  std::optional<Contraction> form = Contraction::match(op);
  if (!form)
    return true;
  AffineMap map = form->op.getIndexingMapsArray().back();
  return form->rows == ArrayRef{map.getDimPosition(0), map.getDimPosition(1),
                                map.getDimPosition(2)};
}
