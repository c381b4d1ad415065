//===- Switches.cpp - Lets a call choose which layers are narrow ----------===//
//
// Each layer is copied to a function of its own, in another module. The usual
// passes narrow that module, and each function's body then comes back as one
// branch of an `scf.if`.
//
//===----------------------------------------------------------------------===//

#include "Switches.h"

#include "TFImport/Dialect/Prim/Narrow/Layers.h"
#include "TFImport/Support/Annotations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static bool isEntryPoint(func::FuncOp function) {
  return function.isPublic() && !function->hasAttr(kInitializerAttr);
}

namespace {
/// A function that does what one layer does.
class OutlinedLayer {
public:
  OutlinedLayer(const Layer &layer, ModuleOp module, const Twine &name);

  /// Builds what the function holds now, in the place of the layer.
  Value buildInline(OpBuilder &b);

  Layer layer;
  func::FuncOp function;

private:
  Value import(OpBuilder &b, Value value, bool isInWeights, IRMapping &mapping);

  /// What the function's arguments stand for.
  SmallVector<Value> operands;
};
} // namespace

OutlinedLayer::OutlinedLayer(const Layer &layer, ModuleOp module,
                             const Twine &name)
    : layer(layer) {
  auto b = OpBuilder::atBlockEnd(module.getBody());
  Location loc = layer.op->getLoc();
  function =
      func::FuncOp::create(b, loc, name.str(), b.getFunctionType({}, {}));
  b.setInsertionPointToEnd(function.addEntryBlock());
  IRMapping mapping;
  for (Value operand : layer.op->getOperands()) {
    Value own = import(b, operand, /*isInWeights=*/false, mapping);
    // Two activations are rounded only if elementwise ops make them.
    if (!layer.weights)
      mapping.map(operand, BinaryOp::create(b, loc, own.getType(),
                                            BinaryKind::Max, own, own));
  }
  Value result = b.clone(*layer.op, mapping)->getResult(0);
  func::ReturnOp::create(b, loc, result);
  function.setType(
      b.getFunctionType(function.front().getArgumentTypes(), result.getType()));
}

/// Copies what the passes look at: the weights, the range, the ops that follow
/// that, and their constants. Any other value becomes an argument.
Value OutlinedLayer::import(OpBuilder &b, Value value, bool isInWeights,
                            IRMapping &mapping) {
  if (mapping.contains(value))
    return mapping.lookup(value);
  isInWeights |= value == layer.weights;
  Operation *op = value.getDefiningOp();
  if (op && (isInWeights || op == layer.range ||
             llvm::is_contained(layer.views, op) ||
             op->hasTrait<OpTrait::ConstantLike>() || isa<BroadcastOp>(op))) {
    for (Value operand : op->getOperands())
      import(b, operand, isInWeights, mapping);
    b.clone(*op, mapping);
  } else {
    operands.push_back(value);
    mapping.map(value,
                function.front().addArgument(value.getType(), value.getLoc()));
  }
  return mapping.lookup(value);
}

Value OutlinedLayer::buildInline(OpBuilder &b) {
  IRMapping mapping;
  mapping.map(function.getArguments(), operands);
  for (Operation &op : function.front().without_terminator())
    b.clone(op, mapping);
  return mapping.lookup(function.front().getTerminator()->getOperand(0));
}

static Value readFlag(ImplicitLocOpBuilder &b, Value flags, int64_t number) {
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(b, value);
  };
  Type i32 = b.getI32Type();
  Value offset = index(number), stride = index(1);
  Value flag = SliceOp::create(b, RankedTensorType::get({1}, i32), flags,
                               offset, stride, /*sizes=*/ValueRange());
  flag = ReshapeOp::create(b, RankedTensorType::get({}, i32), flag,
                           /*sizes=*/ValueRange());
  flag = ToIndexOp::create(b, b.getIndexType(), flag);
  return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, flag, index(0));
}

static void addSwitch(OutlinedLayer &outlined, int64_t number) {
  Operation *op = outlined.layer.op;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value flags = op->getParentOfType<func::FuncOp>().getArguments().back();
  auto branch =
      scf::IfOp::create(b, op->getResultTypes(), readFlag(b, flags, number),
                        /*withElseRegion=*/true);
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, outlined.buildInline(b));
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(b, b.clone(*op)->getResults());
  op->replaceAllUsesWith(branch);
  op->erase();
}

/// Narrows the functions of `module`, and forgets the layers that stay as they
/// are.
static LogicalResult narrowOutlined(ModuleOp module,
                                    std::vector<OutlinedLayer> &layers,
                                    const ToLinalgOptions &narrowing) {
  PassManager tidying(module.getContext());
  tidying.addPass(createCSEPass());
  if (failed(tidying.run(module)))
    return failure();
  DenseMap<Operation *, OperationFingerPrint> before;
  for (const OutlinedLayer &outlined : layers)
    before.try_emplace(outlined.function, outlined.function);

  ToLinalgOptions rounding;
  rounding.precision = narrowing.precision.getValue();
  rounding.weights = narrowing.weights.getValue();
  rounding.optimize = false;
  PassManager pm(module.getContext());
  buildNarrowingPipeline(pm, rounding);
  if (failed(pm.run(module)))
    return failure();
  std::erase_if(layers, [&](const OutlinedLayer &outlined) {
    return before.at(outlined.function) ==
           OperationFingerPrint(outlined.function);
  });
  return success();
}

FailureOr<std::vector<std::string>>
tfimp::addSwitches(ModuleCopy &copy, const ToLinalgOptions &narrowing) {
  ModuleOp module = copy.get();
  if (!module)
    return failure();
  module.getContext()->loadDialect<arith::ArithDialect, scf::SCFDialect>();
  FailureOr<SmallVector<Layer>> found = listLayers(module, narrowing.keepF32);
  if (failed(found))
    return failure();
  OwningOpRef<ModuleOp> scratch = ModuleOp::create(module.getLoc());
  std::vector<OutlinedLayer> layers;
  bool isInt8 = StringRef(narrowing.precision) == "int8";
  for (const Layer &layer : *found)
    if (isEntryPoint(layer.op->getParentOfType<func::FuncOp>()) &&
        !(isInt8 && layer.isFragile))
      layers.emplace_back(layer, *scratch, "layer" + Twine(layers.size()));
  if (failed(narrowOutlined(*scratch, layers, narrowing)))
    return failure();
  copy.borrowWeights();

  std::vector<std::string> nodes;
  llvm::StringMap<int64_t> numbers;
  for (const OutlinedLayer &outlined : layers)
    if (std::string node = getNodePath(outlined.layer.op->getLoc());
        numbers.try_emplace(node, nodes.size()).second)
      nodes.push_back(node);
  Builder b(module);
  auto type = RankedTensorType::get(std::ssize(nodes), b.getI32Type());
  DictionaryAttr name =
      b.getDictionaryAttr({{kNameAttr, b.getStringAttr("tfimp.flags")}});
  for (auto function : module.getOps<func::FuncOp>())
    if (isEntryPoint(function) &&
        failed(function.insertArgument(function.getNumArguments(), type, name,
                                       function.getLoc())))
      return failure();
  // A layer's result may be an operand of a later one.
  for (OutlinedLayer &outlined : llvm::reverse(layers))
    addSwitch(outlined, numbers.at(getNodePath(outlined.layer.op->getLoc())));
  return nodes;
}
