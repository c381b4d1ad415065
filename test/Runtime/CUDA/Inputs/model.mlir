#each = affine_map<(i) -> (i)>
#binary = {indexing_maps = [#each, #each, #each], iterator_types = ["parallel"]}

ml_program.global private mutable @total(dense<0.0> : tensor<4xf32>) : tensor<4xf32>

// Two kernels: x * weights, and then that twice over.
func.func @scale(%x: tensor<4xf32>) -> tensor<8xf32> {
  %weights = arith.constant dense<[1.0, 10.0, 100.0, 1000.0]> : tensor<4xf32>
  %empty = tensor.empty() : tensor<4xf32>
  %product = linalg.generic #binary ins(%x, %weights : tensor<4xf32>, tensor<4xf32>)
      outs(%empty : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %c = arith.mulf %a, %b : f32
    linalg.yield %c : f32
  } -> tensor<4xf32>
  %twice = tensor.concat dim(0) %product, %product
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  return %twice : tensor<8xf32>
}

// Reads other elements than it writes, so it cannot work in place.
func.func @reverse(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = tensor.dim %x, %c0 : tensor<?xf32>
  %last = arith.subi %size, %c1 : index
  %empty = tensor.empty(%size) : tensor<?xf32>
  %y = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]}
      outs(%empty : tensor<?xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = arith.subi %last, %i : index
    %element = tensor.extract %x[%j] : tensor<?xf32>
    linalg.yield %element : f32
  } -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// Only the host works on this.
func.func @first(%x: tensor<4xf32>) -> tensor<1xf32> {
  %c0 = arith.constant 0 : index
  %element = tensor.extract %x[%c0] : tensor<4xf32>
  %y = tensor.from_elements %element : tensor<1xf32>
  return %y : tensor<1xf32>
}

// Fails, after it has written the variable, if x starts with a negative number.
func.func @accumulate(%x: tensor<4xf32>) -> tensor<4xf32> {
  %old = ml_program.global_load @total : tensor<4xf32>
  %empty = tensor.empty() : tensor<4xf32>
  %new = linalg.generic #binary ins(%old, %x : tensor<4xf32>, tensor<4xf32>)
      outs(%empty : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %c = arith.addf %a, %b : f32
    linalg.yield %c : f32
  } -> tensor<4xf32>
  ml_program.global_store @total = %new : tensor<4xf32>
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %element = tensor.extract %x[%c0] : tensor<4xf32>
  %ok = arith.cmpf oge, %element, %zero : f32
  cf.assert %ok, "negative"
  return %new : tensor<4xf32>
}

// Writes the variable from the device, and then from the host.
func.func @overwrite(%x: tensor<4xf32>) -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  %seven = arith.constant 7.0 : f32
  %sevens = linalg.fill ins(%seven : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  ml_program.global_store @total = %sevens : tensor<4xf32>
  ml_program.global_store @total = %x : tensor<4xf32>
  return %x : tensor<4xf32>
}

// Adds 0, 1 and 2 to x. The host makes each as a tensor, in the same memory.
func.func @count(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %x) -> tensor<4xf32> : i32 {
    %f = arith.sitofp %i : i32 to f32
    %steps = tensor.from_elements %f, %f, %f, %f : tensor<4xf32>
    %empty = tensor.empty() : tensor<4xf32>
    %new = linalg.add ins(%old, %steps : tensor<4xf32>, tensor<4xf32>)
        outs(%empty : tensor<4xf32>) -> tensor<4xf32>
    scf.yield %new : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}
