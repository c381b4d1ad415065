/* Stands in for NVIDIA's library. It runs nothing, prints the PTX and the
 * launches that it is given, and fails in the function that $FAIL names. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(readability-identifier-naming) */
static int isChosen(const char *name) {
  const char *chosen = getenv("FAIL");
  return chosen && strcmp(name, chosen) == 0;
}

#define DEFINE(name, parameters, effect)                                       \
  int name parameters {                                                        \
    effect;                                                                    \
    return isChosen(#name);                                                    \
  }
#define IGNORE(name) DEFINE(name, (void), )
#define CREATE(name) DEFINE(name, (size_t *handle), *handle = 256)

DEFINE(cuGetErrorName, (int code, const char **text), *text = "NAME")
DEFINE(cuGetErrorString, (int code, const char **text), *text = "cause")
DEFINE(cuDeviceGetCount, (int *count), *count = !isChosen("devices"))
DEFINE(cuDeviceGet, (int *device), *device = 0)
DEFINE(cuDeviceGetAttribute, (int *value), *value = 8 - isChosen("capability"))
DEFINE(cuModuleLoadDataEx, (const char **module, const char *ptx),
       puts(*module = ptx))
DEFINE(cuModuleGetFunction,
       (const char **function, void *module, const char *name),
       *function = name)
DEFINE(cuLaunchKernel, (const char *function), printf("// ran %s\n", function))
int cuInit(void) { return isChosen("fork") ? 3 : isChosen("cuInit"); }
CREATE(cuDevicePrimaryCtxRetain)
CREATE(cuEventCreate)
CREATE(cuMemAlloc_v2)
CREATE(cuStreamCreate)
IGNORE(cuCtxPopCurrent_v2)
IGNORE(cuCtxPushCurrent_v2)
IGNORE(cuDevicePrimaryCtxRelease_v2)
IGNORE(cuEventDestroy_v2)
IGNORE(cuEventRecord)
IGNORE(cuFuncSetAttribute)
IGNORE(cuGraphDestroy)
IGNORE(cuGraphExecDestroy)
IGNORE(cuGraphLaunch)
IGNORE(cuMemFree_v2)
IGNORE(cuMemcpyDtoDAsync_v2)
IGNORE(cuMemcpyDtoHAsync_v2)
IGNORE(cuMemcpyHtoDAsync_v2)
IGNORE(cuModuleUnload)
IGNORE(cuStreamDestroy_v2)
IGNORE(cuStreamSynchronize)
IGNORE(cuStreamWaitEvent)
#ifndef OLD
IGNORE(cuGraphInstantiateWithFlags)
#endif
/* NOLINTEND(readability-identifier-naming) */
