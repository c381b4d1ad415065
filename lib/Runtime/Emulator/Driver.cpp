//===- Driver.cpp - The driver API, on the host ---------------------------===//
//
// It is as strict as the API allows. A stream does nothing until it is waited
// for, and a device address faults if the host uses it.
//
//===----------------------------------------------------------------------===//

#include "../Hosted/Lock.h"
#include "Grid.h"

#include "TFImport/Runtime/CUDADriver.h"

#include <algorithm>
#include <cinttypes>
#include <cstdlib>
#include <utility>
#include <vector>

using namespace tfimport;
using namespace tfimport::cuda;
using namespace tfimport::emulator;

static constexpr size_t kMemoryBytes = size_t(8) << 30;
static constexpr size_t kAllocationAlignment = 256;
/// Set in a device address. No process has memory up there.
static constexpr Address kDeviceBit = Address(1) << 54;

static constexpr std::array<uint32_t, 3> kMaxGrid = {INT32_MAX, 65535, 65535};
static constexpr std::array<uint32_t, 3> kMaxBlock = {1024, 1024, 64};
static constexpr int kDefaultSharedBytes = 48 << 10;

namespace {

/// A launch or, with no kernel, a copy.
struct Work {
  Launch launch = {};
  std::vector<Parameter> parameters;

  Address target = 0, source = 0;
  size_t bytes = 0;
  bool isDownload = false;
  /// What an upload read when it was asked for.
  std::vector<char> uploaded;
};

struct Allocation {
  Address begin;
  size_t bytes;
};

} // namespace

struct cuda::Function {
  const Kernel *kernel;
  int sharedBytes;
};

struct cuda::Module {
  std::vector<Function> functions;
};

struct cuda::Graph {
  std::vector<Work> work;
};

struct cuda::GraphExec : Graph {};

struct cuda::Stream {
  std::vector<Work> work;
  Graph *capture = nullptr;
  /// The failure of work that ran for the sake of another stream.
  Result result = kSuccess;
};

struct cuda::Event {
  Stream *stream = nullptr;
};

/// The one device.
struct cuda::Context {
  /// The threads that have it current.
  std::vector<uintptr_t> threads;
  /// In the order of their addresses.
  std::vector<Allocation> allocations;
  size_t allocatedBytes = 0;
  Stream defaultStream;
  std::vector<Event *> events;
  int users = 0;
};

[[clang::no_destroy]] static constinit Context context;
static runtime::Mutex mutex;
static constinit runtime::Error lastError;

[[gnu::format(printf, 2, 3)]] static Result fail(Result result,
                                                 const char *format, ...) {
  lastError.clear();
  va_list arguments;
  va_start(arguments, format);
  lastError.appendList(format, arguments);
  va_end(arguments);
  return result;
}

//===----------------------------------------------------------------------===//
// Running work
//===----------------------------------------------------------------------===//

/// Returns the first allocation that starts after `address`.
static auto findAllocationAfter(Address address) {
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
  bool isUpload = !work.uploaded.empty();
  if (isUpload)
    work.source = toAddress(work.uploaded.data());
  if ((!isUpload && !translate(work.source, work.bytes)) ||
      (!work.isDownload && !translate(work.target, work.bytes)))
    return fail(kIllegalAddress, "a copy of %zu bytes leaves device memory",
                work.bytes);
  if (work.target < work.source + work.bytes &&
      work.source < work.target + work.bytes)
    return fail(kInvalidValue, "a copy overlaps its source");
  memcpy(reinterpret_cast<void *>(work.target),
         reinterpret_cast<void *>(work.source), work.bytes);
  return kSuccess;
}

static void drain(Stream &stream) {
  for (Work &work : std::exchange(stream.work, {}))
    if (stream.result == kSuccess)
      stream.result = work.launch.kernel ? runKernel(work) : runCopy(work);
}

/// The default stream has three names: null, and 1 and 2 for its two kinds.
static Stream &resolve(Stream *stream) {
  return toAddress(stream) <= 2 ? context.defaultStream : *stream;
}

static Result enqueue(Stream *handle, Work work) {
  Stream &stream = resolve(handle);
  (stream.capture ? stream.capture->work : stream.work)
      .push_back(std::move(work));
  return kSuccess;
}

//===----------------------------------------------------------------------===//
// The functions, under their names in `Driver`
//===----------------------------------------------------------------------===//

namespace {
namespace api {

template <typename T>
Result create(T **handle) {
  *handle = new T();
  return kSuccess;
}

template <typename T>
Result destroy(T *handle) {
  delete handle;
  return kSuccess;
}

Result init(unsigned) { return kSuccess; }

Result getErrorName(Result result, const char **text) {
  switch (result) {
#define TFIMP_NAME(name, driverName, value)                                    \
  case name:                                                                   \
    *text = #driverName;                                                       \
    return kSuccess;
    TFIMP_CUDA_RESULTS(TFIMP_NAME)
#undef TFIMP_NAME
  }
  return kInvalidValue;
}

Result getErrorString(Result, const char **text) {
  *text = lastError.getMessage();
  return kSuccess;
}

Result countDevices(int *count) {
  *count = 1;
  return kSuccess;
}

Result getDevice(int *device, int ordinal) {
  *device = ordinal;
  return ordinal == 0 ? kSuccess : fail(kInvalidValue, "no such device");
}

Result getDeviceAttribute(int *value, int attribute, int) {
  if (attribute != kCapabilityMajor && attribute != kCapabilityMinor)
    return fail(kInvalidValue, "the attribute is not modelled");
  *value = attribute == kCapabilityMajor ? 8 : 0;
  return kSuccess;
}

Result retainContext(Context **retained, int) {
  ++context.users;
  *retained = &context;
  return kSuccess;
}

Result releaseContext(int) {
  if (--context.users > 0)
    return kSuccess;
  for (Allocation allocation : context.allocations)
    free(reinterpret_cast<void *>(allocation.begin & ~kDeviceBit));
  context = Context();
  return kSuccess;
}

Result pushContext(Context *) {
  context.threads.push_back(runtime::system::getThreadId());
  return kSuccess;
}

Result popContext(Context **popped) {
  context.threads.erase(
      std::ranges::find(context.threads, runtime::system::getThreadId()));
  *popped = &context;
  return kSuccess;
}

Result loadModule(Module **module, const void *data, unsigned, int *, void **) {
  create(module);
  const auto *image = static_cast<const Image *>(data);
  for (const Kernel &kernel : std::span(image->kernels, image->count))
    (*module)->functions.push_back({&kernel, kDefaultSharedBytes});
  return kSuccess;
}

Result unloadModule(Module *module) { return destroy(module); }

Result getFunction(Function **found, Module *module, const char *name) {
  for (Function &function : module->functions) {
    if (strcmp(function.kernel->name, name) == 0) {
      *found = &function;
      return kSuccess;
    }
  }
  return fail(kNotFound, "the module has no such kernel");
}

Result setFunctionAttribute(Function *function, int attribute, int value) {
  if (attribute != kMaxDynamicSharedBytes || value > kMaxSharedBytes)
    return fail(kInvalidValue, "a block may have %" PRId64 " bytes",
                kMaxSharedBytes);
  function->sharedBytes = value;
  return kSuccess;
}

Result launchKernel(Function *function, unsigned gridX, unsigned gridY,
                    unsigned gridZ, unsigned blockX, unsigned blockY,
                    unsigned blockZ, unsigned sharedBytes, Stream *stream,
                    void **parameters, void **) {
  const Kernel &kernel = *function->kernel;
  Work work = {
      {&kernel, {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes}};
  for (int axis = 0; axis < 3; ++axis) {
    uint32_t blocks = work.launch.grid[axis], threads = work.launch.block[axis];
    if (blocks == 0 || blocks > kMaxGrid[axis])
      return fail(kInvalidValue,
                  "the grid has %u blocks along %c, but may have 1 to %u",
                  blocks, 'x' + axis, kMaxGrid[axis]);
    if (threads == 0 || threads > kMaxBlock[axis])
      return fail(kInvalidValue,
                  "a block has %u threads along %c, but may have 1 to %u",
                  threads, 'x' + axis, kMaxBlock[axis]);
  }
  if (blockX * blockY * blockZ > unsigned(kernel.maxThreads))
    return fail(kInvalidValue, "a block has %u threads, but may have %d",
                blockX * blockY * blockZ, kernel.maxThreads);
  if (sharedBytes > unsigned(function->sharedBytes))
    return fail(kInvalidValue,
                "a block has %u bytes of shared memory, but may have %d",
                sharedBytes, function->sharedBytes);
  for (size_t i = 0; kernel.parameters[i]; ++i)
    work.parameters.push_back(*static_cast<Parameter *>(parameters[i]));
  return enqueue(stream, std::move(work));
}

Result allocate(Address *address, size_t bytes) {
  if (bytes == 0)
    return fail(kInvalidValue, "the size is zero");
  void *memory;
  if (bytes > kMemoryBytes - context.allocatedBytes ||
      posix_memalign(&memory, kAllocationAlignment, bytes) != 0)
    return fail(kOutOfMemory, "out of memory");
  memset(memory, kPoison, bytes);
  *address = toAddress(memory) | kDeviceBit;
  context.allocations.insert(findAllocationAfter(*address), {*address, bytes});
  context.allocatedBytes += bytes;
  return kSuccess;
}

Result deallocate(Address address) {
  auto next = findAllocationAfter(address);
  if (next == context.allocations.begin() || next[-1].begin != address)
    return fail(kInvalidValue, "the address was not allocated");
  context.allocatedBytes -= next[-1].bytes;
  context.allocations.erase(next - 1);
  free(reinterpret_cast<void *>(address & ~kDeviceBit));
  return kSuccess;
}

Result upload(Address target, const void *source, size_t bytes,
              Stream *stream) {
  if (toAddress(source) & kDeviceBit)
    return fail(kInvalidValue, "the source is in device memory");
  const auto *begin = static_cast<const char *>(source);
  return enqueue(
      stream,
      {.target = target, .bytes = bytes, .uploaded = {begin, begin + bytes}});
}

Result download(void *target, Address source, size_t bytes, Stream *stream) {
  if (toAddress(target) & kDeviceBit)
    return fail(kInvalidValue, "the target is in device memory");
  return enqueue(stream, {.target = toAddress(target),
                          .source = source,
                          .bytes = bytes,
                          .isDownload = true});
}

Result copy(Address target, Address source, size_t bytes, Stream *stream) {
  return enqueue(stream, {.target = target, .source = source, .bytes = bytes});
}

Result createStream(Stream **stream, unsigned) { return create(stream); }

Result destroyStream(Stream *stream) {
  drain(*stream);
  for (Event *event : context.events)
    if (event->stream == stream)
      event->stream = nullptr;
  return destroy(stream);
}

Result synchronizeStream(Stream *handle) {
  Stream &stream = resolve(handle);
  if (stream.capture)
    return fail(kIllegalState, "the stream is being captured");
  drain(stream);
  return std::exchange(stream.result, kSuccess);
}

Result waitForEvent(Stream *stream, Event *event, unsigned) {
  if (event->stream && event->stream != &resolve(stream))
    drain(*event->stream);
  return kSuccess;
}

Result createEvent(Event **event, unsigned) {
  create(event);
  context.events.push_back(*event);
  return kSuccess;
}

Result destroyEvent(Event *event) {
  std::erase(context.events, event);
  return destroy(event);
}

Result recordEvent(Event *event, Stream *stream) {
  event->stream = &resolve(stream);
  return kSuccess;
}

Result beginCapture(Stream *handle, int) {
  Stream &stream = resolve(handle);
  if (stream.capture || &stream == &context.defaultStream)
    return fail(kIllegalState, "the stream cannot be captured");
  return create(&stream.capture);
}

Result endCapture(Stream *stream, Graph **graph) {
  *graph = std::exchange(resolve(stream).capture, nullptr);
  return *graph ? kSuccess
                : fail(kIllegalState, "the stream is not being captured");
}

Result destroyGraph(Graph *graph) { return destroy(graph); }

Result instantiateGraph(GraphExec **executable, Graph *graph,
                        unsigned long long) {
  *executable = new GraphExec{*graph};
  return kSuccess;
}

Result launchGraph(GraphExec *graph, Stream *stream) {
  for (const Work &work : graph->work)
    enqueue(stream, work);
  return kSuccess;
}

Result destroyGraphExec(GraphExec *graph) { return destroy(graph); }

} // namespace api

/// Tells whether a function of the driver works with no current context.
constexpr bool needsNoContext(std::string_view name) {
  return name == "cuInit" || name == "cuCtxPushCurrent" ||
         name.starts_with("cuDevice") || name.starts_with("cuGetError");
}

template <auto function, bool isExempt, typename... Arguments>
Result guard(Arguments... arguments) {
  runtime::Lock lock(mutex);
  if (!isExempt &&
      std::ranges::count(context.threads, runtime::system::getThreadId()) == 0)
    return fail(kInvalidContext, "the thread has no current context");
  return function(arguments...);
}

} // namespace

const Driver *cuda::tfimpLoadEmulatedDriver(const char **) {
  static constexpr Driver kDriver = {
#define TFIMP_GUARD(name, driverName, suffix, parameters)                      \
  guard<api::name, needsNoContext(#driverName)>,
      TFIMP_CUDA_FUNCTIONS(TFIMP_GUARD)
#undef TFIMP_GUARD
  };
  return &kDriver;
}
