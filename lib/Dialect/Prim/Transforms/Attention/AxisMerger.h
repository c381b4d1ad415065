//===- AxisMerger.h - Groups of axes that become one ------------*- C++ -*-===//
//
// Axes are known by their labels in a product. A group of them is merged into
// its first.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_TRANSFORMS_ATTENTION_AXISMERGER_H
#define TFIMPORT_LIB_DIALECT_PRIM_TRANSFORMS_ATTENTION_AXISMERGER_H

#include "TFImport/Dialect/Prim/Builder/Tensor.h"

namespace mlir::tfimp::prim {

using Labels = SmallVector<int64_t>;
using LabelSizes = DenseMap<int64_t, Dim>;

Shape getLabelledShape(ArrayRef<int64_t> labels, const LabelSizes &sizes);

class AxisMerger {
public:
  explicit AxisMerger(ArrayRef<Labels> groups) : groups(groups) {}

  /// Returns the labels that are left, with no gaps in their numbers.
  Labels mergeLabels(ArrayRef<int64_t> labels) const;
  Shape mergeSizes(ArrayRef<int64_t> labels, const LabelSizes &sizes) const;

  /// `labels` must have all of a group, or none of it.
  Tensor merge(Tensor x, ArrayRef<int64_t> labels,
               const LabelSizes &sizes) const;
  /// The inverse of `merge`.
  Tensor split(Tensor x, ArrayRef<int64_t> labels,
               const LabelSizes &sizes) const;

private:
  bool isAbsorbed(int64_t label) const;
  /// Returns `labels` with the rest of each group moved behind its first.
  Labels arrange(ArrayRef<int64_t> labels) const;

  SmallVector<Labels, 2> groups;
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_TRANSFORMS_ATTENTION_AXISMERGER_H
