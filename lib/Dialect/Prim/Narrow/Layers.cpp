//===- Layers.cpp - The ops that narrow types change ----------------------===//

#include "TFImport/Dialect/Prim/Narrow/Layers.h"

#include "Fragile.h"
#include "Weights.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Layer describe(const Product &product, bool isFragile) {
  Layer layer{product.op, product.getWeights()};
  layer.isFragile = isFragile;
  SmallVector<Operation *> views;
  Operation *source = product.getInput().getDefiningOp();
  for (; source && commutesWithRounding(source);
       source = source->getOperand(0).getDefiningOp())
    views.push_back(source);
  layer.range = dyn_cast_or_null<RangeOp>(source);
  if (layer.range)
    layer.views = std::move(views);
  return layer;
}

FailureOr<SmallVector<Layer>> prim::listLayers(ModuleOp module,
                                               ArrayRef<std::string> keep) {
  FailureOr<KeptNodes> kept = KeptNodes::find(module, keep);
  if (failed(kept))
    return failure();
  DenseSet<Operation *> planned;
  for (const Product &product :
       NarrowPlan(module, *kept, Ranges(), NarrowPlan::Factors::Activations)
           .products)
    planned.insert(product.op);
  Ranges ranges;
  module.walk([&](RangeOp op) { ranges[op] = ValueBounds::of(op); });
  KeptNodes wide = *kept;
  keepFragileConvolutions(module, ranges, wide);

  SmallVector<Layer> layers;
  module.walk([&](Operation *op) {
    if (kept->contains(op))
      return;
    std::optional<Product> product = Product::match(op);
    if (product && isWeights(product->getWeights()))
      layers.push_back(describe(*product, wide.contains(op)));
    else if (planned.contains(op))
      layers.push_back({op});
    else if (isa<GatherOp>(op) && isWeights(op->getOperand(0)))
      layers.push_back({op, op->getOperand(0)});
  });
  return layers;
}
