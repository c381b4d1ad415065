// RUN: %opt %s --split-input-file --tfimp-form-kernels=gpu | FileCheck %s

// The difference has two readers, and is still not stored.
//   CHECK-LABEL: func.func @softmax
//         CHECK:   call @rows_1
//     CHECK-NOT:   call
//         CHECK: func.func private @rows_1{{.*}} attributes {kernel.function, kernel.on_device}
// CHECK-COUNT-2:   kernel.stage %{{.*}} tile [1]
func.func @softmax(%x: tensor<?x100xf32>, %init: tensor<?xf32>) -> tensor<?x100xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x100xf32>
  %e = tensor.empty(%n) : tensor<?x100xf32>
  %max = linalg.reduce { arith.maximumf } ins(%x : tensor<?x100xf32>) outs(%init : tensor<?xf32>) dimensions = [1]
  %0 = linalg.broadcast ins(%max : tensor<?xf32>) outs(%e : tensor<?x100xf32>) dimensions = [1]
  %1 = linalg.sub ins(%x, %0 : tensor<?x100xf32>, tensor<?x100xf32>) outs(%e : tensor<?x100xf32>) -> tensor<?x100xf32>
  %sum = linalg.reduce { arith.addf } ins(%1 : tensor<?x100xf32>) outs(%init : tensor<?xf32>) dimensions = [1]
  %2 = linalg.broadcast ins(%sum : tensor<?xf32>) outs(%e : tensor<?x100xf32>) dimensions = [1]
  %3 = linalg.div ins(%1, %2 : tensor<?x100xf32>, tensor<?x100xf32>) outs(%e : tensor<?x100xf32>) -> tensor<?x100xf32>
  return %3 : tensor<?x100xf32>
}

// -----

// Each row of the result needs the sums of all the rows.
// CHECK-LABEL: func.func @across
//       CHECK:   call @reduce_1
//       CHECK:   call @map_2
func.func @across(%x: tensor<9x9xf32>, %init: tensor<9xf32>) -> tensor<9x9xf32> {
  %e = tensor.empty() : tensor<9x9xf32>
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<9x9xf32>) outs(%init : tensor<9xf32>) dimensions = [1]
  %0 = linalg.broadcast ins(%sum : tensor<9xf32>) outs(%e : tensor<9x9xf32>) dimensions = [0]
  %1 = linalg.div ins(%x, %0 : tensor<9x9xf32>, tensor<9x9xf32>) outs(%e : tensor<9x9xf32>) -> tensor<9x9xf32>
  return %1 : tensor<9x9xf32>
}

// -----

// A sum that is needed elsewhere has to be stored.
// CHECK-LABEL: func.func @returned
//       CHECK:   call @reduce_1
//       CHECK:   call @map_2
func.func @returned(%x: tensor<7x9xf32>, %init: tensor<7xf32>) -> (tensor<7x9xf32>, tensor<7xf32>) {
  %e = tensor.empty() : tensor<7x9xf32>
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<7x9xf32>) outs(%init : tensor<7xf32>) dimensions = [1]
  %0 = linalg.broadcast ins(%sum : tensor<7xf32>) outs(%e : tensor<7x9xf32>) dimensions = [1]
  %1 = linalg.div ins(%x, %0 : tensor<7x9xf32>, tensor<7x9xf32>) outs(%e : tensor<7x9xf32>) -> tensor<7x9xf32>
  return %1, %sum : tensor<7x9xf32>, tensor<7xf32>
}

// -----

// A tensor that its readers generate is stored all the same if it is returned.
// CHECK-LABEL: func.func @generated
//   CHECK-NOT:   linalg.
//       CHECK:   return
func.func @generated(%x: tensor<9xi32>, %n: i32) -> (tensor<9xi32>, tensor<9xi32>) {
  %e = tensor.empty() : tensor<9xi32>
  %0 = linalg.fill ins(%n : i32) outs(%e : tensor<9xi32>) -> tensor<9xi32>
  %1 = linalg.add ins(%x, %0 : tensor<9xi32>, tensor<9xi32>) outs(%e : tensor<9xi32>) -> tensor<9xi32>
  return %0, %1 : tensor<9xi32>, tensor<9xi32>
}
