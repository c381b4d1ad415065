// RUN: %opt %s --tfimp-prim-to-linalg | mlir-opt --cse --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @broadcast
// CHECK: affine_map<(d0, d1, d2) -> (0, d2)>
func.func @broadcast(%x: tensor<1x4xf32>, %n: index) -> tensor<2x?x4xf32> {
  %0 = prim.broadcast %x axes [1, 2] sizes(%n) : tensor<1x4xf32> -> tensor<2x?x4xf32>
  return %0 : tensor<2x?x4xf32>
}

// CHECK-LABEL: @transpose
// CHECK: affine_map<(d0, d1, d2) -> (d2, d0, d1)>
func.func @transpose(%x: tensor<2x3x?xf32>) -> tensor<3x?x2xf32> {
  %0 = prim.transpose %x [1, 2, 0] : tensor<2x3x?xf32> -> tensor<3x?x2xf32>
  return %0 : tensor<3x?x2xf32>
}

// CHECK-LABEL: @reshapes
// CHECK: tensor.collapse_shape %arg0 {{\[}}[0, 1], [2]]
// CHECK: tensor.expand_shape %arg0 {{\[}}[0], [1], [2, 3]]
// CHECK: tensor.reshape %arg0
func.func @reshapes(%x: tensor<?x3x4xf32>, %m: index)
    -> (tensor<?x4xf32>, tensor<?x3x2x2xf32>, tensor<?x?xf32>) {
  %n = prim.dim %x axis 0 : tensor<?x3x4xf32>
  %c3 = arith.constant 3 : index
  %rows = arith.muli %n, %c3 : index
  %0 = prim.reshape %x sizes(%rows) : tensor<?x3x4xf32> -> tensor<?x4xf32>
  %1 = prim.reshape %x sizes(%n) : tensor<?x3x4xf32> -> tensor<?x3x2x2xf32>
  %2 = prim.reshape %x sizes(%m, %m) : tensor<?x3x4xf32> -> tensor<?x?xf32>
  return %0, %1, %2 : tensor<?x4xf32>, tensor<?x3x2x2xf32>, tensor<?x?xf32>
}

// CHECK-LABEL: @pad
// CHECK-NOT: linalg.generic
// CHECK: tensor.pad %arg0 low[1, 0] high[2, 1]
// CHECK-NEXT: ^bb0
// CHECK-NEXT: tensor.yield %cst
func.func @pad(%x: tensor<?x4xf32>) -> tensor<?x5xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %n = prim.dim %x axis 0 : tensor<?x4xf32>
  %size = arith.addi %n, %c3 : index
  %zero = prim.constant dense<0.0> : tensor<f32>
  %0 = prim.pad %x[%c1, %c0] with %zero sizes(%size)
      : tensor<?x4xf32>, tensor<f32> -> tensor<?x5xf32>
  return %0 : tensor<?x5xf32>
}

// Rounding a size up to an even one cuts nothing off, but rounding it down may.
// CHECK-LABEL: @rounded_pads
// CHECK-NOT: linalg.generic
// CHECK: tensor.pad %arg0
// CHECK: %[[KEPT:.*]] = linalg.generic
// CHECK: tensor.pad %[[KEPT]]
func.func @rounded_pads(%x: tensor<?xf32>, %value: tensor<f32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = prim.dim %x axis 0 : tensor<?xf32>
  %next = arith.addi %n, %c1 : index
  %more = arith.divui %next, %c2 : index
  %up = arith.muli %more, %c2 : index
  %0 = prim.pad %x[%c0] with %value sizes(%up) : tensor<?xf32>, tensor<f32> -> tensor<?xf32>
  %fewer = arith.divui %n, %c2 : index
  %down = arith.muli %fewer, %c2 : index
  %1 = prim.pad %x[%c0] with %value sizes(%down) : tensor<?xf32>, tensor<f32> -> tensor<?xf32>
  return %0, %1 : tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: @negative_pad
// CHECK: %[[KEPT:.*]] = linalg.generic {{.*}} outs(%{{.*}} : tensor<3xf32>)
// CHECK: tensor.pad %[[KEPT]] low[0] high[2]
func.func @negative_pad(%x: tensor<4xf32>, %value: tensor<f32>) -> tensor<5xf32> {
  %offset = arith.constant -1 : index
  %0 = prim.pad %x[%offset] with %value : tensor<4xf32>, tensor<f32> -> tensor<5xf32>
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: @concat
// CHECK: tensor.concat dim(0) %arg0, %arg0 :
func.func @concat(%x: tensor<?xi32>, %none: tensor<0xi32>) -> tensor<?xi32> {
  %0 = prim.concat %x, %none, %x axis 0
      : tensor<?xi32>, tensor<0xi32>, tensor<?xi32> -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: @slices
// CHECK: %[[I:.*]] = linalg.index 0
// CHECK: %[[STEP:.*]] = arith.muli %[[I]], %arg2
// CHECK: %[[AT:.*]] = arith.addi %[[STEP]], %arg1
// CHECK: tensor.extract %arg0[%[[AT]]]
// CHECK: tensor.insert_slice %{{.*}} into %arg0[%arg1] [2] [1]
func.func @slices(%x: tensor<?xf32>, %offset: index, %stride: index) -> tensor<?xf32> {
  %0 = prim.slice %x[%offset] [%stride] : tensor<?xf32> -> tensor<2xf32>
  %1 = prim.update_slice %0 into %x[%offset] : tensor<2xf32> into tensor<?xf32>
  return %1 : tensor<?xf32>
}

// Only the rows are checked.
// CHECK-LABEL: @gather_rows
// CHECK: %[[FITS:.*]] = arith.cmpi ult
// CHECK: %[[ROW:.*]] = arith.select %[[FITS]]
// CHECK: %[[COLUMN:.*]] = linalg.index 1
// CHECK-NEXT: arith.constant
// CHECK-NEXT: tensor.extract %arg0[%[[ROW]], %[[COLUMN]]]
// CHECK-NEXT: arith.select %[[FITS]]
func.func @gather_rows(%x: tensor<9x?xf32>, %rows: tensor<2x?xi64>) -> tensor<2x?xf32> {
  %n = prim.dim %x axis 1 : tensor<9x?xf32>
  %columns = prim.iota axis 1 sizes(%n) : tensor<2x?xi64>
  %0 = prim.gather %x[%rows, %columns]
      : tensor<9x?xf32>, tensor<2x?xi64>, tensor<2x?xi64> -> tensor<2x?xf32>
  return %0 : tensor<2x?xf32>
}

// CHECK-LABEL: @gather_from_maybe_empty
// CHECK: scf.if
// CHECK-NEXT: tensor.extract %arg0
func.func @gather_from_maybe_empty(%x: tensor<?xf32>, %at: tensor<2xi64>) -> tensor<2xf32> {
  %0 = prim.gather %x[%at] : tensor<?xf32>, tensor<2xi64> -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// The indices are computed in the loops, and tested once for a row.
// CHECK-LABEL: @scatter_rows
// CHECK-NOT: linalg.generic
// CHECK: scf.for %[[I:[a-z0-9]*]] =
// CHECK-NEXT: tensor.extract %arg1[%[[I]]]
// CHECK: scf.if
// CHECK: scf.for %[[J:[a-z0-9]*]] =
// CHECK: arith.addf
// CHECK-NEXT: tensor.insert %{{.*}}[%{{.*}}, %[[J]]]
func.func @scatter_rows(%x: tensor<9x4xf32>, %at: tensor<2xi32>, %updates: tensor<2x4xf32>)
    -> tensor<9x4xf32> {
  %wide = prim.convert %at : tensor<2xi32> -> tensor<2xi64>
  %rows = prim.broadcast %wide axes [0] : tensor<2xi64> -> tensor<2x4xi64>
  %columns = prim.iota axis 1 : tensor<2x4xi64>
  %0 = prim.scatter add %updates into %x[%rows, %columns]
      : tensor<2x4xf32> into tensor<9x4xf32>, tensor<2x4xi64>, tensor<2x4xi64>
  return %0 : tensor<9x4xf32>
}

// Gathered updates are not stored, unless their source may change meanwhile.
// CHECK-LABEL: @scatter_gathered
// CHECK-NOT: linalg.generic
// CHECK: scf.for
// CHECK: tensor.extract %arg0
// CHECK: linalg.generic
// CHECK: scf.for
func.func @scatter_gathered(%table: tensor<9xf32>, %x: tensor<9xf32>, %at: tensor<2xi64>) -> tensor<9xf32> {
  %0 = prim.gather %table[%at] : tensor<9xf32>, tensor<2xi64> -> tensor<2xf32>
  %1 = prim.scatter add %0 into %x[%at] : tensor<2xf32> into tensor<9xf32>, tensor<2xi64>
  %2 = prim.gather %1[%at] : tensor<9xf32>, tensor<2xi64> -> tensor<2xf32>
  %3 = prim.scatter add %2 into %1[%at] : tensor<2xf32> into tensor<9xf32>, tensor<2xi64>
  return %3 : tensor<9xf32>
}

// CHECK-LABEL: @scan
// CHECK: scf.for %{{.*}} = %c0 to %c2
// CHECK-NEXT: scf.for %{{.*}} = %c1 to %c5
// CHECK: arith.maxui
func.func @scan(%x: tensor<2x5xui8>) -> tensor<2x5xui8> {
  %0 = prim.scan max %x axis 1 : tensor<2x5xui8>
  return %0 : tensor<2x5xui8>
}
