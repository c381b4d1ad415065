//===- Builder.h - Builds one function of primitives ------------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_PRIM_BUILDER_BUILDER_H
#define TFIMPORT_DIALECT_PRIM_BUILDER_BUILDER_H

#include "TFImport/Dialect/Prim/Builder/Tensor.h"

#include "mlir/IR/Builders.h"

namespace mlir::tfimp {
enum class RuntimeFunction;
} // namespace mlir::tfimp

namespace mlir::tfimp::prim {

class BroadcastOp;
class DimContext;
class DimEmitter;

/// No size at run time is larger: such a tensor could not be addressed.
inline constexpr int64_t kMaxSize = int64_t(1) << 60;

/// What stands for `{0}`, `{1}`... in the message of a check. Sizes that are
/// known only at run time are filled in then.
struct MessageArg {
  MessageArg(Dim size) : sizes{size} {}
  MessageArg(std::integral auto number) : sizes{Dim(number)} {}
  MessageArg(ShapeRef shape) : sizes(shape), isList(true) {}
  MessageArg(const Shape &shape) : sizes(shape), isList(true) {}
  MessageArg(ArrayRef<int64_t> list) : sizes(toShape(list)), isList(true) {}
  MessageArg(const SmallVectorImpl<int64_t> &list)
      : sizes(toShape(list)), isList(true) {}
  MessageArg(StringRef text) : text(text) {}
  MessageArg(const char *text) : text(text) {}
  MessageArg(const std::string &text) : text(text) {}

  Shape sizes;
  bool isList = false;
  std::string text;
};

/// Why a builder has failed.
struct BuildError {
  enum class Kind {
    /// The program is wrong.
    Invalid,
    /// The program may be right, but cannot be compiled from what is known.
    Unsupported,
  };

  Kind kind;
  Location loc;
  std::string message;
};

/// What the functions that fail return, so that a caller can return it in turn
/// in place of any result.
struct Failed {
  operator Tensor() const { return placeholder; }
  operator TensorList() const { return {placeholder}; }
  template <typename T>
  operator std::optional<T>() const {
    return std::nullopt;
  }

  Tensor placeholder;
};

/// The type of a result of a runtime function.
struct ResultSpec {
  Type type;
  Shape shape;
};

/// Makes the tensors that have no tensor operands, checks and control flow. The
/// functions of Tensor.h reach it through their operands.
class TensorBuilder {
public:
  /// Appends to `body`, the entry block of a function.
  TensorBuilder(Block *body, Location loc);
  TensorBuilder(const TensorBuilder &) = delete;
  ~TensorBuilder();

  MLIRContext *getContext() const { return loc.getContext(); }
  Location getLoc() const { return loc; }
  void setLoc(Location newLoc) { loc = newLoc; }

  Type boolType() const { return intType(1); }
  Type i32() const { return intType(32); }
  Type i64() const { return intType(64); }
  Type f32() const { return Float32Type::get(getContext()); }
  Type f64() const { return Float64Type::get(getContext()); }
  Type intType(unsigned width, bool isUnsigned = false) const;

  //===--------------------------------------------------------------------===//
  // Sources
  //===--------------------------------------------------------------------===//

  /// `contents` may be symbolic, if the tensor's `type` is given.
  Tensor constant(Literal contents, Type type = {});
  Tensor scalar(Operand value, Type type) { return value.get(*this, type); }
  Tensor full(ShapeRef shape, Operand value, Type type);
  Tensor zeros(ShapeRef shape, Type type) { return full(shape, 0, type); }
  /// Returns a vector of `sizes`.
  Tensor fromDims(ShapeRef sizes, Type type);
  /// Returns each element's index along `axis`, as `i64`.
  Tensor iota(ShapeRef shape, int64_t axis = 0);
  /// Returns the `iota` of each axis. Replace some by other indices, and
  /// `gather` with them.
  TensorList iotas(ShapeRef shape);

  /// Calls a function of Runtime/Functions.td, whose record lists the `inputs`
  /// and the `results`.
  TensorList call(RuntimeFunction function, ArrayRef<Tensor> inputs,
                  ArrayRef<ResultSpec> results);
  /// Like a call of `RunOpHandler`, but runs the user's C function `name`.
  TensorList callCustom(StringRef name, ArrayRef<Tensor> inputs,
                        ArrayRef<ResultSpec> results);

  /// Returns the value that the `prim.state` called `name` had when the call
  /// began. If it `isAlwaysSet`, the result can be used in every region.
  Tensor readState(StringRef name, RankedTensorType type, bool isAlwaysSet);

  //===--------------------------------------------------------------------===//
  // Checks. A message says what was found and expected; the node's name is
  // added to it.
  //===--------------------------------------------------------------------===//

  /// Checks `condition` now if it is known, and else at run time; later code
  /// may assume it. Returns false if the builder has failed, now or before.
  template <typename... Args>
  bool check(Cond condition, StringRef message, const Args &...args) {
    return checkImpl(condition, message, {MessageArg(args)...});
  }

  /// Checks that all the elements of `condition` are true.
  template <typename... Args>
  bool checkAll(Tensor condition, StringRef message, const Args &...args) {
    return check(Cond(asDim(reduceAll(Combiner::Min, condition))), message,
                 args...);
  }

  /// Checks that two sizes are equal, and returns the better known of them.
  /// They are `{0}` and `{1}` in the message.
  Dim unify(Dim lhs, Dim rhs, StringRef message);

  /// Checks that `axis` is in `[-rank, rank)`, and returns it in `[0, rank)`.
  std::optional<int64_t> checkAxis(int64_t axis, int64_t rank);

  /// Checks that sizes which were read from data, and are not negative, have a
  /// product of at most `kMaxSize`, so that arithmetic on them cannot wrap.
  void checkAddressable(ShapeRef shape);

  /// Reports that the program is wrong.
  template <typename... Args>
  Failed fail(StringRef message, const Args &...args) {
    return failImpl(BuildError::Kind::Invalid, message, {MessageArg(args)...});
  }

  /// Reports that too little is known at compile time, and how to remedy that.
  /// Shape inference leaves the results unknown instead.
  template <typename... Args>
  Failed unsupported(StringRef message, const Args &...args) {
    return failImpl(BuildError::Kind::Unsupported, message,
                    {MessageArg(args)...});
  }

  bool hasFailed() const { return error.has_value(); }
  bool isUnsupported() const {
    return error && error->kind == BuildError::Kind::Unsupported;
  }

  /// Lets a function give up after `hasFailed`.
  Failed giveUp();

  /// Returns the first failure, if there was one, and makes the builder usable
  /// again.
  std::optional<BuildError> takeError() { return std::exchange(error, {}); }

  //===--------------------------------------------------------------------===//
  // Control flow. Tensors and sizes that are made in a region leave it only as
  // its results. Results keep their element types and ranks; sizes may vary.
  //===--------------------------------------------------------------------===//

  /// Builds only the branch that is taken, if that is known. If just one branch
  /// is invalid, it fails at run time.
  TensorList ifThenElse(Cond condition, function_ref<TensorList()> onTrue,
                        function_ref<TensorList()> onFalse);

  /// Like `ifThenElse`, for results whose form depends on both branches. Calls
  /// `build(true)` and `build(false)`, and then `finish` at the end of each
  /// branch to get its results. If only one branch is left, its code is in
  /// line, `finish` is not called, and this returns which it is.
  std::variant<bool, TensorList> branch(Cond condition,
                                        function_ref<void(bool)> build,
                                        function_ref<TensorList(bool)> finish);

  /// Builds `body` for the value of `selector`, which is in `[begin, end)`: for
  /// each value, if that is known only at run time.
  TensorList switchOn(Dim selector, int64_t begin, int64_t end,
                      function_ref<TensorList(int64_t)> body);

  /// Checks an axis as `checkAxis` does, and does `switchOn` it.
  TensorList switchOnAxis(Dim axis, int64_t rank,
                          function_ref<TensorList(int64_t)> body);

  /// A carried size is taken to be invariant until the body changes it. Then
  /// the loop is built anew, so the callbacks may be called several times; the
  /// last calls count. `condition` may change the carried tensors too.
  TensorList whileLoop(ArrayRef<Tensor> initial,
                       function_ref<Cond(TensorList &)> condition,
                       function_ref<TensorList(ArrayRef<Tensor>)> body);
  TensorList forLoop(Dim count, ArrayRef<Tensor> initial,
                     function_ref<TensorList(Dim, ArrayRef<Tensor>)> body);

  /// Keeps what `build` builds if it returns true. Otherwise drops that, and
  /// any failure; none of its tensors may be used then.
  bool attempt(function_ref<bool()> build);

  /// Runs `build` at the end of `region`, which is for an op that the caller
  /// makes at the insertion point.
  void buildIn(Region &region, function_ref<void()> build);

  /// The number of regions around the insertion point.
  unsigned getDepth() const { return depth; }

  /// Whether `size` can be used outside the regions deeper than `depth`.
  static bool isKnownAtDepth(Dim size, unsigned depth);

  //===--------------------------------------------------------------------===//
  // Gradients
  //===--------------------------------------------------------------------===//

  /// Whether a gradient may be taken of what is built from now on. Until then,
  /// the functions of Gradients.h leave no markers.
  bool isWatching() const { return watching; }
  void startWatching() { watching = true; }

  //===--------------------------------------------------------------------===//
  // Between tensors and IR
  //===--------------------------------------------------------------------===//

  OpBuilder &getOpBuilder() { return opBuilder; }

  /// Wraps a value of ranked type, with new symbols for its dynamic sizes.
  Tensor wrap(Value value);
  Tensor wrap(Value value, ShapeRef shape);

  /// Returns a new symbol for an `index` value that is in `[low, high]`.
  Dim wrapIndex(Value index, int64_t low = INT64_MIN, int64_t high = INT64_MAX);

  /// Returns `value` as `type`, which differs only in which sizes are static.
  Value relax(Value value, RankedTensorType type);

  Value getValue(const Tensor &tensor);
  SmallVector<Value> getValues(ArrayRef<Tensor> tensors);
  SmallVector<Value> getIndices(ShapeRef sizes);
  SmallVector<Value> getDynamicSizes(ShapeRef shape);

  /// Returns the elements of `tensor`, which has no contents, as symbols. It
  /// keeps them until the current region ends.
  Shape readElements(const Tensor &tensor);

  /// Builds an `OpTy` with a result of `type` and `shape`, unless the builder
  /// has failed. `args` may hold tensors.
  template <typename OpTy, typename... Args>
  Tensor create(Type type, ShapeRef shape, const Args &...args) {
    if (!checkShape(type, shape))
      return placeholder(type, shape);
    if (!std::is_same_v<OpTy, BroadcastOp> && isEmpty(shape))
      return zeros(shape, type);
    // A tuple fixes the order in which the operands are built.
    std::tuple operands{toOperand(args)...};
    return std::apply(
        [&](const auto &...values) {
          return wrap(OpTy::create(opBuilder, loc, getTensorType(type, shape),
                                   values...),
                      shape);
        },
        operands);
  }

  /// Checks that no size is negative, and that a static tensor is not too big.
  bool checkShape(Type type, ShapeRef shape);

  static RankedTensorType getTensorType(Type type, ShapeRef shape) {
    return RankedTensorType::get(getStaticShape(shape), type);
  }

private:
  TensorList callSymbol(StringRef symbol, ArrayRef<Tensor> inputs,
                        ArrayRef<ResultSpec> results);
  class Knowledge;
  class RegionScope;
  class LoopState;

  bool checkImpl(Cond condition, StringRef message, ArrayRef<MessageArg> args);
  Failed failImpl(BuildError::Kind kind, StringRef message,
                  ArrayRef<MessageArg> args);
  Tensor placeholder(Type type, ShapeRef shape);
  Dim getSizeSymbol(Value index);
  Value materializeConstant(const Literal &literal);
  void inlineRegion(Region &region);

  Value toOperand(const Tensor &tensor) { return getValue(tensor); }
  SmallVector<Value> toOperand(const TensorList &list) {
    return getValues(list);
  }
  template <typename T>
  T toOperand(const T &other) {
    return other;
  }

  OpBuilder opBuilder;
  Location loc;
  Block *entryBlock;
  unsigned depth = 0;
  bool watching = false;
  std::optional<BuildError> error;
  std::unique_ptr<DimContext> dims;
  std::unique_ptr<DimEmitter> dimEmitter;
  /// The tensors whose contents are symbols from `readElements`.
  std::vector<Tensor> readTensors;
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_DIALECT_PRIM_BUILDER_BUILDER_H
