//===- IdentityPatterns.cpp - Ops that do nothing -------------------------===//

#include "Constants.h"
#include "Patterns.h"
#include "Sizes.h"
#include "TFImport/Dialect/Prim/ResultSizes.h"
#include "TFImport/Support/RuntimeFunctions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

// Each overload returns a value that equals the op's result, or null.

static bool isRightIdentity(BinaryKind kind, Value operand) {
  std::optional<double> value = matchUniform(operand);
  if (!value)
    return false;
  Type type = getType(operand).getElementType();
  switch (kind) {
  case BinaryKind::Add:
    // -0.0 + 0.0 is 0.0.
    return *value == 0 && (type.isInteger() || std::signbit(*value));
  case BinaryKind::Sub:
  case BinaryKind::Or:
  case BinaryKind::Xor:
    return *value == 0 && !std::signbit(*value);
  case BinaryKind::Mul:
  case BinaryKind::Div:
  case BinaryKind::Pow:
    return *value == 1;
  case BinaryKind::And:
    return *value == 1 && type.isInteger(1);
  // JAX's softmax takes the larger of -inf and a row's maximum.
  case BinaryKind::Max:
    return *value == -HUGE_VAL;
  case BinaryKind::Min:
    return *value == HUGE_VAL;
  default:
    return false;
  }
}

static Value findEqual(BinaryOp op) {
  using enum BinaryKind;
  if (isRightIdentity(op.getKind(), op.getRhs()))
    return op.getLhs();
  bool commutes =
      llvm::is_contained({Add, Mul, And, Or, Xor, Max, Min}, op.getKind());
  return commutes && isRightIdentity(op.getKind(), op.getLhs()) ? op.getRhs()
                                                                : Value();
}

static Value findEqual(SelectOp op) {
  if (op.getOnTrue() == op.getOnFalse())
    return op.getOnTrue();
  std::optional<double> condition = matchUniform(op.getCondition());
  if (!condition)
    return nullptr;
  return *condition != 0 ? op.getOnTrue() : op.getOnFalse();
}

static Value findEqual(ConvertOp op) { return op.getInput(); }

static Value findEqual(BitcastOp op) { return op.getInput(); }

static Value findEqual(ReduceOp op) { return op.getInput(); }

static Value findEqual(ConcatOp op) {
  return op.getInputs().size() == 1 ? op.getInputs().front() : nullptr;
}

static Value findEqual(TransposeOp op) {
  return llvm::is_sorted(op.getPermutation()) ? op.getInput() : nullptr;
}

/// An axis that is repeated has a static size of 1, so the types would differ.
static Value findEqual(BroadcastOp op) { return op.getInput(); }

static Value findEqual(ReshapeOp op) {
  // The number of elements settles one size.
  bool isSettled = op.getSizes().size() == 1 &&
                   !llvm::is_contained(op.getType().getShape(), 0);
  return isSettled || haveSameTypeAndSizes(op, op.getInput()) ? op.getInput()
                                                              : nullptr;
}

static Value findEqual(SliceOp op) {
  bool isWhole = llvm::all_of(op.getOffsets(), isZeroInteger) &&
                 llvm::all_of(op.getStrides(), isOneInteger) &&
                 haveSameTypeAndSizes(op, op.getInput());
  return isWhole ? op.getInput() : nullptr;
}

static Value findEqual(PadOp op) {
  bool isWhole = llvm::all_of(op.getOffsets(), isZeroInteger) &&
                 haveSameTypeAndSizes(op, op.getInput());
  return isWhole ? op.getInput() : nullptr;
}

/// Like the builder, this takes sizes to fit in 32 bits if a model says so.
static Value findEqual(ToIndexOp op) {
  auto source = op.getInput().getDefiningOp<FromIndicesOp>();
  Type type = getType(op.getInput()).getElementType();
  bool holdsSizes = type.isSignlessInteger(32) || type.isSignlessInteger(64);
  return source && holdsSizes ? source.getElements().front() : nullptr;
}

static Value findEqual(FromIndicesOp op) {
  if (op.getType().getRank() != 0)
    return nullptr;
  auto source = op.getElements().front().getDefiningOp<ToIndexOp>();
  return source ? source.getInput() : nullptr;
}

template <typename OpTy>
static LogicalResult removeIdentity(OpTy op, PatternRewriter &rewriter) {
  Value equal = findEqual(op);
  if (!equal || equal.getType() != op.getType())
    return failure();
  rewriter.replaceOp(op, equal);
  return success();
}

static LogicalResult removeCheck(CheckOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

static LogicalResult removeUnusedCall(CallOp op, PatternRewriter &rewriter) {
  if (!op->use_empty() || lookUpRuntimeFunction(op.getCallee())->hasEffects)
    return failure();
  rewriter.eraseOp(op);
  return success();
}

/// Asking for a size then keeps no tensor alive.
static LogicalResult resolveDim(DimOp op, PatternRewriter &rewriter) {
  int64_t size = op.getInput().getType().getDimSize(op.getAxis());
  if (ShapedType::isStatic(size)) {
    rewriter.replaceOpWithNewOp<arith::ConstantIndexOp>(op, size);
    return success();
  }
  auto result = dyn_cast<OpResult>(op.getInput());
  if (!result)
    return failure();
  Value sum;
  for (auto [operand, axis] : getSizeTerms(result, op.getAxis())) {
    Value term = operand->get();
    if (axis)
      term = DimOp::create(rewriter, op.getLoc(), term, *axis);
    sum = sum ? arith::AddIOp::create(rewriter, op.getLoc(), sum, term) : term;
  }
  if (!sum)
    return failure();
  rewriter.replaceOp(op, sum);
  return success();
}

/// Squares and cubes, as in GELU, need no logarithm.
static LogicalResult expandPower(BinaryOp op, PatternRewriter &rewriter) {
  if (op.getKind() != BinaryKind::Pow)
    return failure();
  std::optional<double> exponent = matchUniform(op.getRhs());
  if (exponent != 2 && exponent != 3)
    return failure();
  Value base = op.getLhs();
  Value factor = base;
  if (exponent == 3)
    factor = BinaryOp::create(rewriter, op.getLoc(), base.getType(),
                              BinaryKind::Mul, base, base);
  rewriter.replaceOpWithNewOp<BinaryOp>(op, op.getType(), BinaryKind::Mul,
                                        factor, base);
  return success();
}

template <typename... OpTys>
static void addIdentities(RewritePatternSet &patterns) {
  (patterns.add(removeIdentity<OpTys>, /*benefit=*/2), ...);
}

void prim::populateIdentityPatterns(RewritePatternSet &patterns) {
  addIdentities<BinaryOp, SelectOp, ConvertOp, BitcastOp, ReduceOp, ConcatOp,
                TransposeOp, BroadcastOp, ReshapeOp, SliceOp, PadOp, ToIndexOp,
                FromIndicesOp>(patterns);
  patterns.add(removeCheck)
      .add(removeUnusedCall)
      .add(resolveDim)
      .add(expandPower);
}
