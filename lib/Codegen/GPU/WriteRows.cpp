//===- WriteRows.cpp - The kernel that changes a variable's rows ----------===//
//
// With it, the device's copy of a variable follows a scatter at the cost of the
// rows. It moves bytes, so one kernel serves every variable. The rows have just
// crossed the bus, which is far slower still.
//
//===----------------------------------------------------------------------===//

#include "WriteRows.h"

#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Runtime/DeviceABI.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tfimp;
using tfimport::runtime::kWriteRowsKernel;
using tfimport::runtime::kWriteRowsThreads;

/// Continues in the branch that is taken if `condition` holds.
static void enterIf(ImplicitLocOpBuilder &b, Value condition) {
  b.setInsertionPointToStart(
      scf::IfOp::create(b, condition, /*withElseRegion=*/false).thenBlock());
}

void cuda::addRowWriter(ModuleOp module, SymbolTable &device) {
  bool writesRows = false;
  module.walk([&](host::CallOp call) {
    writesRows |= call.getSymbol() == "tfimpWriteRows";
  });
  if (!writesRows)
    return;

  ImplicitLocOpBuilder b(module.getLoc(), module.getContext());
  Type index = b.getIndexType();
  Type bytes = MemRefType::get(ShapedType::kDynamic, b.getI8Type());
  Type numbers = MemRefType::get(ShapedType::kDynamic, b.getI64Type());
  auto kernel = gpu::GPUFuncOp::create(
      b, kWriteRowsKernel,
      b.getFunctionType({numbers, bytes, bytes, index, index}, {}));
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  kernel.setKnownBlockSizeAttr(
      b.getDenseI32ArrayAttr({kWriteRowsThreads, 1, 1}));
  device.insert(kernel);
  Value positions = kernel.getArgument(0), rows = kernel.getArgument(1);
  Value target = kernel.getArgument(2), size = kernel.getArgument(3);
  Value width = kernel.getArgument(4);

  b.setInsertionPointToEnd(&kernel.front());
  b.setInsertionPoint(gpu::ReturnOp::create(b));
  auto scaleAndAdd = [&](Value high, Value scale, Value low) -> Value {
    return arith::AddIOp::create(b, arith::MulIOp::create(b, high, scale), low);
  };
  Value threads = arith::ConstantIndexOp::create(b, kWriteRowsThreads);
  Value block = gpu::BlockIdOp::create(b, gpu::Dimension::x);
  Value offset = scaleAndAdd(block, threads,
                             gpu::ThreadIdOp::create(b, gpu::Dimension::x));
  enterIf(b, arith::CmpIOp::create(b, arith::CmpIPredicate::ult, offset, size));
  Value row = arith::DivUIOp::create(b, offset, width);
  Value position = arith::IndexCastOp::create(
      b, index, memref::LoadOp::create(b, positions, row));
  enterIf(b, arith::CmpIOp::create(b, arith::CmpIPredicate::sge, position,
                                   arith::ConstantIndexOp::create(b, 0)));
  Value place =
      scaleAndAdd(position, width, arith::RemUIOp::create(b, offset, width));
  memref::StoreOp::create(b, memref::LoadOp::create(b, rows, offset), target,
                          place);
}
