//===- MemoryPlan.h - Where each buffer of an entry point lives -*- C++ -*-===//
//
// A buffer and those that take it over share one storage. Where control flow
// joins two storages, both are slots, and the branch or loop swaps them.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_MEMORY_MEMORYPLAN_H
#define TFIMPORT_LIB_CODEGEN_MEMORY_MEMORYPLAN_H

#include "Ownership.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/IntEqClasses.h"

namespace mlir::tfimp {

/// The slot that holds the arena.
inline constexpr int64_t kArenaSlot = 0;

struct Place {
  enum Kind { Arena, Slot, Output, State } kind;
  /// The offset in the arena, or the number of the slot, the output or the
  /// store.
  int64_t number;
  /// The device has an arena and slots of its own.
  bool isOnDevice;
};

class MemoryPlan {
public:
  MemoryPlan(func::FuncOp function, const Ownership &ownership);

  /// Returns where `buffer` is, or nothing if the plan does not provide it:
  /// inputs, weights, state, what an scf.if borrows and what is never read.
  std::optional<Place> getPlace(Value buffer) const;

  /// Returns where the copy for `use` goes.
  Place getPlace(OpOperand &use) const;

  /// Returns the store that a place of the kind `State` stands in for.
  ml_program::GlobalStoreOp getStore(Place place) const {
    return stores[place.number];
  }

  /// Returns the pairs of slots to swap, in order, before `terminator`.
  SmallVector<std::pair<Place, Place>> getSwaps(Operation *terminator) const;

  /// A slot on the host whose tensor is dead after `time`.
  struct Release {
    Time time;
    int64_t slot;
    auto operator<=>(const Release &) const = default;
  };
  /// They are in order of time.
  ArrayRef<Release> getReleases() const { return releases; }

  struct ArenaUse {
    int64_t bytes = 0;
    /// The op with the largest buffer in the arena, if there is any.
    Operation *largestUser = nullptr;
  };
  ArenaUse getArenaUse(bool onDevice) const { return arenaUses[onDevice]; }

private:
  using StorageId = unsigned;
  /// From one storage to another.
  using Move = std::pair<StorageId, StorageId>;

  struct Storage {
    Operation *allocator;
    RankedTensorType type;
    bool isOnDevice;
    TimeSpan life;
    bool isSwapped = false;
    bool isReshaped = false;
    std::optional<Place> place;
  };

  StorageId createStorage(Operation *allocator, Value tensor);
  StorageId getStorage(OpOperand &use) const;
  void keepAlive(StorageId id, Time time);
  void assign(Value buffer, StorageId id);
  bool ownsBuffer(Value value) const;

  void visit(Block &block);
  void visit(Operation *op);
  void visitBranch(scf::IfOp op);
  void enterLoop(LoopLikeOpInterface loop);
  void closeLoop(LoopLikeOpInterface loop, Operation *yield);
  void passOn(MutableArrayRef<OpOperand> uses, ValueRange receivers);
  void swapInto(Operation *terminator, MutableArrayRef<Move> moves, Time end);

  Storage *findDeliverable(Value tensor, func::FuncOp function);
  void placeOutputs(func::FuncOp function);
  void placeState(func::FuncOp function);
  void placeTemporaries(bool onDevice);
  void tightenArena();

  const Ownership &ownership;
  SmallVector<Storage> storages;
  SmallVector<ml_program::GlobalStoreOp> stores;
  DenseMap<Value, StorageId> storageOfBuffer;
  DenseMap<OpOperand *, StorageId> storageOfCopy;
  DenseMap<Operation *, SmallVector<Move>> swaps;
  /// The storages that a buffer can travel between.
  llvm::IntEqClasses swapGroups;
  SmallVector<Release> releases;
  ArenaUse arenaUses[2];
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CODEGEN_MEMORY_MEMORYPLAN_H
