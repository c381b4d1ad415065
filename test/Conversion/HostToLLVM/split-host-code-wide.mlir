// RUN: %opt %s --tfimp-split-host-code=max-carried=1 --cse | FileCheck %s

// Both values are loaded before either is stored, so they can change places.
// CHECK-LABEL: func.func @entry.main
// CHECK: %[[CELLS:.*]] = host.reserve slot 1 bytes 32
// CHECK: %[[FIRST:.*]] = host.place %[[CELLS]] at 0
// CHECK: %[[SECOND:.*]] = host.place %[[CELLS]] at 16
// CHECK: scf.for %{{[^ ]*}} = %{{[^ ]*}} to %{{[^ ]*}} step %{{[^ ]*}} {
// CHECK-NEXT: %[[A:.*]] = host.load %[[FIRST]]
// CHECK-NEXT: %[[B:.*]] = host.load %[[SECOND]]
// CHECK-NEXT: host.store %[[B]], %[[FIRST]]
// CHECK-NEXT: host.store %[[A]], %[[SECOND]]
// CHECK: %[[RESULT:.*]] = host.load %[[SECOND]]

// This one is narrow enough.
// CHECK: scf.for {{.*}} iter_args(%{{.*}} = %[[RESULT]])
func.func @entry.main() {
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %0:2 = scf.for %i = %c1 to %c9 step %c1 iter_args(%a = %c1, %b = %c9) -> (index, index) {
    scf.yield %b, %a : index, index
  }
  %1 = scf.for %i = %c1 to %c9 step %c1 iter_args(%a = %0#1) -> index {
    scf.yield %a : index
  }
  %2 = host.output 0(%1)
  return
}
