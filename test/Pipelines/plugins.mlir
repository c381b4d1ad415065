// A plugin links nothing: it finds MLIR and our dialects in the tool.
// RUN: clang++ -std=c++20 -shared -fPIC -isystem %llvm/include -I %source/include -I %build/include \
// RUN:   %S/Inputs/plugin.cpp -o %t.so

// RUN: %opt %s --load-pass-plugin=%t.so --verify-diagnostics -o /dev/null \
// RUN:   --pass-pipeline='builtin.module(tfimp-to-prim,remark-on-products)'
func.func @main(%x: tensor<2x2xf32>) -> tensor<*xf32> {
  // expected-remark @+1 {{a product of the type 'tensor<2x2xf32>'}}
  %0 = tfimp.MatMul(%x, %x) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// RUN: echo '"notes.hello"() : () -> ()' > %t.mlir
// RUN: not %opt %t.mlir
// RUN: %opt %t.mlir --load-dialect-plugin=%t.so | FileCheck %s
// CHECK: "notes.hello"
