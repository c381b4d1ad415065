//===- Machine.cpp - The machine that a module is compiled for ------------===//

#include "TFImport/Target/Machine/Machine.h"
#include "CortexM.h"

#include "TFImport/Dialect/Host/HostAttrs.h"
#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Target/Machine/Passes.h"
#include "TFImport/Target/Platform.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Builders.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

#include <mutex>

namespace mlir::tfimp {
#define GEN_PASS_DEF_SETTARGETPASS
#include "TFImport/Target/Machine/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

static Machine readMachine(Attribute attribute) {
  auto target = cast_if_present<host::TargetAttr>(attribute);
  if (!target)
    return {};
  return {target.getTriple(), target.getCpu(), target.getFeatures(),
          target.getDevice()};
}

Machine Machine::of(Operation *op) {
  Operation *module = isa<ModuleOp>(op) ? op : op->getParentOfType<ModuleOp>();
  return readMachine(module->getAttr(host::kTargetAttr));
}

std::vector<Machine> Machine::listVariants(ModuleOp module) {
  auto variants = module->getAttrOfType<ArrayAttr>(host::kVariantsAttr);
  if (!variants)
    return {of(module)};
  auto machines = llvm::map_range(variants, readMachine);
  return {machines.begin(), machines.end()};
}

tfimport::runtime::FeatureSet Machine::getNeededFeatures() const {
  // No code is ever written for a platform that is not supported.
  const Platform *platform = Platform::find(triple);
  if (!platform)
    return 0;
  return platform->selectFeatures([&](StringRef name) { return has(name); });
}

bool Machine::has(StringRef feature) const {
  return llvm::any_of(llvm::split(features, ','), [&](StringRef entry) {
    return entry.consume_front("+") && entry == feature;
  });
}

static const llvm::Target *lookUpTarget(const llvm::Triple &triple) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargetMCs();
  });
  std::string error;
  return llvm::TargetRegistry::lookupTarget(triple, error);
}

static std::string listFeatures(const llvm::StringMap<bool> &features) {
  SmallVector<std::string> entries;
  for (const auto &[name, isPresent] : features)
    entries.push_back((isPresent ? "+" : "-") + name.str());
  llvm::sort(entries);
  return llvm::join(entries, ",");
}

namespace {
struct SetTargetPass : tfimp::impl::SetTargetPassBase<SetTargetPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(setTargets(getOperation())))
      signalPassFailure();
  }

  LogicalResult setTargets(ModuleOp module);
  LogicalResult setTarget(ModuleOp module, const std::string &cpu);
};
} // namespace

LogicalResult SetTargetPass::setTargets(ModuleOp module) {
  if (!StringRef(cpu).contains(','))
    return setTarget(module, cpu);
  if (StringRef(target) != kCPUTarget)
    return emitError(module.getLoc(),
                     "only the target 'cpu' takes several processors");
  if (const Platform *platform = Platform::find(triple);
      platform && platform->isBareMetal)
    return emitError(module.getLoc(), "a microcontroller cannot choose among "
                                      "processors: compile for each apart");
  SetVector<Attribute> targets;
  for (StringRef name : llvm::split(cpu, ',')) {
    if (name.empty())
      return emitError(module.getLoc(), "a name is missing in the processors '")
             << cpu << "'";
    if (failed(setTarget(module, name.str())))
      return failure();
    targets.insert(module->getAttr(host::kTargetAttr));
  }
  auto rank = [](Attribute target) {
    Machine machine = readMachine(target);
    return std::pair(-llvm::popcount(machine.getNeededFeatures()), machine.cpu);
  };
  SmallVector<Attribute> variants(targets.getArrayRef());
  llvm::sort(variants,
             [&](Attribute a, Attribute b) { return rank(a) < rank(b); });
  module->setAttr(host::kTargetAttr, variants.front());
  module->setAttr(host::kVariantsAttr, ArrayAttr::get(&getContext(), variants));
  return success();
}

LogicalResult SetTargetPass::setTarget(ModuleOp module,
                                       const std::string &cpu) {
  if (!llvm::is_contained({kCPUTarget, kCUDATarget, kEmulatedCUDATarget},
                          StringRef(target)))
    return emitError(module.getLoc(), "the target '")
           << target
           << "' is not supported: expected 'cpu', 'cuda' or 'cuda-emulated'";

  const Platform *platform = Platform::findOrReport(triple, module.getLoc());
  if (!platform)
    return failure();
  llvm::Triple parsed(llvm::Triple::normalize(
      triple.empty() ? llvm::sys::getProcessTriple() : triple.getValue()));
  const llvm::Target *backend = lookUpTarget(parsed);
  if (!backend)
    return emitError(module.getLoc(), "LLVM was built without a back end for ")
           << platform->name;

  if (StringRef(target) == kEmulatedCUDATarget && !platform->isHost())
    return emitError(module.getLoc(), "the target '")
           << target << "' cannot be compiled for another architecture";

  if (StringRef(target) == kCUDATarget && platform->family != Family::Linux)
    return emitError(module.getLoc(), "the target '")
           << target
           << "' needs Linux; leave out --target, to compile for the CPU";

  // The host of a GPU has little to compute, and is often another machine.
  bool isHost = cpu == "native" || (cpu.empty() && triple.empty() &&
                                    StringRef(target) != kCUDATarget);
  std::string name = isHost ? llvm::sys::getHostCPUName().str() : cpu;
  std::string changes;
  if (platform->family == Family::CortexM) {
    FailureOr<CortexM> core = CortexM::choose(parsed, cpu, module.getLoc());
    if (failed(core))
      return failure();
    parsed = core->triple;
    backend = lookUpTarget(parsed);
    name = core->cpu;
    changes = core->features;
  }
  if (name.empty() || name == "generic")
    name = platform->baselineCPU;
  // LLVM's other processors lack what the runtime uses, or what engines have.
  bool isWasm = platform->family == Family::Wasm;
  if (isWasm && name != platform->baselineCPU)
    return emitError(module.getLoc(),
                     "a module for wasm32 runs on any processor: leave out "
                     "--cpu");
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget(
      backend->createMCSubtargetInfo(parsed, "", ""));
  if (!subtarget->isCPUStringValid(name))
    return emitError(module.getLoc(), "'")
           << name << "' is not a processor for " << parsed.str();

  subtarget.reset(backend->createMCSubtargetInfo(parsed, name, changes));
  if (!platform->featureOf64Bits.empty() &&
      !subtarget->checkFeatures(platform->featureOf64Bits))
    return emitError(module.getLoc(), "'")
           << name << "' is not a 64-bit processor";
  llvm::StringMap<bool> features;
  // LLVM would take the processor to have what is not listed.
  for (const auto &feature : subtarget->getAllProcessorFeatures())
    if (llvm::is_contained(llvm::split(changes, ','),
                           "-" + std::string(feature.Key)))
      features[feature.Key] = false;
  for (const auto &feature : subtarget->getEnabledProcessorFeatures())
    features[feature.Key] = true;
  if (isWasm)
    features["simd128"] = true;
  // A virtual machine may hide features that its processor has.
  if (isHost)
    for (const auto &[feature, isPresent] : llvm::sys::getHostCPUFeatures())
      features[feature] = isPresent;

  Builder b(module);
  StringRef device = StringRef(target) == kCPUTarget ? "" : StringRef(target);
  module->setAttr(host::kTargetAttr,
                  host::TargetAttr::get(b.getContext(), parsed.str(), name,
                                        listFeatures(features), device));
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  b.getStringAttr(parsed.str()));
  module->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                  b.getStringAttr(parsed.computeDataLayout()));
  return success();
}
