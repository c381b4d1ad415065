//===- LowerPrecision.cpp - Carries out a plan in a narrow type -----------===//

#include "Encoding.h"
#include "Fragile.h"
#include "TFImport/Dialect/Prim/Narrow/Passes.h"
#include "TFImport/Support/Annotations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tfimp::prim {
#define GEN_PASS_DEF_LOWERPRECISIONPASS
#define GEN_PASS_DEF_MARKRANGESPASS
#include "TFImport/Dialect/Prim/Narrow/Passes.h.inc"
} // namespace mlir::tfimp::prim

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using Factors = NarrowPlan::Factors;

/// Writes each product of 16-bit floats as one of `f32`, which int8 starts
/// from.
static void widenHalfProducts(ModuleOp module, const KeptNodes &kept) {
  module.walk([&](Operation *op) {
    std::optional<Product> product = Product::match(op);
    if (!product || kept.contains(op))
      return;
    Type type = getElementTypeOrSelf(product->getResult());
    if (!type.isF16() && !type.isBF16())
      return;
    NarrowBuilder b(op);
    Value input = b.convert(product->getInput(), b.getF32Type());
    Value weights = b.convert(product->getWeights(), b.getF32Type());
    Value wide = product->rebuild(b, input, weights, b.getF32Type());
    product->getResult().replaceAllUsesWith(b.convert(wide, type));
    op->erase();
  });
}

namespace {
/// Each wide tensor that has a narrow twin is replaced, for the readers that
/// the plan names, by the decoded twin. The products then take the twins, and
/// what is decoded in vain is dead.
class PlanRewriter {
public:
  explicit PlanRewriter(Encoding &encoding) : encoding(encoding) {}

  void roundSource(Value tensor, bool isShared);
  void moveView(Operation *view);
  void replaceProducts(ArrayRef<Product> products);

private:
  Encoding &encoding;
  DenseMap<Value, Encoded> twins;
};
} // namespace

void PlanRewriter::roundSource(Value tensor, bool isShared) {
  auto uses = llvm::to_vector(llvm::make_pointer_range(tensor.getUses()));
  auto b = NarrowBuilder::after(tensor);
  Encoded twin{encoding.encode(b, tensor, isShared || uses.size() == 1),
               tensor};
  if (!twin.value)
    return;
  twins[tensor] = twin;
  if (!isShared)
    return;
  Value decoded = encoding.decode(b, twin);
  twins[decoded] = twin;
  for (OpOperand *use : uses)
    use->set(decoded);
}

void PlanRewriter::moveView(Operation *view) {
  Encoded twin = twins.lookup(view->getOperand(0));
  if (!twin.value)
    return;
  NarrowBuilder b(view);
  SmallVector<Value> operands = {twin.value};
  if (auto pad = dyn_cast<PadOp>(view))
    operands.push_back(b.constant(
        encoding.encodePadding(*matchUniform(pad.getValue()), twin.source)));
  // The bound that follows pooling is below every narrow value.
  if (!isa<BinaryOp>(view))
    twin.value = b.cloneWith(view, operands, getElementTypeOrSelf(twin.value));
  Value decoded = encoding.decode(b, twin);
  twins[decoded] = twin;
  view->getResult(0).replaceAllUsesWith(decoded);
}

void PlanRewriter::replaceProducts(ArrayRef<Product> products) {
  // A result may be the next product's input, and the key of its twin.
  for (const Product &product : llvm::reverse(products)) {
    NarrowBuilder b(product.op);
    if (Value result =
            encoding.multiply(b, product, twins.lookup(product.getInput()),
                              twins.lookup(product.getWeights())))
      product.getResult().replaceAllUsesWith(result);
  }
}

static void carryOut(ModuleOp module, const NarrowPlan &plan,
                     Encoding &encoding) {
  PlanRewriter rewriter(encoding);
  for (const auto &[tensor, source] : plan.sources)
    rewriter.roundSource(tensor, source.isShared);
  for (Operation *view : plan.views)
    rewriter.moveView(view);
  rewriter.replaceProducts(plan.products);

  ResourceSweeper sweeper;
  eraseDeadOps(module, &sweeper);
  encoding.finish(module);
  eraseDeadOps(module, &sweeper);
  sweeper.sweep(module);
}

namespace {
struct LowerPrecisionPass
    : prim::impl::LowerPrecisionPassBase<LowerPrecisionPass> {
  using Base::Base;
  void runOnOperation() override;
};

struct MarkRangesPass : prim::impl::MarkRangesPassBase<MarkRangesPass> {
  using Base::Base;
  void runOnOperation() override;
};
} // namespace

void LowerPrecisionPass::runOnOperation() {
  ModuleOp module = getOperation();
  Builder types(module);
  auto half = StringSwitch<FloatType>(precision)
                  .Case("bf16", types.getBF16Type())
                  .Case("f16", types.getF16Type())
                  .Default(FloatType());
  if (!half && StringRef(precision) != "int8") {
    emitError(types.getUnknownLoc())
        << "the precision must be bf16, f16 or int8, but is '" << precision
        << "'";
    return signalPassFailure();
  }
  FailureOr<KeptNodes> kept = KeptNodes::find(module, keep);
  if (failed(kept))
    return signalPassFailure();

  if (half) {
    module->setAttr(kRoundedAttr, types.getUnitAttr());
    Ranges ranges = takeRanges(module);
    carryOut(module, NarrowPlan(module, *kept, ranges, Factors::Any),
             *createHalfEncoding(half));
    return;
  }
  widenHalfProducts(module, *kept);
  Ranges ranges = takeRanges(module);
  KeptNodes wide = *kept;
  keepFragileConvolutions(module, ranges, wide);
  NarrowPlan plan(module, wide, ranges, Factors::Weights);
  carryOut(module, plan,
           *createInt8Encoding(module, plan, ranges, int4Weights));
  // Bytes would lose attention's small probabilities.
  carryOut(module, NarrowPlan(module, *kept, Ranges(), Factors::Activations),
           *createHalfEncoding(types.getBF16Type()));
}

void MarkRangesPass::runOnOperation() {
  ModuleOp module = getOperation();
  FailureOr<KeptNodes> kept = KeptNodes::find(module, keep);
  if (failed(kept))
    return signalPassFailure();
  widenHalfProducts(module, *kept);
  Ranges ranges = takeRanges(module);
  NarrowPlan plan(module, *kept, ranges, Factors::Weights);

  auto mark = [&](Value tensor, Location loc) {
    auto b = NarrowBuilder::after(tensor);
    auto op = RangeOp::create(b, loc, tensor.getType(), tensor, Value(),
                              DenseF32ArrayAttr(), DenseF32ArrayAttr(),
                              FloatAttr(), DenseF32ArrayAttr());
    tensor.replaceAllUsesExcept(op, op);
    return op;
  };
  for (const auto &[tensor, range] : ranges) {
    RangeOp op = mark(tensor, tensor.getLoc());
    op.setMin(range.min);
    op.setMax(range.max);
    if (!range.mean.empty())
      op.setMean(range.mean);
    if (range.step)
      op.setStep(APFloat(*range.step));
    if (range.unrounded)
      op.getUnroundedMutable().assign(range.unrounded);
    if (range.spread.count > 0)
      op->setAttr(kSpreadAttr, range.spread.toAttr(&getContext()));
  }
  for (const auto &[tensor, source] : plan.sources)
    if (!ranges.contains(tensor))
      mark(tensor, source.products.empty()
                       ? tensor.getLoc()
                       : source.products.front().op->getLoc());
}
