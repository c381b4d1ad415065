// The last check of --integer-only.
// RUN: not tfimp-translate --mlir-to-object %s -o %t.o 2>&1 | FileCheck %s
// RUN: sed 's/llvm.sitofp/llvm.zext/; s/to f64/to i128/' %s | tfimp-translate --mlir-to-object -o %t.o

// CHECK: the model must be integer-only, but 'helper' has the floating-point instruction 'sitofp'

module attributes {tfimp.integer_only, host.entries = []} {
  llvm.func @helper(%x: i64) {
    %y = llvm.sitofp %x : i64 to f64
    llvm.return
  }
}
