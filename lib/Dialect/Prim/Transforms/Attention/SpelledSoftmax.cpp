//===- SpelledSoftmax.cpp - A softmax that a model writes out -------------===//
//
// A row is all the elements that one softmax is taken over. The axes before
// those number the rows.
//
//===----------------------------------------------------------------------===//

#include "SpelledSoftmax.h"
#include "../../Canonicalize/Formula.h"
#include "../../Canonicalize/Sizes.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Tells whether `op` is a view that leaves the first `rank` axes as they are.
static bool keepsFirstAxes(Operation *op, int64_t rank) {
  if (!isa_and_present<BroadcastOp, ReshapeOp>(op))
    return false;
  Value input = op->getOperand(0), result = op->getResult(0);
  if (std::min(getType(input).getRank(), getType(result).getRank()) < rank)
    return false;
  auto broadcast = dyn_cast<BroadcastOp>(op);
  return llvm::all_of(llvm::seq(rank), [&](int64_t axis) {
    return haveSameSize(input, axis, result, axis) &&
           (!broadcast || broadcast.getAxes()[axis] == axis);
  });
}

namespace {
/// The formulas for rows that are numbered by the first `rank` axes.
struct RowFormulas {
  /// For one number of each row, however it is spread along the row.
  Formula isSpread(const Formula &number) const {
    return [=, rank = rank](Value tensor) {
      while (keepsFirstAxes(tensor.getDefiningOp(), rank))
        tensor = tensor.getDefiningOp()->getOperand(0);
      return number(tensor);
    };
  }

  Formula isReduced(Combiner combiner, const Formula &terms) const {
    return isSpread([=, rank = rank](Value tensor) {
      auto op = tensor.getDefiningOp<ReduceOp>();
      return op && op.getCombiner() == combiner &&
             llvm::equal(op.getAxes(),
                         llvm::seq(rank, getType(op.getInput()).getRank())) &&
             terms(op.getInput());
    });
  }

  Formula isPower(const Formula &x, const Formula &shift) const {
    return isUnary(UnaryKind::Exp, isBinary(BinaryKind::Sub, x, shift));
  }

  Formula isQuotient(const Formula &x) const {
    Formula power = isPower(x, isReduced(Combiner::Max, x));
    return isBinary(BinaryKind::Div, power, isReduced(Combiner::Add, power));
  }

  Formula isLogarithmic(const Formula &x) const {
    Formula max = isReduced(Combiner::Max, x);
    Formula shift = isSpread(
        isChoice(isUnary(UnaryKind::Abs, max), INFINITY, max, isNumber(0)));
    Formula sum = isReduced(Combiner::Add, isPower(x, shift));
    // JAX allows for terms with signs.
    Formula absolute = isSpread(isUnary(UnaryKind::Abs, sum));
    Formula size = [=](Value terms) { return sum(terms) || absolute(terms); };
    Formula logarithm = isSpread(isUnary(UnaryKind::Log, size));
    return isPower(x, isSpread(isBinary(BinaryKind::Add, logarithm, shift)));
  }

  int64_t rank;
};
} // namespace

std::optional<SpelledSoftmax> SpelledSoftmax::match(Value probabilities) {
  RankedTensorType type = getType(probabilities);
  Value logits, unused;
  Formula isPower = RowFormulas().isPower(capture(logits), capture(unused));
  bool isLogarithmic = isPower(probabilities);
  if (!type.getElementType().isF32() ||
      (!isLogarithmic &&
       !isBinary(BinaryKind::Div, isPower, capture(unused))(probabilities)))
    return std::nullopt;
  for (int64_t rank = 1; rank < type.getRank(); ++rank) {
    RowFormulas rows{rank};
    Formula isSoftmax = isLogarithmic ? rows.isLogarithmic(is(logits))
                                      : rows.isQuotient(is(logits));
    if (isSoftmax(probabilities))
      return SpelledSoftmax{logits, type.getRank() - rank, isLogarithmic};
  }
  return std::nullopt;
}
