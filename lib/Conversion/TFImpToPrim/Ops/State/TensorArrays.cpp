//===- TensorArrays.cpp - TensorArrays ------------------------------------===//

#include "TFImport/Dialect/TFImp/Ops/TensorArrays.h"

#include "Expansion.h"
#include "Handles/Cells.h"
#include "Handles/ElementList.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

namespace {
/// What has happened to an element. TensorFlow lets each be written once and,
/// if reading clears it, read once.
enum Status : int64_t { kUnused, kUsed, kCleared };

struct ArrayHandle : Handle {
  ArrayHandle(Cell elements, Cell statuses, bool grows, bool clears)
      : Handle(TypeID::get<ArrayHandle>()), elements(elements),
        statuses(statuses), grows(grows), clears(clears) {}

  std::optional<Shape> getShape() const override { return Shape{2}; }
  void invalidate(Expander &b) const override {
    b.getCells().set(elements, Binding());
  }

  /// Each holds a list. They are apart so that a loop that only reads the
  /// elements does not carry them.
  Cell elements, statuses;
  bool grows, clears;

  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ArrayHandle)
};

/// An array, while one op uses it.
struct Array {
  /// Notes that the elements at `indices`, a scalar or a vector, are written,
  /// and stores `elements` as `change` leaves them.
  void write(Tensor indices, function_ref<void()> change);
  /// Notes that the elements at `indices` have been read.
  void noteRead(Tensor indices);

  Tensor getStatus(Tensor indices) const;
  void setStatus(Tensor indices, Status status);

  Expander &b;
  const ArrayHandle &handle;
  ElementList elements, statuses;
};
} // namespace

Tensor Array::getStatus(Tensor indices) const {
  return indices.rank() == 0 ? statuses.get(asDim(indices))
                             : statuses.gather(indices);
}

void Array::setStatus(Tensor indices, Status status) {
  Tensor value = b.full(indices.shape(), int64_t(status), b.i32());
  if (indices.rank() == 0)
    statuses.set(asDim(indices), value);
  else
    statuses.scatter(indices, value);
  b.getCells().set(handle.statuses, statuses);
}

void Array::write(Tensor indices, function_ref<void()> change) {
  if (handle.grows) {
    elements.extendFor(indices);
    statuses.extendFor(indices);
  }
  b.checkAll(getStatus(indices) == int64_t(kUnused),
             "writes an element of the array that was already written or read");
  change();
  setStatus(indices, kUsed);
  b.getCells().set(handle.elements, elements);
}

void Array::noteRead(Tensor indices) {
  if (!handle.clears || b.hasFailed())
    return;
  b.checkAll(getStatus(indices) != int64_t(kCleared),
             "reads an element of the array a second time; set "
             "clear_after_read to false for that");
  setStatus(indices, kCleared);
}

/// Returns what `use` makes of the array `binding`. Its elements must have the
/// type of those of `like`, if that is given.
static Results withArray(Expander &b, const Binding &binding, Value like,
                         function_ref<Results(Array &)> use) {
  const auto *handle = binding.getIf<ArrayHandle>();
  if (!handle)
    return b.unsupported("needs to know at compile time which array it is "
                         "given");
  auto elements = ElementList::from(b, b.getCells().get(handle->elements),
                                    like ? getElementTypeOrSelf(like) : Type());
  auto statuses = ElementList::from(b, b.getCells().get(handle->statuses));
  if (b.hasFailed())
    return {};
  Array array = {b, *handle, *elements, *statuses};
  return use(array);
}

/// The versions of an op have the same expansion.
#define ANY_VERSION(Name) OneOf<Name##Op, Name##V2Op, Name##V3Op> auto

static Bindings expand(Expander &b, ANY_VERSION(TensorArray) op, Tensor size) {
  Dim length = asDim(size);
  Cell elements = b.getCells().create(ElementList(
      b, op.getDtype(), getElementShape(op.getElementShapeAttr()), length));
  Cell statuses = b.getCells().create(ElementList(b, b.i32(), Shape(), length));
  Bindings results = {Binding(std::make_shared<ArrayHandle>(
      elements, statuses, op.getDynamicSize(), op.getClearAfterRead()))};
  if (isa<TensorArrayV3Op>(*op))
    results.push_back(b.scalar(0, b.f32()));
  return results;
}

static Results expand(Expander &b, ANY_VERSION(TensorArrayWrite) op,
                      Binding handle, Tensor index, Tensor x, Binding flow) {
  return withArray(b, handle, op.getValue(), [&](Array &array) {
    array.write(index, [&] { array.elements.set(asDim(index), x); });
    return flow;
  });
}

static Results expand(Expander &b, ANY_VERSION(TensorArrayScatter) op,
                      Binding handle, Tensor indices, Tensor x, Binding flow) {
  return withArray(b, handle, op.getValue(), [&](Array &array) {
    array.write(indices, [&] { array.elements.scatter(indices, x); });
    return flow;
  });
}

static Results expand(Expander &b, ANY_VERSION(TensorArraySplit) op,
                      Binding handle, Tensor x, Tensor lengths, Binding flow) {
  return withArray(b, handle, op.getValue(), [&](Array &array) {
    array.write(b.iota(lengths.shape()), [&] {
      b.unify(array.elements.getLength(), lengths.size(),
              "the array has {0} elements, but there are {1} lengths");
      array.elements.assignRuns(x, lengths);
    });
    return flow;
  });
}

static Results expand(Expander &b, ANY_VERSION(TensorArrayRead) op,
                      Binding handle, Tensor index, Binding) {
  return withArray(b, handle, op.getValue(), [&](Array &array) {
    Tensor element = array.elements.get(asDim(index));
    array.noteRead(index);
    return element;
  });
}

static Results expand(Expander &b, ANY_VERSION(TensorArrayGather) op,
                      Binding handle, Tensor indices, Binding) {
  return withArray(b, handle, op.getValue(), [&](Array &array) {
    Tensor stacked = array.elements.gather(
        indices, getElementShape(op.getElementShapeAttr()));
    array.noteRead(indices);
    return stacked;
  });
}

static Results expand(Expander &b, ANY_VERSION(TensorArrayConcat) op,
                      Binding handle, Binding) {
  ElementShape shape = getElementShape(op.getElementShapeExcept0Attr());
  if (shape)
    shape = join(Dim(-1), *shape);
  return withArray(b, handle, op.getValue(), [&](Array &array) {
    TensorList results = array.elements.concat(shape);
    array.noteRead(b.iota(array.elements.getLength()));
    return results;
  });
}

static Results expand(Expander &b, ANY_VERSION(TensorArraySize), Binding handle,
                      Binding) {
  return withArray(b, handle, {}, [&](Array &array) {
    return b.scalar(array.elements.getLength(), b.i32());
  });
}

static Results expand(Expander &, ANY_VERSION(TensorArrayClose), Binding) {
  return {};
}

#include "TFImport/Conversion/TFImpToPrim/TensorArrays.inc"
