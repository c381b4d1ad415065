// RUN: %opt %s --tfimp-fold-scales | FileCheck %s

// (conv - [1, 2]) * [2, 4] + [10, 20]
// CHECK-LABEL: @batch_norm
// CHECK-NEXT: %[[W:.*]] = prim.constant dense<{{\[\[\[}}2.0{{.*}}, 8.0{{.*}}]]]>
// CHECK-NEXT: %[[CONV:.*]] = prim.convolution %arg0, %[[W]]
// CHECK-NEXT: %[[SHIFT:.*]] = prim.constant dense<[8.0{{.*}}, 1.2{{.*}}]>
// CHECK-NEXT: %[[BIAS:.*]] = prim.broadcast %[[SHIFT]] axes [2] sizes(%arg1)
// CHECK-NEXT: prim.binary add %[[CONV]], %[[BIAS]]
// CHECK-NEXT: return
func.func @batch_norm(%x: tensor<?x5x1xf32>, %n: index) -> tensor<?x5x2xf32> {
  %w = prim.constant dense_resource<shared> : tensor<1x1x2xf32>
  %mean = prim.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %scale = prim.constant dense<[2.0, 4.0]> : tensor<2xf32>
  %offset = prim.constant dense<[10.0, 20.0]> : tensor<2xf32>
  %0 = prim.convolution %x, %w sizes(%n)
      {strides = array<i64: 1>, dilations = array<i64: 1>, groups = 1}
      : tensor<?x5x1xf32>, tensor<1x1x2xf32> -> tensor<?x5x2xf32>
  %1 = prim.broadcast %mean axes [2] sizes(%n) : tensor<2xf32> -> tensor<?x5x2xf32>
  %2 = prim.binary sub %0, %1 : tensor<?x5x2xf32> -> tensor<?x5x2xf32>
  %3 = prim.broadcast %scale axes [2] sizes(%n) : tensor<2xf32> -> tensor<?x5x2xf32>
  %4 = prim.binary mul %3, %2 : tensor<?x5x2xf32> -> tensor<?x5x2xf32>
  %5 = prim.broadcast %offset axes [2] sizes(%n) : tensor<2xf32> -> tensor<?x5x2xf32>
  %6 = prim.binary add %4, %5 : tensor<?x5x2xf32> -> tensor<?x5x2xf32>
  return %6 : tensor<?x5x2xf32>
}

// CHECK-LABEL: @transposed_weights
// CHECK-NEXT: prim.constant dense<{{\[\[}}1.0{{.*}}, 2.0{{.*}}], [3.0{{.*}}, 4.0{{.*}}]]>
// CHECK-NEXT: prim.contract
// CHECK-NEXT: return
func.func @transposed_weights(%x: tensor<3x2xf64>) -> tensor<3x2xf64> {
  %w = prim.constant dense<[[2.0, 4.0], [12.0, 16.0]]> : tensor<2x2xf64>
  %divisor = prim.constant dense<[2.0, 4.0]> : tensor<2xf64>
  %0 = prim.contract %x [0, 2], %w [1, 2] : tensor<3x2xf64>, tensor<2x2xf64> -> tensor<3x2xf64>
  %1 = prim.broadcast %divisor axes [1] : tensor<2xf64> -> tensor<3x2xf64>
  %2 = prim.binary div %0, %1 : tensor<3x2xf64> -> tensor<3x2xf64>
  return %2 : tensor<3x2xf64>
}

// A scale along the rows, a division by zero, and a product with another user.
// CHECK-LABEL: @kept
// CHECK: prim.binary mul
// CHECK: prim.binary div
// CHECK: prim.binary mul
func.func @kept(%x: tensor<2x1xf32>)
    -> (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>) {
  %w = prim.constant dense_resource<shared> : tensor<1x2xf32>
  %scale = prim.constant dense<[0.0, 2.0]> : tensor<2xf32>
  %rows = prim.broadcast %scale axes [0] : tensor<2xf32> -> tensor<2x2xf32>
  %columns = prim.broadcast %scale axes [1] : tensor<2xf32> -> tensor<2x2xf32>
  %0 = prim.contract %x [0, 2], %w [2, 1] : tensor<2x1xf32>, tensor<1x2xf32> -> tensor<2x2xf32>
  %1 = prim.binary mul %0, %rows : tensor<2x2xf32> -> tensor<2x2xf32>
  %2 = prim.contract %x [0, 2], %w [2, 1] : tensor<2x1xf32>, tensor<1x2xf32> -> tensor<2x2xf32>
  %3 = prim.binary div %2, %columns : tensor<2x2xf32> -> tensor<2x2xf32>
  %4 = prim.contract %x [0, 2], %w [2, 1] : tensor<2x1xf32>, tensor<1x2xf32> -> tensor<2x2xf32>
  %5 = prim.binary mul %4, %columns : tensor<2x2xf32> -> tensor<2x2xf32>
  return %1, %3, %4, %5 : tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>
}

// With weights of a third, the sum could fall just short of an integer.
// CHECK-LABEL: @before_a_step
// CHECK: prim.binary div
func.func @before_a_step(%x: tensor<1x2xf32>) -> tensor<1x1xi32> {
  %w = prim.constant dense<[[1.0], [2.0]]> : tensor<2x1xf32>
  %three = prim.constant dense<3.0> : tensor<1x1xf32>
  %0 = prim.contract %x [0, 2], %w [2, 1] : tensor<1x2xf32>, tensor<2x1xf32> -> tensor<1x1xf32>
  %1 = prim.binary div %0, %three : tensor<1x1xf32> -> tensor<1x1xf32>
  %2 = prim.unary abs %1 : tensor<1x1xf32> -> tensor<1x1xf32>
  %3 = prim.convert %2 : tensor<1x1xf32> -> tensor<1x1xi32>
  return %3 : tensor<1x1xi32>
}

// CHECK-LABEL: @in_a_branch_before_a_step
// CHECK: prim.binary div
func.func @in_a_branch_before_a_step(%x: tensor<1x1xf32>, %taken: i1) -> tensor<1x1xf32> {
  %w = prim.constant dense<2.0> : tensor<1x1xf32>
  %three = prim.constant dense<3.0> : tensor<1x1xf32>
  %0 = scf.if %taken -> tensor<1x1xf32> {
    %1 = prim.contract %x [0, 2], %w [2, 1] : tensor<1x1xf32>, tensor<1x1xf32> -> tensor<1x1xf32>
    %2 = prim.binary div %1, %three : tensor<1x1xf32> -> tensor<1x1xf32>
    scf.yield %2 : tensor<1x1xf32>
  } else {
    scf.yield %x : tensor<1x1xf32>
  }
  %3 = prim.unary floor %0 : tensor<1x1xf32> -> tensor<1x1xf32>
  return %3 : tensor<1x1xf32>
}

// The resource that @batch_norm gave up is still used here.
// CHECK: shared: "0x040000000000803F00000040"
{-#
  dialect_resources: { builtin: { shared: "0x040000000000803F00000040" } }
#-}
