//===- Dataset.h - Datasets as code that makes their elements ---*- C++ -*-===//
//
// Nothing is built until an op consumes a dataset. Then each stage builds its
// code inside that of its input, where an element is at hand. So only the
// elements that are asked for are made, and a dataset may be endless.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_DATASET_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_DATASET_H

#include "Handles/Cells.h"

namespace mlir::tfimp {

/// A position in a dataset. Its state is in cells.
struct Cursor {
  using Consumer = function_ref<void(const Bindings &element)>;

  /// Builds the code that fetches an element and, only if there is one, runs
  /// the code of `consume` on it. Returns whether there was one.
  std::function<prim::Cond(Consumer consume)> next;
  /// The cells of this cursor and of its inputs, with their first values.
  SmallVector<std::pair<Cell, Binding>> state;

  Cell addState(Expander &b, Binding initial);
  /// Builds the code that goes back to the start.
  void rewind(Expander &b) const;
};

/// A cell that holds an integer or a flag.
class Counter {
public:
  /// Belongs to `cursor`, and starts at 0.
  Counter(Expander &b, Cursor &cursor);
  /// Lasts until the current region ends.
  explicit Counter(Expander &b);

  prim::Dim get() const;
  void set(prim::Dim value) const;

private:
  Expander *b;
  Cell cell;
};

struct Dataset : Handle {
  explicit Dataset(std::function<Cursor()> open)
      : Handle(TypeID::get<Dataset>()), open(std::move(open)) {}

  static Binding get(std::function<Cursor()> open) {
    return {std::make_shared<Dataset>(std::move(open))};
  }

  std::function<Cursor()> open;
};

/// Returns a new cursor at the start of `dataset`. If that is no `Dataset`, it
/// fails, and the cursor is at the end.
Cursor openDataset(Expander &b, const Binding &dataset);

/// Runs the code of `build` if `condition` holds. Returns whether it did, and
/// `build` gave true.
prim::Cond andThen(Expander &b, prim::Cond condition,
                   function_ref<prim::Cond()> build);

/// Runs the code of `build` if `condition` holds, and returns that.
prim::Cond when(Expander &b, prim::Cond condition, function_ref<void()> build);

/// Runs the code of `step` for `op`, again and again while it gives true.
void repeatWhile(Expander &b, Operation *op, function_ref<prim::Cond()> step);

/// Checks that `element` has TensorFlow's `types`. `name` says what it is.
bool checkElement(Expander &b, ArrayRef<Binding> element, TypeRange types,
                  StringRef name);

/// Expands the function that is the region of `op`. Returns `count` results,
/// or fails and returns none.
Bindings callBody(Expander &b, Operation *op, ArrayRef<Binding> arguments,
                  size_t count);

/// Calls the function of `op` on the state in `cells` and on `element`. Stores
/// the new state, and returns the `count` results after that.
Bindings callWithState(Expander &b, Operation *op, ArrayRef<Cell> cells,
                       const Bindings &element, size_t count);

Bindings loadCells(Expander &b, ArrayRef<Cell> cells);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_DATASET_H
