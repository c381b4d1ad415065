// DEFINE: %{prepare} = %opt %s --split-input-file --tfimp-prepare-linalg
// RUN: %{prepare} --tfimp-gpu-prepare-products=allow-tf32 | FileCheck %s --check-prefixes=CHECK,TF32
// RUN: %{prepare} --tfimp-gpu-prepare-products | FileCheck %s --check-prefixes=CHECK,EXACT

// Weights are transposed and rounded. The first column is 1, 1 + 2^-11, -1 - 2^-11 and 1 + 2^-12.
//        TF32: #[[TURNED:.*]] = affine_map<(d0, d1, d2) -> (d1, d2)>
// CHECK-LABEL: func.func @weights
//        TF32:   %[[W:.*]] = arith.constant dense_resource<packed> : tensor<8x4xf32>
//        TF32:   [#map, #[[TURNED]], {{.*}} ins(%arg0, %[[W]] {{.*}}kernel.tf32_rhs
//        TF32: packed: "0x080000000000803F0020803F002080BF0000803F00000040
//       EXACT:   ins({{.*}} : tensor<64x4xf32>, tensor<4x8xf32>)
//   EXACT-NOT:   kernel.tf32_rhs
func.func @weights(%x: tensor<64x4xf32>, %y: tensor<64x8xf32>) -> tensor<64x8xf32> {
  %w = arith.constant dense<[[1.0,             2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0],
                             [1.00048828125,   2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0],
                             [-1.00048828125,  2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0],
                             [1.000244140625,  2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]]> : tensor<4x8xf32>
  %0 = linalg.matmul ins(%x, %w : tensor<64x4xf32>, tensor<4x8xf32>) outs(%y : tensor<64x8xf32>) -> tensor<64x8xf32>
  return %0 : tensor<64x8xf32>
}

// -----

// A product of few rows gets no tiles, and keeps its exact weights.
// CHECK-LABEL: func.func @thin
//   CHECK-NOT:   packed
//   CHECK-NOT:   kernel.tf32_rhs
func.func @thin(%x: tensor<2x4xf32>, %y: tensor<2x8xf32>) -> tensor<2x8xf32> {
  %w = arith.constant dense<[[1.1, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0], [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0],
                             [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0], [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]]> : tensor<4x8xf32>
  %0 = linalg.matmul ins(%x, %w : tensor<2x4xf32>, tensor<4x8xf32>) outs(%y : tensor<2x8xf32>) -> tensor<2x8xf32>
  return %0 : tensor<2x8xf32>
}

// -----

// Only the product of many rows pays for a kernel that rounds its right operand.
// CHECK-LABEL: func.func @inputs
//        TF32:   %[[W:.*]] = linalg.generic {{.*}} ins(%arg2 : tensor<1024x2048xf32>) outs({{.*}} : tensor<2048x1024xf32>)
//        TF32:   ins(%arg0, %[[W]] {{.*}}kernel.tf32_rhs
//       EXACT:   ins(%arg0, %arg2 :
//       CHECK:   ins(%arg1, %arg2 :
func.func @inputs(%many: tensor<2048x1024xf32>, %few: tensor<512x1024xf32>, %w: tensor<1024x2048xf32>,
                  %y: tensor<2048x2048xf32>, %z: tensor<512x2048xf32>) -> (tensor<2048x2048xf32>, tensor<512x2048xf32>) {
  %0 = linalg.matmul ins(%many, %w : tensor<2048x1024xf32>, tensor<1024x2048xf32>) outs(%y : tensor<2048x2048xf32>) -> tensor<2048x2048xf32>
  %1 = linalg.matmul ins(%few, %w : tensor<512x1024xf32>, tensor<1024x2048xf32>) outs(%z : tensor<512x2048xf32>) -> tensor<512x2048xf32>
  return %0, %1 : tensor<2048x2048xf32>, tensor<512x2048xf32>
}

// -----

// A colour image of halves is stored with a fourth channel, and the filter gets one as it is copied.
// CHECK-LABEL: func.func @stem
//       CHECK:   tensor.pad %arg0 nofold low[0, 0, 0, 0] high[0, 0, 0, 1]
//       CHECK:   tensor.pad %arg1 low[0, 0, 0, 0] high[0, 0, 1, 0]
//       CHECK:   ins({{.*}} : tensor<?x30x30x4xf16>, tensor<3x3x4x64xf16>)
func.func @stem(%x: tensor<?x30x30x3xf16>, %w: tensor<3x3x3x64xf16>, %y: tensor<?x28x28x64xf32>) -> tensor<?x28x28x64xf32> {
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<?x30x30x3xf16>, tensor<3x3x3x64xf16>) outs(%y : tensor<?x28x28x64xf32>) -> tensor<?x28x28x64xf32>
  return %0 : tensor<?x28x28x64xf32>
}
