//===- Interface.cpp - A model's entry points and state -------------------===//

#include "Interface.h"

#include "TFImport/Runtime/CompiledModel.h"
#include "TFImport/Support/Annotations.h"
#include "TFImport/Target/Machine/Machine.h"
#include "TFImport/Target/Target.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::tfimp;

std::string tfimp::toIdentifier(StringRef text) {
  std::string result;
  for (char c : text) {
    if (llvm::isAlnum(c))
      result += c;
    else if (!result.empty() && result.back() != '_')
      result += '_';
  }
  return StringRef(result).rtrim('_').str();
}

static bool isValidModelName(StringRef name) {
  return !name.empty() && llvm::isAlpha(name.front()) &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; }) &&
         !name.split('_').first.equals_insensitive("tfimp");
}

LogicalResult tfimp::verifyModelName(StringRef name, MLIRContext *context) {
  if (isValidModelName(name))
    return success();
  return emitError(UnknownLoc::get(context))
         << "'" << name << "' cannot be a model's name: expected a letter and "
         << "then letters, digits or underscores, not starting with 'tfimp_'";
}

std::string tfimp::deriveModelName(StringRef path) {
  std::string name = toIdentifier(llvm::sys::path::stem(path));
  if (name.empty())
    return "model";
  return isValidModelName(name) ? name : "model_" + name;
}

/// Returns what a processor must have to run `function`.
static tfimport::runtime::FeatureSet getFeatures(LLVM::LLVMFuncOp function) {
  Machine machine = Machine::of(function);
  std::string features = machine.features.str();
  if (LLVM::TargetFeaturesAttr own = function.getTargetFeaturesAttr())
    features = own.getFeaturesString();
  machine.features = features;
  return machine.getNeededFeatures();
}

namespace {

/// Reads the attributes, which may have been written by hand.
class InterfaceReader {
public:
  explicit InterfaceReader(ModuleOp module) : module(module), symbols(module) {}

  /// Reads each item of `list`. A missing list is empty.
  template <typename T>
  LogicalResult readList(Attribute list, SmallVector<T, 0> &items) {
    if (!list)
      return success();
    if (!isa<ArrayAttr>(list))
      return reject(list, "an array");
    for (Attribute item : cast<ArrayAttr>(list)) {
      if (!isa<DictionaryAttr>(item))
        return reject(item, "a dictionary");
      if (failed(read(cast<DictionaryAttr>(item), items.emplace_back())))
        return failure();
    }
    return success();
  }

private:
  LogicalResult read(DictionaryAttr attr, ModelInterface::Tensor &tensor);
  LogicalResult read(DictionaryAttr attr, ModelInterface::Entry &entry);
  LogicalResult read(DictionaryAttr attr, ModelInterface::Variable &variable);

  LogicalResult reject(Attribute found, StringRef expected) {
    return emitError(module.getLoc())
           << "malformed description of the model: expected " << expected
           << ", but found " << found;
  }

  ModuleOp module;
  SymbolTable symbols;
};

} // namespace

LogicalResult InterfaceReader::read(DictionaryAttr attr,
                                    ModelInterface::Tensor &tensor) {
  auto name = attr.getAs<StringAttr>("name");
  auto typeName = attr.getAs<StringAttr>("dtype");
  auto shape = attr.getAs<DenseI64ArrayAttr>("shape");
  if (!name || !typeName || !shape)
    return reject(attr, "a name, a dtype and a shape");
  auto type = tfimport::dataTypeFromName(typeName.getValue());
  if (!type || getInfo(*type).bytes == 0)
    return reject(attr, "a dtype of numbers, bools or strings");
  if (llvm::any_of(shape.asArrayRef(), [](int64_t size) { return size < -1; }))
    return reject(attr, "sizes of -1 or more");
  tensor = {name.getValue(), *type, shape.asArrayRef()};

  auto dims = attr.getAs<ArrayAttr>("dims");
  if (dims && (dims.size() != tensor.shape.size() ||
               !llvm::all_of(dims, llvm::IsaPred<StringAttr>)))
    return reject(attr, "a string in dims for each dimension");
  if (dims)
    llvm::append_range(tensor.dimNames, dims.getAsValueRange<StringAttr>());
  tensor.dimNames.resize(tensor.shape.size());
  return success();
}

LogicalResult InterfaceReader::read(DictionaryAttr attr,
                                    ModelInterface::Entry &entry) {
  auto name = attr.getAs<StringAttr>("name");
  SmallVector<Attribute> functions;
  if (auto variants = attr.getAs<ArrayAttr>("variants"))
    llvm::append_range(functions, variants);
  functions.push_back(attr.get("function"));
  for (Attribute item : functions) {
    auto symbol = dyn_cast_if_present<FlatSymbolRefAttr>(item);
    auto function =
        symbol ? symbols.lookup<LLVM::LLVMFuncOp>(symbol.getAttr()) : nullptr;
    if (!name || !function || function.isExternal())
      return reject(attr, "a name and a function that the module defines");
    entry.variants.push_back({symbol.getValue(), getFeatures(function)});
  }
  entry.name = name.getValue();
  entry.isInitializer = attr.contains("initializer");
  return success(succeeded(readList(attr.get("inputs"), entry.inputs)) &&
                 succeeded(readList(attr.get("outputs"), entry.outputs)));
}

LogicalResult InterfaceReader::read(DictionaryAttr attr,
                                    ModelInterface::Variable &variable) {
  if (failed(read(attr, static_cast<ModelInterface::Tensor &>(variable))))
    return failure();
  variable.key = variable.label = variable.name;
  if (auto slices = attr.getAs<StringAttr>("used_slices"))
    variable.slice = slices.getValue();
  if (attr.contains("packed"))
    variable.flags |= tfimport::runtime::kHasPackedStrings;
  // TensorFlow does not save the places of its random ops.
  if (variable.name.ends_with(":counter"))
    variable.flags |= TFIMP_VARIABLE_LOCAL;
  if (auto counter = attr.getAs<StringAttr>("counter");
      counter && counter.getValue() == "unseeded") {
    if (variable.type != tfimport::DataType::UInt64 ||
        variable.shape != ArrayRef<int64_t>(2))
      return reject(attr, "a counter of two uint64");
    variable.flags |= TFIMP_VARIABLE_UNSEEDED;
  }
  auto initial = attr.getAs<FlatSymbolRefAttr>("initial");
  if (!initial)
    return success();
  auto shape = attr.getAs<DenseI64ArrayAttr>("initial_shape");
  variable.initial = initial.getValue();
  variable.initialShape = shape ? shape.asArrayRef() : variable.shape;
  if (!symbols.lookup<LLVM::GlobalOp>(initial.getAttr()))
    return reject(attr, "an initial value that is a global of the module");
  if (variable.initialShape.size() != variable.shape.size() ||
      llvm::is_contained(variable.initialShape, -1))
    return reject(attr, "a static shape or initial_shape");
  return success();
}

/// Reads how `variable` is saved from `attr`, which may be null.
static void readKeys(DictionaryAttr attr, ModelInterface::Variable &variable) {
  if (!attr)
    return;
  for (auto [name, field] : {std::pair("key", &variable.key),
                             {"slice", &variable.slice},
                             {"path", &variable.path},
                             {"label", &variable.label}})
    if (auto text = attr.getAs<StringAttr>(name))
      *field = text.getValue();
  if (attr.contains("local"))
    variable.flags |= TFIMP_VARIABLE_LOCAL;
  if (attr.contains("unnamed"))
    variable.flags |= TFIMP_VARIABLE_UNNAMED;
}

static void readCheckpoint(DictionaryAttr attr, ModelInterface &model) {
  if (auto graph = attr.getAs<StringAttr>("object_graph"))
    model.objectGraph = graph.getValue();
  if (auto variables = attr.getAs<DictionaryAttr>("variables"))
    for (ModelInterface::Variable &variable : model.variables)
      readKeys(variables.getAs<DictionaryAttr>(variable.name), variable);
}

FailureOr<ModelInterface> ModelInterface::read(ModuleOp module,
                                               StringRef name) {
  if (failed(verifyModelName(name, module.getContext())))
    return failure();
  Attribute entries = module->getAttr(kEntriesAttr);
  if (!entries)
    return emitError(module.getLoc())
           << "the module has no tfimp.entries attribute; run "
              "--tfimp-linalg-to-llvm first";
  ModelInterface model = {name.str()};
  InterfaceReader reader(module);
  if (failed(reader.readList(entries, model.entries)) ||
      failed(reader.readList(module->getAttr(kStateAttr), model.variables)) ||
      failed(reader.readList(module->getAttr(kSavedConstantsAttr),
                             model.constants)))
    return failure();
  if (auto attr = module->getAttrOfType<DictionaryAttr>(kCheckpointAttr))
    readCheckpoint(attr, model);
  auto *initializer = llvm::find_if(
      model.entries, [](const Entry &entry) { return entry.isInitializer; });
  if (initializer != model.entries.end()) {
    model.initializer = *initializer;
    model.entries.erase(initializer);
  }
  if (model.initializer && (!model.initializer->inputs.empty() ||
                            !model.initializer->outputs.empty()))
    return emitError(module.getLoc(),
                     "the initialiser must have no inputs and no outputs");
  for (const Variable &constant : model.constants)
    if (constant.initial.empty() || !constant.isStatic())
      return emitError(module.getLoc())
             << "the saved constant '" << constant.name << "' has no value";
  return model;
}
