// RUN: %opt %s --tfimp-to-linalg --tfimp-prepare-linalg --tfimp-form-kernels | FileCheck %s

// A batch norm, a residual and an activation are the epilogue of the product,
// in the graph's order, and the weights stay as they are.
// CHECK-LABEL: @main
// CHECK: arith.constant dense<{{\[\[\[\[}}1.0{{.*}}, 2.0{{.*}}], [3.0{{.*}}, 4.0{{.*}}]]]]>
// CHECK: call @contract_1
// CHECK-NOT: call @
// CHECK: func.func private @contract_1
// CHECK: "reduction"
// CHECK: arith.subf
// CHECK: arith.mulf
// CHECK: arith.addf
// CHECK: arith.addf
// CHECK: arith.maximumf
func.func @main(%x: tensor<1x4x4x2xf32>) -> tensor<*xf32> {
  %w = tfimp.Const dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : tensor<1x1x2x2xf32>
  %mean = tfimp.Const dense<[1000.0, 2000.0]> : tensor<2xf32>
  %scale = tfimp.Const dense<[0.3, 2.0]> : tensor<2xf32>
  %offset = tfimp.Const dense<[5.0, 6.0]> : tensor<2xf32>
  %0 = tfimp.Conv2D(%x, %w) {strides = array<i64: 1, 1, 1, 1>, padding = "SAME"}
      : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> tensor<*xf32>
  %1 = tfimp.Sub(%0, %mean) : (tensor<*xf32>, tensor<2xf32>) -> tensor<*xf32>
  %2 = tfimp.Mul(%1, %scale) : (tensor<*xf32>, tensor<2xf32>) -> tensor<*xf32>
  %3 = tfimp.AddV2(%2, %offset) : (tensor<*xf32>, tensor<2xf32>) -> tensor<*xf32>
  %4 = tfimp.AddV2(%3, %x) : (tensor<*xf32>, tensor<1x4x4x2xf32>) -> tensor<*xf32>
  %5 = tfimp.Relu(%4) : (tensor<*xf32>) -> tensor<*xf32>
  return %5 : tensor<*xf32>
}
