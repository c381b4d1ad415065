//===- CallLibm.cpp - Functions that only the C library gets right --------===//

#include "TFImport/Conversion/HostToLLVM/Passes.h"

#include "TFImport/Target/Machine/Machine.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_CALLLIBMPASS
#include "TFImport/Conversion/HostToLLVM/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

/// Returns the function on doubles for `op`, or nothing to leave it to LLVM.
/// The intrinsic for `math.fpowi` multiplies, and its errors add up.
static StringRef getFunctionName(Operation *op) {
  return llvm::StringSwitch<StringRef>(op->getName().getStringRef())
      .Case("math.acosh", "acosh")
      .Case("math.asinh", "asinh")
      .Case("math.atanh", "atanh")
      .Case("math.cbrt", "cbrt")
      .Case("math.erf", "erf")
      .Case("math.erfc", "erfc")
      .Case("math.expm1", "expm1")
      .Case("math.fpowi", "pow")
      .Case("math.log1p", "log1p")
      .Case("complex.abs", "cabs")
      .Case("complex.cos", "ccos")
      .Case("complex.exp", "cexp")
      .Case("complex.log", "clog")
      .Case("complex.pow", "cpow")
      .Case("complex.sin", "csin")
      .Case("complex.sqrt", "csqrt")
      .Case("complex.tan", "ctan")
      .Case("complex.tanh", "ctanh")
      .Default("");
}

namespace {
class LibmCaller {
public:
  explicit LibmCaller(ModuleOp module)
      : module(module), symbols(module), b(module.getLoc(), module) {}

  void replaceOps();

private:
  Value convert(Value value, Type type);
  Value callOnElements(StringRef name, ValueRange operands, Type type);
  Value callOnScalars(StringRef name, ValueRange operands, Type type);

  ModuleOp module;
  SymbolTable symbols;
  ImplicitLocOpBuilder b;
};
} // namespace

Value LibmCaller::convert(Value value, Type type) {
  return convertScalarToDtype(b, b.getLoc(), value, type,
                              /*isUnsignedCast=*/false);
}

/// Complex numbers always go as two doubles: that is the one form that all the
/// 64-bit calling conventions pass like separate arguments.
Value LibmCaller::callOnScalars(StringRef name, ValueRange operands,
                                Type type) {
  bool isDouble = llvm::any_of(operands.getTypes(), [](Type operand) {
    return operand.isF64() || !isa<FloatType>(operand);
  });
  Type real = isDouble ? b.getF64Type() : b.getF32Type();
  SmallVector<Value> arguments;
  for (Value operand : operands) {
    if (isa<ComplexType>(operand.getType())) {
      arguments.push_back(convert(complex::ReOp::create(b, operand), real));
      arguments.push_back(convert(complex::ImOp::create(b, operand), real));
    } else {
      arguments.push_back(convert(operand, real));
    }
  }

  auto complexType = dyn_cast<ComplexType>(type);
  Type returned = real;
  if (complexType)
    returned = LLVM::LLVMStructType::getLiteral(b.getContext(), {real, real});
  std::string symbol = (name + (isDouble ? "" : "f")).str();
  // That of WebAssembly does not, so its runtime has a function in between.
  if (isa<ComplexType>(operands[0].getType()) &&
      Machine::of(module).has("simd128"))
    symbol.insert(0, "tfimpParts_");
  if (!symbols.lookup(symbol)) {
    OpBuilder detached(b.getContext());
    auto function = func::FuncOp::create(
        detached, module.getLoc(), symbol,
        b.getFunctionType(ValueRange(arguments).getTypes(), returned));
    function.setPrivate();
    function->setAttr(LLVM::LLVMDialect::getReadnoneAttrName(),
                      b.getUnitAttr());
    symbols.insert(function);
  }
  Value result =
      func::CallOp::create(b, symbol, returned, arguments).getResult(0);
  if (!complexType)
    return convert(result, type);

  auto getPart = [&](int64_t index) {
    return convert(LLVM::ExtractValueOp::create(b, result, index),
                   complexType.getElementType());
  };
  Value realPart = getPart(0);
  return complex::CreateOp::create(b, type, realPart, getPart(1));
}

Value LibmCaller::callOnElements(StringRef name, ValueRange operands,
                                 Type type) {
  auto vectorType = dyn_cast<VectorType>(type);
  if (!vectorType)
    return callOnScalars(name, operands, type);
  SmallVector<int64_t> strides = computeStrides(vectorType.getShape());
  SmallVector<Value> elements;
  for (int64_t lane : llvm::seq(vectorType.getNumElements())) {
    auto scalars = llvm::map_to_vector(operands, [&](Value operand) -> Value {
      return vector::ExtractOp::create(b, operand, delinearize(lane, strides));
    });
    elements.push_back(
        callOnScalars(name, scalars, vectorType.getElementType()));
  }
  return vector::FromElementsOp::create(b, vectorType, elements);
}

void LibmCaller::replaceOps() {
  module.walk([&](Operation *op) {
    StringRef name = getFunctionName(op);
    if (name.empty() || isa<TensorType>(op->getResult(0).getType()))
      return;
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    Value result = op->getResult(0);
    result.replaceAllUsesWith(
        callOnElements(name, op->getOperands(), result.getType()));
    op->erase();
  });
}

namespace {
struct CallLibmPass : tfimp::impl::CallLibmPassBase<CallLibmPass> {
  void runOnOperation() override { LibmCaller(getOperation()).replaceOps(); }
};
} // namespace
