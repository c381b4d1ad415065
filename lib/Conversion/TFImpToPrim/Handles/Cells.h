//===- Cells.h - Mutable values ---------------------------------*- C++ -*-===//
//
// Whatever a program changes in place (a variable, a TensorArray, a table, a
// random generator's counter) is a cell, which holds a tensor or a handle at
// each point of the expansion. The generated code has only plain values: the
// expansions of If, Case and While carry the cells that their regions set.
//
// The builder's own branches and loops do not: set no cell inside of those.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_CELLS_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_CELLS_H

#include "Handles/Patch.h"

#include "llvm/ADT/StringMap.h"

#include <deque>
#include <map>

namespace mlir::tfimp {

enum class Cell : unsigned {};

/// A tensor that lasts between calls. The entry points share it by name.
struct StateSpec {
  std::string name;
  /// Has TensorFlow's element type. If it is unranked, the rank is that of the
  /// value that is left in the cell.
  TensorType type;
  /// Without it, reading fails until a value has been set.
  ElementsAttr initial;
  /// For the state's declaration.
  DictionaryAttr attrs;

  RankedTensorType getStoredType() const;
};

class Cells {
public:
  explicit Cells(Expander &b) : b(b) {}

  /// Returns a new cell, which lasts until the current region ends.
  Cell create(Binding initial);

  /// Returns the cell called `name`, which holds `initial` whenever a call
  /// begins. That may depend on constants only.
  Cell getShared(StringRef name, Binding initial);

  /// Likewise returns the cell called `name` that belongs to `owner`, which
  /// `create` made. It holds `initial` when that is made, and lasts as long.
  Cell getCompanion(Cell owner, StringRef name, Binding initial);

  /// Returns the cell for a state of the instance. It is read on its first use,
  /// and written back by `writeBack` if it has been set.
  Cell getPersistent(const StateSpec &state);

  /// Returns a name for a state of `op` that no other op has claimed: `wanted`,
  /// or that with a number.
  std::string claimName(Operation *op, StringRef wanted);

  /// Returns what `cell` holds: nothing, after an op that was not expanded.
  Binding get(Cell cell) const { return entries[unsigned(cell)].value; }
  void set(Cell cell, Binding value);

  /// Sets `cell` to `after`, which is `update` applied to what it held,
  /// `before`. If that is all that a call does to a state, it writes only those
  /// rows.
  void updateRows(Cell cell, prim::Tensor before, prim::Tensor after,
                  const RowUpdate &update);

  /// Returns `value` as a patch, if it is what a state held when the call
  /// began, or what `updateRows` has made of that.
  std::optional<Patch> findPatch(const prim::Tensor &value);
  void notePatch(const prim::Tensor &value, Patch patch);

  /// Lets branches and loops carry large states as patches, whose sizes are not
  /// static.
  void allowCarriedPatches() { carriesPatches = true; }
  /// Returns the name of the state in `cell`, if it may be carried so.
  std::optional<StringRef> getPatchableState(Cell cell) const;

  /// Returns the tensor in `cell`. Unlike `get`, it also serves a state that
  /// has no initial value.
  prim::Tensor read(Cell cell);

  /// Whether `read` would succeed.
  prim::Cond hasValue(Cell cell);

  /// Ends an entry point, and returns the state that it uses, all ranked.
  SmallVector<StateSpec> writeBack();

  using Changes = std::map<Cell, Binding>;

  /// Runs `build`, and returns the last values of the cells that it has set,
  /// except of those that it has created. They get their old values back.
  Changes recordChanges(function_ref<void()> build);

  /// Gives `cell` a value that it had elsewhere. Unlike `set`, this does not
  /// count as assigning a state.
  void restore(Cell cell, Binding value);

private:
  struct Entry {
    Binding value;
    /// For a cell that ends with a region: the one that began its life.
    std::optional<Cell> owner;
    /// For a state without an initial value: whether this call has set it.
    std::optional<Cell> isAssigned;
    std::optional<StateSpec> state;
    /// What a state's cell held at first.
    prim::Tensor first;
  };

  Cell add(Entry entry);
  prim::Cond isAssigned(const Entry &entry);
  bool isUnchanged(const Entry &entry);
  void writeBack(Entry &entry);

  Expander &b;
  bool carriesPatches = false;
  std::deque<Entry> entries;
  /// An op may have been dropped and its address reused, so the tensor is kept
  /// to compare with.
  DenseMap<Value, std::pair<prim::Tensor, Patch>> patches;
  llvm::StringMap<Cell> shared, persistent;
  /// For each wanted name, the numbers of the ops that want it.
  llvm::StringMap<DenseMap<Operation *, unsigned>> claims;
  /// For each running `recordChanges`, the old values of the cells that have
  /// been set.
  std::vector<Changes> replaced;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_CELLS_H
