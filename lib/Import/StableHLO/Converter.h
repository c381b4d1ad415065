//===- Converter.h - From a stored module to the tfimp stage ----*- C++ -*-===//

#ifndef TFIMPORT_LIB_IMPORT_STABLEHLO_CONVERTER_H
#define TFIMPORT_LIB_IMPORT_STABLEHLO_CONVERTER_H

#include "Artifact.h"
#include "Graph/Emitter.h"

namespace mlir::tfimp::stablehlo {

/// Makes a private function of each function that a module's `main` needs.
class Converter {
public:
  Converter(const Artifact &artifact, const Node &node, ImportState &state);

  /// Returns the function `name` in our dialects, or null after an error.
  func::FuncOp getFunction(StringRef name);

  /// Calls `function`, and checks the element types of the `operands`.
  FailureOr<Results> call(OpBuilder &builder, func::FuncOp function,
                          ValueRange operands);

  /// Returns a constant of `values`, which has one element if it `isScalar`.
  Value createIntegers(OpBuilder &builder, ArrayRef<int64_t> values,
                       bool isScalar);

private:
  /// Converts one stored op.
  friend struct Conversion;

  InFlightDiagnostic emitError();
  LogicalResult countNodes(size_t count);
  Type convertTensorType(Type type);
  /// A tuple becomes its elements, and a token nothing.
  FailureOr<SmallVector<Type>> convertTypes(TypeRange types);
  LogicalResult bind(ValueRange stored, ValueRange converted);
  FailureOr<Results> lookup(ValueRange stored);

  /// Converts the ops of `region`, and returns what it gives.
  FailureOr<Results> convertRegion(OpBuilder &builder, Region &region,
                                   ValueRange arguments);

  const Artifact &artifact;
  const Node &node;
  ImportState &state;
  MLIRContext *context;
  /// Where the op that is being converted is.
  Location loc;

  struct Function {
    /// It is null while the function is being converted.
    func::FuncOp op;
    /// How deeply its calls and regions nest.
    unsigned height = 0;
  };
  llvm::StringMap<Function> functions;
  /// The calls and regions around the current op, and the most there have been.
  unsigned depth = 0, deepest = 0;
  /// For the current function.
  DenseMap<Value, Results> values;
  DenseMap<Attribute, ElementsAttr> constants;
};

/// The conversion of one stored op. Its functions return the new results.
struct Conversion {
  FailureOr<Results> convert();

  InFlightDiagnostic emitError() { return converter.emitError(); }

  /// Creates and verifies `hlo.name`. It gets those of `stored`, the attributes
  /// in the file, that it has, and `own`, which are ours.
  FailureOr<Results> create(StringRef name, ValueRange inputs,
                            TypeRange outputs, DictionaryAttr stored,
                            ArrayRef<NamedAttribute> own = {});
  /// Creates the op of the tfimp dialect that TensorFlow calls `name`.
  Value createMirrored(StringRef name, ArrayRef<Value> inputs,
                       tfimport::AttrMap attrs = {});
  Value createZeros(Type type, Value shape = {});

  LogicalResult addRegions(OperationState &state);
  FailureOr<Results> convertCall(StringRef callee);
  FailureOr<Results> convertConstant();
  FailureOr<Results> convertControlFlow(StringRef opName);
  FailureOr<Results> convertTupleElement();
  FailureOr<Results> convertCollective();
  FailureOr<Results> convertRandom();

  // These are in CustomCalls.cpp.
  FailureOr<Results> convertCustomCall();
  FailureOr<Results> convertComposite();
  FailureOr<Results> convertTopK(DictionaryAttr attributes);
  FailureOr<Results> convertApproxTopK(bool isDynamic);
  FailureOr<Results> convertRoutine(StringRef target, ValueRange shapes);

  Converter &converter;
  OpBuilder &builder;
  Operation *op;
  Results operands;
  SmallVector<Type> types;
};

/// Fails if `value` is null.
inline FailureOr<Results> asResults(Value value) {
  if (!value)
    return failure();
  return Results{value};
}

/// Whether `op` only tells how to spread a module over devices.
bool isShardingHint(Operation *op);

bool isKnownCustomCall(StringRef target);

} // namespace mlir::tfimp::stablehlo

#endif // TFIMPORT_LIB_IMPORT_STABLEHLO_CONVERTER_H
