//===- FFT.cpp - The Fourier transform, in n log n for any length ---------===//

#include "../Hosted/AllocationGuard.h"

#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/OpSupport.h"

#include <algorithm>
#include <bit>
#include <kissfft/kissfft.hh>
#include <numbers>

using namespace tfimport::runtime;

using Complex = std::complex<double>;

/// KISS FFT takes time in proportion to each prime factor of the length.
static bool hasOnlySmallFactors(int64_t length) {
  constexpr int64_t kLargestSmallFactor = 31;
  for (int64_t factor = 2; factor <= kLargestSmallFactor; ++factor)
    while (length % factor == 0)
      length /= factor;
  return length == 1;
}

/// Bluestein's algorithm: the transform is a convolution with a chirp, which
/// can be padded to a power of two.
static void transformByChirp(std::span<const Complex> input,
                             std::span<Complex> output, int64_t length,
                             int64_t padded, Complex *chirp) {
  Complex *filter = chirp + length, *signal = filter + padded;
  Complex *spectrum = signal + padded;
  kissfft<double> fft(padded, /*inverse=*/false);

  std::fill_n(signal, padded, 0);
  // Keeping the square modulo the period keeps the angle accurate.
  for (int64_t k = 0, square = 0; k < length; ++k) {
    chirp[k] = std::polar(1.0, -std::numbers::pi * square / length);
    signal[k] = signal[(padded - k) % padded] = std::conj(chirp[k]);
    square = (square + 2 * k + 1) % (2 * length);
  }
  fft.transform(signal, filter);

  for (size_t start = 0; start < input.size(); start += length) {
    for (int64_t k = 0; k < padded; ++k)
      signal[k] = k < length ? input[start + k] * chirp[k] : 0;
    fft.transform(signal, spectrum);
    // Conjugating before and after a transform inverts it.
    for (int64_t k = 0; k < padded; ++k)
      spectrum[k] = std::conj(spectrum[k] * filter[k]);
    fft.transform(spectrum, signal);
    for (int64_t k = 0; k < length; ++k)
      output[start + k] = std::conj(signal[k]) * chirp[k] / double(padded);
  }
}

extern "C" bool tfimpFFT(Call *call, const FFTOperands &operands,
                         const FFTResults &results) {
  auto input = getElements<const Complex>(operands.signal);
  auto output = getElements<Complex>(results.spectrum);
  int64_t length = getDim(operands.signal, -1);
  if (input.empty())
    return true;
  if (hasOnlySmallFactors(length))
    return guardAllocations(call, [&] {
      kissfft<double> fft(length, /*inverse=*/false);
      for (size_t start = 0; start < input.size(); start += length)
        fft.transform(&input[start], &output[start]);
    });

  int64_t padded = std::bit_ceil<uint64_t>(2 * length - 1);
  Scratch scratch(call);
  auto *memory = scratch.allocate<Complex>(length + 3 * padded);
  return memory && guardAllocations(call, [&] {
           transformByChirp(input, output, length, padded, memory);
         });
}
