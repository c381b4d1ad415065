// RUN: %opt %s --tfimp-lower-host --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: llvm.func internal @entry.check
// CHECK-SAME: (%[[CALL:.*]]: !llvm.ptr, %{{.*}}: !llvm.ptr) -> (i1 {llvm.zeroext})
// CHECK: llvm.cond_br %{{.*}} weights([2000, 1]), ^{{.*}}, ^[[FAILED:.*]]
// CHECK: %[[TRUE:.*]] = llvm.mlir.constant({{1|true}})
// CHECK-NEXT: llvm.return %[[TRUE]]
// CHECK: ^[[FAILED]]:
// CHECK: llvm.call @tfimpNoteValue(%[[CALL]],
// CHECK: llvm.call @tfimpFail(%[[CALL]],
// CHECK: llvm.call @tfimpBlame(%[[CALL]],
// CHECK: %[[FALSE:.*]] = llvm.mlir.constant({{0|false}})
// CHECK-NEXT: llvm.return %[[FALSE]]
// CHECK: llvm.mlir.global private constant @text.0("at {0}\00")
// CHECK: llvm.mlir.global private constant @text.1("node 'a' (Assert)\00")
func.func @entry.check() {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c9 = arith.constant 9 : i64
  scf.for %i = %c0 to %c9 step %c1 : i64 {
    %isFirst = arith.cmpi eq, %i, %c0 : i64
    host.check %isFirst, "at {0}"(%i) loc("a"("Assert"))
  }
  return
}

// -----

// One array in the frame serves all calls, and sizes are multiplied with care.
// CHECK-LABEL: llvm.func internal @entry.call
// CHECK: llvm.alloca %{{.*}} x !llvm.array<9 x i64>
// CHECK-NOT: llvm.alloca
// CHECK: llvm.mlir.constant(12 : i64)
// CHECK: llvm.intr.umul.with.overflow
// CHECK: llvm.call @tfimpReserve
// CHECK: llvm.call @tfimpLocateInRows
// CHECK: llvm.call @tfimpAllocateOutput
func.func @entry.call() {
  %c3 = arith.constant 3 : index
  %view = host.input 0
  %input = host.data %view
  %size = host.size %view axis 0
  %result = host.reserve slot 1 bytes 4 * %size, %c3
  host.call "tfimpLocateInRows"(%input, %result) shapes((%size), (%size, %c3)) ["int64", "int64"] results 1
  %output = host.output 0(%size)
  return
}

// -----

// CHECK-LABEL: llvm.func internal @task
// CHECK-SAME: (%{{.*}}: !llvm.ptr, %{{.*}}: i64, %{{.*}}: i64, %{{.*}}: !llvm.ptr {llvm.noalias}, %{{.*}}: i64)
// CHECK: memref.alloca() : memref<8xf32>
// CHECK: cf.cond_br
// CHECK-NOT: memref.alloca
func.func private @task(%begin: index, %end: index, %out: memref<?x4xf32>) attributes {kernel.function} {
  %c1 = arith.constant 1 : index
  scf.for %i = %begin to %end step %c1 {
    %fixed = memref.alloca() : memref<8xf32>
  }
  return
}

// CHECK-LABEL: llvm.func internal @kernel
// CHECK: %[[CLOSURE:.*]] = llvm.alloca %{{.*}} x !llvm.struct<(ptr, i64)>
// CHECK: %[[START:.*]] = llvm.mlir.addressof @task.start
// CHECK: llvm.call @tfimpParallelFor(%arg0, %[[START]], %[[CLOSURE]], %{{.*}})
func.func private @kernel(%out: memref<?x4xf32>, %count: index) attributes {kernel.function} {
  host.parallel %count, @task(%out : memref<?x4xf32>)
  return
}

func.func private @tiny(%out: memref<f32>) attributes {kernel.function} {
  return
}

// CHECK-LABEL: llvm.func internal @entry.launch
// CHECK: llvm.call @tiny({{.*}}) {no_inline}
// CHECK: llvm.call @tiny({{.*}}) {always_inline}
// CHECK-NOT: tfimpPoll
// CHECK: llvm.call @kernel({{.*}}) {no_inline}
// CHECK-NEXT: llvm.call @tfimpPoll
func.func @entry.launch() {
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %data = host.reserve slot 0 bytes 256
  host.launch @tiny(%data : !llvm.ptr)
  scf.for %i = %c1 to %c9 step %c1 {
    host.launch @tiny(%data : !llvm.ptr)
    host.launch @kernel(%data, %i, %i : !llvm.ptr, index, index)
  }
  return
}

// CHECK-LABEL: llvm.func internal @task.start
// CHECK: llvm.call @task(%{{.*}}, %arg2, %arg3, %{{.*}}, %{{.*}}) {no_inline}

// -----

// expected-error @+1 {{expected host code; run --tfimp-bufferize}}
func.func @main(%x: tensor<f32>) {
  return
}

// -----

func.func private @kernel(%x: memref<f32>) {
  // expected-error @+1 {{still computes a tensor, expected loops}}
  %0 = bufferization.to_tensor %x : memref<f32> to tensor<f32>
  return
}

// -----

func.func private @kernel(%condition: i1) {
  // expected-error @+1 {{cannot be in a kernel}}
  host.check %condition, "no"
  return
}
