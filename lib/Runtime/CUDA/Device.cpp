//===- Device.cpp - An instance's tensors on a CUDA device ----------------===//

#include "Checks.h"
#include "Replicas.h"

#include <cstdio>

using namespace tfimport;
using namespace tfimport::runtime;

static bool isAligned(const void *data) {
  return cuda::toAddress(data) % kDeviceAlignment == 0;
}

namespace {

/// What an instance has on the device, from its first run on.
class OpenDevice {
public:
  OpenDevice(HostedCall *call, Program *program)
      : call(*call), error(call->error), program(*program),
        queue(*program, error), checks(*call, queue), replicas(*call, queue) {}

  static OpenDevice &of(Call *call);

  bool open();
  void destroy();
  bool begin(const tfimp_tensor *inputs, const tfimp_tensor *outputs);
  void finish();
  /// Waits for earlier calls. With `releases`, then frees the working memory.
  bool settle(bool releases);
  void *reserveOutput(int64_t index, int64_t bytes);
  void *routeOutput(int64_t index, void *destination, int64_t bytes,
                    bool isComputedOnDevice);
  const void *getInput(int64_t index, bool onDevice);

  HostedCall &call;
  Error &error;
  Program &program;
  Queue queue;
  DeferredChecks checks;
  Replicas replicas;
  Array<DeviceBuffer> slots;
  DeviceBuffer workspace;
  /// The program's, which takes a lock to ask for.
  const char *weights = nullptr;

private:
  /// Memory on both sides, for a tensor that is not where it is needed.
  struct Staging {
    Buffer host;
    DeviceBuffer device;
  };

  struct Output : Staging {
    /// What the caller gets, and what takes turns with it when it is fed back.
    DeviceBuffer owned, spare;
    /// Where to copy the output when the call ends, if it is staged.
    void *destination;
    int64_t bytes;
    bool isComputedOnDevice;
  };

  void *reserve(Staging &staging, int64_t bytes, bool onDevice) {
    return onDevice ? queue.reserve(staging.device, bytes)
                    : staging.host.reserve(bytes, error);
  }
  /// Makes the context current and starts the queue. `leave` undoes that.
  bool enter(const tfimp_run_options &options);
  void leave();
  void releaseMemory();
  void deliverOutputs();

  const tfimp_tensor *sources = nullptr;
  const tfimp_tensor *destinations = nullptr;
  Array<Staging> inputs;
  Array<Output> outputs;
};

/// Opens the device only for a run. A process that has started the driver
/// cannot use it after a fork, so creating an instance must not.
class CUDADevice final : public Device {
public:
  CUDADevice(Call *call, const DeviceCode *code, int32_t ordinal)
      : call(getHosted(call)), code(*code), ordinal(ordinal) {}

  void destroy() override {
    if (opened)
      opened->destroy();
    destroyObject(this);
  }
  bool begin(const tfimp_tensor *inputs, const tfimp_tensor *outputs) override {
    return (opened || open()) && opened->begin(inputs, outputs);
  }
  void finish() override { opened->finish(); }
  bool wait() override { return !opened || opened->settle(/*releases=*/false); }
  bool releaseMemory() override {
    return !opened || opened->settle(/*releases=*/true);
  }
  void *reserveOutput(int64_t index, int64_t bytes) override {
    return opened->reserveOutput(index, bytes);
  }
  void *routeOutput(int64_t index, void *destination, int64_t bytes,
                    bool isComputedOnDevice) override {
    return opened->routeOutput(index, destination, bytes, isComputedOnDevice);
  }

  OpenDevice *opened = nullptr;

private:
  bool open();

  HostedCall &call;
  const DeviceCode &code;
  int32_t ordinal;
};

} // namespace

bool CUDADevice::open() {
  Program *program = Program::acquire(code, ordinal, call.error);
  if (!program)
    return false;
  auto *device = createObject<OpenDevice>(&call, program);
  if (!device) {
    program->release();
    return reportOutOfMemory(call.error, sizeof(OpenDevice));
  }
  if (device->open())
    return (opened = device);
  // Destroying it clears the error.
  Error cause = call.error;
  device->destroy();
  call.error = cause;
  return false;
}

OpenDevice &OpenDevice::of(Call *call) {
  return *static_cast<CUDADevice *>(getHosted(call).device)->opened;
}

bool OpenDevice::open() {
  if (!program.enter(error))
    return false;
  bool isOpen = queue.open();
  program.leave();
  return isOpen;
}

void OpenDevice::destroy() {
  error.clear();
  // Nobody is left to ask for this failure, and it must not go unnoticed.
  if (checks.areOpen() && !settle(/*releases=*/false))
    fprintf(stderr, "tfimp: %s\n", error.getMessage());
  replicas.close();
  if (program.enter(error)) {
    queue.close();
    program.leave();
  }
  program.release();
  destroyObject(this);
}

bool OpenDevice::enter(const tfimp_run_options &options) {
  if (!program.enter(error))
    return false;
  checks.beginCall();
  if (queue.begin(options))
    return true;
  program.leave();
  return false;
}

void OpenDevice::leave() {
  if (error.getStatus() != TFIMP_OK) {
    checks.explainFailure();
    queue.abandon();
  }
  program.leave();
}

bool OpenDevice::begin(const tfimp_tensor *newSources,
                       const tfimp_tensor *newDestinations) {
  sources = newSources;
  destinations = newDestinations;
  if (!enter(call.options))
    return false;
  if (!checks.isAlarmed() || checks.wait())
    return true;
  leave();
  return false;
}

void OpenDevice::finish() {
  deliverOutputs();
  if (error.getStatus() == TFIMP_OK && replicas.writeRows()) {
    // A call that fails must leave the variables as they were.
    if (queue.mayLeaveRunning() &&
        !(checks.areOpenInCall() && call.state.hasWrites()))
      checks.leaveRunning();
    else
      checks.wait();
  }
  leave();
}

bool OpenDevice::settle(bool releases) {
  // In a forked child, the work and the memory are the parent's.
  if (Program::isInherited() ||
      !(releases || queue.isRunning() || checks.areOpen()))
    return true;
  if (!enter({}))
    return false;
  if (checks.wait() && releases)
    releaseMemory();
  leave();
  return error.getStatus() == TFIMP_OK;
}

void OpenDevice::releaseMemory() {
  auto release = [&](Staging &staging) {
    staging.host.release();
    queue.release(staging.device);
  };
  for (Staging &input : inputs)
    release(input);
  for (Output &output : outputs) {
    release(output);
    queue.release(output.owned);
    queue.release(output.spare);
  }
  for (DeviceBuffer &slot : slots)
    queue.release(slot);
  queue.release(workspace);
}

//===----------------------------------------------------------------------===//
// Inputs and outputs
//===----------------------------------------------------------------------===//

const void *OpenDevice::getInput(int64_t index, bool onDevice) {
  const TensorView &input = call.getInput(index);
  int64_t bytes = getByteSize(input, StringForm::Handles);
  bool isThere = isOnDevice(sources[index]) == onDevice;
  if (isThere && bytes > 0 && (!onDevice || isAligned(input.data)))
    return input.data;

  if (!inputs.growTo(index + 1, error))
    return nullptr;
  void *copy = reserve(inputs[index], bytes, onDevice);
  if (!copy || bytes == 0)
    return copy;
  bool isCopied = isThere    ? queue.copy(copy, input.data, bytes)
                  : onDevice ? queue.uploadLasting(copy, input.data, bytes)
                             : tfimpDownload(&call, copy, input.data, bytes);
  return isCopied ? copy : nullptr;
}

void *OpenDevice::reserveOutput(int64_t index, int64_t bytes) {
  if (!outputs.growTo(index + 1, error))
    return nullptr;
  Output &output = outputs[index];
  if (call.findOverlappingInput(output.owned.data, output.owned.capacity))
    std::swap(output.owned, output.spare);
  return queue.reserve(output.owned, bytes);
}

void *OpenDevice::routeOutput(int64_t index, void *destination, int64_t bytes,
                              bool isComputedOnDevice) {
  if (isOnDevice(destinations[index]) == isComputedOnDevice &&
      (!isComputedOnDevice || isAligned(destination)))
    return destination;
  if (!outputs.growTo(index + 1, error))
    return nullptr;
  Output &output = outputs[index];
  output.destination = destination;
  output.bytes = bytes;
  output.isComputedOnDevice = isComputedOnDevice;
  return reserve(output, bytes, isComputedOnDevice);
}

void OpenDevice::deliverOutputs() {
  for (int64_t index = 0; index < outputs.size(); ++index) {
    Output &output = outputs[index];
    void *destination = std::exchange(output.destination, nullptr);
    if (!destination)
      continue;
    if (!output.isComputedOnDevice)
      queue.uploadLasting(destination, output.host.getData(), output.bytes);
    else if (isOnDevice(destinations[index]))
      queue.copy(destination, output.device.data, output.bytes);
    else
      queue.download(destination, output.device.data, output.bytes);
  }
}

//===----------------------------------------------------------------------===//
// What generated code calls
//===----------------------------------------------------------------------===//

Device *runtime::tfimpOpenCUDADevice(Call *call, const DeviceCode *code,
                                     int32_t ordinal) {
  return createObject<CUDADevice>(call, code, ordinal);
}

void *runtime::tfimpReserveOnDevice(Call *call, int64_t slot, int64_t bytes) {
  OpenDevice &device = OpenDevice::of(call);
  if (!device.slots.growTo(slot + 1, call->error))
    return nullptr;
  return device.queue.reserve(device.slots[slot], bytes);
}

void runtime::tfimpSwapSlotsOnDevice(Call *call, int64_t first,
                                     int64_t second) {
  Array<DeviceBuffer> &slots = OpenDevice::of(call).slots;
  if (slots.growTo((first > second ? first : second) + 1, call->error))
    std::swap(slots[first], slots[second]);
}

void *runtime::tfimpAllocateOutputOnDevice(Call *call, int64_t index,
                                           const int64_t *shape) {
  return getHosted(call).allocateOutput(index, shape,
                                        /*isComputedOnDevice=*/true);
}

void *runtime::tfimpAllocateStateOnDevice(Call *call, int64_t index,
                                          const int64_t *shape) {
  return OpenDevice::of(call).replicas.stage(index, shape);
}

bool runtime::tfimpWriteStateOnDevice(Call *call, int64_t index,
                                      const TensorView *value) {
  OpenDevice &device = OpenDevice::of(call);
  void *next = device.replicas.stage(index, value->shape);
  return next && device.queue.copy(next, value->data,
                                   getByteSize(*value, StringForm::Bytes));
}

const void *runtime::tfimpGetInputOnHost(Call *call, int64_t index) {
  return OpenDevice::of(call).getInput(index, /*onDevice=*/false);
}

const void *runtime::tfimpGetInputOnDevice(Call *call, int64_t index) {
  return OpenDevice::of(call).getInput(index, /*onDevice=*/true);
}

const void *runtime::tfimpGetStateOnDevice(Call *call, int64_t index) {
  return OpenDevice::of(call).replicas.read(index);
}

const void *runtime::tfimpGetWeightsOnDevice(Call *call,
                                             const DeviceWeights *all,
                                             int64_t count, int64_t index) {
  OpenDevice &device = OpenDevice::of(call);
  if (!device.weights && call->error.getStatus() == TFIMP_OK)
    device.weights = device.program.getWeights(
        {all, size_t(count)}, device.queue.getStream(), call->error);
  return device.weights ? device.weights + all[index].offset : nullptr;
}

void *runtime::tfimpDeferCheck(Call *call, int64_t index, const char *message,
                               const char *node) {
  return OpenDevice::of(call).checks.add(index, message, node);
}

bool runtime::tfimpAwaitChecks(Call *call) {
  DeferredChecks &checks = OpenDevice::of(call).checks;
  return !checks.areOpenInCall() || checks.wait();
}

bool runtime::tfimpUpload(Call *call, void *target, const void *source,
                          int64_t bytes) {
  return OpenDevice::of(call).queue.upload(target, source, bytes);
}

bool runtime::tfimpDownload(Call *call, void *target, const void *source,
                            int64_t bytes) {
  OpenDevice &device = OpenDevice::of(call);
  return device.queue.download(target, source, bytes) && device.checks.wait();
}

bool runtime::tfimpCopyOnDevice(Call *call, void *target, const void *source,
                                int64_t bytes) {
  return OpenDevice::of(call).queue.copy(target, source, bytes);
}

bool runtime::tfimpIsOnHopper(Call *call) {
  return OpenDevice::of(call).program.isOnHopper();
}

void *runtime::tfimpReserveWorkspace(Call *call, int64_t bytes) {
  OpenDevice &device = OpenDevice::of(call);
  return device.queue.reserve(device.workspace, bytes);
}

void runtime::tfimpLaunch(Call *call, int64_t index, const char *name,
                          const LaunchSizes *sizes, const Parameter *parameters,
                          int64_t count) {
  OpenDevice::of(call).queue.launch(kFirstModelKernelIndex + index, name,
                                    *sizes, parameters, count);
}
