//===- Device.cpp - An instance's tensors on a CUDA device ----------------===//

#include "../Hosted/HostedCall.h"
#include "Queue.h"

using namespace tfimport;
using namespace tfimport::runtime;

static bool isAligned(const void *data) {
  return cuda::toAddress(data) % kDeviceAlignment == 0;
}

namespace {

class CUDADevice final : public Device {
public:
  CUDADevice(Call *call, Program *program)
      : call(getHosted(call)), error(call->error), program(*program),
        queue(*program, call->error) {}

  static CUDADevice &of(Call *call) {
    return *static_cast<CUDADevice *>(getHosted(call).device);
  }

  bool open();
  void destroy() override;
  bool begin(const tfimp_tensor *inputs, const tfimp_tensor *outputs,
             void *stream) override;
  void finish() override;
  void *reserveOutput(int64_t index, int64_t bytes) override;
  void *routeOutput(int64_t index, void *destination, int64_t bytes,
                    bool isComputedOnDevice) override;
  void dropWrite(int64_t index) override {
    if (index < variables.size())
      variables[index].written = nullptr;
  }

  const void *getInput(int64_t index, bool onDevice);
  const void *getState(int64_t index);
  bool writeState(int64_t index, const TensorView &value);

  HostedCall &call;
  Error &error;
  Program &program;
  Queue queue;
  Array<DeviceBuffer> slots;
  DeviceBuffer workspace;
  /// Such memory may be page-locked. An upload reads it later then, when the
  /// host may have written it anew.
  bool computesInCallersMemory = false;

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

  /// A value of a variable on the device. While it is referred to, the value on
  /// the host cannot change.
  struct Mirror {
    Shared<Value> value;
    DeviceBuffer buffer;
  };

  struct Variable {
    Mirror current, next;
    /// The staged value that is to receive `next` when the call ends.
    Value *written;
  };

  void *reserve(Staging &staging, int64_t bytes, bool onDevice) {
    return onDevice ? queue.reserve(staging.device, bytes)
                    : staging.host.reserve(bytes, error);
  }
  void deliverOutputs();

  const tfimp_tensor *sources = nullptr;
  const tfimp_tensor *destinations = nullptr;
  Array<Staging> inputs;
  Array<Output> outputs;
  Array<Variable> variables;
};

} // namespace

bool CUDADevice::open() {
  if (!program.enter(error))
    return false;
  bool isOpen = queue.open();
  program.leave();
  return isOpen;
}

void CUDADevice::destroy() {
  if (program.enter(error)) {
    queue.close();
    program.leave();
  }
  program.release();
  destroyObject(this);
}

bool CUDADevice::begin(const tfimp_tensor *newSources,
                       const tfimp_tensor *newDestinations, void *stream) {
  sources = newSources;
  destinations = newDestinations;
  computesInCallersMemory = false;
  if (!program.enter(error))
    return false;
  if (queue.begin(stream))
    return true;
  program.leave();
  return false;
}

void CUDADevice::finish() {
  deliverOutputs();
  for (Variable &variable : variables)
    if (Value *value = variable.written)
      queue.download(value->getView().data, variable.next.buffer.data,
                     getByteSize(value->getView(), StringForm::Bytes));
  queue.finish();
  for (Variable &variable : variables)
    if (Value *value = std::exchange(variable.written, nullptr);
        value && error.getStatus() == TFIMP_OK)
      variable.next.value = Shared<Value>(value);
  program.leave();
}

//===----------------------------------------------------------------------===//
// Inputs and outputs
//===----------------------------------------------------------------------===//

const void *CUDADevice::getInput(int64_t index, bool onDevice) {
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
                  : onDevice ? queue.upload(copy, input.data, bytes)
                             : tfimpDownload(&call, copy, input.data, bytes);
  return isCopied ? copy : nullptr;
}

void *CUDADevice::reserveOutput(int64_t index, int64_t bytes) {
  if (!outputs.growTo(index + 1, error))
    return nullptr;
  Output &output = outputs[index];
  if (call.findOverlappingInput(output.owned.data, output.owned.capacity))
    std::swap(output.owned, output.spare);
  return queue.reserve(output.owned, bytes);
}

void *CUDADevice::routeOutput(int64_t index, void *destination, int64_t bytes,
                              bool isComputedOnDevice) {
  if (isOnDevice(destinations[index]) == isComputedOnDevice &&
      (!isComputedOnDevice || isAligned(destination))) {
    computesInCallersMemory |= !isComputedOnDevice;
    return destination;
  }
  if (!outputs.growTo(index + 1, error))
    return nullptr;
  Output &output = outputs[index];
  output.destination = destination;
  output.bytes = bytes;
  output.isComputedOnDevice = isComputedOnDevice;
  return reserve(output, bytes, isComputedOnDevice);
}

void CUDADevice::deliverOutputs() {
  for (int64_t index = 0; index < outputs.size(); ++index) {
    Output &output = outputs[index];
    void *destination = std::exchange(output.destination, nullptr);
    if (!destination)
      continue;
    if (!output.isComputedOnDevice)
      queue.upload(destination, output.host.getData(), output.bytes);
    else if (isOnDevice(destinations[index]))
      queue.copy(destination, output.device.data, output.bytes);
    else
      queue.download(destination, output.device.data, output.bytes);
  }
}

//===----------------------------------------------------------------------===//
// State. The host has the true value, which other models may share.
//===----------------------------------------------------------------------===//

const void *CUDADevice::getState(int64_t index) {
  const TensorView *view = call.readState(index);
  if (!view || !variables.growTo(index + 1, error))
    return nullptr;
  Variable &variable = variables[index];
  const Shared<Value> &value = call.state.getSeen(index);
  if (variable.next.value.get() == value.get())
    std::swap(variable.current, variable.next);
  Mirror &mirror = variable.current;
  if (mirror.value.get() == value.get())
    return mirror.buffer.data;

  mirror.value = {};
  int64_t bytes = getByteSize(*view, StringForm::Handles);
  void *data = queue.reserve(mirror.buffer, bytes);
  if (!data || !queue.upload(data, view->data, bytes))
    return nullptr;
  // The handles of strings hold for one call only.
  if (view->type != DataType::String)
    mirror.value = value;
  return data;
}

bool CUDADevice::writeState(int64_t index, const TensorView &value) {
  if (!variables.growTo(index + 1, error))
    return false;
  Variable &variable = variables[index];
  // Letting go of the older value first allows its memory to be reused.
  variable.next.value = {};
  Tensor *staged = call.state.stage(index);
  if (!staged || !staged->allocate(value, StringForm::Bytes, error))
    return false;
  variable.written = static_cast<Value *>(staged);
  int64_t bytes = getByteSize(value, StringForm::Bytes);
  void *data = queue.reserve(variable.next.buffer, bytes);
  return data && queue.copy(data, value.data, bytes);
}

//===----------------------------------------------------------------------===//
// What generated code calls
//===----------------------------------------------------------------------===//

Device *runtime::tfimpOpenCUDADevice(Call *call, const DeviceCode *code,
                                     int32_t ordinal) {
  Program *program = Program::acquire(*code, ordinal, call->error);
  if (!program)
    return nullptr;
  auto *device = createObject<CUDADevice>(call, program);
  if (!device) {
    program->release();
    reportOutOfMemory(call->error, sizeof(CUDADevice));
    return nullptr;
  }
  if (device->open())
    return device;
  device->destroy();
  return nullptr;
}

void *runtime::tfimpReserveOnDevice(Call *call, int64_t slot, int64_t bytes) {
  CUDADevice &device = CUDADevice::of(call);
  if (!device.slots.growTo(slot + 1, call->error))
    return nullptr;
  return device.queue.reserve(device.slots[slot], bytes);
}

void runtime::tfimpSwapSlotsOnDevice(Call *call, int64_t first,
                                     int64_t second) {
  Array<DeviceBuffer> &slots = CUDADevice::of(call).slots;
  if (slots.growTo((first > second ? first : second) + 1, call->error))
    std::swap(slots[first], slots[second]);
}

void *runtime::tfimpAllocateOutputOnDevice(Call *call, int64_t index,
                                           const int64_t *shape) {
  return getHosted(call).allocateOutput(index, shape,
                                        /*isComputedOnDevice=*/true);
}

bool runtime::tfimpWriteStateOnDevice(Call *call, int64_t index,
                                      const TensorView *value) {
  return CUDADevice::of(call).writeState(index, *value);
}

const void *runtime::tfimpGetInputOnHost(Call *call, int64_t index) {
  return CUDADevice::of(call).getInput(index, /*onDevice=*/false);
}

const void *runtime::tfimpGetInputOnDevice(Call *call, int64_t index) {
  return CUDADevice::of(call).getInput(index, /*onDevice=*/true);
}

const void *runtime::tfimpGetStateOnDevice(Call *call, int64_t index) {
  return CUDADevice::of(call).getState(index);
}

const void *runtime::tfimpGetWeightsOnDevice(Call *call, int64_t index,
                                             const void *data, int64_t bytes) {
  CUDADevice &device = CUDADevice::of(call);
  return device.program.getWeights(index, data, bytes, device.queue.getStream(),
                                   call->error);
}

bool runtime::tfimpUpload(Call *call, void *target, const void *source,
                          int64_t bytes) {
  CUDADevice &device = CUDADevice::of(call);
  return device.queue.upload(target, source, bytes) &&
         (!device.computesInCallersMemory || device.queue.wait());
}

bool runtime::tfimpDownload(Call *call, void *target, const void *source,
                            int64_t bytes) {
  Queue &queue = CUDADevice::of(call).queue;
  return queue.download(target, source, bytes) && queue.wait();
}

bool runtime::tfimpCopyOnDevice(Call *call, void *target, const void *source,
                                int64_t bytes) {
  return CUDADevice::of(call).queue.copy(target, source, bytes);
}

void *runtime::tfimpReserveWorkspace(Call *call, int64_t bytes) {
  CUDADevice &device = CUDADevice::of(call);
  return device.queue.reserve(device.workspace, bytes);
}

void runtime::tfimpLaunch(Call *call, int64_t index, const char *name,
                          const LaunchSizes *sizes, const Parameter *parameters,
                          int64_t count) {
  CUDADevice::of(call).queue.launch(index, name, *sizes, parameters, count);
}
