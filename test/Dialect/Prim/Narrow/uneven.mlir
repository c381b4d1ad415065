// RUN: %opt %s --tfimp-lower-precision=precision=int8 | FileCheck %s
// RUN: %opt %s --tfimp-mark-ranges --tfimp-lower-precision=precision=int8 | FileCheck %s

// The input's range is taken as it is: 10 steps to a unit. That of a
// convolution's result is doubled: 5 steps to a unit.
// CHECK-LABEL: func.func @headroom(
//       CHECK:   dense<1.000000e+01>
//       CHECK:   prim.convolution {{.*}} -> tensor<1x3x1xi32>
//       CHECK:   dense<5.000000e-01>
//       CHECK:   prim.quantize
!line = tensor<1x3x1xf32>
func.func @headroom(%x: !line) -> !line {
  %0 = prim.range %x {min = array<f32: 0.0>, max = array<f32: 25.5>,
                      tfimp.spread = {batches = array<f32: 12.75>, channels = 0.0, rows = 0.0, count = 9}} : !line
  %v = prim.constant dense<127.0> : tensor<1x1x1xf32>
  %1 = prim.convolution %0, %v {groups = 1 : i64, strides = array<i64: 1>, dilations = array<i64: 1>}
      : !line, tensor<1x1x1xf32> -> !line
  %2 = prim.range %1 {min = array<f32: 0.0>, max = array<f32: 25.5>,
                      tfimp.spread = {batches = array<f32: 12.75>, channels = 0.0, rows = 0.0, count = 9}} : !line
  %3 = prim.convolution %2, %v {groups = 1 : i64, strides = array<i64: 1>, dilations = array<i64: 1>}
      : !line, tensor<1x1x1xf32> -> !line
  return %3 : !line
}

// The room ends at a clamp, which the rounding then stands in for.
// CHECK-LABEL: func.func @ceiling(
//   CHECK-NOT:   prim.binary min
//       CHECK:   return
func.func @ceiling(%x: !line) -> !line {
  %w = prim.constant dense<0.7> : tensor<1x1x1xf32>
  %six = prim.constant dense<6.0> : !line
  %0 = prim.range %x {min = array<f32: 0.0>, max = array<f32: 9.0>} : !line
  %1 = prim.convolution %0, %w {groups = 1 : i64, strides = array<i64: 1>, dilations = array<i64: 1>}
      : !line, tensor<1x1x1xf32> -> !line
  %2 = prim.binary min %1, %six : !line -> !line
  %3 = prim.range %2 {min = array<f32: 0.0>, max = array<f32: 5.0>,
                      tfimp.spread = {batches = array<f32: 2.0>, channels = 0.0, rows = 0.0, count = 9}} : !line
  %4 = prim.convolution %3, %w {groups = 1 : i64, strides = array<i64: 1>, dilations = array<i64: 1>}
      : !line, tensor<1x1x1xf32> -> !line
  return %4 : !line
}

// Each input has a dominant channel. The first convolution is 1/20 of the work,
// and the second would bring the wide share to 1/10.
// CHECK-LABEL: func.func @dominant_channels(
//       CHECK:   prim.convolution {{.*}} -> tensor<1x3x1xf32>
//       CHECK:   prim.convolution {{.*}} -> tensor<1x3x1xi32>
//       CHECK:   prim.convolution {{.*}} -> tensor<1x54x1xi32>
!long = tensor<1x54x1xf32>
func.func @dominant_channels(%a: !line, %b: !line, %c: !long) -> (!line, !line, !long) {
  %w = prim.constant dense<0.7> : tensor<1x1x1xf32>
  %0 = prim.range %a {min = array<f32: 0.0>, max = array<f32: 9.0>,
                      tfimp.spread = {batches = array<f32>, channels = 9.0, rows = 0.0, count = 9}} : !line
  %1 = prim.convolution %0, %w {groups = 1 : i64, strides = array<i64: 1>, dilations = array<i64: 1>}
      : !line, tensor<1x1x1xf32> -> !line
  %2 = prim.range %b {min = array<f32: 0.0>, max = array<f32: 9.0>,
                      tfimp.spread = {batches = array<f32>, channels = 9.0, rows = 0.0, count = 9}} : !line
  %3 = prim.convolution %2, %w {groups = 1 : i64, strides = array<i64: 1>, dilations = array<i64: 1>}
      : !line, tensor<1x1x1xf32> -> !line
  %4 = prim.convolution %c, %w {groups = 1 : i64, strides = array<i64: 1>, dilations = array<i64: 1>}
      : !long, tensor<1x1x1xf32> -> !long
  return %1, %3, %4 : !line, !line, !long
}

// A cheap, shallow convolution stays wide only if its input has no range.
// CHECK-LABEL: func.func @shallow(
//       CHECK:   prim.convolution {{.*}} -> tensor<1x3x1xi32>
//       CHECK:   prim.convolution {{.*}} -> tensor<1x3x1xf32>
//       CHECK:   prim.convolution {{.*}} -> tensor<1x54x1xi32>
func.func @shallow(%a: !line, %b: !line, %c: !long) -> (!line, !line, !long) {
  %w = prim.constant dense<0.7> : tensor<1x1x1xf32>
  %0 = prim.range %a {min = array<f32: 0.0>, max = array<f32: 9.0>} : !line
  %1 = prim.convolution %0, %w {groups = 1 : i64, strides = array<i64: 1>, dilations = array<i64: 1>}
      : !line, tensor<1x1x1xf32> -> !line
  %2 = prim.convolution %b, %w {groups = 1 : i64, strides = array<i64: 1>, dilations = array<i64: 1>}
      : !line, tensor<1x1x1xf32> -> !line
  %3 = prim.convolution %c, %w {groups = 1 : i64, strides = array<i64: 1>, dilations = array<i64: 1>}
      : !long, tensor<1x1x1xf32> -> !long
  return %1, %2, %3 : !line, !line, !long
}

// Where the length is unknown, strides tell the work: the convolution after a
// stride of 32 is cheap, though the two have the same weights.
// CHECK-LABEL: func.func @unknown_length(
//       CHECK:   prim.convolution {{.*}} -> tensor<1x?x1xf32>
//       CHECK:   prim.convolution {{.*}} -> tensor<1x?x1xi32>
!any = tensor<1x?x1xf32>
func.func @unknown_length(%x: !any, %short: index, %long: index) -> (!any, !any) {
  %w = prim.constant dense<0.7> : tensor<1x1x1xf32>
  %0 = prim.convolution %x, %w sizes(%short) {groups = 1 : i64, strides = array<i64: 32>, dilations = array<i64: 1>}
      : !any, tensor<1x1x1xf32> -> !any
  %1 = prim.convolution %x, %w sizes(%long) {groups = 1 : i64, strides = array<i64: 1>, dilations = array<i64: 1>}
      : !any, tensor<1x1x1xf32> -> !any
  return %0, %1 : !any, !any
}

// A normalised image gets its bytes back, with no range and no measuring.
// CHECK-LABEL: func.func @pixels(
//   CHECK-NOT:   prim.reduce
//       CHECK:   dense<4.000000e+00>
//       CHECK:   dense<1.005000e+02>
//       CHECK:   prim.quantize
//       CHECK:   prim.contract {{.*}} -> tensor<3x1xi32>
!pixels = tensor<3x3xf32>
func.func @pixels(%bytes: tensor<3x3xui8>) -> tensor<3x1xf32> {
  %w = prim.constant dense<[[0.31415], [-0.27182], [0.14142]]> : tensor<3x1xf32>
  %mean = prim.constant dense<100.5> : !pixels
  %deviation = prim.constant dense<4.0> : !pixels
  %0 = prim.convert %bytes : tensor<3x3xui8> -> !pixels
  %1 = prim.binary sub %0, %mean : !pixels -> !pixels
  %2 = prim.binary div %1, %deviation : !pixels -> !pixels
  %3 = prim.contract %2 [0, 2], %w [2, 1] : !pixels, tensor<3x1xf32> -> tensor<3x1xf32>
  return %3 : tensor<3x1xf32>
}
