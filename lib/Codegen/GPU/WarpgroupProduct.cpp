//===- WarpgroupProduct.cpp - A product on Hopper's tensor cores ----------===//

#include "WarpgroupProduct.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

/// One instruction takes so much of the depth.
static constexpr int64_t kPartBytes = 32;
/// The sums lie in a warp as those of `mma.sync` do: in blocks of 8 by 8, of
/// which each thread has two neighbours.
static constexpr int64_t kBlockSide = 8, kThreadsPerLine = 4;

WarpgroupProduct::WarpgroupProduct(KernelBuilder &b, const SharedTile &lhs,
                                   const SharedTile &rhs)
    : b(b), lhs(lhs), rhs(rhs),
      firstRow(b.floorDiv(b.getThread(), kWarpgroupThreads) * kWarpgroupRows) {}

Values WarpgroupProduct::getZeros() const {
  Type type = lhs.type.isInteger() ? Type(b.getI32Type()) : b.getF32Type();
  return Values(kWarpgroupRows * rhs.lines / kWarpgroupThreads,
                b.getZero(type));
}

void WarpgroupProduct::publishTiles() {
  NVVM::FenceProxyOp::create(
      b, NVVM::ProxyKind::async_shared,
      b.getAttr<NVVM::SharedSpaceAttr>(NVVM::SharedSpace::shared_cta));
}

/// Returns the matrix descriptor of the PTX manual, for the part of a tile that
/// starts at `line` and at the depth `at`.
Value WarpgroupProduct::describe(const SharedTile &tile, const Index &slot,
                                 const Index &line, int64_t at) {
  // The fields count vectors.
  static constexpr int kLeadingShift = 16, kStrideShift = 32, kModeShift = 62;
  static constexpr uint64_t kAddressMask = (1 << 14) - 1, kSwizzle128 = 1;
  uint64_t betweenPanels = tile.depth * kSwizzleBytes / kVectorBytes;
  uint64_t betweenPatterns = kSwizzleRows * kSwizzleBytes / kVectorBytes;
  uint64_t fields = betweenPanels << kLeadingShift |
                    betweenPatterns << kStrideShift | kSwizzle128 << kModeShift;

  auto getWord = [&](int64_t value) {
    return arith::ConstantIntOp::create(b, value, /*width=*/64);
  };
  auto toWord = [&](Value index) {
    return arith::IndexCastUIOp::create(b, b.getI64Type(), index);
  };
  Value ring = toWord(memref::ExtractAlignedPointerAsIndexOp::create(
      b, tile.view(b, /*slot=*/0)));
  ring = arith::DivUIOp::create(b, ring, getWord(kVectorBytes));
  ring = arith::AndIOp::create(b, ring, getWord(kAddressMask));
  // A part starts in the first row of a pattern, which is not permuted.
  int64_t bytes = tile.getElementBytes();
  Index offset = slot * tile.getBytes() + line * (tile.depth * bytes) +
                 at * (tile.isDepthInner ? bytes : kSwizzleBytes);
  Value vectors = toWord(b.materialize(b.floorDiv(offset, kVectorBytes)));
  return arith::OrIOp::create(b, b.add(ring, vectors), getWord(fields));
}

Values WarpgroupProduct::start(const Index &slot, ValueRange registers) {
  using namespace NVVM;
  auto type = LLVM::LLVMStructType::getLiteral(
      b.getContext(), llvm::to_vector(registers.getTypes()));
  Value sums = LLVM::PoisonOp::create(b, type);
  for (auto [number, value] : llvm::enumerate(registers))
    sums = LLVM::InsertValueOp::create(b, sums, value, number);

  int64_t depth = kPartBytes / lhs.getElementBytes();
  WgmmaFenceAlignedOp::create(b);
  for (int64_t at = 0; at < lhs.depth; at += depth) {
    Value left = describe(lhs, slot, firstRow, at);
    Value right = describe(rhs, slot, /*line=*/0, at);
    sums = WgmmaMmaAsyncOp::create(
        b, type, sums, left, right,
        b.getAttr<MMAShapeAttr>(kWarpgroupRows, rhs.lines, depth),
        lhs.getFactorType<NVVM::WGMMATypes>(),
        rhs.getFactorType<NVVM::WGMMATypes>(),
        lhs.type.isInteger() ? WGMMATypes::s32 : WGMMATypes::f32,
        WGMMAScaleOut::one, WGMMAScaleIn::one, WGMMAScaleIn::one,
        lhs.isDepthInner ? MMALayout::row : MMALayout::col,
        rhs.isDepthInner ? MMALayout::col : MMALayout::row,
        /*satfinite=*/nullptr);
  }
  WgmmaGroupSyncAlignedOp::create(b);
  return llvm::map_to_vector(
      llvm::seq<int64_t>(registers.size()), [&](int64_t number) -> Value {
        return LLVM::ExtractValueOp::create(b, sums, number);
      });
}

void WarpgroupProduct::await(int64_t productsLeft) {
  NVVM::WgmmaWaitGroupSyncOp::create(b, productsLeft);
}

ThreadSums WarpgroupProduct::getSums(ValueRange registers) {
  Index thread = b.mod(b.getThread(), kWarpThreads);
  Index row = b.floorDiv(b.getThread(), kWarpThreads) * kFragmentLines +
              b.floorDiv(thread, kThreadsPerLine);
  Index column = b.mod(thread, kThreadsPerLine) * 2;
  ThreadSums sums;
  sums.rows = {row, row + kBlockSide};
  Values upper, lower;
  for (int64_t line = 0; line < rhs.lines; line += kBlockSide) {
    sums.columns.append({column + line, column + line + 1});
    upper.append({registers[0], registers[1]});
    lower.append({registers[2], registers[3]});
    registers = registers.drop_front(4);
  }
  sums.vectors = {b.join(upper), b.join(lower)};
  return sums;
}
