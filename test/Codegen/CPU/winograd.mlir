// RUN: %python %S/Inputs/fill_weights.py %s > %t
// RUN: %opt %t --tfimp-set-target="triple=x86_64-linux-gnu cpu=x86-64-v3" --tfimp-cpu-winograd \
// RUN:   | FileCheck %s

#convolution = {
  indexing_maps = [affine_map<(n, y, x, k, i, j, c) -> (n, y + i, x + j, c)>,
                   affine_map<(n, y, x, k, i, j, c) -> (i, j, c, k)>,
                   affine_map<(n, y, x, k, i, j, c) -> (n, y, x, k)>],
  iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]
}

// The image is padded to whole tiles.
// CHECK-LABEL: func.func @large(
//       CHECK:   tensor.pad %arg0 low[0, 0, 0, 0] high[0, 1, 0, 0]
//       CHECK:   linalg.generic {{.*}} outs(%{{.*}} : tensor<1x8x7x6x6x64xf32>) {{.*}}tfimp.winograd_input = array<i64: 4, 4>
//       CHECK:   arith.constant dense_resource<winograd> : tensor<6x6x64x64xf32>
//       CHECK:   linalg.generic
//       CHECK:   %[[DIRECT:.*]] = linalg.generic {{.*}} ins(%arg0, {{.*}}{tfimp.stage, tfimp.winograd_fallback}
//       CHECK:   linalg.generic {{.*}}, %[[DIRECT]] : {{.*}} outs(%arg1 : {{.*}}tfimp.winograd_output = array<i64: 4, 4>
//       CHECK:     arith.cmpf uno
func.func @large(%x: tensor<1x33x30x64xf32>, %init: tensor<1x31x28x64xf32>) -> tensor<1x31x28x64xf32> {
  %w = arith.constant dense_resource<filter> : tensor<3x3x64x64xf32>
  %0 = linalg.generic #convolution ins(%x, %w : tensor<1x33x30x64xf32>, tensor<3x3x64x64xf32>) outs(%init : tensor<1x31x28x64xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %sum, %p : f32
    linalg.yield %s : f32
  } -> tensor<1x31x28x64xf32>
  return %0 : tensor<1x31x28x64xf32>
}

// Many tiles go through all three steps a few at a time.
// CHECK-LABEL: func.func @staged(
//       CHECK:   linalg.generic {{.*}}tfimp.stage, tfimp.winograd_input
//       CHECK:   linalg.generic {{.*}}tfimp.stage}
//       CHECK:   linalg.generic {{.*}}{tfimp.winograd_output
func.func @staged(%x: tensor<1x66x66x64xf32>, %init: tensor<1x64x64x64xf32>) -> tensor<1x64x64x64xf32> {
  %w = arith.constant dense_resource<filter> : tensor<3x3x64x64xf32>
  %0 = linalg.generic #convolution ins(%x, %w : tensor<1x66x66x64xf32>, tensor<3x3x64x64xf32>) outs(%init : tensor<1x64x64x64xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %sum, %p : f32
    linalg.yield %s : f32
  } -> tensor<1x64x64x64xf32>
  return %0 : tensor<1x64x64x64xf32>
}

// With few pixels, reading larger weights would cost more than is saved.
// CHECK-LABEL: func.func @small(
//  CHECK-NEXT:   arith.constant dense_resource<filter>
//   CHECK-NOT:   tfimp.winograd
//       CHECK:   return
func.func @small(%x: tensor<1x5x5x64xf32>, %init: tensor<1x3x3x64xf32>) -> tensor<1x3x3x64xf32> {
  %w = arith.constant dense_resource<filter> : tensor<3x3x64x64xf32>
  %0 = linalg.generic #convolution ins(%x, %w : tensor<1x5x5x64xf32>, tensor<3x3x64x64xf32>) outs(%init : tensor<1x3x3x64xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %sum, %p : f32
    linalg.yield %s : f32
  } -> tensor<1x3x3x64xf32>
  return %0 : tensor<1x3x3x64xf32>
}

// Sums of integers are exact, and must stay so.
// CHECK-LABEL: func.func @integers(
//   CHECK-NOT:   tfimp.winograd
//       CHECK:   return
func.func @integers(%x: tensor<1x33x30x64xf32>, %init: tensor<1x31x28x64xf32>) -> tensor<1x31x28x64xf32> {
  %w = arith.constant dense_resource<integers> : tensor<3x3x64x64xf32>
  %0 = linalg.generic #convolution ins(%x, %w : tensor<1x33x30x64xf32>, tensor<3x3x64x64xf32>) outs(%init : tensor<1x31x28x64xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %sum, %p : f32
    linalg.yield %s : f32
  } -> tensor<1x31x28x64xf32>
  return %0 : tensor<1x31x28x64xf32>
}

// With weights of 16 bits, that depends on the data.
// CHECK-LABEL: func.func @halves(
//       CHECK:   tfimp.winograd_ignores_short_data
func.func @halves(%x: tensor<1x33x30x64xf32>, %init: tensor<1x31x28x64xf32>) -> tensor<1x31x28x64xf32> {
  %w = arith.constant dense_resource<halves> : tensor<3x3x64x64xf32>
  %0 = linalg.generic #convolution ins(%x, %w : tensor<1x33x30x64xf32>, tensor<3x3x64x64xf32>) outs(%init : tensor<1x31x28x64xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %sum, %p : f32
    linalg.yield %s : f32
  } -> tensor<1x31x28x64xf32>
  return %0 : tensor<1x31x28x64xf32>
}

{-# dialect_resources: {builtin: {filter: "@normal@", integers: "@integers@", halves: "@halves@"}} #-}
