// RUN: %opt %s --tfimp-simplify --split-input-file --verify-diagnostics | FileCheck %s

// A call whose results are unused stays only if it can fail or uses state.
// CHECK-LABEL: @unused
// CHECK-NEXT: prim.call "tfimpParseNumbers"
// CHECK-NEXT: prim.call "tfimpHasState"
// CHECK-NEXT: return
func.func @unused(%texts: tensor<4xi64>, %name: tensor<2xi8>) {
  %0 = prim.call "tfimpFingerprint"(%texts) : (tensor<4xi64>) -> tensor<4xui64>
  %1 = prim.call "tfimpParseNumbers"(%texts) : (tensor<4xi64>) -> tensor<4xf32>
  %2 = prim.call "tfimpHasState"(%name) : (tensor<2xi8>) -> tensor<i1>
  return
}

// -----

func.func @unknown() {
  // expected-error @+1 {{names 'tfimpSort', which is no runtime function}}
  prim.call "tfimpSort"() : () -> ()
  return
}

// -----

func.func @operands(%x: tensor<f32>) {
  // expected-error @+1 {{has 1 operand(s), but tfimpZeta expects 2: (x, q)}}
  %0 = prim.call "tfimpZeta"(%x) : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @results(%x: tensor<f32>) {
  // expected-error @+1 {{has 0 result(s), but tfimpZeta expects 1: (values)}}
  prim.call "tfimpZeta"(%x, %x) : (tensor<f32>, tensor<f32>) -> ()
  return
}

// -----

func.func @custom_op(%names: tensor<1xi64>) {
  // expected-error @+1 {{has 1 operand(s), but tfimpCustom.f expects at least 3: (names, types, inputCount)}}
  prim.call "tfimpCustom.f"(%names) : (tensor<1xi64>) -> ()
  return
}

// -----

func.func @type(%x: tensor<f16>) {
  // expected-error @+1 {{operand 'x' of tfimpZeta has the type float16, expected float32 or float64}}
  %0 = prim.call "tfimpZeta"(%x, %x) : (tensor<f16>, tensor<f16>) -> tensor<f16>
  return
}

// -----

func.func @two_types(%x: tensor<f64>) {
  // expected-error @+1 {{result 'values' of tfimpZeta has the type float32, expected float64 like the tensors before it}}
  %0 = prim.call "tfimpZeta"(%x, %x) : (tensor<f64>, tensor<f64>) -> tensor<f32>
  return
}

// -----

func.func @low_rank(%x: tensor<4xf64>) {
  // expected-error @+1 {{operand 'matrices' of tfimpCholesky has rank 1, expected at least 2}}
  %0 = prim.call "tfimpCholesky"(%x) : (tensor<4xf64>) -> tensor<4xf64>
  return
}

// -----

func.func @high_rank(%x: tensor<0xi64>) {
  // expected-error @+1 {{operand 'file' of tfimpReadWavHeader has rank 1, expected 0}}
  %0 = prim.call "tfimpReadWavHeader"(%x) : (tensor<0xi64>) -> tensor<4xi64>
  return
}
