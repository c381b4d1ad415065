// RUN: %opt %s --split-input-file --tfimp-form-kernels=gpu --tfimp-place-tensors --tfimp-bufferize \
// RUN:   --tfimp-gpu-select-schedules --tfimp-gpu-emit-kernels | FileCheck %s

// With many rows, a warp for each is enough.
//   CHECK-LABEL: func.func @entry.rows
//         CHECK:   vector.load {{.*}} vector<4xf32>
// CHECK-COUNT-5:   gpu.shuffle xor
//     CHECK-NOT:   gpu.{{shuffle|barrier|launch_func}}
func.func @rows(%x: tensor<4096x1024xf32>, %init: tensor<4096xf32>) -> tensor<4096xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<4096x1024xf32>) outs(%init : tensor<4096xf32>) dimensions = [1]
  return %0 : tensor<4096xf32>
}

// -----

// One long row is split among blocks.
// CHECK-LABEL: func.func @entry.split
//       CHECK:   %[[PARTIALS:.*]] = gpu.alloc
//       CHECK:   gpu.launch_func {{.*}} blocks in (%c264, {{.*}}%[[PARTIALS]]
//       CHECK:   gpu.launch_func {{.*}} blocks in (%c1, {{.*}}%[[PARTIALS]]
//       CHECK: gpu.module
//       CHECK:   gpu.shuffle xor
//       CHECK:   gpu.barrier
func.func @split(%x: tensor<16777216xf32>, %init: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<16777216xf32>) outs(%init : tensor<f32>) dimensions = [0]
  return %0 : tensor<f32>
}

// -----

// Terms that cannot be reordered are left to one thread.
// CHECK-LABEL: func.func @entry.ordered
//   CHECK-NOT:   gpu.{{shuffle|barrier}}
func.func @ordered(%x: tensor<4096xf32>, %init: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce { arith.subf } ins(%x : tensor<4096xf32>) outs(%init : tensor<f32>) dimensions = [0]
  return %0 : tensor<f32>
}
