//===- Differentiate.cpp - Reverse-mode automatic differentiation ---------===//

#include "../../Canonicalize/Sizes.h"
#include "Models.h"

#include "TFImport/Dialect/Prim/GradientOps.h"
#include "TFImport/Dialect/Prim/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tfimp::prim {
#define GEN_PASS_DEF_DIFFERENTIATEPASS
#include "TFImport/Dialect/Prim/Transforms/Passes.h.inc"
} // namespace mlir::tfimp::prim

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

#include "TFImport/Dialect/Prim/Transforms/Differentiable.cpp.inc"

//===----------------------------------------------------------------------===//
// ReverseSweep
//===----------------------------------------------------------------------===//

void ReverseSweep::run(llvm::iterator_range<Block::iterator> ops) {
  Location outer = builder.getLoc();
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(llvm::reverse(ops)))) {
    if (builder.hasFailed())
      break;
    if (llvm::none_of(op->getResults(),
                      [&](Value result) { return hasGradient(result); }))
      continue;
    builder.setLoc(op->getLoc());
    if (auto differentiable = dyn_cast<DifferentiableOpInterface>(op))
      differentiable.backpropagate(*this);
    else
      builder.unsupported("this op has no gradient; to treat its result as a "
                          "constant, pass it through a StopGradient");
  }
  builder.setLoc(outer);
}

Shape ReverseSweep::getShape(Value tensor) {
  Shape shape = toShape(getType(tensor).getShape());
  SmallVector<Value> values = buildDynamicSizes(builder.getOpBuilder(), tensor);
  ArrayRef<Value> rest = values;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (!getType(tensor).isDynamicDim(axis))
      continue;
    Value value = rest.consume_front();
    std::pair<Value, int64_t> source(value, -1);
    if (auto dim = value.getDefiningOp<DimOp>())
      source = {dim.getInput(), dim.getAxis()};
    auto [known, isNew] = sizes.try_emplace(source);
    if (isNew)
      known->second = builder.wrapIndex(value, 0, kMaxSize);
    size = known->second;
  }
  return shape;
}

/// Sees through enough arithmetic to tell a stride that is 0 or 1.
Dim ReverseSweep::getIndex(Value value) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return *constant;
  if (auto known = indices.find(value); known != indices.end())
    return known->second;
  Dim index;
  auto cast = value.getDefiningOp<arith::IndexCastUIOp>();
  if (cast && cast.getIn().getType().isInteger(1)) {
    index = builder.wrapIndex(value, 0, 1);
  } else if (auto sum = value.getDefiningOp<arith::AddIOp>()) {
    Shape terms = getIndices(sum.getOperands());
    index = terms[0] + terms[1];
  } else if (auto scaled = value.getDefiningOp<arith::MulIOp>()) {
    index = product(getIndices(scaled.getOperands()));
  } else {
    index = builder.wrapIndex(value);
  }
  return indices[value] = index;
}

Shape ReverseSweep::getIndices(ValueRange values) {
  return llvm::map_to_vector<4>(values,
                                [&](Value value) { return getIndex(value); });
}

Tensor ReverseSweep::getGradient(Value value) {
  if (hasGradient(value))
    return gradients.at(value);
  return builder.zeros(getShape(value), getElementTypeOrSelf(value));
}

void ReverseSweep::setGradient(Value value, Tensor gradient) {
  gradients[value] = withShape(gradient, getShape(value));
}

void ReverseSweep::accumulate(Value value, function_ref<Tensor()> build) {
  if (!isActive(value))
    return;
  Tensor term = withShape(build(), getShape(value));
  gradients[value] = hasGradient(value) ? getGradient(value) + term : term;
}

void ReverseSweep::accumulate(Value value, Value gradient) {
  accumulate(value, [&] {
    Tensor term = builder.wrap(gradient, getShape(value));
    // A forward branch or loop may yet be replaced, which only ops follow.
    if (!isa_and_present<RegionBranchOpInterface>(gradient.getDefiningOp()))
      return term;
    return builder.create<ReshapeOp>(term.type(), term.shape(), term,
                                     builder.getDynamicSizes(term.shape()));
  });
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

static bool canHaveGradient(Value value) {
  return isa<RankedTensorType>(value.getType()) &&
         isa<FloatType, ComplexType>(getElementTypeOrSelf(value));
}

/// Returns the values in `block`, at any depth, that `value` depends on.
static SmallVector<Value> getSources(Value value, Block *block) {
  Operation *op = isa<OpResult>(value) ? value.getDefiningOp()
                                       : value.getParentBlock()->getParentOp();
  if (!block->findAncestorOpInBlock(*op))
    return {};
  if (auto differentiable = dyn_cast<DifferentiableOpInterface>(op))
    return differentiable.getGradientSources(value);
  // Any of these may be what the value comes from.
  SmallVector<Value> sources;
  op->walk([&](Operation *nested) {
    llvm::append_range(sources, nested->getOperands());
  });
  return sources;
}

/// Returns the values that lie on a path from an input of `op` to its output.
static DenseSet<Value> findActiveValues(GradientOp op) {
  DenseMap<Value, SmallVector<Value, 1>> dependents = {{op.getOutput(), {}}};
  for (SmallVector<Value> worklist = {op.getOutput()}; !worklist.empty();) {
    Value value = worklist.pop_back_val();
    for (Value source : getSources(value, op->getBlock())) {
      if (!canHaveGradient(source))
        continue;
      auto [entry, isNew] = dependents.try_emplace(source);
      entry->second.push_back(value);
      if (isNew)
        worklist.push_back(source);
    }
  }
  DenseSet<Value> active;
  for (SmallVector<Value> worklist = op.getInputs(); !worklist.empty();) {
    auto entry = dependents.find(worklist.pop_back_val());
    if (entry != dependents.end() && active.insert(entry->first).second)
      worklist.append(entry->second);
  }
  return active;
}

static LogicalResult differentiate(GradientOp op, func::FuncOp function) {
  Block *block = op->getBlock();
  for (Value input : op.getInputs())
    if (!input.getDefiningOp<WatchOp>() || input.getParentBlock() != block)
      return emitError(op.getLoc(), "a gradient is taken for a value that is "
                                    "not watched in the same block");
  if (!canHaveGradient(op.getOutput()) ||
      !llvm::all_of(op.getInputs(), canHaveGradient))
    return emitError(op.getLoc(),
                     "only floats and complex numbers have gradients");

  TensorBuilder builder(&function.front(), op.getLoc());
  builder.getOpBuilder().setInsertionPoint(op);
  DenseSet<Value> active = findActiveValues(op);
  ReverseSweep sweep(builder, active);
  sweep.accumulate(op.getOutput(), op.getSeed());
  sweep.run({block->begin(), op->getIterator()});
  SmallVector<Value> gradients;
  for (Value input : op.getInputs())
    gradients.push_back(builder.getValue(sweep.getGradient(input)));
  if (std::optional<BuildError> error = builder.takeError()) {
    InFlightDiagnostic diagnostic = emitError(error->loc, error->message);
    diagnostic.attachNote(op.getLoc()) << "this gradient passes through it";
    return diagnostic;
  }
  op->replaceAllUsesWith(gradients);
  op.erase();
  return success();
}

/// Also erases the backward code that turned out not to be needed.
static void removeMarkers(func::FuncOp function) {
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<WatchOp, CustomGradientOp, NoGradientOp>(op))
      op->replaceAllUsesWith(op->getOperands().take_front(op->getNumResults()));
    if (isOpTriviallyDead(op))
      op->erase();
  });
}

namespace {
struct DifferentiatePass
    : prim::impl::DifferentiatePassBase<DifferentiatePass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      // In this order, a gradient sees the code of those that it depends on.
      SmallVector<GradientOp> ops;
      function.walk([&](GradientOp op) { ops.push_back(op); });
      for (GradientOp op : ops)
        if (failed(differentiate(op, function)))
          return signalPassFailure();
      removeMarkers(function);
    }
  }
};
} // namespace

void prim::registerGradientModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, PrimDialect *) {
    attachPrimitiveGradients(*context);
  });
  registry.addExtension(+[](MLIRContext *context, scf::SCFDialect *) {
    attachControlFlowGradients(*context);
  });
}
