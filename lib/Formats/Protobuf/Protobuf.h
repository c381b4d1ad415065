//===- Protobuf.h - From protobuf files to the model in memory --*- C++ -*-===//

#ifndef TFIMPORT_LIB_FORMATS_PROTOBUF_PROTOBUF_H
#define TFIMPORT_LIB_FORMATS_PROTOBUF_PROTOBUF_H

#include "TFImport/Formats/Model.h"

#include "Messages.pb.h"

#include "llvm/Support/JSON.h"

namespace tfimport {

struct ProtobufKind {
  Format format;
  bool isText;
};

/// Tells which message `contents` holds from its start, if it is a model.
std::optional<ProtobufKind> identifyProtobuf(llvm::StringRef contents);

bool isONNX(llvm::StringRef contents);

/// Parses `file`, which holds a `kind`. Unknown fields are skipped.
llvm::Error parseProtobuf(llvm::MemoryBufferRef file, ProtobufKind kind,
                          google::protobuf::Message &message);

/// Returns where and why `contents` is malformed, if it is.
std::optional<std::string> parseText(llvm::StringRef contents,
                                     google::protobuf::Message &message,
                                     bool allowsUnknownFields);

/// Fills `message` from `value`, or reports to `path` and returns false.
bool readJSON(const llvm::json::Value &value,
              google::protobuf::Message &message, llvm::json::Path path);

/// These move the weights out of their messages.
Shape convert(const proto::Shape &shape);
Tensor convert(proto::Tensor &tensor);
Graph convert(proto::Graph &graph);

} // namespace tfimport

#endif // TFIMPORT_LIB_FORMATS_PROTOBUF_PROTOBUF_H
