//===- TileArithmetic.cpp - A tile times constant matrices ----------------===//
//
// A point and its negative have the same coefficients, but for every other
// sign. They are neighbouring rows of an input transform, and neighbouring
// columns of an output transform. Such mirrored neighbours share their sums.
//
//===----------------------------------------------------------------------===//

#include "TileArithmetic.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;
using Matrix = WinogradMatrices::Matrix;

Value cpu::multiplyAdd(KernelBuilder &b, Value lhs, Value rhs, Value sum) {
  auto fusable = arith::FastMathFlags::contract;
  Value product = arith::MulFOp::create(b, b.vary(lhs), b.vary(rhs), fusable);
  return sum ? arith::AddFOp::create(b, sum, product, fusable) : product;
}

Value cpu::dot(KernelBuilder &b, ArrayRef<double> coefficients,
               ValueRange values) {
  auto fusable = arith::FastMathFlags::contract;
  Value sum;
  // Starting from a term that needs no product saves an instruction.
  for (bool isOne : {true, false}) {
    for (auto [coefficient, value] : llvm::zip_equal(coefficients, values)) {
      if (coefficient == 0 || (coefficient == 1) != isOne)
        continue;
      Value term = value;
      if (!isOne)
        term = arith::MulFOp::create(b, term, b.getF32(coefficient), fusable);
      sum = sum ? arith::AddFOp::create(b, sum, term, fusable) : term;
    }
  }
  return sum;
}

static bool areMirrored(ArrayRef<double> first, ArrayRef<double> second) {
  return llvm::equal(first, second, [](double x, double y) {
    return std::abs(x) == std::abs(y);
  });
}

/// Returns the products with two mirrored rows.
static Values multiplyMirrored(KernelBuilder &b, ArrayRef<double> first,
                               ArrayRef<double> second, ValueRange values) {
  SmallVector<double> same, opposite;
  double factor = 1;
  for (auto [x, y] : llvm::zip_equal(first, second)) {
    same.push_back(x == y ? x : 0);
    opposite.push_back(x == y ? 0 : x);
    if (x != y)
      factor = x;
  }
  // The last two multiply-adds put the factor back at no cost.
  for (double &coefficient : opposite)
    coefficient /= factor;
  Values parts = {dot(b, same, values), dot(b, opposite, values)};
  return {dot(b, {1, factor}, parts), dot(b, {1, -factor}, parts)};
}

/// Replaces the values of each two mirrored columns with their sum and their
/// difference, of which each row needs only one.
static void joinMirroredColumns(KernelBuilder &b, Matrix &matrix,
                                Values &values) {
  auto getColumn = [&](size_t column) {
    return llvm::map_to_vector(
        matrix, [&](ArrayRef<double> row) { return row[column]; });
  };
  for (size_t i = 0; i + 1 < values.size(); ++i) {
    if (!areMirrored(getColumn(i), getColumn(i + 1)))
      continue;
    Value sum = b.add(values[i], values[i + 1]);
    values[i + 1] = arith::SubFOp::create(b, values[i], values[i + 1]);
    values[i] = sum;
    for (SmallVector<double> &row : matrix)
      row[i + 1] = row[i] == row[i + 1] ? 0 : std::exchange(row[i], 0);
    ++i;
  }
}

Values cpu::transformVector(KernelBuilder &b, Matrix matrix, Values values) {
  bool isOutput = matrix.size() < values.size();
  if (isOutput)
    joinMirroredColumns(b, matrix, values);
  Values results;
  while (results.size() < matrix.size()) {
    auto rows = ArrayRef(matrix).drop_front(results.size());
    if (!isOutput && rows.size() > 1 && areMirrored(rows[0], rows[1]))
      results.append(multiplyMirrored(b, rows[0], rows[1], values));
    else
      results.push_back(dot(b, rows[0], values));
  }
  return results;
}

SmallVector<Values> cpu::transformTile(KernelBuilder &b, const Matrix &down,
                                       const Matrix &across, TileReader read,
                                       TileWriter write) {
  SmallVector<Values> tile(down.front().size()), halfway(down.size());
  for (int64_t column : llvm::seq(across.front().size())) {
    Values elements;
    for (int64_t row : llvm::seq(down.front().size())) {
      elements.push_back(b.vary(read(row, column)));
      tile[row].push_back(elements.back());
    }
    for (auto [row, element] :
         llvm::zip_equal(halfway, transformVector(b, down, elements)))
      row.push_back(element);
  }
  for (auto [row, elements] : llvm::enumerate(halfway))
    for (auto [column, element] :
         llvm::enumerate(transformVector(b, across, elements)))
      write(row, column, element);
  return tile;
}
