// The translation fails on any op that is left outside the LLVM dialect.
// RUN: tfimp-opt %s --tfimp-linalg-to-llvm="triple=x86_64-linux-gnu cpu=haswell" --emit-bytecode \
// RUN:   | tfimp-translate --mlir-to-llvmir | FileCheck %s
// RUN: tfimp-opt %s --tfimp-linalg-to-llvm="triple=aarch64-linux-gnu" \
// RUN:   | tfimp-translate --mlir-to-llvmir | FileCheck %s

// CHECK-DAG: define internal zeroext i1 @model.entry.main(ptr %{{.*}}, ptr %{{.*}})
// CHECK-DAG: call void @tfimpParallelFor
// CHECK-DAG: @llvm.masked.load
// CHECK-DAG: call float @cbrtf
#map = affine_map<(i) -> (i)>
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]}
      ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) {
  ^bb0(%in: f32, %out: f32):
    %1 = math.cbrt %in : f32
    linalg.yield %1 : f32
  } -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
