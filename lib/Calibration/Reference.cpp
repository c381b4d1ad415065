//===- Reference.cpp - What a narrow model is compared with ---------------===//

#include "TFImport/Calibration/Reference.h"
#include "Quantized.h"
#include "Reals.h"

#include "llvm/ADT/MapVector.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tfimp;

static constexpr size_t kMaxRecordedBytes = 64 << 20;

double tfimp::getLargestError(const OutputErrors &errors) {
  double largest = 0;
  for (const OutputError &output : errors)
    largest = std::max(largest, output.error);
  return largest;
}

static size_t countBytes(const std::vector<Array> &arrays) {
  size_t bytes = sizeof(std::vector<Array>);
  for (const Array &array : arrays) {
    bytes += sizeof array + array.bytes.size();
    for (const std::string &text : array.strings)
      bytes += sizeof(std::string) + text.size();
  }
  return bytes;
}

FailureOr<Reference> Reference::record(std::shared_ptr<HostModel> model,
                                       std::vector<Batch> batches) {
  Reference reference;
  size_t bytes = 0;
  for (const Batch &batch : batches) {
    FailureOr<std::vector<Array>> outputs = model->run(batch);
    if (failed(outputs))
      return failure();
    if (bytes > kMaxRecordedBytes)
      continue;
    bytes += countBytes(*outputs);
    reference.recorded.push_back(std::move(*outputs));
  }
  model->onProbe = nullptr;
  if (reference.recorded.size() < batches.size())
    reference.model = std::move(model);
  reference.batches = std::move(batches);
  return reference;
}

void Reference::dropUnrecordedBatches() {
  batches.resize(recorded.size());
  model = nullptr;
}

namespace {
/// Sums the differences of one output.
class ErrorSum {
public:
  void add(const Array &found, const Array &expected);
  OutputError finish(StringRef entry, StringRef output) const {
    double ratio = difference == 0 ? 0 : difference / total;
    return {entry.str(), output.str(), isShare ? ratio : std::sqrt(ratio),
            isShare};
  }

private:
  void addReal(double found, double expected);
  void addOthers(const Array &found, const Array &expected);

  double difference = 0, total = 0;
  bool isShare = false;
};
} // namespace

void ErrorSum::addReal(double found, double expected) {
  if (std::isfinite(found) && std::isfinite(expected)) {
    difference += (found - expected) * (found - expected);
    total += expected * expected;
  } else if (found != expected &&
             !(std::isnan(found) && std::isnan(expected))) {
    difference = INFINITY;
  }
}

void ErrorSum::addOthers(const Array &found, const Array &expected) {
  size_t count = ShapedType::getNumElements(expected.shape);
  if (found.shape != expected.shape) {
    count = std::max<size_t>(count, ShapedType::getNumElements(found.shape));
    difference += count;
  } else if (expected.type == tfimport::DataType::String) {
    for (size_t i = 0; i < count; ++i)
      difference += found.strings[i] != expected.strings[i];
  } else {
    size_t size = getInfo(expected.type).bytes;
    for (size_t i = 0; i < count * size; i += size)
      difference += memcmp(&found.bytes[i], &expected.bytes[i], size) != 0;
  }
  total += count;
}

/// An output whose shape differs counts as wrong in every element.
void ErrorSum::add(const Array &found, const Array &expected) {
  isShare = !visitReals(expected, [&]<typename T>(ArrayRef<T> wanted) {
    ArrayRef given(reinterpret_cast<const T *>(found.bytes.data()),
                   found.bytes.size() / sizeof(T));
    if (found.shape == expected.shape) {
      for (auto [value, right] : llvm::zip_equal(given, wanted))
        addReal(value, right);
      return;
    }
    for (T value : given)
      addReal(value, 0);
    for (T right : wanted)
      addReal(0, right);
  });
  if (isShare)
    addOthers(found, expected);
}

FailureOr<OutputErrors> Reference::compare(HostModel &other) const {
  other.reset();
  if (model)
    model->reset();
  llvm::MapVector<const tfimp_entry *, SmallVector<ErrorSum>> sums;
  for (auto [index, batch] : llvm::enumerate(batches)) {
    FailureOr<std::vector<Array>> found = other.run(batch);
    if (failed(found))
      return failure();
    FailureOr<std::vector<Array>> expected =
        model ? model->run(batch) : std::vector(recorded[index]);
    if (failed(expected))
      return failure();
    SmallVector<ErrorSum> &outputs = sums[&other.getEntry(batch)];
    outputs.resize(found->size());
    for (auto [position, sum, given, wanted] :
         llvm::enumerate(outputs, *found, *expected)) {
      if (given.type != wanted.type && widenFloats(wanted))
        dequantizeOutput(given, other.getEntry(batch), position);
      sum.add(given, wanted);
    }
  }
  OutputErrors errors;
  for (const auto &[entry, outputs] : sums)
    for (auto [index, sum] : llvm::enumerate(outputs))
      errors.push_back(sum.finish(entry->name, entry->outputs[index]->name));
  return errors;
}
