#include "TFImport/Runtime/CUDADriver.h"

#include <cuda.h>
#include <string_view>
#include <type_traits>

namespace ours = tfimport::cuda;

/// Our name for one of the toolkit's types.
template <typename T>
struct Ours {
  using Type = T;
};
template <typename T>
  requires std::is_enum_v<T> && (sizeof(T) == sizeof(int))
struct Ours<T> {
  using Type = int;
};
template <typename T>
struct Ours<T *> {
  using Type = Ours<T>::Type *;
};
template <typename T>
struct Ours<const T *> {
  using Type = const Ours<T>::Type *;
};
template <typename Result, typename... Parameters>
struct Ours<Result(Parameters...)> {
  using Type = Ours<Result>::Type(typename Ours<Parameters>::Type...);
};

#define HANDLE(theirs, name)                                                   \
  template <>                                                                  \
  struct Ours<theirs> {                                                        \
    using Type = ours::name *;                                                 \
  };
HANDLE(CUcontext, Context)
HANDLE(CUevent, Event)
HANDLE(CUfunction, Function)
HANDLE(CUgraph, Graph)
HANDLE(CUgraphExec, GraphExec)
HANDLE(CUgraphNode, GraphNode)
HANDLE(CUmodule, Module)
HANDLE(CUstream, Stream)

template <>
struct Ours<CUDA_KERNEL_NODE_PARAMS> {
  using Type = ours::KernelNode;
};
template <>
struct Ours<CUDA_MEMCPY3D> {
  using Type = ours::CopyNode;
};
template <>
struct Ours<CUgraphEdgeData> {
  using Type = ours::GraphEdge;
};

#define CHECK_FIELD(Theirs, theirs, own)                                       \
  static_assert(sizeof(Theirs) == sizeof(Ours<Theirs>::Type) &&                \
                offsetof(Theirs, theirs) ==                                    \
                    offsetof(Ours<Theirs>::Type, own));
CHECK_FIELD(CUDA_KERNEL_NODE_PARAMS, func, function)
CHECK_FIELD(CUDA_KERNEL_NODE_PARAMS, gridDimX, grid)
CHECK_FIELD(CUDA_KERNEL_NODE_PARAMS, blockDimX, block)
CHECK_FIELD(CUDA_KERNEL_NODE_PARAMS, sharedMemBytes, sharedBytes)
CHECK_FIELD(CUDA_KERNEL_NODE_PARAMS, kernelParams, parameters)
CHECK_FIELD(CUDA_MEMCPY3D, srcMemoryType, source.memoryType)
CHECK_FIELD(CUDA_MEMCPY3D, srcDevice, source.device)
CHECK_FIELD(CUDA_MEMCPY3D, srcPitch, source.pitch)
CHECK_FIELD(CUDA_MEMCPY3D, srcHeight, source.height)
CHECK_FIELD(CUDA_MEMCPY3D, dstMemoryType, target.memoryType)
CHECK_FIELD(CUDA_MEMCPY3D, dstHost, target.host)
CHECK_FIELD(CUDA_MEMCPY3D, dstDevice, target.device)
CHECK_FIELD(CUDA_MEMCPY3D, WidthInBytes, width)
CHECK_FIELD(CUDA_MEMCPY3D, Height, height)
CHECK_FIELD(CUDA_MEMCPY3D, Depth, depth)
CHECK_FIELD(CUgraphEdgeData, from_port, fromPort)
CHECK_FIELD(CUgraphEdgeData, type, type)

#define CHECK_CONSTANT(name, theirs, value) static_assert(ours::name == theirs);
TFIMP_CUDA_CONSTANTS(CHECK_CONSTANT)

// Before CUDA 13, the plain name is that of a function without edge data.
#if CUDA_VERSION < 13000
#define cuGraphAddDependencies cuGraphAddDependencies_v2
#endif

// The toolkit's macros turn a function's name into its symbol.
#define QUOTE(symbol) #symbol
#define CHECK_FUNCTION(name, theirs, suffix, parameters)                       \
  static_assert(std::string_view(QUOTE(theirs)) == #theirs suffix);            \
  static_assert(std::is_same_v<Ours<decltype(&theirs)>::Type,                  \
                               decltype(ours::Driver::name)>);
TFIMP_CUDA_FUNCTIONS(CHECK_FUNCTION)
