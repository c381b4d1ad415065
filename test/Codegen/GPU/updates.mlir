// RUN: %opt %s --split-input-file --tfimp-gpu-outline-updates | FileCheck %s
// RUN: %opt %s --split-input-file --tfimp-gpu-outline-updates --tfimp-form-kernels --tfimp-place-tensors \
// RUN:   --tfimp-bufferize --tfimp-gpu-select-schedules --tfimp-gpu-emit-kernels | FileCheck %s --check-prefix=EMIT

// RUN: not %opt %s --split-input-file --tfimp-gpu-outline-updates --tfimp-bufferize 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNPLACED
// UNPLACED: expected 'kernel.on_device' on both this call and @{{.*}}; run --tfimp-place-tensors

// CHECK-LABEL: func.func @scatter
//   CHECK-NOT:   scf.for
//       CHECK:   call @update(%{{.*}}, %arg0) {kernel.in_place}
//       CHECK: func.func private @update{{.*}} attributes {kernel.function, kernel.on_device}

// The input is copied. A thread for each column then takes the rows in order.
// EMIT-LABEL: func.func @entry.scatter
//       EMIT:   host.copy {{.*}} {from_device, to_device}
//       EMIT:   gpu.launch_func {{.*}} threads in (%c40,
//   EMIT-NOT:   gpu.launch_func
//       EMIT: gpu.func @update
//       EMIT:   scf.for {{.*}} to %c7
//   EMIT-NOT:   scf.for
//       EMIT:   gpu.return
func.func @scatter(%table: tensor<100x40xf32>, %rows: tensor<7xi32>, %updates: tensor<7x40xf32>)
    -> tensor<100x40xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c40 = arith.constant 40 : index
  %0 = scf.for %i = %c0 to %c7 step %c1 iter_args(%outer = %table) -> tensor<100x40xf32> {
    %1 = scf.for %j = %c0 to %c40 step %c1 iter_args(%inner = %outer) -> tensor<100x40xf32> {
      %number = tensor.extract %rows[%i] : tensor<7xi32>
      %row = arith.index_cast %number : i32 to index
      %update = tensor.extract %updates[%i, %j] : tensor<7x40xf32>
      %2 = tensor.insert %update into %inner[%row, %j] : tensor<100x40xf32>
      scf.yield %2 : tensor<100x40xf32>
    }
    scf.yield %1 : tensor<100x40xf32>
  }
  return %0 : tensor<100x40xf32>
}

// -----

// The threads of a block share a long scan.
// CHECK-LABEL: func.func @scan
//       CHECK:   call @update
//  EMIT-LABEL: func.func @entry.scan
//        EMIT:   gpu.barrier
func.func @scan(%x: tensor<5000xi32>) -> tensor<5000xi32> {
  %c1 = arith.constant 1 : index
  %size = arith.constant 5000 : index
  %0 = scf.for %i = %c1 to %size step %c1 iter_args(%sums = %x) -> tensor<5000xi32> {
    %before = arith.subi %i, %c1 : index
    %total = tensor.extract %sums[%before] : tensor<5000xi32>
    %term = tensor.extract %sums[%i] : tensor<5000xi32>
    %sum = arith.addi %total, %term : i32
    %1 = tensor.insert %sum into %sums[%i] : tensor<5000xi32>
    scf.yield %1 : tensor<5000xi32>
  }
  return %0 : tensor<5000xi32>
}

// -----

// Sizes stay on the host, and so does a loop that reads an old version.
// CHECK-LABEL: func.func @host
//   CHECK-NOT:   call
//  EMIT-LABEL: func.func @entry.host
//    EMIT-NOT: gpu.module
func.func @host(%sizes: tensor<4xi32>, %x: tensor<4xf32>) -> (tensor<4xi32>, tensor<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1 : i32
  %0 = scf.for %i = %c0 to %c4 step %c1 iter_args(%current = %sizes) -> tensor<4xi32> {
    %next = tensor.insert %one into %current[%i] : tensor<4xi32>
    scf.yield %next : tensor<4xi32>
  }
  %zero = arith.constant 0.0 : f32
  %1 = scf.for %i = %c1 to %c4 step %c1 iter_args(%current = %x) -> tensor<4xf32> {
    %cleared = tensor.insert %zero into %current[%c0] : tensor<4xf32>
    %old = tensor.extract %current[%c0] : tensor<4xf32>
    %next = tensor.insert %old into %cleared[%i] : tensor<4xf32>
    scf.yield %next : tensor<4xf32>
  }
  return %0, %1 : tensor<4xi32>, tensor<4xf32>
}

// -----

// A few axes go into a list of unknown length, which the host is about to read.
// CHECK-LABEL: func.func @axes
//   CHECK-NOT:   call
//       CHECK:   scf.for
func.func @axes(%count: tensor<i64>, %axes: tensor<3xi32>) -> tensor<i32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %number = tensor.extract %count[] : tensor<i64>
  %length = arith.index_cast %number : i64 to index
  %empty = tensor.empty(%length) : tensor<?xi32>
  %blank = linalg.fill ins(%zero : i32) outs(%empty : tensor<?xi32>) -> tensor<?xi32>
  %list = scf.for %i = %c0 to %length step %c1 iter_args(%old = %blank) -> tensor<?xi32> {
    %axis = tensor.extract %axes[%i] : tensor<3xi32>
    %new = tensor.insert %axis into %old[%i] : tensor<?xi32>
    scf.yield %new : tensor<?xi32>
  }
  %first = tensor.extract %list[%c0] : tensor<?xi32>
  %y = tensor.from_elements %first : tensor<i32>
  return %y : tensor<i32>
}
