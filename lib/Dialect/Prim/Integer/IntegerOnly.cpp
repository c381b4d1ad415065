//===- IntegerOnly.cpp - The passes that replace floats by integers -------===//
//
// This file deals with what holds tensors: arguments, results, variables, loops
// and branches. Each gets an encoding that is fixed beforehand.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "Quantizers.h"

#include "TFImport/Dialect/Prim/Integer/Passes.h"
#include "TFImport/Dialect/Prim/Transforms/Passes.h"
#include "TFImport/Support/Annotations.h"
#include "TFImport/Support/IntegerOnly.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::tfimp::prim {
#define GEN_PASS_DEF_MARKFLOATSPASS
#define GEN_PASS_DEF_INTEGERONLYPASS
#include "TFImport/Dialect/Prim/Integer/Passes.h.inc"
} // namespace mlir::tfimp::prim

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

namespace {
class Converter {
public:
  Converter(ModuleOp module, const Measurements &measurements,
            const Widths &widths)
      : module(module), measurements(measurements), widths(widths),
        lowering(module, measurements, widths), types(module.getContext()) {}

  LogicalResult run();

private:
  Encoding chooseForKeeping(ArrayRef<Value> tensors, Interval range = {});
  Encoding chooseForInput(Value argument);
  Encoding chooseForOutput(Value result);
  void carry(ArrayRef<Value> holders, ArrayRef<OpOperand *> sources);
  void carryThrough(Operation *op);
  void convertState(StateOp state);
  void convertBlock(Block &block);
  void convertFunction(func::FuncOp function);

  ModuleOp module;
  const Measurements &measurements;
  const Widths &widths;
  Lowering lowering;
  Builder types;
  /// The operands whose encodings are fixed.
  DenseMap<OpOperand *, Encoding> targets;
  DenseSet<Operation *> stateReads;
};
} // namespace

static StringAttr getDataTypeAttr(Type storage) {
  return StringAttr::get(storage.getContext(),
                         (storage.isUnsignedInteger() ? "uint" : "int") +
                             Twine(storage.getIntOrFloatBitWidth()));
}

//===----------------------------------------------------------------------===//
// Loops, branches and variables
//===----------------------------------------------------------------------===//

/// Errors add up in what is kept, so it gets words unless it is large.
Encoding Converter::chooseForKeeping(ArrayRef<Value> tensors, Interval range) {
  constexpr int64_t kMostWords = 4096;
  RankedTensorType type = getType(tensors.front());
  const Measurement *first = measurements.find(tensors.front());
  bool isLarge = type.hasStaticShape() && type.getNumElements() > kMostWords;
  Width width =
      isLarge && !(first && first->isWhole) ? Width::Half : Width::Word;
  bool isReached = false;
  for (Value tensor : tensors) {
    const Measurement *found = measurements.find(tensor);
    if (found || isConstant(tensor))
      range = range.join(found ? found->expect(getHeadroom(width))
                               : lowering.expect(tensor, 1));
    isReached |= found != nullptr;
  }
  if (!isReached || range.getPeak() == 0)
    range = range.join(lowering.expect(tensors.front(), getHeadroom(width)));
  return Encoding::cover(module.getContext(), width, range);
}

void Converter::carry(ArrayRef<Value> holders, ArrayRef<OpOperand *> sources) {
  if (!holdsFloats(holders.front()))
    return;
  Encoding encoding = chooseForKeeping(holders);
  for (Value holder : holders)
    lowering.retype(holder, encoding);
  for (OpOperand *source : sources)
    targets.try_emplace(source, encoding);
}

void Converter::carryThrough(Operation *op) {
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    for (auto [argument, first, next] :
         llvm::zip_equal(loop.getBeforeArguments(), loop.getInitsMutable(),
                         loop.getYieldOp()->getOpOperands()))
      carry(argument, {&first, &next});
    for (auto [result, argument, source] :
         llvm::zip_equal(loop.getResults(), loop.getAfterArguments(),
                         loop.getConditionOp().getArgsMutable()))
      carry({result, argument}, &source);
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    for (auto [result, argument, first, next] : llvm::zip_equal(
             loop.getResults(), loop.getRegionIterArgs(),
             loop.getInitArgsMutable(), *loop.getYieldedValuesMutable()))
      carry({result, argument}, {&first, &next});
  } else if (isa<scf::IfOp, scf::IndexSwitchOp>(op)) {
    for (OpResult result : op->getResults())
      carry(result, llvm::map_to_vector(op->getRegions(), [&](Region &region) {
              return &region.front().getTerminator()->getOpOperand(
                  result.getResultNumber());
            }));
  }
}

void Converter::convertState(StateOp state) {
  auto type = cast<RankedTensorType>(state.getType());
  if (!isa<FloatType>(type.getElementType()))
    return;
  SmallVector<Value> reads, values;
  SmallVector<OpOperand *> writes;
  module.walk([&](Operation *op) {
    if (auto read = dyn_cast<ReadStateOp>(op);
        read && read.getName() == state.getName())
      reads.push_back(values.emplace_back(read));
    if (auto write = dyn_cast<WriteStateOp>(op);
        write && write.getName() == state.getName()) {
      writes.push_back(&write.getValueMutable());
      values.push_back(write.getValue());
    }
  });
  // A tensor that is only saved is data, and no code.
  if (values.empty())
    return;
  if (writes.empty())
    return lowering.refuse(
        state.getLoc(),
        "--integer-only cannot take new values for the "
        "variable '" +
            state.getName() +
            "', whose scale must be fixed; give it a value with --checkpoint");
  Folded initial = state.getInitialValue()
                       ? Literal::fromAttr(*state.getInitialValue())
                       : std::nullopt;
  Encoding encoding =
      chooseForKeeping(values, initial ? findRange(*initial) : Interval());
  for (Value read : reads) {
    lowering.retype(read, encoding);
    stateReads.insert(read.getDefiningOp());
  }
  for (OpOperand *write : writes)
    targets.try_emplace(write, encoding);
  state.setType(type.clone(encoding.storage));
  state->setAttr(kDataTypeAttr, getDataTypeAttr(encoding.storage));
  if (!initial)
    return;
  auto integers = llvm::map_to_vector(
      getFloats(*initial), [&](double real) { return encoding.encode(real); });
  Literal packed =
      packIntegers(encoding.storage, initial->getShape(), integers);
  state.setInitialValueAttr(expand(packed, initial->getShape()).toAttr());
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

Encoding Converter::chooseForInput(Value argument) {
  Width width = widths.getOfInput(argument);
  Interval range =
      lowering.expect(argument, width == Width::Byte ? 1 : getHeadroom(width));
  Encoding encoding = Encoding::cover(module.getContext(), width, range);
  // A word of the caller's has no bits to spare.
  if (width == Width::Word)
    encoding = {encoding.storage, encoding.scale * kWordLimit / 0x1p31, 0,
                INT32_MIN, INT32_MAX};
  const Measurement *seen = measurements.find(argument);
  // Whole numbers, such as pixels and ids, stay exact.
  if (seen && seen->isWhole && width != Width::Byte) {
    if (seen->range.getPeak() <= INT32_MAX)
      encoding.scale = std::min(encoding.scale, 1.0);
  } else if (seen && seen->isWhole && encoding.scale <= 1) {
    encoding.scale = float(1 / std::floor(1 / encoding.scale + 1e-4));
    encoding.zero = INT8_MIN - std::llround(range.low / encoding.scale);
  }
  return encoding;
}

Encoding Converter::chooseForOutput(Value result) {
  std::optional<Encoding> own = lowering.findEncoding(result);
  if (own && !own->storage.isInteger(32) && std::isnormal(float(own->scale)))
    return *own;
  const Measurement *seen = measurements.find(result);
  Interval range = lowering.getRange(result, getHeadroom(Width::Half));
  bool needsWords = seen && seen->isWhole && range.getPeak() > INT16_MAX;
  return Encoding::cover(module.getContext(),
                         needsWords ? Width::Word : Width::Half, range);
}

/// Returns the attributes of an argument or a result.
static DictionaryAttr describe(DictionaryAttr old, const Encoding &encoding) {
  Builder types(encoding.storage.getContext());
  NamedAttrList attrs(old);
  attrs.set(kDataTypeAttr, getDataTypeAttr(encoding.storage));
  attrs.set(kQuantizationAttr,
            types.getDictionaryAttr(
                {{"scale", types.getF32FloatAttr(float(encoding.scale))},
                 {"zero_point", types.getI32IntegerAttr(encoding.zero)}}));
  return attrs.getDictionary(types.getContext());
}

void Converter::convertBlock(Block &block) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (lowering.hasFailed())
      return;
    if (lowering.isPlaceholder(op) || stateReads.contains(op) ||
        isa<func::ReturnOp>(op))
      continue;
    carryThrough(op);
    for (OpOperand &operand : op->getOpOperands())
      if (auto target = targets.find(&operand); target != targets.end())
        lowering.pass(operand, target->second);
    if (op->getNumRegions() == 0)
      lowering.visit(op);
    for (Region &region : op->getRegions())
      for (Block &inner : region)
        convertBlock(inner);
  }
}

void Converter::convertFunction(func::FuncOp function) {
  SmallVector<Type> inputs(function.front().getArgumentTypes());
  for (auto [index, argument] : llvm::enumerate(function.getArguments())) {
    if (isa<ComplexType>(getElementTypeOrSelf(argument)))
      return lowering.refuse(argument.getLoc(),
                             "--integer-only cannot take complex numbers; cut "
                             "the graph after this input with --input");
    if (!holdsFloats(argument))
      continue;
    Encoding encoding = chooseForInput(argument);
    lowering.retype(argument, encoding);
    inputs[index] = getType(argument).clone(encoding.storage);
    function.setArgAttrs(index,
                         describe(function.getArgAttrDict(index), encoding));
  }
  convertBlock(function.front());
  if (lowering.hasFailed())
    return;
  Operation *end = function.front().getTerminator();
  for (auto [index, result] : llvm::enumerate(end->getOpOperands())) {
    if (!holdsFloats(result.get()))
      continue;
    Encoding encoding = chooseForOutput(result.get());
    lowering.pass(result, encoding);
    function.setResultAttrs(
        index, describe(function.getResultAttrDict(index), encoding));
  }
  function.setType(types.getFunctionType(inputs, end->getOperandTypes()));
}

LogicalResult Converter::run() {
  for (StateOp state : module.getOps<StateOp>())
    convertState(state);
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (!function.isExternal() && !lowering.hasFailed())
      convertFunction(function);
  if (lowering.hasFailed())
    return failure();
  lowering.finish();
  module->setAttr(kIntegerOnlyAttr, types.getUnitAttr());
  return success();
}

//===----------------------------------------------------------------------===//
// Passes
//===----------------------------------------------------------------------===//

/// Some ops take another path for a tensor with an infinity or NaN, which no
/// sample would reach. Returns whether there was such a test.
static bool foldFinitenessTests(ModuleOp module) {
  bool hasFolded = false;
  auto fold = [&](Value test, bool answer) {
    test.replaceAllUsesWith(NarrowBuilder::after(test).constant(
        getScalar(getElementTypeOrSelf(test), int64_t(answer))));
    hasFolded = true;
  };
  module.walk([&](CompareOp op) {
    if (op.getPredicate() == Predicate::LT && op.getType().getRank() == 0 &&
        matchUniform(op.getRhs()) >= kHugeNumber)
      fold(op, true);
  });
  module.walk([&](ReduceOp op) {
    auto test = op.getInput().getDefiningOp<CompareOp>();
    if (test && test.getPredicate() == Predicate::NE &&
        test.getLhs() == test.getRhs() && op.getCombiner() == Combiner::Max &&
        op.getType().getRank() == 0)
      fold(op, false);
  });
  return hasFolded;
}

/// Makes constants of the variables that are never written, as those that Keras
/// only assigns their own value. Returns whether there was one.
static bool freezeVariables(ModuleOp module) {
  llvm::StringMap<StateOp> frozen;
  for (StateOp state : module.getOps<StateOp>())
    if (state.getInitialValue() && !state->hasAttr(kSavedKeyAttr) &&
        isa<FloatType>(getElementTypeOrSelf(state.getType())) &&
        state.getInitialValue()->getType() == state.getType())
      frozen[state.getName()] = state;
  module.walk([&](WriteStateOp op) { frozen.erase(op.getName()); });
  SetVector<Operation *> replaced;
  module.walk([&](ReadStateOp op) {
    StateOp state = frozen.lookup(op.getName());
    if (!state || op.getType() != state.getType())
      return;
    replaced.insert(state);
    IRRewriter(op).replaceOpWithNewOp<ConstantOp>(op, *state.getInitialValue());
  });
  for (Operation *state : replaced)
    state->erase();
  return !replaced.empty();
}

static void inlineKnownBranch(scf::IfOp op) {
  APInt condition;
  if (!matchPattern(op.getCondition(), m_ConstantInt(&condition)) ||
      op.getElseRegion().empty())
    return;
  Block *taken = condition.isZero() ? op.elseBlock() : op.thenBlock();
  Operation *end = taken->getTerminator();
  IRRewriter rewriter(op);
  rewriter.inlineBlockBefore(taken, op);
  rewriter.replaceOp(op, end->getOperands());
  rewriter.eraseOp(end);
}

static void mark(Value tensor) {
  if (!isa<RankedTensorType>(tensor.getType()) || !holdsFloats(tensor) ||
      isConstant(tensor))
    return;
  auto b = NarrowBuilder::after(tensor);
  Value copy = b.convert(tensor, b.getF32Type());
  RangeOp::create(b, TypeRange(copy.getType()), ValueRange(copy),
                  ArrayRef<NamedAttribute>());
}

namespace {
struct MarkFloatsPass : prim::impl::MarkFloatsPassBase<MarkFloatsPass> {
  void runOnOperation() override {
    OpPassManager simplify(ModuleOp::getOperationName());
    simplify.addPass(createSimplifyPass());
    bool hasFrozen = freezeVariables(getOperation());
    if ((foldFinitenessTests(getOperation()) || hasFrozen) &&
        failed(runPipeline(simplify, getOperation())))
      return signalPassFailure();
    getOperation().walk(inlineKnownBranch);
    eraseDeadOps(getOperation());
    SmallVector<Value> tensors;
    getOperation().walk([&](Block *block) {
      llvm::append_range(tensors, block->getArguments());
      for (Operation &op : *block)
        llvm::append_range(tensors, op.getResults());
    });
    llvm::for_each(tensors, mark);
  }
};

struct IntegerOnlyPass : prim::impl::IntegerOnlyPassBase<IntegerOnlyPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<KeptNodes> wide =
        KeptNodes::find(module, int16, "to give 16 bits");
    if (failed(wide))
      return signalPassFailure();
    Measurements measurements(module);
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      for (BlockArgument argument : function.getArguments())
        if (std::optional<Encoding> encoding = bypassQuantizer(argument))
          function.setArgAttrs(
              argument.getArgNumber(),
              describe(function.getArgAttrDict(argument.getArgNumber()),
                       *encoding));
    measurements.eraseDeadOps(module);
    Widths widths(module, measurements, *wide, noise);
    if (failed(Converter(module, measurements, widths).run()))
      signalPassFailure();
  }
};
} // namespace
