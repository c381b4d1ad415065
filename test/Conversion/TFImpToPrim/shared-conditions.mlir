// RUN: %opt %s --tfimp-to-prim | FileCheck %s

// A condition that others share is built once, or a chain would be exponential.
// CHECK-LABEL:   @shared
// CHECK-COUNT-4:   arith.andi
// CHECK-NOT:       arith.andi
func.func @shared(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<*xi32> {
  %one = tfimp.Const dense<1> : tensor<i32>
  %two = tfimp.Const dense<2> : tensor<i32>
  %m = tfimp.Size(%x) : (tensor<?xf32>) -> tensor<*xi32>
  %n = tfimp.Size(%y) : (tensor<?xf32>) -> tensor<*xi32>
  %a = tfimp.Greater(%m, %one) : (tensor<*xi32>, tensor<i32>) -> tensor<*xi1>
  %b = tfimp.Greater(%n, %one) : (tensor<*xi32>, tensor<i32>) -> tensor<*xi1>
  %c = tfimp.Greater(%m, %two) : (tensor<*xi32>, tensor<i32>) -> tensor<*xi1>
  %d = tfimp.Greater(%n, %two) : (tensor<*xi32>, tensor<i32>) -> tensor<*xi1>
  %both = tfimp.LogicalAnd(%a, %b) : (tensor<*xi1>, tensor<*xi1>) -> tensor<*xi1>
  %left = tfimp.LogicalAnd(%both, %c) : (tensor<*xi1>, tensor<*xi1>) -> tensor<*xi1>
  %right = tfimp.LogicalAnd(%both, %d) : (tensor<*xi1>, tensor<*xi1>) -> tensor<*xi1>
  %either = tfimp.LogicalOr(%left, %right) : (tensor<*xi1>, tensor<*xi1>) -> tensor<*xi1>
  %0 = tfimp.SelectV2(%either, %m, %n) : (tensor<*xi1>, tensor<*xi32>, tensor<*xi32>) -> tensor<*xi32>
  return %0 : tensor<*xi32>
}
