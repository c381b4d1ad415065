//===- InputSpec.cpp - The argument of --input ----------------------------===//

#include "InputSpec.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

/// Takes MLIR's name for a type, or TensorFlow's.
static std::optional<DataType> parseDataType(StringRef name) {
  return StringSwitch<std::optional<DataType>>(name)
      .Case("i1", DataType::Bool)
      .Case("i8", DataType::Int8)
      .Case("i16", DataType::Int16)
      .Case("i32", DataType::Int32)
      .Case("i64", DataType::Int64)
      .Cases({"ui8", "u8"}, DataType::UInt8)
      .Cases({"ui16", "u16"}, DataType::UInt16)
      .Cases({"ui32", "u32"}, DataType::UInt32)
      .Cases({"ui64", "u64"}, DataType::UInt64)
      .Case("f16", DataType::Float16)
      .Case("bf16", DataType::BFloat16)
      .Case("f32", DataType::Float32)
      .Case("f64", DataType::Float64)
      .Case("complex<f32>", DataType::Complex64)
      .Case("complex<f64>", DataType::Complex128)
      .Default(dataTypeFromName(name));
}

/// Moves a dimension from the front of `text` to `spec`, if one is there.
static bool consumeDimension(StringRef &text, InputSpec &spec) {
  int64_t size = -1;
  StringRef rest = text, name;
  if (rest.consume_front("[")) {
    name = rest.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    rest = rest.drop_front(name.size());
    if (name.empty() || llvm::isDigit(name.front()) || !rest.consume_front("]"))
      return false;
  } else if (!rest.consume_front("?") &&
             (rest.consumeInteger(10, size) || size < -1)) {
    return false;
  }
  spec.shape->sizes.push_back(size);
  spec.dimNames.push_back(name.str());
  text = rest;
  return true;
}

static bool parseShape(StringRef text, InputSpec &spec) {
  spec.shape = Shape{.ranked = true};
  bool isScalar = text.consume_front("scalar");
  if (!isScalar && !consumeDimension(text, spec))
    return false;
  while (!text.empty()) {
    if (!text.consume_front("x"))
      return false;
    if (isScalar || !consumeDimension(text, spec))
      return (spec.type = parseDataType(text)).has_value();
  }
  return true;
}

llvm::Expected<InputSpec> InputSpec::parse(StringRef text) {
  auto [name, shape] = text.rsplit('=');
  InputSpec spec{.name = name.str()};
  if (text.contains('=') && !parseShape(shape, spec))
    return llvm::createStringError(
        "input '" + name + "' has the shape '" + shape +
        "', but a shape is written like 1x224x224x3, ?x128, [batch]x128 or "
        "scalar, and may end in a type, as in 1x49x10xf32");
  if (llvm::all_of(spec.dimNames, [](StringRef dim) { return dim.empty(); }))
    spec.dimNames.clear();
  return spec;
}
