//===- Encodings.cpp - Between strings and numbers ------------------------===//

#include "TFImport/Dialect/TFImp/Ops/Encodings.h"

#include "Expansion.h"
#include "Handles/RaggedRows.h"
#include "Handles/StringCalls.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"
#include "TFImport/Support/RuntimeFunctions.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

//===----------------------------------------------------------------------===//
// Numbers as text and as bytes
//===----------------------------------------------------------------------===//

static Tensor expand(Expander &b, AsStringOp op, Tensor x) {
  StringRef fill = op.getFill();
  if (!fill.empty() && (fill.size() > 1 || !StringRef(" +-0#").contains(fill)))
    return b.fail("the fill '{0}' is none of ' ', '+', '-', '0' and '#'", fill);
  bool isString = isa<StringType>(getElementTypeOrSelf(op.getInput()));
  // C defines no other flag for a string, and glibc ignores them.
  std::string format = "%" + (isString && fill != "-" ? "" : fill.str());
  if (op.getWidth() >= 0)
    format += std::to_string(op.getWidth());
  if (isString)
    return op.getWidth() > 0 ? callOnEach(RuntimeFunction::FormatStrings,
                                          b.i64(), x, format + "s")
                             : x;

  if (!x.isFloat() && !x.isComplex()) {
    if (op.getScientific() || op.getShortest() || op.getPrecision() >= 0)
      return b.fail("'scientific', 'shortest' and 'precision' are for floats, "
                    "but the input is {0}",
                    getDataTypeName(x.type()));
    if (x.isBool())
      return take(internStrings(b, {"false", "true"}), convert(x, b.i64()), 0);
    return callOnEach(RuntimeFunction::FormatNumbers, b.i64(),
                      convert(x, b.intType(64, x.isUnsigned())),
                      format + (x.isUnsigned() ? "llu" : "lld"));
  }

  if (op.getScientific() && op.getShortest())
    return b.fail("cannot be both 'scientific' and 'shortest'");
  if (op.getPrecision() >= 0)
    format += "." + std::to_string(op.getPrecision());
  format += op.getShortest() ? 'g' : op.getScientific() ? 'e' : 'f';
  if (x.isFloat())
    return callOnEach(RuntimeFunction::FormatNumbers, b.i64(),
                      convert(x, b.f64()), format);
  return callOnEach(RuntimeFunction::FormatNumbers, b.i64(),
                    convert(x, ComplexType::get(b.f64())),
                    "(" + format + "," + format + ")");
}

static Tensor expand(Expander &b, StringToNumberOp op, Tensor x) {
  return callOnEach(RuntimeFunction::ParseNumbers, b.typeOf(op), x);
}

static Tensor decodeRaw(Expander &b, Tensor x, Type type, Dim length,
                        bool isLittleEndian) {
  int64_t width = getInfo(*getDataType(type)).bytes;
  b.check(floorMod(length, width) == 0,
          "the length {0} is no multiple of {1}, the size of {2}", length,
          width, getDataTypeName(type));
  if (type == b.boolType())
    return copyBytes(x, b.intType(8), length, 0) != 0;
  int64_t word = isa<ComplexType>(type) ? width / 2 : width;
  return copyBytes(x, type, floorDiv(length, width), 0,
                   isLittleEndian ? 1 : word);
}

static Tensor expand(Expander &b, DecodeRawOp op, Tensor x) {
  Tensor lengths = callOnEach(RuntimeFunction::StringLength, b.i64(), x, false);
  Dim length = max(asDim(reduceAll(Combiner::Max, lengths)), 0);
  b.checkAll(lengths == length,
             "the strings must all have one length, but some are shorter than "
             "{0} bytes",
             length);
  return decodeRaw(b, x, b.typeOf(op), length, op.getLittleEndian());
}

static Tensor expand(Expander &b, DecodePaddedRawOp op, Tensor x,
                     Tensor length) {
  Dim bytes = asDim(length);
  b.check(bytes > 0, "fixed_length is {0}, but must be positive", bytes);
  return decodeRaw(b, x, b.typeOf(op), bytes, op.getLittleEndian());
}

static Tensor expand(Expander &b, EncodeBase64Op op, Tensor x) {
  return callOnEach(RuntimeFunction::EncodeBase64, b.i64(), x, op.getPad());
}

static Tensor expand(Expander &b, DecodeBase64Op, Tensor x) {
  return callOnEach(RuntimeFunction::DecodeBase64, b.i64(), x);
}

//===----------------------------------------------------------------------===//
// Hashing
//===----------------------------------------------------------------------===//

template <typename... Operands>
static Tensor hashToBuckets(Expander &b, RuntimeFunction function,
                            int64_t count, const Operands &...operands) {
  if (count < 1)
    return b.fail("num_buckets is {0}, but must be positive", count);
  Type u64 = b.intType(64, /*isUnsigned=*/true);
  return bitcast(callOnEach(function, u64, operands...) % count, b.i64());
}

static Tensor expand(Expander &b, StringToHashBucketOp op, Tensor x) {
  return hashToBuckets(b, RuntimeFunction::MurmurHash, op.getNumBuckets(), x);
}

static Tensor expand(Expander &b, StringToHashBucketFastOp op, Tensor x) {
  return hashToBuckets(b, RuntimeFunction::Fingerprint, op.getNumBuckets(), x);
}

static Tensor expand(Expander &b, StringToHashBucketStrongOp op, Tensor x) {
  if (op.getKey().size() != 2)
    return b.fail("the key has {0} numbers, not 2", op.getKey().size());
  return hashToBuckets(b, RuntimeFunction::SipHash, op.getNumBuckets(), x,
                       b.constant(Literal::get(b.i64(), 2, op.getKey())));
}

static Tensor expand(Expander &b, FingerprintOp op, Tensor x, Tensor method) {
  b.checkAll(method == internString(b, "farmhash64"),
             "the method must be 'farmhash64'");
  Type u64 = b.intType(64, /*isUnsigned=*/true);
  auto hash = [&](Tensor strings) {
    return callOnEach(RuntimeFunction::Fingerprint, u64, strings);
  };
  Tensor rows = reshape(x, {x.dim(0), product(x.shape().drop_front())});
  Tensor hashes;
  if (isa<StringType>(getElementTypeOrSelf(op.getData()))) {
    // Several strings are hashed by way of their own hashes.
    rows = hash(rows);
    hashes = select(rows.dim(1) == 1, take(rows, b.scalar(0, b.i64()), 1),
                    hash(packBytes(rows)));
  } else {
    hashes = hash(packBytes(rows));
  }
  Tensor shifts = bitcast(b.iota(Dim(8)) * 8, u64);
  return convert(expandDims(hashes, 1) >> shifts,
                 b.intType(8, /*isUnsigned=*/true));
}

//===----------------------------------------------------------------------===//
// Unicode
//===----------------------------------------------------------------------===//

static Tensor getReplacement(Expander &b, auto op) {
  constexpr int64_t kLastCodePoint = 0x10ffff;
  int64_t code = op.getReplacementChar();
  b.check(code >= 0 && code <= kLastCodePoint,
          "replacement_char {0} is not a code point", code);
  return toOperand(b, code);
}

/// Returns the rows, and the code points and their offsets.
static std::pair<RaggedRows, TensorList> decode(Expander &b, auto op,
                                                Tensor x) {
  bool isUTF8 = llvm::is_contained({"UTF-8", "utf-8", "UTF8", "utf8"},
                                   op.getInputEncoding());
  return callRagged(isUTF8 ? RuntimeFunction::UnicodeDecode
                           : RuntimeFunction::UnicodeDecodeCharset,
                    {x, internString(b, op.getInputEncoding()),
                     internString(b, op.getErrors()), getReplacement(b, op),
                     toOperand(b, op.getReplaceControlCharacters())},
                    x.size(), {b.i32(), b.i64()});
}

static Tensor encode(Expander &b, auto op, Tensor codes,
                     const RaggedRows &rows) {
  return b.call(RuntimeFunction::UnicodeEncode,
                {codes, rows.splits, internString(b, op.getOutputEncoding()),
                 internString(b, op.getErrors()), getReplacement(b, op)},
                {{b.i64(), {rows.getCount()}}})[0];
}

static TensorList
expand(Expander &b, OneOf<UnicodeDecodeOp, UnicodeDecodeWithOffsetsOp> auto op,
       Tensor x) {
  auto [rows, values] = decode(b, op, x);
  TensorList results = {convert(rows.splits, b.typeOf(op.getRowSplits())),
                        values[0], values[1]};
  results.truncate(op->getNumResults());
  return results;
}

static Tensor expand(Expander &b, UnicodeEncodeOp op, Tensor codes,
                     Tensor splits) {
  return encode(b, op, codes, RaggedRows::fromSplits(splits, codes.dim(0)));
}

static Tensor expand(Expander &b, UnicodeTranscodeOp op, Tensor x) {
  auto [rows, values] = decode(b, op, x);
  return reshape(encode(b, op, values.front(), rows), x.shape());
}

static Tensor expand(Expander &b, UnicodeScriptOp, Tensor codes) {
  return callOnEach(RuntimeFunction::UnicodeScript, b.i32(), codes);
}

#include "TFImport/Conversion/TFImpToPrim/Encodings.inc"
