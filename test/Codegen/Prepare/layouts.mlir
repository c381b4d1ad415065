// RUN: %opt %s --tfimp-prepare-linalg --mlir-print-local-scope | FileCheck %s

// The filter is transposed now, and the maps are those that Winograd's method takes.
// CHECK-LABEL: @filter
//       CHECK:   arith.constant dense<{{\[+}}1.0{{.*}}, 5.0{{.*}}], [2.0{{.*}} : tensor<1x2x2x2xf32>
//       CHECK:   -> (d0, d1 + d4, d2 + d5, d6)>, {{.*}} -> (d4, d5, d6, d3)>, {{.*}} -> (d0, d1, d2, d3)>]
func.func @filter(%x: tensor<1x4x4x2xf32>) -> tensor<1x4x3x2xf32> {
  %w = arith.constant dense<[[[[1.0, 2.0], [3.0, 4.0]]], [[[5.0, 6.0], [7.0, 8.0]]]]> : tensor<2x1x2x2xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x4x3x2xf32>
  %0 = linalg.conv_2d_nhwc_fhwc ins(%x, %w : tensor<1x4x4x2xf32>, tensor<2x1x2x2xf32>)
      outs(%zeros : tensor<1x4x3x2xf32>) -> tensor<1x4x3x2xf32>
  return %0 : tensor<1x4x3x2xf32>
}

// The image is transposed once on the way in, and once on the way out.
// CHECK-LABEL: @channels_first
//       CHECK:   %[[IMAGE:.*]] = linalg.generic {{.*}} ins(%arg0 : tensor<1x3x5x6xf32>) outs({{.*}} : tensor<1x5x6x3xf32>)
//       CHECK:   %[[SUM:.*]] = linalg.generic {{.*}} -> (d0, d1, d2, d6)>, {{.*}} ins(%[[IMAGE]], {{.*}} outs({{.*}} : tensor<1x5x6x8xf32>)
//       CHECK:   %[[ACTIVE:.*]] = linalg.generic {{.*}} ins(%[[SUM]] : {{.*}} outs({{.*}} : tensor<1x5x6x8xf32>)
//       CHECK:   %[[PADDED:.*]] = tensor.pad %[[ACTIVE]] low[0, 1, 0, 0] high[0, 0, 2, 0]
//       CHECK:   %[[POOLED:.*]] = linalg.generic {{.*}} ins(%[[PADDED]], {{.*}} outs({{.*}} : tensor<1x5x7x8xf32>)
//       CHECK:   %[[RESULT:.*]] = linalg.generic {{.*}} ins(%[[POOLED]] : {{.*}} outs({{.*}} : tensor<1x8x5x7xf32>)
//       CHECK:   return %[[RESULT]]
func.func @channels_first(%x: tensor<1x3x5x6xf32>) -> tensor<1x8x5x7xf32> {
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<0.5> : tensor<8x3x1x1xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x8x5x6xf32>
  %0 = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x3x5x6xf32>, tensor<8x3x1x1xf32>)
      outs(%zeros : tensor<1x8x5x6xf32>) -> tensor<1x8x5x6xf32>
  %1 = math.tanh %0 : tensor<1x8x5x6xf32>
  %2 = tensor.pad %1 low[0, 0, 1, 0] high[0, 0, 0, 2] {
  ^bb0(%n: index, %c: index, %h: index, %v: index):
    tensor.yield %zero : f32
  } : tensor<1x8x5x6xf32> to tensor<1x8x6x8xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %sums = tensor.splat %zero : tensor<1x8x5x7xf32>
  %3 = linalg.pooling_nchw_sum ins(%2, %window : tensor<1x8x6x8xf32>, tensor<2x2xf32>)
      outs(%sums : tensor<1x8x5x7xf32>) -> tensor<1x8x5x7xf32>
  return %3 : tensor<1x8x5x7xf32>
}

// This image may have more pixels than the result, so the taps stay in its map.
// CHECK-LABEL: @unknown_image
//       CHECK:   -> (d0, d1 + d4, d2 + d5, d6)>
func.func @unknown_image(%x: tensor<1x?x?x3xf32>, %w: tensor<1x1x3x8xf32>, %init: tensor<1x?x?x8xf32>) -> tensor<1x?x?x8xf32> {
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x?x?x3xf32>, tensor<1x1x3x8xf32>)
      outs(%init : tensor<1x?x?x8xf32>) -> tensor<1x?x?x8xf32>
  return %0 : tensor<1x?x?x8xf32>
}
