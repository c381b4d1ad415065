// RUN: %opt %s --split-input-file --verify-diagnostics

!bytes = !quant.uniform<i8:f32, 0.5>
func.func @cast(%x: tensor<2xui8>) {
  // expected-error @+1 {{both have one storage type}}
  %y = tfl.storage_cast(%x) : (tensor<2xui8>) -> tensor<2x!bytes>
  return
}

// -----

!bytes = !quant.uniform<i8:f32, 0.5>
func.func @mixed(%x: tensor<2x!bytes>, %y: tensor<2xi8>) {
  // expected-error @+1 {{lhs, rhs, output have one type, apart from their scales}}
  %z = tfl.add(%x, %y) : (tensor<2x!bytes>, tensor<2xi8>) -> tensor<2x!bytes>
  return
}

// -----

!channels = !quant.uniform<i8:f32:0, {0.5, 0.25}>
func.func @scales(%x: tensor<2x!channels>) {
  // expected-error @+1 {{must be tensor of quantised int8, uint8, int16 with one scale}}
  %y = tfl.tanh(%x) : (tensor<2x!channels>) -> tensor<2x!channels>
  return
}

// -----

func.func @activation(%x: tensor<2xf32>) {
  // expected-error @+1 {{one of NONE, RELU, RELU_N1_TO_1, RELU6}}
  %y = tfl.mul(%x, %x) {activation = "TANH"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}
