//===- StringConstant.cpp - Strings known at compile time -----------------===//

#include "Handles/StringConstant.h"

#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

std::optional<Shape> StringConstant::getShape() const {
  return toShape(value.getType().getShape());
}

Tensor StringConstant::read(Expander &b) const {
  Shape shape = *getShape();
  if (isEmpty(shape))
    return b.zeros(shape, b.i64());
  // A splat stores one string.
  Tensor stored = internStrings(b, value.getRawStringData());
  return value.isSplat() ? broadcastTo(reshape(stored, {}), shape)
                         : reshape(stored, shape);
}

Tensor tfimp::internStrings(TensorBuilder &b, ArrayRef<StringRef> strings) {
  SmallVector<char> bytes;
  SmallVector<int64_t> lengths;
  for (StringRef text : strings) {
    llvm::append_range(bytes, text);
    lengths.push_back(text.size());
  }
  int64_t count = strings.size();
  // The empty string is always the handle 0.
  if (bytes.empty())
    return b.zeros(Dim(count), b.i64());
  Type byte = b.intType(8, /*isUnsigned=*/true);
  return b.call(
      RuntimeFunction::InternStrings,
      {b.constant(Literal::get<char>(byte, int64_t(bytes.size()), bytes)),
       b.constant(Literal::get<int64_t>(b.i64(), count, lengths))},
      ResultSpec{b.i64(), {count}})[0];
}
