//===- Lookups.cpp - Small tables in registers ----------------------------===//
//
// Quantised models look up most activations in tables of 256 entries. No
// processor gathers bytes, and a gather of words takes a cycle or more for each
// lane. AVX-512 instead picks each lane from two registers at once.
//
//===----------------------------------------------------------------------===//

#include "Lookups.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;

static constexpr int64_t kEntries = 256, kRegisterBytes = 64;

static int64_t countLanes(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

static Value splat(ImplicitLocOpBuilder &b, Value like, int64_t number) {
  auto type = cast<VectorType>(like.getType());
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(type,
                                APInt(type.getElementTypeBitWidth(), number)));
}

/// Returns `count` lanes from `first` on. Those past the end are undefined.
static Value takeLanes(ImplicitLocOpBuilder &b, Value vector, int64_t first,
                       int64_t count) {
  auto lanes =
      llvm::map_to_vector(llvm::seq(first, first + count), [&](int64_t lane) {
        return lane < countLanes(vector) ? lane
                                         : vector::ShuffleOp::kPoisonIndex;
      });
  return vector::ShuffleOp::create(b, vector, vector, lanes);
}

/// Returns the lanes of `registers` at `indices`, which has their type.
static Value pick(ImplicitLocOpBuilder &b, ArrayRef<Value> registers,
                  Value indices) {
  size_t half = registers.size() / 2;
  if (half == 1) {
    bool isBytes = getElementTypeOrSelf(indices).isInteger(8);
    return LLVM::CallIntrinsicOp::create(
               b, indices.getType(),
               b.getStringAttr(isBytes ? "llvm.x86.avx512.vpermi2var.qi.512"
                                       : "llvm.x86.avx512.vpermi2var.d.512"),
               ValueRange{registers[0], indices, registers[1]})
        .getResult(0);
  }
  Value bit = arith::AndIOp::create(
      b, indices, splat(b, indices, int64_t(half) * countLanes(indices)));
  Value isLow = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, bit,
                                      splat(b, indices, 0));
  Value low = pick(b, registers.take_front(half), indices);
  return arith::SelectOp::create(b, isLow, low,
                                 pick(b, registers.drop_front(half), indices));
}

/// Returns the entries of `table` for `bytes`, picked as lanes of `unit`.
static Value lookUp(ImplicitLocOpBuilder &b, Value table, Value bytes,
                    Type unit) {
  Type entry = getElementTypeOrSelf(table);
  int64_t lanes = kRegisterBytes * 8 / unit.getIntOrFloatBitWidth();
  int64_t entries = kRegisterBytes * 8 / entry.getIntOrFloatBitWidth();
  auto type = VectorType::get(lanes, unit);
  SmallVector<Value> registers;
  for (int64_t first = 0; first < kEntries; first += entries)
    registers.push_back(b.createOrFold<vector::BitCastOp>(
        type, vector::LoadOp::create(
                  b, VectorType::get(entries, entry), table,
                  ValueRange{arith::ConstantIndexOp::create(b, first)})));

  int64_t count = countLanes(bytes);
  Value result = arith::ConstantOp::create(
      b, b.getZeroAttr(VectorType::get(count, entry)));
  for (int64_t first = 0; first < count; first += lanes) {
    Value indices = takeLanes(b, bytes, first, lanes);
    if (!unit.isInteger(8))
      indices = arith::ExtUIOp::create(b, type, indices);
    Value found;
    if (unit == entry) {
      found = pick(b, registers, indices);
    } else {
      // A word holds four entries.
      Value words =
          pick(b, registers,
               arith::ShRUIOp::create(b, indices, splat(b, indices, 2)));
      Value place = arith::AndIOp::create(b, indices, splat(b, indices, 3));
      Value shift = arith::ShLIOp::create(b, place, splat(b, place, 3));
      found = arith::TruncIOp::create(b, type.clone(entry),
                                      arith::ShRUIOp::create(b, words, shift));
    }
    // This puts them in their places among the others.
    auto merged = llvm::map_to_vector(llvm::seq(count), [&](int64_t lane) {
      return lane >= first && lane < first + lanes ? count + lane - first
                                                   : lane;
    });
    result = vector::ShuffleOp::create(b, result, takeLanes(b, found, 0, count),
                                       merged);
  }
  return result;
}

void cpu::permuteTables(Operation *kernel, const Processor &processor) {
  if (processor.vectorBytes != kRegisterBytes ||
      !processor.machine.has("avx512bw"))
    return;
  kernel->walk([&](vector::GatherOp op) {
    auto indices = op.getIndices().getDefiningOp<arith::IndexCastUIOp>();
    auto table = dyn_cast<MemRefType>(op.getBase().getType());
    if (!indices || !getElementTypeOrSelf(indices.getIn()).isInteger(8) ||
        !table || table.getShape() != ArrayRef(kEntries) ||
        !matchPattern(op.getOffsets().front(), m_Zero()))
      return;
    Type entry = table.getElementType();
    if (!entry.isInteger(8) && !entry.isInteger(32))
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Type unit = processor.machine.has("avx512vbmi") ? entry : b.getI32Type();
    Value found = lookUp(b, op.getBase(), indices.getIn(), unit);
    op.replaceAllUsesWith(
        b.createOrFold<arith::SelectOp>(op.getMask(), found, op.getPassThru()));
    op.erase();
  });
}
