//===- Artifact.cpp - Reads StableHLO's portable bytecode -----------------===//
//
// MLIR's reader builds the ops, and calls this file for their properties,
// attributes and types. Those are encoded as openxla/stablehlo specifies, in
// docs/bytecode.md and VhloBytecode.cpp.
//
//===----------------------------------------------------------------------===//

#include "Artifact.h"

#include "Framing.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Support/Limits.h"
#include "Versions.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Support/SaveAndRestore.h"

#include <map>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::stablehlo;

namespace {
/// Decodes one attribute or type. The builtin dialect's are decoded here too,
/// since MLIR's own code for them does not check its input.
class Decoder {
public:
  /// `depth` counts the entries that this one is a part of.
  Decoder(DialectBytecodeReader &in, int depth)
      : in(in), b(in.getContext()), depth(depth) {}

  Attribute readAttribute(StringRef dialect);
  Type readType(StringRef dialect);

private:
  Attribute readVersionedAttribute(uint64_t code);
  Attribute readBuiltinAttribute(uint64_t code);
  Type readVersionedType(uint64_t code);
  Attribute readList(bool isDictionary);
  Attribute readEnum(StringRef names);
  Attribute readNumber();
  Attribute readTensor();
  Type readTensorType();
  Type readTuple();
  Type getOpaque(StringRef name) {
    return skip(OpaqueType::get(b.getStringAttr("vhlo"), name));
  }

  /// Passes over the rest of the entry.
  template <typename T>
  T skip(T result) {
    // The reader can tell where an entry ends only by an error.
    ScopedDiagnosticHandler silencer(b.getContext(), [](Diagnostic &) {});
    for (bool byte; succeeded(in.readBool(byte));) {
    }
    return result;
  }

  DialectBytecodeReader &in;
  Builder b;
  int depth;
};
} // namespace

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

Attribute Decoder::readList(bool isDictionary) {
  // No op needs a deeper list, and this ends one that holds itself.
  constexpr int kMaxDepth = 1;
  uint64_t count = 0;
  if (depth <= kMaxDepth && failed(in.readVarInt(count)))
    return {};
  SmallVector<Attribute> items;
  std::map<StringRef, Attribute> entries;
  for (; count > 0; --count) {
    StringAttr key;
    if ((isDictionary && failed(in.readAttribute(key))) ||
        failed(in.readAttribute(items.emplace_back())))
      return {};
    if (key && !key.empty())
      entries[key] = items.back();
  }
  if (!isDictionary)
    return skip(b.getArrayAttr(items));
  return skip(b.getDictionaryAttr(llvm::map_to_vector(entries, [&](auto entry) {
    return b.getNamedAttr(entry.first, entry.second);
  })));
}

/// `names` are those of the values from 0, separated by spaces.
Attribute Decoder::readEnum(StringRef names) {
  uint64_t value;
  if (failed(in.readVarInt(value)))
    return {};
  for (StringRef name : llvm::split(names, ' '))
    if (value-- == 0)
      return b.getStringAttr(name);
  return b.getStringAttr("unknown");
}

Attribute Decoder::readNumber() {
  Type type;
  if (failed(in.readType(type)))
    return {};
  if (type.isF32() || type.isF64()) {
    FailureOr<APFloat> value = in.readAPFloatWithKnownSemantics(
        cast<FloatType>(type).getFloatSemantics());
    return failed(value) ? Attribute() : FloatAttr::get(type, *value);
  }
  if (!type.isInteger() || type.getIntOrFloatBitWidth() < 8 ||
      type.getIntOrFloatBitWidth() > 64)
    return skip(b.getUnitAttr());
  FailureOr<APInt> value =
      in.readAPIntWithKnownWidth(type.getIntOrFloatBitWidth());
  return failed(value) ? Attribute() : IntegerAttr::get(type, *value);
}

Attribute Decoder::readTensor() {
  RankedTensorType type;
  ArrayRef<char> data;
  if (failed(in.readType(type)) || failed(in.readBlob(data)))
    return {};
  // A name that is taken would start a search for another.
  return DenseResourceElementsAttr::get(
      type, llvm::utohexstr(reinterpret_cast<uintptr_t>(data.data())),
      UnmanagedAsmResourceBlob::allocateWithAlign(data, /*align=*/1));
}

Attribute Decoder::readVersionedAttribute(uint64_t code) {
  enum Code {
    Array = 1,
    Boolean,
    ComparisonDirection,
    ComparisonType,
    Dictionary = 6,
    FftType,
    Float,
    Integer,
    RngAlgorithm = 12,
    RngDistribution,
    String,
    Tensor,
    Transpose,
    TypeValue,
  };
  uint64_t flag;
  StringRef text;
  switch (code) {
  case Array:
  case Dictionary:
    return readList(code == Dictionary);
  case Boolean:
    return failed(in.readVarInt(flag)) ? Attribute() : b.getBoolAttr(flag);
  case ComparisonDirection:
    return readEnum("EQ NE GE GT LE LT");
  case ComparisonType:
    return readEnum("NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED");
  case FftType:
    return readEnum("FFT IFFT RFFT IRFFT");
  case RngAlgorithm:
    return readEnum("DEFAULT THREE_FRY PHILOX");
  case RngDistribution:
    return readEnum("unknown UNIFORM NORMAL");
  case Transpose:
    return readEnum("unknown NO_TRANSPOSE TRANSPOSE ADJOINT");
  case Float:
  case Integer:
    return readNumber();
  case String:
    return failed(in.readString(text)) ? Attribute() : b.getStringAttr(text);
  case Tensor:
    return readTensor();
  case TypeValue:
    // This is how an op says that it has no value for an attribute.
    return skip(TypeAttr::get(b.getNoneType()));
  default:
    return skip(b.getUnitAttr());
  }
}

Attribute Decoder::readBuiltinAttribute(uint64_t code) {
  enum Code {
    Dictionary = 1,
    String,
    FirstLoc = 10,
    Name = 14,
    Unknown,
    Range = 22
  };
  StringRef text;
  StringAttr name;
  if (code == Dictionary)
    return readList(/*isDictionary=*/true);
  if (code == String)
    return failed(in.readString(text)) ? Attribute() : b.getStringAttr(text);
  // JAX names each op after the functions that it was traced in.
  if (code == Name)
    return failed(in.readAttribute(name)) ? Attribute()
                                          : skip<Attribute>(NameLoc::get(name));
  bool isLocation = (code >= FirstLoc && code <= Unknown) || code == Range;
  return skip(isLocation ? Attribute(b.getUnknownLoc()) : b.getUnitAttr());
}

Attribute Decoder::readAttribute(StringRef dialect) {
  uint64_t code;
  if (dialect != "vhlo" && dialect != "builtin")
    return skip(b.getUnitAttr());
  if (failed(in.readVarInt(code)))
    return {};
  return dialect == "vhlo" ? readVersionedAttribute(code)
                           : readBuiltinAttribute(code);
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

Type Decoder::readTensorType() {
  uint64_t rank;
  if (failed(in.readVarInt(rank)))
    return {};
  if (rank > tfimport::limits::kMaxRank)
    return getOpaque("tensor of rank " + std::to_string(rank));
  SmallVector<int64_t> shape(rank);
  for (int64_t &size : shape) {
    if (failed(in.readSignedVarInt(size)))
      return {};
    if (size < 0 && ShapedType::isStatic(size))
      return in.emitError("a size is negative"), Type();
  }
  Type element;
  if (failed(in.readType(element)) || !TensorType::isValidElementType(element))
    return {};
  return RankedTensorType::get(shape, element);
}

Type Decoder::readTuple() {
  uint64_t count;
  SmallVector<Type> types;
  if (failed(in.readVarInt(count)))
    return {};
  for (; count > 0; --count)
    if (failed(in.readType(types.emplace_back())))
      return {};
  if (llvm::any_of(types, llvm::IsaPred<TupleType>))
    return getOpaque("nested tuple");
  return b.getTupleType(types);
}

Type Decoder::readVersionedType(uint64_t code) {
  enum Code {
    Bool,
    Complex,
    BF16,
    F16,
    F32,
    F64,
    Index = 9,
    I8 = 11,
    I64 = 14,
    UI8 = 16,
    UI64 = 19,
    Ranked,
    RankedWithBounds,
    Token,
    Tuple,
    Unranked = 25,
  };
  static const std::map<uint64_t, StringRef> kOthers = {
      {6, "f8E4M3FN"},    {7, "f8E5M2"},      {10, "i4"},
      {15, "ui4"},        {Token, "token"},   {24, "quantized"},
      {27, "f8E4M3FNUZ"}, {28, "f8E5M2FNUZ"}, {29, "f8E4M3B11FNUZ"},
      {30, "quantized"},  {31, "i2"},         {32, "ui2"},
      {34, "tf32"},       {35, "f8E4M3"},     {36, "f8E3M4"},
      {37, "f4E2M1FN"},   {38, "f6E2M3FN"},   {39, "f6E3M2FN"},
      {40, "f8E8M0FNU"},  {41, "buffer"}};
  if (code >= I8 && code <= I64)
    return b.getIntegerType(8 << (code - I8));
  if (code >= UI8 && code <= UI64)
    return b.getIntegerType(8 << (code - UI8), /*isSigned=*/false);
  Type part;
  Attribute bounds;
  switch (code) {
  case Bool:
    return b.getI1Type();
  case BF16:
    return b.getBF16Type();
  case F16:
    return b.getF16Type();
  case F32:
    return b.getF32Type();
  case F64:
    return b.getF64Type();
  case Index:
    return b.getI64Type();
  case Complex:
    return failed(in.readType(part)) || !(part.isF32() || part.isF64())
               ? Type()
               : ComplexType::get(part);
  case RankedWithBounds:
    return failed(in.readAttribute(bounds)) ? Type() : readTensorType();
  case Ranked:
    return readTensorType();
  case Unranked:
    return failed(in.readType(part)) || !TensorType::isValidElementType(part)
               ? Type()
               : UnrankedTensorType::get(part);
  case Tuple:
    return readTuple();
  default:
    return getOpaque(kOthers.contains(code) ? kOthers.at(code).str()
                                            : "#" + std::to_string(code));
  }
}

/// Only the ops that pass a value to another dialect have other types.
Type Decoder::readType(StringRef dialect) {
  uint64_t code;
  if (dialect != "vhlo")
    return skip(b.getNoneType());
  return failed(in.readVarInt(code)) ? Type() : readVersionedType(code);
}

//===----------------------------------------------------------------------===//
// The module
//===----------------------------------------------------------------------===//

namespace {
/// An op's properties are its attributes, without their names.
struct Properties : BytecodeOpInterface::FallbackModel<Properties> {
  static LogicalResult readProperties(DialectBytecodeReader &in,
                                      OperationState &state) {
    for (StringRef name : getStoredAttributes(state.name.getStringRef())
                              .value_or(SmallVector<StringRef>())) {
      Attribute value;
      if (failed(in.readAttribute(value)))
        return failure();
      state.attributes.set(name, value);
    }
    return success();
  }

  void writeProperties(Operation *, DialectBytecodeWriter &) const {
    llvm_unreachable("an artifact is never written");
  }
};

struct AnyVersion : BytecodeDialectInterface {
  explicit AnyVersion(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &) const override {
    return std::make_unique<DialectVersion>();
  }
};

/// A dialect that takes any op, in any version.
struct OpenDialect : Dialect {
  OpenDialect(StringRef name, MLIRContext *context, TypeID id)
      : Dialect(name, context, id) {
    allowUnknownOperations();
    addInterfaces<AnyVersion>();
  }

  Attribute parseAttribute(DialectAsmParser &, Type) const override {
    return UnitAttr::get(getContext());
  }
};
} // namespace

static LogicalResult parse(StringRef bytecode, Block &top,
                           MLIRContext *context) {
  int depth = 0;
  auto decode = [&]<typename T>(T (Decoder::*read)(StringRef)) {
    return [&depth, read](DialectBytecodeReader &in, StringRef dialect,
                          T &entry) -> LogicalResult {
      // Past this depth MLIR puts an entry off, for ever if it holds itself.
      constexpr int kMaxDepth = 5;
      if (depth > kMaxDepth)
        return in.emitError("an attribute or a type is nested too deeply");
      Decoder decoder(in, depth);
      llvm::SaveAndRestore deeper(depth, depth + 1);
      entry = (decoder.*read)(dialect);
      return success(entry != nullptr);
    };
  };
  ParserConfig config(context, /*verifyAfterParse=*/false);
  BytecodeReaderConfig &callbacks = config.getBytecodeReaderConfig();
  callbacks.attachAttributeCallback(decode(&Decoder::readAttribute));
  callbacks.attachTypeCallback(decode(&Decoder::readType));
  return readBytecodeFile({bytecode, "module"}, &top, config);
}

llvm::Expected<std::unique_ptr<Artifact>> Artifact::read(StringRef bytecode) {
  auto opNames = checkFraming(bytecode);
  if (!opNames)
    return opNames.takeError();
  auto artifact = std::make_unique<Artifact>();
  MLIRContext &context = artifact->context;
  context.allowUnregisteredDialects();
  // JAX leaves the hints of its partitioner, Shardy, in a module.
  static SelfOwningTypeID vhlo, shardy;
  for (auto [name, id] : {std::pair("vhlo", vhlo.getTypeID()),
                          std::pair("sdy", shardy.getTypeID())})
    context.getOrLoadDialect(name, id, [&] {
      return std::make_unique<OpenDialect>(name, &context, id);
    });
  for (auto [dialect, op] : *opNames)
    if (OperationName name((dialect + "." + op).str(), &context);
        name.getDialect() && !name.isRegistered() &&
        !name.hasInterface<BytecodeOpInterface>())
      name.attachInterface<Properties>();

  std::string message;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    message = message.empty() ? diagnostic.str() : message;
  });
  if (failed(parse(bytecode, artifact->top, &context)))
    return llvm::createStringError(message.empty() ? "a type is invalid"
                                                   : message.substr(0, 200));
  if (!llvm::hasSingleElement(artifact->top) ||
      artifact->getModule()->getNumRegions() != 1)
    return llvm::createStringError("it is not one module");
  for (Operation &op : artifact->getModule()->getRegion(0).front())
    if (op.getName().getStringRef() == "vhlo.func_v1" &&
        op.getNumRegions() == 1)
      artifact->functions[getString(&op, "sym_name")] = &op;
  return artifact;
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

StringRef stablehlo::getString(Operation *op, StringRef name) {
  auto text = op->getAttrOfType<StringAttr>(name);
  return text ? text.getValue() : "";
}

bool stablehlo::isToken(Type type) {
  auto opaque = dyn_cast<OpaqueType>(type);
  return opaque && opaque.getTypeData() == "token";
}

std::optional<std::string> stablehlo::getBytes(Attribute tensor) {
  auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(tensor);
  if (!resource || !resource.getRawHandle().getBlob())
    return std::nullopt;
  StringRef data = llvm::toStringRef(resource.getData());
  uint64_t count = 1;
  for (int64_t size : resource.getType().getShape())
    count = llvm::SaturatingMultiply<uint64_t>(count, size);
  std::optional<DataType> type = getDataType(resource.getElementType());
  if (!type || !resource.getType().hasStaticShape())
    return std::nullopt;
  if (count == 0)
    return "";
  if (uint64_t width = tfimport::getInfo(*type).bytes; type != DataType::Bool) {
    bool fits = data.size() == width ||
                data.size() == llvm::SaturatingMultiply(count, width);
    return fits ? std::optional(data.str()) : std::nullopt;
  }
  // Bools are packed into bytes, from the lowest bit.
  if (data.size() != llvm::divideCeil(count, 8))
    return data.size() == 1 ? std::optional(std::string(1, data[0] != 0))
                            : std::nullopt;
  std::string bytes(count, '\0');
  for (auto [index, byte] : llvm::enumerate(bytes))
    byte = char(data[index / 8] >> index % 8 & 1);
  return bytes;
}

std::optional<SmallVector<int64_t>> stablehlo::getIntegers(Attribute tensor) {
  constexpr int64_t kMaxCount = 2 * tfimport::limits::kMaxRank;
  auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(tensor);
  if (!resource || !resource.getElementType().isSignlessInteger() ||
      resource.getType().getRank() > 2 ||
      llvm::any_of(resource.getType().getShape(),
                   [](uint64_t size) { return size > kMaxCount; }))
    return std::nullopt;
  std::optional<std::string> bytes = getBytes(tensor);
  if (!bytes || resource.getNumElements() > kMaxCount)
    return std::nullopt;
  size_t width =
      llvm::divideCeil(resource.getElementType().getIntOrFloatBitWidth(), 8);
  SmallVector<int64_t> values(resource.getNumElements());
  for (auto [index, value] : llvm::enumerate(values)) {
    uint64_t bits = 0;
    for (char byte : llvm::reverse(
             StringRef(*bytes).substr(index * width % bytes->size(), width)))
      bits = bits << 8 | uint8_t(byte);
    value = llvm::SignExtend64(bits, 8 * width);
  }
  return values;
}
