// Whatever the evaluator could not compute an element at a time is an error, on either target.

// RUN: %opt %s --split-input-file --verify-diagnostics --tfimp-set-target --tfimp-bufferize \
// RUN:   --tfimp-cpu-select-schedules
// RUN: %opt %s --split-input-file --verify-diagnostics --tfimp-bufferize --tfimp-gpu-select-schedules

#sum = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
        iterator_types = ["parallel", "reduction"]}
#flip = {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
func.func private @displaced(%x: tensor<4x9xf32>, %out: tensor<4xf32>) -> tensor<4xf32> attributes {kernel.function} {
  %0 = linalg.generic #sum ins(%x : tensor<4x9xf32>) outs(%out : tensor<4xf32>) {
  ^bb0(%a: f32, %s: f32):
    %t = arith.addf %s, %a : f32
    linalg.yield %t : f32
  } -> tensor<4xf32>
  // expected-error @+1 {{does not read its kernel's reduction elementwise}}
  %1 = linalg.generic #flip ins(%0 : tensor<4xf32>) outs(%out : tensor<4xf32>) {
  ^bb0(%a: f32, %unused: f32):
    linalg.yield %a : f32
  } -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// -----

#sum = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
        iterator_types = ["parallel", "reduction"]}
#both = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
func.func private @two(%x: tensor<4x9xf32>, %out: tensor<4xf32>) -> tensor<4xf32> attributes {kernel.function} {
  %0 = linalg.generic #sum ins(%x : tensor<4x9xf32>) outs(%out : tensor<4xf32>) {
  ^bb0(%a: f32, %s: f32):
    %t = arith.addf %s, %a : f32
    linalg.yield %t : f32
  } -> tensor<4xf32>
  // expected-error @+1 {{is a second reduction in its kernel; all but one must be stages}}
  %1 = linalg.generic #sum ins(%x : tensor<4x9xf32>) outs(%out : tensor<4xf32>) {
  ^bb0(%a: f32, %s: f32):
    %t = arith.mulf %s, %a : f32
    linalg.yield %t : f32
  } -> tensor<4xf32>
  %2 = linalg.generic #both ins(%0 : tensor<4xf32>) outs(%1 : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    %t = arith.addf %a, %b : f32
    linalg.yield %t : f32
  } -> tensor<4xf32>
  return %2 : tensor<4xf32>
}

// -----

func.func private @table(%out: tensor<2xf32>) -> tensor<2xf32> attributes {kernel.function} {
  // expected-error @+1 {{cannot be computed inside a kernel}}
  %0 = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

#sum = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
        iterator_types = ["parallel", "reduction"]}
func.func private @twice(%x: tensor<4x9xf32>, %out: tensor<4xf32>) -> tensor<4xf32> attributes {kernel.function} {
  %0 = linalg.generic #sum ins(%x : tensor<4x9xf32>) outs(%out : tensor<4xf32>) {
  ^bb0(%a: f32, %s: f32):
    %t = arith.addf %s, %a : f32
    linalg.yield %t : f32
  } -> tensor<4xf32>
  // expected-error @+1 {{needs a reduction that another stage or the kernel's result needs too}}
  %1 = kernel.stage %0 tile [1] : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

#sum = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
        iterator_types = ["parallel", "reduction"]}
#across = {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
           iterator_types = ["parallel", "parallel"]}
// Each row of the result needs every tile of the stage.
// expected-error-re @+1 {{{{has stages that are not those of|each stage must reduce a row}}}}
func.func private @across(%x: tensor<9x9xf32>, %zeros: tensor<9xf32>, %out: tensor<9x9xf32>) -> tensor<9x9xf32>
    attributes {kernel.function} {
  %0 = linalg.generic #sum ins(%x : tensor<9x9xf32>) outs(%zeros : tensor<9xf32>) {
  ^bb0(%a: f32, %s: f32):
    %t = arith.addf %s, %a : f32
    linalg.yield %t : f32
  } -> tensor<9xf32>
  %1 = kernel.stage %0 tile [1] : tensor<9xf32>
  %2 = linalg.generic #across ins(%1 : tensor<9xf32>) outs(%out : tensor<9x9xf32>) {
  ^bb0(%a: f32, %unused: f32):
    linalg.yield %a : f32
  } -> tensor<9x9xf32>
  return %2 : tensor<9x9xf32>
}
