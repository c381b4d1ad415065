// A model at the linalg stage, for what a call owes to the program around it.

#all = affine_map<(i) -> (i)>

ml_program.global private mutable @calls(dense<0> : tensor<i64>) : tensor<i64>
    {tfimp.name = "calls", tfimp.dtype = "int64"}

// Counts the call, and then doubles `x` until it reaches 100. From 0 that never ends.
func.func @grow(%x: tensor<f32> {tfimp.name = "x", tfimp.dtype = "float32"})
    -> (tensor<f32> {tfimp.name = "y", tfimp.dtype = "float32"}) {
  %one = arith.constant 1 : i64
  %old = ml_program.global_load @calls : tensor<i64>
  %count = tensor.extract %old[] : tensor<i64>
  %next = arith.addi %count, %one : i64
  %new = tensor.from_elements %next : tensor<i64>
  ml_program.global_store @calls = %new : tensor<i64>

  %limit = arith.constant 100.0 : f32
  %start = tensor.extract %x[] : tensor<f32>
  %end = scf.while (%value = %start) : (f32) -> f32 {
    %below = arith.cmpf olt, %value, %limit : f32
    scf.condition(%below) %value : f32
  } do {
  ^bb0(%value: f32):
    %twice = arith.addf %value, %value : f32
    scf.yield %twice : f32
  } loc("loop"("While"))
  %y = tensor.from_elements %end : tensor<f32>
  return %y : tensor<f32>
}

// One kernel, whose work is the square of its input's size.
func.func @pairs(%x: tensor<?xf32> {tfimp.name = "x", tfimp.dtype = "float32"})
    -> (tensor<?xf32> {tfimp.name = "y", tfimp.dtype = "float32"}) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %empty = tensor.empty(%n) : tensor<?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x, %x : tensor<?xf32>, tensor<?xf32>) outs(%zeros : tensor<?xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %difference = arith.subf %a, %b : f32
    %sine = math.sin %difference : f32
    %next = arith.addf %sum, %sine : f32
    linalg.yield %next : f32
  } -> tensor<?xf32> loc("pairs"("Sum"))
  return %y : tensor<?xf32>
}

func.func @powers(%x: tensor<?xf32> {tfimp.name = "x", tfimp.dtype = "float32"})
    -> (tensor<?xf32> {tfimp.name = "same", tfimp.dtype = "float32"},
        tensor<?xf32> {tfimp.name = "square", tfimp.dtype = "float32"}) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %empty = tensor.empty(%n) : tensor<?xf32>
  %square = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel"]}
      ins(%x : tensor<?xf32>) outs(%empty : tensor<?xf32>) {
  ^bb0(%a: f32, %out: f32):
    %product = arith.mulf %a, %a : f32
    linalg.yield %product : f32
  } -> tensor<?xf32>
  return %x, %square : tensor<?xf32>, tensor<?xf32>
}
