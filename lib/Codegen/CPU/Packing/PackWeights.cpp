//===- PackWeights.cpp - Lays out weights as kernels read them ------------===//
//
// Each constant is packed once, in the format that suits all the products that
// read it on all the processors. Any other kernel reads that copy too, through
// a `kernel.unpack`. Narrow weights are packed as they are, under the ops that
// widen them.
//
// Read-only variables are packed by an op before each product, which
// --tfimp-derive-weights then moves out of the entry points.
//
//===----------------------------------------------------------------------===//

#include "../Microcontroller/Microcontroller.h"
#include "Layout.h"
#include "RuntimeCall.h"
#include "TFImport/Codegen/Analysis/DecodedTensors.h"
#include "TFImport/Codegen/Analysis/ReadOnlyTensors.h"
#include "TFImport/Codegen/Analysis/Weights.h"
#include "TFImport/Codegen/CPU/Passes.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Runtime/PairedWeights.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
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
  /// Likewise from `panels`, in the place of `value`.
  Value unpack(OpBuilder &builder, Value panels, const Layout &view,
               Value pairs = {}) const;

  TypedAttr value;
  Layout layout;
  int64_t group, run;
};

class Packer {
public:
  Packer(ModuleOp module, ArrayRef<Processor> processors,
         const PackWeightsPassOptions &options);
  void run();

private:
  void request(const Contraction &form, OpOperand &use, const Layout &layout);
  bool wouldPair(const PanelReader &reader, PanelFormat format) const;
  void pack(const Weights &weights);
  void packVariable(SmallVector<Request, 1> requests);

  ArrayRef<Processor> processors;
  bool canPair;
  WeightUses uses;
  RuntimeCaller runtime;
  DecodedTensors decoded;
  llvm::MapVector<const void *, Weights> allWeights;
  std::optional<ReadOnlyTensors> readOnly;
  llvm::MapVector<const void *, SmallVector<Request, 1>> variables;
  DenseSet<std::pair<Operation *, OpOperand *>> seen;
};

} // namespace

/// A resource is the same bytes in any shape.
static const void *getIdentity(ElementsAttr weights) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(weights))
    return resource.getRawHandle().getResource();
  return weights.getAsOpaquePointer();
}

static Value skipReshapes(Value tensor) {
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

/// A variable is the same in each entry point that loads it.
static const void *getIdentity(Value tensor) {
  tensor = skipReshapes(tensor);
  if (auto load = tensor.getDefiningOp<ml_program::GlobalLoadOp>())
    return load.getGlobal().getAsOpaquePointer();
  return tensor.getAsOpaquePointer();
}

Packer::Packer(ModuleOp module, ArrayRef<Processor> processors,
               const PackWeightsPassOptions &options)
    : processors(processors), canPair(options.pair), uses(module),
      runtime(module), decoded(module) {
  if (options.variables)
    readOnly.emplace(module);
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
  if (isDirect && readOnly && readOnly->isCompact(use.get())) {
    if (!llvm::is_contained(layout.shape, 0))
      variables[getIdentity(use.get())].push_back(
          {{form, true, canPair}, &use, layout});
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
  Value panels = arith::ConstantOp::create(builder, loc, value);
  return unpack(builder, panels, view,
                pairs ? arith::ConstantOp::create(builder, loc, pairs)
                      : Value());
}

Value Packed::unpack(OpBuilder &builder, Value panels, const Layout &view,
                     Value pairs) const {
  auto op = kernel::UnpackOp::create(
      builder, panels.getLoc(),
      cast<RankedTensorType>(panels.getType()).clone(view.shape), panels, pairs,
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

static RankedTensorType getPairsType(Type packed) {
  auto type = cast<RankedTensorType>(packed);
  ArrayRef<int64_t> shape = type.getShape();
  return type.clone({shape[0], shape[1], shape[3] + 2});
}

static TypedAttr describePairs(ElementsAttr packed, int64_t numColumns) {
  auto describe = [&](MutableArrayRef<char> bytes) {
    tfimport::runtime::pairs::describe(
        reinterpret_cast<const float *>(getBytes(packed).data()),
        packed.getShapedType().getShape().data(), numColumns,
        reinterpret_cast<float *>(bytes.data()));
  };
  return createWeights(getPairsType(packed.getType()), "pairs", describe);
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
  bool isSmall = processors.front().isMicrocontroller();
  std::optional<PanelFormat> format =
      isSmall ? chooseBytePanels(first.reader, processors.front())
              : choosePanelFormat(llvm::map_to_vector<1>(
                                      requests, std::mem_fn(&Request::reader)),
                                  processors);
  if (!format)
    return;
  int64_t run = first.reader.isDirect && !isSmall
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

/// The products that see the same matrices get equal ops, and so one copy.
void Packer::packVariable(SmallVector<Request, 1> requests) {
  while (!requests.empty()) {
    Request first = requests.front();
    SmallVector<Request, 1> alike;
    for (const Request &request : std::exchange(requests, {}))
      (request.layout.isEquivalent(first.layout) ? alike : requests)
          .push_back(request);
    std::optional<PanelFormat> format = choosePanelFormat(
        llvm::map_to_vector<1>(alike, std::mem_fn(&Request::reader)),
        processors);
    if (!format)
      continue;
    for (const Request &request : alike) {
      Packed packed{/*value=*/{}, first.layout, format->group,
                    chooseRun(first.reader.form, format->group)};
      OpBuilder builder(request.use->getOwner());
      Value source = skipReshapes(request.use->get());
      source = reshape(
          builder, source,
          cast<RankedTensorType>(source.getType()).clone(first.layout.shape));
      Value panels = first.layout.pack(builder, source, *format, packed.run);
      Value pairs;
      if (wouldPair(request.reader, *format))
        pairs = runtime.call(builder, RuntimeFunction::DescribePairs, panels,
                             first.layout.count(first.layout.columns),
                             getPairsType(panels.getType()));
      request.use->set(packed.unpack(builder, panels, request.layout, pairs));
    }
  }
}

void Packer::run() {
  for (const auto &requests : llvm::make_second_range(variables))
    packVariable(requests);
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
    Packer(getOperation(), *processors, {pair, variables}).run();
  }
};
} // namespace
