//===- RuntimeTypes.cpp - The runtime's structs, in LLVM's terms ----------===//

#include "RuntimeTypes.h"

using namespace mlir::tfimp;

RuntimeTypes::RuntimeTypes(llvm::LLVMContext &context, const Platform &platform)
    : layout(platform.getTriple().computeDataLayout()) {
  pointer = llvm::PointerType::getUnqual(context);
  size = layout.getIntPtrType(context);
  llvm::Type *i8 = llvm::Type::getInt8Ty(context);
  llvm::Type *i32 = llvm::Type::getInt32Ty(context);
  llvm::Type *i64 = llvm::Type::getInt64Ty(context);
  auto declare = [](llvm::StringRef name, llvm::ArrayRef<llvm::Type *> fields) {
    return llvm::StructType::create(fields, name);
  };

  string = declare("tfimp_string", {pointer, size});
  tensorInfo =
      declare("tfimp_tensor_info", {pointer, pointer, pointer, i32, i32});
  quantization =
      declare("tfimp_quantization", {llvm::Type::getFloatTy(context), i32});
  entry = declare("tfimp_entry",
                  {pointer, pointer, pointer, i32, i32, pointer, pointer});
  model = declare("tfimp_model",
                  {i64, pointer, pointer, pointer, pointer, pointer, i32, i32});

  // A base class is one field, since it keeps the padding at its end.
  variant = declare("Variant", {pointer, i64});
  compiledEntry = declare("CompiledEntry", {entry, pointer, i64});
  compiledVariable =
      declare("CompiledVariable", {tensorInfo, pointer, pointer, pointer,
                                   pointer, i64, pointer, pointer});
  compiledModel = declare("CompiledModel", {model, pointer, pointer, pointer,
                                            i64, string, pointer, i64});
  deviceCode = declare("DeviceCode", {pointer, pointer, pointer, pointer});

  tensorView = declare("TensorView", {pointer, pointer, i32, i32});
  placedVariable = declare("PlacedVariable", {tensorView, pointer, i8, i8});
  memoryLayout =
      declare("MemoryLayout", {i64, i64, i64, i64, i64, i64, pointer});
}
