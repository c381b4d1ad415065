//===- WarpProduct.cpp - Multiplying tiles in shared memory ---------------===//

#include "WarpProduct.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

std::unique_ptr<WarpProduct> WarpProduct::create(KernelBuilder &b,
                                                 const Plan &plan) {
  return plan.usesTensorCores ? createTensorProduct(b, plan)
                              : createScalarProduct(b, plan);
}

WarpProduct::WarpProduct(KernelBuilder &b, const Plan &plan)
    : b(b), thread(b.mod(b.getThread(), kWarpThreads)) {
  Index warp = b.floorDiv(b.getThread(), kWarpThreads);
  int64_t warpsPerRow = plan.rhs.lines / plan.columns;
  left = {plan.lhs, b.floorDiv(warp, warpsPerRow) * plan.rows, plan.rows};
  right = {plan.rhs, b.mod(warp, warpsPerRow) * plan.columns, plan.columns};
}

Values WarpProduct::getZeros() const {
  Type type = left.tile.type;
  if (!type.isF64())
    type = type.isInteger() ? Type(b.getI32Type()) : b.getF32Type();
  return Values(rows.size(), b.getZero(VectorType::get(columns.size(), type)));
}

Values WarpProduct::multiplyOnce(ValueRange sums) {
  Values ahead = loadAhead(/*slot=*/0);
  return multiply(/*slot=*/0, sums, ahead, /*advance=*/nullptr);
}

void ThreadSums::store(KernelBuilder &b, Value buffer, int64_t stride) const {
  // A thread's columns come in equal runs of neighbours.
  size_t run = 1;
  while (run < columns.size() && columns[run] == columns[0] + run)
    ++run;
  KernelBuilder::LaneScope scope(b, run);
  for (auto [row, sum] : llvm::zip_equal(rows, vectors)) {
    Values elements = b.split(sum);
    for (size_t column = 0; column < columns.size(); column += run)
      b.store(run == 1 ? elements[column]
                       : b.join(ArrayRef(elements).slice(column, run)),
              buffer, row * stride + columns[column] + b.getLane());
  }
}
