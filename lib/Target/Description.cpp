//===- Description.cpp - The tfimp_model of a model -----------------------===//

#include "Description.h"

#include "TFImport/Runtime/CompiledModel.h"
#include "TFImport/Runtime/DeviceABI.h"
#include "TFImport/Target/Machine/Machine.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace mlir::tfimp;
using llvm::Constant;

// The builder lists the fields of these structs.
static_assert(sizeof(tfimp_tensor_info) == 32 &&
              sizeof(tfimport::runtime::CompiledModel) == 104 &&
              sizeof(tfimport::runtime::DeviceCode) == 24 &&
              sizeof(tfimport::runtime::CompiledVariable) == 88 &&
              sizeof(tfimp_variable_info) == 72 &&
              sizeof(tfimport::runtime::CompiledEntry) == 48);

namespace {

/// Each function adds a constant to the module, and returns its address.
class DescriptionBuilder {
public:
  explicit DescriptionBuilder(llvm::Module &module)
      : module(module), context(module.getContext()), b(context) {}

  Constant *add(const ModelInterface &model, const DeviceImage &device);

private:
  Constant *add(StringRef text);
  Constant *add(const DeviceImage &device);
  Constant *add(const ModelInterface::Tensor &tensor,
                ArrayRef<Constant *> privateFields = {});
  Constant *add(const ModelInterface::Variable &variable);
  Constant *add(const ModelInterface::Variant &variant);
  Constant *add(const ModelInterface::Entry &entry);

  Constant *addGlobal(Constant *value) {
    return new llvm::GlobalVariable(
        module, value->getType(), /*isConstant=*/true,
        llvm::GlobalValue::PrivateLinkage, value, "description");
  }
  Constant *addShape(ArrayRef<int64_t> shape) {
    return addGlobal(llvm::ConstantDataArray::get(context, shape));
  }
  Constant *addStruct(ArrayRef<Constant *> fields) {
    return addGlobal(llvm::ConstantStruct::getAnon(context, fields));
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

Constant *DescriptionBuilder::add(const ModelInterface::Tensor &tensor,
                                  ArrayRef<Constant *> privateFields) {
  SmallVector<Constant *> fields = {
      add(tensor.name), addShape(tensor.shape), addPointersTo(tensor.dimNames),
      b.getInt32(tensor.shape.size()), b.getInt32(int32_t(tensor.type))};
  llvm::append_range(fields, privateFields);
  return addStruct(fields);
}

Constant *DescriptionBuilder::add(const ModelInterface::Variable &variable) {
  Constant *initial = llvm::ConstantPointerNull::get(b.getPtrTy());
  if (!variable.initial.empty())
    initial = module.getNamedValue(variable.initial);
  return add(variable,
             {add(variable.key), add(variable.slice), add(variable.path),
              add(variable.label), b.getInt64(variable.flags), initial,
              addShape(variable.initialShape)});
}

Constant *DescriptionBuilder::add(const ModelInterface::Variant &variant) {
  return addStruct(
      {module.getNamedValue(variant.function), b.getInt64(variant.features)});
}

Constant *DescriptionBuilder::add(const ModelInterface::Entry &entry) {
  return addStruct(
      {add(entry.name), addPointersTo(entry.inputs),
       addPointersTo(entry.outputs), b.getInt32(entry.inputs.size()),
       b.getInt32(entry.outputs.size()), addPointersTo(entry.variants),
       b.getInt64(entry.variants.size())});
}

Constant *DescriptionBuilder::add(const DeviceImage &device) {
  Constant *null = llvm::ConstantPointerNull::get(b.getPtrTy());
  if (device.target.empty())
    return null;
  StringRef loader = device.target == kCUDATarget ? "tfimpLoadCUDADriver"
                                                  : "tfimpLoadEmulatedDriver";
  return addStruct(
      {module.getOrInsertGlobal("tfimpOpenCUDADevice", b.getInt8Ty()),
       module.getOrInsertGlobal(loader, b.getInt8Ty()),
       device.kernels ? device.kernels : null});
}

Constant *DescriptionBuilder::add(const ModelInterface &model,
                                  const DeviceImage &device) {
  Constant *initializer = llvm::ConstantPointerNull::get(b.getPtrTy());
  if (model.initializer)
    initializer = add(*model.initializer);
  return addStruct(
      {b.getInt64(TFIMP_INTERFACE_VERSION),
       module.getOrInsertGlobal("tfimpFunctions", b.getInt8Ty()),
       add(model.name), add(device.target.empty() ? kCPUTarget : device.target),
       addPointersTo(model.entries), addPointersTo(model.variables),
       b.getInt32(model.entries.size()), b.getInt32(model.variables.size()),
       add(device), initializer, addPointersTo(model.constants),
       b.getInt64(model.constants.size()), add(model.objectGraph),
       b.getInt64(model.objectGraph.size())});
}

void tfimp::addDescription(llvm::Module &module, const ModelInterface &model,
                           const DeviceImage &device) {
  Constant *description = DescriptionBuilder(module).add(model, device);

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
