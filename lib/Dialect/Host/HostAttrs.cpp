//===- HostAttrs.cpp - A model's target and its interface -----------------===//

#include "TFImport/Dialect/Host/HostAttrs.h"

#include "TFImport/Dialect/Host/HostOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tfimp::host;
using tfimport::DataType;

#define GET_ATTRDEF_CLASSES
#include "TFImport/Dialect/Host/HostAttrs.cpp.inc"

void HostDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "TFImport/Dialect/Host/HostAttrs.cpp.inc"
      >();
}

template <typename AttrT>
static bool isListOf(Attribute attr) {
  auto list = dyn_cast<ArrayAttr>(attr);
  return list && llvm::all_of(list, llvm::IsaPred<AttrT>);
}

//===----------------------------------------------------------------------===//
// Each attribute by itself
//===----------------------------------------------------------------------===//

using EmitError = function_ref<InFlightDiagnostic()>;

LogicalResult TargetAttr::verify(EmitError emitError, StringRef triple,
                                 StringRef cpu, StringRef features,
                                 StringRef device) {
  if (triple.empty() || cpu.empty())
    return emitError() << "expected a triple and a cpu";
  if (!features.empty())
    for (StringRef feature : llvm::split(features, ','))
      if (!feature.starts_with('+') && !feature.starts_with('-'))
        return emitError() << "the feature '" << feature
                           << "' must start with + or -";
  if (!llvm::is_contained<StringRef>({"", "cuda", "cuda-emulated"}, device))
    return emitError() << "the device is '" << device
                       << "', expected 'cuda' or 'cuda-emulated'";
  return success();
}

LogicalResult TensorAttr::verify(EmitError emitError, StringRef name,
                                 StringRef dtype, DenseI64ArrayAttr shape,
                                 ArrayAttr dims, FloatAttr scale,
                                 int32_t /*zeroPoint*/) {
  if (scale && (!scale.getType().isF32() || scale.getValue().isNegative() ||
                !scale.getValue().isFiniteNonZero()))
    return emitError() << "'" << name << "' must have a positive scale of f32";
  std::optional<DataType> type = tfimport::dataTypeFromName(dtype);
  if (!type || getInfo(*type).bytes == 0)
    return emitError() << "'" << name << "' has the dtype '" << dtype
                       << "', expected one of numbers, bools or strings";
  if (llvm::any_of(shape.asArrayRef(), [](int64_t size) { return size < -1; }))
    return emitError() << "'" << name << "' must have sizes of -1 or more";
  if (!dims.empty() &&
      (dims.size() != shape.size() || !isListOf<StringAttr>(dims)))
    return emitError() << "'" << name
                       << "' must have a string in dims for each dimension";
  return success();
}

LogicalResult EntryAttr::verify(EmitError emitError, StringRef name,
                                FlatSymbolRefAttr, ArrayAttr variants,
                                ArrayAttr inputs, ArrayAttr outputs,
                                uint64_t /*arena*/, bool /*grows*/,
                                bool initializer, bool deriver) {
  if (!isListOf<FlatSymbolRefAttr>(variants))
    return emitError() << "the variants of '" << name << "' must be symbols";
  if (!isListOf<TensorAttr>(inputs) || !isListOf<TensorAttr>(outputs))
    return emitError() << "the inputs and outputs of '" << name
                       << "' must each be a #host.tensor";
  if (initializer && (!inputs.empty() || !outputs.empty()))
    return emitError() << "the initialiser must have no inputs and no outputs";
  if (deriver && (initializer || !inputs.empty() || !outputs.empty()))
    return emitError() << "the deriver must have no inputs and no outputs, and "
                          "be no initialiser";
  return success();
}

EntryAttr EntryAttr::withVariants(ArrayAttr variants) const {
  return get(getContext(), getName(), getFunction(), variants, getInputs(),
             getOutputs(), getArena(), getGrows(), getInitializer(),
             getDeriver());
}

/// Tells whether `sizes` are static, and agree with `shape` where that is.
static bool isInstanceOf(ArrayRef<int64_t> sizes, ArrayRef<int64_t> shape) {
  return llvm::equal(sizes, shape, [](int64_t size, int64_t declared) {
    return size >= 0 && (declared == -1 || declared == size);
  });
}

LogicalResult VariableAttr::verify(EmitError emitError, TensorAttr tensor,
                                   FlatSymbolRefAttr initial,
                                   DenseI64ArrayAttr initialShape, bool packed,
                                   bool unseeded, StringRef usedSlices,
                                   bool readOnly, bool derivedFrom) {
  auto reject = [&] { return emitError() << "'" << tensor.getName() << "' "; };
  ArrayRef<int64_t> shape = tensor.getShape();
  if (!initial != !initialShape)
    return reject() << "must have both initial and initial_shape, or neither";
  if (initial && !isInstanceOf(initialShape, shape))
    return reject() << "must have a static initial_shape that fits its shape";
  if (packed && (!initial || tensor.getDataType() != DataType::String))
    return reject() << "is packed, but has no initial strings";
  if (unseeded && (tensor.getDataType() != DataType::UInt64 ||
                   !llvm::equal(shape, std::array{2})))
    return reject() << "is unseeded, but is no counter of two uint64";
  if (!usedSlices.empty() && !usedSlices.ends_with(';'))
    return reject() << "must have a semicolon after each of its used_slices";
  if (readOnly && (!initial || tensor.getDataType() == DataType::String))
    return reject() << "is read_only, but has no initial numbers";
  if (derivedFrom && !readOnly)
    return reject() << "is derived_from, but is not read_only";
  return success();
}

//===----------------------------------------------------------------------===//
// The attributes on their ops
//===----------------------------------------------------------------------===//

/// `SymbolTable` expects a module that has been verified, which this has not.
static DenseMap<Attribute, Operation *> collectSymbols(Operation *module) {
  DenseMap<Attribute, Operation *> symbols;
  for (Region &region : module->getRegions())
    for (Operation &op : region.getOps())
      if (Attribute name = op.getAttr(SymbolTable::getSymbolAttrName()))
        symbols[name] = &op;
  return symbols;
}

static LogicalResult verifyEntries(Operation *module, ArrayAttr entries) {
  DenseMap<Attribute, Operation *> symbols = collectSymbols(module);
  llvm::StringSet<> names;
  bool hasInitializer = false;
  for (auto entry : entries.getAsRange<EntryAttr>()) {
    if (!names.insert(entry.getName()).second)
      return module->emitOpError()
             << "has two entry points named '" << entry.getName() << "'";
    if (entry.getInitializer() && std::exchange(hasInitializer, true))
      return module->emitOpError("has two initialisers");
    auto functions =
        llvm::to_vector(entry.getVariants().getAsRange<FlatSymbolRefAttr>());
    functions.push_back(entry.getFunction());
    for (FlatSymbolRefAttr function : functions)
      if (!isa_and_present<FunctionOpInterface>(
              symbols.lookup(function.getAttr())))
        return module->emitOpError()
               << "has no function " << function << " for the entry point '"
               << entry.getName() << "'";
  }
  return success();
}

static LogicalResult verifyVariables(Operation *module, ArrayAttr variables,
                                     bool areConstants) {
  DenseMap<Attribute, Operation *> symbols = collectSymbols(module);
  for (auto variable : variables.getAsRange<VariableAttr>()) {
    TensorAttr tensor = variable.getTensor();
    FlatSymbolRefAttr initial = variable.getInitial();
    if (areConstants && variable.getInitialShape() != tensor.getShape())
      return module->emitOpError()
             << "has no value of a static shape for the saved constant '"
             << tensor.getName() << "'";
    if (initial &&
        !isa_and_present<LLVM::GlobalOp>(symbols.lookup(initial.getAttr())))
      return module->emitOpError()
             << "has no global " << initial << " for the initial value of '"
             << tensor.getName() << "'";
  }
  return success();
}

LogicalResult HostDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attr) {
  StringRef name = attr.getName();
  Attribute value = attr.getValue();
  auto expect = [&](bool holds, StringRef expected) -> LogicalResult {
    if (holds)
      return success();
    return op->emitOpError() << "has '" << name << "', which must " << expected;
  };
  if (name == kPartAttr)
    return expect(isa<UnitAttr>(value) && isa<FunctionOpInterface>(op),
                  "be a unit attribute on a function");
  if (name == kDerivedAttr && !isa<ModuleOp>(op))
    return expect(isa<UnitAttr>(value) && isa<SymbolOpInterface>(op),
                  "be a unit attribute on a function or a global");
  if (!llvm::is_contained({kTargetAttr, kVariantsAttr, kEntriesAttr, kStateAttr,
                           kSavedConstantsAttr, kDerivedAttr},
                          name))
    return op->emitOpError() << "has the unknown attribute '" << name << "'";
  if (failed(expect(isa<ModuleOp>(op), "be on a module")))
    return failure();

  if (name == kTargetAttr)
    return expect(isa<TargetAttr>(value), "be a #host.target");
  if (name == kVariantsAttr)
    return expect(isListOf<TargetAttr>(value) &&
                      !cast<ArrayAttr>(value).empty(),
                  "list at least one #host.target");
  if (name == kEntriesAttr) {
    if (failed(expect(isListOf<EntryAttr>(value), "be a list of #host.entry")))
      return failure();
    return verifyEntries(op, cast<ArrayAttr>(value));
  }
  if (failed(
          expect(isListOf<VariableAttr>(value), "be a list of #host.variable")))
    return failure();
  return verifyVariables(op, cast<ArrayAttr>(value),
                         /*areConstants=*/name == kSavedConstantsAttr);
}

LogicalResult HostDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                    unsigned index,
                                                    NamedAttribute attr) {
  return op->emitOpError() << "cannot have " << attr.getName()
                           << " on argument " << index;
}

LogicalResult HostDialect::verifyRegionResultAttribute(Operation *op, unsigned,
                                                       unsigned index,
                                                       NamedAttribute attr) {
  return op->emitOpError() << "cannot have " << attr.getName() << " on result "
                           << index;
}
