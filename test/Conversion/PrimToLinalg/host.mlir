// RUN: %opt %s --tfimp-prim-to-linalg --split-input-file --verify-diagnostics \
// RUN:   | mlir-opt --split-input-file | FileCheck %s

// CHECK-LABEL: @constants
// CHECK: dense<[1, -1]> : tensor<2xi8>
// CHECK: dense_resource<bytes> : tensor<2xi8>
// CHECK: linalg.fill
// CHECK: bytes: "0x0100000001FF"
func.func @constants() -> (tensor<2xui8>, tensor<2xui8>, tensor<99xcomplex<f32>>) {
  %0 = prim.constant dense<[1, 255]> : tensor<2xui8>
  %1 = prim.constant dense_resource<bytes> : tensor<2xui8>
  %2 = prim.constant dense<(1.0, 2.0)> : tensor<99xcomplex<f32>>
  return %0, %1, %2 : tensor<2xui8>, tensor<2xui8>, tensor<99xcomplex<f32>>
}

{-#
  dialect_resources: { builtin: { bytes: "0x0100000001FF" } }
#-}

// -----

// CHECK-LABEL: @control_flow
// CHECK-NOT: ui8
// CHECK: scf.while
// CHECK: arith.extui
// CHECK: tensor.dim
// CHECK: tensor.from_elements
// CHECK: scf.if %arg1 -> (tensor<?xi8>)
// CHECK-NOT: ui8
func.func @control_flow(%x: tensor<?xui8>, %flag: i1, %count: tensor<ui8>) -> tensor<?xui8> {
  %0:2 = scf.while (%a = %x, %n = %count)
      : (tensor<?xui8>, tensor<ui8>) -> (tensor<?xui8>, tensor<ui8>) {
    %size = prim.to_index %n : tensor<ui8>
    %c9 = arith.constant 9 : index
    %goes = arith.cmpi slt, %size, %c9 : index
    scf.condition(%goes) %a, %n : tensor<?xui8>, tensor<ui8>
  } do {
  ^bb0(%a: tensor<?xui8>, %n: tensor<ui8>):
    %twice = prim.concat %a, %a axis 0 : tensor<?xui8>, tensor<?xui8> -> tensor<?xui8>
    %size = prim.dim %twice axis 0 : tensor<?xui8>
    %next = prim.from_indices %size : tensor<ui8>
    scf.yield %twice, %next : tensor<?xui8>, tensor<ui8>
  }
  %1 = arith.select %flag, %0#0, %x : tensor<?xui8>
  return %1 : tensor<?xui8>
}

// -----

// CHECK-LABEL: @runtime
// CHECK: call @tfimpNoteValue
// CHECK-NEXT: cf.assert %arg1, "{0} is too large"
// CHECK: %[[INIT:.*]] = tensor.empty(%arg2)
// CHECK: call @runtime.tfimpFingerprint(%arg0, %[[INIT]])
// CHECK: func.func private @runtime.tfimpFingerprint(
// CHECK-SAME: tensor<4xi64> {tfimp.dtype = "int64"}, tensor<?xi64> {tfimp.dtype = "uint64"})
// CHECK-SAME: tfimp.runtime = "tfimpFingerprint"
func.func @runtime(%x: tensor<4xi64>, %holds: i1, %n: index) -> tensor<?xui64> {
  prim.check %holds, "{0} is too large"(%n)
  %0 = prim.call "tfimpFingerprint"(%x) sizes(%n) : (tensor<4xi64>) -> tensor<?xui64>
  return %0 : tensor<?xui64>
}

// -----

// CHECK: ml_program.global private mutable @state.count(dense<-1> : tensor<2xi8>) : tensor<?xi8>
// CHECK-SAME: {tfimp.dtype = "quint8", tfimp.name = "count"}
prim.state "count" : tensor<?xui8> = dense<255> : tensor<2xui8> {tfimp.dtype = "quint8"}

// CHECK: ml_program.global_load @state.count
// CHECK: %[[CAST:.*]] = tensor.cast %arg0
// CHECK: ml_program.global_store @state.count = %[[CAST]]
func.func @count(%x: tensor<3xui8>) -> tensor<?xui8> {
  %0 = prim.read_state "count" : tensor<?xui8>
  prim.write_state "count", %x : tensor<3xui8>
  return %0 : tensor<?xui8>
}

// -----

prim.state "count" : tensor<2xi32>

func.func @bad_state(%x: tensor<3xi32>) {
  // expected-error @+1 {{uses "total", which is not declared}}
  prim.write_state "total", %x : tensor<3xi32>
  // expected-error @+1 {{uses "count" as 'tensor<3xi32>', but it is 'tensor<2xi32>'}}
  prim.write_state "count", %x : tensor<3xi32>
  return
}

// -----

prim.state "count" : tensor<2xi32>
// expected-error @+1 {{redeclares "count"}}
prim.state "count" : tensor<2xi32>
