//===- FunctionPatterns.cpp - Functions that a model spells out -----------===//
//
// JAX exports some functions as their formulas. The primitive is as accurate
// and shorter, and the passes for narrow types know it.
//
//===----------------------------------------------------------------------===//

#include "Formula.h"
#include "Patterns.h"
#include "TFImport/Dialect/Prim/PrimOps.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// For Horner's scheme, from the highest power.
static Formula isPolynomial(const Formula &x, ArrayRef<float> coefficients) {
  Formula sum = isNumber(coefficients.front());
  for (float next : coefficients.drop_front())
    sum = isBinary(BinaryKind::Add, isBinary(BinaryKind::Mul, sum, x),
                   isNumber(next));
  return sum;
}

static LogicalResult replaceWith(UnaryKind kind, Value x, Operation *op,
                                 PatternRewriter &rewriter) {
  Type type = op->getResult(0).getType();
  if (x.getType() != type || !getElementTypeOrSelf(type).isF32())
    return failure();
  rewriter.replaceOpWithNewOp<UnaryOp>(op, type, kind, x);
  return success();
}

/// `1 / (1 + exp(-x))`
static LogicalResult recognizeLogistic(BinaryOp op, PatternRewriter &rewriter) {
  if (op.getKind() != BinaryKind::Div)
    return failure();
  Value x;
  Formula power = isUnary(UnaryKind::Exp, isUnary(UnaryKind::Neg, capture(x)));
  Formula sum = isBinary(BinaryKind::Add, isNumber(1), power);
  if (!isBinary(BinaryKind::Div, isNumber(1), sum)(op))
    return failure();
  return replaceWith(UnaryKind::Logistic, x, op, rewriter);
}

/// The approximation of `erfc` from Cephes, which the exact GELU has.
static LogicalResult recognizeErfc(SelectOp op, PatternRewriter &rewriter) {
  static constexpr float kBelowOne[] = {
      7.85386146e-5F, -8.0101937e-4F, 0.00518832775F, -0.0268538129F,
      0.112835854F,   -0.37612626F,   1.12837911F};
  static constexpr float kBelowTwo[] = {
      2.326820e-02F, -0.138703942F, 0.368742466F,  -0.582473278F, 0.621000468F,
      -0.494451523F, 3.404880e-01F, -0.274112701F, 0.563825965F};
  static constexpr float kBeyond[] = {-10.477664F,   12.9772F,     -7.49551868F,
                                      2.92101908F,   -1.01526523F, 0.42184633F,
                                      -0.282076746F, 0.564189494F};
  constexpr float kLowestExponent = -88.7228394F;

  auto test = op.getCondition().getDefiningOp<CompareOp>();
  auto abs = test ? test.getLhs().getDefiningOp<UnaryOp>() : nullptr;
  if (!abs || abs.getKind() != UnaryKind::Abs || !isNumber(1)(test.getRhs()))
    return failure();

  using enum BinaryKind;
  Formula x = is(abs.getInput()), size = isUnary(UnaryKind::Abs, x);
  Formula square = isBinary(Mul, x, x);
  Formula erf = isBinary(Mul, x, isPolynomial(square, kBelowOne));

  Formula exponent = isUnary(UnaryKind::Neg, square);
  Formula inverse = isBinary(Div, isNumber(1), square);
  Formula decay = isBinary(Mul, isUnary(UnaryKind::Exp, exponent),
                           isBinary(Div, isNumber(1), size));
  Formula factor = isChoice(size, 2, isPolynomial(inverse, kBelowTwo),
                            isPolynomial(inverse, kBeyond));
  Formula tail = isChoice(exponent, kLowestExponent, isNumber(0),
                          isBinary(Mul, decay, factor));

  Formula erfc =
      isChoice(size, 1, isBinary(Sub, isNumber(1), erf),
               isChoice(x, 0, isBinary(Sub, isNumber(2), tail), tail));
  if (!erfc(op))
    return failure();
  return replaceWith(UnaryKind::Erfc, abs.getInput(), op, rewriter);
}

/// Returns what `tensor` is spread from, perhaps by way of `f32`, and adds the
/// ops on the way to `ops`.
static Value skipSpreading(Value tensor, Type half,
                           SmallVector<Operation *> &ops) {
  while (isa_and_present<BroadcastOp, ReshapeOp, ConvertOp>(
      tensor.getDefiningOp())) {
    Value input = tensor.getDefiningOp()->getOperand(0);
    Type type = getElementTypeOrSelf(input);
    if (type != half && !type.isF32())
      break;
    ops.push_back(tensor.getDefiningOp());
    tensor = input;
  }
  return tensor;
}

/// JAX rounds each step of a softmax of 16-bit floats. In `f32`, as TensorFlow
/// has it, it is more accurate and can be part of an attention.
static LogicalResult widenSoftmax(BinaryOp op, PatternRewriter &rewriter) {
  Type half = op.getType().getElementType();
  auto power = op.getLhs().getDefiningOp<UnaryOp>();
  if (op.getKind() != BinaryKind::Div ||
      !isa<Float16Type, BFloat16Type>(half) || !power ||
      power.getKind() != UnaryKind::Exp)
    return failure();
  auto shifted = power.getInput().getDefiningOp<BinaryOp>();
  if (!shifted || shifted.getKind() != BinaryKind::Sub)
    return failure();

  // From the last op to the first.
  SmallVector<Operation *> ops = {op};
  auto isReduced = [&](Value spread, Combiner combiner, Value terms) {
    auto reduce = skipSpreading(spread, half, ops).getDefiningOp<ReduceOp>();
    ops.push_back(reduce);
    return reduce && reduce.getCombiner() == combiner &&
           (reduce.getInput() == terms ||
            skipSpreading(reduce.getInput(), half, ops) == terms);
  };
  Value logits = shifted.getLhs();
  if (!isReduced(op.getRhs(), Combiner::Add, power))
    return failure();
  ops.append({power, shifted});
  if (!isReduced(shifted.getRhs(), Combiner::Max, logits))
    return failure();

  auto widen = [&](Value tensor) {
    return cast<RankedTensorType>(tensor.getType())
        .clone(rewriter.getF32Type());
  };
  IRMapping mapping;
  mapping.map(logits,
              ConvertOp::create(rewriter, op.getLoc(), widen(logits), logits));
  for (Operation *step : llvm::reverse(ops)) {
    Value wide = rewriter.clone(*step, mapping)->getResult(0);
    wide.setType(widen(wide));
  }
  rewriter.replaceOpWithNewOp<ConvertOp>(op, op.getType(),
                                         mapping.lookup(op.getResult()));
  return success();
}

void prim::populateFunctionPatterns(RewritePatternSet &patterns) {
  patterns.add(recognizeLogistic).add(recognizeErfc).add(widenSoftmax);
}
