//===- Lowering.h - Builds the integer form of each op ----------*- C++ -*-===//
//
// The ops on floats stay in place while their integer forms are built before
// them, and are erased in the end.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_INTEGER_LOWERING_H
#define TFIMPORT_LIB_DIALECT_PRIM_INTEGER_LOWERING_H

#include "Chains.h"
#include "Widths.h"

namespace mlir::tfimp::prim {

/// Returns how many times the samples' range an encoding covers.
double getHeadroom(Width width);

class Lowering {
public:
  Lowering(ModuleOp module, const Measurements &measurements,
           const Widths &widths);

  /// Lowers `op`, which has no regions. Its operands have been visited.
  void visit(Operation *op);
  /// Gives an argument, or a result of an op that stays, another encoding.
  void retype(Value tensor, const Encoding &encoding);
  /// Tells whether `retype` has made `op`.
  bool isPlaceholder(Operation *op) const { return placeholders.contains(op); }
  /// Has an op that stays take its operand in `encoding`.
  void pass(OpOperand &operand, const Encoding &encoding);
  /// Leaves only the integer forms.
  void finish();

  /// Returns the range that the samples gave `tensor`, times `headroom`.
  Interval expect(Value tensor, double headroom);
  /// Likewise, but no more than the visited `tensor` can hold.
  Interval getRange(Value tensor, double headroom);
  /// Returns the encoding that the visited `tensor` has now, if it has one.
  std::optional<Encoding> findEncoding(Value tensor);

  /// Reports the first failure. The caller goes on as if it had none.
  void refuse(Location loc, const Twine &message);
  bool hasFailed() const { return isRefused; }

private:
  // Lowering.cpp
  Fixed get(Value tensor);
  Fixed lower(Operation *op);
  Fixed refuseOp(Operation *op);
  Fixed settle(Value tensor, const Fixed &x);
  Encoding cover(Width width, Interval range) const {
    return Encoding::cover(module->getContext(), width, range);
  }
  Encoding chooseEncoding(ValueRange tensors, Width width);
  Encoding chooseCommonEncoding(ValueRange tensors, Width width);
  Fixed encode(Value tensor, const Encoding &encoding);
  Fixed getPlain(Value tensor);
  Fixed getCentered(Value tensor);
  Integers on(const Fixed &x) { return {b, x.integers}; }

  // Elementwise.cpp
  Fixed lowerOp(UnaryOp op);
  Fixed lowerOp(BinaryOp op);
  Fixed lowerOp(ConvertOp op);
  Fixed lowerOp(RangeOp op);
  Value lowerToIntegers(CompareOp op);
  Value lowerToIntegers(ConvertOp op);
  Value lowerToIntegers(BitcastOp op);
  std::optional<Fixed> lowerWithConstant(BinaryOp op);
  std::optional<Fixed> tabulate(Value result, Chains::Link link);
  Fixed tabulateOp(Operation *op);
  Fixed add(BinaryOp op);
  Fixed multiply(Value lhs, Value rhs);
  Fixed divide(BinaryOp op);
  Fixed roundToWhole(Value tensor, std::optional<UnaryKind> kind);

  // Movement.cpp
  Fixed pick(Operation *op);
  Fixed join(Operation *op);
  Fixed lowerOp(ReshapeOp op);
  Fixed lowerOp(GatherOp op);
  Fixed lowerOp(SelectOp op);
  Fixed accumulate(Operation *op, Combiner combiner);
  Fixed narrowSums(Value result, Integers sums, double scale, Interval steps);

  // Products.cpp
  Fixed multiply(const Product &product);
  Fixed multiplyBytes(const Product &product, const Literal &weights);
  Fixed multiplyHalves(const Product &product, const Literal &weights);
  Fixed multiplyActivations(const Product &product);

  ModuleOp module;
  const Measurements &measurements;
  const Widths &widths;
  Chains chains;
  NarrowBuilder b;
  DenseMap<Value, Fixed> numbers;
  /// Integers and bools that are computed from floats, and their new values.
  SmallVector<std::pair<Value, Value>> replacements;
  /// Each stands for the integers that its operand is going to hold.
  SetVector<Operation *> placeholders;
  bool isRefused = false;
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_INTEGER_LOWERING_H
