//===- ScalarRegions.cpp - Regions that are functions of scalars ----------===//

#include "ScalarRegions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

xla::ScalarFunction tfimp::expandScalarRegion(Expander &b, Region &region) {
  SmallVector<Type> types;
  if (b.check(!region.empty(), "lacks its function"))
    types = llvm::map_to_vector(region.getArguments(), Expander::typeOf);
  for (Type &type : types)
    if (!b.check(isa<IntegerType, FloatType, ComplexType>(type),
                 "its function must take numbers"))
      type = b.f32();
  return {b, types, [&](ArrayRef<Tensor> arguments) -> TensorList {
            if (b.hasFailed())
              return {};
            for (auto [value, x] :
                 llvm::zip_equal(region.getArguments(), arguments))
              b.bind(value, x);
            return ListArgument{b, b.expandBlock(region.front())};
          }};
}
