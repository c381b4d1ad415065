//===- Kernel.h - What the schedules of a GPU build with --------*- C++ -*-===//
//
// A launch runs a grid of blocks. The threads of a block can use shared memory
// and wait for each other at a barrier. They run in warps of 32, within which
// they can also exchange registers. Blocks cannot wait for each other, so a
// kernel that needs that has several launches.
//
// Grids and blocks have one dimension here, and a schedule takes their numbers
// apart.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_GPU_KERNEL_H
#define TFIMPORT_LIB_CODEGEN_GPU_KERNEL_H

#include "Device.h"
#include "TFImport/Codegen/Emit/Evaluator.h"
#include "Updates.h"

namespace mlir::tfimp::cuda {

/// Builds launches, and the code of one thread in them. Lanes are the few
/// neighbouring elements that a thread moves with one instruction.
class KernelBuilder : public LaneBuilder {
public:
  /// Builds at the end of the kernel.
  explicit KernelBuilder(KernelBody &body);

  /// Launches `blocks` blocks, if there are any.
  void launch(const Index &blocks, int64_t threads,
              function_ref<void(const Index &block)> body);
  /// Launches a thread for each number in `[0, count)`.
  void launchThreads(const Index &count,
                     function_ref<void(const Index &)> body);
  /// Emits both, for Hopper and for any other device.
  void chooseByDevice(function_ref<void()> onHopper,
                      function_ref<void()> elsewhere);
  /// Returns the number of the thread in its block.
  const Index &getThread() const { return thread; }

  /// Returns a flat buffer for one launch to pass results to the next.
  Value allocateScratch(Type type, int64_t count);
  /// Returns a flat buffer in the block's shared memory.
  Value allocateShared(Type type, int64_t count);
  /// Do that in two steps: the first returns the byte that the buffer starts
  /// at.
  int64_t reserveShared(int64_t bytes);
  Value viewShared(const Index &start, Type type, int64_t count);
  /// Lets later buffers take the shared memory of all earlier ones.
  void releaseShared() { sharedBytes = 0; }

  /// All the threads of the block, or of the warp, must reach these.
  void barrier();
  /// Makes a group of the `cp.async` that the thread has started since the
  /// last.
  void commitCopies();
  /// Waits for all but the last of the thread's groups.
  void awaitOwnCopies(int64_t groupsLeft);
  /// Does that in all the threads: it is a barrier too.
  void awaitCopies(int64_t groupsLeft);
  /// Returns `value` of the thread whose number differs by the bit `distance`.
  Value exchange(Value value, int64_t distance);

  /// Convert between a vector and its elements. A scalar is its own element.
  Values split(Value vector);
  Value join(ValueRange elements);
  /// Returns whether all of some `i1`s hold.
  Value allOf(ValueRange conditions);
  /// Returns `index` modulo `divisor`, with the bounds that this implies.
  Index mod(const Index &index, int64_t divisor);

private:
  /// Set within `chooseByDevice`.
  BoolAttr isOnHopper;
  Index thread;
  int64_t sharedBytes = 0, maxSharedBytes = 0;
};

/// Returns the product of `sizes`, with `unknown` for each dynamic one.
double estimate(ArrayRef<Index> sizes, int64_t unknown = 32);

/// The elements of a shape, in groups of neighbours along its inner axis.
struct Groups {
  /// `lanes` must divide the inner size.
  Groups(KernelBuilder &b, ArrayRef<Index> sizes, int64_t lanes);

  /// Returns the position of each lane of a group.
  Position locate(KernelBuilder &b, const Index &number) const;

  int64_t lanes;
  /// The shape is seen as `rows` by `rowSize`, and has `count` groups.
  Index rows, rowSize, count;
};

/// A kernel whose launches are being emitted.
/// The evaluator builds the code for any one element; this adds the choice of
/// how many a thread takes at once.
class Kernel : public Evaluator {
public:
  Kernel(KernelBuilder &builder, const KernelBody &body)
      : Evaluator(builder, body), b(builder) {}

  /// Returns how many elements of `tensor` a thread can move at once.
  int64_t getMaxLanes(Value tensor) const;
  /// Returns the most such lanes that divide `size`.
  int64_t pickLanes(Value tensor, const Index &size) const;
  /// Does the same for the inner axis of `sizes`, unless that would leave too
  /// few threads when `threads` of them share each element.
  int64_t pickLanesForAll(Value tensor, ArrayRef<Index> sizes,
                          int64_t threads = 1) const;

  /// Returns an element that has been written.
  Value readBack(const Position &position) {
    return b.load(output, getOffset(result, position),
                  getElementTypeOrSelf(result));
  }

  KernelBuilder &b;
};

/// Verifies and visits each kernel that runs on the device, on several threads.
/// If it is a nest of updates, the body's result is what that starts from.
LogicalResult forEachKernel(
    ModuleOp module,
    function_ref<LogicalResult(KernelBody &, const UpdateNest *)> visit);

} // namespace mlir::tfimp::cuda

#endif // TFIMPORT_LIB_CODEGEN_GPU_KERNEL_H
