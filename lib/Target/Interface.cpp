//===- Interface.cpp - A model's entry points and state -------------------===//

#include "Interface.h"

#include "TFImport/Dialect/Host/HostAttrs.h"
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

static ModelInterface::Tensor readTensor(host::TensorAttr attr) {
  ModelInterface::Tensor tensor = {attr.getName(), attr.getDataType(),
                                   attr.getShape()};
  llvm::append_range(tensor.dimNames,
                     attr.getDims().getAsValueRange<StringAttr>());
  tensor.dimNames.resize(tensor.shape.size());
  if (FloatAttr scale = attr.getScale()) {
    tensor.scale = scale.getValue().convertToFloat();
    tensor.zeroPoint = attr.getZeroPoint();
  }
  return tensor;
}

static FailureOr<ModelInterface::Entry> readEntry(host::EntryAttr attr,
                                                  const SymbolTable &symbols) {
  ModelInterface::Entry entry = {attr.getName()};
  auto functions =
      llvm::to_vector(attr.getVariants().getAsRange<FlatSymbolRefAttr>());
  functions.push_back(attr.getFunction());
  for (FlatSymbolRefAttr symbol : functions) {
    auto function = symbols.lookup<LLVM::LLVMFuncOp>(symbol.getAttr());
    if (!function || function.isExternal())
      return emitError(symbols.getOp()->getLoc())
             << "the entry point " << symbol
             << " must be an llvm.func with a body";
    entry.variants.push_back({symbol.getValue(), getFeatures(function)});
  }
  for (auto input : attr.getInputs().getAsRange<host::TensorAttr>())
    entry.inputs.push_back(readTensor(input));
  for (auto output : attr.getOutputs().getAsRange<host::TensorAttr>())
    entry.outputs.push_back(readTensor(output));
  entry.isInitializer = attr.getInitializer();
  return entry;
}

static ModelInterface::Variable readVariable(host::VariableAttr attr) {
  ModelInterface::Variable variable = {readTensor(attr.getTensor())};
  variable.key = variable.label = variable.name;
  variable.slice = attr.getUsedSlices();
  if (attr.getPacked())
    variable.flags |= tfimport::runtime::kHasPackedStrings;
  if (attr.getReadOnly())
    variable.flags |= tfimport::runtime::kIsReadOnly;
  if (attr.getDerivedFrom())
    variable.flags |= tfimport::runtime::kIsDerivedFrom;
  // TensorFlow does not save the places of its random ops.
  if (variable.name.ends_with(":counter"))
    variable.flags |= TFIMP_VARIABLE_LOCAL;
  if (attr.getUnseeded())
    variable.flags |= TFIMP_VARIABLE_UNSEEDED;
  if (FlatSymbolRefAttr initial = attr.getInitial()) {
    variable.initial = initial.getValue();
    variable.initialShape = attr.getInitialShape();
  }
  return variable;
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
  auto variables = attr.getAs<DictionaryAttr>("variables");
  for (ModelInterface::Variable &variable : model.variables)
    readKeys(variables.getAs<DictionaryAttr>(variable.name), variable);
}

FailureOr<ModelInterface> ModelInterface::read(ModuleOp module,
                                               StringRef name) {
  if (failed(verifyModelName(name, module.getContext())))
    return failure();
  if (!module->hasAttr(host::kEntriesAttr))
    return emitError(module.getLoc())
           << "the module has no host.entries attribute; run "
              "--tfimp-linalg-to-llvm first";
  ModelInterface model = {name.str()};
  SymbolTable symbols(module);
  for (auto attr : host::getList<host::EntryAttr>(module, host::kEntriesAttr)) {
    FailureOr<Entry> entry = readEntry(attr, symbols);
    if (failed(entry))
      return failure();
    if (entry->isInitializer)
      model.initializer = *entry;
    else if (attr.getDeriver())
      model.deriver = *entry;
    else
      model.entries.push_back(*entry);
  }
  for (auto attr : host::getList<host::VariableAttr>(module, host::kStateAttr))
    model.variables.push_back(readVariable(attr));
  for (auto attr :
       host::getList<host::VariableAttr>(module, host::kSavedConstantsAttr))
    model.constants.push_back(readVariable(attr));
  for (auto attr :
       host::getList<host::VariableAttr>(module, host::kDerivedAttr))
    model.derived.push_back(readVariable(attr));
  if (auto attr = module->getAttrOfType<DictionaryAttr>(kCheckpointAttr))
    readCheckpoint(attr, model);
  return model;
}
