// RUN: %python -c "import numpy as np; \
// RUN:   print(open('%s').read().replace('dense<' + 'WEIGHTS', 'dense<' + str(np.arange(512 * 64.).reshape(512, 64).tolist())))" \
// RUN:   | %opt --tfimp-linalg-to-schedules="triple=x86_64-linux-gnu cpu=x86-64-v3,x86-64-v4" \
// RUN:     --mlir-elide-elementsattrs-if-larger=4 --mlir-elide-resource-strings-if-larger=4 | FileCheck %s

// Both variants read the same panels, each with the register tile that suits it.
// CHECK: module attributes {{.*}}cpu = "x86-64-v4"
// CHECK:   tile_m = 6, tile_n = 64
// CHECK:   kernel.unpack {{.*}}tensor<1x1x512x64xf32>
// CHECK: module attributes {{.*}}cpu = "x86-64-v3"
// CHECK:   tile_m = 6, tile_n = 16
// CHECK:   kernel.unpack {{.*}}tensor<1x1x512x64xf32>
func.func @main(%x: tensor<6x512xf32>) -> tensor<6x64xf32> {
  %w = arith.constant dense<WEIGHTS> : tensor<512x64xf32>
  %zeros = arith.constant dense<0.0> : tensor<6x64xf32>
  %y = linalg.matmul ins(%x, %w : tensor<6x512xf32>, tensor<512x64xf32>)
                     outs(%zeros : tensor<6x64xf32>) -> tensor<6x64xf32>
  return %y : tensor<6x64xf32>
}
