//===- LowerToNVVM.cpp - Lowers device code -------------------------------===//
//
// This takes the place of upstream's --convert-gpu-to-nvvm, so that models need
// nothing of NVIDIA's but the driver. Math that PTX has no exact instruction
// for calls libclc, which DeviceCode.cpp links in. Buffers are passed as bare
// pointers, which keeps a kernel's parameters small.
//
//===----------------------------------------------------------------------===//

#include "Device.h"
#include "TFImport/Codegen/Emit/Passes.h"
#include "TFImport/Codegen/GPU/DeviceCode.h"
#include "TFImport/Codegen/GPU/Passes.h"

#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMInterface.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Triple.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_LOWERTONVVMPASS
#include "TFImport/Codegen/GPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

//===----------------------------------------------------------------------===//
// Math
//===----------------------------------------------------------------------===//

/// Returns libclc's name for `op`, or nothing if PTX has exact instructions.
static StringRef getFunctionName(Operation *op) {
  using namespace math;
  if (isa<arith::RemFOp>(op))
    return "fmod";
  if (isa<PowFOp, FPowIOp>(op))
    return "pow";
  if (isa<AcosOp, AcoshOp, AsinOp, AsinhOp, AtanOp, Atan2Op, AtanhOp, CbrtOp,
          CosOp, CoshOp, ErfOp, ErfcOp, ExpOp, Exp2Op, ExpM1Op, LogOp, Log10Op,
          Log1pOp, Log2Op, SinOp, SinhOp, TanOp, TanhOp>(op))
    return op->getName().stripDialect();
  return {};
}

/// Calls the libclc function `name`. Narrower floats are computed as `f32`.
static Value callOnScalars(ImplicitLocOpBuilder &b, SymbolTable &symbols,
                           StringRef name, ValueRange operands) {
  auto convert = [&](Value value, Type type) {
    return convertScalarToDtype(b, b.getLoc(), value, type,
                                /*isUnsignedCast=*/false);
  };
  Type type = operands.front().getType();
  // The remainder of floats would lose denormals.
  Type real = type.isF64() || name == "fmod" ? b.getF64Type() : b.getF32Type();
  SmallVector<Value> arguments = llvm::map_to_vector(
      operands, [&](Value operand) { return convert(operand, real); });
  if (name == "pow" && real.isF64()) {
    // A greater exponent has the same power, but overflows on the way to 0.
    auto getLimit = [&](double value) {
      return arith::ConstantOp::create(b, b.getF64FloatAttr(value));
    };
    arguments[1] = arith::MinimumFOp::create(b, arguments[1], getLimit(0x1p63));
    arguments[1] =
        arith::MaximumFOp::create(b, arguments[1], getLimit(-0x1p63));
  }
  // OpenCL overloads its functions, so their names are mangled as in C++.
  std::string symbol =
      llvm::formatv("_Z{0}{1}{2}", name.size(), name,
                    std::string(operands.size(), real.isF64() ? 'd' : 'f'));
  auto function = symbols.lookup<LLVM::LLVMFuncOp>(symbol);
  if (!function) {
    OpBuilder detached(b.getContext());
    function = LLVM::LLVMFuncOp::create(
        detached, b.getUnknownLoc(), symbol,
        LLVM::LLVMFunctionType::get(real,
                                    SmallVector<Type>(operands.size(), real)));
    symbols.insert(function);
  }
  return convert(LLVM::CallOp::create(b, function, arguments).getResult(),
                 type);
}

/// Upstream's expansions of these functions lose bits, which doubles can spare.
static void widenComplexFunction(Operation *op) {
  using namespace complex;
  if (!isa<ExpOp, LogOp, PowOp, TanOp, TanhOp>(op))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto convert = [&](Value value, Type type) {
    return convertScalarToDtype(b, b.getLoc(), value, type,
                                /*isUnsignedCast=*/false);
  };
  Value result = op->getResult(0);
  Type type = result.getType(), wide = ComplexType::get(b.getF64Type());
  for (OpOperand &operand : op->getOpOperands())
    operand.set(convert(operand.get(), wide));
  auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
  result.setType(wide);
  b.setInsertionPointAfter(op);
  Value narrow = convert(result, type);
  for (OpOperand *use : uses)
    use->set(narrow);
}

/// Upstream's expansion subtracts exponentials, which may cancel.
static void expandComplexSine(complex::SinOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value x = complex::ReOp::create(b, op.getComplex());
  Value y = complex::ImOp::create(b, op.getComplex());
  Value sine = math::SinOp::create(b, x), cosine = math::CosOp::create(b, x);
  Value real = arith::MulFOp::create(b, sine, math::CoshOp::create(b, y));
  Value imag = arith::MulFOp::create(b, cosine, math::SinhOp::create(b, y));
  op->replaceAllUsesWith(
      complex::CreateOp::create(b, op.getType(), real, imag));
  op.erase();
}

/// Replaces math ops with calls, one for each lane of a vector.
static void callMathLibrary(gpu::GPUModuleOp module) {
  SymbolTable symbols(module);
  module.walk([&](Operation *op) {
    StringRef name = getFunctionName(op);
    if (name.empty())
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Value result;
    if (auto type = dyn_cast<VectorType>(op->getResult(0).getType())) {
      SmallVector<Value> lanes;
      for (int64_t lane : llvm::seq(type.getNumElements()))
        lanes.push_back(callOnScalars(
            b, symbols, name,
            llvm::map_to_vector(op->getOperands(), [&](Value operand) -> Value {
              return vector::ExtractOp::create(b, operand, lane);
            })));
      result = vector::FromElementsOp::create(b, type, lanes);
    } else {
      result = callOnScalars(b, symbols, name, op->getOperands());
    }
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// Returns a flat memref of `type` at `pointer`. Kernels never ask for its
/// size, so that is left undefined.
static Value wrapPointer(ImplicitLocOpBuilder &b, Value pointer, Type type,
                         const LLVMTypeConverter &converter) {
  Location loc = b.getLoc();
  auto memref = MemRefDescriptor::poison(b, loc, converter.convertType(type));
  memref.setAllocatedPtr(b, loc, pointer);
  memref.setAlignedPtr(b, loc, pointer);
  memref.setConstantOffset(b, loc, 0);
  return UnrealizedConversionCastOp::create(b, type, Value(memref))
      .getResult(0);
}

/// Makes each memref argument a pointer. Upstream's bare pointers would need
/// static shapes.
static void passPointers(gpu::GPUFuncOp kernel,
                         const LLVMTypeConverter &converter) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
  for (BlockArgument argument : kernel.getArguments()) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type)
      continue;
    auto uses = llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
    argument.setType(b.getType<LLVM::LLVMPointerType>());
    Value memref = wrapPointer(b, argument, type, converter);
    for (OpOperand *use : uses)
      use->set(memref);
    kernel.setArgAttr(argument.getArgNumber(),
                      LLVM::LLVMDialect::getNoAliasAttrName(), b.getUnitAttr());
  }
  kernel.setFunctionType(
      b.getFunctionType(kernel.front().getArgumentTypes(), {}));
}

/// Unless it is told that one block on a multiprocessor will do, the driver may
/// spill a few registers to make room for another. A product loses more by that
/// than it gains.
static void preferRegisters(gpu::GPUFuncOp kernel) {
  // Only products wait for copies.
  auto stop = [](NVVM::CpAsyncWaitGroupOp) { return WalkResult::interrupt(); };
  if (kernel.walk(stop).wasInterrupted())
    kernel->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                    Builder(kernel).getI32IntegerAttr(1));
}

/// Declares the array whose size each launch gives. Upstream's lowering would
/// define a static array, of one byte in PTX. It is aligned for swizzled tiles.
static void declareSharedMemory(gpu::GPUModuleOp module,
                                const LLVMTypeConverter &converter) {
  LLVM::GlobalOp array;
  module.walk([&](gpu::DynamicSharedMemoryOp op) {
    auto b = ImplicitLocOpBuilder::atBlockBegin(op.getLoc(), module.getBody());
    if (!array)
      array = LLVM::GlobalOp::create(
          b, LLVM::LLVMArrayType::get(b.getI8Type(), 0), /*isConstant=*/false,
          LLVM::Linkage::External, "tfimp_shared", Attribute(),
          cuda::kSwizzleRows * cuda::kSwizzleBytes,
          unsigned(NVVM::NVVMMemorySpace::Shared));
    b.setInsertionPoint(op);
    op.replaceAllUsesWith(wrapPointer(b, LLVM::AddressOfOp::create(b, array),
                                      op.getType(), converter));
    op.erase();
  });
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// Returns the passes that leave only ops with a direct lowering, or a function
/// in libclc.
static OpPassManager buildExpansions() {
  OpPassManager pm(gpu::GPUModuleOp::getOperationName());
  OpPassManager &kernels = pm.nest<gpu::GPUFuncOp>();
  kernels.addPass(createConvertComplexToStandardPass());
  kernels.addPass(createExpandMathPass());
  kernels.addPass(createCSEPass());
  kernels.addPass(createSCFToControlFlowPass());
  return pm;
}

/// Upstream's pass would leave all math to NVIDIA's libdevice, even roots.
static LogicalResult convert(gpu::GPUModuleOp module,
                             LLVMTypeConverter &converter) {
  MLIRContext *context = module.getContext();
  converter.addConversion([](nvgpu::DeviceAsyncTokenType token) {
    return IntegerType::get(token.getContext(), 32);
  });
  LLVMConversionTarget target(*context);
  RewritePatternSet patterns(context);
  populateConversionTargetFromOperation(module, target, converter, patterns);
  populateNVGPUToNVVMConversionPatterns(converter, patterns);
  populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/0);
  target.addLegalDialect<NVVM::NVVMDialect>();
  // LLVM has no intrinsic for it, so it becomes assembly.
  target.addIllegalOp<NVVM::WgmmaMmaAsyncOp>();
  target.addLegalOp<gpu::GPUModuleOp>();
  if (failed(applyFullConversion(module, target, std::move(patterns))))
    return failure();

  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
  reconcileUnrealizedCasts(casts);
  return success();
}

namespace {
struct LowerToNVVMPass : tfimp::impl::LowerToNVVMPassBase<LowerToNVVMPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerDeviceTranslations(registry);
    buildExpansions().getDependentDialects(registry);
    registry
        .insert<LLVM::LLVMDialect, NVVM::NVVMDialect, vector::VectorDialect>();
  }

  void runOnOperation() override;
};
} // namespace

void LowerToNVVMPass::runOnOperation() {
  gpu::GPUModuleOp module = getOperation();
  module.walk(widenComplexFunction);
  module.walk(expandComplexSine);
  OpPassManager expansions = buildExpansions();
  if (failed(runPipeline(expansions, module)))
    return signalPassFailure();
  callMathLibrary(module);

  LLVMTypeConverter converter(&getContext());
  configureGpuToNVVMTypeConverter(converter);
  for (gpu::GPUFuncOp kernel : module.getOps<gpu::GPUFuncOp>()) {
    passPointers(kernel, converter);
    preferRegisters(kernel);
  }
  declareSharedMemory(module, converter);
  if (failed(convert(module, converter)))
    return signalPassFailure();

  Builder b(module);
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  b.getStringAttr(cuda::kTriple));
  module->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      b.getStringAttr(llvm::Triple(cuda::kTriple).computeDataLayout()));
}

void tfimp::buildDeviceLoweringPipeline(OpPassManager &pm) {
  pm.addNestedPass<gpu::GPUModuleOp>(createLowerToNVVMPass());
}
