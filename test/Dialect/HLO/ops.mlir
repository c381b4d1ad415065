// The dialect is stored, so it must read back from text and from bytecode.
// RUN: %opt %s | %opt | FileCheck %s
// RUN: %opt %s --emit-bytecode | %opt | FileCheck %s

// CHECK-LABEL: @attributes
// CHECK: hlo.compare(%arg0, %arg0) {compare_type = "TOTALORDER", comparison_direction = "LT"}
// CHECK: hlo.shape_assertion(%arg1, %{{.*}}) {error_message = "found {0}"}
func.func @attributes(%x: tensor<?xf32>, %holds: tensor<i1>) {
  %less = hlo.compare(%x, %x) {comparison_direction = "LT", compare_type = "TOTALORDER"}
      : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xi1>
  %size = hlo.get_dimension_size(%x) {dimension = 0} : (tensor<?xf32>) -> tensor<i32>
  hlo.shape_assertion(%holds, %size) {error_message = "found {0}"} : (tensor<i1>, tensor<i32>) -> ()
  return
}

// CHECK-LABEL: @regions
// CHECK:      hlo.select_and_scatter(%arg0, %arg1, %arg2) {window_dimensions = array<i64: 3>}
// CHECK:        hlo.return %arg3 : tensor<i1>
// CHECK-NEXT: }, {
// CHECK-NEXT: ^bb0(%{{.*}}: tensor<f32>, %[[NEW:.*]]: tensor<f32>):
// CHECK-NEXT:   hlo.return %[[NEW]]
func.func @regions(%x: tensor<8xf32>, %source: tensor<6xf32>, %init: tensor<f32>, %keeps: tensor<i1>) {
  %y = hlo.select_and_scatter(%x, %source, %init) {window_dimensions = array<i64: 3>}
      : (tensor<8xf32>, tensor<6xf32>, tensor<f32>) -> tensor<8xf32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    hlo.return %keeps : tensor<i1>
  }, {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    hlo.return %b : tensor<f32>
  }
  return
}
