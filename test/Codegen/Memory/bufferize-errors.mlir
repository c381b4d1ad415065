// RUN: not %opt %s --tfimp-bufferize 2>&1 | FileCheck %s

// CHECK: error: {{.*}}node 'join' (ConcatV2): 'tensor.concat' is outside any kernel; run --tfimp-form-kernels
func.func @main(%x: tensor<2xf32>) -> tensor<4xf32> {
  %0 = tensor.concat dim(0) %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32> loc("join"("ConcatV2"))
  return %0 : tensor<4xf32>
}
