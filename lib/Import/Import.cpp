//===- Import.cpp - From a model's files to the tfimp dialect -------------===//

#include "Graph/Attributes.h"
#include "Graph/Emitter.h"
#include "Graph/UnsupportedOps.h"
#include "Importer.h"
#include "Interface/Config.h"
#include "Interface/EntryPoints.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/Ops/Variables.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"
#include "TFImport/Support/Annotations.h"
#include "TFLite/Builtins.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

/// Returns the attributes of an entry point's argument or result.
static FailureOr<DictionaryAttr> describePort(StringRef name, Value value,
                                              NodeResult tensor,
                                              ArrayRef<std::string> dimNames) {
  Builder builder(value.getContext());
  Type element = getElementTypeOrSelf(value);
  if (isa<ResourceType, VariantType>(element))
    return emitError(value.getLoc())
           << "'" << name << "' is a " << getDataTypeName(element)
           << ", which cannot be an input or an output; choose a tensor that "
              "holds values";
  NamedAttrList attrs;
  attrs.set(kNameAttr, builder.getStringAttr(name));
  attrs.set(kDataTypeAttr, builder.getStringAttr(getDataTypeName(element)));
  if (DictionaryAttr quantization =
          describeQuantization(*tensor.node, tensor.index, value.getContext());
      quantization && element.isInteger())
    attrs.set(kQuantizationAttr, quantization);
  if (!dimNames.empty())
    attrs.set(kDimNamesAttr,
              builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(dimNames)));
  return attrs.getDictionary(builder.getContext());
}

/// An output that is a resource variable gives the value that the call leaves.
static void readReturnedVariables(func::FuncOp function) {
  Operation *terminator = function.front().getTerminator();
  OpBuilder builder(terminator);
  for (OpOperand &output : terminator->getOpOperands())
    if (auto handle = output.get().getDefiningOp<VarHandleOp>();
        handle && !isa<ResourceType, VariantType>(handle.getDtype()))
      output.set(ReadVariableOp::create(
          builder, handle.getLoc(), UnrankedTensorType::get(handle.getDtype()),
          output.get()));
  function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                           terminator->getOperandTypes()));
}

static LogicalResult emitEntryPoint(func::FuncOp function,
                                    const EntryPoint &entry,
                                    ImportState &state) {
  MLIRContext *context = function.getContext();
  Block *block = function.addEntryBlock();
  DenseMap<unsigned, Value> inputs;
  SmallVector<DictionaryAttr> argumentAttrs, resultAttrs;
  for (const auto &[spec, tensor, vertex, isImplied, isIgnored] :
       entry.inputs) {
    Location loc = getNodeLoc(context, *tensor.node);
    Type type =
        importTensorType(*spec.shape, getElementType(context, *spec.type), loc);
    if (!type)
      return failure();
    Value argument = block->addArgument(type, loc);
    if (!isIgnored)
      inputs[vertex] = argument;
    FailureOr<DictionaryAttr> attrs =
        describePort(spec.name, argument, tensor, spec.dimNames);
    if (failed(attrs))
      return failure();
    argumentAttrs.push_back(*attrs);
    if (isImplied && tensor.node->op == "IteratorGetNext")
      emitRemark(loc) << "datasets do not run in a compiled model, so '"
                      << spec.name << "' is one of its inputs";
  }
  function.setType(FunctionType::get(context, block->getArgumentTypes(), {}));
  function.setAllArgAttrs(argumentAttrs);

  if (failed(emitFunctionBody(function, entry.tree, inputs, {}, state)) ||
      failed(emitGradients(function, entry.gradients)))
    return failure();
  readReturnedVariables(function);
  for (auto [output, result] :
       llvm::zip_equal(entry.outputs, block->back().getOperands())) {
    FailureOr<DictionaryAttr> attrs =
        describePort(output.first, result, output.second, {});
    if (failed(attrs))
      return failure();
    resultAttrs.push_back(*attrs);
  }
  function.setAllResultAttrs(resultAttrs);
  return success();
}

/// With no checkpoint, a variable starts with no value if `graph` or the caller
/// can give it one.
static void skipMissingValues(const Dataflow &graph,
                              const ImportOptions &options,
                              ImportState &state) {
  if (state.model.checkpoint || state.model.format != Format::MetaGraph)
    return;
  for (const Vertex &vertex : graph.vertices) {
    const Node *variable = vertex.node;
    if (variable->isAssignment() && !vertex.inputs.empty())
      variable = graph.vertices[vertex.inputs.front().vertex].node;
    else if (!variable->isVariable() ||
             !(options.exposesVariables ||
               variable->attrs.find(kConfiguredAttr)))
      continue;
    std::string name = variable->getSharedName();
    if (!state.model.variables.lookup(name).value)
      state.storedVariables.insert(name);
  }
}

static bool mayWriteState(ArrayRef<const StepTree *> trees,
                          const Library &library) {
  return llvm::any_of(trees, [&](const StepTree *tree) {
    return llvm::any_of(tree->graph.vertices, [&](const Vertex &vertex) {
      return library.writesVariables(*vertex.node) ||
             (vertex.node->isTable() && vertex.node->op.starts_with("Mutable"));
    });
  });
}

OwningOpRef<ModuleOp> tfimp::importModel(const Model &model,
                                         const ImportOptions &options,
                                         MLIRContext *context) {
  context->loadDialect<TFImpDialect, func::FuncDialect>();
  Location loc = UnknownLoc::get(context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  ImportState state(model, *module);
  state.marksIntermediates = options.keepIntermediates;
  state.allowsUnsupported = options.allowsUnsupported;
  if (failed(state.library.customOps.load(options.customOps, context)))
    return nullptr;
  NodeTable nodes(context, model.graph.nodes, &state.library.customOps);
  Initializers initializers(model, nodes, state.library, options.keptTables);
  state.initializers = &initializers;
  FailureOr<std::vector<EntryPoint>> entries =
      planEntryPoints(model, nodes, state.library, options, initializers);
  if (failed(entries))
    return nullptr;

  // The entry points take their names before the library's functions can.
  SmallVector<const StepTree *> trees;
  SmallVector<func::FuncOp> functions;
  for (const EntryPoint &entry : *entries) {
    trees.push_back(&entry.tree);
    skipMissingValues(entry.tree.graph, options, state);
    functions.push_back(func::FuncOp::create(
        loc, entry.name, FunctionType::get(context, {}, {})));
    state.symbols.insert(functions.back());
    if (entry.isInitializer)
      functions.back()->setAttr(kInitializerAttr, UnitAttr::get(context));
  }
  if (!options.allowsUnsupported &&
      failed(checkSupport(trees, state.library, context)))
    return nullptr;
  for (auto [function, entry] : llvm::zip_equal(functions, *entries))
    if (failed(emitEntryPoint(function, entry, state)))
      return nullptr;
  if (failed(state.library.emitBodies(state)))
    return nullptr;
  eraseUnusedStorageCasts(*module);
  importCheckpointKeys(state);
  if (!options.savesStateOnly &&
      (options.exposesVariables || mayWriteState(trees, state.library)))
    importSavedConstants(state);
  if (failed(verify(*module)))
    return nullptr;
  return module;
}

LoadOptions tfimp::getLoadOptions(const ImportOptions &options) {
  return {options.tags, options.checkpoint, options.takesDefaultShapes};
}

FailureOr<Model> tfimp::readModel(StringRef path, const ImportOptions &options,
                                  MLIRContext *context) {
  FailureOr<Model> model = takeOrReport(
      loadModel(path, getLoadOptions(options)), UnknownLoc::get(context));
  if (failed(model) || failed(prepareModel(*model, options, context)))
    return failure();
  return model;
}

OwningOpRef<ModuleOp> tfimp::importModel(StringRef path,
                                         const ImportOptions &options,
                                         MLIRContext *context) {
  FailureOr<Model> model = readModel(path, options, context);
  if (failed(model))
    return nullptr;
  return importModel(*model, options, context);
}
