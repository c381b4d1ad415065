//===- PackWeights.cpp - Lays out weights as kernels read them ------------===//
//
// Each constant is packed once, in the format that suits all the products that
// read it on all the processors. Any other kernel reads that copy too, through
// a `kernel.unpack`. Narrow weights are packed as they are, under the ops that
// widen them.
//
//===----------------------------------------------------------------------===//

#include "Layout.h"
#include "Pairs.h"
#include "TFImport/Codegen/Analysis/DecodedTensors.h"
#include "TFImport/Codegen/CPU/Passes.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "Weights.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_PACKWEIGHTSPASS
#include "TFImport/Codegen/CPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

namespace {

/// A use of a constant, as a product's right operand or on the way to one.
struct Request {
  PanelReader reader;
  OpOperand *use;
  Layout layout;
};

/// All that is known of the bytes of some weights.
struct Weights {
  SmallVector<Request, 1> requests;
  SmallVector<arith::ConstantOp, 1> constants;
};

/// Packed weights, and the layout that they were packed from.
struct Packed {
  /// Builds the weights in the shape of `view`, which is equivalent.
  Value unpack(OpBuilder &builder, Location loc, const Layout &view,
               TypedAttr pairs = {}) const;

  TypedAttr value;
  Layout layout;
  int64_t group, run;
};

class Packer {
public:
  Packer(ModuleOp module, ArrayRef<Processor> processors, bool canPair);
  void run();

private:
  void request(const Contraction &form, OpOperand &use, const Layout &layout);
  bool wouldPair(const PanelReader &reader, PanelFormat format) const;
  void pack(const Weights &weights);

  ArrayRef<Processor> processors;
  bool canPair;
  WeightUses uses;
  DecodedTensors decoded;
  llvm::MapVector<const void *, Weights> allWeights;
  DenseSet<std::pair<Operation *, OpOperand *>> seen;
};

} // namespace

/// A resource is the same bytes in any shape.
static const void *getIdentity(ElementsAttr weights) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(weights))
    return resource.getRawHandle().getResource();
  return weights.getAsOpaquePointer();
}

Packer::Packer(ModuleOp module, ArrayRef<Processor> processors, bool canPair)
    : processors(processors), canPair(canPair), uses(module), decoded(module) {
  module.walk([&](Operation *op) {
    if (auto constant = dyn_cast<arith::ConstantOp>(op);
        constant && isa<ElementsAttr>(constant.getValue()))
      allWeights[getIdentity(cast<ElementsAttr>(constant.getValue()))]
          .constants.push_back(constant);
    if (std::optional<Contraction> form = Contraction::match(op))
      if (std::optional<Layout> layout = Layout::of(*form))
        request(*form, *form->rhs, *layout);
  });
}

void Packer::request(const Contraction &form, OpOperand &use,
                     const Layout &layout) {
  if (!seen.insert({form.op, &use}).second)
    return;
  bool isDirect = &use == form.rhs;
  if (ElementsAttr weights = findWeights(use.get())) {
    // A scale for each column is read as it is.
    if (isDirect ||
        (layout.count(layout.depth) > 1 &&
         layout.count(layout.columns) == getStaticSize(form, form.columns)))
      allWeights[getIdentity(weights)].requests.push_back(
          {{form, isDirect, canPair && isDirect}, &use, layout});
    return;
  }
  Operation *op = use.get().getDefiningOp();
  if (isDirect ? !decoded.isWeights(use.get()) : !op)
    return;
  auto generic = dyn_cast<linalg::GenericOp>(op);
  size_t numInputs = generic ? generic.getNumDpsInputs() : isReshape(op);
  for (OpOperand &input : op->getOpOperands().take_front(numInputs))
    if (std::optional<Layout> source = layout.follow(input))
      request(form, input, *source);
}

Value Packed::unpack(OpBuilder &builder, Location loc, const Layout &view,
                     TypedAttr pairs) const {
  Value source = arith::ConstantOp::create(builder, loc, value);
  auto op = kernel::UnpackOp::create(
      builder, loc, cast<RankedTensorType>(value.getType()).clone(view.shape),
      source, pairs ? arith::ConstantOp::create(builder, loc, pairs) : Value(),
      builder.getDenseI64ArrayAttr(view.batch),
      builder.getDenseI64ArrayAttr(view.depth),
      builder.getDenseI64ArrayAttr(view.columns), /*group=*/IntegerAttr(),
      /*run=*/IntegerAttr());
  if (group > 1)
    op.setGroup(group);
  if (run != layout.count(layout.depth))
    op.setRun(run);
  return op;
}

/// Returns the elements of `tensor` in another static shape.
static Value reshape(OpBuilder &builder, Value tensor, RankedTensorType type) {
  if (tensor.getType() == type)
    return tensor;
  Location loc = tensor.getLoc();
  auto sizes = llvm::map_to_vector(type.getShape(), [&](int64_t size) -> Value {
    return arith::ConstantIndexOp::create(builder, loc, size);
  });
  Value shape = tensor::FromElementsOp::create(
      builder, loc,
      RankedTensorType::get(type.getRank(), builder.getIndexType()), sizes);
  return tensor::ReshapeOp::create(builder, loc, type, tensor, shape);
}

/// Tells whether only kernels read `tensor`. Host code would need a copy in the
/// old layout in each call.
static bool isReadByKernels(Value tensor) {
  return llvm::all_of(tensor.getUsers(), [](Operation *user) {
    if (isReshape(user))
      return isReadByKernels(user->getResult(0));
    return isa<linalg::GenericOp>(user) ||
           user->getParentOfType<linalg::GenericOp>();
  });
}

bool Packer::wouldPair(const PanelReader &reader, PanelFormat format) const {
  return llvm::any_of(processors, [&](const Processor &processor) {
    std::optional<RegisterTile> tile = RegisterTile::choose(
        reader.form, processor, format.width, format.group, reader.canPair);
    return tile && tile->isPaired();
  });
}

void Packer::pack(const Weights &weights) {
  // The first product decides which axes are the columns.
  const Request &first = weights.requests.front();
  ElementsAttr source = findWeights(first.use->get());
  Type type = source.getElementType();
  auto requests =
      llvm::filter_to_vector<1>(weights.requests, [&](const Request &request) {
        return getElementTypeOrSelf(request.use->get()) == type &&
               (&request == &first ||
                request.layout.isEquivalent(first.layout));
      });
  std::optional<PanelFormat> format = choosePanelFormat(
      llvm::map_to_vector<1>(requests, std::mem_fn(&Request::reader)),
      processors);
  if (!format)
    return;
  int64_t run = first.reader.isDirect
                    ? chooseRun(first.reader.form, format->group)
                    : first.layout.count(first.layout.depth);
  Packed packed{first.layout.pack(getBytes(source), type, *format, run),
                first.layout, format->group, run};

  SetVector<Value> replaced;
  TypedAttr pairs;
  for (const Request &request : requests) {
    Value old = request.use->get();
    if (old.getDefiningOp<kernel::UnpackOp>())
      continue;
    OpBuilder builder(request.use->getOwner());
    bool isPaired = wouldPair(request.reader, *format);
    if (isPaired && !pairs)
      pairs = describePairs(cast<ElementsAttr>(packed.value),
                            packed.layout.count(packed.layout.columns));
    request.use->set(packed.unpack(builder, old.getLoc(), request.layout,
                                   isPaired ? pairs : nullptr));
    replaced.insert(old);
  }
  // Reshapes that only those products read would count as readers.
  for (Value old : replaced)
    if (old.use_empty() && isReshape(old.getDefiningOp()))
      old.getDefiningOp()->erase();
  for (arith::ConstantOp constant : weights.constants) {
    if (!constant->use_empty() && isReadByKernels(constant) &&
        getElementTypeOrSelf(constant.getType()) == type) {
      OpBuilder builder(constant);
      constant.replaceAllUsesWith(reshape(
          builder, packed.unpack(builder, constant.getLoc(), packed.layout),
          cast<RankedTensorType>(constant.getType())));
    }
    uses.eraseIfDead(constant);
  }
}

void Packer::run() {
  for (const Weights &weights : llvm::make_second_range(allWeights))
    if (!weights.requests.empty())
      pack(weights);
}

namespace {
struct PackWeightsPass : tfimp::impl::PackWeightsPassBase<PackWeightsPass> {
  using Base::Base;

  void runOnOperation() override {
    auto processors = Processor::listVariants(getOperation());
    if (failed(processors))
      return signalPassFailure();
    Packer(getOperation(), *processors, pair).run();
  }
};
} // namespace
