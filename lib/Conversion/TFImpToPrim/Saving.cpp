//===- Saving.cpp - What a model keeps for its checkpoints ----------------===//

#include "Saving.h"

#include "TFImport/Dialect/Prim/PrimOps.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/Ops/ControlFlow.h"
#include "TFImport/Support/Annotations.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/EndianStream.h"

using namespace mlir;
using namespace mlir::tfimp;

void tfimp::setInitialStrings(Operation *state,
                              DenseStringElementsAttr strings) {
  std::string packed;
  llvm::raw_string_ostream os(packed);
  for (StringRef text : strings.getValues<StringRef>()) {
    llvm::support::endian::write<uint64_t>(os, text.size(),
                                           llvm::endianness::little);
    os << text;
  }
  Builder b(state);
  state->setAttr(
      kStringsAttr,
      b.getDictionaryAttr(
          {{"shape", b.getDenseI64ArrayAttr(strings.getType().getShape())},
           {"bytes", b.getStringAttr(packed)}}));
}

static void declareConstant(StoredVariableOp stored, StringRef usedSlices) {
  ElementsAttr value = stored.getValue();
  auto strings = dyn_cast<DenseStringElementsAttr>(value);
  ShapedType type = value.getShapedType();
  OpBuilder b(stored);
  auto state = prim::StateOp::create(
      b, stored.getLoc(), stored.getSharedName(),
      RankedTensorType::get(type.getShape(),
                            getStorageType(type.getElementType())),
      strings ? nullptr : value);
  state->setDiscardableAttrs(stored->getDiscardableAttrDictionary());
  if (!usedSlices.empty())
    state->setAttr(kUsedSlicesAttr, b.getStringAttr(usedSlices));
  if (strings)
    setInitialStrings(state, strings);
}

void tfimp::lowerCheckpoint(ModuleOp module) {
  NamedAttrList fields(module->getAttrOfType<DictionaryAttr>(kCheckpointAttr));
  NamedAttrList all(
      dyn_cast_if_present<DictionaryAttr>(fields.get("variables")));
  auto getField = [&](StringRef name, StringRef field, StringRef fallback) {
    auto own = dyn_cast_if_present<DictionaryAttr>(all.get(name));
    auto text = own ? own.getAs<StringAttr>(field) : nullptr;
    return text ? text.getValue() : fallback;
  };
  auto getKey = [&](StringRef name) { return getField(name, "key", name); };

  NamedAttrList kept;
  llvm::StringSet<> states, stateKeys;
  for (auto state : module.getOps<prim::StateOp>()) {
    auto own = dyn_cast_if_present<DictionaryAttr>(all.get(state.getName()));
    states.insert(state.getName());
    if (own)
      kept.append(state.getName(), own);
    if (!state->hasAttr(kCounterAttr) && !(own && own.contains("local")))
      stateKeys.insert(getKey(state.getName()));
  }
  if (kept.empty()) {
    module->removeAttr(kCheckpointAttr);
  } else {
    fields.set("variables", kept.getDictionary(module.getContext()));
    module->setAttr(kCheckpointAttr, fields.getDictionary(module.getContext()));
  }

  // With no state of a checkpoint's, a save is no checkpoint of the model.
  if (stateKeys.empty())
    return;
  // A tensor is needed if any of its parts is no state.
  for (NamedAttribute variable : all)
    if (!states.contains(variable.getName()))
      stateKeys.erase(getKey(variable.getName()));
  llvm::StringMap<std::string> usedSlices;
  for (auto stored : module.getOps<StoredVariableOp>())
    if (StringRef name = stored.getSharedName();
        !stored->hasAttr(kSavedKeyAttr) && !states.contains(name))
      usedSlices[getKey(name)] += getField(name, "slice", "").str() + ";";
  for (auto stored : module.getOps<StoredVariableOp>())
    if (auto key = stored->getAttrOfType<StringAttr>(kSavedKeyAttr);
        key && !stateKeys.contains(key))
      declareConstant(stored, usedSlices.lookup(key));
}
