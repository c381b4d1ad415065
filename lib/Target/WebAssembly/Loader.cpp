//===- Loader.cpp - The ES module beside a WebAssembly model --------------===//
//
// The module reads the names of a model from its memory, so only its types
// depend on the model.
//
//===----------------------------------------------------------------------===//

#include "../Interface.h"

#include "TFImport/Runtime/Quantized.h"
#include "TFImport/Target/WebAssembly.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::tfimp;
using llvm::formatv;
using tfimport::DataType;

// CMake makes these of loader.mjs and loader.d.mts.
static constexpr StringLiteral kLoader =
#include "loader.mjs.inc"
    ;
static constexpr StringLiteral kCommonTypes =
#include "loader.d.mts.inc"
    ;

void tfimp::emitLoader(StringRef fileName, raw_ostream &os) {
  auto [before, after] = kLoader.split("MODEL_FILE");
  os << before;
  // What is left is safe in a string too.
  for (unsigned char c : fileName) {
    if (llvm::isAlnum(c) || StringRef("-._").contains(c))
      os << c;
    else
      os << '%' << llvm::toHex(c);
  }
  os << after;
}

/// Returns a string literal, in ASCII.
static std::string quote(StringRef name) {
  SmallVector<llvm::UTF16> units;
  llvm::convertUTF8ToUTF16String(
      llvm::json::isUTF8(name) ? name.str() : llvm::json::fixUTF8(name), units);
  std::string result = "\"";
  for (llvm::UTF16 unit : units) {
    if (unit < 128 && llvm::isPrint(unit) && unit != '"' && unit != '\\')
      result += char(unit);
    else
      result += formatv("\\u{0:x-4}", unit);
  }
  return result + '"';
}

/// A complex number is two entries, and a 16-bit float is its bits.
static StringRef getArrayType(DataType type, bool isInput) {
  switch (removeQuantization(type)) {
  case DataType::Float32:
  case DataType::Complex64:
    return "Float32Array";
  case DataType::Float64:
  case DataType::Complex128:
    return "Float64Array";
  case DataType::Int8:
    return "Int8Array";
  case DataType::Int16:
    return "Int16Array";
  case DataType::Int32:
    return "Int32Array";
  case DataType::Int64:
    return "BigInt64Array";
  case DataType::UInt16:
  case DataType::Float16:
  case DataType::BFloat16:
    return "Uint16Array";
  case DataType::UInt32:
    return "Uint32Array";
  case DataType::UInt64:
    return "BigUint64Array";
  case DataType::String:
    return isInput ? "readonly (string | Uint8Array)[]" : "Uint8Array[]";
  default:
    return isInput && type == DataType::UInt8 ? "Uint8Array | Uint8ClampedArray"
                                              : "Uint8Array";
  }
}

static std::string getTensorType(DataType type, bool isInput) {
  return formatv("{0}<{1}>", isInput ? "Input" : "Tensor",
                 getArrayType(type, isInput));
}

/// Returns, for example, `/** float32 [batch, ?, 3] */`.
static std::string describe(const ModelInterface::Tensor &tensor) {
  SmallVector<std::string> sizes;
  for (auto [size, name] : llvm::zip_equal(tensor.shape, tensor.dimNames)) {
    std::string text = size >= 0 ? std::to_string(size) : toIdentifier(name);
    sizes.push_back(text.empty() ? "?" : text);
  }
  return formatv("/** {0} [{1}] */", getInfo(tensor.type).name,
                 llvm::join(sizes, ", "));
}

static void printTensors(ArrayRef<ModelInterface::Tensor> tensors,
                         bool areInputs, raw_ostream &os) {
  os << (areInputs ? "    inputs: {\n" : "    outputs: {\n");
  for (const ModelInterface::Tensor &tensor : tensors)
    os << formatv("      {0}\n      {1}: {2};\n", describe(tensor),
                  quote(tensor.name), getTensorType(tensor.type, areInputs));
  os << "    };\n";
}

static std::string getDefaultEntry(const ModelInterface &model) {
  for (const ModelInterface::Entry &entry : model.entries)
    if (model.entries.size() == 1 || entry.name == "serving_default")
      return quote(entry.name);
  return "never";
}

LogicalResult tfimp::emitLoaderTypes(ModuleOp module,
                                     const TargetOptions &options,
                                     raw_ostream &os) {
  FailureOr<ModelInterface> model = ModelInterface::read(module, options.name);
  if (failed(model))
    return failure();
  os << kCommonTypes << "\nexport interface Entries {\n";
  for (const ModelInterface::Entry &entry : model->entries) {
    os << "  " << quote(entry.name) << ": {\n";
    printTensors(entry.inputs, /*areInputs=*/true, os);
    printTensors(entry.outputs, /*areInputs=*/false, os);
    os << "  };\n";
  }
  os << "}\n\nexport type DefaultEntry = " << getDefaultEntry(*model)
     << ";\n\nexport interface Variables {\n";
  for (const ModelInterface::Variable &variable : model->variables)
    os << formatv("  {0}\n  {1}: {{ input: {2}; output: {3} };\n",
                  describe(variable), quote(variable.name),
                  getTensorType(variable.type, /*isInput=*/true),
                  getTensorType(variable.type, /*isInput=*/false));
  os << "}\n";
  return success();
}
