//===- Ownership.h - Which uses of a tensor take its buffer -----*- C++ -*-===//
//
// A buffer is named by the value that first holds it. Reshapes, casts and
// whatever control flow passes on unchanged are aliases of that value.
//
// Updates and loops need a buffer to themselves. They take their operand's if
// it is writable and dead afterwards, and get a copy if not. The result of an
// scf.if does the same if something takes its buffer in turn; otherwise it only
// borrows what the branches yield, which keeps that alive.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_MEMORY_OWNERSHIP_H
#define TFIMPORT_LIB_CODEGEN_MEMORY_OWNERSHIP_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tfimp {

/// A time in the order in which a function's ops are written.
using Time = unsigned;

/// The times from `begin` up to and including `end`.
struct TimeSpan {
  Time begin = 0;
  Time end = 0;
};

/// Tells whether `op` uploads an input, a constant or state. The runtime keeps
/// such a copy, which is only read.
bool isMirror(Operation *op);

class Ownership {
public:
  explicit Ownership(func::FuncOp function);

  /// Returns the buffer that holds `tensor`.
  Value getBuffer(Value tensor) const;

  bool isOnDevice(Value tensor) const { return onDevice.contains(tensor); }

  /// Tells whether `use` gets a new buffer with its operand's contents.
  bool isCopied(OpOperand &use) const { return copies.contains(&use); }

  /// Tells whether anything needs the memory of `buffer`.
  bool isUsed(Value buffer) const { return usages.contains(buffer); }

  /// Tells whether any use takes `buffer`.
  bool isTaken(Value buffer) const;

  /// Returns until when `buffer` must keep its contents.
  Time getEnd(Value buffer) const;

  /// Returns the times of `op` and of what it holds.
  TimeSpan getSpan(Operation *op) const { return spans.lookup(op); }

private:
  /// What the backward walk has seen of a buffer. Positions decrease.
  struct Usage {
    SmallVector<Time, 2> uses;
    SmallVector<Time, 1> takes;
    Time end = 0;
  };

  void number(Operation *op);
  void findAliases(Operation *op);
  void findDeviceTensors(Operation *op);
  void decide(Operation *op);
  void read(OpOperand &use);
  void borrow(OpOperand &use, Value borrower);
  void take(OpOperand &use);
  bool canFollow(ArrayRef<Time> times, Operation *op, Time limit) const;

  Time nextTime = 0;
  DenseMap<Operation *, TimeSpan> spans;
  /// A forest whose roots are the buffers. Lookups shorten its paths.
  mutable DenseMap<Value, Value> aliases;
  DenseMap<Value, Usage> usages;
  DenseSet<OpOperand *> copies;
  DenseSet<Value> onDevice;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CODEGEN_MEMORY_OWNERSHIP_H
