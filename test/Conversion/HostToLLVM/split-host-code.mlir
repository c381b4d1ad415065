// RUN: %opt %s --tfimp-split-host-code=max-ops=3 | %opt | FileCheck %s

// CHECK-LABEL: func.func private @entry.main.part0
// CHECK-SAME: (%[[FRAME:.*]]: !llvm.ptr) attributes {host.part}
// CHECK: %[[DATA:.*]] = host.reserve slot 4
// CHECK-NEXT: %[[CELL:.*]] = host.place %[[FRAME]] at 0
// CHECK: host.store %[[DATA]], %[[CELL]]

// A part of the loop's body. It has its own copy of the constant.
// CHECK-LABEL: func.func private @entry.main.part1
// CHECK: host.load %{{.*}} : !llvm.ptr
// CHECK: arith.constant 9 : index
// CHECK-NOT: scf.for

// CHECK-LABEL: func.func @entry.main()
// CHECK-NEXT: %[[FRAME:.*]] = host.reserve slot 5 bytes 32
// CHECK-NEXT: host.invoke @entry.main.part0(%[[FRAME]])
// CHECK: scf.for %[[I:.*]] = %
// CHECK: host.store %[[I]]
// CHECK-NEXT: host.invoke @entry.main.part1(%[[FRAME]])
func.func @entry.main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %data = host.reserve slot 4 bytes 72
  scf.for %i = %c0 to %c9 step %c1 {
    %0 = host.load %data[%i] : index
    %1 = arith.muli %0, %c9 : index
    %2 = arith.addi %1, %0 : index
    host.store %2, %data[%i] : index
  }
  return
}
