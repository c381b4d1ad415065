//===- Attributes.h - Tensors and attributes as MLIR holds them -*- C++ -*-===//

#ifndef TFIMPORT_LIB_IMPORT_GRAPH_ATTRIBUTES_H
#define TFIMPORT_LIB_IMPORT_GRAPH_ATTRIBUTES_H

#include "TFImport/Dialect/TFImp/OpSchema.h"
#include "TFImport/Formats/Graph.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::tfimp {

/// Returns the element type for `type`, or null after an error at `loc`.
Type importElementType(tfimport::TypeCode type, Location loc);

/// Returns the tensor type of `shape`, or null after an error at `loc`.
TensorType importTensorType(const tfimport::Shape &shape, Type elementType,
                            Location loc);

/// Returns the shape of `type`, which is ranked.
tfimport::Shape exportShape(TensorType type);

/// Returns the elements of `tensor`, or null after an error at `loc`. Large
/// ones become a resource that is named after `name` and shares their memory.
ElementsAttr importTensor(const tfimport::Tensor &tensor, StringRef name,
                          Location loc);

/// Returns the memory that `importTensor` adds by repeating the last element.
uint64_t countRepeatedBytes(const tfimport::Tensor &tensor);

/// Returns the attribute of `node` that `schema` describes, whose value is
/// `attr`, or null after an error.
Attribute importAttr(const tfimport::Attr &attr, const AttrSchema &schema,
                     const tfimport::Node &node, MLIRContext *context);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_IMPORT_GRAPH_ATTRIBUTES_H
