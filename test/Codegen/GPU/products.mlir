// DEFINE: %{options} =
// DEFINE: %{emit} = %opt %s --split-input-file --tfimp-form-kernels=gpu --tfimp-place-tensors --tfimp-bufferize \
// DEFINE:   --tfimp-gpu-select-schedules=%{options} --tfimp-gpu-emit-kernels
// RUN: %{emit} | FileCheck %s --check-prefixes=CHECK,EXACT
// REDEFINE: %{options} = allow-tf32
// RUN: %{emit} | FileCheck %s --check-prefixes=CHECK,TF32

// CHECK-LABEL: func.func @entry.large
//       CHECK:   gpu.launch_func {{.*}} blocks in (%c1024,
//   CHECK-NOT:   gpu.launch_func
//       CHECK: gpu.module
// All four slots are filled, and the first fragments are loaded before the loop.
//       CHECK:   nvgpu.device_async_copy {{.*}}, 4 {bypassL1}
//       CHECK:   nvvm.cp.async.wait.group 3
//  CHECK-NEXT:   gpu.barrier
//        TF32:   nvgpu.ldmatrix
//       CHECK:   scf.for
//       EXACT:     vector.fma {{.*}} : vector<8xf32>
//        TF32:     nvgpu.ldmatrix
//        TF32:     arith.cmpf ord
//        TF32:     nvvm.mma.sync {{.*}}#nvvm.shape<m = 16, n = 8, k = 8>
//       CHECK:     nvvm.cp.async.wait.group 2
//  CHECK-NEXT:     gpu.barrier
//   CHECK-NOT:     scf.if
//       CHECK:     nvgpu.device_async_copy
//       CHECK:     nvvm.cp.async.commit.group
//   EXACT-NOT:     nvvm.mma.sync
//        TF32:     nvgpu.ldmatrix
//        TF32:     nvvm.mma.sync
func.func @large(%a: tensor<4096x4096xf32>, %b: tensor<4096x4096xf32>, %c: tensor<4096x4096xf32>)
    -> tensor<4096x4096xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<4096x4096xf32>, tensor<4096x4096xf32>) outs(%c : tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
  return %0 : tensor<4096x4096xf32>
}

// -----

// Few tiles split their depth. Halves always use tensor cores.
//   CHECK-LABEL: func.func @entry.deep
//         CHECK:   gpu.alloc
// CHECK-COUNT-2:   gpu.launch_func
//         CHECK: gpu.module
//         CHECK:   nvgpu.ldmatrix {{.*}} transpose = false
//         CHECK:   nvgpu.ldmatrix {{.*}} transpose = true
//         CHECK:   nvvm.mma.sync {{.*}}#nvvm.shape<m = 16, n = 8, k = 16>
func.func @deep(%a: tensor<64x8192xf16>, %b: tensor<8192x64xf16>, %c: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<64x8192xf16>, tensor<8192x64xf16>) outs(%c : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %0 : tensor<64x64xf32>
}

// -----

// Padding is a copy that reads nothing, in the convolution's own launch.
// CHECK-LABEL: func.func @entry.padded
//       CHECK: gpu.module
//  CHECK-NEXT:   gpu.func @contract_1
//       CHECK:   %[[SIZE:.*]] = arith.select %{{.*}}, %c4{{.*}}, %c0
//       CHECK:   nvgpu.device_async_copy {{.*}}, 4, %[[SIZE]]
//   CHECK-NOT:   gpu.func
func.func @padded(%x: tensor<32x28x28x32xf32>, %w: tensor<3x3x32x64xf32>, %y: tensor<32x28x28x64xf32>)
    -> tensor<32x28x28x64xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %i: index, %j: index, %c: index):
    tensor.yield %zero : f32
  } : tensor<32x28x28x32xf32> to tensor<32x30x30x32xf32>
  %0 = linalg.conv_2d_nhwc_hwcf ins(%padded, %w : tensor<32x30x30x32xf32>, tensor<3x3x32x64xf32>) outs(%y : tensor<32x28x28x64xf32>) -> tensor<32x28x28x64xf32>
  return %0 : tensor<32x28x28x64xf32>
}

// -----

// A zero point is stored where nothing is copied. Bytes are transposed in pairs, and then shuffled.
// CHECK-LABEL: func.func @entry.bytes
//       CHECK: gpu.module
//  CHECK-NEXT:   gpu.func @contract_1
//       CHECK:   scf.if
//       CHECK:     nvgpu.device_async_copy {{.*}}, 16
//  CHECK-NEXT:   } else {
//       CHECK:     vector.store {{.*}}, vector<16xi8>
//       CHECK:   nvgpu.ldmatrix {{.*}} transpose = true
//       CHECK:   vector.shuffle {{.*}} [0, 2, 4, 6]
//       CHECK:   nvvm.mma.sync {{.*}}#nvvm.mma_type<s8>{{.*}}#nvvm.shape<m = 16, n = 8, k = 32>
//   CHECK-NOT:   gpu.func
func.func @bytes(%x: tensor<32x28x28x64xi8>, %w: tensor<3x3x64x64xi8>, %y: tensor<32x28x28x64xi32>)
    -> tensor<32x28x28x64xi32> {
  %zero = arith.constant -128 : i8
  %padded = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %i: index, %j: index, %c: index):
    tensor.yield %zero : i8
  } : tensor<32x28x28x64xi8> to tensor<32x30x30x64xi8>
  %0 = linalg.conv_2d_nhwc_hwcf ins(%padded, %w : tensor<32x30x30x64xi8>, tensor<3x3x64x64xi8>) outs(%y : tensor<32x28x28x64xi32>) -> tensor<32x28x28x64xi32>
  return %0 : tensor<32x28x28x64xi32>
}
