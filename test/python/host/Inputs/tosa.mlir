// Models for upstream's TOSA pipeline. test_upstream_linalg.py puts numbers in
// the place of each `random` constant.

!point = tensor<1xf32>

func.func @classifier(%image: tensor<2x12x12x16xf32>) -> (tensor<2x1x10xf32>, tensor<2x1xi32>) {
  %zero = "tosa.const"() {values = dense<0.0> : !point} : () -> !point
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %w1 = "tosa.const"() {values = random<16x3x3x16xf32>} : () -> tensor<16x3x3x16xf32>
  %w2 = "tosa.const"() {values = random<3x3x16x1xf32>} : () -> tensor<3x3x16x1xf32>
  %w3 = "tosa.const"() {values = random<2x16x10xf32>} : () -> tensor<2x16x10xf32>
  %bias = "tosa.const"() {values = random<16xf32>} : () -> tensor<16xf32>
  %0 = tosa.conv2d %image, %w1, %bias, %zero, %zero {acc_type = f32,
      pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (tensor<2x12x12x16xf32>, tensor<16x3x3x16xf32>, tensor<16xf32>, !point, !point)
      -> tensor<2x12x12x16xf32>
  %1 = tosa.clamp %0 {min_val = 0.0 : f32, max_val = 1.0 : f32}
      : (tensor<2x12x12x16xf32>) -> tensor<2x12x12x16xf32>
  %2 = tosa.depthwise_conv2d %1, %w2, %bias, %zero, %zero {acc_type = f32,
      pad = array<i64: 0, 1, 0, 1>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 1>}
      : (tensor<2x12x12x16xf32>, tensor<3x3x16x1xf32>, tensor<16xf32>, !point, !point)
      -> tensor<2x6x6x16xf32>
  %3 = tosa.max_pool2d %2
      {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<2x6x6x16xf32>) -> tensor<2x3x3x16xf32>
  %4 = tosa.avg_pool2d %3, %zero, %zero {acc_type = f32,
      kernel = array<i64: 4, 4>, pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 1, 1>}
      : (tensor<2x3x3x16xf32>, !point, !point) -> tensor<2x1x1x16xf32>
  %shape = tosa.const_shape {values = dense<[2, 1, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %5 = tosa.reshape %4, %shape : (tensor<2x1x1x16xf32>, !tosa.shape<3>) -> tensor<2x1x16xf32>
  %6 = tosa.matmul %5, %w3, %zero, %zero
      : (tensor<2x1x16xf32>, tensor<2x16x10xf32>, !point, !point) -> tensor<2x1x10xf32>
  %7 = tosa.reduce_max %6 {axis = 2 : i32} : (tensor<2x1x10xf32>) -> tensor<2x1x1xf32>
  %8 = tosa.sub %6, %7 : (tensor<2x1x10xf32>, tensor<2x1x1xf32>) -> tensor<2x1x10xf32>
  %9 = tosa.exp %8 : (tensor<2x1x10xf32>) -> tensor<2x1x10xf32>
  %10 = tosa.reduce_sum %9 {axis = 2 : i32} : (tensor<2x1x10xf32>) -> tensor<2x1x1xf32>
  %11 = tosa.reciprocal %10 : (tensor<2x1x1xf32>) -> tensor<2x1x1xf32>
  %odds = tosa.mul %9, %11, %shift
      : (tensor<2x1x10xf32>, tensor<2x1x1xf32>, tensor<1xi8>) -> tensor<2x1x10xf32>
  %class = tosa.argmax %6 {axis = 2 : i32} : (tensor<2x1x10xf32>) -> tensor<2x1xi32>
  return %odds, %class : tensor<2x1x10xf32>, tensor<2x1xi32>
}

func.func @movement(%x: tensor<4x6xf32>, %a: tensor<?x?xf32>, %b: tensor<?x?xf32>)
    -> (tensor<8x10xf32>, tensor<?x?xf32>) {
  %one = "tosa.const"() {values = dense<1.0> : !point} : () -> !point
  %start = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[3, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %twice = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %sides = tosa.const_shape {values = dense<[1, 1, 0, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %0 = tosa.slice %x, %start, %size
      : (tensor<4x6xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<3x4xf32>
  %1 = tosa.reverse %0 {axis = 1 : i32} : (tensor<3x4xf32>) -> tensor<3x4xf32>
  %2 = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<4x6xf32>) -> tensor<6x4xf32>
  %3 = tosa.concat %1, %0 {axis = 0 : i32} : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<6x4xf32>
  %4 = tosa.maximum %2, %3 : (tensor<6x4xf32>, tensor<6x4xf32>) -> tensor<6x4xf32>
  %5 = tosa.pad %4, %sides, %one : (tensor<6x4xf32>, !tosa.shape<4>, !point) -> tensor<8x5xf32>
  %6 = tosa.tile %5, %twice : (tensor<8x5xf32>, !tosa.shape<2>) -> tensor<8x10xf32>
  %sum = tosa.add %a, %b : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %y = tosa.sigmoid %sum : (tensor<?x?xf32>) -> tensor<?x?xf32>
  return %6, %y : tensor<8x10xf32>, tensor<?x?xf32>
}
