//===- MemoryLayout.cpp - The memory of a model with no heap --------------===//

#include "MemoryLayout.h"

#include "TFImport/Target/Machine/Machine.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace mlir::tfimp;
namespace runtime = tfimport::runtime;

/// No machine has this much, and sums of sizes saturate above it.
static constexpr uint64_t kMaxBytes = uint64_t(1) << 56;

/// Returns what is to blame for the lack of a heap.
static StringRef getReason(ModuleOp module) {
  return Machine::of(module).isMicrocontroller() ? "a microcontroller"
                                                 : "--no-heap";
}

/// Returns a flag that gives `input` a static shape.
static std::string suggestShape(const ModelInterface::Tensor &input) {
  auto sizes = llvm::map_range(input.shape, [](int64_t size) {
    return std::to_string(size < 0 ? 1 : size);
  });
  return "--input " + std::string(input.name) + "=" + llvm::join(sizes, "x");
}

static LogicalResult checkTensors(ModuleOp module,
                                  const ModelInterface &model) {
  bool isValid = true;
  auto check = [&](StringRef kind, const ModelInterface::Tensor &tensor) {
    if (tensor.isStatic() && tensor.type != tfimport::DataType::String)
      return;
    isValid = false;
    InFlightDiagnostic error = emitError(UnknownLoc::get(module.getContext()));
    error << getReason(module) << " needs static shapes and no strings, but "
          << kind << " '" << tensor.name << "' "
          << (tensor.isStatic() ? "holds strings" : "has an unknown size");
    if (kind == "input" && tensor.type != tfimport::DataType::String)
      error << "; give it one, as in " << suggestShape(tensor);
    else if (kind != "variable")
      error << "; cut the graph elsewhere with --" << kind;
  };
  for (const ModelInterface::Entry &entry : model.entries) {
    for (const ModelInterface::Tensor &input : entry.inputs)
      check("input", input);
    // An output's size mostly follows from those.
    if (!isValid)
      continue;
    for (const ModelInterface::Tensor &output : entry.outputs)
      check("output", output);
  }
  for (const ModelInterface::Variable &variable : model.variables)
    check("variable", variable);
  return success(isValid);
}

static std::optional<uint64_t> getConstant(Value value) {
  APInt number;
  if (!matchPattern(value, m_ConstantInt(&number)))
    return std::nullopt;
  return number.getZExtValue();
}

/// Returns the most bytes that any entry point asks of each slot.
static FailureOr<SmallVector<uint64_t>> measureSlots(ModuleOp module) {
  SmallVector<uint64_t> sizes;
  // Slots that exchange their buffers must be of one size.
  llvm::IntEqClasses groups;
  WalkResult result = module.walk([&](LLVM::CallOp call) -> WalkResult {
    bool isSwap = call.getCallee() == "tfimpSwapSlots";
    if (!isSwap && call.getCallee() != "tfimpReserve")
      return WalkResult::advance();
    std::optional<uint64_t> slot = getConstant(call.getOperand(1));
    std::optional<uint64_t> other = getConstant(call.getOperand(2));
    if (!slot || !other)
      return emitError(call.getLoc(), getReason(module))
             << " needs static shapes, but the size of this tensor depends on "
                "values; cut it off with --input or --output";
    if (size_t count = std::max(*slot, isSwap ? *other : 0) + 1;
        count > sizes.size()) {
      sizes.resize(count);
      groups.grow(count);
    }
    if (isSwap)
      groups.join(*slot, *other);
    else
      sizes[*slot] = std::max(sizes[*slot], *other);
    return WalkResult::advance();
  });
  if (result.wasInterrupted())
    return failure();
  for (auto [slot, size] : llvm::enumerate(sizes)) {
    uint64_t &largest = sizes[groups.findLeader(slot)];
    largest = std::max(largest, size);
  }
  for (auto [slot, size] : llvm::enumerate(sizes))
    size = sizes[groups.findLeader(slot)];
  return sizes;
}

/// Returns the most scratch that any task asks for.
static uint64_t measureScratch(ModuleOp module) {
  uint64_t bytes = 0;
  module.walk([&](LLVM::CallOp call) {
    if (call.getCallee() == "tfimpParallelFor")
      bytes = std::max(
          bytes, getConstant(call.getArgOperands().back()).value_or(kMaxBytes));
  });
  return bytes;
}

FailureOr<MemoryLayout> MemoryLayout::plan(ModuleOp module,
                                           const RuntimeTypes &types,
                                           const ModelInterface &model) {
  if (!Machine::of(module).device.empty())
    return emitError(UnknownLoc::get(module.getContext()),
                     "--no-heap is for the target 'cpu'");
  if (model.deriver)
    return emitError(UnknownLoc::get(module.getContext()),
                     "--no-heap has no room for weights that are derived from "
                     "variables; lower the module with derive-weights=false");
  if (failed(checkTensors(module, model)))
    return failure();
  FailureOr<SmallVector<uint64_t>> slots = measureSlots(module);
  if (failed(slots))
    return failure();

  bool isSmall = Machine::of(module).isMicrocontroller();
  uint64_t end = isSmall ? runtime::kBareMetalInstanceBytes
                         : runtime::kPlacedInstanceBytes;
  auto place = [&](uint64_t bytes,
                   uint64_t alignment = runtime::kBufferAlignment) -> int64_t {
    uint64_t start = llvm::alignTo(end, alignment);
    end = std::min(start + std::min(bytes, kMaxBytes), kMaxBytes);
    return start;
  };
  auto placeTable = [&](llvm::Type *element, size_t count) {
    return place(types.getArrayBytes(element, count),
                 types.size->getBitWidth() / 8);
  };
  size_t inputCount = 0;
  for (const ModelInterface::Entry &entry : model.entries)
    inputCount = std::max(inputCount, entry.inputs.size());

  MemoryLayout layout;
  layout.fields.slotCount = slots->size();
  layout.fields.slots = placeTable(types.pointer, slots->size());
  layout.fields.inputs = placeTable(types.tensorView, inputCount);
  layout.fields.variables =
      placeTable(types.placedVariable, model.variables.size());
  layout.fields.scratch = place(measureScratch(module));
  for (uint64_t bytes : *slots)
    layout.buffers.push_back(place(bytes));
  for (const ModelInterface::Variable &variable : model.variables) {
    uint64_t bytes = getInfo(variable.type).bytes;
    for (uint64_t size : variable.shape)
      bytes = llvm::SaturatingMultiply(bytes, size);
    layout.buffers.append({place(bytes), place(bytes)});
  }
  if (end == kMaxBytes)
    return emitError(UnknownLoc::get(module.getContext()),
                     "the model needs more memory than any machine has");
  if (!llvm::isIntN(types.size->getBitWidth(), end + runtime::kBufferAlignment))
    return emitError(UnknownLoc::get(module.getContext()))
           << "the model needs " << end << " bytes of memory, which "
           << types.size->getBitWidth()
           << "-bit pointers cannot address; give its inputs smaller shapes";
  layout.fields.bytes =
      end - 1 +
      (isSmall ? runtime::kBareMetalAlignment : runtime::kBufferAlignment);
  return layout;
}

void MemoryLayout::addCreator(llvm::Module &module, const RuntimeTypes &types,
                              const ModelInterface &model) const {
  llvm::LLVMContext &context = module.getContext();
  llvm::IRBuilder<> b(context);
  auto addGlobal = [&](llvm::Constant *value) {
    return new llvm::GlobalVariable(
        module, value->getType(), /*isConstant=*/true,
        llvm::GlobalValue::PrivateLinkage, value, model.name + ".layout");
  };
  llvm::Constant *layout = addGlobal(llvm::ConstantStruct::get(
      types.memoryLayout,
      {b.getInt64(fields.bytes), b.getInt64(fields.slots),
       b.getInt64(fields.slotCount), b.getInt64(fields.inputs),
       b.getInt64(fields.variables), b.getInt64(fields.scratch),
       addGlobal(llvm::ConstantDataArray::get(context, buffers))}));

  llvm::Type *pointer = types.pointer, *size = types.size;
  auto *creator = llvm::Function::Create(
      llvm::FunctionType::get(pointer, {pointer, size}, /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, model.getCreatorName(), module);
  b.SetInsertPoint(llvm::BasicBlock::Create(context, "", creator));
  b.CreateRet(
      b.CreateCall(module.getOrInsertFunction("tfimpCreateIn", pointer, pointer,
                                              pointer, pointer, size),
                   {b.CreateCall(module.getFunction(model.getAccessorName())),
                    layout, creator->getArg(0), creator->getArg(1)}));
}
