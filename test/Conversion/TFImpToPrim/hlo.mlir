// RUN: %opt %s --split-input-file --tfimp-to-prim --canonicalize | FileCheck %s

// Sizes that pass through tensors stay symbols, so nothing is left to check.
// CHECK-LABEL: @polymorphic
// CHECK:      %[[ROWS:.*]] = prim.dim %arg0 axis 0
// CHECK-NOT:  prim.from_indices
// CHECK:      %[[BIAS:.*]] = prim.broadcast %arg1 axes [1] sizes(%[[ROWS]])
// CHECK-NEXT: prim.binary add %arg0, %[[BIAS]]
func.func @polymorphic(%x: tensor<?x3xf32>, %bias: tensor<3xf32>) -> tensor<?x3xf32> {
  %size = hlo.get_dimension_size(%x) {dimension = 0} : (tensor<?x3xf32>) -> tensor<i32>
  %rows = hlo.reshape(%size) : (tensor<i32>) -> tensor<1xi32>
  %columns = tfimp.Const dense<3> : tensor<1xi32>
  %shape = hlo.concatenate(%rows, %columns) {dimension = 0} : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %wide = hlo.dynamic_broadcast_in_dim(%bias, %shape) {broadcast_dimensions = array<i64: 1>}
      : (tensor<3xf32>, tensor<2xi32>) -> tensor<?x3xf32>
  %y = hlo.add(%x, %wide) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// -----

// CHECK-LABEL: @sum
// CHECK-NEXT: %[[SUM:.*]] = prim.reduce add %arg0 axes [0]
// CHECK-NEXT: return %[[SUM]]
func.func @sum(%x: tensor<8xf32>) -> tensor<f32> {
  %zero = tfimp.Const dense<0.0> : tensor<f32>
  %y = hlo.reduce(%x, %zero) {dimensions = array<i64: 0>} : (tensor<8xf32>, tensor<f32>) -> tensor<f32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = hlo.add(%b, %a) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    hlo.return %c : tensor<f32>
  }
  return %y : tensor<f32>
}

// -----

// Any other function halves the elements in each round.
// CHECK-LABEL: @tree
// CHECK-NOT: prim.reduce
// CHECK:     prim.binary xor {{.*}} -> tensor<4xi32>
// CHECK:     prim.binary xor {{.*}} -> tensor<2xi32>
func.func @tree(%x: tensor<7xi32>, %init: tensor<i32>) -> tensor<i32> {
  %y = hlo.reduce(%x, %init) {dimensions = array<i64: 0>} : (tensor<7xi32>, tensor<i32>) -> tensor<i32> {
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = hlo.xor(%a, %b) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    hlo.return %c : tensor<i32>
  }
  return %y : tensor<i32>
}

// -----

// CHECK-LABEL: @argmax
// CHECK: prim.reduce max %arg0
// CHECK: prim.reduce min
func.func @argmax(%x: tensor<8xf32>, %i: tensor<8xi32>, %x0: tensor<f32>, %i0: tensor<i32>) -> tensor<i32> {
  %y:2 = hlo.reduce(%x, %i, %x0, %i0) {dimensions = array<i64: 0>}
      : (tensor<8xf32>, tensor<8xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>) {
  ^bb0(%a: tensor<f32>, %j: tensor<i32>, %b: tensor<f32>, %k: tensor<i32>):
    %larger = hlo.compare(%a, %b) {comparison_direction = "GT"} : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %nan = hlo.compare(%a, %a) {comparison_direction = "NE"} : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %wins = hlo.or(%larger, %nan) : (tensor<i1>, tensor<i1>) -> tensor<i1>
    %equal = hlo.compare(%a, %b) {comparison_direction = "EQ"} : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %earlier = hlo.compare(%j, %k) {comparison_direction = "LT"} : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %tie = hlo.and(%equal, %earlier) : (tensor<i1>, tensor<i1>) -> tensor<i1>
    %stays = hlo.or(%wins, %tie) : (tensor<i1>, tensor<i1>) -> tensor<i1>
    %value = hlo.select(%wins, %a, %b) : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
    %index = hlo.select(%stays, %j, %k) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    hlo.return %value, %index : tensor<f32>, tensor<i32>
  }
  return %y#1 : tensor<i32>
}

// -----

// A window over all the earlier elements is a scan.
// CHECK-LABEL: @windows
// CHECK: prim.scan add %arg0 axis 0
// CHECK: prim.window add
func.func @windows(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %zero = tfimp.Const dense<0.0> : tensor<f32>
  %all = hlo.reduce_window(%x, %zero) {window_dimensions = array<i64: 8>, padding = array<i64: 7, 0>}
      : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = hlo.add(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    hlo.return %c : tensor<f32>
  }
  %some = hlo.reduce_window(%x, %zero) {window_dimensions = array<i64: 7>, padding = array<i64: 6, 0>}
      : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = hlo.add(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    hlo.return %c : tensor<f32>
  }
  return %all, %some : tensor<8xf32>, tensor<8xf32>
}

// -----

// CHECK-LABEL: @max_pooling
// CHECK:      %[[Y:.*]] = prim.window max %arg0 {{.*}}keeps_nan
// CHECK-NEXT: return %[[Y]]
func.func @max_pooling(%x: tensor<8xf32>) -> tensor<7xf32> {
  %lowest = tfimp.Const dense<0xFF800000> : tensor<f32>
  %y = hlo.reduce_window(%x, %lowest) {window_dimensions = array<i64: 2>}
      : (tensor<8xf32>, tensor<f32>) -> tensor<7xf32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = hlo.maximum(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    hlo.return %c : tensor<f32>
  }
  return %y : tensor<7xf32>
}

// -----

// The zeros between the pixels are never made: one tap gives both phases.
// CHECK-LABEL: @transposed_convolution
// CHECK: prim.convolution %arg0, {{.*}} : tensor<1x9x3xf32>, tensor<1x3x16xf32> -> tensor<1x9x16xf32>
func.func @transposed_convolution(%x: tensor<1x9x3xf32>, %w: tensor<2x3x8xf32>) -> tensor<1x18x8xf32> {
  %y = hlo.convolution(%x, %w) {lhs_dilation = array<i64: 2>, padding = array<i64: 1, 1>,
      input_batch_dimension = 0, input_spatial_dimensions = array<i64: 1>, input_feature_dimension = 2,
      kernel_spatial_dimensions = array<i64: 0>, kernel_input_feature_dimension = 1,
      kernel_output_feature_dimension = 2,
      output_batch_dimension = 0, output_spatial_dimensions = array<i64: 1>, output_feature_dimension = 2}
      : (tensor<1x9x3xf32>, tensor<2x3x8xf32>) -> tensor<1x18x8xf32>
  return %y : tensor<1x18x8xf32>
}

// -----

// A comparator that compares a key of each element needs no merging.
// CHECK-LABEL: @sort_by_key
// CHECK-NOT: scf.while
// CHECK:     prim.call "tfimpFindHighest"
func.func @sort_by_key(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = hlo.sort(%x) {dimension = 0} : (tensor<8xf32>) -> tensor<8xf32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %first = hlo.abs(%a) : (tensor<f32>) -> tensor<f32>
    %second = hlo.abs(%b) : (tensor<f32>) -> tensor<f32>
    %less = hlo.compare(%first, %second) {comparison_direction = "LT", compare_type = "TOTALORDER"}
        : (tensor<f32>, tensor<f32>) -> tensor<i1>
    hlo.return %less : tensor<i1>
  }
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @sort_by_merging
// CHECK-NOT: prim.call
// CHECK:     scf.while
func.func @sort_by_merging(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = hlo.sort(%x) {dimension = 0} : (tensor<8xf32>) -> tensor<8xf32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %first = hlo.abs(%a) : (tensor<f32>) -> tensor<f32>
    %less = hlo.compare(%first, %b) {comparison_direction = "LT"} : (tensor<f32>, tensor<f32>) -> tensor<i1>
    hlo.return %less : tensor<i1>
  }
  return %y : tensor<8xf32>
}

// -----

// CHECK-LABEL: @scatters
// CHECK-NOT: scf.for
// CHECK:     prim.scatter add
// CHECK:     scf.for
// CHECK:       prim.binary sub
// CHECK:       prim.scatter last
func.func @scatters(%x: tensor<8xf32>, %i: tensor<5xi32>, %u: tensor<5xf32>) -> tensor<8xf32> {
  %y = hlo.scatter(%x, %i, %u) {update_window_dims = array<i64>, inserted_window_dims = array<i64: 0>,
                                scatter_dims_to_operand_dims = array<i64: 0>, index_vector_dim = 1}
      : (tensor<8xf32>, tensor<5xi32>, tensor<5xf32>) -> tensor<8xf32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = hlo.add(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    hlo.return %c : tensor<f32>
  }
  %z = hlo.scatter(%y, %i, %u) {update_window_dims = array<i64>, inserted_window_dims = array<i64: 0>,
                                scatter_dims_to_operand_dims = array<i64: 0>, index_vector_dim = 1}
      : (tensor<8xf32>, tensor<5xi32>, tensor<5xf32>) -> tensor<8xf32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = hlo.subtract(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    hlo.return %c : tensor<f32>
  }
  return %z : tensor<8xf32>
}

// -----

// An unknown call does no harm in a branch that is not taken.
// CHECK-LABEL: @other_platform
// CHECK-NEXT: return %arg0
func.func @other_platform(%x: tensor<3xf32>) -> tensor<3xf32> {
  %platform = tfimp.Const dense<0> : tensor<i32>
  %y = tfimp.Case(%platform) : (tensor<i32>) -> tensor<3xf32> {
    tfimp.Yield %x : tensor<3xf32>
  }, {
    %z = hlo.custom_call(%x) {call_target_name = "cu_kernel"} : (tensor<3xf32>) -> tensor<3xf32>
    tfimp.Yield %z : tensor<3xf32>
  }
  return %y : tensor<3xf32>
}
