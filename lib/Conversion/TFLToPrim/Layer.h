//===- Layer.h - A product with weights, in any scheme ----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFLTOPRIM_LAYER_H
#define TFIMPORT_LIB_CONVERSION_TFLTOPRIM_LAYER_H

#include "Encoding.h"
#include "TFImport/Dialect/Prim/Library/Quantized.h"

namespace mlir::tfimp::tfl {

/// How a layer multiplies. The result has its channels last.
struct Product {
  function_ref<Tensor(Tensor x, Tensor weights)> ofFloats;
  /// Gives `i32` sums.
  function_ref<Tensor(const OffsetBytes &x, const OffsetBytes &weights)>
      ofBytes;
};

/// Rows of `x`, or any batch of them, times the transpose of `weights`.
Product getRowProduct();

/// The input and the weights are floats, both quantised, or floats and bytes.
struct Layer {
  /// Checks the types, and that the weights have their scales along the axis
  /// that gives the result's channels.
  bool check(int64_t channelAxis) const;

  /// For an input of floats: the product, without the bias.
  Tensor multiplyFloats() const;
  /// For a quantised input: the `i32` or `i64` sums, without the bias.
  Tensor sum(Type type) const;
  /// Returns the product with its bias and `activation`, as `result`.
  Tensor apply(const Encoding &result, StringRef activation = "NONE") const;

  Input x, weights;
  /// May be absent.
  Tensor bias;
  Product product;
  /// How many terms a sum has.
  Dim depth = 0;
  /// Whether LiteRT scales integer sums in `double`, and not by a `Multiplier`.
  bool scalesInDouble = false;
  /// For floats times bytes: the trailing axes of `x` that are rounded
  /// together, and whether their range may be lopsided.
  int64_t rowRank = 1;
  bool isAsymmetric = false;
};

} // namespace mlir::tfimp::tfl

#endif // TFIMPORT_LIB_CONVERSION_TFLTOPRIM_LAYER_H
