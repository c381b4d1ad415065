// RUN: %opt %s --tfimp-split-concats=max-inputs=2 | FileCheck %s
// RUN: not %opt %s --tfimp-split-concats=max-inputs=1 2>&1 | FileCheck %s --check-prefix=ONE

// ONE: error: expected max-inputs of at least 2

// CHECK-LABEL: func.func @five
// CHECK-NEXT: %[[A:.*]] = tensor.concat dim(0) %arg0, %arg1 {{.*}} -> tensor<?xf32>
// CHECK-NEXT: %[[B:.*]] = tensor.concat dim(0) %arg0, %arg0 {{.*}} -> tensor<6xf32>
// CHECK-NEXT: %[[C:.*]] = tensor.concat dim(0) %[[A]], %[[B]]
// CHECK-NEXT: tensor.concat dim(0) %[[C]], %arg1
func.func @five(%x: tensor<3xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = tensor.concat dim(0) %x, %y, %x, %x, %y
      : (tensor<3xf32>, tensor<?xf32>, tensor<3xf32>, tensor<3xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
