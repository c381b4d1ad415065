//===- Saving.cpp - What a model needs to write checkpoints ---------------===//

#include "../../Runtime/Checkpoint/ObjectGraph.h"
#include "Graph/Attributes.h"
#include "Graph/Emitter.h"
#include "TFImport/Dialect/TFImp/Ops/ControlFlow.h"
#include "TFImport/Support/Annotations.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

/// Returns the fields that differ from those of a variable that is saved under
/// its name.
static NamedAttrList describe(StringRef name, const SavedVariable &variable,
                              Builder &b) {
  NamedAttrList fields;
  auto add = [&](StringRef field, StringRef value, StringRef fallback) {
    if (value != fallback)
      fields.set(field, b.getStringAttr(value));
  };
  add("key", variable.key, name);
  add("slice", variable.slice, "");
  add("path", variable.path, "");
  add("label", variable.label, name);
  if (variable.isUnnamed)
    fields.set("unnamed", b.getUnitAttr());
  if (variable.isLocal)
    fields.set("local", b.getUnitAttr());
  return fields;
}

void tfimp::importCheckpointKeys(ImportState &state) {
  const Model &model = state.model;
  Builder b(state.module);
  NamedAttrList variables, fields;
  for (const auto &[name, variable] : model.saved)
    if (NamedAttrList own = describe(name, variable, b);
        !own.empty() && !name.empty())
      variables.append(name, own.getDictionary(b.getContext()));
  // TensorFlow saves no table that is filled once.
  DictionaryAttr local = b.getDictionaryAttr({{"local", b.getUnitAttr()}});
  for (StringRef table : state.initializers->getKeptTables())
    for (const char *suffix : {"-keys", "-values"})
      if (std::string name = table.str() + suffix;
          table != "*" && !model.saved.contains(name))
        variables.append(name, local);
  if (variables.empty())
    return;
  fields.set("variables", variables.getDictionary(b.getContext()));
  if (!model.objectGraph.empty())
    fields.set("object_graph", b.getStringAttr(model.objectGraph));
  state.module->setAttr(kCheckpointAttr, fields.getDictionary(b.getContext()));
}

void tfimp::importSavedConstants(ImportState &state) {
  const Model &model = state.model;
  if (!model.checkpoint)
    return;
  llvm::StringMap<ElementsAttr> imported;
  for (auto stored : state.module.getOps<StoredVariableOp>())
    imported[stored.getSharedName()] = stored.getValue();
  // The variable that is all of a tensor, by the tensor's key.
  llvm::StringMap<StringRef> owners;
  for (const auto &[name, stored] : model.variables)
    if (!stored.value && stored.slice.empty())
      owners[stored.key] = name;

  llvm::StringSet<> savedKeys = {runtime::kObjectGraphKey};
  auto b = OpBuilder::atBlockEnd(state.module.getBody());
  for (const std::string &key : model.checkpoint->getKeys()) {
    StringRef owner = owners.lookup(key), savedKey = key;
    // A checkpoint that goes by names has other keys than a save.
    if (auto saved = model.saved.find(owner);
        saved != model.saved.end() && saved->second.slice.empty() &&
        !model.checkpoint->contains(saved->second.key))
      savedKey = saved->second.key;
    // What no output needs may be damaged, or of a type that we lack.
    std::optional<Tensor> tensor =
        llvm::expectedToOptional(model.checkpoint->read(key, ""));
    if (!tensor || !savedKeys.insert(savedKey).second)
      continue;
    ElementsAttr value = imported.lookup(owner);
    if (!value) {
      ScopedDiagnosticHandler silencer(b.getContext(), [](Diagnostic &) {});
      value = importTensor(*tensor, key, b.getUnknownLoc());
    }
    if (!value)
      continue;
    auto op = StoredVariableOp::create(b, b.getUnknownLoc(),
                                       ("saved:" + savedKey).str(), value);
    op->setAttr(kSavedKeyAttr, b.getStringAttr(savedKey));
    op->setAttr(kDataTypeAttr, b.getStringAttr(tensor->type.str()));
  }
}
