//===- Narrowing.h - Narrow types, and their errors on samples --*- C++ -*-===//

#ifndef TFIMPORT_LIB_DRIVER_NARROWING_H
#define TFIMPORT_LIB_DRIVER_NARROWING_H

#include "TFImport/Calibration/Ranking.h"
#include "TFImport/Driver/Compile.h"

namespace mlir::tfimp {

/// What one compilation does with its samples.
class Narrowing {
public:
  Narrowing(const CompileOptions &options, MLIRContext *context);

  /// Checks the flags, and reads the samples. It needs no model.
  LogicalResult prepare();

  bool hasSamples() const { return samples.has_value(); }
  StringRef getSamplesDigest() const {
    return samples ? samples->getDigest() : "";
  }

  /// Has `measureLibrary` find the errors, which saves compiling a copy.
  void expectLibrary() { expectsLibrary = true; }

  /// Measures the ranges of `module`, which is at the prim stage, and the
  /// errors that are wanted. Chooses the nodes to keep.
  LogicalResult calibrate(ModuleOp module);

  /// Returns the options of the narrowing pipeline, with the nodes chosen.
  const ToLinalgOptions &getPipelineOptions() const { return pipeline; }

  /// Runs the finished library on the samples, if errors are still wanted.
  LogicalResult measureLibrary(StringRef path);

  /// Returns lines on the narrow types, or nothing if no flag asks for any.
  std::string describeTypes() const;
  /// Returns what has been measured, in the summary's style.
  std::string describeErrors() const;

private:
  LogicalResult checkFlags() const;
  bool wantsErrors() const;
  HostOptions getHostOptions(bool winograd) const {
    return {options.target.linkedFiles, winograd};
  }
  FailureOr<OutputErrors> tryKeeping(ModuleOp module,
                                     ArrayRef<std::string> nodes);
  LogicalResult keepWorstLayers(ModuleOp module, Ranking &ranking);
  /// Gives more products 16 bits, until the errors are within the budget.
  LogicalResult widenProducts(ModuleOp module);
  LogicalResult widenIfItHelps(ModuleOp module);
  LogicalResult lowerNoise(ModuleOp module,
                           function_ref<bool(const OutputErrors &)> isEnough);
  std::string describeErrorsAsJSON() const;

  const CompileOptions &options;
  MLIRContext *context;
  ToLinalgOptions pipeline;
  bool expectsLibrary = false;
  std::optional<Samples> samples;
  std::optional<Reference> reference;
  std::optional<OutputErrors> errors;
  std::vector<LayerError> layers;
  std::vector<std::string> chosen;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_DRIVER_NARROWING_H
