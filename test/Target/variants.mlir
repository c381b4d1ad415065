// REQUIRES: x86_64
// DEFINE: %{split} = %opt %s --tfimp-set-target=cpu=x86-64,x86-64-v3 --tfimp-form-kernels \
// DEFINE:   --tfimp-bufferize --tfimp-split-variants
// RUN: %{split} | FileCheck %s
// RUN: %{split} | %opt --pass-pipeline='builtin.module(builtin.module( \
// RUN:   tfimp-cpu-select-schedules, tfimp-schedules-to-llvm), tfimp-merge-variants)' \
// RUN:   | FileCheck %s --check-prefix=MERGED

// The best processor comes first, and each has its own kernels.
// CHECK: module attributes {{.*}}cpu = "x86-64-v3"
// CHECK:   func.func private @map_1
// CHECK: module attributes {{.*}}cpu = "x86-64",
// CHECK:   func.func private @map_1

// The plainest keeps the names.
// MERGED:     module attributes {{.*}}variants = [@"entry.main.x86-64-v3"]{{.*}}cpu = "x86-64",
// MERGED-NOT: module
// MERGED-DAG: llvm.func internal @"map_1.x86-64-v3"{{.*}}target_cpu = "x86-64-v3"
// MERGED-DAG: llvm.func internal @map_1(
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %1 = arith.negf %in : f32
    linalg.yield %1 : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
