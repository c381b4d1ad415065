//===- PackComplex.cpp - Lets kernels on complex numbers use vectors ------===//
//
// A vector cannot hold complex numbers. But one of two `f32` has the bytes of
// an `i64`, and its arithmetic is that of its parts.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Codegen/CPU/Passes.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"

#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_PACKCOMPLEXPASS
#include "TFImport/Codegen/CPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using arith::CmpFPredicate;

/// Tells whether upstream expands `op` into ops on the parts, with no loss.
static bool isArithmetic(Operation *op) {
  using namespace complex;
  return isa<AddOp, SubOp, MulOp, DivOp, NegOp, ConjOp, EqualOp, NotEqualOp>(
      op);
}

/// Tells whether `kernel` has complex numbers, and all of them can be packed.
static bool canPack(func::FuncOp kernel) {
  if (llvm::any_of(kernel.getArgumentTypes(), llvm::IsaPred<ComplexType>))
    return false;
  bool hasComplex = false;
  WalkResult result = kernel.walk([&](Operation *op) {
    using namespace complex;
    if (isa<ComplexDialect>(op->getDialect()) && !isArithmetic(op) &&
        !isa<ConstantOp, CreateOp, ReOp, ImOp, AbsOp, ExpOp, LogOp>(op))
      return WalkResult::interrupt();
    for (Type type : op->getResultTypes()) {
      auto number = dyn_cast<ComplexType>(getElementTypeOrSelf(type));
      // A schedule could no longer tell how a reduction combines its terms.
      if (number && (!number.getElementType().isF32() || isAnchor(op)))
        return WalkResult::interrupt();
      hasComplex |= number != nullptr;
    }
    return WalkResult::advance();
  });
  return hasComplex && !result.wasInterrupted();
}

namespace {
class Packer : public ImplicitLocOpBuilder {
public:
  explicit Packer(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  /// Returns what replaces `op`, whose complex operands are packed, or null.
  Value rewrite(Operation *op);

private:
  Value real(double number) {
    return arith::ConstantOp::create(*this, getF32FloatAttr(number));
  }
  Value compare(CmpFPredicate predicate, Value x, double y) {
    return arith::CmpFOp::create(*this, predicate, x, real(y));
  }
  Value select(Value condition, Value x, Value y) {
    return arith::SelectOp::create(*this, condition, x, y);
  }
  Value mul(Value x, Value y) { return arith::MulFOp::create(*this, x, y); }

  Value pack(Value re, Value im);
  Value getPart(Value z, bool isImaginary);
  Value ofSquaredModulus(Value z, function_ref<Value(Value)> function);
  Value exp(Value z);
};
} // namespace

Value Packer::pack(Value re, Value im) {
  auto widen = [&](Value part) -> Value {
    return arith::ExtUIOp::create(
        *this, getI64Type(),
        arith::BitcastOp::create(*this, getI32Type(), part));
  };
  Value low = widen(re), high = widen(im);
  high = arith::ShLIOp::create(*this, high,
                               arith::ConstantIntOp::create(*this, 32, 64));
  return arith::OrIOp::create(*this, low, high);
}

Value Packer::getPart(Value z, bool isImaginary) {
  if (isImaginary)
    z = arith::ShRUIOp::create(*this, z,
                               arith::ConstantIntOp::create(*this, 32, 64));
  return arith::BitcastOp::create(
      *this, getF32Type(), arith::TruncIOp::create(*this, getI32Type(), z));
}

/// Applies `function` in `f64`, where the squares neither overflow nor vanish.
/// An infinite part wins over a NaN, as in C.
Value Packer::ofSquaredModulus(Value z, function_ref<Value(Value)> function) {
  Value squares[2], isInfinite[2];
  for (int i : {0, 1}) {
    Value part = math::AbsFOp::create(*this, getPart(z, i));
    Value wide = arith::ExtFOp::create(*this, getF64Type(), part);
    squares[i] = mul(wide, wide);
    isInfinite[i] = compare(CmpFPredicate::OEQ, part, INFINITY);
  }
  Value result = arith::TruncFOp::create(
      *this, getF32Type(),
      function(arith::AddFOp::create(*this, squares[0], squares[1])));
  Value either = arith::OrIOp::create(*this, isInfinite[0], isInfinite[1]);
  return select(either, real(INFINITY), result);
}

Value Packer::exp(Value z) {
  Value x = getPart(z, false), y = getPart(z, true);
  // A modulus that would overflow comes in two factors: its parts may not.
  Value isLarge = compare(CmpFPredicate::OGT, x, 88);
  Value first =
      math::ExpOp::create(*this, select(isLarge, mul(x, real(0.5)), x));
  Value second = select(isLarge, first, real(1));
  // As in C, an infinite `x` decides the modulus even if there is no angle.
  Value hasAngle =
      compare(CmpFPredicate::OLT, math::AbsFOp::create(*this, y), INFINITY);
  Value isInfinite =
      compare(CmpFPredicate::OEQ, math::AbsFOp::create(*this, x), INFINITY);
  Value re = mul(mul(math::CosOp::create(*this, y), first), second);
  Value im = mul(mul(math::SinOp::create(*this, y), first), second);
  re = select(hasAngle, re, select(isInfinite, first, re));
  im = select(hasAngle, im,
              select(compare(CmpFPredicate::OEQ, x, -INFINITY), first, im));
  return pack(re, select(compare(CmpFPredicate::OEQ, y, 0), y, im));
}

Value Packer::rewrite(Operation *op) {
  auto packConstant = [&](Attribute parts) {
    auto getBits = [&](int index) {
      return cast<FloatAttr>(cast<ArrayAttr>(parts)[index])
          .getValue()
          .bitcastToAPInt();
    };
    return getIntegerAttr(getI64Type(), getBits(1).concat(getBits(0)));
  };
  if (auto constant = dyn_cast<complex::ConstantOp>(op))
    return arith::ConstantOp::create(*this, packConstant(constant.getValue()));
  if (SplatElementsAttr splat; matchPattern(op, m_Constant(&splat)) &&
                               isa<ComplexType>(splat.getElementType()))
    return arith::ConstantOp::create(
        *this,
        DenseElementsAttr::get(splat.getType().clone(getI64Type()),
                               packConstant(splat.getSplatValue<Attribute>())));
  if (!isa<complex::ComplexDialect>(op->getDialect()))
    return {};

  Value z = op->getOperand(0);
  if (isa<complex::CreateOp>(op))
    return pack(z, op->getOperand(1));
  if (isa<complex::ReOp, complex::ImOp>(op))
    return getPart(z, isa<complex::ImOp>(op));
  if (isa<complex::ExpOp>(op))
    return exp(z);
  if (isa<complex::AbsOp>(op))
    return ofSquaredModulus(
        z, [&](Value square) { return math::SqrtOp::create(*this, square); });
  Value logarithm = ofSquaredModulus(z, [&](Value square) {
    Value half = arith::ConstantOp::create(*this, getF64FloatAttr(0.5));
    return mul(math::LogOp::create(*this, square), half);
  });
  Value x = getPart(z, false);
  return pack(logarithm, math::Atan2Op::create(*this, getPart(z, true), x));
}

namespace {
struct PackComplexPass : tfimp::impl::PackComplexPassBase<PackComplexPass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (!kernel->hasAttr(kKernelAttr) || !canPack(kernel))
      return;
    MLIRContext *context = &getContext();
    RewritePatternSet patterns(context);
    populateComplexToStandardConversionPatterns(patterns);
    ConversionTarget target(*context);
    target.markUnknownOpDynamicallyLegal(std::not_fn(isArithmetic));
    if (failed(applyPartialConversion(kernel, target, std::move(patterns))))
      return signalPassFailure();

    AttrTypeReplacer replacer;
    replacer.addReplacement(
        [&](ComplexType) { return IntegerType::get(context, 64); });
    replacer.recursivelyReplaceElementsIn(kernel, /*replaceAttrs=*/false,
                                          /*replaceLocs=*/false,
                                          /*replaceTypes=*/true);
    kernel.setType(
        cast<FunctionType>(replacer.replace(kernel.getFunctionType())));
    kernel.walk([](Operation *op) {
      if (Value replacement = Packer(op).rewrite(op)) {
        op->getResult(0).replaceAllUsesWith(replacement);
        op->erase();
      }
    });
  }
};
} // namespace
