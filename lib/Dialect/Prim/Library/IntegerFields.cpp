//===- IntegerFields.cpp - Reads a small protobuf -------------------------===//

#include "TFImport/Dialect/Prim/Library/IntegerFields.h"

#include "llvm/Support/DataExtractor.h"

using namespace mlir;
using namespace mlir::tfimp;

std::optional<IntegerFields> tfimp::readIntegerFields(StringRef message) {
  enum WireType { Integer = 0, Packed = 2 };
  llvm::DataExtractor data(message, /*IsLittleEndian=*/true, /*AddressSize=*/0);
  llvm::DataExtractor::Cursor cursor(0);
  IntegerFields fields;
  bool isValid = true;
  while (isValid && cursor && !data.eof(cursor)) {
    uint64_t tag = data.getULEB128(cursor), value = data.getULEB128(cursor);
    SmallVector<int64_t> &field = fields[tag / 8];
    if (tag % 8 == Integer) {
      field.push_back(int64_t(value));
      continue;
    }
    uint64_t start = cursor.tell();
    while (cursor && cursor.tell() - start < value)
      field.push_back(int64_t(data.getULEB128(cursor)));
    isValid = tag % 8 == Packed && cursor.tell() - start == value;
  }
  if (llvm::errorToBool(cursor.takeError()) || !isValid)
    return std::nullopt;
  return fields;
}
