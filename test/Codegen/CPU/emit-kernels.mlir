// DEFINE: %{target} =
// DEFINE: %{emit} = %opt %s --tfimp-set-target="%{target}" --tfimp-form-kernels \
// DEFINE:   --tfimp-bufferize --tfimp-cpu-select-schedules --tfimp-cpu-emit-kernels

// REDEFINE: %{target} = triple=x86_64-linux-gnu cpu=x86-64-v3
// RUN: %{emit} | FileCheck %s -DLANES=8 -DSUMS=12
// REDEFINE: %{target} = triple=x86_64-linux-gnu cpu=x86-64-v4
// RUN: %{emit} | FileCheck %s -DLANES=16 -DSUMS=24
// REDEFINE: %{target} = triple=aarch64-linux-gnu
// RUN: %{emit} | FileCheck %s -DLANES=4 -DSUMS=24

// RUN: not %opt %s --tfimp-set-target --tfimp-form-kernels --tfimp-cpu-emit-kernels 2>&1 \
// RUN:   | FileCheck %s --check-prefix=TENSORS
// TENSORS: error: expected a kernel that stores one tensor: run --tfimp-form-kernels and --tfimp-bufferize first

func.func @main(%small: tensor<7x5xf32>, %a: tensor<96x64xf32>, %b: tensor<64x192xf32>,
                %c: tensor<96x192xf32>)
    -> (tensor<7x5xf32>, tensor<96x192xf32>, tensor<64x96xf32>, tensor<96x192xf32>) {
  // Little work stays on one thread. The rows are walked as one, and only the
  // last vector is partial.
  // CHECK-LABEL: func.func private @map_1
  //   CHECK-NOT:   scf.parallel
  //       CHECK:   scf.for
  //   CHECK-NOT:   scf.for
  //       CHECK:     vector.load {{.*}} : memref<35xf32>, vector<[[LANES]]xf32>
  //       CHECK:   vector.{{maskedstore|store .* vector<3xf32>}}
  %e0 = tensor.empty() : tensor<7x5xf32>
  %0 = linalg.abs ins(%small : tensor<7x5xf32>) outs(%e0 : tensor<7x5xf32>) -> tensor<7x5xf32>

  // The register tile follows the target.
  // CHECK-LABEL: func.func private @contract_2
  //       CHECK:   %[[FLOPS:.*]] = arith.constant 2359296 : index
  //       CHECK:   host.count_flops %[[FLOPS]]
  //       CHECK:   scf.parallel
  //       CHECK:     %{{.*}}:[[SUMS]] = scf.for
  //       CHECK:       vector.fma {{.*}} : vector<[[LANES]]xf32>
  //   CHECK-NOT:   mask
  %1 = linalg.matmul ins(%a, %b : tensor<96x64xf32>, tensor<64x192xf32>) outs(%c : tensor<96x192xf32>) -> tensor<96x192xf32>

  // CHECK-LABEL: func.func private @map_3
  //   CHECK-NOT:   vector.gather
  //       CHECK:   vector.shuffle
  //       CHECK:   vector.store
  %e2 = tensor.empty() : tensor<64x96xf32>
  %2 = linalg.transpose ins(%a : tensor<96x64xf32>) outs(%e2 : tensor<64x96xf32>) permutation = [1, 0]

  // Lanes stay contiguous through a reshape that splits the rows.
  // CHECK-LABEL: func.func private @map_4
  //   CHECK-NOT:   vector.gather
  //       CHECK:   return
  %e3 = tensor.empty() : tensor<96x3x64xf32>
  %repeated = linalg.broadcast ins(%a : tensor<96x64xf32>) outs(%e3 : tensor<96x3x64xf32>) dimensions = [1]
  %joined = tensor.collapse_shape %repeated [[0], [1, 2]] : tensor<96x3x64xf32> into tensor<96x192xf32>
  %e4 = tensor.empty() : tensor<96x192xf32>
  %3 = linalg.add ins(%joined, %c : tensor<96x192xf32>, tensor<96x192xf32>) outs(%e4 : tensor<96x192xf32>) -> tensor<96x192xf32>
  return %0, %1, %2, %3 : tensor<7x5xf32>, tensor<96x192xf32>, tensor<64x96xf32>, tensor<96x192xf32>
}
