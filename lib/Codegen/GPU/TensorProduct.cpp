//===- TensorProduct.cpp - A warp's product on tensor cores ---------------===//
//
// `mma.sync` multiplies 16 rows by 8 columns, over two vectors of the depth,
// which are a part of a step here. Both tiles are read in fragments of 16 lines
// and one part. A fragment is four registers in each thread, one for each half
// of its lines and each vector. Four threads share a line, and each has a
// quarter of the vector.
//
// Which line of a tile stands where in a fragment is free, since that only
// moves the sums.
//
//===----------------------------------------------------------------------===//

#include "WarpProduct.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

static constexpr int64_t kHalf = kFragmentLines / 2;
static constexpr int64_t kThreadsPerLine = 4, kFragmentRegisters = 4;

namespace {

class TensorProduct : public WarpProduct {
public:
  TensorProduct(KernelBuilder &b, const Plan &plan);

  int64_t getThreadsPerRow() const override { return kThreadsPerLine; }
  Values loadAhead(const Index &slot) override { return loadPart(slot, 0); }
  Values multiply(const Index &slot, ValueRange sums, Values &ahead,
                  Advance advance) override;
  Values multiplyResult(const WarpProduct &source, ValueRange lhs,
                        ValueRange sums) override;

private:
  /// Where a fragment starts.
  struct Corner {
    Index slot, line, depth;
  };
  /// The thread's sums, by row and column.
  using Sums = SmallVector<Values>;

  int64_t getPartDepth() const { return 2 * left.tile.getVectorSize(); }
  int64_t countParts() const { return left.tile.depth / getPartDepth(); }
  Index getLine(const Strip &strip, const Index &half, const Index &place);

  Values loadMatrices(const SharedTile &tile, const Index &slot,
                      const Index &offset);
  Values loadWords(const Strip &strip, const Corner &corner);
  Values loadTurnedBytes(const Strip &strip, const Corner &corner);
  Values loadFragment(const Strip &strip, const Corner &corner);
  Values loadStrip(const Strip &strip, const Index &slot, int64_t part);
  Values loadPart(const Index &slot, int64_t part);

  Value reinterpret(Value value, Type type);
  Values prepare(const Strip &strip, Values registers);
  Values multiplyAdd(ValueRange lhs, ValueRange rhs, ValueRange sums);
  void multiplyPart(ValueRange registers, Sums &sums);
  Sums split(ValueRange vectors);
  Values join(const Sums &sums);

  /// Whether the columns are ordered as the depth of a product of TF32.
  bool feedsTF32;
  /// Which line of each half the thread has, and which quarter of a vector.
  Index group, member;
};

} // namespace

/// Tells whether `ldmatrix` would have to transpose bytes, which it cannot.
static bool hasTurnedBytes(const SharedTile &tile) {
  return tile.getElementBytes() == 1 && !tile.isDepthInner;
}

TensorProduct::TensorProduct(KernelBuilder &b, const Plan &plan)
    : WarpProduct(b, plan),
      feedsTF32(plan.feedsProduct && plan.rhs.type.isF32()),
      group(b.floorDiv(thread, kThreadsPerLine)),
      member(b.mod(thread, kThreadsPerLine)) {
  // Of each 16 by 8 sums, a thread has two neighbours in each half of the rows.
  for (int64_t line = 0; line < left.lines; line += kFragmentLines)
    for (int64_t half : {0, 1})
      rows.push_back(left.first + line + getLine(left, half, group));
  for (int64_t line = 0; line < right.lines; line += kFragmentLines)
    for (int64_t half : {0, 1})
      for (int64_t side : {0, 1})
        columns.push_back(right.first + line +
                          getLine(right, half, member * 2 + side));
}

/// Returns which of a fragment's lines is at `place` in one of its halves.
Index TensorProduct::getLine(const Strip &strip, const Index &half,
                             const Index &place) {
  if (hasTurnedBytes(strip.tile))
    return place * 2 + half;
  // A thread's two sums are then the two elements that it needs of that depth.
  if (feedsTF32 && &strip == &right)
    return half * kHalf + b.floorDiv(place, 2) +
           b.mod(place, 2) * kThreadsPerLine;
  return half * kHalf + place;
}

//===----------------------------------------------------------------------===//
// Fragments
//
// The registers of one instruction's operand must be neighbours, or the driver
// has to move them. So a left fragment has both halves of a vector together,
// and a right one, which is two operands, both vectors of a half.
//===----------------------------------------------------------------------===//

Value TensorProduct::reinterpret(Value value, Type type) {
  return b.createOrFold<LLVM::BitcastOp>(type, value);
}

/// Emits `ldmatrix`. Each thread names one vector, and 8 of them fill a
/// register.
Values TensorProduct::loadMatrices(const SharedTile &tile, const Index &slot,
                                   const Index &offset) {
  // The instruction knows only elements of 16 bits.
  Type element = b.getI16Type();
  Value pairs = tile.view(b, slot, element);
  Value matrices = nvgpu::LdMatrixOp::create(
      b, VectorType::get({kFragmentRegisters, 2}, element), pairs,
      b.materialize(b.floorDiv(offset * tile.getElementBytes(), 2)),
      /*transpose=*/!tile.isDepthInner, kFragmentRegisters);
  return llvm::map_to_vector(b.split(matrices), [&](Value pair) {
    return reinterpret(pair, b.getI32Type());
  });
}

/// Loads each `f32` by itself, since `ldmatrix` cannot transpose those.
Values TensorProduct::loadWords(const Strip &strip, const Corner &corner) {
  const SharedTile &tile = strip.tile;
  Value buffer = tile.view(b, corner.slot);
  return llvm::map_to_vector(llvm::seq(kFragmentRegisters), [&](int64_t i) {
    int64_t half = i % 2, vector = i / 2;
    if (&strip == &right)
      std::swap(half, vector);
    Index offset =
        tile.locate(b, corner.line + getLine(strip, half, group),
                    corner.depth + vector * tile.getVectorSize() + member);
    return reinterpret(b.load(buffer, offset, tile.type), b.getI32Type());
  });
}

/// Transposes pairs of bytes. A register then has two lines at two depths, and
/// two of them have a quarter of a vector of each line.
Values TensorProduct::loadTurnedBytes(const Strip &strip,
                                      const Corner &corner) {
  Index row = b.mod(thread, kHalf);
  Index depth = b.floorDiv(thread, kFragmentLines) * kVectorBytes +
                b.floorDiv(row, 2) * 4 +
                b.mod(b.floorDiv(thread, kHalf), 2) * 2 + b.mod(row, 2);
  Values words =
      loadMatrices(strip.tile, corner.slot,
                   strip.tile.locate(b, corner.line, corner.depth + depth));
  Type bytes = VectorType::get(4, b.getI8Type());
  return llvm::map_to_vector(llvm::seq(kFragmentRegisters), [&](int64_t i) {
    int64_t half = i % 2, vector = i / 2;
    if (&strip == &right)
      std::swap(half, vector);
    Value first = reinterpret(words[2 * vector], bytes);
    Value line = vector::ShuffleOp::create(
        b, first, reinterpret(words[2 * vector + 1], bytes),
        ArrayRef<int64_t>{half, half + 2, half + 4, half + 6});
    return reinterpret(line, b.getI32Type());
  });
}

/// Returns the thread's registers of a fragment, as `i32`.
Values TensorProduct::loadFragment(const Strip &strip, const Corner &corner) {
  const SharedTile &tile = strip.tile;
  if (hasTurnedBytes(tile))
    return loadTurnedBytes(strip, corner);
  if (tile.type.isF32() && !tile.isDepthInner)
    return loadWords(strip, corner);

  Index place = b.mod(thread, kHalf);
  Index half = b.mod(b.floorDiv(thread, kHalf), 2);
  Index vector = b.floorDiv(thread, kFragmentLines);
  if (&strip == &right)
    std::swap(half, vector);
  Index line =
      corner.line + getLine(strip, half, tile.isDepthInner ? place : 0);
  Index depth = corner.depth + vector * tile.getVectorSize() +
                (tile.isDepthInner ? 0 : place);
  return loadMatrices(tile, corner.slot, tile.locate(b, line, depth));
}

Values TensorProduct::loadStrip(const Strip &strip, const Index &slot,
                                int64_t part) {
  Values registers;
  for (int64_t line = 0; line < strip.lines; line += kFragmentLines)
    registers.append(
        loadFragment(strip, {slot, strip.first + line, part * getPartDepth()}));
  return registers;
}

/// Returns the fragments of the left strip, and then those of the right one.
Values TensorProduct::loadPart(const Index &slot, int64_t part) {
  Values registers = loadStrip(left, slot, part);
  registers.append(loadStrip(right, slot, part));
  return registers;
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

/// Returns the registers of a strip as `mma.sync` takes them.
Values TensorProduct::prepare(const Strip &strip, Values registers) {
  const SharedTile &tile = strip.tile;
  if (tile.type.isF16())
    for (Value &word : registers)
      word = reinterpret(word, VectorType::get(2, tile.type));
  // This far apart are the two registers of a line.
  size_t distance = &strip == &left ? 2 : 1;
  for (size_t i = 0; i < registers.size(); ++i)
    if (tile.needsRounding && (i & distance) == 0)
      roundToTF32(b, registers[i], registers[i + distance]);
  return registers;
}

/// Emits one `mma.sync`, which the whole warp runs together.
Values TensorProduct::multiplyAdd(ValueRange lhs, ValueRange rhs,
                                  ValueRange sums) {
  std::optional<NVVM::MMAIntOverflow> overflow;
  if (left.tile.type.isInteger())
    overflow = NVVM::MMAIntOverflow::wrapped;
  Value product = NVVM::MmaOp::create(
      b,
      LLVM::LLVMStructType::getLiteral(b.getContext(),
                                       llvm::to_vector(sums.getTypes())),
      lhs, rhs, sums, ArrayRef<int64_t>{kFragmentLines, kHalf, getPartDepth()},
      /*b1Op=*/std::nullopt, overflow,
      std::array{left.tile.getFactorType<NVVM::MMATypes>(),
                 right.tile.getFactorType<NVVM::MMATypes>()},
      std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
  return llvm::map_to_vector(
      llvm::seq<int64_t>(sums.size()), [&](int64_t number) -> Value {
        return LLVM::ExtractValueOp::create(b, product, number);
      });
}

/// Adds the product of what `loadPart` returns. Each row and each column of the
/// thread's sums has two of the left registers, and one of the right ones.
void TensorProduct::multiplyPart(ValueRange registers, Sums &sums) {
  Values lhs = prepare(left, registers.take_front(2 * rows.size()));
  Values rhs = prepare(right, registers.take_back(columns.size()));
  for (size_t row = 0; row < rows.size(); row += 2) {
    for (size_t column = 0; column < columns.size(); column += 2) {
      std::array places = {&sums[row][column], &sums[row][column + 1],
                           &sums[row + 1][column], &sums[row + 1][column + 1]};
      Values results =
          multiplyAdd(ArrayRef(lhs).slice(2 * row, kFragmentRegisters),
                      ArrayRef(rhs).slice(column, 2),
                      llvm::to_vector(llvm::make_pointee_range(places)));
      for (auto [place, result] : llvm::zip_equal(places, results))
        *place = result;
    }
  }
}

TensorProduct::Sums TensorProduct::split(ValueRange vectors) {
  return llvm::map_to_vector(vectors, [&](Value row) { return b.split(row); });
}

Values TensorProduct::join(const Sums &sums) {
  return llvm::map_to_vector(sums,
                             [&](const Values &row) { return b.join(row); });
}

Values TensorProduct::multiply(const Index &slot, ValueRange vectors,
                               Values &ahead, Advance advance) {
  Sums sums = split(vectors);
  // Each part is loaded while the one before it is multiplied.
  for (int64_t part : llvm::seq(countParts())) {
    Values current = ahead;
    if (part + 1 < countParts())
      ahead = loadPart(slot, part + 1);
    else if (advance)
      ahead = loadAhead(advance());
    multiplyPart(current, sums);
  }
  return join(sums);
}

/// The sums of one product lie in the threads as the next needs its left
/// operand.
Values TensorProduct::multiplyResult(const WarpProduct &, ValueRange lhs,
                                     ValueRange vectors) {
  Sums sums = split(vectors), factors = split(lhs);
  int64_t perRegister = left.tile.getVectorSize() / kThreadsPerLine;
  for (int64_t part : llvm::seq(countParts())) {
    Values registers;
    for (size_t row = 0; row < rows.size(); row += 2)
      for (int64_t vector : {2 * part, 2 * part + 1})
        for (size_t half : {0, 1})
          registers.push_back(
              reinterpret(b.join(ArrayRef(factors[row + half])
                                     .slice(vector * perRegister, perRegister)),
                          b.getI32Type()));
    registers.append(loadStrip(right, /*slot=*/0, part));
    multiplyPart(registers, sums);
  }
  return join(sums);
}

std::unique_ptr<WarpProduct>
cuda::createTensorProduct(KernelBuilder &b, const WarpProduct::Plan &plan) {
  return std::make_unique<TensorProduct>(b, plan);
}
