//===- PatchCarrier.h - Carries only the rows that change -------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_PATCHCARRIER_H
#define TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_PATCHCARRIER_H

#include "Carrier.h"

namespace mlir::tfimp {

/// Carries a large state as a patch, if it is one on every path. Otherwise it
/// carries the whole value.
class PatchCarrier final : public Carrier {
public:
  explicit PatchCarrier(StringRef name) : name(name) {}

  bool admit(Expander &b, const Binding &value, unsigned) override;
  void pack(Expander &b, const Binding &value,
            prim::TensorList &parts) const override;
  Binding unpack(Expander &b, ArrayRef<prim::Tensor> &parts) const override;

  /// Falls back to the whole value if the loop needs that. Each of its
  /// iterations would copy the state.
  bool review(Expander &b) override;

private:
  std::string name;
  std::optional<Patch> first;
  int64_t depth = 1;
  bool isWhole = false;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_TFIMPTOPRIM_HANDLES_PATCHCARRIER_H
