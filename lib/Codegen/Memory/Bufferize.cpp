//===- Bufferize.cpp - Gives every tensor of a module a buffer ------------===//

#include "EntryPoint.h"
#include "HostBuilder.h"
#include "MemoryPlan.h"
#include "TFImport/Codegen/Analysis/LinalgStage.h"
#include "TFImport/Codegen/Analysis/ReadOnlyTensors.h"

#include "TFImport/Codegen/Memory/Passes.h"
#include "TFImport/Dialect/Host/HostAttrs.h"
#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Support/Annotations.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "TFImport/Codegen/Memory/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

static ArrayRef<int64_t> getShape(Type type) {
  return cast<ShapedType>(type).getShape();
}

static DenseI64ArrayAttr describeShape(Builder &b, Type type) {
  return b.getDenseI64ArrayAttr(
      llvm::map_to_vector(getShape(type), [](int64_t size) {
        return ShapedType::isDynamic(size) ? -1 : size;
      }));
}

/// Returns what later stages say of an input, an output or a variable.
static host::TensorAttr describeTensor(Builder &b, Type type,
                                       const NamedAttrList &annotations,
                                       const Twine &defaultName) {
  auto name = cast_if_present<StringAttr>(annotations.get(kSavedKeyAttr));
  if (!name)
    name = cast_if_present<StringAttr>(annotations.get(kNameAttr));
  auto dims = cast_if_present<ArrayAttr>(annotations.get(kDimNamesAttr));
  FloatAttr scale;
  int32_t zeroPoint = 0;
  if (auto fields =
          cast_if_present<DictionaryAttr>(annotations.get(kQuantizationAttr))) {
    scale = fields.getAs<FloatAttr>("scale");
    zeroPoint = int32_t(fields.getAs<IntegerAttr>("zero_point").getInt());
  }
  return host::TensorAttr::get(
      b.getContext(), name ? name.str() : defaultName.str(),
      getDeclaredDataType(annotations.get(kDataTypeAttr), type),
      describeShape(b, type), dims ? dims : b.getArrayAttr({}), scale,
      zeroPoint);
}

/// Returns null after an error, since no verifier compares a global's value
/// with its type.
static host::VariableAttr describeState(Builder &b, ml_program::GlobalOp state,
                                        Globals &weights, bool isReadOnly,
                                        bool isDerivedFrom) {
  auto initial = cast_if_present<ElementsAttr>(state.getValueAttr());
  DenseI64ArrayAttr initialShape =
      initial ? describeShape(b, initial.getType()) : nullptr;
  auto strings = state->getAttrOfType<DictionaryAttr>(kStringsAttr);
  if (strings) {
    auto bytes = strings.getAs<StringAttr>("bytes");
    initial = DenseElementsAttr::getFromRawBuffer(
        RankedTensorType::get(bytes.size(), b.getI8Type()),
        {bytes.data(), bytes.size()});
    initialShape = strings.getAs<DenseI64ArrayAttr>("shape");
  }
  FlatSymbolRefAttr global =
      initial ? SymbolRefAttr::get(weights.get(initial, state.getLoc()))
              : nullptr;
  auto getText = [&](StringRef name) {
    auto text = state->getAttrOfType<StringAttr>(name);
    return text ? text.getValue() : StringRef();
  };
  return host::VariableAttr::getChecked(
      [&] { return state.emitError(); }, b.getContext(),
      describeTensor(b, state.getType(), state->getAttrDictionary(),
                     state.getSymName()),
      global, initialShape, /*packed=*/bool(strings),
      /*unseeded=*/getText(kCounterAttr) == "unseeded",
      getText(kUsedSlicesAttr), isReadOnly, isDerivedFrom);
}

/// Bufferizes the entry point that users know as `name`, and describes it.
static host::EntryAttr bufferizeAndDescribe(Builder &b, func::FuncOp function,
                                            StringRef name,
                                            ModuleSymbols &symbols) {
  SmallVector<Attribute> inputs, outputs;
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
    inputs.push_back(describeTensor(b, type, function.getArgAttrDict(i),
                                    "input" + Twine(i)));
  for (auto [i, type] : llvm::enumerate(function.getResultTypes()))
    outputs.push_back(describeTensor(b, type, function.getResultAttrDict(i),
                                     "output" + Twine(i)));
  bool isInitializer = bool(function->removeAttr(kInitializerAttr));
  bool isDeriver = bool(function->removeAttr(host::kDerivedAttr));

  bufferizeEntryPoint(function, symbols);
  uint64_t arenaBytes = 0;
  bool grows = false;
  function.walk([&](host::ReserveOp op) {
    if (op.getSlot() == kArenaSlot)
      arenaBytes += op.getBytes();
    else
      grows = true;
  });
  return host::EntryAttr::get(
      b.getContext(), name, SymbolRefAttr::get(function),
      /*variants=*/b.getArrayAttr({}), b.getArrayAttr(inputs),
      b.getArrayAttr(outputs), arenaBytes, grows, isInitializer, isDeriver);
}

static void bufferizeKernel(func::FuncOp kernel) {
  Block &body = kernel.front();
  Operation *terminator = body.getTerminator();
  unsigned firstDestination = body.getNumArguments() - kernel.getNumResults();
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &body);
  for (BlockArgument argument : body.getArguments()) {
    if (!isTensor(argument))
      continue;
    Type type = argument.getType();
    argument.setType(getBufferType(type));
    auto tensor = bufferization::ToTensorOp::create(
        b, type, argument, /*restrict=*/true,
        /*writable=*/argument.getArgNumber() >= firstDestination);
    argument.replaceAllUsesExcept(tensor, tensor);
  }

  b.setInsertionPoint(terminator);
  for (auto [index, result] : llvm::enumerate(terminator->getOperands()))
    bufferization::MaterializeInDestinationOp::create(
        b, TypeRange(), result, body.getArgument(firstDestination + index),
        /*restrict=*/false, /*writable=*/true);
  terminator->setOperands({});
  kernel.removeResAttrsAttr();
  kernel.setFunctionType(b.getFunctionType(body.getArgumentTypes(), {}));
}

namespace {
struct BufferizePass : tfimp::impl::BufferizePassBase<BufferizePass> {
  void runOnOperation() override;
};
} // namespace

/// The memory plan goes by the calls, and the loops by their kernels.
static LogicalResult checkPlaces(ModuleOp module, const SymbolTable &symbols) {
  WalkResult result = module.walk([&](func::CallOp call) -> WalkResult {
    Operation *callee = symbols.lookup(call.getCallee());
    if (call->hasAttr(kOnDeviceAttr) == callee->hasAttr(kOnDeviceAttr))
      return WalkResult::advance();
    return call.emitError("expected '")
           << kOnDeviceAttr << "' on both this call and @" << call.getCallee()
           << ", or on neither; run --tfimp-place-tensors";
  });
  return failure(result.wasInterrupted());
}

/// Returns the globals that the deriver reads.
static DenseSet<StringAttr> findDerivedFrom(ModuleOp module) {
  DenseSet<StringAttr> names;
  for (auto function : module.getOps<func::FuncOp>())
    if (function->hasAttr(host::kDerivedAttr))
      function.walk([&](ml_program::GlobalLoadOp load) {
        names.insert(load.getGlobal().getRootReference());
      });
  return names;
}

void BufferizePass::runOnOperation() {
  ModuleOp module = getOperation();
  if (failed(checkLinalgStage(module, /*kernelsAreFormed=*/true)))
    return signalPassFailure();

  Builder b(module);
  ModuleSymbols symbols(module);
  if (failed(checkPlaces(module, symbols.table)))
    return signalPassFailure();

  auto variables = llvm::to_vector(module.getOps<ml_program::GlobalOp>());
  DenseSet<StringAttr> used;
  module.walk([&](Operation *op) {
    if (auto load = dyn_cast<ml_program::GlobalLoadOp>(op))
      used.insert(load.getGlobal().getRootReference());
    else if (auto store = dyn_cast<ml_program::GlobalStoreOp>(op))
      used.insert(store.getGlobal().getRootReference());
  });
  DenseSet<StringAttr> readOnly = findReadOnlyVariables(module);
  DenseSet<StringAttr> derivedFrom = findDerivedFrom(module);
  SmallVector<Attribute> state, constants, derived;
  for (ml_program::GlobalOp variable : variables) {
    StringAttr name = variable.getSymNameAttr();
    bool isConstant = variable->hasAttr(kSavedKeyAttr) && !used.contains(name);
    Attribute description = describeState(
        b, variable, symbols.weights, !isConstant && readOnly.contains(name),
        derivedFrom.contains(name));
    if (!description)
      return signalPassFailure();
    if (isConstant) {
      constants.push_back(description);
      continue;
    }
    bool isDerived = variable->hasAttr(host::kDerivedAttr);
    SmallVector<Attribute> &list = isDerived ? derived : state;
    symbols.stateIndices[variable] = list.size();
    list.push_back(description);
  }
  // The derived weights are numbered after the state.
  for (auto &[variable, index] : symbols.stateIndices)
    if (variable->hasAttr(host::kDerivedAttr))
      index += state.size();

  auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
  SmallVector<Attribute> entries;
  for (func::FuncOp function : functions) {
    if (!function.isPublic())
      continue;
    // The user's name may also be that of a C function.
    StringAttr name = function.getSymNameAttr();
    symbols.table.remove(function);
    function.setSymName(("entry." + name.getValue()).str());
    symbols.table.insert(function);
    entries.push_back(bufferizeAndDescribe(b, function, name, symbols));
  }

  for (func::FuncOp function : functions) {
    if (function->hasAttr(kRuntimeFunctionAttr) ||
        function.getSymName() == kNoteValueFunction)
      function.erase();
    else if (function.isPrivate() && !function.isExternal())
      bufferizeKernel(function);
  }
  for (ml_program::GlobalOp variable : variables)
    variable.erase();
  module->setAttr(host::kEntriesAttr, b.getArrayAttr(entries));
  module->setAttr(host::kStateAttr, b.getArrayAttr(state));
  if (!constants.empty())
    module->setAttr(host::kSavedConstantsAttr, b.getArrayAttr(constants));
  if (!derived.empty())
    module->setAttr(host::kDerivedAttr, b.getArrayAttr(derived));
}
