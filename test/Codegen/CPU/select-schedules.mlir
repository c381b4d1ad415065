// RUN: %opt %s --split-input-file --verify-diagnostics \
// RUN:   --tfimp-linalg-to-schedules="triple=x86_64-linux-gnu cpu=x86-64-v3" | FileCheck %s
// RUN: %opt %s --split-input-file \
// RUN:   --tfimp-linalg-to-schedules="triple=x86_64-linux-gnu cpu=x86-64-v3 optimize=false" \
// RUN:   | grep -o "#kernel.*>" | not grep -v -e "<lanes = 1>" -e "<result_lanes = 1, term_lanes = 1>"

// CHECK-LABEL: func.func @entry.elementwise
// CHECK: #kernel.cpu.elementwise<lanes = 8>
func.func @elementwise(%x: tensor<70xf32>) -> tensor<70xf32> {
  %0 = linalg.abs ins(%x : tensor<70xf32>) outs(%x : tensor<70xf32>) -> tensor<70xf32>
  return %0 : tensor<70xf32>
}

// -----

// A block is as large as its shorter side needs. With two columns, none pays.
// CHECK-LABEL: func.func @entry.transposition
// CHECK: #kernel.cpu.transposition<lanes = 4>
// CHECK: #kernel.cpu.elementwise
func.func @transposition(%x: tensor<70x4xf32>, %y: tensor<70x2xf32>) -> (tensor<4x70xf32>, tensor<2x70xf32>) {
  %e0 = tensor.empty() : tensor<4x70xf32>
  %0 = linalg.transpose ins(%x : tensor<70x4xf32>) outs(%e0 : tensor<4x70xf32>) permutation = [1, 0]
  %e1 = tensor.empty() : tensor<2x70xf32>
  %1 = linalg.transpose ins(%y : tensor<70x2xf32>) outs(%e1 : tensor<2x70xf32>) permutation = [1, 0]
  return %0, %1 : tensor<4x70xf32>, tensor<2x70xf32>
}

// -----

// The lanes lie along what is contiguous, unless the terms must stay in order.
// CHECK-LABEL: func.func @entry.reduction
// CHECK: #kernel.cpu.reduction<result_lanes = 1, term_lanes = 32>
// CHECK: #kernel.cpu.reduction<result_lanes = 32, term_lanes = 1>
// CHECK: #kernel.cpu.reduction<result_lanes = 32, term_lanes = 1>
func.func @reduction(%x: tensor<90x90xf32>, %init: tensor<90xf32>) -> (tensor<90xf32>, tensor<90xf32>, tensor<90xf32>) {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<90x90xf32>) outs(%init : tensor<90xf32>) dimensions = [1]
  %1 = linalg.reduce { arith.addf } ins(%x : tensor<90x90xf32>) outs(%init : tensor<90xf32>) dimensions = [0]
  %2 = linalg.reduce { arith.subf } ins(%x : tensor<90x90xf32>) outs(%init : tensor<90xf32>) dimensions = [1]
  return %0, %1, %2 : tensor<90xf32>, tensor<90xf32>, tensor<90xf32>
}

// -----

// Threads share the terms if those are outermost, many, and free to join in any order.
// CHECK-LABEL: func.func @entry.parts
// CHECK: #kernel.cpu.reduction<result_lanes = 32, term_lanes = 1, parts = 16>
// CHECK: #kernel.cpu.reduction<result_lanes = 1, term_lanes = 32>
// CHECK: #kernel.cpu.reduction<result_lanes = 32, term_lanes = 1>
func.func @parts(%tall: tensor<90000x32xf32>, %wide: tensor<32x90000xf32>, %init: tensor<32xf32>)
    -> (tensor<32xf32>, tensor<32xf32>, tensor<32xf32>) {
  %0 = linalg.reduce { arith.addf } ins(%tall : tensor<90000x32xf32>) outs(%init : tensor<32xf32>) dimensions = [0]
  %1 = linalg.reduce { arith.addf } ins(%wide : tensor<32x90000xf32>) outs(%init : tensor<32xf32>) dimensions = [1]
  %2 = linalg.reduce { arith.subf } ins(%tall : tensor<90000x32xf32>) outs(%init : tensor<32xf32>) dimensions = [0]
  return %0, %1, %2 : tensor<32xf32>, tensor<32xf32>, tensor<32xf32>
}

// -----

// Three rows of all these channels would not fit the first level of cache.
// CHECK-LABEL: func.func @entry.wide_window
// CHECK: #kernel.cpu.window<pixels = 7, lanes = 8, channels = 96>
func.func @wide_window(%x: tensor<1x16x16x576xf32>, %w: tensor<3x3x576xf32>, %y: tensor<1x14x14x576xf32>) -> tensor<1x14x14x576xf32> {
  %0 = linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %w : tensor<1x16x16x576xf32>, tensor<3x3x576xf32>)
      outs(%y : tensor<1x14x14x576xf32>) -> tensor<1x14x14x576xf32>
  return %0 : tensor<1x14x14x576xf32>
}

// -----

// Fourteen pixels make two even groups.
// CHECK-LABEL: func.func @entry.window
// CHECK: #kernel.cpu.window<pixels = 7, lanes = 8>
func.func @window(%x: tensor<1x16x16x32xf32>, %w: tensor<3x3x32xf32>, %y: tensor<1x14x14x32xf32>) -> tensor<1x14x14x32xf32> {
  %0 = linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %w : tensor<1x16x16x32xf32>, tensor<3x3x32xf32>)
      outs(%y : tensor<1x14x14x32xf32>) -> tensor<1x14x14x32xf32>
  return %0 : tensor<1x14x14x32xf32>
}

// -----

// The microkernel follows the type of the sums, and a deep product is cut into blocks.
// CHECK-LABEL: func.func @entry.products
// CHECK: #kernel.cpu.contraction<microkernel = "fma_f32", tile_m = 6, tile_n = 16, block_m = {{[0-9]+}}, block_n = 16, block_k = 2048, columns_outer = true>
// CHECK: #kernel.cpu.contraction<microkernel = "fma_f64", {{.*}} block_k = 24>
// CHECK: #kernel.cpu.contraction<microkernel = "x86_madd_i8",
func.func @products(%a: tensor<96x9000xf32>, %b: tensor<9000x512xf32>, %c: tensor<96x512xf32>,
                    %d: tensor<24x24xf64>, %e: tensor<24x24xi8>, %f: tensor<24x24xi32>)
    -> (tensor<96x512xf32>, tensor<24x24xf64>, tensor<24x24xi32>) {
  %0 = linalg.matmul ins(%a, %b : tensor<96x9000xf32>, tensor<9000x512xf32>) outs(%c : tensor<96x512xf32>) -> tensor<96x512xf32>
  %1 = linalg.matmul ins(%d, %d : tensor<24x24xf64>, tensor<24x24xf64>) outs(%d : tensor<24x24xf64>) -> tensor<24x24xf64>
  %2 = linalg.matmul ins(%e, %e : tensor<24x24xi8>, tensor<24x24xi8>) outs(%f : tensor<24x24xi32>) -> tensor<24x24xi32>
  return %0, %1, %2 : tensor<96x512xf32>, tensor<24x24xf64>, tensor<24x24xi32>
}

// -----

// One row would not repay copying the other operand, so this is no fall.
// CHECK-LABEL: func.func @entry.one_row
// CHECK: attributes {kernel.function, kernel.schedule = #kernel.cpu.reduction
func.func @one_row(%a: tensor<1x64xf32>, %b: tensor<64x64xf32>) -> tensor<1x64xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<1x64xf32>, tensor<64x64xf32>) outs(%a : tensor<1x64xf32>) -> tensor<1x64xf32>
  return %0 : tensor<1x64xf32>
}

// -----

// CHECK-LABEL: func.func @entry.falls
// CHECK: kernel.fallback = "there are no tiles for this reduction of i64"
// CHECK: kernel.fallback = "complex numbers are not vectorised", {{.*}}#kernel.cpu.elementwise<lanes = 1>
func.func @falls(%a: tensor<64x64xi64>, %z: tensor<9xcomplex<f64>>) -> (tensor<64x64xi64>, tensor<9xcomplex<f64>>) {
  // expected-remark @+1 {{runs in general loops: there are no tiles for this reduction of i64}}
  %0 = linalg.matmul ins(%a, %a : tensor<64x64xi64>, tensor<64x64xi64>) outs(%a : tensor<64x64xi64>) -> tensor<64x64xi64>
  // expected-remark @+1 {{runs in general loops: complex numbers are not vectorised}}
  %1 = linalg.mul ins(%z, %z : tensor<9xcomplex<f64>>, tensor<9xcomplex<f64>>) outs(%z : tensor<9xcomplex<f64>>) -> tensor<9xcomplex<f64>>
  return %0, %1 : tensor<64x64xi64>, tensor<9xcomplex<f64>>
}
