//===- Run.cpp - Runs a compiled model on files ---------------------------===//

#include "TFImport/Runner/Run.h"
#include "Files.h"
#include "Profile.h"
#include "TFImport/Runner/Npz.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>

using namespace tfimport;
using namespace tfimport::runner;

static constexpr int32_t kProfiledCalls = 10;

using Ports = std::span<const tfimp_tensor_info *const>;

//===----------------------------------------------------------------------===//
// Names
//===----------------------------------------------------------------------===//

template <typename Range>
static std::string listNames(const Range &items) {
  constexpr size_t maxListed = 20;
  std::string list;
  for (const auto *item :
       std::span(items).first(std::min(items.size(), maxListed)))
    list += (list.empty() ? "'" : ", '") + std::string(item->name) + "'";
  if (items.size() > maxListed)
    list += " and " + std::to_string(items.size() - maxListed) + " more";
  return list.empty() ? "none" : list;
}

/// `x` and `x:0` are one tensor, unless the model has both.
static std::optional<size_t> findPort(Ports ports, const std::string &name) {
  std::string alias =
      name.ends_with(":0") ? name.substr(0, name.size() - 2) : name + ":0";
  for (const std::string &candidate : {name, alias})
    for (size_t index = 0; index < ports.size(); ++index)
      if (candidate == ports[index]->name)
        return index;
  return std::nullopt;
}

namespace {

/// An `--input` or an `--output`.
struct Binding {
  size_t port;
  std::string path;
};

} // namespace

/// Splits `NAME[=PATH]`. Both parts may hold `=`: the longest name wins.
static Failure bind(const std::string &kind, Ports ports,
                    const std::string &text, Binding &binding) {
  for (size_t end = text.size(); end != text.npos && end > 0;
       end = text.rfind('=', end - 1)) {
    if (std::optional<size_t> port = findPort(ports, text.substr(0, end))) {
      binding = {*port, text.substr(std::min(end + 1, text.size()))};
      return {};
    }
  }
  return "the model has no " + kind + " '" + text.substr(0, text.rfind('=')) +
         "'; its " + kind + "s are: " + listNames(ports);
}

static Failure findEntry(const tfimp_model &model, const RunOptions &options,
                         const tfimp_entry *&entry) {
  std::span entries(model.entries, model.entry_count);
  if (options.signature)
    entry = tfimp_find_entry(&model, options.signature->c_str());
  else if (entries.size() == 1)
    entry = entries.front();
  else
    entry = tfimp_find_entry(&model, "serving_default");
  if (entry)
    return {};
  return (options.signature
              ? "the model has no entry point '" + *options.signature + "'"
              : "choose an entry point with --signature") +
         "; its entry points are: " + listNames(entries);
}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

namespace {

struct Input {
  Array array;
  std::vector<tfimp_string> strings;

  tfimp_tensor getTensor() {
    strings.clear();
    for (const std::string &text : array.strings)
      strings.push_back({text.data(), text.size()});
    const void *data = array.bytes.data();
    return tfimp_input(array.type == DataType::String ? strings.data() : data,
                       int32_t(array.type), array.shape.size(),
                       array.shape.data());
  }
};

} // namespace

/// Reads the array of an archive that bears the input's name, or its only one.
static Failure readMember(const tfimp_tensor_info &info,
                          std::string_view archive, Array &array) {
  std::vector<NpzMember> members;
  if (Failure failure = listNpz(archive, members))
    return failure;
  const tfimp_tensor_info *port = &info;
  std::vector<const NpzMember *> others;
  for (const NpzMember &member : members) {
    if (members.size() == 1 || findPort({&port, 1}, member.name))
      return member.read(array);
    others.push_back(&member);
  }
  return "it has no array of that name; its arrays are: " + listNames(others);
}

static Failure readArray(const tfimp_tensor_info &info, const std::string &path,
                         Array &array) {
  if (path.starts_with('@')) {
    // One string is also a batch of one.
    array = {DataType::String, std::vector<int64_t>(info.rank, 1)};
    return readFile(path.substr(1), array.strings.emplace_back());
  }
  std::string contents;
  if (Failure failure = readFile(path, contents))
    return failure;
  return isNpz(contents) ? readMember(info, contents, array)
                         : parseNpy(contents, array);
}

/// Feeds each array of an archive to the input of its name, if that is among
/// the `missing`.
static Failure readArchive(Ports ports, const std::string &path,
                           std::span<const tfimp_tensor_info *> missing,
                           std::vector<Input> &inputs) {
  std::string contents;
  std::vector<NpzMember> members;
  if (Failure failure = readFile(path, contents))
    return failure;
  if (Failure failure = listNpz(contents, members))
    return failure;
  for (const NpzMember &member : members) {
    std::optional<size_t> port = findPort(ports, member.name);
    if (port && std::exchange(missing[*port], nullptr))
      if (Failure failure = member.read(inputs[*port].array))
        return "array '" + member.name + "': " + *failure;
  }
  return {};
}

static Failure readInputs(Ports ports, const RunOptions &options,
                          std::vector<Input> &inputs) {
  inputs.resize(ports.size());
  std::vector missing(ports.begin(), ports.end());
  std::vector<std::string> archives;
  for (const std::string &text : options.inputs) {
    Binding binding;
    if (Failure failure = bind("input", ports, text, binding)) {
      if (!text.ends_with(".npz") || text.find('=') < text.find('/'))
        return failure;
      archives.push_back(text);
      continue;
    }
    const tfimp_tensor_info &info = *ports[binding.port];
    std::string subject = "input '" + std::string(info.name) + "'";
    if (!std::exchange(missing[binding.port], nullptr))
      return subject + " is given twice";
    if (binding.path.empty())
      return subject + " needs a file: --input NAME=FILE.npy";
    if (Failure failure =
            readArray(info, binding.path, inputs[binding.port].array))
      return subject + ": cannot read '" + binding.path + "': " + *failure;
  }
  for (const std::string &path : archives)
    if (Failure failure = readArchive(ports, path, missing, inputs))
      return "cannot read '" + path + "': " + *failure;
  for (size_t port = 0; port < ports.size(); ++port)
    if (ports[port]->dtype == TFIMP_BFLOAT16 &&
        inputs[port].array.type == DataType::Float32)
      roundToBFloat16(inputs[port].array);
  std::erase(missing, nullptr);
  if (!missing.empty())
    return "these inputs need an --input NAME=FILE.npy: " + listNames(missing);
  return {};
}

//===----------------------------------------------------------------------===//
// Outputs and times
//===----------------------------------------------------------------------===//

static Failure bindOutputs(Ports ports, const RunOptions &options,
                           std::vector<Binding> &bindings) {
  for (const std::string &text : options.outputs)
    if (Failure failure = bind("output", ports, text, bindings.emplace_back()))
      return failure;
  for (size_t port = 0; options.outputs.empty() && port < ports.size(); ++port)
    bindings.push_back({port});
  return {};
}

/// Fails unless the file `path` can hold all of `output`.
static Failure checkOutput(const tfimp_tensor &output,
                           const std::string &path) {
  bool isText = output.dtype == TFIMP_STRING;
  if (path.starts_with('@') && !(isText && tfimp_element_count(&output) == 1))
    return "only a single string can be written as a file's bytes";
  if (isText && !path.empty() && !path.starts_with('@'))
    return checkFitsNpy(Array::copy(output));
  return {};
}

static Failure writeOutput(const char *name, const tfimp_tensor &output,
                           const std::string &path) {
  Array array = Array::copy(output);
  if (path.starts_with('@'))
    return writeBytes(path.substr(1), array.strings.front());
  if (!path.empty())
    return writeNpy(path, std::move(array));
  printf("%s: ", name);
  print(array, stdout);
  return {};
}

static Failure writeOutputs(Ports ports, std::span<const Binding> bindings,
                            std::span<const tfimp_tensor> outputs) {
  auto explain = [&](const Binding &binding, const std::string &failure) {
    return "output '" + std::string(ports[binding.port]->name) +
           "': cannot write '" + binding.path + "': " + failure;
  };
  // No file is replaced unless all of them can hold their outputs.
  for (const Binding &binding : bindings)
    if (Failure failure = checkOutput(outputs[binding.port], binding.path))
      return explain(binding, *failure);
  for (const Binding &binding : bindings)
    if (Failure failure = writeOutput(ports[binding.port]->name,
                                      outputs[binding.port], binding.path))
      return explain(binding, *failure);
  return {};
}

template <typename Call>
static Failure timeCalls(int32_t count, Call call, std::string &figures) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  for (int32_t i = 0; i < count; ++i) {
    Clock::time_point start = Clock::now();
    if (Failure failure = call())
      return failure;
    times.push_back(
        std::chrono::duration<double, std::milli>(Clock::now() - start)
            .count());
  }
  std::ranges::sort(times);
  double median = (times[(count - 1) / 2] + times[count / 2]) / 2;
  figures = "\"calls\": " + std::to_string(count) +
            ", \"median_ms\": " + std::to_string(median) +
            ", \"min_ms\": " + std::to_string(times.front()) +
            ", \"max_ms\": " + std::to_string(times.back());
  return {};
}

Failure runner::run(const RunOptions &options) {
  const tfimp_model *model;
  if (Failure failure = loadModel(options.library, model))
    return "cannot load '" + options.library + "': " + *failure;
  const tfimp_entry *entry;
  if (Failure failure = findEntry(*model, options, entry))
    return failure;
  Ports outputPorts(entry->outputs, entry->output_count);
  std::vector<Binding> bindings;
  if (Failure failure = bindOutputs(outputPorts, options, bindings))
    return failure;
  std::vector<Input> arrays;
  if (Failure failure =
          readInputs(Ports(entry->inputs, entry->input_count), options, arrays))
    return failure;

  std::vector<tfimp_tensor> inputs, outputs(outputPorts.size());
  for (Input &array : arrays)
    inputs.push_back(array.getTensor());
  tfimp_options instanceOptions = {.struct_size = sizeof instanceOptions,
                                   .threads = options.threads,
                                   .seed = options.seed,
                                   .memory_limit = options.memoryLimit};
  std::unique_ptr<tfimp_instance, void (*)(tfimp_instance *)> instance(
      tfimp_create(model, &instanceOptions), tfimp_destroy);
  tfimp_run_options runOptions = {sizeof runOptions};
  auto call = [&]() -> Failure {
    if (tfimp_run(instance.get(), entry, inputs.data(), inputs.size(),
                  outputs.data(), outputs.size(), &runOptions) != TFIMP_OK)
      return tfimp_error(instance.get());
    return {};
  };

  // The results are those of the first call, which sees the stored state.
  if (Failure failure = call())
    return failure;
  if (Failure failure = writeOutputs(outputPorts, bindings, outputs))
    return failure;
  if (!options.repeat && !options.profile)
    return {};

  Profile profile(*model);
  auto timedCall = [&] {
    if (options.profile)
      profile.startCall(runOptions);
    return call();
  };
  std::string figures;
  if (Failure failure = timeCalls(
          options.repeat ? options.repeat : kProfiledCalls, timedCall, figures))
    return failure;
  if (options.profile)
    figures += ", " + profile.print(options.threads, stdout);
  printf("{%s}\n", figures.c_str());
  return {};
}
