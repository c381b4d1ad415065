//===- Program.cpp - What the instances on one device share ---------------===//

#include "Program.h"
#include "../Hosted/Lock.h"

#include <atomic>
#include <cinttypes>

using namespace tfimport;
using namespace tfimport::runtime;

/// The kernels are PTX for sm_80.
static constexpr int kMinCapabilityMajor = 8;
/// Those for sm_90a are PTX 8.4, which came with CUDA 12.4.
static constexpr int kHopperCapabilityMajor = 9, kMinHopperDriver = 12040;

/// The programs that are loaded. The mutex also guards their counts of users.
static Program *programs;
static Mutex programsMutex;

/// The process in which this model has started the driver, or 0.
static constinit std::atomic<int> driversProcess = 0;

bool Program::isInherited() {
  int process = driversProcess;
  return process && process != system::getProcessId();
}

static bool refuseFork(Error &error) {
  return error.set(TFIMP_DEVICE_ERROR,
                   "cannot use CUDA in a process that was forked from one that "
                   "had used it; fork before the first run on a GPU, or spawn "
                   "a new process instead");
}

bool Program::check(cuda::Result result, Error &error, const char *action,
                    ...) const {
  if (result == cuda::kSuccess)
    return true;
  error.set(TFIMP_DEVICE_ERROR, "cannot ");
  va_list arguments;
  va_start(arguments, action);
  error.appendList(action, arguments);
  va_end(arguments);
  const char *name, *description;
  if (driver.getErrorName(result, &name) != cuda::kSuccess ||
      driver.getErrorString(result, &description) != cuda::kSuccess)
    return error.append(": CUDA error %d", result);
  return error.append(": %s (%s)", description, name);
}

Program *Program::acquire(const DeviceCode &code, int32_t ordinal,
                          Error &error) {
  // A thread of the parent may have held the lock.
  if (isInherited()) {
    refuseFork(error);
    return nullptr;
  }
  Lock lock(programsMutex);
  Program *program = programs;
  while (program && (&program->code != &code || program->ordinal != ordinal))
    program = program->next;
  if (program) {
    ++program->users;
    return program;
  }

  const char *problem;
  const cuda::Driver *driver = code.loadDriver(&problem);
  if (!driver) {
    error.set(TFIMP_DEVICE_ERROR, "%s", problem);
    return nullptr;
  }
  program = createObject<Program>(code, *driver, ordinal);
  if (!program) {
    reportOutOfMemory(error, sizeof(Program));
    return nullptr;
  }
  if (!program->openContext(error) || !program->loadModule(error)) {
    destroyObject(program);
    return nullptr;
  }
  program->users = 1;
  program->next = std::exchange(programs, program);
  return program;
}

void Program::release() {
  if (isInherited())
    return;
  Lock lock(programsMutex);
  if (--users > 0)
    return;
  Program **link = &programs;
  while (*link != this)
    link = &(*link)->next;
  *link = next;
  destroyObject(this);
}

bool Program::openContext(Error &error) {
  int count, major, minor;
  // This is how a fork shows if other code of the parent has used the driver.
  cuda::Result start = driver.init(0);
  if (start == cuda::kNotInitialized)
    return refuseFork(error) || error.append(" (CUDA_ERROR_NOT_INITIALIZED)");
  if (!check(start, error, "start the NVIDIA driver"))
    return false;
  driversProcess = system::getProcessId();
  if (!check(driver.countDevices(&count), error, "count the CUDA devices"))
    return false;
  if (ordinal < 0 || ordinal >= count)
    return error.set(TFIMP_DEVICE_ERROR,
                     "there is no CUDA device %d: the driver finds %d", ordinal,
                     count);

  auto opens = [&](cuda::Result result) {
    return check(result, error, "open CUDA device %d", ordinal);
  };
  if (!opens(driver.getDevice(&device, ordinal)) ||
      !opens(
          driver.getDeviceAttribute(&major, cuda::kCapabilityMajor, device)) ||
      !opens(driver.getDeviceAttribute(&minor, cuda::kCapabilityMinor, device)))
    return false;
  if (major < kMinCapabilityMajor)
    return error.set(TFIMP_DEVICE_ERROR,
                     "CUDA device %d has compute capability %d.%d, but the "
                     "model needs %d.0 or later",
                     ordinal, major, minor, kMinCapabilityMajor);
  int version;
  usesHopperImage = major == kHopperCapabilityMajor && minor == 0 &&
                    driver.addEdges && driver.getVersion &&
                    driver.getVersion(&version) == cuda::kSuccess &&
                    version >= kMinHopperDriver;
  cuda::Context *retained;
  if (!opens(driver.retainContext(&retained, device)))
    return false;
  context = retained;
  return true;
}

bool Program::loadModule(Error &error) {
  if (!code.image)
    return true;
  if (!enter(error))
    return false;
  char log[1024] = "";
  int options[] = {cuda::kJITErrorLog, cuda::kJITErrorLogBytes};
  void *values[] = {log, reinterpret_cast<void *>(sizeof log - 1)};
  cuda::Module *loaded;
  const void *image = usesHopperImage ? code.hopperImage : code.image;
  if (check(driver.loadModule(&loaded, image, 2, options, values), error,
            "load the model's kernels"))
    module = loaded;
  else if (*log)
    error.append("\n%s", log);
  leave();
  return module;
}

Program::~Program() {
  if (!context)
    return;
  if (driver.pushContext(context) == cuda::kSuccess) {
    if (weights)
      driver.deallocate(cuda::toAddress(weights));
    if (module)
      driver.unloadModule(module);
    leave();
  }
  driver.releaseContext(device);
}

bool Program::enter(Error &error) const {
  if (isInherited())
    return refuseFork(error);
  return check(driver.pushContext(context), error, "use CUDA device %d",
               ordinal);
}

void Program::leave() const {
  cuda::Context *popped;
  driver.popContext(&popped);
}

cuda::Function *Program::getKernel(int64_t index, const char *name,
                                   int64_t sharedBytes, Error &error) {
  Lock lock(mutex);
  if (!kernels.growTo(index + 1, error))
    return nullptr;
  Kernel kernel = kernels[index];
  if (!kernel.function &&
      !check(driver.getFunction(&kernel.function, module, name), error,
             "find kernel '%s'", name))
    return nullptr;
  if (sharedBytes > kernel.sharedBytes) {
    if (!check(driver.setFunctionAttribute(
                   kernel.function, cuda::kMaxDynamicSharedBytes, sharedBytes),
               error, "give kernel '%s' %" PRId64 " bytes of shared memory",
               name, sharedBytes))
      return nullptr;
    kernel.sharedBytes = sharedBytes;
  }
  kernels[index] = kernel;
  return kernel.function;
}

void *Program::allocate(int64_t bytes, Error &error) const {
  cuda::Address address;
  // The driver refuses to allocate nothing.
  if (!check(driver.allocate(&address, bytes ? bytes : 1), error,
             "allocate %" PRId64 " bytes on CUDA device %d", bytes, ordinal))
    return nullptr;
  return reinterpret_cast<void *>(address);
}

const char *Program::getWeights(std::span<const DeviceWeights> all,
                                cuda::Stream *stream, Error &error) {
  Lock lock(mutex);
  if (weights)
    return weights;
  auto *copy = static_cast<char *>(
      allocate(all.back().offset + all.back().bytes, error));
  if (!copy)
    return nullptr;
  auto uploads = [&](cuda::Result result) {
    return check(result, error, "copy the weights to the device");
  };
  // The model's bytes never change, so the driver may read them at any time.
  bool areQueued = true;
  for (const DeviceWeights &each : all)
    areQueued =
        areQueued && (each.bytes == 0 ||
                      uploads(driver.upload(cuda::toAddress(copy + each.offset),
                                            each.data, each.bytes, stream)));
  // Other instances, on other streams, take the copy to be complete.
  if (areQueued && uploads(driver.synchronizeStream(stream)))
    return weights = copy;
  driver.synchronizeStream(stream);
  driver.deallocate(cuda::toAddress(copy));
  return nullptr;
}
