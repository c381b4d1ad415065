//===- Framing.cpp - Checks bytecode before MLIR reads it -----------------===//

#include "Framing.h"

#include "mlir/Bytecode/Encoding.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/bit.h"

#include <map>

using namespace mlir;
using namespace mlir::bytecode;
using namespace mlir::tfimp;

constexpr StringLiteral kMagic = "ML\xefR";
constexpr unsigned kMaxNesting = 200;
/// MLIR parses an attribute that is stored as text by recursion.
constexpr uint64_t kMaxTextBytes = 2048;
/// MLIR copies these names for each op or dialect that has them.
constexpr uint64_t kMaxNameBytes = 256;

namespace {
/// Reads a part of the file. After an error every value is 0.
class Cursor {
public:
  Cursor(StringRef rest, std::string &error) : rest(rest), error(error) {}

  bool require(bool condition, StringRef message) {
    if (!condition && error.empty())
      error = message;
    return error.empty();
  }
  bool hasMore() const { return error.empty() && !rest.empty(); }

  StringRef readBytes(uint64_t count) {
    if (!require(count <= rest.size(), "it ends too soon"))
      return {};
    return std::exchange(rest, rest.drop_front(count)).take_front(count);
  }

  uint8_t readByte() {
    StringRef byte = readBytes(1);
    return byte.empty() ? 0 : byte.front();
  }

  /// The trailing zeros of the first byte count the bytes that follow it.
  uint64_t readNumber() {
    uint8_t first = readByte();
    int more = llvm::countr_zero(first);
    uint64_t value = 0;
    for (char byte : llvm::reverse(readBytes(more)))
      value = value << 8 | uint8_t(byte);
    return more == 8 ? value : value << (7 - more) | first >> (more + 1);
  }

  /// Returns a number without its lowest bit, and that bit.
  std::pair<uint64_t, bool> readFlagged() {
    uint64_t value = readNumber();
    return {value >> 1, value & 1};
  }

  /// Checks a count of things that each take at least a byte.
  uint64_t checkCount(uint64_t count) {
    return require(count <= rest.size(), "a count exceeds its size") ? count
                                                                     : 0;
  }
  uint64_t readCount() { return checkCount(readNumber()); }

  void skipNumbers(uint64_t count) {
    for (; count > 0 && error.empty(); --count)
      readNumber();
  }

  /// Only resources are aligned, and a portable module has none.
  std::pair<uint8_t, StringRef> readSection() {
    uint8_t id = readByte();
    require(id < Section::kNumSections, "a section is unknown");
    return {id, readBytes(readNumber())};
  }

  StringRef rest;
  std::string &error;
};

class Checker {
public:
  void check(StringRef bytecode);

  std::string error;
  SmallVector<std::pair<StringRef, StringRef>> opNames;

private:
  struct Usage {
    uint64_t uses = 0, usesInOrder = 0;
    bool isDefined = false;
  };

  /// The values that can be used, by their numbers, and the next to be defined.
  struct Scope {
    std::vector<Usage> &values;
    size_t next;
  };

  void checkStrings(Cursor in);
  void checkDialects(Cursor in);
  void checkEntries(Cursor in);
  void checkRegion(Cursor &in, std::vector<Usage> &values, unsigned depth);
  void checkBlock(Cursor &in, Scope &scope, unsigned depth);
  void checkOp(Cursor &in, Scope &scope, unsigned depth);
  void define(Cursor &in, Scope &scope, uint64_t count, bool hasOrders);

  uint64_t version = 0;
  SmallVector<StringRef> strings;
  /// How many more values the regions may declare.
  uint64_t valueBudget = 0;
};
} // namespace

/// The sizes come in reverse order, and each counts a final NUL.
void Checker::checkStrings(Cursor in) {
  SmallVector<uint64_t> sizes(in.readCount());
  for (uint64_t &size : llvm::reverse(sizes))
    size = in.readNumber();
  for (uint64_t size : sizes) {
    StringRef text = in.readBytes(size);
    if (in.require(!text.empty(), "a string has no end"))
      strings.push_back(text.drop_back());
  }
  in.require(!in.hasMore(), "its strings are followed by other bytes");
}

void Checker::checkDialects(Cursor in) {
  auto readName = [&](bool isFlagged) -> std::pair<StringRef, bool> {
    auto [index, flag] =
        isFlagged ? in.readFlagged() : std::pair(in.readNumber(), false);
    if (!in.require(index < strings.size() && !strings[index].empty() &&
                        strings[index].size() <= kMaxNameBytes,
                    "a name is missing, or too long"))
      return {};
    return {strings[index], flag};
  };
  SmallVector<StringRef> dialects(in.readCount());
  for (StringRef &dialect : dialects) {
    auto [name, hasVersion] = readName(version >= kDialectVersioning);
    dialect = name;
    if (hasVersion)
      in.readSection();
  }
  if (version >= kElideUnknownBlockArgLocation)
    in.readCount();
  while (in.hasMore()) {
    uint64_t dialect = in.readNumber();
    in.require(dialect < dialects.size(), "a dialect is missing");
    for (uint64_t count = in.readCount(); count > 0; --count)
      opNames.emplace_back(
          dialects[dialect],
          readName(version >= kNativePropertiesEncoding).first);
  }
}

/// The attributes, and then the types, are listed in groups by their dialect.
void Checker::checkEntries(Cursor in) {
  std::array<uint64_t, 2> totals = {in.readCount(), in.readCount()};
  for (uint64_t left : totals) {
    while (left > 0 && error.empty()) {
      in.readNumber();
      uint64_t count = in.readCount();
      if (!in.require(count <= left, "it has more entries than it declares"))
        return;
      for (left -= count; count > 0; --count) {
        auto [size, isBinary] = in.readFlagged();
        in.require(size <= (isBinary ? INT32_MAX : kMaxTextBytes),
                   "an attribute is too long");
      }
    }
  }
}

/// Defines `count` values, which may be followed by the orders of their uses.
void Checker::define(Cursor &in, Scope &scope, uint64_t count, bool hasOrders) {
  if (!in.require(count <= scope.values.size() - scope.next,
                  "a region has more values than it declares"))
    return;
  MutableArrayRef<Usage> defined(scope.values.data() + scope.next, count);
  scope.next += count;
  for (Usage &value : defined)
    value.isDefined = true;
  if (!hasOrders)
    return;
  for (uint64_t left = count > 1 ? in.readCount() : 1; left > 0; --left) {
    uint64_t index = count > 1 ? in.readNumber() : 0;
    if (!in.require(index < count, "an order of uses is for no value"))
      return;
    uint64_t &needed = defined[index].usesInOrder;
    for (uint64_t i = in.checkCount(in.readFlagged().first); i > 0; --i)
      needed =
          std::max(needed, std::min<uint64_t>(in.readNumber(), INT64_MAX) + 1);
  }
}

void Checker::checkOp(Cursor &in, Scope &scope, unsigned depth) {
  in.readNumber();
  uint8_t mask = in.readByte();
  // The location, the attributes and the properties.
  in.skipNumbers(
      1 + llvm::popcount<uint8_t>(mask & (OpEncodingMask::kHasAttrs |
                                          OpEncodingMask::kHasProperties)));
  uint64_t results = mask & OpEncodingMask::kHasResults ? in.readCount() : 0;
  in.skipNumbers(results);
  for (uint64_t left = mask & OpEncodingMask::kHasOperands ? in.readCount() : 0;
       left > 0; --left) {
    uint64_t index = in.readNumber();
    if (in.require(index < scope.values.size() && scope.values[index].isDefined,
                   "a value is used before it is defined"))
      ++scope.values[index].uses;
  }
  in.require(!(mask & OpEncodingMask::kHasSuccessors), "an op has successors");
  define(in, scope, results,
         version >= kUseListOrdering &&
             mask & OpEncodingMask::kHasUseListOrders);
  if (!(mask & OpEncodingMask::kHasInlineRegions))
    return;

  auto [count, isIsolated] = in.readFlagged();
  bool hasSection = isIsolated && version >= kLazyLoading;
  Cursor section(hasSection ? in.readSection().second : "", error);
  Cursor &source = hasSection ? section : in;
  std::vector<Usage> isolated;
  in.require(count > 0, "an op lacks its regions");
  for (count = source.checkCount(count); count > 0; --count)
    checkRegion(source, isIsolated ? isolated : scope.values, depth + 1);
}

void Checker::checkBlock(Cursor &in, Scope &scope, unsigned depth) {
  auto [ops, hasArguments] = in.readFlagged();
  if (hasArguments) {
    uint64_t count = in.readCount();
    for (uint64_t i = 0; i < count; ++i)
      if (in.readFlagged().second || version < kElideUnknownBlockArgLocation)
        in.readNumber();
    define(in, scope, count, version >= kUseListOrdering && in.readByte());
  }
  for (ops = in.checkCount(ops); ops > 0 && error.empty(); --ops)
    checkOp(in, scope, depth);
}

void Checker::checkRegion(Cursor &in, std::vector<Usage> &values,
                          unsigned depth) {
  in.require(depth <= kMaxNesting, "its regions are nested too deeply");
  in.require(in.readNumber() == 1, "a region does not have one block");
  uint64_t count = in.readNumber();
  if (!in.require(count <= valueBudget, "a count exceeds its size"))
    return;
  valueBudget -= count;
  size_t first = values.size();
  values.resize(first + count);
  Scope scope = {values, first};
  checkBlock(in, scope, depth);
  for (const Usage &value : ArrayRef(values).drop_front(first))
    in.require(value.usesInOrder <= value.uses, "an order of uses is too long");
  values.resize(first);
}

void Checker::check(StringRef bytecode) {
  Cursor in(bytecode, error);
  in.require(in.readBytes(kMagic.size()) == kMagic, "it is not MLIR bytecode");
  version = in.readNumber();
  in.require(version <= kVersion, "its version of MLIR's bytecode is unknown");
  in.readBytes(in.rest.find('\0') + 1);
  std::map<uint8_t, StringRef> sections;
  while (in.hasMore())
    in.require(sections.insert(in.readSection()).second,
               "a section is repeated");
  auto open = [&](Section::ID id) { return Cursor(sections[id], error); };

  checkStrings(open(Section::kString));
  checkDialects(open(Section::kDialect));
  checkEntries(open(Section::kAttrTypeOffset));
  if (Cursor properties = open(Section::kProperties); properties.hasMore())
    for (uint64_t count = properties.readCount(); count > 0; --count)
      properties.readBytes(properties.readNumber());
  if (Cursor resources = open(Section::kResourceOffset); resources.hasMore())
    in.require(resources.readNumber() == 0 && !resources.hasMore(),
               "it has resources");

  Cursor ops = open(Section::kIR);
  valueBudget = ops.rest.size();
  std::vector<Usage> values;
  Scope scope = {values, 0};
  checkBlock(ops, scope, /*depth=*/0);
}

StringRef stablehlo::getProducer(StringRef bytecode) {
  std::string error;
  Cursor in(bytecode, error);
  if (in.readBytes(kMagic.size()) != kMagic)
    return {};
  in.readNumber();
  return in.rest.take_front(kMaxNameBytes).split('\0').first;
}

llvm::Expected<SmallVector<std::pair<StringRef, StringRef>>>
stablehlo::checkFraming(StringRef bytecode) {
  Checker checker;
  checker.check(bytecode);
  if (!checker.error.empty())
    return llvm::createStringError(checker.error);
  return std::move(checker.opNames);
}
