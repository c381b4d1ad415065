//===- TFImpToPrim.cpp - Replaces tfimp ops by their expansions -----------===//

#include "EntryPoints.h"
#include "Handles/Cells.h"
#include "Handles/VariableTable.h"
#include "Saving.h"

#include "TFImport/Conversion/TFImpToPrim/Passes.h"
#include "TFImport/Dialect/Prim/PrimOps.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/Ops/Iterators.h"
#include "TFImport/Support/Annotations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_TFIMPTOPRIMPASS
#include "TFImport/Conversion/TFImpToPrim/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static bool isOnlyDeclared(Operation &op) {
  const OpSchema *schema = getSchema(&op);
  return schema && !schema->executable;
}

/// Whether `op` does not run, or only takes elements from what does not.
static bool isCutOff(Operation &op) {
  if (!isa<MakeIteratorOp, IteratorGetNextOp, DatasetToSingleElementOp>(op))
    return isOnlyDeclared(op);
  Operation *source = op.getOperands().back().getDefiningOp();
  return source && isOnlyDeclared(*source);
}

/// An input pipeline that was cut off is there only to be checked.
static LogicalResult checkAndDropDeclaredOps(func::FuncOp function,
                                             const VariableTable &variables) {
  if (llvm::none_of(function.front(), isOnlyDeclared))
    return success();
  if (failed(inferShapes(function, variables)))
    return failure();
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(function.front())))
    if (op.use_empty() && (isCutOff(op) || isOpTriviallyDead(&op)))
      op.erase();
  return success();
}

/// Says what can be done about a size that `function` finds only at run time.
static std::string adviseOnSizes(func::FuncOp function) {
  SmallVector<std::string> names;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (auto shaped = dyn_cast<ShapedType>(type);
        shaped && !shaped.hasStaticShape()) {
      auto name = function.getArgAttrOfType<StringAttr>(index, kNameAttr);
      names.push_back("'" + (name ? name.str() : "arg" + llvm::utostr(index)) +
                      "'");
    }
  if (names.empty())
    return "; it depends on values, not on the inputs' sizes, so fix it in the "
           "model with tf.ensure_shape, or feed that operand with --input";
  return "; if it follows from the unknown sizes of " +
         llvm::join(names, ", ") + ", give those with --input";
}

static LogicalResult reportObstacles(ArrayRef<BuildError> obstacles,
                                     func::FuncOp function) {
  if (obstacles.empty())
    return success();
  auto explain = [&](const BuildError &obstacle) {
    bool needsSize =
        obstacle.message.ends_with("that size is known only at run time");
    return obstacle.message + (needsSize ? adviseOnSizes(function) : "");
  };
  InFlightDiagnostic error =
      emitError(obstacles.front().loc, explain(obstacles.front()));
  // A loop's body may have been expanded several times.
  DenseSet<Location> reported = {obstacles.front().loc};
  for (const BuildError &obstacle : obstacles)
    if (reported.insert(obstacle.loc).second)
      error.attachNote(obstacle.loc) << explain(obstacle);
  return error;
}

/// Gives hand-written entry points the attributes that imported ones have.
static void annotateInterface(func::FuncOp function) {
  Builder builder(function.getContext());
  auto annotate = [&](DictionaryAttr attrs, const Twine &name, Type type) {
    NamedAttrList list(attrs);
    if (!list.get(kNameAttr))
      list.set(kNameAttr, builder.getStringAttr(name));
    if (!list.get(kDataTypeAttr))
      list.set(kDataTypeAttr, builder.getStringAttr(
                                  getDataTypeName(getElementTypeOrSelf(type))));
    return list.getDictionary(builder.getContext());
  };
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
    function.setArgAttrs(
        i, annotate(function.getArgAttrDict(i), "arg" + Twine(i), type));
  for (auto [i, type] : llvm::enumerate(function.getResultTypes()))
    function.setResultAttrs(
        i, annotate(function.getResultAttrDict(i), "result" + Twine(i), type));
}

/// The `prim.state` ops of the module, by name.
using StateOps = llvm::StringMap<StateOp>;

static void declareState(const StateSpec &state, func::FuncOp user,
                         StateOps &declared) {
  StateOp &op = declared[state.name];
  if (op)
    return;
  OpBuilder builder(user);
  auto strings = dyn_cast_if_present<DenseStringElementsAttr>(state.initial);
  op =
      StateOp::create(builder, user.getLoc(), state.name, state.getStoredType(),
                      strings ? nullptr : state.initial);
  if (state.attrs)
    op->setDiscardableAttrs(state.attrs);
  if (strings)
    setInitialStrings(op, strings);
  op->setAttr(kDataTypeAttr, builder.getStringAttr(
                                 getDataTypeName(state.type.getElementType())));
}

static LogicalResult convertEntryPoint(func::FuncOp function,
                                       const VariableTable &variables,
                                       bool carryRows, StateOps &states) {
  if (failed(checkAndDropDeclaredOps(function, variables)))
    return failure();
  Region expanded;
  Block &body = expanded.emplaceBlock();
  Expander b(&body, function, variables);
  if (carryRows)
    b.getCells().allowCarriedPatches();
  FailureOr<Bindings> results = expandEntryPoint(b, function, body);
  if (failed(results) || failed(reportObstacles(b.getObstacles(), function)))
    return failure();

  Operation *terminator = function.front().getTerminator();
  SmallVector<Value> values;
  for (auto [result, source] :
       llvm::zip_equal(*results, terminator->getOperands())) {
    b.setLoc(source.getLoc());
    values.push_back(b.getValue(result.read(b)));
  }
  b.setLoc(function.getLoc());
  for (const StateSpec &state : b.getCells().writeBack())
    declareState(state, function, states);
  if (std::optional<BuildError> error = b.takeError())
    return emitError(error->loc, error->message);
  func::ReturnOp::create(b.getOpBuilder(), terminator->getLoc(), values);

  annotateInterface(function);
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     ValueRange(values).getTypes()));
  function.getBody().takeBody(expanded);
  return success();
}

template <typename DialectT>
static bool contains(ModuleOp module) {
  WalkResult result = module.walk([](Operation *op) {
    return isa_and_present<DialectT>(op->getDialect()) ? WalkResult::interrupt()
                                                       : WalkResult::advance();
  });
  return result.wasInterrupted();
}

namespace {
struct TFImpToPrimPass : tfimp::impl::TFImpToPrimPassBase<TFImpToPrimPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    // --tfimp-to-linalg also goes on from the result of this pass.
    if (contains<prim::PrimDialect>(module) && !contains<TFImpDialect>(module))
      return markAllAnalysesPreserved();

    VariableTable variables(module);
    if (failed(variables.keepMarked(module)))
      return signalPassFailure();
    for (const std::string &pattern : keepVariables)
      if (failed(variables.keep(pattern)))
        return signalPassFailure();
    StateOps states;
    for (func::FuncOp function : getEntryPoints(module))
      if (failed(convertEntryPoint(function, variables, carryRows, states)))
        return signalPassFailure();
    lowerCheckpoint(module);

    // What the entry points needed of the rest is now part of them.
    for (Operation &op : llvm::make_early_inc_range(module.getOps())) {
      auto function = dyn_cast<func::FuncOp>(op);
      if (function ? !function.isPublic()
                   : isa_and_present<TFImpDialect>(op.getDialect()))
        op.erase();
    }
  }
};
} // namespace
