//===- Tuning.h - What --tune adds to a compilation -------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DRIVER_TUNING_H
#define TFIMPORT_LIB_DRIVER_TUNING_H

#include "TFImport/Calibration/Tuner.h"
#include "TFImport/Driver/Compile.h"
#include "TFImport/Driver/OutputFile.h"

namespace mlir::tfimp {

class Tuning {
public:
  /// The schedules go beside `outputPath`, unless the options name a file.
  Tuning(const CompileOptions &options, StringRef outputPath,
         MLIRContext *context);

  /// Checks the flags, and opens the files. It needs no model.
  LogicalResult prepare();

  /// Takes `module` from the linalg stage to tuned schedules, and writes those
  /// to the file. Returns a line for the summary.
  FailureOr<std::string> run(ModuleOp module);

private:
  LogicalResult checkFlags() const;

  const CompileOptions &options;
  MLIRContext *context;
  std::string path;
  tfimport::OutputFile output;
  cpu::ScheduleFile schedules;
  std::optional<Samples> samples;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_DRIVER_TUNING_H
