// RUN: tfimp-translate --mlir-to-header --split-input-file --verify-diagnostics %s

// expected-error @+1 {{the module has no host.entries attribute; run --tfimp-linalg-to-llvm first}}
module {}

// -----

// expected-error @+1 {{the entry point @main must be an llvm.func with a body}}
module attributes {host.entries = [#host.entry<name = "main", function = @main>]} {
  llvm.func @main(!llvm.ptr, !llvm.ptr) -> i1
}
