//===- Program.h - What the instances on one device share -------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_CUDA_PROGRAM_H
#define TFIMPORT_LIB_RUNTIME_CUDA_PROGRAM_H

#include "../Hosted/Lock.h"
#include "../Hosted/Memory.h"

#include "TFImport/Runtime/CUDADriver.h"
#include "TFImport/Runtime/DeviceABI.h"

#include <span>

namespace tfimport::runtime {

/// A model's kernels and weights on one device. Any thread may use it. The
/// functions return false or null, with the reason in `error`, if they fail.
class Program {
public:
  Program(const DeviceCode &code, const cuda::Driver &driver, int32_t ordinal)
      : driver(driver), code(code), ordinal(ordinal) {}
  ~Program();

  /// Returns the program, which is loaded until every user has released it.
  static Program *acquire(const DeviceCode &code, int32_t ordinal,
                          Error &error);
  void release();

  /// Tells whether this process is a fork of one that had used the driver. It
  /// must then leave the driver alone.
  static bool isInherited();

  /// Makes the device's primary context current until `leave`. The functions
  /// below need that.
  bool enter(Error &error) const;
  void leave() const;
  cuda::Context *getContext() const { return context; }
  /// Tells whether the kernels are those of the `hopperImage`.
  bool isOnHopper() const { return usesHopperImage; }

  /// Returns a kernel that may be launched with `sharedBytes`.
  cuda::Function *getKernel(int64_t index, const char *name,
                            int64_t sharedBytes, Error &error);

  /// Returns a copy of all the weights, which the first caller makes on its
  /// `stream`.
  const char *getWeights(std::span<const DeviceWeights> all,
                         cuda::Stream *stream, Error &error);

  void *allocate(int64_t bytes, Error &error) const;

  /// Turns a failure of the driver into "cannot <action>: <cause>".
  [[gnu::format(printf, 4, 5)]] bool check(cuda::Result result, Error &error,
                                           const char *action, ...) const;

  const cuda::Driver &driver;

private:
  struct Kernel {
    cuda::Function *function;
    int64_t sharedBytes;
  };

  bool openContext(Error &error);
  bool loadModule(Error &error);

  const DeviceCode &code;
  int32_t ordinal;
  int64_t users = 0;
  Program *next = nullptr;

  int device = 0;
  bool usesHopperImage = false;
  cuda::Context *context = nullptr;
  cuda::Module *module = nullptr;

  Mutex mutex;
  Array<Kernel> kernels;
  char *weights = nullptr;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CUDA_PROGRAM_H
