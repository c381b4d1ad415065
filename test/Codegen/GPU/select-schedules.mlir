// RUN: %opt %s --split-input-file --verify-diagnostics --tfimp-linalg-to-schedules=target=cuda \
// RUN:   | FileCheck %s -DTF32=false
// RUN: %opt %s --split-input-file --verify-diagnostics --tfimp-linalg-to-schedules="target=cuda allow-tf32" \
// RUN:   | FileCheck %s -DTF32=true

// CHECK-LABEL: func.func @entry.movement
// CHECK: #kernel.gpu.transposition
// CHECK: #kernel.gpu.elementwise
func.func @movement(%x: tensor<70x40xf32>, %y: tensor<70x2xf32>) -> (tensor<40x70xf32>, tensor<2x70xf32>) {
  %e0 = tensor.empty() : tensor<40x70xf32>
  %0 = linalg.transpose ins(%x : tensor<70x40xf32>) outs(%e0 : tensor<40x70xf32>) permutation = [1, 0]
  %e1 = tensor.empty() : tensor<2x70xf32>
  %1 = linalg.transpose ins(%y : tensor<70x2xf32>) outs(%e1 : tensor<2x70xf32>) permutation = [1, 0]
  return %0, %1 : tensor<40x70xf32>, tensor<2x70xf32>
}

// -----

// With many rows a warp for each is enough, and terms in order are for one thread.
// CHECK-LABEL: func.func @entry.teams
// CHECK: #kernel.gpu.reduction<team = 32>
// CHECK: #kernel.gpu.reduction<team = 1>
func.func @teams(%x: tensor<4096x1024xf32>, %init: tensor<4096xf32>) -> (tensor<4096xf32>, tensor<4096xf32>) {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<4096x1024xf32>) outs(%init : tensor<4096xf32>) dimensions = [1]
  %1 = linalg.reduce { arith.subf } ins(%x : tensor<4096x1024xf32>) outs(%init : tensor<4096xf32>) dimensions = [1]
  return %0, %1 : tensor<4096xf32>, tensor<4096xf32>
}

// -----

// A row of 2048 floats stays in the registers of 128 threads.
// CHECK-LABEL: func.func @entry.rows
// CHECK: #kernel.gpu.rows<team = 128>
func.func @rows(%x: tensor<4096x2048xf32>, %init: tensor<4096xf32>) -> tensor<4096x2048xf32> {
  %e = tensor.empty() : tensor<4096x2048xf32>
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<4096x2048xf32>) outs(%init : tensor<4096xf32>) dimensions = [1]
  %0 = linalg.broadcast ins(%sum : tensor<4096xf32>) outs(%e : tensor<4096x2048xf32>) dimensions = [1]
  %1 = linalg.div ins(%x, %0 : tensor<4096x2048xf32>, tensor<4096x2048xf32>) outs(%e : tensor<4096x2048xf32>) -> tensor<4096x2048xf32>
  return %1 : tensor<4096x2048xf32>
}

// -----

// Few tiles split their depth. Halves always use tensor cores.
// CHECK-LABEL: func.func @entry.products
// CHECK: #kernel.gpu.contraction<tile_m = 128, tile_n = 128, {{.*}} splits = 1, buffers = 4, tensor_cores = [[TF32]]
// CHECK: #kernel.gpu.contraction<{{.*}} splits = {{[0-9][0-9]}}, buffers = 8, tensor_cores = true
func.func @products(%a: tensor<4096x4096xf32>, %b: tensor<64x8192xf16>, %c: tensor<8192x64xf16>, %d: tensor<64x64xf32>)
    -> (tensor<4096x4096xf32>, tensor<64x64xf32>) {
  %0 = linalg.matmul ins(%a, %a : tensor<4096x4096xf32>, tensor<4096x4096xf32>) outs(%a : tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
  %1 = linalg.matmul ins(%b, %c : tensor<64x8192xf16>, tensor<8192x64xf16>) outs(%d : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %0, %1 : tensor<4096x4096xf32>, tensor<64x64xf32>
}

// -----

// Tiles of 32 by 32 would be 100 blocks for 132 multiprocessors.
// CHECK-LABEL: func.func @entry.fills
// CHECK: #kernel.gpu.contraction<tile_m = 16, {{.*}} splits = 1, {{.*}} tensor_cores = true>
func.func @fills(%a: tensor<784x512xi8>, %b: tensor<512x128xi8>, %c: tensor<784x128xi32>) -> tensor<784x128xi32> {
  %0 = linalg.matmul ins(%a, %b : tensor<784x512xi8>, tensor<512x128xi8>) outs(%c : tensor<784x128xi32>) -> tensor<784x128xi32>
  return %0 : tensor<784x128xi32>
}

// -----

// CHECK-LABEL: func.func @entry.falls
// CHECK: kernel.fallback = {{.*}}#kernel.gpu.reduction
func.func @falls(%a: tensor<64x64xi64>) -> tensor<64x64xi64> {
  // expected-remark @+1 {{runs in general loops: there are no tiles for this reduction of i64}}
  %0 = linalg.matmul ins(%a, %a : tensor<64x64xi64>, tensor<64x64xi64>) outs(%a : tensor<64x64xi64>) -> tensor<64x64xi64>
  return %0 : tensor<64x64xi64>
}
