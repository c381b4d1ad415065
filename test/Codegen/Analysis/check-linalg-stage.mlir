// RUN: %opt %s --tfimp-check-linalg-stage --split-input-file --verify-diagnostics

// expected-error @+3 {{argument 0 has the type 'tensor<*xf32>', expected a ranked tensor}}
// expected-error @+2 {{argument 1 has the type 'tensor<ui8>', expected a ranked tensor of signless integers}}
// expected-error @+1 {{argument 2 has the type 'tensor<index>', expected elements of one of TensorFlow's types}}
func.func @arguments(%a: tensor<*xf32>, %b: tensor<ui8>, %c: tensor<index>) {
  return
}

// -----

func.func @host_code(%x: tensor<4xf32>, %axis: tensor<i64>) {
  // expected-error @+1 {{'arith.addf' is not part of the linalg stage, which --tfimp-to-linalg and --tfimp-prepare-linalg make}}
  %0 = arith.addf %x, %x : tensor<4xf32>
  // expected-error @+1 {{the linalg stage has no values of the type 'tensor<*xf32>'}}
  %1 = tensor.cast %x : tensor<4xf32> to tensor<*xf32>
  %2 = tensor.extract %axis[] : tensor<i64>
  %3 = arith.index_cast %2 : i64 to index
  // expected-error @+1 {{'tensor.dim' needs a constant axis below the rank}}
  %4 = tensor.dim %x, %3 : tensor<4xf32>
  // expected-error @+1 {{expected dense elements or a dense resource}}
  %5 = arith.constant sparse<[[0]], [1.0]> : tensor<4xf32>
  // expected-error @+1 {{the resource 'missing' has 0 bytes, expected 16}}
  %6 = arith.constant dense_resource<missing> : tensor<4xf32>
  return
}

// -----

func.func private @tfimpNoteValue(i64)

func.func @failing_body(%x: tensor<i1>, %y: tensor<i64>) {
  %0 = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []}
      ins(%y : tensor<i64>) outs(%x : tensor<i1>) {
  ^bb0(%value: i64, %condition: i1):
    // expected-error @+1 {{only host code can call @tfimpNoteValue, with one i64}}
    func.call @tfimpNoteValue(%value) : (i64) -> ()
    // expected-error @+1 {{'cf.assert' is not part of the body of an op at the linalg stage}}
    cf.assert %condition, "no"
    linalg.yield %condition : i1
  } -> tensor<i1>
  return
}

// -----

// expected-error @+1 {{@helper is neither an entry point nor a kernel; run --tfimp-prepare-linalg}}
func.func private @helper() {
  return
}

func.func @calls() {
  // expected-error @+1 {{cannot call @helper here}}
  func.call @helper() : () -> ()
  return
}

// expected-error @+1 {{@branches has several blocks, expected scf control flow}}
func.func @branches() {
  cf.br ^next
^next:
  return
}

// expected-error @+1 {{'memref.global' is not part of the linalg stage}}
memref.global @buffer : memref<4xf32>

// -----

func.func @mislabelled_loop(%x: tensor<4xf32>, %init: tensor<f32>) {
  // expected-error @+1 {{loop 0 of 'linalg.generic' must be parallel if and only if it indexes the result; run --tfimp-prepare-linalg}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%init : tensor<f32>) {
  ^bb0(%element: f32, %last: f32):
    linalg.yield %element : f32
  } -> tensor<f32>
  return
}
