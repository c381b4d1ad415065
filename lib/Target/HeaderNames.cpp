//===- HeaderNames.cpp - Names and types in a model's header --------------===//

#include "HeaderNames.h"

#include "TFImport/Runtime/Quantized.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tfimp;
using llvm::formatv;
using tfimport::DataType;

std::string header::quote(StringRef name) {
  std::string result = "\"";
  for (unsigned char c : name) {
    if (llvm::isPrint(c) && !StringRef("\"*?\\").contains(c))
      result += c;
    else
      result +=
          {'\\', char('0' + c / 64), char('0' + c / 8 % 8), char('0' + c % 8)};
  }
  return result + '"';
}

std::string header::describe(const ModelInterface::Tensor &tensor) {
  SmallVector<std::string> sizes;
  for (auto [size, name] : llvm::zip_equal(tensor.shape, tensor.dimNames)) {
    std::string symbol = toIdentifier(name);
    sizes.push_back(size >= 0        ? std::to_string(size)
                    : symbol.empty() ? "?"
                                     : symbol);
  }
  return formatv("{0}, {1} [{2}]", quote(tensor.name),
                 getInfo(tensor.type).name, llvm::join(sizes, ", "));
}

std::string header::getCType(DataType type) {
  switch (type) {
  case DataType::Float32:
  case DataType::Complex64:
    return "float";
  case DataType::Float64:
  case DataType::Complex128:
    return "double";
  case DataType::Float16:
  case DataType::BFloat16:
    return "uint16_t";
  case DataType::Bool:
    return "uint8_t";
  case DataType::String:
    return "tfimp_string";
  default:
    return std::string(getInfo(removeQuantization(type)).name) + "_t";
  }
}

std::string header::getTypeConstant(DataType type) {
  return "TFIMP_" + StringRef(getInfo(type).name).upper();
}

std::string header::getBytes(const ModelInterface::Tensor &tensor) {
  return formatv("{0}ul * {1}", llvm::product_of(tensor.shape, uint64_t(1)),
                 tensor.type == DataType::String
                     ? "sizeof(tfimp_string)"
                     : std::to_string(getInfo(tensor.type).bytes));
}

std::string header::Scope::declare(StringRef prefix, StringRef name) {
  std::string suffix = toIdentifier(name);
  std::string base =
      suffix.empty() ? prefix.str() : (prefix + "_" + suffix).str();
  std::string result = base;
  for (unsigned &number = lastNumbers[base]; !take(result);)
    result = base + "_" + std::to_string(++number + 1);
  return result;
}

bool header::Scope::take(StringRef name) {
  if (!outer)
    return !takenWithin.contains(name) && taken.insert(name).second;
  outer->takenWithin.insert(name);
  return !outer->taken.contains(name) && taken.insert(name).second;
}
