//===- NumberTypes.cpp - TensorFlow's names for builtin types -------------===//

#include "TFImport/Support/NumberTypes.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using tfimport::DataType;

std::optional<DataType> tfimp::getNumberDataType(Type type) {
  auto find = [](StringRef kind, unsigned bits) {
    return tfimport::dataTypeFromName((kind + Twine(bits)).str());
  };
  if (type.isSignlessInteger(1))
    return DataType::Bool;
  if (type.isBF16())
    return DataType::BFloat16;
  if (type.isSignlessInteger())
    return find("int", type.getIntOrFloatBitWidth());
  if (type.isUnsignedInteger())
    return find("uint", type.getIntOrFloatBitWidth());
  if (isa<Float16Type, Float32Type, Float64Type>(type))
    return find("float", type.getIntOrFloatBitWidth());
  if (auto complex = dyn_cast<ComplexType>(type))
    if (Type part = complex.getElementType(); part.isF32() || part.isF64())
      return find("complex", 2 * part.getIntOrFloatBitWidth());
  return std::nullopt;
}
