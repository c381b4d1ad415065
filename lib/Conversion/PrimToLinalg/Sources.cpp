//===- Sources.cpp - Constants, iotas and sizes ---------------------------===//

#include "Patterns.h"
#include "Scalars.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Value lowerConstant(LinalgBuilder &b, ConstantOp op, ConstantOp::Adaptor,
                           SizesRef sizes) {
  Type type = op.getType().getElementType();
  ElementsAttr value = reinterpret(op.getValue(), getTensorType(sizes, type));
  auto splat = dyn_cast<SplatElementsAttr>(value);
  if (splat && splat.size() > 1)
    return b.fill(sizes,
                  buildConstant(b, splat.getSplatValue<Attribute>(), type));
  return arith::ConstantOp::create(b, value);
}

static Value lowerIota(LinalgBuilder &b, IotaOp op, IotaOp::Adaptor,
                       SizesRef sizes) {
  Type type = op.getType().getElementType();
  return b.generate(sizes, type, {}, [&](ValueRange) {
    return arith::IndexCastOp::create(b, type,
                                      linalg::IndexOp::create(b, op.getAxis()));
  });
}

static Value lowerDim(LinalgBuilder &b, DimOp op, DimOp::Adaptor in) {
  return b.materialize(b.getSizes(in.getInput())[op.getAxis()]);
}

static Value lowerToIndex(LinalgBuilder &b, ToIndexOp op,
                          ToIndexOp::Adaptor in) {
  Value element = buildConvert(b, getElementTypeOrSelf(op.getInput()),
                               b.getI64Type(), b.extract(in.getInput()));
  return b.createOrFold<arith::IndexCastOp>(b.getIndexType(), element);
}

static Value lowerFromIndices(LinalgBuilder &b, FromIndicesOp op,
                              FromIndicesOp::Adaptor in, SizesRef sizes) {
  Type type = op.getType().getElementType();
  auto elements = llvm::map_to_vector(in.getElements(), [&](Value index) {
    Value wide = b.createOrFold<arith::IndexCastOp>(b.getI64Type(), index);
    return buildConvert(b, wide.getType(), type, wide);
  });
  return tensor::FromElementsOp::create(b, getTensorType(sizes, type),
                                        elements);
}

void prim::addSourceLowerings(Lowerings &lowerings) {
  lowerings.add(lowerConstant);
  lowerings.add(lowerIota);
  lowerings.add<DimOp>(lowerDim);
  lowerings.add<ToIndexOp>(lowerToIndex);
  lowerings.add(lowerFromIndices);
}
