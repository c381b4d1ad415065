// The tables of test/python/tflite check the numbers. This checks which formula is chosen.
// RUN: %opt %s --tfimp-to-prim --cse | FileCheck %s

!x = !quant.uniform<i8:f32, 0.03:-3>
!y = !quant.uniform<i8:f32, 0.0171357:9>
!gate = !quant.uniform<i8:f32, 0.00390625:-128>
!shorts = !quant.uniform<i16:f32, 0.001>

// CHECK-LABEL: func.func @swish_is_one_table(
//   CHECK-NOT:   prim.binary
//       CHECK:   %[[Y:.*]] = prim.gather {{.*}}tensor<256xi8>
//  CHECK-NEXT:   return %[[Y]]
func.func @swish_is_one_table(%bytes: tensor<9xi8>) -> tensor<*xi8> {
  %x = tfl.storage_cast(%bytes) : (tensor<9xi8>) -> tensor<*x!x>
  %gate = tfl.logistic(%x) : (tensor<*x!x>) -> tensor<*x!gate>
  %y = tfl.mul(%x, %gate) : (tensor<*x!x>, tensor<*x!gate>) -> tensor<*x!y>
  %result = tfl.storage_cast(%y) : (tensor<*x!y>) -> tensor<*xi8>
  return %result : tensor<*xi8>
}

// CHECK-LABEL: func.func @a_large_sum_rounds_once(
//   CHECK-NOT:   mulhi
//       CHECK:   prim.binary shr
//   CHECK-NOT:   prim.binary shr
func.func @a_large_sum_rounds_once(%a: tensor<9000xi8>, %b: tensor<9000xi8>) -> tensor<*xi8> {
  %x = tfl.storage_cast(%a) : (tensor<9000xi8>) -> tensor<*x!x>
  %y = tfl.storage_cast(%b) : (tensor<9000xi8>) -> tensor<*x!y>
  %sum = tfl.add(%x, %y) : (tensor<*x!x>, tensor<*x!y>) -> tensor<*x!x>
  %result = tfl.storage_cast(%sum) : (tensor<*x!x>) -> tensor<*xi8>
  return %result : tensor<*xi8>
}

// CHECK-LABEL: func.func @a_small_sum_is_not_searched(
// CHECK-COUNT-2: prim.binary mulhi
func.func @a_small_sum_is_not_searched(%a: tensor<9xi8>, %b: tensor<9xi8>) -> tensor<*xi8> {
  %x = tfl.storage_cast(%a) : (tensor<9xi8>) -> tensor<*x!x>
  %y = tfl.storage_cast(%b) : (tensor<9xi8>) -> tensor<*x!y>
  %sum = tfl.add(%x, %y) : (tensor<*x!x>, tensor<*x!y>) -> tensor<*x!x>
  %result = tfl.storage_cast(%sum) : (tensor<*x!x>) -> tensor<*xi8>
  return %result : tensor<*xi8>
}

// CHECK-LABEL: func.func @dense_bytes_need_no_floats(
//   CHECK-NOT:   f64
//       CHECK:   prim.binary mulhi
//   CHECK-NOT:   f64
func.func @dense_bytes_need_no_floats(%a: tensor<2x9xi8>, %b: tensor<4x9xi8>) -> tensor<*xi8> {
  %x = tfl.storage_cast(%a) : (tensor<2x9xi8>) -> tensor<*x!x>
  %w = tfl.storage_cast(%b) : (tensor<4x9xi8>) -> tensor<*x!gate>
  %y = tfl.fully_connected(%x, %w) : (tensor<*x!x>, tensor<*x!gate>) -> tensor<*x!y>
  %result = tfl.storage_cast(%y) : (tensor<*x!y>) -> tensor<*xi8>
  return %result : tensor<*xi8>
}

// CHECK-LABEL: func.func @shorts_are_multiplied_as_bytes(
// CHECK-COUNT-2: prim.contract {{.*}} -> tensor<2x4xi32>
//   CHECK-NOT:   f64
//       CHECK:   prim.convert {{.*}} -> tensor<2x4xi64>
//   CHECK-NOT:   f64
//       CHECK:   return
func.func @shorts_are_multiplied_as_bytes(%a: tensor<2x9xi16>, %b: tensor<4x9xi8>) -> tensor<*xi16> {
  %x = tfl.storage_cast(%a) : (tensor<2x9xi16>) -> tensor<*x!shorts>
  %w = tfl.storage_cast(%b) : (tensor<4x9xi8>) -> tensor<*x!x>
  %y = tfl.fully_connected(%x, %w) : (tensor<*x!shorts>, tensor<*x!x>) -> tensor<*x!shorts>
  %result = tfl.storage_cast(%y) : (tensor<*x!shorts>) -> tensor<*xi16>
  return %result : tensor<*xi16>
}
