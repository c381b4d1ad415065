//===- TFLToPrim.h - Expands tfl ops onto primitives ------------*- C++ -*-===//

#ifndef TFIMPORT_CONVERSION_TFLTOPRIM_TFLTOPRIM_H
#define TFIMPORT_CONVERSION_TFLTOPRIM_TFLTOPRIM_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::tfimp::tfl {

/// Makes every tfl op implement `ShapeInferenceOpInterface`, so that
/// `--tfimp-infer-shapes` and `--tfimp-to-prim` take it as they do tfimp's.
void registerExpansions(DialectRegistry &registry);

} // namespace mlir::tfimp::tfl

#endif // TFIMPORT_CONVERSION_TFLTOPRIM_TFLTOPRIM_H
