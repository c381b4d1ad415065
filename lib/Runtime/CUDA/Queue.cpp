//===- Queue.cpp - An instance's work on the device -----------------------===//

#include "Queue.h"

#include <algorithm>
#include <cinttypes>

using namespace tfimport;
using namespace tfimport::runtime;
using cuda::toAddress;

/// The device starts on a long loop before the host has come to its end.
static constexpr int64_t kMaxCommandsInBatch = 4096;

/// A launch or, with no function, a copy from its second parameter to its
/// first.
struct Queue::Command {
  cuda::Function *function;
  const char *name;
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t sharedBytes;
  uint32_t parameterCount;

  static constexpr int64_t kCells = 3;
};

bool Queue::open() {
  auto creates = [&](cuda::Result result) {
    return program.check(result, error, "create a stream");
  };
  // The queue's own work follows what callers have put on the default stream.
  // A capture must not.
  return creates(driver.createStream(&ownStream, cuda::kStreamDefault)) &&
         creates(
             driver.createStream(&captureStream, cuda::kStreamNonBlocking)) &&
         creates(
             driver.createEvent(&unfinishedWork, cuda::kEventDisableTiming));
}

void Queue::close() {
  if (hasUnfinishedWork) {
    driver.waitForEvent(ownStream, unfinishedWork, 0);
    driver.synchronizeStream(ownStream);
  }
  for (Batch &batch : remembered)
    forget(batch);
  for (void *data : allocations)
    if (data)
      driver.deallocate(toAddress(data));
  if (unfinishedWork)
    driver.destroyEvent(unfinishedWork);
  for (cuda::Stream *owned : {ownStream, captureStream})
    if (owned)
      driver.destroyStream(owned);
}

bool Queue::begin(void *callersStream) {
  stream =
      callersStream ? static_cast<cuda::Stream *>(callersStream) : ownStream;
  touchesHost = false;
  // The last call may still be using the buffers, on another stream.
  return !hasUnfinishedWork ||
         program.check(driver.waitForEvent(stream, unfinishedWork, 0), error,
                       "use the stream");
}

void Queue::finish() {
  if (submit() && stream != ownStream && !touchesHost &&
      program.check(driver.recordEvent(unfinishedWork, stream), error,
                    "use the stream")) {
    hasUnfinishedWork = true;
  } else if (hasFailed()) {
    // What was submitted may still use the caller's memory.
    driver.synchronizeStream(stream);
  } else {
    wait();
  }
}

bool Queue::wait() {
  if (!submit() || !program.check(driver.synchronizeStream(stream), error,
                                  "run the model on the device"))
    return false;
  hasUnfinishedWork = false;
  return true;
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

void *Queue::reserve(DeviceBuffer &buffer, int64_t bytes) {
  if (hasFailed())
    return nullptr;
  if (bytes < 0) {
    reportOutOfMemory(error, bytes);
    return nullptr;
  }
  if (buffer.data && bytes <= buffer.capacity)
    return buffer.data;

  int64_t index =
      std::find(allocations.begin(), allocations.end(), buffer.data) -
      allocations.begin();
  if (!allocations.growTo(index + 1, error))
    return nullptr;
  if (buffer.data) {
    if (!wait())
      return nullptr;
    for (Batch &batch : remembered)
      forget(batch);
    driver.deallocate(toAddress(buffer.data));
  }
  // The slack keeps a tensor that grows in a loop from allocating each time.
  int64_t wanted = std::max(bytes, buffer.capacity + buffer.capacity / 2);
  void *data = program.allocate(wanted, error);
  if (!data && wanted > bytes) {
    error.clear();
    wanted = bytes;
    data = program.allocate(wanted, error);
  }
  allocations[index] = data;
  buffer = {data, data ? wanted : 0};
  return data;
}

bool Queue::copy(void *target, const void *source, int64_t bytes) {
  Parameter parameters[] = {{toAddress(target), uint64_t(bytes)},
                            {toAddress(source), uint64_t(bytes)}};
  return !hasFailed() &&
         (bytes == 0 || append({.parameterCount = 2}, parameters));
}

bool Queue::upload(void *target, const void *source, int64_t bytes) {
  touchesHost = true;
  if (bytes == 0)
    return !hasFailed();
  return submit() &&
         program.check(driver.upload(toAddress(target), source, bytes, stream),
                       error, "copy %" PRId64 " bytes to the device", bytes);
}

bool Queue::download(void *target, const void *source, int64_t bytes) {
  touchesHost = true;
  if (bytes == 0)
    return !hasFailed();
  return submit() &&
         program.check(
             driver.download(target, toAddress(source), bytes, stream), error,
             "copy %" PRId64 " bytes from the device", bytes);
}

//===----------------------------------------------------------------------===//
// Batches
//===----------------------------------------------------------------------===//

bool Queue::launch(int64_t index, const char *name, const LaunchSizes &sizes,
                   const Parameter *parameters, int64_t count) {
  if (hasFailed())
    return false;
  if (std::count(sizes.grid, sizes.grid + 3, 0) > 0)
    return true;
  Command command = {program.getKernel(index, name, sizes.sharedBytes, error),
                     name};
  if (!command.function)
    return false;
  for (int axis = 0; axis < 3; ++axis) {
    // The driver would see only the low bits.
    if (uint64_t(sizes.grid[axis]) > INT32_MAX)
      return error.set(TFIMP_DEVICE_ERROR,
                       "cannot launch kernel '%s': %" PRId64
                       " blocks are more than a grid holds",
                       name, sizes.grid[axis]);
    command.grid[axis] = sizes.grid[axis];
    command.block[axis] = sizes.block[axis];
  }
  command.sharedBytes = sizes.sharedBytes;
  command.parameterCount = count;
  return append(command, parameters);
}

bool Queue::append(const Command &command, const Parameter *parameters) {
  static_assert(sizeof command == Command::kCells * sizeof(Parameter) &&
                    std::has_unique_object_representations_v<Command>,
                "batches are compared as bytes");
  int64_t end = pending.size + Command::kCells + command.parameterCount;
  if (!pending.cells.growTo(end, error) ||
      !parameterAddresses.growTo(command.parameterCount, error))
    return false;
  Parameter *cells = pending.cells.begin() + std::exchange(pending.size, end);
  memcpy(cells, &command, sizeof command);
  std::copy_n(parameters, command.parameterCount, cells + Command::kCells);
  return ++pending.commandCount < kMaxCommandsInBatch || submit();
}

bool Queue::submit() {
  bool succeeded = !hasFailed() && (pending.commandCount > 1 ? submitOrReplay()
                                                             : issue(stream));
  pending.size = pending.commandCount = 0;
  return succeeded;
}

bool Queue::submitOrReplay() {
  Batch *oldest = remembered;
  for (Batch &batch : remembered) {
    if (batch.size == pending.size &&
        memcmp(batch.cells.begin(), pending.cells.begin(),
               pending.size * sizeof(Parameter)) == 0) {
      batch.lastUse = ++batchCount;
      return (batch.graph || capture(batch)) &&
             program.check(driver.launchGraph(batch.graph, stream), error,
                           "launch a CUDA graph");
    }
    if (batch.lastUse < oldest->lastUse)
      oldest = &batch;
  }

  // Making a graph costs more than one run saves, so it waits for the second.
  forget(*oldest);
  if (!oldest->cells.growTo(pending.size, error))
    return false;
  std::copy_n(pending.cells.begin(), pending.size, oldest->cells.begin());
  oldest->size = pending.size;
  oldest->lastUse = ++batchCount;
  return issue(stream);
}

/// Gives the pending commands to the driver one by one.
bool Queue::issue(cuda::Stream *target) {
  for (int64_t at = 0; at < pending.size;) {
    Command command;
    memcpy(&command, &pending.cells[at], sizeof command);
    Parameter *parameters = pending.cells.begin() + at + Command::kCells;
    at += Command::kCells + command.parameterCount;

    if (!command.function) {
      if (!program.check(driver.copy(parameters[0].address,
                                     parameters[1].address, parameters[0].bytes,
                                     target),
                         error, "copy within the device"))
        return false;
      continue;
    }
    for (uint32_t i = 0; i < command.parameterCount; ++i)
      parameterAddresses[i] = &parameters[i];
    const auto &grid = command.grid, &block = command.block;
    if (!program.check(driver.launchKernel(
                           command.function, grid[0], grid[1], grid[2],
                           block[0], block[1], block[2], command.sharedBytes,
                           target, parameterAddresses.begin(), nullptr),
                       error, "launch kernel '%s'", command.name))
      return false;
  }
  return true;
}

/// Makes the graph of `batch`, which equals the pending one.
bool Queue::capture(Batch &batch) {
  auto captures = [&](cuda::Result result) {
    return program.check(result, error, "make a CUDA graph");
  };
  if (!captures(driver.beginCapture(captureStream, cuda::kCaptureThreadLocal)))
    return false;
  bool isIssued = issue(captureStream);
  cuda::Graph *graph = nullptr;
  cuda::Result ending = driver.endCapture(captureStream, &graph);
  cuda::GraphExec *executable;
  if (isIssued && captures(ending) &&
      captures(driver.instantiateGraph(&executable, graph, 0)))
    batch.graph = executable;
  if (graph)
    driver.destroyGraph(graph);
  return batch.graph;
}

void Queue::forget(Batch &batch) {
  if (batch.graph)
    driver.destroyGraphExec(std::exchange(batch.graph, nullptr));
  batch.size = batch.lastUse = 0;
}
