// RUN: %opt %s --tfimp-merge-equal-ops | FileCheck %s --implicit-check-not=body_hash

// The first two are equal once their constants are merged.
// CHECK-LABEL: func.func @bodies(
//       CHECK:   %[[ONES:.*]] = tensor.generate
//       CHECK:   %[[TWOS:.*]] = tensor.generate
//       CHECK:   return %[[ONES]], %[[ONES]], %[[TWOS]]
func.func @bodies() -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %one = arith.constant 1.0 : f32
  %also_one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  %0 = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %one : f32
  } : tensor<4xf32>
  %1 = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %also_one : f32
  } : tensor<4xf32>
  %2 = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %two : f32
  } : tensor<4xf32>
  return %0, %1, %2 : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}
