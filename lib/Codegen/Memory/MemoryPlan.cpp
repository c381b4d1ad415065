//===- MemoryPlan.cpp - Where each buffer of an entry point lives ---------===//
//
// The plan takes two steps. A walk over the function groups buffers into
// storages, and finds when each is live. Then each storage gets a place: an
// output or a variable if it ends up there, and else the arena or a slot.
//
//===----------------------------------------------------------------------===//

#include "MemoryPlan.h"

#include "Arena.h"
#include "TFImport/Codegen/Analysis/LinalgStage.h"

#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Dialect/Kernel/InPlace.h"
#include "TFImport/Support/Annotations.h"
#include "TFImport/Target/Machine/Machine.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

#include <queue>

using namespace mlir;
using namespace mlir::tfimp;

/// A larger tensor gets a slot, and so fails only if its op is reached.
static constexpr uint64_t kMaxArenaTensorBytes = uint64_t{1} << 32;

/// A larger splat is filled in by the call, rather than stored in the model.
static constexpr int64_t kMaxStoredSplatBytes = 4096;

/// Packing more buffers tightly would take seconds.
static constexpr size_t kMaxTightBuffers = 10000;

/// Returns the size of a tensor that can go in the arena.
static std::optional<int64_t> getStaticBytes(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  if (!tensor.hasStaticShape())
    return std::nullopt;
  uint64_t bytes = host::getElementBytes(tensor.getElementType());
  for (uint64_t size : tensor.getShape())
    bytes = llvm::SaturatingMultiply(bytes, size);
  if (bytes > kMaxArenaTensorBytes)
    return std::nullopt;
  return bytes;
}

static bool isLargeSplat(Value tensor) {
  std::optional<int64_t> bytes = getStaticBytes(tensor.getType());
  return getSplat(tensor) && (!bytes || *bytes > kMaxStoredSplatBytes);
}

MemoryPlan::MemoryPlan(func::FuncOp function, const Ownership &ownership)
    : ownership(ownership) {
  visit(function.front());
  placeOutputs(function);
  placeState(function);
  swapGroups.compress();
  for (bool onDevice : {false, true})
    placeTemporaries(onDevice);
  if (Machine::of(function).isMicrocontroller())
    tightenArena();
  llvm::sort(releases);
}

std::optional<Place> MemoryPlan::getPlace(Value buffer) const {
  auto id = storageOfBuffer.find(buffer);
  return id == storageOfBuffer.end() ? std::nullopt
                                     : storages[id->second].place;
}

Place MemoryPlan::getPlace(OpOperand &use) const {
  return *storages[storageOfCopy.at(&use)].place;
}

SmallVector<std::pair<Place, Place>>
MemoryPlan::getSwaps(Operation *terminator) const {
  return llvm::map_to_vector(swaps.lookup(terminator), [&](Move move) {
    return std::pair(*storages[move.first].place, *storages[move.second].place);
  });
}

//===----------------------------------------------------------------------===//
// From buffers to storages
//===----------------------------------------------------------------------===//

MemoryPlan::StorageId MemoryPlan::createStorage(Operation *allocator,
                                                Value tensor) {
  Time now = ownership.getSpan(allocator).begin;
  storages.push_back({allocator,
                      cast<RankedTensorType>(tensor.getType()),
                      ownership.isOnDevice(tensor),
                      {now, now}});
  swapGroups.grow(storages.size());
  return storages.size() - 1;
}

/// Returns the storage that `use` takes.
MemoryPlan::StorageId MemoryPlan::getStorage(OpOperand &use) const {
  if (ownership.isCopied(use))
    return storageOfCopy.at(&use);
  return storageOfBuffer.at(ownership.getBuffer(use.get()));
}

void MemoryPlan::keepAlive(StorageId id, Time time) {
  TimeSpan &life = storages[id].life;
  life = {std::min(life.begin, time), std::max(life.end, time)};
}

void MemoryPlan::assign(Value buffer, StorageId id) {
  storageOfBuffer[buffer] = id;
  if (ownership.isUsed(buffer))
    keepAlive(id, ownership.getEnd(buffer));
}

bool MemoryPlan::ownsBuffer(Value value) const {
  return isTensor(value) && ownership.getBuffer(value) == value;
}

/// Gives each of `receivers` the storage that the matching use takes.
void MemoryPlan::passOn(MutableArrayRef<OpOperand> uses, ValueRange receivers) {
  for (auto [use, receiver] : llvm::zip_equal(uses, receivers))
    if (ownsBuffer(receiver))
      assign(receiver, getStorage(use));
}

void MemoryPlan::visit(Block &block) {
  for (Operation &op : block)
    visit(&op);
}

void MemoryPlan::visit(Operation *op) {
  for (OpOperand &use : op->getOpOperands())
    if (ownership.isCopied(use))
      storageOfCopy[&use] = createStorage(op, use.get());

  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    visitBranch(branch);
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    enterLoop(loop);
    visit(*loop.getBody());
    closeLoop(loop, loop.getBody()->getTerminator());
    passOn(loop.getInitsMutable(), loop.getResults());
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    enterLoop(loop);
    visit(*loop.getBeforeBody());
    MutableOperandRange passed = loop.getConditionOp().getArgsMutable();
    passOn(passed, loop.getAfterArguments());
    visit(*loop.getAfterBody());
    closeLoop(loop, loop.getYieldOp());
    passOn(passed, loop.getResults());
  } else if (auto update = dyn_cast<DestinationStyleOpInterface>(op)) {
    passOn(update.getDpsInitsMutable(), op->getResults());
  } else if (OpOperand *updated = getUpdatedOperand(op)) {
    passOn(*updated, op->getResults());
  } else if (isReshape(op)) {
    auto id = storageOfBuffer.find(ownership.getBuffer(op->getOperand(0)));
    if (id != storageOfBuffer.end() && !isa<tensor::CastOp>(op))
      storages[id->second].isReshaped = true;
  } else {
    // What gets no storage here is in memory of its own, or is never read.
    for (Value result : llvm::make_filter_range(op->getResults(), isTensor)) {
      bool isMadeHere = isa<tensor::EmptyOp, tensor::FromElementsOp>(op) ||
                        isLargeSplat(result);
      bool isFilled = isa<func::CallOp, host::UploadOp, host::DownloadOp>(op) &&
                      !isMirror(op);
      if (isFilled || (isMadeHere && ownership.isUsed(result)))
        assign(result, createStorage(op, result));
    }
  }
}

/// A result that is only read borrows whatever its branch yields. One that is
/// taken over needs one storage for both branches: it adopts that of one, and
/// the other swaps its own into it.
void MemoryPlan::visitBranch(scf::IfOp op) {
  for (Region &region : op->getRegions())
    for (Block &block : region)
      visit(block);
  if (op.getNumResults() == 0)
    return;

  std::array<Operation *, 2> yields = {op.thenYield(), op.elseYield()};
  std::array<SmallVector<Move>, 2> moves;
  DenseSet<StorageId> adopted;
  Time borrowedUntil = ownership.getSpan(op).end;
  for (OpResult result : op.getResults()) {
    if (!ownsBuffer(result))
      continue;
    unsigned index = result.getResultNumber();
    if (!ownership.isTaken(result)) {
      Time end = ownership.getEnd(result);
      borrowedUntil = std::max(borrowedUntil, end);
      for (Operation *yield : yields)
        if (OpOperand &use = yield->getOpOperand(index);
            ownership.isCopied(use))
          keepAlive(getStorage(use), end);
      continue;
    }

    // The older storage is the likelier to be that of a variable of the loop
    // around, which then has nothing left to swap.
    StorageId fromThen = getStorage(yields[0]->getOpOperand(index));
    StorageId fromElse = getStorage(yields[1]->getOpOperand(index));
    StorageId id = std::min(fromThen, fromElse);
    if (adopted.contains(id))
      id = std::max(fromThen, fromElse);
    if (adopted.contains(id))
      id = createStorage(op, result);
    adopted.insert(id);
    assign(result, id);
    moves[0].emplace_back(fromThen, id);
    moves[1].emplace_back(fromElse, id);
  }
  // What a swap displaces may be what another result borrows.
  for (auto [yield, branchMoves] : llvm::zip_equal(yields, moves))
    swapInto(yield, branchMoves, borrowedUntil);
}

void MemoryPlan::enterLoop(LoopLikeOpInterface loop) {
  passOn(loop.getInitsMutable(), loop.getRegionIterArgs());
}

/// The next iteration expects each variable in the storage that it started in.
void MemoryPlan::closeLoop(LoopLikeOpInterface loop, Operation *yield) {
  Time end = ownership.getSpan(loop).end;
  SmallVector<Move> moves;
  for (auto [use, variable] :
       llvm::zip_equal(yield->getOpOperands(), loop.getRegionIterArgs()))
    if (ownsBuffer(variable))
      moves.emplace_back(getStorage(use), storageOfBuffer.at(variable));
  swapInto(yield, moves, end);
}

/// Makes all the `moves` at once. What takes part in a swap lives until `end`.
void MemoryPlan::swapInto(Operation *terminator, MutableArrayRef<Move> moves,
                          Time end) {
  DenseMap<StorageId, Move *> pending;
  for (Move &move : moves)
    pending[move.first] = &move;
  for (auto [from, to] : moves) {
    pending.erase(from);
    if (from == to)
      continue;
    swaps[terminator].emplace_back(from, to);
    swapGroups.join(from, to);
    for (StorageId id : {from, to}) {
      storages[id].isSwapped = true;
      keepAlive(id, ownership.getSpan(terminator).begin);
      keepAlive(id, end);
    }
    // What was in `to` is now in `from`, so its own move starts there.
    if (Move *displaced = pending.lookup(to)) {
      pending.erase(to);
      displaced->first = from;
      pending[from] = displaced;
    }
  }
}

//===----------------------------------------------------------------------===//
// From storages to places
//===----------------------------------------------------------------------===//

/// Returns the storage of `tensor` if that can be the memory that it leaves the
/// call in: if it is allocated exactly once, by an op that knows its shape.
MemoryPlan::Storage *MemoryPlan::findDeliverable(Value tensor,
                                                 func::FuncOp function) {
  auto id = storageOfBuffer.find(ownership.getBuffer(tensor));
  if (id == storageOfBuffer.end())
    return nullptr;
  Storage &storage = storages[id->second];
  std::optional<int64_t> bytes = getStaticBytes(tensor.getType());
  bool hasShape = bytes
                      ? bytes == getStaticBytes(storage.type)
                      : tensor.getType() == storage.type && !storage.isReshaped;
  return hasShape && !storage.place && !storage.isSwapped &&
                 storage.allocator->getParentOp() == function
             ? &storage
             : nullptr;
}

void MemoryPlan::placeOutputs(func::FuncOp function) {
  for (OpOperand &use : function.front().getTerminator()->getOpOperands())
    if (Storage *storage = findDeliverable(use.get(), function))
      storage->place = {Place::Output, use.getOperandNumber(),
                        storage->isOnDevice};
}

/// A variable holds the bytes of its strings, and not their handles.
static bool storesStrings(ml_program::GlobalStoreOp store) {
  if (!getElementTypeOrSelf(store.getValue()).isInteger(64))
    return false;
  auto type = SymbolTable::lookupNearestSymbolFrom(store, store.getGlobal())
                  ->getAttrOfType<StringAttr>(kDataTypeAttr);
  return type && type == "string";
}

/// Computes a variable's next value in its second buffer, if it is the only one
/// that the call stores and nothing updates it afterwards.
void MemoryPlan::placeState(func::FuncOp function) {
  DenseMap<Attribute, unsigned> counts;
  function.walk(
      [&](ml_program::GlobalStoreOp store) { ++counts[store.getGlobal()]; });
  for (auto store : function.getOps<ml_program::GlobalStoreOp>()) {
    Storage *storage = findDeliverable(store.getValue(), function);
    if (!storage || counts[store.getGlobal()] > 1 ||
        ownership.isTaken(ownership.getBuffer(store.getValue())) ||
        storesStrings(store))
      continue;
    storage->place = {Place::State, int64_t(stores.size()),
                      storage->isOnDevice};
    stores.push_back(store);
  }
}

/// A linear scan, as in register allocation: each storage in turn frees those
/// that have died, and takes a place.
void MemoryPlan::placeTemporaries(bool onDevice) {
  SmallVector<StorageId> order;
  for (auto [id, storage] : llvm::enumerate(storages))
    if (!storage.place && storage.isOnDevice == onDevice)
      order.push_back(id);
  llvm::sort(order, [&](StorageId a, StorageId b) {
    return std::pair(storages[a].life.begin, a) <
           std::pair(storages[b].life.begin, b);
  });

  // Swaps would spread a large buffer over every slot that is shared with
  // them, so a swap group keeps its slots to itself.
  SmallVector<SmallVector<int64_t, 2>> freeSlots(swapGroups.getNumClasses() +
                                                 1);
  auto getFreeSlots = [&](StorageId id) -> SmallVectorImpl<int64_t> & {
    return storages[id].isSwapped ? freeSlots[swapGroups[id]]
                                  : freeSlots.back();
  };

  Arena arena;
  int64_t lastSlot = kArenaSlot;
  int64_t largestBytes = -1;
  using Expiry = std::pair<Time, StorageId>;
  std::priority_queue<Expiry, SmallVector<Expiry>, std::greater<>> live;
  for (StorageId id : order) {
    Storage &storage = storages[id];
    for (; !live.empty() && live.top().first < storage.life.begin; live.pop()) {
      const Storage &dead = storages[live.top().second];
      if (dead.place->kind == Place::Arena)
        arena.release(dead.place->number, *getStaticBytes(dead.type));
      else
        getFreeSlots(live.top().second).push_back(dead.place->number);
    }
    live.emplace(storage.life.end, id);

    // Only a slot can grow, or change places with another.
    std::optional<int64_t> bytes = getStaticBytes(storage.type);
    if (!bytes || storage.isSwapped) {
      SmallVectorImpl<int64_t> &slots = getFreeSlots(id);
      storage.place = {Place::Slot,
                       slots.empty() ? ++lastSlot : slots.pop_back_val(),
                       onDevice};
      if (!onDevice)
        releases.push_back({storage.life.end, storage.place->number});
      continue;
    }
    storage.place = {Place::Arena, arena.allocate(*bytes), onDevice};
    if (*bytes > largestBytes) {
      largestBytes = *bytes;
      arenaUses[onDevice].largestUser = storage.allocator;
    }
  }
  arenaUses[onDevice].bytes = arena.getSize();
}

/// On a microcontroller the size of the arena matters, and caches do not.
void MemoryPlan::tightenArena() {
  SmallVector<Place *> places;
  SmallVector<LiveBuffer> buffers;
  for (Storage &storage : storages) {
    if (storage.place->kind != Place::Arena || storage.isOnDevice)
      continue;
    places.push_back(&*storage.place);
    buffers.push_back({*getStaticBytes(storage.type),
                       int64_t(storage.life.begin), int64_t(storage.life.end)});
  }
  if (buffers.size() > kMaxTightBuffers)
    return;
  int64_t bytes = packTightly(buffers);
  if (bytes >= arenaUses[0].bytes)
    return;
  arenaUses[0].bytes = bytes;
  for (auto [place, buffer] : llvm::zip_equal(places, buffers))
    place->number = buffer.offset;
}
