//===- DataTypes.cpp - TensorFlow's element types in MLIR -----------------===//

#include "TFImport/Dialect/TFImp/DataTypes.h"

#include "TFImport/Dialect/TFImp/TFImpDialect.h"
#include "TFImport/Support/NumberTypes.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::tfimp;

Type tfimp::getElementType(MLIRContext *context, DataType type) {
  Builder b(context);
  unsigned bits = 8 * tfimport::getInfo(type).bytes;
  switch (type) {
  case DataType::Bool:
    return b.getI1Type();
  case DataType::Int8:
  case DataType::Int16:
  case DataType::Int32:
  case DataType::Int64:
    return b.getIntegerType(bits);
  case DataType::UInt8:
  case DataType::UInt16:
  case DataType::UInt32:
  case DataType::UInt64:
    return b.getIntegerType(bits, /*isSigned=*/false);
  case DataType::QInt8:
  case DataType::QInt16:
  case DataType::QInt32:
    return QuantizedType::get(context, b.getIntegerType(bits));
  case DataType::QUInt8:
  case DataType::QUInt16:
    return QuantizedType::get(context,
                              b.getIntegerType(bits, /*isSigned=*/false));
  case DataType::Float16:
    return b.getF16Type();
  case DataType::BFloat16:
    return b.getBF16Type();
  case DataType::Float32:
    return b.getF32Type();
  case DataType::Float64:
    return b.getF64Type();
  case DataType::Complex64:
    return ComplexType::get(b.getF32Type());
  case DataType::Complex128:
    return ComplexType::get(b.getF64Type());
  case DataType::String:
    return StringType::get(context);
  case DataType::Resource:
    return ResourceType::get(context);
  case DataType::Variant:
    return VariantType::get(context);
  }
  llvm_unreachable("not a data type");
}

std::optional<DataType> tfimp::getDataType(Type elementType) {
  if (isa<quant::QuantizedType>(elementType))
    elementType = getStorageType(elementType);
  if (!isa<TFImpDialect>(elementType.getDialect()))
    return getNumberDataType(elementType);
  for (size_t number = 1; number <= tfimport::kDataTypes.size(); ++number) {
    auto type = static_cast<DataType>(number);
    if (getElementType(elementType.getContext(), type) == elementType)
      return type;
  }
  return std::nullopt;
}

StringRef tfimp::getDataTypeName(Type elementType) {
  std::optional<DataType> type = getDataType(elementType);
  return type ? tfimport::getInfo(*type).name : "";
}

Type tfimp::getStorageType(Type elementType) {
  if (auto quantized = dyn_cast<QuantizedType>(elementType))
    return quantized.getStorage();
  if (auto uniform = dyn_cast<quant::QuantizedType>(elementType))
    return IntegerType::get(
        elementType.getContext(), uniform.getStorageTypeIntegralWidth(),
        uniform.isSigned() ? IntegerType::Signless : IntegerType::Unsigned);
  if (isa<StringType>(elementType))
    return IntegerType::get(elementType.getContext(), 64);
  return elementType;
}
