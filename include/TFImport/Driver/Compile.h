//===- Compile.h - Every stage in one step ----------------------*- C++ -*-===//

#ifndef TFIMPORT_DRIVER_COMPILE_H
#define TFIMPORT_DRIVER_COMPILE_H

#include "TFImport/Import/Import.h"
#include "TFImport/Pipelines/LinalgToLLVM.h"
#include "TFImport/Pipelines/ToLinalg.h"
#include "TFImport/Target/Target.h"

namespace mlir::tfimp {

struct CacheOptions {
  /// Where compiled models are kept. If it is empty, none are.
  std::string folder;
  /// The words of the command line that the other options were set from. They
  /// are part of the key.
  std::vector<std::string> flags;
};

/// What to do with the errors of narrow types on the samples.
struct AccuracyOptions {
  /// Whether to rank the layers by the error that each adds.
  bool ranksLayers = false;
  /// The largest error that an output may have. Layers stay wide to meet it.
  std::optional<double> maxError;
};

struct TuneOptions {
  /// If set, other schedules are timed for about so long.
  std::optional<double> seconds;
  /// The `.npz` files with the inputs to time them on.
  std::vector<std::string> samples;
};

enum class SummaryStyle {
  Full,
  /// Only what `AccuracyOptions` ask for.
  Quiet,
  /// Only the errors on the samples, for programs.
  ErrorsAsJSON
};

struct CompileOptions {
  ImportOptions import;
  ToLinalgOptions expansion;
  LinalgToLLVMOptions codegen;
  TargetOptions target;
  CacheOptions cache;
  AccuracyOptions accuracy;
  TuneOptions tuning;
  SummaryStyle summary = SummaryStyle::Full;
  /// Is told what each step does, as it starts.
  std::function<void(StringRef)> onStep = [](StringRef) {};
};

/// The forms that a model takes on its way to an object.
enum class Stage { TFImp, Shapes, Prim, Linalg, Schedules, LLVM };

// Each of these three takes a model, or a `.mlir` or `.mlirbc` file of any
// stage. A failure goes to the context's diagnostics, and leaves existing files
// as they were.

/// Writes the `.so` or `.o` file `outputPath` and a header beside it. Returns
/// the summary.
FailureOr<std::string> compileModel(StringRef modelPath, StringRef outputPath,
                                    const CompileOptions &options,
                                    MLIRContext *context);

/// Writes the IR of `stage`: as bytecode if `outputPath` ends in `.mlirbc`.
/// What `options.accuracy` asks for goes to standard error.
LogicalResult writeStage(StringRef modelPath, StringRef outputPath, Stage stage,
                         const CompileOptions &options, MLIRContext *context);

/// Writes a picture of the graph, for Graphviz.
LogicalResult drawModel(StringRef modelPath, StringRef outputPath,
                        const CompileOptions &options, MLIRContext *context);

/// Prints a diagnostic and its notes for people who think in nodes, not in IR:
/// "error: node 'name' (Op): message".
void printDiagnostic(Diagnostic &diagnostic, raw_ostream &os);

} // namespace mlir::tfimp

#endif // TFIMPORT_DRIVER_COMPILE_H
