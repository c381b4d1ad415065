//===- SampleCrop.cpp - A random crop that covers enough of an object -----===//
//
// Each step rounds and draws as TensorFlow's does, so that equal seeds give
// equal crops.
//
//===----------------------------------------------------------------------===//

#include "Philox.h"

#include <optional>

using namespace tfimport::runtime;

namespace {
struct Rectangle {
  int64_t top, left, bottom, right;

  float getArea() const { return (bottom - top) * (right - left); }

  float getOverlap(const Rectangle &other) const {
    Rectangle both = {std::max(top, other.top), std::max(left, other.left),
                      std::min(bottom, other.bottom),
                      std::min(right, other.right)};
    return both.top < both.bottom && both.left < both.right ? both.getArea()
                                                            : 0;
  }
};
} // namespace

/// Returns a number in `[0, count)`, each as likely as any other.
static uint32_t drawBelow(Philox &random, uint32_t count) {
  uint32_t rejected = (UINT32_MAX % count + 1) % count, bits = 0;
  do
    bits = random.drawBits();
  while (bits < rejected);
  return bits % count;
}

/// Rounds to even. What is too large for any image stays so, without overflow.
static int64_t roundSide(float side) {
  return std::llrint(std::fmin(side, 0x1p31f));
}

/// Tries for a crop whose width is `aspect` times its height, and whose share
/// of the image is in the range `areas`.
static std::optional<Rectangle> drawCrop(Philox &random, const Rectangle &image,
                                         float aspect,
                                         std::span<const float> areas) {
  if (image.getArea() == 0 || !(aspect > 0) || areas[0] > areas[1])
    return std::nullopt;
  float leastArea = areas[0] * image.right * image.bottom;
  float mostArea = areas[1] * image.right * image.bottom;
  auto getWidth = [&](int64_t height) { return roundSide(height * aspect); };
  auto getArea = [&](int64_t height) {
    return float(height * getWidth(height));
  };

  int64_t tallest = roundSide(std::sqrt(mostArea / aspect));
  if (getWidth(tallest) > image.right) {
    tallest = (image.right + 0.5 - 1e-7f) / aspect;
    tallest -= getWidth(tallest) > image.right;
  }
  tallest = std::min(tallest, image.bottom);
  int64_t height = std::min(roundSide(std::sqrt(leastArea / aspect)), tallest);
  if (height < tallest)
    height += drawBelow(random, tallest - height + 1);

  // Rounding may have taken the area just out of its range.
  height += getArea(height) < leastArea;
  height -= getArea(height) > mostArea;
  int64_t width = getWidth(height);
  if (getArea(height) < leastArea || getArea(height) > mostArea ||
      height <= 0 || height > image.bottom || width <= 0 || width > image.right)
    return std::nullopt;

  auto drawOffset = [&](int64_t room) -> int64_t {
    return room > 0 ? drawBelow(random, room) : 0;
  };
  int64_t top = drawOffset(image.bottom - height);
  int64_t left = drawOffset(image.right - width);
  return Rectangle{top, left, top + height, left + width};
}

/// With no boxes, the whole image is the object.
static bool coversAnObject(const Rectangle &crop, const Rectangle &image,
                           const SampleCropOperands &operands) {
  auto covers = [&](const Rectangle &object) {
    return object.getArea() >= 1 &&
           crop.getOverlap(object) / object.getArea() >=
               getScalar<float>(operands.leastCovered);
  };
  std::span<const float> boxes = getElements<const float>(operands.boxes);
  for (size_t i = 0; i < boxes.size(); i += 4)
    if (covers({int64_t(boxes[i] * image.bottom),
                int64_t(boxes[i + 1] * image.right),
                int64_t(boxes[i + 2] * image.bottom),
                int64_t(boxes[i + 3] * image.right)}))
      return true;
  return boxes.empty() && covers(image);
}

extern "C" bool tfimpSampleCrop(Call *call, const SampleCropOperands &operands,
                                const SampleCropResults &results) {
  Philox random(operands.key, operands.counter);
  int64_t attempts = getInteger(operands.attempts);
  random.reserve(results.counter, attempts);
  auto aspects = getElements<const float>(operands.aspectRatios);
  Rectangle image = {0, 0, getInteger(operands.size, 0),
                     getInteger(operands.size, 1)};
  Rectangle chosen = image;
  for (int64_t i = 0; i < attempts; ++i) {
    if (!tfimpPoll(call))
      return false;
    float aspect =
        random.drawUniform<float>() * (aspects[1] - aspects[0]) + aspects[0];
    std::optional<Rectangle> crop = drawCrop(
        random, image, aspect, getElements<const float>(operands.areas));
    if (crop && coversAnObject(*crop, image, operands)) {
      chosen = *crop;
      break;
    }
  }
  std::ranges::copy(std::array{chosen.top, chosen.left,
                               chosen.bottom - chosen.top,
                               chosen.right - chosen.left},
                    getElements<int64_t>(results.samples).begin());
  return true;
}
