//===- Driver.cpp - The driver API, on the host ---------------------------===//
//
// It is as strict as the API allows. The nodes of a graph run in the reverse of
// their order, as far as their dependencies let them, and a forked child is
// refused.
//
//===----------------------------------------------------------------------===//

#include "../Hosted/Lock.h"
#include "Device.h"

#include <algorithm>
#include <cinttypes>
#include <cstdlib>
#include <deque>
#include <utility>
#include <vector>

using namespace tfimport;
using namespace tfimport::cuda;
using namespace tfimport::emulator;

static constexpr size_t kMemoryBytes = size_t(8) << 30;
static constexpr size_t kAllocationAlignment = 256;

static constexpr std::array<uint32_t, 3> kMaxGrid = {INT32_MAX, 65535, 65535};
static constexpr std::array<uint32_t, 3> kMaxBlock = {1024, 1024, 64};
static constexpr int kDefaultSharedBytes = 48 << 10;

struct cuda::Function {
  const Kernel *kernel;
  int sharedBytes;
};

struct cuda::Module {
  std::vector<Function> functions;
};

struct cuda::GraphNode {
  Work work;
  /// The length of the longest chain of dependencies that leads to it.
  size_t depth = 0;
};

struct cuda::Graph {
  std::deque<GraphNode> nodes;
};

struct cuda::GraphExec {
  std::vector<Work> work;
};

struct cuda::Event {
  Mark mark;
};

static runtime::Mutex mutex;
/// The process that has called `init`, or 0.
static int startingProcess;
static EmulatedDriver &getDriver();

/// The device is of compute capability 8.0, unless a test asks for 9.0.
static bool isHopper() {
  const char *name = getenv("TFIMP_EMULATED_GPU");
  return name && strcmp(name, "sm_90") == 0;
}

static Result enqueue(Stream *handle, std::span<const Work> all) {
  Stream *stream = useStream(handle);
  if (!stream)
    return kInvalidHandle;
  EmulatedDriver &driver = getDriver();
  for (const Work &work : all) {
    const auto &grid = work.launch.grid, &block = work.launch.block;
    driver.threads +=
        size_t(grid[0]) * grid[1] * grid[2] * block[0] * block[1] * block[2];
    (work.kind == Work::Upload     ? driver.uploadedBytes
     : work.kind == Work::Download ? driver.downloadedBytes
                                   : driver.copiedBytes) += work.bytes;
    stream->work.push_back(work);
  }
  return kSuccess;
}

static Result enqueue(Stream *handle, const Work &work) {
  return enqueue(handle, {&work, 1});
}

static Result describeLaunch(const KernelNode &node, Work &work) {
  const Kernel &kernel = *node.function->kernel;
  work = {Work::Kernel,
          {&kernel, std::to_array(node.grid), std::to_array(node.block),
           node.sharedBytes}};
  for (int axis = 0; axis < 3; ++axis) {
    uint32_t blocks = node.grid[axis], threads = node.block[axis];
    if (blocks == 0 || blocks > kMaxGrid[axis])
      return fail(kInvalidValue,
                  "the grid has %u blocks along %c, but may have 1 to %u",
                  blocks, 'x' + axis, kMaxGrid[axis]);
    if (threads == 0 || threads > kMaxBlock[axis])
      return fail(kInvalidValue,
                  "a block has %u threads along %c, but may have 1 to %u",
                  threads, 'x' + axis, kMaxBlock[axis]);
  }
  unsigned threads = node.block[0] * node.block[1] * node.block[2];
  if (threads > unsigned(kernel.maxThreads))
    return fail(kInvalidValue, "a block has %u threads, but may have %d",
                threads, kernel.maxThreads);
  if (node.sharedBytes > unsigned(node.function->sharedBytes))
    return fail(kInvalidValue,
                "a block has %u bytes of shared memory, but may have %d",
                node.sharedBytes, node.function->sharedBytes);
  for (size_t i = 0; kernel.parameters[i]; ++i)
    work.parameters.push_back(*static_cast<Parameter *>(node.parameters[i]));
  return kSuccess;
}

static bool contains(Allocation allocation, Address address, size_t bytes) {
  Address offset = address - allocation.begin;
  return offset < allocation.bytes && bytes <= allocation.bytes - offset;
}

static Result addNode(GraphNode **node, Graph *graph,
                      std::span<GraphNode *const> dependencies, Work work) {
  size_t depth = 0;
  for (GraphNode *dependency : dependencies)
    depth = std::max(depth, dependency->depth + 1);
  *node = &graph->nodes.emplace_back(GraphNode{std::move(work), depth});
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

Result init(unsigned) {
  startingProcess = runtime::system::getProcessId();
  return kSuccess;
}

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

Result getVersion(int *version) {
  *version = 13000;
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
  int major = isHopper() ? 9 : 8;
  *value = attribute == kCapabilityMajor ? major : 0;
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
  for (Allocation allocation : context.pinned)
    free(reinterpret_cast<void *>(allocation.begin));
  std::ranges::for_each(context.streams, destroy<Stream>);
  std::ranges::for_each(context.destroyedStreams, destroy<Stream>);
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
  int64_t most = isHopper() ? kMaxHopperSharedBytes : kMaxSharedBytes;
  if (attribute != kMaxDynamicSharedBytes || value > most)
    return fail(kInvalidValue, "a block may have %" PRId64 " bytes", most);
  function->sharedBytes = value;
  return kSuccess;
}

Result launchKernel(Function *function, unsigned gridX, unsigned gridY,
                    unsigned gridZ, unsigned blockX, unsigned blockY,
                    unsigned blockZ, unsigned sharedBytes, Stream *stream,
                    void **parameters, void **) {
  Work work;
  Result result = describeLaunch({function,
                                  {gridX, gridY, gridZ},
                                  {blockX, blockY, blockZ},
                                  sharedBytes,
                                  parameters},
                                 work);
  return result == kSuccess ? enqueue(stream, work) : result;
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

Result allocatePinned(void **data, size_t bytes, unsigned) {
  if (bytes == 0 || !(*data = malloc(bytes)))
    return fail(kOutOfMemory, "out of memory");
  memset(*data, kPoison, bytes);
  context.pinned.push_back({toAddress(*data), bytes});
  return kSuccess;
}

Result deallocatePinned(void *data) {
  auto found =
      std::ranges::find(context.pinned, toAddress(data), &Allocation::begin);
  if (found == context.pinned.end())
    return fail(kInvalidValue, "the address was not pinned");
  for (Stream *stream : context.streams)
    for (const Work &work : stream->work)
      if (contains(*found, work.source, 1) || contains(*found, work.target, 1))
        return fail(kInvalidValue, "a stream has yet to use the memory");
  context.pinned.erase(found);
  free(data);
  return kSuccess;
}

Result upload(Address target, const void *source, size_t bytes,
              Stream *stream) {
  if (toAddress(source) & kDeviceBit)
    return fail(kInvalidValue, "the source is in device memory");
  return enqueue(stream, Work{.kind = Work::Upload,
                              .target = target,
                              .source = toAddress(source),
                              .bytes = bytes});
}

Result download(void *target, Address source, size_t bytes, Stream *stream) {
  if (toAddress(target) & kDeviceBit)
    return fail(kInvalidValue, "the target is in device memory");
  return enqueue(stream, Work{.kind = Work::Download,
                              .target = toAddress(target),
                              .source = source,
                              .bytes = bytes});
}

Result copy(Address target, Address source, size_t bytes, Stream *stream) {
  return enqueue(stream, Work{.kind = Work::Copy,
                              .target = target,
                              .source = source,
                              .bytes = bytes});
}

Result createStream(Stream **stream, unsigned flags) {
  findStream(nullptr);
  *stream = addStream(/*isBlocking=*/flags != kStreamNonBlocking);
  return kSuccess;
}

Result destroyStream(Stream *stream) {
  if (findStream(stream) != stream)
    return fail(kInvalidHandle, "there is no such stream");
  drain(stream->getEnd());
  std::erase(context.streams, stream);
  context.destroyedStreams.push_back(stream);
  return kSuccess;
}

Result synchronizeStream(Stream *handle) {
  Stream *stream = useStream(handle);
  return stream ? drain(stream->getEnd()) : kInvalidHandle;
}

Result waitForEvent(Stream *stream, Event *event, unsigned) {
  return enqueue(stream, Work{.kind = Work::Wait, .awaited = event->mark});
}

Result createEvent(Event **event, unsigned) { return create(event); }

Result destroyEvent(Event *event) { return destroy(event); }

Result recordEvent(Event *event, Stream *handle) {
  Stream *stream = useStream(handle);
  if (!stream)
    return kInvalidHandle;
  event->mark = stream->getEnd();
  return kSuccess;
}

Result createGraph(Graph **graph, unsigned) { return create(graph); }

Result addKernelNode(GraphNode **node, Graph *graph,
                     GraphNode *const *dependencies, size_t count,
                     const KernelNode *kernel) {
  Work work;
  Result result = describeLaunch(*kernel, work);
  return result == kSuccess
             ? addNode(node, graph, {dependencies, count}, std::move(work))
             : result;
}

Result addCopyNode(GraphNode **node, Graph *graph,
                   GraphNode *const *dependencies, size_t count,
                   const CopyNode *copy, Context *) {
  const CopyNode::Side &source = copy->source, &target = copy->target;
  if (copy->height != 1 || copy->depth != 1 ||
      source.memoryType != kDeviceMemory)
    return fail(kInvalidValue, "the copy is not modelled");
  Work work = {.kind = Work::Copy,
               .target = target.device,
               .source = source.device,
               .bytes = copy->width};
  if (target.memoryType == kHostMemory) {
    work.kind = Work::Download;
    work.target = toAddress(target.host);
    if (std::ranges::none_of(context.pinned, [&](Allocation allocation) {
          return contains(allocation, work.target, work.bytes);
        }))
      return fail(kInvalidValue, "the target is not in pinned memory");
  }
  return addNode(node, graph, {dependencies, count}, std::move(work));
}

/// Kernels do not overlap here, whatever the edge allows.
Result addEdges(Graph *, GraphNode *const *from, GraphNode *const *to,
                const GraphEdge *edges, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (edges[i].type == kProgrammaticEdge &&
        (from[i]->work.kind != Work::Kernel ||
         to[i]->work.kind != Work::Kernel))
      return fail(kInvalidValue, "a programmatic edge must join two kernels");
    to[i]->depth = std::max(to[i]->depth, from[i]->depth + 1);
  }
  return kSuccess;
}

Result destroyGraph(Graph *graph) { return destroy(graph); }

Result instantiateGraph(GraphExec **executable, Graph *graph,
                        unsigned long long) {
  create(executable);
  std::vector<std::pair<size_t, GraphNode *>> order;
  for (GraphNode &node : graph->nodes)
    order.emplace_back(order.size(), &node);
  std::ranges::sort(order, [](const auto &a, const auto &b) {
    return std::pair(a.second->depth, b.first) <
           std::pair(b.second->depth, a.first);
  });
  for (auto [number, node] : order)
    (*executable)->work.push_back(node->work);
  return kSuccess;
}

Result launchGraph(GraphExec *graph, Stream *stream) {
  return enqueue(stream, graph->work);
}

Result destroyGraphExec(GraphExec *graph) { return destroy(graph); }

} // namespace api

/// What must have happened before a function of the driver is called.
enum class Need { Nothing, SameProcess, Start, CurrentContext };

constexpr Need getNeed(std::string_view name) {
  if (name.starts_with("cuGetError") || name == "cuDriverGetVersion")
    return Need::Nothing;
  if (name == "cuInit")
    return Need::SameProcess;
  return name == "cuCtxPushCurrent" || name.starts_with("cuDevice")
             ? Need::Start
             : Need::CurrentContext;
}

template <auto function, auto count, Need need, typename... Arguments>
Result guard(Arguments... arguments) {
  runtime::Lock lock(mutex);
  ++(getDriver().*count);
  if (need >= Need::SameProcess && startingProcess &&
      startingProcess != runtime::system::getProcessId())
    return fail(kNotInitialized, "the driver was started before a fork");
  if (need >= Need::Start && !startingProcess)
    return fail(kNotInitialized, "the driver has not been started");
  if (need >= Need::CurrentContext &&
      std::ranges::count(context.threads, runtime::system::getThreadId()) == 0)
    return fail(kInvalidContext, "the thread has no current context");
  return function(arguments...);
}

} // namespace

static EmulatedDriver &getDriver() {
  static constinit EmulatedDriver driver = {{
#define TFIMP_GUARD(name, driverName, suffix, parameters)                      \
  guard<api::name, &EmulatedDriver::name##Calls, getNeed(#driverName)>,
      TFIMP_CUDA_FUNCTIONS(TFIMP_GUARD)
#undef TFIMP_GUARD
  }};
  return driver;
}

const Driver *cuda::tfimpLoadEmulatedDriver(const char **) {
  return &getDriver();
}
