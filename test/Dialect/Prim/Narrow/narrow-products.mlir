// RUN: %opt %s --tfimp-narrow-products | FileCheck %s
// RUN: %opt %s --tfimp-narrow-products=signed-inputs | FileCheck %s --check-prefix=SIGNED

// CHECK-LABEL: func.func @halves(
//  CHECK-NEXT:   prim.contract %arg0 [0, 2], %arg1 [2, 1] : tensor<3x2xbf16>, tensor<2x5xbf16> -> tensor<3x5xf32>
func.func @halves(%a: tensor<3x2xbf16>, %b: tensor<2x5xbf16>) -> tensor<3x5xf32> {
  %lhs = prim.convert %a : tensor<3x2xbf16> -> tensor<3x2xf32>
  %rhs = prim.convert %b : tensor<2x5xbf16> -> tensor<2x5xf32>
  %y = prim.contract %lhs [0, 2], %rhs [2, 1] : tensor<3x2xf32>, tensor<2x5xf32> -> tensor<3x5xf32>
  return %y : tensor<3x5xf32>
}

// Signed bytes become unsigned before they are padded. The sums then have 128
// times each column's weights too much.
// CHECK-LABEL: func.func @signs(
//       CHECK:   prim.binary xor {{.*}} -> tensor<2x2xui8>
//       CHECK:   %[[PADDING:.*]] = prim.constant dense<128> : tensor<ui8>
//       CHECK:   prim.pad {{.*}} with %[[PADDING]]
//       CHECK:   prim.contract {{.*}} tensor<3x2xui8>, tensor<2x2xi8>
//       CHECK:   prim.constant dense<[-512, 256]>
// SIGNED-LABEL: func.func @signs(
//   SIGNED-NOT:   xor
//       SIGNED:   %[[Y:.*]] = prim.contract {{.*}} tensor<3x2xi8>, tensor<2x2xi8>
//  SIGNED-NEXT:   return %[[Y]]
func.func @signs(%a: tensor<2x2xi8>) -> tensor<3x2xi32> {
  %c0 = arith.constant 0 : index
  %zero = prim.constant dense<0> : tensor<i32>
  %w = prim.constant dense<[[1, 2], [3, -4]]> : tensor<2x2xi32>
  %0 = prim.convert %a : tensor<2x2xi8> -> tensor<2x2xi32>
  %1 = prim.pad %0[%c0, %c0] with %zero : tensor<2x2xi32>, tensor<i32> -> tensor<3x2xi32>
  %2 = prim.contract %1 [0, 2], %w [2, 1] : tensor<3x2xi32>, tensor<2x2xi32> -> tensor<3x2xi32>
  return %2 : tensor<3x2xi32>
}

// CHECK-LABEL: func.func @not_bytes(
//       CHECK:   prim.contract {{.*}} tensor<3x2xi32>, tensor<2x2xi32>
func.func @not_bytes(%a: tensor<3x2xi8>) -> tensor<3x2xi32> {
  %w = prim.constant dense<[[1, 2], [3, 128]]> : tensor<2x2xi32>
  %0 = prim.convert %a : tensor<3x2xi8> -> tensor<3x2xi32>
  %1 = prim.contract %0 [0, 2], %w [2, 1] : tensor<3x2xi32>, tensor<2x2xi32> -> tensor<3x2xi32>
  return %1 : tensor<3x2xi32>
}

// CHECK-LABEL: func.func @offsets_join(
//       CHECK:   %[[BOTH:.*]] = prim.constant dense<[-9, -18]>
//  CHECK-NEXT:   %[[Y:.*]] = prim.binary add %arg0, %[[BOTH]]
//  CHECK-NEXT:   return %[[Y]]
func.func @offsets_join(%sums: tensor<2xi32>) -> tensor<2xi32> {
  %correction = prim.constant dense<[10, 20]> : tensor<2xi32>
  %bias = prim.constant dense<[1, 2]> : tensor<2xi32>
  %centred = prim.binary sub %sums, %correction : tensor<2xi32> -> tensor<2xi32>
  %y = prim.binary add %centred, %bias : tensor<2xi32> -> tensor<2xi32>
  return %y : tensor<2xi32>
}
