//===- Deferrable.h - Checks that need not be waited for --------*- C++ -*-===//

#ifndef TFIMPORT_SUPPORT_DEFERRABLE_H
#define TFIMPORT_SUPPORT_DEFERRABLE_H

#include "mlir/IR/Builders.h"

namespace mlir::tfimp {

/// On a check: the kernels after it stay within their tensors even if it fails.
inline constexpr StringLiteral kDeferrableAttr = "tfimp.deferrable";

/// Marks each `Check` that `build` adds to the builder's block.
template <typename Check>
void markDeferrable(OpBuilder &b, function_ref<void()> build) {
  Block *block = b.getInsertionBlock();
  Block::iterator end = b.getInsertionPoint();
  Operation *before = end == block->begin() ? nullptr : &*std::prev(end);
  build();
  Block::iterator begin =
      before ? std::next(before->getIterator()) : block->begin();
  for (Operation &op : llvm::make_range(begin, end))
    if (isa<Check>(op))
      op.setAttr(kDeferrableAttr, b.getUnitAttr());
}

/// Passes the mark on to what a check is lowered to.
inline void copyDeferrable(Operation *check, Operation *lowered) {
  if (Attribute mark = check->getAttr(kDeferrableAttr))
    lowered->setAttr(kDeferrableAttr, mark);
}

} // namespace mlir::tfimp

#endif // TFIMPORT_SUPPORT_DEFERRABLE_H
