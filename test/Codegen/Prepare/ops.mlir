// RUN: %opt %s --tfimp-prepare-linalg --tfimp-check-linalg-stage --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=affine. --implicit-check-not=@double

func.func private @double(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = arith.addf %x, %x : tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @calls
// CHECK-COUNT-2: arith.addf {{.*}} : f32
func.func @calls(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = call @double(%x) : (tensor<?xf32>) -> tensor<?xf32>
  %1 = call @double(%0) : (tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// A slice is a view, which fuses with its reader.
// CHECK-LABEL: @slice
//       CHECK:   %[[I:.*]] = linalg.index 0
//       CHECK:   %[[FAR:.*]] = arith.muli %[[I]], %c2
//       CHECK:   %[[AT:.*]] = arith.addi %[[FAR]], %c1
//       CHECK:   tensor.extract %arg0[%{{.*}}, %[[AT]]]
func.func @slice(%x: tensor<4x9xf32>, %at: tensor<i64>) -> tensor<3xf32> {
  %0 = tensor.extract %at[] : tensor<i64>
  %1 = arith.index_cast %0 : i64 to index
  %row = affine.apply affine_map<(i) -> (i mod 4)>(%1)
  %2 = tensor.extract_slice %x[%row, 1] [1, 3] [1, 2] : tensor<4x9xf32> to tensor<3xf32>
  return %2 : tensor<3xf32>
}

// The maximum is one that the reduction schedule can spread over lanes.
// CHECK-LABEL: @softmax
//       CHECK:   %[[LEAST:.*]] = arith.constant 0xFF800000
//       CHECK:   linalg.fill ins(%[[LEAST]]
//       CHECK:   arith.maximumf
//       CHECK:   math.exp
//       CHECK:   arith.divf
func.func @softmax(%x: tensor<2x8xf32>) -> tensor<2x8xf32> {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<2x8xf32>) outs(%x : tensor<2x8xf32>) -> tensor<2x8xf32>
  return %0 : tensor<2x8xf32>
}

// One condition picks a whole tensor, whatever its size.
// CHECK-LABEL: @select
//   CHECK-NOT:   linalg.generic
//       CHECK:   scf.if
func.func @select(%flag: tensor<i1>, %a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %0 = tensor.extract %flag[] : tensor<i1>
  %1 = arith.select %0, %a, %b : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @bitcast_and_copy
//       CHECK:   arith.bitcast {{.*}} : f32 to i32
//   CHECK-NOT:   linalg.generic
//       CHECK:   return
func.func @bitcast_and_copy(%x: tensor<4xf32>) -> tensor<4xi32> {
  %0 = tensor.bitcast %x : tensor<4xf32> to tensor<4xi32>
  %empty = tensor.empty() : tensor<4xi32>
  %1 = linalg.copy ins(%0 : tensor<4xi32>) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  return %1 : tensor<4xi32>
}

// CHECK-LABEL: @accumulator
//       CHECK:   %[[ZEROS:.*]] = linalg.fill
//       CHECK:   %[[SUM:.*]] = linalg.generic {{.*}} outs(%[[ZEROS]]
//       CHECK:   linalg.generic {{.*}} ins(%[[SUM]], %arg1
func.func @accumulator(%x: tensor<4x4xf32>, %bias: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = linalg.matmul ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%bias : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// Each result gets an op, with the loops that it needs, in its own order.
// CHECK-LABEL: @results
//       CHECK:   %[[EMPTY:.*]] = tensor.empty() : tensor<3x2xf32>
//       CHECK:   indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>]
//  CHECK-SAME:   ["parallel", "parallel"]} ins(%arg0, %arg1 : {{.*}}) outs(%[[EMPTY]]
//  CHECK-NEXT:   ^bb0
//  CHECK-NEXT:   arith.subf
//  CHECK-NEXT:   linalg.yield
//       CHECK:   ["parallel", "reduction"]} ins(%arg0 : tensor<2x3xf32>) outs(%arg2
func.func @results(%x: tensor<2x3xf32>, %a: tensor<3x2xf32>, %b: tensor<2xf32>) -> (tensor<3x2xf32>, tensor<2xf32>) {
  %0:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<2x3xf32>) outs(%a, %b : tensor<3x2xf32>, tensor<2xf32>) {
  ^bb0(%element: f32, %old: f32, %sum: f32):
    %1 = arith.subf %element, %old : f32
    %2 = arith.addf %element, %sum : f32
    linalg.yield %1, %2 : f32, f32
  } -> (tensor<3x2xf32>, tensor<2xf32>)
  return %0#0, %0#1 : tensor<3x2xf32>, tensor<2xf32>
}
