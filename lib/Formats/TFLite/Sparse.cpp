//===- Sparse.cpp - Weights that are stored without their zeros -----------===//
//
// The elements are the leaves of a tree with a level for each axis, and for
// each axis of a block. A dense level has every index; a compressed one lists
// those of each parent in a segment, as the CSR format does.
//
//===----------------------------------------------------------------------===//

#include "File.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tfimport;
using namespace tfimport::tflite;

namespace {
struct Level {
  int64_t size = 0;
  /// The distance in the dense tensor between neighbours of this level.
  int64_t stride = 0;
  bool isCompressed = false;
  std::vector<int64_t> segments, indices;
};

struct Densifier {
  /// Copies the leaves below node `parent`, which starts at `offset`.
  bool visit(ArrayRef<Level> levels, uint64_t parent, int64_t offset);

  size_t width;
  StringRef values;
  std::string dense;
};
} // namespace

bool Densifier::visit(ArrayRef<Level> levels, uint64_t parent, int64_t offset) {
  if (levels.empty()) {
    if (parent >= values.size() / width)
      return false;
    copy(values.substr(parent * width, width), &dense[offset * width]);
    return true;
  }
  const Level &level = levels.front();
  if (!level.isCompressed)
    return all_of(seq(level.size), [&](int64_t index) {
      return visit(levels.drop_front(), parent * level.size + index,
                   offset + index * level.stride);
    });
  if (parent + 1 >= level.segments.size())
    return false;
  int64_t start = level.segments[parent], end = level.segments[parent + 1];
  if (start < 0 || end < start || end - start > level.size ||
      end > std::ssize(level.indices))
    return false;
  return all_of(seq(start, end), [&](int64_t node) {
    int64_t index = level.indices[node];
    return index >= 0 && index < level.size &&
           visit(levels.drop_front(), node, offset + index * level.stride);
  });
}

static std::vector<int64_t> readIndices(schema::Indices kind,
                                        const void *table) {
  auto read = [](const auto *typed) {
    const auto *values = typed ? typed->values() : nullptr;
    return values ? std::vector<int64_t>(values->begin(), values->end())
                  : std::vector<int64_t>();
  };
  switch (kind) {
  case schema::Indices::Ints:
    return read(static_cast<const schema::Ints *>(table));
  case schema::Indices::Shorts:
    return read(static_cast<const schema::Shorts *>(table));
  case schema::Indices::Octets:
    return read(static_cast<const schema::Octets *>(table));
  default:
    return {};
  }
}

/// Returns the levels in the order of the axes, with only sizes and strides.
static std::optional<std::vector<Level>>
measureAxes(const schema::Sparsity &sparsity, ArrayRef<int64_t> shape) {
  ArrayRef<int32_t> order = view(sparsity.order());
  ArrayRef<int32_t> blocked = view(sparsity.blocked_axes());
  std::vector<Level> axes(shape.size() +
                          std::min(blocked.size(), shape.size()));
  if (!sparsity.levels() || order.size() != shape.size() + blocked.size() ||
      order.size() != axes.size() ||
      countOf(sparsity.levels()) != order.size() ||
      !std::ranges::is_permutation(order, to_vector(seq<int>(order.size()))))
    return std::nullopt;
  int64_t stride = 1;
  for (size_t axis : reverse(seq(shape.size()))) {
    axes[axis] = {shape[axis], stride};
    stride *= shape[axis];
  }
  for (auto [number, axis] : enumerate(blocked)) {
    size_t inner = shape.size() + number;
    int64_t size = sparsity.levels()
                       ->Get(find(order, inner) - order.begin())
                       ->dense_size();
    if (axis < 0 || axis >= std::ssize(shape) || size <= 0 ||
        axes[axis].size % size != 0)
      return std::nullopt;
    axes[inner] = {size, axes[axis].stride};
    axes[axis] = {axes[axis].size / size, axes[axis].stride * size};
  }
  return axes;
}

Expected<std::string> tflite::densify(const schema::Sparsity &sparsity,
                                      const Shape &shape, size_t width,
                                      StringRef values, File &file) {
  uint64_t count = cantFail(shape.countElements());
  if (count == 0)
    return "";
  std::optional<std::vector<Level>> axes = measureAxes(sparsity, shape.sizes);
  if (!axes || width == 0)
    return makeError("its sparse format does not fit the shape {0}",
                     shape.str());
  if (Error error = file.spend(count * width))
    return error;
  std::vector<Level> levels;
  for (auto [axis, table] : zip(view(sparsity.order()), *sparsity.levels())) {
    Level &level = levels.emplace_back((*axes)[axis]);
    level.isCompressed = table->is_compressed();
    level.segments = readIndices(table->segments_type(), table->segments());
    level.indices = readIndices(table->indices_type(), table->indices());
    if (Error error = file.spend(level.segments.size() + level.indices.size()))
      return error;
  }
  Densifier densifier{width, values, std::string(count * width, '\0')};
  if (!densifier.visit(levels, /*parent=*/0, /*offset=*/0))
    return makeError("its sparse indices are out of range");
  return std::move(densifier.dense);
}
