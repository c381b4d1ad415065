//===- Variable.cpp - Resource and reference variables --------------------===//

#include "Handles/Variable.h"

#include "Handles/StringConstant.h"
#include "Handles/VariableTable.h"

#include "TFImport/Dialect/Prim/Builder/Gradients.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

namespace {
/// Has a cell if the variable is state. Otherwise it is constant, or has no
/// value at all.
struct VariableHandle : Handle {
  VariableHandle() : Handle(TypeID::get<VariableHandle>()) {}

  bool isReference() const override { return isRef; }

  std::optional<Shape> getShape() const override {
    if (!isRef)
      return Shape();
    return type.hasStaticShape() ? std::optional(toShape(type.getShape()))
                                 : std::nullopt;
  }

  Tensor read(Expander &b) const override {
    return isRef ? load(b) : Handle::read(b);
  }

  void invalidate(Expander &b) const override {
    if (cell)
      b.getCells().set(*cell, Binding());
  }

  Tensor load(Expander &b) const {
    Tensor value = loadUnwatched(b);
    if (watched.isNull())
      return value;
    return withGradient(watched, value, [&](Tensor, Tensor gradient) {
      return ensureShape(gradient, watched.shape(), "the gradient");
    });
  }

  Cond isDestroyed(Expander &b) const {
    return destroyed ? asCond(b.getCells().get(*destroyed).read(b)) : false;
  }

  Tensor loadUnwatched(Expander &b) const {
    b.check(!isDestroyed(b), "variable '{0}' has been destroyed", name);
    if (cell)
      return b.getCells().read(*cell);
    if (stored.isKnown())
      return stored.read(b);
    return b.unsupported(
        "variable '{0}' is uninitialised: nothing assigns it, and it has no "
        "stored value; give a --checkpoint, or feed it as an input",
        name);
  }

  std::string name;
  TensorType type;
  bool isRef;
  std::optional<Cell> cell;
  /// For a resource: whether `DestroyResourceOp` has taken its value.
  std::optional<Cell> destroyed;
  Binding stored;
  /// What the gradients of its values go to, if it is watched.
  Tensor watched;

  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(VariableHandle)
};
} // namespace

/// Returns the type that all the values of a variable have.
static TensorType getValueType(TensorType declared, const VariableInfo &info) {
  if (declared.hasRank() && !info.isReshaped)
    return declared;
  if (!info.stored)
    return UnrankedTensorType::get(declared.getElementType());
  return declared.clone(SmallVector<int64_t>(
      info.stored.getShapedType().getRank(), ShapedType::kDynamic));
}

/// Returns `value`, or nothing if it is not of `type`.
static Binding getStoredValue(Expander &b, ElementsAttr value,
                              TensorType type) {
  if (failed(verifyCompatibleShape(value.getType(), type)))
    return {};
  if (isa<StringType>(type.getElementType())) {
    auto strings = dyn_cast<DenseStringElementsAttr>(value);
    return strings ? Binding(std::make_shared<StringConstant>(strings))
                   : Binding();
  }
  std::optional<Literal> literal = Literal::fromAttr(value);
  if (!literal ||
      literal->getElementType() != getStorageType(type.getElementType()))
    return {};
  return b.constant(*literal);
}

Binding tfimp::declareVariable(Expander &b, StringRef name, TensorType type,
                               bool isReference, ElementsAttr fallback) {
  VariableInfo info = b.getVariables().lookup(name);
  if (!info.stored)
    info.stored = fallback;
  if (!isa<IntegerType, FloatType, ComplexType>(
          getStorageType(type.getElementType())))
    return b.unsupported("a variable of {0} cannot be compiled",
                         getDataTypeName(type.getElementType()));
  auto variable = std::make_shared<VariableHandle>();
  variable->name = name;
  variable->type = getValueType(type, info);
  variable->isRef = isReference;
  if (!isReference)
    variable->destroyed = b.getCells().getShared(("destroyed:" + name).str(),
                                                 b.scalar(0, b.boolType()));

  if (info.stored) {
    variable->stored = getStoredValue(b, info.stored, type);
    if (!variable->stored.isKnown())
      return b.fail("the stored value of variable '{0}' does not fit its type",
                    name);
  }
  if (info.isState)
    variable->cell =
        b.getCells().getPersistent({name.str(), variable->type, info.stored});
  else if (info.stored && isReference)
    return variable->stored;
  return Binding(std::move(variable));
}

Binding tfimp::declareTemporary(Expander &b, StringRef name, TensorType type,
                                bool isReference, Tensor initial) {
  auto variable = std::make_shared<VariableHandle>();
  variable->name = name;
  variable->type = type;
  variable->isRef = isReference;
  variable->cell = b.getCells().create(initial);
  return Binding(std::move(variable));
}

void tfimp::destroyResource(Expander &b, const Binding &resource,
                            bool mustExist) {
  const auto *variable = resource.getIf<VariableHandle>();
  if (!variable || !variable->destroyed)
    return;
  if (mustExist)
    b.check(Variable(b, resource).isInitialized(),
            "variable '{0}' has no value to destroy", variable->name);
  b.getCells().set(*variable->destroyed, b.scalar(1, b.boolType()));
}

Variable::Variable(Expander &b, Binding operand, Value like)
    : b(b), binding(std::move(operand)) {
  const auto *variable = binding.getIf<VariableHandle>();
  if (!variable) {
    // A reference variable that is fed or frozen is a plain tensor.
    if (binding.isHandle() ? !binding.getHandle()->isTensor()
                           : isa<ResourceType>(binding.read(b).type()))
      b.unsupported("needs to know at compile time which variable it is given");
    return;
  }
  Type own = variable->type.getElementType();
  if (like && own != getElementTypeOrSelf(like))
    b.fail("variable '{0}' holds {1}, not {2}", variable->name,
           getDataTypeName(own), getDataTypeName(getElementTypeOrSelf(like)));
}

Cond Variable::isInitialized() const {
  const auto *variable = binding.getIf<VariableHandle>();
  if (!variable)
    return true;
  Cond hasValue = variable->stored.isKnown();
  if (hasValue.isFalse() && variable->cell)
    hasValue = b.getCells().hasValue(*variable->cell);
  return hasValue && !variable->isDestroyed(b);
}

Tensor Variable::load() const {
  if (b.hasFailed())
    return b.giveUp();
  const auto *variable = binding.getIf<VariableHandle>();
  return variable ? variable->load(b) : binding.read(b);
}

Binding Variable::loadLazily() const {
  const auto *variable = binding.getIf<VariableHandle>();
  if (!variable)
    return binding.getIf<StringConstant>() ? binding : load();
  bool isConstant = !variable->cell && variable->isDestroyed(b).isFalse();
  return isConstant && variable->stored.getIf<StringConstant>()
             ? variable->stored
             : load();
}

Results Variable::store(Tensor value) const {
  const auto *variable = binding.getIf<VariableHandle>();
  if (!variable)
    return value;
  if (!variable->cell)
    return b.unsupported("cannot tell at compile time that it writes variable "
                         "'{0}'; name it with --keep-variable",
                         variable->name);
  if (variable->type.hasRank()) {
    Shape shape = toShape(variable->type.getShape());
    for (auto [size, own] : llvm::zip(shape, value.shape()))
      size = size.is(ShapedType::kDynamic) ? own : size;
    if (!b.check(value.rank() == shape.size(),
                 "variable '{0}' has rank {1}, but is given the shape {2}",
                 variable->name, shape.size(), value.shape()))
      return b.giveUp();
    value = ensureShape(value, shape, "the value for '" + variable->name + "'");
  }
  if (!b.hasFailed())
    b.getCells().set(*variable->cell, stopGradient(value));
  if (!variable->isDestroyed(b).isFalse())
    b.getCells().set(*variable->destroyed, b.scalar(0, b.boolType()));
  return variable->isRef ? Results(binding) : Results();
}

Results Variable::storeRows(Tensor before, const RowUpdate &update) const {
  return storeRows(
      before, put(update.combiner, before, update.indices, update.updates, 0),
      update);
}

Results Variable::storeRows(Tensor before, Tensor after,
                            const RowUpdate &update) const {
  const auto *variable = binding.getIf<VariableHandle>();
  if (!variable || !variable->cell || b.hasFailed())
    return store(after);
  b.getCells().updateRows(*variable->cell, before, after, update);
  return variable->isRef ? Results(binding) : Results();
}

void Variable::resizeAndStoreRows(Tensor before, Dim length, Tensor positions,
                                  Tensor rows) const {
  Tensor resized = padTo(before, Shape(before.rank(), 0),
                         replaceDim(before.shape(), 0, length));
  storeRows(before, put(Combiner::Last, resized, positions, rows, 0),
            {Combiner::Last, positions, rows});
}

Binding Variable::watch() const {
  const auto *variable = binding.getIf<VariableHandle>();
  if (!variable)
    return prim::watch(load());
  // Only its shape counts, and the variable may have no value yet.
  Tensor like = variable->watched;
  if (like.isNull())
    like = variable->type.hasStaticShape()
               ? b.zeros(toShape(variable->type.getShape()),
                         getStorageType(variable->type.getElementType()))
               : load();
  auto watched = std::make_shared<VariableHandle>(*variable);
  watched->watched = prim::watch(like);
  return Binding(std::move(watched));
}

Tensor Variable::getWatched() const {
  const auto *variable = binding.getIf<VariableHandle>();
  return variable ? variable->watched : load();
}
