//===- Lowering.cpp - Builds the integer form of each op ------------------===//

#include "Lowering.h"

#include "TFImport/Support/IntegerOnly.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

double prim::getHeadroom(Width width) {
  return width == Width::Byte ? 1.125 : width == Width::Half ? 3 : 16;
}

Lowering::Lowering(ModuleOp module, const Measurements &measurements,
                   const Widths &widths)
    : module(module), measurements(measurements), widths(widths),
      chains(module), b(module) {}

void Lowering::refuse(Location loc, const Twine &message) {
  if (!std::exchange(isRefused, true))
    emitError(loc) << message;
}

Fixed Lowering::refuseOp(Operation *op) {
  refuse(op->getLoc(),
         "--integer-only has no integer form of this op; cut the graph there "
         "with --input or --output, or give --precision int8 instead");
  Value result = op->getNumResults() == 1 ? op->getResult(0) : Value();
  if (!result || !holdsFloats(result))
    return {};
  return {b.convert(result, b.getI32Type())};
}

//===----------------------------------------------------------------------===//
// Ranges and encodings
//===----------------------------------------------------------------------===//

Interval Lowering::expect(Value tensor, double headroom) {
  if (isConstant(tensor))
    return findRange(readConstant(tensor));
  const Measurement *found = measurements.find(tensor);
  if (found && found->range.getPeak() > 0)
    return found->expect(headroom);
  if (!found && !llvm::is_contained(getType(tensor).getShape(), 0))
    refuse(tensor.getLoc(),
           measurements.empty()
               ? "this node has floats, whose ranges --integer-only must "
                 "measure; give --calibrate SAMPLES.npz"
               : "no sample reaches this node, so --integer-only cannot "
                 "choose its scale; add samples that do");
  return {-headroom, headroom};
}

Interval Lowering::getRange(Value tensor, double headroom) {
  Interval expected = expect(tensor, headroom);
  if (isConstant(tensor))
    return expected;
  return get(tensor).getBounds().join({0, 0}).clamp(expected);
}

std::optional<Encoding> Lowering::findEncoding(Value tensor) {
  return isConstant(tensor) ? std::nullopt : get(tensor).getEncoding();
}

Encoding Lowering::chooseEncoding(ValueRange tensors, Width width) {
  Interval range;
  for (Value tensor : tensors)
    range = range.join(getRange(tensor, getHeadroom(width)));
  if (width != Width::Word)
    return cover(width, range);
  // If a few more bits hold whatever can come, nothing need be clamped.
  Interval bounds = range;
  for (Value tensor : tensors)
    if (!isConstant(tensor))
      bounds = bounds.join(get(tensor).getBounds());
  return cover(width, bounds.getPeak() <= 8 * range.getPeak() ? bounds : range);
}

/// Prefers the encoding that the first tensor has, which may be a long list.
Encoding Lowering::chooseCommonEncoding(ValueRange tensors, Width width) {
  // With so many steps, another tensor loses little.
  constexpr double kEnoughSteps = 2048;
  auto first = llvm::find_if_not(tensors, isConstant);
  std::optional<Encoding> own =
      first == tensors.end() ? std::nullopt : findEncoding(*first);
  auto suits = [&](Value tensor) {
    std::optional<Encoding> other = findEncoding(tensor);
    if (other && other->storage == own->storage && other->zero == own->zero &&
        other->scale == own->scale &&
        own->getRange().contains(get(tensor).getBounds()))
      return true;
    if (std::optional<double> value = matchUniform(tensor)) {
      double steps = double(own->encode(*value) - own->zero);
      if (!(std::abs(*value) < kHugeNumber) ||
          std::abs(*value / own->scale - steps) < 1e-3)
        return true;
    }
    Interval range = getRange(tensor, 2);
    return own->getRange().contains(range) &&
           own->scale * kEnoughSteps <= range.getPeak();
  };
  if (own && (width != Width::Byte || own->storage.isInteger(8)) &&
      llvm::all_of(tensors, suits))
    return *own;
  return chooseEncoding(tensors, width);
}

Fixed Lowering::encode(Value tensor, const Encoding &encoding) {
  if (isConstant(tensor))
    return Fixed::of(b, readConstant(tensor), tensor, encoding);
  return get(tensor).encode(b, encoding);
}

Fixed Lowering::getPlain(Value tensor) {
  Fixed x = get(tensor);
  return x.isPlain() ? x
                     : x.encode(b, chooseEncoding(tensor, widths.get(tensor)));
}

/// Returns `i32` with one positive scale, and no offset.
Fixed Lowering::getCentered(Value tensor) {
  Fixed x = get(tensor);
  std::optional<Encoding> own = x.getEncoding();
  if (!own || x.getMagnitude() + std::abs(own->zero) > INT32_MAX)
    return x.encode(b, chooseEncoding(tensor, Width::Word));
  return {on(x).toBits(32) - own->zero,
          x.lowest - own->zero,
          x.highest - own->zero,
          {own->scale}};
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

Fixed Lowering::get(Value tensor) {
  if (auto found = numbers.find(tensor); found != numbers.end())
    return found->second;
  if (isConstant(tensor))
    return encode(tensor, chooseEncoding(tensor, Width::Word));
  Fixed x = lower(tensor.getDefiningOp());
  numbers[tensor] = x;
  x = settle(tensor, x);
  return numbers[tensor] = x;
}

/// Encodes a tensor that is going to be stored, once for all its readers.
Fixed Lowering::settle(Value tensor, const Fixed &x) {
  Width width = widths.get(tensor);
  if (width == Width::Byte) {
    Fixed unclamped = x;
    unclamped.limits = Fixed().limits;
    std::optional<Encoding> own = unclamped.getEncoding();
    return x.encode(b, own && own->storage.isInteger(8)
                           ? *own
                           : chooseEncoding(tensor, width));
  }
  SmallPtrSet<Operation *, 4> readers;
  for (Operation *user : tensor.getUsers())
    if (!isa<DimOp>(user))
      readers.insert(chains.continues(user) ? nullptr : user);
  bool isLarge = width == Width::Half &&
                 getElementTypeOrSelf(x.integers).isInteger(32) &&
                 !isa<BroadcastOp>(tensor.getDefiningOp());
  if (readers.size() < 2 || (x.isPlain() && !isLarge))
    return x;
  return x.encode(b, chooseEncoding(tensor, width));
}

Fixed Lowering::lower(Operation *op) {
  Value result = op->getResult(0);
  // A table for a whole chain saves the ops before this one.
  Chains::Link link = chains.find(result);
  if (link.needsTable && llvm::any_of(op->getOperands(), [&](Value operand) {
        return holdsFloats(operand) && !numbers.contains(operand) &&
               !isConstant(operand);
      }))
    if (std::optional<Fixed> looked = tabulate(result, link))
      return *looked;

  return TypeSwitch<Operation *, Fixed>(op)
      .Case<UnaryOp, BinaryOp, ConvertOp, RangeOp, ReshapeOp, GatherOp,
            SelectOp>([&](auto op) { return lowerOp(op); })
      .Case<BroadcastOp, TransposeOp, SliceOp>([&](auto) { return pick(op); })
      .Case<PadOp, ConcatOp, UpdateSliceOp>([&](auto) { return join(op); })
      .Case<ReduceOp, WindowOp, ScanOp, ScatterOp>(
          [&](auto typed) { return accumulate(op, typed.getCombiner()); })
      .Case<ContractOp, ConvolutionOp>(
          [&](auto) { return multiply(*Product::match(op)); })
      .Case([&](ConstantOp) {
        // It is empty, or it would have been read where it is used.
        auto type = getType(result).clone(b.getI32Type());
        return Fixed{
            ConstantOp::create(b, cast<ElementsAttr>(b.getZeroAttr(type)))};
      })
      .Default([&](Operation *) { return refuseOp(op); });
}

void Lowering::visit(Operation *op) {
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  auto isComplex = [](Type type) {
    return isa<ComplexType>(getElementTypeOrSelf(type));
  };
  if (llvm::any_of(op->getOperandTypes(), isComplex) ||
      llvm::any_of(op->getResultTypes(), isComplex))
    return (void)refuseOp(op);
  if (isa<DimOp>(op) || (llvm::none_of(op->getOperands(), holdsFloats) &&
                         llvm::none_of(op->getResults(), holdsFloats)))
    return;
  if (op->getNumResults() != 1)
    return (void)refuseOp(op);

  Value result = op->getResult(0);
  if (holdsFloats(result)) {
    // The middle of a chain is lowered only if its end turns out to need it.
    bool isInChain = chains.find(result).source &&
                     llvm::all_of(op->getUsers(), [&](Operation *user) {
                       return chains.continues(user) &&
                              chains.find(user->getResult(0)).source != result;
                     });
    if (!isInChain && !isConstant(result))
      get(result);
    return;
  }
  Value integers = TypeSwitch<Operation *, Value>(op)
                       .Case<CompareOp, ConvertOp, BitcastOp>(
                           [&](auto op) { return lowerToIntegers(op); })
                       .Default(Value());
  if (integers)
    replacements.emplace_back(result, integers);
  else
    refuseOp(op);
}

void Lowering::retype(Value tensor, const Encoding &encoding) {
  b.setInsertionPointAfterValue(tensor);
  b.setLoc(tensor.getLoc());
  auto placeholder =
      ConvertOp::create(b, getType(tensor).clone(encoding.storage), tensor);
  placeholders.insert(placeholder);
  numbers[tensor] = Fixed::of(placeholder, encoding);
}

void Lowering::pass(OpOperand &operand, const Encoding &encoding) {
  b.setInsertionPoint(operand.getOwner());
  b.setLoc(operand.get().getLoc());
  operand.set(encode(operand.get(), encoding).integers);
}

void Lowering::finish() {
  module.walk([&](DimOp op) {
    if (auto found = numbers.find(op.getInput()); found != numbers.end())
      op.getInputMutable().set(found->second.integers);
  });
  for (auto [old, integers] : replacements)
    old.replaceAllUsesWith(integers);
  for (Operation *op : placeholders) {
    auto placeholder = cast<ConvertOp>(op);
    Value tensor = placeholder.getInput();
    tensor.setType(placeholder.getType());
    placeholder.replaceAllUsesWith(tensor);
  }
  ResourceSweeper sweeper;
  eraseDeadOps(module, &sweeper);
  sweeper.sweep(module);
}
