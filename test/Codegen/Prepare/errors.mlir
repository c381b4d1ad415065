// RUN: %opt %s --tfimp-prepare-linalg=max-inlined-ops=8 --tfimp-check-linalg-stage \
// RUN:   --split-input-file --verify-diagnostics

// expected-error @+1 {{@again is recursive, expected a loop}}
func.func private @again() {
  call @again() : () -> ()
  return
}

func.func @main() {
  call @again() : () -> ()
  return
}

// -----

func.func private @cube(%x: f32) -> f32 {
  %0 = arith.mulf %x, %x : f32
  %1 = arith.mulf %0, %x : f32
  return %1 : f32
}

func.func private @ninth(%x: f32) -> f32 {
  %0 = call @cube(%x) : (f32) -> f32
  %1 = call @cube(%0) : (f32) -> f32
  return %1 : f32
}

// expected-error @+1 {{inlining the calls of @main makes more than 8 ops}}
func.func @main(%x: f32) {
  %0 = call @ninth(%x) : (f32) -> f32
  %1 = call @ninth(%0) : (f32) -> f32
  return
}

// -----

func.func @overlapping(%x: tensor<4x2xf32>, %init: tensor<5xf32>) -> tensor<5xf32> {
  // expected-error @+1 {{'linalg.generic' writes at affine_map<(d0, d1) -> (d0 + d1)>, expected one loop for each axis}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>],
                       iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<4x2xf32>) outs(%init : tensor<5xf32>) {
  ^bb0(%element: f32, %sum: f32):
    %1 = arith.addf %element, %sum : f32
    linalg.yield %1 : f32
  } -> tensor<5xf32>
  return %0 : tensor<5xf32>
}

// -----

// One result holds each value that the other takes on the way.
func.func @running_sum(%x: tensor<4xf32>, %init: tensor<f32>) -> tensor<4xf32> {
  // expected-error @+1 {{the same loops for results that depend on each other}}
  %0:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
                         iterator_types = ["reduction"]}
      outs(%x, %init : tensor<4xf32>, tensor<f32>) {
  ^bb0(%element: f32, %sum: f32):
    %1 = arith.addf %element, %sum : f32
    linalg.yield %1, %1 : f32, f32
  } -> (tensor<4xf32>, tensor<f32>)
  return %0#0 : tensor<4xf32>
}

// -----

func.func @buffers() {
  // expected-error @+1 {{'memref.alloc' is not part of the linalg stage}}
  %0 = memref.alloc() : memref<4xf32>
  // expected-error @+1 {{'linalg.exp' is not part of the linalg stage}}
  linalg.exp ins(%0 : memref<4xf32>) outs(%0 : memref<4xf32>)
  return
}
