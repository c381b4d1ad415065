// RUN: %opt %s --split-input-file --verify-diagnostics | FileCheck %s

// Defaults are not printed.
// CHECK: host.entries = [#host.entry<name = "main", function = @main, inputs = [#host.tensor<name = "x", dtype = "bool", shape = []>], grows = true>]
module attributes {host.entries = [
  #host.entry<function = @main, name = "main", arena = 0, grows = true, outputs = [],
              inputs = [#host.tensor<name = "x", dtype = "bool", shape = []>]>]} {
  func.func private @main()
}

// -----

// expected-error @+1 {{expected a triple and a cpu}}
#a = #host.target<triple = "x86_64-linux-gnu", cpu = "">

// -----

// expected-error @+1 {{the feature 'avx2' must start with + or -}}
#a = #host.target<triple = "x86_64-linux-gnu", cpu = "haswell", features = "+fma,avx2">

// -----

// expected-error @+1 {{the device is 'tpu', expected 'cuda' or 'cuda-emulated'}}
#a = #host.target<triple = "x86_64-linux-gnu", cpu = "haswell", device = "tpu">

// -----

// expected-error @+1 {{'x' has the dtype 'variant', expected one of numbers, bools or strings}}
#a = #host.tensor<name = "x", dtype = "variant", shape = []>

// -----

// expected-error @+1 {{'x' must have sizes of -1 or more}}
#a = #host.tensor<name = "x", dtype = "bool", shape = [-2]>

// -----

// expected-error @+1 {{'x' must have a string in dims for each dimension}}
#a = #host.tensor<name = "x", dtype = "bool", shape = [-1, 2], dims = ["n"]>

// -----

// expected-error @+1 {{the variants of 'main' must be symbols}}
#a = #host.entry<name = "main", function = @main, variants = ["main"]>

// -----

// expected-error @+1 {{the inputs and outputs of 'main' must each be a #host.tensor}}
#a = #host.entry<name = "main", function = @main, outputs = [{name = "y"}]>

// -----

#x = #host.tensor<name = "x", dtype = "bool", shape = []>
// expected-error @+1 {{the initialiser must have no inputs and no outputs}}
#a = #host.entry<name = "main", function = @main, inputs = [#x], initializer = true>

// -----

// expected-error @+1 {{'v' must have both initial and initial_shape, or neither}}
#a = #host.variable<tensor = <name = "v", dtype = "int32", shape = [-1]>, initial = @v>

// -----

// expected-error @+1 {{'v' must have a static initial_shape that fits its shape}}
#a = #host.variable<tensor = <name = "v", dtype = "int32", shape = [2]>, initial = @v, initial_shape = [3]>

// -----

// expected-error @+1 {{'v' is packed, but has no initial strings}}
#a = #host.variable<tensor = <name = "v", dtype = "string", shape = []>, packed = true>

// -----

// expected-error @+1 {{'v' is unseeded, but is no counter of two uint64}}
#a = #host.variable<tensor = <name = "v", dtype = "uint64", shape = [1]>, unseeded = true>

// -----

// expected-error @+1 {{'v' must have a semicolon after each of its used_slices}}
#a = #host.variable<tensor = <name = "v", dtype = "int32", shape = []>, used_slices = "4 0,2">

// -----

// expected-error @+1 {{has the unknown attribute 'host.entry'}}
module attributes {host.entry = []} {}

// -----

// expected-error @+1 {{has 'host.part', which must be a unit attribute on a function}}
module attributes {host.part} {}

// -----

// expected-error @+1 {{cannot have "host.part" on argument 0}}
func.func private @f(i1 {host.part})

// -----

// expected-error @+1 {{cannot have "host.part" on result 0}}
func.func private @f() -> (i1 {host.part})

// -----

// expected-error @+1 {{has 'host.state', which must be on a module}}
func.func private @f() attributes {host.state = []}

// -----

// expected-error @+1 {{has 'host.target', which must be a #host.target}}
module attributes {host.target = {cpu = "haswell"}} {}

// -----

// expected-error @+1 {{has 'host.variants', which must list at least one #host.target}}
module attributes {host.variants = []} {}

// -----

// expected-error @+1 {{has 'host.entries', which must be a list of #host.entry}}
module attributes {host.entries = [{name = "main"}]} {}

// -----

// expected-error @+1 {{has 'host.state', which must be a list of #host.variable}}
module attributes {host.state = 1} {}

// -----

// expected-error @+1 {{has no function @missing for the entry point 'main'}}
module attributes {host.entries = [#host.entry<name = "main", function = @f, variants = [@missing]>]} {
  func.func private @f()
}

// -----

// expected-error @+1 {{has two entry points named 'main'}}
module attributes {host.entries = [#host.entry<name = "main", function = @f>,
                                   #host.entry<name = "main", function = @f>]} {
  func.func private @f()
}

// -----

// expected-error @+1 {{has two initialisers}}
module attributes {host.entries = [#host.entry<name = "a", function = @f, initializer = true>,
                                   #host.entry<name = "b", function = @f, initializer = true>]} {
  func.func private @f()
}

// -----

// expected-error @+1 {{has no global @f for the initial value of 'v'}}
module attributes {host.state = [
  #host.variable<tensor = <name = "v", dtype = "int32", shape = []>, initial = @f, initial_shape = []>]} {
  func.func private @f()
}

// -----

// expected-error @+1 {{has no value of a static shape for the saved constant 'v'}}
module attributes {host.saved_constants = [
  #host.variable<tensor = <name = "v", dtype = "int32", shape = []>>]} {}
