// RUN: %opt %s --tfimp-gpu-to-nvvm | FileCheck %s

// CHECK: gpu.module @kernels attributes {llvm.data_layout = "{{.*}}", llvm.target_triple = "nvptx64-nvidia-cuda"}
gpu.module @kernels {
  // CHECK: llvm.mlir.global external @tfimp_shared() {addr_space = 3 : i32, alignment = 1024 : i64} : !llvm.array<0 x i8>

  // CHECK-LABEL: llvm.func @memory(%{{.*}}: !llvm.ptr {llvm.noalias}, %{{.*}}: i64)
  //       CHECK:   llvm.mlir.addressof @tfimp_shared
  //       CHECK:   llvm.store {{.*}} : vector<4xf32>, !llvm.ptr<3>
  gpu.func @memory(%x: memref<?xf32>, %i: index) kernel {
    %c0 = arith.constant 0 : index
    %all = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %tile = memref.view %all[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<4xf32, #gpu.address_space<workgroup>>
    %0 = vector.load %x[%i] : memref<?xf32>, vector<4xf32>
    vector.store %0, %tile[%c0] : memref<4xf32, #gpu.address_space<workgroup>>, vector<4xf32>
    gpu.return
  }

  // `exp` of f32 is expanded. PTX has a square root, but no exact remainder.
  //   CHECK-LABEL: llvm.func @math
  //     CHECK-NOT:   llvm.call
  //         CHECK:   llvm.intr.sqrt
  // CHECK-COUNT-2:   llvm.call @_Z3sinf
  //         CHECK:   llvm.call @_Z4fmoddd
  gpu.func @math(%x: memref<2xf32>, %y: memref<1xf64>, %z: f64) kernel {
    %c0 = arith.constant 0 : index
    %0 = vector.load %x[%c0] : memref<2xf32>, vector<2xf32>
    %1 = math.exp %0 : vector<2xf32>
    %2 = math.sqrt %1 : vector<2xf32>
    %3 = math.sin %2 : vector<2xf32>
    vector.store %3, %x[%c0] : memref<2xf32>, vector<2xf32>
    %4 = arith.remf %z, %z : f64
    memref.store %4, %y[%c0] : memref<1xf64>
    gpu.return
  }
}
