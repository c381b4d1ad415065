//===- Ownership.cpp - Which uses of a tensor take its buffer -------------===//

#include "Ownership.h"

#include "TFImport/Codegen/Analysis/LinalgStage.h"

#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tfimp;

static constexpr Time kLastTime = std::numeric_limits<Time>::max();

static bool isWritable(Value buffer) {
  if (Operation *op = buffer.getDefiningOp())
    return !isa<arith::ConstantOp, ml_program::GlobalLoadOp>(op) &&
           !isMirror(op);
  return !isa<func::FuncOp>(buffer.getParentBlock()->getParentOp());
}

bool tfimp::isMirror(Operation *op) {
  return isa<host::UploadOp>(op) && !isWritable(op->getOperand(0));
}

/// Tells whether `use` needs no memory: sizes are values of their own, and so
/// are the elements of a shape that is put together on the spot.
static bool ignoresMemory(OpOperand &use) {
  Operation *op = use.getOwner();
  unsigned index = use.getOperandNumber();
  if (isa<host::UploadOp>(op))
    return isMirror(op) || use.get().getDefiningOp<tensor::EmptyOp>();
  if (isReshape(op))
    return index == 0 || use.get().getDefiningOp<tensor::FromElementsOp>();
  return isa<tensor::DimOp>(op) || isDestination(use);
}

/// Returns the outermost loop that repeats `user` but not `buffer`.
static Operation *getRepeatingLoop(Value buffer, Operation *user) {
  Operation *loop = nullptr;
  while (user->getBlock() != buffer.getParentBlock()) {
    user = user->getParentOp();
    if (!isa<scf::IfOp>(user))
      loop = user;
  }
  return loop;
}

Ownership::Ownership(func::FuncOp function) {
  number(function);
  function.walk([&](Operation *op) { findAliases(op); });
  function.walk<WalkOrder::PreOrder>(
      [&](Operation *op) { findDeviceTensors(op); });
  decide(function);
}

Value Ownership::getBuffer(Value tensor) const {
  Value buffer = tensor;
  while (Value next = aliases.lookup(buffer))
    buffer = next;
  while (tensor != buffer)
    tensor = std::exchange(aliases[tensor], buffer);
  return buffer;
}

bool Ownership::isTaken(Value buffer) const {
  auto usage = usages.find(buffer);
  return usage != usages.end() && !usage->second.takes.empty();
}

Time Ownership::getEnd(Value buffer) const {
  auto usage = usages.find(buffer);
  return usage == usages.end() ? 0 : usage->second.end;
}

void Ownership::number(Operation *op) {
  Time begin = nextTime++;
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      number(&nested);
  spans[op] = {begin, nextTime - 1};
}

void Ownership::findAliases(Operation *op) {
  auto same = [&](Value a, Value b) { return getBuffer(a) == getBuffer(b); };
  if (isReshape(op)) {
    aliases[op->getResult(0)] = op->getOperand(0);
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    for (OpResult result :
         llvm::make_filter_range(op->getResults(), isTensor)) {
      Value first = branch.thenYield().getOperand(result.getResultNumber());
      if (same(first, branch.elseYield().getOperand(result.getResultNumber())))
        aliases[result] = first;
    }
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    for (auto [init, variable, next, result] :
         llvm::zip_equal(loop.getInitArgs(), loop.getRegionIterArgs(),
                         loop.getYieldedValues(), loop.getResults()))
      if (isTensor(init) && (same(next, variable) || same(next, init)))
        for (Value alias : {Value(variable), Value(result)})
          aliases[alias] = init;
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    ValueRange passed = loop.getConditionOp().getArgs();
    for (auto [init, variable, yielded] :
         llvm::zip_equal(loop.getInits(), loop.getBeforeArguments(),
                         loop.getYieldedValues())) {
      Value next = getBuffer(yielded);
      if (auto argument = dyn_cast<BlockArgument>(next);
          argument && argument.getOwner() == loop.getAfterBody())
        next = passed[argument.getArgNumber()];
      if (isTensor(init) && (same(next, variable) || same(next, init)))
        aliases[variable] = init;
    }
    for (auto [value, variable, result] :
         llvm::zip_equal(passed, loop.getAfterArguments(), loop.getResults()))
      if (isTensor(value) &&
          getBuffer(value).getParentBlock() != loop.getBeforeBody())
        for (Value alias : {Value(variable), Value(result)})
          aliases[alias] = value;
  }
}

void Ownership::findDeviceTensors(Operation *op) {
  if (isa<host::UploadOp>(op) || op->hasAttr(kOnDeviceAttr) ||
      (isReshape(op) && isOnDevice(op->getOperand(0))))
    onDevice.insert_range(op->getResults());
  for (OpOperand &use : op->getOpOperands()) {
    Value receiver = isOnDevice(use.get()) ? getReceiver(use) : nullptr;
    if (!receiver)
      continue;
    onDevice.insert(receiver);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      onDevice.insert(loop.getTiedLoopResult(&use));
    else if (isa<scf::ConditionOp>(op))
      onDevice.insert(op->getParentOp()->getResult(use.getOperandNumber() - 1));
  }
}

/// Visits `op` and what it holds from last to first, so that all later uses of
/// a buffer are known when one is decided.
void Ownership::decide(Operation *op) {
  for (Region &region : llvm::reverse(op->getRegions()))
    for (Block &block : region)
      for (Operation &nested : llvm::reverse(block))
        decide(&nested);

  // An op cannot take a buffer that it also reads, so reads come first.
  SmallVector<OpOperand *> takers;
  for (OpOperand &use : op->getOpOperands()) {
    if (!isTensor(use.get()) || ignoresMemory(use))
      continue;
    Value receiver = getReceiver(use);
    if (!receiver)
      read(use);
    else if (aliases.contains(receiver))
      continue;
    else if (receiver.getDefiningOp<scf::IfOp>() && !isTaken(receiver))
      borrow(use, receiver);
    else
      takers.push_back(&use);
  }
  for (OpOperand *use : takers)
    take(*use);
}

void Ownership::read(OpOperand &use) {
  Value buffer = getBuffer(use.get());
  Time time = getSpan(use.getOwner()).begin;
  Operation *loop = getRepeatingLoop(buffer, use.getOwner());
  Usage &usage = usages[buffer];
  usage.uses.push_back(time);
  usage.end = std::max(usage.end, loop ? getSpan(loop).end : time);
}

void Ownership::borrow(OpOperand &use, Value borrower) {
  read(use);
  Time end = getEnd(borrower);
  Usage &usage = usages[getBuffer(use.get())];
  if (canFollow(usage.takes, use.getOwner(), end))
    copies.insert(&use);
  else
    usage.end = std::max(usage.end, end);
}

void Ownership::take(OpOperand &use) {
  Value buffer = getBuffer(use.get());
  // These are made again for each taker, rather than kept to be copied.
  if (buffer.getDefiningOp<tensor::EmptyOp>() || getSplat(buffer)) {
    copies.insert(&use);
    return;
  }
  Operation *user = use.getOwner();
  Usage &usage = usages[buffer];
  if (isWritable(buffer) && !getRepeatingLoop(buffer, user) &&
      !canFollow(usage.uses, user, kLastTime))
    usage.takes.push_back(getSpan(user).begin);
  else
    copies.insert(&use);
  read(use);
}

/// Tells whether any of the decreasing `times`, up to `limit`, is `op` or
/// can run after it without going round a loop.
bool Ownership::canFollow(ArrayRef<Time> times, Operation *op,
                          Time limit) const {
  Time from = getSpan(op).begin;
  while (true) {
    auto increasing = llvm::reverse(times);
    auto next = llvm::lower_bound(increasing, from);
    if (next == increasing.end() || *next > limit)
      return false;
    if (*next <= getSpan(op->getBlock()->getTerminator()).end)
      return true;
    // This skips the other branch of an scf.if.
    op = op->getParentOp();
    from = getSpan(op).end + 1;
  }
}
