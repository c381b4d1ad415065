// RUN: %opt %s --split-input-file \
// RUN:   --tfimp-linalg-to-schedules="triple=x86_64-linux-gnu cpu=x86-64-v3" | FileCheck %s

// A large image that only the next layer reads is a stage, with a row for a tile.
// CHECK-LABEL: func.func @entry.large
//       CHECK:   host.launch @chain_1
//   CHECK-NOT:   host.launch
//       CHECK: #kernel.cpu.chain<[#kernel.cpu.window<{{[^>]*}}>, #kernel.cpu.window<{{[^>]*}}>]>
//       CHECK: kernel.stage {{.*}} tile [1, 1, 64, 32]
func.func @large(%x: tensor<1x66x66x32xf32>, %w: tensor<3x3x32xf32>) -> tensor<1x62x62x32xf32> {
  %zeros = arith.constant dense<0.0> : tensor<1x64x64x32xf32>
  %fewer = arith.constant dense<0.0> : tensor<1x62x62x32xf32>
  %0 = linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %w : tensor<1x66x66x32xf32>, tensor<3x3x32xf32>)
      outs(%zeros : tensor<1x64x64x32xf32>) -> tensor<1x64x64x32xf32>
  %1 = linalg.depthwise_conv_2d_nhwc_hwc ins(%0, %w : tensor<1x64x64x32xf32>, tensor<3x3x32xf32>)
      outs(%fewer : tensor<1x62x62x32xf32>) -> tensor<1x62x62x32xf32>
  return %1 : tensor<1x62x62x32xf32>
}

// -----

// CHECK-LABEL: func.func @entry.small
//   CHECK-NOT: chain
func.func @small(%x: tensor<1x34x34x8xf32>, %w: tensor<3x3x8xf32>) -> tensor<1x30x30x8xf32> {
  %zeros = arith.constant dense<0.0> : tensor<1x32x32x8xf32>
  %fewer = arith.constant dense<0.0> : tensor<1x30x30x8xf32>
  %0 = linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %w : tensor<1x34x34x8xf32>, tensor<3x3x8xf32>)
      outs(%zeros : tensor<1x32x32x8xf32>) -> tensor<1x32x32x8xf32>
  %1 = linalg.depthwise_conv_2d_nhwc_hwc ins(%0, %w : tensor<1x32x32x8xf32>, tensor<3x3x8xf32>)
      outs(%fewer : tensor<1x30x30x8xf32>) -> tensor<1x30x30x8xf32>
  return %1 : tensor<1x30x30x8xf32>
}

// -----

// CHECK-LABEL: func.func @entry.returned_too
//   CHECK-NOT: chain
func.func @returned_too(%x: tensor<1x66x66x32xf32>, %w: tensor<3x3x32xf32>)
    -> (tensor<1x64x64x32xf32>, tensor<1x62x62x32xf32>) {
  %zeros = arith.constant dense<0.0> : tensor<1x64x64x32xf32>
  %fewer = arith.constant dense<0.0> : tensor<1x62x62x32xf32>
  %0 = linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %w : tensor<1x66x66x32xf32>, tensor<3x3x32xf32>)
      outs(%zeros : tensor<1x64x64x32xf32>) -> tensor<1x64x64x32xf32>
  %1 = linalg.depthwise_conv_2d_nhwc_hwc ins(%0, %w : tensor<1x64x64x32xf32>, tensor<3x3x32xf32>)
      outs(%fewer : tensor<1x62x62x32xf32>) -> tensor<1x62x62x32xf32>
  return %0, %1 : tensor<1x64x64x32xf32>, tensor<1x62x62x32xf32>
}

// -----

// Each row of the result needs a column of the image, which is no band.
// CHECK-LABEL: func.func @entry.turned
//   CHECK-NOT: chain
func.func @turned(%x: tensor<1x66x66x32xf32>, %w: tensor<3x3x32xf32>) -> tensor<1x64x64x32xf32> {
  %zeros = arith.constant dense<0.0> : tensor<1x64x64x32xf32>
  %0 = linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %w : tensor<1x66x66x32xf32>, tensor<3x3x32xf32>)
      outs(%zeros : tensor<1x64x64x32xf32>) -> tensor<1x64x64x32xf32>
  %1 = linalg.transpose ins(%0 : tensor<1x64x64x32xf32>) outs(%zeros : tensor<1x64x64x32xf32>)
      permutation = [0, 2, 1, 3]
  return %1 : tensor<1x64x64x32xf32>
}
