// RUN: %opt %s --split-input-file \
// RUN:   --tfimp-linalg-to-schedules="triple=x86_64-linux-gnu cpu=x86-64-v3" | FileCheck %s

// The scores and the softmax's reductions are stages. A mask that is spread from
// one number for each key is not stored either.
// CHECK-LABEL: func.func @entry.masked
//       CHECK:   host.launch @attention_1
//   CHECK-NOT:   host.launch
//       CHECK: #kernel.cpu.attention<microkernel = "fma_f32", tile_m = 6, tile_n = 16, block_m = 258, block_n = 128>
// CHECK-COUNT-3: kernel.stage
func.func @masked(%q: tensor<4x512x32xf32>, %k: tensor<4x32x512xf32>, %v: tensor<4x512x32xf32>,
                  %mask: tensor<512xf32>) -> tensor<4x512x32xf32> {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<4x512x512xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%e : tensor<4x512x512xf32>) -> tensor<4x512x512xf32>
  %scores = linalg.batch_matmul ins(%q, %k : tensor<4x512x32xf32>, tensor<4x32x512xf32>)
      outs(%zeros : tensor<4x512x512xf32>) -> tensor<4x512x512xf32>
  %spread = linalg.broadcast ins(%mask : tensor<512xf32>) outs(%e : tensor<4x512x512xf32>) dimensions = [0, 1]
  %bias = linalg.log ins(%spread : tensor<4x512x512xf32>) outs(%e : tensor<4x512x512xf32>) -> tensor<4x512x512xf32>
  %logits = linalg.add ins(%scores, %bias : tensor<4x512x512xf32>, tensor<4x512x512xf32>)
      outs(%e : tensor<4x512x512xf32>) -> tensor<4x512x512xf32>
  %p = linalg.softmax dimension(2) ins(%logits : tensor<4x512x512xf32>)
      outs(%e : tensor<4x512x512xf32>) -> tensor<4x512x512xf32>
  %y = linalg.batch_matmul ins(%p, %v : tensor<4x512x512xf32>, tensor<4x512x32xf32>)
      outs(%q : tensor<4x512x32xf32>) -> tensor<4x512x32xf32>
  return %y : tensor<4x512x32xf32>
}

// -----

// Weights that are wanted too must be stored. Their softmax is still one kernel.
// CHECK-LABEL: func.func @entry.weights_are_returned
//       CHECK:   host.launch @contract_1
//       CHECK:   host.launch @rows_2
//       CHECK:   host.launch @contract_
//       CHECK: #kernel.cpu.rows<lanes = 32>
func.func @weights_are_returned(%x: tensor<64x64xf32>) -> (tensor<64x64xf32>, tensor<64x64xf32>) {
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %scores = linalg.matmul ins(%x, %x : tensor<64x64xf32>, tensor<64x64xf32>) outs(%zeros : tensor<64x64xf32>) -> tensor<64x64xf32>
  %p = linalg.softmax dimension(1) ins(%scores : tensor<64x64xf32>) outs(%x : tensor<64x64xf32>) -> tensor<64x64xf32>
  %y = linalg.matmul ins(%p, %x : tensor<64x64xf32>, tensor<64x64xf32>) outs(%zeros : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %y, %p : tensor<64x64xf32>, tensor<64x64xf32>
}

// -----

// A square does not commute with the division by the sum.
// CHECK-LABEL: func.func @entry.not_proportional
//   CHECK-NOT: attention
func.func @not_proportional(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %scores = linalg.matmul ins(%x, %x : tensor<64x64xf32>, tensor<64x64xf32>) outs(%zeros : tensor<64x64xf32>) -> tensor<64x64xf32>
  %p = linalg.softmax dimension(1) ins(%scores : tensor<64x64xf32>) outs(%x : tensor<64x64xf32>) -> tensor<64x64xf32>
  %w = linalg.square ins(%p : tensor<64x64xf32>) outs(%x : tensor<64x64xf32>) -> tensor<64x64xf32>
  %y = linalg.matmul ins(%w, %x : tensor<64x64xf32>, tensor<64x64xf32>) outs(%zeros : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %y : tensor<64x64xf32>
}

// -----

// The softmax must lie along the keys.
// CHECK-LABEL: func.func @entry.along_the_queries
//   CHECK-NOT: attention
func.func @along_the_queries(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %scores = linalg.matmul ins(%x, %x : tensor<64x64xf32>, tensor<64x64xf32>) outs(%zeros : tensor<64x64xf32>) -> tensor<64x64xf32>
  %p = linalg.softmax dimension(0) ins(%scores : tensor<64x64xf32>) outs(%x : tensor<64x64xf32>) -> tensor<64x64xf32>
  %y = linalg.matmul ins(%p, %x : tensor<64x64xf32>, tensor<64x64xf32>) outs(%zeros : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %y : tensor<64x64xf32>
}

// -----

// Two queries do not make up for copying the keys and the values.
// CHECK-LABEL: func.func @entry.decoding
//   CHECK-NOT: attention
func.func @decoding(%q: tensor<2x64xf32>, %x: tensor<64x64xf32>) -> tensor<2x64xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x64xf32>
  %scores = linalg.matmul ins(%q, %x : tensor<2x64xf32>, tensor<64x64xf32>) outs(%zeros : tensor<2x64xf32>) -> tensor<2x64xf32>
  %p = linalg.softmax dimension(1) ins(%scores : tensor<2x64xf32>) outs(%q : tensor<2x64xf32>) -> tensor<2x64xf32>
  %y = linalg.matmul ins(%p, %x : tensor<2x64xf32>, tensor<64x64xf32>) outs(%zeros : tensor<2x64xf32>) -> tensor<2x64xf32>
  return %y : tensor<2x64xf32>
}
