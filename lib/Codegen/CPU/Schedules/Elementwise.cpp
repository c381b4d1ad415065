//===- Elementwise.cpp - Kernels without a reduction ----------------------===//

#include "Schedules.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// Long rows are cut into runs of about this cost, so that threads share them.
static constexpr int64_t kRunCost = 4096;

void cpu::forEachElement(KernelBuilder &b, ArrayRef<Index> sizes, int64_t lanes,
                         const Index &cost,
                         function_ref<void(const Indices &)> visit) {
  ArrayRef<Index> outer = trimUnitAxes(sizes);
  if (outer.empty())
    return visit(Indices(sizes.size()));
  Index inner = outer.consume_back();
  int64_t maxCost = std::clamp<int64_t>(b.getBounds(cost).max, 1, kRunCost);
  int64_t runSize = lanes * (kRunCost / maxCost);
  Index runsPerRow = b.ceilDiv(inner, runSize);

  b.distribute(b.mul(b.product(outer), runsPerRow),
               b.mul(b.ceilDiv(b.min(inner, runSize), lanes), cost),
               [&](const Index &run) {
                 Indices rowAndRun =
                     b.delinearize(run, {b.product(outer), runsPerRow});
                 Indices indices = b.delinearize(rowAndRun[0], outer);
                 indices.resize(sizes.size());
                 Index start = rowAndRun[1] * runSize;
                 b.repeatVectors(b.min(inner - start, runSize), lanes,
                                 [&](const Index &offset) {
                                   indices[outer.size()] = start + offset;
                                   visit(indices);
                                 });
               });
}

/// Returns the sizes in which to walk `source`, with as many axes joined as its
/// ops allow, if they allow any.
static std::optional<Indices> joinAxes(Kernel &kernel, Value source) {
  auto pad = source.getDefiningOp<tensor::PadOp>();
  size_t fixed = kernel.layer.row.size();
  if (!isFlat(pad ? pad.getSource() : source))
    return std::nullopt;
  if (pad) {
    Indices joined = kernel.getJoinedSizes(pad);
    return joined.size() > fixed ? std::optional(joined) : std::nullopt;
  }
  ArrayRef<Index> sizes = kernel.getSizes(source);
  Indices joined(sizes.take_front(fixed));
  joined.push_back(kernel.b.product(sizes.drop_front(fixed)));
  return joined;
}

/// Copies `source` to the layer's result, at `offsets` if there are any.
static void copy(Kernel &kernel, Value source, ArrayRef<Index> offsets,
                 int64_t lanes) {
  std::optional<Indices> reshaped =
      offsets.empty() ? joinAxes(kernel, source) : std::nullopt;
  Indices sizes =
      kernel.layer.confine(reshaped.value_or(kernel.getSizes(source)));
  forEachElement(kernel.b, sizes, kernel.fitLanes(lanes, getInnerSize(sizes)),
                 kernel.getCost(), [&](const Indices &indices) {
                   Position position{kernel.layer.locate(indices), reshaped};
                   Value element = kernel.read(source, position);
                   for (auto [index, offset] :
                        llvm::zip(position.indices, offsets))
                     index = index + offset;
                   kernel.write(kernel.layer.stored, element, position);
                 });
}

static void concatenate(Kernel &kernel, tensor::ConcatOp concat,
                        int64_t lanes) {
  Indices offsets(concat.getRank());
  Index &offset = offsets[concat.getDim()];
  for (Value input : concat.getInputs()) {
    copy(kernel, input, offsets, lanes);
    offset = kernel.b.getIndex(getAsOpFoldResult(kernel.b.materialize(
        offset + kernel.getSizes(input)[concat.getDim()])));
  }
}

/// A chain of a few math functions is longer than a core looks ahead, so it
/// overlaps the vectors only if they come side by side. More would spill.
static int64_t countVectors(Kernel &kernel) {
  constexpr int64_t kMinCost = 48, kMaxCost = 96, kMinElements = 1 << 16;
  constexpr int64_t kRegistersPerChain = 8;
  Value result = kernel.result;
  Index count = kernel.b.product(kernel.getSizes(result));
  bool pays = !kernel.body.anchor && kernel.body.stages.empty() &&
              kernel.getCost() >= kMinCost && kernel.getCost() <= kMaxCost &&
              kernel.b.getBounds(count).max >= kMinElements &&
              getElementTypeOrSelf(result).isF32() && isFlat(result);
  return pays ? kernel.b.processor.numVectorRegisters / kRegistersPerChain : 1;
}

ElementwiseSchedule cpu::selectElementwise(Kernel &kernel) {
  return ElementwiseSchedule::get(
      kernel.b.getContext(),
      std::max(kernel.getNarrowLanes(),
               kernel.getMaxLanes(countVectors(kernel))));
}

LogicalResult cpu::emitElementwise(Kernel &kernel,
                                   ElementwiseSchedule schedule) {
  if (failed(kernel.checkLanes(schedule.getLanes())))
    return failure();
  if (auto concat = kernel.layer.tensor.getDefiningOp<tensor::ConcatOp>())
    concatenate(kernel, concat, schedule.getLanes());
  else
    copy(kernel, kernel.layer.tensor, {}, schedule.getLanes());
  return success();
}
