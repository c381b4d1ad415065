//===- Bands.h - Which rows of an image a layer reads -----------*- C++ -*-===//
//
// An image is `[batch, height, width, channel]`. A band is a few of its rows.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_CODEGEN_ANALYSIS_BANDS_H
#define TFIMPORT_CODEGEN_ANALYSIS_BANDS_H

#include "mlir/IR/Value.h"

namespace mlir::tfimp {

/// Row `y` of one image needs `height` rows of another, which start at
/// `y * stride + offset`. Some may not exist.
struct Band {
  /// Returns the band that the rows of `outer` need through this one.
  Band under(const Band &outer) const {
    return {outer.stride * stride, outer.offset * stride + offset,
            (outer.height - 1) * stride + height};
  }

  int64_t stride = 1, offset = 0, height = 1;
};

/// Tells whether `tensor` is an image of numbers whose sizes are static, but
/// for its batch.
bool isStaticImage(Value tensor);

/// Returns the band of `source` that `result` needs, if that is plain to see
/// and within the same image of the batch. The ops between them are those whose
/// results are `isFused`.
std::optional<Band> findBand(Value result, Value source,
                             function_ref<bool(Value)> isFused);

/// Tells whether each schedule of `anchor`, which is a reduction, can make one
/// row of the image `result` that follows from it.
bool canMakeOneRow(Value anchor, Value result);

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_ANALYSIS_BANDS_H
