//===- Audio.cpp - The front end of speech models -------------------------===//

#include "TFImport/Dialect/TFImp/Ops/Audio.h"

#include "TFImport/Support/RuntimeFunctions.h"

#include "Expansion.h"
#include "Handles/StringCalls.h"

#include "llvm/Support/Endian.h"

#include <numbers>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

using std::numbers::pi;

static Results expand(Expander &b, DecodeWavOp op, Tensor file) {
  if (op.getDesiredChannels() < -1 || op.getDesiredSamples() < -1)
    return b.fail("desired_channels is {0} and desired_samples {1}, but "
                  "neither may be below -1",
                  op.getDesiredChannels(), op.getDesiredSamples());
  Shape header = asShape(
      b.call(RuntimeFunction::ReadWavHeader, file, {{b.i64(), {4}}})[0]);
  if (b.hasFailed())
    return b.giveUp();
  Dim frames = header[0], channels = header[1];
  Tensor samples =
      reshape(copyBytes(file, b.intType(16), frames * channels, header[3]),
              {frames, channels});

  // More frames are silent, and more channels repeat the last.
  TensorList at = b.iotas(
      {op.getDesiredSamples() < 0 ? frames : op.getDesiredSamples(),
       op.getDesiredChannels() < 0 ? channels : op.getDesiredChannels()});
  samples = gather(samples, {at[0], minimum(at[1], channels - 1)});
  return {convert(samples, b.f32()) / 32768, b.scalar(header[2], b.i32())};
}

static Tensor expand(Expander &b, EncodeWavOp, Tensor audio, Tensor rate) {
  constexpr int64_t kHeaderBytes = 44, kFormatBytes = 16, kPCM = 1, kBits = 16;
  Dim channels = audio.dim(1), hertz = asDim(rate), bytes = 2 * audio.size();
  b.check(hertz > 0, "the sample rate {0} is not positive", hertz);
  if (!b.check(channels > 0 && channels <= UINT16_MAX &&
                   kHeaderBytes + bytes <= UINT32_MAX,
               "a WAV file cannot hold audio of the shape {0}", audio.shape()))
    return b.giveUp();

  // The header as 32-bit words, each of which is then cut in two.
  auto tag = [](const char *text) {
    return Dim(llvm::support::endian::read32le(text));
  };
  Tensor words = b.fromDims(
      {tag("RIFF"), kHeaderBytes - 8 + bytes, tag("WAVE"), tag("fmt "),
       kFormatBytes, kPCM + channels * 65536, hertz, 2 * channels * hertz,
       floorMod(2 * channels, 65536) + kBits * 65536, tag("data"), bytes},
      b.i64());
  Tensor header = flatten(stack({words, words >> 16}, 1));

  // Halves round away from zero.
  Tensor scaled = clip(convert(flatten(audio), b.f64()) * 32768, -32768, 32767);
  Tensor samples = select(scaled < 0, ceil(scaled - 0.5), floor(scaled + 0.5));
  Tensor file = concat(
      {convert(header, b.intType(16)), convert(samples, b.intType(16))}, 0);
  return reshape(packBytes(expandDims(file, 0)), {});
}

/// Returns 0, 1, 2... as `f64`.
static Tensor countTo(Expander &b, Dim count) {
  return convert(b.iota(count), b.f64());
}

static Tensor expand(Expander &b, AudioSpectrogramOp op, Tensor audio) {
  int64_t size = op.getWindowSize(), stride = op.getStride();
  if (size < 2 || size > INT32_MAX || stride < 1 || stride > INT32_MAX)
    return b.fail("window_size is {0} and stride {1}, but they must be int32 "
                  "numbers of at least 2 and 1",
                  size, stride);
  int64_t padded = llvm::PowerOf2Ceil(size);
  Dim windows = max(floorDiv(audio.dim(0) - size, stride) + 1, 0);
  TensorList at = b.iotas({audio.dim(1), windows, size});
  Tensor hann = 0.5 - 0.5 * cos(countTo(b, size) * (2 * pi / size));
  Tensor frames =
      convert(gather(audio, {at[1] * stride + at[2], at[0]}), b.f64()) * hann;
  Tensor spectrum = b.call(RuntimeFunction::RealFFT64,
                           pad(frames, {0, 0, 0}, {0, 0, padded - size}),
                           {{ComplexType::get(b.f64()),
                             {audio.dim(1), windows, padded / 2 + 1}}})[0];
  Tensor re = real(spectrum), im = imag(spectrum);
  Tensor power = convert(re * re + im * im, b.f32());
  return op.getMagnitudeSquared() ? power : sqrt(power);
}

static Tensor toMel(Tensor hertz) { return 1127 * log1p(hertz / 700); }

/// Returns the triangular filters, as `[bins, channels]`.
static Tensor getMelFilters(Expander &b, MfccOp op, Dim bins, Tensor rate) {
  int64_t channels = op.getFilterbankChannelCount();
  Tensor lower = b.scalar(op.getLowerFrequencyLimit(), b.f64());
  Tensor upper = b.scalar(op.getUpperFrequencyLimit(), b.f64());
  Tensor binWidth = 0.5 * convert(rate, b.f64()) / (bins - 1);
  // As in HTK, the bin that is nearest to the lower limit is left out.
  Tensor first = floor(1.5 + lower / binWidth), last = floor(upper / binWidth);
  b.checkAll(last < bins,
             "upper_frequency_limit is above half of the sample rate, {0}",
             asDim(rate));

  Tensor bin = expandDims(countTo(b, bins), 1);
  Tensor spacing = (toMel(upper) - toMel(lower)) / (channels + 1);
  Tensor position = (toMel(bin * binWidth) - toMel(lower)) / spacing;
  Tensor weights = maximum(1 - abs(position - 1 - countTo(b, channels)), 0);
  return select((bin >= first) & (bin <= last), weights, 0);
}

static Tensor expand(Expander &b, MfccOp op, Tensor power, Tensor rate) {
  int64_t channels = op.getFilterbankChannelCount();
  int64_t coefficients = op.getDctCoefficientCount();
  b.check(coefficients >= 1 && coefficients <= channels,
          "dct_coefficient_count is {0}, but must be from 1 to "
          "filterbank_channel_count, {1}",
          coefficients, channels);
  b.check(op.getLowerFrequencyLimit() >= 0 &&
              op.getLowerFrequencyLimit() < op.getUpperFrequencyLimit(),
          "the frequency limits must rise, from at least 0");
  b.check(power.dim(2) >= 2, "the spectrogram has {0} bins, but needs 2",
          power.dim(2));
  if (!b.check(asDim(rate) > 0, "the sample rate {0} is not positive",
               asDim(rate)))
    return b.giveUp();

  constexpr double kLeastEnergy = 1e-12;
  Tensor energies = matmul(sqrt(convert(power, b.f64())),
                           getMelFilters(b, op, power.dim(2), rate));
  Tensor angles = expandDims(countTo(b, channels) + 0.5, 1) *
                  countTo(b, coefficients) * (pi / channels);
  return convert(matmul(log(maximum(energies, kLeastEnergy)),
                        cos(angles) * std::sqrt(2.0 / channels)),
                 b.f32());
}

#include "TFImport/Conversion/TFImpToPrim/Audio.inc"
