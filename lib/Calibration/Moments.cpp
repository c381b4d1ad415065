//===- Moments.cpp - The bounds and moments of any tensor -----------------===//

#include "Moments.h"

#include "TFImport/Support/IntegerOnly.h"

using namespace mlir;
using namespace mlir::tfimp;

bool Moments::add(ArrayRef<float> elements) {
  bool tookAll = true;
  for (; !elements.empty(); elements = elements.drop_front(channels.size())) {
    for (auto [channel, value] : llvm::zip_first(channels, elements)) {
      if (!(std::abs(value) < kHugeNumber)) {
        tookAll = false;
        continue;
      }
      channel.min = std::min(channel.min, value);
      channel.max = std::max(channel.max, value);
      channel.count += 1;
      channel.sum += value;
      channel.sumOfSquares += double(value) * value;
      isWhole = isWhole && value == std::trunc(value);
    }
  }
  return tookAll;
}

void Moments::writeTo(prim::RangeOp range) const {
  SmallVector<float> min, max, means, deviations;
  for (Channel channel : channels) {
    if (channel.count == 0)
      channel = {.min = 0, .max = 0, .count = 1};
    double mean = channel.sum / channel.count;
    double variance = channel.sumOfSquares / channel.count - mean * mean;
    min.push_back(channel.min);
    max.push_back(channel.max);
    means.push_back(float(mean));
    deviations.push_back(channel.min < channel.max && variance > 0
                             ? float(std::sqrt(variance))
                             : 0);
  }
  range.setMin(min);
  range.setMax(max);
  range.setMean(means);
  Builder b(range.getContext());
  range->setAttr(kDeviationsAttr, b.getDenseF32ArrayAttr(deviations));
  if (isWhole)
    range->setAttr(kWholeAttr, b.getUnitAttr());
}
