//===- DeviceWeights.cpp - The table of a GPU's constants -----------------===//

#include "DeviceWeights.h"

using namespace mlir;
using namespace mlir::tfimp;

/// That of the driver's own allocations.
static constexpr int64_t kAlignment = 256;
/// LLVM copies a constant array for each element that is put in, so the table
/// is an array of short ones.
static constexpr size_t kEntriesInGroup = 128;

DeviceWeightsTable::DeviceWeightsTable(ModuleOp module, SymbolTable &symbols) {
  SmallVector<host::DeviceWeightsOp> firstUses;
  module.walk([&](host::DeviceWeightsOp op) {
    if (indices.try_emplace(op.getGlobalAttr(), indices.size()).second)
      firstUses.push_back(op);
  });
  if (firstUses.empty())
    return;

  ImplicitLocOpBuilder b(module.getLoc(), module.getContext());
  Type pointer = b.getType<LLVM::LLVMPointerType>(), number = b.getI64Type();
  Type entryType = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                                    {pointer, number, number});
  size_t groupSize = std::min(firstUses.size(), kEntriesInGroup);
  Type groupType = LLVM::LLVMArrayType::get(entryType, groupSize);
  Type type = LLVM::LLVMArrayType::get(
      groupType, llvm::divideCeil(firstUses.size(), groupSize));
  table = LLVM::GlobalOp::create(b, type, /*isConstant=*/true,
                                 LLVM::Linkage::Private, "device.constants",
                                 Attribute());
  symbols.insert(table);
  b.createBlock(&table.getInitializerRegion());

  auto aggregate = [&](Type aggregateType, ValueRange parts) {
    Value whole = LLVM::ZeroOp::create(b, aggregateType);
    for (auto [position, part] : llvm::enumerate(parts))
      whole = LLVM::InsertValueOp::create(b, whole, part, position);
    return whole;
  };
  SmallVector<Value> entries, groups;
  int64_t offset = 0;
  for (host::DeviceWeightsOp op : firstUses) {
    entries.push_back(aggregate(
        entryType, {LLVM::AddressOfOp::create(b, pointer, op.getGlobal()),
                    LLVM::ConstantOp::create(b, number, op.getBytes()),
                    LLVM::ConstantOp::create(b, number, offset)}));
    offset += llvm::alignTo(op.getBytes(), kAlignment);
  }
  for (size_t first = 0; first < entries.size(); first += groupSize)
    groups.push_back(aggregate(
        groupType, ArrayRef(entries).drop_front(first).take_front(groupSize)));
  LLVM::ReturnOp::create(b, aggregate(type, groups));
}

SmallVector<Value> DeviceWeightsTable::locate(RuntimeBuilder &b,
                                              host::DeviceWeightsOp op) const {
  return {LLVM::AddressOfOp::create(b, table), b.getInt64(indices.size()),
          b.getInt64(indices.at(op.getGlobalAttr()))};
}
