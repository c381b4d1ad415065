//===- FFT.cpp - The Fourier transform, in n log n for any length ---------===//
//
// Eight lines are transformed at once, one in each lane of a vector, so no step
// needs a shuffle. A long or lone line is folded into a matrix, whose columns
// and then rows are such lines. All arithmetic is on doubles.
//
//===----------------------------------------------------------------------===//

#include "Vectors.h"

#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/OpSupport.h"

#include <algorithm>
#include <bit>
#include <numbers>

using namespace tfimport;
using namespace tfimport::runtime;

static constexpr int kLanes = 8;
/// A step takes time in proportion to its radix, a prime factor of the length.
static constexpr int kMaxRadix = 31;
/// Longer lines are folded, since eight would not fit the cache.
static constexpr int64_t kMaxUnfolded = 2048;
/// Lines up to this length are not folded even if they leave lanes idle.
static constexpr int64_t kMaxShort = 64;

namespace {

using Vector = double __attribute__((ext_vector_type(kLanes)));

/// A complex number, or a vector of them.
template <typename T>
struct Parts {
  TFIMP_INLINE Parts operator+(const Parts &z) const {
    return {re + z.re, im + z.im};
  }
  TFIMP_INLINE Parts operator-(const Parts &z) const {
    return {re - z.re, im - z.im};
  }
  template <typename U>
  TFIMP_INLINE Parts operator*(const Parts<U> &z) const {
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
  TFIMP_INLINE Parts operator*(double x) const { return {re * x, im * x}; }
  TFIMP_INLINE Parts conj() const { return {re, -im}; }
  TFIMP_INLINE Parts timesI() const { return {-im, re}; }

  T re, im;
};
using Complex = Parts<double>;
using Lanes = Parts<Vector>;

/// Lines of complex numbers in memory. Offsets count those numbers.
struct Lines {
  int64_t getStart(int64_t line) const {
    return line / run * runStride + line % run;
  }
  /// Returns the lines that start at the first `count` elements of `line`, and
  /// take every `count`th from there.
  Lines fold(int64_t line, int64_t count) const {
    int64_t bytes = isSingle ? sizeof(float) * 2 : sizeof(Complex);
    return {static_cast<char *>(data) + getStart(line) * bytes,
            isSingle,
            /*step=*/count * step,
            /*run=*/1,
            /*runStride=*/step,
            factors};
  }
  /// Calls `body` with the elements, as their type.
  TFIMP_INLINE void visit(const auto &body) const {
    if (isSingle)
      body(static_cast<Parts<float> *>(data));
    else
      body(static_cast<Complex *>(data));
  }

  void *data;
  bool isSingle;
  /// From one element of a line to the next.
  int64_t step;
  /// Lines start side by side, in runs of this many.
  int64_t run, runStride;
  /// Each part is multiplied by its own as it is read or written.
  Complex factors = {1, 1};
};

/// A real line of even length is transformed as a complex one of half that.
enum class Kind { Complex, FromReal, ToReal };

/// The powers of `exp(-2 pi i / n)`, each as a product from two short tables.
class Roots {
public:
  bool initialize(Scratch &scratch, int64_t n);
  TFIMP_INLINE Complex operator[](int64_t power) const {
    return coarse[power >> shift] * fine[power & ((int64_t(1) << shift) - 1)];
  }

private:
  Complex *fine, *coarse;
  int shift;
};

/// Transforms lines of a length that has only small factors, eight at a time.
struct Batched {
  bool initialize(Scratch &scratch, int64_t length, Kind kind = Kind::Complex);
  void run(const Lines &input, const Lines &output, int64_t count) const;

  int64_t length;
  Kind kind;
  Complex *roots;
  Roots realRoots;
  Lanes *work, *spare;
  /// If set, element `k` of line `j` is then multiplied by `twiddles[j * k]`.
  /// `laneTwiddles` has those of the first eight lines.
  const Roots *twiddles = nullptr;
  Lanes *laneTwiddles = nullptr;
};

/// Transforms one line of any length.
class Folded {
public:
  bool initialize(Scratch &scratch, int64_t length);
  void run(const Lines &input, const Lines &output, int64_t line) const;

private:
  bool initializeChirp(Scratch &scratch, int64_t padded);
  void runSmooth(const Lines &input, const Lines &output, int64_t line) const;

  int64_t length;
  Batched columns, rows;
  Roots twiddles;
  Complex *matrix;
  /// These are for a length with a large factor.
  Complex *chirp = nullptr, *filter, *signal;
};

} // namespace

/// Returns contiguous lines of doubles.
static Lines getRows(Complex *data, int64_t length = 0) {
  return {data, /*isSingle=*/false, /*step=*/1, /*run=*/1, length};
}

static void readLine(const Lines &lines, int64_t line, int64_t count,
                     Complex *to) {
  Complex factors = lines.factors;
  lines.visit([&](auto *from) {
    from += lines.getStart(line);
    for (int64_t i = 0; i < count; ++i, from += lines.step)
      to[i] = {from->re * factors.re, from->im * factors.im};
  });
}

static void writeLine(const Complex *from, const Lines &lines, int64_t line,
                      int64_t count) {
  Complex factors = lines.factors;
  lines.visit([&]<typename T>(Parts<T> *to) {
    to += lines.getStart(line);
    for (int64_t i = 0; i < count; ++i, to += lines.step)
      *to = {T(from[i].re * factors.re), T(from[i].im * factors.im)};
  });
}

static bool hasOnlySmallFactors(int64_t length) {
  for (int64_t factor = 2; factor <= kMaxRadix; ++factor)
    while (length % factor == 0)
      length /= factor;
  return length == 1;
}

static Complex getRoot(int64_t power, int64_t n) {
  // Whole quarter turns are taken exactly.
  int64_t quarters = (8 * power + n) / (2 * n);
  double angle = std::numbers::pi / 2 * (4 * power - quarters * n) / n;
  Complex root = {std::cos(angle), std::sin(angle)};
  for (; quarters > 0; --quarters)
    root = root.timesI();
  return root.conj();
}

bool Roots::initialize(Scratch &scratch, int64_t n) {
  shift = std::bit_width(uint64_t(n)) / 2;
  int64_t stride = int64_t(1) << shift;
  fine = scratch.allocate<Complex>(stride + n / stride + 1);
  if (!fine)
    return false;
  coarse = fine + stride;
  for (int64_t i = 0; i < stride; ++i)
    fine[i] = getRoot(i, n);
  for (int64_t i = 0; i * stride < n; ++i)
    coarse[i] = getRoot(i * stride, n);
  return true;
}

/// Turns the transform of `half` pairs of real numbers into twice the first
/// `half + 1` frequencies of those numbers. On conjugates, it does the reverse.
template <typename T>
TFIMP_INLINE static void mirror(Parts<T> *z, int64_t half, const Roots &roots,
                                Kind kind) {
  if (kind == Kind::FromReal)
    z[half] = z[0];
  else
    z[0].im = z[half].im = 0;
  for (int64_t k = 0; k <= half / 2; ++k) {
    Parts<T> even = z[k] + z[half - k].conj();
    Parts<T> odd = ((z[k] - z[half - k].conj()) * roots[k]).timesI();
    z[half - k] = (even + odd).conj();
    z[k] = even - odd;
  }
}

//===----------------------------------------------------------------------===//
// Eight lines at once
//===----------------------------------------------------------------------===//

/// Transforms `radix` elements that are `gap` apart, and passes each result
/// with its frequency to `put`.
TFIMP_INLINE static void butterfly(int radix, const Lanes *x, int64_t gap,
                                   const Complex *roots, const auto &put) {
  if (radix == 2) {
    put(0, x[0] + x[gap]);
    return put(1, x[0] - x[gap]);
  }
  if (radix == 4) {
    Lanes a = x[0] + x[2 * gap], b = x[0] - x[2 * gap];
    Lanes c = x[gap] + x[3 * gap], d = (x[gap] - x[3 * gap]).timesI();
    put(0, a + c);
    put(1, b - d);
    put(2, a - c);
    return put(3, b + d);
  }
  // Opposite frequencies of an odd radix share their sums.
  Lanes total = x[0];
  for (int j = 1; j < radix; ++j)
    total = total + x[j * gap];
  put(0, total);
  for (int k = 1; k <= radix / 2; ++k) {
    Lanes even = x[0], odd = {};
    for (int j = 1, power = k; j <= radix / 2; ++j) {
      const Lanes &first = x[j * gap], &last = x[(radix - j) * gap];
      even = even + (first + last) * roots[power * gap].re;
      odd = odd + (first - last) * roots[power * gap].im;
      power += power + k < radix ? k : k - radix;
    }
    put(k, even + odd.timesI());
    put(radix - k, even - odd.timesI());
  }
}

/// A step of Stockham's algorithm. `done` is the product of earlier radices.
TFIMP_INLINE static void runStep(int radix, int64_t length, int64_t done,
                                 const Complex *__restrict roots,
                                 const Lanes *__restrict from,
                                 Lanes *__restrict to) {
  int64_t gap = length / radix;
  for (int64_t start = 0; start < gap; start += done)
    for (int64_t i = 0; i < done; ++i)
      butterfly(radix, from + start + i, gap, roots,
                [&](int k, const Lanes &z) TFIMP_INLINE {
                  to[start * radix + k * done + i] =
                      k == 0 ? z : z * roots[start * k];
                });
}

/// Returns the one of the two buffers that has the result.
TFIMP_INLINE static Lanes *runSteps(int64_t length, const Complex *roots,
                                    Lanes *from, Lanes *to) {
  for (int64_t done = 1; done < length; std::swap(from, to)) {
    int64_t rest = length / done;
    int radix = rest % 4 == 0 ? 4 : 2;
    while (rest % radix != 0)
      ++radix;
    // The common radices get unrolled code.
    if (radix == 4)
      runStep(4, length, done, roots, from, to);
    else if (radix == 2)
      runStep(2, length, done, roots, from, to);
    else if (radix == 3)
      runStep(3, length, done, roots, from, to);
    else if (radix == 5)
      runStep(5, length, done, roots, from, to);
    else
      runStep(radix, length, done, roots, from, to);
    done *= radix;
  }
  return from;
}

/// Moves `count` elements of each line from `first` on, to or from `lanes`.
/// Lanes past the `last` line use its place too, and so are written first.
template <bool isWrite>
TFIMP_INLINE static void transfer(const Lines &lines, int64_t first,
                                  int64_t last, Lanes *lanes, int64_t count) {
  lines.visit([&]<typename T>(Parts<T> *data) TFIMP_INLINE {
    using Pair [[gnu::aligned(sizeof(T))]] =
        T __attribute__((ext_vector_type(2)));
    using Narrow = T __attribute__((ext_vector_type(kLanes)));
    using Pairs = T __attribute__((ext_vector_type(2 * kLanes)));
    Pair *starts[kLanes];
    for (int lane = 0; lane < kLanes; ++lane)
      starts[lane] = reinterpret_cast<Pair *>(
          data + lines.getStart(std::min(first + lane, last)));
    Complex factors = lines.factors;
    for (int64_t i = 0, step = lines.step; i < count; ++i) {
      Pairs pairs;
      if constexpr (isWrite) {
        pairs.even = __builtin_convertvector(lanes[i].re * factors.re, Narrow);
        pairs.odd = __builtin_convertvector(lanes[i].im * factors.im, Narrow);
#pragma unroll
        for (int lane = kLanes - 1; lane >= 0; --lane)
          starts[lane][i * step] = Pair{pairs[2 * lane], pairs[2 * lane + 1]};
      } else {
#pragma unroll
        for (int lane = 0; lane < kLanes; ++lane) {
          Pair pair = starts[lane][i * step];
          pairs[2 * lane] = pair.x;
          pairs[2 * lane + 1] = pair.y;
        }
        lanes[i] = {__builtin_convertvector(pairs.even, Vector) * factors.re,
                    __builtin_convertvector(pairs.odd, Vector) * factors.im};
      }
    }
  });
}

bool Batched::initialize(Scratch &scratch, int64_t newLength, Kind newKind) {
  length = newLength;
  kind = newKind;
  Roots powers;
  if (!(roots = scratch.allocate<Complex>(length)) ||
      !(work = scratch.allocate<Lanes>(2 * (length + 1))) ||
      !powers.initialize(scratch, length))
    return false;
  spare = work + length + 1;
  for (int64_t i = 0; i < length; ++i)
    roots[i] = powers[i];
  return kind == Kind::Complex || realRoots.initialize(scratch, 2 * length);
}

void Batched::run(const Lines &input, const Lines &output,
                  int64_t count) const {
  withWidestVectors([&]<int>() TFIMP_INLINE {
    for (int64_t first = 0; first < count; first += kLanes) {
      transfer<false>(input, first, count - 1, work,
                      length + (kind == Kind::ToReal));
      if (kind == Kind::ToReal)
        mirror(work, length, realRoots, kind);
      Lanes *result = runSteps(length, roots, work, spare);
      if (kind == Kind::FromReal)
        mirror(result, length, realRoots, kind);
      for (int64_t k = 0; twiddles && k < length; ++k)
        result[k] = result[k] * laneTwiddles[k] * (*twiddles)[first * k];
      transfer<true>(output, first, count - 1, result,
                     length + (kind == Kind::FromReal));
    }
  });
}

//===----------------------------------------------------------------------===//
// One line at a time
//===----------------------------------------------------------------------===//

bool Folded::initialize(Scratch &scratch, int64_t newLength) {
  length = newLength;
  int64_t size = hasOnlySmallFactors(length)
                     ? length
                     : std::bit_ceil<uint64_t>(2 * length - 1);
  auto height = int64_t(std::sqrt(size));
  while (size % height != 0)
    --height;
  int64_t width = size / height;
  if (!columns.initialize(scratch, height) ||
      !rows.initialize(scratch, width) || !twiddles.initialize(scratch, size) ||
      !(matrix = scratch.allocate<Complex>(size)) ||
      !(columns.laneTwiddles = scratch.allocate<Lanes>(height)))
    return false;
  columns.twiddles = &twiddles;
  for (int64_t k = 0; k < height; ++k) {
    for (int lane = 0; lane < kLanes; ++lane) {
      Complex twiddle = twiddles[lane * k % size];
      columns.laneTwiddles[k].re[lane] = twiddle.re;
      columns.laneTwiddles[k].im[lane] = twiddle.im;
    }
  }
  return size == length || initializeChirp(scratch, size);
}

void Folded::runSmooth(const Lines &input, const Lines &output,
                       int64_t line) const {
  int64_t height = columns.length, width = rows.length;
  columns.run(input.fold(line, width), getRows(matrix, height), width);
  rows.run(getRows(matrix).fold(0, height), output.fold(line, height), height);
}

/// Bluestein's algorithm: the transform is a convolution with a chirp, which
/// can be padded to a power of two.
bool Folded::initializeChirp(Scratch &scratch, int64_t padded) {
  Roots powers;
  chirp = scratch.allocate<Complex>(length + 2 * padded);
  if (!chirp || !powers.initialize(scratch, 2 * length))
    return false;
  filter = chirp + length;
  signal = filter + padded;
  std::fill_n(filter, padded, Complex{});
  for (int64_t k = 0, square = 0; k < length; ++k) {
    chirp[k] = powers[square];
    filter[k] = filter[(padded - k) % padded] =
        chirp[k].conj() * (1.0 / padded);
    square = (square + 2 * k + 1) % (2 * length);
  }
  runSmooth(getRows(filter), getRows(filter), 0);
  return true;
}

void Folded::run(const Lines &input, const Lines &output, int64_t line) const {
  if (!chirp)
    return runSmooth(input, output, line);
  int64_t padded = signal - filter;
  readLine(input, line, length, signal);
  for (int64_t k = 0; k < padded; ++k)
    signal[k] = k < length ? signal[k] * chirp[k] : Complex{};
  runSmooth(getRows(signal), getRows(signal), 0);
  // Conjugating before and after a transform inverts it.
  for (int64_t k = 0; k < padded; ++k)
    signal[k] = (signal[k] * filter[k]).conj();
  runSmooth(getRows(signal), getRows(signal), 0);
  for (int64_t k = 0; k < length; ++k)
    signal[k] = signal[k].conj() * chirp[k];
  writeLine(signal, output, line, length);
}

//===----------------------------------------------------------------------===//
// Runtime functions
//===----------------------------------------------------------------------===//

/// Transforms `count` lines of `length` complex numbers. The spectrum of real
/// numbers has one more.
static bool transform(Scratch &scratch, const Lines &input, const Lines &output,
                      int64_t count, int64_t length, Kind kind) {
  if (hasOnlySmallFactors(length) &&
      length <= (count >= kLanes / 2 ? kMaxUnfolded : kMaxShort)) {
    Batched batched;
    if (!batched.initialize(scratch, length, kind))
      return false;
    batched.run(input, output, count);
    return true;
  }

  Folded folded;
  if (!folded.initialize(scratch, length))
    return false;
  if (kind == Kind::Complex) {
    for (int64_t line = 0; line < count; ++line)
      folded.run(input, output, line);
    return true;
  }
  Roots roots;
  auto *spectrum = scratch.allocate<Complex>(length + 1);
  if (!spectrum || !roots.initialize(scratch, 2 * length))
    return false;
  for (int64_t line = 0; line < count; ++line) {
    if (kind == Kind::FromReal) {
      folded.run(input, getRows(spectrum), line);
      mirror(spectrum, length, roots, kind);
      writeLine(spectrum, output, line, length + 1);
    } else {
      readLine(input, line, length + 1, spectrum);
      mirror(spectrum, length, roots, kind);
      folded.run(getRows(spectrum), output, line);
    }
  }
  return true;
}

static Lines getLines(const TensorView &tensor, int64_t length, Complex factors,
                      int64_t inner = 1) {
  bool isSingle =
      tensor.type == DataType::Float32 || tensor.type == DataType::Complex64;
  return {tensor.data, isSingle, inner, inner, length * inner, factors};
}

extern "C" bool tfimpFFT(Call *call, const FFTOperands &operands,
                         const FFTResults &results) {
  const TensorView &signal = operands.signal;
  int64_t length = getDim(signal, 1), inner = getDim(signal, 2);
  if (getNumElements(signal) == 0)
    return true;
  bool isInverse = getInteger(operands.isInverse);
  Complex before = {1, isInverse ? -1.0 : 1.0};
  Complex after = isInverse ? before * (1.0 / length) : before;
  Scratch scratch(call);
  return transform(scratch, getLines(signal, length, before, inner),
                   getLines(results.spectrum, length, after, inner),
                   getDim(signal, 0) * inner, length, Kind::Complex);
}

/// An odd length has no pairs, so the lines are made complex.
template <typename T>
static bool transformOdd(Scratch &scratch, T *reals, const Lines &spectrum,
                         int64_t count, int64_t length, Kind kind) {
  auto *all = scratch.allocate<Complex>(count * length);
  if (!all)
    return false;
  for (int64_t line = 0; line < count; ++line) {
    Complex *row = all + line * length;
    if (kind == Kind::FromReal) {
      for (int64_t i = 0; i < length; ++i)
        row[i] = {reals[line * length + i], 0};
      continue;
    }
    readLine(spectrum, line, length / 2 + 1, row);
    row[0].im = 0;
    for (int64_t i = 1; i <= length / 2; ++i)
      row[length - i] = row[i].conj();
  }
  Lines rows = getRows(all, length);
  if (!transform(scratch, rows, rows, count, length, Kind::Complex))
    return false;
  for (int64_t line = 0; kind == Kind::FromReal && line < count; ++line)
    writeLine(all + line * length, spectrum, line, length / 2 + 1);
  for (int64_t i = 0; kind == Kind::ToReal && i < count * length; ++i)
    reals[i] = all[i].re / length;
  return true;
}

template <typename T>
static bool transformReals(Call *call, const TensorView &signal,
                           const TensorView &spectrum, Kind kind) {
  if (getNumElements(signal) == 0)
    return true;
  int64_t length = getDim(signal, -1), half = length / 2;
  int64_t count = getNumElements(signal) / length;
  Lines frequencies =
      getLines(spectrum, half + 1, {1, kind == Kind::ToReal ? -1.0 : 1.0});
  Scratch scratch(call);
  if (length % 2 != 0)
    return transformOdd(scratch, getElements<T>(signal).data(), frequencies,
                        count, length, kind);
  if (kind == Kind::FromReal)
    return transform(scratch, getLines(signal, half, {0.5, 0.5}), frequencies,
                     count, half, kind);
  return transform(scratch, frequencies,
                   getLines(signal, half, {1.0 / length, -1.0 / length}), count,
                   half, kind);
}

#define DEFINE_REAL_TRANSFORMS(bits, T)                                        \
  extern "C" bool tfimpRealFFT##bits(Call *call,                               \
                                     const RealFFT##bits##Operands &operands,  \
                                     const RealFFT##bits##Results &results) {  \
    return transformReals<T>(call, operands.signal, results.spectrum,          \
                             Kind::FromReal);                                  \
  }                                                                            \
  extern "C" bool tfimpInverseRealFFT##bits(                                   \
      Call *call, const InverseRealFFT##bits##Operands &operands,              \
      const InverseRealFFT##bits##Results &results) {                          \
    return transformReals<T>(call, results.signal, operands.spectrum,          \
                             Kind::ToReal);                                    \
  }
DEFINE_REAL_TRANSFORMS(32, float)
DEFINE_REAL_TRANSFORMS(64, double)
#undef DEFINE_REAL_TRANSFORMS
