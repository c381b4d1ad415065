//===- RandomStream.cpp - Where an op's random numbers come from ----------===//

#include "Handles/RandomStream.h"

#include "TFImport/Support/Annotations.h"
#include "TFImport/Support/RuntimeFunctions.h"

#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Type getWordType(Expander &b) {
  return b.intType(64, /*isUnsigned=*/true);
}

RandomStream RandomStream::ofNode(Expander &b, Operation *op, int64_t seed,
                                  int64_t seed2) {
  Cells &cells = b.getCells();
  // As in TensorFlow, which inlines calls too, each call has its own counter.
  std::string name =
      cells.claimName(op, getNodePath(op->getLoc()) + ":counter");
  bool isSeeded = seed || seed2;
  uint64_t key = isSeeded ? seed : llvm::xxh3_64bits(name);
  ElementsAttr first =
      Literal::get<int64_t>(getWordType(b), 2, {0, seed2}).toAttr();
  OpBuilder &builder = b.getOpBuilder();
  DictionaryAttr attrs = builder.getDictionaryAttr(
      {{kCounterAttr,
        builder.getStringAttr(isSeeded ? "seeded" : "unseeded")}});
  Cell cell = cells.getPersistent(
      {name, cast<TensorType>(first.getType()), first, attrs});
  return {b, b.constant(Literal::get<uint64_t>(getWordType(b), 1, key)),
          cells.read(cell), cell};
}

RandomStream RandomStream::fromSeed(Expander &b, Tensor seed) {
  TensorList state =
      b.call(RuntimeFunction::MixSeed, ensureShape(seed, Dim(2), "seed"),
             {{getWordType(b), {1}}, {getWordType(b), {2}}});
  return {b, state[0], state[1]};
}

RandomStream RandomStream::fromKey(Expander &b, Tensor key, Tensor counter,
                                   Tensor algorithm) {
  constexpr int64_t kPhilox = 1, kAutomatic = 3;
  Dim chosen = asDim(algorithm);
  b.check(chosen == kPhilox || chosen == kAutomatic,
          "alg is {0}, but must be 1 (Philox) or 3 (automatic)", chosen);
  b.check(counter.size() >= 2,
          "counter has the shape {0}, but needs at least 2 elements",
          counter.shape());
  return {b, ensureShape(key, Dim(1), "key"), counter};
}

Tensor RandomStream::draw(RuntimeFunction function, Type type, ShapeRef shape,
                          ArrayRef<Tensor> parameters) {
  TensorList operands = {key, counter};
  llvm::append_range(operands, parameters);
  TensorList results =
      b.call(function, operands, {{type, Shape(shape)}, {getWordType(b), {2}}});
  counter = results[1];
  if (cell && !b.hasFailed())
    b.getCells().set(*cell, counter);
  return results[0];
}
