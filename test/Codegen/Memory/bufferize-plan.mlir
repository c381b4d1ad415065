// RUN: %opt %s --tfimp-bufferize | FileCheck %s --implicit-check-not=host.copy \
// RUN:   --implicit-check-not=host.swap --implicit-check-not=host.reserve

!S = tensor<20xf32>
!D = tensor<?xf32>

func.func private @static(%in: !S, %out: !S) -> !S attributes {kernel.function} {
  return %in : !S
}
func.func private @dynamic(%in: !D, %out: !D) -> !D attributes {kernel.function} {
  return %in : !D
}

// Two aligned places serve a chain, and its end goes straight to the output.
// CHECK-LABEL: func.func @entry.arena
// CHECK: %[[ARENA:.*]] = host.reserve slot 0 bytes 256
// CHECK: host.place %[[ARENA]] at 0
// CHECK: host.place %[[ARENA]] at 128
// CHECK: host.place %[[ARENA]] at 0
// CHECK: host.output 0(%c4, %c5)
// CHECK-NEXT: host.launch
func.func @arena(%x: !S) -> tensor<4x5xf32> {
  %0 = call @static(%x, %x) : (!S, !S) -> !S
  %1 = call @static(%0, %x) : (!S, !S) -> !S
  %2 = call @static(%1, %x) : (!S, !S) -> !S
  %3 = call @static(%2, %x) : (!S, !S) -> !S
  %4 = tensor.expand_shape %3 [[0, 1]] output_shape [4, 5] : !S into tensor<4x5xf32>
  return %4 : tensor<4x5xf32>
}

// CHECK-LABEL: func.func @entry.slots
// CHECK: host.reserve slot 1 bytes 4 * %[[SIZE:.*]]
// CHECK: host.reserve slot 2 bytes 4 * %[[SIZE]]
// CHECK: host.reserve slot 1 bytes 4 * %[[SIZE]]
// CHECK: host.output 0(%[[SIZE]])
func.func @slots(%x: !D) -> !D {
  %0 = call @dynamic(%x, %x) : (!D, !D) -> !D
  %1 = call @dynamic(%0, %x) : (!D, !D) -> !D
  %2 = call @dynamic(%1, %x) : (!D, !D) -> !D
  %3 = call @dynamic(%2, %x) : (!D, !D) -> !D
  return %3 : !D
}

// The input is copied once, into the output, and then updated there.
// CHECK-LABEL: func.func @entry.scatter
// CHECK: %[[OUT:.*]] = host.output 0
// CHECK-NEXT: host.copy %c20 from %{{.*}} to %[[OUT]]
// CHECK: scf.for
// CHECK: scf.if
// CHECK-NEXT: host.store
func.func @scatter(%x: !S) -> !S {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %zero = arith.constant 0.0 : f32
  %0 = scf.for %i = %c0 to %c20 step %c1 iter_args(%t = %x) -> !S {
    %element = tensor.extract %t[%i] : !S
    %isNegative = arith.cmpf olt, %element, %zero : f32
    %next = scf.if %isNegative -> !S {
      %updated = tensor.insert %zero into %t[%i] : !S
      scf.yield %updated : !S
    } else {
      scf.yield %t : !S
    }
    scf.yield %next : !S
  }
  return %0 : !S
}

// An alias of the destination is still needed, so the update gets a copy.
// CHECK-LABEL: func.func @entry.live_alias
// CHECK: %[[OLD:.*]] = host.output 0
// CHECK: %[[NEW:.*]] = host.output 1
// CHECK-NEXT: host.copy %c20 from %[[OLD]][%c0] to %[[NEW]][%c0]
// CHECK-NEXT: host.store %{{.*}}, %[[NEW]]
func.func @live_alias(%x: !S) -> (tensor<4x5xf32>, !S) {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %0 = call @static(%x, %x) : (!S, !S) -> !S
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [4, 5] : !S into tensor<4x5xf32>
  %2 = tensor.insert %zero into %0[%c1] : !S
  return %1, %2 : tensor<4x5xf32>, !S
}

// A branch's result that is only read borrows, and keeps both slots in use.
// CHECK-LABEL: func.func @entry.borrow
// CHECK: host.reserve slot 1
// CHECK: scf.if
// CHECK: host.reserve slot 2
// CHECK: host.reserve slot 3
func.func @borrow(%x: !D, %flag: tensor<i1>) -> !D {
  %condition = tensor.extract %flag[] : tensor<i1>
  %0 = call @dynamic(%x, %x) : (!D, !D) -> !D
  %1 = scf.if %condition -> !D {
    scf.yield %0 : !D
  } else {
    %other = func.call @dynamic(%0, %x) : (!D, !D) -> !D
    scf.yield %other : !D
  }
  %2 = call @dynamic(%1, %x) : (!D, !D) -> !D
  %3 = call @dynamic(%2, %x) : (!D, !D) -> !D
  return %3 : !D
}

// A list is swapped when it grows and is otherwise updated in place. A variable
// that the loop only passes on is not copied.
// CHECK-LABEL: func.func @entry.list
// CHECK: host.reserve slot 1
// CHECK: scf.while
// CHECK: scf.if
// CHECK: host.reserve slot 2
// CHECK: host.swap slots 2, 1
// CHECK: } else {
// CHECK: host.copy %c20 from
// CHECK: scf.yield
func.func @list(%x: !D, %element: !S, %flag: tensor<i1>) {
  %c0 = arith.constant 0 : index
  %condition = tensor.extract %flag[] : tensor<i1>
  %empty = tensor.empty(%c0) : !D
  %0:2 = scf.while (%list = %empty, %same = %element) : (!D, !S) -> (!S, !D) {
    scf.condition(%condition) %same, %list : !S, !D
  } do {
  ^bb0(%same: !S, %list: !D):
    %roomy = scf.if %condition -> !D {
      %grown = func.call @dynamic(%list, %x) : (!D, !D) -> !D
      scf.yield %grown : !D
    } else {
      scf.yield %list : !D
    }
    %next = tensor.insert_slice %same into %roomy[%c0] [20] [1] : !S into !D
    scf.yield %next, %same : !D, !S
  }
  return
}

// A shape that is put together on the spot needs no memory, and a large splat
// is filled in rather than stored.
// CHECK-LABEL: func.func @entry.no_globals
// CHECK-NOT: host.store
// CHECK: host.output 0(%c5000)
// CHECK: scf.for
// CHECK: host.output 1
// CHECK: host.copy
// CHECK-NOT: llvm.mlir.global
func.func @no_globals(%x: !D) -> (tensor<5000xf32>, tensor<?x1xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = tensor.dim %x, %c0 : !D
  %shape = tensor.from_elements %size, %c1 : tensor<2xindex>
  %column = tensor.reshape %x(%shape) : (!D, tensor<2xindex>) -> tensor<?x1xf32>
  %ones = arith.constant dense<1.0> : tensor<5000xf32>
  return %ones, %column : tensor<5000xf32>, tensor<?x1xf32>
}

// CHECK-LABEL: func.func @entry.select
// CHECK: scf.if %{{.*}} -> (!llvm.ptr, index)
// CHECK: host.copy
func.func @select(%x: !D, %y: !D, %flag: tensor<i1>) -> !D {
  %condition = tensor.extract %flag[] : tensor<i1>
  %0 = arith.select %condition, %x, %y : !D
  return %0 : !D
}
