//===- Emitter.cpp - Creates the ops for a step tree ----------------------===//

#include "Emitter.h"

#include "Attributes.h"
#include "ControlFlow/Repeats.h"
#include "Interface/EntryPoints.h"
#include "Nodes.h"
#include "StableHLO/CallModule.h"
#include "TFImport/Dialect/TFImp/Ops/ControlFlow.h"
#include "TFImport/Support/Annotations.h"
#include "TFImport/Support/Limits.h"
#include "TFLite/Builtins.h"
#include "UnsupportedOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

static Type dropShape(Value value) {
  return UnrankedTensorType::get(getElementTypeOrSelf(value));
}

FailureOr<Results> tfimp::createRegionOp(OpBuilder &builder, Location loc,
                                         StringRef opName, ValueRange operands,
                                         unsigned regionCount,
                                         RegionFn fillRegion) {
  OperationState state(loc, opName, operands, {});
  bool isLoop = opName == WhileOp::getOperationName();
  for (unsigned index = 0; index < regionCount; ++index) {
    OpBuilder::InsertionGuard guard(builder);
    Block *block = builder.createBlock(state.addRegion());
    if (isLoop)
      for (Value operand : operands)
        block->addArgument(dropShape(operand), loc);
    FailureOr<Results> results = fillRegion(index, block->getArguments());
    if (failed(results))
      return failure();
    YieldOp::create(builder, loc, *results);
    state.types = llvm::map_to_vector(*results, dropShape);
  }
  if (isLoop)
    state.types = llvm::map_to_vector(operands, dropShape);
  Operation *op = builder.create(state);
  if (failed(verifyImportedOp(op)))
    return failure();
  return Results(op->getResults());
}

namespace {
class Emitter {
public:
  Emitter(OpBuilder &builder, const StepTree &tree,
          const DenseMap<unsigned, Value> &inputs, const AttrMap &attrs,
          ImportState &state);

  /// Emits `steps`, and returns the values of `results` for `user`.
  FailureOr<Results> emit(const Steps &steps, ArrayRef<Endpoint> results,
                          Location user);

private:
  Location getLoc(unsigned vertex) const {
    return getNodeLoc(graph.context, *graph.vertices[vertex].node);
  }

  FailureOr<Results> lookup(ArrayRef<Endpoint> endpoints, Location user) const;
  LogicalResult emitStep(const Step &step);
  LogicalResult emitVertex(unsigned id);
  FailureOr<Results> emitNode(const Node &node, ValueRange operands);
  FailureOr<Results> emitOnce(unsigned id,
                              function_ref<FailureOr<Results>()> run);
  LogicalResult emitUnsupported(unsigned id, ValueRange operands);
  void noteOrigins(const Node &node, ValueRange operands, ValueRange results);
  LogicalResult emitGuard(const Step &step);
  LogicalResult emitChoice(const Step &step);
  LogicalResult emitConditional(const Step &step);
  LogicalResult emitLoop(const Step &step);
  void markResults(unsigned id);
  void markResults(const Step &step);

  OpBuilder &builder;
  const Dataflow &graph;
  const AttrMap &attrs;
  ImportState &state;
  /// A vertex that is in several regions has the values of the latest.
  std::vector<Results> values;
  /// The vertices whose second result is used: for a Merge, `value_index`.
  BitVector usesSecondResult;
  /// The results of unsupported ops that are used, if such ops are allowed.
  std::map<Endpoint, std::optional<TypeCode>> consumed;

  RepeatedEffects repeated;
  /// The steps of the innermost loop region, or else those of the function.
  const Steps *scope;
  /// For those of `repeated` that may have run: where, and with what results.
  DenseMap<unsigned, const Steps *> scopes;
  DenseMap<unsigned, Value> saved;
};
} // namespace

Emitter::Emitter(OpBuilder &builder, const StepTree &tree,
                 const DenseMap<unsigned, Value> &inputs, const AttrMap &attrs,
                 ImportState &state)
    : builder(builder), graph(tree.graph), attrs(attrs), state(state),
      values(graph.vertices.size()), usesSecondResult(graph.vertices.size()),
      repeated(tree), scope(&tree.steps) {
  for (auto [vertex, value] : inputs)
    values[vertex] = {value};
  auto noteUses = [&](ArrayRef<Endpoint> endpoints) {
    for (Endpoint endpoint : endpoints)
      if (endpoint.index == 1)
        usesSecondResult.set(endpoint.vertex);
  };
  noteUses(graph.outputs);
  for (const Vertex &vertex : graph.vertices)
    noteUses(vertex.inputs);
  if (state.allowsUnsupported)
    consumed = findConsumedTypes(graph, [&](const Vertex &vertex) {
      return !isSupported(*vertex.node, state.library, graph.context);
    });
}

FailureOr<Results> Emitter::lookup(ArrayRef<Endpoint> endpoints,
                                   Location user) const {
  Results found;
  for (auto [vertex, index] : endpoints) {
    if (index >= values[vertex].size())
      return reportMissingResult(user, *graph.vertices[vertex].node, index,
                                 values[vertex].size());
    found.push_back(values[vertex][index]);
  }
  return found;
}

/// Counts `node`, and fails if the model is then too large.
static LogicalResult checkLimits(const Node &node, ImportState &state) {
  MLIRContext *context = state.module.getContext();
  auto refuse = [&] { return emitError(getNodeLoc(context, node)); };
  int64_t results = 0;
  if (const OpSchema *schema = lookupSchema(context, node))
    for (const TensorSchema &tensor : schema->results)
      results += countTensors(node, tensor).value_or(0);
  if (results > limits::kMaxResultsPerNode)
    return refuse() << "its " << results << " results are over the limit of "
                    << limits::kMaxResultsPerNode;
  state.nodeCount += std::max<int64_t>(results, 1);
  if (state.nodeCount > limits::kMaxNodes)
    return refuse() << "the outputs need more than the limit of "
                    << limits::kMaxNodes << " nodes and results";

  for (const NamedAttr &attr : node.attrs.entries) {
    const auto *tensor = attr.value.as<TensorRef>();
    if (!tensor)
      continue;
    uint64_t bytes = countRepeatedBytes(**tensor);
    // `importTensor` refuses one that is too large by itself.
    if (bytes <= limits::kMaxRepeatedBytes &&
        (state.repeatedBytes += bytes) > limits::kMaxRepeatedBytes)
      return refuse() << "the constants that list only their first values are "
                         "together over the limit of "
                      << (limits::kMaxRepeatedBytes >> 20) << " MiB";
  }
  return success();
}

FailureOr<Results> Emitter::emitNode(const Node &node, ValueRange operands) {
  if (failed(checkLimits(node, state)))
    return failure();
  if (state.library.isCall(node))
    return importCall(builder, node, operands, state);
  if (isCallModule(node) && !state.library.customOps.defines(node))
    return importCallModule(builder, node, operands, state);
  Operation *op;
  if (const CustomOps &custom = state.library.customOps; custom.defines(node))
    op = custom.import(builder, node, operands, state.symbols);
  else if (isSupportedBuiltin(node))
    return importBuiltin(builder, node, operands);
  else if (node.isVariable() || node.isTable())
    op = importVariable(builder, node, operands, state);
  else if (readsUnigramFile(node))
    op = importWithUnigramFile(builder, node, operands, state.model);
  else if (isFreezingLeftover(node, operands))
    op = importFreezingLeftover(builder, node, operands);
  else if (isTableFileInitializer(node))
    op = importTableFileInitializer(builder, node, operands, state);
  else
    op = importNode(builder, node, operands);
  if (!op)
    return failure();
  return Results(op->getResults());
}

FailureOr<Results> Emitter::emitOnce(unsigned id,
                                     function_ref<FailureOr<Results>()> run) {
  if (scopes.try_emplace(id, scope).first->second != scope &&
      getEffects(graph.context, *graph.vertices[id].node) == Effects::Any)
    return graph.emitError(id)
           << "the graph's control flow is not structured: this node may have "
              "effects, and belongs to more than one branch or loop region";
  Value earlier = saved.lookup(id);
  FailureOr<Results> results =
      earlier ? reuseResults(builder, getLoc(id), earlier,
                             ValueRange(values[id]).getTypes(), run)
              : run();
  if (succeeded(results))
    saved[id] = saveResults(builder, getLoc(id), ValueRange(*results));
  return results;
}

/// Whether `node` gives a table, a constant string or a variable of strings.
static bool isOrigin(const Node &node) {
  const auto *value = node.attrs.get<TensorRef>("value");
  const auto *type = node.attrs.get<TypeCode>("dtype");
  return node.isTable() ||
         (node.op == "Const" && value && (*value)->strings.size() == 1) ||
         (node.isVariable() && type && type->get() == DataType::String);
}

void Emitter::noteOrigins(const Node &node, ValueRange operands,
                          ValueRange results) {
  if (results.size() == 1 && !operands.empty() &&
      (node.op == "ReadVariableOp" || node.op == "Assign"))
    return state.copyOrigin(operands.back(), results.front());
  for (auto [index, result] : llvm::enumerate(results)) {
    if (!isa<ResourceType, StringType>(getElementTypeOrSelf(result)))
      continue;
    std::optional<unsigned> input;
    const Node *origin = isOrigin(node) ? &node
                                        : findReturnedNode(state.model.graph,
                                                           node, index, input);
    if (origin && isOrigin(*origin))
      state.origins[result] = origin;
    else if (input && *input < operands.size())
      state.copyOrigin(operands[*input], result);
  }
}

LogicalResult Emitter::emitUnsupported(unsigned id, ValueRange operands) {
  SmallVector<std::optional<TypeCode>> types;
  for (auto use = consumed.lower_bound({id, 0});
       use != consumed.end() && use->first.vertex == id &&
       use->first.index < limits::kMaxResultsPerNode;
       ++use) {
    types.resize(use->first.index);
    types.push_back(use->second);
  }
  Operation *op = importUnsupported(builder, *graph.vertices[id].node, operands,
                                    types, state.model.graph);
  if (op)
    values[id] = Results(op->getResults());
  return success(op);
}

LogicalResult Emitter::emitVertex(unsigned id) {
  const Vertex &vertex = graph.vertices[id];
  FailureOr<Results> operands = lookup(vertex.inputs, getLoc(id));
  if (failed(operands))
    return failure();
  if (vertex.role == Role::Input && values[id].empty())
    return graph.emitError(id) << "a placeholder in a function cannot be fed";
  if (vertex.role == Role::Forward)
    values[id] = *operands;
  if (vertex.role == Role::Switch)
    values[id].assign(2, operands->front());
  if (vertex.role != Role::Op)
    return success();
  if (state.allowsUnsupported &&
      !isSupported(*vertex.node, state.library, graph.context))
    return emitUnsupported(id, *operands);

  std::optional<Node> instance;
  if (!attrs.entries.empty())
    for (NamedAttr &entry : instance.emplace(*vertex.node).attrs.entries)
      entry.value = substitute(entry.value, attrs);
  const Node &node = instance ? *instance : *vertex.node;
  auto run = [&] { return emitNode(node, *operands); };
  FailureOr<Results> results =
      repeated.contains(id) ? emitOnce(id, run) : run();
  if (failed(results))
    return failure();
  values[id] = std::move(*results);
  noteOrigins(*vertex.node, *operands, values[id]);
  return success();
}

LogicalResult Emitter::emitGuard(const Step &step) {
  const Vertex &vertex = graph.vertices[step.vertex];
  Location loc = getLoc(step.vertex);
  FailureOr<Results> operands = lookup(vertex.inputs[1], loc);
  if (failed(operands))
    return failure();
  if (!step.choice) {
    Operation *negation =
        importAs(builder, *vertex.node, "LogicalNot", *operands);
    if (!negation)
      return failure();
    operands->front() = negation->getResult(0);
  }
  operands->push_back(importConstant(
      builder, *vertex.node,
      Tensor::scalar("an output is in the branch that was not taken")));
  return success(importAs(builder, *vertex.node, "Assert", *operands));
}

LogicalResult Emitter::emitChoice(const Step &step) {
  const Vertex &vertex = graph.vertices[step.vertex];
  FailureOr<Results> results =
      lookup(vertex.inputs[step.choice], getLoc(step.vertex));
  if (failed(results))
    return failure();
  if (usesSecondResult[step.vertex]) {
    std::string index(sizeof(int32_t), '\0');
    llvm::support::endian::write32le(index.data(), step.choice);
    results->push_back(importConstant(builder, *vertex.node,
                                      {.type = TypeCode::of(DataType::Int32),
                                       .shape = {.ranked = true},
                                       .bytes = Bytes::own(index)}));
  }
  values[step.vertex] = std::move(*results);
  return success();
}

LogicalResult Emitter::emitConditional(const Step &step) {
  Location loc = getLoc(step.vertex);
  FailureOr<Results> predicate = lookup(step.predicate, loc);
  if (failed(predicate))
    return failure();
  SmallVector<Endpoint> merged;
  for (unsigned merge : step.merges) {
    if (graph.vertices[merge].role == Role::Merge)
      merged.push_back({merge, 0});
    if (usesSecondResult[merge])
      merged.push_back({merge, 1});
  }
  SetVector<unsigned> carried = repeated.listIn(step);
  Results before = llvm::map_to_vector<2>(
      carried, [&](unsigned id) { return saved.lookup(id); });
  auto emitBranch = [&](unsigned index, ValueRange) {
    FailureOr<Results> yielded = emit(step.regions[index], merged, loc);
    for (auto [id, earlier] : llvm::zip_equal(carried, before)) {
      Value latest = std::exchange(saved[id], earlier);
      if (succeeded(yielded))
        yielded->push_back(latest ? latest
                                  : saveResults(builder, loc, std::nullopt));
    }
    return yielded;
  };
  FailureOr<Results> results =
      createRegionOp(builder, loc, IfOp::getOperationName(), *predicate,
                     /*regionCount=*/2, emitBranch);
  if (failed(results))
    return failure();
  for (auto [endpoint, result] : llvm::zip_first(merged, *results))
    values[endpoint.vertex][endpoint.index] = result;
  for (auto [id, result] :
       llvm::zip_equal(carried, llvm::drop_begin(*results, merged.size())))
    saved[id] = result;
  return success();
}

LogicalResult Emitter::emitLoop(const Step &step) {
  const Vertex &vertex = graph.vertices[step.vertex];
  const Loop &loop = graph.loops[vertex.detail];
  Location loc = getLoc(step.vertex);
  FailureOr<Results> inputs = lookup(vertex.inputs, loc);
  if (failed(inputs))
    return failure();
  auto fillRegion = [&](unsigned index, ValueRange arguments) {
    for (auto [variable, value] : llvm::zip_equal(loop.variables, arguments))
      values[variable] = {value};
    llvm::SaveAndRestore outerScope(scope, &step.regions[index]);
    llvm::SaveAndRestore outerSaved(saved, decltype(saved)());
    return emit(step.regions[index],
                index ? ArrayRef(loop.nextValues) : ArrayRef(loop.predicate),
                loc);
  };
  auto run = [&] {
    return createRegionOp(builder, loc, WhileOp::getOperationName(), *inputs,
                          /*regionCount=*/2, fillRegion);
  };
  // Only one copy of a saved loop runs, so its members may be in several.
  auto runCopy = [&] {
    llvm::SaveAndRestore outerScopes(scopes);
    return run();
  };
  FailureOr<Results> results =
      repeated.contains(step.vertex) ? emitOnce(step.vertex, runCopy) : run();
  if (failed(results))
    return failure();
  values[step.vertex] = std::move(*results);
  return success();
}

LogicalResult Emitter::emitStep(const Step &step) {
  switch (step.kind) {
  case Step::Kind::Run:
    return emitVertex(step.vertex);
  case Step::Kind::Guard:
    return emitGuard(step);
  case Step::Kind::Choose:
    return emitChoice(step);
  case Step::Kind::Conditional:
    return emitConditional(step);
  case Step::Kind::Loop:
    return emitLoop(step);
  }
  llvm_unreachable("not a kind of step");
}

void Emitter::markResults(unsigned id) {
  const Vertex &vertex = graph.vertices[id];
  const Node &node = *vertex.node;
  // A variable may have no value yet, and one side of a Switch never has.
  if (vertex.role == Role::Input || node.isVariable() ||
      !llvm::is_contained({Role::Op, Role::Forward, Role::Merge, Role::Exit},
                          getRole(node)))
    return;
  unsigned index = isOpenedCall(node) ? vertex.detail : 0;
  for (Value value : values[id])
    importAs(builder, node, "Identity", value)
        ->setAttr(kIntermediateAttr, builder.getI64IntegerAttr(index++));
}

void Emitter::markResults(const Step &step) {
  if (step.kind == Step::Kind::Run || step.kind == Step::Kind::Choose)
    markResults(step.vertex);
  for (unsigned merge : step.merges)
    markResults(merge);
}

FailureOr<Results> Emitter::emit(const Steps &steps, ArrayRef<Endpoint> results,
                                 Location user) {
  for (const Step &step : steps) {
    if (failed(emitStep(step)))
      return failure();
    if (state.marksIntermediates)
      markResults(step);
  }
  return lookup(results, user);
}

LogicalResult tfimp::emitFunctionBody(func::FuncOp function,
                                      const StepTree &tree,
                                      const DenseMap<unsigned, Value> &inputs,
                                      const AttrMap &attrs,
                                      ImportState &state) {
  auto builder = OpBuilder::atBlockEnd(&function.front());
  FailureOr<Results> results =
      Emitter(builder, tree, inputs, attrs, state)
          .emit(tree.steps, tree.graph.outputs, function.getLoc());
  if (failed(results))
    return failure();
  func::ReturnOp::create(builder, function.getLoc(), *results);
  function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                           ValueRange(*results).getTypes()));
  return success();
}
