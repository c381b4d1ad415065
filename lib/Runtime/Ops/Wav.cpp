//===- Wav.cpp - Reads the header of a WAV file ---------------------------===//

#include "Text.h"

using namespace tfimport::runtime;
using std::string_view;

namespace {
struct ChunkHeader {
  char id[4];
  uint32_t size;
};

struct Format {
  uint16_t encoding, channels;
  uint32_t sampleRate, bytesPerSecond;
  uint16_t bytesPerFrame, bitsPerSample;
};
} // namespace

/// Fills `fields` from the start of `bytes`, if there are enough.
template <typename T>
static bool read(string_view bytes, T &fields) {
  return bytes.copy(reinterpret_cast<char *>(&fields), sizeof(T)) == sizeof(T);
}

static bool checkFormat(Call *call, const Format &format) {
  constexpr uint16_t kPCM = 1;
  if (format.encoding != kPCM || format.bitsPerSample != 16)
    return fail(call,
                "the WAV file has encoding %u with %u bits, but only 16-bit "
                "PCM (encoding 1) can be read",
                format.encoding, format.bitsPerSample);
  if (format.channels == 0 || format.bytesPerFrame != 2 * format.channels ||
      format.bytesPerSecond != format.bytesPerFrame * format.sampleRate)
    return fail(call,
                "the WAV header's %u channels at %u Hz do not fit its %u bytes "
                "a frame and %u bytes a second",
                format.channels, format.sampleRate, format.bytesPerFrame,
                format.bytesPerSecond);
  return true;
}

extern "C" bool tfimpReadWavHeader(Call *call,
                                   const ReadWavHeaderOperands &operands,
                                   const ReadWavHeaderResults &results) {
  constexpr size_t kFirstChunk = 12;
  string_view file = Strings(call, operands.file)[0];
  if (file.size() < kFirstChunk || !file.starts_with("RIFF") ||
      file.substr(8, 4) != "WAVE")
    return fail(call, "the input is not a WAV file: it lacks the RIFF header");

  Format format;
  bool hasFormat = false;
  ChunkHeader chunk;
  for (string_view rest = file.substr(kFirstChunk); read(rest, chunk);) {
    rest.remove_prefix(sizeof chunk);
    string_view id(chunk.id, sizeof chunk.id);
    if (chunk.size > rest.size())
      return fail(call,
                  "the WAV file is truncated: a chunk has %zu of its %u bytes",
                  rest.size(), chunk.size);
    if (id == "fmt ")
      hasFormat = read(rest.substr(0, chunk.size), format);
    if (id == "data" && hasFormat) {
      if (!checkFormat(call, format))
        return false;
      std::array<int64_t, 4> header = {chunk.size / format.bytesPerFrame,
                                       format.channels, format.sampleRate,
                                       rest.data() - file.data()};
      std::ranges::copy(header, getElements<int64_t>(results.header).begin());
      return true;
    }
    // Chunks start at even offsets, though not all writers add the pad.
    rest.remove_prefix(chunk.size);
    if (chunk.size % 2 && rest.starts_with('\0'))
      rest.remove_prefix(1);
  }
  return fail(call, "the WAV file has no %s chunk",
              hasFormat ? "data" : "format");
}
