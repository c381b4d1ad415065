//===- Patterns.h - The canonicalizations of the primitives -----*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_CANONICALIZE_PATTERNS_H
#define TFIMPORT_LIB_DIALECT_PRIM_CANONICALIZE_PATTERNS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::tfimp::prim {

void populateConstantPatterns(RewritePatternSet &patterns);
void populateFunctionPatterns(RewritePatternSet &patterns);
void populateIdentityPatterns(RewritePatternSet &patterns);
void populateViewPatterns(RewritePatternSet &patterns);

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_CANONICALIZE_PATTERNS_H
