// RUN: %opt %s --tfimp-outline-tasks | FileCheck %s

// Each buffer starts at a multiple of 64 bytes.
// CHECK: module attributes {kernel.scratch = 128 : i64}

// Views and constants are made again, so only whole buffers are captured.
// CHECK-LABEL: func.func private @kernel.task
// CHECK-SAME: (%[[BEGIN:.*]]: index, %[[END:.*]]: index, %[[SCALE:.*]]: f32, %[[OUT:.*]]: memref<?x4xf32>) attributes {kernel.function}
// CHECK: %[[FLAT:.*]] = memref.collapse_shape %[[OUT]]
// CHECK: scf.for %[[I:.*]] = %[[BEGIN]] to %[[END]]
// CHECK: memref.store %[[SCALE]], %[[FLAT]][%[[I]]]

// CHECK-LABEL: func.func private @kernel(
// CHECK: host.parallel %{{.*}}, @kernel.task(%{{.*}}, %arg1 : f32, memref<?x4xf32>)
// CHECK: scf.parallel
func.func private @kernel(%in: memref<f32>, %out: memref<?x4xf32>, %count: index) attributes {kernel.function} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %scale = memref.load %in[] : memref<f32>
  %flat = memref.collapse_shape %out [[0, 1]] : memref<?x4xf32> into memref<?xf32>
  scf.parallel (%i) = (%c0) to (%count) step (%c1) {
    memref.store %scale, %flat[%i] : memref<?xf32>
  }
  scf.parallel (%i) = (%c1) to (%count) step (%c1) {
    memref.store %scale, %flat[%i] : memref<?xf32>
  }
  return
}

// A size is captured, and not the buffers that it comes from.
// CHECK-LABEL: func.func private @sizes(
// CHECK: host.parallel %{{.*}}, @sizes.task(%{{[^,]*}}, %{{[^,]*}} : index, memref<?xindex>)
func.func private @sizes(%a: memref<?xf32>, %b: memref<?xf32>, %out: memref<?xindex>) attributes {kernel.function} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %a, %c0 : memref<?xf32>
  %n = memref.dim %b, %c0 : memref<?xf32>
  %total = arith.addi %m, %n : index
  scf.parallel (%i) = (%c0) to (%total) step (%c1) {
    memref.store %total, %out[%i] : memref<?xindex>
  }
  return
}

// What a task would keep on the stack becomes its last arguments.
// CHECK-LABEL: func.func private @buffers.task(
// CHECK-SAME: %[[SUMS:[^:]*]]: memref<10xf32>, %{{[^:]*}}: memref<4xf64>)
// CHECK-NOT: memref.alloca
// CHECK: memref.store %{{.*}}, %[[SUMS]]
// CHECK: host.parallel %{{.*}}, @buffers.task(%arg0 : f32) scratch 2
func.func private @buffers(%x: f32, %count: index) attributes {kernel.function} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%count) step (%c1) {
    %sums = memref.alloca() : memref<10xf32>
    %panel = memref.alloca() : memref<4xf64>
    memref.store %x, %sums[%c0] : memref<10xf32>
  }
  return
}
