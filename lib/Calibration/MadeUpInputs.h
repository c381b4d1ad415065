//===- MadeUpInputs.h - Calls for a model that has no samples ---*- C++ -*-===//

#ifndef TFIMPORT_LIB_CALIBRATION_MADEUPINPUTS_H
#define TFIMPORT_LIB_CALIBRATION_MADEUPINPUTS_H

#include "TFImport/Calibration/Samples.h"

#include <deque>

namespace mlir::tfimp {

/// A call of each entry point, with random floats, integers of 1 and empty
/// strings. An unknown size is 1 for the first axis, and 64 for any other.
class MadeUpInputs {
public:
  explicit MadeUpInputs(const tfimp_model &model);
  MadeUpInputs(const MadeUpInputs &) = delete;

  std::vector<Batch> batches;

private:
  std::deque<Array> arrays;
  std::deque<Feed> feeds;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CALIBRATION_MADEUPINPUTS_H
