// RUN: %opt %s --tfimp-flatten-attention | FileCheck %s

!image = tensor<2x3x8xf32>
!scores = tensor<2x3x2x3xf32>
!rows = tensor<2x3xf32>

// The mask is merged before it is spread over the queries.
// CHECK-LABEL: func.func @quotient(
//       CHECK:   prim.contract {{.*}} [0, 2], {{.*}} [1, 2] : tensor<6x8xf32>, tensor<6x8xf32> -> tensor<6x6xf32>
//       CHECK:   prim.reshape {{.*}} -> tensor<1x6xf32>
//       CHECK:   prim.reduce max {{.*}} axes [1]
//       CHECK:   prim.binary div
//       CHECK:   %[[Y:.*]] = prim.contract {{.*}} [0, 2], {{.*}} [2, 1] : tensor<6x6xf32>, tensor<6x8xf32>
//  CHECK-NEXT:   prim.reshape %[[Y]] : tensor<6x8xf32> -> tensor<2x3x8xf32>
//  CHECK-NEXT:   return
func.func @quotient(%x: !image, %mask: !rows) -> !image {
  %scores = prim.contract %x [0, 1, 4], %x [2, 3, 4] : !image, !image -> !scores
  %bias = prim.broadcast %mask axes [2, 3] : !rows -> !scores
  %logits = prim.binary add %scores, %bias : !scores -> !scores
  %max = prim.reduce max %logits axes [2, 3] : !scores -> !rows
  %maxima = prim.broadcast %max axes [0, 1] : !rows -> !scores
  %shifted = prim.binary sub %logits, %maxima : !scores -> !scores
  %powers = prim.unary exp %shifted : !scores -> !scores
  %sum = prim.reduce add %powers axes [2, 3] : !scores -> !rows
  %sums = prim.broadcast %sum axes [0, 1] : !rows -> !scores
  %weights = prim.binary div %powers, %sums : !scores -> !scores
  %y = prim.contract %weights [0, 1, 3, 4], %x [3, 4, 2] : !scores, !image -> !image
  return %y : !image
}

// CHECK-LABEL: func.func @logsumexp(
//       CHECK:   %[[MAX:.*]] = prim.reduce max {{.*}} : tensor<6x6xf32>
//       CHECK:   %[[SUM:.*]] = prim.reduce add
//  CHECK-NEXT:   %[[LOG:.*]] = prim.unary log %[[SUM]]
//  CHECK-NEXT:   %[[TOTAL:.*]] = prim.binary add %[[LOG]], %[[MAX]]
//  CHECK-NEXT:   %[[POWER:.*]] = prim.binary sub %[[MAX]], %[[TOTAL]]
//  CHECK-NEXT:   prim.unary exp %[[POWER]] : tensor<6xf32>
func.func @logsumexp(%x: !image) -> !image {
  %zero = prim.constant dense<0.0> : !rows
  %infinity = prim.constant dense<0x7F800000> : !rows
  %scores = prim.contract %x [0, 1, 4], %x [2, 3, 4] : !image, !image -> !scores
  %max = prim.reduce max %scores axes [2, 3] : !scores -> !rows
  %size = prim.unary abs %max : !rows -> !rows
  %finite = prim.compare lt %size, %infinity : !rows -> tensor<2x3xi1>
  %shift = prim.select %finite, %max, %zero : tensor<2x3xi1> -> !rows
  %shifts = prim.broadcast %shift axes [0, 1] : !rows -> !scores
  %shifted = prim.binary sub %scores, %shifts : !scores -> !scores
  %powers = prim.unary exp %shifted : !scores -> !scores
  %sum = prim.reduce add %powers axes [2, 3] : !scores -> !rows
  %log = prim.unary log %sum : !rows -> !rows
  %total = prim.binary add %log, %shift : !rows -> !rows
  %totals = prim.broadcast %total axes [0, 1] : !rows -> !scores
  %exponents = prim.binary sub %scores, %totals : !scores -> !scores
  %weights = prim.unary exp %exponents : !scores -> !scores
  %y = prim.contract %weights [0, 1, 3, 4], %x [3, 4, 2] : !scores, !image -> !image
  return %y : !image
}

// Each query's sum divides the scores of a key, so this is not a softmax.
// CHECK-LABEL: func.func @other_axes(
//   CHECK-NOT:   tensor<6x6xf32>
func.func @other_axes(%x: !image) -> !image {
  %scores = prim.contract %x [0, 1, 4], %x [2, 3, 4] : !image, !image -> !scores
  %max = prim.reduce max %scores axes [2, 3] : !scores -> !rows
  %maxima = prim.broadcast %max axes [0, 1] : !rows -> !scores
  %shifted = prim.binary sub %scores, %maxima : !scores -> !scores
  %powers = prim.unary exp %shifted : !scores -> !scores
  %sum = prim.reduce add %powers axes [2, 3] : !scores -> !rows
  %sums = prim.broadcast %sum axes [2, 3] : !rows -> !scores
  %weights = prim.binary div %powers, %sums : !scores -> !scores
  %y = prim.contract %weights [0, 1, 3, 4], %x [3, 4, 2] : !scores, !image -> !image
  return %y : !image
}

// CHECK-LABEL: func.func @sums_are_returned(
//   CHECK-NOT:   tensor<6x6xf32>
func.func @sums_are_returned(%x: !image) -> (!image, !rows) {
  %scores = prim.contract %x [0, 1, 4], %x [2, 3, 4] : !image, !image -> !scores
  %max = prim.reduce max %scores axes [2, 3] : !scores -> !rows
  %maxima = prim.broadcast %max axes [0, 1] : !rows -> !scores
  %shifted = prim.binary sub %scores, %maxima : !scores -> !scores
  %powers = prim.unary exp %shifted : !scores -> !scores
  %sum = prim.reduce add %powers axes [2, 3] : !scores -> !rows
  %sums = prim.broadcast %sum axes [0, 1] : !rows -> !scores
  %weights = prim.binary div %powers, %sums : !scores -> !scores
  %y = prim.contract %weights [0, 1, 3, 4], %x [3, 4, 2] : !scores, !image -> !image
  return %y, %sum : !image, !rows
}
