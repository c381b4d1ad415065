//===- DotProduct.cpp - Products, a group in one instruction --------------===//
//
// Each lane of such an instruction multiplies two groups element by element,
// and adds the products to its sum. None of them saturates. MLIR's
// `vector.contract` does not lower to them, so they are LLVM's intrinsics.
//
//===----------------------------------------------------------------------===//

#include "Microkernel.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

namespace {
enum class Factors { SignedBytes, UnsignedBySignedBytes, BFloats };

struct Instruction {
  StringLiteral name;
  Factors factors;
  /// The processor must have this feature, and vectors of this size.
  StringLiteral feature;
  int64_t vectorBytes;
  /// It takes the sums, the left operand and the right one.
  StringLiteral intrinsic;
  /// If set, a register tile uses this in its place: see `accumulateInPlace`.
  StringLiteral mnemonic = "";
};

class DotProduct final : public WordMicrokernel {
public:
  constexpr explicit DotProduct(Instruction instruction)
      : instruction(instruction) {}

  StringRef getName() const override { return instruction.name; }
  bool accepts(const ProductTypes &types,
               const Processor &processor) const override;

  int64_t getDepthGroup() const override {
    return instruction.factors == Factors::BFloats ? 2 : 4;
  }

  int64_t countRegisters(int64_t rows, int64_t vectors) const override {
    return rows * vectors + (rows > 1 ? vectors : 1) + 1;
  }

  double estimateStep(int64_t rows, int64_t vectors) const override {
    return std::max(rows * vectors * kMultiplyCycles,
                    (rows + vectors) * kLoadCycles);
  }

  Values step(LaneBuilder &b, const StepOperands &operands,
              ValueRange sums) const override;

private:
  Instruction instruction;
};
} // namespace

bool DotProduct::accepts(const ProductTypes &types,
                         const Processor &processor) const {
  if (!processor.machine.has(instruction.feature) ||
      processor.vectorBytes != instruction.vectorBytes)
    return false;
  if (instruction.factors == Factors::BFloats)
    return types.lhs.isBF16() && types.rhs.isBF16() && types.sum.isF32();
  return types.lhs.isInteger(8) && types.rhs.isSignlessInteger(8) &&
         types.lhs.isUnsignedInteger() ==
             (instruction.factors == Factors::UnsignedBySignedBytes);
}

Values DotProduct::step(LaneBuilder &b, const StepOperands &operands,
                        ValueRange sums) const {
  Type element = instruction.factors == Factors::BFloats ? Type(b.getBF16Type())
                                                         : b.getI8Type();
  // With one vector, the intrinsic can take its left operand from memory.
  bool isInPlace = !instruction.mnemonic.empty() && operands.rhs.size() > 1;
  Values next;
  for (int64_t row : llvm::seq(sums.size() / operands.rhs.size())) {
    Value groups = b.vary(operands.readLhs(row));
    Value lhs = reinterpretLanes(b, groups, element);
    for (Value rhs : operands.rhs) {
      Value sum = sums[next.size()];
      next.push_back(
          isInPlace
              ? accumulateInPlace(b, instruction.mnemonic, groups, rhs, sum)
              : callIntrinsic(b, instruction.intrinsic, sum.getType(),
                              {sum, lhs, reinterpretLanes(b, rhs, element)}));
    }
  }
  return next;
}

ArrayRef<const Microkernel *> cpu::getDotProductMicrokernels() {
  using enum Factors;
  static constexpr DotProduct kVNNI512({"avx512_vnni", UnsignedBySignedBytes,
                                        "avx512vnni", 64,
                                        "llvm.x86.avx512.vpdpbusd.512"});
  static constexpr DotProduct kVNNI256({"avx_vnni", UnsignedBySignedBytes,
                                        "avxvnni", 32,
                                        "llvm.x86.avx512.vpdpbusd.256"});
  static constexpr DotProduct kBF16({"avx512_bf16", BFloats, "avx512bf16", 64,
                                     "llvm.x86.avx512bf16.dpbf16ps.512",
                                     "vdpbf16ps"});
  static constexpr DotProduct kSDot(
      {"neon_sdot", SignedBytes, "dotprod", 16, "llvm.aarch64.neon.sdot"});
  static constexpr DotProduct kUSDot({"neon_usdot", UnsignedBySignedBytes,
                                      "i8mm", 16, "llvm.aarch64.neon.usdot"});
  static constexpr DotProduct kBFDot(
      {"neon_bfdot", BFloats, "bf16", 16, "llvm.aarch64.neon.bfdot"});
  static constexpr const Microkernel *kAll[] = {&kVNNI512, &kVNNI256, &kBF16,
                                                &kSDot,    &kUSDot,   &kBFDot};
  return kAll;
}
