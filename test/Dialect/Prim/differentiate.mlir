// RUN: %opt %s | %opt --tfimp-differentiate --cse | FileCheck %s --implicit-check-not=prim.watch --implicit-check-not=_gradient

!vector = tensor<4xf32>

// An operand that is not watched gets no gradient, and the uses of one add up.
// CHECK-LABEL: @activity
// CHECK-SAME: (%[[X:.*]]: tensor<4xf32>, %[[W:.*]]: tensor<4xf32>, %[[SEED:.*]]: tensor<4xf32>)
// CHECK-DAG: %[[ZERO:.*]] = prim.constant dense<0.0
// CHECK-DAG: %[[PART:.*]] = prim.binary mul %[[SEED]], %[[W]]
// CHECK-NEXT: %[[SUM:.*]] = prim.binary add %[[SEED]], %[[PART]]
// CHECK-NEXT: return %[[SUM]], %[[ZERO]]
func.func @activity(%input: !vector, %w: !vector, %seed: !vector) -> (!vector, !vector) {
  %x = prim.watch %input : !vector
  %unused = prim.watch %input : !vector
  %0 = prim.binary mul %x, %w : !vector -> !vector
  %y = prim.binary add %0, %x : !vector -> !vector
  %g:2 = prim.gradient %y seed %seed for (%x, %unused) : !vector for (!vector, !vector)
  return %g#0, %g#1 : !vector, !vector
}

// A rule replaces the path through an op that has no gradient.
// CHECK-LABEL: @rule
// CHECK-SAME: (%[[X:.*]]: tensor<4xf32>, %[[SEED:.*]]: tensor<4xf32>)
// CHECK-NEXT: %[[Y:.*]] = prim.call "tfimpZeta"(%[[X]], %[[X]])
// CHECK-NEXT: %[[G:.*]] = prim.call "tfimpBetainc"(%[[X]], %[[Y]], %[[SEED]])
// CHECK-NEXT: return %[[G]]
func.func @rule(%input: !vector, %seed: !vector) -> !vector {
  %x = prim.watch %input : !vector
  %0 = prim.call "tfimpZeta"(%x, %x) : (!vector, !vector) -> !vector
  %y = prim.custom_gradient(%0 : !vector) for(%x : !vector) {
  ^bb0(%result: !vector, %gradient: !vector):
    %1 = prim.call "tfimpBetainc"(%x, %result, %gradient) : (!vector, !vector, !vector) -> !vector
    prim.yield %1 : !vector
  }
  %g = prim.gradient %y seed %seed for (%x) : !vector for (!vector)
  return %g : !vector
}

// Both gradients are convolutions, and the padding gets none.
// CHECK-LABEL: @convolution
// CHECK: prim.convolution {{.*}} tensor<2x10x4xf32>, tensor<3x4x5xf32> -> tensor<2x8x5xf32>
// CHECK-NOT: prim.transpose
// CHECK: prim.convolution {{.*}} tensor<1x2x10x5x1xf32>, tensor<2x8x1x1x4xf32> -> tensor<1x1x3x5x4xf32>
func.func @convolution(%a: tensor<2x8x5xf32>, %b: tensor<3x5x4xf32>, %seed: tensor<2x8x4xf32>)
    -> (tensor<2x8x5xf32>, tensor<3x5x4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = prim.constant dense<0.0> : tensor<f32>
  %x = prim.watch %a : tensor<2x8x5xf32>
  %w = prim.watch %b : tensor<3x5x4xf32>
  %padded = prim.pad %x [%c0, %c1, %c0] with %zero : tensor<2x8x5xf32>, tensor<f32> -> tensor<2x10x5xf32>
  %y = prim.convolution %padded, %w {strides = array<i64: 1>, dilations = array<i64: 1>, groups = 1}
      : tensor<2x10x5xf32>, tensor<3x5x4xf32> -> tensor<2x8x4xf32>
  %g:2 = prim.gradient %y seed %seed for (%x, %w)
      : tensor<2x8x4xf32> for (tensor<2x8x5xf32>, tensor<3x5x4xf32>)
  return %g#0, %g#1 : tensor<2x8x5xf32>, tensor<3x5x4xf32>
}

// The forward branch yields the result of its call, which does not run again.
// CHECK-LABEL: @branch
// CHECK: %[[FORWARD:.*]]:2 = scf.if
// CHECK: %[[PARSED:.*]] = prim.call "tfimpParseNumbers"
// CHECK: scf.yield %{{.*}}, %[[PARSED]]
// CHECK: scf.if
// CHECK-NEXT: prim.binary mul %{{.*}}, %[[FORWARD]]#1
func.func @branch(%flag: i1, %texts: tensor<4xi64>, %input: !vector, %seed: !vector) -> !vector {
  %x = prim.watch %input : !vector
  %y = scf.if %flag -> !vector {
    %parsed = prim.call "tfimpParseNumbers"(%texts) : (tensor<4xi64>) -> !vector
    %0 = prim.binary mul %x, %parsed : !vector -> !vector
    scf.yield %0 : !vector
  } else {
    scf.yield %x : !vector
  }
  %g = prim.gradient %y seed %seed for (%x) : !vector for (!vector)
  return %g : !vector
}

// The loop gets a counter and one tape, for `%next`. What is the same in each iteration is
// computed again.
// CHECK-LABEL: @loop
// CHECK: %[[FORWARD:.*]]:3 = scf.for {{.*}} -> (tensor<4xf32>, index, tensor<?xf32>)
// CHECK: prim.update_slice
// CHECK: scf.for %{{.*}} to %[[FORWARD]]#1
// CHECK: prim.unary sin
// CHECK: prim.slice %[[FORWARD]]#2
func.func @loop(%count: index, %input: !vector, %w: !vector, %seed: !vector) -> !vector {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = prim.watch %input : !vector
  %y = scf.for %i = %c0 to %count step %c1 iter_args(%h = %x) -> !vector {
    %factor = prim.unary sin %w : !vector -> !vector
    %0 = prim.binary mul %h, %factor : !vector -> !vector
    %next = prim.unary exp %0 : !vector -> !vector
    scf.yield %next : !vector
  }
  %g = prim.gradient %y seed %seed for (%x) : !vector for (!vector)
  return %g : !vector
}
