//===- Quantizers.h - Inputs that the graph itself quantises ----*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_INTEGER_QUANTIZERS_H
#define TFIMPORT_LIB_DIALECT_PRIM_INTEGER_QUANTIZERS_H

#include "Fixed.h"

namespace mlir::tfimp::prim {

/// If all that is done with `argument` is to round it to integers, as in a
/// quantised TFLite file with inputs of floats, makes it those integers and
/// returns their encoding. The ops that rounded it are left dead.
std::optional<Encoding> bypassQuantizer(BlockArgument argument);

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_INTEGER_QUANTIZERS_H
