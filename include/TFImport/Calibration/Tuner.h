//===- Tuner.h - Times other schedules on this machine ----------*- C++ -*-===//

#ifndef TFIMPORT_CALIBRATION_TUNER_H
#define TFIMPORT_CALIBRATION_TUNER_H

#include "TFImport/Calibration/HostModel.h"
#include "TFImport/Codegen/CPU/Tuning.h"

namespace mlir::tfimp {

struct TuningOptions {
  /// No trial starts that would end later than this, but one always runs.
  double seconds = 0;
  /// The calls to time. If there are none, inputs are made up.
  std::vector<Batch> batches;
  HostOptions host;
};

/// Tries other schedules for the kernels of `module`, which is at the stage of
/// schedules. Gives it, and `file`, the fastest of each. Returns a line that
/// says what was gained.
FailureOr<std::string> tune(ModuleOp module, const TuningOptions &options,
                            cpu::ScheduleFile &file);

} // namespace mlir::tfimp

#endif // TFIMPORT_CALIBRATION_TUNER_H
