//===- Config.cpp - tfcompile's tf2xla.Config -----------------------------===//

#include "TFImport/Formats/Config.h"
#include "Files.h"
#include "Protobuf.h"

#include "Config.pb.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/ConvertUTF.h"

using namespace llvm;
using namespace tfimport;

static Error parse(StringRef path, StringRef contents, proto::Config &message) {
  std::string converted;
  ArrayRef<char> bytes(contents.begin(), contents.end());
  if (hasUTF16ByteOrderMark(bytes) &&
      convertUTF16ToUTF8String(bytes, converted))
    contents = converted;
  contents.consume_front("\xEF\xBB\xBF");
  std::optional<std::string> problem =
      parseText(contents, message, /*allowsUnknownFields=*/false);
  if (!problem)
    return Error::success();
  // A binary one has a fetch, whose tag is a control character.
  if (none_of(contents,
              [](char c) { return c >= 0 && c < ' ' && !isSpace(c); }))
    return makeError("'{0}' is not a tf2xla.Config: {1}", path, *problem);
  if (!message.ParseFromString(contents.str()))
    return makeError("'{0}' is neither a text nor a binary tf2xla.Config",
                     path);
  return Error::success();
}

static Config::Item readItem(const auto &message, StringRef node,
                             int64_t index) {
  Config::Item item{.tensor = node.str(), .type = {message.type()}};
  if (index != 0)
    item.tensor += ":" + std::to_string(index);
  item.name = message.name().empty() ? item.tensor : message.name();
  if (!message.has_shape())
    return item;
  item.shape = Shape{.ranked = !message.shape().unknown_rank()};
  for (const auto &dim : message.shape().dim())
    item.shape->sizes.push_back(dim.size());
  return item;
}

static Error checkItems(StringRef path, StringRef kind,
                        ArrayRef<Config::Item> items) {
  StringSet<> names, tensors;
  for (auto [index, item] : enumerate(items)) {
    auto refuse = [&](const Twine &problem) {
      return makeError("{0} {1} of '{2}' {3}", kind, index + 1, path,
                       problem.str());
    };
    auto [node, result] = StringRef(item.tensor).rsplit(':');
    if (node.empty())
      return refuse("has no node_name");
    if (result.starts_with("-"))
      return refuse("has the negative output_index " + result);
    if (!tensors.insert(item.tensor).second && kind != "fetch")
      return refuse("is for '" + item.tensor + "', as an earlier one is");
    if (!names.insert(item.name).second)
      return refuse("is called '" + item.name +
                    "', as an earlier one is; give it another name");
    if (item.shape &&
        any_of(item.shape->sizes, [](int64_t size) { return size < -1; }))
      return refuse("has a negative size other than -1");
    if (item.type.number != 0 && !item.type.get())
      return refuse("has the unsupported type " + item.type.str());
  }
  return Error::success();
}

Expected<Config> Config::read(StringRef path) {
  Expected<Bytes> file = readFile(path);
  if (!file)
    return file.takeError();
  proto::Config message;
  if (Error error = parse(path, file->data, message))
    return error;

  Config config;
  for (const auto &feed : message.feed())
    config.feeds.push_back(
        readItem(feed, feed.id().node_name(), feed.id().output_index()));
  for (const auto &fetch : message.fetch())
    config.fetches.push_back(
        readItem(fetch, fetch.id().node_name(), fetch.id().output_index()));
  for (const auto &variable : message.variable())
    config.variables.emplace_back(readItem(variable, variable.node_name(), 0))
        .isReadOnly = variable.readonly();
  if (config.fetches.empty())
    return makeError("'{0}' has no fetch; expected a tf2xla.Config with at "
                     "least one, as in: fetch {{ id {{ node_name: \"y\" } }",
                     path);
  for (auto [kind, items] : {std::pair("feed", &config.feeds),
                             {"fetch", &config.fetches},
                             {"variable", &config.variables}})
    if (Error error = checkItems(path, kind, *items))
      return error;
  return config;
}
