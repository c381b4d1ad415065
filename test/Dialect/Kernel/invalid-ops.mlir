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

// -----

func.func @filter_too_small(%tiles: tensor<1x2x2x6x6x8xf32>, %filter: tensor<1x3x8x8xf32>) {
  // expected-error @+1 {{expects a tile to span 4 to 9 pixels, and the filter between 2 and that many}}
  %0 = kernel.winograd_products ins(%tiles, %filter : tensor<1x2x2x6x6x8xf32>, tensor<1x3x8x8xf32>)
      outs(%tiles : tensor<1x2x2x6x6x8xf32>)
  return
}

// -----

func.func @other_channels(%tiles: tensor<1x2x2x6x6x8xf32>, %filter: tensor<3x3x4x8xf32>) {
  // expected-error @+1 {{expects its tiles to be 'tensor<1x2x2x6x6x4xf32>'}}
  %0 = kernel.winograd_products ins(%tiles, %filter : tensor<1x2x2x6x6x8xf32>, tensor<3x3x4x8xf32>)
      outs(%tiles : tensor<1x2x2x6x6x8xf32>)
  return
}

// -----

func.func @integer_state(%sums: tensor<64xf32>, %state: tensor<64xi32>, %ahead: tensor<2x80xf32>) {
  // expected-error @+1 {{expects a first state of f32}}
  %0:2 = kernel.cell block 32 sums(%sums : tensor<64xf32>) states(%state : tensor<64xi32>)
      ahead(%ahead : tensor<2x80xf32>)
  return
}

// -----

func.func @partial_block(%sums: tensor<48xf32>, %ahead: tensor<2x64xf32>) {
  // expected-error @+1 {{expects a state of whole blocks}}
  %0:2 = kernel.cell block 32 sums(%sums : tensor<48xf32>) states(%sums : tensor<48xf32>)
      ahead(%ahead : tensor<2x64xf32>)
  return
}

// -----

func.func @no_room_ahead(%sums: tensor<64xf32>, %ahead: tensor<2x64xf32>) {
  // expected-error @+1 {{expects its sums ahead to be 'tensor<2x80xf32>'}}
  %0:2 = kernel.cell block 32 sums(%sums : tensor<64xf32>) states(%sums : tensor<64xf32>)
      ahead(%ahead : tensor<2x64xf32>)
  return
}
