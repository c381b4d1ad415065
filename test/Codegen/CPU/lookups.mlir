// DEFINE: %{cpu} =
// DEFINE: %{emit} = %opt %s --tfimp-to-linalg \
// DEFINE:   --tfimp-linalg-to-schedules="triple=x86_64-linux-gnu cpu=%{cpu}" --tfimp-cpu-emit-kernels

// REDEFINE: %{cpu} = znver4
// RUN: %{emit} | FileCheck %s --check-prefix=BYTES --implicit-check-not=vector.gather
// REDEFINE: %{cpu} = x86-64-v4
// RUN: %{emit} | FileCheck %s --check-prefix=WORDS --implicit-check-not=vector.gather
// REDEFINE: %{cpu} = x86-64-v3
// RUN: %{emit} | FileCheck %s --check-prefix=PLAIN --implicit-check-not=vpermi2var

// BYTES: vpermi2var.qi.512
// WORDS: vpermi2var.d.512
// PLAIN: %[[INDICES:.*]] = arith.index_castui {{.*}} : vector<{{[0-9]+}}xi8> to
// PLAIN: vector.gather {{.*}} [%[[INDICES]]]
func.func @main(%table: tensor<256xi8>, %bytes: tensor<1024xui8>) -> tensor<1024xi8> {
  %indices = prim.convert %bytes : tensor<1024xui8> -> tensor<1024xi64>
  %y = "prim.gather"(%table, %indices) : (tensor<256xi8>, tensor<1024xi64>) -> tensor<1024xi8>
  return %y : tensor<1024xi8>
}
