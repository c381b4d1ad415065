// RUN: %opt %s --tfimp-call-libm | FileCheck %s

// CHECK-LABEL: func.func @narrow_vector
// CHECK: arith.extf %{{.*}} : f16 to f32
// CHECK-COUNT-2: call @log1pf(
// CHECK: vector.from_elements
// CHECK: math.sqrt
func.func @narrow_vector(%x: vector<2xf16>) -> vector<2xf16> {
  %0 = math.log1p %x : vector<2xf16>
  %1 = math.sqrt %0 : vector<2xf16>
  return %1 : vector<2xf16>
}

// CHECK-LABEL: func.func @complex
// CHECK: call @cexp(%{{.*}}, %{{.*}}) : (f64, f64) -> !llvm.struct<(f64, f64)>
// CHECK: complex.create %{{.*}} : complex<f32>
func.func @complex(%x: complex<f32>) -> complex<f32> {
  %0 = complex.exp %x : complex<f32>
  return %0 : complex<f32>
}

// CHECK-LABEL: func.func @integer_power
// CHECK: arith.sitofp %{{.*}} : i32 to f64
// CHECK: call @pow(
func.func @integer_power(%x: f32, %n: i32) -> f32 {
  %0 = math.fpowi %x, %n : f32, i32
  return %0 : f32
}
