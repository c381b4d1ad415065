// The shapes of hlo ops are checked as they are expanded.
// RUN: %opt %s --split-input-file --verify-diagnostics --tfimp-to-prim

func.func @no_broadcasting(%x0: tensor<3xf32>, %x1: tensor<1xf32>) {
  // expected-error @below {{an operand has the shape [1], but must have [3]}}
  %y = hlo.add(%x0, %x1) : (tensor<3xf32>, tensor<1xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @declared_type(%x0: tensor<3xf32>) {
  // expected-error @below {{gives float32, but is declared to give int32}}
  %y = hlo.abs(%x0) : (tensor<3xf32>) -> tensor<3xi32>
  return
}

// -----

func.func @declared_shape(%x0: tensor<3xf32>) {
  // expected-error @below {{gives the shape [3], but is declared as tensor<4xf32>}}
  %y = hlo.negate(%x0) : (tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @repeated_axis(%x0: tensor<3x3xf32>) {
  // expected-error @below {{must be distinct axes of a tensor of rank 2, but are [1, 1]}}
  %y = hlo.broadcast_in_dim(%x0) {broadcast_dimensions = array<i64: 1, 1>}
      : (tensor<3x3xf32>) -> tensor<3x3xf32>
  return
}

// -----

func.func @slice_outside(%x0: tensor<3xf32>) {
  // expected-error @below {{the slice from [2] to [4] is not within the shape [3]}}
  %y = hlo.slice(%x0) {start_indices = array<i64: 2>, limit_indices = array<i64: 4>,
      strides = array<i64: 1>}
      : (tensor<3xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @too_few_starts(%x0: tensor<3x3xf32>, %x1: tensor<i32>) {
  // expected-error @below {{the start has 1 indices, but the input has rank 2}}
  %y = hlo.dynamic_slice(%x0, %x1) {slice_sizes = array<i64: 1, 1>}
      : (tensor<3x3xf32>, tensor<i32>) -> tensor<1x1xf32>
  return
}

// -----

func.func @gather_axis(%x0: tensor<9x3xf32>, %x1: tensor<2x1xi32>) {
  // expected-error @below {{the indexed and the batch axes must be distinct axes}}
  %y = hlo.gather(%x0, %x1) {offset_dims = array<i64: 1>, collapsed_slice_dims = array<i64: 0>,
      start_index_map = array<i64: 2>, index_vector_dim = 1, slice_sizes = array<i64: 1, 3>}
      : (tensor<9x3xf32>, tensor<2x1xi32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @gather_size(%x0: tensor<9x3xf32>, %x1: tensor<2x1xi32>) {
  // expected-error @below {{a slice of the shape [1, 4] does not fit in the shape [9, 3]}}
  %y = hlo.gather(%x0, %x1) {offset_dims = array<i64: 1>, collapsed_slice_dims = array<i64: 0>,
      start_index_map = array<i64: 0>, index_vector_dim = 1, slice_sizes = array<i64: 1, 4>}
      : (tensor<9x3xf32>, tensor<2x1xi32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @convolution_axes(%x0: tensor<1x9x3xf32>, %x1: tensor<2x3x8xf32>) {
  // expected-error @below {{must name each of 3 axes once, but name [0, 7, 2]}}
  %y = hlo.convolution(%x0, %x1) {input_batch_dimension = 0, input_spatial_dimensions = array<i64: 7>,
      input_feature_dimension = 2, kernel_spatial_dimensions = array<i64: 0>,
      kernel_input_feature_dimension = 1, kernel_output_feature_dimension = 2,
      output_batch_dimension = 0, output_spatial_dimensions = array<i64: 1>,
      output_feature_dimension = 2, window_strides = array<i64: 1>}
      : (tensor<1x9x3xf32>, tensor<2x3x8xf32>) -> tensor<1x8x8xf32>
  return
}

// -----

func.func @convolution_stride(%x0: tensor<1x9x3xf32>, %x1: tensor<2x3x8xf32>) {
  // expected-error @below {{must each be 1 positive int32, but one list is [0]}}
  %y = hlo.convolution(%x0, %x1) {input_batch_dimension = 0, input_spatial_dimensions = array<i64: 1>,
      input_feature_dimension = 2, kernel_spatial_dimensions = array<i64: 0>,
      kernel_input_feature_dimension = 1, kernel_output_feature_dimension = 2,
      output_batch_dimension = 0, output_spatial_dimensions = array<i64: 1>,
      output_feature_dimension = 2, window_strides = array<i64: 0>}
      : (tensor<1x9x3xf32>, tensor<2x3x8xf32>) -> tensor<1x8x8xf32>
  return
}

// -----

func.func @body_signature(%x0: tensor<3xf32>, %x1: tensor<f32>) {
  // expected-error @below {{its function must take 2 scalars and give 1}}
  %y = hlo.reduce(%x0, %x1) {dimensions = array<i64: 0>}
      : (tensor<3xf32>, tensor<f32>) -> tensor<f32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    hlo.return %a, %b : tensor<f32>, tensor<f32>
  }
  return
}

// -----

func.func @body_rank(%x0: tensor<3xf32>, %x1: tensor<f32>) {
  // expected-error @below {{its function must give scalars}}
  %y = hlo.reduce(%x0, %x1) {dimensions = array<i64: 0>}
      : (tensor<3xf32>, tensor<f32>) -> tensor<f32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    hlo.return %x0 : tensor<3xf32>
  }
  return
}

// -----

func.func @fourier_length(%x0: tensor<8xf32>) {
  // expected-error @below {{the input has the shape [8], but must have [9]}}
  %y = hlo.fft(%x0) {fft_type = "RFFT", fft_length = array<i64: 9>}
      : (tensor<8xf32>) -> tensor<5xcomplex<f32>>
  return
}

// -----

func.func @not_a_matrix(%x0: tensor<3xf32>) {
  // expected-error @below {{has no axis -2}}
  %y = hlo.cholesky(%x0) {lower = true}
      : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @no_fourier_axes(%x: tensor<8xf32>) {
  // expected-error @below {{the lengths [] do not suit the shape [8]}}
  %y = hlo.fft(%x) {fft_type = "RFFT", fft_length = array<i64>} : (tensor<8xf32>) -> tensor<5xcomplex<f32>>
  return
}

// -----

func.func @top_of_a_scalar(%x: tensor<f32>, %k: tensor<i32>) {
  // expected-error @below {{has no axis -1}}
  %y:2 = hlo.top_k(%x, %k) : (tensor<f32>, tensor<i32>) -> (tensor<1xf32>, tensor<1xi32>)
  return
}
