//===- CortexM.cpp - Which microcontroller the flags name -----------------===//

#include "CortexM.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/ARMTargetParser.h"

using namespace mlir;
using namespace mlir::tfimp;
namespace arm = llvm::ARM;
using llvm::Triple;

/// Returns the commonest core of an architecture, or nothing.
static StringRef getDefaultCPU(const Triple &triple) {
  switch (triple.getSubArch()) {
  case Triple::ARMSubArch_v6m:
    return "cortex-m0plus";
  case Triple::ARMSubArch_v7m:
    return "cortex-m3";
  case Triple::ARMSubArch_v7em:
    return "cortex-m4";
  case Triple::ARMSubArch_v8m_baseline:
    return "cortex-m23";
  // Its other extensions are optional.
  case Triple::ARMSubArch_v8m_mainline:
    return "cortex-m33+nodsp";
  case Triple::ARMSubArch_v8_1m_mainline:
    return "cortex-m55+nomve";
  default:
    return "";
  }
}

FailureOr<CortexM> CortexM::choose(const Triple &given, StringRef cpu,
                                   Location location) {
  if (cpu.empty() || cpu == "generic")
    cpu = getDefaultCPU(given);
  if (cpu.empty())
    return emitError(location, "the triple '")
           << given.str() << "' names no Cortex-M: add --cpu, as in cortex-m4";
  // People and data sheets write it this way.
  if (cpu == "cortex-m0+")
    cpu = "cortex-m0plus";
  auto [name, extensions] = cpu.split('+');
  arm::ArchKind arch = arm::parseCPUArch(name);
  if (arch == arm::ArchKind::INVALID ||
      arm::parseArchProfile(arm::getArchName(arch)) != arm::ProfileKind::M)
    return emitError(location, "'")
           << name
           << "' is not a Cortex-M: expected a processor such as "
              "cortex-m0plus, cortex-m4 or cortex-m55";

  std::vector<StringRef> features;
  arm::FPUKind fpu = arm::getDefaultFPU(name, arch);
  bool hasHelium = arm::getDefaultExtensions(name, arch) & arm::AEK_MVE;
  SmallVector<StringRef> changes;
  extensions.split(changes, '+', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  for (StringRef change : changes) {
    if (!llvm::is_contained({"nodsp", "nofp", "nofp.dp", "nomve", "nomve.fp"},
                            change))
      return emitError(location, "'+")
             << change << "' cannot follow a processor: expected +nodsp, "
             << "+nofp, +nofp.dp, +nomve or +nomve.fp";
    arm::appendArchExtFeatures(name, arch, change, features, fpu);
    hasHelium &= change != "nomve" && change != "nodsp";
  }

  // The FPU is optional, and off at reset. So it is used only if the triple
  // says that the program does, or if Helium needs it switched on anyway.
  bool isHardFloat = given.getEnvironment() == Triple::EABIHF;
  if (isHardFloat && fpu == arm::FK_NONE && !hasHelium)
    return emitError(location, "'")
           << cpu << "' has no FPU: expected a triple that ends in -none-eabi";
  if (!isHardFloat && !hasHelium)
    fpu = arm::FK_NONE;
  arm::getFPUFeatures(fpu, features);
  if (fpu == arm::FK_NONE && !hasHelium)
    features.push_back("-fpregs");

  // The processor knows the architecture better than the triple does.
  std::string triple = ("thumb" + arm::getSubArch(arch) + "-none-eabi").str();
  return CortexM{Triple(Triple::normalize(triple)), name.str(),
                 llvm::join(features, ",")};
}
