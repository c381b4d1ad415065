// RUN: %opt %s --tfimp-cpu-pack-complex | FileCheck %s

#each = affine_map<(i) -> (i)>

// CHECK-LABEL: func.func private @square(%{{.*}}: memref<8xi64>)
//   CHECK-NOT:   complex
//       CHECK:   arith.mulf
//   CHECK-NOT:   complex
//       CHECK:   arith.ori
//  CHECK-NEXT:   linalg.yield
func.func private @square(%x: memref<8xcomplex<f32>>) attributes {kernel.function} {
  %0 = bufferization.to_tensor %x restrict writable : memref<8xcomplex<f32>> to tensor<8xcomplex<f32>>
  %1 = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]}
      outs(%0 : tensor<8xcomplex<f32>>) {
  ^bb0(%z: complex<f32>):
    %2 = complex.mul %z, %z : complex<f32>
    linalg.yield %2 : complex<f32>
  } -> tensor<8xcomplex<f32>>
  bufferization.materialize_in_destination %1 in writable %x
      : (tensor<8xcomplex<f32>>, memref<8xcomplex<f32>>) -> ()
  return
}

// The real part is the low half.
// CHECK-LABEL: func.func private @constant(%{{.*}}: memref<i64>)
//  CHECK-NEXT:   arith.constant 1065353216 : i64
func.func private @constant(%y: memref<complex<f32>>) attributes {kernel.function} {
  %0 = complex.constant [1.0 : f32, 0.0 : f32] : complex<f32>
  memref.store %0, %y[] : memref<complex<f32>>
  return
}

// CHECK-LABEL: func.func private @needs_libm(%{{.*}}: memref<complex<f32>>)
func.func private @needs_libm(%y: memref<complex<f32>>) attributes {kernel.function} {
  %0 = complex.constant [1.0 : f32, 0.0 : f32] : complex<f32>
  %1 = complex.tanh %0 : complex<f32>
  memref.store %1, %y[] : memref<complex<f32>>
  return
}

// CHECK-LABEL: func.func private @double(%{{.*}}: memref<complex<f64>>)
func.func private @double(%y: memref<complex<f64>>) attributes {kernel.function} {
  %0 = complex.constant [1.0, 0.0] : complex<f64>
  memref.store %0, %y[] : memref<complex<f64>>
  return
}

// CHECK-LABEL: func.func @host(%{{.*}}: memref<complex<f32>>)
func.func @host(%y: memref<complex<f32>>) {
  %0 = complex.constant [1.0 : f32, 0.0 : f32] : complex<f32>
  memref.store %0, %y[] : memref<complex<f32>>
  return
}
