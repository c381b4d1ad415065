//===- Rows.cpp - Tensors as rows of equal length -------------------------===//

#include "TFImport/Codegen/Analysis/Rows.h"

#include "TFImport/Codegen/Analysis/LinalgForms.h"

using namespace mlir;
using namespace mlir::tfimp;

int64_t tfimp::getRowSize(Value tensor) {
  ArrayRef<int64_t> shape = cast<ShapedType>(tensor.getType()).getShape();
  std::optional<unsigned> axis = getInnerAxis(shape);
  return axis ? std::max<int64_t>(shape[*axis], 0) : 0;
}

std::optional<int64_t> tfimp::getRowLength(OpOperand &use, int64_t length) {
  if (isReshape(use.getOwner()))
    return use.getOperandNumber() == 0 ? std::optional(length) : std::nullopt;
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
  return terms == count && getCombiner(op) && findContiguousReductionLoop(op);
}

bool tfimp::hasRowStages(const KernelBody &body) {
  int64_t rowSize = getRowSize(body.result);
  if (body.anchor || body.stages.empty() || rowSize == 0)
    return false;
  // The length of the rows of each tensor that all its readers read row by row.
  DenseMap<Value, int64_t> lengths = {{body.result, rowSize}};
  auto findLength = [&](OpOperand &use) -> std::optional<int64_t> {
    Operation *reader = use.getOwner();
    if (reader->getNumResults() != 1 || !lengths.contains(reader->getResult(0)))
      return std::nullopt;
    int64_t length = lengths.at(reader->getResult(0));
    return isa<kernel::StageOp>(reader) ? length : getRowLength(use, length);
  };
  for (Operation *op : llvm::reverse(body.ops)) {
    if (op->getNumResults() != 1 || op->getResult(0) == body.result)
      continue;
    auto found = llvm::map_to_vector(op->getUses(), findLength);
    if (!found.empty() && found.front() && llvm::all_equal(found))
      lengths[op->getResult(0)] = *found.front();
  }
  return llvm::all_of(body.stages, [&](kernel::StageOp stage) {
    auto reduction = stage.getSource().getDefiningOp<linalg::GenericOp>();
    return reduction && stage.getTileSize() == 1 &&
           lengths.lookup(stage) == 1 && reducesRows(reduction, rowSize);
  });
}
