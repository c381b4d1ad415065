//===- Description.cpp - The tfimp_model of a model -----------------------===//

#include "Description.h"

#include "TFImport/Runtime/tfimp.h"
#include "TFImport/Target/Machine/Machine.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace mlir::tfimp;
using llvm::Constant;
using llvm::ConstantStruct;

namespace {

/// Each `add` adds a constant to the module, and returns its address.
class DescriptionBuilder {
public:
  DescriptionBuilder(llvm::Module &module, const RuntimeTypes &types)
      : module(module), types(types), context(module.getContext()), b(context) {
  }

  Constant *add(const ModelInterface &model, const DeviceImage &device);

private:
  Constant *add(StringRef text);
  Constant *add(const DeviceImage &device);
  Constant *add(const ModelInterface::Tensor &tensor) {
    return addGlobal(getTensorInfo(tensor));
  }
  Constant *add(const ModelInterface::Variable &variable);
  Constant *add(const ModelInterface::Variant &variant);
  Constant *add(const ModelInterface::Entry &entry);

  Constant *addQuantization(ArrayRef<ModelInterface::Tensor> tensors);
  Constant *getTensorInfo(const ModelInterface::Tensor &tensor);
  Constant *getNull() { return llvm::ConstantPointerNull::get(types.pointer); }
  /// Returns the address of something that the runtime defines.
  Constant *getExternal(StringRef name) {
    return module.getOrInsertGlobal(name, b.getInt8Ty());
  }

  Constant *addGlobal(Constant *value) {
    return new llvm::GlobalVariable(
        module, value->getType(), /*isConstant=*/true,
        llvm::GlobalValue::PrivateLinkage, value, "description");
  }
  Constant *addShape(ArrayRef<int64_t> shape) {
    return addGlobal(llvm::ConstantDataArray::get(context, shape));
  }
  Constant *addStruct(llvm::StructType *type, ArrayRef<Constant *> fields) {
    return addGlobal(ConstantStruct::get(type, fields));
  }
  template <typename Range>
  Constant *addPointersTo(const Range &items) {
    SmallVector<Constant *> pointers;
    for (const auto &item : items)
      pointers.push_back(add(item));
    return addGlobal(llvm::ConstantArray::get(
        llvm::ArrayType::get(b.getPtrTy(), pointers.size()), pointers));
  }

  llvm::Module &module;
  const RuntimeTypes &types;
  llvm::LLVMContext &context;
  llvm::IRBuilder<> b;
  llvm::StringMap<Constant *> strings;
};

} // namespace

Constant *DescriptionBuilder::add(StringRef text) {
  Constant *&address = strings[text];
  if (!address)
    address = addGlobal(llvm::ConstantDataArray::getString(context, text));
  return address;
}

Constant *
DescriptionBuilder::getTensorInfo(const ModelInterface::Tensor &tensor) {
  return ConstantStruct::get(
      types.tensorInfo,
      {add(tensor.name), addShape(tensor.shape), addPointersTo(tensor.dimNames),
       b.getInt32(tensor.shape.size()), b.getInt32(int32_t(tensor.type))});
}

Constant *
DescriptionBuilder::addQuantization(ArrayRef<ModelInterface::Tensor> tensors) {
  SmallVector<Constant *> items;
  for (const ModelInterface::Tensor &tensor : tensors)
    items.push_back(ConstantStruct::get(
        types.quantization,
        {llvm::ConstantFP::get(b.getFloatTy(), tensor.scale),
         b.getInt32(tensor.zeroPoint)}));
  return addGlobal(llvm::ConstantArray::get(
      llvm::ArrayType::get(types.quantization, items.size()), items));
}

Constant *DescriptionBuilder::add(const ModelInterface::Variable &variable) {
  Constant *initial = variable.initial.empty()
                          ? getNull()
                          : module.getNamedValue(variable.initial);
  return addStruct(types.compiledVariable,
                   {getTensorInfo(variable), add(variable.key),
                    add(variable.slice), add(variable.path),
                    add(variable.label), b.getInt64(variable.flags), initial,
                    addShape(variable.initialShape)});
}

Constant *DescriptionBuilder::add(const ModelInterface::Variant &variant) {
  return addStruct(types.variant, {module.getNamedValue(variant.function),
                                   b.getInt64(variant.features)});
}

Constant *DescriptionBuilder::add(const ModelInterface::Entry &entry) {
  Constant *publicPart = ConstantStruct::get(
      types.entry,
      {add(entry.name), addPointersTo(entry.inputs),
       addPointersTo(entry.outputs), b.getInt32(entry.inputs.size()),
       b.getInt32(entry.outputs.size()), addQuantization(entry.inputs),
       addQuantization(entry.outputs)});
  return addStruct(types.compiledEntry,
                   {publicPart, addPointersTo(entry.variants),
                    b.getInt64(entry.variants.size())});
}

Constant *DescriptionBuilder::add(const DeviceImage &device) {
  if (device.target.empty())
    return getNull();
  StringRef loader = device.target == kCUDATarget ? "tfimpLoadCUDADriver"
                                                  : "tfimpLoadEmulatedDriver";
  return addStruct(types.deviceCode,
                   {getExternal("tfimpOpenCUDADevice"), getExternal(loader),
                    device.kernels ? device.kernels : getNull(),
                    device.hopperKernels ? device.hopperKernels : getNull()});
}

Constant *DescriptionBuilder::add(const ModelInterface &model,
                                  const DeviceImage &device) {
  Constant *initializer =
      model.initializer ? add(*model.initializer) : getNull();
  Constant *deriver = model.deriver ? add(*model.deriver) : getNull();
  Constant *variables =
      addPointersTo(llvm::concat<const ModelInterface::Variable>(
          model.variables, model.derived));
  Constant *publicPart = ConstantStruct::get(
      types.model,
      {b.getInt64(TFIMP_INTERFACE_VERSION), getExternal("tfimpFunctions"),
       add(model.name), add(device.target.empty() ? kCPUTarget : device.target),
       addPointersTo(model.entries), variables,
       b.getInt32(model.entries.size()), b.getInt32(model.variables.size())});
  Constant *objectGraph = ConstantStruct::get(
      types.string,
      {add(model.objectGraph),
       llvm::ConstantInt::get(types.size, model.objectGraph.size())});
  return addStruct(types.compiledModel,
                   {publicPart, add(device), initializer,
                    addPointersTo(model.constants),
                    b.getInt64(model.constants.size()), objectGraph, deriver,
                    b.getInt64(model.derived.size())});
}

void tfimp::addDescription(llvm::Module &module, const RuntimeTypes &types,
                           const ModelInterface &model,
                           const DeviceImage &device) {
  Constant *description = DescriptionBuilder(module, types).add(model, device);

  // The prefix keeps a signature called "exp" from capturing calls of libm.
  for (llvm::GlobalValue &value : module.global_values()) {
    if (value.isDeclaration())
      continue;
    std::string name = model.name + "." + value.getName().str();
    // To a linker, '@' starts a version and a NUL ends the name.
    std::ranges::replace_if(
        name, [](char c) { return !llvm::isAlnum(c) && c != '.'; }, '_');
    value.setName(name);
    if (!value.hasLocalLinkage())
      value.setLinkage(llvm::GlobalValue::InternalLinkage);
  }

  auto *accessor = llvm::Function::Create(
      llvm::FunctionType::get(description->getType(), /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, model.getAccessorName(), module);
  llvm::IRBuilder<>(llvm::BasicBlock::Create(module.getContext(), "", accessor))
      .CreateRet(description);
}
