//===- Patterns.h - The lowerings of the primitives -------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_PRIMTOLINALG_PATTERNS_H
#define TFIMPORT_LIB_CONVERSION_PRIMTOLINALG_PATTERNS_H

#include "LinalgBuilder.h"
#include "TFImport/Dialect/Prim/PrimOps.h"

#include "mlir/Transforms/DialectConversion.h"

namespace mlir::tfimp::prim {

/// Returns the sizes of `result`, given the lowered `operands` of its op.
Sizes getResultSizes(LinalgBuilder &b, OpResult result, ValueRange operands);

/// Makes conversion patterns of functions that build an op's replacement.
class Lowerings {
public:
  Lowerings(RewritePatternSet &patterns, const TypeConverter &converter)
      : patterns(patterns), converter(converter) {}

  /// Adds `lower(builder, op, adaptor)`, which returns the op's results.
  template <typename OpTy, typename Function>
  void add(Function lower) {
    patterns.add<Pattern<OpTy, Function>>(converter, patterns.getContext(),
                                          table, lower);
  }

  /// Adds the lowering of an op that gives a tensor, whose sizes it is told.
  /// It is not called for a statically empty one, which linalg would reject.
  template <typename OpTy>
  void add(Value (*lower)(LinalgBuilder &, OpTy, typename OpTy::Adaptor,
                          SizesRef)) {
    add<OpTy>([lower](LinalgBuilder &b, OpTy op, typename OpTy::Adaptor in) {
      Sizes sizes = getResultSizes(b, op->getResult(0), in.getOperands());
      if (isEmpty(op))
        return b.empty(sizes, op.getType().getElementType());
      return b.castTo(lower(b, op, in, sizes), sizes);
    });
  }

private:
  template <typename OpTy, typename Function>
  struct Pattern : OpConversionPattern<OpTy> {
    Pattern(const TypeConverter &converter, MLIRContext *context,
            SizeTable &table, Function lower)
        : OpConversionPattern<OpTy>(converter, context), table(table),
          lower(lower) {}

    LogicalResult
    matchAndRewrite(OpTy op, typename OpTy::Adaptor adaptor,
                    ConversionPatternRewriter &rewriter) const override {
      LinalgBuilder b(op.getLoc(), rewriter, table);
      rewriter.replaceOp(op, ValueRange(lower(b, op, adaptor)));
      return success();
    }

    SizeTable &table;
    Function lower;
  };

  RewritePatternSet &patterns;
  const TypeConverter &converter;
  SizeTable table;
};

void addSourceLowerings(Lowerings &lowerings);
void addElementwiseLowerings(Lowerings &lowerings);
void addMovementLowerings(Lowerings &lowerings);
void addIndexingLowerings(Lowerings &lowerings);
void addReductionLowerings(Lowerings &lowerings);

/// Also declares in `module` the functions and globals that those refer to.
LogicalResult addRuntimeLowerings(Lowerings &lowerings, ModuleOp module);

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_CONVERSION_PRIMTOLINALG_PATTERNS_H
