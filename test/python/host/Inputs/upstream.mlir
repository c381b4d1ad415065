// Entry points in the forms that upstream's passes and other compilers make.
// test_upstream_linalg.py puts numbers in the place of each `random` constant.

#all = affine_map<(i, j) -> (i, j)>
#swapped = affine_map<(i, j) -> (j, i)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>

func.func @matmul(%a: tensor<7x33xf32>, %b: tensor<33x19xf32>, %init: tensor<7x19xf32>)
    -> tensor<7x19xf32> {
  %y = linalg.matmul
      ins(%a, %b : tensor<7x33xf32>, tensor<33x19xf32>)
      outs(%init : tensor<7x19xf32>) -> tensor<7x19xf32>
  return %y : tensor<7x19xf32>
}

func.func @matmul_weights(%a: tensor<?x33xf32>, %init: tensor<?x19xf32>) -> tensor<?x19xf32> {
  %b = arith.constant random<33x19xf32>
  %y = linalg.matmul
      ins(%a, %b : tensor<?x33xf32>, tensor<33x19xf32>)
      outs(%init : tensor<?x19xf32>) -> tensor<?x19xf32>
  return %y : tensor<?x19xf32>
}

func.func @matmul_dynamic(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %init: tensor<?x?xf32>)
    -> tensor<?x?xf32> {
  %y = linalg.matmul
      ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>)
      outs(%init : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

func.func @matmul_empty(%a: tensor<3x0xf32>, %b: tensor<0x4xf32>, %init: tensor<3x4xf32>)
    -> tensor<3x4xf32> {
  %y = linalg.matmul
      ins(%a, %b : tensor<3x0xf32>, tensor<0x4xf32>)
      outs(%init : tensor<3x4xf32>) -> tensor<3x4xf32>
  return %y : tensor<3x4xf32>
}

func.func @matmul_integers(%a: tensor<3x6xi32>, %b: tensor<6x4xi32>, %init: tensor<3x4xi32>)
    -> tensor<3x4xi32> {
  %y = linalg.matmul
      ins(%a, %b : tensor<3x6xi32>, tensor<6x4xi32>)
      outs(%init : tensor<3x4xi32>) -> tensor<3x4xi32>
  return %y : tensor<3x4xi32>
}

func.func @reduce_maxnum(%x: tensor<3x70xf32>, %init: tensor<3xf32>) -> tensor<3xf32> {
  %y = linalg.reduce { arith.maxnumf } ins(%x : tensor<3x70xf32>) outs(%init : tensor<3xf32>)
      dimensions = [1]
  return %y : tensor<3xf32>
}

func.func @reduce_xor(%x: tensor<3x70xi32>, %init: tensor<3xi32>) -> tensor<3xi32> {
  %y = linalg.reduce { arith.xori } ins(%x : tensor<3x70xi32>) outs(%init : tensor<3xi32>)
      dimensions = [1]
  return %y : tensor<3xi32>
}

func.func @matmul_transposed(%a: tensor<33x7xf32>, %init: tensor<7x19xf32>) -> tensor<7x19xf32> {
  %b = arith.constant random<19x33xf32>
  %y = linalg.matmul indexing_maps = [
          affine_map<(m, n, k) -> (k, m)>,
          affine_map<(m, n, k) -> (n, k)>,
          affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<33x7xf32>, tensor<19x33xf32>)
      outs(%init : tensor<7x19xf32>) -> tensor<7x19xf32>
  return %y : tensor<7x19xf32>
}

func.func @batch_matmul(%a: tensor<2x7x9xf32>, %b: tensor<2x9x5xf32>, %init: tensor<2x7x5xf32>)
    -> tensor<2x7x5xf32> {
  %y = linalg.batch_matmul
      ins(%a, %b : tensor<2x7x9xf32>, tensor<2x9x5xf32>)
      outs(%init : tensor<2x7x5xf32>) -> tensor<2x7x5xf32>
  return %y : tensor<2x7x5xf32>
}

func.func @batch_reduce_matmul(%a: tensor<2x7x9xf32>, %b: tensor<2x9x5xf32>, %init: tensor<7x5xf32>)
    -> tensor<7x5xf32> {
  %y = linalg.batch_reduce_matmul
      ins(%a, %b : tensor<2x7x9xf32>, tensor<2x9x5xf32>)
      outs(%init : tensor<7x5xf32>) -> tensor<7x5xf32>
  return %y : tensor<7x5xf32>
}

func.func @contract(%a: tensor<2x7x9xf32>, %b: tensor<9x5xf32>, %init: tensor<5x2x7xf32>)
    -> tensor<5x2x7xf32> {
  %y = linalg.contract indexing_maps = [
          affine_map<(b, m, n, k) -> (b, m, k)>,
          affine_map<(b, m, n, k) -> (k, n)>,
          affine_map<(b, m, n, k) -> (n, b, m)>]
      ins(%a, %b : tensor<2x7x9xf32>, tensor<9x5xf32>)
      outs(%init : tensor<5x2x7xf32>) -> tensor<5x2x7xf32>
  return %y : tensor<5x2x7xf32>
}

func.func @matvec(%a: tensor<7x33xf32>, %b: tensor<33xf32>, %init: tensor<7xf32>)
    -> tensor<7xf32> {
  %y = linalg.matvec
      ins(%a, %b : tensor<7x33xf32>, tensor<33xf32>)
      outs(%init : tensor<7xf32>) -> tensor<7xf32>
  return %y : tensor<7xf32>
}

func.func @vecmat(%a: tensor<33xf32>, %init: tensor<7xf32>) -> tensor<7xf32> {
  %b = arith.constant random<33x7xf32>
  %y = linalg.vecmat
      ins(%a, %b : tensor<33xf32>, tensor<33x7xf32>)
      outs(%init : tensor<7xf32>) -> tensor<7xf32>
  return %y : tensor<7xf32>
}

func.func @dot(%a: tensor<33xf32>, %b: tensor<33xf32>, %init: tensor<f32>) -> tensor<f32> {
  %y = linalg.dot
      ins(%a, %b : tensor<33xf32>, tensor<33xf32>)
      outs(%init : tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

func.func @mmt4d(%a: tensor<2x3x4x2xf32>, %b: tensor<3x3x8x2xf32>, %init: tensor<2x3x4x8xf32>)
    -> tensor<2x3x4x8xf32> {
  %y = linalg.mmt4d
      ins(%a, %b : tensor<2x3x4x2xf32>, tensor<3x3x8x2xf32>)
      outs(%init : tensor<2x3x4x8xf32>) -> tensor<2x3x4x8xf32>
  return %y : tensor<2x3x4x8xf32>
}

func.func @conv_hwcf(%a: tensor<1x9x9x3xf32>, %b: tensor<3x3x3x5xf32>, %init: tensor<1x3x3x5xf32>)
    -> tensor<1x3x3x5xf32> {
  %y = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>, dilations = dense<2> : tensor<2xi64>}
      ins(%a, %b : tensor<1x9x9x3xf32>, tensor<3x3x3x5xf32>)
      outs(%init : tensor<1x3x3x5xf32>) -> tensor<1x3x3x5xf32>
  return %y : tensor<1x3x3x5xf32>
}

func.func @conv_fhwc(%a: tensor<1x14x14x32xf32>, %init: tensor<1x12x12x32xf32>)
    -> tensor<1x12x12x32xf32> {
  %b = arith.constant random<32x3x3x32xf32>
  %y = linalg.conv_2d_nhwc_fhwc
      ins(%a, %b : tensor<1x14x14x32xf32>, tensor<32x3x3x32xf32>)
      outs(%init : tensor<1x12x12x32xf32>) -> tensor<1x12x12x32xf32>
  return %y : tensor<1x12x12x32xf32>
}

func.func @conv_nchw(%a: tensor<?x3x9x8xf32>, %b: tensor<5x3x3x2xf32>, %init: tensor<?x5x4x7xf32>)
    -> tensor<?x5x4x7xf32> {
  %y = linalg.conv_2d_nchw_fchw {strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%a, %b : tensor<?x3x9x8xf32>, tensor<5x3x3x2xf32>)
      outs(%init : tensor<?x5x4x7xf32>) -> tensor<?x5x4x7xf32>
  return %y : tensor<?x5x4x7xf32>
}

func.func @conv_pointwise(%a: tensor<1x3x4x4xf32>, %init: tensor<1x5x4x4xf32>)
    -> tensor<1x5x4x4xf32> {
  %b = arith.constant random<5x3x1x1xf32>
  %y = linalg.conv_2d_nchw_fchw
      ins(%a, %b : tensor<1x3x4x4xf32>, tensor<5x3x1x1xf32>)
      outs(%init : tensor<1x5x4x4xf32>) -> tensor<1x5x4x4xf32>
  return %y : tensor<1x5x4x4xf32>
}

func.func @conv_pointwise_cropped(%a: tensor<1x?x?x3xf32>, %b: tensor<1x1x3x5xf32>, %init: tensor<1x4x4x5xf32>)
    -> tensor<1x4x4x5xf32> {
  %y = linalg.conv_2d_nhwc_hwcf
      ins(%a, %b : tensor<1x?x?x3xf32>, tensor<1x1x3x5xf32>)
      outs(%init : tensor<1x4x4x5xf32>) -> tensor<1x4x4x5xf32>
  return %y : tensor<1x4x4x5xf32>
}

func.func @conv_grouped(%a: tensor<1x2x3x6x6xf32>, %init: tensor<1x2x4x4x4xf32>)
    -> tensor<1x2x4x4x4xf32> {
  %b = arith.constant random<2x4x3x3x3xf32>
  %y = linalg.conv_2d_ngchw_gfchw
      ins(%a, %b : tensor<1x2x3x6x6xf32>, tensor<2x4x3x3x3xf32>)
      outs(%init : tensor<1x2x4x4x4xf32>) -> tensor<1x2x4x4x4xf32>
  return %y : tensor<1x2x4x4x4xf32>
}

func.func @conv_1d(%a: tensor<2x3x9xf32>, %b: tensor<4x3x3xf32>, %init: tensor<2x4x7xf32>)
    -> tensor<2x4x7xf32> {
  %y = linalg.conv_1d_ncw_fcw
      ins(%a, %b : tensor<2x3x9xf32>, tensor<4x3x3xf32>)
      outs(%init : tensor<2x4x7xf32>) -> tensor<2x4x7xf32>
  return %y : tensor<2x4x7xf32>
}

func.func @conv_3d(%a: tensor<1x2x3x4x5xf32>, %b: tensor<3x2x2x2x2xf32>, %init: tensor<1x3x2x3x4xf32>)
    -> tensor<1x3x2x3x4xf32> {
  %y = linalg.conv_3d_ncdhw_fcdhw
      ins(%a, %b : tensor<1x2x3x4x5xf32>, tensor<3x2x2x2x2xf32>)
      outs(%init : tensor<1x3x2x3x4xf32>) -> tensor<1x3x2x3x4xf32>
  return %y : tensor<1x3x2x3x4xf32>
}

func.func @conv_plain(%a: tensor<6x7xf32>, %b: tensor<3x2xf32>, %init: tensor<4x6xf32>)
    -> tensor<4x6xf32> {
  %y = linalg.conv_2d
      ins(%a, %b : tensor<6x7xf32>, tensor<3x2xf32>)
      outs(%init : tensor<4x6xf32>) -> tensor<4x6xf32>
  return %y : tensor<4x6xf32>
}

func.func @depthwise(%a: tensor<1x6x6x4xf32>, %b: tensor<3x3x4x2xf32>, %init: tensor<1x4x4x4x2xf32>)
    -> tensor<1x4x4x4x2xf32> {
  %y = linalg.depthwise_conv_2d_nhwc_hwcm
      ins(%a, %b : tensor<1x6x6x4xf32>, tensor<3x3x4x2xf32>)
      outs(%init : tensor<1x4x4x4x2xf32>) -> tensor<1x4x4x4x2xf32>
  return %y : tensor<1x4x4x4x2xf32>
}

func.func @depthwise_nchw(%a: tensor<1x5x6x6xf32>, %init: tensor<1x5x4x4xf32>)
    -> tensor<1x5x4x4xf32> {
  %b = arith.constant random<5x3x3xf32>
  %y = linalg.depthwise_conv_2d_nchw_chw
      ins(%a, %b : tensor<1x5x6x6xf32>, tensor<5x3x3xf32>)
      outs(%init : tensor<1x5x4x4xf32>) -> tensor<1x5x4x4xf32>
  return %y : tensor<1x5x4x4xf32>
}

func.func @pooling_max(%a: tensor<1x6x6x4xf32>, %b: tensor<2x2xf32>, %init: tensor<1x3x3x4xf32>)
    -> tensor<1x3x3x4xf32> {
  %y = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%a, %b : tensor<1x6x6x4xf32>, tensor<2x2xf32>)
      outs(%init : tensor<1x3x3x4xf32>) -> tensor<1x3x3x4xf32>
  return %y : tensor<1x3x3x4xf32>
}

func.func @pooling_nchw(%a: tensor<2x4x6x6xf32>, %b: tensor<3x3xf32>, %init: tensor<2x4x4x4xf32>)
    -> tensor<2x4x4x4xf32> {
  %y = linalg.pooling_nchw_sum
      ins(%a, %b : tensor<2x4x6x6xf32>, tensor<3x3xf32>)
      outs(%init : tensor<2x4x4x4xf32>) -> tensor<2x4x4x4xf32>
  return %y : tensor<2x4x4x4xf32>
}

func.func @subtract(%a: tensor<?x3xf32>, %b: tensor<?x3xf32>, %init: tensor<?x3xf32>)
    -> tensor<?x3xf32> {
  %y = linalg.sub
      ins(%a, %b : tensor<?x3xf32>, tensor<?x3xf32>)
      outs(%init : tensor<?x3xf32>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

func.func @scalar(%a: tensor<f32>, %init: tensor<f32>) -> tensor<f32> {
  %y = linalg.exp
      ins(%a : tensor<f32>)
      outs(%init : tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

func.func @copy(%a: tensor<4x3xi32>, %init: tensor<4x3xf32>) -> tensor<4x3xf32> {
  %y = linalg.copy
      ins(%a : tensor<4x3xi32>)
      outs(%init : tensor<4x3xf32>) -> tensor<4x3xf32>
  return %y : tensor<4x3xf32>
}

func.func @elementwise(%a: tensor<3x4xf32>, %b: tensor<3xf32>, %init: tensor<4x3xf32>)
    -> tensor<4x3xf32> {
  %y = linalg.elementwise kind=#linalg.elementwise_kind<mul>
      indexing_maps = [#swapped, #column, #all]
      ins(%a, %b : tensor<3x4xf32>, tensor<3xf32>)
      outs(%init : tensor<4x3xf32>) -> tensor<4x3xf32>
  return %y : tensor<4x3xf32>
}

func.func @movement(%x: tensor<3x?xf32>, %a: tensor<?x3xf32>, %b: tensor<?x2x3xf32>)
    -> tensor<?x2x3xf32> {
  %t = linalg.transpose ins(%x : tensor<3x?xf32>) outs(%a : tensor<?x3xf32>) permutation = [1, 0]
  %y = linalg.broadcast ins(%t : tensor<?x3xf32>) outs(%b : tensor<?x2x3xf32>) dimensions = [1]
  return %y : tensor<?x2x3xf32>
}

func.func @transposed_weights(%init: tensor<4x2x3xf32>) -> tensor<4x2x3xf32> {
  %w = arith.constant random<2x3x4xf32>
  %y = linalg.transpose ins(%w : tensor<2x3x4xf32>) outs(%init : tensor<4x2x3xf32>)
      permutation = [2, 0, 1]
  return %y : tensor<4x2x3xf32>
}

func.func @map_and_reduce(%x: tensor<3x40xf32>, %init: tensor<3xf32>) -> tensor<3xf32> {
  %squares = linalg.map { arith.mulf } ins(%x, %x : tensor<3x40xf32>, tensor<3x40xf32>)
      outs(%x : tensor<3x40xf32>)
  %sums = linalg.reduce { arith.addf } ins(%squares : tensor<3x40xf32>)
      outs(%init : tensor<3xf32>) dimensions = [1]
  %y = linalg.reduce { arith.minnumf } ins(%x : tensor<3x40xf32>)
      outs(%sums : tensor<3xf32>) dimensions = [1]
  %z = arith.addf %y, %sums : tensor<3xf32>
  return %z : tensor<3xf32>
}

func.func @softmax(%x: tensor<?x37xf32>) -> (tensor<?x37xf32>, tensor<?x37xf32>) {
  %rows = linalg.softmax dimension(1) ins(%x : tensor<?x37xf32>) outs(%x : tensor<?x37xf32>)
      -> tensor<?x37xf32>
  %columns = linalg.softmax dimension(0) ins(%x : tensor<?x37xf32>) outs(%x : tensor<?x37xf32>)
      -> tensor<?x37xf32>
  return %rows, %columns : tensor<?x37xf32>, tensor<?x37xf32>
}

func.func @pack(%x: tensor<7x10xf32>) -> (tensor<3x4x2x4xf32>, tensor<7x10xf32>) {
  %padding = arith.constant 9.0 : f32
  %tiles = tensor.empty() : tensor<3x4x2x4xf32>
  %packed = linalg.pack %x padding_value(%padding : f32) outer_dims_perm = [1, 0]
      inner_dims_pos = [0, 1] inner_tiles = [2, 4] into %tiles
      : tensor<7x10xf32> -> tensor<3x4x2x4xf32>
  %matrix = tensor.empty() : tensor<7x10xf32>
  %y = linalg.unpack %packed outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 4]
      into %matrix : tensor<3x4x2x4xf32> -> tensor<7x10xf32>
  return %packed, %y : tensor<3x4x2x4xf32>, tensor<7x10xf32>
}

func.func @slices(%x: tensor<?x4x9xf32>) -> (tensor<?x3xf32>, tensor<f32>, tensor<?x4x9xf32>) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x4x9xf32>
  %half = affine.apply affine_map<(n) -> (n floordiv 2)>(%rows)
  %part = tensor.extract_slice %x[%half, 2, 1] [%half, 1, 3] [1, 1, 3]
      : tensor<?x4x9xf32> to tensor<?x3xf32>
  %one = tensor.extract_slice %x[1, 2, 3] [1, 1, 1] [1, 1, 1] : tensor<?x4x9xf32> to tensor<f32>
  %updated = tensor.insert_slice %part into %x[0, 1, 8] [%half, 3, 1] [2, 1, 1]
      : tensor<?x3xf32> into tensor<?x4x9xf32>
  return %part, %one, %updated : tensor<?x3xf32>, tensor<f32>, tensor<?x4x9xf32>
}

func.func @empty_parts(%x: tensor<0x3xf32>, %y: tensor<2x3xf32>)
    -> (tensor<2x3xf32>, tensor<4x3xf32>) {
  %one = arith.constant 1.0 : f32
  %padded = tensor.pad %x low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %one : f32
  } : tensor<0x3xf32> to tensor<2x3xf32>
  %joined = tensor.concat dim(0) %y, %x, %y
      : (tensor<2x3xf32>, tensor<0x3xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
  return %padded, %joined : tensor<2x3xf32>, tensor<4x3xf32>
}

func.func @generated(%x: tensor<?xi32>) -> tensor<?x20xi32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?xi32>
  %first = tensor.extract %x[%c0] : tensor<?xi32>
  %same = tensor.splat %first[%rows] : tensor<?x20xi32>
  %pattern = tensor.generate %rows {
  ^bb0(%i: index, %j: index):
    %k = affine.apply affine_map<(i, j) -> ((i - j) floordiv 3 + (i - j) mod 4)>(%i, %j)
    %least = affine.min affine_map<(k, i) -> (k, i)>(%k, %i)
    %element = arith.index_cast %least : index to i32
    tensor.yield %element : i32
  } : tensor<?x20xi32>
  %y = arith.subi %same, %pattern : tensor<?x20xi32>
  return %y : tensor<?x20xi32>
}

func.func private @rectify(%x: tensor<?xf32>) -> tensor<?xf32> {
  %negated = arith.negf %x : tensor<?xf32>
  %is_positive = arith.cmpf ogt, %x, %negated : tensor<?xf32>
  %small = math.tanh %x : tensor<?xf32>
  %y = arith.select %is_positive, %x, %small : tensor<?xi1>, tensor<?xf32>
  return %y : tensor<?xf32>
}

func.func @helpers(%x: tensor<?xf32>, %other: tensor<3xf32>) -> tensor<?xf32> {
  %c3 = arith.constant 3 : index
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : tensor<?xf32>
  %is_short = arith.cmpi slt, %size, %c3 : index
  %short = tensor.cast %other : tensor<3xf32> to tensor<?xf32>
  %chosen = scf.if %is_short -> tensor<?xf32> {
    scf.yield %x : tensor<?xf32>
  } else {
    scf.yield %short : tensor<?xf32>
  }
  %once = call @rectify(%chosen) : (tensor<?xf32>) -> tensor<?xf32>
  %twice = call @rectify(%once) : (tensor<?xf32>) -> tensor<?xf32>
  return %twice : tensor<?xf32>
}

// The body reads its destination, which it writes transposed.
func.func @read_destination(%x: tensor<3x?xf32>, %init: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %scale = arith.constant 3.0 : f32
  %y = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> ()>, #swapped],
                       iterator_types = ["parallel", "parallel"]}
      ins(%x, %scale : tensor<3x?xf32>, f32) outs(%init : tensor<?x3xf32>) {
  ^bb0(%element: f32, %factor: f32, %old: f32):
    %i = linalg.index 0 : index
    %integer = arith.index_cast %i : index to i32
    %row = arith.sitofp %integer : i32 to f32
    %0 = math.fma %element, %factor, %row : f32
    %1 = arith.subf %0, %old : f32
    linalg.yield %1 : f32
  } -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

func.func @divided_indices(%x: tensor<9x4xf32>, %init: tensor<3x21xf32>) -> tensor<3x21xf32> {
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> ((j - 7) floordiv 3 + 3, (i - j) mod 4)>, #all],
      iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<9x4xf32>) outs(%init : tensor<3x21xf32>) {
  ^bb0(%element: f32, %old: f32):
    linalg.yield %element : f32
  } -> tensor<3x21xf32>
  return %y : tensor<3x21xf32>
}

func.func @kept_axis(%x: tensor<3x40xf32>, %init: tensor<3x1xf32>) -> tensor<3x1xf32> {
  %y = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> (i, 0)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<3x40xf32>) outs(%init : tensor<3x1xf32>) {
  ^bb0(%element: f32, %sum: f32):
    %0 = arith.addf %element, %sum : f32
    linalg.yield %0 : f32
  } -> tensor<3x1xf32>
  return %y : tensor<3x1xf32>
}

// One result of each kind: by element, by row and by column.
func.func @several_results(%x: tensor<3x?xf32>, %a: tensor<?x3xf32>, %b: tensor<3xf32>,
                           %c: tensor<?xf32>) -> (tensor<?x3xf32>, tensor<3xf32>, tensor<?xf32>) {
  %y:3 = linalg.generic {indexing_maps = [#all, #swapped, #row, #column],
                         iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<3x?xf32>) outs(%a, %b, %c : tensor<?x3xf32>, tensor<3xf32>, tensor<?xf32>) {
  ^bb0(%element: f32, %old: f32, %sum: f32, %most: f32):
    %0 = arith.mulf %element, %old : f32
    %1 = arith.addf %0, %sum : f32
    %2 = arith.maximumf %element, %most : f32
    linalg.yield %0, %1, %2 : f32, f32, f32
  } -> (tensor<?x3xf32>, tensor<3xf32>, tensor<?xf32>)
  return %y#0, %y#1, %y#2 : tensor<?x3xf32>, tensor<3xf32>, tensor<?xf32>
}

func.func @argmax(%x: tensor<3x300xf32>, %least: tensor<3xf32>, %none: tensor<3xi32>)
    -> (tensor<3xf32>, tensor<3xi32>) {
  %y:2 = linalg.generic {indexing_maps = [#all, #row, #row],
                         iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<3x300xf32>) outs(%least, %none : tensor<3xf32>, tensor<3xi32>) {
  ^bb0(%element: f32, %most: f32, %at: i32):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i32
    %is_more = arith.cmpf ogt, %element, %most : f32
    %0 = arith.select %is_more, %element, %most : f32
    %1 = arith.select %is_more, %here, %at : i32
    linalg.yield %0, %1 : f32, i32
  } -> (tensor<3xf32>, tensor<3xi32>)
  return %y#0, %y#1 : tensor<3xf32>, tensor<3xi32>
}

func.func @tiled(%a: tensor<7x6xf32>, %b: tensor<6x4xf32>, %init: tensor<7x4xf32>)
    -> tensor<7x4xf32> {
  %y = scf.forall (%i) = (0) to (7) step (3) shared_outs(%out = %init) -> tensor<7x4xf32> {
    %n = affine.min affine_map<(i) -> (3, 7 - i)>(%i)
    %rows = tensor.extract_slice %a[%i, 0] [%n, 6] [1, 1] : tensor<7x6xf32> to tensor<?x6xf32>
    %old = tensor.extract_slice %out[%i, 0] [%n, 4] [1, 1] : tensor<7x4xf32> to tensor<?x4xf32>
    %new = linalg.matmul ins(%rows, %b : tensor<?x6xf32>, tensor<6x4xf32>)
        outs(%old : tensor<?x4xf32>) -> tensor<?x4xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %new into %out[%i, 0] [%n, 4] [1, 1]
          : tensor<?x4xf32> into tensor<7x4xf32>
    }
  }
  return %y : tensor<7x4xf32>
}

// The layout passes through a bias, an activation, a pad, a concatenation and a mean.
func.func @channels_first(%x: tensor<1x3x6x7xf32>, %bias: tensor<4xf32>)
    -> (tensor<1x8x4x5xf32>, tensor<1x8xf32>) {
  %zero = arith.constant 0.0 : f32
  %w1 = arith.constant random<4x3x3x3xf32>
  %w2 = arith.constant random<4x4x3x3xf32>
  %empty = tensor.empty() : tensor<1x4x4x5xf32>
  %biases = linalg.broadcast ins(%bias : tensor<4xf32>) outs(%empty : tensor<1x4x4x5xf32>)
      dimensions = [0, 2, 3]
  %first = linalg.conv_2d_nchw_fchw ins(%x, %w1 : tensor<1x3x6x7xf32>, tensor<4x3x3x3xf32>)
      outs(%biases : tensor<1x4x4x5xf32>) -> tensor<1x4x4x5xf32>
  %active = math.tanh %first : tensor<1x4x4x5xf32>
  %padded = tensor.pad %active low[0, 0, 2, 1] high[0, 0, 0, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : tensor<1x4x4x5xf32> to tensor<1x4x6x7xf32>
  %second = linalg.conv_2d_nchw_fchw ins(%padded, %w2 : tensor<1x4x6x7xf32>, tensor<4x4x3x3xf32>)
      outs(%active : tensor<1x4x4x5xf32>) -> tensor<1x4x4x5xf32>
  %joined = tensor.concat dim(1) %active, %second
      : (tensor<1x4x4x5xf32>, tensor<1x4x4x5xf32>) -> tensor<1x8x4x5xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x8xf32>
  %sums = linalg.reduce { arith.addf } ins(%joined : tensor<1x8x4x5xf32>)
      outs(%zeros : tensor<1x8xf32>) dimensions = [2, 3]
  return %joined, %sums : tensor<1x8x4x5xf32>, tensor<1x8xf32>
}

// Only one factor has the summed loop.
func.func @one_sided_sum(%a: tensor<7x33xf32>, %b: tensor<19xf32>, %init: tensor<7x19xf32>)
    -> tensor<7x19xf32> {
  %y = linalg.generic {indexing_maps = [
          affine_map<(m, n, k) -> (m, k)>,
          affine_map<(m, n, k) -> (n)>,
          affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<7x33xf32>, tensor<19xf32>) outs(%init : tensor<7x19xf32>) {
  ^bb0(%p: f32, %q: f32, %old: f32):
    %0 = arith.mulf %p, %q : f32
    %1 = arith.addf %0, %old : f32
    linalg.yield %1 : f32
  } -> tensor<7x19xf32>
  return %y : tensor<7x19xf32>
}

// Neither factor has the columns.
func.func @repeated_columns(%a: tensor<7x33xf32>, %b: tensor<33xf32>, %init: tensor<7x19xf32>)
    -> tensor<7x19xf32> {
  %y = linalg.generic {indexing_maps = [
          affine_map<(m, n, k) -> (m, k)>,
          affine_map<(m, n, k) -> (k)>,
          affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<7x33xf32>, tensor<33xf32>) outs(%init : tensor<7x19xf32>) {
  ^bb0(%p: f32, %q: f32, %old: f32):
    %0 = arith.mulf %p, %q : f32
    %1 = arith.addf %0, %old : f32
    linalg.yield %1 : f32
  } -> tensor<7x19xf32>
  return %y : tensor<7x19xf32>
}

// A factor is read along its diagonal.
func.func @diagonal_factor(%a: tensor<7x9x9xf32>, %b: tensor<9x19xf32>, %init: tensor<7x19xf32>)
    -> tensor<7x19xf32> {
  %y = linalg.generic {indexing_maps = [
          affine_map<(m, n, k) -> (m, k, k)>,
          affine_map<(m, n, k) -> (k, n)>,
          affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<7x9x9xf32>, tensor<9x19xf32>) outs(%init : tensor<7x19xf32>) {
  ^bb0(%p: f32, %q: f32, %old: f32):
    %0 = arith.mulf %p, %q : f32
    %1 = arith.addf %0, %old : f32
    linalg.yield %1 : f32
  } -> tensor<7x19xf32>
  return %y : tensor<7x19xf32>
}

// The filter comes first, and the loops are in no usual order.
func.func @leading_filter(%a: tensor<3x4x17xf32>, %b: tensor<12x4xf32>, %init: tensor<10x17xf32>)
    -> tensor<10x17xf32> {
  %y = linalg.generic {indexing_maps = [
          affine_map<(k, x, c, f) -> (k, c, f)>,
          affine_map<(k, x, c, f) -> (x + k, c)>,
          affine_map<(k, x, c, f) -> (x, f)>],
      iterator_types = ["reduction", "parallel", "reduction", "parallel"]}
      ins(%a, %b : tensor<3x4x17xf32>, tensor<12x4xf32>) outs(%init : tensor<10x17xf32>) {
  ^bb0(%p: f32, %q: f32, %old: f32):
    %0 = arith.mulf %p, %q : f32
    %1 = arith.addf %0, %old : f32
    linalg.yield %1 : f32
  } -> tensor<10x17xf32>
  return %y : tensor<10x17xf32>
}

// The window runs backwards over the image.
func.func @flipped_window(%a: tensor<12x17xf32>, %b: tensor<3x17xf32>, %init: tensor<10x17xf32>)
    -> tensor<10x17xf32> {
  %y = linalg.generic {indexing_maps = [
          affine_map<(x, c, k) -> (x - k + 2, c)>,
          affine_map<(x, c, k) -> (k, c)>,
          affine_map<(x, c, k) -> (x, c)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<12x17xf32>, tensor<3x17xf32>) outs(%init : tensor<10x17xf32>) {
  ^bb0(%p: f32, %q: f32, %old: f32):
    %0 = arith.mulf %p, %q : f32
    %1 = arith.addf %0, %old : f32
    linalg.yield %1 : f32
  } -> tensor<10x17xf32>
  return %y : tensor<10x17xf32>
}

// Each step overwrites the one before.
func.func @last_term(%a: tensor<3x40xf32>, %init: tensor<3xf32>)
    -> tensor<3xf32> {
  %y = linalg.generic {indexing_maps = [
          affine_map<(i, j) -> (i, j)>,
          affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%a : tensor<3x40xf32>) outs(%init : tensor<3xf32>) {
  ^bb0(%p: f32, %old: f32):
    linalg.yield %p : f32
  } -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// The order of the steps matters.
func.func @ordered_terms(%a: tensor<3x40xf32>, %init: tensor<3xf32>)
    -> tensor<3xf32> {
  %y = linalg.generic {indexing_maps = [
          affine_map<(i, j) -> (i, j)>,
          affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%a : tensor<3x40xf32>) outs(%init : tensor<3xf32>) {
  ^bb0(%p: f32, %old: f32):
    %0 = arith.subf %p, %old : f32
    linalg.yield %0 : f32
  } -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// The steps read no input.
func.func @counted_terms(%a: tensor<3x40xf32>, %init: tensor<3xf32>)
    -> tensor<3xf32> {
  %y = linalg.generic {indexing_maps = [
          affine_map<(i, j) -> (i, j)>,
          affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%a : tensor<3x40xf32>) outs(%init : tensor<3xf32>) {
  ^bb0(%p: f32, %old: f32):
    %one = arith.constant 1.0 : f32
    %0 = arith.addf %one, %old : f32
    linalg.yield %0 : f32
  } -> tensor<3xf32>
  return %y : tensor<3xf32>
}
