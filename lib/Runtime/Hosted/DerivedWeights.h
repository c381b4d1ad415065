//===- DerivedWeights.h - Packed copies of variables ------------*- C++ -*-===//
//
// Weights that are variables cannot be packed or folded by the compiler. The
// model's deriver does that instead, on the first run after they have changed.
// All the instances whose variables have the same values share its results.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_DERIVEDWEIGHTS_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_DERIVEDWEIGHTS_H

#include "State.h"

namespace tfimport::runtime {

class HostedCall;

/// An instance's share of the weights that the model's deriver computes.
class DerivedWeights {
public:
  explicit DerivedWeights(const CompiledModel &model) : model(model) {}
  DerivedWeights(const DerivedWeights &) = delete;
  ~DerivedWeights();

  /// Reads the read-only variables for the run that `call` is about to make,
  /// and finds or computes the weights for their values.
  bool update(HostedCall &call);

  /// Commits what `state` has staged, so that `update` sees all of it or none.
  static void commitTogether(State &state);

  /// `index` is as in the model's `variables`.
  Tensor &get(int64_t index) const {
    return set->tensors[index - model.variable_count];
  }

private:
  struct Set {
    /// By the variable's index. While they are referred to, they cannot change.
    Array<Shared<Value>> sources;
    Array<Tensor> tensors;
    int64_t users = 0;
    Set *next = nullptr;
  };

  bool readVariables(State &state) const;
  bool isCurrent(const Set &candidate, const State &state) const;
  bool compute(HostedCall &call);
  void drop();

  /// All the sets of this model that are in use.
  static Set *sets;

  const CompiledModel &model;
  Set *set = nullptr;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_DERIVEDWEIGHTS_H
