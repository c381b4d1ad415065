//===- Kernel.cpp - What the schedules of a GPU build with ----------------===//

#include "Kernel.h"

#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/Threading.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

static constexpr int64_t kMaxLanes = 8;
/// A costlier element does not wait for memory, so lanes would only add code.
static constexpr int64_t kMaxVectorizedCost = 128;
/// Lanes must leave this many threads.
static constexpr int64_t kMinVectorThreads = kBusyThreads / 8;

KernelBuilder::KernelBuilder(KernelBody &body)
    : LaneBuilder(body.function.getLoc()) {
  setInsertionPointAfter(body.store);
  // Arithmetic on 64 bits takes several instructions on a GPU.
  narrowsIndices = true;
  bufferAlignment = llvm::Align(kVectorBytes);
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

void KernelBuilder::launch(const Index &blocks, int64_t threads,
                           function_ref<void(const Index &)> body) {
  // CUDA refuses a grid of no blocks.
  when(isInRange(0, blocks), [&] {
    Value one = materialize(1), grid = materialize(blocks);
    auto op = gpu::LaunchOp::create(*this, grid, one, one, materialize(threads),
                                    one, one);
    if (isOnHopper)
      op->setAttr(kOnHopperAttr, isOnHopper);
    InsertionGuard guard(*this);
    setInsertionPointToEnd(&op.getBody().front());
    sharedBytes = maxSharedBytes = 0;
    thread = getIndex(op.getThreadIds().x, {0, threads - 1});
    body(getIndex(op.getBlockIds().x,
                  {0, std::min(getBounds(blocks).max, kMaxBlocks) - 1}));
    gpu::TerminatorOp::create(*this);
    // Only now is it known how much shared memory the body takes.
    if (maxSharedBytes == 0)
      return;
    setInsertionPoint(op);
    op.getDynamicSharedMemorySizeMutable().assign(
        arith::ConstantOp::create(*this, getI32IntegerAttr(maxSharedBytes)));
  });
}

void KernelBuilder::chooseByDevice(function_ref<void()> onHopper,
                                   function_ref<void()> elsewhere) {
  auto emit = [&](bool isHopper) {
    llvm::SaveAndRestore mark(isOnHopper, getBoolAttr(isHopper));
    (isHopper ? onHopper : elsewhere)();
    return Values();
  };
  choose(
      host::IsOnHopperOp::create(*this), [&] { return emit(true); },
      [&] { return emit(false); });
}

void KernelBuilder::launchThreads(const Index &count,
                                  function_ref<void(const Index &)> body) {
  // Few threads come in small blocks, so that they reach every multiprocessor.
  int64_t most = std::max<int64_t>(getBounds(count).max, 1);
  int64_t share = llvm::bit_floor<uint64_t>(most / kMultiprocessors);
  int64_t threads = most <= kBlockThreads
                        ? most
                        : std::clamp(share, kWarpThreads, kBlockThreads);
  launch(ceilDiv(count, threads), threads, [&](const Index &block) {
    Index number = block * threads + thread;
    when(isInRange(number, count), [&] { body(number); });
  });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// A bool is a byte in memory.
static Type getStoredType(Type type) {
  return type.isInteger(1) ? IntegerType::get(type.getContext(), 8) : type;
}

Value KernelBuilder::allocateScratch(Type type, int64_t count) {
  return gpu::AllocOp::create(
             *this, MemRefType::get(count, getStoredType(type)),
             /*asyncToken=*/Type(), ValueRange(), ValueRange(), ValueRange())
      .getMemref();
}

Value KernelBuilder::allocateShared(Type type, int64_t count) {
  return viewShared(reserveShared(count * host::getElementBytes(type)), type,
                    count);
}

int64_t KernelBuilder::reserveShared(int64_t bytes) {
  int64_t start = sharedBytes;
  sharedBytes += llvm::alignTo(bytes, kSwizzleBytes);
  maxSharedBytes = std::max(maxSharedBytes, sharedBytes);
  return start;
}

Value KernelBuilder::viewShared(const Index &start, Type type, int64_t count) {
  auto getBufferType = [&](int64_t size, Type element) {
    return MemRefType::get(
        size, element, AffineMap(),
        getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup));
  };
  // A block has one array of shared memory, and each buffer is a view of it.
  Value all = gpu::DynamicSharedMemoryOp::create(
      *this, getBufferType(ShapedType::kDynamic, getI8Type()));
  return memref::ViewOp::create(*this,
                                getBufferType(count, getStoredType(type)), all,
                                materialize(start), ValueRange());
}

//===----------------------------------------------------------------------===//
// Between threads
//===----------------------------------------------------------------------===//

void KernelBuilder::barrier() { gpu::BarrierOp::create(*this); }

void KernelBuilder::commitCopies() {
  NVVM::CpAsyncCommitGroupOp::create(*this);
}

void KernelBuilder::awaitOwnCopies(int64_t groupsLeft) {
  NVVM::CpAsyncWaitGroupOp::create(*this, groupsLeft);
}

void KernelBuilder::awaitCopies(int64_t groupsLeft) {
  awaitOwnCopies(groupsLeft);
  barrier();
}

Value KernelBuilder::exchange(Value value, int64_t distance) {
  Type type = value.getType();
  if (isa<VectorType>(type))
    return join(llvm::map_to_vector(
        split(value), [&](Value lane) { return exchange(lane, distance); }));

  // The instruction moves an `i32`. Any other type is converted a step towards
  // that, exchanged, and converted back.
  auto exchangeAs = [&]<typename To, typename From>(Type other) -> Value {
    return From::create(*this, type,
                        exchange(To::create(*this, other, value), distance));
  };
  unsigned width = type.getIntOrFloatBitWidth();
  if (isa<FloatType>(type))
    return exchangeAs.operator()<arith::BitcastOp, arith::BitcastOp>(
        getIntegerType(width));
  if (width < 32)
    return exchangeAs.operator()<arith::ExtUIOp, arith::TruncIOp>(getI32Type());
  if (width > 32)
    return exchangeAs.operator()<LLVM::BitcastOp, LLVM::BitcastOp>(
        VectorType::get(width / 32, getI32Type()));
  return gpu::ShuffleOp::create(*this, value, distance, kWarpThreads,
                                gpu::ShuffleMode::XOR)
      .getShuffleResult();
}

Values KernelBuilder::split(Value vector) {
  auto type = dyn_cast<VectorType>(vector.getType());
  if (!type)
    return {vector};
  return llvm::map_to_vector(llvm::seq(type.getDimSize(0)), [&](int64_t lane) {
    return createOrFold<vector::ExtractOp>(vector, lane);
  });
}

Value KernelBuilder::join(ValueRange elements) {
  return vector::FromElementsOp::create(
      *this, VectorType::get(elements.size(), elements.front().getType()),
      elements);
}

Value KernelBuilder::allOf(ValueRange conditions) {
  Value all = getBool(true);
  for (Value condition : conditions)
    all = matchPattern(all, m_One())
              ? condition
              : createOrFold<arith::AndIOp>(all, condition);
  return all;
}

Index KernelBuilder::mod(const Index &index, int64_t divisor) {
  Index rest = index - floorDiv(index, divisor) * divisor;
  Interval bounds = getBounds(rest);
  if (bounds.min >= 0 && bounds.max < divisor)
    return rest;
  // The bounds of a difference are loose, so they are stated.
  return getIndex(materialize(rest), {0, divisor - 1});
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

double cuda::estimate(ArrayRef<Index> sizes, int64_t unknown) {
  double product = 1;
  for (const Index &size : sizes)
    product *= size.getConstant().value_or(unknown);
  return product;
}

Groups::Groups(KernelBuilder &b, ArrayRef<Index> sizes, int64_t lanes)
    : lanes(lanes), rowSize(getInnerSize(sizes)) {
  sizes = trimUnitAxes(sizes);
  rows = b.product(sizes.drop_back(!sizes.empty()));
  count = b.mul(rows, b.floorDiv(rowSize, lanes));
}

Position Groups::locate(KernelBuilder &b, const Index &number) const {
  Indices indices = b.delinearize(number, {rows, b.floorDiv(rowSize, lanes)});
  indices.back() = indices.back() * lanes + b.getLane();
  return {indices, Indices{rows, rowSize}};
}

int64_t Kernel::getMaxLanes(Value tensor) const {
  if (needsScalars() || getCost() > kMaxVectorizedCost)
    return 1;
  return std::min<int64_t>(
      kMaxLanes,
      kVectorBytes / host::getElementBytes(getElementTypeOrSelf(tensor)));
}

int64_t Kernel::pickLanes(Value tensor, const Index &size) const {
  return std::gcd(getMaxLanes(tensor), size.getDivisor());
}

int64_t Kernel::pickLanesForAll(Value tensor, ArrayRef<Index> sizes,
                                int64_t threads) const {
  int64_t lanes = pickLanes(tensor, getInnerSize(sizes));
  return estimate(sizes) * threads / lanes < kMinVectorThreads ? 1 : lanes;
}

LogicalResult cuda::forEachKernel(
    ModuleOp module,
    function_ref<LogicalResult(KernelBody &, const UpdateNest *)> visit) {
  auto kernels = llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [](func::FuncOp function) {
        return function->hasAttr(kKernelAttr) &&
               !function->hasAttr(kOnHostAttr) &&
               function.getOps<gpu::LaunchOp>().empty();
      });
  return failableParallelForEach(
      module.getContext(), kernels, [&](func::FuncOp function) {
        FailureOr<KernelBody> body = KernelBody::of(function);
        if (failed(body))
          return failure();
        std::optional<UpdateNest> nest =
            UpdateNest::match(body->result.getDefiningOp());
        // The evaluator knows no loops, so it is given the tensor before them.
        if (nest) {
          llvm::erase(body->ops, nest->loops.front());
          body->result = nest->loops.front().getInitArgs().front();
        }
        if (failed(body->verify()))
          return failure();
        return visit(*body, nest ? &*nest : nullptr);
      });
}
