//===- Windows.cpp - How TensorFlow slides a window -----------------------===//

#include "TFImport/Dialect/Prim/Library/Windows.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static bool checkSpec(TensorBuilder &b, size_t rank, const WindowSpec &spec) {
  auto checkPositive = [&](StringRef name, ShapeRef list) {
    Cond isValid = list.size() == rank;
    for (Dim value : list)
      isValid = isValid && value > 0;
    b.check(isValid, "expected {0} positive {1}, but found {2}", rank, name,
            list);
    // TensorFlow reads attributes as int32; larger ones overflow below.
    for (Dim value : list)
      if (value.getConstant() > INT32_MAX)
        b.fail("the {0} {1} do not fit int32", name, list);
  };
  checkPositive("window sizes", spec.sizes);
  checkPositive("strides", spec.strides);
  checkPositive("dilations", spec.dilations);
  size_t amounts = spec.padding == "EXPLICIT" ? 2 * rank : 0;
  return b.check(spec.explicitPaddings.size() == amounts &&
                     llvm::all_of(spec.explicitPaddings,
                                  [](int64_t amount) { return amount >= 0; }),
                 "expected {0} explicit paddings, none negative, but found {1}",
                 amounts, spec.explicitPaddings);
}

std::optional<Windows> Windows::get(TensorBuilder &b, ShapeRef shape,
                                    const WindowSpec &spec) {
  if (!checkSpec(b, shape.size(), spec))
    return std::nullopt;
  Windows windows{Shape(shape), spec.sizes, spec.strides, spec.dilations};
  for (auto [axis, size] : llvm::enumerate(shape)) {
    Dim stride = spec.strides[axis];
    Dim reach = (spec.sizes[axis] - 1) * spec.dilations[axis] + 1;
    Dim low = 0, high = 0, count = ceilDiv(size, stride);
    if (spec.padding == "SAME" && !reach.is(1)) {
      Dim total = max((count - 1) * stride + reach - size, 0);
      low = floorDiv(total, 2);
      // Padding up to the next window keeps an unknown count simple.
      high = (total.isConstant() ? total : count * stride + reach - 1 - size) -
             low;
    } else if (spec.padding != "SAME") {
      if (spec.padding == "EXPLICIT") {
        low = spec.explicitPaddings[2 * axis];
        high = spec.explicitPaddings[2 * axis + 1];
      }
      // TensorFlow's kernels allow an empty result; its shape functions do not.
      Dim room = low + size + high - reach;
      b.check(room.isConstant() && !reach.is(1) ? room >= 0
                                                : room + stride >= 0,
              "a window of size {0} does not fit in axis {1} of the shape {2}",
              reach, axis, shape);
      count = floorDiv(room + stride, stride);
    }
    windows.low.push_back(low);
    windows.high.push_back(high);
    windows.counts.push_back(count);
  }
  return b.hasFailed() ? std::nullopt : std::optional(windows);
}

TensorList Windows::getPositions(TensorBuilder &b) const {
  Shape shape = join(counts, sizes);
  TensorList positions;
  for (size_t axis = 0; axis < counts.size(); ++axis) {
    Tensor position = b.iota(shape, axis);
    if (!strides[axis].is(1))
      position = position * strides[axis];
    if (!sizes[axis].is(1))
      position =
          position + b.iota(shape, counts.size() + axis) * dilations[axis];
    positions.push_back(low[axis].is(0) ? position : position - low[axis]);
  }
  return positions;
}

Tensor Windows::isInside(ArrayRef<Tensor> positions) const {
  TensorBuilder &b = positions.front().builder();
  Tensor inside = b.scalar(1, b.boolType());
  for (auto [axis, position] : llvm::enumerate(positions))
    if (!low[axis].is(0) || !high[axis].is(0))
      inside = inside & (position >= 0) & (position < input[axis]);
  return inside;
}

Tensor Windows::combine(Combiner combiner, Tensor elements) const {
  int64_t rank = counts.size();
  return reduce(combiner, elements, llvm::to_vector(llvm::seq(rank, 2 * rank)));
}
