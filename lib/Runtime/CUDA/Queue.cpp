//===- Queue.cpp - An instance's work on the device -----------------------===//

#include "Queue.h"

#include <algorithm>
#include <cinttypes>

using namespace tfimport;
using namespace tfimport::runtime;
using cuda::toAddress;

/// The device starts on a long loop before the host has come to its end.
static constexpr int64_t kMaxCommandsInBatch = 4096;

/// Pinned memory is scarce. A larger copy goes straight to the driver, which
/// stages it in parts.
static constexpr int64_t kMaxStagingBytes = 16 << 20;
static constexpr int64_t kMinStagingBytes = 64 << 10;

bool Queue::open() {
  auto creates = [&](cuda::Result result) {
    return program.check(result, error, "create a stream");
  };
  // The queue's own work follows what callers have put on the default stream.
  return creates(driver.createStream(&ownStream, cuda::kStreamDefault)) &&
         creates(
             driver.createEvent(&unfinishedWork, cuda::kEventDisableTiming)) &&
         creates(driver.createEvent(&othersWork, cuda::kEventDisableTiming));
}

void Queue::close() {
  if (hasUnfinishedWork) {
    driver.waitForEvent(ownStream, unfinishedWork, 0);
    driver.synchronizeStream(ownStream);
  }
  for (RememberedBatch &remembered : recent)
    forget(remembered);
  for (void *data : allocations)
    if (data)
      driver.deallocate(toAddress(data));
  releaseStaging();
  if (pinnedWord)
    driver.deallocatePinned(pinnedWord);
  for (cuda::Event *event : {unfinishedWork, othersWork})
    if (event)
      driver.destroyEvent(event);
  if (ownStream)
    driver.destroyStream(ownStream);
}

bool Queue::begin(const tfimp_run_options &options) {
  stream =
      options.stream ? static_cast<cuda::Stream *>(options.stream) : ownStream;
  otherStreams = options.other_streams;
  needsWait = false;
  for (void *const *other = otherStreams; other && *other; ++other)
    if (!useStream(driver.recordEvent(othersWork,
                                      static_cast<cuda::Stream *>(*other))) ||
        !useStream(driver.waitForEvent(stream, othersWork, 0)))
      return false;
  // The last call may still be using the buffers, on another stream.
  return !hasUnfinishedWork ||
         useStream(driver.waitForEvent(stream, unfinishedWork, 0));
}

bool Queue::leaveRunning() {
  if (!submit() || !useStream(driver.recordEvent(unfinishedWork, stream)))
    return false;
  hasUnfinishedWork = true;
  for (void *const *other = otherStreams; other && *other; ++other)
    if (!useStream(driver.waitForEvent(static_cast<cuda::Stream *>(*other),
                                       unfinishedWork, 0)))
      return false;
  return true;
}

bool Queue::wait() {
  if (!submit() || !program.check(driver.synchronizeStream(stream), error,
                                  "run the model on the device"))
    return false;
  for (const Delivery &delivery :
       std::span(deliveries.begin(), std::exchange(deliveryCount, 0)))
    memcpy(delivery.target, delivery.source, delivery.bytes);
  stagedBytes = 0;
  hasUnfinishedWork = false;
  return true;
}

void Queue::abandon() {
  pending.clear();
  deliveryCount = 0;
  // What was submitted may still use the caller's memory.
  driver.synchronizeStream(stream);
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

  // The slack keeps a tensor that grows in a loop from allocating each time.
  int64_t wanted = std::max(bytes, buffer.capacity + buffer.capacity / 2);
  if (!release(buffer))
    return nullptr;
  int64_t index = std::ranges::find(allocations, nullptr) - allocations.begin();
  if (!allocations.growTo(index + 1, error))
    return nullptr;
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

bool Queue::release(DeviceBuffer &buffer) {
  if (!buffer.data)
    return true;
  if (!wait())
    return false;
  for (RememberedBatch &remembered : recent)
    forget(remembered);
  driver.deallocate(toAddress(buffer.data));
  *std::ranges::find(allocations, buffer.data) = nullptr;
  buffer = {};
  return true;
}

void *Queue::allocatePinned(int64_t bytes) const {
  void *data;
  return driver.allocatePinned && driver.deallocatePinned &&
                 driver.allocatePinned(&data, bytes, 0) == cuda::kSuccess
             ? data
             : nullptr;
}

volatile int64_t *Queue::getPinnedWord() {
  if (!pinnedWord &&
      (pinnedWord = static_cast<int64_t *>(allocatePinned(sizeof(int64_t)))))
    *pinnedWord = 0;
  return pinnedWord;
}

void Queue::releaseStaging() {
  if (staging != pageable.getData())
    driver.deallocatePinned(staging);
  pageable.release();
  staging = nullptr;
  stagingCapacity = 0;
}

char *Queue::stage(int64_t bytes) {
  bytes += -bytes & (kDeviceAlignment - 1);
  if (int64_t needed = stagedBytes + bytes; needed > stagingCapacity) {
    if (stagedBytes > 0 && !wait())
      return nullptr;
    // The next call like this one finds room for all its copies.
    if (stagingCapacity < kMaxStagingBytes) {
      releaseStaging();
      int64_t wanted =
          std::clamp(2 * needed, kMinStagingBytes, kMaxStagingBytes);
      void *data = allocatePinned(wanted);
      if (!data && !(data = pageable.reserve(wanted, error)))
        return nullptr;
      staging = static_cast<char *>(data);
      stagingCapacity = wanted;
    }
  }
  return staging + std::exchange(stagedBytes, stagedBytes + bytes);
}

//===----------------------------------------------------------------------===//
// Copies
//===----------------------------------------------------------------------===//

bool Queue::appendCopy(Command::Kind kind, cuda::Address target,
                       const void *source, int64_t bytes) {
  Parameter parameters[] = {{target, uint64_t(bytes)},
                            {toAddress(source), uint64_t(bytes)}};
  return !hasFailed() &&
         (bytes == 0 ||
          append({.parameterCount = 2, .kind = kind}, parameters));
}

bool Queue::copy(void *target, const void *source, int64_t bytes) {
  return appendCopy(Command::Kind::Copy, toAddress(target), source, bytes);
}

bool Queue::downloadToPinnedWord(const void *source) {
  return appendCopy(Command::Kind::DownloadToPinned, toAddress(pinnedWord),
                    source, sizeof *pinnedWord);
}

bool Queue::queueUpload(void *target, const void *source, int64_t bytes) {
  return submit() &&
         program.check(driver.upload(toAddress(target), source, bytes, stream),
                       error, "copy %" PRId64 " bytes to the device", bytes);
}

bool Queue::upload(void *target, const void *source, int64_t bytes) {
  if (hasFailed() || bytes == 0)
    return !hasFailed();
  if (bytes > kMaxStagingBytes)
    return queueUpload(target, source, bytes) && wait();
  char *staged = stage(bytes);
  return staged && queueUpload(target, memcpy(staged, source, bytes), bytes);
}

bool Queue::uploadLasting(void *target, const void *source, int64_t bytes) {
  needsWait = true;
  // The wait for a full staging buffer would cost more than staging saves.
  return stagedBytes + bytes > kMaxStagingBytes
             ? queueUpload(target, source, bytes)
             : upload(target, source, bytes);
}

bool Queue::download(void *target, const void *source, int64_t bytes) {
  needsWait = true;
  if (hasFailed() || bytes == 0)
    return !hasFailed();
  if (stagedBytes + bytes <= kMaxStagingBytes) {
    char *staged = stage(bytes);
    if (!staged || !deliveries.growTo(deliveryCount + 1, error))
      return false;
    deliveries[deliveryCount++] = {target, staged, bytes};
    target = staged;
  }
  return submit() &&
         program.check(
             driver.download(target, toAddress(source), bytes, stream), error,
             "copy %" PRId64 " bytes from the device", bytes);
}

bool Queue::fetch(void *target, const void *source, int64_t bytes,
                  Error &fetchError) const {
  if (bytes == 0)
    return true;
  if (!program.enter(fetchError))
    return false;
  auto copies = [&](cuda::Result result) {
    return program.check(result, fetchError, "copy a variable from the device");
  };
  bool isCopied =
      copies(driver.waitForEvent(ownStream, unfinishedWork, 0)) &&
      copies(driver.download(target, toAddress(source), bytes, ownStream)) &&
      copies(driver.synchronizeStream(ownStream));
  if (!isCopied)
    driver.synchronizeStream(ownStream);
  program.leave();
  return isCopied;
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
  return pending.append(command, parameters, error) &&
         (pending.getCommandCount() < kMaxCommandsInBatch || submit());
}

bool Queue::submit() {
  if (hasFailed())
    return false;
  bool succeeded = pending.getCommandCount() > 1
                       ? submitOrReplay()
                       : pending.issue(program, stream, error);
  pending.clear();
  return succeeded;
}

bool Queue::submitOrReplay() {
  RememberedBatch *oldest = recent;
  for (RememberedBatch &remembered : recent) {
    if (remembered.batch == pending) {
      remembered.lastUse = ++batchCount;
      if (!std::exchange(remembered.isTried, true))
        remembered.graph = pending.makeGraph(program);
      return remembered.graph
                 ? program.check(driver.launchGraph(remembered.graph, stream),
                                 error, "launch a CUDA graph")
                 : pending.issue(program, stream, error);
    }
    if (remembered.lastUse < oldest->lastUse)
      oldest = &remembered;
  }

  // Making a graph costs more than one run saves, so it waits for the second.
  forget(*oldest);
  oldest->lastUse = ++batchCount;
  return oldest->batch.assign(pending, error) &&
         pending.issue(program, stream, error);
}

void Queue::forget(RememberedBatch &remembered) {
  // The driver frees a graph that is still running once it has finished.
  if (remembered.graph)
    driver.destroyGraphExec(std::exchange(remembered.graph, nullptr));
  remembered.batch.clear();
  remembered.isTried = false;
  remembered.lastUse = 0;
}
