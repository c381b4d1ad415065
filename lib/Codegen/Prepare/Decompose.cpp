//===- Decompose.cpp - Upstream's many ops, as the few that kernels know --===//

#include "Steps.h"
#include "TFImport/Codegen/Analysis/LinalgStage.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prepare;

//===----------------------------------------------------------------------===//
// Ops that stand for several others
//===----------------------------------------------------------------------===//

static void decomposeSoftmax(RewriterBase &rewriter, linalg::SoftmaxOp op) {
  if (!op.hasPureTensorSemantics())
    return;
  Operation *before = op->getPrevNode();
  FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
  if (failed(results))
    return;
  // `maximumf` is the cheaper on vectors. A NaN spoils its row with either.
  for (Operation *added = op->getPrevNode(); added != before;
       added = added->getPrevNode()) {
    added->walk([&](arith::MaxNumFOp max) {
      rewriter.setInsertionPoint(max);
      rewriter.replaceOpWithNewOp<arith::MaximumFOp>(max, max.getLhs(),
                                                     max.getRhs());
    });
    // Its identity is not the NaN of `maxnumf`.
    auto fill = dyn_cast<linalg::FillOp>(added);
    FloatAttr identity;
    if (fill && matchPattern(fill.value(), m_Constant(&identity)) &&
        !identity.getValue().isZero())
      fill.value().getDefiningOp<arith::ConstantOp>().setValueAttr(
          FloatAttr::get(identity.getType(),
                         APFloat::getInf(identity.getValue().getSemantics(),
                                         /*Negative=*/true)));
  }
  rewriter.replaceOp(op, *results);
}

/// The threads share the loops of kernels, so these run one after the other.
static void decomposeForall(RewriterBase &rewriter, scf::ForallOp op) {
  if (op.getRank() == 0 ||
      !llvm::all_of(op.getTerminator().getYieldingOps(),
                    llvm::IsaPred<tensor::ParallelInsertSliceOp>))
    return;
  auto buildBody = [&](OpBuilder &builder, Location, ValueRange indices,
                       ValueRange carried) {
    IRMapping mapping;
    mapping.map(op.getInductionVars(), indices);
    mapping.map(op.getRegionOutArgs(), carried);
    for (Operation &nested : op.getBody()->without_terminator())
      builder.clone(nested, mapping);
    scf::ValueVector updated(carried.begin(), carried.end());
    for (Operation &yielding : op.getTerminator().getYieldingOps()) {
      auto insert = cast<tensor::ParallelInsertSliceOp>(yielding);
      auto remap = [&](ValueRange values) {
        return llvm::map_to_vector(values, [&](Value value) {
          return mapping.lookupOrDefault(value);
        });
      };
      Value &target =
          updated[cast<BlockArgument>(insert.getDest()).getArgNumber() -
                  op.getRank()];
      target = tensor::InsertSliceOp::create(
          builder, insert.getLoc(), mapping.lookupOrDefault(insert.getSource()),
          target, remap(insert.getOffsets()), remap(insert.getSizes()),
          remap(insert.getStrides()), insert.getStaticOffsets(),
          insert.getStaticSizes(), insert.getStaticStrides());
    }
    return updated;
  };
  scf::LoopNest nest =
      scf::buildLoopNest(rewriter, op.getLoc(), op.getLowerBound(rewriter),
                         op.getUpperBound(rewriter), op.getStep(rewriter),
                         op.getOutputs(), buildBody);
  rewriter.replaceOp(op, nest.results);
}

/// A choice of one whole tensor copies nothing, and their sizes may differ.
static void decomposeSelect(RewriterBase &rewriter, arith::SelectOp op) {
  if (!isTensor(op) || isTensor(op.getCondition()))
    return;
  auto yield = [](Value value) {
    return [value](OpBuilder &builder, Location loc) {
      scf::YieldOp::create(builder, loc, value);
    };
  };
  rewriter.replaceOpWithNewOp<scf::IfOp>(op, op.getCondition(),
                                         yield(op.getTrueValue()),
                                         yield(op.getFalseValue()));
}

static void decomposeComposite(RewriterBase &rewriter, Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case([&](linalg::SoftmaxOp op) { decomposeSoftmax(rewriter, op); })
      .Case([&](scf::ForallOp op) { decomposeForall(rewriter, op); })
      .Case([&](arith::SelectOp op) { decomposeSelect(rewriter, op); })
      .Case([&](linalg::PackOp op) {
        if (op.hasPureTensorSemantics())
          (void)linalg::lowerPack(rewriter, op,
                                  /*lowerPadLikeWithInsertSlice=*/false);
      })
      .Case([&](linalg::UnPackOp op) {
        if (op.hasPureTensorSemantics())
          (void)linalg::lowerUnPack(rewriter, op,
                                    /*lowerUnpadLikeWithExtractSlice=*/false);
      });
}

//===----------------------------------------------------------------------===//
// Ops that are one generic or one fill
//===----------------------------------------------------------------------===//

/// As a generic, a slice fuses with what reads it.
static void convertSlice(RewriterBase &rewriter, tensor::ExtractSliceOp op) {
  Location loc = op.getLoc();
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Value empty =
      tensor::EmptyOp::create(rewriter, loc, op.getType(), op.getSizes());
  auto readElement = [&](OpBuilder &builder, ValueRange) -> Value {
    SmallVector<Value> indices;
    unsigned loop = 0;
    for (auto [axis, offset, stride] :
         llvm::enumerate(op.getMixedOffsets(), op.getMixedStrides())) {
      Value index = getValueOrCreateConstantIndexOp(builder, loc, offset);
      if (!dropped.test(axis)) {
        Value position = linalg::IndexOp::create(builder, loc, loop++);
        Value distance = builder.createOrFold<arith::MulIOp>(
            loc, position,
            getValueOrCreateConstantIndexOp(builder, loc, stride));
        index = builder.createOrFold<arith::AddIOp>(loc, distance, index);
      }
      indices.push_back(index);
    }
    return tensor::ExtractOp::create(builder, loc, op.getSource(), indices);
  };
  rewriter.replaceOp(op,
                     buildElementwise(rewriter, loc, {}, empty, readElement));
}

static void convertSplat(RewriterBase &rewriter, tensor::SplatOp op) {
  Value empty = tensor::EmptyOp::create(rewriter, op.getLoc(), op.getType(),
                                        op.getDynamicSizes());
  rewriter.replaceOpWithNewOp<linalg::FillOp>(op, op.getInput(), empty);
}

static void convertBitcast(RewriterBase &rewriter, tensor::BitcastOp op) {
  auto from = dyn_cast<RankedTensorType>(op.getSource().getType());
  Type type = op.getType().getElementType();
  if (!from || !from.getElementType().isSignlessIntOrFloat() ||
      !type.isSignlessIntOrFloat())
    return;
  Value result = arith::BitcastOp::create(rewriter, op.getLoc(),
                                          from.clone(type), op.getSource());
  rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                             op.getLoc(), op.getType(), result));
}

static void convertRank(RewriterBase &rewriter, tensor::RankOp op) {
  if (auto type = dyn_cast<RankedTensorType>(op.getTensor().getType()))
    rewriter.replaceOpWithNewOp<arith::ConstantIndexOp>(op, type.getRank());
}

/// Canonicalization leaves these for tensors that nothing reads.
static void convertPoison(RewriterBase &rewriter, ub::PoisonOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getType());
  if (!type)
    return;
  Value zero = arith::ConstantIndexOp::create(rewriter, op.getLoc(), 0);
  rewriter.replaceOpWithNewOp<tensor::EmptyOp>(
      op, type, SmallVector<Value>(type.getNumDynamicDims(), zero));
}

static void convertToGeneric(RewriterBase &rewriter, Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case([&](tensor::ExtractSliceOp op) { convertSlice(rewriter, op); })
      .Case([&](tensor::SplatOp op) { convertSplat(rewriter, op); })
      .Case([&](tensor::BitcastOp op) { convertBitcast(rewriter, op); })
      .Case([&](tensor::RankOp op) { convertRank(rewriter, op); })
      .Case([&](ub::PoisonOp op) { convertPoison(rewriter, op); })
      .Case([&](tensor::GenerateOp op) {
        (void)linalg::rewriteInDestinationPassingStyle(rewriter, op);
      })
      .Case([&](linalg::LinalgOp op) {
        if (!isa<linalg::GenericOp, linalg::FillOp>(op) &&
            op.hasPureTensorSemantics())
          (void)linalg::generalizeNamedOp(rewriter, op);
      });
}

void prepare::decomposeOps(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  // The second rewrite takes the ops that the first makes.
  for (auto rewrite : {decomposeComposite, convertToGeneric}) {
    for (Operation *op : collectOps<Operation *>(function)) {
      rewriter.setInsertionPoint(op);
      rewrite(rewriter, op);
    }
  }
  RewritePatternSet patterns(function.getContext());
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  walkAndApplyPatterns(function, std::move(patterns));
}
