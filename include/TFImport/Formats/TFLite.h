//===- TFLite.h - What the nodes of a TFLite model carry --------*- C++ -*-===//
//
// A builtin op is a node under TFLite's name for it, with its options as
// attributes. Control flow, variables, tables and Flex ops are TensorFlow's
// nodes. Between nodes a quantised tensor is just its integers.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_FORMATS_TFLITE_H
#define TFIMPORT_FORMATS_TFLITE_H

#include "TFImport/Formats/Graph.h"

namespace tfimport::tflite {

/// Marks a builtin op. It lists, for each input that the file gives the op,
/// whether it is there; `Node::inputs` has only those that are.
inline constexpr llvm::StringLiteral kPresentInputsAttr = "_present_inputs";

/// These have a `Quantization` for each input that is there, and each result.
inline constexpr llvm::StringLiteral kInputQuantizationAttr = "_input_scales";
inline constexpr llvm::StringLiteral kResultQuantizationAttr = "_result_scales";

/// The one custom op that is treated as a builtin one.
inline constexpr llvm::StringLiteral kDetectionOp =
    "TFLite_Detection_PostProcess";

inline bool isBuiltin(const Node &node) {
  return node.attrs.get<AttrList>(kPresentInputsAttr);
}

/// An integer `q` stands for `(q - zero point) * scale`.
struct Quantization {
  /// Returns item `index` of the attribute `name`, if that tensor has scales.
  static std::optional<Quantization> find(const Node &node,
                                          llvm::StringRef name, size_t index);
  /// Returns such an item. Its copies share their numbers.
  Attr toAttr() const;

  /// One of each, or one for each index of `axis`.
  std::vector<float> scales;
  std::vector<int64_t> zeroPoints;
  int64_t axis = 0;
};

} // namespace tfimport::tflite

#endif // TFIMPORT_FORMATS_TFLITE_H
