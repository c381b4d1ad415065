// RUN: %opt %s --tfimp-set-target="triple=x86_64-linux-gnu cpu=haswell" | FileCheck %s
// RUN: %opt %s --tfimp-set-target="triple=aarch64-linux-gnu" | FileCheck %s --check-prefix=ARM
// RUN: not %opt %s --tfimp-set-target="triple=i686-linux-gnu" 2>&1 | FileCheck %s --check-prefix=TRIPLE
// RUN: not %opt %s --tfimp-set-target="triple=x86_64-linux-gnu cpu=abacus" 2>&1 | FileCheck %s --check-prefix=CPU
// RUN: not %opt %s --tfimp-set-target="triple=x86_64-linux-gnu cpu=i386" 2>&1 | FileCheck %s --check-prefix=NARROW
// RUN: not %opt %s --tfimp-linalg-to-llvm="target=tpu" 2>&1 | FileCheck %s --check-prefix=TARGET
// RUN: %opt %s --tfimp-set-target="target=cuda triple=x86_64-linux-gnu" | FileCheck %s --check-prefix=GPU

// The vendor does not matter, and the environment may be left out.
// RUN: %opt %s --tfimp-set-target="triple=x86_64-pc-linux-gnu cpu=haswell" | grep x86_64-pc-linux-gnu
// RUN: %opt %s --tfimp-set-target="triple=aarch64-linux" | FileCheck %s --check-prefix=ARM

// GPU: host.target = #host.target<{{.*}}, cpu = "x86-64", {{.*}}, device = "cuda">
// CHECK: host.target = #host.target<triple = "x86_64-unknown-linux-gnu", cpu = "haswell", features = "{{.*}}+avx2,{{.*}}+fma,{{[^"]*}}">
// CHECK-SAME: llvm.data_layout = "e-m:e-
// ARM: host.target = #host.target<{{.*}}, cpu = "generic", features = "{{.*}}+neon
// TRIPLE: error: cannot compile for the triple 'i686-linux-gnu': expected one of {{.*}}x86_64-linux-gnu, aarch64-linux-gnu
// CPU: error: 'abacus' is not a processor for x86_64-unknown-linux-gnu
// NARROW: error: 'i386' is not a 64-bit processor
// TARGET: error: the target 'tpu' is not supported: expected 'cpu'
module {}
