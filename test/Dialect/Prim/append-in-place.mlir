// RUN: %opt %s --tfimp-append-in-place | FileCheck %s

// The loop carries a buffer and a length, and pads the buffer when it is full.
// CHECK-LABEL: @grows
//       CHECK: scf.while {{.*}} : (tensor<2x?xf32>, index)
//       CHECK: ^bb0(%[[BUFFER:.*]]: tensor<2x?xf32>, %[[LENGTH:.*]]: index):
//       CHECK:   %[[ROOMY:.*]] = scf.if
//       CHECK:     prim.pad %[[BUFFER]]
//       CHECK:   %[[NEXT:.*]] = prim.update_slice %arg1 into %[[ROOMY]][%c0, %[[LENGTH]]]
//   CHECK-NOT:   prim.concat
//       CHECK:   scf.yield %[[NEXT]]
//       CHECK: prim.slice
func.func @grows(%first: tensor<2x?xf32>, %step: tensor<2x1xf32>, %limit: index) -> tensor<2x?xf32> {
  %last = scf.while (%all = %first) : (tensor<2x?xf32>) -> tensor<2x?xf32> {
    %length = prim.dim %all axis 1 : tensor<2x?xf32>
    %more = arith.cmpi slt, %length, %limit : index
    scf.condition(%more) %all : tensor<2x?xf32>
  } do {
  ^bb0(%all: tensor<2x?xf32>):
    %next = prim.concat %all, %step axis 1 : tensor<2x?xf32>, tensor<2x1xf32> -> tensor<2x?xf32>
    scf.yield %next : tensor<2x?xf32>
  }
  return %last : tensor<2x?xf32>
}

// A stack gets a buffer for each part. Static sizes stay static.
// CHECK-LABEL: @stacked
//       CHECK: scf.while {{.*}} : (tensor<9xf32>, tensor<9xf32>)
//   CHECK-NOT:   prim.concat
// CHECK-COUNT-4: prim.update_slice {{.*}} into tensor<9xf32>
//   CHECK-NOT:   prim.concat
//       CHECK:   scf.yield
//       CHECK: prim.concat {{.*}} -> tensor<2x8xf32>
func.func @stacked(%first: tensor<2x8xf32>, %step: tensor<1xf32>, %at: index, %more: i1)
    -> tensor<2x8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %last = scf.while (%all = %first) : (tensor<2x8xf32>) -> tensor<2x8xf32> {
    scf.condition(%more) %all : tensor<2x8xf32>
  } do {
  ^bb0(%all: tensor<2x8xf32>):
    %0 = prim.slice %all[%c0, %c0] [%c1, %c1] : tensor<2x8xf32> -> tensor<1x8xf32>
    %1 = prim.slice %all[%c1, %c0] [%c1, %c1] : tensor<2x8xf32> -> tensor<1x8xf32>
    %2 = prim.reshape %0 : tensor<1x8xf32> -> tensor<8xf32>
    %3 = prim.reshape %1 : tensor<1x8xf32> -> tensor<8xf32>
    %keys = prim.concat %2, %step axis 0 : tensor<8xf32>, tensor<1xf32> -> tensor<9xf32>
    %values = prim.concat %3, %step axis 0 : tensor<8xf32>, tensor<1xf32> -> tensor<9xf32>
    %4 = prim.reshape %keys : tensor<9xf32> -> tensor<1x9xf32>
    %5 = prim.reshape %values : tensor<9xf32> -> tensor<1x9xf32>
    %both = prim.concat %4, %5 axis 0 : tensor<1x9xf32>, tensor<1x9xf32> -> tensor<2x9xf32>
    %old = prim.slice %both[%c0, %c0] [%c1, %c1] : tensor<2x9xf32> -> tensor<2x8xf32>
    %new = prim.slice %both[%c0, %c8] [%c1, %c1] : tensor<2x9xf32> -> tensor<2x1xf32>
    %next = prim.update_slice %new into %old[%c0, %at] : tensor<2x1xf32> into tensor<2x8xf32>
    scf.yield %next : tensor<2x8xf32>
  }
  return %last : tensor<2x8xf32>
}

// What is put in front moves all the rest.
// CHECK-LABEL: @prepends
//       CHECK: prim.concat
func.func @prepends(%first: tensor<?xf32>, %step: tensor<1xf32>, %more: i1) -> tensor<?xf32> {
  %last = scf.while (%all = %first) : (tensor<?xf32>) -> tensor<?xf32> {
    scf.condition(%more) %all : tensor<?xf32>
  } do {
  ^bb0(%all: tensor<?xf32>):
    %next = prim.concat %step, %all axis 0 : tensor<1xf32>, tensor<?xf32> -> tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %last : tensor<?xf32>
}
