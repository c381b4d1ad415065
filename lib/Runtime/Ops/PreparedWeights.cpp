//===- PreparedWeights.cpp - Replaceable weights for fast products --------===//

#include "../Hosted/AllocationGuard.h"

#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/OpSupport.h"
#include "TFImport/Runtime/PairedWeights.h"
#include "TFImport/Runtime/WinogradFilter.h"

using namespace tfimport::runtime;

static winograd::Filter getFilter(const TensorView &tensor) {
  return {getElements<const float>(tensor).data(),
          tensor.shape[0] * tensor.shape[1], tensor.shape[2], tensor.shape[3]};
}

extern "C" bool tfimpDescribePairs(Call *call,
                                   const DescribePairsOperands &operands,
                                   const DescribePairsResults &results) {
  return guardAllocations(call, [&] {
    pairs::describe(getElements<const float>(operands.packed).data(),
                    operands.packed.shape, getInteger(operands.numColumns),
                    getElements<float>(results.pairs).data());
  });
}

extern "C" bool tfimpGuardFilter(Call *call,
                                 const GuardFilterOperands &operands,
                                 const GuardFilterResults &results) {
  return guardAllocations(call, [&] {
    auto weights = getElements<float>(results.channelWeights);
    auto guard = winograd::findGuard(getFilter(operands.filter));
    if (guard &&
        (getInteger(operands.ignoresShortData) || !guard->ignoresShortData))
      std::ranges::copy(guard->channelWeights, weights.begin());
    else
      std::ranges::fill(weights, NAN);
  });
}

extern "C" bool tfimpTransformFilter(Call *call,
                                     const TransformFilterOperands &operands,
                                     const TransformFilterResults &results) {
  return guardAllocations(call, [&] {
    winograd::transform(getFilter(operands.filter),
                        getElements<const double>(operands.factors),
                        getElements<float>(results.matrices).data());
  });
}
