//===- ToLinalg.h - The front end's pipeline --------------------*- C++ -*-===//

#ifndef TFIMPORT_PIPELINES_TOLINALG_H
#define TFIMPORT_PIPELINES_TOLINALG_H

#include "TFImport/Pipelines/Registration.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"

namespace mlir::tfimp {

struct ToLinalgOptions : PassPipelineOptions<ToLinalgOptions> {
  ListOption<std::string> keepVariables{
      *this, "keep-variables",
      llvm::cl::desc("Variables that are state even if nothing writes them")};
  Option<bool> optimize{*this, "optimize",
                        llvm::cl::desc("Rewrite the primitives for speed"),
                        llvm::cl::init(true)};
  Option<bool> carryRows{
      *this, "carry-rows",
      llvm::cl::desc("Have branches and loops carry only the changed rows of "
                     "large state, which needs a heap"),
      llvm::cl::init(false)};
  Option<bool> screenArgMax{
      *this, "screen-argmax",
      llvm::cl::desc("Read half of a product's weights if only its largest "
                     "result matters, which suits a CPU"),
      llvm::cl::init(false)};
  Option<std::string> precision{
      *this, "precision",
      llvm::cl::desc("The type that products, and the tensors between them, "
                     "may use: bf16, f16 or int8")};
  Option<std::string> weights{
      *this, "weights",
      llvm::cl::desc("The type to store weights in: f16, bf16, int8 or int4")};
  ListOption<std::string> keepF32{
      *this, "keep-f32",
      llvm::cl::desc("Nodes that 'precision' and 'weights' leave as they are")};
  Option<bool> integerOnly{
      *this, "integer-only",
      llvm::cl::desc("Replace every float by a fixed-point number")};
  ListOption<std::string> int16{
      *this, "int16",
      llvm::cl::desc("Products to which 'integer-only' gives 16 bits")};
  Option<double> noise{
      *this, "noise",
      llvm::cl::desc("The share of its result's deviation that a product of "
                     "'integer-only' may lose to bytes"),
      llvm::cl::init(0.03)};
  ListOption<std::string> calibrate{
      *this, "calibrate",
      llvm::cl::desc("The .npz files of samples that ranges are measured on")};
  Option<std::string> triple{
      *this, "triple",
      llvm::cl::desc("The target triple, which decides the signs in products "
                     "of bytes (default: the host's)")};

  bool asksForNarrowTypes() const {
    return !precision.empty() || !weights.empty() || integerOnly;
  }
  bool needsRanges() const {
    return StringRef(precision) == "int8" || integerOnly;
  }
};

/// Adds the passes that inline the calls and infer the shapes.
void buildShapeInferencePipeline(OpPassManager &pm);

/// Adds the passes that take a module from the `tfimp` stage to simplified
/// primitives.
void buildToPrimPipeline(OpPassManager &pm, const ToLinalgOptions &options);

/// Adds the passes that give those primitives their narrow types.
void buildNarrowingPipeline(OpPassManager &pm, const ToLinalgOptions &options);

/// Adds the passes that take those primitives to the linalg stage.
void buildPrimToLinalgPipeline(OpPassManager &pm);

/// Adds the three above. `buildCalibration` may be null unless `options` name
/// samples.
void buildToLinalgPipeline(OpPassManager &pm, const ToLinalgOptions &options,
                           CalibrationBuilder buildCalibration = nullptr);

/// Registers them as `--tfimp-to-linalg`.
void registerToLinalgPipeline(CalibrationBuilder buildCalibration = nullptr);

} // namespace mlir::tfimp

#endif // TFIMPORT_PIPELINES_TOLINALG_H
