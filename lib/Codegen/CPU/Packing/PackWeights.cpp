//===- PackWeights.cpp - Lays out weights as kernels read them ------------===//

#include "../Microkernels/RegisterTile.h"
#include "TFImport/Codegen/CPU/Passes.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "Weights.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_PACKWEIGHTSPASS
#include "TFImport/Codegen/CPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

namespace {

/// How the axes of a weight tensor fall into the groups of a contraction.
struct Layout {
  static std::optional<Layout> of(const Contraction &form, int64_t width);

  /// Returns the offset of each element of a group, in row-major order.
  std::vector<int64_t> listOffsets(ArrayRef<int64_t> axes) const;

  auto operator<=>(const Layout &) const = default;

  std::vector<int64_t> shape;
  std::vector<int64_t> batch, depth, columns;
  int64_t width;
};

struct PackWeightsPass : tfimp::impl::PackWeightsPassBase<PackWeightsPass> {
  void runOnOperation() override;
};

} // namespace

std::optional<Layout> Layout::of(const Contraction &form, int64_t width) {
  linalg::GenericOp op = form.op;
  AffineMap map = op.getMatchingIndexingMap(form.rhs);
  Layout layout{.shape = op.getShape(form.rhs).vec(), .width = width};
  auto addAxes = [&](ArrayRef<unsigned> loops, std::vector<int64_t> &axes) {
    return llvm::all_of(loops, [&](unsigned loop) {
      std::optional<unsigned> axis =
          map.getResultPosition(getAffineDimExpr(loop, op.getContext()));
      if (axis)
        axes.push_back(*axis);
      return axis || getStaticSize(form, loop) == 1;
    });
  };
  if (ShapedType::isDynamicShape(layout.shape) ||
      !addAxes(form.batch, layout.batch) ||
      !addAxes(form.depth, layout.depth) ||
      !addAxes(form.columns, layout.columns))
    return std::nullopt;
  return layout;
}

std::vector<int64_t> Layout::listOffsets(ArrayRef<int64_t> axes) const {
  SmallVector<int64_t> strides = computeStrides(shape);
  std::vector<int64_t> offsets = {0};
  for (int64_t axis : axes)
    for (int64_t outer : std::exchange(offsets, {}))
      for (int64_t index : llvm::seq(shape[axis]))
        offsets.push_back(outer + index * strides[axis]);
  return offsets;
}

static TypedAttr pack(ArrayRef<char> data, Type type, const Layout &layout) {
  std::vector<int64_t> batch = layout.listOffsets(layout.batch);
  std::vector<int64_t> depth = layout.listOffsets(layout.depth);
  std::vector<int64_t> columns = layout.listOffsets(layout.columns);
  int64_t numPanels = llvm::divideCeil(columns.size(), layout.width);
  auto packedType = RankedTensorType::get(
      {std::ssize(batch), numPanels, std::ssize(depth), layout.width}, type);
  int64_t bytes = type.getIntOrFloatBitWidth() / 8;

  return createWeights(packedType, "packed", [&](MutableArrayRef<char> packed) {
    char *target = packed.data();
    for (int64_t matrix : batch) {
      for (int64_t panel : llvm::seq(numPanels)) {
        ArrayRef<int64_t> part = ArrayRef(columns)
                                     .drop_front(panel * layout.width)
                                     .take_front(layout.width);
        bool isContiguous = llvm::is_sorted(part) &&
                            part.back() - part.front() + 1 == std::ssize(part);
        int64_t run = isContiguous ? part.size() : 1;
        for (int64_t row : depth) {
          for (size_t column = 0; column < part.size(); column += run)
            std::memcpy(target + column * bytes,
                        &data[(matrix + row + part[column]) * bytes],
                        run * bytes);
          target += layout.width * bytes;
        }
      }
    }
  });
}

void PackWeightsPass::runOnOperation() {
  auto processors = Processor::listVariants(getOperation());
  if (failed(processors))
    return signalPassFailure();
  SmallVector<Contraction, 0> forms;
  getOperation().walk([&](linalg::GenericOp op) {
    if (std::optional<Contraction> form = Contraction::match(op))
      forms.push_back(*form);
  });

  WeightUses uses(getOperation());
  // Tied weights and unrolled loops share one packed copy.
  DenseMap<Attribute, std::map<Layout, TypedAttr>> copies;
  for (const Contraction &form : forms) {
    Value old = form.rhs->get();
    ElementsAttr weights = findWeights(old);
    std::optional<int64_t> width =
        weights ? choosePanelWidth(form, *processors) : std::nullopt;
    std::optional<Layout> layout =
        width ? Layout::of(form, *width) : std::nullopt;
    if (!layout)
      continue;
    TypedAttr &packed = copies[weights][*layout];
    if (!packed)
      packed = pack(getBytes(weights), weights.getElementType(), *layout);
    OpBuilder builder(form.op);
    Value constant = arith::ConstantOp::create(builder, old.getLoc(), packed);
    form.rhs->set(kernel::UnpackOp::create(builder, old.getLoc(), old.getType(),
                                           constant, layout->batch,
                                           layout->depth, layout->columns));
    uses.eraseIfDead(old);
  }
}
