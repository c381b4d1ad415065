//===- Bufferize.cpp - Gives every tensor of a module a buffer ------------===//

#include "EntryPoint.h"
#include "HostBuilder.h"
#include "MemoryPlan.h"
#include "TFImport/Codegen/Analysis/LinalgStage.h"

#include "TFImport/Codegen/Memory/Passes.h"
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

static Attribute describeShape(Builder &b, Type type) {
  return b.getDenseI64ArrayAttr(
      llvm::map_to_vector(getShape(type), [](int64_t size) {
        return ShapedType::isDynamic(size) ? -1 : size;
      }));
}

/// Returns what the LLVM stage says of an input, an output or a variable.
static NamedAttrList describeTensor(Builder &b, Type type,
                                    const NamedAttrList &annotations,
                                    const Twine &defaultName) {
  auto name = dyn_cast_if_present<StringAttr>(annotations.get(kNameAttr));
  NamedAttrList fields;
  fields.set("name", name ? name : b.getStringAttr(defaultName));
  fields.set("dtype", b.getStringAttr(getDeclaredDataType(
                          annotations.get(kDataTypeAttr), type)));
  fields.set("shape", describeShape(b, type));
  if (Attribute dims = annotations.get(kDimNamesAttr))
    fields.set("dims", dims);
  return fields;
}

static Attribute describeState(Builder &b, ml_program::GlobalOp state,
                               Globals &weights) {
  NamedAttrList fields = describeTensor(
      b, state.getType(), state->getAttrDictionary(), state.getSymName());
  if (auto initial = cast_if_present<ElementsAttr>(state.getValueAttr())) {
    fields.set("initial",
               SymbolRefAttr::get(weights.get(initial, state.getLoc())));
    if (initial.getType() != state.getType())
      fields.set("initial_shape", describeShape(b, initial.getType()));
  }
  if (auto strings = state->getAttrOfType<DictionaryAttr>(kStringsAttr)) {
    auto bytes = strings.getAs<StringAttr>("bytes");
    if (Attribute shape = strings.get("shape"); shape && bytes) {
      auto packed = DenseElementsAttr::getFromRawBuffer(
          RankedTensorType::get(bytes.size(), b.getI8Type()),
          {bytes.data(), bytes.size()});
      fields.set("initial",
                 SymbolRefAttr::get(weights.get(packed, state.getLoc())));
      fields.set("initial_shape", shape);
      fields.set("packed", b.getUnitAttr());
    }
  }
  if (Attribute counter = state->getAttr(kCounterAttr))
    fields.set("counter", counter);
  if (Attribute key = state->getAttr(kSavedKeyAttr))
    fields.set("name", key);
  if (Attribute slices = state->getAttr(kUsedSlicesAttr))
    fields.set("used_slices", slices);
  return fields.getDictionary(b.getContext());
}

static NamedAttrList describeEntryPoint(Builder &b, func::FuncOp function,
                                        StringAttr name) {
  SmallVector<Attribute> inputs;
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
    inputs.push_back(
        describeTensor(b, type, function.getArgAttrDict(i), "input" + Twine(i))
            .getDictionary(b.getContext()));
  SmallVector<Attribute> outputs;
  for (auto [i, type] : llvm::enumerate(function.getResultTypes()))
    outputs.push_back(describeTensor(b, type, function.getResultAttrDict(i),
                                     "output" + Twine(i))
                          .getDictionary(b.getContext()));
  return b.getDictionaryAttr({{"name", name},
                              {"function", SymbolRefAttr::get(function)},
                              {"inputs", b.getArrayAttr(inputs)},
                              {"outputs", b.getArrayAttr(outputs)}});
}

/// Adds to `entry` what `function`, which has been bufferized, reserves.
static void describeMemory(Builder &b, func::FuncOp function,
                           NamedAttrList &entry) {
  int64_t arenaBytes = 0;
  function.walk([&](host::ReserveOp op) {
    if (op.getSlot() == kArenaSlot)
      arenaBytes += op.getBytes();
    else
      entry.set("grows", b.getUnitAttr());
  });
  entry.set("arena", b.getI64IntegerAttr(arenaBytes));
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
  SmallVector<Attribute> state, constants;
  for (ml_program::GlobalOp variable : variables) {
    Attribute description = describeState(b, variable, symbols.weights);
    if (variable->hasAttr(kSavedKeyAttr) &&
        !used.contains(variable.getSymNameAttr())) {
      constants.push_back(description);
      continue;
    }
    symbols.stateIndices[variable] = state.size();
    state.push_back(description);
  }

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
    NamedAttrList entry = describeEntryPoint(b, function, name);
    if (function->removeAttr(kInitializerAttr))
      entry.set("initializer", b.getUnitAttr());
    bufferizeEntryPoint(function, symbols);
    describeMemory(b, function, entry);
    entries.push_back(entry.getDictionary(b.getContext()));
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
  module->setAttr(kEntriesAttr, b.getArrayAttr(entries));
  module->setAttr(kStateAttr, b.getArrayAttr(state));
  if (!constants.empty())
    module->setAttr(kSavedConstantsAttr, b.getArrayAttr(constants));
}
