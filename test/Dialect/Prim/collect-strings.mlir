// RUN: %opt %s --tfimp-collect-strings | FileCheck %s

// Each loop has a scope, and its variables of i64 are the roots.
// CHECK-LABEL: @nested
//       CHECK: %[[OUTER:.*]] = prim.constant dense<0>
//       CHECK: prim.call "tfimpBeginStringScope"(%[[OUTER]])
//  CHECK-NEXT: scf.while (%[[TEXT:[^ ]*]] =
//  CHECK-NEXT:   prim.call "tfimpCollectStrings"(%[[OUTER]], %{{[^,]*}}, %[[TEXT]])
//       CHECK: } do {
//       CHECK:   %[[INNER:.*]] = prim.constant dense<1>
//  CHECK-NEXT:   %[[ONE:.*]] = prim.constant dense<1>
//  CHECK-NEXT:   prim.call "tfimpBeginStringScope"(%[[INNER]])
//  CHECK-NEXT:   scf.for {{.*}} iter_args(%[[LONGER:[^ ]*]] =
//  CHECK-NEXT:     prim.call "tfimpCollectStrings"(%[[INNER]], %[[ONE]], %[[LONGER]])
func.func @nested(%first: tensor<i64>, %x: tensor<f32>, %more: i1, %n: index) -> tensor<i64> {
  %last:2 = scf.while (%text = %first, %y = %x)
      : (tensor<i64>, tensor<f32>) -> (tensor<i64>, tensor<f32>) {
    scf.condition(%more) %text, %y : tensor<i64>, tensor<f32>
  } do {
  ^bb0(%text: tensor<i64>, %y: tensor<f32>):
    %next = scf.for %i = %n to %n step %n iter_args(%longer = %text) -> tensor<i64> {
      %sum = prim.call "tfimpAddStrings"(%longer, %first) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      scf.yield %sum : tensor<i64>
    }
    scf.yield %next, %y : tensor<i64>, tensor<f32>
  }
  return %last#0 : tensor<i64>
}

// A function that needs no heap makes no strings.
// CHECK-LABEL: @numbers
//   CHECK-NOT: Scope
func.func @numbers(%keys: tensor<4xi64>, %index: tensor<9xi32>, %n: index) -> tensor<4xi64> {
  %last = scf.for %i = %n to %n step %n iter_args(%wanted = %keys) -> tensor<4xi64> {
    %found = prim.call "tfimpFindIntegers"(%wanted, %index, %keys)
        : (tensor<4xi64>, tensor<9xi32>, tensor<4xi64>) -> tensor<4xi64>
    scf.yield %found : tensor<4xi64>
  }
  return %last : tensor<4xi64>
}
