// DEFINE: %{load} = %opt %s --tfimp-linalg-to-schedules="schedules=%t"

// The file may have been edited, and saved on Windows.
// RUN: rm -f %t.tuned && tfimp-compile %s -o %t.so --tune 0.01 --schedules %t.tuned
// RUN: printf '\357\273\277' > %t && sed -E 's/lanes = [0-9]+/lanes = 2/; s/$/\r/' %t.tuned >> %t
// RUN: %{load} | FileCheck %s
// CHECK: #kernel.cpu.elementwise<lanes = 2>

// RUN: echo '0123 #kernel.cpu.elementwise<lanes = 2>' > %t
// RUN: %{load} 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: remark: '{{.*}}' has no schedule for this model's kernels on {{.*}}, so they get the defaults
// OTHER-NOT: <lanes = 2>

// RUN: printf '\n0123 #kernel.cpu.elementwise<lanes = 3>' > %t
// RUN: not %{load} 2>&1 | FileCheck %s --check-prefix=INVALID
// INVALID: :2:1: error: 'lanes' is 3, expected a power of two

// RUN: echo 'int main() {}' > %t
// RUN: not %{load} 2>&1 | FileCheck %s --check-prefix=FOREIGN
// FOREIGN: :1:1: error: expected a kernel's hash, and a schedule

// RUN: rm %t && not %{load} 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: cannot read the schedules '{{.*}}': No such file

func.func @main(%x: tensor<70xf32>) -> tensor<70xf32> {
  %0 = linalg.abs ins(%x : tensor<70xf32>) outs(%x : tensor<70xf32>) -> tensor<70xf32>
  return %0 : tensor<70xf32>
}
