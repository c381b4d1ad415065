//===- Plan.h - Which tensors become narrow ---------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_NARROW_PLAN_H
#define TFIMPORT_LIB_DIALECT_PRIM_NARROW_PLAN_H

#include "Product.h"
#include "TFImport/Support/Spread.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::tfimp::prim {

/// What a `prim.range` says.
struct ValueBounds {
  static ValueBounds of(RangeOp op);

  /// `mean` may be empty.
  ArrayRef<float> min, max, mean;
  std::optional<float> step;
  Value unrounded;
  Spread spread;
};
using Ranges = DenseMap<Value, ValueBounds>;

/// Removes the `prim.range` ops, and returns the bounds of those that had any.
Ranges takeRanges(ModuleOp module);

/// Tells whether `op` gives the same result on rounded values, if it is rounded
/// in the same way, and leaves each channel where it is.
bool commutesWithRounding(Operation *op);

struct NarrowPlan {
  /// A tensor that is rounded.
  struct Source {
    /// The products that read it, perhaps through `views`.
    SmallVector<Product> products;
    /// Whether all its readers get the rounded values, so that the wide ones
    /// need not be stored.
    bool isShared = false;
  };

  /// What a product multiplies its input by.
  enum class Factors { Weights, Activations, Any };

  /// Plans for the products of `f32` that have such `factors` and are not kept.
  /// A tensor that has one of `ranges` is rounded where it is.
  NarrowPlan(ModuleOp module, const KeptNodes &kept, const Ranges &ranges,
             Factors factors);

  SmallVector<Product> products;
  llvm::MapVector<Value, Source> sources;
  /// The ops between those two, each after its operand's.
  SetVector<Operation *> views;

private:
  void addOperand(Value operand, const Product &product, const Ranges &ranges);
  void addStoredResults(ModuleOp module);
  bool toleratesRounding(Value tensor) const;
  bool feedsWideProduct(Value tensor) const;

  DenseSet<Operation *> productOps;
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_NARROW_PLAN_H
