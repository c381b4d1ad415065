//===- Wire.cpp - Protobuf's encoding -------------------------------------===//

#include "Wire.h"

#include <algorithm>

using namespace tfimport;
using namespace tfimport::runtime;
using std::string_view;

string_view Decoder::takeBytes(uint64_t count) {
  isValid &= count <= rest.size();
  string_view bytes = rest.substr(0, count);
  rest.remove_prefix(bytes.size());
  return bytes;
}

uint32_t Decoder::takeFixed32() {
  uint32_t value = 0;
  takeBytes(sizeof value).copy(reinterpret_cast<char *>(&value), sizeof value);
  return value;
}

uint64_t Decoder::takeFixed64() {
  uint64_t low = takeFixed32();
  return low | uint64_t(takeFixed32()) << 32;
}

uint64_t Decoder::takeVarint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    uint8_t byte = takeBytes(1).front();
    value |= uint64_t(byte & 0x7f) << shift;
    if (byte < 0x80)
      return value;
  }
  isValid = false;
  return 0;
}

void Encoder::addBytes(string_view more) {
  if (bytes.growTo(bytes.size() + more.size(), error))
    std::ranges::copy(more, bytes.end() - more.size());
}

void Encoder::addFixed32(uint32_t value) {
  addBytes({reinterpret_cast<const char *>(&value), sizeof value});
}

void Encoder::addVarint(uint64_t value) {
  do {
    addByte((value & 0x7f) | (value >= 0x80 ? 0x80 : 0));
  } while (value >>= 7);
}

void Encoder::addField(int number, uint64_t value) {
  addTag(number, WireType::Varint);
  addVarint(value);
}

void Encoder::addField(int number, string_view bytes) {
  addTag(number, WireType::Nested);
  addVarint(bytes.size());
  addBytes(bytes);
}

Field runtime::findField(string_view message, uint64_t number) {
  Field found = {};
  forEachField(message, [&](const Field &field) {
    if (field.number == number)
      found = field;
    return true;
  });
  return found;
}
