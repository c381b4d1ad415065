//===- File.h - Checked access to a TFLite file -----------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_FORMATS_TFLITE_FILE_H
#define TFIMPORT_LIB_FORMATS_TFLITE_FILE_H

#include "Files.h"
#include "TFImport/Formats/TFLite.h"

#include "Schema_generated.h"

#include "llvm/ADT/DenseMap.h"

namespace tfimport::tflite {

/// A vector or a string that a table leaves out is empty.
template <typename T>
size_t countOf(const flatbuffers::Vector<T> *vector) {
  return vector ? vector->size() : 0;
}
inline llvm::ArrayRef<int32_t> view(const flatbuffers::Vector<int32_t> *list) {
  return list ? llvm::ArrayRef(list->data(), list->size())
              : llvm::ArrayRef<int32_t>();
}
inline llvm::StringRef view(const flatbuffers::String *text) {
  return text ? llvm::StringRef(text->c_str(), text->size()) : "";
}

/// What the file says of a tensor, apart from its elements.
struct TensorInfo {
  const schema::Tensor *table = nullptr;
  llvm::StringRef name;
  TypeCode type;
  /// The second has -1 for the sizes that may change.
  Shape shape, openShape;
  /// Empty unless the tensor is quantised.
  Attr quantization;
  size_t scaleCount = 0;
  /// The first scale and zero point, or 0.
  float scale = 0;
  int64_t zeroPoint = 0;
};

/// A flatbuffer that has been verified. That covers its offsets, but not the
/// indices by which its tables refer to each other.
class File {
public:
  static llvm::Expected<File> open(llvm::StringRef contents);

  const schema::Model &getModel() const { return *model; }
  llvm::Expected<const schema::Subgraph *> getSubgraph(int64_t index) const;
  llvm::Expected<const schema::OperatorCode *>
  getCode(const schema::Operator &op) const;

  llvm::Expected<TensorInfo> describe(const schema::Tensor &tensor);
  /// Returns null if the file holds no elements for `tensor`.
  llvm::Expected<TensorRef> readElements(const TensorInfo &tensor);
  llvm::Expected<llvm::StringRef> readCustomOptions(const schema::Operator &op);

  /// Counts `bytes` of memory against a limit that grows with the file. Tables
  /// may be shared, so a small file could otherwise describe a vast model.
  llvm::Error spend(uint64_t bytes);

private:
  File(llvm::StringRef contents, const schema::Model *model);

  llvm::Expected<llvm::StringRef> getRange(uint64_t offset,
                                           uint64_t size) const;
  llvm::Expected<Bytes> readBuffer(uint32_t index);
  llvm::Error readQuantization(TensorInfo &tensor);

  llvm::StringRef contents;
  const schema::Model *model;
  uint64_t budget;
  /// Tensors that share a buffer also share its copy.
  llvm::DenseMap<uint64_t, Bytes> buffers;
};

inline schema::Builtin getBuiltin(const schema::OperatorCode &code) {
  return std::max(code.code(), schema::Builtin(code.short_code()));
}

llvm::Expected<TypeCode> convertType(schema::TensorType type);

/// Returns the dense elements, each of `width` bytes, of a tensor of `shape`
/// that `sparsity` describes. `values` are those that the file stores.
llvm::Expected<std::string> densify(const schema::Sparsity &sparsity,
                                    const Shape &shape, size_t width,
                                    llvm::StringRef values, File &file);

/// Gives `node` the options of the builtin `op` as attributes.
llvm::Error readBuiltinOptions(const schema::Operator &op, Node &node,
                               File &file);

/// Gives `node` the op and the attributes of the custom op `name`. For a Flex
/// op they are those of the TensorFlow node in `options`.
llvm::Error readCustomOp(llvm::StringRef name, llvm::StringRef options,
                         Node &node, File &file);

} // namespace tfimport::tflite

#endif // TFIMPORT_LIB_FORMATS_TFLITE_FILE_H
