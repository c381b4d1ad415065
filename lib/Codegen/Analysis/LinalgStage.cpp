//===- LinalgStage.cpp - What the back end accepts ------------------------===//
//
// The back end takes a small part of MLIR, which --tfimp-prepare-linalg makes
// of any linalg on tensors. Its passes assume that form, so this file checks it
// and reports every op that is outside it.
//
// A public function is an entry point, and holds two kinds of op:
//   - kernel ops, such as `linalg.generic`, which compute whole tensors and
//     will become loops. Their bodies compute on scalars;
//   - host code, which is the rest: control flow, sizes, reshapes, state and
//     single elements.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Codegen/Analysis/LinalgStage.h"

#include "TFImport/Codegen/Analysis/Passes.h"
#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Dialect/Kernel/InPlace.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Support/Annotations.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_CHECKLINALGSTAGEPASS
#include "TFImport/Codegen/Analysis/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

static constexpr StringLiteral kRemedy = "; run --tfimp-prepare-linalg";

StringRef tfimp::getDeclaredDataType(Attribute annotation, Type type) {
  if (auto name = dyn_cast_if_present<StringAttr>(annotation))
    return name.getValue();
  return getDataTypeName(getElementTypeOrSelf(type));
}

SplatElementsAttr tfimp::getSplat(Value tensor) {
  auto constant = tensor.getDefiningOp<arith::ConstantOp>();
  return constant ? dyn_cast<SplatElementsAttr>(constant.getValue()) : nullptr;
}

bool tfimp::isDestination(OpOperand &use) {
  Operation *op = use.getOwner();
  return isa<func::CallOp>(op) && !getUpdatedOperand(op) &&
         use.getOperandNumber() >= op->getNumOperands() - op->getNumResults();
}

Value tfimp::getReceiver(OpOperand &use) {
  unsigned index = use.getOperandNumber();
  return TypeSwitch<Operation *, Value>(use.getOwner())
      .Case<tensor::InsertOp, tensor::InsertSliceOp>([&](auto op) {
        return &use == &op.getDestMutable() ? op.getResult() : Value();
      })
      .Case([&](func::CallOp op) {
        return &use == getUpdatedOperand(op) ? op.getResult(0) : Value();
      })
      .Case([&](scf::ForOp op) { return op.getTiedLoopRegionIterArg(&use); })
      .Case([&](scf::WhileOp op) { return op.getBeforeArguments()[index]; })
      // The first operand is the condition.
      .Case([&](scf::ConditionOp op) {
        return op.getParentOp().getAfterArguments()[index - 1];
      })
      .Case([&](scf::YieldOp op) -> Value {
        // A loop yields to its next iteration, and a branch to its results.
        if (auto loop = dyn_cast<LoopLikeOpInterface>(op->getParentOp()))
          return loop.getRegionIterArgs()[index];
        return op->getParentOp()->getResult(index);
      })
      .Default(Value());
}

bool tfimp::hasPlainResultMaps(linalg::GenericOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  ArrayRef<AffineMap> resultMaps = ArrayRef(maps).take_back(op.getNumResults());
  return llvm::all_of(resultMaps, [&](AffineMap map) {
    return map.isProjectedPermutation() &&
           getUnusedDimsBitVector(map) ==
               getUnusedDimsBitVector(resultMaps.front());
  });
}

/// A tensor must have a layout in memory. A scalar may also be an integer of an
/// odd width, which lives only in registers.
static bool isSupportedType(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return !tensor.getEncoding() &&
           host::getElementBytes(tensor.getElementType()) != 0;
  if (type.isSignlessInteger())
    return type.getIntOrFloatBitWidth() <= 128;
  return host::getElementBytes(type) != 0;
}

static bool touchesTensors(Operation *op) {
  return llvm::any_of(op->getOperands(), isTensor) ||
         llvm::any_of(op->getResults(), isTensor);
}

/// Tells whether --tfimp-form-kernels moves `op` into a kernel.
static bool isKernelOp(Operation *op) {
  return isa<linalg::GenericOp, linalg::FillOp, tensor::PadOp,
             tensor::ConcatOp>(op);
}

static bool isScalarOp(Operation *op) {
  if (touchesTensors(op))
    return false;
  return isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(
             op) ||
         llvm::is_contained<StringRef>(
             {"arith", "complex", "index", "math", "ub"},
             op->getName().getDialectNamespace());
}

/// Tells whether both host code and the body of a linalg op may hold `op`.
static bool isAllowedAnywhere(Operation *op) {
  return isScalarOp(op) ||
         isa<scf::IfOp, scf::ForOp, scf::WhileOp, scf::ConditionOp,
             scf::YieldOp, tensor::DimOp, tensor::ExtractOp>(op);
}

/// Tells whether only host code may hold `op`.
static bool isHostOp(Operation *op) {
  // Choosing between whole tensors moves no elements. Choosing each element
  // would be arithmetic.
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return !isTensor(select.getCondition());
  return isa<arith::ConstantOp, cf::AssertOp, func::ReturnOp,
             ml_program::GlobalLoadOp, ml_program::GlobalStoreOp,
             tensor::CastOp, tensor::CollapseShapeOp, tensor::EmptyOp,
             tensor::ExpandShapeOp, tensor::FromElementsOp, tensor::InsertOp,
             tensor::InsertSliceOp, tensor::ReshapeOp>(op);
}

namespace {
/// Goes on after an error, so that one run reports them all.
class Checker {
public:
  Checker(ModuleOp module, bool kernelsAreFormed)
      : module(module), symbols(module), kernelsAreFormed(kernelsAreFormed) {}

  LogicalResult run();

private:
  /// Starts an error that names the node that `op` came from.
  InFlightDiagnostic report(Operation *op);
  void checkDeclaredTensor(Operation *op, const Twine &what, Type type,
                           Attribute dataType);
  void checkElements(Operation *op, Attribute value);
  void checkFunction(func::FuncOp function);
  void checkEntryPoint(func::FuncOp function);
  void checkCall(func::CallOp call, bool isInKernelOp);
  void checkGeneric(linalg::GenericOp op);
  void checkOp(Operation *op, bool isInKernelOp);

  ModuleOp module;
  SymbolTable symbols;
  bool kernelsAreFormed;
  bool hasFailed = false;
};
} // namespace

InFlightDiagnostic Checker::report(Operation *op) {
  hasFailed = true;
  InFlightDiagnostic error = emitError(op->getLoc());
  if (std::string node = describeNode(op->getLoc()); !node.empty())
    error << node << ": ";
  return error;
}

/// Checks a tensor that the runtime sees, and so needs a `DataType`.
void Checker::checkDeclaredTensor(Operation *op, const Twine &what, Type type,
                                  Attribute dataType) {
  if (!isa<RankedTensorType>(type) || !isSupportedType(type)) {
    report(op) << what << " has the type " << type
               << ", expected a ranked tensor of signless integers, floats or "
                  "complex numbers";
    return;
  }
  if (getDeclaredDataType(dataType, type).empty())
    report(op) << what << " has the type " << type
               << ", expected elements of one of TensorFlow's types";
}

/// Later passes read the bytes of a constant without checking their number.
void Checker::checkElements(Operation *op, Attribute value) {
  if (isa<DenseIntOrFPElementsAttr>(value))
    return;
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (!resource) {
    report(op) << "expected dense elements or a dense resource";
    return;
  }
  int64_t expected = resource.getNumElements() *
                     host::getElementBytes(resource.getElementType());
  if (resource.getData().size() != expected)
    report(op) << "the resource '" << resource.getRawHandle().getKey()
               << "' has " << resource.getData().size() << " bytes, expected "
               << expected;
}

void Checker::checkFunction(func::FuncOp function) {
  if (function->hasAttrOfType<StringAttr>(kRuntimeFunctionAttr)) {
    for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
      checkDeclaredTensor(function, "argument " + Twine(i), type,
                          function.getArgAttr(i, kDataTypeAttr));
    return;
  }
  if (function.isExternal())
    return;
  if (!function.getBody().hasOneBlock())
    report(function) << "@" << function.getName()
                     << " has several blocks, expected scf control flow";
  else if (function.isPublic())
    checkEntryPoint(function);
  else if (!function->hasAttr(kKernelAttr))
    report(function) << "@" << function.getName()
                     << " is neither an entry point nor a kernel" << kRemedy;
}

void Checker::checkEntryPoint(func::FuncOp function) {
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
    checkDeclaredTensor(function, "argument " + Twine(i), type,
                        function.getArgAttr(i, kDataTypeAttr));
  for (auto [i, type] : llvm::enumerate(function.getResultTypes()))
    checkDeclaredTensor(function, "result " + Twine(i), type,
                        function.getResultAttr(i, kDataTypeAttr));
  for (Operation &op : function.getOps())
    checkOp(&op, /*isInKernelOp=*/false);
}

/// Host code may call kernels and runtime functions. Any code may call an
/// external function on scalars.
void Checker::checkCall(func::CallOp call, bool isInKernelOp) {
  auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
  bool isKernelOrRuntime =
      callee.isPrivate() &&
      (callee->hasAttr(kKernelAttr) || callee->hasAttr(kRuntimeFunctionAttr));
  if (call.getCallee() == kNoteValueFunction) {
    if (isInKernelOp || call.getNumResults() != 0 ||
        call.getNumOperands() != 1 ||
        !call.getOperand(0).getType().isInteger(64))
      report(call) << "only host code can call @" << kNoteValueFunction
                   << ", with one i64";
    return;
  }
  bool isAllowed = isKernelOrRuntime
                       ? !isInKernelOp
                       : callee.isExternal() && !touchesTensors(call);
  if (!isAllowed)
    report(call) << "cannot call @" << call.getCallee() << " here";
}

/// Kernels compute a result one element at a time. So an element's position
/// must fix the parallel loops, and leave just the reductions to run.
void Checker::checkGeneric(linalg::GenericOp op) {
  if (op.getNumResults() == 0 || !op.hasPureTensorSemantics()) {
    report(op) << "'linalg.generic' must compute tensors";
    return;
  }
  if (!hasPlainResultMaps(op)) {
    InFlightDiagnostic error = report(op);
    error << "'linalg.generic' writes at ";
    llvm::interleave(
        op.getIndexingMaps().getValue().take_back(op.getNumResults()),
        [&](Attribute map) { error << map; }, [&] { error << " and "; });
    error << ", expected one loop for each axis, and the same loops for "
             "results that depend on each other";
    return;
  }
  AffineMap map = op.getIndexingMapMatchingResult(op->getResult(0));
  for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray()))
    if (map.isFunctionOfDim(loop) !=
        (iterator == utils::IteratorType::parallel))
      report(op) << "loop " << loop << " of 'linalg.generic' must be parallel "
                 << "if and only if it indexes the result" << kRemedy;
}

void Checker::checkOp(Operation *op, bool isInKernelOp) {
  bool isAllowed = isAllowedAnywhere(op) || isa<func::CallOp>(op);
  if (isInKernelOp)
    isAllowed |= isa<linalg::IndexOp, linalg::YieldOp, tensor::YieldOp>(op);
  else
    isAllowed |=
        isHostOp(op) || isKernelOp(op) ||
        (kernelsAreFormed && isa<host::UploadOp, host::DownloadOp>(op));
  if (!isAllowed) {
    report(op) << "'" << op->getName() << "' is not part of "
               << (isInKernelOp ? "the body of an op at " : "")
               << "the linalg stage, which --tfimp-to-linalg and "
                  "--tfimp-prepare-linalg make";
    return;
  }
  if (kernelsAreFormed && isKernelOp(op)) {
    report(op) << "'" << op->getName()
               << "' is outside any kernel; run --tfimp-form-kernels";
    return;
  }
  for (Type type : op->getResultTypes())
    if (!isSupportedType(type))
      report(op) << "the linalg stage has no values of the type " << type;

  if (auto call = dyn_cast<func::CallOp>(op))
    checkCall(call, isInKernelOp);
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    checkGeneric(generic);
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    int64_t axis = dim.getConstantIndex().value_or(-1);
    auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
    if (type && (axis < 0 || axis >= type.getRank()))
      report(op) << "'tensor.dim' needs a constant axis below the rank";
  }
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && isTensor(constant))
    checkElements(op, constant.getValue());
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      checkOp(&nested, isInKernelOp || isKernelOp(op));
}

LogicalResult Checker::run() {
  for (Operation &op : module.getOps()) {
    if (auto function = dyn_cast<func::FuncOp>(op)) {
      checkFunction(function);
    } else if (auto state = dyn_cast<ml_program::GlobalOp>(op)) {
      checkDeclaredTensor(state, "the state variable", state.getType(),
                          state->getAttr(kDataTypeAttr));
      if (state.getValueAttr())
        checkElements(state, state.getValueAttr());
    } else if (!kernelsAreFormed) {
      // The back end adds globals of its own later.
      report(&op) << "'" << op.getName() << "' is not part of the linalg "
                  << "stage, which --tfimp-to-linalg makes";
    }
  }
  return failure(hasFailed);
}

LogicalResult tfimp::checkLinalgStage(ModuleOp module, bool kernelsAreFormed) {
  return Checker(module, kernelsAreFormed).run();
}

namespace {
struct CheckLinalgStagePass
    : tfimp::impl::CheckLinalgStagePassBase<CheckLinalgStagePass> {
  void runOnOperation() override {
    if (failed(checkLinalgStage(getOperation(), /*kernelsAreFormed=*/false)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
