//===- Checks.cpp - Checks at compile time and at run time ----------------===//

#include "DimEmitter.h"

#include "TFImport/Dialect/Prim/Builder/Builder.h"
#include "TFImport/Dialect/Prim/PrimOps.h"
#include "TFImport/Support/Deferrable.h"
#include "TFImport/Support/Limits.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// A static tensor with more elements could not be addressed.
static constexpr int64_t kMaxElements = int64_t(1) << 47;

/// Puts `args` into `message`, with `spell` for sizes that are not constant.
static std::string format(StringRef message, ArrayRef<MessageArg> args,
                          function_ref<std::string(Dim)> spell) {
  std::string text;
  llvm::raw_string_ostream os(text);
  while (!message.empty()) {
    size_t index = message.size() >= 3 ? message[1] - '0' : args.size();
    if (message[0] != '{' || index >= args.size() || message[2] != '}') {
      os << message.front();
      message = message.drop_front();
      continue;
    }
    const MessageArg &arg = args[index];
    os << arg.text << (arg.isList ? "[" : "");
    llvm::interleaveComma(arg.sizes, os, [&](Dim size) {
      os << (size.isConstant() ? std::to_string(size.getOffset())
                               : spell(size));
    });
    os << (arg.isList ? "]" : "");
    message = message.drop_front(3);
  }
  return text;
}

Failed TensorBuilder::giveUp() { return {placeholder(f32(), {})}; }

Failed TensorBuilder::failImpl(BuildError::Kind kind, StringRef message,
                               ArrayRef<MessageArg> args) {
  if (!error)
    error = {kind, loc, format(message, args, [](Dim) { return "?"; })};
  return giveUp();
}

bool TensorBuilder::checkImpl(Cond condition, StringRef message,
                              ArrayRef<MessageArg> args) {
  if (condition.isFalse())
    failImpl(BuildError::Kind::Invalid, message, args);
  if (hasFailed() || condition.isTrue())
    return !hasFailed();

  SmallVector<Value> values;
  std::string text = format(message, args, [&](Dim size) {
    values.push_back(dimEmitter->emit(size));
    return "{" + std::to_string(values.size() - 1) + "}";
  });
  CheckOp::create(opBuilder, loc, dimEmitter->emit(condition), text, values);
  dims->assume(condition);
  return true;
}

Dim TensorBuilder::unify(Dim lhs, Dim rhs, StringRef message) {
  check(lhs == rhs, message, lhs, rhs);
  return getSortKey(rhs) < getSortKey(lhs) ? rhs : lhs;
}

static constexpr StringLiteral kAxisMessage =
    "axis {0} is out of range for a tensor of rank {1}";

std::optional<int64_t> TensorBuilder::checkAxis(int64_t axis, int64_t rank) {
  if (!check(axis >= -rank && axis < rank, kAxisMessage, axis, rank))
    return std::nullopt;
  return axis < 0 ? axis + rank : axis;
}

TensorList TensorBuilder::switchOnAxis(Dim axis, int64_t rank,
                                       function_ref<TensorList(int64_t)> body) {
  if (!check(rank > 0 && axis >= -rank && axis < rank, kAxisMessage, axis,
             rank))
    return giveUp();
  return switchOn(select(axis < 0, axis + rank, axis), 0, rank, body);
}

bool TensorBuilder::checkShape(Type type, ShapeRef shape) {
  if (std::ssize(shape) > tfimport::limits::kMaxRank) {
    fail("a tensor of rank {0} is over the limit of {1}", std::ssize(shape),
         tfimport::limits::kMaxRank);
    return false;
  }
  Dim staticElements = 1;
  for (Dim size : shape) {
    if (!(size >= 0).isTrue())
      check(size >= 0, "the shape {0} has a negative size", shape);
    staticElements *= std::max<int64_t>(size.getConstant().value_or(1), 1);
  }
  if (staticElements.getOffset() > kMaxElements)
    fail("a tensor of shape {0} is too large", shape);
  return !hasFailed();
}

void TensorBuilder::checkAddressable(ShapeRef shape) {
  if (llvm::none_of(shape,
                    [](Dim size) { return getProvenance(size).fromData; }))
    return;
  Dim room = kMaxSize;
  Cond fits = true;
  for (Dim size : shape) {
    fits = fits && size <= room;
    room = floorDiv(room, max(size, 1));
  }
  check(fits, "a tensor of shape {0} is too large", shape);
}

void prim::checkIndices(Tensor indices, Dim limit, StringRef name) {
  TensorBuilder &builder = indices.builder();
  indices = convert(indices, builder.i64());
  // A negative index is the largest of all when it is read as unsigned.
  Type unsignedType = builder.intType(64, /*isUnsigned=*/true);
  Dim worst = asDim(
      indices.rank() == 0
          ? indices
          : bitcast(reduceAll(Combiner::Max, bitcast(indices, unsignedType)),
                    builder.i64()));
  // Gathers and scatters skip an index that is out of range.
  markDeferrable<CheckOp>(builder.getOpBuilder(), [&] {
    builder.check(indices.size() == 0 || (worst >= 0 && worst < limit),
                  "{0} {1} is out of range [0, {2})", name, worst, limit);
  });
}
