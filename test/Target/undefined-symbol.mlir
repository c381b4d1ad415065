// RUN: not tfimp-translate --mlir-to-object %s -o %t.o 2>&1 | FileCheck %s
// RUN: not tfimp-translate --mlir-to-shared-library %s -o %t.so 2>&1 | FileCheck %s

// CHECK: cannot link the model
// CHECK: undefined symbol: tfimpNoSuchFunction

module attributes {host.entries = [#host.entry<name = "main", function = @main>]} {
  llvm.func @tfimpNoSuchFunction() -> i1
  llvm.func @main(%call: !llvm.ptr, %inputs: !llvm.ptr) -> i1 {
    %result = llvm.call @tfimpNoSuchFunction() : () -> i1
    llvm.return %result : i1
  }
}
