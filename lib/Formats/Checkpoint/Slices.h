//===- Slices.h - Tensors that are stored in parts --------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_FORMATS_CHECKPOINT_SLICES_H
#define TFIMPORT_LIB_FORMATS_CHECKPOINT_SLICES_H

#include "TFImport/Formats/Tensor.h"

namespace tfimport {

struct Extent {
  int64_t start = 0;
  /// -1 for the whole dimension.
  int64_t length = -1;
};

/// A box in a tensor.
using Slice = llvm::SmallVector<Extent, 4>;

/// Returns the shape of `slice`, or fails if it is not inside `whole`.
llvm::Expected<Shape> getSliceShape(const Slice &slice, const Shape &whole);

/// Returns the tensor that `parts` make up.
llvm::Expected<Tensor>
joinSlices(TypeCode type, const Shape &shape,
           llvm::ArrayRef<std::pair<Slice, Tensor>> parts);

/// Returns the part of `whole` that `spec`, such as "10 4 0,5:-", names.
llvm::Expected<Tensor> extractSlice(const Tensor &whole, llvm::StringRef spec);

} // namespace tfimport

#endif // TFIMPORT_LIB_FORMATS_CHECKPOINT_SLICES_H
