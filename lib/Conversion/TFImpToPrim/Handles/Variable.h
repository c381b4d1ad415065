//===- Variable.h - Resource and reference variables ------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_VARIABLE_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_VARIABLE_H

#include "Handles/Cells.h"

namespace mlir::tfimp {

/// Returns the handle of the variable `name`, which is declared as `type`. It
/// starts as `fallback` if it has no stored value.
Binding declareVariable(Expander &b, StringRef name, TensorType type,
                        bool isReference, ElementsAttr fallback = {});

/// Returns the handle of a new variable that starts as `initial`, and lasts
/// until the current region ends. `name` is for messages.
Binding declareTemporary(Expander &b, StringRef name, TensorType type,
                         bool isReference, prim::Tensor initial);

/// If `resource` is a variable, leaves it without a value until it is assigned
/// or the call ends.
void destroyResource(Expander &b, const Binding &resource, bool mustExist);

/// A variable of either kind, as the operand of an op.
class Variable {
public:
  /// Checks that the elements have the type of those of `like`, if it is given.
  Variable(Expander &b, Binding binding, Value like = {});

  prim::Cond isInitialized() const;
  prim::Tensor load() const;
  /// Likewise, but leaves a string constant as it is.
  Binding loadLazily() const;

  /// Checks that `value` has the declared shape. Returns the results of an op
  /// that does this: a reference variable, and none for a resource.
  Results store(prim::Tensor value) const;

  /// Likewise stores `before`, which was loaded, with `update` applied.
  Results storeRows(prim::Tensor before, const RowUpdate &update) const;
  /// Likewise with `after`, the result.
  Results storeRows(prim::Tensor before, prim::Tensor after,
                    const RowUpdate &update) const;
  /// Likewise gives the first axis, whose size is not declared, `length`. The
  /// `rows` at `positions` include all that are new.
  void resizeAndStoreRows(prim::Tensor before, prim::Dim length,
                          prim::Tensor positions, prim::Tensor rows) const;

  /// Returns the variable as one that gradients can be taken for. Those of all
  /// the values that are loaded through it go to `getWatched`.
  Binding watch() const;
  prim::Tensor getWatched() const;

private:
  Expander &b;
  Binding binding;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_VARIABLE_H
