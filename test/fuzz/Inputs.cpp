//===- Inputs.cpp - Fuzzes what tfimp-run and compiled models read --------===//

#include "Targets.h"

#include "Runtime/Hosted/HostedCall.h"
#include "TFImport/Runner/Npz.h"
#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/OpSupport.h"

#include <algorithm>
#include <list>

using namespace tfimport;
using namespace tfimport::runtime;

static void require(bool condition) {
  if (!condition)
    abort();
}

/// A `.npy` or `.npz` file.
static void fuzzNumPy(std::string_view input) {
  runner::Array array;
  std::vector<runner::NpzMember> members;
  if (!runner::isNpz(input))
    (void)runner::parseNpy(input, array);
  else if (!runner::listNpz(input, members))
    for (const runner::NpzMember &member : members)
      (void)member.read(array);
}

namespace {
/// Stands in for generated code. Each tensor has a block of its exact size.
class Caller {
public:
  TensorView add(DataType type, std::vector<int64_t> shape) {
    std::vector<int64_t> &sizes = shapes.emplace_back(std::move(shape));
    // An empty tensor of generated code has an address too.
    std::vector<char> &block = blocks.emplace_back(
        std::max<int64_t>(getNumElements(sizes) * getInfo(type).bytes, 1));
    return {block.data(), sizes.data(), int32_t(sizes.size()), type};
  }
  TensorView addIntegers(const std::vector<int64_t> &values) {
    TensorView tensor = add(DataType::Int64, {std::ssize(values)});
    std::ranges::copy(values, getElements<int64_t>(tensor).begin());
    return tensor;
  }
  TensorView addStrings(const std::vector<std::string_view> &texts) {
    TensorView tensor = add(DataType::String, {std::ssize(texts)});
    for (size_t i = 0; i < texts.size(); ++i)
      require(internString(&call, texts[i], getElements<int64_t>(tensor)[i]));
    return tensor;
  }
  template <typename Operands, typename Results>
  bool run(bool (*function)(Call *, const Operands &, const Results &),
           const Operands &operands, const Results &results) {
    return function(&call, operands, results);
  }

private:
  CompiledModel model = {};
  HostedCall call{model};
  std::list<std::vector<int64_t>> shapes;
  std::list<std::vector<char>> blocks;
};
} // namespace

static void fuzzWav(std::string_view input) {
  Caller c;
  TensorView result = c.add(DataType::Int64, {4});
  if (!c.run(tfimpReadWavHeader, {c.addStrings({input})}, {result}))
    return;
  // Generated code reads the samples by these numbers.
  auto header = getElements<int64_t>(result);
  int64_t frames = header[0], channels = header[1], offset = header[3];
  require(frames >= 0 && channels > 0 && offset >= 0 &&
          offset + 2 * frames * channels <= std::ssize(input));
}

/// An image file. Its last byte chooses the options, and is not a part of it.
static void fuzzImage(std::string_view input) {
  constexpr int64_t kChannels[] = {0, 1, 3, 4}, kMostSamples = 1 << 20;
  constexpr DataType kTypes[] = {DataType::UInt8, DataType::Float32};
  if (input.empty())
    return;
  uint8_t bits = input.back();
  input.remove_suffix(1);

  Caller c;
  TensorView fraction = c.add(DataType::Float32, {});
  getElements<float>(fraction)[0] = 0.5;
  TensorView window = c.add(DataType::Int32, {bits & 128 ? 4 : 0});
  std::ranges::fill(getElements<int32_t>(window), 9);
  TensorView flag = c.addIntegers({bits >> 3 & 1});
  DecodeImageOperands operands = {
      .file = c.addStrings({input}),
      .channels = c.addIntegers({kChannels[bits & 3]}),
      .ratio = c.addIntegers({bits & 16 ? 2 : 1}),
      .smoothsChroma = c.addIntegers({bits >> 5 & 1}),
      .isAccurate = flag,
      .recovers = c.addIntegers({bits >> 6 & 1}),
      .leastFraction = fraction,
      .window = window,
      .takesFirstFrame = flag};
  DataType type = kTypes[bits >> 2 & 1];
  TensorView header = c.add(DataType::Int64, {6});
  if (!c.run(tfimpDecodeImage, operands, {header, c.add(type, {0, 0, 0, 0})}))
    return;
  // Generated code allocates the pixels by these numbers.
  auto shape = getElements<const int64_t>(header).first(4);
  require(std::ranges::min(shape) > 0 && shape[3] <= 4 &&
          getNumElements(shape.first(3)) <= 1 << 27);
  if (getNumElements(shape) <= kMostSamples)
    c.run(tfimpDecodeImage, operands,
          {header, c.add(type, {shape.begin(), shape.end()})});
}

static void fuzzCompressed(std::string_view input) {
  Caller c;
  for (int64_t isGzip : {0, 1})
    c.run(tfimpInflate, {c.addStrings({input, input}), c.addIntegers({isGzip})},
          {c.add(DataType::String, {2})});
}

/// A `tf.Example` with the features "s", "f" and "i".
static void fuzzExample(std::string_view input) {
  constexpr int64_t kRows = 2, kKeys = 3, kWidth = 2;
  constexpr DataType kTypes[] = {DataType::String, DataType::Float32,
                                 DataType::Int64};
  Caller c;
  TensorView examples = c.addStrings({input, input});
  TensorView keys = c.addStrings({"s", "f", "i"});
  TensorView types = c.addIntegers(
      {int64_t(kTypes[0]), int64_t(kTypes[1]), int64_t(kTypes[2])});
  TensorView places = c.add(DataType::Int64, {kKeys, kRows, 3});
  TensorView totals = c.add(DataType::Int64, {kKeys});
  if (!c.run(tfimpExampleLocate, {examples, keys, types},
             {places, totals, c.add(DataType::Int64, {kKeys})}))
    return;
  for (int64_t k = 0; k < kKeys; ++k) {
    TensorView index = c.addIntegers({k});
    require(c.run(tfimpExampleRagged, {examples, keys, types, places, index},
                  {c.add(DataType::Int64, {kRows + 1}),
                   c.add(kTypes[k], {getInteger(totals, k)})}));
    c.run(tfimpExampleDense,
          {examples, keys, types, places, index, c.add(kTypes[k], {kWidth})},
          {c.add(kTypes[k], {kRows, kWidth})});
  }
}

/// A `tf.SequenceExample` with the feature lists "s", "f" and "i".
static void fuzzSequence(std::string_view input) {
  constexpr int64_t kRows = 2, kKeys = 3;
  constexpr DataType kTypes[] = {DataType::String, DataType::Float32,
                                 DataType::Int64};
  Caller c;
  TensorView examples = c.addStrings({input, input});
  TensorView keys = c.addStrings({"s", "f", "i"});
  TensorView types = c.addIntegers(
      {int64_t(kTypes[0]), int64_t(kTypes[1]), int64_t(kTypes[2])});
  TensorView places = c.add(DataType::Int64, {kKeys, kRows, 3});
  TensorView steps = c.add(DataType::Int64, {kKeys});
  TensorView totals = c.add(DataType::Int64, {kKeys});
  if (!c.run(tfimpSequenceLocate,
             {examples, keys, types, c.addIntegers({-1, 1, -1}),
              c.addIntegers({1, 0, 1})},
             {places, steps, totals}))
    return;
  for (int64_t k = 0; k < kKeys; ++k) {
    TensorView splits = c.add(DataType::Int64, {getInteger(steps, k) + 1});
    require(c.run(tfimpSequenceRagged,
                  {examples, keys, types, places, c.addIntegers({k})},
                  {c.add(DataType::Int64, {kRows + 1}), splits,
                   c.add(kTypes[k], {getInteger(totals, k)})}));
    require(getElements<int64_t>(splits).back() == getInteger(totals, k));
  }
}

/// A `TensorProto` whose second byte is its type, as `ParseTensor` reads it.
static void fuzzProto(std::string_view input) {
  constexpr int64_t kMaxElements = 1 << 16;
  auto type = dataTypeFromNumber(input.size() > 1 ? input[1] : 0);
  if (!type || getInfo(*type).bytes == 0)
    return;
  Caller c;
  TensorView protos = c.addStrings({input});
  TensorView code = c.addIntegers({int64_t(*type)});
  TensorView count = c.add(DataType::Int64, {1, 1});
  c.run(tfimpMeasureProtos, {protos, code, c.addIntegers({0})},
        {c.add(DataType::Int64, {1, 2})});
  if (c.run(tfimpMeasureProtos, {protos, code, c.addIntegers({1})}, {count}) &&
      getInteger(count) <= kMaxElements)
    require(c.run(tfimpReadProtos, {protos, code},
                  {c.add(*type, {getInteger(count)})}));
}

/// A CSV record, of which all three columns are wanted, or two.
static void fuzzCSV(std::string_view input) {
  for (int64_t hasQuotes : {0, 1}) {
    Caller c;
    TensorView records = c.addStrings({input}), comma = c.addStrings({","});
    TensorView flag = c.addIntegers({hasQuotes});
    c.run(tfimpSplitCSV, {records, comma, flag, c.addIntegers({})},
          {c.add(DataType::String, {3, 1})});
    c.run(tfimpSplitCSV, {records, comma, flag, c.addIntegers({0, 2})},
          {c.add(DataType::String, {2, 1})});
  }
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  static FuzzTarget target = chooseTarget({{"npy", fuzzNumPy},
                                           {"image", fuzzImage},
                                           {"compressed", fuzzCompressed},
                                           {"wav", fuzzWav},
                                           {"example", fuzzExample},
                                           {"sequence", fuzzSequence},
                                           {"proto", fuzzProto},
                                           {"csv", fuzzCSV}});
  target({data, size});
  return 0;
}
