// RUN: %opt %s --tfimp-set-target=cpu=x86-64-v3 --tfimp-prepare-linalg \
// RUN:   --tfimp-cpu-pack-weights=variables --tfimp-derive-weights | FileCheck %s
// RUN: %opt %s --tfimp-linalg-to-llvm -o %t.mlir
// RUN: FileCheck %s --check-prefix=INTERFACE < %t.mlir
// RUN: not tfimp-translate --mlir-to-object --no-heap %t.mlir -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PLACED
// RUN: tfimp-compile %s --no-heap -o %t.o

// INTERFACE:      host.derived = [#host.variable<tensor = <name = "derived.0"
// INTERFACE-SAME: deriver = true
// INTERFACE-SAME: name = "w", {{[^#]*}} read_only = true, derived_from = true>
// PLACED: --no-heap has no room for weights that are derived from variables

ml_program.global private mutable @w(dense<1.0> : tensor<32x40xf32>) : tensor<32x40xf32>
ml_program.global private mutable @variance(dense<4.0> : tensor<40xf32>) : tensor<40xf32>
ml_program.global private mutable @total(dense<4.0> : tensor<40xf32>) : tensor<40xf32>

// CHECK-LABEL: @first
//       CHECK: %[[PANELS:.*]] = ml_program.global_load @[[PACKED:derived.[0-9]]] : tensor<1x{{.*}}x32x
//       CHECK: kernel.unpack %[[PANELS]]
func.func @first(%x: tensor<8x32xf32>, %y: tensor<8x40xf32>) -> tensor<8x40xf32> {
  %w = ml_program.global_load @w : tensor<32x40xf32>
  %sum = linalg.matmul ins(%x, %w : tensor<8x32xf32>, tensor<32x40xf32>)
      outs(%y : tensor<8x40xf32>) -> tensor<8x40xf32>
  return %sum : tensor<8x40xf32>
}

// Entry points share a packed copy.
// CHECK-LABEL: @second
//       CHECK: ml_program.global_load @[[PACKED]]
func.func @second(%x: tensor<16x32xf32>, %y: tensor<16x40xf32>) -> tensor<16x40xf32> {
  %w = ml_program.global_load @w : tensor<32x40xf32>
  %sum = linalg.matmul ins(%x, %w : tensor<16x32xf32>, tensor<32x40xf32>)
      outs(%y : tensor<16x40xf32>) -> tensor<16x40xf32>
  return %sum : tensor<16x40xf32>
}

// The roots are stored, but not their broadcast.
// CHECK-LABEL: @broadcasts
//       CHECK: %[[ROOTS:.*]] = ml_program.global_load @derived.{{[0-9]}} : tensor<40xf32>
//   CHECK-NOT: math.sqrt
//       CHECK: linalg.generic {{.*}} ins(%[[ROOTS]] :
func.func @broadcasts() -> tensor<8x40xf32> {
  %variance = ml_program.global_load @variance : tensor<40xf32>
  %row = tensor.empty() : tensor<40xf32>
  %roots = linalg.sqrt ins(%variance : tensor<40xf32>) outs(%row : tensor<40xf32>) -> tensor<40xf32>
  %rows = tensor.empty() : tensor<8x40xf32>
  %all = linalg.broadcast ins(%roots : tensor<40xf32>) outs(%rows : tensor<8x40xf32>) dimensions = [0]
  return %all : tensor<8x40xf32>
}

// CHECK-LABEL: @writes
//       CHECK: ml_program.global_load @total
//       CHECK: math.exp
func.func @writes() {
  %total = ml_program.global_load @total : tensor<40xf32>
  %row = tensor.empty() : tensor<40xf32>
  %next = linalg.exp ins(%total : tensor<40xf32>) outs(%row : tensor<40xf32>) -> tensor<40xf32>
  ml_program.global_store @total = %next : tensor<40xf32>
  return
}

// CHECK-LABEL: func.func @derive.weights() attributes {host.derived}
//       CHECK: math.sqrt
// CHECK-COUNT-2: ml_program.global_store @derived.
//  CHECK-NEXT: return
