//===- PrimToLinalg.cpp - Primitives to upstream dialects -----------------===//

#include "Patterns.h"
#include "Scalars.h"
#include "TFImport/Conversion/PrimToLinalg/Passes.h"
#include "TFImport/Dialect/Prim/ResultSizes.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Func/Transforms/FuncConversions.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/IR/Iterators.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_PRIMTOLINALGPASS
#include "TFImport/Conversion/PrimToLinalg/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

Sizes prim::getResultSizes(LinalgBuilder &b, OpResult result,
                           ValueRange operands) {
  Sizes sizes;
  for (auto [axis, size] :
       llvm::enumerate(cast<ShapedType>(result.getType()).getShape())) {
    if (ShapedType::isStatic(size)) {
      sizes.push_back(b.getIndexAttr(size));
      continue;
    }
    Value sum;
    for (SizeTerm term : getSizeTerms(result, axis)) {
      Value value = operands[term.operand->getOperandNumber()];
      if (term.axis)
        value = b.materialize(b.getSizes(value)[*term.axis]);
      sum = sum ? b.createOrFold<arith::AddIOp>(sum, value) : value;
    }
    sizes.push_back(sum);
  }
  return sizes;
}

/// Canonicalization makes these of `scf.if`, but `arith` is only for scalars.
static Value lowerTensorSelect(LinalgBuilder &b, arith::SelectOp,
                               arith::SelectOp::Adaptor in) {
  auto yield = [](Value value) {
    return [value](OpBuilder &nested, Location loc) {
      scf::YieldOp::create(nested, loc, value);
    };
  };
  return scf::IfOp::create(b, in.getCondition(), yield(in.getTrueValue()),
                           yield(in.getFalseValue()))
      .getResult(0);
}

/// Erases what the lowerings built in vain, or made redundant by inlining.
static void eraseDeadOps(ModuleOp module) {
  module.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
}

namespace {
struct PrimToLinalgPass : tfimp::impl::PrimToLinalgPassBase<PrimToLinalgPass> {
  void runOnOperation() override {
    TypeConverter converter;
    converter.addConversion(getSignless);

    ConversionTarget target(getContext());
    target.addIllegalDialect<PrimDialect>();
    target.markUnknownOpDynamicallyLegal(
        [&](Operation *op) { return converter.isLegal(op); });
    target.addDynamicallyLegalOp<func::FuncOp>([&](func::FuncOp op) {
      return converter.isSignatureLegal(op.getFunctionType());
    });
    target.addDynamicallyLegalOp<arith::SelectOp>(
        [](arith::SelectOp op) { return !isa<TensorType>(op.getType()); });

    RewritePatternSet patterns(&getContext());
    populateFunctionOpInterfaceTypeConversionPattern<func::FuncOp>(patterns,
                                                                   converter);
    populateCallOpTypeConversionPattern(patterns, converter);
    populateReturnOpTypeConversionPattern(patterns, converter);
    scf::populateSCFStructuralTypeConversions(converter, patterns);

    Lowerings lowerings(patterns, converter);
    lowerings.add<arith::SelectOp>(lowerTensorSelect);
    addSourceLowerings(lowerings);
    addElementwiseLowerings(lowerings);
    addMovementLowerings(lowerings);
    addIndexingLowerings(lowerings);
    addReductionLowerings(lowerings);
    if (failed(addRuntimeLowerings(lowerings, getOperation())))
      return signalPassFailure();

    // The lowerings look at the producers of their operands, and so need each
    // replacement to be made at once.
    ConversionConfig config;
    config.allowPatternRollback = false;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(applyFullConversion(getOperation(), target, std::move(patterns),
                                   config)))
      return signalPassFailure();
    eraseDeadOps(getOperation());
  }
};
} // namespace
