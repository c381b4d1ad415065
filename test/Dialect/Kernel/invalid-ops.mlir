// RUN: %opt %s --split-input-file --verify-diagnostics

func.func @rank(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{expects a tile of rank 2}}
  %0 = kernel.stage %x tile [8] : tensor<4x8xf32>
  return
}

// -----

func.func @scattered_tile(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{expects a tile to be a run of elements}}
  %0 = kernel.stage %x tile [4, 1] : tensor<4x8xf32>
  return
}

// -----

func.func @too_few_panels(%x: tensor<1x1x5x8xf32>) {
  // expected-error @+1 {{expects its source to be 'tensor<1x2x5x8xf32>', but found 'tensor<1x1x5x8xf32>'}}
  %0 = kernel.unpack %x batch [] depth [0] columns [1] : tensor<1x1x5x8xf32> to tensor<5x9xf32>
  return
}

// -----

func.func @repeated_axis(%x: tensor<1x1x5x8xf32>) {
  // expected-error @+1 {{lists axis 0, which is out of range or is listed twice}}
  %0 = kernel.unpack %x batch [] depth [0] columns [0] : tensor<1x1x5x8xf32> to tensor<5x5xf32>
  return
}

// -----

func.func @missing_axis(%x: tensor<1x1x5x8xf32>) {
  // expected-error @+1 {{leaves out axis 1 of size 5}}
  %0 = kernel.unpack %x batch [] depth [0] columns [] : tensor<1x1x5x8xf32> to tensor<5x5xf32>
  return
}

// -----

func.func @span(%x: tensor<1x9x9x8xf32>, %w: tensor<8xf32>, %t: tensor<1x2x2x3x6x8xf32>) {
  // expected-error @+1 {{expects a tile to span 1, or 4 to 9 pixels}}
  %0 = kernel.winograd_input tile [4, 4] ins(%x, %w : tensor<1x9x9x8xf32>, tensor<8xf32>)
      outs(%t : tensor<1x2x2x3x6x8xf32>)
  return
}

// -----

func.func @too_few_tiles(%x: tensor<1x11x9x8xf32>, %w: tensor<8xf32>, %t: tensor<1x2x2x6x6x8xf32>) {
  // expected-error @+1 {{expects its result to be 'tensor<1x3x2x?x?x8xf32>'}}
  %0 = kernel.winograd_input tile [4, 4] ins(%x, %w : tensor<1x11x9x8xf32>, tensor<8xf32>)
      outs(%t : tensor<1x2x2x6x6x8xf32>)
  return
}

// -----

func.func @other_filter(%p: tensor<1x2x2x6x6x4xf32>, %x: tensor<1x9x9x8xf32>,
                        %w: tensor<5x5x8x4xf32>, %y: tensor<1x7x7x4xf32>) {
  // expected-error @+1 {{expects its filter to be 'tensor<3x3x8x4xf32>'}}
  %0 = kernel.winograd_output tile [4, 4] ins(%p : tensor<1x2x2x6x6x4xf32>)
      fallback(%x, %w : tensor<1x9x9x8xf32>, tensor<5x5x8x4xf32>) outs(%y : tensor<1x7x7x4xf32>)
  return
}

// -----

func.func @uneven_runs(%x: tensor<1x1x2x32xi8>) {
  // expected-error @+1 {{cannot cut a depth of 5 into runs of 3}}
  %0 = kernel.unpack %x batch [] depth [0] columns [1] {group = 4, run = 3} : tensor<1x1x2x32xi8> to tensor<5x8xi8>
  return
}
