//===- KernelOps.td - Stages, cells, packed weights and Winograd's steps --===//

#ifndef TFIMPORT_DIALECT_KERNEL_KERNELOPS_TD
#define TFIMPORT_DIALECT_KERNEL_KERNELOPS_TD

include "TFImport/Dialect/Kernel/Schedules.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Kernel_Op<string mnemonic, list<Trait> traits = []>
    : Op<Kernel_Dialect, mnemonic, !listconcat([Pure], traits)> {
  let hasVerifier = 1;
}

def Kernel_StageOp : Kernel_Op<"stage", [SameOperandsAndResultType]> {
  let summary = "A tensor that its reader's kernel computes a tile at a time";
  let description = [{
    The result equals the source. That is made in the kernel of the stage's
    readers, instead of in its own, and may follow elementwise from one reduction
    or transform.

    A tile is a run of consecutive elements, which are made together. A few tiles
    of the kernel's result need only a few of each stage. So a thread can take
    those through the whole chain, while they stay in its registers or its cache.
    Each schedule that allows stages says which tiles are needed, and checks it.

    Here a tile of the result is a row, and a tile of the stage is its sum:

    ```mlir
    func.func @normalize(%x: tensor<8x100xf32>, %zeros: tensor<8xf32>) -> tensor<8x100xf32> {
      %sums = linalg.reduce { arith.addf } ins(%x : tensor<8x100xf32>)
                  outs(%zeros : tensor<8xf32>) dimensions = [1]
      %staged = kernel.stage %sums tile [1] : tensor<8xf32>
      %spread = linalg.broadcast ins(%staged : tensor<8xf32>)
                    outs(%x : tensor<8x100xf32>) dimensions = [1]
      %y = linalg.div ins(%x, %spread : tensor<8x100xf32>, tensor<8x100xf32>)
               outs(%x : tensor<8x100xf32>) -> tensor<8x100xf32>
      return %y : tensor<8x100xf32>
    }
    ```
  }];
  let arguments = (ins AnyRankedTensor:$source, DenseI64ArrayAttr:$tile);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$source `tile` $tile attr-dict `:` type($source)";
  let extraClassDeclaration = [{
    /// Returns how many elements a tile has.
    int64_t getTileSize() { return ShapedType::getNumElements(getTile()); }
  }];
}

def Kernel_CellOp : Kernel_Op<"cell", [
    AllTypesMatch<["ahead", "next_ahead"]>,
    RangedTypesMatchWith<"the states are stored as they are", "states", "stored",
                         "$_self">]> {
  let summary = "The states that one step of a recurrent layer makes together";
  let description = [{
    The first results equal `states`, and one kernel makes them all. `sums` is a
    stage: the product of the last step's first state, which is one row, and
    weights that every step shares. It holds a few gates side by side. A unit of
    each state must follow elementwise from the same unit of each gate.

    The kernel makes `block` units at a time, and may multiply some of them by
    the weights at once. It leaves such sums for the next step in its last
    result, which no other op may read. `ahead` is that result of the last step,
    or zeros. It has a row for each block: 16 words, and then room for all the
    sums.

    ```mlir
    func.func @step(%h: tensor<1x64xf32>, %weights: tensor<64x64xf32>,
                    %input: tensor<1x64xf32>, %ahead: tensor<2x80xf32>)
        -> (tensor<1x64xf32>, tensor<2x80xf32>) {
      %product = linalg.matmul ins(%h, %weights : tensor<1x64xf32>, tensor<64x64xf32>)
                     outs(%input : tensor<1x64xf32>) -> tensor<1x64xf32>
      %sums = kernel.stage %product tile [1, 64] : tensor<1x64xf32>
      %tanh = linalg.tanh ins(%sums : tensor<1x64xf32>)
                  outs(%h : tensor<1x64xf32>) -> tensor<1x64xf32>
      %next, %next_ahead = kernel.cell block 32 sums(%sums : tensor<1x64xf32>)
          states(%tanh : tensor<1x64xf32>) ahead(%ahead : tensor<2x80xf32>)
      return %next, %next_ahead : tensor<1x64xf32>, tensor<2x80xf32>
    }
    ```
  }];
  let arguments = (ins StaticShapeTensorOf<[F32]>:$sums,
                       Variadic<AnyStaticShapeTensor>:$states,
                       StaticShapeTensorOf<[F32]>:$ahead,
                       ConfinedAttr<I64Attr, [IntMinValue<2>, IntPowerOf2]>:$block);
  let results = (outs Variadic<AnyStaticShapeTensor>:$stored,
                      StaticShapeTensorOf<[F32]>:$next_ahead);
  let assemblyFormat = [{
    `block` $block `sums` `(` $sums `:` type($sums) `)`
    `states` `(` $states `:` type($states) `)`
    `ahead` `(` $ahead `:` type($ahead) `)` attr-dict
  }];
  let extraClassDeclaration = [{
    /// The words at the start of each row of `ahead`.
    static constexpr int64_t kHeaderSize = 16;

    static SmallVector<int64_t> getAheadShape(int64_t numUnits, int64_t numGates,
                                              int64_t block) {
      return {numUnits / block, kHeaderSize + numGates * numUnits};
    }
  }];
}

def Kernel_UnpackOp : Kernel_Op<"unpack"> {
  let summary = "A view of packed weights in the shape that they had before";
  let description = [{
    The source is `[batch, panel, depth, column]`: a batch of matrices, each cut
    into panels of a few columns. The last panel is padded. Each list names the
    axes of the result that make up one index of the matrices, in row-major
    order. Other axes have size 1.

    With a `group`, so many neighbours along the depth lie side by side, and
    the source is `[batch, panel, step, column * group]`. Each `run` of the
    depth, or all of it, is padded with zeros to whole groups.

    A product whose loops fall into the same groups reads the panels directly.

    `pairs` are what the microkernel `paired_f32` needs to know of each panel:
    `[batch, panel, column + 2]`. They are each column's sum of paired weights,
    the least density of a row that is safe to pair with the panel, and the sum
    of squares that rows are scaled to.

    ```mlir
    func.func @transposed(%packed: tensor<1x2x5x8xf32>) -> tensor<13x5xf32> {
      %weights = kernel.unpack %packed batch [] depth [1] columns [0]
          : tensor<1x2x5x8xf32> to tensor<13x5xf32>
      return %weights : tensor<13x5xf32>
    }
    ```
  }];
  let arguments = (ins Type<And<[4DTensorOf<[AnyType]>.predicate,
                                 HasStaticShapePred]>,
                            "4-D tensor of static shape",
                            "::mlir::RankedTensorType">:$source,
                       Optional<3DTensorOf<[F32]>>:$pairs,
                       DenseI64ArrayAttr:$batch, DenseI64ArrayAttr:$depth,
                       DenseI64ArrayAttr:$columns,
                       ConfinedAttr<DefaultValuedOptionalAttr<I64Attr, "1">,
                                    [IntPositive]>:$group,
                       ConfinedAttr<OptionalAttr<I64Attr>, [IntPositive]>:$run);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = [{
    $source `batch` $batch `depth` $depth `columns` $columns
    (`pairs` `(` $pairs^ `:` type($pairs) `)`)? attr-dict `:`
    type($source) `to` type($result)
  }];
  let extraClassDeclaration = [{
    /// Returns how many columns a panel has.
    int64_t getPanelWidth() {
      return getSource().getType().getDimSize(3) / int64_t(getGroup());
    }
    /// Returns how many elements of the depth are padded together.
    int64_t getRunSize();
  }];
}

//===----------------------------------------------------------------------===//
// Winograd's method
//===----------------------------------------------------------------------===//

class Kernel_FloatTensor<int rank> : RankedTensorOf<
    [F32], [HasAnyRankOfPred<[rank]>], rank # "-D tensor">;
def Kernel_TileSizes : ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>;

class Kernel_WinogradOp<string mnemonic>
    : Kernel_Op<mnemonic, [DestinationStyleOpInterface,
                           AllTypesMatch<["init", "result"]>]> {
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getInitMutable(); }
  }];
}

def Kernel_WinogradInputOp : Kernel_WinogradOp<"winograd_input"> {
  let summary = "Transforms the overlapping tiles of an image";
  let description = [{
    The image is `[batch, height, width, channel]`, and is zero past its end.
    The result is `[batch, tile row, tile column, row, column, channel]`. Tiles
    start every `tile` pixels, and span as many as the result has rows and
    columns: 1, or 4 to 9.

    The first element of a tile is NaN if the method is not safe for its data.
    That test counts each channel by its `channel_weights`, and with
    `ignores_short_data` leaves out numbers of few bits. A channel whose weight
    is negated counts towards the error of a tile, but not towards its windows.

    ```mlir
    func.func @transform(%image: tensor<1x10x9x16xf32>, %weights: tensor<16xf32>)
        -> tensor<1x2x2x6x6x16xf32> {
      %empty = tensor.empty() : tensor<1x2x2x6x6x16xf32>
      %tiles = kernel.winograd_input tile [4, 4]
          ins(%image, %weights : tensor<1x10x9x16xf32>, tensor<16xf32>)
          outs(%empty : tensor<1x2x2x6x6x16xf32>)
      return %tiles : tensor<1x2x2x6x6x16xf32>
    }
    ```
  }];
  let arguments = (ins Kernel_FloatTensor<4>:$image,
                       Kernel_FloatTensor<1>:$channel_weights,
                       Kernel_FloatTensor<6>:$init, Kernel_TileSizes:$tile,
                       UnitAttr:$ignores_short_data);
  let results = (outs Kernel_FloatTensor<6>:$result);
  let assemblyFormat = [{
    `tile` $tile (`ignores_short_data` $ignores_short_data^)?
    `ins` `(` $image `,` $channel_weights `:` type($image) `,`
    type($channel_weights) `)` `outs` `(` $init `:` type($init) `)` attr-dict
  }];
}

def Kernel_WinogradProductsOp : Kernel_WinogradOp<"winograd_products"> {
  let summary = "Multiplies transformed tiles by a filter that it transforms";
  let description = [{
    `tiles` come from `kernel.winograd_input`, and `filter` is
    `[row, column, in, out]`. The result is the same as from a batch of matrix
    products with the transformed filter, but that is never stored.

    ```mlir
    func.func @multiply(%tiles: tensor<1x2x2x6x6x16xf32>, %filter: tensor<3x3x16x8xf32>)
        -> tensor<1x2x2x6x6x8xf32> {
      %empty = tensor.empty() : tensor<1x2x2x6x6x8xf32>
      %products = kernel.winograd_products
          ins(%tiles, %filter : tensor<1x2x2x6x6x16xf32>, tensor<3x3x16x8xf32>)
          outs(%empty : tensor<1x2x2x6x6x8xf32>)
      return %products : tensor<1x2x2x6x6x8xf32>
    }
    ```
  }];
  let arguments = (ins Kernel_FloatTensor<6>:$tiles,
                       Kernel_FloatTensor<4>:$filter,
                       Kernel_FloatTensor<6>:$init);
  let results = (outs Kernel_FloatTensor<6>:$result);
  let assemblyFormat = [{
    `ins` `(` $tiles `,` $filter `:` type($tiles) `,` type($filter) `)`
    `outs` `(` $init `:` type($init) `)` attr-dict
  }];
}

def Kernel_WinogradOutputOp : Kernel_WinogradOp<"winograd_output"> {
  let summary = "Adds a convolution to `init`, from its transformed tiles";
  let description = [{
    `products` are the tiles of `kernel.winograd_input`, multiplied by the
    transformed filter. A tile whose first element is NaN is computed directly
    instead, from `image` and `filter`, which is `[row, column, in, out]`.

    ```mlir
    func.func @transform_back(%products: tensor<1x2x2x6x6x8xf32>, %image: tensor<1x10x9x16xf32>,
                              %filter: tensor<3x3x16x8xf32>, %zeros: tensor<1x8x7x8xf32>)
        -> tensor<1x8x7x8xf32> {
      %y = kernel.winograd_output tile [4, 4] ins(%products : tensor<1x2x2x6x6x8xf32>)
          fallback(%image, %filter : tensor<1x10x9x16xf32>, tensor<3x3x16x8xf32>)
          outs(%zeros : tensor<1x8x7x8xf32>)
      return %y : tensor<1x8x7x8xf32>
    }
    ```
  }];
  let arguments = (ins Kernel_FloatTensor<6>:$products,
                       Kernel_FloatTensor<4>:$image,
                       Kernel_FloatTensor<4>:$filter,
                       Kernel_FloatTensor<4>:$init, Kernel_TileSizes:$tile);
  let results = (outs Kernel_FloatTensor<4>:$result);
  let assemblyFormat = [{
    `tile` $tile `ins` `(` $products `:` type($products) `)`
    `fallback` `(` $image `,` $filter `:` type($image) `,` type($filter) `)`
    `outs` `(` $init `:` type($init) `)` attr-dict
  }];
}

#endif // TFIMPORT_DIALECT_KERNEL_KERNELOPS_TD
