//===- RuntimeFunctions.cpp - What the runtime offers to models -----------===//

#include "TFImport/Support/RuntimeFunctions.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tfimp;
using tfimport::DataType;

static constexpr uint32_t kAnyType = ~0U;

static constexpr uint32_t makeTypeSet(std::initializer_list<DataType> types) {
  uint32_t bits = 0;
  for (DataType type : types)
    bits |= 1U << static_cast<int>(type);
  return bits ? bits : kAnyType;
}

#include "TFImport/Support/RuntimeFunctionTable.inc"

const RuntimeFunctionInfo &
tfimp::getRuntimeFunctionInfo(RuntimeFunction function) {
  return kFunctions[static_cast<int>(function)];
}

const RuntimeFunctionInfo *tfimp::lookUpRuntimeFunction(StringRef symbol) {
  if (symbol.starts_with(kCustomFunctionPrefix))
    return &getRuntimeFunctionInfo(RuntimeFunction::RunOpHandler);
  const RuntimeFunctionInfo *found =
      llvm::partition_point(kFunctions, [&](const RuntimeFunctionInfo &info) {
        return info.symbol < symbol;
      });
  return found != std::end(kFunctions) && found->symbol == symbol ? found
                                                                  : nullptr;
}

static StringRef getName(DataType type) { return tfimport::getInfo(type).name; }

static std::string describeTypes(uint32_t types) {
  SmallVector<StringRef> names;
  for (auto [index, info] : llvm::enumerate(tfimport::kDataTypes))
    if (types & makeTypeSet({DataType(index + 1)}))
      names.push_back(info.name);
  return llvm::join(names, " or ");
}

namespace {
class CallChecker {
public:
  CallChecker(Operation *op, StringRef symbol) : op(op), symbol(symbol) {}

  /// `role` is "operand" or "result".
  LogicalResult check(StringRef role, ArrayRef<RuntimePort> ports,
                      ArrayRef<RuntimeTensor> tensors);

private:
  LogicalResult checkTensor(StringRef role, const RuntimePort &port,
                            RuntimeTensor tensor);

  Operation *op;
  StringRef symbol;
  /// What the first port with a choice of types has got.
  std::optional<DataType> chosenType;
};
} // namespace

LogicalResult CallChecker::check(StringRef role, ArrayRef<RuntimePort> ports,
                                 ArrayRef<RuntimeTensor> tensors) {
  bool isVariadic = !ports.empty() && ports.back().isVariadic;
  ArrayRef<RuntimePort> fixed = ports.drop_back(isVariadic);
  if (isVariadic ? tensors.size() < fixed.size()
                 : tensors.size() != fixed.size()) {
    auto names = llvm::map_range(fixed, std::mem_fn(&RuntimePort::name));
    return op->emitOpError()
           << "has " << tensors.size() << ' ' << role << "(s), but " << symbol
           << " expects " << (isVariadic ? "at least " : "") << fixed.size()
           << ": (" << llvm::join(names, ", ") << ")";
  }
  for (auto [port, tensor] : llvm::zip(fixed, tensors))
    if (failed(checkTensor(role, port, tensor)))
      return failure();
  return success();
}

LogicalResult CallChecker::checkTensor(StringRef role, const RuntimePort &port,
                                       RuntimeTensor tensor) {
  auto reject = [&] {
    return op->emitOpError()
           << role << " '" << port.name << "' of " << symbol << " has ";
  };
  // The table knows a string only as its handle.
  DataType type =
      tensor.type == DataType::String ? DataType::Int64 : tensor.type;
  if (!(port.types & makeTypeSet({type})))
    return reject() << "the type " << getName(tensor.type) << ", expected "
                    << describeTypes(port.types);
  if (!llvm::has_single_bit(port.types)) {
    if (chosenType && type != chosenType)
      return reject() << "the type " << getName(tensor.type) << ", expected "
                      << getName(*chosenType) << " like the tensors before it";
    chosenType = type;
  }
  if (tensor.rank < port.minRank ||
      (port.maxRank >= 0 && tensor.rank > port.maxRank))
    return reject() << "rank " << tensor.rank << ", expected "
                    << (port.maxRank < 0 ? "at least " : "") << port.minRank;
  return success();
}

LogicalResult tfimp::verifyRuntimeCall(Operation *op, StringRef symbol,
                                       ArrayRef<RuntimeTensor> tensors,
                                       size_t resultCount) {
  const RuntimeFunctionInfo *info = lookUpRuntimeFunction(symbol);
  if (!info)
    return op->emitOpError()
           << "names '" << symbol << "', which is no runtime function";
  CallChecker checker(op, symbol);
  return success(succeeded(checker.check("operand", info->operands,
                                         tensors.drop_back(resultCount))) &&
                 succeeded(checker.check("result", info->results,
                                         tensors.take_back(resultCount))));
}
