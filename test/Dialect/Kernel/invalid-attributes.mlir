// RUN: %opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{has the unknown attribute 'kernel.fast'}}
func.func private @unknown() attributes {kernel.fast} { return }

// -----

// expected-error @+1 {{is a kernel, so it must be a private function with a body}}
func.func @public() attributes {kernel.function} { return }

// -----

// expected-error @+1 {{must end its arguments with a tensor for each result}}
func.func private @no_destination(%x: tensor<f32>, %n: index) -> tensor<f32> attributes {kernel.function} {
  return %x : tensor<f32>
}

// -----

// expected-error @+1 {{expects 'kernel.on_host' to be on a kernel}}
func.func private @no_kernel() attributes {kernel.on_host} { return }

// -----

// expected-error @+1 {{expects 'kernel.on_device' to be its only place}}
func.func private @both() attributes {kernel.function, kernel.on_device, kernel.on_host} { return }

// -----

// expected-error @+1 {{expects a schedule, but has "fast"}}
func.func private @text() attributes {kernel.function, kernel.schedule = "fast"} { return }

// -----

// expected-error @+1 {{is kernel.on_host, so it cannot have the schedule #kernel.gpu.elementwise}}
func.func private @other_side()
    attributes {kernel.function, kernel.on_host, kernel.schedule = #kernel.gpu.elementwise} { return }

// -----

// expected-error @+1 {{'lanes' is 6, expected a power of two up to 256}}
#odd = #kernel.cpu.elementwise<lanes = 6>

// -----

// expected-error @+1 {{expected lanes along the results or along the terms, but not both}}
#both = #kernel.cpu.reduction<result_lanes = 4, term_lanes = 4>

// -----

// expected-error @+1 {{'pixels' is 0, expected 1 to 32}}
#none = #kernel.cpu.window<pixels = 0, lanes = 8>

// -----

// expected-error @+1 {{'block_m' is 20, expected a multiple of 6}}
#ragged = #kernel.cpu.contraction<microkernel = "fma_f32", tile_m = 6, tile_n = 16, block_m = 20, block_n = 16, block_k = 64>

// -----

// expected-error @+1 {{a layer of a chain cannot have the schedule #kernel.cpu.rows<lanes = 8>}}
#nested = #kernel.cpu.chain<[#kernel.cpu.rows<lanes = 8>]>

// -----

// expected-error @+1 {{'block_n' is 40, expected a multiple of 16}}
#keys = #kernel.cpu.attention<microkernel = "fma_f32", tile_m = 6, tile_n = 16, block_m = 6, block_n = 40>

// -----

// expected-error @+1 {{'team' is 512, expected a power of two up to 256}}
#crowd = #kernel.gpu.reduction<team = 512>

// -----

// expected-error @+1 {{'tile_n' is 96, expected a multiple of 64}}
#panels = #kernel.gpu.warpgroups<tile_m = 64, tile_n = 96, splits = 1, buffers = 2>

// -----

// expected-error @+1 {{expects 'kernel.on_hopper' to be a bool on a function}}
func.func private @marked() attributes {kernel.on_hopper}

// -----

// expected-error @+1 {{'keys' is 40, expected a multiple of 16}}
#fragments = #kernel.gpu.attention<queries = 64, keys = 40, channels = 64, tensor_cores = true>

// -----

// expected-error @+1 {{expects 'kernel.tf32_rhs' to be a unit attribute on a product}}
func.func @not_a_product() attributes {kernel.tf32_rhs} { return }
