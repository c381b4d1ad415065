// RUN: %opt %s --tfimp-set-target=triple=wasm32 --tfimp-soften-halves | FileCheck %s --implicit-check-not=f16
// RUN: %opt %s --tfimp-set-target=triple=aarch64-linux-gnu --tfimp-soften-halves | FileCheck %s --check-prefix=ARM

// CHECK-LABEL: llvm.func @widen(%{{.*}}: vector<4xi16>) -> vector<4xf32>
//       CHECK:   %[[WORDS:.*]] = llvm.zext %{{.*}} : vector<4xi16> to vector<4xi32>
//       CHECK:   %[[BITS:.*]] = llvm.shl %[[WORDS]],
//       CHECK:   %[[WIDE:.*]] = llvm.bitcast %[[BITS]] : vector<4xi32> to vector<4xf32>
//  CHECK-NEXT:   llvm.return %[[WIDE]]
// ARM: llvm.fpext %{{.*}} : vector<4xbf16>
llvm.func @widen(%x: vector<4xbf16>) -> vector<4xf32> {
  %0 = llvm.fpext %x : vector<4xbf16> to vector<4xf32>
  llvm.return %0 : vector<4xf32>
}

// CHECK-LABEL: llvm.func @move(
//  CHECK-NEXT:   llvm.mlir.constant(dense<15360> : vector<2xi16>) : vector<2xi16>
//  CHECK-NEXT:   llvm.load %{{.*}} -> vector<2xi16>
//  CHECK-NEXT:   llvm.select %{{.*}} : i1, vector<2xi16>
llvm.func @move(%from: !llvm.ptr, %flag: i1) -> vector<2xf16> {
  %one = llvm.mlir.constant(dense<1.0> : vector<2xf16>) : vector<2xf16>
  %0 = llvm.load %from : !llvm.ptr -> vector<2xf16>
  %1 = llvm.select %flag, %0, %one : i1, vector<2xf16>
  llvm.return %1 : vector<2xf16>
}

// CHECK-LABEL: llvm.func @divide(%{{.*}}: i16, %{{.*}}: i16) -> i16
//       CHECK:   llvm.fdiv %{{.*}} : f32
//       CHECK:   llvm.trunc %{{.*}} : i32 to i16
llvm.func @divide(%x: bf16, %y: bf16) -> bf16 {
  %0 = llvm.fdiv %x, %y : bf16
  llvm.return %0 : bf16
}

// A double must not be rounded twice.
// CHECK-LABEL: llvm.func @round(
//       CHECK:   llvm.fcmp "one" %{{.*}} : f64
llvm.func @round(%x: f64) -> f16 {
  %0 = llvm.fptrunc %x : f64 to f16
  llvm.return %0 : f16
}
