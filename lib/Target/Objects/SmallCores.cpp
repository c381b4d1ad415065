//===- SmallCores.cpp - Arithmetic that a core lacks ----------------------===//
//
// Without an FPU, each comparison of floats is a call, and a division a long
// one. Thumb-1 also calls for the wide product that rescales each sum of a
// quantised layer.
//
//===----------------------------------------------------------------------===//

#include "SmallCores.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

static constexpr uint32_t kSign = 1u << 31;
static constexpr int kMantissaBits = 23, kBias = 127;
static constexpr uint32_t kLeadingOne = 1 << kMantissaBits;

static void replace(Instruction &op, Value *value) {
  op.replaceAllUsesWith(value);
  op.eraseFromParent();
}

static void expandComparison(FCmpInst &op) {
  IRBuilder<> b(&op);
  Type *real = op.getOperand(0)->getType();
  unsigned width = real->getScalarSizeInBits();
  Type *integer = real->getWithNewType(b.getIntNTy(width));
  Value *infinity = b.CreateBitCast(ConstantFP::getInfinity(real), integer);
  Value *isUnordered = ConstantInt::getFalse(op.getType());
  // These integers are in the order of the floats, and both zeros are one.
  auto getRank = [&](Value *x) {
    Value *bits = b.CreateBitCast(x, integer);
    Value *magnitude = b.CreateAnd(bits, APInt::getSignedMaxValue(width));
    isUnordered = b.CreateOr(isUnordered, b.CreateICmpUGT(magnitude, infinity));
    return b.CreateSelect(b.CreateIsNeg(bits), b.CreateNeg(magnitude),
                          magnitude);
  };
  Value *lhs = getRank(op.getOperand(0)), *rhs = getRank(op.getOperand(1));

  // A predicate's bits are the outcomes for which it holds.
  CmpInst::Predicate predicate = op.getPredicate();
  Value *holds = ConstantInt::getFalse(op.getType());
  for (auto [outcome, test] : {std::pair(CmpInst::FCMP_OEQ, CmpInst::ICMP_EQ),
                               {CmpInst::FCMP_OGT, CmpInst::ICMP_SGT},
                               {CmpInst::FCMP_OLT, CmpInst::ICMP_SLT}})
    if (predicate & outcome)
      holds = b.CreateOr(holds, b.CreateICmp(test, lhs, rhs));
  replace(op, predicate & CmpInst::FCMP_UNO
                  ? b.CreateOr(holds, isUnordered)
                  : b.CreateAnd(holds, b.CreateNot(isUnordered)));
}

/// Multiplies by the reciprocal of the divisor's mantissa, and corrects the
/// quotient by its remainder. The helper is left what is not a normal number.
static void expandDivision(Instruction &op, const APFloat &divisor) {
  auto divisorBits = uint32_t(divisor.bitcastToAPInt().getZExtValue());
  uint32_t mantissa = divisorBits % kLeadingOne + kLeadingOne;
  int shift = kBias - int((divisorBits & ~kSign) >> kMantissaBits);
  // Both the exponent of the dividend and that of the quotient must be normal.
  int lowest = std::max(1, 2 - shift), highest = std::min(254, 253 - shift);

  IRBuilder<> b(&op);
  auto get = [&](uint32_t number) { return b.getInt32(number); };
  Value *bits = b.CreateBitCast(op.getOperand(0), b.getInt32Ty());
  Value *exponent = b.CreateAnd(b.CreateLShr(bits, kMantissaBits), 0xff);
  Value *isUsual = b.CreateICmpULE(b.CreateSub(exponent, get(lowest)),
                                   get(highest - lowest));
  Instruction *usual, *unusual;
  SplitBlockAndInsertIfThenElse(
      isUsual, &op, &usual, &unusual,
      MDBuilder(b.getContext()).createLikelyBranchWeights());
  PHINode *result = PHINode::Create(op.getType(), 2, "", op.getIterator());
  op.replaceAllUsesWith(result);
  op.moveBefore(unusual->getIterator());
  result->addIncoming(&op, unusual->getParent());

  // The quotient of these mantissas is in [1, 2), and gets one spare bit.
  b.SetInsertPoint(usual);
  Value *x = b.CreateOr(b.CreateAnd(bits, kLeadingOne - 1), kLeadingOne);
  Value *isSmaller =
      b.CreateZExt(b.CreateICmpULT(x, get(mantissa)), b.getInt32Ty());
  x = b.CreateShl(x, isSmaller);
  uint64_t reciprocal = ((uint64_t(1) << 54) - 1) / mantissa;
  Value *product = b.CreateMul(b.CreateZExt(b.CreateShl(x, 2), b.getInt64Ty()),
                               b.getInt64(reciprocal));
  Value *quotient = b.CreateTrunc(b.CreateLShr(product, 32), b.getInt32Ty());
  Value *rest = b.CreateSub(b.CreateShl(x, kMantissaBits + 1),
                            b.CreateMul(quotient, get(mantissa)));
  quotient =
      b.CreateAdd(quotient, b.CreateZExt(b.CreateICmpUGE(rest, get(mantissa)),
                                         b.getInt32Ty()));
  // No quotient lies halfway between two floats. Its leading one adds to the
  // exponent.
  Value *rounded = b.CreateLShr(b.CreateAdd(quotient, get(1)), 1);
  Value *scale = b.CreateSub(b.CreateAdd(exponent, get(shift - 1)), isSmaller);
  Value *sign = b.CreateAnd(b.CreateXor(bits, divisorBits), kSign);
  Value *joined =
      b.CreateOr(sign, b.CreateAdd(b.CreateShl(scale, kMantissaBits), rounded));
  result->addIncoming(b.CreateBitCast(joined, op.getType()),
                      usual->getParent());
}

/// LLVM would call `fmaximum` or `fminimum`, which newlib lacks.
static void expandExtremum(IntrinsicInst &op) {
  IRBuilder<> b(&op);
  bool isMaximum = op.getIntrinsicID() == Intrinsic::maximum;
  Value *x = op.getOperand(0), *y = op.getOperand(1);
  Type *integer = op.getType()->getWithNewType(
      b.getIntNTy(op.getType()->getScalarSizeInBits()));
  // Of two zeros, the negative one is less.
  Value *isNegative = b.CreateIsNeg(b.CreateBitCast(x, integer));
  Value *isEqual = b.CreateFCmpOEQ(x, y);
  Value *isLess = b.CreateSelect(isEqual, isNegative, b.CreateFCmpOLT(x, y));
  Value *chosen = b.CreateSelect(isLess, isMaximum ? y : x, isMaximum ? x : y);
  Value *isUnordered = b.CreateFCmpUNO(x, y);
  replace(op, b.CreateSelect(isUnordered, ConstantFP::getNaN(op.getType()),
                             chosen));
}

/// Multiplies two numbers of 32 bits by their halves.
static void expandWideProduct(Instruction &op) {
  IRBuilder<> b(&op);
  auto narrow = [&](Value *x) { return b.CreateTrunc(x, b.getInt32Ty()); };
  auto low = [&](Value *x) { return b.CreateAnd(x, 0xffff); };
  auto high = [&](Value *x) { return b.CreateAShr(x, 16); };
  Value *x = narrow(op.getOperand(0)), *y = narrow(op.getOperand(1));
  Value *xLow = low(x), *xHigh = high(x), *yLow = low(y), *yHigh = high(y);
  Value *first = b.CreateLShr(b.CreateMul(xLow, yLow), 16);
  first = b.CreateAdd(b.CreateMul(xHigh, yLow), first);
  Value *second = b.CreateMul(xLow, yHigh);
  second = b.CreateAdd(low(first), second);
  Value *top = b.CreateMul(xHigh, yHigh);
  top = b.CreateAdd(top, high(first));
  top = b.CreateAdd(top, high(second));
  top = b.CreateShl(b.CreateZExt(top, op.getType()), 32);
  replace(op, b.CreateOr(top, b.CreateZExt(b.CreateMul(x, y), op.getType())));
}

static SmallVector<Instruction *> listOps(Function &function, unsigned opcode,
                                          Type *operandType) {
  SmallVector<Instruction *> ops;
  for (Instruction &op : instructions(function))
    if (op.getOpcode() == opcode && op.getOperand(0)->getType() == operandType)
      ops.push_back(&op);
  return ops;
}

void mlir::tfimp::inlineHelpers(Function &function, const Machine &machine) {
  IRBuilder<> b(function.getContext());
  for (Instruction &op : make_early_inc_range(instructions(function)))
    if (auto *call = dyn_cast<IntrinsicInst>(&op);
        call && is_contained({Intrinsic::maximum, Intrinsic::minimum},
                             call->getIntrinsicID()))
      expandExtremum(*call);
  if (!machine.has("vfp2sp")) {
    for (Instruction *op : listOps(function, Instruction::FCmp, b.getFloatTy()))
      expandComparison(*cast<FCmpInst>(op));
    for (Instruction *op : listOps(function, Instruction::FDiv, b.getFloatTy()))
      if (auto *divisor = dyn_cast<ConstantFP>(op->getOperand(1));
          divisor && divisor->getValue().isNormal())
        expandDivision(*op, divisor->getValue());
  }
  if (machine.has("thumb2"))
    return;
  auto fitsWord = [&](const llvm::Value *x) {
    return ComputeMaxSignificantBits(x, function.getDataLayout()) <= 32;
  };
  for (Instruction *op : listOps(function, Instruction::Mul, b.getInt64Ty()))
    if (all_of(op->operands(), fitsWord))
      expandWideProduct(*op);
}

/// If LLVM sees that an operand is zero or the same in all lanes, it may turn
/// `a > b` into Helium's `b < a`, which holds for a NaN.
static void protectComparison(FCmpInst &op) {
  Type *type = op.getOperand(0)->getType();
  if (!type->getScalarType()->isFloatTy() ||
      type->getPrimitiveSizeInBits() != 128)
    return expandComparison(op);
  InlineAsm *hide =
      InlineAsm::get(FunctionType::get(type, type, /*isVarArg=*/false), "",
                     "=w,0", /*hasSideEffects=*/false);
  for (Use &operand : op.operands()) {
    CallInst *hidden = IRBuilder<>(&op).CreateCall(hide, operand.get());
    hidden->setDoesNotAccessMemory();
    operand = hidden;
  }
}

/// If LLVM sees how a gather's or a scatter's addresses follow from a loop's
/// counter, it scales the counter, and runs the loop for the wrong number of
/// times.
static void protectAddresses(IntrinsicInst &op) {
  for (Use &operand : op.args())
    if (operand->getType()->isVectorTy() &&
        operand->getType()->isPtrOrPtrVectorTy())
      operand = IRBuilder<>(&op).CreateFreeze(operand);
}

/// Keeps a conversion apart from a neighbouring power of two. QEMU 7.2 runs the
/// `vcvt` that would join them with another scale.
static void protectConversion(Instruction &op) {
  if (op.getType()->isIntOrIntVectorTy()) {
    Value *real = op.getOperand(0);
    op.setOperand(
        0, IRBuilder<>(&op).CreateArithmeticFence(real, real->getType()));
    return;
  }
  Value *fenced =
      IRBuilder<>(op.getNextNode()).CreateArithmeticFence(&op, op.getType());
  op.replaceUsesWithIf(fenced,
                       [&](Use &use) { return use.getUser() != fenced; });
}

void mlir::tfimp::avoidHeliumBugs(Function &function, const Machine &machine) {
  bool hasFloatVectors = machine.has("mve.fp");
  for (Instruction &op : make_early_inc_range(instructions(function))) {
    if (auto *intrinsic = dyn_cast<IntrinsicInst>(&op))
      protectAddresses(*intrinsic);
    else if (!hasFloatVectors || !op.getType()->isVectorTy())
      continue;
    else if (auto *comparison = dyn_cast<FCmpInst>(&op))
      protectComparison(*comparison);
    else if (isa<SIToFPInst, UIToFPInst, FPToSIInst, FPToUIInst>(op))
      protectConversion(op);
  }
}
