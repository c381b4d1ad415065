// RUN: %opt %s --tfimp-set-target="triple=x86_64-linux-gnu cpu=x86-64" --tfimp-cpu-pack-weights | FileCheck %s
// RUN: not %opt %s --tfimp-cpu-pack-weights 2>&1 | FileCheck %s --check-prefix=NO-TARGET

// NO-TARGET: error: the module has no valid 'host.target': run --tfimp-set-target first

// Transposed weights become one panel, padded with zeros to a vector of four.
// Both products share it, and the old weights are gone.

// CHECK-LABEL: func.func @tied(
//   CHECK-NOT:   dense_resource<weights>
//       CHECK:   %[[PACKED:.*]] = arith.constant dense_resource<packed> : tensor<1x1x2x4xf32>
//       CHECK:   %[[VIEW:.*]] = kernel.unpack %[[PACKED]] batch [] depth [1] columns [0]
//       CHECK:   linalg.generic {{.*}} ins(%arg0, %[[VIEW]] :
//       CHECK:   arith.constant dense_resource<packed> :
//       CHECK: packed: "0x080000000000803F000040400000A0400000000000000040000080400000C04000000000"
//   CHECK-NOT: weights:
#lhs = affine_map<(m, n, k) -> (m, k)>
#rhs = affine_map<(m, n, k) -> (n, k)>
#out = affine_map<(m, n, k) -> (m, n)>
#product = {indexing_maps = [#lhs, #rhs, #out], iterator_types = ["parallel", "parallel", "reduction"]}
func.func @tied(%x: tensor<5x2xf32>, %init: tensor<5x3xf32>) -> tensor<5x3xf32> {
  %w = arith.constant dense_resource<weights> : tensor<3x2xf32>
  %0 = linalg.generic #product ins(%x, %w : tensor<5x2xf32>, tensor<3x2xf32>) outs(%init : tensor<5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %sum, %p : f32
    linalg.yield %s : f32
  } -> tensor<5x3xf32>
  %1 = linalg.generic #product ins(%x, %w : tensor<5x2xf32>, tensor<3x2xf32>) outs(%0 : tensor<5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %sum, %p : f32
    linalg.yield %s : f32
  } -> tensor<5x3xf32>
  return %1 : tensor<5x3xf32>
}

// The numbers 1 to 6.
{-#
  dialect_resources: {builtin: {
    weights: "0x040000000000803F0000004000004040000080400000A0400000C040"
  }}
#-}
