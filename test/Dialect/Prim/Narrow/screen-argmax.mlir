// RUN: %opt %s --tfimp-screen-argmax=min-elements=1 | FileCheck %s
// RUN: %opt %s --tfimp-screen-argmax | not grep bf16

// CHECK-LABEL: func.func @tied(
//   CHECK-NOT:   tensor<64x9xf32>
//       CHECK:   %[[UPPER:.*]] = prim.constant {{.*}} : tensor<9x64xbf16>
//       CHECK:   %[[LOWER:.*]] = prim.constant {{.*}} : tensor<9x64xi16>
//       CHECK:   prim.gather %[[UPPER]][%arg3, %arg2]
//       CHECK:   prim.gather %[[LOWER]][%arg3, %arg2]
//       CHECK:   prim.convert %[[UPPER]]
//       CHECK:   prim.compare lt
//       CHECK:   %[[SUMS:.*]] = scf.for %[[COLUMN:.*]] = %c0 to %c9
//       CHECK:     scf.if
//       CHECK:       prim.slice %[[UPPER]][%[[COLUMN]], %c0]
//       CHECK:       prim.slice %[[LOWER]][%[[COLUMN]], %c0]
//       CHECK:       prim.update_slice
//       CHECK:   %[[ROW:.*]] = prim.reshape %[[SUMS]]
//       CHECK:   %[[LOGITS:.*]] = prim.binary add %[[ROW]], %arg1
//       CHECK:   prim.reduce max %[[LOGITS]]
func.func @tied(%x: tensor<1x64xf32>, %bias: tensor<1x9xf32>, %i: tensor<5xi64>, %j: tensor<5xi64>)
    -> (tensor<5xf32>, tensor<1xf32>) {
  %w = prim.constant dense<0.1> : tensor<64x9xf32>
  %some = prim.gather %w[%i, %j] : tensor<64x9xf32>, tensor<5xi64>, tensor<5xi64> -> tensor<5xf32>
  %sums = prim.contract %x [0, 2], %w [2, 1] : tensor<1x64xf32>, tensor<64x9xf32> -> tensor<1x9xf32>
  %logits = prim.binary add %sums, %bias : tensor<1x9xf32> -> tensor<1x9xf32>
  %y = prim.reduce max %logits axes [1] : tensor<1x9xf32> -> tensor<1xf32>
  return %some, %y : tensor<5xf32>, tensor<1xf32>
}

// CHECK-LABEL: func.func @returned_logits(
//       CHECK:   prim.contract
func.func @returned_logits(%x: tensor<1x64xf32>) -> (tensor<1x9xf32>, tensor<1xf32>) {
  %w = prim.constant dense<0.1> : tensor<64x9xf32>
  %logits = prim.contract %x [0, 2], %w [2, 1] : tensor<1x64xf32>, tensor<64x9xf32> -> tensor<1x9xf32>
  %y = prim.reduce max %logits axes [1] : tensor<1x9xf32> -> tensor<1xf32>
  return %logits, %y : tensor<1x9xf32>, tensor<1xf32>
}

// A factor could turn the order round.
// CHECK-LABEL: func.func @scaled(
//       CHECK:   prim.contract
func.func @scaled(%x: tensor<1x64xf32>, %factors: tensor<1x9xf32>) -> tensor<1xf32> {
  %w = prim.constant dense<0.1> : tensor<64x9xf32>
  %sums = prim.contract %x [0, 2], %w [2, 1] : tensor<1x64xf32>, tensor<64x9xf32> -> tensor<1x9xf32>
  %logits = prim.binary mul %sums, %factors : tensor<1x9xf32> -> tensor<1x9xf32>
  %y = prim.reduce max %logits axes [1] : tensor<1x9xf32> -> tensor<1xf32>
  return %y : tensor<1xf32>
}

// The other product would keep the whole weights beside the halves.
// CHECK-LABEL: func.func @shared_with_many_rows(
//   CHECK-NOT:   bf16
// CHECK-COUNT-2: prim.contract
func.func @shared_with_many_rows(%x: tensor<1x64xf32>, %many: tensor<3x64xf32>) -> (tensor<1xf32>, tensor<3xf32>) {
  %w = prim.constant dense<0.1> : tensor<64x9xf32>
  %0 = prim.contract %x [0, 2], %w [2, 1] : tensor<1x64xf32>, tensor<64x9xf32> -> tensor<1x9xf32>
  %y = prim.reduce max %0 axes [1] : tensor<1x9xf32> -> tensor<1xf32>
  %1 = prim.contract %many [0, 2], %w [2, 1] : tensor<3x64xf32>, tensor<64x9xf32> -> tensor<3x9xf32>
  %z = prim.reduce max %1 axes [1] : tensor<3x9xf32> -> tensor<3xf32>
  return %y, %z : tensor<1xf32>, tensor<3xf32>
}

// CHECK-LABEL: func.func @sum_of_two(
//   CHECK-NOT:   bf16
// CHECK-COUNT-2: prim.contract
func.func @sum_of_two(%a: tensor<1x64xf32>, %b: tensor<1x64xf32>) -> tensor<1xf32> {
  %w = prim.constant dense<0.1> : tensor<64x9xf32>
  %0 = prim.contract %a [0, 2], %w [2, 1] : tensor<1x64xf32>, tensor<64x9xf32> -> tensor<1x9xf32>
  %1 = prim.contract %b [0, 2], %w [2, 1] : tensor<1x64xf32>, tensor<64x9xf32> -> tensor<1x9xf32>
  %logits = prim.binary add %0, %1 : tensor<1x9xf32> -> tensor<1x9xf32>
  %y = prim.reduce max %logits axes [1] : tensor<1x9xf32> -> tensor<1xf32>
  return %y : tensor<1xf32>
}

// CHECK-LABEL: func.func @huge_weights(
//       CHECK:   prim.contract
func.func @huge_weights(%x: tensor<1x64xf32>) -> tensor<1xf32> {
  %w = prim.constant dense<1.0e30> : tensor<64x9xf32>
  %logits = prim.contract %x [0, 2], %w [2, 1] : tensor<1x64xf32>, tensor<64x9xf32> -> tensor<1x9xf32>
  %y = prim.reduce max %logits axes [1] : tensor<1x9xf32> -> tensor<1xf32>
  return %y : tensor<1xf32>
}
