//===- Options.cpp - An operator's options as attributes ------------------===//

#include "File.h"
#include "Protobuf/Protobuf.h"

#include "Schema_bfbs_generated.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

#include <flatbuffers/flexbuffers.h>
#include <flatbuffers/reflection.h>

using namespace llvm;
using namespace tfimport;
using namespace tfimport::tflite;

//===----------------------------------------------------------------------===//
// Builtin ops. Each field of the schema's table is an attribute of its name.
//===----------------------------------------------------------------------===//

template <typename Stored, typename Item>
static Attr readList(const flatbuffers::Table &table,
                     const reflection::Field &field) {
  const auto *values = flatbuffers::GetFieldV<Stored>(table, field);
  if (!values)
    return {};
  AttrList list;
  for (Stored value : *values)
    list.push_back({Item(value)});
  return {std::move(list)};
}

static Attr readField(const flatbuffers::Table &table,
                      const reflection::Field &field,
                      const reflection::Schema &definitions) {
  const reflection::Type &type = *field.type();
  switch (type.base_type()) {
  case reflection::Bool:
    return {flatbuffers::GetAnyFieldI(table, field) != 0};
  case reflection::Float:
    return {flatbuffers::GetFieldF<float>(table, field)};
  case reflection::Int:
    return {int64_t(flatbuffers::GetFieldI<int32_t>(table, field))};
  case reflection::Long:
    return {flatbuffers::GetFieldI<int64_t>(table, field)};
  case reflection::Vector:
    return type.element() == reflection::Float
               ? readList<float, float>(table, field)
               : readList<int32_t, int64_t>(table, field);
  case reflection::Byte: {
    int64_t number = flatbuffers::GetAnyFieldI(table, field);
    const reflection::EnumVal *known =
        definitions.enums()->Get(type.index())->values()->LookupByKey(number);
    return {known ? known->name()->str() : std::to_string(number)};
  }
  default:
    return {};
  }
}

Error tflite::readBuiltinOptions(const schema::Operator &op, Node &node,
                                 File &file) {
  const reflection::Schema &definitions =
      *reflection::GetSchema(schema::ModelBinarySchema::data());
  const reflection::EnumVal *kind =
      definitions.enums()
          ->LookupByKey("tfimport.tflite.schema.Options")
          ->values()
          ->LookupByKey(int64_t(op.options_type()));
  if (!kind || op.options_type() == schema::Options::NONE || !op.options())
    return Error::success();
  const auto &table = *static_cast<const flatbuffers::Table *>(op.options());
  for (const reflection::Field *field :
       *definitions.objects()->Get(kind->union_type()->index())->fields()) {
    if (field->deprecated())
      continue;
    Attr value = readField(table, *field, definitions);
    if (const auto *list = value.as<AttrList>())
      if (Error error = file.spend(list->size() * sizeof(Attr)))
        return error;
    if (!value.as<std::monostate>())
      node.attrs.set(view(field->name()), std::move(value));
  }
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Custom ops. Their options are usually a FlexBuffer.
//===----------------------------------------------------------------------===//

static Attr readScalar(flexbuffers::Reference value) {
  if (value.IsBool())
    return {value.AsBool()};
  if (value.IsIntOrUint())
    return {value.AsInt64()};
  if (value.IsFloat())
    return {value.AsFloat()};
  if (value.IsString())
    return {value.AsString().str()};
  return {};
}

/// Reads a scalar, or a list of them.
static Expected<Attr> readValue(flexbuffers::Reference value, File &file) {
  auto read = [&](flexbuffers::Reference item) -> Expected<Attr> {
    if (Error error = file.spend(
            sizeof(NamedAttr) + (item.IsString() ? item.AsString().size() : 0)))
      return error;
    return readScalar(item);
  };
  auto readAll = [&](const auto &items) -> Expected<Attr> {
    AttrList list;
    for (size_t index : seq<size_t>(items.size()))
      if (Error error = read(items[index]).moveInto(list.emplace_back()))
        return error;
    return Attr{std::move(list)};
  };
  if (value.IsTypedVector())
    return readAll(value.AsTypedVector());
  if (value.IsFixedTypedVector())
    return readAll(value.AsFixedTypedVector());
  return value.IsUntypedVector() ? readAll(value.AsVector()) : read(value);
}

/// The options are the op's name and a `NodeDef`.
static Error readFlexOp(flexbuffers::Reference root, Node &node) {
  flexbuffers::Reference definition = root.AsVector()[1];
  proto::Graph graph;
  if (!definition.IsString() ||
      !graph.add_node()->ParseFromString(definition.AsString().str()))
    return makeError("the TensorFlow node in this Flex op is corrupt");
  Node inner = std::move(convert(graph).nodes.front());
  node.op = std::move(inner.op);
  node.attrs = std::move(inner.attrs);
  return Error::success();
}

/// LiteRT takes any kind of number for these, and writers make use of that.
static void settleDetectionOptions(Node &node) {
  for (auto &[name, value] : node.attrs.entries) {
    const auto *integer = value.as<int64_t>();
    if (integer && name == "use_regular_nms")
      value = {*integer != 0};
    else if (integer &&
             (name.ends_with("_scale") || name.ends_with("_threshold")))
      value = {float(*integer)};
  }
}

Error tflite::readCustomOp(StringRef name, StringRef options, Node &node,
                           File &file) {
  if (Error error = file.spend(name.size() + 2 * options.size()))
    return error;
  node.op = name.str();
  // The verifier wants its buffer aligned.
  std::vector<uint8_t> bytes(options.begin(), options.end()), visited;
  bool isFlexBuffer =
      bytes.size() >= 3 && bytes.size() < FLATBUFFERS_MAX_BUFFER_SIZE &&
      flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &visited);
  flexbuffers::Reference root =
      isFlexBuffer ? flexbuffers::GetRoot(bytes) : flexbuffers::Reference();
  if (name.starts_with("Flex"))
    return readFlexOp(root, node);
  if (!root.IsMap()) {
    if (!options.empty())
      node.attrs.set("custom_options", {options.str()});
    return Error::success();
  }

  // The verifier does not follow the keys, so they must be found in the buffer.
  flexbuffers::Map map = root.AsMap();
  StringRef buffer = toStringRef(bytes);
  for (size_t index : seq(std::min(map.size(), map.Keys().size()))) {
    size_t start =
        uintptr_t(map.Keys()[index].AsKey()) - uintptr_t(bytes.data());
    size_t end = buffer.find('\0', start);
    if (end == StringRef::npos)
      return makeError("the options of the custom op {0} are corrupt", name);
    if (Error error = file.spend(end - start))
      return error;
    NamedAttr &entry =
        node.attrs.entries.emplace_back(buffer.slice(start, end).str());
    if (Error error =
            readValue(map.Values()[index], file).moveInto(entry.value))
      return error;
  }
  if (name == kDetectionOp)
    settleDetectionOptions(node);
  return Error::success();
}
