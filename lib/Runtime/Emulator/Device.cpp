//===- Device.cpp - The emulated device's memory and streams --------------===//

#include "Device.h"

#include <algorithm>
#include <cinttypes>

using namespace tfimport;
using namespace tfimport::cuda;
using namespace tfimport::emulator;

[[clang::no_destroy]] constinit Context emulator::context;
constinit runtime::Error emulator::lastError;

Result emulator::fail(Result result, const char *format, ...) {
  lastError.clear();
  va_list arguments;
  va_start(arguments, format);
  lastError.appendList(format, arguments);
  va_end(arguments);
  return result;
}

std::vector<Allocation>::iterator
emulator::findAllocationAfter(Address address) {
  return std::ranges::upper_bound(context.allocations, address, {},
                                  &Allocation::begin);
}

/// Turns a device address into the host's, if its `bytes` are allocated.
static bool translate(Address &address, size_t bytes) {
  auto next = findAllocationAfter(address);
  if (next == context.allocations.begin())
    return false;
  Address offset = address - next[-1].begin;
  if (offset > next[-1].bytes || bytes > next[-1].bytes - offset)
    return false;
  address &= ~kDeviceBit;
  return true;
}

static Result runKernel(Work &work) {
  const Kernel &kernel = *work.launch.kernel;
  for (size_t i = 0; i < work.parameters.size(); ++i) {
    Parameter &parameter = work.parameters[i];
    Address address = parameter.address;
    if (kernel.parameters[i] == 't' && parameter.bytes > 0 &&
        !translate(address, parameter.bytes))
      return fail(kIllegalAddress,
                  "parameter %zu of kernel '%s' is not %" PRIu64
                  " bytes of device memory",
                  i, kernel.name, parameter.bytes);
    parameter.address = address;
  }
  return runGrid(work.launch, work.parameters, lastError) ? kSuccess
                                                          : kLaunchFailed;
}

static Result runCopy(Work &work) {
  if ((work.kind != Work::Upload && !translate(work.source, work.bytes)) ||
      (work.kind != Work::Download && !translate(work.target, work.bytes)))
    return fail(kIllegalAddress, "a copy of %zu bytes leaves device memory",
                work.bytes);
  if (work.target < work.source + work.bytes &&
      work.source < work.target + work.bytes)
    return fail(kInvalidValue, "a copy overlaps its source");
  memcpy(reinterpret_cast<void *>(work.target),
         reinterpret_cast<void *>(work.source), work.bytes);
  return kSuccess;
}

Result emulator::drain(const Mark &end) {
  Result result = kSuccess;
  // Streams may wait for each other in a chain of any length.
  std::vector<Mark> goals = {end};
  auto isReached = [](const Mark &mark) {
    return !mark.stream || mark.stream->doneCount >= mark.count;
  };
  while (!goals.empty()) {
    if (isReached(goals.back())) {
      goals.pop_back();
      continue;
    }
    Stream &stream = *goals.back().stream;
    Work &work = stream.work.front();
    if (!isReached(work.awaited)) {
      goals.push_back(work.awaited);
      continue;
    }
    if (result == kSuccess && work.kind != Work::Wait)
      result = work.kind == Work::Kernel ? runKernel(work) : runCopy(work);
    stream.work.pop_front();
    ++stream.doneCount;
  }
  return result;
}

Stream *emulator::addStream(bool isBlocking) {
  return context.streams.emplace_back(new Stream{.isBlocking = isBlocking});
}

Stream *emulator::findStream(Stream *handle) {
  while (context.streams.size() < 2)
    addStream(/*isBlocking=*/!context.streams.empty());
  if (toAddress(handle) <= 2)
    return context.streams[toAddress(handle) / 2];
  return std::ranges::count(context.streams, handle) ? handle : nullptr;
}

Stream *emulator::useStream(Stream *handle) {
  Stream *stream = findStream(handle), *defaultStream = context.streams[0];
  if (!stream) {
    fail(kInvalidHandle, "there is no such stream");
    return nullptr;
  }
  for (Stream *other : context.streams)
    if (!other->work.empty() &&
        (stream == defaultStream
             ? other->isBlocking
             : stream->isBlocking && other == defaultStream))
      stream->work.push_back({.kind = Work::Wait, .awaited = other->getEnd()});
  return stream;
}
