//===- JSON.cpp - Messages from the JSON of TensorFlow.js -----------------===//
//
// Protobuf's own parser does not take the early dialect, in which strings are
// lists of bytes.
//
//===----------------------------------------------------------------------===//

#include "Protobuf.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace tfimport;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

static std::optional<int64_t> readInteger(const json::Value &value) {
  int64_t number;
  if (std::optional<StringRef> text = value.getAsString())
    return to_integer(*text, number, 10) ? std::optional(number) : std::nullopt;
  return value.getAsInteger();
}

static std::optional<double> readFloat(const json::Value &value) {
  double number;
  if (std::optional<StringRef> text = value.getAsString())
    return to_float(*text, number) ? std::optional(number) : std::nullopt;
  return value.getAsNumber();
}

static std::optional<int64_t> readEnum(const json::Value &value,
                                       const FieldDescriptor &field) {
  std::optional<StringRef> name = value.getAsString();
  if (!name)
    return value.getAsInteger();
  // An unknown type is refused only if an output needs it.
  const auto *known = field.enum_type()->FindValueByName(name->str());
  return known ? known->number() : 0;
}

static std::optional<std::string> readBytes(const json::Value &value,
                                            const FieldDescriptor &field) {
  if (const json::Array *list = value.getAsArray()) {
    std::string bytes;
    for (const json::Value &byte : *list) {
      if (!byte.getAsInteger())
        return std::nullopt;
      bytes += static_cast<char>(*byte.getAsInteger());
    }
    return bytes;
  }
  std::optional<StringRef> text = value.getAsString();
  if (!text)
    return std::nullopt;
  // The other fields are text to TensorFlow, and so are not encoded.
  if (!is_contained({"s", "string_val", "tensor_content"}, field.name()))
    return text->str();
  std::vector<char> decoded;
  if (errorToBool(decodeBase64(*text, decoded)))
    return std::nullopt;
  return std::string(decoded.begin(), decoded.end());
}

/// Sets `field`, or adds an item to it.
static bool readItem(const json::Value &value, const FieldDescriptor &field,
                     Message &message, json::Path path) {
  using Reflection = google::protobuf::Reflection;
  const Reflection &reflection = *message.GetReflection();
  auto store = [&](auto item, auto set, auto add) {
    if (item)
      (reflection.*(field.is_repeated() ? add : set))(&message, &field, *item);
    else
      path.report("malformed value");
    return item.has_value();
  };
  switch (field.cpp_type()) {
  case FieldDescriptor::CPPTYPE_INT32:
    return store(readInteger(value), &Reflection::SetInt32,
                 &Reflection::AddInt32);
  case FieldDescriptor::CPPTYPE_INT64:
    return store(readInteger(value), &Reflection::SetInt64,
                 &Reflection::AddInt64);
  case FieldDescriptor::CPPTYPE_UINT32:
    return store(readInteger(value), &Reflection::SetUInt32,
                 &Reflection::AddUInt32);
  case FieldDescriptor::CPPTYPE_UINT64:
    return store(readInteger(value), &Reflection::SetUInt64,
                 &Reflection::AddUInt64);
  case FieldDescriptor::CPPTYPE_FLOAT:
    return store(readFloat(value), &Reflection::SetFloat,
                 &Reflection::AddFloat);
  case FieldDescriptor::CPPTYPE_DOUBLE:
    return store(readFloat(value), &Reflection::SetDouble,
                 &Reflection::AddDouble);
  case FieldDescriptor::CPPTYPE_BOOL:
    return store(value.getAsBoolean(), &Reflection::SetBool,
                 &Reflection::AddBool);
  case FieldDescriptor::CPPTYPE_ENUM:
    return store(readEnum(value, field), &Reflection::SetEnumValue,
                 &Reflection::AddEnumValue);
  case FieldDescriptor::CPPTYPE_STRING:
    return store(readBytes(value, field), &Reflection::SetString,
                 &Reflection::AddString);
  case FieldDescriptor::CPPTYPE_MESSAGE:
    return readJSON(value,
                    field.is_repeated()
                        ? *reflection.AddMessage(&message, &field)
                        : *reflection.MutableMessage(&message, &field),
                    path);
  }
  llvm_unreachable("not a type of field");
}

static bool readField(const json::Value &value, const FieldDescriptor &field,
                      Message &message, json::Path path) {
  if (!field.is_repeated())
    return readItem(value, field, message, path);
  if (const json::Array *list = value.getAsArray()) {
    for (auto [index, item] : enumerate(*list))
      if (!readItem(item, field, message, path.index(index)))
        return false;
    return true;
  }

  const json::Object *map = value.getAsObject();
  const auto *entryType = field.message_type();
  if (!map || !entryType || !entryType->FindFieldByName("key")) {
    path.report("expected a list");
    return false;
  }
  for (const auto *item : json::sortedElements(*map)) {
    Message &entry = *message.GetReflection()->AddMessage(&message, &field);
    entry.GetReflection()->SetString(&entry, entryType->FindFieldByName("key"),
                                     item->first.str());
    if (!readItem(item->second, *entryType->FindFieldByName("value"), entry,
                  path.field(item->first)))
      return false;
  }
  return true;
}

bool tfimport::readJSON(const json::Value &value, Message &message,
                        json::Path path) {
  const json::Object *object = value.getAsObject();
  if (!object) {
    path.report("expected an object");
    return false;
  }
  const auto &type = *message.GetDescriptor();
  for (const auto *item : json::sortedElements(*object)) {
    std::string name = item->first.str();
    const FieldDescriptor *field = type.FindFieldByCamelcaseName(name);
    if (!field)
      field = type.FindFieldByName(name);
    if (field && !item->second.getAsNull() &&
        !readField(item->second, *field, message, path.field(item->first)))
      return false;
  }
  return true;
}
