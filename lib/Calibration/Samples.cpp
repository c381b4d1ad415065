//===- Samples.cpp - Inputs that a model is run on while compiling --------===//

#include "TFImport/Calibration/Samples.h"
#include "Reals.h"

#include "TFImport/Dialect/Prim/PrimOps.h"
#include "TFImport/Runner/Npz.h"
#include "TFImport/Runtime/Quantized.h"
#include "TFImport/Support/Annotations.h"
#include "TFImport/Support/NumberTypes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tfimp;
using llvm::formatv;
using tfimport::DataType;
using tfimport::runner::Failure;

static InFlightDiagnostic emitFileError(StringRef path, MLIRContext *context) {
  return emitError(UnknownLoc::get(context))
         << "the samples '" << path << "': ";
}

static std::string formatSizes(ArrayRef<int64_t> shape) {
  auto sizes = llvm::map_range(
      shape, [](int64_t size) { return size < 0 ? "?" : llvm::itostr(size); });
  return "[" + llvm::join(sizes, ", ") + "]";
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

static Failure checkIsFinite(const Array &array) {
  Failure failure;
  visitReals(array, [&](auto values) {
    const auto *found = llvm::find_if(
        values, [](auto value) { return !std::isfinite(double(value)); });
    if (found == values.end())
      return;
    failure = std::isnan(double(*found)) ? "it holds NaN" : "it holds infinity";
    if (!array.shape.empty())
      *failure +=
          " in sample " + llvm::utostr((found - values.begin()) /
                                       (values.size() / array.shape[0]));
  });
  return failure;
}

static Failure readArrays(StringRef contents, Samples::File &file) {
  std::vector<tfimport::runner::NpzMember> members;
  if (Failure failure = listNpz(contents, members))
    return failure;
  for (const tfimport::runner::NpzMember &member : members) {
    Array &array = file.arrays.emplace_back(member.name, Array()).second;
    Failure failure = member.read(array);
    if (!failure)
      failure = checkIsFinite(array);
    if (failure)
      return "array '" + member.name + "': " + *failure;
  }
  return {};
}

FailureOr<Samples> Samples::read(ArrayRef<std::string> paths,
                                 MLIRContext *context) {
  Samples samples;
  for (const std::string &path : paths) {
    auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                              /*RequiresNullTerminator=*/false);
    if (!buffer)
      return emitFileError(path, context) << buffer.getError().message();
    StringRef contents = (*buffer)->getBuffer();
    if (Failure failure =
            readArrays(contents, samples.files.emplace_back(File{path})))
      return emitFileError(path, context) << *failure;
    samples.digest +=
        llvm::toHex(llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(contents)));
  }
  return samples;
}

//===----------------------------------------------------------------------===//
// Fitting arrays to inputs
//===----------------------------------------------------------------------===//

namespace {
/// An input of an entry point, and the array of its name.
struct Port {
  std::string name;
  std::optional<DataType> type;
  ArrayRef<int64_t> shape;
  StringRef arrayName;
  const Array *array = nullptr;

  /// Tells whether the array holds whole inputs, one for each call.
  bool isStacked() const { return array->shape.size() == shape.size() + 1; }
};
using Ports = SmallVector<Port>;
} // namespace

static Ports findPorts(func::FuncOp entry, const Samples::File &file) {
  Ports ports;
  for (auto [index, type] : llvm::enumerate(entry.getArgumentTypes())) {
    Port &port = ports.emplace_back();
    auto name = entry.getArgAttrOfType<StringAttr>(index, kNameAttr);
    port.name = name ? name.str() : "input" + llvm::utostr(index);
    auto declared = entry.getArgAttrOfType<StringAttr>(index, kDataTypeAttr);
    port.type = declared ? tfimport::dataTypeFromName(declared.getValue())
                         : getNumberDataType(getElementTypeOrSelf(type));
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      port.shape = tensor.getShape();
    // `x` and `x:0` are one tensor, unless the file has both.
    auto getStem = [](StringRef text) {
      text.consume_back(":0");
      return text;
    };
    for (const auto &[key, array] : file.arrays)
      if (key == port.name ||
          (!port.array && getStem(key) == getStem(port.name))) {
        port.arrayName = key;
        port.array = &array;
      }
  }
  // This is what `numpy.savez` calls an array that is given no name.
  if (ports.size() == 1 && file.arrays.size() == 1 &&
      file.arrays.front().first == "arr_0") {
    ports.front().arrayName = file.arrays.front().first;
    ports.front().array = &file.arrays.front().second;
  }
  return ports;
}

template <typename Names>
static std::string listNames(const Names &names) {
  constexpr size_t maxListed = 20;
  SmallVector<std::string> quoted;
  for (const std::string &name : names)
    quoted.push_back("'" + name + "'");
  if (quoted.size() > maxListed) {
    quoted[maxListed] = llvm::utostr(quoted.size() - maxListed) + " more";
    quoted.truncate(maxListed + 1);
  }
  return quoted.empty() ? "none" : llvm::join(quoted, ", ");
}

static Failure checkType(const Port &port) {
  if (!port.type)
    return "input '" + port.name + "' has a type that no array has";
  // NumPy has neither bfloat16 nor the quantised types.
  DataType wanted = *port.type == DataType::BFloat16
                        ? DataType::Float32
                        : removeQuantization(*port.type);
  if (port.array->type == wanted)
    return {};
  std::string text = formatv("array '{0}' is {1}, but input '{2}' is {3}",
                             port.arrayName, getInfo(port.array->type).name,
                             port.name, getInfo(*port.type).name);
  if (wanted != DataType::String && port.array->type != DataType::String)
    text += formatv("; convert it with .astype('{0}')", getInfo(wanted).name);
  return text;
}

static Failure checkShape(const Port &port) {
  ArrayRef<int64_t> found = port.array->shape, wanted = port.shape;
  if (found.empty() && wanted.empty())
    return {};
  ArrayRef<int64_t> rest =
      port.isStacked() || wanted.empty() ? wanted : wanted.drop_front();
  if (found.size() == rest.size() + 1 &&
      llvm::equal(found.drop_front(), rest, [](int64_t size, int64_t known) {
        return ShapedType::isDynamic(known) || size == known;
      }))
    return {};
  return formatv("array '{0}' has the shape {1}, but input '{2}' has {3}; "
                 "stack the samples along the first axis",
                 port.arrayName, formatSizes(found), port.name,
                 formatSizes(wanted))
      .str();
}

/// Returns the size of the batch that an input of an unknown one gets.
static int64_t chooseBatchSize(ArrayRef<Port> ports) {
  for (const Port &port : ports)
    if (!port.isStacked() && !port.shape.empty() && port.shape[0] > 0)
      return port.shape[0];
  return 1;
}

/// Cuts the arrays into batches. Each port has an array.
static Failure fit(ArrayRef<Port> ports, Feed &feed) {
  int64_t batchSize = chooseBatchSize(ports);
  const Port *first = nullptr;
  int64_t firstStep = 0;
  for (const Port &port : ports) {
    if (Failure failure = checkType(port))
      return failure;
    if (Failure failure = checkShape(port))
      return failure;
    Feed::Input &input = feed.inputs.emplace_back(
        Feed::Input{port.array, *port.type, port.array->shape, /*step=*/0});
    if (input.shape.empty())
      continue;
    int64_t count = input.shape[0];
    if (port.isStacked()) {
      input.step = 1;
      input.shape.erase(input.shape.begin());
    } else {
      input.step = input.shape[0] =
          ShapedType::isDynamic(port.shape[0]) ? batchSize : port.shape[0];
    }
    if (input.step == 0)
      continue;
    if (count < input.step)
      return formatv("array '{0}' has too few samples: {1}, but one call takes "
                     "{2}",
                     port.arrayName, count, input.step)
          .str();

    int64_t batchCount = llvm::divideCeil(count, input.step);
    if (!first) {
      first = &port;
      firstStep = input.step;
      feed.batchCount = batchCount;
    } else if (batchCount != feed.batchCount ||
               (input.step == firstStep && count != first->array->shape[0])) {
      return formatv("array '{0}' has {1} samples, of which a call takes {2}, "
                     "but array '{3}' has {4}, of which it takes {5}",
                     first->arrayName, first->array->shape[0], firstStep,
                     port.arrayName, count, input.step)
          .str();
    }
  }
  return {};
}

static Failure checkNoneIsMissing(ArrayRef<Port> ports,
                                  const Samples::File &file) {
  SmallVector<std::string> missing;
  for (const Port &port : ports)
    if (!port.array)
      missing.push_back(port.name);
  if (missing.empty())
    return {};
  return formatv("there is no array for the input{0} {1}; the arrays are: {2}",
                 missing.size() > 1 ? "s" : "", listNames(missing),
                 listNames(llvm::make_first_range(file.arrays)))
      .str();
}

namespace {
/// An entry point that a file does not fit.
struct Misfit {
  Ports ports;
  std::string reason;
};
} // namespace

/// Adds a feed for each of `entries` that `file` fits.
static LogicalResult bindFile(const Samples::File &file,
                              ArrayRef<func::FuncOp> entries,
                              std::vector<Feed> &feeds, MLIRContext *context) {
  DenseSet<const Array *> used;
  SmallVector<std::string> inputNames;
  std::vector<Misfit> misfits;
  for (func::FuncOp entry : entries) {
    Ports ports = findPorts(entry, file);
    Feed feed{file.path, entry.getName().str()};
    Failure failure = checkNoneIsMissing(ports, file);
    if (!failure)
      failure = fit(ports, feed);
    if (failure) {
      std::string scope = "for signature '" + feed.entry + "', ";
      misfits.push_back({ports, (entries.size() > 1 ? scope : "") + *failure});
      continue;
    }
    feeds.push_back(std::move(feed));
    for (const Port &port : ports) {
      used.insert(port.array);
      if (!llvm::is_contained(inputNames, port.name))
        inputNames.push_back(port.name);
    }
  }

  // The file was meant for the entry point that would take most of the rest.
  auto countUnused = [&](const Misfit &misfit) {
    return llvm::count_if(misfit.ports, [&](const Port &port) {
      return port.array && !used.contains(port.array);
    });
  };
  auto closest = std::ranges::max_element(misfits, {}, countUnused);
  if (closest != misfits.end() && (used.empty() || countUnused(*closest) > 0))
    return emitFileError(file.path, context) << closest->reason;
  for (const auto &[name, array] : file.arrays)
    if (!used.contains(&array))
      return emitFileError(file.path, context)
             << "no input takes the array '" << name
             << "'; the inputs are: " << listNames(inputNames);
  return success();
}

static bool hasProduct(func::FuncOp function) {
  WalkResult result = function.walk([](Operation *op) {
    return isa<prim::ContractOp, prim::ConvolutionOp>(op)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return result.wasInterrupted();
}

LogicalResult Samples::bind(ModuleOp module) {
  feeds.clear();
  SmallVector<func::FuncOp> entries;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isPublic() || function->hasAttr(kInitializerAttr))
      continue;
    // An entry point with no inputs runs once, and first, since it may set up
    // variables. One that only returns some may fail until they are set.
    if (function.getNumArguments() > 0)
      entries.push_back(function);
    else if (function.getNumResults() == 0 || hasProduct(function))
      feeds.push_back({"", function.getName().str()});
  }
  for (const File &file : files)
    if (failed(bindFile(file, entries, feeds, module.getContext())))
      return failure();
  return success();
}

bool Samples::feedsEntry(StringRef name) const {
  return llvm::any_of(feeds,
                      [&](const Feed &feed) { return feed.entry == name; });
}

//===----------------------------------------------------------------------===//
// Batches
//===----------------------------------------------------------------------===//

std::vector<Batch> Samples::listBatches(std::optional<int64_t> limit) const {
  std::vector<Batch> batches;
  for (const Feed &feed : feeds) {
    int64_t count = feed.batchCount;
    if (limit)
      count = std::clamp<int64_t>(*limit / std::ssize(feeds), 1, count);
    for (int64_t i = 0; i < count; ++i)
      batches.push_back({&feed, i * feed.batchCount / count});
  }
  return batches;
}

/// A last batch that would be incomplete reaches back into the one before.
static int64_t findFirstSample(const Feed::Input &input, int64_t batch) {
  return input.step == 0
             ? 0
             : std::min(batch * input.step, input.array->shape[0] - input.step);
}

std::vector<Array> Batch::read() const {
  std::vector<Array> arrays;
  for (const Feed::Input &input : feed->inputs) {
    auto cut = [&]<typename T>(const std::vector<T> &all) {
      if (input.step == 0)
        return all;
      size_t sampleSize = all.size() / input.array->shape[0];
      auto start = all.begin() + findFirstSample(input, index) * sampleSize;
      return std::vector<T>(start, start + input.step * sampleSize);
    };
    // A batch of size 0 takes nothing from its array.
    if (input.step == 0 && !input.shape.empty()) {
      arrays.push_back({input.type, input.shape});
      continue;
    }
    Array &array = arrays.emplace_back(Array{input.type, input.shape,
                                             cut(input.array->bytes),
                                             cut(input.array->strings)});
    if (input.type == DataType::BFloat16)
      roundToBFloat16(array);
  }
  return arrays;
}

std::string Batch::describe() const {
  if (feed->path.empty() && !feed->inputs.empty())
    return "inputs that were made up, for want of --tune-on";
  if (feed->inputs.empty())
    return "the call of '" + feed->entry + "'";
  const Feed::Input &input =
      *std::ranges::max_element(feed->inputs, {}, &Feed::Input::step);
  int64_t first = findFirstSample(input, index);
  if (input.step <= 1)
    return formatv("sample {0} of '{1}'", first, feed->path);
  return formatv("samples {0} to {1} of '{2}'", first, first + input.step - 1,
                 feed->path);
}
