//===- Runtime.cpp - Checks, calls and state ------------------------------===//

#include "Patterns.h"
#include "Scalars.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Support/Annotations.h"
#include "TFImport/Support/Deferrable.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

namespace {
/// The symbols that a module's checks, calls and state need.
class Declarations {
public:
  explicit Declarations(ModuleOp module)
      : module(module), symbols(module), b(module.getContext()) {}

  /// Declares them all, and erases the `prim.state` ops.
  LogicalResult declare();

  func::FuncOp noteValue;
  /// A runtime function is declared once for each signature that it is used at.
  DenseMap<std::pair<StringAttr, FunctionType>, func::FuncOp> functions;
  DenseMap<StringAttr, ml_program::GlobalOp> globals;

private:
  func::FuncOp declareFunction(const Twine &name, TypeRange inputs,
                               TypeRange results);
  void declareCallee(CallOp op);
  LogicalResult declareState(StateOp op);
  LogicalResult verifyAccess(Operation *op, StringAttr name, Type type);
  StringAttr getDataTypeAttr(Type tensor);

  ModuleOp module;
  SymbolTable symbols;
  OpBuilder b;
};
} // namespace

static std::pair<StringAttr, FunctionType> getSignature(CallOp op) {
  return {op.getCalleeAttr(),
          FunctionType::get(op.getContext(), op.getInputs().getTypes(),
                            op.getResultTypes())};
}

StringAttr Declarations::getDataTypeAttr(Type tensor) {
  return b.getStringAttr(getDataTypeName(getElementTypeOrSelf(tensor)));
}

func::FuncOp Declarations::declareFunction(const Twine &name, TypeRange inputs,
                                           TypeRange results) {
  auto function = func::FuncOp::create(
      module.getLoc(), name.str(),
      b.getFunctionType(llvm::map_to_vector(inputs, getSignless),
                        llvm::map_to_vector(results, getSignless)));
  function.setPrivate();
  symbols.insert(function);
  return function;
}

void Declarations::declareCallee(CallOp op) {
  func::FuncOp &function = functions[getSignature(op)];
  if (function)
    return;
  SmallVector<Type> arguments(op.getInputs().getTypes());
  llvm::append_range(arguments, op.getResultTypes());
  function = declareFunction("runtime." + op.getCallee(), arguments,
                             op.getResultTypes());
  function->setAttr(kRuntimeFunctionAttr, op.getCalleeAttr());
  for (auto [position, type] : llvm::enumerate(arguments))
    function.setArgAttr(position, kDataTypeAttr, getDataTypeAttr(type));
}

LogicalResult Declarations::declareState(StateOp op) {
  ml_program::GlobalOp &global = globals[op.getNameAttr()];
  if (global)
    return op.emitOpError() << "redeclares " << op.getNameAttr();
  ElementsAttr initial = op.getInitialValueAttr();
  if (initial)
    initial = reinterpret(
        initial, cast<RankedTensorType>(getSignless(initial.getType())));
  global = ml_program::GlobalOp::create(
      b, op.getLoc(), ("state." + op.getName()).str(),
      getSignless(op.getType()), /*is_mutable=*/true, initial,
      b.getStringAttr("private"));
  global->setAttr(kNameAttr, op.getNameAttr());
  global->setAttr(kDataTypeAttr, getDataTypeAttr(op.getType()));
  for (NamedAttribute attr : op->getDiscardableAttrs())
    global->setAttr(attr.getName(), attr.getValue());
  symbols.insert(global, op->getIterator());
  op.erase();
  return success();
}

LogicalResult Declarations::verifyAccess(Operation *op, StringAttr name,
                                         Type type) {
  ml_program::GlobalOp global = globals.lookup(name);
  if (!global)
    return op->emitOpError() << "uses " << name << ", which is not declared";
  if (!tensor::CastOp::areCastCompatible(getSignless(type), global.getType()))
    return op->emitOpError() << "uses " << name << " as " << type
                             << ", but it is " << global.getType();
  return success();
}

LogicalResult Declarations::declare() {
  for (StateOp op : llvm::make_early_inc_range(module.getOps<StateOp>()))
    if (failed(declareState(op)))
      return failure();

  bool isValid = true;
  module.walk([&](Operation *op) {
    if (auto call = dyn_cast<CallOp>(op))
      declareCallee(call);
    else if (auto read = dyn_cast<ReadStateOp>(op))
      isValid &=
          succeeded(verifyAccess(op, read.getNameAttr(), read.getType()));
    else if (auto write = dyn_cast<WriteStateOp>(op))
      isValid &= succeeded(
          verifyAccess(op, write.getNameAttr(), write.getValue().getType()));
    else if (auto check = dyn_cast<CheckOp>(op))
      if (!noteValue && !check.getValues().empty())
        noteValue = declareFunction("tfimpNoteValue", b.getI64Type(), {});
  });
  return success(isValid);
}

static ValueRange lowerCheck(LinalgBuilder &b, CheckOp op, CheckOp::Adaptor in,
                             const Declarations &declared) {
  // Nothing comes between the calls and the assertion.
  auto values = llvm::map_to_vector(in.getValues(), [&](Value value) {
    return b.createOrFold<arith::IndexCastOp>(b.getI64Type(), value);
  });
  for (Value value : values)
    func::CallOp::create(b, declared.noteValue, value);
  copyDeferrable(op,
                 cf::AssertOp::create(b, in.getCondition(), op.getMessage()));
  return {};
}

static ValueRange lowerCall(LinalgBuilder &b, CallOp op, CallOp::Adaptor in,
                            const Declarations &declared) {
  SmallVector<Value> operands(in.getInputs());
  for (OpResult result : op->getResults())
    operands.push_back(b.empty(getResultSizes(b, result, in.getOperands()),
                               getElementTypeOrSelf(result)));
  auto call = func::CallOp::create(
      b, declared.functions.lookup(getSignature(op)), operands);
  for (auto [result, init] : llvm::zip(
           call.getResults(), ArrayRef(operands).take_back(op.getNumResults())))
    b.withSizes(result, b.getSizes(init));
  return call.getResults();
}

static Value castTo(LinalgBuilder &b, Value tensor, Type type) {
  if (tensor.getType() == type)
    return tensor;
  return tensor::CastOp::create(b, type, tensor);
}

static Value lowerReadState(LinalgBuilder &b, ReadStateOp op,
                            ReadStateOp::Adaptor,
                            const Declarations &declared) {
  ml_program::GlobalOp global = declared.globals.lookup(op.getNameAttr());
  Value value = ml_program::GlobalLoadOp::create(b, global.getType(),
                                                 SymbolRefAttr::get(global));
  return castTo(b, value, getSignless(op.getType()));
}

static ValueRange lowerWriteState(LinalgBuilder &b, WriteStateOp op,
                                  WriteStateOp::Adaptor in,
                                  const Declarations &declared) {
  ml_program::GlobalOp global = declared.globals.lookup(op.getNameAttr());
  ml_program::GlobalStoreOp::create(b, SymbolRefAttr::get(global),
                                    castTo(b, in.getValue(), global.getType()));
  return {};
}

LogicalResult prim::addRuntimeLowerings(Lowerings &lowerings, ModuleOp module) {
  auto declared = std::make_shared<Declarations>(module);
  auto bind = [&](auto lower) {
    return [lower, declared](LinalgBuilder &b, auto op, auto in) {
      return lower(b, op, in, *declared);
    };
  };
  lowerings.add<CheckOp>(bind(lowerCheck));
  lowerings.add<CallOp>(bind(lowerCall));
  lowerings.add<ReadStateOp>(bind(lowerReadState));
  lowerings.add<WriteStateOp>(bind(lowerWriteState));
  return declared->declare();
}
