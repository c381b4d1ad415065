// RUN: %opt %s --tfimp-simplify --cse | FileCheck %s
// RUN: %opt %s --canonicalize --cse | FileCheck %s

// The scale stays a vector, although the batch size is unknown.
// CHECK-LABEL: @constants
// CHECK: %[[SCALE:.*]] = prim.constant dense<[4.0{{.*}}, 6.0{{.*}}]> : tensor<2xf32>
// CHECK-NEXT: prim.broadcast %[[SCALE]] axes [1] sizes(%arg0)
// CHECK-NEXT: return
func.func @constants(%n: index) -> tensor<?x2xf32> {
  %a = prim.constant dense<[4.0, 9.0]> : tensor<2xf32>
  %b = prim.constant dense<2.0> : tensor<f32>
  %0 = prim.broadcast %a axes [1] sizes(%n) : tensor<2xf32> -> tensor<?x2xf32>
  %1 = prim.broadcast %b axes [] sizes(%n) : tensor<f32> -> tensor<?x2xf32>
  %2 = prim.unary sqrt %0 : tensor<?x2xf32> -> tensor<?x2xf32>
  %3 = prim.binary mul %2, %1 : tensor<?x2xf32> -> tensor<?x2xf32>
  return %3 : tensor<?x2xf32>
}

// As at run time, rounding to f32 makes a tie of 2^24 + 2^16 + 1.
// CHECK-LABEL: @narrowed_twice
// CHECK: prim.constant dense<16777216> : tensor<i32>
func.func @narrowed_twice() -> tensor<i32> {
  %a = prim.constant dense<16842753> : tensor<i32>
  %0 = prim.convert %a : tensor<i32> -> tensor<bf16>
  %1 = prim.convert %0 : tensor<bf16> -> tensor<i32>
  return %1 : tensor<i32>
}

// CHECK-LABEL: @constant_slices
// CHECK: prim.constant dense<[3, 1]>
// CHECK: prim.slice
func.func @constant_slices() -> (tensor<2xi32>, tensor<2xi32>) {
  %c2 = arith.constant 2 : index
  %back = arith.constant -2 : index
  %a = prim.constant dense<[1, 2, 3]> : tensor<3xi32>
  %0 = prim.slice %a[%c2] [%back] : tensor<3xi32> -> tensor<2xi32>
  %out_of_bounds = prim.slice %a[%c2] [%c2] : tensor<3xi32> -> tensor<2xi32>
  return %0, %out_of_bounds : tensor<2xi32>, tensor<2xi32>
}

// Adding 0.0 is no identity, because of -0.0.
// CHECK-LABEL: @identities
// CHECK: prim.binary add %arg0
// CHECK-COUNT-2: prim.binary mul
// CHECK-NEXT: return
func.func @identities(%x: tensor<4xf32>) -> tensor<4xf32> {
  %zero = prim.constant dense<0.0> : tensor<4xf32>
  %one = prim.constant dense<1.0> : tensor<4xf32>
  %three = prim.constant dense<3.0> : tensor<4xf32>
  %0 = prim.binary mul %one, %x : tensor<4xf32> -> tensor<4xf32>
  %1 = prim.binary sub %0, %zero : tensor<4xf32> -> tensor<4xf32>
  %2 = prim.binary add %1, %zero : tensor<4xf32> -> tensor<4xf32>
  %3 = prim.binary pow %2, %three : tensor<4xf32> -> tensor<4xf32>
  return %3 : tensor<4xf32>
}

// CHECK-LABEL: @sizes
// CHECK-NEXT: return %arg1
func.func @sizes(%x: tensor<f32>, %n: index) -> index {
  %0 = prim.broadcast %x axes [] sizes(%n) : tensor<f32> -> tensor<?x3xf32>
  %1 = prim.transpose %0 [1, 0] : tensor<?x3xf32> -> tensor<3x?xf32>
  %size = prim.dim %1 axis 1 : tensor<3x?xf32>
  %same = arith.cmpi eq, %size, %n : index
  prim.check %same, "sizes differ"
  %2 = prim.from_indices %size : tensor<i32>
  %3 = prim.to_index %2 : tensor<i32>
  return %3 : index
}

// Two unknown sizes may have been exchanged.
// CHECK-LABEL: @reshapes
// CHECK-NEXT: %[[OTHER:.*]] = prim.reshape %arg0 sizes(%arg1, %arg1)
// CHECK-NEXT: return %arg0, %[[OTHER]]
func.func @reshapes(%x: tensor<?x?xf32>, %k: index) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %m = prim.dim %x axis 0 : tensor<?x?xf32>
  %n = prim.dim %x axis 1 : tensor<?x?xf32>
  %0 = prim.reshape %x sizes(%k, %k) : tensor<?x?xf32> -> tensor<?x?xf32>
  %1 = prim.reshape %0 sizes(%m, %n) : tensor<?x?xf32> -> tensor<?x?xf32>
  return %1, %0 : tensor<?x?xf32>, tensor<?x?xf32>
}

// CHECK-LABEL: @broadcasts
// CHECK-NEXT: prim.broadcast %arg0 axes [2] : tensor<3xf32> -> tensor<4x2x3xf32>
// CHECK-NEXT: prim.iota axis 1 : tensor<2x3xi64>
// CHECK-NEXT: return
func.func @broadcasts(%x: tensor<3xf32>) -> (tensor<4x2x3xf32>, tensor<2x3xi64>) {
  %0 = prim.reshape %x : tensor<3xf32> -> tensor<3x1xf32>
  %1 = prim.broadcast %0 axes [0, 1] : tensor<3x1xf32> -> tensor<3x4xf32>
  %2 = prim.broadcast %1 axes [1, 2] : tensor<3x4xf32> -> tensor<2x3x4xf32>
  %3 = prim.transpose %2 [2, 0, 1] : tensor<2x3x4xf32> -> tensor<4x2x3xf32>
  %4 = prim.iota axis 0 : tensor<3xi64>
  %5 = prim.broadcast %4 axes [1] : tensor<3xi64> -> tensor<2x3xi64>
  return %3, %5 : tensor<4x2x3xf32>, tensor<2x3xi64>
}

// A pad that drops elements cannot be merged.
// CHECK-LABEL: @pads
// CHECK: %[[CUT:.*]] = prim.pad %arg0[%c2] {{.*}} -> tensor<4xf32>
// CHECK-NEXT: prim.pad %[[CUT]][%c1]
func.func @pads(%x: tensor<3xf32>, %value: tensor<f32>) -> tensor<9xf32> {
  %c1 = arith.constant 1 : index
  %0 = prim.pad %x[%c1] with %value : tensor<3xf32>, tensor<f32> -> tensor<5xf32>
  %1 = prim.pad %0[%c1] with %value : tensor<5xf32>, tensor<f32> -> tensor<4xf32>
  %2 = prim.pad %1[%c1] with %value : tensor<4xf32>, tensor<f32> -> tensor<9xf32>
  return %2 : tensor<9xf32>
}

// CHECK-LABEL: @attention
// CHECK-NEXT: prim.contract %arg0 [1, 0, 3], %arg1 [3, 1, 2] : {{.*}} -> tensor<5x2x4xf32>
// CHECK-NEXT: return
func.func @attention(%p: tensor<2x5x6xf32>, %v: tensor<6x2x4xf32>) -> tensor<5x2x4xf32> {
  %0 = prim.transpose %v [1, 2, 0] : tensor<6x2x4xf32> -> tensor<2x4x6xf32>
  %1 = prim.contract %p [0, 1, 3], %0 [0, 2, 3]
      : tensor<2x5x6xf32>, tensor<2x4x6xf32> -> tensor<2x5x4xf32>
  %2 = prim.transpose %1 [1, 0, 2] : tensor<2x5x4xf32> -> tensor<5x2x4xf32>
  return %2 : tensor<5x2x4xf32>
}

// CHECK-LABEL: @tensordot
// CHECK-NEXT: prim.contract %arg0 [0, 1, 3], %arg1 [3, 2] : {{.*}} -> tensor<?x?x5xf32>
// CHECK-NEXT: return
func.func @tensordot(%x: tensor<?x?x4xf32>, %w: tensor<4x5xf32>) -> tensor<?x?x5xf32> {
  %m = prim.dim %x axis 0 : tensor<?x?x4xf32>
  %n = prim.dim %x axis 1 : tensor<?x?x4xf32>
  %rows = arith.muli %m, %n : index
  %0 = prim.reshape %x sizes(%rows) : tensor<?x?x4xf32> -> tensor<?x4xf32>
  %1 = prim.contract %0 [0, 2], %w [2, 1] : tensor<?x4xf32>, tensor<4x5xf32> -> tensor<?x5xf32>
  %2 = prim.reshape %1 sizes(%m, %n) : tensor<?x5xf32> -> tensor<?x?x5xf32>
  return %2 : tensor<?x?x5xf32>
}

// CHECK-LABEL: @channels_first
// CHECK-NOT: prim.transpose
// CHECK: prim.broadcast %arg1 axes [2]
// CHECK-NOT: prim.transpose
// CHECK: return
func.func @channels_first(%x: tensor<2x5x3xf32>, %bias: tensor<3xf32>) -> tensor<2x5x3xf32> {
  %zero = prim.constant dense<0.0> : tensor<2x3x5xf32>
  %0 = prim.unary exp %x : tensor<2x5x3xf32> -> tensor<2x5x3xf32>
  %1 = prim.transpose %0 [0, 2, 1] : tensor<2x5x3xf32> -> tensor<2x3x5xf32>
  %2 = prim.broadcast %bias axes [1] : tensor<3xf32> -> tensor<2x3x5xf32>
  %3 = prim.binary add %1, %2 : tensor<2x3x5xf32> -> tensor<2x3x5xf32>
  %4 = prim.binary max %3, %zero : tensor<2x3x5xf32> -> tensor<2x3x5xf32>
  %5 = prim.transpose %x [0, 2, 1] : tensor<2x5x3xf32> -> tensor<2x3x5xf32>
  %6 = prim.binary add %4, %5 : tensor<2x3x5xf32> -> tensor<2x3x5xf32>
  %7 = prim.transpose %6 [0, 2, 1] : tensor<2x3x5xf32> -> tensor<2x5x3xf32>
  return %7 : tensor<2x5x3xf32>
}

// The first bias runs along an axis that the reshape keeps; the second does not.
// CHECK-LABEL: @before_reshape
// CHECK: prim.binary add {{.*}} -> tensor<6x4xf32>
// CHECK: prim.reshape
// CHECK: prim.binary sub {{.*}} -> tensor<2x3x4xf32>
func.func @before_reshape(%x: tensor<6x4xf32>, %a: tensor<4xf32>, %b: tensor<3xf32>)
    -> tensor<2x3x4xf32> {
  %0 = prim.unary exp %x : tensor<6x4xf32> -> tensor<6x4xf32>
  %1 = prim.reshape %0 : tensor<6x4xf32> -> tensor<2x3x4xf32>
  %2 = prim.broadcast %a axes [2] : tensor<4xf32> -> tensor<2x3x4xf32>
  %3 = prim.binary add %1, %2 : tensor<2x3x4xf32> -> tensor<2x3x4xf32>
  %4 = prim.broadcast %b axes [1] : tensor<3xf32> -> tensor<2x3x4xf32>
  %5 = prim.binary sub %3, %4 : tensor<2x3x4xf32> -> tensor<2x3x4xf32>
  return %5 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @last_token(
//  CHECK-SAME:   %[[X:.*]]: tensor<?x9x4xf32>, %[[W:.*]]: tensor<5x4xf32>, %[[BATCH:.*]]: index)
//       CHECK:   %[[ROWS:.*]] = prim.slice %[[X]][%c0, %c8, %c0] {{.*}}%[[BATCH]]{{.*}} -> tensor<?x1x4xf32>
//       CHECK:   %[[LAST:.*]] = prim.contract %[[ROWS]] [0, 1, 3], %[[W]] [2, 3]
//       CHECK:   return %[[LAST]]
func.func @last_token(%x: tensor<?x9x4xf32>, %w: tensor<5x4xf32>, %batch: index) -> tensor<?x1x5xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %all = prim.contract %x [0, 1, 3], %w [2, 3] : tensor<?x9x4xf32>, tensor<5x4xf32> -> tensor<?x9x5xf32>
  %last = prim.slice %all[%c0, %c8, %c0] [%c1, %c1, %c1] sizes(%batch) : tensor<?x9x5xf32> -> tensor<?x1x5xf32>
  return %last : tensor<?x1x5xf32>
}

// CHECK-LABEL: @some_columns(
//       CHECK:   %[[ALL:.*]] = prim.contract %arg0
//       CHECK:   prim.slice %[[ALL]]
func.func @some_columns(%x: tensor<9x4xf32>, %w: tensor<4x5xf32>) -> tensor<1x3xf32> {
  %c1 = arith.constant 1 : index
  %all = prim.contract %x [0, 2], %w [2, 1] : tensor<9x4xf32>, tensor<4x5xf32> -> tensor<9x5xf32>
  %some = prim.slice %all[%c1, %c1] [%c1, %c1] : tensor<9x5xf32> -> tensor<1x3xf32>
  return %some : tensor<1x3xf32>
}

// CHECK-LABEL: @sigmoid(
//  CHECK-NEXT:   %[[Y:.*]] = prim.unary logistic %arg0
//  CHECK-NEXT:   return %[[Y]]
func.func @sigmoid(%x: tensor<4xf32>) -> tensor<4xf32> {
  %one = prim.constant dense<1.0> : tensor<4xf32>
  %0 = prim.unary neg %x : tensor<4xf32> -> tensor<4xf32>
  %1 = prim.unary exp %0 : tensor<4xf32> -> tensor<4xf32>
  %2 = prim.binary add %one, %1 : tensor<4xf32> -> tensor<4xf32>
  %3 = prim.binary div %one, %2 : tensor<4xf32> -> tensor<4xf32>
  return %3 : tensor<4xf32>
}

// CHECK-LABEL: @transposed_rows(
//  CHECK-NEXT:   %[[ROWS:.*]] = prim.transpose %arg0 [1, 0, 2]
//  CHECK-NEXT:   %[[MAX:.*]] = prim.reduce max %[[ROWS]] axes [2]
//  CHECK-NEXT:   return %[[ROWS]], %[[MAX]]
func.func @transposed_rows(%x: tensor<2x3x4xf32>) -> (tensor<3x2x4xf32>, tensor<3x2xf32>) {
  %0 = prim.reduce max %x axes [2] : tensor<2x3x4xf32> -> tensor<2x3xf32>
  %max = prim.transpose %0 [1, 0] : tensor<2x3xf32> -> tensor<3x2xf32>
  %rows = prim.transpose %x [1, 0, 2] : tensor<2x3x4xf32> -> tensor<3x2x4xf32>
  return %rows, %max : tensor<3x2x4xf32>, tensor<3x2xf32>
}

// The rows of the values become those of the result, so neither operand is transposed.
// CHECK-LABEL: @values_on_the_left(
//  CHECK-SAME:   %[[VALUES:.*]]: tensor<2x5x4xf32>, %[[WEIGHTS:.*]]: tensor<2x3x5xf32>)
//  CHECK-NEXT:   %[[Y:.*]] = prim.contract %[[WEIGHTS]] [0, 1, 3], %[[VALUES]] [0, 3, 2]
//  CHECK-NEXT:   return %[[Y]]
func.func @values_on_the_left(%values: tensor<2x5x4xf32>, %weights: tensor<2x3x5xf32>) -> tensor<2x3x4xf32> {
  %0 = prim.contract %values [0, 3, 1], %weights [0, 2, 3] : tensor<2x5x4xf32>, tensor<2x3x5xf32> -> tensor<2x4x3xf32>
  %1 = prim.transpose %0 [0, 2, 1] : tensor<2x4x3xf32> -> tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @larger_than_nothing(
//  CHECK-NEXT:   return %arg0
func.func @larger_than_nothing(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %lowest = prim.constant dense<0xFF800000> : tensor<f32>
  %0 = prim.broadcast %lowest axes [] sizes(%n) : tensor<f32> -> tensor<?xf32>
  %1 = prim.binary max %0, %x : tensor<?xf32> -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @keys_on_the_left(
//  CHECK-SAME:   %[[KEYS:.*]]: tensor<2x5x4xf32>, %[[QUERIES:.*]]: tensor<2x3x4xf32>)
//  CHECK-NEXT:   %[[Y:.*]] = prim.contract %[[QUERIES]] [0, 1, 3], %[[KEYS]] [0, 2, 3]
//  CHECK-NEXT:   return %[[Y]]
func.func @keys_on_the_left(%keys: tensor<2x5x4xf32>, %queries: tensor<2x3x4xf32>) -> tensor<2x3x5xf32> {
  %0 = prim.contract %keys [0, 1, 3], %queries [0, 2, 3] : tensor<2x5x4xf32>, tensor<2x3x4xf32> -> tensor<2x5x3xf32>
  %1 = prim.transpose %0 [0, 2, 1] : tensor<2x5x3xf32> -> tensor<2x3x5xf32>
  return %1 : tensor<2x3x5xf32>
}

// Neither operand is transposed as it is.
// CHECK-LABEL: @plain_product(
//  CHECK-NEXT:   prim.contract %arg0
//  CHECK-NEXT:   prim.transpose
func.func @plain_product(%a: tensor<2x5x4xf32>, %b: tensor<2x4x3xf32>) -> tensor<2x3x5xf32> {
  %0 = prim.contract %a [0, 1, 3], %b [0, 3, 2] : tensor<2x5x4xf32>, tensor<2x4x3xf32> -> tensor<2x5x3xf32>
  %1 = prim.transpose %0 [0, 2, 1] : tensor<2x5x3xf32> -> tensor<2x3x5xf32>
  return %1 : tensor<2x3x5xf32>
}

// CHECK-LABEL: @narrow_softmax(
//  CHECK-NEXT:   prim.convert %arg0 : tensor<4xbf16> -> tensor<4xf32>
//   CHECK-NOT:   bf16
//       CHECK:   %[[Y:.*]] = prim.binary div
//  CHECK-NEXT:   prim.convert %[[Y]] : tensor<4xf32> -> tensor<4xbf16>
func.func @narrow_softmax(%x: tensor<4xbf16>) -> tensor<4xbf16> {
  %0 = prim.reduce max %x axes [0] : tensor<4xbf16> -> tensor<bf16>
  %1 = prim.broadcast %0 axes [] : tensor<bf16> -> tensor<4xbf16>
  %2 = prim.binary sub %x, %1 : tensor<4xbf16> -> tensor<4xbf16>
  %3 = prim.unary exp %2 : tensor<4xbf16> -> tensor<4xbf16>
  %4 = prim.reduce add %3 axes [0] : tensor<4xbf16> -> tensor<bf16>
  %5 = prim.broadcast %4 axes [] : tensor<bf16> -> tensor<4xbf16>
  %6 = prim.binary div %3, %5 : tensor<4xbf16> -> tensor<4xbf16>
  return %6 : tensor<4xbf16>
}
