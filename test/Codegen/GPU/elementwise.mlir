// RUN: %opt %s --tfimp-form-kernels=gpu --tfimp-place-tensors --tfimp-bufferize --tfimp-gpu-select-schedules \
// RUN:   --tfimp-gpu-emit-kernels | FileCheck %s

// RUN: not %opt %s --tfimp-form-kernels=gpu --tfimp-gpu-emit-kernels 2>&1 \
// RUN:   | FileCheck %s --check-prefix=TENSORS
// TENSORS: error: expected a kernel that stores one tensor

// CHECK: module attributes {gpu.container_module

// A static size gives the grid, of blocks small enough to reach every multiprocessor.
// An unknown one launches nothing if it is 0.
// CHECK-LABEL: func.func private @map_1
//       CHECK:   gpu.launch_func @tfimp_kernels::@map_1 blocks in (%c256, %c1, %c1) threads in (%c64, %c1, %c1)
// CHECK-LABEL: func.func private @map_2
//       CHECK:   scf.if
//  CHECK-NEXT:     arith.constant
//       CHECK:     gpu.launch_func

// CHECK-LABEL: gpu.module @tfimp_kernels
func.func @main(%a: tensor<256x256xf32>, %b: tensor<?xf16>, %c: tensor<100x50xf32>)
    -> (tensor<256x256xf32>, tensor<?xf16>, tensor<50x100xf32>, tensor<200x50xf32>) {
  // CHECK-LABEL: gpu.func @map_1
  //   CHECK-NOT:   scf.if
  //       CHECK:   arith.muli {{.*}} : i32
  //       CHECK:   vector.load {{.*}} {alignment = 16 : i64} : memref<65536xf32>, vector<4xf32>
  //       CHECK:   vector.store {{.*}} {alignment = 16 : i64}
  %e0 = tensor.empty() : tensor<256x256xf32>
  %0 = linalg.abs ins(%a : tensor<256x256xf32>) outs(%e0 : tensor<256x256xf32>) -> tensor<256x256xf32>

  // The elements after the last whole vector have a thread each.
  // CHECK-LABEL: gpu.func @map_2
  //       CHECK:   vector.load {{.*}} vector<8xf16>
  //       CHECK:   } else {
  //       CHECK:   memref.load
  %c0 = arith.constant 0 : index
  %n = tensor.dim %b, %c0 : tensor<?xf16>
  %e1 = tensor.empty(%n) : tensor<?xf16>
  %1 = linalg.abs ins(%b : tensor<?xf16>) outs(%e1 : tensor<?xf16>) -> tensor<?xf16>

  // CHECK-LABEL: gpu.func @map_3
  //       CHECK:   memref.store {{.*}} : memref<1056xf32, #gpu.address_space<workgroup>>
  //       CHECK:   gpu.barrier
  //       CHECK:   memref.load {{.*}} : memref<1056xf32, #gpu.address_space<workgroup>>
  %e2 = tensor.empty() : tensor<50x100xf32>
  %2 = linalg.transpose ins(%c : tensor<100x50xf32>) outs(%e2 : tensor<50x100xf32>) permutation = [1, 0]

  // One launch copies all the inputs.
  //   CHECK-LABEL: gpu.func @concat_4
  // CHECK-COUNT-2:   memref.store
  //     CHECK-NOT: gpu.func
  %3 = tensor.concat dim(0) %c, %c : (tensor<100x50xf32>, tensor<100x50xf32>) -> tensor<200x50xf32>
  return %0, %1, %2, %3 : tensor<256x256xf32>, tensor<?xf16>, tensor<50x100xf32>, tensor<200x50xf32>
}
