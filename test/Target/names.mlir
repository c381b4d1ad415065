// RUN: tfimp-translate --mlir-to-header %s -o %t.h --name net
// RUN: FileCheck %s < %t.h
// RUN: clang -std=c99 -fsyntax-only -Wall -Wextra -pedantic -Werror -include %t.h -x c /dev/null
// RUN: clang -std=c++11 -fsyntax-only -Wall -Wextra -pedantic -Werror -include %t.h -x c++ /dev/null
// RUN: tfimp-translate --mlir-to-header %s -o %t.in.h --name in
// RUN: clang -std=c99 -fsyntax-only -Wshadow -Werror -include %t.in.h -x c /dev/null
// RUN: tfimp-translate --mlir-to-llvmir %s | FileCheck %s --check-prefix=IR
// RUN: mkdir -p %t && tfimp-translate --mlir-to-llvmir %s -o "%t/3d net.ll"
// RUN: FileCheck %s --check-prefix=STEM < "%t/3d net.ll"
// RUN: not tfimp-translate --mlir-to-header %s --name a-b 2>&1 | FileCheck %s --check-prefix=NAME

// CHECK:      enum { net_create_2_input_a_b = 0 };
// CHECK:      enum { net_create_2_input_a_b_2 = 1 };
// CHECK:      in_int: "\052/ int\012\077\077/", string [batch, ?]
// CHECK:      static inline tfimp_status net_create_2_run(
// CHECK-NEXT:   tfimp_instance *instance,
// CHECK-NEXT:   const float *in_a_b,
// CHECK-NEXT:   const uint8_t *in_a_b_2,
// CHECK-NEXT:   const tfimp_string *in_int,
// CHECK-NEXT:   const int64_t *in_int_shape,
// CHECK-NEXT:   double *out,
// CHECK-NEXT:   tfimp_tensor *out_a_b) {
// CHECK:      static inline tfimp_status net_exp_run(

// IR: define internal i1 @model.f_v1_(
// IR: define internal i1 @model.exp(
// IR: define ptr @model_get_model()

// STEM: define ptr @model_3d_net_get_model()

// NAME: 'a-b' cannot be a model's name

module attributes {host.entries = [
    #host.entry<name = "create", function = @exp,
     inputs = [
       #host.tensor<name = "a/b", dtype = "float32", shape = [2]>,
       #host.tensor<name = "a:b", dtype = "quint8", shape = [0]>,
       #host.tensor<name = "*/ int\0A??/", dtype = "string", shape = [-1, -1], dims = ["batch", ""]>],
     outputs = [
       #host.tensor<name = "\C3\A9", dtype = "complex128", shape = []>,
       #host.tensor<name = "a/b", dtype = "bool", shape = [-1]>]>,
    #host.entry<name = "exp", function = @exp>,
    #host.entry<name = "f", function = @"f@v1\00",
     inputs = [
       #host.tensor<name = "get_model", dtype = "int8", shape = []>,
       #host.tensor<name = "f_input_get_model_count", dtype = "int8", shape = []>]>]} {
  llvm.func @"f@v1\00"(%call: !llvm.ptr, %inputs: !llvm.ptr) -> i1 {
    %true = llvm.mlir.constant(true) : i1
    llvm.return %true : i1
  }
  llvm.func @exp(%call: !llvm.ptr, %inputs: !llvm.ptr) -> i1 {
    %true = llvm.mlir.constant(true) : i1
    llvm.return %true : i1
  }
}
