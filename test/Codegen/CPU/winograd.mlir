// RUN: %python %S/Inputs/fill_weights.py %s > %t
// RUN: %opt %t --tfimp-set-target="triple=x86_64-linux-gnu cpu=x86-64-v3" --tfimp-cpu-winograd \
// RUN:   | FileCheck %s
// RUN: %opt %t --tfimp-set-target="triple=x86_64-linux-gnu cpu=x86-64-v4" --tfimp-cpu-winograd \
// RUN:   | FileCheck %s --check-prefix=WIDE
// RUN: %opt %t --tfimp-set-target="triple=x86_64-linux-gnu cpu=x86-64-v4,x86-64-v3" --tfimp-cpu-winograd \
// RUN:   | not grep winograd_products

#convolution = {
  indexing_maps = [affine_map<(n, y, x, k, i, j, c) -> (n, y + i, x + j, c)>,
                   affine_map<(n, y, x, k, i, j, c) -> (i, j, c, k)>,
                   affine_map<(n, y, x, k, i, j, c) -> (n, y, x, k)>],
  iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]
}

// The last tiles overhang the image.
// CHECK-LABEL: func.func @large(
//       CHECK:   %[[FILTER:.*]] = arith.constant dense_resource<filter>
//       CHECK:   %[[TILES:.*]] = kernel.winograd_input tile [4, 4] ins(%arg0, {{.*}} : tensor<1x8x7x6x6x64xf32>)
//       CHECK:   arith.constant dense_resource<winograd> : tensor<6x6x64x64xf32>
//       CHECK:   %[[PRODUCTS:.*]] = linalg.generic {{.*}} ins(%[[TILES]],
//       CHECK:   kernel.winograd_output tile [4, 4] ins(%[[PRODUCTS]] {{.*}} fallback(%arg0, %[[FILTER]] {{.*}} outs(%arg1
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
//       CHECK:   %[[TILES:.*]] = kernel.winograd_input
//       CHECK:   kernel.stage %[[TILES]] tile [1, 1, 1, 6, 6, 64]
//       CHECK:   %[[PRODUCTS:.*]] = linalg.generic
//       CHECK:   kernel.stage %[[PRODUCTS]] tile [1, 1, 1, 6, 6, 64]
//       CHECK:   kernel.winograd_output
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
//   CHECK-NOT:   kernel.winograd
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

// With wide vectors, a few tiles take the filter as it is. Both its readers share one copy.
// CHECK-LABEL: func.func @few_tiles(
//   CHECK-NOT:   kernel.winograd_products
//  WIDE-LABEL: func.func @few_tiles(
//        WIDE:   %[[FILTER:.*]] = kernel.unpack {{.*}} depth [2, 0, 1] columns [3] : tensor<1x4x576x16xf32>
//        WIDE:   kernel.winograd_products ins(%{{.*}}, %[[FILTER]] : tensor<1x2x2x6x6x64xf32>,
//        WIDE:   kernel.winograd_output tile [4, 4] {{.*}} fallback(%arg0, %[[FILTER]] :
func.func @few_tiles(%x: tensor<1x10x10x64xf32>, %init: tensor<1x8x8x64xf32>) -> tensor<1x8x8x64xf32> {
  %w = arith.constant dense_resource<filter> : tensor<3x3x64x64xf32>
  %0 = linalg.generic #convolution ins(%x, %w : tensor<1x10x10x64xf32>, tensor<3x3x64x64xf32>) outs(%init : tensor<1x8x8x64xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %sum, %p : f32
    linalg.yield %s : f32
  } -> tensor<1x8x8x64xf32>
  return %0 : tensor<1x8x8x64xf32>
}

// Sums of integers are exact, and must stay so.
// CHECK-LABEL: func.func @integers(
//   CHECK-NOT:   kernel.winograd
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
//       CHECK:   kernel.winograd_input {{.*}} ignores_short_data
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
