//===- HostModel.h - A model that runs inside the compiler ------*- C++ -*-===//

#ifndef TFIMPORT_CALIBRATION_HOSTMODEL_H
#define TFIMPORT_CALIBRATION_HOSTMODEL_H

#include "TFImport/Calibration/Samples.h"
#include "TFImport/Pipelines/ToLinalg.h"

#include <memory>

namespace mlir::tfimp {

class ModuleCopy;

struct HostOptions {
  /// The objects and libraries that hold the functions of custom ops.
  std::vector<std::string> linkedFiles;
  /// It makes compiling slower, and rounds differently.
  bool winograd = false;
};

/// A model that is compiled for this machine's processor and loaded, with one
/// instance. Failures go to the diagnostics of the caller's context.
class HostModel {
public:
  /// The op that calls `onProbe`, with a number and perhaps a tensor.
  static constexpr StringLiteral kProbeOp = "tfimp.probe";

  /// Narrows and compiles a copy of `module`, which is at the prim stage.
  static std::unique_ptr<HostModel> compile(ModuleOp module,
                                            const ToLinalgOptions &narrowing,
                                            const HostOptions &options);
  static std::unique_ptr<HostModel> compile(ModuleCopy &copy,
                                            const ToLinalgOptions &narrowing,
                                            const HostOptions &options);
  /// Compiles a copy that is at the stage of schedules.
  static std::unique_ptr<HostModel>
  compileSchedules(ModuleCopy &copy, const HostOptions &options);
  /// Loads a copy of the shared library `path`.
  static std::unique_ptr<HostModel>
  load(StringRef path, const HostOptions &options, MLIRContext *context);

  HostModel(const HostModel &) = delete;
  ~HostModel();

  /// Returns the outputs, with float32 in the place of bfloat16. The variables
  /// last from one call to the next.
  FailureOr<std::vector<Array>> run(const Batch &batch);
  /// Gives the variables their first values again.
  void reset() { tfimp_reset_variables(instance); }

  const tfimp_model &getModel() const { return *instance->model; }
  const tfimp_entry &getEntry(const Batch &batch) const {
    return *tfimp_find_entry(instance->model, batch.feed->entry.c_str());
  }

  /// Is told of each probe. If it reports an error, the call ends.
  std::function<LogicalResult(const Batch &, int64_t, const tfimp_tensor *)>
      onProbe;
  /// If set, they are told when a call starts, and of each step that it ends.
  std::function<void()> onStart;
  std::function<void(const tfimp_step &)> onStep;
  /// What each call takes after the batch's inputs.
  std::vector<Array> extraInputs;

private:
  explicit HostModel(MLIRContext *context) : context(context) {}

  /// Loads the library that `write` makes at the path that it is given.
  static std::unique_ptr<HostModel>
  create(function_ref<LogicalResult(StringRef)> write,
         const HostOptions &options, MLIRContext *context);
  /// Runs the passes that `addPasses` adds on `copy`, and loads the result.
  static std::unique_ptr<HostModel>
  lower(ModuleCopy &copy, function_ref<void(OpPassManager &)> addPasses,
        const HostOptions &options);
  LogicalResult open(StringRef path);
  tfimp_status handleOp(tfimp_op_call *call);

  MLIRContext *context;
  SmallVector<void *> libraries;
  tfimp_instance *instance = nullptr;
  const Batch *currentBatch = nullptr;
  bool hasProbeFailed = false;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_CALIBRATION_HOSTMODEL_H
