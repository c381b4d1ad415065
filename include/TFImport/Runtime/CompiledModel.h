//===- CompiledModel.h - What the compiler tells the runtime ----*- C++ -*-===//
//
// The compiler emits a `tfimp_model` as constant data. It, its entries and its
// variables are the public structs, followed by what only the runtime reads.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_RUNTIME_COMPILEDMODEL_H
#define TFIMPORT_RUNTIME_COMPILEDMODEL_H

#include "TFImport/Runtime/ABI.h"
#include "TFImport/Runtime/CPUFeatures.h"
#include "TFImport/Runtime/tfimp.h"

namespace tfimport::runtime {

struct DeviceCode;

struct CompiledEntry : tfimp_entry {
  /// The code for the processors that have `features`.
  struct Variant {
    EntryPoint function;
    FeatureSet features;
  };

  /// The best comes first.
  const Variant *const *variants;
  int64_t variantCount;
};

/// A private bit of a variable's flags: each string of its initial data is its
/// length in 8 bytes, and then its text. Without it, strings start empty.
inline constexpr uint64_t kHasPackedStrings = uint64_t(1) << 63;
/// Likewise: it starts with numbers, and no entry point writes it.
inline constexpr uint64_t kIsReadOnly = uint64_t(1) << 62;
/// Likewise: the model's deriver reads it.
inline constexpr uint64_t kIsDerivedFrom = uint64_t(1) << 61;

struct CompiledVariable : tfimp_tensor_info {
  /// These are the rest of a `tfimp_variable_info`.
  const char *key, *slice, *path, *label;
  uint64_t flags;

  /// Null if the variable starts with no value.
  const void *initialData;
  const int64_t *initialShape;
};

struct CompiledModel : tfimp_model {
  const CompiledVariable &getVariable(int64_t index) const {
    return *static_cast<const CompiledVariable *>(variables[index]);
  }

  /// Null if the model is for the CPU.
  const DeviceCode *deviceCode;
  /// What a new instance runs once, or null.
  const CompiledEntry *initializer;
  /// The other tensors of the checkpoint that the model was compiled with. The
  /// `slice` of each is as `kUsedSlicesAttr` in Annotations.h describes it.
  const CompiledVariable *const *constants;
  int64_t constantCount;
  /// The `TrackableObjectGraph` that the keys belong to. It may be empty.
  tfimp_string objectGraph;
  /// What computes the derived weights from read-only variables, or null. They
  /// follow the `variable_count` that users see in `variables`.
  const CompiledEntry *deriver;
  int64_t derivedCount;
};

/// What `tfimp_model::functions` points to.
extern "C" const tfimp_functions tfimpFunctions;

} // namespace tfimport::runtime

#endif // TFIMPORT_RUNTIME_COMPILEDMODEL_H
