//===- Derivatives.cpp - Gradients of activations, slices and joins -------===//

#include "TFImport/Dialect/TFImp/Ops/Derivatives.h"

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Library/Activations.h"
#include "TFImport/Dialect/Prim/Library/Slicing.h"

#include "TFImport/Dialect/Prim/Builder/Adjoints.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Checks that `gradient` has the shape of `x`, and applies `formula` to both.
static Tensor applyAlike(Tensor gradient, Tensor x,
                         function_ref<Tensor(Tensor, Tensor)> formula) {
  gradient = ensureShape(gradient, x.shape(), "the gradient");
  return formula(gradient, withShape(x, gradient.shape()));
}

static Tensor expand(Expander &, ReluGradOp, Tensor gradient, Tensor x) {
  return applyAlike(gradient, x, reluGradient);
}

static Tensor expand(Expander &, Relu6GradOp, Tensor gradient, Tensor x) {
  return applyAlike(gradient, x, relu6Gradient);
}

static Tensor expand(Expander &, LeakyReluGradOp op, Tensor gradient,
                     Tensor x) {
  return applyAlike(gradient, x, [&](Tensor g, Tensor x) {
    return select(x > 0, g, g * op.getAlpha());
  });
}

static Tensor expand(Expander &, SoftplusGradOp, Tensor gradient, Tensor x) {
  return applyAlike(gradient, x, softplusGradient);
}

static Tensor expand(Expander &, SoftsignGradOp, Tensor gradient, Tensor x) {
  return applyAlike(gradient, x, softsignGradient);
}

static Tensor expand(Expander &, EluGradOp, Tensor gradient, Tensor y) {
  return applyAlike(gradient, y, eluGradient);
}

static Tensor expand(Expander &, SeluGradOp, Tensor gradient, Tensor y) {
  return applyAlike(gradient, y, seluGradient);
}

static UnaryKind getKind(SigmoidGradOp) { return UnaryKind::Logistic; }
static UnaryKind getKind(TanhGradOp) { return UnaryKind::Tanh; }
static UnaryKind getKind(SqrtGradOp) { return UnaryKind::Sqrt; }
static UnaryKind getKind(RsqrtGradOp) { return UnaryKind::Rsqrt; }

static Tensor
expand(Expander &,
       OneOf<SigmoidGradOp, TanhGradOp, SqrtGradOp, RsqrtGradOp> auto op,
       Tensor y, Tensor gradient) {
  // These two leave it to the graph to conjugate.
  if (isa<SigmoidGradOp, TanhGradOp>(*op))
    y = conj(y);
  return applyAlike(gradient, y, [&](Tensor g, Tensor y) {
    return unaryGradient(getKind(op), /*x=*/{}, y, g);
  });
}

static Tensor expand(Expander &, OneOf<ReciprocalGradOp, InvGradOp> auto,
                     Tensor y, Tensor gradient) {
  return applyAlike(
      gradient, y, [](Tensor g, Tensor y) { return reciprocalGradient(y, g); });
}

static Tensor expand(Expander &b, StridedSliceGradOp op, Tensor sizes,
                     Tensor begin, Tensor end, Tensor strides,
                     Tensor gradient) {
  Shape shape = asShape(sizes);
  std::optional<StridedSlice> part =
      resolveSlice(shape, begin, end, strides, SliceMasks::of(op));
  if (!part)
    return b.giveUp();
  gradient = ensureShape(gradient, part->resultShape, "'dy'");
  if (b.hasFailed())
    return b.giveUp();
  return sliceGradient(reshape(gradient, part->sizes), shape, part->offsets,
                       part->strides);
}

static TensorList expand(Expander &b, ConcatOffsetOp, Tensor concatDim,
                         TensorList shapes) {
  if (shapes.empty())
    return b.fail("needs at least one shape");
  Shape first = asDims(shapes.front());
  int64_t rank = first.size();
  Dim given = asDim(concatDim);
  if (!b.check(given >= -rank && given < rank,
               "axis {0} is out of range for a tensor of rank {1}", given,
               rank))
    return b.giveUp();
  Dim joined = select(given < 0, given + rank, given);

  TensorList offsets;
  Shape offset(rank, 0);
  for (const Tensor &sizes : shapes) {
    offsets.push_back(b.fromDims(offset, sizes.type()));
    Shape shape = readOperand(sizes, rank, "a shape");
    for (int64_t axis : llvm::seq(rank)) {
      b.check(joined == axis || shape[axis] == first[axis],
              "cannot join the shapes {0} and {1} along axis {2}", first, shape,
              joined);
      offset[axis] += select(joined == axis, shape[axis], 0);
    }
  }
  return offsets;
}

#include "TFImport/Conversion/TFImpToPrim/Derivatives.inc"
