//===- PlaceTensors.cpp - Which tensors are in the device's memory --------===//
//
// Everything is on the device, except for what only the host can make, and for
// small tensors that the host needs and can compute without the device's help.
// The host does not need what only a deferrable check reads. The init op stays
// on the host, so that creating an instance does not start the GPU's driver.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Codegen/Analysis/LinalgStage.h"

#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Codegen/Memory/Passes.h"
#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Support/Annotations.h"
#include "TFImport/Support/Deferrable.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_PLACETENSORSPASS
#include "TFImport/Codegen/Memory/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

/// Sizes, counters and conditions have no more elements than this.
static constexpr int64_t kMaxHostElements = 64;
/// The host checks so many indices sooner than the device could answer it.
static constexpr int64_t kMaxHostIndices = 1 << 14;

static bool hasAtMost(Value tensor, uint64_t elements) {
  auto type = cast<RankedTensorType>(tensor.getType());
  uint64_t count = 1;
  for (uint64_t size : type.getShape())
    count = llvm::SaturatingMultiply(count, size);
  return type.hasStaticShape() && count <= elements;
}

static bool isSmall(Value tensor) {
  return hasAtMost(tensor, kMaxHostElements);
}

static bool isInput(Value tensor) {
  return isa<BlockArgument>(tensor) &&
         isa<func::FuncOp>(tensor.getParentBlock()->getParentOp());
}

static bool isState(Value tensor) {
  return tensor.getDefiningOp<ml_program::GlobalLoadOp>();
}

/// Tells whether `tensor` is small, or else is computed and may be a list of
/// axes or sizes whose length is unknown.
static bool mayDescribeShapes(Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  return isSmall(tensor) || (type.getRank() == 1 && type.isDynamicDim(0) &&
                             type.getElementType().isInteger() &&
                             !isInput(tensor) && !isState(tensor));
}

/// Returns the tensor whose side `tensor` has to share.
static Value getLeader(Value tensor) {
  while (tensor.getDefiningOp() && isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  if (auto loop = tensor.getDefiningOp<scf::ForOp>())
    return loop.getTiedLoopRegionIterArg(cast<OpResult>(tensor));
  if (auto loop = tensor.getDefiningOp<scf::WhileOp>())
    return loop.getAfterArguments()[cast<OpResult>(tensor).getResultNumber()];
  return tensor;
}

/// Tells whether `value` serves for nothing but deferrable checks.
static bool isOnlyChecked(Value value) {
  SetVector<Operation *> users(value.user_begin(), value.user_end());
  bool isChecked = false;
  for (size_t i = 0; i < users.size(); ++i) {
    Operation *user = users[i];
    auto call = dyn_cast<func::CallOp>(user);
    if (user->hasAttr(kDeferrableAttr))
      isChecked = true;
    else if (isa<arith::ArithDialect>(user->getDialect()) ||
             isa<tensor::ExtractOp>(user))
      users.insert_range(user->getUsers());
    else if (!call || call.getCallee() != kNoteValueFunction)
      return false;
  }
  return isChecked;
}

namespace {

enum class Side { Host, Device };

/// Decides the side of each tensor of an entry point.
class Placement {
public:
  Placement(func::FuncOp function, SymbolTable &symbols);

  /// Inputs, constants and state count as the host's.
  Side getSide(Value tensor) const {
    return onDevice.contains(getLeader(tensor)) ? Side::Device : Side::Host;
  }

  /// Returns where `use` needs its tensor, or nothing if either side will do.
  std::optional<Side> getDemand(OpOperand &use) const;

private:
  bool isKernelCall(Operation *op) const;
  Value getFollower(OpOperand &use) const;
  bool needsHost(OpOperand &use) const;
  bool mustBeOnDevice(Value tensor) const;
  DenseSet<Value> findWanted(func::FuncOp function,
                             SmallVector<Value> read) const;
  void addHostChecks(ArrayRef<Value> verdicts, DenseSet<Value> &wanted) const;

  SymbolTable &symbols;
  /// For each leader whose side is open: the leaders that it is made from.
  llvm::MapVector<Value, SmallVector<Value, 2>> sources;
  DenseMap<Value, SmallVector<Value, 2>> followers;
  DenseSet<Value> onDevice;
};

} // namespace

bool Placement::isKernelCall(Operation *op) const {
  auto call = dyn_cast_if_present<func::CallOp>(op);
  return call && symbols.lookup(call.getCallee())->hasAttr(kKernelAttr);
}

/// Returns the leader that `use` needs its tensor to be on one side with.
Value Placement::getFollower(OpOperand &use) const {
  Operation *op = use.getOwner();
  if (isa<tensor::InsertSliceOp, arith::SelectOp>(op) ||
      (isKernelCall(op) && !isDestination(use)))
    return op->getResult(0);
  return isa<tensor::InsertOp>(op) ? nullptr : getReceiver(use);
}

bool Placement::needsHost(OpOperand &use) const {
  Operation *op = use.getOwner();
  if (auto store = dyn_cast<ml_program::GlobalStoreOp>(op)) {
    Operation *state = symbols.lookup(store.getGlobal().getRootReference());
    return getDeclaredDataType(state->getAttr(kDataTypeAttr),
                               use.get().getType()) == "string";
  }
  if (isa<func::CallOp>(op))
    return !isKernelCall(op) && !isDestination(use);
  return isa<tensor::ExtractOp, tensor::InsertOp>(op) ||
         (isa<tensor::ReshapeOp>(op) && use.getOperandNumber() == 1);
}

std::optional<Side> Placement::getDemand(OpOperand &use) const {
  if (Value follower = getFollower(use))
    return getSide(follower);
  return needsHost(use) ? std::optional(Side::Host) : std::nullopt;
}

bool Placement::mustBeOnDevice(Value tensor) const {
  if (!mayDescribeShapes(tensor))
    return true;
  auto call = tensor.getDefiningOp<func::CallOp>();
  auto isCheapToRead = [](Value source) {
    return mayDescribeShapes(source) ||
           (isInput(source) && getElementTypeOrSelf(source).isInteger() &&
            hasAtMost(source, kMaxHostIndices));
  };
  return call && (call->hasAttr(kOnDeviceAttr) ||
                  !llvm::all_of(sources.lookup(tensor), isCheapToRead));
}

/// Returns all that `seeds` lead to along `edges`, through what is `admitted`.
template <typename Edges>
static DenseSet<Value> spread(SmallVector<Value> seeds, const Edges &edges,
                              function_ref<bool(Value)> isAdmitted) {
  DenseSet<Value> reached(seeds.begin(), seeds.end());
  while (!seeds.empty())
    for (Value next : edges.lookup(seeds.pop_back_val()))
      if (isAdmitted(next) && reached.insert(next).second)
        seeds.push_back(next);
  return reached;
}

/// Returns the tensors that the host had better compute, given those it reads.
DenseSet<Value> Placement::findWanted(func::FuncOp function,
                                      SmallVector<Value> read) const {
  DenseSet<Value> wanted = spread(read, sources, mayDescribeShapes);
  // The next call would have to wait for a counter that the device advances.
  DenseSet<Attribute> counters;
  function.walk([&](ml_program::GlobalLoadOp load) {
    if (wanted.contains(load) && isSmall(load))
      counters.insert(load.getGlobal());
  });
  function.walk([&](ml_program::GlobalStoreOp store) {
    if (counters.contains(store.getGlobal()))
      read.push_back(getLeader(store.getValue()));
  });
  return spread(read, sources, mayDescribeShapes);
}

/// Adds to `wanted` those of `verdicts` that come from what the host has
/// anyway. The caller's inputs and the state may be on the device.
void Placement::addHostChecks(ArrayRef<Value> verdicts,
                              DenseSet<Value> &wanted) const {
  auto isOnHost = [&](Value source) {
    return wanted.contains(source) ||
           !(isInput(source) || isState(source) || sources.contains(source));
  };
  auto own = llvm::filter_to_vector(verdicts, [&](Value verdict) {
    return llvm::all_of(sources.lookup(verdict), isOnHost);
  });
  // The host waits for the device's checks before it computes. So if there are
  // any, the device also makes those that need no upload.
  for (Value verdict : own)
    if (own.size() == verdicts.size() ||
        llvm::any_of(sources.lookup(verdict), [](Value source) {
          return !source.getDefiningOp<arith::ConstantOp>();
        }))
      wanted.insert(verdict);
}

Placement::Placement(func::FuncOp function, SymbolTable &symbols)
    : symbols(symbols) {
  if (function->hasAttr(kInitializerAttr))
    return;
  SmallVector<Value> readByHost, writtenByHost;
  SetVector<Value> onlyChecked;
  function.walk([&](Operation *op) {
    if (isKernelCall(op)) {
      sources[op->getResult(0)];
      if (isOnlyChecked(op->getResult(0)))
        onlyChecked.insert(op->getResult(0));
    }
    if (auto insert = dyn_cast<tensor::InsertOp>(op))
      writtenByHost.push_back(insert);
    for (OpOperand &use : op->getOpOperands()) {
      if (!isTensor(use.get()))
        continue;
      Value leader = getLeader(use.get());
      if (Value follower = getFollower(use)) {
        sources[follower].push_back(leader);
        followers[leader].push_back(follower);
      } else if (needsHost(use) && !onlyChecked.contains(leader) &&
                 (!isa<func::CallOp>(op) ||
                  getElementTypeOrSelf(leader).isIntOrIndex())) {
        // The floats that go to a runtime function are the model's own work.
        readByHost.push_back(leader);
      }
    }
  });

  // A loop that updates elements on the host must not copy for each of them.
  DenseSet<Value> pinned = spread(writtenByHost, followers, [&](Value tensor) {
    return !isKernelCall(tensor.getDefiningOp());
  });
  DenseSet<Value> wanted = findWanted(function, readByHost);
  addHostChecks(onlyChecked.getArrayRef(), wanted);
  SmallVector<Value> seeds;
  for (Value tensor : llvm::make_first_range(sources))
    if (!pinned.contains(tensor) &&
        (!wanted.contains(tensor) || mustBeOnDevice(tensor)))
      seeds.push_back(tensor);
  onDevice = spread(seeds, followers,
                    [&](Value tensor) { return !pinned.contains(tensor); });
}

namespace {

/// The kernels of a module, each of which serves one side.
class Kernels {
public:
  explicit Kernels(ModuleOp module);

  /// Points `call` at a kernel for `side`.
  void assign(func::CallOp call, Side side);
  /// Has `use`, a tensor of one element, passed to its kernel as a scalar.
  void passAsScalar(OpOperand &use);
  /// Returns a kernel that stores `splat` on the device.
  func::FuncOp getFill(arith::ConstantOp splat);

  SymbolTable symbols;

private:
  DenseMap<Operation *, func::FuncOp> twins;
  DenseMap<std::pair<Operation *, unsigned>, func::FuncOp> scalarVariants;
  DenseMap<Attribute, func::FuncOp> fills;
};

/// Puts in the copies that a placement calls for.
class Mover {
public:
  Mover(func::FuncOp function, Kernels &kernels)
      : function(function), kernels(kernels),
        placement(function, kernels.symbols), b(function.getContext()) {}

  void run();

private:
  Value move(Value tensor, Side side, Operation *user);
  bool isComputedIndex(OpOperand &use) const;

  func::FuncOp function;
  Kernels &kernels;
  Placement placement;
  OpBuilder b;
  /// Each tensor that has been moved, on its other side.
  DenseMap<Value, Value> copies;
};

} // namespace

Kernels::Kernels(ModuleOp module) : symbols(module) {
  // The calls remember which kernels came with no choice of side.
  module.walk([&](func::CallOp call) {
    if (Attribute mark =
            symbols.lookup(call.getCallee())->getAttr(kOnDeviceAttr))
      call->setAttr(kOnDeviceAttr, mark);
  });
}

void Kernels::assign(func::CallOp call, Side side) {
  StringRef own = kOnHostAttr, other = kOnDeviceAttr;
  if (side == Side::Device) {
    std::swap(own, other);
    call->setAttr(kOnDeviceAttr, UnitAttr::get(call.getContext()));
  }
  auto kernel = symbols.lookup<func::FuncOp>(call.getCallee());
  if (kernel->hasAttr(other)) {
    func::FuncOp &twin = twins[kernel];
    if (!twin) {
      twin = kernel.clone();
      twin->removeAttr(other);
      symbols.insert(twin);
    }
    kernel = twin;
    call.setCallee(kernel.getSymName());
  }
  kernel->setAttr(own, UnitAttr::get(call.getContext()));
}

void Kernels::passAsScalar(OpOperand &use) {
  auto call = cast<func::CallOp>(use.getOwner());
  auto type = cast<RankedTensorType>(use.get().getType());
  auto kernel = symbols.lookup<func::FuncOp>(call.getCallee());
  func::FuncOp &variant = scalarVariants[{kernel, use.getOperandNumber()}];
  ImplicitLocOpBuilder b(call.getLoc(), call.getContext());
  if (!variant) {
    variant = kernel.clone();
    variant->removeAttr(kOnHostAttr);
    variant->removeAttr(kOnDeviceAttr);
    symbols.insert(variant);
    Block &body = variant.front();
    BlockArgument argument = body.getArgument(use.getOperandNumber());
    argument.setType(type.getElementType());
    variant.setType(
        b.getFunctionType(body.getArgumentTypes(), variant.getResultTypes()));
    b.setInsertionPointToStart(&body);
    auto tensor = tensor::FromElementsOp::create(b, type, argument);
    argument.replaceAllUsesExcept(tensor, tensor);
  }
  b.setInsertionPoint(call);
  SmallVector<Value> origin(type.getRank(),
                            arith::ConstantIndexOp::create(b, 0));
  use.set(tensor::ExtractOp::create(b, use.get(), origin));
  call.setCallee(variant.getSymName());
}

func::FuncOp Kernels::getFill(arith::ConstantOp splat) {
  func::FuncOp &kernel = fills[splat.getValue()];
  if (kernel)
    return kernel;
  ImplicitLocOpBuilder b(splat.getLoc(), splat.getContext());
  auto type = cast<RankedTensorType>(splat.getType());
  kernel = func::FuncOp::create(b, "fill", b.getFunctionType({type}, {type}));
  kernel.setPrivate();
  kernel->setAttr(kKernelAttr, b.getUnitAttr());
  symbols.insert(kernel);

  b.setInsertionPointToEnd(kernel.addEntryBlock());
  Value elements = b.clone(*splat)->getResult(0);
  Value empty = tensor::EmptyOp::create(b, type, ValueRange());
  AffineMap identity = b.getMultiDimIdentityMap(type.getRank());
  auto copy = linalg::GenericOp::create(
      b, type, elements, empty, ArrayRef{identity, identity},
      SmallVector<utils::IteratorType>(type.getRank(),
                                       utils::IteratorType::parallel),
      [](OpBuilder &body, Location loc, ValueRange arguments) {
        linalg::YieldOp::create(body, loc, arguments[0]);
      });
  func::ReturnOp::create(b, copy.getResults());
  return kernel;
}

/// Returns `tensor` on `side`, for `user`. Users must come in order.
Value Mover::move(Value tensor, Side side, Operation *user) {
  if (Value copy = copies.lookup(tensor))
    return copy;
  Operation *definition = tensor.getDefiningOp();
  Location loc = user->getLoc();

  // These are made again for each user, which may then update them.
  b.setInsertionPoint(user);
  if (isa_and_present<tensor::EmptyOp>(definition))
    return host::UploadOp::create(b, loc, tensor);
  if (getSplat(tensor) && !isSmall(tensor)) {
    auto fill = func::CallOp::create(
        b, loc, kernels.getFill(cast<arith::ConstantOp>(definition)),
        ValueRange{
            tensor::EmptyOp::create(b, loc, tensor.getType(), ValueRange())});
    kernels.assign(fill, Side::Device);
    return fill.getResult(0);
  }

  // One copy serves all the users, so it is outside their loops and branches.
  Block *block = tensor.getParentBlock();
  Operation *next = block->findAncestorOpInBlock(*user);
  if (definition && isReshape(definition)) {
    IRMapping mapping;
    Value source = definition->getOperand(0);
    mapping.map(source, move(source, side, next));
    b.setInsertionPoint(next);
    return copies[tensor] = b.clone(*definition, mapping)->getResult(0);
  }
  // Inputs go first, where they do not interrupt the device's work.
  b.setInsertionPoint(isInput(tensor) ? &block->front() : next);
  if (side == Side::Device)
    return copies[tensor] = host::UploadOp::create(b, loc, tensor);
  return copies[tensor] = host::DownloadOp::create(b, loc, tensor);
}

/// Tells whether `use` gives a kernel an index that the host has just computed.
/// To upload that would interrupt the device's work, maybe in each iteration.
bool Mover::isComputedIndex(OpOperand &use) const {
  Value leader = getLeader(use.get());
  auto type = cast<RankedTensorType>(use.get().getType());
  return isa<func::CallOp>(use.getOwner()) &&
         !use.getOwner()->hasAttr(kOnDeviceAttr) && type.hasStaticShape() &&
         type.getNumElements() == 1 && type.getElementType().isInteger() &&
         !isInput(leader) &&
         !isa_and_present<arith::ConstantOp, ml_program::GlobalLoadOp,
                          tensor::EmptyOp>(leader.getDefiningOp());
}

void Mover::run() {
  // Everything is decided before the first change.
  SmallVector<std::pair<OpOperand *, Side>> moves;
  SmallVector<std::pair<func::CallOp, Side>> calls;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (isTensor(use.get()))
        if (std::optional<Side> side = placement.getDemand(use);
            side && side != placement.getSide(use.get()))
          moves.emplace_back(&use, *side);
    if (auto call = dyn_cast<func::CallOp>(op);
        call && kernels.symbols.lookup(call.getCallee())->hasAttr(kKernelAttr))
      calls.emplace_back(call, placement.getSide(call.getResult(0)));
  });
  for (auto [use, side] : moves) {
    if (side == Side::Device && isComputedIndex(*use))
      kernels.passAsScalar(*use);
    else
      use->set(move(use->get(), side, use->getOwner()));
  }
  for (auto [call, side] : calls)
    kernels.assign(call, side);
}

/// Remarks once on each node that computes something on the host.
static void reportHostNodes(ModuleOp module, SymbolTable &symbols) {
  llvm::MapVector<Location, bool> callsRuntime;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->hasAttr(kKernelAttr))
      return WalkResult::skip();
    auto call = dyn_cast<func::CallOp>(op);
    Operation *callee = call ? symbols.lookup(call.getCallee()) : nullptr;
    if (callee && callee->hasAttr(kRuntimeFunctionAttr))
      callsRuntime[op->getLoc()] = true;
    else if (isa<tensor::InsertOp>(op) ||
             (callee && callee->hasAttr(kOnHostAttr)))
      callsRuntime.try_emplace(op->getLoc(), false);
    return WalkResult::advance();
  });
  for (auto [node, isRuntime] : callsRuntime)
    emitRemark(node, "runs on the host: ")
        << (isRuntime ? "only the runtime implements it"
                      : "it computes sizes, indices or conditions that the "
                        "host needs");
}

static LogicalResult checkInitializer(ModuleOp module) {
  WalkResult result = module.walk([](func::CallOp call) -> WalkResult {
    if (call->hasAttr(kOnDeviceAttr) &&
        call->getParentOfType<func::FuncOp>()->hasAttr(kInitializerAttr))
      return call.emitError("the init op runs on the host, but @")
             << call.getCallee() << " is for the device";
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

namespace {
struct PlaceTensorsPass : tfimp::impl::PlaceTensorsPassBase<PlaceTensorsPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(checkLinalgStage(module, /*kernelsAreFormed=*/true)))
      return signalPassFailure();
    Kernels kernels(module);
    if (failed(checkInitializer(module)))
      return signalPassFailure();
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>()))
      if (function.isPublic())
        Mover(function, kernels).run();
    if (report)
      reportHostNodes(module, kernels.symbols);
    for (auto kernel :
         llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
      if (kernel->hasAttr(kKernelAttr) && !kernel->hasAttr(kOnHostAttr) &&
          !kernel->hasAttr(kOnDeviceAttr))
        kernel.erase();
  }
};
} // namespace
