//===- SoftenHalves.cpp - 16-bit floats as integers -----------------------===//

#include "TFImport/Conversion/HostToLLVM/Passes.h"

#include "TFImport/Target/Machine/Machine.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_SOFTENHALVESPASS
#include "TFImport/Conversion/HostToLLVM/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::LLVM;

static constexpr int32_t kMantissaBits = 23;
static constexpr int32_t kMagnitudeMask = 0x7FFFFFFF;
static constexpr int32_t kInfinity = 0xFF << kMantissaBits;
/// What `f16` lacks of `f32`: bits of the mantissa, and bias of the exponent.
static constexpr int32_t kLostBits = 13, kLostBias = (127 - 15)
                                                     << kMantissaBits;
/// The least normal `f16`, as an `f32`.
static constexpr float kLeastNormal = 0x1p-14f;

static bool isHalf(Type type) {
  return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(type));
}

static Type withElement(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

namespace {
/// Converts between `f32` and halves, in all the lanes of a type at once.
class Converter : public ImplicitLocOpBuilder {
public:
  Converter(Operation *op, Type like)
      : ImplicitLocOpBuilder(op->getLoc(), op),
        words(withElement(like, getI32Type())),
        floats(withElement(like, getF32Type())) {}

  Value widen(Value half);
  /// Rounds to the nearest, or to the even one.
  Value narrow(Value x, Type type);

private:
  Value widenF16(Value bits);
  Value narrowToF16(Value bits);
  Value narrowToBF16(Value bits);
  Value roundToOdd(Value x);
  /// Divides by `2^count`, and rounds likewise.
  Value dropBits(Value bits, int32_t count);

  Value splat(Type type, Attribute value) {
    if (auto vector = dyn_cast<VectorType>(type))
      value = DenseElementsAttr::get(vector, value);
    return ConstantOp::create(*this, type, value);
  }
  Value word(int32_t value) { return splat(words, getI32IntegerAttr(value)); }
  Value real(float value) { return splat(floats, getF32FloatAttr(value)); }
  Value toBits(Value x) { return BitcastOp::create(*this, words, x); }
  Value fromBits(Value bits) { return BitcastOp::create(*this, floats, bits); }
  template <typename OpTy>
  Value apply(Value lhs, int32_t rhs) {
    return OpTy::create(*this, lhs, word(rhs));
  }
  Value isBelow(Value bits, int32_t limit) {
    return ICmpOp::create(*this, ICmpPredicate::slt, bits, word(limit));
  }
  Value select(Value condition, Value x, Value y) {
    return SelectOp::create(*this, condition, x, y);
  }

  Type words, floats;
};
} // namespace

Value Converter::widenF16(Value bits) {
  Value shifted = apply<ShlOp>(apply<AndOp>(bits, 0x7FFF), kLostBits);
  // Twice the bias takes the highest exponent to that of infinity and NaN.
  Value scaled = fromBits(apply<AddOp>(shifted, 2 * kLostBias));
  Value normal = FMulOp::create(*this, scaled, real(0x1p-112f));
  // No step may meet a denormal `f32`, which is slow on many processors.
  Value raised =
      fromBits(apply<OrOp>(shifted, llvm::bit_cast<int32_t>(kLeastNormal)));
  Value denormal = FSubOp::create(*this, raised, real(kLeastNormal));
  Value magnitude =
      toBits(select(isBelow(shifted, 1 << kMantissaBits), denormal, normal));
  return OrOp::create(*this, magnitude,
                      apply<ShlOp>(apply<AndOp>(bits, 0x8000), 16));
}

Value Converter::widen(Value half) {
  Value bits = BitcastOp::create(*this, withElement(words, getI16Type()), half);
  bits = ZExtOp::create(*this, words, bits);
  return fromBits(getElementTypeOrSelf(half).isF16() ? widenF16(bits)
                                                     : apply<ShlOp>(bits, 16));
}

Value Converter::dropBits(Value bits, int32_t count) {
  // Just under half a step carries on a tie only if what stays is odd.
  Value isOdd = apply<AndOp>(apply<LShrOp>(bits, count), 1);
  Value raised = apply<AddOp>(bits, (1 << (count - 1)) - 1);
  return apply<LShrOp>(AddOp::create(*this, raised, isOdd), count);
}

Value Converter::narrowToF16(Value bits) {
  constexpr int32_t kHalfInfinity = 0x7C00, kHalfNaN = 0x7E00;
  Value magnitude = apply<AndOp>(bits, kMagnitudeMask);
  Value normal = apply<SMinOp>(
      dropBits(apply<SubOp>(magnitude, kLostBias), kLostBits), kHalfInfinity);
  // Beside one half, a step of `f32` is the least denormal `f16`.
  Value sum = FAddOp::create(*this, fromBits(magnitude), real(0.5f));
  Value denormal = apply<SubOp>(toBits(sum), llvm::bit_cast<int32_t>(0.5f));
  Value result =
      select(isBelow(magnitude, llvm::bit_cast<int32_t>(kLeastNormal)),
             denormal, normal);
  result = select(isBelow(magnitude, kInfinity + 1), result, word(kHalfNaN));
  return OrOp::create(*this, result,
                      apply<AndOp>(apply<LShrOp>(bits, 16), 0x8000));
}

Value Converter::narrowToBF16(Value bits) {
  // A NaN must neither carry nor lose all its mantissa.
  Value isNumber = isBelow(apply<AndOp>(bits, kMagnitudeMask), kInfinity + 1);
  Value rounded = dropBits(bits, 16);
  return select(isNumber, rounded, apply<OrOp>(apply<LShrOp>(bits, 16), 0x40));
}

/// Returns the bits of an `f64` as an `f32`: cut short, and made odd if that
/// lost anything. Rounding those again is as good as rounding once.
Value Converter::roundToOdd(Value x) {
  Value nearest = FPTruncOp::create(*this, floats, x);
  Value size = FAbsOp::create(*this, x);
  Value back =
      FAbsOp::create(*this, FPExtOp::create(*this, x.getType(), nearest));
  auto isBack = [&](FCmpPredicate predicate) -> Value {
    return ZExtOp::create(*this, words,
                          FCmpOp::create(*this, predicate, back, size));
  };
  Value bits = toBits(nearest);
  Value cut = SubOp::create(*this, bits, isBack(FCmpPredicate::ogt));
  return OrOp::create(*this, cut, isBack(FCmpPredicate::one));
}

Value Converter::narrow(Value x, Type type) {
  Value bits = x.getType() == floats ? toBits(x) : roundToOdd(x);
  bits = getElementTypeOrSelf(type).isF16() ? narrowToF16(bits)
                                            : narrowToBF16(bits);
  bits = TruncOp::create(*this, withElement(words, getI16Type()), bits);
  return BitcastOp::create(*this, type, bits);
}

/// Tells whether `op` would do the same to the bits as integers.
static bool onlyMovesBits(Operation *op) {
  return op->hasTrait<OpTrait::IsTerminator>() ||
         isa<BitcastOp, CallOp, ConstantOp, ExtractElementOp, ExtractValueOp,
             FreezeOp, InsertElementOp, InsertValueOp, LoadOp, MaskedLoadOp,
             MaskedStoreOp, PoisonOp, SelectOp, ShuffleVectorOp, StoreOp,
             UndefOp, ZeroOp, masked_compressstore, masked_expandload,
             masked_gather, masked_scatter>(op);
}

static void computeInF32(Operation *op) {
  for (OpOperand &operand : op->getOpOperands())
    if (isHalf(operand.get().getType()))
      operand.set(Converter(op, operand.get().getType()).widen(operand.get()));
  for (Value result : op->getResults()) {
    Type type = result.getType();
    if (!isHalf(type))
      continue;
    auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
    Converter converter(op->getNextNode(), type);
    result.setType(withElement(type, converter.getF32Type()));
    Value narrow =
        converter.narrow(isa<FPTruncOp>(op) ? op->getOperand(0) : result, type);
    for (OpOperand *use : uses)
      use->set(narrow);
  }
  // What is left of a conversion may convert nothing.
  if (isa<FPExtOp, FPTruncOp>(op) &&
      op->getOperand(0).getType() == op->getResult(0).getType())
    op->replaceAllUsesWith(op->getOperands());
  if (isa<FPExtOp, FPTruncOp>(op) && op->use_empty())
    op->erase();
}

static void retypeAsIntegers(LLVMFuncOp function) {
  Type bits = IntegerType::get(function.getContext(), 16);
  AttrTypeReplacer replacer;
  replacer.addReplacement(
      [&](FloatType type) -> Type { return isHalf(type) ? bits : type; });
  replacer.addReplacement([&](FloatAttr value) -> Attribute {
    if (!isHalf(value.getType()))
      return value;
    return IntegerAttr::get(bits, value.getValue().bitcastToAPInt());
  });
  replacer.addReplacement([&](DenseFPElementsAttr values) -> Attribute {
    return isHalf(values.getType()) ? values.bitcast(bits) : values;
  });
  replacer.recursivelyReplaceElementsIn(function, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

static bool touchesHalves(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), isHalf) ||
         llvm::any_of(op->getResultTypes(), isHalf);
}

namespace {
struct SoftenHalvesPass : tfimp::impl::SoftenHalvesPassBase<SoftenHalvesPass> {
  void runOnOperation() override {
    if (!tfimp::Machine::of(getOperation()).has("simd128"))
      return markAllAnalysesPreserved();
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (touchesHalves(op) && !onlyMovesBits(op))
        ops.push_back(op);
    });
    llvm::for_each(ops, computeInF32);
    llvm::for_each(getOperation().getOps<LLVMFuncOp>(), retypeAsIntegers);
  }
};
} // namespace
