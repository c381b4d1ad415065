//===- Wire.h - Protobuf's encoding -----------------------------*- C++ -*-===//
//
// It is coded here, since protobuf's library would need libstdc++ in every
// model.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_CHECKPOINT_WIRE_H
#define TFIMPORT_LIB_RUNTIME_CHECKPOINT_WIRE_H

#include "../Hosted/Memory.h"

#include <string_view>

namespace tfimport::runtime {

enum class WireType { Varint = 0, Fixed64 = 1, Nested = 2, Fixed32 = 5 };

/// Adds `value` to the end of `array`. Returns false if memory is short.
template <typename T>
[[nodiscard]] bool append(Array<T> &array, const T &value, Error &error) {
  if (!array.growTo(array.size() + 1, error))
    return false;
  array.end()[-1] = value;
  return true;
}

/// Takes values from the front of some bytes. Past their end, it gives zeros
/// and is no longer valid.
struct Decoder {
  std::string_view takeBytes(uint64_t count);
  uint32_t takeFixed32();
  uint64_t takeFixed64();
  uint64_t takeVarint();

  std::string_view rest;
  bool isValid = true;
};

/// Collects bytes. If memory is short, it sets the error and drops them.
class Encoder {
public:
  explicit Encoder(Error &error) : error(error) {}

  void addByte(char byte) { addBytes({&byte, 1}); }
  void addBytes(std::string_view more);
  void addFixed32(uint32_t value);
  void addVarint(uint64_t value);

  void addTag(int number, WireType type) { addVarint(number << 3 | int(type)); }
  void addField(int number, uint64_t value);
  void addField(int number, std::string_view bytes);

  std::string_view get() const { return {bytes.begin(), size_t(bytes.size())}; }

private:
  Array<char> bytes;
  Error &error;
};

struct Field {
  uint64_t number;
  WireType type;
  /// A nested field has `bytes`, and any other an `integer`.
  uint64_t integer;
  std::string_view bytes;
};

/// Calls `visit` for each field of `message`. Returns false if that does, or if
/// the message is malformed.
template <typename Visit>
bool forEachField(std::string_view message, Visit visit) {
  for (Decoder decoder{message}; !decoder.rest.empty();) {
    uint64_t tag = decoder.takeVarint();
    Field field = {tag >> 3, WireType(tag & 7)};
    switch (field.type) {
    case WireType::Varint:
      field.integer = decoder.takeVarint();
      break;
    case WireType::Fixed32:
      field.integer = decoder.takeFixed32();
      break;
    case WireType::Fixed64:
      field.integer = decoder.takeFixed64();
      break;
    case WireType::Nested:
      field.bytes = decoder.takeBytes(decoder.takeVarint());
      break;
    default:
      return false;
    }
    if (!decoder.isValid || !visit(field))
      return false;
  }
  return true;
}

/// Likewise calls `visit` with the bytes of each field `number`.
template <typename Visit>
bool forEachNested(std::string_view message, uint64_t number, Visit visit) {
  return forEachField(message, [&](const Field &field) {
    return field.number != number || visit(field.bytes);
  });
}

/// Returns the last field `number` of `message`, or one of zeros.
Field findField(std::string_view message, uint64_t number);

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CHECKPOINT_WIRE_H
