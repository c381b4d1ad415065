//===- Chain.cpp - Several layers of an image, a row at a time ------------===//
//
// Each stage keeps a band of its rows in a ring. A task makes one row of the
// result, and first the rows of each stage that it needs. If the same thread
// has just made the row above, most of those are still in the rings.
//
// Every row is made by the same code, so it has the same bits whichever thread
// makes it, and however often.
//
//===----------------------------------------------------------------------===//

#include "../Microkernels/RegisterTile.h"
#include "Schedules.h"
#include "TFImport/Codegen/Analysis/Bands.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// Bounds the scratch that a chain written by hand can ask for.
static constexpr int64_t kMaxRingElements = 1 << 24;

namespace {
struct Link {
  Layer layer;
  /// Its rows that a row of the kernel's result needs.
  Band band;
};
} // namespace

/// Tells whether all that is computed from `stage` ends in `stored`, which is
/// another stage or the kernel's result.
static bool isReadOnlyFor(Value stage, Value stored) {
  SetVector<Operation *> readers(llvm::from_range, stage.getUsers());
  for (size_t i = 0; i < readers.size(); ++i) {
    Operation *op = readers[i];
    if (llvm::is_contained(op->getResults(), stored))
      continue;
    if (isa<kernel::StageOp>(op) || op->getNumResults() == 0)
      return false;
    readers.insert_range(op->getUsers());
  }
  return true;
}

static bool isFused(Value tensor) {
  return !isa<kernel::StageOp, bufferization::ToTensorOp>(
      tensor.getDefiningOp());
}

static int64_t getRowSize(Value image) {
  return ShapedType::getNumElements(
      cast<ShapedType>(image.getType()).getShape().drop_front(2));
}

/// Returns the layers in order, if each stage is an image that only the next
/// reads.
static std::optional<SmallVector<Link>> matchChain(const KernelBody &body) {
  SmallVector<Link> links;
  for (kernel::StageOp stage : body.stages)
    links.push_back({{body.anchors.lookup(stage), stage.getSource(), stage}});
  links.push_back({{body.anchor, body.result, body.result}});

  for (size_t number = links.size(); number-- > 0;) {
    auto &[layer, band] = links[number];
    if (!isStaticImage(layer.tensor) ||
        layer.tensor.getDefiningOp<tensor::ConcatOp>() ||
        (layer.anchor && !canMakeOneRow(layer.anchor, layer.tensor)))
      return std::nullopt;
    if (number + 1 == links.size())
      continue;
    std::optional<Band> found =
        findBand(links[number + 1].layer.tensor, layer.stored, isFused);
    kernel::StageOp stage = body.stages[number];
    if (!found || !isReadOnlyFor(stage, links[number + 1].layer.stored) ||
        stage.getTile() != ArrayRef<int64_t>{1, 1,
                                             stage.getType().getDimSize(2),
                                             stage.getType().getDimSize(3)})
      return std::nullopt;
    band = found->under(links[number + 1].band);
    if (band.height > kMaxRingElements / stage.getTileSize())
      return std::nullopt;
  }
  return links;
}

/// Returns the multiply-adds of the products for one row of the result.
static int64_t countWork(Kernel &kernel, ArrayRef<Link> links) {
  int64_t work = 0;
  for (const auto &[layer, band] : links) {
    std::optional<Contraction> form =
        layer.anchor ? Contraction::match(layer.anchor.getOwner())
                     : std::nullopt;
    if (form)
      work += band.stride * getRowSize(layer.tensor) *
              getStaticSize(*form, form->depth).value_or(0);
  }
  return work;
}

/// Has the task of row `y` fetch what that of the next row will write, and the
/// rows of stored images that it will be the first to read.
static void fetchNextRow(Kernel &kernel, ArrayRef<Link> links,
                         const Index &image, const Index &y) {
  kernel.lookahead.start(countWork(kernel, links));
  auto add = [&](Value tensor, Value buffer, Band band) {
    int64_t rows = std::min(band.stride, band.height);
    Index first = (y + 1) * band.stride + band.offset + band.height - rows;
    Index offset = kernel.getOffset(tensor, {{image, first, 0, 0}});
    kernel.lookahead.add(buffer, offset, rows * getRowSize(tensor));
  };
  add(kernel.result, kernel.getOutput(), Band());
  for (Operation *op : kernel.body.ops) {
    auto stored = dyn_cast<bufferization::ToTensorOp>(op);
    if (!stored || !isStaticImage(stored))
      continue;
    for (const Link &link : links) {
      if (std::optional<Band> band =
              findBand(link.layer.tensor, stored, isFused)) {
        add(stored, kernel.getBuffer(stored), band->under(link.band));
        break;
      }
    }
  }
}

ChainSchedule cpu::selectChain(Kernel &kernel) {
  std::optional<SmallVector<Link>> links = matchChain(kernel.body);
  if (!links)
    return nullptr;
  SmallVector<Attribute> schedules;
  for (const Link &link : *links) {
    llvm::SaveAndRestore scope(kernel.layer, link.layer);
    kernel.layer.row = {0, 0};
    schedules.push_back(selectLayer(kernel));
  }
  return ChainSchedule::get(kernel.b.getContext(),
                            kernel.b.getArrayAttr(schedules));
}

LogicalResult cpu::emitChain(Kernel &kernel, ChainSchedule schedule) {
  std::optional<SmallVector<Link>> links = matchChain(kernel.body);
  if (!links)
    return kernel.body.refuseSchedule()
           << "its stages are not images that each layer reads a band of";
  if (!llvm::equal(*links, schedule.getLayers(),
                   [](const Link &link, Attribute layerSchedule) {
                     return bool(link.layer.anchor) ==
                            isForReduction(layerSchedule);
                   }))
    return kernel.body.refuseSchedule()
           << "expected a schedule for each layer, which reduces if the layer "
              "does";

  KernelBuilder &b = kernel.b;
  auto allocate = [&] {
    kernel.lookahead.allocate();
    for (auto [link, op] : llvm::zip(*links, kernel.body.stages)) {
      kernel::StageOp stage = op;
      Value ring = b.allocate(stage.getType().getElementType(),
                              link.band.height * stage.getTileSize());
      kernel.keepStageInRing(stage, ring, link.band.height);
    }
  };
  Indices counts(ArrayRef(kernel.getSizes(kernel.result)).take_front(2));
  bool isEmitted = true;
  auto emitTask = [&](const Index &task) {
    Indices numbers = b.delinearize(task, counts);
    const Index &image = numbers[0], &y = numbers[1];
    // This is 1 if the rings hold what the row above needed, and else 0.
    Index distance = task - 1 - b.getScratchNumber();
    Index isWarm = b.min(b.max(1 - b.max(distance, distance * -1), 0), y);
    fetchNextRow(kernel, *links, image, y);
    for (auto [link, layerSchedule] :
         llvm::zip_equal(*links, schedule.getLayers())) {
      auto [stride, offset, height] = link.band;
      Index start = y * stride + offset;
      Index size = kernel.getSizes(link.layer.tensor)[1];
      Index end = b.min(start + height, size);
      start = b.max(start + isWarm * std::max<int64_t>(height - stride, 0), 0);
      b.repeat(end - start, [&](const Index &number) {
        llvm::SaveAndRestore scope(kernel.layer, link.layer);
        // The bounds let the tests of padding fold.
        Value row = b.materialize(start + number);
        kernel.layer.row = {image, b.getIndex(row, {0, size.constant - 1})};
        isEmitted = isEmitted && succeeded(emitLayer(kernel, layerSchedule));
      });
    }
    b.setScratchNumber(task);
  };
  b.distribute(b.product(counts), KernelBuilder::kMinTaskCost, emitTask,
               allocate);
  return success(isEmitted);
}
