//===- CUDADriver.h - The part of the driver API in use ---------*- C++ -*-===//
//
// Declared here so that nothing needs the toolkit. A test compares every
// function and constant with cuda.h.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_RUNTIME_CUDADRIVER_H
#define TFIMPORT_RUNTIME_CUDADRIVER_H

#include <cstddef>

namespace tfimport::cuda {

using Result = int;
using Address = unsigned long long;
struct Context;
struct Event;
struct Function;
struct Graph;
struct GraphExec;
struct GraphNode;
struct Module;
struct Stream;

/// `CUDA_KERNEL_NODE_PARAMS`. Drivers before CUDA 12 read it up to `extra`.
struct KernelNode {
  Function *function;
  unsigned grid[3], block[3], sharedBytes;
  void **parameters, **extra;
  void *kernel;
  Context *context;
};

/// `CUDA_MEMCPY3D`.
struct CopyNode {
  struct Side {
    size_t x, y, z, level;
    int memoryType;
    void *host;
    Address device;
    void *array, *reserved;
    size_t pitch, height;
  };

  Side source, target;
  size_t width, height, depth;
};

/// `CUgraphEdgeData`.
struct GraphEdge {
  unsigned char fromPort, toPort, type, reserved[5];
};

// clang-format off

/// X(name, the driver's name, value)
#define TFIMP_CUDA_RESULTS(X)                                                  \
  X(kSuccess, CUDA_SUCCESS, 0)                                                 \
  X(kInvalidValue, CUDA_ERROR_INVALID_VALUE, 1)                                \
  X(kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY, 2)                                 \
  X(kNotInitialized, CUDA_ERROR_NOT_INITIALIZED, 3)                            \
  X(kInvalidContext, CUDA_ERROR_INVALID_CONTEXT, 201)                          \
  X(kInvalidHandle, CUDA_ERROR_INVALID_HANDLE, 400)                            \
  X(kNotFound, CUDA_ERROR_NOT_FOUND, 500)                                      \
  X(kIllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS, 700)                          \
  X(kLaunchFailed, CUDA_ERROR_LAUNCH_FAILED, 719)

#define TFIMP_CUDA_CONSTANTS(X)                                                \
  TFIMP_CUDA_RESULTS(X)                                                        \
  X(kCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)        \
  X(kCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)        \
  X(kDeviceMemory, CU_MEMORYTYPE_DEVICE, 2)                                    \
  X(kEventDisableTiming, CU_EVENT_DISABLE_TIMING, 2)                           \
  X(kHostMemory, CU_MEMORYTYPE_HOST, 1)                                        \
  X(kJITErrorLog, CU_JIT_ERROR_LOG_BUFFER, 5)                                  \
  X(kJITErrorLogBytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                  \
  X(kMaxDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)\
  X(kProgrammaticEdge, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, 1)               \
  X(kProgrammaticPort, CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 1)              \
  X(kStreamDefault, CU_STREAM_DEFAULT, 0)                                      \
  X(kStreamNonBlocking, CU_STREAM_NON_BLOCKING, 1)

/// X(name, the driver's name, the suffix of its symbol, parameters)
#define TFIMP_CUDA_REQUIRED_FUNCTIONS(X)                                       \
  X(init, cuInit, "", (unsigned))                                              \
  X(getErrorName, cuGetErrorName, "", (Result, const char **))                 \
  X(getErrorString, cuGetErrorString, "", (Result, const char **))             \
  X(countDevices, cuDeviceGetCount, "", (int *))                               \
  X(getDevice, cuDeviceGet, "", (int *, int))                                  \
  X(getDeviceAttribute, cuDeviceGetAttribute, "", (int *, int, int))           \
  X(retainContext, cuDevicePrimaryCtxRetain, "", (Context **, int))            \
  X(releaseContext, cuDevicePrimaryCtxRelease, "_v2", (int))                   \
  X(pushContext, cuCtxPushCurrent, "_v2", (Context *))                         \
  X(popContext, cuCtxPopCurrent, "_v2", (Context **))                          \
  X(loadModule, cuModuleLoadDataEx, "",                                        \
    (Module **, const void *, unsigned, int *, void **))                       \
  X(unloadModule, cuModuleUnload, "", (Module *))                              \
  X(getFunction, cuModuleGetFunction, "", (Function **, Module *, const char *))\
  X(setFunctionAttribute, cuFuncSetAttribute, "", (Function *, int, int))      \
  X(launchKernel, cuLaunchKernel, "",                                          \
    (Function *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,   \
     unsigned, Stream *, void **, void **))                                    \
  X(allocate, cuMemAlloc, "_v2", (Address *, size_t))                          \
  X(deallocate, cuMemFree, "_v2", (Address))                                   \
  X(upload, cuMemcpyHtoDAsync, "_v2", (Address, const void *, size_t, Stream *))\
  X(download, cuMemcpyDtoHAsync, "_v2", (void *, Address, size_t, Stream *))   \
  X(copy, cuMemcpyDtoDAsync, "_v2", (Address, Address, size_t, Stream *))      \
  X(createStream, cuStreamCreate, "", (Stream **, unsigned))                   \
  X(destroyStream, cuStreamDestroy, "_v2", (Stream *))                         \
  X(synchronizeStream, cuStreamSynchronize, "", (Stream *))                    \
  X(waitForEvent, cuStreamWaitEvent, "", (Stream *, Event *, unsigned))        \
  X(createEvent, cuEventCreate, "", (Event **, unsigned))                      \
  X(destroyEvent, cuEventDestroy, "_v2", (Event *))                            \
  X(recordEvent, cuEventRecord, "", (Event *, Stream *))                       \
  X(destroyGraph, cuGraphDestroy, "", (Graph *))                               \
  X(instantiateGraph, cuGraphInstantiateWithFlags, "",                         \
    (GraphExec **, Graph *, unsigned long long))                               \
  X(launchGraph, cuGraphLaunch, "", (GraphExec *, Stream *))                   \
  X(destroyGraphExec, cuGraphExecDestroy, "", (GraphExec *))

/// These only save time, so they may be null or fail. There is no stream capture
/// among them: any thread that waits for the whole device would invalidate it.
#define TFIMP_CUDA_OPTIONAL_FUNCTIONS(X)                                       \
  X(getVersion, cuDriverGetVersion, "", (int *))                               \
  X(allocatePinned, cuMemHostAlloc, "", (void **, size_t, unsigned))           \
  X(deallocatePinned, cuMemFreeHost, "", (void *))                             \
  X(createGraph, cuGraphCreate, "", (Graph **, unsigned))                      \
  X(addKernelNode, cuGraphAddKernelNode, "_v2",                                \
    (GraphNode **, Graph *, GraphNode *const *, size_t, const KernelNode *))   \
  X(addEdges, cuGraphAddDependencies, "_v2",                                   \
    (Graph *, GraphNode *const *, GraphNode *const *, const GraphEdge *,       \
     size_t))                                                                  \
  X(addCopyNode, cuGraphAddMemcpyNode, "",                                     \
    (GraphNode **, Graph *, GraphNode *const *, size_t, const CopyNode *,      \
     Context *))

#define TFIMP_CUDA_FUNCTIONS(X)                                                \
  TFIMP_CUDA_REQUIRED_FUNCTIONS(X) TFIMP_CUDA_OPTIONAL_FUNCTIONS(X)

// clang-format on

#define TFIMP_DEFINE(name, driverName, value) inline constexpr int name = value;
TFIMP_CUDA_CONSTANTS(TFIMP_DEFINE)
#undef TFIMP_DEFINE

/// The functions of libcuda, or of the emulator.
struct Driver {
#define TFIMP_DECLARE(name, driverName, suffix, parameters)                    \
  Result(*name) parameters;
  TFIMP_CUDA_FUNCTIONS(TFIMP_DECLARE)
#undef TFIMP_DECLARE
};

/// What `tfimpLoadEmulatedDriver` points to. Tests and benchmarks read it.
struct EmulatedDriver : Driver {
  /// How often each function has been called.
#define TFIMP_COUNT(name, driverName, suffix, parameters) size_t name##Calls;
  TFIMP_CUDA_FUNCTIONS(TFIMP_COUNT)
#undef TFIMP_COUNT
  /// What streams have been given to do, also by graphs.
  size_t uploadedBytes, downloadedBytes, copiedBytes, threads;
};

inline Address toAddress(const void *pointer) {
  return reinterpret_cast<Address>(pointer);
}

extern "C" {
/// These return a driver, or null and what is wrong.
const Driver *tfimpLoadCUDADriver(const char **problem);
const Driver *tfimpLoadEmulatedDriver(const char **problem);
}

} // namespace tfimport::cuda

#endif // TFIMPORT_RUNTIME_CUDADRIVER_H
