// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "import numpy as np; f = np.float32; \
// RUN:   np.savez('a.npz', x=f([[1, -2], [3, 0], [2, 5]])); \
// RUN:   np.savez('b.npz', **{'x:0': f([[-4, 1]])}); \
// RUN:   np.savez('short.npz', signal=f([[1, 2], [7, -1]]), gain=f([2, -3])); \
// RUN:   np.savez('long.npz', signal=f([[0, 9, 4]]), gain=f(0.5)); \
// RUN:   np.savez('tokens.npz', tokens=f([[1], [-1], [1], [-1]]) * f([1] * 15 + [8]) * f([[[1]], [[1]]]), \
// RUN:            words=f([[[1], [1], [1], [-7]], [[0], [1], [1], [7]]])); \
// RUN:   np.savez('image.npz', image=f(np.arange(16).reshape(1, 4, 4, 1) * [1, 1])); \
// RUN:   np.savez('rows.npz', rows=f([[1], [2], [3], [4], [9]]))"
// RUN: %opt %s --tfimp-calibrate=samples=a.npz,b.npz,short.npz,long.npz,rows.npz,tokens.npz,image.npz | FileCheck %s

// Linking the copy leaves the tool's own flags as they were.
// RUN: tfimp-opt %s --tfimp-calibrate=samples=a.npz | FileCheck %s --check-prefix=LOCATIONS
// LOCATIONS: loc("kept")

// CHECK-LABEL: @channels
func.func @channels(%x: tensor<1x2xf32> {tfimp.name = "x"}) -> tensor<1x2xf32> {
  // CHECK: prim.range {{.*}} {max = array<f32: 3.000000e+00, 5.000000e+00>, mean = array<f32: 5.000000e-01, 1.000000e+00>, min = array<f32: -4.000000e+00, -2.000000e+00>, tfimp.spread
  // The channels' peaks in the batches are 1, 3, 2, 4 and 2, 0, 5, 1.
  // CHECK-SAME: {batches = array<f32: 1.118{{.*}}, 1.870{{.*}}>, channels = 0.0{{.*}}, count = 4 : i64, rows = 0.0
  %seen = prim.range %x : tensor<1x2xf32>
  // CHECK: prim.range {{.*}} {max = array<f32: 1.000000e+00>, min = array<f32: 0.000000e+00>}
  %y = prim.range %seen {min = array<f32: 0.0>, max = array<f32: 1.0>} : tensor<1x2xf32> loc("kept")
  return %y : tensor<1x2xf32>
}

// CHECK-LABEL: @no_channels
func.func @no_channels(%signal: tensor<?xf32> {tfimp.name = "signal"},
                       %gain: tensor<f32> {tfimp.name = "gain"}) -> (tensor<?xf32>, tensor<f32>) {
  // CHECK: prim.range {{.*}} {max = array<f32: 9.000000e+00>, mean = array<f32: 3.14285707>, min = array<f32: -1.000000e+00>, tfimp.spread
  %a = prim.range %signal : tensor<?xf32>
  // CHECK: prim.range {{.*}} {max = array<f32: 2.000000e+00>, mean = array<f32: -0.166666672>, min = array<f32: -3.000000e+00>, tfimp.spread
  %b = prim.range %gain : tensor<f32>
  return %a, %b : tensor<?xf32>, tensor<f32>
}

// The fifth sample is in a batch too.
// CHECK-LABEL: @last_batch
func.func @last_batch(%rows: tensor<2x1xf32> {tfimp.name = "rows"}) -> tensor<2x1xf32> {
  // CHECK: prim.range {{.*}} {max = array<f32: 9.000000e+00>, mean = array<f32: 3.83333325>, min = array<f32: 1.000000e+00>, tfimp.spread
  %y = prim.range %rows : tensor<2x1xf32>
  return %y : tensor<2x1xf32>
}

// CHECK-LABEL: @alike
func.func @alike(%image: tensor<1x4x4x2xf32> {tfimp.name = "image"}) -> tensor<1x4x4x2xf32> {
  // 15 of 16 pixels differ by 1 from the one before, and the variance is 21.25.
  // CHECK: tfimp.spread = {alike = array<f32: 0.9779411{{.*}}, 1.000000e+00>
  %y = prim.range %image : tensor<1x4x4x2xf32>
  return %y : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: @spread
func.func @spread(%tokens: tensor<1x4x16xf32> {tfimp.name = "tokens"},
                  %words: tensor<1x4x1xf32> {tfimp.name = "words"}) -> (tensor<1x4x16xf32>, tensor<1x4x1xf32>) {
  // One channel is 8 times the others, and both batches reach the same top.
  // CHECK: tfimp.spread = {batches = array<f32>, channels = 8.0{{.*}}, count = 8 : i64, rows = 1.0
  %a = prim.range %tokens : tensor<1x4x16xf32>
  // The peak is 7 times that of five rows, and equals that of two: sqrt(247 / 8).
  // CHECK: tfimp.spread = {{.*}} rows = 5.5565
  %b = prim.range %words : tensor<1x4x1xf32>
  return %a, %b : tensor<1x4x16xf32>, tensor<1x4x1xf32>
}

// It doubles `x` three times, and looks at it before the second and the third.
// CHECK-LABEL: @branch_in_loop
func.func @branch_in_loop(%x: tensor<1x2xf32> {tfimp.name = "x"}) -> tensor<1x2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%value = %x) -> tensor<1x2xf32> {
    %late = arith.cmpi sgt, %i, %c0 : index
    %chosen = scf.if %late -> tensor<1x2xf32> {
      // CHECK: prim.range {{.*}} {max = array<f32: 1.200000e+01, 2.000000e+01>, mean = array<f32: 1.500000e+00, 3.000000e+00>, min = array<f32: -1.600000e+01, -8.000000e+00>, tfimp.spread
      %seen = prim.range %value : tensor<1x2xf32>
      scf.yield %seen : tensor<1x2xf32>
    } else {
      scf.yield %value : tensor<1x2xf32>
    }
    %twice = prim.binary add %chosen, %chosen : tensor<1x2xf32> -> tensor<1x2xf32>
    scf.yield %twice : tensor<1x2xf32>
  }
  return %y : tensor<1x2xf32>
}

// The sum goes on from call to call, and still starts at 100.
// CHECK: prim.state "total" : tensor<1x2xf32> = dense<1.000000e+02>
// CHECK-LABEL: @state
prim.state "total" : tensor<1x2xf32> = dense<100.0> : tensor<1x2xf32>
func.func @state(%x: tensor<1x2xf32> {tfimp.name = "x"}) {
  %old = prim.read_state "total" : tensor<1x2xf32>
  %sum = prim.binary add %old, %x : tensor<1x2xf32> -> tensor<1x2xf32>
  // CHECK: prim.range {{.*}} {max = array<f32: 1.060000e+02, 1.040000e+02>, mean = array<f32: 1.032500e+02, 1.007500e+02>, min = array<f32: 1.010000e+02, 9.800000e+01>, tfimp.spread
  %seen = prim.range %sum : tensor<1x2xf32>
  prim.write_state "total", %seen : tensor<1x2xf32>
  return
}
