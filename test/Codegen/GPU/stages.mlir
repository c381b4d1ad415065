// RUN: %opt %s --split-input-file --tfimp-linalg-to-schedules="target=cuda allow-tf32" > %t
// RUN: FileCheck %s < %t
// RUN: %opt %t --split-input-file --tfimp-gpu-emit-kernels | FileCheck %s --check-prefix=EMIT

// The weights go from one product to the next in registers.
// CHECK-LABEL: func.func @entry.many_heads
//       CHECK:   host.launch @attention_1
//   CHECK-NOT:   host.launch
//       CHECK: #kernel.gpu.attention<queries = 64, keys = 64, channels = 64, tensor_cores = true>
//  EMIT-LABEL: func.func @entry.many_heads
//        EMIT:   gpu.launch_func {{.*}} blocks in (%c768, {{.*}} threads in (%c128,
//        EMIT: gpu.module
//        EMIT:   scf.for
//        EMIT:     nvvm.mma.sync
//        EMIT:     gpu.barrier
//    EMIT-NOT:     store
//        EMIT:     gpu.shuffle
//    EMIT-NOT:     store
//        EMIT:     math.exp
//    EMIT-NOT:     store
//        EMIT:     nvvm.mma.sync
func.func @many_heads(%q: tensor<96x512x64xf32>, %k: tensor<96x64x512xf32>) -> tensor<96x512x64xf32> {
  %zeros = arith.constant dense<0.0> : tensor<96x512x512xf32>
  %scores = linalg.batch_matmul ins(%q, %k : tensor<96x512x64xf32>, tensor<96x64x512xf32>)
      outs(%zeros : tensor<96x512x512xf32>) -> tensor<96x512x512xf32>
  %p = linalg.softmax dimension(2) ins(%scores : tensor<96x512x512xf32>) outs(%zeros : tensor<96x512x512xf32>) -> tensor<96x512x512xf32>
  %y = linalg.batch_matmul ins(%p, %q : tensor<96x512x512xf32>, tensor<96x512x64xf32>)
      outs(%q : tensor<96x512x64xf32>) -> tensor<96x512x64xf32>
  return %y : tensor<96x512x64xf32>
}

// -----

// Blocks take fewer queries, and then fewer channels, until there is one for each multiprocessor.
// CHECK-LABEL: func.func @entry.few_heads
//       CHECK: #kernel.gpu.attention<queries = 16, keys = 64, channels = 32, tensor_cores = true>
func.func @few_heads(%q: tensor<12x128x64xf32>, %k: tensor<12x64x128xf32>) -> tensor<12x128x64xf32> {
  %zeros = arith.constant dense<0.0> : tensor<12x128x128xf32>
  %scores = linalg.batch_matmul ins(%q, %k : tensor<12x128x64xf32>, tensor<12x64x128xf32>)
      outs(%zeros : tensor<12x128x128xf32>) -> tensor<12x128x128xf32>
  %p = linalg.softmax dimension(2) ins(%scores : tensor<12x128x128xf32>) outs(%zeros : tensor<12x128x128xf32>) -> tensor<12x128x128xf32>
  %y = linalg.batch_matmul ins(%p, %q : tensor<12x128x128xf32>, tensor<12x128x64xf32>)
      outs(%q : tensor<12x128x64xf32>) -> tensor<12x128x64xf32>
  return %y : tensor<12x128x64xf32>
}

// -----

// Shared memory holds few queries and keys of a wide head.
// CHECK-LABEL: func.func @entry.wide_heads
//       CHECK: #kernel.gpu.attention<queries = 16, keys = 16, channels = 128, tensor_cores = true>
func.func @wide_heads(%q: tensor<64x256x512xf32>, %k: tensor<64x512x256xf32>) -> tensor<64x256x512xf32> {
  %zeros = arith.constant dense<0.0> : tensor<64x256x256xf32>
  %scores = linalg.batch_matmul ins(%q, %k : tensor<64x256x512xf32>, tensor<64x512x256xf32>)
      outs(%zeros : tensor<64x256x256xf32>) -> tensor<64x256x256xf32>
  %p = linalg.softmax dimension(2) ins(%scores : tensor<64x256x256xf32>) outs(%zeros : tensor<64x256x256xf32>) -> tensor<64x256x256xf32>
  %y = linalg.batch_matmul ins(%p, %q : tensor<64x256x256xf32>, tensor<64x256x512xf32>)
      outs(%q : tensor<64x256x512xf32>) -> tensor<64x256x512xf32>
  return %y : tensor<64x256x512xf32>
}

// -----

// A softmax of unknown length is one launch: of a warp for each row, or of a block if the rows are long.
// CHECK-LABEL: func.func @entry.unknown_length
//       CHECK:   host.launch @rows_1
//   CHECK-NOT:   host.launch
//       CHECK: #kernel.gpu.rows<team = 32>
//  EMIT-LABEL: func.func @entry.unknown_length
//        EMIT:   arith.cmpi ult, %{{.*}}, %c513
//        EMIT:     gpu.launch_func {{.*}} blocks in (%c512,
//        EMIT:   } else {
//        EMIT:     gpu.launch_func {{.*}} blocks in (%c4096,
func.func @unknown_length(%x: tensor<4096x?xf32>) -> tensor<4096x?xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<4096x?xf32>) outs(%x : tensor<4096x?xf32>) -> tensor<4096x?xf32>
  return %y : tensor<4096x?xf32>
}

// -----

// A few very long rows are shared among blocks, with a launch for each sweep.
// CHECK-LABEL: func.func @entry.few_rows
//  EMIT-LABEL: func.func @entry.few_rows
//        EMIT:   arith.cmpi ult, %c65536
// EMIT-COUNT-3:    gpu.launch_func {{.*}} blocks in (%c256,
//        EMIT:   } else {
func.func @few_rows(%x: tensor<2x?xf32>) -> tensor<2x?xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<2x?xf32>) outs(%x : tensor<2x?xf32>) -> tensor<2x?xf32>
  return %y : tensor<2x?xf32>
}
