// RUN: %opt %s --tfimp-prim-to-linalg | mlir-opt --cse --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @half_sum
// CHECK: linalg.fill ins(%{{.*}} : f32)
// CHECK: iterator_types = ["reduction", "parallel"]
// CHECK: arith.addf %out, %{{.*}} : f32
// CHECK: linalg.generic
// CHECK: arith.truncf
func.func @half_sum(%x: tensor<?x?xf16>) -> tensor<?xf16> {
  %0 = prim.reduce add %x axes [0] : tensor<?x?xf16> -> tensor<?xf16>
  return %0 : tensor<?xf16>
}

// CHECK-LABEL: @maximum_of_nothing
// CHECK: arith.constant -128 : i8
// CHECK: linalg.fill
// CHECK-NEXT: return
func.func @maximum_of_nothing(%x: tensor<3x0xi8>) -> tensor<3xi8> {
  %0 = prim.reduce max %x axes [1] : tensor<3x0xi8> -> tensor<3xi8>
  return %0 : tensor<3xi8>
}

// CHECK-LABEL: @window
// CHECK: (d0, d1, d2) -> (d0, d1 * 2 + d2 * 3)
// CHECK-SAME: (d0, d1, d2) -> (d2)
// A NaN is not greater, and so is passed over.
// CHECK: %[[GREATER:.*]] = arith.cmpf ogt, %in, %out
// CHECK: arith.select %[[GREATER]], %in, %out
func.func @window(%x: tensor<2x9xf32>) -> tensor<2x3xf32> {
  %0 = prim.window max %x
      {window = array<i64: 1, 2>, strides = array<i64: 1, 2>, dilations = array<i64: 1, 3>}
      : tensor<2x9xf32> -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @window_with_nan
// CHECK: arith.maximumf %out, %in
func.func @window_with_nan(%x: tensor<4xf32>) -> tensor<2xf32> {
  %0 = prim.window max %x
      {window = array<i64: 2>, strides = array<i64: 2>, dilations = array<i64: 1>, keeps_nan}
      : tensor<4xf32> -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @contract
// CHECK: -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>
// CHECK: arith.mulf
// CHECK: arith.addf
func.func @contract(%x: tensor<?x4xf32>, %y: tensor<5x4xf32>) -> tensor<?x5xf32> {
  %0 = prim.contract %x [0, 7], %y [1, 7] : tensor<?x4xf32>, tensor<5x4xf32> -> tensor<?x5xf32>
  return %0 : tensor<?x5xf32>
}

// CHECK-LABEL: @convolution
// CHECK: -> (d0, d1 * 2 + d3, d4)>, {{.*}} -> (d3, d4, d2)>, {{.*}} -> (d0, d1, d2)>
func.func @convolution(%x: tensor<1x9x4xf32>, %w: tensor<3x4x8xf32>) -> tensor<1x4x8xf32> {
  %0 = prim.convolution %x, %w {strides = array<i64: 2>, dilations = array<i64: 1>, groups = 1}
      : tensor<1x9x4xf32>, tensor<3x4x8xf32> -> tensor<1x4x8xf32>
  return %0 : tensor<1x4x8xf32>
}

// CHECK-LABEL: @pointwise
// CHECK: -> (d0, d1, d4)>, {{.*}} -> (d3, d4, d2)>, {{.*}} -> (d0, d1, d2)>
func.func @pointwise(%x: tensor<1x9x4xf32>, %w: tensor<1x4x8xf32>) -> tensor<1x9x8xf32> {
  %0 = prim.convolution %x, %w {strides = array<i64: 1>, dilations = array<i64: 1>, groups = 1}
      : tensor<1x9x4xf32>, tensor<1x4x8xf32> -> tensor<1x9x8xf32>
  return %0 : tensor<1x9x8xf32>
}

// The filter stays a constant.
// CHECK-LABEL: @depthwise
// CHECK: arith.constant dense_resource<filter> : tensor<1x2xf32>
// CHECK-NOT: _shape
// CHECK: -> (d0, d1 + d3, d2)>, {{.*}} -> (d3, d2)>, {{.*}} -> (d0, d1, d2)>
func.func @depthwise(%x: tensor<1x9x2xf32>) -> tensor<1x9x2xf32> {
  %w = prim.constant dense_resource<filter> : tensor<1x1x2xf32>
  %0 = prim.convolution %x, %w {strides = array<i64: 1>, dilations = array<i64: 1>, groups = 2}
      : tensor<1x9x2xf32>, tensor<1x1x2xf32> -> tensor<1x9x2xf32>
  return %0 : tensor<1x9x2xf32>
}

// CHECK-LABEL: @multiplier
// CHECK: -> (d0, d1 + d4, d2)>, {{.*}} -> (d4, d2, d3)>, {{.*}} -> (d0, d1, d2, d3)>
// CHECK: tensor.collapse_shape
func.func @multiplier(%x: tensor<1x9x2xf32>, %w: tensor<3x1x6xf32>) -> tensor<1x7x6xf32> {
  %0 = prim.convolution %x, %w {strides = array<i64: 1>, dilations = array<i64: 1>, groups = 2}
      : tensor<1x9x2xf32>, tensor<3x1x6xf32> -> tensor<1x7x6xf32>
  return %0 : tensor<1x7x6xf32>
}

// CHECK-LABEL: @grouped
// CHECK-COUNT-2: tensor.expand_shape
// CHECK: -> (d0, d1 + d4, d2, d5)>, {{.*}} -> (d4, d5, d2, d3)>, {{.*}} -> (d0, d1, d2, d3)>
// CHECK: tensor.collapse_shape
func.func @grouped(%x: tensor<?x9x4xf32>, %w: tensor<3x2x6xf32>) -> tensor<?x7x6xf32> {
  %n = prim.dim %x axis 0 : tensor<?x9x4xf32>
  %0 = prim.convolution %x, %w sizes(%n)
      {strides = array<i64: 1>, dilations = array<i64: 1>, groups = 2}
      : tensor<?x9x4xf32>, tensor<3x2x6xf32> -> tensor<?x7x6xf32>
  return %0 : tensor<?x7x6xf32>
}

{-#
  dialect_resources: { builtin: { filter: "0x040000000000803F00000040" } }
#-}
