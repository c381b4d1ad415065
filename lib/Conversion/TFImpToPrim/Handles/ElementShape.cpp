//===- ElementShape.cpp - What is declared of a list's elements -----------===//

#include "Handles/ElementShape.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

ElementShape tfimp::getElementShape(PartialShapeAttr shape) {
  if (!shape || !shape.getRanked())
    return std::nullopt;
  return llvm::map_to_vector<4>(shape.getSizes(), [](int64_t size) {
    return Dim(ShapedType::isDynamic(size) ? -1 : size);
  });
}

ElementShape tfimp::getElementShape(Tensor sizes) {
  TensorBuilder &b = sizes.builder();
  Shape shape = asDims(sizes);
  if (sizes.rank() == 0 && !b.hasFailed()) {
    b.check(shape[0] == -1, "a scalar element shape must be -1, but is {0}",
            shape[0]);
    return std::nullopt;
  }
  for (Dim size : shape)
    b.check(size >= -1, "the element shape {0} has a size below -1", shape);
  return shape;
}

ElementShape tfimp::merge(TensorBuilder &b, const ElementShape &first,
                          const ElementShape &second) {
  if (!first || !second)
    return first ? first : second;
  Cond fits = first->size() == second->size();
  Shape merged = *first;
  for (auto [size, other] : llvm::zip(merged, *second)) {
    fits = fits && (size < 0 || other < 0 || size == other);
    bool prefersOther = (other >= 0).isTrue() && !(size >= 0).isTrue();
    size = prefersOther ? other : select(size < 0, other, size);
  }
  b.check(fits, "the element shapes {0} and {1} do not fit together", *first,
          *second);
  return merged;
}

Shape tfimp::requireDefined(TensorBuilder &b, const ElementShape &shape) {
  if (!shape) {
    b.fail("no element has been set, and the element shape is unknown");
    return {};
  }
  for (Dim size : *shape)
    b.check(size >= 0,
            "no element has been set, and the element shape {0} is not fully "
            "known",
            *shape);
  return *shape;
}
