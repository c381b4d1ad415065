// RUN: %opt %s --split-input-file --verify-diagnostics

func.func @element_types(%x: tensor<2xf32>, %y: tensor<2xi32>) {
  // expected-error @below {{lhs, rhs, result have one element type}}
  %z = hlo.add(%x, %y) : (tensor<2xf32>, tensor<2xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @kind_of_number(%x: tensor<2xi32>) {
  // expected-error @below {{operand #0 must be tensor of floats}}
  %y = hlo.floor(%x) : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

func.func @shape_from_type(%x: tensor<6xf32>) {
  // expected-error @below {{must be tensor of a static shape}}
  %y = hlo.reshape(%x) : (tensor<6xf32>) -> tensor<?x2xf32>
  return
}

// -----

func.func @no_initial_value(%x: tensor<6xf32>) {
  // expected-error @below {{two operands for each result}}
  %y = hlo.reduce(%x) {dimensions = array<i64: 0>} : (tensor<6xf32>) -> tensor<f32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    hlo.return %a : tensor<f32>
  }
  return
}
