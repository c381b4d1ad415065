//===- ScalarFunction.h - The body of a reduction ---------------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_SCALARFUNCTION_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_SCALARFUNCTION_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp::xla {

/// A function of scalars, as XLA's reductions, scatters and sorts take. It is
/// expanded once, and its primitives are then recognised, or applied to whole
/// tensors. So it does not matter which dialect it was written in.
class ScalarFunction {
public:
  using Body = function_ref<prim::TensorList(ArrayRef<prim::Tensor>)>;

  /// Expands `body` on scalars of `argumentTypes`. Fails the builder unless
  /// that takes only elementwise primitives.
  ScalarFunction(prim::TensorBuilder &b, TypeRange argumentTypes, Body body);

  /// Checks that the function has these element types.
  bool checkSignature(TypeRange arguments, TypeRange results) const;

  /// Checks that the function takes an element of each of `xs`, then a second
  /// one of each, and gives one of each.
  bool checkCombines(ArrayRef<prim::Tensor> xs) const;

  /// Applies the function to each element of `arguments`, which broadcast.
  prim::TensorList apply(ArrayRef<prim::Tensor> arguments) const;
  prim::TensorList apply(ArrayRef<prim::Tensor> first,
                         ArrayRef<prim::Tensor> second) const;

  /// Returns what a function of two arguments does, if it is a combiner.
  std::optional<prim::Combiner> getCombiner() const;

  /// Returns `Max` or `Min` if the function takes two pairs of a value and an
  /// index, and picks that extreme: NaN first, and in a tie the lower index.
  std::optional<prim::Combiner> getExtremeWithIndex() const;

  struct SortKey {
    prim::Tensor values;
    bool isDescending;
  };

  /// If the function is a comparator that compares keys, one after another,
  /// returns those keys for the elements of `inputs`.
  SmallVector<SortKey> getSortKeys(ArrayRef<prim::Tensor> inputs) const;

private:
  prim::TensorList evaluate(ArrayRef<Value> wanted,
                            ArrayRef<prim::Tensor> arguments) const;

  prim::TensorBuilder &b;
  /// It is in no op.
  std::unique_ptr<Region> region;
  SmallVector<Value> results;
};

} // namespace mlir::tfimp::xla

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_XLA_SCALARFUNCTION_H
