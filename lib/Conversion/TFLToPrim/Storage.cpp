//===- Storage.cpp - Changes of type, and ops that move elements ----------===//

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Library/Quantized.h"
#include "TFImport/Dialect/Prim/Library/Slicing.h"

namespace mlir::tfimp::tfl {

static Tensor expand(Expander &b, StorageCastOp op) {
  return b.lookup(op.getInput());
}

static Tensor expand(Expander &b, DequantizeOp op) {
  return convert(Input::read(b, op.getInput()).dequantize(), b.f32());
}

static Tensor expand(Expander &b, QuantizeOp op) {
  Input x = Input::read(b, op.getInput());
  Input result{Encoding::of(op.getOutput()), x.values};
  if (x.isQuantized()) {
    if (result.scales.size() > 1)
      return b.fail("can change only to a type with one scale");
    return result.requantize(x.getSteps(),
                             Multiplier::of(x.getScale() / result.getScale()),
                             x.getReach());
  }
  // Whole half steps can be rounded as integers, which takes far less where
  // floats are emulated. Halving a scale is exact unless it is tiny.
  Tensor real = widen(x.values);
  if (real.type().isF32() && result.getBits() <= 16 &&
      llvm::all_of(result.scales, [](float s) { return s > 0x1p-120f; })) {
    auto [low, high] = result.getRange();
    Tensor zeros = convert(result.getZeros(), b.f32());
    Tensor halves = toI32(clip(real / (result.getScales() * 0.5),
                               (low - zeros) * 2, (high - zeros) * 2));
    return convert(((halves + 1 + (halves >> 31)) >> 1) + toI32(zeros),
                   result.storage);
  }
  Tensor steps = roundHalfAway(real / result.getScales());
  return saturate(steps + convert(result.getZeros(), b.f32()), result.storage);
}

static Tensor expand(Expander &b, ConcatenationOp op) {
  Encoding result = Encoding::of(op.getOutput());
  TensorList parts;
  for (Value value : op.getInputs()) {
    Input x = Input::read(b, value);
    if (x.storage != result.storage)
      return b.fail("its inputs and its output must have one type");
    if (x.scales == result.scales && x.zeros == result.zeros) {
      parts.push_back(x.values);
      continue;
    }
    auto rescale = [&](Tensor integers) {
      float factor = x.scales.front() * (1 / result.scales.front());
      Tensor steps =
          convert(integers, b.f32()) * factor + float(-x.getZero()) * factor;
      return saturate(roundHalfAway(steps) + result.getZero(), result.storage);
    };
    parts.push_back(x.getBits() == 8
                        ? lookUp(rescale(listBytes(b, x.storage)), x.values)
                        : rescale(x.values));
  }
  if (parts.empty())
    return b.fail("has no inputs");
  std::optional<int64_t> axis = b.checkAxis(op.getAxis(), parts.front().rank());
  return axis ? concat(parts, *axis) : b.giveUp();
}

static Tensor expand(Expander &b, EmbeddingLookupOp op) {
  Tensor ids = Input::read(b, op.getIds(), "ids", 1).values;
  Input table = Input::read(b, op.getTable());
  Type type = Expander::typeOf(op.getOutput());
  bool dequantizes = table.isQuantized() && type.isF32();
  if (!b.check(table.values.rank() >= 2,
               "the table has the shape {0}, but "
               "must have at least two axes",
               table.values.shape()) ||
      !b.check(dequantizes || type == table.storage,
               "the output must have the table's type, or be float32"))
    return b.giveUp();
  Tensor rows = gatherSlices(table.values, ids, /*axis=*/0);
  if (!dequantizes)
    return rows;
  // Old converters declared signed bytes as unsigned.
  if (rows.isUnsigned())
    rows = bitcast(rows, b.intType(8));
  Tensor scales = table.getScales();
  if (scales.rank() > 0 && table.axis == 0)
    scales = take(scales, ids, /*axis=*/0);
  return convert(rows, type) * scales;
}

void addStorageExpansions(ExpansionTable &table) {
  addExpansions<StorageCastOp, DequantizeOp, QuantizeOp, ConcatenationOp,
                EmbeddingLookupOp>(table);
}

} // namespace mlir::tfimp::tfl
