//===- DeferChecks.cpp - Makes checks on the device -----------------------===//
//
// A check of many elements is a reduction to one scalar, which host code then
// downloads and tests. The download is a wait, and splits the call's launches
// in two. This pass moves the test into a kernel. lib/Runtime/CUDA/Checks.h
// says how a failure gets back to the host.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Codegen/GPU/Passes.h"
#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Runtime/DeviceABI.h"
#include "TFImport/Support/Deferrable.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_DEFERCHECKSPASS
#include "TFImport/Codegen/GPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using tfimport::runtime::CheckRecord;

static bool isDownload(Operation *op) {
  auto copy = dyn_cast<host::CopyOp>(op);
  return copy && copy.getFromDevice() && !copy.getToDevice();
}

static bool isArithmetic(Operation *op) {
  return isa<arith::ArithDialect>(op->getDialect()) && isPure(op);
}

/// Continues in the branch that is taken unless `condition` holds.
static void enterUnless(ImplicitLocOpBuilder &b, Value condition) {
  Value fails = arith::XOrIOp::create(
      b, condition, arith::ConstantOp::create(b, b.getBoolAttr(true)));
  b.setInsertionPointToStart(
      scf::IfOp::create(b, fails, /*withElseRegion=*/false).thenBlock());
}

namespace {

/// The download of a scalar that only deferrable checks read.
class CheckedScalar {
public:
  /// Fails if `copy` is anything else.
  LogicalResult match(host::CopyOp copy);
  /// `count` is the number of checks that have been deferred so far.
  void defer(SymbolTable &symbols, int64_t &count);

private:
  LogicalResult findOperands(Value value);
  /// Copies the arithmetic, with `scalar` for the one that is downloaded.
  void recompute(OpBuilder &b, Value scalar, IRMapping &mapping);
  func::FuncOp buildKernel(int64_t firstIndex);

  host::CopyOp download;
  /// The loads of the scalar, and all that depends on them.
  SetVector<Operation *> users;
  /// Those that repeat no earlier one, in order.
  SmallVector<host::CheckOp> checks;
  /// What the checks are computed by, in order, and from what besides the
  /// scalar.
  SetVector<Operation *> arithmetic;
  SetVector<Value> operands;
};

} // namespace

LogicalResult CheckedScalar::match(host::CopyOp copy) {
  download = copy;
  if (!isDownload(copy) || !matchPattern(copy.getCount(), m_One()) ||
      !matchPattern(copy.getSourceOffset(), m_Zero()) ||
      !copy.getElementType().isInteger() ||
      !isa_and_present<host::PlaceOp, host::ReserveOp>(
          copy.getTarget().getDefiningOp()))
    return failure();
  for (Operation *user : copy.getTarget().getUsers()) {
    if (isa<host::LoadOp>(user))
      users.insert(user);
    else if (user != copy)
      return failure();
  }

  // A check in a branch or a loop may only repeat one that is not.
  SmallVector<host::CheckOp> own, nested;
  for (size_t i = 0; i < users.size(); ++i) {
    Operation *user = users[i];
    if (auto check = dyn_cast<host::CheckOp>(user);
        check && check->hasAttr(kDeferrableAttr) &&
        check.getValues().size() <= CheckRecord::kMaxValues)
      (user->getBlock() == copy->getBlock() ? own : nested).push_back(check);
    else if (isa<host::LoadOp>(user) ? user->getOperand(0) == copy.getTarget()
                                     : isArithmetic(user))
      users.insert_range(user->getUsers());
    else
      return failure();
  }
  llvm::sort(own, [](Operation *lhs, Operation *rhs) {
    return lhs->isBeforeInBlock(rhs);
  });
  DenseSet<Value> conditions;
  for (host::CheckOp check : own) {
    if (!conditions.insert(check.getCondition()).second)
      continue;
    checks.push_back(check);
    for (Value operand : check->getOperands())
      if (failed(findOperands(operand)))
        return failure();
  }
  return success(!checks.empty() &&
                 llvm::all_of(nested, [&](host::CheckOp check) {
                   return conditions.contains(check.getCondition());
                 }));
}

/// The kernel is launched in place of the download, while the scalar is still
/// there. Fails if `value` cannot be computed by then.
LogicalResult CheckedScalar::findOperands(Value value) {
  Operation *op = value.getDefiningOp();
  if (op && (arithmetic.contains(op) ||
             (isa<host::LoadOp>(op) && users.contains(op))))
    return success();
  bool isEarlier = !op || op->getBlock() != download->getBlock() ||
                   op->isBeforeInBlock(download);
  if (isEarlier && !matchPattern(value, m_Constant())) {
    operands.insert(value);
    return success(value.getType().isIntOrIndexOrFloat());
  }
  if (!isArithmetic(op) || !llvm::all_of(op->getOperands(), [&](Value operand) {
        return succeeded(findOperands(operand));
      }))
    return failure();
  arithmetic.insert(op);
  return success();
}

void CheckedScalar::recompute(OpBuilder &b, Value scalar, IRMapping &mapping) {
  for (Operation *user : users)
    if (isa<host::LoadOp>(user))
      mapping.map(user->getResult(0), scalar);
  for (Operation *op : arithmetic)
    b.clone(*op, mapping);
}

/// Returns a kernel that takes the scalar, the record and the operands.
func::FuncOp CheckedScalar::buildKernel(int64_t firstIndex) {
  ImplicitLocOpBuilder b(checks.front().getLoc(), download.getContext());
  // A bool is a byte in memory.
  Type type = download.getElementType();
  Type stored = type.isInteger(1) ? b.getI8Type() : type;
  SmallVector<Type> types = {
      MemRefType::get(1, stored),
      MemRefType::get(1 + CheckRecord::kMaxValues, b.getI64Type())};
  llvm::append_range(types, ValueRange(operands.getArrayRef()).getTypes());
  auto kernel = func::FuncOp::create(b, "check", b.getFunctionType(types, {}));
  kernel.setPrivate();
  kernel->setAttr(kKernelAttr, b.getUnitAttr());
  kernel->setAttr(kOnDeviceAttr, b.getUnitAttr());

  b.setInsertionPointToEnd(kernel.addEntryBlock());
  auto getIndex = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(b, value);
  };
  auto getNumber = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(b, b.getI64IntegerAttr(value));
  };
  Value one = getIndex(1), record = kernel.getArgument(1);
  auto launch = gpu::LaunchOp::create(b, one, one, one, one, one, one);
  func::ReturnOp::create(b);
  b.setInsertionPointToEnd(&launch.getBody().front());
  Operation *end = gpu::TerminatorOp::create(b);
  b.setInsertionPoint(end);

  Value scalar = memref::LoadOp::create(b, kernel.getArgument(0), getIndex(0));
  if (stored != type)
    scalar = arith::TruncIOp::create(b, type, scalar);
  IRMapping mapping;
  mapping.map(operands, kernel.getArguments().drop_front(2));
  recompute(b, scalar, mapping);
  for (auto [number, check] : llvm::enumerate(checks)) {
    b.setInsertionPoint(end);
    enterUnless(b, mapping.lookup(check.getCondition()));
    Value earlier = memref::LoadOp::create(b, record, getIndex(0));
    enterUnless(b, arith::CmpIOp::create(b, arith::CmpIPredicate::ne, earlier,
                                         getNumber(0)));
    SmallVector<Value> words = {getNumber(firstIndex + number + 1)};
    for (Value value : check.getValues())
      words.push_back(mapping.lookup(value));
    for (auto [offset, word] : llvm::enumerate(words))
      memref::StoreOp::create(b, word, record, getIndex(offset));
  }
  return kernel;
}

void CheckedScalar::defer(SymbolTable &symbols, int64_t &count) {
  func::FuncOp kernel = buildKernel(count);
  kernel.setName(("check_" + Twine(count)).str());
  symbols.insert(kernel);

  ImplicitLocOpBuilder b(kernel.getLoc(), download);
  SmallVector<Value> arguments = {download.getSource(), Value()};
  for (host::CheckOp check : checks)
    arguments[1] = host::DeferCheckOp::create(b, check.getLoc(), count++,
                                              check.getMessage());
  llvm::append_range(arguments, operands);
  host::LaunchOp::create(b, SymbolRefAttr::get(kernel), arguments);

  // Later code may rely on what a check implies for the operands, such as that
  // an axis is not empty. That holds if some scalar would pass, so the host
  // tries the likeliest, and else waits.
  if (!operands.empty()) {
    Type type = download.getElementType();
    IRMapping mapping;
    recompute(
        b,
        arith::ConstantOp::create(b, b.getIntegerAttr(type, type.isInteger(1))),
        mapping);
    for (host::CheckOp check : checks) {
      b.setInsertionPoint(download);
      enterUnless(b, mapping.lookupOrDefault(check.getCondition()));
      host::AwaitChecksOp::create(b);
    }
  }

  for (Operation *user : users)
    user->dropAllReferences();
  for (Operation *user : users)
    user->erase();
  download.erase();
}

/// Keeps the host from computing with values whose check may have failed.
/// Returns whether a check may be open after `block`, given if one `isOpen`
/// before it.
static bool awaitChecks(Block &block, bool isOpen, const SymbolTable &symbols) {
  for (Operation &op : block) {
    auto launch = dyn_cast<host::LaunchOp>(op);
    bool computesOnHost =
        isa<host::LoadOp, host::CallOp>(op) ||
        (launch && symbols.lookup(launch.getKernel())->hasAttr(kOnHostAttr));
    if (computesOnHost && isOpen) {
      OpBuilder b(&op);
      host::AwaitChecksOp::create(b, op.getLoc());
    }
    if (computesOnHost || isDownload(&op))
      isOpen = false;
    // A loop's next iteration follows all of its checks.
    if (isa<host::DeferCheckOp, LoopLikeOpInterface>(op))
      op.walk([&](host::DeferCheckOp) { isOpen = true; });
    bool isOpenOnEntry = isOpen;
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        isOpen |= awaitChecks(nested, isOpenOnEntry, symbols);
  }
  return isOpen;
}

namespace {
struct DeferChecksPass : tfimp::impl::DeferChecksPassBase<DeferChecksPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    SmallVector<host::CopyOp> copies;
    module.walk([&](host::CopyOp copy) { copies.push_back(copy); });
    // The numbers continue those of an earlier run.
    int64_t count = 0;
    module.walk([&](host::DeferCheckOp op) {
      count = std::max<int64_t>(count, op.getIndex() + 1);
    });
    for (host::CopyOp copy : copies)
      if (CheckedScalar scalar; succeeded(scalar.match(copy)))
        scalar.defer(symbols, count);
    for (auto function : module.getOps<func::FuncOp>())
      if (count > 0 && function.isPublic() && !function.isExternal())
        awaitChecks(function.front(), /*isOpen=*/false, symbols);
  }
};
} // namespace
