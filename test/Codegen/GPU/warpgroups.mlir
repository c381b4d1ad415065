// RUN: %opt %s --split-input-file --tfimp-linalg-to-schedules="target=cuda allow-tf32" > %t
// RUN: FileCheck %s --check-prefix=SELECT < %t
// RUN: %opt %t --split-input-file --tfimp-gpu-emit-kernels | FileCheck %s

// Tiles of 128 by 192 give 128 of the 132 multiprocessors one block each.
// SELECT-LABEL: func.func @entry.halves
//       SELECT: hopper = <tile_m = 128, tile_n = 192, splits = 1, buffers = 5>

// CHECK-LABEL: func.func @entry.halves
//       CHECK:   %[[HOPPER:.*]] = host.is_on_hopper
//  CHECK-NEXT:   scf.if %[[HOPPER]]
//       CHECK:     gpu.launch_func {{.*}} blocks in (%c128,
//       CHECK:   } else {
//       CHECK:     gpu.launch_func
//       CHECK: gpu.func {{.*}}kernel.on_hopper = true
// Three steps are on their way, while one product may still be running.
//       CHECK:   nvvm.cp.async.wait.group 2
//  CHECK-NEXT:   nvvm.fence.proxy
//  CHECK-NEXT:   gpu.barrier
//       CHECK:   nvvm.wgmma.fence.aligned
// CHECK-COUNT-4: nvvm.wgmma.mma_async {{.*}}<m = 64, n = 192, k = 16>{{.*}} A[<f16>, <one>, <row>], B[<f16>, <one>, <row>]
//       CHECK:   nvvm.wgmma.commit.group.sync.aligned
//       CHECK:   nvgpu.device_async_copy
//       CHECK:   nvvm.wgmma.wait.group.sync.aligned 1
//       CHECK:   nvvm.wgmma.wait.group.sync.aligned 0
//       CHECK: gpu.func {{.*}}kernel.on_hopper = false
//       CHECK:   nvvm.mma.sync
func.func @halves(%a: tensor<4096x3072xf16>, %b: tensor<3072x768xf16>, %c: tensor<4096x768xf32>)
    -> tensor<4096x768xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<4096x3072xf16>, tensor<3072x768xf16>)
      outs(%c : tensor<4096x768xf32>) -> tensor<4096x768xf32>
  return %0 : tensor<4096x768xf32>
}

// -----

// `wgmma` cannot transpose bytes, and `cp.async` cannot copy rows of an odd size.
// SELECT-LABEL: func.func @entry.unsuited
//   SELECT-NOT: hopper
//  CHECK-LABEL: func.func @entry.unsuited
//    CHECK-NOT: hopper
func.func @unsuited(%a: tensor<1024x1024xi8>, %b: tensor<1024x1024xi32>, %c: tensor<1023x1023xf16>,
                    %d: tensor<1023x1023xf32>) -> (tensor<1024x1024xi32>, tensor<1023x1023xf32>) {
  %0 = linalg.matmul ins(%a, %a : tensor<1024x1024xi8>, tensor<1024x1024xi8>)
      outs(%b : tensor<1024x1024xi32>) -> tensor<1024x1024xi32>
  %1 = linalg.matmul ins(%c, %c : tensor<1023x1023xf16>, tensor<1023x1023xf16>)
      outs(%d : tensor<1023x1023xf32>) -> tensor<1023x1023xf32>
  return %0, %1 : tensor<1024x1024xi32>, tensor<1023x1023xf32>
}
