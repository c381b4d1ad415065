//===- VariableSlices.cpp - Reads and updates of parts of variables -------===//

#include "TFImport/Dialect/TFImp/Ops/VariableSlices.h"

#include "Expansion.h"
#include "Handles/Variable.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"
#include "TFImport/Dialect/Prim/Library/Slicing.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Tensor expand(Expander &b, ResourceGatherOp op, Binding resource,
                     Tensor indices) {
  Binding params = Variable(b, resource, op.getOutput()).loadLazily();
  int64_t batchDims = op.getBatchDims();
  batchDims += batchDims < 0 ? indices.rank() : 0;
  Tensor slices = selectRows(b, params, batchDims + 1, [&](Tensor all) {
    return gatherSlices(all, indices, batchDims, batchDims);
  });
  if (b.hasFailed())
    return b.giveUp();
  Shape shape = *params.getShape();
  // Unlike Gather, it checks the indices of empty slices too.
  b.ifThenElse(
      product(ShapeRef(shape).drop_front(batchDims + 1)) == 0,
      [&] {
        checkIndices(indices, shape[batchDims]);
        return TensorList();
      },
      [] { return TensorList(); });
  return slices;
}

static Tensor expand(Expander &b, ResourceGatherNdOp op, Binding resource,
                     Tensor indices) {
  return selectRows(b, Variable(b, resource, op.getOutput()).loadLazily(),
                    indices.dim(-1).getConstant().value_or(0),
                    [&](Tensor all) { return gatherNd(all, indices); });
}

/// Returns the assignment of `value` to a `part` of `x` as one of rows, unless
/// those are so many or so short that a copy of `x` is quicker.
static std::optional<RowUpdate> assignRows(Tensor x, const StridedSlice &part,
                                           Tensor value) {
  constexpr int64_t kElementsPerRow = 16, kMinSaving = 4;
  int64_t depth = x.rank();
  while (depth > 1 && part.sizes[depth - 1].is(x.dim(depth - 1)) &&
         part.strides[depth - 1].is(1))
    --depth;
  ShapeRef outer = ShapeRef(part.sizes).take_front(depth);
  Dim cost = kElementsPerRow * product(outer) + product(part.sizes);
  if (depth == 0 || (kMinSaving * cost > x.size()).isTrue())
    return std::nullopt;
  Tensor rows = slice(numberElements(x.builder(), x.shape().take_front(depth)),
                      ShapeRef(part.offsets).take_front(depth), outer,
                      ShapeRef(part.strides).take_front(depth));
  return RowUpdate{Combiner::Last, rows, broadcastTo(value, part.resultShape),
                   depth};
}

static Results
expand(Expander &b,
       OneOf<StridedSliceAssignOp, ResourceStridedSliceAssignOp> auto op,
       Binding target, Tensor begin, Tensor end, Tensor strides, Tensor value) {
  Variable variable(b, target, op.getValue());
  Tensor x = variable.load();
  std::optional<StridedSlice> part =
      resolveSlice(x.shape(), begin, end, strides, SliceMasks::of(op));
  Tensor after = replaceSlice(x, part, value);
  std::optional<RowUpdate> update =
      b.hasFailed() ? std::nullopt : assignRows(x, *part, value);
  return update ? variable.storeRows(x, after, *update) : variable.store(after);
}

/// Division has no combiner, and its order matters for rounding.
static Tensor divideSlices(Expander &b, Tensor x, Tensor indices,
                           Tensor divisors) {
  if (x.isInteger())
    b.checkAll(divisors != 0, "integer division by zero");
  indices = flatten(indices);
  divisors = reshape(divisors, replaceDim(x.shape(), 0, indices.size()));
  auto divide = [&](Dim i, ArrayRef<Tensor> carried) {
    Dim index = asDim(sliceAt(indices, 0, i));
    Tensor row =
        sliceAxis(carried[0], 0, index, 1) / sliceAxis(divisors, 0, i, 1);
    return TensorList{
        updateSlice(carried[0], row, replaceDim(Shape(x.rank(), 0), 0, index))};
  };
  return b.forLoop(indices.size(), x, divide).front();
}

/// Divides if there is no `combiner`.
static Results updateSlices(Expander &b, const Variable &variable,
                            Tensor indices, Tensor updates,
                            std::optional<Combiner> combiner) {
  Tensor x = variable.load();
  if (!b.check(x.rank() > 0, "the variable must not be a scalar"))
    return b.giveUp();
  Shape shape = replaceDim(x.shape(), 0, indices.shape());
  updates = updates.rank() == 0 ? broadcastTo(updates, shape)
                                : ensureShape(updates, shape, "'updates'");
  checkIndices(indices, x.dim(0));
  if (b.hasFailed())
    return b.giveUp();
  return combiner ? variable.storeRows(x, {*combiner, indices, updates})
                  : variable.store(divideSlices(b, x, indices, updates));
}

#define EXPAND_SCATTER(Name, signedUpdates, combiner)                          \
  static Results expand(Expander &b,                                           \
                        OneOf<Name##Op, Resource##Name##Op> auto op,           \
                        Binding target, Tensor indices, Tensor updates) {      \
    return updateSlices(b, Variable(b, target, op.getUpdates()), indices,      \
                        signedUpdates, combiner);                              \
  }
EXPAND_SCATTER(ScatterUpdate, updates, Combiner::Last)
EXPAND_SCATTER(ScatterAdd, updates, Combiner::Add)
EXPAND_SCATTER(ScatterSub, -updates, Combiner::Add)
EXPAND_SCATTER(ScatterMul, updates, Combiner::Mul)
EXPAND_SCATTER(ScatterDiv, updates, std::nullopt)
EXPAND_SCATTER(ScatterMax, updates, Combiner::Max)
EXPAND_SCATTER(ScatterMin, updates, Combiner::Min)

static Results updateSlicesNd(Expander &b, const Variable &variable,
                              Tensor indices, Tensor updates, Combiner combiner,
                              bool dropOutside) {
  Tensor x = variable.load();
  Tensor after = scatterSlices(combiner, x, indices, updates, dropOutside);
  int64_t depth = x.rank() - (updates.rank() - indices.rank() + 1);
  if (b.hasFailed() || depth == 0)
    return variable.store(after);
  // A gather gives 0 for an index that is outside.
  Tensor numbers = numberElements(b, x.shape().take_front(depth)) + 1;
  Tensor rows = gather(numbers, getSliceCoordinates(numbers, indices,
                                                    indices.shape().drop_back(),
                                                    /*checksIndices=*/false));
  return variable.storeRows(x, after, {combiner, rows - 1, updates, depth});
}

#define EXPAND_SCATTER_ND(Name, signedUpdates, combiner)                       \
  static Results expand(Expander &b,                                           \
                        OneOf<Name##Op, Resource##Name##Op> auto op,           \
                        Binding target, Tensor indices, Tensor updates) {      \
    return updateSlicesNd(b, Variable(b, target, op.getUpdates()), indices,    \
                          signedUpdates, combiner,                             \
                          ignoresBadIndices(b, op.getBadIndicesPolicy()));     \
  }
EXPAND_SCATTER_ND(ScatterNdUpdate, updates, Combiner::Last)
EXPAND_SCATTER_ND(ScatterNdAdd, updates, Combiner::Add)
EXPAND_SCATTER_ND(ScatterNdSub, -updates, Combiner::Add)
EXPAND_SCATTER_ND(ScatterNdMax, updates, Combiner::Max)
EXPAND_SCATTER_ND(ScatterNdMin, updates, Combiner::Min)

#include "TFImport/Conversion/TFImpToPrim/VariableSlices.inc"
