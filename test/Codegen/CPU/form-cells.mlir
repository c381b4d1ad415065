// RUN: %python %S/Inputs/fill_weights.py %s > %t
// RUN: %opt %t --tfimp-set-target="triple=x86_64-linux-gnu cpu=x86-64-v4" --tfimp-prepare-linalg \
// RUN:   --tfimp-cpu-form-cells | FileCheck %s
// RUN: %opt %t --tfimp-linalg-to-schedules="triple=x86_64-linux-gnu cpu=x86-64-v4" -o %t.mlir
// RUN: FileCheck %s --check-prefix=KERNEL < %t.mlir
// RUN: %opt %t.mlir --tfimp-schedules-to-llvm -o /dev/null

// Narrower registers could not hold the sums of two steps.
// RUN: %opt %t --tfimp-linalg-to-schedules="triple=x86_64-linux-gnu cpu=x86-64-v3,x86-64-v4" \
// RUN:   | not grep kernel.cell

// RUN: sed 's/#kernel.cpu.cell/#kernel.cpu.rows<lanes = 16>/' %t.mlir \
// RUN:   | not %opt --tfimp-cpu-emit-kernels 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: does not suit @cell_{{.*}}: the kernel is a cell
// RUN: sed 's/arith.constant 128 : index/arith.constant 96 : index/' %t.mlir \
// RUN:   | not %opt --tfimp-cpu-emit-kernels 2>&1 | FileCheck %s --check-prefix=OVERLAP
// OVERLAP: from whose gates the states follow unit by unit

!state = tensor<1x128xf32>
!sums = tensor<1x384xf32>
!weights = tensor<128x384xf32>

// The loop carries the sums ahead, and what reads a gate waits for the cell.
// CHECK-LABEL: func.func @counted(
//       CHECK:   %[[ZEROS:.*]] = linalg.fill {{.*}} -> tensor<4x400xf32>
//       CHECK:   scf.for {{.*}} %[[AHEAD:[a-z0-9]*]] = %[[ZEROS]])
//       CHECK:     %[[SUMS:.*]] = kernel.stage
//   CHECK-NOT:     math.exp
//       CHECK:     %[[NEXT:.*]]:2, %[[NEXT_AHEAD:.*]] = kernel.cell block 32 sums(%[[SUMS]] {{.*}} ahead(%[[AHEAD]] :
//  CHECK-NEXT:     %[[EARLY:.*]] = linalg.generic {{.*}} ins(%[[NEXT]]#1 :
//       CHECK:       math.exp
//       CHECK:     scf.yield %[[NEXT]]#0, %[[EARLY]], %[[NEXT_AHEAD]] :

// One kernel stores all three, and a panel holds a block of one gate.
//      KERNEL: func.func private @cell_{{.*}} #kernel.cpu.cell
//      KERNEL:   kernel.unpack {{.*}} tensor<1x12x128x32xf32>
//      KERNEL:   kernel.cell
// KERNEL-COUNT-3: bufferization.materialize_in_destination
//  KERNEL-NOT: kernel.cell
func.func @counted(%start: !state, %bias: !sums) -> (!state, !state) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %w = arith.constant dense_resource<weights> : !weights
  %last:2 = scf.for %step = %c0 to %c9 step %c1 iter_args(%h = %start, %other = %start) -> (!state, !state) {
    %sums = linalg.matmul ins(%h, %w : !state, !weights) outs(%bias : !sums) -> !sums
    %first = tensor.extract_slice %sums[0, 0] [1, 128] [1, 1] : !sums to !state
    %early = linalg.exp ins(%first : !state) outs(%start : !state) -> !state
    %second = tensor.extract_slice %sums[0, 128] [1, 128] [1, 1] : !sums to !state
    %next = linalg.mul ins(%first, %second : !state, !state) outs(%start : !state) -> !state
    scf.yield %next, %early : !state, !state
  }
  return %last#0, %last#1 : !state, !state
}

// A unit would need the sums of another block.
// CHECK-LABEL: func.func @shifted(
//   CHECK-NOT:   kernel.cell
func.func @shifted(%start: !state, %bias: !sums) -> !state {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %w = arith.constant dense_resource<weights> : !weights
  %last = scf.for %step = %c0 to %c9 step %c1 iter_args(%h = %start) -> !state {
    %sums = linalg.matmul ins(%h, %w : !state, !weights) outs(%bias : !sums) -> !sums
    %next = tensor.extract_slice %sums[0, 32] [1, 128] [1, 1] : !sums to !state
    scf.yield %next : !state
  }
  return %last : !state
}

// The next step multiplies another tensor than this one makes.
// CHECK-LABEL: func.func @swapped(
//   CHECK-NOT:   kernel.cell
func.func @swapped(%start: !state, %bias: !sums) -> !state {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %w = arith.constant dense_resource<weights> : !weights
  %last:2 = scf.for %step = %c0 to %c9 step %c1 iter_args(%h = %start, %other = %start) -> (!state, !state) {
    %sums = linalg.matmul ins(%h, %w : !state, !weights) outs(%bias : !sums) -> !sums
    %next = tensor.extract_slice %sums[0, 0] [1, 128] [1, 1] : !sums to !state
    scf.yield %other, %next : !state, !state
  }
  return %last#0 : !state
}

{-# dialect_resources: {builtin: {weights: "@recurrent@"}} #-}
