// RUN: %opt %s --tfimp-bufferize | %opt | FileCheck %s

// CHECK: host.entries = [#host.entry<name = "main", function = @entry.main,
// CHECK-SAME: inputs = [#host.tensor<name = "image", dtype = "uint8", shape = [-1, 3], dims = ["batch", ""]>],
// CHECK-SAME: outputs = [#host.tensor<name = "scores", dtype = "float32", shape = [-1]>], arena = {{[0-9]+}}>]
// CHECK-SAME: host.state = [#host.variable<tensor = <name = "total", dtype = "float32", shape = [-1]>, initial = @weights.0, initial_shape = [1000]>]
ml_program.global private mutable @state(dense<0.0> : tensor<1000xf32>) : tensor<?xf32> {tfimp.name = "total"}

// CHECK-NOT: func.func
func.func private @tfimpNoteValue(i64)
func.func private @score(tensor<1xi64> {tfimp.dtype = "string"}, tensor<1xi64>, tensor<i64>,
    tensor<?x3xi8> {tfimp.dtype = "uint8"}, tensor<2xf32>, tensor<?xf32>) -> tensor<?xf32>
    attributes {tfimp.runtime = "tfimpCustom.score"}

// CHECK-LABEL: func.func private @kernel
// CHECK-SAME: (%[[IN:.*]]: memref<?xf32>, %{{.*}}: f32, %[[OUT:.*]]: memref<?xf32>) attributes
// CHECK: %[[TENSOR:.*]] = bufferization.to_tensor %[[IN]] restrict :
// CHECK: bufferization.materialize_in_destination %[[TENSOR]] in writable %[[OUT]]
func.func private @kernel(%in: tensor<?xf32>, %scalar: f32, %out: tensor<?xf32>) -> tensor<?xf32> attributes {kernel.function} {
  return %in : tensor<?xf32>
}

// CHECK-LABEL: func.func @entry.main() {
func.func @main(%x: tensor<?x3xi8> {tfimp.name = "image", tfimp.dtype = "uint8", tfimp.dims = ["batch", ""]})
    -> (tensor<?xf32> {tfimp.name = "scores", tfimp.dtype = "float32"}) {
  // CHECK: %[[VIEW:.*]] = host.input 0
  // CHECK: %[[X:.*]] = host.data %[[VIEW]]
  // CHECK: %[[BATCH:.*]] = host.size %[[VIEW]] axis 0
  %c0 = arith.constant 0 : index
  %batch = tensor.dim %x, %c0 : tensor<?x3xi8>

  // The first note is left over from an assertion that was folded.
  // CHECK: %[[VALUE:.*]] = arith.index_cast %[[BATCH]]
  // CHECK: host.check %{{.*}}, "found {0} rows"(%[[VALUE]])
  %stale = arith.constant 7 : i64
  %value = arith.index_cast %batch : index to i64
  %hasRows = arith.cmpi sgt, %batch, %c0 : index
  func.call @tfimpNoteValue(%stale) : (i64) -> ()
  func.call @tfimpNoteValue(%value) : (i64) -> ()
  cf.assert %hasRows, "found {0} rows"

  // CHECK: %[[WEIGHTS:.*]] = llvm.mlir.addressof @weights.1
  // CHECK: %[[SCORES:.*]] = host.output 0(%[[BATCH]])
  // CHECK: host.call "tfimpCustom.score"(%{{[^,]*}}, %{{[^,]*}}, %{{[^,]*}}, %[[X]], %[[WEIGHTS]], %[[SCORES]])
  // CHECK-SAME: (), (%[[BATCH]], %c3), (%c2), (%[[BATCH]])) ["string", "int64", "int64", "uint8", "float32", "float32"] results 1
  %weights = arith.constant dense_resource<blob> : tensor<2xf32>
  %list = tensor.empty() : tensor<1xi64>
  %count = tensor.empty() : tensor<i64>
  %empty = tensor.empty(%batch) : tensor<?xf32>
  %scores = func.call @score(%list, %list, %count, %x, %weights, %empty)
      : (tensor<1xi64>, tensor<1xi64>, tensor<i64>, tensor<?x3xi8>, tensor<2xf32>, tensor<?xf32>) -> tensor<?xf32>

  // CHECK: host.read_state 0
  // CHECK: host.write_state 0, %[[SCORES]](%[[BATCH]]) "float32"
  // CHECK-NEXT: return
  %old = ml_program.global_load @state : tensor<?xf32>
  ml_program.global_store @state = %scores : tensor<?xf32>
  return %scores : tensor<?xf32>
}

// CHECK: llvm.mlir.global private @weights.0(#llvm.zero) {{.*}} : !llvm.array<1000 x i32>
// CHECK: llvm.mlir.global private constant @weights.1(dense_resource<blob> : tensor<8xi8>) {{.*}}alignment = 64
{-# dialect_resources: {builtin: {blob: "0x040000000000803F00000040"}} #-}
