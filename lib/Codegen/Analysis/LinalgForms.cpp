//===- LinalgForms.cpp - Recognising ops of the linalg stage --------------===//

#include "TFImport/Codegen/Analysis/LinalgForms.h"

#include "TFImport/Dialect/Kernel/KernelOps.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tfimp;

bool tfimp::isReshape(Operation *op) {
  return isa_and_nonnull<tensor::ReshapeOp, tensor::ExpandShapeOp,
                         tensor::CollapseShapeOp, tensor::CastOp>(op);
}

bool tfimp::loadsItsSizes(Operation *op) {
  auto reshape = dyn_cast<tensor::ReshapeOp>(op);
  return reshape && !reshape.getType().hasStaticShape() &&
         !reshape.getShape().getDefiningOp<tensor::FromElementsOp>();
}

OpFoldResult tfimp::findSize(Value tensor, unsigned axis) {
  auto type = cast<ShapedType>(tensor.getType());
  if (!type.isDynamicDim(axis))
    return getAsIndexOpFoldResult(type.getContext(), type.getDimSize(axis));
  Operation *op = tensor.getDefiningOp();
  if (auto filled = dyn_cast_or_null<DestinationStyleOpInterface>(op))
    return findSize(filled.getTiedOpOperand(cast<OpResult>(tensor))->get(),
                    axis);
  if (auto stage = dyn_cast_or_null<kernel::StageOp>(op))
    return findSize(stage.getSource(), axis);
  if (auto empty = dyn_cast_or_null<tensor::EmptyOp>(op))
    return empty.getDynamicSize(axis);
  if (auto reshape = dyn_cast_or_null<tensor::ReshapeOp>(op))
    if (auto sizes = reshape.getShape().getDefiningOp<tensor::FromElementsOp>())
      return sizes.getElements()[axis];
  if (auto expand = dyn_cast_or_null<tensor::ExpandShapeOp>(op))
    return expand.getMixedOutputShape()[axis];
  if (auto collapse = dyn_cast_or_null<tensor::CollapseShapeOp>(op))
    if (ReassociationIndices group = collapse.getReassociationIndices()[axis];
        group.size() == 1)
      return findSize(collapse.getSrc(), group.front());
  return nullptr;
}

bool tfimp::keepsLastAxes(Operation *reshape, unsigned count) {
  Value source = reshape->getOperand(0), result = reshape->getResult(0);
  unsigned from = cast<ShapedType>(source.getType()).getRank();
  unsigned to = cast<ShapedType>(result.getType()).getRank();
  if (std::min(from, to) < count || loadsItsSizes(reshape))
    return false;
  auto isAlone = [](const ReassociationIndices &group) {
    return group.size() == 1;
  };
  auto endsWithSingles = [&](auto op) {
    return op &&
           llvm::all_of(ArrayRef(op.getReassociationIndices()).take_back(count),
                        isAlone);
  };
  if (isa<tensor::CastOp>(reshape) ||
      endsWithSingles(dyn_cast<tensor::ExpandShapeOp>(reshape)) ||
      endsWithSingles(dyn_cast<tensor::CollapseShapeOp>(reshape)))
    return true;
  return llvm::all_of(llvm::seq(1U, count + 1), [&](unsigned back) {
    OpFoldResult size = findSize(source, from - back);
    return size && size == findSize(result, to - back);
  });
}

bool tfimp::isReduction(Operation *op) {
  auto generic = dyn_cast_or_null<linalg::GenericOp>(op);
  return generic && generic.getNumReductionLoops() > 0;
}

bool tfimp::isAnchor(Operation *op) {
  return isReduction(op) ||
         isa_and_nonnull<kernel::WinogradInputOp, kernel::WinogradProductsOp,
                         kernel::WinogradOutputOp>(op);
}

bool tfimp::isReadInPlace(linalg::GenericOp op, OpOperand &operand) {
  return !isReduction(op) && op.getNumResults() == 1 &&
         op.getMatchingIndexingMap(&operand) ==
             op.getMatchingIndexingMap(op.getDpsInitOperand(0));
}

bool tfimp::hasCheapBody(linalg::GenericOp op) {
  auto isCheap = [](Operation &nested) {
    return isa<linalg::IndexOp, tensor::ExtractOp, arith::ConstantOp>(nested) ||
           (isa<arith::ArithDialect>(nested.getDialect()) &&
            llvm::all_of(nested.getOperandTypes(),
                         [](Type type) { return type.isIntOrIndex(); }));
  };
  return !isReduction(op) && op.getNumResults() == 1 &&
         llvm::all_of(op.getBody()->without_terminator(), isCheap);
}

bool tfimp::isView(Operation *candidate) {
  if (isa<kernel::UnpackOp>(candidate))
    return true;
  auto op = dyn_cast<linalg::GenericOp>(candidate);
  if (!op || !hasCheapBody(op))
    return false;
  Value element = op.getBody()->getTerminator()->getOperand(0);
  if (isa<BlockArgument>(element))
    return op.getNumDpsInputs() == 1 &&
           op.getBody()->without_terminator().empty();
  return op.getNumDpsInputs() == 0 &&
         element.getDefiningOp<tensor::ExtractOp>() &&
         llvm::hasSingleElement(op.getBody()->getOps<tensor::ExtractOp>());
}

TypedAttr tfimp::findSimplePadding(tensor::PadOp op) {
  Value padding = op.getConstantPaddingValue();
  TypedAttr value;
  if (!padding || !matchPattern(padding, m_Constant(&value)))
    return nullptr;
  return isa<IntegerAttr>(value) || matchPattern(value, m_PosZeroFloat())
             ? value
             : nullptr;
}

bool tfimp::isAssociative(Operation *op) {
  return isa<arith::AddFOp, arith::MulFOp, arith::MaximumFOp, arith::MinimumFOp,
             arith::MaxNumFOp, arith::MinNumFOp, arith::AddIOp, arith::MulIOp,
             arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp,
             arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op);
}

Operation *tfimp::getCombiner(linalg::GenericOp op) {
  if (op.getNumResults() != 1)
    return nullptr;
  BlockArgument accumulator = op.getRegionOutputArgs().front();
  Operation *combiner =
      op.getBody()->getTerminator()->getOperand(0).getDefiningOp();
  if (!accumulator.hasOneUse() || *accumulator.user_begin() != combiner ||
      !combiner->hasOneUse())
    return nullptr;
  return isAssociative(combiner) ? combiner : nullptr;
}

std::optional<unsigned> tfimp::getInnerAxis(ArrayRef<int64_t> shape) {
  for (unsigned axis = shape.size(); axis-- > 0;)
    if (shape[axis] != 1)
      return axis;
  return std::nullopt;
}

std::optional<unsigned> tfimp::findStoredInnerAxis(Value tensor) {
  auto op = tensor.getDefiningOp<linalg::GenericOp>();
  if (!op)
    return getInnerAxis(cast<ShapedType>(tensor.getType()).getShape());
  for (OpOperand *input : op.getDpsInputOperands()) {
    AffineMap map = op.getMatchingIndexingMap(input);
    if (map.isEmpty() || !map.isPermutation())
      continue;
    std::optional<unsigned> axis = findStoredInnerAxis(input->get());
    if (!axis)
      break;
    return op.getIndexingMapMatchingResult(cast<OpResult>(tensor))
        .getResultPosition(map.getResult(*axis));
  }
  return std::nullopt;
}

std::optional<MovedAxis> tfimp::findMovedInnerAxis(Value tensor) {
  std::optional<unsigned> from = findStoredInnerAxis(tensor);
  std::optional<unsigned> to =
      getInnerAxis(cast<ShapedType>(tensor.getType()).getShape());
  if (!from || !to || from == to)
    return std::nullopt;
  return MovedAxis{*from, *to};
}

std::optional<unsigned>
tfimp::findContiguousReductionLoop(linalg::GenericOp op) {
  static constexpr int64_t kAssumedSize = 512;
  OpOperand *largest = nullptr;
  double largestSize = 0;
  for (OpOperand *input : op.getDpsInputOperands()) {
    double size = op.payloadUsesValueFromOperand(input);
    for (int64_t axisSize : op.getShape(input))
      size *= ShapedType::isDynamic(axisSize) ? kAssumedSize : axisSize;
    if (size > largestSize)
      std::tie(largest, largestSize) = std::pair(input, size);
  }
  std::optional<unsigned> axis =
      largest ? getInnerAxis(op.getShape(largest)) : std::nullopt;
  if (!axis)
    return std::nullopt;
  auto dim = dyn_cast<AffineDimExpr>(
      op.getMatchingIndexingMap(largest).getResult(*axis));
  if (!dim || op.getIteratorTypesArray()[dim.getPosition()] !=
                  utils::IteratorType::reduction)
    return std::nullopt;
  return dim.getPosition();
}

static bool isFlatOrSeen(Value tensor, DenseSet<Value> &seen) {
  Operation *op = tensor.getDefiningOp();
  if (!isa<TensorType>(tensor.getType()) || !seen.insert(tensor).second)
    return true;
  if (isReshape(op))
    return isFlatOrSeen(op->getOperand(0), seen);
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic)
    return !isa<tensor::PadOp, kernel::UnpackOp>(op);
  return !generic.hasIndexSemantics() &&
         llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
           return isReadInPlace(generic, operand)
                      ? isFlatOrSeen(operand.get(), seen)
                      : generic.getMatchingIndexingMap(&operand).isConstant();
         });
}

bool tfimp::isFlat(Value tensor) {
  DenseSet<Value> seen;
  return isFlatOrSeen(tensor, seen);
}

//===----------------------------------------------------------------------===//
// Contraction
//===----------------------------------------------------------------------===//

/// Returns the product that `op` adds to its sum, or null.
static Operation *findProduct(linalg::GenericOp op) {
  Operation *add = getCombiner(op);
  if (!isa_and_nonnull<arith::AddFOp, arith::AddIOp>(add))
    return nullptr;
  Value sum = op.getRegionOutputArgs().front();
  Value term = add->getOperand(add->getOperand(0) == sum ? 1 : 0);
  Operation *product = term.getDefiningOp();
  return isa_and_nonnull<arith::MulFOp, arith::MulIOp>(product) ? product
                                                                : nullptr;
}

/// Returns the operand of `product` that is `argument`, perhaps widened, or
/// null.
static Value findFactor(Operation *product, Value argument) {
  for (Value factor : product->getOperands()) {
    Operation *widen = factor.getDefiningOp();
    bool isWidened =
        isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(widen);
    if ((isWidened ? widen->getOperand(0) : factor) == argument)
      return factor;
  }
  return nullptr;
}

bool tfimp::isSumOfProducts(linalg::GenericOp op) {
  Operation *product = op.getNumDpsInputs() == 2 ? findProduct(op) : nullptr;
  if (!product)
    return false;
  Type type = product->getResult(0).getType();
  if (!type.isF32() && !type.isF64() && !type.isInteger(32))
    return false;
  // A bool takes a byte in memory, but is not one when it is widened.
  return llvm::all_of(op.getRegionInputArgs(), [&](Value argument) {
    return findFactor(product, argument) && !argument.getType().isInteger(1);
  });
}

ProductTypes ProductTypes::of(OpOperand &lhs, OpOperand &rhs) {
  auto generic = cast<linalg::GenericOp>(lhs.getOwner());
  auto getType = [&](OpOperand *operand) -> Type {
    Value argument = generic.getMatchingBlockArgument(operand);
    Type type = argument.getType();
    if (!findFactor(findProduct(generic), argument)
             .getDefiningOp<arith::ExtUIOp>())
      return type;
    return IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth(),
                            IntegerType::Unsigned);
  };
  return {getType(&lhs), getType(&rhs),
          getElementTypeOrSelf(generic.getResult(0))};
}

std::optional<Contraction> Contraction::match(Operation *candidate) {
  auto op = dyn_cast_or_null<linalg::GenericOp>(candidate);
  if (!op || !isReduction(op) || !isSumOfProducts(op))
    return std::nullopt;
  AffineMap resultMap = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  ArrayRef<int64_t> shape = op.getShape(op.getDpsInitOperand(0));
  std::optional<unsigned> innerAxis = getInnerAxis(shape);
  if (!innerAxis || !resultMap.isProjectedPermutation())
    return std::nullopt;

  auto dependsOn = [&](OpOperand *operand, unsigned axis) {
    return shape[axis] != 1 &&
           op.getMatchingIndexingMap(operand).isFunctionOfDim(
               resultMap.getDimPosition(axis));
  };
  Contraction form{op, op.getDpsInputOperand(0), op.getDpsInputOperand(1)};
  if (dependsOn(form.lhs, *innerAxis))
    std::swap(form.lhs, form.rhs);
  if (dependsOn(form.lhs, *innerAxis) ||
      !op.getMatchingIndexingMap(form.rhs).isProjectedPermutation())
    return std::nullopt;

  unsigned firstColumn = *innerAxis;
  while (firstColumn > 0 && !dependsOn(form.lhs, firstColumn - 1))
    --firstColumn;
  for (unsigned axis = 0; axis < shape.size(); ++axis) {
    auto &group = axis >= firstColumn         ? form.columns
                  : dependsOn(form.rhs, axis) ? form.batch
                                              : form.rows;
    group.push_back(resultMap.getDimPosition(axis));
  }
  op.getReductionDims(form.depth);
  return form;
}

std::string tfimp::explainUntiledProduct(linalg::GenericOp op) {
  // With less, the elements of an input are hardly used again.
  static constexpr int64_t kMinReuse = 8;
  auto isReused = [&](OpOperand *input) {
    AffineMap map = op.getMatchingIndexingMap(input);
    int64_t reuse = 1;
    for (auto [loop, size, type] :
         llvm::enumerate(op.getStaticLoopRanges(), op.getIteratorTypesArray()))
      if (type == utils::IteratorType::parallel && !map.isFunctionOfDim(loop))
        reuse *=
            ShapedType::isDynamic(size) || size > kMinReuse ? kMinReuse : size;
    return op.payloadUsesValueFromOperand(input) && reuse >= kMinReuse;
  };
  // A window reuses its filter, but not its image.
  if (llvm::count_if(op.getDpsInputOperands(), isReused) < 2)
    return "";
  if (Contraction::match(op))
    return "no register tile suits the product's types and sizes";
  std::string text;
  llvm::raw_string_ostream(text) << "there are no tiles for this reduction of "
                                 << getElementTypeOrSelf(op.getResult(0));
  return text;
}

//===----------------------------------------------------------------------===//
// SizeTable
//===----------------------------------------------------------------------===//

SmallVector<OpFoldResult> SizeTable::get(OpBuilder &builder,
                                         Value tensor) const {
  auto found = known.find(tensor);
  return found != known.end()
             ? found->second
             : tensor::getMixedSizes(builder, tensor.getLoc(), tensor);
}

template <typename OpTy>
static OpFoldResult combineSizes(OpBuilder &builder, Location loc,
                                 OpFoldResult lhs, OpFoldResult rhs) {
  return builder.createOrFold<OpTy>(
      loc, getValueOrCreateConstantIndexOp(builder, loc, lhs),
      getValueOrCreateConstantIndexOp(builder, loc, rhs));
}

/// Returns the size of a dynamic axis of `result`.
static OpFoldResult computeSize(OpBuilder &builder, const SizeTable &table,
                                OpResult result, int64_t axis) {
  Location loc = result.getLoc();
  auto sizeOf = [&](Value tensor) { return table.get(builder, tensor)[axis]; };
  auto add = [&](OpFoldResult lhs, OpFoldResult rhs) {
    return combineSizes<arith::AddIOp>(builder, loc, lhs, rhs);
  };
  return TypeSwitch<Operation *, OpFoldResult>(result.getOwner())
      .Case([&](tensor::EmptyOp op) { return op.getDynamicSize(axis); })
      .Case([&](tensor::CastOp op) { return sizeOf(op.getSource()); })
      .Case([&](kernel::StageOp op) { return sizeOf(op.getSource()); })
      .Case([&](DestinationStyleOpInterface op) {
        return sizeOf(op.getDpsInits()[result.getResultNumber()]);
      })
      .Case([&](tensor::PadOp op) {
        return add(add(op.getMixedLowPad()[axis], sizeOf(op.getSource())),
                   op.getMixedHighPad()[axis]);
      })
      .Case([&](tensor::ConcatOp op) {
        OpFoldResult size = sizeOf(op.getInputs().front());
        if (axis == op.getDim())
          for (Value input : op.getInputs().drop_front())
            size = add(size, sizeOf(input));
        return size;
      })
      .Case([&](tensor::ExpandShapeOp op) {
        return op.getMixedOutputShape()[axis];
      })
      .Case([&](tensor::CollapseShapeOp op) {
        SmallVector<OpFoldResult> sizes = table.get(builder, op.getSrc());
        ReassociationIndices group = op.getReassociationIndices()[axis];
        OpFoldResult size = builder.getIndexAttr(1);
        for (int64_t source : group)
          size = combineSizes<arith::MulIOp>(builder, loc, size, sizes[source]);
        return size;
      })
      .Case([&](tensor::ReshapeOp op) {
        Value position = arith::ConstantIndexOp::create(builder, loc, axis);
        return getValueOrCreateCastToIndexLike(
            builder, loc, builder.getIndexType(),
            builder.createOrFold<tensor::ExtractOp>(loc, op.getShape(),
                                                    position));
      });
}

void SizeTable::add(OpBuilder &builder, Operation *op) {
  if (!isReshape(op) && !isAnchor(op) &&
      !isa<linalg::LinalgOp, kernel::StageOp, tensor::EmptyOp, tensor::PadOp,
           tensor::ConcatOp>(op))
    return;
  for (OpResult result : op->getResults()) {
    SmallVector<OpFoldResult> sizes;
    for (auto [axis, size] :
         llvm::enumerate(cast<ShapedType>(result.getType()).getShape()))
      sizes.push_back(ShapedType::isDynamic(size)
                          ? computeSize(builder, *this, result, axis)
                          : builder.getIndexAttr(size));
    set(result, std::move(sizes));
  }
}
