//===- Expander.h - Expands tfimp ops onto primitives -----------*- C++ -*-===//

#ifndef TFIMPORT_CONVERSION_TFIMPTOPRIM_EXPANDER_H
#define TFIMPORT_CONVERSION_TFIMPTOPRIM_EXPANDER_H

#include "TFImport/Dialect/Prim/Builder/Builder.h"
#include "TFImport/Dialect/TFImp/OpSchema.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::tfimp {

class Carrier;
class Cells;
class Expander;
class VariableTable;

/// What a tfimp value stands for while it is not a plain tensor: a list, a
/// variable, a table. Handles exist only at compile time.
class Handle {
public:
  explicit Handle(TypeID kind) : kind(kind) {}
  virtual ~Handle() = default;

  TypeID getKind() const { return kind; }

  /// The shape that TensorFlow gives the value, if its rank is known.
  virtual std::optional<prim::Shape> getShape() const { return prim::Shape(); }

  /// Returns the value for an op that takes a tensor. By default it has none.
  virtual prim::Tensor read(Expander &b) const;

  /// Whether `read` gives a tensor, of the shape that `getShape` gives.
  virtual bool isTensor() const { return false; }

  /// Whether this is a reference variable, which an op reads as it starts,
  /// unless the op writes it or is an `Identity`.
  virtual bool isReference() const { return false; }

  /// Called when an op that writes this cannot be expanded, so that what this
  /// holds is no longer known.
  virtual void invalidate(Expander &b) const {}

  /// Returns what takes values of this kind out of branches and round loops.
  /// Without one, every path must give this very handle.
  virtual std::unique_ptr<Carrier> makeCarrier() const;

private:
  TypeID kind;
};

/// What a tfimp value has been expanded to: a tensor, a handle, or nothing if
/// not even its rank is known.
class Binding {
public:
  Binding() = default;
  Binding(prim::Tensor tensor) : tensor(std::move(tensor)) {}
  Binding(std::shared_ptr<const Handle> handle) : handle(std::move(handle)) {}
  Binding(const prim::Failed &failed) : tensor(failed.placeholder) {}

  bool isKnown() const { return handle || !tensor.isNull(); }
  bool isHandle() const { return handle != nullptr; }
  const Handle *getHandle() const { return handle.get(); }
  bool isReference() const { return handle && handle->isReference(); }
  std::optional<prim::Shape> getShape() const;
  prim::Tensor read(Expander &b) const;

  /// Returns the handle if it is a `T`, or null.
  template <typename T>
  const T *getIf() const {
    bool matches = handle && handle->getKind() == TypeID::get<T>();
    return matches ? static_cast<const T *>(handle.get()) : nullptr;
  }

private:
  prim::Tensor tensor;
  std::shared_ptr<const Handle> handle;
};

using Bindings = SmallVector<Binding, 2>;

/// An operand on its way to an expansion, which takes it as it prefers.
struct Argument {
  operator Binding() const { return binding; }
  operator prim::Tensor() const { return binding.read(b); }

  Expander &b;
  Binding binding;
};

/// Likewise, an operand that is a list.
struct ListArgument {
  operator Bindings() const { return bindings; }
  operator prim::TensorList() const;

  Expander &b;
  Bindings bindings;
};

/// What an expansion returns: a value for each of the op's results.
struct Results {
  Results() = default;
  Results(const prim::Failed &) {}
  Results(prim::Tensor tensor) : values{Binding(std::move(tensor))} {}
  Results(Binding binding) : values{std::move(binding)} {}
  Results(std::initializer_list<Binding> list) : values(list) {}
  Results(const prim::TensorList &list) : values(list.begin(), list.end()) {}
  Results(Bindings list) : values(std::move(list)) {}

  Bindings values;
};

using Expansion = Results (*)(Expander &b, Operation *op);

/// Builds the primitives for one function. Shape inference does the same, and
/// keeps only the shapes.
///
/// An invalid op ends the work. One that merely cannot be compiled is noted as
/// an obstacle, and the work goes on without its results' shapes: so errors in
/// the model come first, and all obstacles can be reported at once.
class Expander : public prim::TensorBuilder {
public:
  /// Appends to `body` the expansion of `function`.
  Expander(Block *body, Operation *function, const VariableTable &variables);
  ~Expander();

  /// The tfimp function that is being expanded.
  Operation *getFunction() const { return function; }

  /// The module's variables, and the mutable values (see Cells.h).
  const VariableTable &getVariables() const { return variables; }
  Cells &getCells() { return *cells; }

  void bind(Value value, Binding binding);
  Argument lookup(Value value) { return {*this, bindings.lookup(value)}; }
  ListArgument lookup(ValueRange values);

  /// Returns the element type that the tensor for `value` has.
  static Type typeOf(Value value);

  /// Returns a tensor of which only the type is known, or nothing if that is
  /// unranked. It serves shape inference, and has no elements.
  Binding getOpaque(TensorType type);

  /// Returns what a reference variable holds now, and anything else as it is.
  Binding dereference(const Binding &binding);

  /// Expands the ops of `block`, and returns what its terminator takes.
  Bindings expandBlock(Block &block);

  /// Checks the ranks of the operands of `op`, and binds its results to those
  /// of `expansion`, which is null if the op cannot be compiled.
  LogicalResult apply(Operation *op, Expansion expansion);

  /// Returns the most precise type that was found for each value.
  const llvm::MapVector<Value, Type> &getInferredTypes() const {
    return inferredTypes;
  }

  /// Turns a failure that is not the program's fault into an obstacle. Returns
  /// whether there was one.
  bool deferUnsupported();
  ArrayRef<prim::BuildError> getObstacles() const { return obstacles; }
  /// Keeps only the first `count`, when the code after them is built anew.
  void truncateObstacles(size_t count) { obstacles.truncate(count); }

  /// Returns how often this has been called for `op`.
  unsigned countBuild(Operation *op) { return ++buildCounts[op]; }

private:
  SmallVector<std::pair<Value, Binding>> readReferences(Operation *op);
  bool prepareOperands(Operation *op, const OpSchema &schema);
  void bindDeclaredResults(Operation *op);

  Operation *function;
  const VariableTable &variables;
  std::unique_ptr<Cells> cells;
  DenseMap<Value, Binding> bindings;
  llvm::MapVector<Value, Type> inferredTypes;
  SmallVector<prim::BuildError> obstacles;
  DenseMap<Operation *, unsigned> buildCounts;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_CONVERSION_TFIMPTOPRIM_EXPANDER_H
