//===- Unpacking.cpp - Products of groups, with no dot product ------------===//
//
// Shifts take each group apart into a few parts. A part of a row is multiplied
// by the same part of each column, so the cost of the shifts is shared by the
// tile. These read the panels that dot products read, and integers get the same
// sums.
//
//===----------------------------------------------------------------------===//

#include "Microkernel.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// For a shift, a mask or an integer sum, of which a core does three at once.
static constexpr double kSimpleCycles = 0.33;

namespace {
class Unpacking : public WordMicrokernel {
public:
  int64_t countRegisters(int64_t rows, int64_t vectors) const override {
    // The parts of the columns, and a row's part, a product and a mask.
    return rows * vectors + (rows > 1 ? vectors : 1) + 3;
  }

  double estimateStep(int64_t rows, int64_t vectors) const final {
    return countParts() * (rows * vectors * estimateProduct() +
                           (rows + vectors) * kSimpleCycles);
  }

  Values step(LaneBuilder &b, const StepOperands &operands,
              ValueRange sums) const final;

protected:
  ~Unpacking() = default;

  virtual int64_t countParts() const = 0;
  virtual double estimateProduct() const = 0;
  /// Returns a part of `groups`, whose elements have `type`.
  virtual Value getPart(LaneBuilder &b, Value groups, Type type,
                        int64_t part) const = 0;
  virtual Value multiplyAdd(LaneBuilder &b, Value lhs, Value rhs,
                            Value sum) const = 0;
};
} // namespace

Values Unpacking::step(LaneBuilder &b, const StepOperands &operands,
                       ValueRange sums) const {
  Values next = sums;
  for (int64_t part : llvm::seq(countParts())) {
    Values columns = llvm::map_to_vector(operands.rhs, [&](Value groups) {
      return getPart(b, groups, operands.types.rhs, part);
    });
    for (size_t row : llvm::seq(sums.size() / columns.size())) {
      Value lhs =
          getPart(b, b.vary(operands.readLhs(row)), operands.types.lhs, part);
      for (auto [sum, rhs] :
           llvm::zip(llvm::drop_begin(next, row * columns.size()), columns))
        sum = multiplyAdd(b, lhs, rhs, sum);
    }
  }
  return next;
}

static Value splat(LaneBuilder &b, Value like, int64_t value) {
  auto type = cast<VectorType>(like.getType());
  return arith::ConstantOp::create(
      b,
      DenseElementsAttr::get(type, APInt(type.getElementTypeBitWidth(), value,
                                         /*isSigned=*/true)));
}

/// Returns a byte of each lane of `lanes`, widened to the lane as `type` is.
static Value extractByte(LaneBuilder &b, Value lanes, Type type, int64_t byte) {
  int64_t spare = getElementTypeOrSelf(lanes).getIntOrFloatBitWidth() - 8;
  Value top =
      b.createOrFold<arith::ShLIOp>(lanes, splat(b, lanes, spare - 8 * byte));
  if (type.isUnsignedInteger())
    return arith::ShRUIOp::create(b, top, splat(b, lanes, spare));
  return arith::ShRSIOp::create(b, top, splat(b, lanes, spare));
}

static bool multipliesBytes(const ProductTypes &types) {
  return types.lhs.isInteger(8) && types.rhs.isInteger(8);
}

namespace {
/// The even bytes and the odd ones, each as 16 bits, for an instruction that
/// adds the products of two neighbours.
class BytePairs : public Unpacking {
public:
  int64_t getDepthGroup() const final { return 4; }

protected:
  ~BytePairs() = default;

  virtual StringRef getIntrinsic(int64_t lanes) const = 0;

  Value multiplyAdd(LaneBuilder &b, Value lhs, Value rhs,
                    Value sum) const override {
    return b.add(sum, callIntrinsic(b, getIntrinsic(b.getNumLanes()),
                                    sum.getType(), {lhs, rhs}));
  }

private:
  int64_t countParts() const final { return 2; }
  double estimateProduct() const final { return 2 * kSimpleCycles; }

  Value getPart(LaneBuilder &b, Value groups, Type type,
                int64_t part) const final {
    return extractByte(b, reinterpretLanes(b, groups, b.getI16Type()), type,
                       part);
  }
};

/// With `pmaddwd`. `pmaddubsw` would need no shifts, but saturates.
class X86BytePairs final : public BytePairs {
public:
  StringRef getName() const override { return "x86_madd_i8"; }

  bool accepts(const ProductTypes &types,
               const Processor &processor) const override {
    StringRef feature = processor.vectorBytes == 64   ? "avx512bw"
                        : processor.vectorBytes == 32 ? "avx2"
                                                      : "sse2";
    return multipliesBytes(types) && processor.machine.has(feature);
  }

private:
  StringRef getIntrinsic(int64_t lanes) const override {
    return lanes == 16  ? "llvm.x86.avx512.pmaddw.d.512"
           : lanes == 8 ? "llvm.x86.avx2.pmadd.wd"
                        : "llvm.x86.sse2.pmadd.wd";
  }

  /// The empty assembly finishes the sum here. LLVM would otherwise add several
  /// products to each other first, and spill.
  Value multiplyAdd(LaneBuilder &b, Value lhs, Value rhs,
                    Value sum) const override {
    return LLVM::InlineAsmOp::create(
               b, sum.getType(), BytePairs::multiplyAdd(b, lhs, rhs, sum),
               /*asm_string=*/"", "=v,0", /*has_side_effects=*/true,
               /*is_align_stack=*/false, LLVM::TailCallKind::None,
               /*asm_dialect=*/nullptr, /*operand_attrs=*/nullptr)
        .getRes();
  }
};

/// With `i32x4.dot_i16x8_s`.
class WasmBytePairs final : public BytePairs {
public:
  StringRef getName() const override { return "wasm_dot_i8"; }

  bool accepts(const ProductTypes &types,
               const Processor &processor) const override {
    return multipliesBytes(types) && processor.machine.has("simd128");
  }

  /// A few spills cost less than a smaller tile would.
  int64_t countRegisters(int64_t rows, int64_t vectors) const override {
    return rows * vectors + (rows > 1 ? vectors : 3) + 1;
  }

private:
  StringRef getIntrinsic(int64_t) const override { return "llvm.wasm.dot"; }
};

/// Each byte as 32 bits.
class Bytes final : public Unpacking {
public:
  StringRef getName() const override { return "unpack_i8"; }
  int64_t getDepthGroup() const override { return 4; }

  bool accepts(const ProductTypes &types, const Processor &) const override {
    return multipliesBytes(types);
  }

private:
  int64_t countParts() const override { return 4; }
  double estimateProduct() const override { return 2 * kMultiplyCycles; }

  Value getPart(LaneBuilder &b, Value groups, Type type,
                int64_t part) const override {
    return extractByte(b, groups, type, part);
  }

  Value multiplyAdd(LaneBuilder &b, Value lhs, Value rhs,
                    Value sum) const override {
    return b.add(sum, arith::MulIOp::create(b, lhs, rhs));
  }
};

/// Each `bf16` as the upper half of an `f32`.
class BFloats final : public Unpacking {
public:
  StringRef getName() const override { return "unpack_bf16"; }
  int64_t getDepthGroup() const override { return 2; }

  bool accepts(const ProductTypes &types, const Processor &) const override {
    return types.lhs.isBF16() && types.rhs.isBF16() && types.sum.isF32();
  }

private:
  int64_t countParts() const override { return 2; }
  double estimateProduct() const override { return kMultiplyCycles; }

  Value getPart(LaneBuilder &b, Value groups, Type,
                int64_t part) const override {
    Value bits =
        part == 0
            ? Value(arith::ShLIOp::create(b, groups, splat(b, groups, 16)))
            : arith::AndIOp::create(b, groups, splat(b, groups, -0x10000));
    return reinterpretLanes(b, bits, b.getF32Type());
  }

  Value multiplyAdd(LaneBuilder &b, Value lhs, Value rhs,
                    Value sum) const override {
    return vector::FMAOp::create(b, lhs, rhs, sum);
  }
};
} // namespace

ArrayRef<const Microkernel *> cpu::getUnpackingMicrokernels() {
  static constexpr X86BytePairs kX86BytePairs;
  static constexpr WasmBytePairs kWasmBytePairs;
  static constexpr Bytes kBytes;
  static constexpr BFloats kBFloats;
  static constexpr const Microkernel *kAll[] = {&kX86BytePairs, &kWasmBytePairs,
                                                &kBytes, &kBFloats};
  return kAll;
}
