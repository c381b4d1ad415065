//===- RuntimeBuilder.h - Builds calls of the runtime -----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_HOSTTOLLVM_RUNTIMEBUILDER_H
#define TFIMPORT_LIB_CONVERSION_HOSTTOLLVM_RUNTIMEBUILDER_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::tfimp {

/// What a `TensorView` is filled with.
struct ViewContents {
  Value data;
  ValueRange shape;
  StringRef dataType;
};

/// Builds, in a function whose first argument is the `Call`, the things that
/// `ABI.h` declares.
class RuntimeBuilder : public ImplicitLocOpBuilder {
public:
  explicit RuntimeBuilder(SymbolTable &symbols);

  /// Must precede building anything in `function`.
  void enter(LLVM::LLVMFuncOp function);

  Value getCall() { return function.getArgument(0); }
  Value getInputs() { return function.getArgument(1); }
  Type getPointerType() { return getType<LLVM::LLVMPointerType>(); }
  Type getViewType();
  Value getInt64(int64_t value);
  Value getText(StringRef text);
  Value toInt64(Value index);

  /// Returns the address of element `index` of an array of `type`.
  Value getElement(Type type, Value array, LLVM::GEPArg index);

  Value loadData(Value view);
  Value loadSize(Value view, int64_t axis);

  /// Calls a function of the runtime, with the `Call` before `arguments`.
  /// `result` is null for a function that returns nothing.
  Value call(StringRef name, Type result, ValueRange arguments);

  /// Returns stack memory that is set aside once, even if used in a loop.
  LLVM::AllocaOp allocateInFrame(Type type);

  /// These return an array that is good until either is next called, so that
  /// the frame does not grow with the graph.
  Value storeShape(ValueRange shape);
  Value storeViews(ArrayRef<ViewContents> views);

  /// Ends the call unless `status`, a bool or a pointer, is set, and blames the
  /// node of the current location. `explain` runs before the blame.
  void require(Value status, function_ref<void()> explain = nullptr);

private:
  Value getField(Value views, int32_t index, int32_t field);
  Value getScratch(int64_t words);
  void storeSizes(ValueRange sizes, Value array);

  SymbolTable &symbols;
  DenseMap<StringAttr, LLVM::GlobalOp> texts;
  LLVM::LLVMFuncOp function;
  LLVM::AllocaOp scratch;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_CONVERSION_HOSTTOLLVM_RUNTIMEBUILDER_H
