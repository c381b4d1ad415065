// RUN: %opt %s --split-input-file --verify-diagnostics

func.func @missing_kernel() {
  // expected-error @+1 {{expects @nowhere to be a private function that returns nothing}}
  host.launch @nowhere
  return
}

// -----

func.func private @kernel(%x: memref<?xf32>) {
  return
}

func.func @missing_size(%data: !llvm.ptr) {
  // expected-error @+1 {{passes ('!llvm.ptr'), but its callee takes ('!llvm.ptr', 'index')}}
  host.launch @kernel(%data : !llvm.ptr)
  return
}

// -----

func.func private @task(%begin: index) {
  return
}

func.func private @missing_end(%count: index) {
  // expected-error @+1 {{passes ('index', 'index'), but its callee takes ('index')}}
  host.parallel %count, @task
  return
}

// -----

func.func @missing_type(%data: !llvm.ptr) {
  // expected-error @+1 {{expects a pointer, a shape and a data type for each operand and result}}
  host.call "sort"(%data) shapes(()) [] results 0
  return
}

// -----

func.func private @kernel(%frame: !llvm.ptr) {
  return
}

func.func @not_a_part(%frame: !llvm.ptr) {
  // expected-error @+1 {{expects a function with the attribute host.part}}
  host.invoke @kernel(%frame)
  return
}

// -----

func.func private @task(%begin: index, %end: index, %sums: memref<?xf32>) {
  return
}

func.func private @unbounded_scratch(%count: index) {
  // expected-error @+1 {{expects the last 1 arguments of its task to be dense memrefs of static shape}}
  host.parallel %count, @task scratch 1
  return
}

// -----

func.func @against_its_record(%data: !llvm.ptr, %size: index) {
  // expected-error @+1 {{result 'spectrum' of tfimpRealFFT64 has the type complex64, expected complex128}}
  host.call "tfimpRealFFT64"(%data, %data) shapes((%size), (%size)) ["float64", "complex64"] results 1
  return
}
