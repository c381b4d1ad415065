//===- Sizes.cpp - The sizes of tensors, for rewrites ---------------------===//

#include "Sizes.h"

#include "TFImport/Dialect/Prim/ResultSizes.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// How many ops a size is followed through.
static constexpr unsigned kMaxSteps = 64;

/// Returns the earliest source of a size: an axis of a tensor, or an `index`
/// value and no axis. A static size has no value.
static std::pair<Value, std::optional<int64_t>> findSource(Value value,
                                                           int64_t start) {
  std::optional<int64_t> axis = start;
  for (unsigned step = 0; step < kMaxSteps; ++step) {
    if (!axis) {
      auto dim = value.getDefiningOp<DimOp>();
      if (!dim)
        break;
      value = dim.getInput();
      axis = dim.getAxis();
    }
    if (!getType(value).isDynamicDim(*axis))
      return {nullptr, getType(value).getDimSize(*axis)};
    auto result = dyn_cast<OpResult>(value);
    if (!result)
      break;
    SmallVector<SizeTerm, 1> terms = getSizeTerms(result, *axis);
    if (terms.size() != 1)
      break;
    value = terms[0].operand->get();
    axis = terms[0].axis;
  }
  return {value, axis};
}

SmallVector<Value> prim::buildDynamicSizes(OpBuilder &builder, Value tensor) {
  SmallVector<Value> sizes;
  for (int64_t axis : llvm::seq(getType(tensor).getRank())) {
    if (!getType(tensor).isDynamicDim(axis))
      continue;
    auto [source, sourceAxis] = findSource(tensor, axis);
    if (!source)
      std::tie(source, sourceAxis) = std::pair(tensor, axis);
    sizes.push_back(sourceAxis ? DimOp::create(builder, tensor.getLoc(), source,
                                               *sourceAxis)
                               : source);
  }
  return sizes;
}

bool prim::haveSameSize(Value lhs, int64_t lhsAxis, Value rhs,
                        int64_t rhsAxis) {
  return findSource(lhs, lhsAxis) == findSource(rhs, rhsAxis);
}

bool prim::haveSameTypeAndSizes(Value lhs, Value rhs) {
  return lhs.getType() == rhs.getType() &&
         llvm::all_of(llvm::seq(getType(lhs).getRank()), [&](int64_t axis) {
           return haveSameSize(lhs, axis, rhs, axis);
         });
}
