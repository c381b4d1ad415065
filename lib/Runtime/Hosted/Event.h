//===- Event.h - Wakes one thread, quickly ----------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_EVENT_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_EVENT_H

#include <atomic>
#include <cstdint>

namespace tfimport::runtime {

/// A flag that one thread waits for and any thread posts. The waiter spins for
/// as long as the gaps between a model's kernels usually last, and then sleeps.
class Event {
public:
  void post();
  /// Returns once the event has been posted, and clears it.
  void wait();

private:
  enum Status : uint32_t { Clear, Posted, Sleeping };

  bool spin() const;

  std::atomic<uint32_t> status = Clear;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_EVENT_H
