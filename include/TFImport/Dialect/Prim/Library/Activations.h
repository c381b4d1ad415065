//===- Activations.h - Activation functions and gradients -------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_LIBRARY_ACTIVATIONS_H
#define TFIMPORT_DIALECT_PRIM_LIBRARY_ACTIVATIONS_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"

namespace mlir::tfimp {

prim::Tensor relu(prim::Tensor x);
prim::Tensor relu6(prim::Tensor x);
prim::Tensor elu(prim::Tensor x);
prim::Tensor selu(prim::Tensor x);
prim::Tensor softplus(prim::Tensor x);
prim::Tensor softsign(prim::Tensor x);

/// Each takes the function's operand `x`, or its result `y`.
prim::Tensor reluGradient(prim::Tensor gradient, prim::Tensor x);
prim::Tensor relu6Gradient(prim::Tensor gradient, prim::Tensor x);
prim::Tensor eluGradient(prim::Tensor gradient, prim::Tensor y);
prim::Tensor seluGradient(prim::Tensor gradient, prim::Tensor y);
prim::Tensor softplusGradient(prim::Tensor gradient, prim::Tensor x);
prim::Tensor softsignGradient(prim::Tensor gradient, prim::Tensor x);

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_PRIM_LIBRARY_ACTIVATIONS_H
