//===- NarrowIntegers.cpp - 32-bit arithmetic where it is enough ----------===//
//
// An `index` has 64 bits on every platform, since sizes come from `int64`
// tensors and must be checked before anything truncates them. A 32-bit
// processor would pay for that in each loop, so what provably fits is narrowed
// afterwards.
//
//===----------------------------------------------------------------------===//

#include "NarrowIntegers.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

static bool isWide(const Value *value) {
  return value->getType()->isIntegerTy(64);
}

static bool canNarrow(Instruction &op, ScalarEvolution &evolution) {
  auto needs = [&](Value *value, unsigned bits, bool mayBeNegative) {
    if (!isWide(value))
      return false;
    ConstantRange range = evolution.getSignedRange(evolution.getSCEV(value));
    return range.getMinSignedBits() <= bits &&
           (mayBeNegative || range.isAllNonNegative());
  };
  auto fits = [&](Value *value) { return needs(value, 32, true); };
  auto isCount = [&](Value *value) { return needs(value, 32, false); };
  auto isShift = [&](Value *value) { return needs(value, 6, false); };
  auto get = [&](unsigned number) { return op.getOperand(number); };

  // Extending the sign keeps both the signed and the unsigned order.
  if (isa<ICmpInst, MinMaxIntrinsic>(op))
    return fits(get(0)) && fits(get(1));
  switch (op.getOpcode()) {
  // The low half of these results follows from those of the operands.
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::Mul:
  case Instruction::And:
  case Instruction::Or:
  case Instruction::Xor:
  case Instruction::PHI:
  case Instruction::Select:
    return fits(&op);
  case Instruction::Shl:
    return fits(&op) && isShift(get(1));
  case Instruction::AShr:
    return fits(get(0)) && isShift(get(1));
  case Instruction::LShr:
    return isCount(get(0)) && isShift(get(1));
  case Instruction::UDiv:
  case Instruction::URem:
    return isCount(get(0)) && isCount(get(1));
  case Instruction::SDiv:
  case Instruction::SRem:
    return fits(get(0)) && isCount(get(1));
  default:
    return false;
  }
}

static void narrow(Instruction &op) {
  IRBuilder<> b(&op);
  auto truncate = [&](Value *value) {
    return b.CreateTrunc(value, b.getInt32Ty());
  };
  Value *narrowed;
  if (auto *phi = dyn_cast<PHINode>(&op)) {
    PHINode *copy = b.CreatePHI(b.getInt32Ty(), phi->getNumIncomingValues());
    for (auto [value, block] : zip(phi->incoming_values(), phi->blocks())) {
      // A block that comes twice must bring the same value.
      int earlier = copy->getBasicBlockIndex(block);
      b.SetInsertPoint(block->getTerminator());
      copy->addIncoming(earlier < 0 ? truncate(value)
                                    : copy->getIncomingValue(earlier),
                        block);
    }
    b.SetInsertPoint(phi->getParent()->getFirstInsertionPt());
    narrowed = copy;
  } else if (auto *select = dyn_cast<SelectInst>(&op)) {
    Value *first = truncate(select->getTrueValue());
    narrowed = b.CreateSelect(select->getCondition(), first,
                              truncate(select->getFalseValue()));
  } else {
    Value *lhs = truncate(op.getOperand(0)), *rhs = truncate(op.getOperand(1));
    if (auto *compare = dyn_cast<ICmpInst>(&op))
      narrowed = b.CreateICmp(compare->getPredicate(), lhs, rhs);
    else if (auto *extremum = dyn_cast<MinMaxIntrinsic>(&op))
      narrowed = b.CreateBinaryIntrinsic(extremum->getIntrinsicID(), lhs, rhs);
    else
      narrowed = b.CreateBinOp(cast<BinaryOperator>(op).getOpcode(), lhs, rhs);
  }
  op.replaceAllUsesWith(b.CreateSExt(narrowed, op.getType()));
  op.eraseFromParent();
}

static SmallVector<Instruction *> findNarrowOps(Function &function) {
  TargetLibraryInfoImpl libraries(function.getParent()->getTargetTriple());
  TargetLibraryInfo library(libraries);
  AssumptionCache assumptions(function);
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  ScalarEvolution evolution(function, library, assumptions, dominators, loops);
  SmallVector<Instruction *> found;
  for (Instruction &op : instructions(function))
    if (canNarrow(op, evolution))
      found.push_back(&op);
  return found;
}

void mlir::tfimp::narrowIntegers(Function &function) {
  if (!function.isDeclaration())
    for (Instruction *op : findNarrowOps(function))
      narrow(*op);
}
