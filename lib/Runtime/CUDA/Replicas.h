//===- Replicas.h - An instance's variables on the device -------*- C++ -*-===//
//
// A value is uploaded when a kernel first reads it. One that kernels compute
// stays on the device, in the variable's second buffer, until the host needs
// it. A change of rows is made on both sides, so it costs only those rows.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_CUDA_REPLICAS_H
#define TFIMPORT_LIB_RUNTIME_CUDA_REPLICAS_H

#include "../Hosted/HostedCall.h"
#include "Queue.h"

namespace tfimport::runtime {

/// The kernels of generated code are numbered after the runtime's own.
inline constexpr int64_t kWriteRowsKernelIndex = 0, kFirstModelKernelIndex = 1;

/// The functions return false or null, with the reason in the call's error, if
/// they fail.
class Replicas {
public:
  Replicas(HostedCall &call, Queue &queue) : call(call), queue(queue) {}
  /// Leaves the variables that are shared with their values.
  void close();

  /// Returns the elements of the value that the call reads.
  const void *read(int64_t index);
  /// Returns where to put the elements of a variable's next value.
  void *stage(int64_t index, const int64_t *shape);
  /// Applies the changes of rows that the call has staged. No kernel may read a
  /// variable afterwards.
  bool writeRows();

private:
  class DeviceReplica;

  DeviceReplica *get(int64_t index);
  bool writeRows(int64_t index, const RowChange &change);

  HostedCall &call;
  Queue &queue;
  /// Variables point to them, so they must not move.
  Array<DeviceReplica *> replicas;
  /// What `writeRows` works in.
  Array<int64_t> order, positions;
  DeviceBuffer positionsOnDevice, rowsOnDevice;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CUDA_REPLICAS_H
