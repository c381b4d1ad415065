// Runs model.mlir on the emulator, through a driver that counts the calls and
// can make any of them fail.

#include "../../Inputs/check.h"
#include "model.h"

#include "TFImport/Runtime/CUDADriver.h"
#include "TFImport/Runtime/CompiledModel.h"
#include "TFImport/Runtime/DeviceABI.h"

#include <thread>
#include <tuple>
#include <utility>
#include <vector>

using namespace tfimport;
using Floats = std::vector<float>;

static const cuda::Driver *emulator;
static runtime::CompiledModel model;

struct Counts {
#define DECLARE(name, driverName, suffix, parameters) int name = 0;
  TFIMP_CUDA_FUNCTIONS(DECLARE)
};
static thread_local Counts counts;
/// The call that fails, counting down.
static thread_local int callsUntilFailure = -1;
static thread_local bool isFailureHarmless;
static thread_local size_t largestAllocation = SIZE_MAX;

template <auto function, auto count, typename... Arguments>
static cuda::Result spy(Arguments... arguments) {
  ++(counts.*count);
  if constexpr (count == &Counts::allocate)
    if (std::get<1>(std::tuple(arguments...)) > largestAllocation)
      return cuda::kOutOfMemory;
  // What undoes something has no failure that could be reported.
  bool mayFail = true;
  for (auto exempt :
       {&Counts::popContext, &Counts::deallocate, &Counts::deallocatePinned,
        &Counts::destroyGraph, &Counts::getErrorName, &Counts::getErrorString})
    mayFail &= count != exempt;
  if (mayFail && callsUntilFailure-- == 0) {
    isFailureHarmless = false;
    for (auto optional :
         {&Counts::allocatePinned, &Counts::createGraph, &Counts::addKernelNode,
          &Counts::addCopyNode, &Counts::instantiateGraph})
      isFailureHarmless |= count == optional;
    return cuda::kOutOfMemory;
  }
  return (emulator->*function)(arguments...);
}

#define SPY(name, driverName, suffix, parameters)                              \
  spy<&cuda::Driver::name, &Counts::name>,
static cuda::Driver driver = {TFIMP_CUDA_FUNCTIONS(SPY)};

static const cuda::Driver *loadSpy(const char **) { return &driver; }

static tfimp_tensor describe(const void *data, const int64_t &size,
                             uint64_t flags) {
  tfimp_tensor tensor = tfimp_input(data, TFIMP_FLOAT32, 1, &size);
  tensor.capacity = size * sizeof(float);
  tensor.flags = flags;
  return tensor;
}

struct Instance {
  ~Instance() { tfimp_destroy(handle); }

  tfimp_status run(const char *entry, tfimp_tensor input, tfimp_tensor &output,
                   cuda::Stream *stream = nullptr) const {
    tfimp_run_options options = {sizeof options, stream};
    return tfimp_run(handle, tfimp_find_entry(&model, entry), &input, 1,
                     &output, 1, &options);
  }

  /// Returns nothing if the call fails.
  Floats run(const char *entry, const Floats &x) {
    int64_t size = x.size();
    tfimp_tensor output = tfimp_output(nullptr, 0);
    status = run(entry, describe(x.data(), size, 0), output);
    auto *data = static_cast<float *>(output.data);
    return status == TFIMP_OK ? Floats(data, data + output.shape[0]) : Floats();
  }

  tfimp_instance *handle = tfimp_create(&model, nullptr);
  tfimp_status status = TFIMP_OK;
};

/// The caller's side of the device.
struct Caller {
  Caller() {
    emulator->init(0);
    emulator->retainContext(&context, 0);
    emulator->pushContext(context);
    for (cuda::Stream *&stream : streams)
      emulator->createStream(&stream, cuda::kStreamNonBlocking);
  }
  ~Caller() {
    for (cuda::Stream *stream : streams)
      emulator->destroyStream(stream);
    emulator->popContext(&context);
    emulator->releaseContext(0);
  }

  /// The upload waits on the first stream.
  float *upload(const Floats &given) {
    const Floats &values = sources.emplace_back(given);
    cuda::Address address;
    CHECK(emulator->allocate(&address, 4 * values.size()) == cuda::kSuccess);
    emulator->upload(address, values.data(), 4 * values.size(), streams[0]);
    return reinterpret_cast<float *>(address);
  }

  Floats download(const void *data, size_t size, int stream = 0) const {
    Floats values(size);
    emulator->download(values.data(), cuda::toAddress(data), 4 * size,
                       streams[stream]);
    CHECK(emulator->synchronizeStream(streams[stream]) == cuda::kSuccess);
    return values;
  }

  cuda::Context *context;
  cuda::Stream *streams[2];
  std::vector<Floats> sources;
};

static const Floats kInput = {1, 2, 3, 4};
static const Floats kScaled = {1, 20, 300, 4000, 1, 20, 300, 4000};
static const int64_t kFour = 4, kEight = 8;

static void testWarmCallIsOneGraph() {
  Instance instance;
  for (int i = 0; i < 2; ++i)
    CHECK(instance.run("scale", {0, 0, 0, 0}) == Floats(8));
  counts = {};
  CHECK(instance.run("scale", kInput) == kScaled);
  CHECK(counts.launchGraph == (driver.createGraph ? 1 : 0));
  CHECK((counts.launchKernel == 0) == bool(driver.createGraph));
  CHECK(counts.upload == 1 && counts.download == 1);
  CHECK(counts.allocate == 0 && counts.synchronizeStream == 1);
}

static void testNewInstanceLeavesDriverAlone() {
  counts = {};
  Instance instance;
  tfimp_tensor value = describe(kInput.data(), kFour, 0);
  CHECK(tfimp_set_variable(instance.handle, "total", &value) == TFIMP_OK);
  CHECK(tfimp_wait(instance.handle) == TFIMP_OK);
  CHECK(counts.init == 0 && counts.pushContext == 0);
}

/// The host writes each tensor where the one before was.
static void testUploadsKeepTheirSource() {
  Instance instance;
  for (int i = 0; i < 3; ++i)
    CHECK(instance.run("count", kInput) == (Floats{4, 5, 6, 7}));
}

static void testCopiesLargerThanStaging() {
  Floats x(5 << 20);
  x.back() = 1;
  CHECK(Instance().run("reverse", x) == Floats(x.rbegin(), x.rend()));
}

static void testInstancesShareWeights() {
  counts = {};
  {
    Instance first, second;
    CHECK(first.run("scale", kInput) == kScaled && counts.upload == 2);
    CHECK(second.run("scale", kInput) == kScaled && counts.upload == 3);
    CHECK(counts.loadModule == 1);
  }
  CHECK(counts.deallocate == counts.allocate && counts.unloadModule == 1 &&
        counts.releaseContext == 1 && counts.popContext == counts.pushContext);
}

static void testDevicePointers() {
  Caller caller;
  Instance instance;
  CHECK(instance.run("scale", kInput) == kScaled);
  // One element in, they are not aligned as kernels need them to be.
  for (int skip : {0, 1}) {
    Floats padded = kInput;
    padded.insert(padded.begin(), skip, 0);
    tfimp_tensor x =
        describe(caller.upload(padded) + skip, kFour, TFIMP_ON_DEVICE);
    tfimp_tensor y =
        describe(caller.upload(Floats(9)) + skip, kEight, TFIMP_ON_DEVICE);
    counts = {};
    CHECK(instance.run("scale", x, y, caller.streams[0]) == TFIMP_OK);
    CHECK(counts.upload + counts.download + counts.synchronizeStream == 0);
    CHECK(counts.copy == 2 * skip);
    CHECK(caller.download(y.data, 8) == kScaled);

    CHECK(instance.run("first", x, y, caller.streams[0]) == TFIMP_OK);
    CHECK(y.shape[0] == 1 && caller.download(y.data, 1) == Floats{1});
  }
}

static void testFeedsBackAcrossStreams() {
  Caller caller;
  Instance instance;
  tfimp_tensor y = tfimp_output(nullptr, 0);
  y.flags = TFIMP_ON_DEVICE;
  tfimp_tensor x = describe(caller.upload(kInput), kFour, TFIMP_ON_DEVICE);
  for (int i = 0; i < 4; ++i, x = y)
    CHECK(instance.run("reverse", x, y, caller.streams[i % 2]) == TFIMP_OK);
  CHECK(y.flags == (TFIMP_ON_DEVICE | TFIMP_INSTANCE_OWNED));
  CHECK(caller.download(y.data, 4, /*stream=*/1) == kInput);
}

static void testSizesChange() {
  Instance instance;
  for (size_t size : {3, 3, 3, 1000, 0, 3, 1000}) {
    Floats x(size);
    for (size_t i = 0; i < size; ++i)
      x[i] = i;
    CHECK(instance.run("reverse", x) == Floats(x.rbegin(), x.rend()));
    CHECK(instance.status == TFIMP_OK);
  }
}

static void testGrowsWithNoRoomForSlack() {
  Instance instance;
  largestAllocation = 1100 * sizeof(float);
  for (size_t size : {1000, 1100})
    CHECK(instance.run("reverse", Floats(size, 1)) == Floats(size, 1));
  largestAllocation = SIZE_MAX;
}

static void testStateStaysOnDevice() {
  Instance instance;
  CHECK(instance.run("accumulate", kInput) == kInput);
  counts = {};
  CHECK(instance.run("accumulate", kInput) == (Floats{2, 4, 6, 8}));
  CHECK(counts.upload == 1 && counts.download == 1);

  CHECK(instance.run("accumulate", {-1, 9, 9, 9}).empty());
  CHECK(instance.run("accumulate", kInput) == (Floats{3, 6, 9, 12}));
  Floats total(4);
  tfimp_tensor value = describe(total.data(), kFour, 0);
  CHECK(tfimp_get_variable(instance.handle, "total", &value) == TFIMP_OK);
  CHECK(total == (Floats{3, 6, 9, 12}));

  total = {10, 10, 10, 10};
  CHECK(tfimp_set_variable(instance.handle, "total", &value) == TFIMP_OK);
  CHECK(instance.run("accumulate", kInput) == (Floats{11, 12, 13, 14}));

  Instance other;
  CHECK(tfimp_share_variables(other.handle, instance.handle) == TFIMP_OK);
  CHECK(other.run("accumulate", kInput) == (Floats{12, 14, 16, 18}));
  CHECK(instance.run("accumulate", kInput) == (Floats{13, 16, 19, 22}));

  CHECK(instance.run("overwrite", kInput) == kInput);
  CHECK(instance.run("accumulate", kInput) == (Floats{2, 4, 6, 8}));
}

static void testThreads() {
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i)
    threads.emplace_back([] {
      for (int round = 0; round < 20; ++round) {
        Instance instance;
        for (int call = 0; call < 3; ++call)
          CHECK(instance.run("scale", kInput) == kScaled);
      }
    });
}

/// Whichever call of the driver fails, that is reported or made up for, and the
/// next run is right.
static void testEveryFailure() {
  for (int failing = 0;; ++failing) {
    callsUntilFailure = failing;
    Instance instance;
    int failures = 0;
    for (int i = 0; i < 4; ++i) {
      Floats y = instance.run("scale", kInput);
      failures += y.empty();
      CHECK(y.empty() ? instance.status == TFIMP_DEVICE_ERROR &&
                            strstr(tfimp_error(instance.handle),
                                   "CUDA_ERROR_OUT_OF_MEMORY")
                      : y == kScaled);
    }
    bool hasFailed = std::exchange(callsUntilFailure, -1) < 0;
    CHECK(failures == (hasFailed && !isFailureHarmless));
    if (!hasFailed) {
      CHECK(failing > 30);
      return;
    }
  }
}

static void printRefusals() {
  Instance instance;
  auto print = [](tfimp_instance *handle, tfimp_status status) {
    printf("%d: %s\n", status, tfimp_error(handle));
  };
  tfimp_tensor x = describe(kInput.data(), kFour, TFIMP_ON_DEVICE);
  tfimp_tensor y = tfimp_output(nullptr, 0);
  print(instance.handle, instance.run("reverse", x, y));
  print(instance.handle, tfimp_set_variable(instance.handle, "total", &x));
  int64_t huge = int64_t(1) << 40;
  print(instance.handle,
        instance.run("reverse", describe(kInput.data(), huge, 0), y));

  tfimp_options options = {sizeof options, /*threads=*/0, /*device=*/3};
  Instance elsewhere = {tfimp_create(&model, &options)};
  print(elsewhere.handle, elsewhere.run("reverse", x, y));
}

static void testAll() {
  testWarmCallIsOneGraph();
  testUploadsKeepTheirSource();
  testInstancesShareWeights();
  testDevicePointers();
  testFeedsBackAcrossStreams();
  testSizesChange();
  testGrowsWithNoRoomForSlack();
  testStateStaysOnDevice();
  testThreads();
  testEveryFailure();
}

int main() {
  model = *static_cast<const runtime::CompiledModel *>(model_get_model());
  runtime::DeviceCode code = *model.deviceCode;
  emulator = code.loadDriver(nullptr);
  code.loadDriver = loadSpy;
  model.deviceCode = &code;

  testNewInstanceLeavesDriverAlone();
  testCopiesLargerThanStaging();
  testAll();
#define REMOVE(name, driverName, suffix, parameters) driver.name = nullptr;
  TFIMP_CUDA_OPTIONAL_FUNCTIONS(REMOVE)
  testAll();
  printRefusals();
}
