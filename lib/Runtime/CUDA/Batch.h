//===- Batch.h - Work that goes to the driver together ----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_CUDA_BATCH_H
#define TFIMPORT_LIB_RUNTIME_CUDA_BATCH_H

#include "Program.h"

namespace tfimport::runtime {

/// A launch, or a copy from its second parameter to its first.
struct Command {
  enum class Kind : uint16_t { Launch, Copy, DownloadToPinned };

  cuda::Function *function;
  const char *name;
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t sharedBytes;
  uint16_t parameterCount;
  Kind kind;
};

/// Commands with their parameters, in order.
class Batch {
public:
  int64_t getCommandCount() const { return commandCount; }
  void clear() { size = commandCount = 0; }

  /// These return false if memory is short.
  bool append(const Command &command, const Parameter *parameters,
              Error &error);
  bool assign(const Batch &other, Error &error);

  /// Compares everything, pointers and sizes included.
  bool operator==(const Batch &other) const;

  /// Gives the commands to the driver one by one.
  bool issue(const Program &program, cuda::Stream *stream, Error &error) const;
  /// Returns them as a graph, or null if the driver makes none.
  cuda::GraphExec *makeGraph(const Program &program) const;

private:
  /// Calls `visit(command, parameters)` until that returns false.
  template <typename Visit>
  bool forEach(Visit visit) const;
  /// Returns the address of each parameter, as the driver takes them.
  void **pointTo(Parameter *parameters, int64_t count) const;

  Array<Parameter> cells;
  int64_t size = 0;
  int64_t commandCount = 0;
  Array<void *> addresses;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CUDA_BATCH_H
