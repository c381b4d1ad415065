//===- Products.cpp - The products in decompositions ----------------------===//

#include "Products.h"

#include "../Hosted/AllocationGuard.h"
#include "Vectors.h"

#include <algorithm>
#include <cstring>

using namespace tfimport;
using namespace tfimport::runtime;

/// The rows of a register tile, and the blocks of the operands that are packed
/// together.
static constexpr int64_t kTileRows = 6;
static constexpr int64_t kBlockRows = 16 * kTileRows;
static constexpr int64_t kBlockDepth = 128, kBlockColumns = 512;
/// Packing does not pay for fewer multiplications than this.
static constexpr int64_t kMinPackedWork = 2048;
/// Triangles are halved down to this size.
static constexpr int64_t kLeafSize = 8;

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

/// Adds `count` rows of `rhs` at once, each with its factor from `lhs`.
template <int count>
TFIMP_INLINE static void addRows(double *__restrict sum, double scale,
                                 Strided lhs, Strided rhs, int64_t first) {
  double factors[count];
  for (int k = 0; k < count; ++k)
    factors[k] = scale * lhs(0, first + k);
  const double *row = &rhs(first, 0);
  for (int64_t j = 0; j < rhs.columns; ++j)
    for (int k = 0; k < count; ++k)
      sum[j] += factors[k] * row[k * rhs.rowStride + j];
}

/// Adds the dot products of `lhs` with `count` columns of `rhs` at once.
template <int count>
TFIMP_INLINE static void addDots(Strided sum, double scale, const double *lhs,
                                 Strided rhs, int64_t first) {
#pragma clang fp reassociate(on)
  double dots[count] = {};
  const double *column = &rhs(0, first);
#pragma clang loop interleave_count(1)
  for (int64_t k = 0; k < rhs.rows; ++k)
    for (int j = 0; j < count; ++j)
      dots[j] += lhs[k] * column[j * rhs.columnStride + k];
  for (int j = 0; j < count; ++j)
    sum(0, first + j) += scale * dots[j];
}

/// For a `sum` and an `lhs` of one row.
TFIMP_INLINE static void addRowProduct(Strided sum, double scale, Strided lhs,
                                       Strided rhs) {
  int64_t next = 0;
  if (sum.columnStride == 1 && rhs.columnStride == 1) {
    for (; next + 4 <= rhs.rows; next += 4)
      addRows<4>(sum.data, scale, lhs, rhs, next);
    for (; next < rhs.rows; ++next)
      addRows<1>(sum.data, scale, lhs, rhs, next);
  } else if (lhs.columnStride == 1 && rhs.rowStride == 1) {
    for (; next + 4 <= rhs.columns; next += 4)
      addDots<4>(sum, scale, lhs.data, rhs, next);
    for (; next < rhs.columns; ++next)
      addDots<1>(sum, scale, lhs.data, rhs, next);
  } else {
    for (int64_t j = 0; j < rhs.columns; ++j) {
      double dot = 0;
      for (int64_t k = 0; k < rhs.rows; ++k)
        dot += lhs(0, k) * rhs(k, j);
      sum(0, j) += scale * dot;
    }
  }
}

/// Copies `matrix` as panels of `width` columns, and pads the last with zeros.
template <int64_t width>
TFIMP_INLINE static void pack(Strided matrix, double *__restrict panels) {
  for (int64_t first = 0; first < matrix.columns; first += width) {
    int64_t count = std::min(width, matrix.columns - first);
    for (int64_t k = 0; k < matrix.rows; ++k, panels += width) {
      const double *row = &matrix(k, first);
      if (count == width && matrix.columnStride == 1) {
        memcpy(panels, row, width * sizeof(double));
      } else if (count == width) {
        for (int64_t j = 0; j < width; ++j)
          panels[j] = row[j * matrix.columnStride];
      } else {
        memset(panels, 0, width * sizeof(double));
        for (int64_t j = 0; j < count; ++j)
          panels[j] = row[j * matrix.columnStride];
      }
    }
  }
}

/// Adds the product of two panels to as much of a register tile as `sum` is.
template <int lanes, int vectors>
TFIMP_INLINE static void addTile(Strided sum, double scale, const double *lhs,
                                 const double *rhs, int64_t depth) {
  using Vector [[gnu::aligned(8)]] =
      double __attribute__((ext_vector_type(lanes)));
  Vector tile[kTileRows][vectors] = {};
  for (int64_t k = 0; k < depth; ++k, lhs += kTileRows, rhs += lanes * vectors)
#pragma unroll
    for (int i = 0; i < kTileRows; ++i)
#pragma unroll
      for (int j = 0; j < vectors; ++j)
        tile[i][j] += lhs[i] * reinterpret_cast<const Vector *>(rhs)[j];

  bool isWhole = sum.rows == kTileRows && sum.columns == lanes * vectors;
  double partial[kTileRows][lanes * vectors];
#pragma unroll
  for (int i = 0; i < kTileRows; ++i) {
#pragma unroll
    for (int j = 0; j < vectors; ++j) {
      if (isWhole)
        reinterpret_cast<Vector *>(&sum(i, 0))[j] += scale * tile[i][j];
      else
        reinterpret_cast<Vector *>(partial[i])[j] = tile[i][j];
    }
  }
  for (int64_t i = 0; !isWhole && i < sum.rows; ++i)
    for (int64_t j = 0; j < sum.columns; ++j)
      (&sum(i, 0))[j] += scale * partial[i][j];
}

/// For a `sum` with contiguous rows, and an `rhs` of at most one block.
template <int lanes, int vectors>
TFIMP_INLINE static void addBlockProduct(Strided sum, double scale, Strided lhs,
                                         Strided rhs, double *rhsPanels) {
  constexpr int64_t kWidth = lanes * vectors;
  int64_t depth = rhs.rows;
  double *lhsPanels = rhsPanels + depth * (rhs.columns + kWidth);
  pack<kWidth>(rhs, rhsPanels);
  for (int64_t top = 0; top < sum.rows; top += kBlockRows) {
    int64_t rows = std::min(kBlockRows, sum.rows - top);
    pack<kTileRows>(lhs.getRows(top, rows).transposed(), lhsPanels);
    for (int64_t i = 0; i < rows; i += kTileRows)
      for (int64_t j = 0; j < sum.columns; j += kWidth)
        addTile<lanes, vectors>(
            sum.getRows(top + i, std::min(kTileRows, rows - i))
                .getColumns(j, std::min(kWidth, sum.columns - j)),
            scale, lhsPanels + i * depth, rhsPanels + j * depth, depth);
  }
}

static void addBlockProduct(Strided sum, double scale, Strided lhs, Strided rhs,
                            double *panels) {
  withWidestVectors([&]<int bytes>() TFIMP_INLINE {
    constexpr int kLanes = bytes / sizeof(double);
    // Only the widest vectors come with enough registers for four in a row.
    if constexpr (bytes == 64)
      if (sum.columns > 2 * kLanes)
        return addBlockProduct<kLanes, 4>(sum, scale, lhs, rhs, panels);
    addBlockProduct<kLanes, 2>(sum, scale, lhs, rhs, panels);
  });
}

void runtime::addProduct(Strided sum, double scale, Strided lhs, Strided rhs) {
  int64_t depth = rhs.rows;
  if (sum.rows > 1 &&
      (sum.columns == 1 || (sum.columnStride != 1 && sum.rowStride == 1)))
    return addProduct(sum.transposed(), scale, rhs.transposed(),
                      lhs.transposed());
  if (sum.rows <= 2 || sum.columnStride != 1 ||
      sum.rows * sum.columns * depth < kMinPackedWork)
    return withWidestVectors([&]<int>() TFIMP_INLINE {
      for (int64_t i = 0; i < sum.rows; ++i)
        addRowProduct(sum.getRows(i, 1), scale, lhs.getRows(i, 1), rhs);
    });

  // The spare columns are for the padding of panels, and for their alignment.
  constexpr int64_t kSpare = 48, kLineBytes = 64;
  int64_t span = std::min(sum.columns, kBlockColumns) +
                 std::min(sum.rows, kBlockRows) + kSpare;
  auto *memory = static_cast<char *>(
      tfimpGuardedMalloc(std::min(depth, kBlockDepth) * span * sizeof(double)));
  auto *panels = reinterpret_cast<double *>(
      memory + -reinterpret_cast<uintptr_t>(memory) % kLineBytes);
  for (int64_t j = 0; j < sum.columns; j += kBlockColumns) {
    int64_t width = std::min(kBlockColumns, sum.columns - j);
    for (int64_t k = 0; k < depth; k += kBlockDepth) {
      int64_t count = std::min(kBlockDepth, depth - k);
      addBlockProduct(sum.getColumns(j, width), scale, lhs.getColumns(k, count),
                      rhs.getRows(k, count).getColumns(j, width), panels);
    }
  }
  tfimpGuardedFree(memory);
}

//===----------------------------------------------------------------------===//
// Triangles
//===----------------------------------------------------------------------===//

/// Splits a size above `leaf` at a multiple of that.
static int64_t halve(int64_t size, int64_t leaf) {
  return (size / 2 + leaf - 1) / leaf * leaf;
}

void runtime::addLowerProduct(Strided sum, double scale, Strided lhs,
                              Strided rhs) {
  constexpr int64_t kSide = 32;
  int64_t size = sum.rows;
  if (size <= kSide) {
    double square[kSide][kSide] = {};
    addProduct({square[0], size, size, kSide, 1}, scale, lhs, rhs);
    for (int64_t i = 0; i < size; ++i)
      for (int64_t j = 0; j <= i; ++j)
        sum(i, j) += square[i][j];
    return;
  }
  int64_t half = halve(size, kSide), rest = size - half;
  Strided bottom = sum.getRows(half, rest), lower = lhs.getRows(half, rest);
  addLowerProduct(sum.getRows(0, half).getColumns(0, half), scale,
                  lhs.getRows(0, half), rhs.getColumns(0, half));
  addProduct(bottom.getColumns(0, half), scale, lower, rhs.getColumns(0, half));
  addLowerProduct(bottom.getColumns(half, rest), scale, lower,
                  rhs.getColumns(half, rest));
}

/// Forward substitution, for a vector of columns at a time.
template <int lanes>
TFIMP_INLINE static void substitute(Strided matrix, bool hasUnitDiagonal,
                                    Strided rhs) {
  using Vector = double __attribute__((ext_vector_type(lanes)));
  for (int64_t first = 0; first < rhs.columns; first += lanes) {
    int64_t last = std::min<int64_t>(lanes, rhs.columns - first) - 1;
    bool isRun = last == lanes - 1 && rhs.columnStride == 1;
    Vector solved[kLeafSize];
    for (int64_t i = 0; i < rhs.rows; ++i) {
      Vector x;
      if (isRun)
        memcpy(&x, &rhs(i, first), sizeof x);
      else
        for (int64_t lane = 0; lane < lanes; ++lane)
          x[lane] = rhs(i, first + std::min(lane, last));
      for (int64_t k = 0; k < i; ++k)
        x -= matrix(i, k) * solved[k];
      solved[i] = hasUnitDiagonal ? x : x / matrix(i, i);
    }
    for (int64_t i = 0; i < rhs.rows; ++i) {
      if (isRun)
        memcpy(&rhs(i, first), &solved[i], sizeof(Vector));
      else
        for (int64_t lane = 0; lane <= last; ++lane)
          rhs(i, first + lane) = solved[i][lane];
    }
  }
}

static Strided reverseRows(Strided matrix) {
  matrix.data = &matrix(matrix.rows - 1, 0);
  matrix.rowStride = -matrix.rowStride;
  return matrix;
}

void runtime::solveTriangle(Strided matrix, bool isLower, bool hasUnitDiagonal,
                            Strided rhs) {
  int64_t size = matrix.rows;
  if (size == 0)
    return;
  if (size <= kLeafSize) {
    // An upper triangle is a lower one from the other end.
    if (!isLower) {
      matrix = reverseRows(reverseRows(matrix).transposed()).transposed();
      rhs = reverseRows(rhs);
    }
    return withWidestVectors([&]<int bytes>() TFIMP_INLINE {
      substitute<bytes / sizeof(double)>(matrix, hasUnitDiagonal, rhs);
    });
  }
  int64_t half = halve(size, kLeafSize), rest = size - half;
  int64_t first = isLower ? 0 : rest, second = isLower ? half : 0;
  Strided solved = rhs.getRows(first, half), open = rhs.getRows(second, rest);
  solveTriangle(matrix.getRows(first, half).getColumns(first, half), isLower,
                hasUnitDiagonal, solved);
  Strided rows = matrix.getRows(second, rest);
  addProduct(open, -1, rows.getColumns(first, half), solved);
  solveTriangle(rows.getColumns(second, rest), isLower, hasUnitDiagonal, open);
}
