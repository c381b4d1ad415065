//===- Driver.cpp - Finds NVIDIA's driver ---------------------------------===//

#include "TFImport/Runtime/CUDADriver.h"

#include <cstdio>
#include <dlfcn.h>
#include <pthread.h>

using namespace tfimport;
using namespace tfimport::cuda;

static Driver driver;
static char failure[512];

template <typename T>
static bool bind(void *library, T *&function, const char *symbol) {
  function = reinterpret_cast<T *>(dlsym(library, symbol));
  return function;
}

static void load() {
  // It is never closed, since it starts threads of its own.
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library) {
    snprintf(failure, sizeof failure,
             "the model is compiled for CUDA, but the NVIDIA driver cannot be "
             "loaded: %s",
             dlerror());
    return;
  }
#define TFIMP_REQUIRE(name, driverName, suffix, parameters)                    \
  if (!bind(library, driver.name, #driverName suffix))                         \
    snprintf(failure, sizeof failure,                                          \
             "the NVIDIA driver is too old: it has no " #driverName suffix);
  TFIMP_CUDA_REQUIRED_FUNCTIONS(TFIMP_REQUIRE)
#undef TFIMP_REQUIRE
#define TFIMP_BIND(name, driverName, suffix, parameters)                       \
  bind(library, driver.name, #driverName suffix);
  TFIMP_CUDA_OPTIONAL_FUNCTIONS(TFIMP_BIND)
#undef TFIMP_BIND
  // Its name before CUDA 12.
  if (!driver.addKernelNode)
    bind(library, driver.addKernelNode, "cuGraphAddKernelNode");
}

const Driver *cuda::tfimpLoadCUDADriver(const char **problem) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  *problem = failure;
  return *failure ? nullptr : &driver;
}
