//===- Chains.h - Elementwise functions of one tensor -----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_INTEGER_CHAINS_H
#define TFIMPORT_LIB_DIALECT_PRIM_INTEGER_CHAINS_H

#include "Integers.h"

namespace mlir::tfimp::prim {

/// Finds the tensors whose elements are a function of those of one other
/// tensor, their source. Such a function can be a table.
class Chains {
public:
  struct Link {
    Value source;
    /// The most ops between the source and the tensor.
    int length = 0;
    /// Whether one of the ops has no form but a table.
    bool needsTable = false;
    /// Whether one is a root, a power or a logarithm, which are steep near 0.
    bool isSteep = false;
  };

  explicit Chains(Operation *root);

  /// Returns a link with no source if `tensor` is in no chain.
  Link find(Value tensor) const { return links.lookup(tensor); }
  /// Tells whether `user` starts a chain or goes on with one.
  bool continues(Operation *user) const;

  /// Returns a link for `op` alone, with no source.
  static Link classify(Operation *op);
  /// Returns the elements of `result` for these of `source`.
  static SmallVector<double> evaluate(Value result, Value source,
                                      ArrayRef<double> elements);

private:
  Link enter(Value tensor, Operation *user) const;
  void add(Operation *op);

  DenseMap<Value, Link> links;
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_INTEGER_CHAINS_H
