// RUN: %opt %s --tfimp-bufferize | %opt | FileCheck %s

// CHECK: tfimp.entries = [{arena = 0 : i64, function = @entry.main,
// CHECK-SAME: inputs = [{dims = ["batch", ""], dtype = "uint8", name = "image", shape = array<i64: -1, 3>}],
// CHECK-SAME: name = "main", outputs = [{dtype = "float32", name = "scores", shape = array<i64: -1>}]}]
// CHECK-SAME: tfimp.state = [{dtype = "float32", initial = @weights.0, initial_shape = array<i64: 1000>, name = "total", shape = array<i64: -1>}]
ml_program.global private mutable @state(dense<0.0> : tensor<1000xf32>) : tensor<?xf32> {tfimp.name = "total"}

// CHECK-NOT: func.func
func.func private @tfimpNoteValue(i64)
func.func private @score(tensor<?x3xi8> {tfimp.dtype = "uint8"}, tensor<2xf32>, tensor<?xf32>) -> tensor<?xf32>
    attributes {tfimp.runtime = "tfimpScore"}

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
  // CHECK: host.call "tfimpScore"(%[[X]], %[[WEIGHTS]], %[[SCORES]])
  // CHECK-SAME: shapes((%[[BATCH]], %c3), (%c2), (%[[BATCH]])) ["uint8", "float32", "float32"] results 1
  %weights = arith.constant dense_resource<blob> : tensor<2xf32>
  %empty = tensor.empty(%batch) : tensor<?xf32>
  %scores = func.call @score(%x, %weights, %empty) : (tensor<?x3xi8>, tensor<2xf32>, tensor<?xf32>) -> tensor<?xf32>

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
