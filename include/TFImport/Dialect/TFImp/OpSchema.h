//===- OpSchema.h - How a node maps onto an op ------------------*- C++ -*-===//
//
// tfimp-tblgen generates a schema from each op's ODS record. The importer, the
// verifier and shape inference read it, and so need no code for single ops.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_DIALECT_TFIMP_OPSCHEMA_H
#define TFIMPORT_DIALECT_TFIMP_OPSCHEMA_H

#include "mlir/IR/Operation.h"
#include "mlir/Support/LLVM.h"

namespace mlir::tfimp {

/// An operand or a result, which may be a list of tensors.
struct TensorSchema {
  enum class Kind {
    Single,
    /// As many tensors as `countAttr` says, of one element type.
    List,
    /// A tensor for each element type in `typeAttr`.
    TypeList,
  };

  StringRef name;
  Kind kind;
  /// The node's attribute that holds the element type; empty if it is fixed.
  StringRef typeAttr;
  /// The name of the fixed type, or of the default of `typeAttr`; may be empty.
  StringRef defaultType;
  StringRef countAttr;
  int minRank;
  /// Negative if there is no limit.
  int maxRank;
  /// False if only the elements matter, and not their shape.
  bool readsShape;
};

/// What a node's attribute holds, and so which MLIR attribute it becomes.
enum class AttrKind {
  Int,      // IntegerAttr of i64
  Float,    // FloatAttr of f32
  Bool,     // BoolAttr
  String,   // StringAttr
  Type,     // TypeAttr
  Shape,    // PartialShapeAttr
  Tensor,   // ElementsAttr
  Function, // FlatSymbolRefAttr
  Ints,     // DenseI64ArrayAttr
  Floats,   // DenseF32ArrayAttr
  Strings,  // ArrayAttr of StringAttr
  Types,    // ArrayAttr of TypeAttr
  Shapes,   // ArrayAttr of PartialShapeAttr
};

struct AttrSchema {
  StringRef name;
  AttrKind kind;
  bool required;
};

/// The most that an op does besides computing its results.
enum class Effects { None, Reads, Any };

struct OpSchema {
  /// TensorFlow's name for the op.
  StringRef name;
  ArrayRef<TensorSchema> operands;
  ArrayRef<TensorSchema> results;
  ArrayRef<AttrSchema> attributes;
  /// False if the op is verified, but cannot be compiled.
  bool executable;
  Effects effects;
};

/// Returns the schema of `op`, or null if it mirrors no TensorFlow op.
const OpSchema *getSchema(Operation *op);

using TensorVisitor = function_ref<LogicalResult(const TensorSchema &, Value)>;

/// Calls `visit` on each operand of `op` with its schema, until that fails.
LogicalResult visitOperands(Operation *op, const OpSchema &schema,
                            TensorVisitor visit);

/// Calls `visit` on each result of `op` with its schema, until that fails.
LogicalResult visitResults(Operation *op, const OpSchema &schema,
                           TensorVisitor visit);

} // namespace mlir::tfimp

#endif // TFIMPORT_DIALECT_TFIMP_OPSCHEMA_H
