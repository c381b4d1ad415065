// Upstream's passes run between ours, in one tool.
// RUN: %opt %s --tfimp-to-linalg --transform-interpreter --canonicalize | FileCheck %s
// CHECK: scf.for
// CHECK:   tensor.extract_slice
// CHECK:   linalg.matmul {{.*}} -> tensor<4x8xf32>

// The driver compiles what they leave, also where no op is linalg's.
// RUN: %opt %s --tfimp-to-linalg --transform-interpreter --linalg-generalize-named-ops \
// RUN:   | sed '/transform.named_sequence/,/^  }/d' > %t.mlir
// RUN: tfimp-compile %t.mlir --emit llvm | FileCheck %s --check-prefix=LLVM
// RUN: echo 'func.func @main(%%x: tensor<4xf32>) -> tensor<4xf32> {' \
// RUN:   '%%y = math.exp %%x : tensor<4xf32> return %%y : tensor<4xf32> }' > %t.mlir
// RUN: tfimp-compile %t.mlir --emit llvm | FileCheck %s --check-prefix=LLVM
// LLVM: llvm.func internal @entry.main

module attributes {transform.with_named_sequence} {
  func.func @main(%x: tensor<8x8xf32>) -> tensor<*xf32> {
    %0 = tfimp.MatMul(%x, %x) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<*xf32>
    return %0 : tensor<*xf32>
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %product = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loop = transform.structured.tile_using_for %product tile_sizes [4]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
