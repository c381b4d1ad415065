//===- Validation.cpp - Checks what callers pass --------------------------===//

#include "Validation.h"

#include "TFImport/Runtime/Quantized.h"

#include <algorithm>
#include <cinttypes>

using namespace tfimport;
using namespace tfimport::runtime;

/// Starts a message about `subject`.
static Error &reject(Subject subject, Error &error) {
  error.set(TFIMP_INVALID_ARGUMENT, "%s '%s' ", subject.kind,
            subject.info.name);
  return error;
}

static void appendDataType(Error &error, int32_t number) {
  if (std::optional<DataType> type = dataTypeFromNumber(number))
    error.append("%s", getInfo(*type).name.data());
  else
    error.append("%d (not a type)", number);
}

/// Sizes are written as declared if there are `names`, and else as numbers.
static bool appendShape(Error &error, const int64_t *shape, int32_t rank,
                        const char *const *names = nullptr) {
  error.append("[");
  for (int32_t axis = 0; axis < rank; ++axis) {
    error.append("%s", axis ? ", " : "");
    if (names && shape[axis] < 0)
      error.append("%s", *names[axis] ? names[axis] : "?");
    else
      error.append("%" PRId64, shape[axis]);
  }
  return error.append("]");
}

bool runtime::checkEntry(const tfimp_model &model, const tfimp_entry *entry,
                         int32_t inputCount, int32_t outputCount,
                         Error &error) {
  bool isOwnEntry = false;
  for (int32_t i = 0; i < model.entry_count; ++i)
    isOwnEntry |= entry == model.entries[i];
  if (!isOwnEntry)
    return error.set(TFIMP_INVALID_ARGUMENT,
                     "the entry point is not one of model '%s', which this is "
                     "an instance of",
                     model.name);
  if (inputCount != entry->input_count || outputCount != entry->output_count)
    return error.set(TFIMP_INVALID_ARGUMENT,
                     "found %d inputs and %d outputs, but entry point '%s' "
                     "expects %d and %d",
                     inputCount, outputCount, entry->name, entry->input_count,
                     entry->output_count);
  return true;
}

int64_t runtime::findVariable(const tfimp_model &model, const char *name,
                              int64_t &previous) {
  for (int64_t step = 1; step <= model.variable_count; ++step) {
    int64_t index = (previous + step) % model.variable_count;
    if (strcmp(model.variables[index]->name, name) == 0)
      return previous = index;
  }
  return -1;
}

int64_t runtime::checkVariable(const tfimp_model &model, const char *name,
                               const tfimp_tensor *value, int64_t &previous,
                               Error &error) {
  if (!name || !value) {
    error.set(TFIMP_INVALID_ARGUMENT, "the name or the value is null");
    return -1;
  }
  int64_t index = findVariable(model, name, previous);
  if (index < 0)
    error.set(TFIMP_INVALID_ARGUMENT, "model '%s' has no variable '%s'",
              model.name, name);
  return index;
}

bool runtime::reportUninitialized(const tfimp_tensor_info &variable,
                                  Error &error) {
  return error.set(
      TFIMP_MODEL_ERROR,
      "variable '%s' is uninitialised: assign it before reading it",
      variable.name);
}

const tfimp_tensor_info *
runtime::findOverlappingInput(const void *data, int64_t bytes,
                              const tfimp_entry &entry,
                              const TensorView *inputs) {
  auto begin = reinterpret_cast<uintptr_t>(data);
  for (int32_t i = 0; bytes > 0 && i < entry.input_count; ++i) {
    auto inputBegin = reinterpret_cast<uintptr_t>(inputs[i].data);
    if (inputBegin >= begin + bytes)
      continue;
    int64_t inputBytes = getByteSize(inputs[i], StringForm::Handles);
    if (inputBytes > 0 && begin < inputBegin + inputBytes)
      return entry.inputs[i];
  }
  return nullptr;
}

bool runtime::checkApart(const tfimp_tensor_info &output, const void *data,
                         int64_t bytes, const tfimp_entry &entry,
                         const TensorView *inputs, Error &error) {
  const tfimp_tensor_info *input =
      findOverlappingInput(data, bytes, entry, inputs);
  return !input || error.set(TFIMP_INVALID_ARGUMENT,
                             "the buffer of output '%s' overlaps input '%s'",
                             output.name, input->name);
}

bool runtime::checkEndsBefore(const tfimp_tensor_info &output,
                              const TensorView &value,
                              const tfimp_tensor_info &other, const void *start,
                              Error &error) {
  // The distance wraps to a large one if `other` begins earlier.
  uint64_t distance = reinterpret_cast<uintptr_t>(start) -
                      reinterpret_cast<uintptr_t>(value.data);
  return uint64_t(getByteSize(value, StringForm::Bytes)) <= distance ||
         error.set(TFIMP_INVALID_ARGUMENT,
                   "the buffer of output '%s' overlaps output '%s'",
                   output.name, other.name);
}

bool runtime::checkPresent(const tfimp_tensor_info &output,
                           const tfimp_tensor &destination, Error &error) {
  return !(destination.flags & TFIMP_MISSING) ||
         reject({"output", output}, error)
             .append("has no buffer: its pointer is null, or is that of "
                     "another output");
}

bool runtime::checkType(Subject subject, const TensorView &tensor,
                        Error &error) {
  const tfimp_tensor_info &info = subject.info;
  auto declared = DataType(info.dtype);
  if (tensor.type != declared && tensor.type != removeQuantization(declared)) {
    reject(subject, error).append("has type ");
    appendDataType(error, int32_t(tensor.type));
    return error.append(", but the model expects %s",
                        getInfo(declared).name.data());
  }
  if (tensor.rank < 0 || (tensor.rank > 0 && !tensor.shape))
    return reject(subject, error).append("has no shape");

  bool matches = tensor.rank == info.rank;
  for (int32_t axis = 0; matches && axis < info.rank; ++axis)
    matches = info.shape[axis] < 0 ? tensor.shape[axis] >= 0
                                   : tensor.shape[axis] == info.shape[axis];
  if (matches)
    return true;
  reject(subject, error).append("has shape ");
  appendShape(error, tensor.shape, tensor.rank);
  error.append(", but the model expects ");
  return appendShape(error, info.shape, info.rank, info.dim_names);
}

static int64_t getAlignment(DataType type) {
  int64_t bytes = getInfo(type).bytes;
  bool isComplex = type == DataType::Complex64 || type == DataType::Complex128;
  return isComplex ? bytes / 2 : bytes;
}

static bool checkFlags(Subject subject, const tfimp_tensor &tensor,
                       Error &error) {
  if (isOnDevice(tensor) &&
      (!subject.hasDevice || subject.info.dtype == TFIMP_STRING))
    return reject(subject, error)
        .append("is in device memory, which only the numerical inputs and "
                "outputs of a model for a GPU can be");
  uint64_t unknown =
      tensor.flags & ~uint64_t(TFIMP_INSTANCE_OWNED | TFIMP_ON_DEVICE);
  for (uint64_t field : tensor.reserved)
    unknown |= field;
  return !unknown || reject(subject, error)
                         .append("has unknown flags or reserved fields set; "
                                 "make it with tfimp_input or tfimp_output");
}

static bool checkAlignment(Subject subject, const void *data, Error &error) {
  int64_t alignment = getAlignment(DataType(subject.info.dtype));
  return reinterpret_cast<uintptr_t>(data) % alignment == 0 ||
         reject(subject, error)
             .append("is not aligned to %" PRId64 " bytes", alignment);
}

static bool checkElements(Subject subject, const tfimp_tensor &tensor,
                          int64_t bytes, Error &error) {
  if (tensor.dtype == TFIMP_BOOL) {
    uint8_t bits = 0;
    for (int64_t i = 0; i < bytes; ++i)
      bits |= static_cast<const uint8_t *>(tensor.data)[i];
    if (bits > 1)
      return reject(subject, error).append("has a bool that is not 0 or 1");
  } else if (tensor.dtype == TFIMP_STRING) {
    const auto *strings = static_cast<const tfimp_string *>(tensor.data);
    for (size_t i = 0; i < bytes / sizeof(tfimp_string); ++i)
      if (strings[i].size && !strings[i].data)
        return reject(subject, error).append("has no data for string %zu", i);
  }
  return true;
}

bool runtime::checkSource(Subject subject, const tfimp_tensor &tensor,
                          Error &error) {
  if (!checkFlags(subject, tensor, error) ||
      !checkType(subject, getView(tensor), error))
    return false;
  int64_t bytes = getByteSize(getView(tensor), StringForm::Bytes);
  if (bytes < 0) {
    reject(subject, error).append("has too many elements: ");
    return appendShape(error, tensor.shape, tensor.rank);
  }
  if (bytes == 0)
    return true;
  if (!tensor.data)
    return reject(subject, error).append("has no data");
  return checkAlignment(subject, tensor.data, error) &&
         (isOnDevice(tensor) || checkElements(subject, tensor, bytes, error));
}

/// Checks one named size against the first size of that name.
static bool checkNamedSize(const tfimp_entry &entry, const tfimp_tensor *inputs,
                           int32_t input, int32_t axis, Error &error) {
  const char *name = entry.inputs[input]->dim_names[axis];
  int64_t size = inputs[input].shape[axis];
  for (int32_t first = 0; first <= input; ++first) {
    const tfimp_tensor_info &info = *entry.inputs[first];
    for (int32_t firstAxis = 0; firstAxis < info.rank; ++firstAxis) {
      if (strcmp(info.dim_names[firstAxis], name) != 0)
        continue;
      int64_t expected = inputs[first].shape[firstAxis];
      return size == expected ||
             reject({"input", *entry.inputs[input]}, error)
                 .append("has size %" PRId64 " in dimension %d, but '%s' is "
                         "%" PRId64 " in dimension %d of input '%s'",
                         size, axis, name, expected, firstAxis, info.name);
    }
  }
  return true;
}

bool runtime::checkInputs(const tfimp_entry &entry, const tfimp_tensor *inputs,
                          bool hasDevice, Error &error) {
  for (int32_t i = 0; i < entry.input_count; ++i) {
    const tfimp_tensor_info &info = *entry.inputs[i];
    if (!checkSource({"input", info, hasDevice}, inputs[i], error))
      return false;
    for (int32_t axis = 0; axis < info.rank; ++axis)
      if (*info.dim_names[axis] &&
          !checkNamedSize(entry, inputs, i, axis, error))
        return false;
  }
  return true;
}

bool runtime::checkDestination(Subject subject, const tfimp_tensor &tensor,
                               const TensorView &value, Error &error) {
  if (!checkFlags(subject, tensor, error))
    return false;
  if (!isCallersBuffer(tensor))
    return true;
  int64_t bytes = getByteSize(value, StringForm::Bytes);
  if (bytes < 0)
    return reportOutOfMemory(error, bytes);
  if (uint64_t(bytes) > tensor.capacity) {
    reject(subject, error).append("has shape ");
    appendShape(error, value.shape, value.rank);
    return error.append(" and needs %" PRId64 " bytes, but its buffer has %zu",
                        bytes, tensor.capacity);
  }
  return bytes == 0 || checkAlignment(subject, tensor.data, error);
}

/// Fields that the caller does not know are zero, and those that this release
/// does not know must be. The first release's struct ended at `timeout_ms`.
template <typename Options>
static bool copyOptions(const Options *given, Options &options, Error &error) {
  options = {};
  if (!given)
    return true;
  constexpr size_t kSmallest = offsetof(Options, timeout_ms);
  if (given->struct_size < kSmallest)
    return error.set(
        TFIMP_INVALID_ARGUMENT,
        "the options' struct_size is %zu, but must be at least %zu",
        given->struct_size, kSmallest);
  for (size_t i = sizeof options; i < given->struct_size; ++i)
    if (reinterpret_cast<const char *>(given)[i])
      return error.set(TFIMP_INVALID_ARGUMENT,
                       "an option is newer than the model; compile it again");
  memcpy(&options, given, std::min(given->struct_size, sizeof options));
  return options.timeout_ms >= 0 ||
         error.set(TFIMP_INVALID_ARGUMENT,
                   "the timeout is %" PRId64 " ms, but must not be negative",
                   options.timeout_ms);
}

bool runtime::readOptions(const tfimp_options *given, tfimp_options &options,
                          bool hasDevice, Error &error) {
  if (!copyOptions(given, options, error))
    return false;
  if (options.threads < 0)
    return error.set(TFIMP_INVALID_ARGUMENT,
                     "the number of threads is %d, but must not be negative",
                     options.threads);
  return hasDevice || options.device == 0 ||
         error.set(TFIMP_DEVICE_ERROR,
                   "there is no device %d: the model is compiled for the CPU",
                   options.device);
}

bool runtime::readOptions(const tfimp_run_options *given,
                          tfimp_run_options &options, bool hasDevice,
                          Error &error) {
  return copyOptions(given, options, error) &&
         (hasDevice || (!options.stream && !options.other_streams) ||
          error.set(TFIMP_INVALID_ARGUMENT,
                    "a model that is compiled for the CPU takes no stream"));
}
