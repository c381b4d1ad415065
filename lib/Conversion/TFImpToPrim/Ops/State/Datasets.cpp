//===- Datasets.cpp - Datasets that are made from tensors -----------------===//

#include "TFImport/Dialect/TFImp/Ops/Datasets.h"

#include "Expansion.h"
#include "Handles/Dataset.h"
#include "Handles/ElementList.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

using Consumer = Cursor::Consumer;
using Next = std::function<Cond(Consumer)>;

/// Returns a dataset whose cursors get their `next` from `start`, which may add
/// to their state. What that builds is located at `op`.
static Binding makeDataset(Expander &b, Operation *op,
                           std::function<Next(Cursor &)> start) {
  if (b.hasFailed())
    return b.giveUp();
  return Dataset::get([&b, op, start] {
    Cursor cursor;
    cursor.next = [&b, op, next = start(cursor)](Consumer consume) {
      Location outer = b.getLoc();
      b.setLoc(op->getLoc());
      Cond hasElement = next([&](const Bindings &element) {
        b.setLoc(outer);
        if (!b.hasFailed())
          consume(element);
        b.setLoc(op->getLoc());
      });
      b.setLoc(outer);
      return hasElement;
    };
    return cursor;
  });
}

/// Opens `dataset` as an input of `cursor`.
static Cursor openInput(Expander &b, const Binding &dataset, Cursor &cursor) {
  Cursor input = openDataset(b, dataset);
  cursor.state.append(input.state);
  return input;
}

//===----------------------------------------------------------------------===//
// Sources
//===----------------------------------------------------------------------===//

static Binding expand(Expander &b, TensorDatasetOp op, Bindings components) {
  return makeDataset(b, op, [=, &b](Cursor &cursor) -> Next {
    return [=, &b, isTaken = Counter(b, cursor)](Consumer consume) {
      return when(b, isTaken.get() == 0, [&] {
        isTaken.set(1);
        consume(components);
      });
    };
  });
}

static Binding expand(Expander &b, TensorSliceDatasetOp op,
                      TensorList components) {
  auto isScalar = [](const Tensor &x) { return x.rank() == 0; };
  if (!b.check(!components.empty() && llvm::none_of(components, isScalar),
               "needs tensors of rank 1 or more to slice"))
    return b.giveUp();
  Dim count = components.front().dim(0);
  for (const Tensor &component : components)
    count = b.unify(count, component.dim(0),
                    "one tensor has {0} slices, and another {1}");
  return makeDataset(b, op, [=, &b](Cursor &cursor) -> Next {
    return [=, &b, taken = Counter(b, cursor)](Consumer consume) {
      Dim index = max(taken.get(), 0);
      return when(b, index < count, [&] {
        taken.set(index + 1);
        Bindings element;
        for (const Tensor &component : components)
          element.push_back(sliceAt(component, 0, index));
        consume(element);
      });
    };
  });
}

static Binding expand(Expander &b, RangeDatasetOp op, Tensor start, Tensor stop,
                      Tensor step) {
  b.checkAll(step != 0, "step must not be 0");
  auto types = llvm::to_vector(op.getOutputTypes().getAsValueRange<TypeAttr>());
  if (types.size() != 1 || !types.front().isIntOrFloat())
    return b.fail("output_types must be one type of real numbers");
  return makeDataset(b, op, [=, &b](Cursor &cursor) -> Next {
    return [=, &b, cell = cursor.addState(b, start)](Consumer consume) {
      Tensor value = b.getCells().get(cell).read(b);
      auto isBefore = [&](Tensor x, Tensor y) {
        return select(step > 0, x < y, y < x);
      };
      return when(b, asCond(isBefore(value, stop)), [&] {
        // A sum that wraps round is past the end.
        Type word = b.intType(64, /*isUnsigned=*/true);
        Tensor sum =
            bitcast(bitcast(value, word) + bitcast(step, word), b.i64());
        b.getCells().set(cell, select(isBefore(value, sum), sum, stop));
        consume({convert(value, types.front())});
      });
    };
  });
}

//===----------------------------------------------------------------------===//
// Functions of elements
//===----------------------------------------------------------------------===//

static Binding expand(
    Expander &b,
    OneOf<MapDatasetOp, ParallelMapDatasetOp, ParallelMapDatasetV2Op> auto op,
    Binding source, Bindings, Binding /*parallelCalls*/ = {}) {
  Operation *mapping = op;
  size_t count = op.getOutputTypes().size();
  return makeDataset(b, op, [=, &b](Cursor &cursor) -> Next {
    return [=, &b, input = openInput(b, source, cursor)](Consumer consume) {
      return input.next([&](const Bindings &element) {
        consume(callBody(b, mapping, element, count));
      });
    };
  });
}

static Binding expand(Expander &b, ScanDatasetOp op, Binding source,
                      Bindings initial, Bindings) {
  size_t count = op.getOutputTypes().size();
  return makeDataset(b, op, [=, &b](Cursor &cursor) -> Next {
    SmallVector<Cell> cells;
    for (const Binding &value : initial)
      cells.push_back(cursor.addState(b, value));
    return [=, &b, input = openInput(b, source, cursor)](Consumer consume) {
      return input.next([&](const Bindings &element) {
        consume(callWithState(b, op, cells, element, count));
      });
    };
  });
}

static Cond callPredicate(Expander &b, Operation *op, const Bindings &element) {
  Bindings results = callBody(b, op, element, 1);
  if (b.hasFailed())
    return false;
  Tensor result = results.front().read(b);
  if (!b.check(result.isBool() && result.rank() == 0,
               "its function must give a scalar bool"))
    return false;
  return asCond(result);
}

/// Passes the next element of `input` that `accepts` to `consume`.
static Cond findNext(Expander &b, Operation *op, const Cursor &input,
                     function_ref<Cond(const Bindings &)> accepts,
                     Consumer consume) {
  Counter isFound(b);
  repeatWhile(b, op, [&] {
    Cond hasElement = input.next([&](const Bindings &element) {
      when(b, accepts(element), [&] {
        isFound.set(1);
        consume(element);
      });
    });
    return hasElement && isFound.get() == 0;
  });
  return isFound.get() != 0;
}

static Binding expand(Expander &b, FilterDatasetOp op, Binding source,
                      Bindings) {
  return makeDataset(b, op, [=, &b](Cursor &cursor) -> Next {
    return [=, &b, input = openInput(b, source, cursor)](Consumer consume) {
      auto accepts = [&](const Bindings &element) {
        return callPredicate(b, op, element);
      };
      return findNext(b, op, input, accepts, consume);
    };
  });
}

static Binding expand(Expander &b, TakeWhileDatasetOp op, Binding source,
                      Bindings) {
  return makeDataset(b, op, [=, &b](Cursor &cursor) -> Next {
    Counter hasEnded(b, cursor);
    return [=, &b, input = openInput(b, source, cursor)](Consumer consume) {
      when(b, hasEnded.get() == 0, [&] {
        hasEnded.set(1);
        input.next([&](const Bindings &element) {
          when(b, callPredicate(b, op, element), [&] {
            hasEnded.set(0);
            consume(element);
          });
        });
      });
      return hasEnded.get() == 0;
    };
  });
}

//===----------------------------------------------------------------------===//
// Parts and combinations. A negative count stands for no limit.
//===----------------------------------------------------------------------===//

static Binding expand(Expander &b, TakeDatasetOp op, Binding source,
                      Tensor limit) {
  Dim count = asDim(limit);
  return makeDataset(b, op, [=, &b](Cursor &cursor) -> Next {
    Counter taken(b, cursor);
    return [=, &b, input = openInput(b, source, cursor)](Consumer consume) {
      return andThen(b, count < 0 || taken.get() < count, [&] {
        taken.set(taken.get() + 1);
        return input.next(consume);
      });
    };
  });
}

static Binding expand(Expander &b, SkipDatasetOp op, Binding source,
                      Tensor limit) {
  Dim count = asDim(limit);
  return makeDataset(b, op, [=, &b](Cursor &cursor) -> Next {
    Counter seen(b, cursor);
    return [=, &b, input = openInput(b, source, cursor)](Consumer consume) {
      auto accepts = [&](const Bindings &) {
        Dim index = seen.get();
        seen.set(index + 1);
        return index >= count;
      };
      return andThen(b, count >= 0,
                     [&] { return findNext(b, op, input, accepts, consume); });
    };
  });
}

static Binding expand(Expander &b, RepeatDatasetOp op, Binding source,
                      Tensor limit) {
  Dim count = asDim(limit);
  return makeDataset(b, op, [=, &b](Cursor &cursor) -> Next {
    Counter rounds(b, cursor), hasGiven(b, cursor), isEmpty(b, cursor);
    return [=, &b, input = openInput(b, source, cursor)](Consumer consume) {
      auto goesOn = [&] {
        // Endless rounds of no elements end all the same.
        return (count < 0 && isEmpty.get() == 0) || rounds.get() < count;
      };
      repeatWhile(b, op, [&] {
        return andThen(b, goesOn(), [&] {
          Cond hasElement = input.next([&](const Bindings &element) {
            hasGiven.set(1);
            consume(element);
          });
          return when(b, !hasElement, [&] {
            isEmpty.set(1 - hasGiven.get());
            hasGiven.set(0);
            rounds.set(rounds.get() + 1);
            input.rewind(b);
          });
        });
      });
      return goesOn();
    };
  });
}

static Binding expand(Expander &b, ConcatenateDatasetOp op, Binding first,
                      Binding second) {
  return makeDataset(b, op, [=, &b](Cursor &cursor) -> Next {
    Counter isPastFirst(b, cursor);
    Cursor head = openInput(b, first, cursor);
    Cursor tail = openInput(b, second, cursor);
    return [=, &b](Consumer consume) {
      Cond isFromHead = andThen(b, isPastFirst.get() == 0,
                                [&] { return head.next(consume); });
      return isFromHead || andThen(b, !isFromHead, [&] {
               isPastFirst.set(1);
               return tail.next(consume);
             });
    };
  });
}

/// Passes on `earlier`, followed by the next element of each of `inputs`.
static Cond zipNext(Expander &b, ArrayRef<Cursor> inputs,
                    const Bindings &earlier, Consumer consume) {
  if (inputs.empty()) {
    consume(earlier);
    return true;
  }
  Counter hasRest(b);
  inputs.front().next([&](const Bindings &element) {
    Bindings joined = earlier;
    joined.append(element);
    hasRest.set(zipNext(b, inputs.drop_front(), joined, consume).asDim());
  });
  return hasRest.get() != 0;
}

static Binding expand(Expander &b, ZipDatasetOp op, Bindings sources) {
  b.check(!sources.empty(), "needs at least one dataset");
  return makeDataset(b, op, [=, &b](Cursor &cursor) -> Next {
    std::vector<Cursor> inputs;
    for (const Binding &source : sources)
      inputs.push_back(openInput(b, source, cursor));
    return
        [=, &b](Consumer consume) { return zipNext(b, inputs, {}, consume); };
  });
}

static Binding
expand(Expander &,
       OneOf<PrefetchDatasetOp, OptionsDatasetOp, RewriteDatasetOp> auto,
       Binding source, Binding /*hint*/ = {}) {
  return source;
}

//===----------------------------------------------------------------------===//
// Batches
//===----------------------------------------------------------------------===//

/// Makes one tensor of the elements in the list for a component.
using Stacker = std::function<Tensor(const ElementList &, size_t component)>;

static Binding makeBatches(Expander &b, Operation *op, const Binding &source,
                           Tensor batchSize, Tensor dropRemainder,
                           const SmallVector<Type> &types,
                           const Stacker &stacker) {
  Dim size = asDim(batchSize);
  b.check(size > 0, "batch_size is {0}, but must be positive", size);
  b.check(!types.empty(), "the elements have no components");
  Cond drops = dropRemainder.isNull() ? Cond(false) : asCond(dropRemainder);
  return makeDataset(b, op, [=, &b](Cursor &cursor) -> Next {
    return [=, &b, input = openInput(b, source, cursor)](Consumer consume) {
      SmallVector<Cell> cells;
      for (Type type : types)
        cells.push_back(
            b.getCells().create(ElementList(b, type, std::nullopt, 0)));
      auto getList = [&](size_t i) {
        return ElementList::from(b, b.getCells().get(cells[i]));
      };
      auto getCount = [&] {
        std::optional<ElementList> list = getList(0);
        return list ? list->getLength() : 0;
      };
      auto collect = [&](const Bindings &element) {
        checkElement(b, element, types, "an element");
        for (size_t i = 0; i < cells.size() && !b.hasFailed(); ++i) {
          if (std::optional<ElementList> list = getList(i)) {
            list->push(element[i].read(b));
            b.getCells().set(cells[i], *list);
          }
        }
      };
      repeatWhile(b, op, [&] {
        Cond hasElement = input.next(collect);
        return hasElement && getCount() < size;
      });

      Dim count = getCount();
      return when(b, count > 0 && (!drops || count == size), [&] {
        Bindings batch;
        for (size_t i = 0; i < cells.size(); ++i) {
          std::optional<ElementList> list = getList(i);
          Tensor stacked = list ? stacker(*list, i) : Tensor(b.giveUp());
          if (b.hasFailed())
            return;
          Dim rows = drops.isTrue() ? size : count;
          batch.push_back(
              withShape(stacked, replaceDim(stacked.shape(), 0, rows)));
        }
        consume(batch);
      });
    };
  });
}

static Binding makePlainBatches(Expander &b, Operation *op, ArrayAttr types,
                                const Binding &source, Tensor size,
                                Tensor dropRemainder) {
  return makeBatches(
      b, op, source, size, dropRemainder,
      llvm::to_vector(types.getAsValueRange<TypeAttr>()),
      [](const ElementList &list, size_t) { return list.stack(); });
}

static Binding expand(Expander &b,
                      OneOf<BatchDatasetOp, BatchDatasetV2Op> auto op,
                      Binding source, Tensor size, Tensor dropRemainder = {}) {
  return makePlainBatches(b, op, op.getOutputTypes(), source, size,
                          dropRemainder);
}

static Binding expand(Expander &b, ParallelBatchDatasetOp op, Binding source,
                      Tensor size, Binding, Tensor dropRemainder) {
  return makePlainBatches(b, op, op.getOutputTypes(), source, size,
                          dropRemainder);
}

/// A size of -1 in `wanted` stands for the largest among the elements.
static Tensor stackPadded(Expander &b, const ElementList &list, ShapeRef wanted,
                          Tensor filler) {
  Dim count = list.getLength();
  auto measure = [&](Dim i, ArrayRef<Tensor> largest) {
    Tensor element = list.get(i);
    b.check(element.rank() == wanted.size(),
            "an element of shape {0} cannot be padded to {1}", element.shape(),
            wanted);
    return TensorList{
        maximum(largest[0], b.fromDims(element.shape(), b.i64()))};
  };
  Shape shape = asShape(
      b.forLoop(count, b.zeros(Dim(wanted.size()), b.i64()), measure).front());
  Shape largest = shape;
  for (auto [size, given] : llvm::zip(shape, wanted)) {
    b.check(given < 0 || size <= given,
            "elements of up to the shape {0} cannot be padded to {1}", largest,
            wanted);
    size = select(given < 0, size, given);
  }
  if (b.hasFailed())
    return b.giveUp();

  auto copy = [&](Dim i, ArrayRef<Tensor> batch) {
    return TensorList{updateSlice(batch[0], expandDims(list.get(i), 0),
                                  join(i, Shape(shape.size(), 0)))};
  };
  return b.forLoop(count, broadcastTo(filler, join(count, shape)), copy)
      .front();
}

static Binding
expand(Expander &b, OneOf<PaddedBatchDatasetOp, PaddedBatchDatasetV2Op> auto op,
       Binding source, Tensor size, TensorList paddedShapes, TensorList fillers,
       Tensor dropRemainder = {}) {
  b.check(paddedShapes.size() == fillers.size(),
          "has {0} padded shapes for {1} padding values", paddedShapes.size(),
          fillers.size());
  SmallVector<Shape> shapes;
  SmallVector<Type> types;
  for (auto [sizes, filler] : llvm::zip(paddedShapes, fillers)) {
    b.check(sizes.rank() == 1 && filler.rank() == 0,
            "a padded shape must be a vector and a padding value a scalar, but "
            "they have the shapes {0} and {1}",
            sizes.shape(), filler.shape());
    shapes.push_back(asDims(sizes));
    types.push_back(filler.type());
  }
  return makeBatches(b, op, source, size, dropRemainder, types,
                     [=, &b](const ElementList &list, size_t i) {
                       return stackPadded(b, list, shapes[i], fillers[i]);
                     });
}

#include "TFImport/Conversion/TFImpToPrim/Datasets.inc"
