// RUN: %opt %s --split-input-file --verify-diagnostics -o /dev/null

// A data type fits its own type, the type that stores it, and that without a sign.
func.func private @data_types(
    tensor<*x!tfimp.string> {tfimp.dtype = "string"}, tensor<2xi64> {tfimp.dtype = "string"},
    tensor<2x!tfimp.quantized<ui8>> {tfimp.dtype = "quint8"},
    tensor<2xui8> {tfimp.dtype = "quint8"}, tensor<2xi8> {tfimp.dtype = "quint8"})

// -----

// expected-error @+1 {{has the unknown attribute 'tfimp.entries'}}
module attributes {tfimp.entries = []} {}

// -----

// expected-error @+1 {{has the unknown attribute 'tfimp.dytpe'}}
func.func private @f(tensor<f32> {tfimp.dytpe = "float32"})

// -----

// expected-error @+1 {{has 'tfimp.name' on result 0, which must be a string}}
func.func private @f() -> (tensor<f32> {tfimp.name = 1})

// -----

// expected-error @+1 {{has 'tfimp.name', which must be on an argument, a result or an ml_program.global}}
func.func private @f() attributes {tfimp.name = "f"}

// -----

// expected-error @+1 {{which must be on an argument, a result or a variable}}
func.func private @f() attributes {tfimp.dtype = "float32"}

// -----

// expected-error @+1 {{on argument 0, which must be TensorFlow's name for a type, but is "float"}}
func.func private @f(tensor<f32> {tfimp.dtype = "float"})

// -----

// expected-error @+1 {{on argument 1, which must fit 'tensor<f32>', but is "int32"}}
func.func private @f(tensor<f32>, tensor<f32> {tfimp.dtype = "int32"})

// -----

// expected-error @+1 {{which must fit 'tensor<ui8>', but is "int8"}}
prim.state "v" : tensor<ui8> {tfimp.dtype = "int8"}

// -----

// The op is verified before its type is read.
// expected-error @+1 {{requires attribute 'type'}}
"ml_program.global"() <{sym_name = "v"}> {tfimp.dtype = "int8"} : () -> ()

// -----

// expected-error @+1 {{has 'tfimp.dims' on result 0, which must be on an argument}}
func.func private @f() -> (tensor<?xf32> {tfimp.dims = ["n"]})

// -----

// expected-error @+1 {{which must have a string for each dimension of 'tensor<?x3xf32>'}}
func.func private @f(tensor<?x3xf32> {tfimp.dims = ["n"]})

// -----

// expected-error @+1 {{which must have a string for each dimension}}
func.func private @f(tensor<?xf32> {tfimp.dims = [1]})

// -----

// expected-error @+1 {{which must be a unit attribute on a public function}}
func.func private @f() attributes {tfimp.initializer}

// -----

// expected-error @+1 {{which must be on a function with no arguments and no results}}
func.func @f(%x: tensor<f32>) attributes {tfimp.initializer} {
  return
}

// -----

func.func @first() attributes {tfimp.initializer} {
  return
}
// expected-error @+1 {{which must be on only one function of a module}}
func.func @second() attributes {tfimp.initializer} {
  return
}

// -----

// expected-error @+1 {{which must be a string on a function declaration}}
func.func private @f() attributes {tfimp.runtime = "tfimpFFT"} {
  return
}

// -----

// expected-error @+1 {{whose arguments end with a tensor for each result}}
func.func private @f(tensor<4xi64>) -> tensor<9xi32> attributes {tfimp.runtime = "tfimpIndexIntegers"}

// -----

// expected-error @+1 {{takes ranked tensors of TensorFlow's types, but argument 0 is 'i64'}}
func.func private @f(i64, tensor<9xi32>) -> tensor<9xi32> attributes {tfimp.runtime = "tfimpIndexIntegers"}

// -----

// expected-error @+1 {{operand 'keys' of tfimpIndexIntegers has the type uint64, expected int64}}
func.func private @f(tensor<4xi64> {tfimp.dtype = "uint64"}, tensor<9xi32>) -> tensor<9xi32>
    attributes {tfimp.runtime = "tfimpIndexIntegers"}

// -----

// expected-error @+1 {{which must be the name of an op, on a function}}
func.func private @f() attributes {tfimp.op = ""}

// -----

// expected-error @+1 {{which must be the name of an attribute, on an argument}}
func.func private @f(tensor<f32> {tfimp.attribute})

// -----

// expected-error @+1 {{which must be on an argument with 'tfimp.attribute'}}
func.func private @f(tensor<f32> {tfimp.default = dense<2.0> : tensor<f32>})

// -----

// expected-error @+1 {{which must be a tensor of one of TensorFlow's types}}
func.func private @f(tensor<f32> {tfimp.attribute = "by", tfimp.default = 2.0})

// -----

func.func @f(%x: tensor<f32>) {
  // expected-error @+1 {{which must be the number of a result, on a tfimp.Identity}}
  %0 = tfimp.Identity(%x) {tfimp.intermediate = -1} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @f(%x: tensor<f32>) {
  // expected-error @+1 {{which must be a unit attribute on a tfimp.HashTable or HashTableV2}}
  %0 = tfimp.Identity(%x) {tfimp.kept} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

// expected-error @+1 {{which must be a unit attribute on a module}}
func.func private @f() attributes {tfimp.rounded}

// -----

// expected-error @+1 {{which must be on a 'prim.range'}}
func.func private @f() attributes {tfimp.spread = {batches = array<f32>, channels = 1.0, rows = 1.0, count = 1}}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{which must have a positive count, the array batches}}
  %y = prim.range %x {tfimp.spread = {batches = array<f32: -1.0>, channels = 1.0, rows = 1.0, count = 1}} : tensor<2xf32>
  return
}

// -----

// expected-error @+1 {{which must be on a state variable of two uint64}}
prim.state "v" : tensor<1xui64> {tfimp.dtype = "uint64", tfimp.counter = "seeded"}

// -----

// expected-error @+1 {{which must be "seeded" or "unseeded"}}
prim.state "v" : tensor<2xui64> {tfimp.dtype = "uint64", tfimp.counter = "random"}

// -----

prim.state "v" : tensor<?xi64> {tfimp.dtype = "string",
    tfimp.strings = {shape = array<i64: 1>, bytes = "\02\00\00\00\00\00\00\00ab"}}
// expected-error @+1 {{which must have the bytes of 1 string(s)}}
prim.state "short" : tensor<?xi64> {tfimp.dtype = "string",
    tfimp.strings = {shape = array<i64: 1>, bytes = "\03\00\00\00\00\00\00\00ab"}}

// -----

// expected-error @+1 {{which must have the bytes of 2 string(s)}}
prim.state "few" : tensor<?xi64> {tfimp.dtype = "string",
    tfimp.strings = {shape = array<i64: 2>, bytes = "\02\00\00\00\00\00\00\00ab"}}

// -----

// expected-error @+1 {{which must be on a state variable of strings}}
prim.state "v" : tensor<0xi64> {tfimp.strings = {shape = array<i64: 0>, bytes = ""}}

// -----

// expected-error @+1 {{which must be {shape = array<i64: ...>, bytes = "..."}}}
prim.state "v" : tensor<0xi64> {tfimp.dtype = "string", tfimp.strings = ["a"]}

// -----

// expected-error @+1 {{which must have a static shape that fits 'tensor<1xi64>'}}
prim.state "v" : tensor<1xi64> {tfimp.dtype = "string", tfimp.strings = {shape = array<i64: 0>, bytes = ""}}

// -----

// expected-error @+1 {{which must be a string on a stored or a state variable}}
func.func private @f(tensor<f32> {tfimp.saved_key = "w"})

// -----

// expected-error @+1 {{which must be on a state variable with 'tfimp.saved_key'}}
prim.state "v" : tensor<f32> {tfimp.used_slices = ";"}

// -----

// expected-error @+1 {{which must be a string with a semicolon after each slice}}
prim.state "v" : tensor<f32> {tfimp.saved_key = "w", tfimp.used_slices = "4 0,2"}

// -----

// expected-error @+1 {{has 'tfimp.checkpoint', which must be on a module}}
func.func private @f() attributes {tfimp.checkpoint = {variables = {}}}

// -----

// expected-error @+1 {{which must have the dictionary 'variables', and at most the string 'object_graph' besides}}
module attributes {tfimp.checkpoint = {variables = {}, graph = ""}} {}

// -----

// expected-error @+1 {{which must describe "w" by the strings key, slice, path and label, and the units local and unnamed, but has {local = false}}}
module attributes {tfimp.checkpoint = {variables = {w = {local = false}}}} {}

// -----

// expected-error @+1 {{which must be on an argument or a result of integers}}
func.func private @f(tensor<f32> {tfimp.quantization = {scale = 0.5 : f32, zero_point = 0 : i32}})

// -----

// expected-error @+1 {{which must have a positive 'scale' of f32 and a 'zero_point' of i32}}
func.func private @f(tensor<i8> {tfimp.quantization = {scale = 0.0 : f32, zero_point = 0 : i32}})
