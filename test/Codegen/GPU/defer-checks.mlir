// RUN: %opt %s --tfimp-set-target=target=cuda --tfimp-form-kernels \
// RUN:   --tfimp-place-tensors --tfimp-bufferize --tfimp-gpu-defer-checks | FileCheck %s

#each = affine_map<(i) -> (i)>
#all = {indexing_maps = [#each, affine_map<(i) -> ()>], iterator_types = ["reduction"]}

func.func private @tfimpNoteValue(i64)

// The input stays on the device. The host goes on unless even 0 is out of range,
// and waits only when it comes to read an element.
// CHECK-LABEL: func @entry.deferred
//   CHECK-NOT:   host.input_data 0{{$}}
//       CHECK:   host.launch @reduce
//       CHECK:   %[[RECORD:.*]] = host.defer_check 0, "index {0} is out of range"
//  CHECK-NEXT:   host.launch @check_0(%{{.*}}, %[[RECORD]], %{{.*}} : !llvm.ptr, !llvm.ptr, index)
//       CHECK:   scf.if
//  CHECK-NEXT:     host.await_checks
//   CHECK-NOT:   from_device
//       CHECK:   host.await_checks
//  CHECK-NEXT:   host.load
//   CHECK-NOT:   host.await_checks
//       CHECK:   return
func.func @deferred(%ids: tensor<8xi64>, %table: tensor<?xf32>) -> tensor<2xf32> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %table, %c0 : tensor<?xf32>
  %zero = arith.constant dense<0> : tensor<i64>
  %max = linalg.generic #all ins(%ids : tensor<8xi64>) outs(%zero : tensor<i64>) {
  ^bb0(%a: i64, %out: i64):
    %b = arith.maxui %out, %a : i64
    linalg.yield %b : i64
  } -> tensor<i64>
  %largest = tensor.extract %max[] : tensor<i64>
  %limit = arith.index_cast %size : index to i64
  %fits = arith.cmpi ult, %largest, %limit : i64
  func.call @tfimpNoteValue(%largest) : (i64) -> ()
  cf.assert %fits, "index {0} is out of range" {tfimp.deferrable}
  %first = tensor.extract %table[%c0] : tensor<?xf32>
  %again = tensor.extract %table[%c0] : tensor<?xf32>
  %y = tensor.from_elements %first, %again : tensor<2xf32>
  return %y : tensor<2xf32>
}

// Without the mark, a later kernel may rely on the check.
// CHECK-LABEL: func @entry.unmarked
//       CHECK:   host.copy {{.*}} {from_device}
//       CHECK:   host.check
func.func @unmarked(%ids: tensor<?xi64>) {
  %zero = arith.constant dense<0> : tensor<i64>
  %limit = arith.constant 100 : i64
  %max = linalg.generic #all ins(%ids : tensor<?xi64>) outs(%zero : tensor<i64>) {
  ^bb0(%a: i64, %out: i64):
    %b = arith.maxui %out, %a : i64
    linalg.yield %b : i64
  } -> tensor<i64>
  %largest = tensor.extract %max[] : tensor<i64>
  %fits = arith.cmpi ult, %largest, %limit : i64
  cf.assert %fits, "out of range"
  return
}

// The host needs this scalar anyway.
// CHECK-LABEL: func @entry.needed
//       CHECK:   host.copy {{.*}} {from_device}
//       CHECK:   host.check
func.func @needed(%ids: tensor<?xi64>) -> tensor<1xi64> {
  %zero = arith.constant dense<0> : tensor<i64>
  %limit = arith.constant 100 : i64
  %max = linalg.generic #all ins(%ids : tensor<?xi64>) outs(%zero : tensor<i64>) {
  ^bb0(%a: i64, %out: i64):
    %b = arith.maxui %out, %a : i64
    linalg.yield %b : i64
  } -> tensor<i64>
  %largest = tensor.extract %max[] : tensor<i64>
  %fits = arith.cmpi ult, %largest, %limit : i64
  cf.assert %fits, "out of range" {tfimp.deferrable}
  %y = tensor.from_elements %largest : tensor<1xi64>
  return %y : tensor<1xi64>
}

// Only the first failure is recorded.
// CHECK-LABEL: func private @check_0(
//  CHECK-SAME:     %[[MAX:.*]]: memref<1xi64>, %[[WORDS:.*]]: memref<4xi64>, %{{.*}}: index)
//       CHECK:   gpu.launch
//       CHECK:     %[[LARGEST:.*]] = memref.load %[[MAX]]
//       CHECK:     arith.cmpi ult, %[[LARGEST]]
//       CHECK:     scf.if
//       CHECK:       memref.load %[[WORDS]]
//       CHECK:       scf.if
//       CHECK:         memref.store %c1_i64, %[[WORDS]]
//       CHECK:         memref.store %[[LARGEST]], %[[WORDS]]
