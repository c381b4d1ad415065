// RUN: %python %S/Inputs/fill_weights.py %s > %t
// RUN: %opt %t --tfimp-linalg-to-schedules="triple=x86_64-linux-gnu cpu=znver5 winograd=false" --tfimp-cpu-emit-kernels \
// RUN:   | FileCheck %s --check-prefixes=CHECK,ZEN -DLEVEL=3
// RUN: %opt %t --tfimp-linalg-to-schedules="triple=x86_64-linux-gnu cpu=sapphirerapids" --tfimp-cpu-emit-kernels \
// RUN:   | FileCheck %s --check-prefixes=CHECK,OTHER -DLEVEL=2

// The rows of the next block are fetched, since all of them take 1.5 MB. On Zen 5
// two rows share the vector that has the last 8 of the 24 columns.
// CHECK-LABEL: func.func private @contract_1(
//       CHECK:   memref.prefetch %{{.*}}, read, locality<[[LEVEL]]>, data : memref<393216xf32>
//       CHECK:   memref.prefetch %{{.*}}, write, locality<[[LEVEL]]>, data : memref<6144xf32>
//         ZEN:   vector.shuffle {{.*}} [0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7]
//   OTHER-NOT:   vector.shuffle

// These stay in cache.
// CHECK-LABEL: func.func private @contract_2(
//   CHECK-NOT:   memref.prefetch {{.*}} memref<98304xf32>
func.func @main(%large: tensor<256x1536xf32>, %y: tensor<256x24xf32>, %small: tensor<64x1536xf32>,
                %z: tensor<64x24xf32>) -> (tensor<256x24xf32>, tensor<64x24xf32>) {
  %w = arith.constant dense_resource<w> : tensor<1536x24xf32>
  %0 = linalg.matmul ins(%large, %w : tensor<256x1536xf32>, tensor<1536x24xf32>) outs(%y : tensor<256x24xf32>) -> tensor<256x24xf32>
  %1 = linalg.matmul ins(%small, %w : tensor<64x1536xf32>, tensor<1536x24xf32>) outs(%z : tensor<64x24xf32>) -> tensor<64x24xf32>
  return %0, %1 : tensor<256x24xf32>, tensor<64x24xf32>
}

{-# dialect_resources: {builtin: {w: "@normal@"}} #-}
