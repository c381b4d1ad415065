//===- Slices.cpp - Tensors that are stored in parts ----------------------===//

#include "Slices.h"

#include "Files.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tfimport;

Expected<Shape> tfimport::getSliceShape(const Slice &slice,
                                        const Shape &whole) {
  if (Error error = whole.countElements().takeError())
    return error;
  if (slice.size() != whole.sizes.size())
    return makeError("a slice of rank {0} does not fit shape {1}", slice.size(),
                     whole.str());
  Shape shape{.ranked = true};
  for (auto [extent, size] : zip_equal(slice, whole.sizes)) {
    int64_t length = extent.length == -1 ? size : extent.length;
    if (extent.start < 0 || length < 0 || length > size - extent.start)
      return makeError("a slice lies outside shape {0}", whole.str());
    shape.sizes.push_back(length);
  }
  return shape;
}

namespace {
/// The elements of a tensor that is being put together.
class Elements {
public:
  Elements(TypeCode type, const Shape &shape)
      : result{.type = type, .shape = shape},
        width(getInfo(*type.get()).bytes) {
    int64_t count = cantFail(shape.countElements());
    if (type.get() == DataType::String)
      result.strings.resize(count);
    else
      bytes.resize(count * width);
  }

  void copy(int64_t to, const Tensor &source, int64_t from, int64_t count) {
    if (result.type.get() == DataType::String)
      std::copy_n(&source.strings[from], count, &result.strings[to]);
    else
      std::copy_n(source.bytes.data.begin() + from * width, count * width,
                  &bytes[to * width]);
  }

  Tensor finish() {
    result.bytes = Bytes::own(std::move(bytes));
    return std::move(result);
  }

private:
  Tensor result;
  int64_t width;
  std::string bytes;
};
} // namespace

/// Calls `visit` for each row of `slice`, whose shape is `part`, with the row's
/// offsets in the whole and in the part, and its length.
static void forEachRow(const Slice &slice, const Shape &part,
                       const Shape &whole,
                       function_ref<void(int64_t, int64_t, int64_t)> visit) {
  int64_t count = cantFail(part.countElements());
  int64_t length = part.sizes.empty() ? 1 : part.sizes.back();
  for (int64_t inPart = 0; inPart < count; inPart += length) {
    int64_t inWhole = 0, stride = 1, rest = inPart;
    for (size_t dim : reverse(seq(slice.size()))) {
      inWhole += (slice[dim].start + rest % part.sizes[dim]) * stride;
      rest /= part.sizes[dim];
      stride *= whole.sizes[dim];
    }
    visit(inWhole, inPart, length);
  }
}

Expected<Tensor>
tfimport::joinSlices(TypeCode type, const Shape &shape,
                     ArrayRef<std::pair<Slice, Tensor>> parts) {
  int64_t found = 0;
  for (const auto &[slice, part] : parts) {
    Expected<Shape> partShape = getSliceShape(slice, shape);
    if (!partShape)
      return partShape.takeError();
    if (Error error = part.verify())
      return error;
    if (part.type.get() != type.get() || part.shape.sizes != partShape->sizes)
      return makeError("one of its parts is {0} {1}, but should be {2} {3}",
                       part.type.str(), part.shape.str(), type.str(),
                       partShape->str());
    found += cantFail(part.shape.countElements());
  }
  if (parts.empty() || found != cantFail(shape.countElements()))
    return makeError("its parts hold {0} elements, which do not make up {1}",
                     found, shape.str());
  if (parts.size() == 1)
    return parts.front().second;

  Elements elements(type, shape);
  for (const auto &[slice, part] : parts)
    forEachRow(slice, part.shape, shape,
               [&](int64_t inWhole, int64_t inPart, int64_t length) {
                 elements.copy(inWhole, part, inPart, length);
               });
  return elements.finish();
}

Expected<Tensor> tfimport::extractSlice(const Tensor &whole, StringRef spec) {
  auto [sizes, extents] = spec.rsplit(' ');
  if (sizes != join(map_range(whole.shape.sizes, itostr), " "))
    return makeError("its shape is {0}, but the saver's slice is \"{1}\"; is "
                     "the checkpoint from another model?",
                     whole.shape.str(), spec);
  Slice slice;
  for (StringRef text : split(extents, ':')) {
    auto [start, length] = text.split(',');
    Extent &extent = slice.emplace_back();
    if (text != "-" && (!to_integer(start, extent.start, 10) ||
                        !to_integer(length, extent.length, 10)))
      return makeError("the saver's slice \"{0}\" is malformed", spec);
  }
  Expected<Shape> shape = getSliceShape(slice, whole.shape);
  if (!shape)
    return shape.takeError();
  Elements elements(whole.type, *shape);
  forEachRow(slice, *shape, whole.shape,
             [&](int64_t inWhole, int64_t inPart, int64_t length) {
               elements.copy(inPart, whole, inWhole, length);
             });
  return elements.finish();
}
