//===- MultiplyAdd.cpp - Products, element by element ---------------------===//
//
// Each element of the left operand is broadcast, and multiplied by each vector
// of the right one. Narrower operands are widened in registers.
//
//===----------------------------------------------------------------------===//

#include "Microkernel.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

static constexpr double kIntegerCycles = 1;

namespace {
class MultiplyAdd : public Microkernel {
public:
  constexpr MultiplyAdd(StringLiteral name, bool isFloat, int64_t bits)
      : name(name), isFloat(isFloat), bits(bits) {}

  StringRef getName() const override { return name; }

  bool accepts(const ProductTypes &types, const Processor &) const override {
    return isa<FloatType>(types.sum) == isFloat &&
           types.sum.getIntOrFloatBitWidth() == bits;
  }

  int64_t getDepthGroup() const override { return 1; }

  int64_t getLanes(const Processor &processor) const override {
    return processor.vectorBytes * 8 / bits;
  }

  int64_t countRegisters(int64_t rows, int64_t vectors) const override {
    // One operand is held in registers while the other passes through one.
    int64_t held = rows > 1 ? vectors : 1;
    return rows * vectors + held + 1;
  }

  double estimateStep(int64_t rows, int64_t vectors) const override {
    return std::max(rows * vectors *
                        (isFloat ? kMultiplyCycles : kIntegerCycles),
                    (rows + vectors) * kLoadCycles);
  }

  Type getPanelType(Builder &b) const override {
    if (!isFloat)
      return b.getIntegerType(bits);
    return bits == 32 ? b.getF32Type() : b.getF64Type();
  }

  Value pack(LaneBuilder &b, const ProductTypes &types,
             Value elements) const override {
    return widen(b, elements, types.rhs);
  }

  Values step(LaneBuilder &b, const StepOperands &operands,
              ValueRange sums) const override;

protected:
  ~MultiplyAdd() = default;

private:
  Value widen(LaneBuilder &b, Value factor, Type from) const;
  Value multiplyAdd(LaneBuilder &b, Value lhs, Value rhs, Value sum) const;

  StringLiteral name;
  bool isFloat;
  int64_t bits;
};

class PlainMultiplyAdd final : public MultiplyAdd {
public:
  using MultiplyAdd::MultiplyAdd;
};

class PairedMultiplyAdd final : public MultiplyAdd {
public:
  constexpr PairedMultiplyAdd()
      : MultiplyAdd("paired_f32", /*isFloat=*/true, 32) {}

  bool accepts(const ProductTypes &types,
               const Processor &processor) const override {
    return processor.hasSeparateAdders() && types.lhs.isF32() &&
           types.rhs.isF32() && types.sum.isF32();
  }

  /// Three steps of each operand are in registers, the two factors, and one
  /// to spare.
  int64_t countRegisters(int64_t rows, int64_t vectors) const override {
    return rows * vectors + 3 * (vectors + 1) + 3;
  }

  double estimateStep(int64_t rows, int64_t vectors) const override {
    return std::max(rows * vectors * kMultiplyCycles * 2 / 3,
                    (rows + vectors) * kLoadCycles);
  }
};
} // namespace

Value MultiplyAdd::widen(LaneBuilder &b, Value factor, Type from) const {
  Type type = getPanelType(b);
  if (getElementTypeOrSelf(factor) == type)
    return factor;
  if (isa<VectorType>(factor.getType()))
    type = b.getVaryingType(type);
  if (isFloat)
    return arith::ExtFOp::create(b, type, factor);
  if (from.isUnsignedInteger())
    return arith::ExtUIOp::create(b, type, factor);
  return arith::ExtSIOp::create(b, type, factor);
}

Value MultiplyAdd::multiplyAdd(LaneBuilder &b, Value lhs, Value rhs,
                               Value sum) const {
  if (isFloat)
    return vector::FMAOp::create(b, lhs, rhs, sum);
  return b.add(sum, arith::MulIOp::create(b, lhs, rhs));
}

Values MultiplyAdd::step(LaneBuilder &b, const StepOperands &operands,
                         ValueRange sums) const {
  Values vectors = llvm::map_to_vector(operands.rhs, [&](Value vector) {
    return widen(b, vector, operands.types.rhs);
  });
  Values next;
  for (int64_t row : llvm::seq(sums.size() / vectors.size())) {
    Value factor = b.vary(widen(b, operands.readLhs(row), operands.types.lhs));
    for (Value vector : vectors)
      next.push_back(multiplyAdd(b, factor, vector, sums[next.size()]));
  }
  return next;
}

static constexpr PairedMultiplyAdd kPaired;

const Microkernel *cpu::getPairedMicrokernel() { return &kPaired; }

ArrayRef<const Microkernel *> cpu::getMultiplyAddMicrokernels() {
  static constexpr PlainMultiplyAdd kF32("fma_f32", /*isFloat=*/true, 32);
  static constexpr PlainMultiplyAdd kF64("fma_f64", /*isFloat=*/true, 64);
  static constexpr PlainMultiplyAdd kI32("mul_add_i32", /*isFloat=*/false, 32);
  static constexpr const Microkernel *kAll[] = {&kF32, &kF64, &kI32, &kPaired};
  return kAll;
}
