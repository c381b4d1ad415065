//===- tfimp-tblgen.cpp - Tables generated from the ops' records ----------===//

#include "mlir/TableGen/Operator.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/TableGen/Error.h"
#include "llvm/TableGen/Main.h"
#include "llvm/TableGen/Record.h"
#include "llvm/TableGen/TableGenBackend.h"

using namespace llvm;
using mlir::tblgen::NamedAttribute;
using mlir::tblgen::NamedTypeConstraint;
using mlir::tblgen::Operator;

/// The ops that mirror one of TensorFlow's, as opposed to those with regions.
static ArrayRef<const Record *> getMirroredOps(const RecordKeeper &records) {
  return records.getAllDerivedDefinitions("TFImp_StatefulOp");
}

static void emitTensorSchema(const Operator &op,
                             const NamedTypeConstraint &value,
                             raw_ostream &os) {
  const Record *tensor = &value.constraint.getDef();
  StringRef kind = "Single";
  StringRef countAttr;
  if (tensor->isSubClassOf("ListOf") || tensor->isSubClassOf("TypeList")) {
    kind = tensor->isSubClassOf("ListOf") ? "List" : "TypeList";
    countAttr = tensor->getValueAsString("countAttr");
    tensor = tensor->getValueAsDef("baseType");
  }
  if (!tensor->isSubClassOf("TFImp_Tensor"))
    PrintFatalError(op.getLoc(), "'" + value.name + "' is no TFImp_Tensor");
  os << formatv(
      R"(    {{"{0}", TensorSchema::Kind::{1}, "{2}", "{3}", "{4}", {5}, {6}, {7}},)",
      value.name, kind, tensor->getValueAsString("typeAttr"),
      tensor->getValueAsString("defaultType"), countAttr,
      tensor->getValueAsInt("minRank"), tensor->getValueAsInt("maxRank"),
      tensor->getValueAsBit("readsShape"));
}

static void emitAttrSchema(const Operator &op, const NamedAttribute &named,
                           raw_ostream &os) {
  const Record &base = named.attr.getBaseAttr().getDef();
  if (!base.isSubClassOf("TFImp_AttrKind"))
    PrintFatalError(op.getLoc(), "'" + named.name + "' is no TFImp_Attr");
  os << formatv(R"(    {{"{0}", AttrKind::{1}, {2}},)", named.name,
                base.getValueAsString("attrKind"),
                !named.attr.isOptional() && !named.attr.hasDefaultValue());
}

/// Emits an array of `items`, and returns an `ArrayRef` expression for it.
template <typename Range, typename EmitFn>
static std::string emitArray(const Operator &op, StringRef type, StringRef role,
                             Range items, EmitFn emitItem, raw_ostream &os) {
  if (items.empty())
    return "{}";
  std::string name = ("k" + op.getCppClassName() + role).str();
  os << "  static constexpr " << type << ' ' << name << "[] = {\n";
  for (const auto &item : items) {
    emitItem(op, item, os);
    os << '\n';
  }
  os << "  };\n";
  return name;
}

static StringRef getEffects(const Operator &op) {
  if (op.getDef().isSubClassOf("TFImp_Op"))
    return "None";
  // An op that declares no effect may have any.
  StringRef effects = "Any";
  for (int index : seq(op.getNumArgs())) {
    for (Operator::VariableDecorator decorator : op.getArgDecorators(index)) {
      if (!decorator.getDef().getValueAsString("effect").ends_with("Read"))
        return "Any";
      effects = "Reads";
    }
  }
  return effects;
}

static void emitSchemas(const RecordKeeper &records, raw_ostream &os) {
  os << "static ArrayRef<OpSchema> getSchemas() {\n";
  std::string rows;
  for (const Record *record : getMirroredOps(records)) {
    Operator op(record);
    std::string operands = emitArray(op, "TensorSchema", "Operands",
                                     op.getOperands(), emitTensorSchema, os);
    std::string results = emitArray(op, "TensorSchema", "Results",
                                    op.getResults(), emitTensorSchema, os);
    std::string attributes = emitArray(op, "AttrSchema", "Attributes",
                                       op.getAttributes(), emitAttrSchema, os);
    rows += formatv("    {{\"{0}\", {1}, {2}, {3}, {4}, Effects::{5}},\n",
                    record->getValueAsString("opName"), operands, results,
                    attributes, record->getValueAsBit("executable"),
                    getEffects(op));
  }
  if (rows.empty()) {
    os << "  return {};\n}\n";
    return;
  }
  os << "  static constexpr OpSchema kSchemas[] = {\n"
     << rows << "  };\n  return kSchemas;\n}\n";
}

/// Emits the function that adds each op's overload of `expand` to `table`.
static void emitExpansions(const RecordKeeper &records, raw_ostream &os) {
  os << "namespace mlir::tfimp {\nvoid add"
     << sys::path::stem(records.getInputFilename())
     << "Expansions(ExpansionTable &table) {\n";
  SmallVector<const Record *> expanded(
      records.getAllDerivedDefinitionsIfDefined("TFImp_RegionOp"));
  append_range(expanded,
               records.getAllDerivedDefinitionsIfDefined("TFImp_ExternalOp"));
  append_range(expanded,
               records.getAllDerivedDefinitionsIfDefined("HLO_StatefulOp"));
  for (const Record *record : getMirroredOps(records))
    if (record->getValueAsBit("executable"))
      expanded.push_back(record);
  for (const Record *record : expanded) {
    Operator op(record);
    os << formatv("table[{0}::getOperationName()] = "
                  "[](Expander &b, Operation *generic) -> Results {{\n"
                  "  auto op = cast<{0}>(generic);\n"
                  "  return expand(b, op",
                  op.getCppClassName());
    for (const NamedTypeConstraint &operand : op.getOperands())
      os << ", b.lookup(op." << op.getGetterName(operand.name) << "())";
    os << ");\n};\n";
  }
  os << "}\n} // namespace mlir::tfimp\n";
}

static TableGen::Emitter::Opt generators[] = {
    {"gen-schemas", emitSchemas, "Generate the ops' schemas"},
    {"gen-expansions", emitExpansions, "Generate the table of expansions"},
};

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  cl::ParseCommandLineOptions(argc, argv);
  return TableGenMain(argv[0], MultiFileTableGenMainFn(nullptr));
}
