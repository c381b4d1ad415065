//===- HostedCall.h - One call of an entry point ----------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_HOSTEDCALL_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_HOSTEDCALL_H

#include "../Core/Call.h"
#include "DerivedWeights.h"
#include "Device.h"
#include "Interruption.h"
#include "SlotMemory.h"
#include "State.h"
#include "Team.h"

#include "TFImport/Runtime/CompiledModel.h"

namespace tfimport::runtime {

/// An instance has one call, which keeps its memory from run to run, until runs
/// have needed much less for a while. The functions return false or null, with
/// the reason in `error`, if they fail.
class HostedCall : public Call {
public:
  explicit HostedCall(const CompiledModel &model)
      : state(model, error), derived(model), model(model) {}
  ~HostedCall() {
    if (device)
      device->destroy();
    releaseMemory();
  }

  /// Checks the tensors and runs `entry`. Writes of variables stay staged.
  bool run(const CompiledEntry &entry, const tfimp_tensor *inputs,
           tfimp_tensor *outputs);

  /// Gives the working memory and the results back to the system.
  void releaseMemory();

  const TensorView &getInput(int64_t index) const { return inputViews[index]; }
  /// Returns the input that has memory among the `bytes` at `data`, or null.
  const tfimp_tensor_info *findOverlappingInput(const void *data,
                                                int64_t bytes) const;

  void *allocateOutput(int64_t index, const int64_t *shape,
                       bool isComputedOnDevice = false);
  const TensorView *readState(int64_t index);
  void *allocateState(int64_t index, const int64_t *shape);
  bool writeState(int64_t index, const TensorView &value);

  /// Makes `text` at least so long.
  [[nodiscard]] bool reserveText(int64_t bytes) {
    return budget.allows(bytes) && text.growTo(bytes, error);
  }

  State state;
  DerivedWeights derived;
  Budget budget{error};
  StringTable strings{budget};
  /// The bytes of a string that is being built.
  Array<char> text;
  /// The regular expressions that have been compiled.
  Attachment regexes;
  /// Null if the model is for the CPU.
  Device *device = nullptr;

  /// What runs the custom ops that name no function, and their memory.
  tfimp_op_function opHandler = nullptr;
  void *opHandlerData = nullptr;
  Attachment customOps;

  SlotMemory memory{budget, error};
  /// Those of `tfimpReserve`.
  Array<SlotMemory::Slot> slots;
  /// Those of `Scratch`, as a stack.
  Array<SlotMemory::Slot> scratch;
  int64_t scratchInUse = 0;

  Interruption interruption;
  Team team;

private:
  struct Output {
    /// What the caller gets.
    Tensor result;
    /// Takes turns with the buffer of `result` when that is fed back.
    Buffer spare;
    /// What generated code writes, for strings.
    Tensor handles;
    bool isAllocated;
    /// The output whose buffer of the caller's comes next in memory, or -1.
    int32_t neighbor;
  };

  bool compute(EntryPoint function, const tfimp_tensor *sources);
  void releaseTemporaries();
  /// Spares the results that are inputs of this run, if `areBound`. Returns how
  /// many bytes those have.
  int64_t releaseResults(bool areBound);
  /// Notes how much memory the run has needed.
  void endRun();

  bool bindInputs(const tfimp_tensor *sources);
  bool bindOutputs();
  /// Returns where an output must be when the entry point has finished.
  void *placeOutput(int64_t index, const int64_t *shape);
  bool deliverOutputs();

  const CompiledModel &model;
  /// The most that a run has needed since memory was last given back, and how
  /// many runs in a row have needed much less.
  int64_t heldBytes = 0;
  int64_t smallRuns = 0;

  const CompiledEntry *entry = nullptr;
  tfimp_tensor *destinations = nullptr;
  Array<Tensor> inputs;
  Array<TensorView> inputViews;
  Array<Output> outputs;
  /// The outputs that go to the caller's buffers, by address.
  Array<int32_t> outputOrder;
  /// The string variables that have been read, by index.
  Array<Tensor> stateHandles;
};

/// Only a model that has a heap may use this. The compiler refuses an op that
/// allocates in any other.
inline HostedCall &getHosted(Call *call) {
  return *static_cast<HostedCall *>(call);
}

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_HOSTEDCALL_H
