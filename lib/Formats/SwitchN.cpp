//===- SwitchN.cpp - Turns the Switches of many outputs into plain ones ---===//
//
// Freezing lowers a Case to a `_SwitchN` for each operand. Each becomes a chain
// of Switches: the true side of number i is output i, and the last false side
// is the last output, which is also the default.
//
//===----------------------------------------------------------------------===//

#include "Loaders.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace tfimport;

/// The importer would refuse a longer chain as nested too deeply.
static constexpr int64_t kMaxOutputs = 257;

/// The first of a chain keeps the name, for the nodes that only wait for it.
static std::string getLinkName(StringRef node, int64_t index) {
  return index ? (node + "/case_" + Twine(index)).str() : node.str();
}

static Node makeNumber(StringRef name, int32_t number) {
  std::string bytes(sizeof number, '\0');
  support::endian::write32le(bytes.data(), number);
  return Node::constant(name, {.type = TypeCode::of(DataType::Int32),
                               .shape = {.ranked = true},
                               .bytes = Bytes::own(bytes)});
}

namespace {
class Lowering {
public:
  void run(std::vector<Node> &nodes);

private:
  std::string getTest(StringRef selector, int64_t index);
  void lower(Node &node, int64_t count);
  void redirect(std::string &input) const;

  /// How many outputs each lowered node had.
  StringMap<int64_t> counts;
  StringSet<> tests;
  std::vector<Node> added;
};
} // namespace

/// The Switches of one conditional must share their predicates.
std::string Lowering::getTest(StringRef selector, int64_t index) {
  TensorName source = TensorName::parse(selector);
  std::string name =
      (source.node + "/output_" + Twine(source.index) + "_is_" + Twine(index))
          .str();
  if (tests.insert(name).second) {
    added.push_back(makeNumber(name + "/y", index));
    // This puts the constant in the selector's loop.
    added.back().inputs = {("^" + source.node).str()};
    added.push_back(
        {.name = name, .op = "Equal", .inputs = {selector.str(), name + "/y"}});
  }
  return name;
}

void Lowering::lower(Node &node, int64_t count) {
  std::string selector = node.inputs[1];
  node.op = "Switch";
  node.inputs[1] = getTest(selector, 0);
  for (int64_t index = 1; index < count - 1; ++index) {
    std::string test = getTest(selector, index);
    added.push_back({.name = getLinkName(node.name, index),
                     .op = "Switch",
                     .inputs = {getLinkName(node.name, index - 1), test}});
  }
}

void Lowering::redirect(std::string &input) const {
  TensorName name = TensorName::parse(input);
  int64_t count = counts.lookup(name.node);
  if (name.isControl || name.index >= count)
    return;
  input = name.index == count - 1 ? getLinkName(name.node, count - 2)
                                  : getLinkName(name.node, name.index) + ":1";
}

void Lowering::run(std::vector<Node> &nodes) {
  for (const Node &node : nodes) {
    const auto *count = node.attrs.get<int64_t>("num_outs");
    if (node.op == "_SwitchN" && node.inputs.size() >= 2 && count &&
        *count >= 2 && *count <= kMaxOutputs)
      counts[node.name] = *count;
  }
  if (counts.empty())
    return;
  for (Node &node : nodes) {
    for (std::string &input : node.inputs)
      redirect(input);
    if (node.op == "_SwitchN" && node.inputs.size() >= 2 &&
        counts.contains(node.name))
      lower(node, counts[node.name]);
  }
  append_range(nodes, added);
}

void tfimport::lowerSwitchN(Graph &graph) { Lowering().run(graph.nodes); }
