//===- HostOps.cpp - Host code after its memory is planned ----------------===//

#include "TFImport/Dialect/Host/HostOps.h"

#include "TFImport/Runtime/ABI.h"
#include "TFImport/Support/RuntimeFunctions.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::host;

#include "TFImport/Dialect/Host/HostDialect.cpp.inc"

#define GET_OP_CLASSES
#include "TFImport/Dialect/Host/HostOps.cpp.inc"

void HostDialect::initialize() {
  registerAttributes();
  addOperations<
#define GET_OP_LIST
#include "TFImport/Dialect/Host/HostOps.cpp.inc"
      >();
}

int64_t host::getElementBytes(Type elementType) {
  if (auto complex = dyn_cast<ComplexType>(elementType)) {
    Type part = complex.getElementType();
    return part.isF32() || part.isF64() ? 2 * getElementBytes(part) : 0;
  }
  if (elementType.isIndex())
    return 8;
  if (!elementType.isSignlessInteger() &&
      !isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(elementType))
    return 0;
  unsigned bits = elementType.getIntOrFloatBitWidth();
  return llvm::is_contained({1, 8, 16, 32, 64}, bits) ? (bits + 7) / 8 : 0;
}

SmallVector<Type> host::flattenArgumentTypes(TypeRange types) {
  SmallVector<Type> flat;
  for (Type type : types) {
    auto memref = dyn_cast<MemRefType>(type);
    if (!memref || !memref.getLayout().isIdentity()) {
      flat.push_back(type);
      continue;
    }
    flat.push_back(LLVM::LLVMPointerType::get(type.getContext()));
    flat.append(memref.getNumDynamicDims(), IndexType::get(type.getContext()));
  }
  return flat;
}

SmallVector<int64_t> host::layOutScratch(TypeRange types) {
  SmallVector<int64_t> offsets = {0};
  for (Type type : types) {
    auto memref = cast<MemRefType>(type);
    int64_t bytes =
        memref.getNumElements() * getElementBytes(memref.getElementType());
    offsets.push_back(
        offsets.back() +
        llvm::alignTo(bytes, tfimport::runtime::kBufferAlignment));
  }
  return offsets;
}

bool host::canBeScratch(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  return memref && memref.hasStaticShape() && memref.getLayout().isIdentity() &&
         getElementBytes(memref.getElementType()) > 0;
}

static func::FuncOp lookUpCallee(Operation *op, FlatSymbolRefAttr name,
                                 SymbolTableCollection &symbols) {
  auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(op, name);
  if (callee && callee.isPrivate() && !callee.isExternal() &&
      callee.getNumResults() == 0)
    return callee;
  op->emitOpError("expects ")
      << name << " to be a private function that returns nothing";
  return nullptr;
}

static LogicalResult verifyArguments(Operation *op, TypeRange found,
                                     TypeRange expected) {
  if (found == expected)
    return success();
  return op->emitOpError("passes (")
         << found << "), but its callee takes (" << expected << ")";
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  func::FuncOp kernel = lookUpCallee(*this, getKernelAttr(), symbols);
  if (!kernel)
    return failure();
  return verifyArguments(*this, getArguments().getTypes(),
                         flattenArgumentTypes(kernel.getArgumentTypes()));
}

LogicalResult ParallelOp::verifySymbolUses(SymbolTableCollection &symbols) {
  func::FuncOp task = lookUpCallee(*this, getTaskAttr(), symbols);
  if (!task)
    return failure();
  SmallVector<Type> passed(2, getCount().getType());
  llvm::append_range(passed, getCaptures().getTypes());
  ArrayRef<Type> scratch = task.getArgumentTypes().take_back(getScratch());
  if (scratch.size() != getScratch() || !llvm::all_of(scratch, canBeScratch))
    return emitOpError("expects the last ")
           << getScratch()
           << " arguments of its task to be dense memrefs of static shape";
  llvm::append_range(passed, scratch);
  return verifyArguments(*this, passed, task.getArgumentTypes());
}

LogicalResult InvokeOp::verifySymbolUses(SymbolTableCollection &symbols) {
  func::FuncOp part = lookUpCallee(*this, getPartAttr(), symbols);
  if (!part)
    return failure();
  if (!part->hasAttr(kPartAttr))
    return emitOpError("expects a function with the attribute ") << kPartAttr;
  return verifyArguments(*this, getFrame().getType(), part.getArgumentTypes());
}

LogicalResult CallOp::verify() {
  size_t count = getData().size();
  if (getRanks().size() != count || getDtypes().size() != count ||
      getResultCount() > count)
    return emitOpError("expects a pointer, a shape and a data type for each "
                       "operand and result");
  SmallVector<RuntimeTensor> tensors;
  for (auto [dtype, rank] :
       llvm::zip_equal(getDtypes().getAsValueRange<StringAttr>(), getRanks()))
    tensors.push_back({*tfimport::dataTypeFromName(dtype), rank});
  return verifyRuntimeCall(*this, getSymbol(), tensors, getResultCount());
}
