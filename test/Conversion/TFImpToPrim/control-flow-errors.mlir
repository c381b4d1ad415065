// RUN: tfimp-opt %s --split-input-file --tfimp-to-prim --verify-diagnostics

!handle = tensor<!tfimp.resource>

func.func @two_types(%x: tensor<f32>) {
  %a = tfimp.VarHandleOp() {dtype = f32, shape = #tfimp.shape<>, shared_name = "v"} : () -> !handle
  // expected-error @below {{variable 'v' is declared as both float32 and int32}}
  %b = tfimp.VarHandleOp() {dtype = i32, shape = #tfimp.shape<>, shared_name = "v"} : () -> !handle
  tfimp.AssignVariableOp(%a, %x) : (!handle, tensor<f32>) -> ()
  return
}

// -----

func.func @ranks(%x: tensor<2xf32>, %y: tensor<f32>, %p: tensor<i1>) -> tensor<*xf32> {
  // expected-error @below {{one path gives a value the shape [2], and another []; its rank must be known at compile time}}
  %z = tfimp.If(%p) : (tensor<i1>) -> tensor<*xf32> {
    tfimp.Yield %x : tensor<2xf32>
  } else {
    tfimp.Yield %y : tensor<f32>
  }
  return %z : tensor<*xf32>
}

// -----

func.func @either_reference(%x: tensor<f32>, %p: tensor<i1>) {
  %a = tfimp.VariableV2() {shape = #tfimp.shape<>, shared_name = "a"} : () -> tensor<f32>
  %b = tfimp.VariableV2() {shape = #tfimp.shape<>, shared_name = "b"} : () -> tensor<f32>
  %0 = tfimp.Assign(%a, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %1 = tfimp.Assign(%b, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %either = tfimp.If(%p) : (tensor<i1>) -> tensor<f32> {
    tfimp.Yield %a : tensor<f32>
  } else {
    tfimp.Yield %b : tensor<f32>
  }
  // expected-error @below {{writes a variable that a branch or a loop gives}}
  %2 = tfimp.AssignAdd(%either, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @condition(%p: tensor<2xi1>) {
  %q = tfimp.Identity(%p) : (tensor<2xi1>) -> tensor<*xi1>
  // expected-error @below {{its condition must be a scalar, but has the shape [2]}}
  tfimp.While() : () -> () {
    tfimp.Yield %q : tensor<*xi1>
  } do {
    tfimp.Yield
  }
  return
}

// -----

!optional = tensor<!tfimp.variant>

func.func @optional_in_itself(%p: tensor<i1>) {
  %none = tfimp.OptionalNone() : () -> !optional
  %last = tfimp.While(%none) : (!optional) -> !optional {
  ^bb0(%inner: !optional):
    tfimp.Yield %p : tensor<i1>
  } do {
  ^bb0(%inner: !optional):
    // expected-error @below {{an optional holds more than 256 others}}
    %outer = tfimp.OptionalFromValue(%inner) : (!optional) -> !optional
    tfimp.Yield %outer : !optional
  }
  return
}

// -----

!handle = tensor<!tfimp.resource>

func.func @either_variable(%p: tensor<i1>) -> tensor<*xf32> {
  %a = tfimp.VarHandleOp() {shared_name = "a", dtype = f32, shape = #tfimp.shape<>} : () -> !handle
  %b = tfimp.VarHandleOp() {shared_name = "b", dtype = f32, shape = #tfimp.shape<>} : () -> !handle
  // expected-error @below {{which resource or kind of variant a value is depends on the path taken}}
  %either = tfimp.If(%p) : (tensor<i1>) -> !handle {
    tfimp.Yield %a : !handle
  } else {
    tfimp.Yield %b : !handle
  }
  // expected-note @below {{needs to know at compile time which variable it is given}}
  %x = tfimp.ReadVariableOp(%either) : (!handle) -> tensor<*xf32>
  return %x : tensor<*xf32>
}

// -----

func.func @uninitialised() -> tensor<*xf32> {
  %v = tfimp.VariableV2() {shared_name = "v", shape = #tfimp.shape<2>} : () -> tensor<*xf32>
  // expected-error @below {{variable 'v' is uninitialised: nothing assigns it, and it has no stored value; give a --checkpoint}}
  %x = tfimp.Neg(%v) : (tensor<*xf32>) -> tensor<*xf32>
  return %x : tensor<*xf32>
}

// -----

tfimp.StoredVariable "v" = dense<1> : tensor<2xi32>

func.func @stored_type() -> tensor<*xf32> {
  // expected-error @below {{the stored value of variable 'v' does not fit its type}}
  %v = tfimp.VariableV2() {shared_name = "v", shape = #tfimp.shape<2>} : () -> tensor<*xf32>
  return %v : tensor<*xf32>
}

// -----

!handle = tensor<!tfimp.resource>

func.func @variable_type(%x: tensor<i32>) {
  %v = tfimp.VarHandleOp() {shared_name = "v", dtype = f32, shape = #tfimp.shape<>} : () -> !handle
  // expected-error @below {{variable 'v' holds float32, not int32}}
  tfimp.AssignVariableOp(%v, %x) : (!handle, tensor<i32>) -> ()
  return
}

// -----

func.func @variable_rank(%x: tensor<2x2xf32>) {
  %v = tfimp.VarHandleOp() {shared_name = "v", dtype = f32, shape = #tfimp.shape<?>} : () -> tensor<!tfimp.resource>
  // expected-error @below {{variable 'v' has rank 1, but is given the shape [2, 2]}}
  tfimp.AssignVariableOp(%v, %x) : (tensor<!tfimp.resource>, tensor<2x2xf32>) -> ()
  return
}

// -----

!list = tensor<!tfimp.variant>

func.func @list_type(%x: tensor<2xf32>) -> tensor<*xi32> {
  %any = tfimp.Const dense<-1> : tensor<i32>
  %list = tfimp.TensorListFromTensor(%x, %any) : (tensor<2xf32>, tensor<i32>) -> !list
  // expected-error @below {{the list holds float32, not int32}}
  %y = tfimp.TensorListStack(%list, %any) : (!list, tensor<i32>) -> tensor<*xi32>
  return %y : tensor<*xi32>
}

// -----

!list = tensor<!tfimp.variant>

func.func @element_ranks(%x: tensor<2xf32>, %y: tensor<2x2xf32>, %p: tensor<i1>) {
  %any = tfimp.Const dense<-1> : tensor<i32>
  %a = tfimp.TensorListFromTensor(%x, %any) : (tensor<2xf32>, tensor<i32>) -> !list
  %b = tfimp.TensorListFromTensor(%y, %any) : (tensor<2x2xf32>, tensor<i32>) -> !list
  // expected-error @below {{one path gives a list's elements rank 0, and another 1}}
  %either = tfimp.If(%p) : (tensor<i1>) -> !list {
    tfimp.Yield %a : !list
  } else {
    tfimp.Yield %b : !list
  }
  return
}
