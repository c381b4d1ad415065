// RUN: %opt %s --tfimp-prim-to-linalg --tfimp-name-linalg-ops | %opt | FileCheck %s

// The back end gets the same generics with the names as without.
// RUN: %opt %s --tfimp-prim-to-linalg --tfimp-prepare-linalg -o %t
// RUN: %opt %s --tfimp-prim-to-linalg --tfimp-name-linalg-ops | %opt --tfimp-prepare-linalg | diff %t -

// CHECK-LABEL: @products
//       CHECK:   linalg.matmul ins(%arg0, %arg1
//       CHECK:   linalg.matmul indexing_maps = {{.*}} ins(%arg0, %arg0
//       CHECK:   linalg.batch_matmul ins({{.*}} outs({{.*}} : tensor<2x3x3xf32>)
//       CHECK:   linalg.contract
func.func @products(%a: tensor<?x3xf32>, %b: tensor<3x5xf32>, %half: tensor<2x3x3xf16>, %c: tensor<2x4x3xf32>)
    -> (tensor<?x5xf32>, tensor<3x3xf32>, tensor<2x3x3xf16>, tensor<2x4x5xf32>) {
  %0 = prim.contract %a [0, 2], %b [2, 1] : tensor<?x3xf32>, tensor<3x5xf32> -> tensor<?x5xf32>
  %1 = prim.contract %a [2, 0], %a [2, 1] : tensor<?x3xf32>, tensor<?x3xf32> -> tensor<3x3xf32>
  %2 = prim.contract %half [0, 1, 3], %half [0, 3, 2] : tensor<2x3x3xf16>, tensor<2x3x3xf16> -> tensor<2x3x3xf16>
  %3 = prim.contract %c [0, 1, 3], %b [3, 2] : tensor<2x4x3xf32>, tensor<3x5xf32> -> tensor<2x4x5xf32>
  return %0, %1, %2, %3 : tensor<?x5xf32>, tensor<3x3xf32>, tensor<2x3x3xf16>, tensor<2x4x5xf32>
}

// CHECK-LABEL: @convolutions
//       CHECK:   linalg.conv_2d_nhwc_hwcf {dilations = dense<[1, 3]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>}
//       CHECK:   linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}
//       CHECK:   linalg.depthwise_conv_2d_nhwc_hwc {
func.func @convolutions(%x: tensor<1x9x9x4xf32>, %w: tensor<3x3x4x4xf32>, %point: tensor<1x1x4x4xf32>,
                        %depthwise: tensor<2x2x1x4xf32>) -> tensor<1x3x2x4xf32> {
  %0 = prim.convolution %x, %w {groups = 1, strides = array<i64: 2, 1>, dilations = array<i64: 1, 3>}
      : tensor<1x9x9x4xf32>, tensor<3x3x4x4xf32> -> tensor<1x4x3x4xf32>
  %1 = prim.convolution %0, %point {groups = 1, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>}
      : tensor<1x4x3x4xf32>, tensor<1x1x4x4xf32> -> tensor<1x4x3x4xf32>
  %2 = prim.convolution %1, %depthwise {groups = 4, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>}
      : tensor<1x4x3x4xf32>, tensor<2x2x1x4xf32> -> tensor<1x3x2x4xf32>
  return %2 : tensor<1x3x2x4xf32>
}

// Upstream's maximum would keep a NaN, and take these bytes for signed.
// CHECK-LABEL: @pooling
//       CHECK:   linalg.pooling_nwc_sum
//   CHECK-NOT:   linalg.pooling
//       CHECK:   linalg.pooling_nwc_max {{.*}} -> tensor<1x4x3xi32>
func.func @pooling(%x: tensor<1x8x3xf32>, %bytes: tensor<1x8x3xui8>, %integers: tensor<1x8x3xi32>)
    -> (tensor<1x4x3xf32>, tensor<1x4x3xf32>, tensor<1x4x3xui8>, tensor<1x4x3xi32>) {
  %0 = prim.window add %x {window = array<i64: 1, 2, 1>, strides = array<i64: 1, 2, 1>, dilations = array<i64: 1, 1, 1>}
      : tensor<1x8x3xf32> -> tensor<1x4x3xf32>
  %1 = prim.window max %x {window = array<i64: 1, 2, 1>, strides = array<i64: 1, 2, 1>, dilations = array<i64: 1, 1, 1>}
      : tensor<1x8x3xf32> -> tensor<1x4x3xf32>
  %2 = prim.window max %bytes {window = array<i64: 1, 2, 1>, strides = array<i64: 1, 2, 1>, dilations = array<i64: 1, 1, 1>}
      : tensor<1x8x3xui8> -> tensor<1x4x3xui8>
  %3 = prim.window max %integers {window = array<i64: 1, 2, 1>, strides = array<i64: 1, 2, 1>, dilations = array<i64: 1, 1, 1>}
      : tensor<1x8x3xi32> -> tensor<1x4x3xi32>
  return %0, %1, %2, %3 : tensor<1x4x3xf32>, tensor<1x4x3xf32>, tensor<1x4x3xui8>, tensor<1x4x3xi32>
}

// CHECK-LABEL: @movement
//       CHECK:   linalg.broadcast {{.*}} dimensions = [1]
//       CHECK:   linalg.transpose {{.*}} permutation = [1, 2, 0]
//       CHECK:   linalg.reduce {{.*}} dimensions = [0, 2]
//       CHECK:   linalg.generic
//       CHECK:     math.exp
func.func @movement(%x: tensor<2x?xf32>, %size: index) -> tensor<?xf32> {
  %0 = prim.broadcast %x axes [0, 2] sizes(%size) : tensor<2x?xf32> -> tensor<2x3x?xf32>
  %1 = prim.transpose %0 [1, 2, 0] : tensor<2x3x?xf32> -> tensor<3x?x2xf32>
  %2 = prim.reduce add %1 axes [0, 2] : tensor<3x?x2xf32> -> tensor<?xf32>
  %3 = prim.unary exp %2 : tensor<?xf32> -> tensor<?xf32>
  return %3 : tensor<?xf32>
}
