//===- Repeats.cpp - Nodes that several conditionals need -----------------===//

#include "Repeats.h"

#include "Graph/Nodes.h"
#include "TFImport/Dialect/TFImp/Ops/ControlFlow.h"
#include "TFImport/Dialect/TFImp/Ops/Optionals.h"

using namespace mlir;
using namespace mlir::tfimp;

/// Calls `visit` on the vertex of each step that runs one, in order.
static void forEachRun(const Steps &steps, bool entersLoops,
                       function_ref<void(unsigned)> visit) {
  for (const Step &step : steps) {
    if (step.kind == Step::Kind::Run)
      visit(step.vertex);
    if (entersLoops || step.kind != Step::Kind::Loop)
      for (const Steps &region : step.regions)
        forEachRun(region, entersLoops, visit);
  }
}

RepeatedEffects::RepeatedEffects(const StepTree &tree)
    : repeated(tree.graph.vertices.size()) {
  BitVector hasRun(repeated.size()), isReference(repeated.size());
  forEachRun(tree.steps, /*entersLoops=*/true, [&](unsigned id) {
    const Vertex &vertex = tree.graph.vertices[id];
    const Node &node = *vertex.node;
    bool takesReference = llvm::any_of(vertex.inputs, [&](Endpoint input) {
      return isReference[input.vertex];
    });
    if (vertex.role != Role::Op || node.op == "Identity")
      isReference[id] = takesReference;
    else if (node.isVariable())
      isReference[id] = node.op != "VarHandleOp";
    else if (hasRun[id])
      repeated[id] = takesReference ||
                     getEffects(tree.graph.context, node) != Effects::None;
    hasRun.set(id);
  });
}

SetVector<unsigned> RepeatedEffects::listIn(const Step &conditional) const {
  SetVector<unsigned> vertices;
  for (const Steps &branch : conditional.regions)
    forEachRun(branch, /*entersLoops=*/false, [&](unsigned vertex) {
      if (contains(vertex))
        vertices.insert(vertex);
    });
  return vertices;
}

Value tfimp::saveResults(OpBuilder &builder, Location loc,
                         std::optional<ValueRange> results) {
  auto type = RankedTensorType::get({}, builder.getType<VariantType>());
  if (!results)
    return OptionalNoneOp::create(builder, loc, type, ValueRange());
  return OptionalFromValueOp::create(builder, loc, type, *results);
}

FailureOr<Results> tfimp::reuseResults(OpBuilder &builder, Location loc,
                                       Value saved, TypeRange types,
                                       function_ref<FailureOr<Results>()> run) {
  auto take = [&]() -> Results {
    if (types.empty())
      return {};
    SmallVector<Attribute> shapes(
        types.size(),
        PartialShapeAttr::get(builder.getContext(), /*ranked=*/false, {}));
    return Results(
        OptionalGetValueOp::create(
            builder, loc, types, saved,
            NamedAttribute("output_shapes", builder.getArrayAttr(shapes)))
            .getResults());
  };
  Value hasValue = OptionalHasValueOp::create(
      builder, loc, RankedTensorType::get({}, builder.getI1Type()), saved);
  return createRegionOp(builder, loc, IfOp::getOperationName(), hasValue,
                        /*regionCount=*/2,
                        [&](unsigned index, ValueRange) -> FailureOr<Results> {
                          return index == 0 ? take() : run();
                        });
}
