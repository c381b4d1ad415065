//===- Builtins.h - From TFLite's builtin ops to ours -----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_IMPORT_TFLITE_BUILTINS_H
#define TFIMPORT_LIB_IMPORT_TFLITE_BUILTINS_H

#include "TFImport/Formats/TFLite.h"

#include "mlir/IR/Builders.h"

namespace mlir::tfimp {

/// Whether `node` is a builtin op that can be imported.
bool isSupportedBuiltin(const tfimport::Node &node);

/// Creates the ops for such a node. Its operands and its results are plain
/// integers where they are quantised.
FailureOr<SmallVector<Value, 2>> importBuiltin(OpBuilder &builder,
                                               const tfimport::Node &node,
                                               ValueRange operands);

/// Erases the casts to plain integers that only `tfl` ops have looked through.
void eraseUnusedStorageCasts(Operation *root);

/// Returns the `tfimp.quantization` of result `index` of `node`, or null.
DictionaryAttr describeQuantization(const tfimport::Node &node, unsigned index,
                                    MLIRContext *context);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_IMPORT_TFLITE_BUILTINS_H
