//===- SplitHostCode.cpp - Keeps host functions small ---------------------===//

#include "TFImport/Conversion/HostToLLVM/Passes.h"
#include "TFImport/Dialect/Host/HostOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_SPLITHOSTCODEPASS
#include "TFImport/Conversion/HostToLLVM/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

/// Room for any scalar, up to a complex double.
static constexpr int64_t kCellBytes = 16;

/// Returns a slot that `entry` does not use yet.
static uint64_t findFreeSlot(func::FuncOp entry) {
  uint64_t lastSlot = 0;
  entry.walk([&](Operation *op) {
    if (auto reserve = dyn_cast<host::ReserveOp>(op))
      lastSlot = std::max(lastSlot, reserve.getSlot());
    else if (auto swap = dyn_cast<host::SwapOp>(op))
      lastSlot = std::max({lastSlot, swap.getFirst(), swap.getSecond()});
  });
  return lastSlot + 1;
}

/// Makes a loop or a branch carry its values in `cells`. Whatever passes them
/// on stores them, and whatever receives them loads them at once, so all the
/// edges of the op can use the same cells.
static void carryInCells(Operation *op, Value cells) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto getCell = [&](size_t number) {
    Value cell = host::PlaceOp::create(b, cells, number * kCellBytes);
    return std::pair<Value, Value>(cell, arith::ConstantIndexOp::create(b, 0));
  };
  auto store = [&](Operation *sender, unsigned first) {
    b.setInsertionPoint(sender);
    for (auto [number, value] :
         llvm::enumerate(sender->getOperands().drop_front(first))) {
      auto [cell, zero] = getCell(number);
      host::StoreOp::create(b, value, cell, zero);
    }
    sender->eraseOperands(first, sender->getNumOperands() - first);
  };
  auto load = [&](ValueRange received) {
    for (auto [number, value] : llvm::enumerate(received)) {
      auto [cell, zero] = getCell(number);
      value.replaceAllUsesWith(
          host::LoadOp::create(b, value.getType(), cell, zero));
    }
  };

  auto counted = dyn_cast<scf::ForOp>(op);
  unsigned inductionVariables = counted ? 1 : 0;
  if (!isa<scf::IfOp>(op))
    store(op, counted ? counted.getNumControlOperands() : 0);
  for (Region &region : op->getRegions()) {
    Block &block = region.front();
    b.setInsertionPointToStart(&block);
    load(block.getArguments().drop_front(inductionVariables));
    block.eraseArguments(inductionVariables,
                         block.getNumArguments() - inductionVariables);
    Operation *terminator = block.getTerminator();
    store(terminator, isa<scf::ConditionOp>(terminator) ? 1 : 0);
  }

  b.setInsertionPoint(op);
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       TypeRange(), op->getAttrs());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  b.OpBuilder::create(state);
  load(op->getResults());
  op->erase();
}

static void narrowControlFlow(func::FuncOp entry, unsigned maxCarried) {
  SmallVector<Operation *> wide;
  unsigned count = 0;
  entry.walk([&](Operation *op) {
    unsigned carried = op->getNumResults();
    if (isa<scf::WhileOp>(op))
      carried = std::max(carried, op->getNumOperands());
    if (!isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op) || carried <= maxCarried)
      return;
    wide.push_back(op);
    count = std::max(count, carried);
  });
  if (wide.empty())
    return;
  auto b = ImplicitLocOpBuilder::atBlockBegin(entry.getLoc(), &entry.front());
  Value cells = host::ReserveOp::create(b, findFreeSlot(entry),
                                        count * kCellBytes, ValueRange());
  for (Operation *op : wide)
    carryInCells(op, cells);
}

namespace {
/// A value that one part defines and another uses goes through a cell of the
/// frame, a buffer that all the parts of an entry point are given.
class Splitter {
public:
  Splitter(func::FuncOp entry, SymbolTable &symbols, unsigned maxOps)
      : entry(entry), symbols(symbols), maxOps(maxOps),
        b(entry.getLoc(), entry.getContext()) {}

  void run();

private:
  unsigned split(Block &block);
  void outline(Block::iterator begin, Block::iterator end);
  Value getFrame();
  void share(Value value, ArrayRef<OpOperand *> uses);

  func::FuncOp entry;
  SymbolTable &symbols;
  unsigned maxOps;
  ImplicitLocOpBuilder b;
  SmallVector<func::FuncOp> parts;
  SmallVector<host::InvokeOp> invocations;
  host::ReserveOp frame;
};
} // namespace

/// Returns how many ops are left in `block`, at any depth.
unsigned Splitter::split(Block &block) {
  unsigned left = 0;
  unsigned run = 0;
  Block::iterator begin = block.begin();
  for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
    ++run;
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        run += split(nested);
    if (run <= maxOps)
      continue;
    Block::iterator end = std::next(op.getIterator());
    outline(std::exchange(begin, end), end);
    run = 0;
    ++left;
  }
  return left + run;
}

void Splitter::outline(Block::iterator begin, Block::iterator end) {
  b.clearInsertionPoint();
  auto part = func::FuncOp::create(
      b, (entry.getName() + ".part" + Twine(parts.size())).str(),
      b.getFunctionType(b.getType<LLVM::LLVMPointerType>(), {}));
  part.setPrivate();
  part->setAttr(host::kPartAttr, b.getUnitAttr());
  symbols.insert(part, entry->getIterator());
  parts.push_back(part);

  Block *source = begin->getBlock();
  Block *body = part.addEntryBlock();
  body->getOperations().splice(body->end(), source->getOperations(), begin,
                               end);
  b.setInsertionPointToEnd(body);
  func::ReturnOp::create(b);
  // The op may yet move into another part, so its frame is set at the end.
  b.setInsertionPoint(source, end);
  invocations.push_back(
      host::InvokeOp::create(b, part.getSymName(), part.getArgument(0)));
}

/// Returns the frame as the function that is being built in knows it.
Value Splitter::getFrame() {
  auto function = b.getBlock()->getParent()->getParentOfType<func::FuncOp>();
  return function == entry ? Value(frame) : function.getArgument(0);
}

/// The `uses` in each block are in order.
void Splitter::share(Value value, ArrayRef<OpOperand *> uses) {
  Operation *definition = value.getDefiningOp();
  bool isConstant = definition && definition->hasTrait<OpTrait::ConstantLike>();
  int64_t offset = frame.getBytes();
  auto getCell = [&] {
    Value cell = host::PlaceOp::create(b, getFrame(), offset);
    return std::pair<Value, Value>(cell, arith::ConstantIndexOp::create(b, 0));
  };
  if (!isConstant) {
    frame.setBytes(offset + kCellBytes);
    b.setInsertionPointAfterValue(value);
    auto [cell, zero] = getCell();
    host::StoreOp::create(b, value, cell, zero);
  }

  auto fetch = [&](Operation *user) -> Value {
    b.setInsertionPoint(user);
    if (isConstant)
      return b.clone(*definition)->getResult(0);
    auto [cell, zero] = getCell();
    return host::LoadOp::create(b, value.getType(), cell, zero);
  };
  DenseMap<Block *, Value> fetched;
  for (OpOperand *use : uses) {
    Value &local = fetched[use->getOwner()->getBlock()];
    if (!local)
      local = fetch(use->getOwner());
    use->set(local);
  }
}

void Splitter::run() {
  uint64_t slot = findFreeSlot(entry);
  split(entry.front());
  if (parts.empty())
    return;

  b.setInsertionPointToStart(&entry.front());
  frame = host::ReserveOp::create(b, slot, /*bytes=*/0, ValueRange());
  for (host::InvokeOp invocation : invocations) {
    b.setInsertionPoint(invocation);
    invocation.getFrameMutable().assign(getFrame());
  }

  llvm::MapVector<Value, SmallVector<OpOperand *>> foreignUses;
  parts.push_back(entry);
  for (func::FuncOp function : parts)
    function.walk([&](Operation *op) {
      for (OpOperand &use : op->getOpOperands())
        if (!function.getBody().isAncestor(use.get().getParentRegion()))
          foreignUses[use.get()].push_back(&use);
    });
  for (auto &[value, uses] : foreignUses)
    share(value, uses);
}

namespace {
struct SplitHostCodePass
    : tfimp::impl::SplitHostCodePassBase<SplitHostCodePass> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!function.isPublic() || function.getNumArguments() != 0 ||
          !function.getBody().hasOneBlock())
        continue;
      narrowControlFlow(function, maxCarried);
      Splitter(function, symbols, maxOps).run();
    }
  }
};
} // namespace
