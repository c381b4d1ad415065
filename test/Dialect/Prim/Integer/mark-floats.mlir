// RUN: %opt %s --tfimp-mark-floats | FileCheck %s

// CHECK-LABEL: @every_float_but_constants
// CHECK-NEXT:    prim.range %arg0
// CHECK-NEXT:    prim.constant
// CHECK-NEXT:    %[[SUM:.*]] = prim.binary add
// CHECK-NEXT:    prim.range %[[SUM]]
// CHECK-NEXT:    %[[HALF:.*]] = prim.convert %[[SUM]]
// CHECK-NEXT:    %[[COPY:.*]] = prim.convert %[[HALF]] : tensor<2xf16> -> tensor<2xf32>
// CHECK-NEXT:    prim.range %[[COPY]]
// CHECK-NEXT:    return %[[HALF]]
func.func @every_float_but_constants(%x: tensor<2xf32>, %n: tensor<2xi32>) -> tensor<2xf16> {
  %one = prim.constant dense<1.0> : tensor<2xf32>
  %sum = prim.binary add %x, %one : tensor<2xf32> -> tensor<2xf32>
  %y = prim.convert %sum : tensor<2xf32> -> tensor<2xf16>
  return %y : tensor<2xf16>
}

// CHECK-LABEL: @no_branch_for_infinity
// CHECK-NOT:     scf.if
// CHECK:         prim.unary tanh
// CHECK-NOT:     prim.unary sin
func.func @no_branch_for_infinity(%x: tensor<f32>) -> tensor<f32> {
  %infinity = prim.constant dense<0x7F800000> : tensor<f32>
  %test = prim.compare lt %x, %infinity : tensor<f32> -> tensor<i1>
  %index = prim.to_index %test : tensor<i1>
  %isFinite = arith.index_cast %index : index to i1
  %y = scf.if %isFinite -> tensor<f32> {
    %usual = prim.unary tanh %x : tensor<f32> -> tensor<f32>
    scf.yield %usual : tensor<f32>
  } else {
    %rare = prim.unary sin %x : tensor<f32> -> tensor<f32>
    scf.yield %rare : tensor<f32>
  }
  return %y : tensor<f32>
}

// CHECK-NOT:   prim.state
// CHECK-LABEL: @unwritten_variable
// CHECK-NEXT:    prim.constant dense<3.0
prim.state "mean" : tensor<2xf32> = dense<3.0> : tensor<2xf32>

func.func @unwritten_variable() -> tensor<2xf32> {
  %y = prim.read_state "mean" : tensor<2xf32>
  return %y : tensor<2xf32>
}
