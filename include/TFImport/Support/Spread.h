//===- Spread.h - How uneven a tensor is on the samples ---------*- C++ -*-===//

#ifndef TFIMPORT_SUPPORT_SPREAD_H
#define TFIMPORT_SUPPORT_SPREAD_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OperationSupport.h"

#include <cmath>
#include <optional>

namespace mlir::tfimp {

/// On a `prim.range`: a `Spread`.
inline constexpr StringLiteral kSpreadAttr = "tfimp.spread";

/// The correlations of neighbours in an image, from 0 to 1.
struct Likeness {
  float pixels = 0, channels = 0;
};

/// What tells how well one fixed range suits a tensor. A peak is the greatest
/// magnitude of some elements. What the samples did not show is 0 or empty.
struct Spread {
  /// Returns nothing if `attr` is null or malformed.
  static std::optional<Spread> fromAttr(Attribute attr) {
    auto fields = dyn_cast_if_present<DictionaryAttr>(attr);
    if (!fields || fields.size() != 4U + fields.contains("alike"))
      return std::nullopt;
    auto batches = fields.getAs<DenseF32ArrayAttr>("batches");
    auto channels = fields.getAs<FloatAttr>("channels");
    auto rows = fields.getAs<FloatAttr>("rows");
    auto count = fields.getAs<IntegerAttr>("count");
    if (!batches || !channels || !rows || !count ||
        !count.getType().isSignlessInteger(64))
      return std::nullopt;
    Spread spread{batches, channels.getValueAsDouble(), rows.getValueAsDouble(),
                  count.getInt()};
    if (fields.contains("alike")) {
      auto alike = fields.getAs<DenseF32ArrayAttr>("alike");
      auto isShare = [](float value) { return value >= 0 && value <= 1; };
      if (!alike || alike.size() != 2 ||
          !llvm::all_of(alike.asArrayRef(), isShare))
        return std::nullopt;
      spread.alike = {alike[0], alike[1]};
    }
    auto isSize = [](double value) { return value >= 0 && value < INFINITY; };
    if (!llvm::all_of(spread.batches, isSize) || !isSize(spread.channels) ||
        !isSize(spread.rows) || spread.count < 1)
      return std::nullopt;
    return spread;
  }

  Attribute toAttr(MLIRContext *context) const {
    Builder b(context);
    NamedAttrList fields({{"batches", b.getDenseF32ArrayAttr(batches)},
                          {"channels", b.getF64FloatAttr(channels)},
                          {"rows", b.getF64FloatAttr(rows)},
                          {"count", b.getI64IntegerAttr(count)}});
    if (alike.pixels > 0)
      fields.set("alike",
                 b.getDenseF32ArrayAttr({alike.pixels, alike.channels}));
    return fields.getDictionary(context);
  }

  /// For each channel, the standard deviation of its peak in a batch.
  ArrayRef<float> batches;
  /// The greatest standard deviation of a channel, over their upper quartile.
  double channels = 0;
  /// The root mean square of the tensor's peak over each row's.
  double rows = 0;
  /// How many rows there were.
  int64_t count = 0;
  Likeness alike = {};
};

} // namespace mlir::tfimp

#endif // TFIMPORT_SUPPORT_SPREAD_H
