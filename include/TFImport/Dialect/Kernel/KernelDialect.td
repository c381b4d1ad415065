//===- KernelDialect.td - What kernels need besides linalg ----------------===//

#ifndef TFIMPORT_DIALECT_KERNEL_KERNELDIALECT_TD
#define TFIMPORT_DIALECT_KERNEL_KERNELDIALECT_TD

include "mlir/IR/DialectBase.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::mlir::tfimp::kernel";
  let summary = "Stages, packed weights and schedules of fused kernels";
  let description = [{
    A kernel is a private function that stores one tensor. Its body is mostly
    upstream's ops on tensors, and none of the tensors between them is ever
    stored. It may hold one reduction whose result it uses elementwise, and any
    number of others as stages.

    The dialect verifies these attributes:

    | attribute | on | meaning |
    | --- | --- | --- |
    | `kernel.function` | a private function | it fills its last arguments, which alias no other, and cannot fail |
    | `kernel.on_host`, `kernel.on_device` | a kernel of a model for a GPU | where it runs. Calls of one on the device have that attribute too |
    | `kernel.in_place` | a call of a kernel on the device | the kernel starts from the elements of its last operand, and may overwrite them |
    | `kernel.schedule` | a kernel | the loops that it gets: one of this dialect's attributes |
    | `kernel.fallback` | a kernel | why those are general loops, for people |
    | `kernel.tf32_rhs` | a product | its right operand has been rounded to TF32, so tensor cores can take it as it is |
    | `kernel.on_hopper` | a function of the `gpu.module` | only a device of compute capability 9.0 gets it or, if it is false, only the others |
    | `kernel.scratch` | a module | the most bytes of scratch that a thread needs, for people |

    ```mlir
    func.func private @double(%x: tensor<64xf32>, %out: tensor<64xf32>) -> tensor<64xf32>
        attributes {kernel.function, kernel.schedule = #kernel.cpu.elementwise<lanes = 8>} {
      %0 = linalg.add ins(%x, %x : tensor<64xf32>, tensor<64xf32>)
                      outs(%out : tensor<64xf32>) -> tensor<64xf32>
      return %0 : tensor<64xf32>
    }
    ```

    The dialect is internal: unlike `tfimp`, it may change between releases.
  }];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

#endif // TFIMPORT_DIALECT_KERNEL_KERNELDIALECT_TD
