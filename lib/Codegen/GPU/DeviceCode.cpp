//===- DeviceCode.cpp - From the NVVM dialect to PTX ----------------------===//
//
// The kernels are translated to LLVM IR, joined with the functions of libclc
// that they call, and lightly optimised. LLVM then writes PTX, the portable
// assembly that the driver compiles for its device when a model is loaded.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Codegen/GPU/DeviceCode.h"

#include "Device.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Target/Machine/LLVMPasses.h"

#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace mlir;
using namespace mlir::tfimp;

/// Kernels arrive tiled and unrolled, and the driver's compiler optimises them
/// again. Arguments that `function-attrs` finds to be only read go through the
/// read-only cache.
static constexpr StringLiteral kPasses =
    "globaldce,function(sroa,early-cse,simplifycfg,"
    "instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),"
    "loop(loop-deletion),early-cse<memssa>,instcombine<no-verify-fixpoint>,"
    "simplifycfg),cgscc(function-attrs)";

/// The math functions of libclc, which the build extracts.
alignas(4) static constexpr unsigned char kMathBitcode[] = {
#embed "DeviceMath.bc"
};

static std::unique_ptr<llvm::TargetMachine>
createTargetMachine(StringRef architecture = cuda::kArchitecture,
                    StringRef features = cuda::kFeatures) {
  [[maybe_unused]] static bool initialized = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    return true;
  }();
  llvm::Triple triple(cuda::kTriple);
  std::string message;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, message)
          ->createTargetMachine(triple, architecture, features,
                                llvm::TargetOptions(), std::nullopt));
}

static bool isUndefined(const llvm::Function &function) {
  return function.isDeclaration() && !function.isIntrinsic();
}

/// libclc indexes tables by integers that it converts from floats, and which
/// would be undefined for NaN and for what is out of range.
static void saturateConversions(llvm::Function &function) {
  for (llvm::Instruction &instruction :
       llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!isa<llvm::FPToSIInst>(instruction))
      continue;
    instruction.replaceAllUsesWith(
        llvm::IRBuilder<>(&instruction)
            .CreateIntrinsic(instruction.getType(), llvm::Intrinsic::fptosi_sat,
                             instruction.getOperand(0)));
    instruction.eraseFromParent();
  }
}

/// Links in the math that `module` calls, and fails if it calls anything else.
static LogicalResult linkMath(llvm::Module &module, Location loc) {
  if (llvm::none_of(module, isUndefined))
    return success();
  std::unique_ptr<llvm::Module> math =
      llvm::cantFail(llvm::getLazyBitcodeModule(
          {llvm::toStringRef(ArrayRef(kMathBitcode)), "math"},
          module.getContext()));
  math->setTargetTriple(module.getTargetTriple());
  math->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(math),
                                llvm::Linker::LinkOnlyNeeded))
    return emitError(loc, "cannot link the math of GPU kernels");

  for (llvm::Function &function : module) {
    if (isUndefined(function))
      return emitError(loc, "GPU kernels cannot call ") << function.getName();
    if (function.isDeclaration() ||
        function.getCallingConv() == llvm::CallingConv::PTX_Kernel)
      continue;
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    saturateConversions(function);
    // The functions take on the processor of the kernels, which may be the
    // emulator's.
    for (StringRef name : {"target-cpu", "target-features", "frame-pointer"})
      function.removeFnAttr(name);
  }
  return success();
}

/// Returns the most bytes that the parameters of any kernel take.
static uint64_t measureParameters(const llvm::Module &module) {
  const llvm::DataLayout &layout = module.getDataLayout();
  uint64_t most = 0;
  for (const llvm::Function &function : module) {
    uint64_t bytes = 0;
    for (llvm::Type *type : function.getFunctionType()->params())
      bytes = llvm::alignTo(bytes, layout.getABITypeAlign(type)) +
              layout.getTypeAllocSize(type).getFixedValue();
    most = std::max(most, bytes);
  }
  return most;
}

void tfimp::registerDeviceTranslations(DialectRegistry &registry) {
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
}

std::unique_ptr<llvm::Module>
tfimp::translateDeviceModule(gpu::GPUModuleOp module,
                             llvm::LLVMContext &context) {
  std::unique_ptr<llvm::Module> translated =
      translateModuleToLLVMIR(module, context, module.getName());
  if (!translated || failed(linkMath(*translated, module.getLoc())))
    return nullptr;
  if (uint64_t bytes = measureParameters(*translated);
      bytes > cuda::kMaxLargeParameterBytes) {
    emitError(module.getLoc())
        << "a GPU kernel needs " << bytes << " bytes of parameters, but may "
        << "have " << cuda::kMaxLargeParameterBytes
        << "; static shapes need fewer";
    return nullptr;
  }
  runPasses(*translated, kPasses, createTargetMachine().get());
  return translated;
}

/// Erases the kernels that only the other kind of device launches.
static void keepKernels(gpu::GPUModuleOp module, llvm::Module &translated,
                        bool isHopper) {
  for (auto kernel : module.getOps<LLVM::LLVMFuncOp>())
    if (auto mark = kernel->getAttrOfType<BoolAttr>(kOnHopperAttr);
        mark && mark.getValue() != isHopper)
      translated.getFunction(kernel.getName())->eraseFromParent();
}

/// Makes a kernel safe to launch while the one before it runs, which hides the
/// time that a launch takes. It first waits for that one, and then lets the
/// next one be launched.
static void allowEarlyLaunch(llvm::Function &kernel) {
  llvm::IRBuilder<> b(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  b.CreateIntrinsic(llvm::Intrinsic::nvvm_griddepcontrol_wait, {});
  b.CreateIntrinsic(llvm::Intrinsic::nvvm_griddepcontrol_launch_dependents, {});
  // Its inputs now change during its life. A load through the read-only cache
  // assumes that they do not, and may be moved before the wait.
  for (llvm::Argument &argument : kernel.args())
    argument.removeAttr(llvm::Attribute::ReadOnly);
}

static FailureOr<std::string> writePTX(llvm::Module &module,
                                       StringRef architecture,
                                       StringRef features, Location loc) {
  std::unique_ptr<llvm::TargetMachine> target =
      createTargetMachine(architecture, features);
  SmallString<0> text;
  llvm::raw_svector_ostream os(text);
  llvm::legacy::PassManager passes;
  if (target->addPassesToEmitFile(passes, os, /*DwoOut=*/nullptr,
                                  llvm::CodeGenFileType::AssemblyFile))
    return emitError(loc, "LLVM cannot write PTX");
  passes.run(module);
  return std::string(text);
}

FailureOr<DevicePTX> tfimp::emitPTX(gpu::GPUModuleOp module,
                                    std::unique_ptr<llvm::Module> translated) {
  std::unique_ptr<llvm::Module> forHopper = llvm::CloneModule(*translated);
  keepKernels(module, *translated, /*isHopper=*/false);
  keepKernels(module, *forHopper, /*isHopper=*/true);
  for (llvm::Function &function : *forHopper)
    if (function.getCallingConv() == llvm::CallingConv::PTX_Kernel)
      allowEarlyLaunch(function);

  bool isLarge = measureParameters(*translated) > cuda::kMaxParameterBytes;
  FailureOr<std::string> portable =
      writePTX(*translated, cuda::kArchitecture,
               isLarge ? cuda::kLargeParameterFeatures : cuda::kFeatures,
               module.getLoc());
  FailureOr<std::string> hopper =
      writePTX(*forHopper, cuda::kHopperArchitecture, cuda::kHopperFeatures,
               module.getLoc());
  if (failed(portable) || failed(hopper))
    return failure();
  return DevicePTX{std::move(*portable), std::move(*hopper)};
}
