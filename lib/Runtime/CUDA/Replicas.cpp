//===- Replicas.cpp - An instance's variables on the device ---------------===//

#include "Replicas.h"

#include "TFImport/Runtime/OpSupport.h"

#include <algorithm>
#include <numeric>

using namespace tfimport;
using namespace tfimport::runtime;

class Replicas::DeviceReplica final : public Replica {
public:
  explicit DeviceReplica(const Queue *queue) : queue(*queue) {}

  bool fetch(const Value *wanted, Error &error) override {
    if (!isOnlyCopy || wanted != value.get())
      return true;
    const TensorView &view = wanted->getView();
    isOnlyCopy = !queue.fetch(view.data, current.data,
                              getByteSize(view, StringForm::Bytes), error);
    return !isOnlyCopy;
  }

  void adopt(const Shared<Value> &committed) override {
    if (isWrittenToNext)
      std::swap(current, next);
    isOnlyCopy = isWrittenToNext;
    value = committed;
  }

  /// What `current` holds, or null. It cannot change while it is referred to.
  Shared<Value> value;
  DeviceBuffer current, next;
  /// Whether `value` lacks its elements.
  bool isOnlyCopy = false;
  /// Whether the last write was of a whole value, and not of rows.
  bool isWrittenToNext = false;

private:
  const Queue &queue;
};

void Replicas::close() {
  for (int64_t index = 0; index < replicas.size(); ++index) {
    if (!replicas[index])
      continue;
    call.state.setReplica(index, nullptr);
    destroyObject(std::exchange(replicas[index], nullptr));
  }
}

Replicas::DeviceReplica *Replicas::get(int64_t index) {
  if (!replicas.growTo(index + 1, call.error))
    return nullptr;
  DeviceReplica *&replica = replicas[index];
  if (replica)
    return replica;
  if ((replica = createObject<DeviceReplica>(&queue)))
    call.state.setReplica(index, replica);
  else
    reportOutOfMemory(call.error, sizeof(DeviceReplica));
  return replica;
}

const void *Replicas::read(int64_t index) {
  DeviceReplica *replica = get(index);
  if (!replica || !call.state.readSizes(index))
    return nullptr;
  const Shared<Value> &seen = call.state.getSeen(index);
  if (replica->value.get() == seen.get())
    return replica->current.data;

  // Something else has written the variable, so it no longer needs the replica.
  replica->value = {};
  replica->isOnlyCopy = false;
  const TensorView *view = call.readState(index);
  if (!view)
    return nullptr;
  int64_t bytes = getByteSize(*view, StringForm::Handles);
  void *data = queue.reserve(replica->current, bytes);
  if (!data || !queue.uploadLasting(data, view->data, bytes))
    return nullptr;
  // The handles of strings hold for one call only.
  if (view->type != DataType::String)
    replica->value = seen;
  return data;
}

void *Replicas::stage(int64_t index, const int64_t *shape) {
  DeviceReplica *replica = get(index);
  // With the host's memory set aside, a fetch cannot lack it. It costs nothing
  // until it is written.
  if (!replica || !call.state.stageElements(index, shape))
    return nullptr;
  const TensorView &value = call.state.stage(index)->getView();
  replica->isWrittenToNext = true;
  call.state.markReplicated(index);
  return queue.reserve(replica->next, getByteSize(value, StringForm::Bytes));
}

bool Replicas::writeRows() {
  for (int64_t index = 0; index < replicas.size(); ++index)
    if (const RowChange *change = call.state.getRowChange(index);
        change && replicas[index] && !writeRows(index, *change))
      return false;
  return true;
}

/// A replica that cannot follow the change is left with no value, and so the
/// next call uploads it all.
bool Replicas::writeRows(int64_t index, const RowChange &change) {
  DeviceReplica &replica = *replicas[index];
  // The host can then change the value in place.
  Shared<Value> old = std::exchange(replica.value, {});
  replica.isOnlyCopy = false;
  if (old.get() != call.state.getSeen(index).get())
    return true;

  const TensorView &view = old->getView(), &rows = change.rows.getView();
  auto getRowBytes = [](const TensorView &tensor) {
    return getByteSize(
        {nullptr, tensor.shape + 1, tensor.rank - 1, tensor.type},
        StringForm::Bytes);
  };
  int64_t oldBytes = getRowBytes(view) * view.shape[0];
  int64_t newBytes = getRowBytes(view) * change.length;
  int64_t width = getRowBytes(rows), count = rows.shape[0];
  if (width == 0 || newBytes > replica.current.capacity)
    return true;

  // Threads write in any order, so only the last row for each position is kept.
  if (!order.growTo(count, call.error) || !positions.growTo(count, call.error))
    return false;
  auto given = getElements<const int64_t>(change.positions.getView());
  std::iota(order.begin(), order.begin() + count, 0);
  std::sort(order.begin(), order.begin() + count, [&](int64_t a, int64_t b) {
    return std::pair(given[a], a) < std::pair(given[b], b);
  });
  int64_t addedBytes = 0;
  for (int64_t i = 0; i < count; ++i) {
    int64_t position = given[order[i]];
    bool isKept = position >= 0 && position < newBytes / width &&
                  (i + 1 == count || given[order[i + 1]] != position);
    positions[order[i]] = isKept ? position : -1;
    if (isKept && position * width >= oldBytes)
      addedBytes += width;
  }
  if (oldBytes + addedBytes < newBytes)
    return true;

  uint64_t rowBytes = count * width, positionBytes = count * sizeof(int64_t);
  if (!queue.reserve(positionsOnDevice, positionBytes) ||
      !queue.reserve(rowsOnDevice, rowBytes) ||
      !queue.upload(positionsOnDevice.data, positions.begin(), positionBytes) ||
      !queue.upload(rowsOnDevice.data, rows.data, rowBytes))
    return false;
  Parameter parameters[] = {
      {cuda::toAddress(positionsOnDevice.data), positionBytes},
      {cuda::toAddress(rowsOnDevice.data), rowBytes},
      {cuda::toAddress(replica.current.data), uint64_t(newBytes)},
      {rowBytes, 0},
      {uint64_t(width), 0}};
  int64_t blocks = (rowBytes + kWriteRowsThreads - 1) / kWriteRowsThreads;
  replica.isWrittenToNext = false;
  call.state.markReplicated(index);
  return queue.launch(kWriteRowsKernelIndex, kWriteRowsKernel,
                      {{blocks, 1, 1}, {kWriteRowsThreads, 1, 1}, 0},
                      parameters, std::size(parameters));
}
