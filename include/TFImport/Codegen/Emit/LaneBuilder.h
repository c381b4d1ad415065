//===- LaneBuilder.h - Loops, branches and memory access --------*- C++ -*-===//

#ifndef TFIMPORT_CODEGEN_EMIT_LANEBUILDER_H
#define TFIMPORT_CODEGEN_EMIT_LANEBUILDER_H

#include "TFImport/Codegen/Emit/Index.h"

namespace mlir::tfimp {

using Values = SmallVector<Value>;

/// Builds code that runs on the lanes of a vector, as a GPU would run threads.
/// A value is a vector, or a scalar if it is the same in all lanes. Lanes that
/// a mask turns off touch no memory, and at least one lane is always on.
class LaneBuilder : public IndexBuilder {
public:
  explicit LaneBuilder(Location loc) : IndexBuilder(loc, loc.getContext()) {}

  /// Sets the number of lanes and their mask, for as long as it lives.
  class LaneScope {
  public:
    LaneScope(LaneBuilder &builder, int64_t lanes, Value mask = {})
        : builder(builder), lanes(std::exchange(builder.numLanes, lanes)),
          mask(std::exchange(builder.mask, mask)) {}
    LaneScope(const LaneScope &) = delete;
    ~LaneScope() {
      builder.numLanes = lanes;
      builder.mask = mask;
    }

  private:
    LaneBuilder &builder;
    int64_t lanes;
    Value mask;
  };

  using IndexBuilder::isVisible;
  /// Returns null if all lanes are on.
  Value getMask() const { return mask; }
  /// Returns `value` in the lanes that are on, and `otherwise` in the rest.
  Value whereOn(Value value, Value otherwise);
  Value getZero(Type type);
  /// Adds floats or integers.
  Value add(Value lhs, Value rhs);
  /// Return the neutral element of a reduction's combiner, and a copy of it.
  Value getNeutral(Operation *combiner);
  Value combine(Operation *combiner, Value lhs, Value rhs);
  /// Returns the scalar that `join` makes of all the lanes of `vector`.
  Value joinLanes(Value vector, function_ref<Value(Value, Value)> join);
  /// Returns an `f32`, in each lane.
  Value getF32(float value);

  //===--------------------------------------------------------------------===//
  // Control flow. Loops carry values that have their final types from the
  // start.
  //===--------------------------------------------------------------------===//

  using LoopBody = function_ref<Values(const Index &, ValueRange)>;

  /// Loops over `[0, count)`.
  Values repeat(const Index &count, ValueRange carried, LoopBody body);
  void repeat(const Index &count, function_ref<void(const Index &)> body);

  /// Does the same, with no loop if `count` is a small constant.
  static constexpr int64_t kMaxUnrolledSteps = 4;
  Values repeatUnrolled(const Index &count, ValueRange carried, LoopBody body);

  /// Loops over `[0, count)` with `lanes` lanes, masking the last vector.
  Values repeatVectors(const Index &count, int64_t lanes, ValueRange carried,
                       LoopBody body);
  void repeatVectors(const Index &count, int64_t lanes,
                     function_ref<void(const Index &)> body);

  /// Gives each lane the values of the branch that its `condition` picks.
  Values choose(Value condition, function_ref<Values()> ifTrue,
                function_ref<Values()> ifFalse);
  void when(Value condition, function_ref<void()> body);
  /// Emits `body` with no tests of `conditions`, which are known to hold.
  Values assume(ArrayRef<Value> conditions, function_ref<Values()> body);

  //===--------------------------------------------------------------------===//
  // Memory, as flat buffers
  //===--------------------------------------------------------------------===//

  /// Returns the flat buffer of a memref that has `count` elements.
  Value flatten(Value memref, const Index &count);
  Value load(Value buffer, const Index &offset, Type type);
  void store(Value value, Value buffer, const Index &offset);

protected:
  /// The bytes that every buffer is aligned to, if accesses are to say so.
  llvm::MaybeAlign bufferAlignment;

private:
  Values branch(Value condition, function_ref<Values()> ifTrue,
                function_ref<Values()> ifFalse);
  Values runMasked(Value condition, function_ref<Values()> body);
  Value getMaskOrTrue();
  llvm::MaybeAlign getAlignment(Value buffer, const Index &offset) const;
  Value loadLanes(Value buffer, const Index &offset);

  Value mask;
  /// The conditions of the enclosing branches.
  DenseMap<Value, bool> facts;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_EMIT_LANEBUILDER_H
