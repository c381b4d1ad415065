// RUN: %opt %s --tfimp-hoist-products | FileCheck %s

// CHECK-LABEL: func.func @recurrent(
//       CHECK:   %[[ALL:.*]] = prim.contract %arg0 [0, 1, 3], %arg1 [3, 2] {{.*}} -> tensor<?x2x4xf32>
//       CHECK:   scf.while
//       CHECK:     %[[I:.*]] = prim.to_index
//       CHECK:     %[[STEP:.*]] = prim.slice %[[ALL]][%[[I]], {{.*}} -> tensor<1x2x4xf32>
//       CHECK:     %[[INPUT:.*]] = prim.reshape %[[STEP]]
//       CHECK:     %[[STATE:.*]] = prim.contract
//       CHECK:     prim.binary add %[[INPUT]], %[[STATE]]
func.func @recurrent(%x: tensor<?x2x4xf32>, %w: tensor<4x4xf32>, %h0: tensor<2x4xf32>,
                     %first: tensor<i32>, %more: i1) -> tensor<2x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = prim.constant dense<1> : tensor<i32>
  %r:2 = scf.while (%i = %first, %h = %h0) : (tensor<i32>, tensor<2x4xf32>) -> (tensor<i32>, tensor<2x4xf32>) {
    scf.condition(%more) %i, %h : tensor<i32>, tensor<2x4xf32>
  } do {
  ^bb0(%i: tensor<i32>, %h: tensor<2x4xf32>):
    %at = prim.to_index %i : tensor<i32>
    %0 = prim.slice %x[%at, %c0, %c0] [%c1, %c1, %c1] : tensor<?x2x4xf32> -> tensor<1x2x4xf32>
    %1 = prim.reshape %0 : tensor<1x2x4xf32> -> tensor<2x4xf32>
    %2 = prim.contract %1 [0, 2], %w [2, 1] : tensor<2x4xf32>, tensor<4x4xf32> -> tensor<2x4xf32>
    %3 = prim.contract %h [0, 2], %w [2, 1] : tensor<2x4xf32>, tensor<4x4xf32> -> tensor<2x4xf32>
    %4 = prim.binary add %2, %3 : tensor<2x4xf32> -> tensor<2x4xf32>
    %next = prim.binary sub %i, %one : tensor<i32> -> tensor<i32>
    scf.yield %next, %4 : tensor<i32>, tensor<2x4xf32>
  }
  return %r#1 : tensor<2x4xf32>
}

// XLA clamps the counter.
// CHECK-LABEL: func.func @clamped(
//       CHECK:   prim.contract
//       CHECK:   scf.while
//   CHECK-NOT:     prim.contract
//       CHECK:   return
func.func @clamped(%x: tensor<2x2x4xf32>, %w: tensor<4x4xf32>, %h0: tensor<2x4xf32>,
                   %first: tensor<i32>, %more: i1) -> tensor<2x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = prim.constant dense<1> : tensor<i32>
  %r:2 = scf.while (%i = %first, %h = %h0) : (tensor<i32>, tensor<2x4xf32>) -> (tensor<i32>, tensor<2x4xf32>) {
    scf.condition(%more) %i, %h : tensor<i32>, tensor<2x4xf32>
  } do {
  ^bb0(%i: tensor<i32>, %h: tensor<2x4xf32>):
    %index = prim.to_index %i : tensor<i32>
    %above = arith.maxsi %index, %c0 : index
    %at = arith.minsi %above, %c1 : index
    %0 = prim.slice %x[%at, %c0, %c0] [%c1, %c1, %c1] : tensor<2x2x4xf32> -> tensor<1x2x4xf32>
    %1 = prim.reshape %0 : tensor<1x2x4xf32> -> tensor<2x4xf32>
    %2 = prim.contract %1 [0, 2], %w [2, 1] : tensor<2x4xf32>, tensor<4x4xf32> -> tensor<2x4xf32>
    %next = prim.binary add %i, %one : tensor<i32> -> tensor<i32>
    scf.yield %next, %2 : tensor<i32>, tensor<2x4xf32>
  }
  return %r#1 : tensor<2x4xf32>
}

// A loop that jumps about a table may need few of its rows.
// CHECK-LABEL: func.func @lookup(
//   CHECK-NOT:   prim.contract
//       CHECK:   scf.while
//       CHECK:     prim.contract
func.func @lookup(%x: tensor<?x2x4xf32>, %w: tensor<4x4xf32>, %h0: tensor<2x4xf32>,
                  %first: tensor<i32>, %more: i1) -> tensor<2x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.while (%i = %first, %h = %h0) : (tensor<i32>, tensor<2x4xf32>) -> (tensor<i32>, tensor<2x4xf32>) {
    scf.condition(%more) %i, %h : tensor<i32>, tensor<2x4xf32>
  } do {
  ^bb0(%i: tensor<i32>, %h: tensor<2x4xf32>):
    %at = prim.to_index %i : tensor<i32>
    %0 = prim.slice %x[%at, %c0, %c0] [%c1, %c1, %c1] : tensor<?x2x4xf32> -> tensor<1x2x4xf32>
    %1 = prim.reshape %0 : tensor<1x2x4xf32> -> tensor<2x4xf32>
    %2 = prim.contract %1 [0, 2], %w [2, 1] : tensor<2x4xf32>, tensor<4x4xf32> -> tensor<2x4xf32>
    %next = prim.binary add %i, %i : tensor<i32> -> tensor<i32>
    scf.yield %next, %2 : tensor<i32>, tensor<2x4xf32>
  }
  return %r#1 : tensor<2x4xf32>
}

// Only the check in the loop makes the weights fit.
// CHECK-LABEL: func.func @checked(
//   CHECK-NOT:   prim.contract
//       CHECK:   prim.check
//       CHECK:   prim.contract
func.func @checked(%x: tensor<?x2x?xf32>, %w: tensor<?x4xf32>, %h0: tensor<2x4xf32>,
                   %first: tensor<i32>, %more: i1, %fits: i1) -> tensor<2x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = prim.constant dense<1> : tensor<i32>
  %depth = prim.dim %x axis 2 : tensor<?x2x?xf32>
  %r:2 = scf.while (%i = %first, %h = %h0) : (tensor<i32>, tensor<2x4xf32>) -> (tensor<i32>, tensor<2x4xf32>) {
    scf.condition(%more) %i, %h : tensor<i32>, tensor<2x4xf32>
  } do {
  ^bb0(%i: tensor<i32>, %h: tensor<2x4xf32>):
    %at = prim.to_index %i : tensor<i32>
    %0 = prim.slice %x[%at, %c0, %c0] [%c1, %c1, %c1] sizes(%depth) : tensor<?x2x?xf32> -> tensor<1x2x?xf32>
    %1 = prim.reshape %0 sizes(%depth) : tensor<1x2x?xf32> -> tensor<2x?xf32>
    prim.check %fits, "the sizes must be equal"
    %2 = prim.contract %1 [0, 2], %w [2, 1] : tensor<2x?xf32>, tensor<?x4xf32> -> tensor<2x4xf32>
    %next = prim.binary add %i, %one : tensor<i32> -> tensor<i32>
    scf.yield %next, %2 : tensor<i32>, tensor<2x4xf32>
  }
  return %r#1 : tensor<2x4xf32>
}
