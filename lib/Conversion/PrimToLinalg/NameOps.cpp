//===- NameOps.cpp - Generics as the named ops that they equal ------------===//
//
// A named op replaces a generic only if it has the same maps and the same body.
// So naming changes no result, and --tfimp-prepare-linalg undoes it exactly.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Conversion/PrimToLinalg/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_NAMELINALGOPSPASS
#include "TFImport/Conversion/PrimToLinalg/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::linalg;

/// Returns `candidate` if it computes each step as `op` does, and else erases
/// it.
static Operation *keepIfSameBody(GenericOp op, Operation *candidate) {
  if (OperationEquivalence::isRegionEquivalentTo(
          &op.getRegion(), &candidate->getRegion(0),
          OperationEquivalence::IgnoreLocations))
    return candidate;
  candidate->erase();
  return nullptr;
}

//===----------------------------------------------------------------------===//
// One input
//===----------------------------------------------------------------------===//

/// Tells whether each axis is indexed by a loop, and has that loop's size in
/// its type. A generic may mix static and dynamic sizes, but these ops may not.
static bool typesAgree(GenericOp op) {
  SmallVector<int64_t> loopSizes = op.getStaticLoopRanges();
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    return map.isProjectedPermutation() &&
           op.getShape(&operand).equals(
               applyPermutationMap<int64_t>(map, loopSizes));
  });
}

static Operation *nameMovement(OpBuilder &builder, GenericOp op) {
  Block *body = op.getBody();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  // A plain copy is neither, and upstream cannot transpose a scalar.
  if (body->getTerminator()->getOperand(0) != body->getArgument(0) ||
      maps[0].isIdentity() || !maps[1].isIdentity())
    return nullptr;
  Value input = op.getInputs().front(), init = op.getOutputs().front();
  if (auto permutation = isaTransposeOpInterface(op))
    return TransposeOp::create(builder, op.getLoc(), input, init, *permutation);
  if (auto added = isaBroadcastOpInterface(op))
    return BroadcastOp::create(builder, op.getLoc(), input, init, *added);
  return nullptr;
}

static Operation *nameReduction(OpBuilder &builder, GenericOp op) {
  SmallVector<unsigned> reduced;
  op.getReductionDims(reduced);
  SmallVector<int64_t> axes(reduced.begin(), reduced.end());
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (!maps[0].isIdentity() || maps[1] != maps[0].dropResults(axes))
    return nullptr;
  auto reduce = ReduceOp::create(builder, op.getLoc(), op.getInputs(),
                                 op.getOutputs(), axes, nullptr);
  reduce.getCombiner().takeBody(op.getRegion());
  return reduce;
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

template <typename OpTy>
static Operation *buildProduct(OpBuilder &builder, GenericOp op) {
  NamedAttribute maps("indexing_maps", op.getIndexingMaps());
  return keepIfSameBody(op,
                        OpTy::create(builder, op.getLoc(), op.getResultTypes(),
                                     op.getInputs(), op.getOutputs(), maps));
}

/// Tells whether `op` multiplies matrices, each of which may be transposed,
/// after `batchRank` leading axes.
static bool multipliesMatrices(GenericOp op, unsigned batchRank) {
  if (op.getNumLoops() != batchRank + 3)
    return false;
  AffineMap loops =
      AffineMap::getMultiDimIdentityMap(op.getNumLoops(), op.getContext());
  auto isMatrix = [&](AffineMap map, unsigned absentLoop) {
    return map.getNumResults() == batchRank + 2 &&
           map.getResults().take_front(batchRank) ==
               loops.getResults().take_front(batchRank) &&
           !map.isFunctionOfDim(absentLoop);
  };
  unsigned m = batchRank, n = m + 1, k = m + 2;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  return isMatrix(maps[0], n) && isMatrix(maps[1], m) &&
         maps[2] == loops.dropResult(k);
}

static Operation *nameProduct(OpBuilder &builder, GenericOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  SmallVector<unsigned> reduced;
  op.getReductionDims(reduced);
  for (AffineMap map : ArrayRef(maps).drop_back())
    if (!map.isProjectedPermutation() ||
        !llvm::all_of(reduced,
                      [&](unsigned loop) { return map.isFunctionOfDim(loop); }))
      return nullptr;
  for (unsigned loop : llvm::seq(op.getNumLoops()))
    if (!maps[0].isFunctionOfDim(loop) && !maps[1].isFunctionOfDim(loop))
      return nullptr;
  if (multipliesMatrices(op, /*batchRank=*/0))
    return buildProduct<MatmulOp>(builder, op);
  if (multipliesMatrices(op, /*batchRank=*/1))
    return buildProduct<BatchMatmulOp>(builder, op);
  return keepIfSameBody(op, ContractOp::create(builder, op.getLoc(),
                                               op.getResultTypes(),
                                               op.getInputs(), op.getOutputs(),
                                               op.getIndexingMaps()));
}

//===----------------------------------------------------------------------===//
// Convolutions and pooling, with channels last
//===----------------------------------------------------------------------===//

/// Returns how far one step of `loop` moves along `axis` of the image.
static int64_t getStep(GenericOp op, unsigned axis, unsigned loop) {
  SmallVector<int64_t> position(op.getNumLoops());
  position[loop] = 1;
  return op.getIndexingMapsArray().front().compose(position)[axis];
}

/// Tells whether `candidate` visits the elements that `op` does. The image of a
/// 1x1 convolution is indexed without its taps.
static bool hasSameMaps(GenericOp op, LinalgOp candidate,
                        ArrayRef<unsigned> tapLoops) {
  SmallVector<AffineMap> maps = candidate.getIndexingMapsArray();
  if (maps == op.getIndexingMapsArray())
    return true;
  SmallVector<int64_t> loopSizes = op.getStaticLoopRanges();
  for (auto [number, loop] : llvm::enumerate(tapLoops)) {
    // With a dynamic size, only the generic says that no pixel is left over.
    unsigned axis = number + 1;
    if (loopSizes[loop] != 1 || (getStep(op, axis, axis) == 1 &&
                                 ShapedType::isDynamic(loopSizes[axis])))
      return false;
    maps[0] = maps[0].replace(getAffineDimExpr(loop, op.getContext()),
                              getAffineConstantExpr(0, op.getContext()),
                              op.getNumLoops(), 0);
  }
  return maps == op.getIndexingMapsArray();
}

/// The loops of each of these ops are the result's axes, and then the taps.
template <typename OpTy>
static Operation *buildWindow(OpBuilder &builder, GenericOp op,
                              unsigned spatialRank) {
  SmallVector<unsigned> tapLoops;
  op.getReductionDims(tapLoops);
  if (tapLoops.size() < spatialRank)
    return nullptr;
  tapLoops.truncate(spatialRank);
  SmallVector<int64_t> strides, dilations;
  for (auto [number, loop] : llvm::enumerate(tapLoops)) {
    unsigned axis = number + 1;
    strides.push_back(getStep(op, axis, axis));
    dilations.push_back(std::max<int64_t>(getStep(op, axis, loop), 1));
  }
  auto candidate =
      OpTy::create(builder, op.getLoc(), op.getResultTypes(), op.getInputs(),
                   op.getOutputs(), builder.getI64TensorAttr(strides),
                   builder.getI64TensorAttr(dilations));
  if (hasSameMaps(op, candidate, tapLoops))
    return keepIfSameBody(op, candidate);
  candidate.erase();
  return nullptr;
}

/// Returns the first of `OpTys` that equals `op`, or null.
template <typename... OpTys>
static Operation *buildAnyWindow(OpBuilder &builder, GenericOp op,
                                 unsigned spatialRank) {
  for (auto build : {buildWindow<OpTys>...})
    if (Operation *named = build(builder, op, spatialRank))
      return named;
  return nullptr;
}

static Operation *nameWindow(OpBuilder &builder, GenericOp op) {
  int64_t spatialRank = op.getRank(op.getDpsInputOperand(0)) - 2;
  if (op.getNumParallelLoops() < spatialRank + 2)
    return nullptr;
  switch (spatialRank) {
  case 1:
    return buildAnyWindow<Conv1DNwcWcfOp, DepthwiseConv1DNwcWcOp,
                          DepthwiseConv1DNwcWcmOp, PoolingNwcSumOp,
                          PoolingNwcMaxOp, PoolingNwcMinOp>(builder, op, 1);
  case 2:
    return buildAnyWindow<Conv2DNhwcHwcfOp, DepthwiseConv2DNhwcHwcOp,
                          DepthwiseConv2DNhwcHwcmOp, PoolingNhwcSumOp,
                          PoolingNhwcMaxOp, PoolingNhwcMinOp>(builder, op, 2);
  case 3:
    return buildAnyWindow<Conv3DNdhwcDhwcfOp, PoolingNdhwcSumOp,
                          PoolingNdhwcMaxOp, PoolingNdhwcMinOp>(builder, op, 3);
  default:
    return nullptr;
  }
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// Upstream can build the body of any named op on these elements.
static bool holdsRealNumbers(Type tensorType) {
  Type type = getElementTypeOrSelf(tensorType);
  return type.isSignlessIntOrFloat() && !type.isInteger(1);
}

static Operation *buildNamedOp(OpBuilder &builder, GenericOp op) {
  if (op.getNumResults() != 1 || op.hasIndexSemantics() ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return nullptr;
  bool reduces = op.getNumReductionLoops() > 0;
  if (op.getNumDpsInputs() == 1 && typesAgree(op))
    return reduces ? nameReduction(builder, op) : nameMovement(builder, op);
  if (op.getNumDpsInputs() != 2 || !reduces ||
      !op.getIndexingMapsArray().back().isProjectedPermutation() ||
      !llvm::all_of(op->getOperandTypes(), holdsRealNumbers))
    return nullptr;
  if (Operation *product = nameProduct(builder, op))
    return product;
  return nameWindow(builder, op);
}

namespace {
struct NameLinalgOpsPass
    : tfimp::impl::NameLinalgOpsPassBase<NameLinalgOpsPass> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](GenericOp op) {
      rewriter.setInsertionPoint(op);
      if (Operation *named = buildNamedOp(rewriter, op))
        rewriter.replaceOp(op, named);
    });
  }
};
} // namespace
