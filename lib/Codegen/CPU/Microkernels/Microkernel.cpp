//===- Microkernel.cpp - The list of microkernels -------------------------===//

#include "Microkernel.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

SmallVector<const Microkernel *> Microkernel::list(const ProductTypes &types,
                                                   const Processor &processor) {
  SmallVector<const Microkernel *> suitable;
  for (ArrayRef<const Microkernel *> family :
       {getMultiplyAddMicrokernels(), getDotProductMicrokernels(),
        getUnpackingMicrokernels()})
    for (const Microkernel *microkernel : family)
      if (microkernel->accepts(types, processor))
        suitable.push_back(microkernel);
  return suitable;
}

Value cpu::reinterpretLanes(LaneBuilder &b, Value vector, Type element) {
  auto type = cast<VectorType>(vector.getType());
  int64_t bits = type.getNumElements() * type.getElementTypeBitWidth();
  return b.createOrFold<vector::BitCastOp>(
      VectorType::get(bits / element.getIntOrFloatBitWidth(), element), vector);
}

Value cpu::accumulateInPlace(LaneBuilder &b, StringRef mnemonic, Value x,
                             Value y, Value sum) {
  return LLVM::InlineAsmOp::create(
             b, sum.getType(), ValueRange{x, y, sum},
             (mnemonic + " $2, $1, $0").str(), "=v,v,v,0",
             /*has_side_effects=*/true, /*is_align_stack=*/false,
             LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
             /*operand_attrs=*/nullptr)
      .getRes();
}

Value cpu::callIntrinsic(LaneBuilder &b, const Twine &name, Type type,
                         ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(b, type, b.getStringAttr(name), operands)
      .getResult(0);
}
