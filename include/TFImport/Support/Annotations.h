//===- Annotations.h - What every stage knows of the model ------*- C++ -*-===//
//
// Names from the model travel as locations and as attributes with builtin
// values, so that they outlive the tfimp ops. The tfimp dialect verifies them,
// in VerifyAnnotations.cpp.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_SUPPORT_ANNOTATIONS_H
#define TFIMPORT_SUPPORT_ANNOTATIONS_H

#include "mlir/IR/Location.h"

#include <string>

namespace mlir::tfimp {

/// On an argument or a result of an entry point: the name that users give it.
inline constexpr StringLiteral kNameAttr = "tfimp.name";

/// On an argument, a result or a state variable: TensorFlow's name for its
/// element type, which the type loses on the way down.
inline constexpr StringLiteral kDataTypeAttr = "tfimp.dtype";

/// On an argument: a string for each dimension. Dimensions of one name are
/// equal, and the empty string names none.
inline constexpr StringLiteral kDimNamesAttr = "tfimp.dims";

/// On an argument or a result of integers: `{scale, zero_point}`. An element
/// `q` stands for `(q - zero_point) * scale`.
inline constexpr StringLiteral kQuantizationAttr = "tfimp.quantization";

/// On a function declaration: the symbol of the runtime function that it is.
inline constexpr StringLiteral kRuntimeFunctionAttr = "tfimp.runtime";

/// On a function that defines a custom op: that op, if it is not its own name.
inline constexpr StringLiteral kOpAttr = "tfimp.op";

/// On an argument of such a function: the attribute of the node that it takes,
/// and its value if the node lacks that.
inline constexpr StringLiteral kAttributeAttr = "tfimp.attribute";
inline constexpr StringLiteral kDefaultAttr = "tfimp.default";

/// On an `Identity` that nothing uses: its operand is this result of the node
/// that its location names, and `--tfimp-expose-intermediates` may return it.
inline constexpr StringLiteral kIntermediateAttr = "tfimp.intermediate";

/// On a public function: it is no entry point of the user's, but gives a new
/// instance's variables their values.
inline constexpr StringLiteral kInitializerAttr = "tfimp.initializer";

/// On a `HashTable` op: the table lasts between calls.
inline constexpr StringLiteral kKeptAttr = "tfimp.kept";

/// On a state variable: it is the counter of a random op, which is "seeded" or
/// "unseeded".
inline constexpr StringLiteral kCounterAttr = "tfimp.counter";

/// On a state variable: it starts with strings, as `{shape, bytes}`. Each is
/// its length in 8 bytes, and then its text.
inline constexpr StringLiteral kStringsAttr = "tfimp.strings";

/// On a module: the user has had the operands of its products rounded, so their
/// sums need not be exact where TensorFlow's are.
inline constexpr StringLiteral kRoundedAttr = "tfimp.rounded";

/// On a module: how its variables are saved. See docs/internals/attributes.md.
inline constexpr StringLiteral kCheckpointAttr = "tfimp.checkpoint";

/// On a stored or a state variable: it is a constant that nothing reads, and
/// that a save writes under this key.
inline constexpr StringLiteral kSavedKeyAttr = "tfimp.saved_key";

/// On such a state: the slices of it that have been compiled into the code,
/// each followed by a semicolon. All of it is the empty slice.
inline constexpr StringLiteral kUsedSlicesAttr = "tfimp.used_slices";

/// Returns the location of a node: `loc("name"("OpType"))`.
Location getNodeLoc(MLIRContext *context, StringRef name, StringRef opType);

/// Returns the name of the node at `loc`, after those of the nodes that call
/// it.
std::string getNodePath(Location loc);

/// Returns "node 'call/name' (OpType)" for the first node in `loc`, or an empty
/// string if `loc` holds no node.
std::string describeNode(Location loc);

} // namespace mlir::tfimp

#endif // TFIMPORT_SUPPORT_ANNOTATIONS_H
