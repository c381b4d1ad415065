//===- Platform.h - The systems that models are compiled for ----*- C++ -*-===//
//
// docs/internals/platforms.md says how to add one.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_TARGET_PLATFORM_H
#define TFIMPORT_TARGET_PLATFORM_H

#include "TFImport/Runtime/CPUFeatures.h"

#include "mlir/IR/Location.h"
#include "llvm/TargetParser/Triple.h"

namespace mlir::tfimp {

/// Platforms whose models are linked in the same way.
enum class Family {
#define TFIMP_FAMILY(name) name,
#include "TFImport/Target/Families.def"
};

/// A part of a platform's C library.
struct SystemLibrary {
  const char *soname;
  /// What the user's link needs for it. Empty if C compilers add it unasked.
  StringLiteral linkFlag = "";
  /// A model with no heap has no threads, and does without it.
  bool isForThreads = false;
  /// The version in which a shared library asks for these symbols. It asks for
  /// the others in none, and so runs on old releases too.
  StringLiteral version = "";
  ArrayRef<StringLiteral> versionedSymbols = {};
};

/// An architecture, a system and a C library: all that the compiler must know
/// of them. What differs between its processors is in `Machine`.
struct Platform {
  /// Its triple, as users write it. lib/Runtime builds its archives under this
  /// name.
  StringLiteral name;
  Family family;
  /// Tells whether a triple stands for this platform. If null, the triple must
  /// be `name` but for its vendor, and may leave out the environment.
  bool (*matches)(const llvm::Triple &triple) = nullptr;

  /// It has no system: a model has no heap, and is linked at fixed addresses.
  bool isBareMetal = false;

  /// The processor whose code runs on all the others.
  StringLiteral baselineCPU;
  /// The feature that marks the 64-bit processors, if LLVM knows of others too.
  StringLiteral featureOf64Bits = "";
  /// Returns the rows of its table in CPUFeatures.h whose names `has` accepts.
  tfimport::runtime::FeatureSet (*selectFeatures)(
      function_ref<bool(StringRef)> has) = [](function_ref<bool(StringRef)>) {
    return tfimport::runtime::FeatureSet();
  };

  /// The flag of an ELF section that may lie beyond the reach of ordinary
  /// addressing, or 0 if the platform has no such sections.
  unsigned largeSectionFlag = 0;

  /// What lld calls the platform's archives, after `-m`.
  StringLiteral linkerEmulation = "";
  ArrayRef<SystemLibrary> libraries = {};
  /// The dynamic loader, which defines a few symbols of the C library.
  SystemLibrary loader = {};
  /// What models use of its C library. A Linux lists only what this machine's
  /// lacks.
  ArrayRef<StringLiteral> ownSymbols = {};

  /// Whether a program can give an instance a handler for custom ops.
  bool takesOpHandlers = true;

  /// The Debian package with which another platform can build its runtime.
  /// Empty if the build does not cross-compile it.
  StringLiteral crossPackage = "";

  /// Returns the platform that `triple` stands for, or null. An empty triple
  /// stands for this machine's.
  static const Platform *find(StringRef triple);
  /// Likewise, but it reports a triple that is not supported at `location`.
  static const Platform *findOrReport(StringRef triple, Location location);

  llvm::Triple getTriple() const {
    return llvm::Triple(llvm::Triple::normalize(name));
  }

  /// Tells whether the compiler itself runs on this platform.
  bool isHost() const { return this == find(""); }
};

#define TFIMP_FAMILY(name) extern const ArrayRef<Platform> k##name##Platforms;
#include "TFImport/Target/Families.def"

/// A `Platform::selectFeatures` for a table of CPUFeatures.h.
template <const auto &table>
tfimport::runtime::FeatureSet selectByName(function_ref<bool(StringRef)> has) {
  return tfimport::runtime::selectFeatures(
      table, [&](const auto &feature) { return has(feature.name); });
}

} // namespace mlir::tfimp

#endif // TFIMPORT_TARGET_PLATFORM_H
