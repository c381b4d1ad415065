// RUN: %opt %s --tfimp-differentiate --split-input-file --verify-diagnostics

func.func @call(%input: tensor<f32>) -> tensor<f32> {
  %x = prim.watch %input : tensor<f32>
  // expected-error @below {{this op has no gradient}}
  %y = prim.call "tfimpZeta"(%x, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  // expected-note @below {{this gradient passes through it}}
  %g = prim.gradient %y seed %input for (%x) : tensor<f32> for (tensor<f32>)
  return %g : tensor<f32>
}

// -----

func.func @prevented_in_a_branch(%flag: i1, %input: tensor<f32>) -> tensor<f32> {
  %x = prim.watch %input : tensor<f32>
  %y = scf.if %flag -> tensor<f32> {
    // expected-error @below {{not this way}}
    %0 = prim.no_gradient(%x : tensor<f32>) for(%x : tensor<f32>) "not this way"
    scf.yield %0 : tensor<f32>
  } else {
    scf.yield %x : tensor<f32>
  }
  // expected-note @below {{this gradient passes through it}}
  %g = prim.gradient %y seed %input for (%x) : tensor<f32> for (tensor<f32>)
  return %g : tensor<f32>
}

// -----

func.func @condition_computes(%flag: i1, %input: tensor<f32>) -> tensor<f32> {
  %x = prim.watch %input : tensor<f32>
  // expected-error @below {{a loop has no gradient for a value that its condition computes}}
  %y = scf.while (%h = %x) : (tensor<f32>) -> tensor<f32> {
    %0 = prim.unary exp %h : tensor<f32> -> tensor<f32>
    scf.condition(%flag) %0 : tensor<f32>
  } do {
  ^bb0(%h: tensor<f32>):
    scf.yield %h : tensor<f32>
  }
  // expected-note @below {{this gradient passes through it}}
  %g = prim.gradient %y seed %input for (%x) : tensor<f32> for (tensor<f32>)
  return %g : tensor<f32>
}

// -----

func.func @not_watched(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @below {{a value that is not watched in the same block}}
  %g = prim.gradient %x seed %x for (%x) : tensor<f32> for (tensor<f32>)
  return %g : tensor<f32>
}

// -----

func.func @integers(%input: tensor<i32>) -> tensor<i32> {
  %x = prim.watch %input : tensor<i32>
  // expected-error @below {{only floats and complex numbers have gradients}}
  %g = prim.gradient %x seed %x for (%x) : tensor<i32> for (tensor<i32>)
  return %g : tensor<i32>
}

// -----

func.func @rule_arguments(%x: tensor<f32>) {
  // expected-error @below {{expects its rule to take its results, and then their gradients}}
  %y = prim.custom_gradient(%x : tensor<f32>) {
  ^bb0(%gradient: tensor<f32>):
    prim.yield
  }
  return
}

// -----

func.func @rule_results(%x: tensor<f32>) {
  // expected-error @below {{expects its rule to yield a gradient like each input}}
  %y = prim.custom_gradient(%x : tensor<f32>) for(%x : tensor<f32>) {
  ^bb0(%result: tensor<f32>, %gradient: tensor<f32>):
    prim.yield
  }
  return
}
