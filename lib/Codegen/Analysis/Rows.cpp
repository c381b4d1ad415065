//===- Rows.cpp - Tensors as rows of equal length -------------------------===//

#include "TFImport/Codegen/Analysis/Rows.h"

#include "TFImport/Codegen/Analysis/LinalgForms.h"

using namespace mlir;
using namespace mlir::tfimp;

int64_t tfimp::getRowSize(Value tensor) {
  ArrayRef<int64_t> shape = cast<ShapedType>(tensor.getType()).getShape();
  std::optional<unsigned> axis = getInnerAxis(shape);
  return axis ? shape[*axis] : 0;
}

std::optional<int64_t> tfimp::getRowLength(OpOperand &use, int64_t length) {
  if (isa<kernel::StageOp>(use.getOwner()))
    return length;
  if (isReshape(use.getOwner())) {
    bool keepsRows = ShapedType::isStatic(length) ||
                     (keepsLastAxes(use.getOwner(), 1) &&
                      cast<ShapedType>(use.getOwner()->getResult(0).getType())
                              .getShape()
                              .back() == length);
    return use.getOperandNumber() == 0 && keepsRows ? std::optional(length)
                                                    : std::nullopt;
  }
  auto op = dyn_cast<linalg::GenericOp>(use.getOwner());
  if (!op || op.getNumResults() != 1)
    return std::nullopt;
  auto getAxes = [&](OpOperand *operand) {
    SmallVector<std::pair<AffineExpr, int64_t>> axes;
    for (auto [expr, size] :
         llvm::zip(op.getMatchingIndexingMap(operand).getResults(),
                   op.getShape(operand)))
      if (size != 1)
        axes.emplace_back(expr, size);
    return axes;
  };

  // The axes of the result that number its rows must start the operand's too.
  auto outer = getAxes(op.getDpsInitOperand(0)), axes = getAxes(&use);
  if (ShapedType::isDynamic(length)) {
    if (outer.empty() || outer.pop_back_val().second != length)
      return std::nullopt;
    length = 1;
  }
  while (length > 1) {
    if (outer.empty() || outer.back().second <= 0 ||
        length % outer.back().second != 0)
      return std::nullopt;
    length /= outer.pop_back_val().second;
  }
  if (axes.size() < outer.size() ||
      !llvm::equal(
          llvm::make_first_range(outer),
          llvm::make_first_range(ArrayRef(axes).take_front(outer.size()))))
    return std::nullopt;
  if (axes.size() == outer.size() + 1 && axes.back().second != 0)
    return axes.back().second;
  for (auto [expr, size] : llvm::drop_begin(axes, outer.size())) {
    if (size <= 0)
      return std::nullopt;
    length *= size;
  }
  return length;
}

bool tfimp::reducesRows(linalg::GenericOp op, int64_t count) {
  SmallVector<unsigned> depth;
  op.getReductionDims(depth);
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  int64_t terms = 1;
  for (unsigned loop : depth)
    terms *= std::max<int64_t>(sizes[loop], 0);
  if (depth.size() == 1)
    terms = sizes[depth.front()];
  return terms == count && getCombiner(op) && findContiguousReductionLoop(op);
}

std::optional<DenseMap<Value, int64_t>>
tfimp::findRowLengths(const KernelBody &body) {
  int64_t rowSize = getRowSize(body.result);
  if (body.anchor || body.stages.empty() || rowSize == 0)
    return std::nullopt;
  // The length of the rows of each tensor that all its readers read row by row.
  DenseMap<Value, int64_t> lengths = {{body.result, rowSize}};
  auto findLength = [&](OpOperand &use) -> std::optional<int64_t> {
    Operation *reader = use.getOwner();
    if (reader->getNumResults() != 1 || !lengths.contains(reader->getResult(0)))
      return std::nullopt;
    return getRowLength(use, lengths.at(reader->getResult(0)));
  };
  for (Operation *op : llvm::reverse(body.ops)) {
    if (op->getNumResults() != 1 || op->getResult(0) == body.result)
      continue;
    auto found = llvm::map_to_vector(op->getUses(), findLength);
    if (!found.empty() && found.front() && llvm::all_equal(found))
      lengths[op->getResult(0)] = *found.front();
  }
  auto reducesRow = [&](kernel::StageOp stage) {
    auto reduction = stage.getSource().getDefiningOp<linalg::GenericOp>();
    return isReduction(reduction) && stage.getTileSize() == 1 &&
           lengths.lookup(stage) == 1 && reducesRows(reduction, rowSize);
  };
  if (!llvm::all_of(body.stages, reducesRow))
    return std::nullopt;
  return lengths;
}
