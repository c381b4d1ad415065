//===- TFLDialect.cpp - The tfl dialect -----------------------------------===//

#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"
#include "TFImport/Dialect/TFL/TFLOps.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tfimp::tfl {

/// `plain` and `quantized` are TensorFlow's names for types, between spaces.
static bool isTensorOf(Type type, StringRef plain, StringRef quantized,
                       bool perAxis) {
  Type element = getElementTypeOrSelf(type);
  if (!isa<quant::QuantizedType>(element))
    return !plain.empty() && tfimp::isTensorOf(type, plain, 0, -1);
  return (isa<quant::UniformQuantizedType>(element) ||
          (perAxis && isa<quant::UniformQuantizedPerAxisType>(element))) &&
         !quantized.empty() && tfimp::isTensorOf(type, quantized, 0, -1);
}

static Type getStorageType(Value value) {
  return tfimp::getStorageType(getElementTypeOrSelf(value));
}

static bool areOneKind(ArrayRef<Value> values) {
  return llvm::all_equal(llvm::map_range(values, [](Value value) {
    return std::pair(getStorageType(value),
                     isa<quant::QuantizedType>(getElementTypeOrSelf(value)));
  }));
}

} // namespace mlir::tfimp::tfl

#include "TFImport/Dialect/TFL/TFLDialect.cpp.inc"

#define GET_OP_CLASSES
#include "TFImport/Dialect/TFL/TFLOps.cpp.inc"

void mlir::tfimp::tfl::TFLDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "TFImport/Dialect/TFL/TFLOps.cpp.inc"
      >();
}
