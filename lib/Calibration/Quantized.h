//===- Quantized.h - Samples for a model that takes integers ----*- C++ -*-===//

#ifndef TFIMPORT_LIB_CALIBRATION_QUANTIZED_H
#define TFIMPORT_LIB_CALIBRATION_QUANTIZED_H

#include "TFImport/Runner/Array.h"

namespace mlir::tfimp {

/// Rounds an array of floats to the integers of an input, with saturation.
/// Leaves any other array as it is.
void quantizeInput(tfimport::runner::Array &array, const tfimp_entry &entry,
                   size_t index);

/// Gives the integers of an output their meaning, as `f64`.
void dequantizeOutput(tfimport::runner::Array &array, const tfimp_entry &entry,
                      size_t index);

/// Converts an array of real floats to `f64`. Returns whether it is one.
bool widenFloats(tfimport::runner::Array &array);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CALIBRATION_QUANTIZED_H
