//===- Parser.cpp - Recognises and parses protobuf files ------------------===//

#include "Files.h"
#include "Protobuf.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <google/protobuf/empty.pb.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/wire_format_lite.h>

using namespace llvm;
using namespace tfimport;
namespace pb = google::protobuf;

/// Protobuf's limit on the size of a message.
constexpr size_t kMaxSize = std::numeric_limits<int>::max();

namespace {
struct FirstError : pb::io::ErrorCollector {
  void AddError(int line, int column, const std::string &message) override {
    if (text.empty())
      text =
          formatv("line {0}, column {1}: {2}", line + 1, column + 1, message);
  }

  std::string text;
};

/// Text may expand an `Any`, under the name that TensorFlow gives its type.
struct TypeFinder : pb::TextFormat::Finder {
  const pb::Descriptor *FindAnyType(const pb::Message &, const std::string &,
                                    const std::string &name) const override {
    return name == "tensorflow.AssetFileDef" ? proto::Asset::descriptor()
                                             : pb::Empty::descriptor();
  }
};
} // namespace

/// Returns as much as there is of the first submessage or string `field`, so
/// that a truncated file is still recognised.
static StringRef peekField(StringRef message, int field) {
  using Wire = pb::internal::WireFormatLite;
  pb::io::CodedInputStream stream(message.bytes_begin(),
                                  std::min(message.size(), kMaxSize));
  while (uint32_t tag = stream.ReadTag()) {
    uint32_t size;
    if (tag == Wire::MakeTag(field, Wire::WIRETYPE_LENGTH_DELIMITED))
      return stream.ReadVarint32(&size)
                 ? message.substr(stream.CurrentPosition(), size)
                 : StringRef();
    if (!Wire::SkipField(&stream, tag))
      break;
  }
  return {};
}

static bool isBinaryGraph(StringRef message) {
  StringRef node = peekField(message, proto::Graph::kNodeFieldNumber);
  StringRef op = peekField(node, proto::Node::kOpFieldNumber);
  return !op.empty() && all_of(op, isPrint);
}

bool tfimport::isONNX(StringRef contents) {
  constexpr int graphField = 7, nodeField = 1, opField = 4;
  StringRef node = peekField(peekField(contents, graphField), nodeField);
  StringRef op = peekField(node, opField);
  return !op.empty() && all_of(op, isPrint);
}

static std::optional<Format> identifyBinary(StringRef contents) {
  if (isBinaryGraph(contents))
    return Format::GraphDef;
  constexpr int graphField = proto::MetaGraph::kGraphDefFieldNumber;
  if (isBinaryGraph(peekField(contents, graphField)))
    return Format::MetaGraph;
  StringRef metaGraph =
      peekField(contents, proto::SavedModel::kMetaGraphsFieldNumber);
  if (isBinaryGraph(peekField(metaGraph, graphField)))
    return Format::SavedModel;
  return std::nullopt;
}

static std::optional<Format> identifyText(StringRef contents) {
  pb::io::ArrayInputStream stream(contents.data(),
                                  std::min(contents.size(), kMaxSize));
  FirstError error;
  pb::io::Tokenizer tokens(&stream, &error);
  tokens.set_comment_style(pb::io::Tokenizer::SH_COMMENT_STYLE);
  while (tokens.Next() && error.text.empty()) {
    auto format = StringSwitch<std::optional<Format>>(tokens.current().text)
                      .Cases({"node", "library"}, Format::GraphDef)
                      .Cases({"meta_info_def", "graph_def"}, Format::MetaGraph)
                      .Case("meta_graphs", Format::SavedModel)
                      .Default(std::nullopt);
    if (format)
      return format;
  }
  return std::nullopt;
}

std::optional<ProtobufKind> tfimport::identifyProtobuf(StringRef contents) {
  if (std::optional<Format> format = identifyBinary(contents))
    return ProtobufKind{*format, /*isText=*/false};
  if (std::optional<Format> format = identifyText(contents))
    return ProtobufKind{*format, /*isText=*/true};
  return std::nullopt;
}

std::optional<std::string> tfimport::parseText(StringRef contents,
                                               pb::Message &message,
                                               bool allowsUnknownFields) {
  constexpr int maxNesting = 100;
  FirstError error;
  TypeFinder finder;
  pb::TextFormat::Parser parser;
  parser.SetFinder(&finder);
  parser.RecordErrorsTo(&error);
  parser.AllowUnknownField(allowsUnknownFields);
  parser.AllowUnknownExtension(allowsUnknownFields);
  parser.SetRecursionLimit(maxNesting);
  pb::io::ArrayInputStream stream(contents.data(), contents.size());
  if (parser.Parse(&stream, &message))
    return std::nullopt;
  return error.text;
}

Error tfimport::parseProtobuf(MemoryBufferRef file, ProtobufKind kind,
                              pb::Message &message) {
  StringRef contents = file.getBuffer();
  StringRef path = file.getBufferIdentifier();
  if (contents.size() > kMaxSize)
    return makeError("'{0}' is larger than the 2 GB that protobuf allows; "
                     "keep the weights in a checkpoint or a SavedModel",
                     path);
  if (!kind.isText) {
    if (message.ParseFromArray(contents.data(), contents.size()))
      return Error::success();
    return makeError("'{0}' starts like a binary {1}, but is truncated or "
                     "corrupt",
                     path, getFormatName(kind.format));
  }

  std::optional<std::string> problem =
      parseText(contents, message, /*allowsUnknownFields=*/true);
  if (!problem)
    return Error::success();
  return makeError("'{0}' starts like a text {1}, but is truncated or "
                   "malformed at {2}",
                   path, getFormatName(kind.format), *problem);
}
