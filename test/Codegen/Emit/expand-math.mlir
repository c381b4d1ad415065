// RUN: %opt %s --tfimp-expand-math | FileCheck %s

// The accuracy of the expansions is tested in test/python/kernels.

// CHECK-LABEL: func.func @single(
//   CHECK-NOT:   math.{{exp|log|tanh|erf}}
//       CHECK:   math.cbrt
func.func @single(%x: vector<8xf32>) -> vector<8xf32> {
  %0 = math.exp %x : vector<8xf32>
  %1 = math.log %0 : vector<8xf32>
  %2 = math.tanh %1 : vector<8xf32>
  %3 = math.erf %2 : vector<8xf32>
  %4 = math.erfc %3 : vector<8xf32>
  %5 = math.cbrt %4 : vector<8xf32>
  return %5 : vector<8xf32>
}

// The logistic function needs no care for powers that underflow.
// CHECK-LABEL: func.func @logistic(
//       CHECK:   arith.shli
//   CHECK-NOT:   {{arith.shli|math.exp}}
//       CHECK:   arith.divf
//  CHECK-NEXT:   return
func.func @logistic(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %0 = math.exp %x : f32
  %1 = arith.addf %0, %one : f32
  %2 = arith.divf %one, %1 : f32
  return %2 : f32
}

// Only a vector with a huge angle calls the C library.
// CHECK-LABEL: func.func @sine(
//   CHECK-NOT:   math.{{sin|exp}}
//       CHECK:   scf.if
//  CHECK-NEXT:     math.sin
//  CHECK-NEXT:     arith.select
//   CHECK-NOT:   math.{{sin|exp}}
//       CHECK:   return
func.func @sine(%x: vector<8xf64>) -> vector<8xf64> {
  %0 = math.sin %x : vector<8xf64>
  %1 = math.exp %0 : vector<8xf64>
  return %1 : vector<8xf64>
}

// On one lane the C library is as quick.
// CHECK-LABEL: func.func @double(
//  CHECK-NEXT:   math.exp
func.func @double(%x: f64) -> f64 {
  %0 = math.exp %x : f64
  return %0 : f64
}

// A constant bound needs no test for NaN.
// CHECK-LABEL: func.func @extrema(
//       CHECK:   %[[BELOW:.*]] = arith.cmpf ogt, %[[ZERO:.*]], %arg0
//  CHECK-NEXT:   %[[RELU:.*]] = arith.select %[[BELOW]], %[[ZERO]], %arg0
//  CHECK-NEXT:   arith.cmpf olt, %arg1, %[[RELU]]
//       CHECK:   arith.cmpf uno, %arg1, %arg1
func.func @extrema(%x: f32, %y: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %0 = arith.maximumf %zero, %x : f32
  %1 = arith.minimumf %0, %y : f32
  return %1 : f32
}

// A rough swish has one division, and a rough erf has none.
// CHECK-LABEL: func.func @rough(
//       CHECK:   arith.divf %arg0,
//   CHECK-NOT:   arith.divf
//       CHECK:   math.copysign
func.func @rough(%x: vector<8xf32>) -> vector<8xf32> {
  %one = arith.constant dense<1.0> : vector<8xf32>
  %0 = arith.negf %x : vector<8xf32>
  %1 = math.exp %0 fastmath<afn> : vector<8xf32>
  %2 = arith.addf %1, %one : vector<8xf32>
  %3 = arith.divf %one, %2 : vector<8xf32>
  %4 = arith.mulf %x, %3 : vector<8xf32>
  %5 = math.erf %4 fastmath<afn> : vector<8xf32>
  return %5 : vector<8xf32>
}
