//===- Queue.h - An instance's work on the device ---------------*- C++ -*-===//
//
// Launches and copies within the device are written down, and go to the driver
// as a batch when the host needs a result or the call ends. A batch that equals
// a recent one to the byte, pointers and sizes included, is replayed as a CUDA
// graph. So host code always runs, and no model has to be proven static.
//
// The driver may read the source of an upload at any time until the stream is
// waited for, and may block on memory that is not pinned. So copies go through
// a pinned staging buffer, which is reused only after a wait.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_CUDA_QUEUE_H
#define TFIMPORT_LIB_RUNTIME_CUDA_QUEUE_H

#include "Batch.h"

namespace tfimport::runtime {

/// Memory on the device that only grows. Its `Queue` frees it.
struct DeviceBuffer {
  void *data = nullptr;
  int64_t capacity = 0;
};

/// The program's context must be current. The functions return false or null,
/// with the reason in the error, if they fail or the call has failed before.
class Queue {
public:
  Queue(Program &program, Error &error)
      : program(program), driver(program.driver), error(error) {}

  bool open();
  /// Waits for the device, and frees everything.
  void close();

  /// Starts a call with the streams of `options`, or else on the queue's own.
  bool begin(const tfimp_run_options &options);
  /// Tells whether the call may end while its work goes on: whether that is on
  /// the caller's stream, and has no need of the caller's memory on the host.
  bool mayLeaveRunning() const { return stream != ownStream && !needsWait; }
  /// A call ends with one of these, and with `abandon` if it has failed.
  bool leaveRunning();
  bool wait();
  void abandon();

  bool isRunning() const { return hasUnfinishedWork; }
  cuda::Stream *getStream() const { return stream; }

  /// Returns at least `bytes`. Growing loses the contents.
  void *reserve(DeviceBuffer &buffer, int64_t bytes);
  bool release(DeviceBuffer &buffer);
  /// Returns a pinned word that lasts until `close`, or null if there is none.
  volatile int64_t *getPinnedWord();

  bool launch(int64_t index, const char *name, const LaunchSizes &sizes,
              const Parameter *parameters, int64_t count);
  bool copy(void *target, const void *source, int64_t bytes);
  bool downloadToPinnedWord(const void *source);

  /// `source` may change as soon as this returns.
  bool upload(void *target, const void *source, int64_t bytes);
  /// Likewise for a `source` that stays as it is until the call ends, which
  /// then waits.
  bool uploadLasting(void *target, const void *source, int64_t bytes);
  /// `target` is filled by the time that `wait` returns.
  bool download(void *target, const void *source, int64_t bytes);

  /// Copies what earlier calls have computed, and waits for that. Any thread
  /// may do this at any time, and needs no current context.
  bool fetch(void *target, const void *source, int64_t bytes,
             Error &fetchError) const;

private:
  struct RememberedBatch {
    Batch batch;
    cuda::GraphExec *graph = nullptr;
    /// Whether the driver has been asked for the graph.
    bool isTried = false;
    int64_t lastUse = 0;
  };

  /// A download, on its way from the staging buffer.
  struct Delivery {
    void *target;
    const void *source;
    int64_t bytes;
  };

  static constexpr int kRememberedBatches = 16;

  bool hasFailed() const { return error.getStatus() != TFIMP_OK; }
  bool useStream(cuda::Result result) {
    return program.check(result, error, "use the stream");
  }
  bool append(const Command &command, const Parameter *parameters);
  bool appendCopy(Command::Kind kind, cuda::Address target, const void *source,
                  int64_t bytes);
  bool submit();
  bool submitOrReplay();
  void forget(RememberedBatch &remembered);

  void *allocatePinned(int64_t bytes) const;
  /// Returns `bytes` of the staging buffer, which last until the next wait.
  char *stage(int64_t bytes);
  void releaseStaging();
  bool queueUpload(void *target, const void *source, int64_t bytes);

  Program &program;
  const cuda::Driver &driver;
  Error &error;

  cuda::Stream *ownStream = nullptr;
  /// Those of the current call.
  cuda::Stream *stream = nullptr;
  void *const *otherStreams = nullptr;
  /// Follows the work of a call that returned without waiting.
  cuda::Event *unfinishedWork = nullptr;
  /// Follows the work on one of the other streams.
  cuda::Event *othersWork = nullptr;
  bool hasUnfinishedWork = false;
  bool needsWait = false;

  Batch pending;
  RememberedBatch recent[kRememberedBatches];
  int64_t batchCount = 0;
  Array<void *> allocations;

  /// It is the `pageable` buffer if the driver pins no memory.
  char *staging = nullptr;
  Buffer pageable;
  int64_t stagingCapacity = 0;
  int64_t stagedBytes = 0;
  Array<Delivery> deliveries;
  int64_t deliveryCount = 0;
  int64_t *pinnedWord = nullptr;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CUDA_QUEUE_H
