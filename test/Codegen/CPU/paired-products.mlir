// RUN: %python %S/Inputs/fill_weights.py %s > %t
// RUN: %opt %t --tfimp-linalg-to-schedules="triple=x86_64-linux-gnu cpu=znver5" | FileCheck %s
// RUN: %opt %t --tfimp-linalg-to-schedules="triple=x86_64-linux-gnu cpu=znver5 winograd=false" | not grep pair
// RUN: %opt %t --tfimp-linalg-to-schedules="triple=x86_64-linux-gnu cpu=sapphirerapids" | not grep pair

// Only many rows by many columns make up for copying the rows.
//      CHECK: @contract_1({{.*}}<microkernel = "paired_f32", tile_m = 10, tile_n = 32
//      CHECK:   kernel.unpack {{.*}} pairs(%{{.*}} : tensor<1x6x34xf32>)
//      CHECK: @contract_2({{.*}}<microkernel = "fma_f32"
//  CHECK-NOT:   pairs(
//      CHECK: @contract_3({{.*}}<microkernel = "fma_f32"
//  CHECK-NOT:   pairs(
func.func @main(%many: tensor<200x192xf32>, %few: tensor<2x192xf32>, %deep: tensor<200x2304xf32>,
                %thin: tensor<200x16xf32>) -> (tensor<200x192xf32>, tensor<2x192xf32>, tensor<200x16xf32>) {
  %a = arith.constant dense_resource<a> : tensor<192x192xf32>
  %b = arith.constant dense_resource<b> : tensor<192x192xf32>
  %c = arith.constant dense_resource<c> : tensor<2304x16xf32>
  %0 = linalg.matmul ins(%many, %a : tensor<200x192xf32>, tensor<192x192xf32>) outs(%many : tensor<200x192xf32>) -> tensor<200x192xf32>
  %1 = linalg.matmul ins(%few, %b : tensor<2x192xf32>, tensor<192x192xf32>) outs(%few : tensor<2x192xf32>) -> tensor<2x192xf32>
  %2 = linalg.matmul ins(%deep, %c : tensor<200x2304xf32>, tensor<2304x16xf32>) outs(%thin : tensor<200x16xf32>) -> tensor<200x16xf32>
  return %0, %1, %2 : tensor<200x192xf32>, tensor<2x192xf32>, tensor<200x16xf32>
}

{-# dialect_resources: {builtin: {a: "@normal@", b: "@normal@", c: "@normal@"}} #-}
