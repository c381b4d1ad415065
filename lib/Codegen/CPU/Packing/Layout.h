//===- Layout.h - Weights as matrices in panels -----------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_PACKING_LAYOUT_H
#define TFIMPORT_LIB_CODEGEN_CPU_PACKING_LAYOUT_H

#include "../Microkernels/RegisterTile.h"

namespace mlir::tfimp::cpu {

/// How the axes of a tensor of static shape fall into the groups of a product.
struct Layout {
  /// Returns that of the right operand.
  static std::optional<Layout> of(const Contraction &form);

  /// Returns that of `operand`, if this is the layout of the result of its op,
  /// which is a reshape, a view or elementwise.
  std::optional<Layout> follow(OpOperand &operand) const;

  /// Returns how many elements the `axes` have.
  int64_t count(ArrayRef<int64_t> axes) const;
  /// Returns the offset of each element of a group, in row-major order.
  std::vector<int64_t> listOffsets(ArrayRef<int64_t> axes) const;
  /// Tells whether both see the same matrices in the same memory.
  bool isEquivalent(const Layout &other) const;

  /// Returns `data` as `kernel.unpack` reads it, with the depth in runs of
  /// `run`.
  TypedAttr pack(ArrayRef<char> data, Type type, PanelFormat format,
                 int64_t run) const;

  /// Builds the same of `tensor`, whose elements are not known yet.
  Value pack(OpBuilder &builder, Value tensor, PanelFormat format,
             int64_t run) const;

  SmallVector<int64_t> shape, batch, depth, columns;
};

/// Returns how many elements of the depth are to be padded to whole groups
/// together: those that are neighbours in the left operand, or all of them if
/// that pads nothing.
int64_t chooseRun(const Contraction &form, int64_t group);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_PACKING_LAYOUT_H
