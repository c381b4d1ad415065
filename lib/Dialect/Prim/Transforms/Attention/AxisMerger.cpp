//===- AxisMerger.cpp - Groups of axes that become one --------------------===//

#include "AxisMerger.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

bool AxisMerger::isAbsorbed(int64_t label) const {
  return llvm::any_of(groups, [&](ArrayRef<int64_t> group) {
    return llvm::is_contained(group.drop_front(), label);
  });
}

Labels AxisMerger::arrange(ArrayRef<int64_t> labels) const {
  Labels order;
  for (int64_t label : labels) {
    const Labels *group = llvm::find_if(
        groups, [&](const Labels &found) { return found.front() == label; });
    if (group != groups.end())
      order.append(*group);
    else if (!isAbsorbed(label))
      order.push_back(label);
  }
  return order;
}

Labels AxisMerger::mergeLabels(ArrayRef<int64_t> labels) const {
  Labels merged;
  for (int64_t label : labels) {
    if (isAbsorbed(label))
      continue;
    merged.push_back(label);
    for (ArrayRef<int64_t> group : groups)
      merged.back() -= llvm::count_if(
          group.drop_front(), [&](int64_t other) { return other < label; });
  }
  return merged;
}

Shape AxisMerger::mergeSizes(ArrayRef<int64_t> labels,
                             const LabelSizes &sizes) const {
  Shape merged;
  for (int64_t label : arrange(labels)) {
    if (isAbsorbed(label))
      merged.back() = merged.back() * sizes.at(label);
    else
      merged.push_back(sizes.at(label));
  }
  return merged;
}

Shape prim::getLabelledShape(ArrayRef<int64_t> labels,
                             const LabelSizes &sizes) {
  Shape shape;
  for (int64_t label : labels)
    shape.push_back(sizes.at(label));
  return shape;
}

/// Puts the axes of `x`, which have the labels `from`, in the order `to`.
static Tensor reorder(Tensor x, ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  return transpose(x, llvm::map_to_vector(to, [&](int64_t label) -> int64_t {
                     return llvm::find(from, label) - from.begin();
                   }));
}

Tensor AxisMerger::merge(Tensor x, ArrayRef<int64_t> labels,
                         const LabelSizes &sizes) const {
  x = withShape(x, getLabelledShape(labels, sizes));
  return reshape(reorder(x, labels, arrange(labels)),
                 mergeSizes(labels, sizes));
}

Tensor AxisMerger::split(Tensor x, ArrayRef<int64_t> labels,
                         const LabelSizes &sizes) const {
  Labels order = arrange(labels);
  return reorder(reshape(x, getLabelledShape(order, sizes)), order, labels);
}
