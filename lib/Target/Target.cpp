//===- Target.cpp - From the LLVM stage to LLVM IR and binaries -----------===//

#include "TFImport/Target/Target.h"
#include "Linking/Bitcode.h"
#include "Linking/Linker.h"
#include "Linking/TemporaryFiles.h"
#include "Objects/BareMetal.h"
#include "Objects/Description.h"
#include "Objects/Emulation.h"
#include "Objects/Floats.h"
#include "Objects/MemoryLayout.h"
#include "Objects/Weights.h"

#include "TFImport/Codegen/GPU/DeviceCode.h"
#include "TFImport/Support/IntegerOnly.h"
#include "TFImport/Support/RuntimeFunctions.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace mlir::tfimp;

void tfimp::registerTargetDialects(DialectRegistry &registry) {
  registerAllToLLVMIRTranslations(registry);
}

static LogicalResult report(ModuleOp module, llvm::Error error) {
  if (!error)
    return success();
  return emitError(UnknownLoc::get(module.getContext()),
                   llvm::toString(std::move(error)));
}

static LogicalResult checkIntegerOnly(ModuleOp module,
                                      const llvm::Module &code) {
  return module->hasAttr(kIntegerOnlyAttr)
             ? report(module, checkHasNoFloats(code))
             : success();
}

/// A module that names no machine is for any that is like the host.
static Machine getMachine(ModuleOp module) {
  Machine machine = Machine::of(module);
  if (machine.triple.empty())
    machine.triple =
        StringAttr::get(module.getContext(), llvm::sys::getProcessTriple());
  return machine;
}

/// Adds the kernels of the `gpu.module` to `host`, in the form that `target`
/// loads.
static FailureOr<DeviceImage> addDeviceImage(ModuleOp module, StringRef target,
                                             llvm::Module &host) {
  auto sources = module.getOps<gpu::GPUModuleOp>();
  if (sources.empty())
    return DeviceImage{target};
  if (!llvm::hasSingleElement(sources) ||
      (target != kCUDATarget && target != kEmulatedCUDATarget))
    return emitError(module.getLoc())
           << "expected at most one gpu.module, and only for a GPU target";
  std::unique_ptr<llvm::Module> kernels =
      translateDeviceModule(*sources.begin(), host.getContext());
  if (!kernels || failed(checkIntegerOnly(module, *kernels)))
    return failure();

  if (target == kEmulatedCUDATarget) {
    auto image = addEmulatedKernels(host, std::move(kernels));
    if (!image)
      return report(module, image.takeError());
    return DeviceImage{target, *image, *image};
  }
  FailureOr<DevicePTX> ptx = emitPTX(*sources.begin(), std::move(kernels));
  if (failed(ptx))
    return failure();
  auto addText = [&](StringRef ptx) {
    auto *text = llvm::ConstantDataArray::getString(host.getContext(), ptx);
    return new llvm::GlobalVariable(host, text->getType(), /*isConstant=*/true,
                                    llvm::GlobalValue::PrivateLinkage, text,
                                    "ptx");
  };
  return DeviceImage{target, addText(ptx->portable), addText(ptx->hopper)};
}

static constexpr StringRef kCustomOpRunner = "tfimpRunCustomOp";

/// Returns the C functions that the model's custom ops call.
static SmallVector<std::string> getCustomFunctions(ModuleOp module) {
  SmallVector<std::string> names;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (StringRef name = function.getName();
        name.consume_front(kCustomFunctionPrefix))
      names.push_back(name.str());
  return names;
}

/// Defines the runtime function that has the runtime call the function `name`.
static void defineCustomCaller(llvm::Module &code, StringRef name) {
  llvm::Function *caller =
      code.getFunction((kCustomFunctionPrefix + name).str());
  caller->setLinkage(llvm::GlobalValue::InternalLinkage);
  llvm::IRBuilder<> b(llvm::BasicBlock::Create(code.getContext(), "", caller));
  llvm::Type *pointer = b.getPtrTy();
  SmallVector<llvm::Value *> arguments(
      llvm::make_pointer_range(caller->args()));
  arguments.push_back(
      code.getOrInsertFunction(name, b.getInt32Ty(), pointer).getCallee());
  b.CreateRet(
      b.CreateCall(code.getOrInsertFunction(kCustomOpRunner, b.getInt1Ty(),
                                            pointer, pointer, pointer, pointer),
                   arguments));
}

static std::unique_ptr<llvm::Module> translate(ModuleOp module,
                                               const Platform &platform,
                                               const ModelInterface &model,
                                               const TargetOptions &options,
                                               llvm::LLVMContext &context) {
  std::unique_ptr<llvm::Module> result =
      translateModuleToLLVMIR(module, context, model.name);
  if (!result || failed(checkIntegerOnly(module, *result)))
    return nullptr;
  Machine machine = getMachine(module);
  FailureOr<DeviceImage> device =
      addDeviceImage(module, machine.device, *result);
  if (failed(device))
    return nullptr;
  RuntimeTypes types(context, platform);
  addDescription(*result, types, model, *device);
  if (options.noHeap || platform.isBareMetal) {
    FailureOr<MemoryLayout> layout = MemoryLayout::plan(module, types, model);
    if (failed(layout))
      return nullptr;
    layout->addCreator(*result, types, model);
  }
  for (StringRef name : getCustomFunctions(module))
    defineCustomCaller(*result, name);
  if (failed(report(module, configureModule(*result, machine))))
    return nullptr;
  return result;
}

LogicalResult tfimp::emitLLVMIR(ModuleOp module, const TargetOptions &options,
                                raw_ostream &os) {
  FailureOr<ModelInterface> model = ModelInterface::read(module, options.name);
  if (failed(model))
    return failure();
  const Platform *platform =
      Platform::findOrReport(Machine::of(module).triple, module.getLoc());
  if (!platform)
    return failure();
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code =
      translate(module, *platform, *model, options, context);
  if (!code)
    return failure();
  code->print(os, /*AAW=*/nullptr);
  return success();
}

/// Names the nodes whose runtime functions the model cannot have.
static LogicalResult checkRuntimeCalls(ModuleOp module,
                                       const RuntimeChoice &runtime,
                                       const SystemLibraries &libraries) {
  constexpr size_t kMaxNamedNodes = 20;
  // Why each function is refused, or an empty text.
  llvm::StringMap<std::string> reasons;
  DenseSet<Location> refused;
  module.walk([&](LLVM::CallOp call) {
    StringRef callee = call.getCallee().value_or("");
    if (!callee.starts_with("tfimp") || refused.size() == kMaxNamedNodes)
      return;
    auto [reason, isNew] = reasons.try_emplace(callee);
    if (isNew && module.lookupSymbol<LLVM::LLVMFuncOp>(callee).isExternal()) {
      // The caller of a user's function is not in the runtime, but its record
      // is.
      const RuntimeFunctionInfo *info = lookUpRuntimeFunction(callee);
      reason->second = llvm::toString(checkRuntimeOffers(
          runtime, libraries, info ? StringRef(info->symbol) : callee));
      if (!runtime.platform.takesOpHandlers &&
          callee ==
              getRuntimeFunctionInfo(RuntimeFunction::RunOpHandler).symbol)
        reason->second =
            ("a model for " + runtime.platform.name +
             " takes no handler for custom ops; define this one by other "
             "ops, or by a C function and --link")
                .str();
    }
    if (!reason->second.empty() && refused.insert(call.getLoc()).second)
      emitError(call.getLoc(), reason->second);
  });
  return success(refused.empty());
}

/// Runs both functions, at once if `context` has threads.
static void runTogether(MLIRContext *context, function_ref<void()> inBackground,
                        function_ref<void()> here) {
  if (!context->isMultithreadingEnabled()) {
    inBackground();
    return here();
  }
  llvm::ThreadPoolTaskGroup group(context->getThreadPool());
  group.async(inBackground);
  here();
  group.wait();
}

LogicalResult tfimp::emitBinary(ModuleOp module, const TargetOptions &options,
                                BinaryKind kind, StringRef path,
                                Footprint *footprint) {
  Machine machine = getMachine(module);
  const Platform *platform =
      Platform::findOrReport(machine.triple, module.getLoc());
  if (!platform)
    return failure();
  RuntimeChoice runtime = {*platform, options.noHeap || platform->isBareMetal};
  SystemLibraries libraries(*platform, /*usesThreads=*/!runtime.noHeap);
  FailureOr<ModelInterface> model = ModelInterface::read(module, options.name);
  if (failed(model) ||
      failed(report(module, checkRuntimeSupports(runtime, kind))) ||
      failed(checkRuntimeCalls(module, runtime, libraries)))
    return failure();

  Weights weights(module, *platform, model->name + "_weights",
                  options.largeDataThreshold);
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  std::unique_ptr<llvm::Module> code =
      translate(module, *platform, *model, options, context);
  if (!code)
    return failure();
  weights.redirectUses(*code);

  SmallVector<std::string> exports = {model->getAccessorName()};
  if (runtime.noHeap)
    exports.push_back(model->getCreatorName());

  if (findRetargeting(runtime)) {
    if (failed(report(module, weights.defineIn(*code))))
      return failure();
    auto object = compileWithRuntime(*code, machine, runtime, exports);
    if (!object)
      return report(module, object.takeError());
    return report(module,
                  link({runtime, exports, *object, /*weightObjects=*/{},
                        weights.getSymbol(), libraries,
                        getCustomFunctions(module), options.linkedFiles},
                       kind, path));
  }

  // Writing large weights takes as long as generating the code.
  tfimport::TemporaryFiles temporaries;
  std::vector<std::string> weightObjects;
  StackMeter stack;
  std::optional<llvm::Error> weightsError;
  std::optional<llvm::Expected<SmallVector<ObjectCode>>> objects;
  runTogether(
      module.getContext(),
      [&] {
        auto write = [&](llvm::raw_fd_ostream &os) {
          return weights.writeObject(os);
        };
        weightsError.emplace(weights.empty()
                                 ? llvm::Error::success()
                                 : temporaries.add(weightObjects, write));
      },
      [&] {
        objects.emplace(generateCode(*code, machine, module.getContext(),
                                     platform->isBareMetal ? &stack : nullptr));
      });
  if (llvm::Error error =
          joinErrors(std::move(*weightsError), objects->takeError()))
    return report(module, std::move(error));

  if (failed(report(
          module,
          link({runtime, exports, **objects, weightObjects, weights.getSymbol(),
                libraries, getCustomFunctions(module), options.linkedFiles},
               kind, path))))
    return failure();
  if (!footprint || !platform->isBareMetal)
    return success();
  *footprint = {
      .ram = uint64_t(
          MemoryLayout::plan(module, RuntimeTypes(context, *platform), *model)
              ->getBytes()),
      .stack = stack.getBytes(*model)};
  return report(module, measureSections(path, *footprint));
}
