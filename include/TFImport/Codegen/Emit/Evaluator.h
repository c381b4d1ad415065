//===- Evaluator.h - The elements of a kernel's tensors ---------*- C++ -*-===//

#ifndef TFIMPORT_CODEGEN_EMIT_EVALUATOR_H
#define TFIMPORT_CODEGEN_EMIT_EVALUATOR_H

#include "TFImport/Codegen/Analysis/KernelBody.h"
#include "TFImport/Codegen/Emit/LaneBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tfimp {

/// The place of an element in a tensor.
struct Position {
  Indices indices;
  /// If set, `indices` refer to a reshape of the tensor to these sizes.
  std::optional<Indices> sizes;
};

/// Where an element is stored. It is padding instead, unless all conditions
/// hold.
struct Source {
  Value buffer;
  Index offset;
  Values conditions;
  /// Null if there are no conditions.
  TypedAttr padding;
};

/// Emits the code for the element of a tensor at a position, by following the
/// ops that define the tensor back to the kernel's buffers. No tensor in
/// between is ever stored.
class Evaluator {
public:
  /// `body` must have been verified.
  Evaluator(LaneBuilder &builder, const KernelBody &body);

  /// Tells whether the kernel has ops that cannot run on several lanes.
  bool needsScalars() const { return scalarOp; }
  /// Says which, for a remark.
  std::string explainScalars() const;
  /// Returns about how many instructions an element of the kernel takes.
  int64_t getCost() const { return cost; }

  /// Returns the part of that which is in the body of `op`.
  static int64_t estimateCost(Operation *op);

  const Indices &getSizes(Value tensor) const { return sizes.at(tensor); }
  Indices getLoopSizes(linalg::GenericOp op) const;
  /// Returns the flat buffer of a tensor that is stored, or else null.
  Value getBuffer(Value tensor) const { return buffers.lookup(tensor); }

  /// Keeps the tiles of a stage, from the one numbered `firstTile` on, in
  /// `buffer`. `finish` then stores them there, and reads find them.
  void keepStage(kernel::StageOp stage, Value buffer, const Index &firstTile);
  /// Does the same for the last `numRows` rows of an image.
  void keepStageInRing(kernel::StageOp stage, Value buffer, int64_t numRows);

  /// Returns the indices of `position` in the tensor's own shape.
  Indices resolve(Value tensor, const Position &position);
  Index getOffset(Value tensor, const Position &position);

  Value read(Value tensor, const Position &position);
  /// Returns what `operand` of a structured op gives at an iteration.
  Value read(OpOperand &operand, ArrayRef<Index> loops);
  /// Returns the indices of `operand` at an iteration.
  Indices getIndices(OpOperand &operand, ArrayRef<Index> loops);
  /// Returns the iteration, with 0 for reduction loops, that makes an element.
  Indices getIteration(OpResult tensor, ArrayRef<Index> indices);

  /// Finds an element of a stored tensor, through views and simple pads.
  std::optional<Source> findSource(Value tensor, const Position &position);
  /// Makes `element` the value of `tensor`, wherever that is read.
  void give(Value tensor, Value element) { given[tensor] = element; }
  /// Reads `tensor` as if its only element of `source` were `element`.
  Value readGiven(Value tensor, const Position &position, Value source,
                  Value element);
  /// Returns where the op of `use` reads it, for its own element at `position`.
  /// That op is a reshape, a view, a stage or elementwise.
  Position trace(OpOperand &use, const Position &position);

  /// Runs one iteration of a reduction.
  Values accumulate(linalg::GenericOp op, ArrayRef<Index> loops,
                    ValueRange accumulators);
  /// Returns whether `index` along `axis` of a pad falls on its source. Each
  /// element of the axis takes `scale` indices.
  Value isInsidePad(tensor::PadOp op, unsigned axis, const Index &index,
                    const Index &scale = 1);
  /// Returns the sizes of a pad, with its last padded axis and those after it
  /// joined if possible. A position in these sizes needs no division.
  Indices getJoinedSizes(tensor::PadOp op);

  /// Stores an element of the kernel's result.
  void write(Value element, const Position &position);
  /// Does the same for `stored`, which is that or a stage.
  void write(Value stored, Value element, const Position &position);
  /// Loads what has been stored in the kernel's result.
  Value readBack(const Position &position);
  /// Computes and stores the element of the result or the stage that follows
  /// from one of `reduced`. `position` must have sizes.
  void finish(Value reduced, Value element, const Position &position);
  /// Does the same for a sum that lacks its initial value.
  void finishSum(OpResult reduced, Value sum, const Position &position);
  /// Returns such a sum with that value.
  Value addInitial(OpResult reduced, Value sum, const Position &position);

  const KernelBody &body;
  const Value result;

protected:
  /// The flat buffer of the result.
  Value output;

private:
  /// A scalar of a body: a value, or an integer that is still symbolic.
  struct Element {
    Value value;
    std::optional<Index> index;
  };
  /// One run of a body.
  struct Scope {
    ArrayRef<Index> loops;
    /// Whether products and sums may be fused.
    bool isAccumulating = false;
    DenseMap<Value, Element> elements{0};
  };

  /// Gives the stored inputs of `op` the sizes of its loops, which are equal to
  /// their own, so that divisions by the one cancel products with the other.
  void shareLoopSizes(linalg::GenericOp op);

  Element evaluate(Value tensor, const Position &position);
  Element evaluateUncached(OpResult tensor, const Position &position);
  Element evaluateOperand(OpOperand &operand, ArrayRef<Index> loops);
  Element evaluateGeneric(OpResult tensor, const Position &position);
  Position getPosition(tensor::ExtractOp op, const Scope &scope);
  Value evaluatePad(tensor::PadOp op, const Position &position);
  Position getPosition(kernel::UnpackOp op, const Position &position);
  Value evaluateList(tensor::FromElementsOp op, const Index &offset);

  void run(Operation &op, Scope &scope);
  void run(Block &body, Scope &scope);
  Values runAndYield(Block &body, Scope &scope);
  std::optional<Index> runOnIndices(Operation *op, Scope &scope);
  Values runOnValues(Operation *op, Scope &scope);
  Element lookUp(Value value, const Scope &scope);
  Index toIndex(const Element &element);
  Value toValue(const Element &element, Type type);

  LaneBuilder &b;
  DenseMap<Value, Indices> sizes;
  DenseMap<Value, Value> buffers;
  DenseMap<Value, Index> stageStarts;
  DenseMap<Value, int64_t> ringSizes;
  Operation *scalarOp = nullptr;
  int64_t cost = 2;

  DenseMap<Value, Value> given;
  /// The elements already emitted, by tensor, mask, lanes and position.
  using Key =
      std::tuple<void *, void *, int64_t, Indices, std::optional<Indices>>;
  std::map<Key, std::pair<Element, Block *>> emitted;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_EMIT_EVALUATOR_H
