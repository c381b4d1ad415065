// RUN: %opt %s --tfimp-integer-only --cse --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=xf32

// A bias and a ReLU are part of the one change of scale.
// CHECK:       module attributes {tfimp.integer_only}
// CHECK-LABEL: @layer
// CHECK-SAME:    tensor<3x2xi8> {tfimp.dtype = "int8", tfimp.quantization = {scale = 1.000000e-01 : f32, zero_point = -128 : i32}}
// CHECK-SAME:    tensor<3x1xi16>
// CHECK:         prim.contract %arg0 {{.*}} tensor<3x2xi8>, tensor<2x1xi8> -> tensor<3x1xi32>
// CHECK:         prim.binary {{mul|mulhi}}
// CHECK-NEXT:    prim.binary add
// CHECK-NOT:     prim.binary add
// CHECK:         prim.binary max
// CHECK-NEXT:    prim.convert
func.func @layer(%x: tensor<3x2xf32>) -> tensor<3x1xf32> {
  %w = prim.constant dense<[[1.0], [2.5]]> : tensor<2x1xf32>
  %bias = prim.constant dense<-9.0> : tensor<3x1xf32>
  %zero = prim.constant dense<0.0> : tensor<3x1xf32>
  %sums = prim.contract %x [0, 2], %w [2, 1] : tensor<3x2xf32>, tensor<2x1xf32> -> tensor<3x1xf32>
  %biased = prim.binary add %sums, %bias : tensor<3x1xf32> -> tensor<3x1xf32>
  %y = prim.binary max %biased, %zero : tensor<3x1xf32> -> tensor<3x1xf32>
  %0 = prim.range %x {min = array<f32: 0.0>, max = array<f32: 25.5>} : tensor<3x2xf32>
  %1 = prim.range %sums {min = array<f32: 0.0>, max = array<f32: 80.0>} : tensor<3x1xf32>
  %2 = prim.range %y {min = array<f32: 0.0>, max = array<f32: 71.0>} : tensor<3x1xf32>
  return %y : tensor<3x1xf32>
}

// -----

// The result varies by less than a step of bytes would.
// CHECK-LABEL: @faint_result
// CHECK-SAME:    tensor<3x2xi16>
// CHECK:         prim.contract {{.*}} tensor<3x2xi32>, tensor<2x1xi32> -> tensor<3x1xi32>
func.func @faint_result(%x: tensor<3x2xf32>) -> tensor<3x1xf32> {
  %w = prim.constant dense<[[1.0], [-1.01]]> : tensor<2x1xf32>
  %y = prim.contract %x [0, 2], %w [2, 1] : tensor<3x2xf32>, tensor<2x1xf32> -> tensor<3x1xf32>
  %0 = prim.range %x {min = array<f32: 0.0>, max = array<f32: 25.5>} : tensor<3x2xf32>
  %1 = prim.range %y {min = array<f32: -0.3>, max = array<f32: 0.0>} : tensor<3x1xf32>
  return %y : tensor<3x1xf32>
}

// -----

// CHECK-LABEL: @one_table_for_a_chain
// CHECK-COUNT-2: prim.gather %[[TABLE:[0-9]+]]
// CHECK-NOT:     prim.gather
// CHECK-NOT:     mulhi
func.func @one_table_for_a_chain(%x: tensor<4xf32>) -> tensor<4xf32> {
  %gate = prim.unary logistic %x : tensor<4xf32> -> tensor<4xf32>
  %swish = prim.binary mul %x, %gate : tensor<4xf32> -> tensor<4xf32>
  %y = prim.unary tanh %swish : tensor<4xf32> -> tensor<4xf32>
  %0 = prim.range %x {min = array<f32: -3.0>, max = array<f32: 3.0>} : tensor<4xf32>
  %1 = prim.range %y {min = array<f32: -0.3>, max = array<f32: 1.0>} : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// What the graph quantises and dequantises itself needs no range.
// CHECK-LABEL: @quantised_inside
// CHECK-SAME:    tensor<4xi8> {{.*}} {scale = 5.000000e-01 : f32, zero_point = 0 : i32}
// CHECK-SAME:    tensor<4xi8> {{.*}} {scale = 2.500000e-01 : f32, zero_point = 0 : i32}
// CHECK-NEXT:    return %arg0
func.func @quantised_inside(%x: tensor<4xf32>) -> tensor<4xf32> {
  %half = prim.constant dense<0.5> : tensor<4xf32>
  %quarter = prim.constant dense<0.25> : tensor<4xf32>
  %low = prim.constant dense<-128.0> : tensor<4xf32>
  %high = prim.constant dense<127.0> : tensor<4xf32>
  %0 = prim.binary div %x, %half : tensor<4xf32> -> tensor<4xf32>
  %1 = prim.unary roundeven %0 : tensor<4xf32> -> tensor<4xf32>
  %2 = prim.binary max %1, %low : tensor<4xf32> -> tensor<4xf32>
  %3 = prim.binary min %2, %high : tensor<4xf32> -> tensor<4xf32>
  %bytes = prim.convert %3 : tensor<4xf32> -> tensor<4xi8>
  %4 = prim.convert %bytes : tensor<4xi8> -> tensor<4xf32>
  %y = prim.binary mul %4, %quarter : tensor<4xf32> -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @+1 {{this node has floats, whose ranges --integer-only must measure; give --calibrate SAMPLES.npz}}
func.func @no_ranges(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}

// -----

// expected-error @+1 {{--integer-only cannot take new values for the variable 'w'}}
prim.state "w" : tensor<4xf32> = dense<1.0> : tensor<4xf32>

func.func @kept() -> tensor<4xf32> {
  %y = prim.read_state "w" : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @+1 {{--integer-only cannot take complex numbers}}
func.func @complex_input(%x: tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>> {
  return %x : tensor<4xcomplex<f32>>
}
