//===- FoldedTile.cpp - Two rows in one vector of sums --------------------===//

#include "FoldedTile.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

bool FoldedTile::suits(const RegisterTile &tile, const Index &numColumns,
                       const Processor &processor) {
  // Joining two rows takes a unit that must not be one of the multipliers.
  return processor.hasSeparateAdders() && tile.getDepthGroup() == 1 &&
         tile.vectors > 1 && numColumns.getConstant() &&
         numColumns.constant <= tile.getWidth() - tile.lanes / 2;
}

Value FoldedTile::repeatHalf(Value vector, int64_t half) {
  int64_t size = b.getNumLanes() / 2;
  auto order = llvm::map_to_vector(llvm::seq(2 * size), [&](int64_t lane) {
    return half * size + lane % size;
  });
  return vector::ShuffleOp::create(b, vector, vector, order);
}

Values FoldedTile::step(const StepOperands &operands, ValueRange sums) {
  Value last = repeatHalf(operands.rhs.back(), /*half=*/0);
  Value isFirstHalf = b.isInRange(b.getLane(), b.getNumLanes() / 2);
  Values next;
  auto multiply = [&](Value factor, ValueRange weights) {
    auto read = [&](int64_t) { return factor; };
    next.append(microkernel.step(b, {operands.types, read, weights},
                                 sums.slice(next.size(), weights.size())));
  };
  for (int64_t row = 0; row < rows; row += 2) {
    Values factors;
    for (int64_t number : {row, row + 1}) {
      factors.push_back(b.vary(operands.readLhs(number)));
      multiply(factors.back(), operands.rhs.drop_back());
    }
    multiply(arith::SelectOp::create(b, isFirstHalf, factors[0], factors[1]),
             last);
  }
  return next;
}

Values FoldedTile::unfold(ValueRange sums) {
  Values plain;
  for (; !sums.empty(); sums = sums.drop_front(2 * vectors - 1)) {
    Value shared = sums[2 * (vectors - 1)];
    for (int64_t half : {0, 1}) {
      llvm::append_range(plain, sums.slice(half * (vectors - 1), vectors - 1));
      plain.push_back(half == 0 ? shared : repeatHalf(shared, half));
    }
  }
  return plain;
}
