// RUN: %opt %s --split-input-file --tfimp-to-prim --canonicalize | FileCheck %s
// A second run changes nothing.
// RUN: %opt %s --split-input-file --tfimp-to-prim --tfimp-to-prim --canonicalize | FileCheck %s

// The shape computation leaves no tensors, and the -1 cancels.
// CHECK-LABEL: @flatten({{.*}}) -> (tensor<?x20xf32>
// CHECK:         %[[BATCH:.*]] = prim.dim %arg0 axis 0
// CHECK-NOT:     prim.
// CHECK:         %[[FLAT:.*]] = prim.reshape %arg0 sizes(%[[BATCH]])
// CHECK-NEXT:    return %[[FLAT]]
func.func @flatten(%x: tensor<?x4x5xf32>) -> tensor<*xf32> {
  %zero = tfimp.Const dense<0> : tensor<1xi32>
  %one = tfimp.Const dense<1> : tensor<1xi32>
  %rest = tfimp.Const dense<-1> : tensor<i64>
  %shape = tfimp.Shape(%x) : (tensor<?x4x5xf32>) -> tensor<*xi64>
  %batch = tfimp.StridedSlice(%shape, %zero, %one, %one) {shrink_axis_mask = 1}
      : (tensor<*xi64>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xi64>
  %sizes = tfimp.Pack(%batch, %rest) : (tensor<*xi64>, tensor<i64>) -> tensor<*xi64>
  %0 = tfimp.Reshape(%x, %sizes) : (tensor<?x4x5xf32>, tensor<*xi64>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// Sizes of one name need no check; others get one, with the sizes found.
// CHECK-LABEL: @named_dimensions
// CHECK-NOT:     prim.check
// CHECK:         prim.concat
// CHECK:         prim.check %{{.*}}, "cannot join the shapes [{0}, 2] and [{1}, 2] along axis 1"
// CHECK:         prim.concat
func.func @named_dimensions(%x: tensor<?x2xf32> {tfimp.dims = ["batch", ""]},
                            %same: tensor<?x2xf32> {tfimp.dims = ["batch", ""]},
                            %other: tensor<?x2xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %axis = tfimp.Const dense<1> : tensor<i32>
  %0 = tfimp.ConcatV2(%x, %same, %axis) : (tensor<?x2xf32>, tensor<?x2xf32>, tensor<i32>) -> tensor<*xf32>
  %1 = tfimp.ConcatV2(%x, %other, %axis) : (tensor<?x2xf32>, tensor<?x2xf32>, tensor<i32>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}

// -----

// CHECK-LABEL: @constants_fold
// CHECK-NEXT:    %[[RESULT:.*]] = prim.constant dense<[2, 3, 1, 2, 3, 1]> : tensor<6xi32>
// CHECK-NEXT:    return %[[RESULT]]
func.func @constants_fold() -> tensor<*xi32> {
  %one = tfimp.Const dense<1> : tensor<i32>
  %four = tfimp.Const dense<4> : tensor<i32>
  %last = tfimp.Const dense<-1> : tensor<i32>
  %twice = tfimp.Const dense<2> : tensor<1xi32>
  %0 = tfimp.Range(%one, %four, %one) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<*xi32>
  %1 = tfimp.Roll(%0, %last, %last) : (tensor<*xi32>, tensor<i32>, tensor<i32>) -> tensor<*xi32>
  %2 = tfimp.Tile(%1, %twice) : (tensor<*xi32>, tensor<1xi32>) -> tensor<*xi32>
  return %2 : tensor<*xi32>
}

// -----

// Strings are interned only if their elements are read, and a splat once.
// CHECK-LABEL: @strings
// CHECK-NOT:     prim.call
// CHECK:         prim.call "tfimpInternStrings"({{.*}}) : (tensor<4xui8>, tensor<1xi64>) -> tensor<1xi64>
// CHECK-NOT:     prim.call
func.func @strings() -> (tensor<*xi32>, tensor<100x!tfimp.string>) {
  %unread = tfimp.Const dense<["a", "b"]> : tensor<2x!tfimp.string>
  %same = tfimp.Identity(%unread) : (tensor<2x!tfimp.string>) -> tensor<*x!tfimp.string>
  %size = tfimp.Size(%same) : (tensor<*x!tfimp.string>) -> tensor<*xi32>
  %read = tfimp.Const dense<"text"> : tensor<100x!tfimp.string>
  return %size, %read : tensor<*xi32>, tensor<100x!tfimp.string>
}

// -----

// The interface keeps names and types, and private functions go.
// CHECK-LABEL: @interface
// CHECK-SAME:    tensor<2xi8> {tfimp.dtype = "qint8", tfimp.name = "codes"}
// CHECK-SAME:    tensor<i64> {tfimp.dtype = "string", tfimp.name = "arg1"}
// CHECK-SAME:    -> (tensor<2xi8> {tfimp.dtype = "qint8", tfimp.name = "result0"})
// CHECK-NOT:   @unused
func.func @interface(%x: tensor<2x!tfimp.quantized<i8>> {tfimp.name = "codes"}, %s: tensor<!tfimp.string>)
    -> tensor<2x!tfimp.quantized<i8>> {
  return %x : tensor<2x!tfimp.quantized<i8>>
}
func.func private @unused(tensor<*xf32>)

// -----

// An input pipeline that no result needs is checked, and then dropped.
// CHECK-LABEL: @cut_pipeline
// CHECK-NEXT:    return %arg0
func.func @cut_pipeline(%x: tensor<f32>) -> tensor<f32> {
  %n = tfimp.Const dense<1> : tensor<i64>
  %set = tfimp.RandomDataset(%n, %n) {output_shapes = [#tfimp.shape<>], output_types = [i64]}
      : (tensor<i64>, tensor<i64>) -> tensor<*x!tfimp.variant>
  %0 = tfimp.DatasetToSingleElement(%set) {output_shapes = [#tfimp.shape<>]} : (tensor<*x!tfimp.variant>) -> tensor<*xi64>
  return %x : tensor<f32>
}
