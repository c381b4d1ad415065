//===- Carrier.h - Takes values across the edges of regions -----*- C++ -*-===//
//
// Branches and loops carry only tensors, of the same number and ranks on every
// path. A carrier looks at a value on all the paths, settles on a form that
// fits them all, and converts to and from that.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_CARRIER_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_CARRIER_H

#include "Cells.h"

namespace mlir::tfimp {

class Carrier {
public:
  virtual ~Carrier() = default;

  /// Widens the form to fit `value` too, and returns whether it has changed.
  /// The form may keep only sizes that are known at `depth`. Builds nothing.
  virtual bool admit(Expander &b, const Binding &value, unsigned depth) = 0;

  /// Appends the parts of `value`, which has been admitted.
  virtual void pack(Expander &b, const Binding &value,
                    prim::TensorList &parts) const = 0;

  /// Makes a value of the first of `parts`, and drops those.
  virtual Binding unpack(Expander &b, ArrayRef<prim::Tensor> &parts) const = 0;

  /// Looks at the loop that has just been built, in the current block. Returns
  /// true if that has made it widen the form.
  virtual bool review(Expander &) { return false; }
};

/// What a region leaves behind. Other cells are as they were before it.
struct Outcome {
  Bindings values;
  Cells::Changes cells;
};

/// Carries all that leaves the regions of one op.
class Boundary {
public:
  /// The op is at the builder's current depth.
  explicit Boundary(Expander &b) : b(b), depth(b.getDepth()) {}

  /// Widens the forms to fit `outcomes`, and returns whether any has changed.
  bool admit(ArrayRef<const Outcome *> outcomes);

  /// Has the carriers of cells review a loop, and returns likewise.
  bool review();

  prim::TensorList pack(const Outcome &outcome) const;

  /// Sets the cells, and returns the values.
  Bindings unpack(ArrayRef<prim::Tensor> parts) const;

private:
  /// Carries one value, of any kind. If it cannot, the value becomes unknown.
  class Slot {
  public:
    void setCarrier(std::unique_ptr<Carrier> own) { carrier = std::move(own); }
    bool review(Expander &b) {
      return !obstacle && carrier && carrier->review(b);
    }
    bool admit(Expander &b, const Binding &value, unsigned depth);
    void pack(Expander &b, const Binding &value, prim::TensorList &parts) const;
    Binding unpack(Expander &b, ArrayRef<prim::Tensor> &parts) const;

  private:
    Binding first;
    std::unique_ptr<Carrier> carrier;
    /// Set if the value is unknown. Empty if an earlier obstacle is the cause.
    std::optional<std::string> obstacle;
  };

  Binding getCell(const Outcome &outcome, Cell cell) const;
  bool holdSameHandle(ArrayRef<const Outcome *> outcomes, Cell x, Cell y) const;

  Expander &b;
  unsigned depth;
  SmallVector<Slot> values;
  std::map<Cell, Slot> cells;
  /// For a cell that holds the same list as an earlier one on every path, that
  /// one. Were the list carried twice, each change to it would copy it.
  std::map<Cell, Cell> twins;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_CARRIER_H
