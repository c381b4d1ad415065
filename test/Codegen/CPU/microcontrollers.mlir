// DEFINE: %{select} = %opt %s --split-input-file --tfimp-linalg-to-schedules
// RUN: %{select}="triple=thumbv6m-none-eabi" | FileCheck %s --check-prefixes=CHECK,M0
// RUN: %{select}="triple=thumbv7m-none-eabi" | FileCheck %s --check-prefixes=CHECK,M3
// RUN: %{select}="triple=thumbv7em-none-eabihf" | FileCheck %s --check-prefixes=CHECK,M4
// RUN: %{select}="triple=thumbv8.1m.main-none-eabi cpu=cortex-m55" | FileCheck %s --check-prefixes=CHECK,M55

// The padded image is not stored: there is one kernel, and nothing in the arena.
// CHECK-LABEL: module
// CHECK-NOT: host.reserve
// CHECK: func.func private @contract_1(
// M0-SAME: microkernel = "thumb_muls", tile_m = 4, tile_n = 1
// M3-SAME: microkernel = "thumb_mla", tile_m = 4, tile_n = 1
// M4-SAME: microkernel = "thumb_smlad", tile_m = 4, tile_n = 1
// M55-SAME: microkernel = "helium_vmlava", tile_m = 2, tile_n = 4
// CHECK-NOT: func.func private
func.func @convolution(%x: tensor<1x8x8x2xi8>, %y: tensor<1x9x9x8xi32>) -> tensor<1x9x9x8xi32> {
  %zero = arith.constant -3 : i8
  %w = arith.constant dense<"0x0102030405060708090A0B0C0D0E0F100102030405060708090A0B0C0D0E0F100102030405060708090A0B0C0D0E0F100102030405060708090A0B0C0D0E0F10"> : tensor<2x2x2x8xi8>
  %padded = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%a: index, %b: index, %c: index, %d: index):
    tensor.yield %zero : i8
  } : tensor<1x8x8x2xi8> to tensor<1x10x10x2xi8>
  %0 = linalg.conv_2d_nhwc_hwcf ins(%padded, %w : tensor<1x10x10x2xi8>, tensor<2x2x2x8xi8>)
      outs(%y : tensor<1x9x9x8xi32>) -> tensor<1x9x9x8xi32>
  return %0 : tensor<1x9x9x8xi32>
}

// -----

// One row is read where it is, for four columns at a time.
// CHECK-LABEL: func.func @entry.dense
// CHECK: tile_m = 1, tile_n = 4
func.func @dense(%x: tensor<1x4xi8>, %y: tensor<1x4xi32>) -> tensor<1x4xi32> {
  %w = arith.constant dense<"0x0102030405060708090A0B0C0D0E0F10"> : tensor<4x4xi8>
  %0 = linalg.matmul ins(%x, %w : tensor<1x4xi8>, tensor<4x4xi8>) outs(%y : tensor<1x4xi32>) -> tensor<1x4xi32>
  return %0 : tensor<1x4xi32>
}

// -----

// Floats get a tile only if there is an FPU to hold it.
// CHECK-LABEL: func.func @entry.floats
// M0: microkernel = "plain", tile_m = 1, tile_n = 1
// M3: microkernel = "plain", tile_m = 1, tile_n = 1
// M4: microkernel = "plain", tile_m = 3, tile_n = 4
// M55: microkernel = "plain", tile_m = 3, tile_n = 4
func.func @floats(%x: tensor<9x5xf32>, %w: tensor<5x8xf32>, %y: tensor<9x8xf32>) -> tensor<9x8xf32> {
  %0 = linalg.matmul ins(%x, %w : tensor<9x5xf32>, tensor<5x8xf32>) outs(%y : tensor<9x8xf32>) -> tensor<9x8xf32>
  return %0 : tensor<9x8xf32>
}

// -----

// The pixels of a group divide the width, and only Helium has lanes.
// CHECK-LABEL: func.func @entry.window
// M0: #kernel.cpu.window<pixels = 3, lanes = 1>
// M4: #kernel.cpu.window<pixels = 4, lanes = 1>
// M55: #kernel.cpu.window<pixels = 4, lanes = 4>
func.func @window(%x: tensor<1x14x14x8xi8>, %w: tensor<3x3x8xi8>, %y: tensor<1x12x12x8xi32>) -> tensor<1x12x12x8xi32> {
  %0 = linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %w : tensor<1x14x14x8xi8>, tensor<3x3x8xi8>)
      outs(%y : tensor<1x12x12x8xi32>) -> tensor<1x12x12x8xi32>
  return %0 : tensor<1x12x12x8xi32>
}

// -----

// Buffers of 1, 1 and 2 KiB in turn need 3 KiB. In the order of their births they would take 4.
// CHECK-LABEL: func.func @entry.arena
// CHECK: host.reserve {{.*}}3072
func.func @arena(%x: tensor<16x16xf32>, %w: tensor<16x32xf32>, %v: tensor<32x16xf32>,
                 %y: tensor<16x32xf32>) -> tensor<16x16xf32> {
  %0 = linalg.matmul ins(%x, %x : tensor<16x16xf32>, tensor<16x16xf32>) outs(%x : tensor<16x16xf32>) -> tensor<16x16xf32>
  %1 = linalg.matmul ins(%0, %x : tensor<16x16xf32>, tensor<16x16xf32>) outs(%x : tensor<16x16xf32>) -> tensor<16x16xf32>
  %2 = linalg.matmul ins(%1, %w : tensor<16x16xf32>, tensor<16x32xf32>) outs(%y : tensor<16x32xf32>) -> tensor<16x32xf32>
  %3 = linalg.matmul ins(%2, %v : tensor<16x32xf32>, tensor<32x16xf32>) outs(%x : tensor<16x16xf32>) -> tensor<16x16xf32>
  return %3 : tensor<16x16xf32>
}
