//===- KernelDialect.cpp - The dialect, and the attributes of kernels -----===//

#include "TFImport/Dialect/Kernel/InPlace.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::kernel;

#include "TFImport/Dialect/Kernel/KernelDialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "TFImport/Dialect/Kernel/Schedules.cpp.inc"

void KernelDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "TFImport/Dialect/Kernel/KernelOps.cpp.inc"
      >();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "TFImport/Dialect/Kernel/Schedules.cpp.inc"
      >();
}

/// Returns "cpu" and "window", for example.
static std::pair<StringRef, StringRef> splitName(Attribute schedule) {
  return schedule.getAbstractAttribute().getName().split('.').second.split('.');
}

std::string tfimp::describeSchedule(Operation *kernel) {
  Attribute schedule = kernel->getAttr(kScheduleAttr);
  if (!schedule)
    return "";
  std::string text = splitName(schedule).second.str();
  if (auto reason = kernel->getAttrOfType<StringAttr>(kFallbackAttr))
    text += ", in general loops: " + reason.str();
  return text;
}

static LogicalResult verifyKernelFunction(Operation *op) {
  auto function = dyn_cast<func::FuncOp>(op);
  if (!function || !function.isPrivate() || function.isExternal())
    return op->emitOpError("is a kernel, so it must be a private function with "
                           "a body");
  ArrayRef<Type> results = function.getResultTypes();
  if (function.getArgumentTypes().take_back(results.size()) != results ||
      !llvm::all_of(results, llvm::IsaPred<RankedTensorType>))
    return op->emitOpError("is a kernel, so it must end its arguments with a "
                           "tensor for each result");
  return success();
}

static LogicalResult verifySchedule(Operation *op, Attribute schedule) {
  if (!isa<KernelDialect>(schedule.getDialect()))
    return op->emitOpError("expects a schedule, but has ") << schedule;
  bool isForGPU = splitName(schedule).first == "gpu";
  StringRef otherSide = isForGPU ? kOnHostAttr : kOnDeviceAttr;
  if (op->hasAttr(otherSide))
    return op->emitOpError("is ")
           << otherSide << ", so it cannot have the schedule " << schedule;
  return success();
}

LogicalResult KernelDialect::verifyOperationAttribute(Operation *op,
                                                      NamedAttribute named) {
  StringRef name = named.getName();
  Attribute value = named.getValue();
  auto expect = [&](bool holds, StringRef what) -> LogicalResult {
    if (holds)
      return success();
    return op->emitOpError("expects '") << name << "' to be " << what;
  };

  if (name == kInPlaceAttr)
    return expect(isa<UnitAttr>(value) && isa<func::CallOp>(op) &&
                      op->getNumResults() == 1 && op->getNumOperands() > 0,
                  "a unit attribute on a call with one result");
  if (name == kScratchAttr)
    return expect(isa<ModuleOp>(op) && isa<IntegerAttr>(value),
                  "an integer on a module");
  if (name == kOnHopperAttr)
    return expect(isa<FunctionOpInterface>(op) && isa<BoolAttr>(value),
                  "a bool on a function");
  if (name == kTF32RhsAttr)
    return expect(isa<DestinationStyleOpInterface>(op) && isa<UnitAttr>(value),
                  "a unit attribute on a product");
  if (!llvm::is_contained({kKernelAttr, kOnHostAttr, kOnDeviceAttr,
                           kScheduleAttr, kFallbackAttr},
                          name))
    return op->emitOpError("has the unknown attribute '") << name << "'";
  bool isDeviceCall = name == kOnDeviceAttr && isa<func::CallOp>(op);
  if (failed(expect(op->hasAttr(kKernelAttr) || isDeviceCall, "on a kernel")))
    return failure();

  if (name == kScheduleAttr)
    return verifySchedule(op, value);
  if (name == kFallbackAttr)
    return expect(isa<StringAttr>(value), "a string");
  if (failed(expect(isa<UnitAttr>(value), "a unit attribute")))
    return failure();
  if (name == kKernelAttr)
    return verifyKernelFunction(op);
  return expect(!op->hasAttr(kOnHostAttr) || !op->hasAttr(kOnDeviceAttr),
                "its only place");
}
