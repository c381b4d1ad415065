// RUN: %opt %s --tfimp-form-kernels --tfimp-place-tensors | FileCheck %s
// RUN: %opt %s --tfimp-form-kernels --tfimp-place-tensors=report -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REPORT --implicit-check-not=remark
// RUN: %opt %s --tfimp-set-target=target=cuda --tfimp-form-kernels --tfimp-place-tensors \
// RUN:   --tfimp-bufferize | FileCheck %s --check-prefix=PLAN

#scalar = affine_map<() -> ()>
#each = affine_map<(i) -> (i)>
#step = {indexing_maps = [#scalar, #scalar], iterator_types = []}
#map = {indexing_maps = [#each, #each], iterator_types = ["parallel"]}

func.func private @zeta(tensor<100xf32>, tensor<100xf32>, tensor<100xf32>) -> tensor<100xf32>
    attributes {tfimp.runtime = "tfimpZeta"}

// A runtime function gets its operand from the device, and gives its result back.
// CHECK-LABEL: func @round_trip
// CHECK:      %[[X:.*]] = host.upload %arg0
// CHECK:      %[[NEGATED:.*]] = call @{{.*}}(%[[X]], %{{.*}}) {kernel.on_device}
// CHECK:      %[[OPERAND:.*]] = host.download %[[NEGATED]]
// CHECK:      %[[ZETA:.*]] = call @zeta(%[[OPERAND]],
// CHECK:      %[[BACK:.*]] = host.upload %[[ZETA]]
// CHECK:      %[[Y:.*]] = call @{{.*}}(%[[BACK]], %{{.*}}) {kernel.on_device}
// CHECK-NEXT: return %[[Y]]
// REPORT: remark: {{.*}}runs on the host: only the runtime implements it
// PLAN-LABEL: func @entry.round_trip
// PLAN:      host.reserve slot 0 bytes 896{{$}}
// PLAN-NEXT: host.reserve slot 0 bytes 448 {on_device}
// PLAN:      host.input_data 0 {on_device}
// PLAN:      host.copy {{.*}} {from_device}
// PLAN:      host.call "tfimpZeta"
// PLAN:      host.copy {{.*}} {to_device}
// PLAN-NEXT: host.output 0(%{{.*}}) {on_device}
func.func @round_trip(%x: tensor<100xf32>) -> tensor<100xf32> {
  %empty = tensor.empty() : tensor<100xf32>
  %negated = linalg.generic #map ins(%x : tensor<100xf32>) outs(%empty : tensor<100xf32>) {
  ^bb0(%a: f32, %out: f32):
    %b = arith.negf %a : f32
    linalg.yield %b : f32
  } -> tensor<100xf32>
  %zeta = call @zeta(%negated, %negated, %empty)
      : (tensor<100xf32>, tensor<100xf32>, tensor<100xf32>) -> tensor<100xf32>
  %y = linalg.generic #map ins(%zeta : tensor<100xf32>) outs(%empty : tensor<100xf32>) {
  ^bb0(%a: f32, %out: f32):
    %b = arith.negf %a : f32
    linalg.yield %b : f32
  } -> tensor<100xf32>
  return %y : tensor<100xf32>
}

// The counter stays on the host. The same kernel runs on the device for the
// variable that the host does not need, and nothing is copied in the loop.
// CHECK-LABEL: func @loop
// CHECK:      %[[START:.*]] = host.upload %arg1
// CHECK:      scf.while (%{{.*}} = %arg0, %{{.*}} = %[[START]])
// CHECK-NOT:  host.
// CHECK:      call @[[ON_HOST:[a-z_0-9]+]](%{{[^)]*}}) :
// CHECK-NOT:  host.
// CHECK:      call @[[ON_DEVICE:[a-z_0-9]+]]({{.*}}) {kernel.on_device}
// CHECK-NOT:  host.
// CHECK:      return
// REPORT: remark: {{.*}}runs on the host: it computes sizes, indices or conditions
// PLAN-LABEL: func @entry.loop
// PLAN:      host.input_data 0{{$}}
// PLAN:      host.swap slots {{[0-9]+}}, {{[0-9]+$}}
// PLAN-NEXT: host.swap slots {{.*}} {on_device}
func.func @loop(%count: tensor<i32>, %x: tensor<i32>) -> tensor<i32> {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %empty = tensor.empty() : tensor<i32>
  %last:2 = scf.while (%i = %count, %y = %x) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>) {
    %left = tensor.extract %i[] : tensor<i32>
    %more = arith.cmpi sgt, %left, %zero : i32
    scf.condition(%more) %i, %y : tensor<i32>, tensor<i32>
  } do {
  ^bb0(%i: tensor<i32>, %y: tensor<i32>):
    %j = linalg.generic #step ins(%i : tensor<i32>) outs(%empty : tensor<i32>) {
    ^bb0(%a: i32, %out: i32):
      %b = arith.subi %a, %one : i32
      linalg.yield %b : i32
    } -> tensor<i32>
    %z = linalg.generic #step ins(%y : tensor<i32>) outs(%empty : tensor<i32>) {
    ^bb0(%a: i32, %out: i32):
      %b = arith.subi %a, %one : i32
      linalg.yield %b : i32
    } -> tensor<i32>
    scf.yield %j, %z : tensor<i32>, tensor<i32>
  }
  return %last#1 : tensor<i32>
}

// The host checks an input's indices, and passes one by value.
// CHECK-LABEL: func @indices
// CHECK:      %[[X:.*]] = host.upload %arg1
// CHECK-NOT:  host.
// CHECK:      %[[MAX:.*]] = call @{{.*}}(%arg0, %{{[^)]*}}) :
// CHECK:      cf.assert
// CHECK:      %[[INDEX:.*]] = tensor.extract %[[MAX]]
// CHECK-NEXT: call @{{.*}}(%[[INDEX]], %[[X]], %{{.*}}) {kernel.on_device} : (i32,
// REPORT: remark: {{.*}}runs on the host: it computes sizes, indices or conditions
func.func @indices(%ids: tensor<128xi32>, %x: tensor<100xf32>) -> tensor<f32> {
  %zero = arith.constant dense<0> : tensor<i32>
  %size = arith.constant 100 : i32
  %max = linalg.generic {indexing_maps = [#each, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%ids : tensor<128xi32>) outs(%zero : tensor<i32>) {
  ^bb0(%a: i32, %out: i32):
    %b = arith.maxui %out, %a : i32
    linalg.yield %b : i32
  } -> tensor<i32>
  %largest = tensor.extract %max[] : tensor<i32>
  %fits = arith.cmpi ult, %largest, %size : i32
  cf.assert %fits, "out of range"
  %empty = tensor.empty() : tensor<f32>
  %y = linalg.generic #step ins(%max : tensor<i32>) outs(%empty : tensor<f32>) {
  ^bb0(%a: i32, %out: f32):
    %i = arith.index_cast %a : i32 to index
    %b = tensor.extract %x[%i] : tensor<100xf32>
    linalg.yield %b : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}

// A list that is made from sizes stays on the host, which needs its sum.
// CHECK-LABEL: func @axes
// CHECK-NOT:  {{host\.|kernel.on_device}}
// CHECK:      return
// REPORT-COUNT-2: remark: {{.*}}runs on the host: it computes sizes, indices or conditions
func.func @axes(%x: tensor<?xf32>) -> (tensor<?xi32>, tensor<i32>) {
  %c0 = arith.constant 0 : index
  %count = tensor.dim %x, %c0 : tensor<?xf32>
  %empty = tensor.empty(%count) : tensor<?xi32>
  %squares = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]}
      outs(%empty : tensor<?xi32>) {
  ^bb0(%out: i32):
    %i = linalg.index 0 : index
    %a = arith.index_cast %i : index to i32
    %b = arith.muli %a, %a : i32
    linalg.yield %b : i32
  } -> tensor<?xi32>
  %zero = arith.constant dense<0> : tensor<i32>
  %sum = linalg.generic {indexing_maps = [#each, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%squares : tensor<?xi32>) outs(%zero : tensor<i32>) {
  ^bb0(%a: i32, %out: i32):
    %b = arith.addi %out, %a : i32
    linalg.yield %b : i32
  } -> tensor<i32>
  %total = tensor.extract %sum[] : tensor<i32>
  %first = tensor.extract %squares[%c0] : tensor<?xi32>
  %rest = arith.subi %total, %first : i32
  %y = tensor.from_elements %rest : tensor<i32>
  return %squares, %y : tensor<?xi32>, tensor<i32>
}

// The host reads the counter, so it also advances it.
// CHECK-LABEL: func @counter
// CHECK-NOT:  {{host\.|kernel.on_device}}
// CHECK:      return
// REPORT: remark: {{.*}}runs on the host: it computes sizes, indices or conditions
ml_program.global private mutable @calls(dense<1> : tensor<i32>) : tensor<i32>
func.func @counter() -> tensor<i32> {
  %old = ml_program.global_load @calls : tensor<i32>
  %number = tensor.extract %old[] : tensor<i32>
  %empty = tensor.empty() : tensor<i32>
  %new = linalg.generic #step ins(%old : tensor<i32>) outs(%empty : tensor<i32>) {
  ^bb0(%a: i32, %out: i32):
    %b = arith.addi %a, %a : i32
    linalg.yield %b : i32
  } -> tensor<i32>
  ml_program.global_store @calls = %new : tensor<i32>
  %y = tensor.from_elements %number : tensor<i32>
  return %y : tensor<i32>
}

// Weights are uploaded whole, not their views, and a large splat is not at all.
// CHECK-LABEL: func @constants
// CHECK:      %[[WEIGHTS:.*]] = host.upload %{{.*}} : tensor<2xf32>
// CHECK-NEXT: %[[ROW:.*]] = tensor.expand_shape %[[WEIGHTS]]
// CHECK:      %[[ONES:.*]] = call @fill(%{{.*}}) {kernel.on_device}
// CHECK-NEXT: tensor.insert_slice %[[ROW]] into %[[ONES]]
// PLAN-LABEL: func @entry.constants
// PLAN:      host.device_weights @weights.{{[0-9]+}} bytes 8
// PLAN:      host.launch @fill
// PLAN:      host.copy {{.*}} {from_device, to_device}
func.func @constants() -> tensor<50x2xf32> {
  %ones = arith.constant dense<1.0> : tensor<50x2xf32>
  %weights = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %row = tensor.expand_shape %weights [[0, 1]] output_shape [1, 2] : tensor<2xf32> into tensor<1x2xf32>
  %y = tensor.insert_slice %row into %ones[7, 0] [1, 2] [1, 1] : tensor<1x2xf32> into tensor<50x2xf32>
  return %y : tensor<50x2xf32>
}

// CHECK-DAG: func private @[[ON_HOST]]({{.*}}kernel.on_host}
// CHECK-DAG: func private @[[ON_DEVICE]]({{.*}}kernel.on_device}
