//===- VerifyAnnotations.cpp - Checks the tfimp.* attributes --------------===//
//
// See docs/internals/attributes.md for what each one means.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/Ops/ControlFlow.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"
#include "TFImport/Support/Annotations.h"
#include "TFImport/Support/Deferrable.h"
#include "TFImport/Support/IntegerOnly.h"
#include "TFImport/Support/RuntimeFunctions.h"
#include "TFImport/Support/Spread.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace mlir::tfimp;

namespace {
/// An attribute, and what it is on.
struct Annotation {
  enum class Place { Op, Argument, Result };

  /// Starts an error that goes on with what was expected.
  InFlightDiagnostic reject() const {
    InFlightDiagnostic error = op->emitOpError() << "has '" << name << "'";
    if (place != Place::Op)
      error << (place == Place::Argument ? " on argument " : " on result ")
            << index;
    return std::move(error) << ", which must ";
  }

  LogicalResult expect(bool holds, const Twine &expected) const {
    return holds ? success() : reject() << expected;
  }

  StringRef name;
  Attribute value;
  Operation *op;
  Place place = Place::Op;
  unsigned index = 0;
  /// That of the argument, the result or the variable. Null for other ops.
  Type type;
};

using Place = Annotation::Place;
} // namespace

/// Ops are told by name, since their dialects come after this one.
static bool isNamed(Operation *op, ArrayRef<StringRef> names) {
  return op->isRegistered() &&
         llvm::is_contained(names, op->getName().getStringRef());
}

static bool isState(Operation *op) {
  return isNamed(op, {"prim.state", "ml_program.global"});
}

/// Returns the type of a stored or a state variable, or null for another op.
static Type getVariableType(Operation *op) {
  if (auto stored = dyn_cast<StoredVariableOp>(op))
    return stored.getValue().getType();
  return isState(op) ? op->getAttrOfType<TypeAttr>("type").getValue() : Type();
}

static bool isString(Attribute value, bool mayBeEmpty = true) {
  auto text = dyn_cast<StringAttr>(value);
  return text && (mayBeEmpty || !text.empty());
}

static bool hasDataType(Operation *op, StringRef name) {
  auto dtype = op->getAttrOfType<StringAttr>(kDataTypeAttr);
  return dtype && dtype == name;
}

//===----------------------------------------------------------------------===//
// Inputs and outputs
//===----------------------------------------------------------------------===//

static LogicalResult verifyName(const Annotation &a) {
  if (a.place == Place::Op && !isNamed(a.op, {"ml_program.global"}))
    return a.reject() << "be on an argument, a result or an ml_program.global";
  return a.expect(isString(a.value), "be a string");
}

/// Tells whether some stage holds elements of `type` as `element`.
static bool canHold(Type element, DataType type) {
  Type own = getElementType(element.getContext(), type);
  Type storage = getStorageType(own);
  return element == own || element == storage ||
         (storage.isInteger() &&
          element.isSignlessInteger(storage.getIntOrFloatBitWidth()));
}

static std::optional<DataType> readDataType(Attribute value) {
  auto name = dyn_cast<StringAttr>(value);
  return name ? tfimport::dataTypeFromName(name.getValue()) : std::nullopt;
}

static LogicalResult verifyDataType(const Annotation &a) {
  if (!a.type)
    return a.reject() << "be on an argument, a result or a variable";
  std::optional<DataType> type = readDataType(a.value);
  if (!type)
    return a.reject() << "be TensorFlow's name for a type, but is " << a.value;
  if (!canHold(getElementTypeOrSelf(a.type), *type))
    return a.reject() << "fit " << a.type << ", but is " << a.value;
  return success();
}

static LogicalResult verifyDimNames(const Annotation &a) {
  if (a.place != Place::Argument)
    return a.reject() << "be on an argument";
  auto names = dyn_cast<ArrayAttr>(a.value);
  auto tensor = dyn_cast<RankedTensorType>(a.type);
  if (!names || !tensor || names.size() != tensor.getRank() ||
      !llvm::all_of(names, llvm::IsaPred<StringAttr>))
    return a.reject() << "have a string for each dimension of " << a.type;
  return success();
}

static LogicalResult verifyQuantization(const Annotation &a) {
  if (a.place == Place::Op || !getElementTypeOrSelf(a.type).isInteger())
    return a.reject() << "be on an argument or a result of integers";
  auto fields = dyn_cast<DictionaryAttr>(a.value);
  auto scale = fields ? fields.getAs<FloatAttr>("scale") : nullptr;
  auto zero = fields ? fields.getAs<IntegerAttr>("zero_point") : nullptr;
  return a.expect(
      scale && scale.getType().isF32() && scale.getValue().isFiniteNonZero() &&
          !scale.getValue().isNegative() && zero &&
          zero.getType().isSignlessInteger(32) && fields.size() == 2,
      "have a positive 'scale' of f32 and a 'zero_point' of i32");
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

/// Returns the function that has the attribute itself, or null.
static func::FuncOp getFunction(const Annotation &a) {
  return a.place == Place::Op ? dyn_cast<func::FuncOp>(a.op) : nullptr;
}

static LogicalResult verifyInitializer(const Annotation &a) {
  func::FuncOp function = getFunction(a);
  if (!function || !function.isPublic() || !isa<UnitAttr>(a.value))
    return a.reject() << "be a unit attribute on a public function";
  if (function.getNumArguments() != 0 || function.getNumResults() != 0)
    return a.reject() << "be on a function with no arguments and no results";
  for (Operation *op = a.op->getPrevNode(); op; op = op->getPrevNode())
    if (op->hasAttr(kInitializerAttr))
      return a.reject() << "be on only one function of a module";
  return success();
}

static LogicalResult verifyDeferrable(const Annotation &a) {
  return a.expect(
      isa<UnitAttr>(a.value) &&
          llvm::is_contained({"prim.check", "cf.assert", "host.check"},
                             a.op->getName().getStringRef()),
      "be a unit attribute on a check");
}

static LogicalResult verifyRuntimeFunction(const Annotation &a) {
  func::FuncOp function = getFunction(a);
  if (!function || !function.isExternal() || !isString(a.value))
    return a.reject() << "be a string on a function declaration";
  ArrayRef<Type> results = function.getResultTypes();
  if (function.getArgumentTypes().take_back(results.size()) != results)
    return a.reject() << "be on a function whose arguments end with a tensor "
                         "for each result";

  SmallVector<RuntimeTensor> tensors;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    Attribute declared = function.getArgAttr(index, kDataTypeAttr);
    std::optional<DataType> dtype =
        declared ? readDataType(declared)
                 : getDataType(getElementTypeOrSelf(type));
    if (!tensor || !dtype)
      return a.reject() << "be on a function that takes ranked tensors of "
                           "TensorFlow's types, but argument "
                        << index << " is " << type;
    tensors.push_back({*dtype, tensor.getRank()});
  }
  return verifyRuntimeCall(function, cast<StringAttr>(a.value), tensors,
                           results.size());
}

static LogicalResult verifyOpName(const Annotation &a) {
  return a.expect(getFunction(a) && isString(a.value, /*mayBeEmpty=*/false),
                  "be the name of an op, on a function");
}

static LogicalResult verifyAttributeName(const Annotation &a) {
  return a.expect(a.place == Place::Argument &&
                      isString(a.value, /*mayBeEmpty=*/false),
                  "be the name of an attribute, on an argument");
}

static LogicalResult verifyDefault(const Annotation &a) {
  if (a.place != Place::Argument ||
      !cast<FunctionOpInterface>(a.op).getArgAttr(a.index, kAttributeAttr))
    return a.reject() << "be on an argument with '" << kAttributeAttr << "'";
  // The importer casts it to the argument's type.
  auto elements = dyn_cast<ElementsAttr>(a.value);
  return a.expect(elements && isa<RankedTensorType>(elements.getType()) &&
                      getDataType(elements.getElementType()),
                  "be a tensor of one of TensorFlow's types");
}

//===----------------------------------------------------------------------===//
// Marks on TensorFlow's ops
//===----------------------------------------------------------------------===//

static LogicalResult verifyIntermediate(const Annotation &a) {
  auto number = dyn_cast<IntegerAttr>(a.value);
  return a.expect(isNamed(a.op, {"tfimp.Identity"}) && number &&
                      number.getValue().isNonNegative(),
                  "be the number of a result, on a tfimp.Identity");
}

static LogicalResult verifyKept(const Annotation &a) {
  if (isNamed(a.op,
              {"tfimp.VarHandleOp", "tfimp.Variable", "tfimp.VariableV2"}))
    return a.expect(isa<UnitAttr>(a.value) ||
                        a.value ==
                            StringAttr::get(a.op->getContext(), "read_only"),
                    "be a unit attribute or \"read_only\"");
  return a.expect(isNamed(a.op, {"tfimp.HashTable", "tfimp.HashTableV2"}) &&
                      isa<UnitAttr>(a.value),
                  "be a unit attribute on a tfimp.HashTable or HashTableV2, or "
                  "on a variable");
}

static LogicalResult verifyModuleFlag(const Annotation &a) {
  return a.expect(isa<ModuleOp>(a.op) && isa<UnitAttr>(a.value),
                  "be a unit attribute on a module");
}

//===----------------------------------------------------------------------===//
// State and checkpoints
//===----------------------------------------------------------------------===//

static LogicalResult verifyCounter(const Annotation &a) {
  auto type = dyn_cast_if_present<RankedTensorType>(a.type);
  if (!isState(a.op) || !type || !hasDataType(a.op, "uint64") ||
      !llvm::equal(type.getShape(), std::array{2}))
    return a.reject() << "be on a state variable of two uint64";
  auto kind = dyn_cast<StringAttr>(a.value);
  return a.expect(kind && (kind == "seeded" || kind == "unseeded"),
                  R"(be "seeded" or "unseeded")");
}

/// Returns how many strings `bytes` holds, unless the last is cut short.
static std::optional<int64_t> countPackedStrings(StringRef bytes) {
  int64_t count = 0;
  for (; bytes.size() >= sizeof(uint64_t); ++count) {
    uint64_t length = llvm::support::endian::read64le(bytes.data());
    bytes = bytes.drop_front(sizeof length);
    if (length > bytes.size())
      return std::nullopt;
    bytes = bytes.drop_front(length);
  }
  return bytes.empty() ? std::optional(count) : std::nullopt;
}

static LogicalResult verifyStrings(const Annotation &a) {
  auto type = dyn_cast_if_present<RankedTensorType>(a.type);
  if (!isState(a.op) || !type || !hasDataType(a.op, "string"))
    return a.reject() << "be on a state variable of strings";
  auto fields = dyn_cast<DictionaryAttr>(a.value);
  auto shape = fields ? fields.getAs<DenseI64ArrayAttr>("shape") : nullptr;
  auto bytes = fields ? fields.getAs<StringAttr>("bytes") : nullptr;
  if (!shape || !bytes || fields.size() != 2)
    return a.reject() << "be {shape = array<i64: ...>, bytes = \"...\"}";

  ArrayRef<int64_t> sizes = shape;
  if (llvm::any_of(sizes, [](int64_t size) { return size < 0; }) ||
      failed(verifyCompatibleShape(sizes, type.getShape())))
    return a.reject() << "have a static shape that fits " << a.type;
  uint64_t count = 1;
  for (uint64_t size : sizes)
    count = llvm::SaturatingMultiply(count, size);
  std::optional<int64_t> found = countPackedStrings(bytes);
  return a.expect(found && uint64_t(*found) == count,
                  "have the bytes of " + Twine(count) + " string(s)");
}

static LogicalResult verifySavedKey(const Annotation &a) {
  return a.expect(a.place == Place::Op && a.type && isString(a.value),
                  "be a string on a stored or a state variable");
}

static LogicalResult verifyUsedSlices(const Annotation &a) {
  if (!isState(a.op) || !a.op->hasAttr(kSavedKeyAttr))
    return a.reject() << "be on a state variable with '" << kSavedKeyAttr
                      << "'";
  auto slices = dyn_cast<StringAttr>(a.value);
  return a.expect(slices && slices.getValue().ends_with(';'),
                  "be a string with a semicolon after each slice");
}

static LogicalResult verifySpread(const Annotation &a) {
  if (a.op->getName().getStringRef() != "prim.range")
    return a.reject() << "be on a 'prim.range'";
  return a.expect(Spread::fromAttr(a.value).has_value(),
                  "have a positive count, the array batches, and the floats "
                  "channels and rows, with none negative");
}

static LogicalResult verifyDeviations(const Annotation &a) {
  auto bounds = a.op->getAttrOfType<DenseF32ArrayAttr>("min");
  auto given = dyn_cast<DenseF32ArrayAttr>(a.value);
  return a.expect(
      a.op->getName().getStringRef() == "prim.range" && bounds && given &&
          given.size() == bounds.size() &&
          llvm::all_of(given.asArrayRef(), [](float x) { return x >= 0; }),
      "be on a 'prim.range', with a deviation for each range");
}

static LogicalResult verifyWhole(const Annotation &a) {
  return a.expect(a.op->getName().getStringRef() == "prim.range" &&
                      isa<UnitAttr>(a.value),
                  "be a unit attribute on a 'prim.range'");
}

static bool isFieldOfSavedVariable(NamedAttribute field) {
  return StringSwitch<bool>(field.getName())
      .Cases({"key", "slice", "path", "label"}, isString(field.getValue()))
      .Cases({"local", "unnamed"}, isa<UnitAttr>(field.getValue()))
      .Default(false);
}

static LogicalResult verifyCheckpoint(const Annotation &a) {
  if (!isa<ModuleOp>(a.op))
    return a.reject() << "be on a module";
  auto fields = dyn_cast<DictionaryAttr>(a.value);
  auto variables = fields ? fields.getAs<DictionaryAttr>("variables") : nullptr;
  if (!variables ||
      fields.size() != (fields.getAs<StringAttr>("object_graph") ? 2 : 1))
    return a.reject() << "have the dictionary 'variables', and at most the "
                         "string 'object_graph' besides";
  for (NamedAttribute variable : variables) {
    auto own = dyn_cast<DictionaryAttr>(variable.getValue());
    if (!own || !llvm::all_of(own, isFieldOfSavedVariable))
      return a.reject() << "describe " << variable.getName()
                        << " by the strings key, slice, path and label, and "
                           "the units local and unnamed, but has "
                        << variable.getValue();
  }
  return success();
}

//===----------------------------------------------------------------------===//
// The dialect's hooks
//===----------------------------------------------------------------------===//

static LogicalResult verifyAnnotation(const Annotation &a) {
  auto *verify = StringSwitch<LogicalResult (*)(const Annotation &)>(a.name)
                     .Case(kAttributeAttr, verifyAttributeName)
                     .Case(kCheckpointAttr, verifyCheckpoint)
                     .Case(kCounterAttr, verifyCounter)
                     .Case(kDataTypeAttr, verifyDataType)
                     .Case(kDefaultAttr, verifyDefault)
                     .Case(kDeferrableAttr, verifyDeferrable)
                     .Case(kDeviationsAttr, verifyDeviations)
                     .Case(kDimNamesAttr, verifyDimNames)
                     .Case(kInitializerAttr, verifyInitializer)
                     .Case(kIntegerOnlyAttr, verifyModuleFlag)
                     .Case(kIntermediateAttr, verifyIntermediate)
                     .Case(kKeptAttr, verifyKept)
                     .Case(kNameAttr, verifyName)
                     .Case(kOpAttr, verifyOpName)
                     .Case(kQuantizationAttr, verifyQuantization)
                     .Case(kRoundedAttr, verifyModuleFlag)
                     .Case(kRuntimeFunctionAttr, verifyRuntimeFunction)
                     .Case(kSavedKeyAttr, verifySavedKey)
                     .Case(kSpreadAttr, verifySpread)
                     .Case(kStringsAttr, verifyStrings)
                     .Case(kUsedSlicesAttr, verifyUsedSlices)
                     .Case(kWholeAttr, verifyWhole)
                     .Default(nullptr);
  if (!verify)
    return a.op->emitOpError()
           << "has the unknown attribute '" << a.name << "'";
  return verify(a);
}

LogicalResult TFImpDialect::verifyOperationAttribute(Operation *op,
                                                     NamedAttribute attr) {
  // MLIR verifies an op after its attributes, but they rely on its types.
  if ((isa<func::FuncOp, StoredVariableOp>(op) || isState(op)) &&
      failed(op->getName().verifyInvariants(op)))
    return failure();
  return verifyAnnotation({.name = attr.getName(),
                           .value = attr.getValue(),
                           .op = op,
                           .type = getVariableType(op)});
}

LogicalResult TFImpDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                     unsigned index,
                                                     NamedAttribute attr) {
  Type type = cast<FunctionOpInterface>(op).getArgumentTypes()[index];
  return verifyAnnotation(
      {attr.getName(), attr.getValue(), op, Place::Argument, index, type});
}

LogicalResult TFImpDialect::verifyRegionResultAttribute(Operation *op, unsigned,
                                                        unsigned index,
                                                        NamedAttribute attr) {
  Type type = cast<FunctionOpInterface>(op).getResultTypes()[index];
  return verifyAnnotation(
      {attr.getName(), attr.getValue(), op, Place::Result, index, type});
}
