//===- Graphviz.cpp - A picture of the graph ------------------------------===//

#include "TFImport/Driver/Graphviz.h"
#include "Report.h"

#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/Inspection.h"
#include "TFImport/Dialect/TFImp/Ops/ControlFlow.h"
#include "TFImport/Dialect/TFImp/Ops/Core.h"
#include "TFImport/Dialect/TFL/TFLOps.h"
#include "TFImport/Import/Import.h"
#include "TFImport/Support/Annotations.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tfimp;

namespace {
/// Related families share a colour, since few can be told apart.
struct Group {
  StringLiteral name;
  StringLiteral colour;
  /// Separated by spaces.
  StringLiteral families;
};
} // namespace

/// The last has every family that no other names.
static constexpr Group kGroups[] = {
    {"convolutions and products", "#9ecae9",
     "Contraction Convolution Decomposition Mkl Recurrent"},
    {"activations", "#ffbf86", "Activation"},
    {"layers", "#f6e58d", "Blocks Layers"},
    {"elementwise", "#b5e0a5",
     "Arithmetic Cast Comparison Complex Derivatives Elementary Logic "
     "Rounding Special"},
    {"pooling and reductions", "#cdb9e8", "Pooling Reduction Search Segment"},
    {"shapes and indexing", "#e0e0e0",
     "Core Diagonals Generators Layout Ragged Scatter Shapes Slices Sparse"},
    {"images and signals", "#9fe0d8",
     "Audio Color Fourier Resample Suppression"},
    {"text", "#dcc3a1", "Encodings Features Strings Tables"},
    {"control flow and state", "#f7b2c4",
     "ControlFlow Lists Optimizers TensorArrays VariableSlices Variables"},
    {"unsupported", "#ff6b6b", "Unsupported"},
    {"other", "#ffffff", ""}};

static constexpr StringLiteral kLargeFont = R"(point-size="11")";
static constexpr StringLiteral kSmallFont = R"(point-size="9")";
static constexpr StringLiteral kFaintFont = R"(point-size="9" color="gray30")";

/// Returns the family that TensorFlow's op would have in place of TFLite's.
static StringRef findRelatives(Operation *op) {
  using namespace tfl;
  if (isa<Conv2DOp, DepthwiseConv2DOp, Conv3DOp, TransposeConvOp,
          Conv3DTransposeOp, FullyConnectedOp, tfl::BatchMatMulOp, LSTMOp,
          SequenceLSTMOp, RNNOp, SequenceRNNOp, SVDFOp>(op))
    return "Convolution";
  if (isa<AveragePool2DOp, MaxPool2DOp, L2Pool2DOp, MeanOp, SumOp>(op))
    return "Pooling";
  if (isa<SoftmaxOp, LogSoftmaxOp, L2NormalizationOp>(op))
    return "Layers";
  if (isa<ResizeBilinearOp, DetectionPostProcessOp>(op))
    return "Resample";
  if (isa<ConcatenationOp, EmbeddingLookupOp>(op))
    return "Slices";
  return isa<ReluOp, Relu6Op, ReluN1To1Op, Relu0To1Op, LeakyReluOp, PreluOp,
             HardSwishOp, GeluOp, EluOp>(op)
             ? "Activation"
             : "Arithmetic";
}

static const Group &getGroup(Operation *op) {
  if (op->getName().getDialectNamespace() == "hlo")
    return *std::prev(std::end(kGroups));
  StringRef family = op->isRegistered() ? "ControlFlow" : "Unsupported";
  if (const OpSchema *schema = getSchema(op))
    family = op->getDialect()->getRegisteredInterface<OpFamilies>()->byOp.at(
        schema->name);
  if (isa_and_present<tfl::TFLDialect>(op->getDialect()))
    family = findRelatives(op);
  for (const Group &group : kGroups)
    if (llvm::is_contained(llvm::split(group.families, ' '), family))
      return group;
  return *std::prev(std::end(kGroups));
}

/// Returns the markup that shows `name` as it is, on lines of a modest width.
static std::string escape(StringRef name) {
  constexpr size_t width = 44;
  std::string text = toPrintable(name), markup;
  llvm::raw_string_ostream os(markup);
  for (StringRef rest = text; !rest.empty();) {
    size_t end = rest.size();
    if (end > width) {
      size_t slash = rest.take_front(width).rfind('/');
      end = slash == StringRef::npos ? width : slash + 1;
    }
    while (end < rest.size() && (rest[end] & 0xc0) == 0x80)
      ++end;
    // Graphviz expands `\N` and the like, even in markup.
    llvm::interleave(
        llvm::split(rest.take_front(end), '\\'), os,
        [&](StringRef part) { llvm::printHTMLEscaped(part, os); }, "\\\\");
    rest = rest.drop_front(end);
    os << (rest.empty() ? "" : "<br/>");
  }
  // An element may not be empty.
  return markup.empty() ? " " : markup;
}

static std::string describeType(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor)
    return "not a tensor";
  std::string name = getDataTypeName(tensor.getElementType()).str();
  return name + " " +
         (tensor.hasRank() ? formatShape(tensor.getShape()) : "of any rank");
}

std::string tfimp::describeTensor(Value value) {
  if (auto result = dyn_cast<OpResult>(value))
    if (auto untyped = result.getOwner()->getAttrOfType<DenseI64ArrayAttr>(
            kUntypedResultsAttr);
        untyped &&
        llvm::is_contained(untyped.asArrayRef(), result.getResultNumber()))
      return "unknown type";
  return describeType(value.getType());
}

static Value skipIdentities(Value value) {
  while (isa_and_nonnull<IdentityOp, tfl::StorageCastOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

namespace {
class Painter {
public:
  explicit Painter(raw_ostream &os) : os(os) {}

  void draw(ModuleOp module);

private:
  void drawEntryPoint(func::FuncOp function);
  void drawBlock(Block &block);
  void drawOp(Operation *op);
  void drawRegions(Operation *op, unsigned id);
  unsigned drawPort(StringRef role, StringAttr name, Type type);
  void drawEdge(Value value, unsigned user, StringRef style = "");
  void drawLegend();
  void openCluster(const Twine &markup);
  bool isStored(Operation *op) const;

  raw_ostream &os;
  /// An edge would pull its nodes into the cluster that it is written in.
  std::string edges;
  unsigned nextId = 0;
  /// The node that gives each value. Weights and constants have none.
  DenseMap<Value, unsigned> sources;
  DenseSet<const Group *> usedGroups;
};
} // namespace

void Painter::openCluster(const Twine &markup) {
  os << "subgraph cluster" << nextId++ << " {\nlabel=<" << markup
     << ">; labeljust=l; style=\"rounded,dashed\"; color=gray50;\n";
}

unsigned Painter::drawPort(StringRef role, StringAttr name, Type type) {
  os << 'n' << nextId << " [fillcolor=gray25, fontcolor=white, label=<" << role
     << " <b>" << escape(name ? name.getValue() : "") << "</b><br/>"
     << describeType(type) << ">];\n";
  return nextId++;
}

void Painter::drawEdge(Value value, unsigned user, StringRef style) {
  value = skipIdentities(value);
  auto source = sources.find(value);
  if (source == sources.end())
    return;
  llvm::raw_string_ostream os(edges);
  os << 'n' << source->second << " -> n" << user << " [" << style;
  if (auto result = dyn_cast<OpResult>(value);
      result && result.getOwner()->getNumResults() > 1)
    os << " label=\" " << result.getResultNumber() << '"';
  os << "];\n";
}

/// Whether `op` gives a weight, a constant, or a function of these alone.
bool Painter::isStored(Operation *op) const {
  StringRef name = op->getName().stripDialect();
  bool onlyReads = isMemoryEffectFree(op) || name == "ReadVariableOp" ||
                   name == "VarHandleOp" || name == "VariableV2" ||
                   name == "Variable";
  return onlyReads && op->getNumRegions() == 0 &&
         llvm::none_of(op->getOperands(), [&](Value operand) {
           return sources.contains(skipIdentities(operand));
         });
}

void Painter::drawOp(Operation *op) {
  constexpr size_t maxListed = 4;
  auto addLine = [&](StringRef font, const Twine &markup) {
    os << "<tr><td><font " << font << '>' << markup << "</font></td></tr>";
  };
  auto listTypes = [&](StringRef font, StringRef prefix,
                       ArrayRef<Value> values) {
    for (Value value : values.take_front(maxListed))
      addLine(font, prefix + describeTensor(value));
    if (values.size() > maxListed)
      addLine(font, "and " + Twine(values.size() - maxListed) + " more");
  };
  SmallVector<Value> stored;
  unsigned id = nextId++;
  for (Value operand :
       llvm::SetVector<Value>(llvm::from_range, op->getOperands())) {
    if (sources.contains(skipIdentities(operand)))
      drawEdge(operand, id);
    else
      stored.push_back(operand);
  }

  const Group &group = getGroup(op);
  usedGroups.insert(&group);
  bool isNode = !describeNode(op->getLoc()).empty();
  os << 'n' << id << " [fillcolor=\"" << group.colour
     << R"(", label=<<table border="0" cellspacing="0" cellpadding="1">)";
  addLine(kLargeFont, "<b>" + escape(op->getName().stripDialect()) + "</b>");
  addLine(kSmallFont, escape(isNode ? getNodePath(op->getLoc()) : ""));
  listTypes(kFaintFont, "with ", stored);
  listTypes(kLargeFont, "", llvm::to_vector_of<Value>(op->getResults()));
  os << "</table>>];\n";
  for (Value result : op->getResults())
    sources[result] = id;
  drawRegions(op, id);
}

void Painter::drawRegions(Operation *op, unsigned id) {
  for (auto [index, region] : llvm::enumerate(op->getRegions())) {
    if (isa<IfOp>(op))
      openCluster(index ? "else" : "then");
    else if (isa<WhileOp>(op))
      openCluster(index ? "body" : "condition");
    else
      openCluster("branch " + Twine(index));
    for (BlockArgument variable : region.getArguments())
      sources[variable] = drawPort(
          "variable",
          StringAttr::get(op->getContext(), Twine(variable.getArgNumber())),
          variable.getType());
    drawBlock(region.front());
    os << "}\n";
    for (Value yielded : region.front().back().getOperands())
      drawEdge(yielded, id, "style=dashed");
  }
}

void Painter::drawBlock(Block &block) {
  for (Operation &op : block.without_terminator())
    if (!isa<IdentityOp, tfl::StorageCastOp>(op) && !isStored(&op))
      drawOp(&op);
}

void Painter::drawEntryPoint(func::FuncOp function) {
  for (BlockArgument input : function.getArguments())
    sources[input] = drawPort(
        "input",
        function.getArgAttrOfType<StringAttr>(input.getArgNumber(), kNameAttr),
        input.getType());
  drawBlock(function.front());
  for (auto [index, output] :
       llvm::enumerate(function.front().back().getOperands()))
    drawEdge(output, drawPort("output",
                              function.getResultAttrOfType<StringAttr>(
                                  index, kNameAttr),
                              output.getType()));
}

void Painter::drawLegend() {
  if (usedGroups.empty())
    return;
  os << "legend [shape=plain, style=solid, label=<<table border=\"0\">";
  for (const Group &group : kGroups)
    if (usedGroups.contains(&group))
      os << "<tr><td bgcolor=\"" << group.colour << "\">" << group.name
         << "</td></tr>";
  os << "</table>>];\n";
}

void Painter::draw(ModuleOp module) {
  os << R"(digraph model {
graph [fontname="Helvetica", ranksep=0.25];
node [fontname="Helvetica", fontsize=11, shape=box, style="rounded,filled", color=gray40, margin="0.1,0.03"];
edge [fontname="Helvetica", fontsize=9, color=gray30, arrowsize=0.7];
)";
  auto entries = llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [](func::FuncOp function) {
        return function.isPublic() && !function.isExternal();
      });
  for (func::FuncOp function : entries) {
    if (entries.size() > 1)
      openCluster(escape(function.getName()));
    drawEntryPoint(function);
    os << (entries.size() > 1 ? "}\n" : "");
  }
  drawLegend();
  os << edges << "}\n";
}

void tfimp::printGraphviz(ModuleOp module, raw_ostream &os) {
  Painter(os).draw(module);
}
