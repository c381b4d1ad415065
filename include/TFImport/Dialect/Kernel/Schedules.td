//===- Schedules.td - The loops that a kernel gets ------------------------===//
//
// A schedule changes the order of a kernel's work, and so at most its rounding.
// The verifiers here check a schedule by itself. Whether it suits its kernel
// and the target is checked when it is emitted.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_DIALECT_KERNEL_SCHEDULES_TD
#define TFIMPORT_DIALECT_KERNEL_SCHEDULES_TD

include "TFImport/Dialect/Kernel/KernelDialect.td"
include "mlir/IR/AttrTypeBase.td"

class Kernel_Schedule<string name, string attrMnemonic>
    : AttrDef<Kernel_Dialect, name # "Schedule"> {
  let mnemonic = attrMnemonic;
}

class Kernel_ScheduleWithParameters<string name, string mnemonic>
    : Kernel_Schedule<name, mnemonic> {
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

class Kernel_Count<string summary> : AttrParameter<"int64_t", summary>;
def Kernel_Lanes : Kernel_Count<"the elements of a vector: a power of two">;

//===----------------------------------------------------------------------===//
// CPU
//===----------------------------------------------------------------------===//

def Kernel_CPUElementwise
    : Kernel_ScheduleWithParameters<"CPUElementwise", "cpu.elementwise"> {
  let summary = "Walks the result, with the lanes along its inner axis";
  let description = [{
    It suits any kernel with no reduction. Short rows get fewer lanes.
  }];
  let parameters = (ins Kernel_Lanes:$lanes);
}

def Kernel_CPUTransposition
    : Kernel_ScheduleWithParameters<"CPUTransposition", "cpu.transposition"> {
  let summary = "Reads square blocks along one axis, and writes them along another";
  let description = [{
    It suits a kernel with no reduction that moves the inner axis of its input.
  }];
  let parameters = (ins Kernel_Lanes:$lanes);
}

def Kernel_CPUReduction
    : Kernel_ScheduleWithParameters<"CPUReduction", "cpu.reduction"> {
  let summary = "Loops over the terms of each result";
  let description = [{
    It suits any kernel with one reduction. The lanes lie along the results, or
    along terms that are neighbours in memory and may be joined in any order.
    The other count is 1.

    With several `parts`, threads share the outermost terms instead of the
    results. The terms must then be free to join in any order, and the results
    of all the parts must fit 8 KiB.
  }];
  let parameters = (ins Kernel_Lanes:$result_lanes, Kernel_Lanes:$term_lanes,
      DefaultValuedParameter<"int64_t", "1",
          "the most parts that the terms are cut into">:$parts);
}

def Kernel_CPUWindow : Kernel_ScheduleWithParameters<"CPUWindow", "cpu.window"> {
  let summary = "Makes a few neighbouring pixels at once, with lanes along the channels";
  let description = [{
    It suits depthwise convolutions and pooling, with windows up to 7 wide. With
    a `microkernel`, a convolution of narrow types that is up to 7 high takes a
    group of its rows in each step, and has that microkernel's lanes.
  }];
  let parameters = (ins Kernel_Count<"the pixels of a row that share loads">:$pixels,
                        Kernel_Lanes:$lanes,
      StringRefParameter<"what multiplies groups of rows", "\"\"">:$microkernel,
      DefaultValuedParameter<"int64_t", "0",
          "the channels of a task, which then has several rows; 0 for all">:$channels);
}

def Kernel_CPUContraction
    : Kernel_ScheduleWithParameters<"CPUContraction", "cpu.contraction"> {
  let summary = "A product in register tiles and cache blocks";
  let description = [{
    It suits matrix products and convolutions, as M rows, N columns and a depth
    of K. A task makes `block_m` by `block_n` results, in register tiles of
    `tile_m` by `tile_n`, and takes at most `block_k` of the depth at a time.

    Weights that are packed in panels of `tile_n` are read where they are. Any
    other right operand is copied to scratch, a block at a time. A block may be
    wider than a tile only if the weights are packed and it has all the depth.
  }];
  let parameters = (ins
      StringRefParameter<"what multiplies a register tile">:$microkernel,
      Kernel_Count<"the rows of a register tile">:$tile_m,
      Kernel_Count<"its columns: a multiple of the microkernel's lanes">:$tile_n,
      Kernel_Count<"the rows of a cache block: a multiple of `tile_m`">:$block_m,
      Kernel_Count<"its columns: a multiple of `tile_n`">:$block_n,
      Kernel_Count<"its greatest depth">:$block_k,
      DefaultValuedParameter<"bool", "false",
          "whether a thread's tasks share columns, and not rows">:$columns_outer);
}

def Kernel_CPUWinograd
    : Kernel_ScheduleWithParameters<"CPUWinograd", "cpu.winograd"> {
  let summary = "Transforms a tile at a time, with the lanes along the channels";
  let description = [{
    It suits the kernels of `kernel.winograd_input` and `kernel.winograd_output`,
    and that of `kernel.winograd_products`, which takes a few tiles at a time.
    If the input transform and the products are stages of the output transform,
    a task takes `block_m` tiles of `products` through all three.
  }];
  let parameters = (ins Kernel_Lanes:$lanes,
      OptionalParameter<"CPUContractionScheduleAttr",
                        "the schedule of the staged products">:$products);
  let assemblyFormat = [{
    `<` `lanes` `=` $lanes (`,` `products` `=` $products^)? `>`
  }];
}

def Kernel_CPUCell : Kernel_Schedule<"CPUCell", "cpu.cell"> {
  let summary = "Makes a recurrent state a block at a time, and looks a step ahead";
  let description = [{
    It is the only schedule for the kernel of a `kernel.cell`. The lanes lie
    along a block of units.
  }];
}

def Kernel_CPURows : Kernel_ScheduleWithParameters<"CPURows", "cpu.rows"> {
  let summary = "Takes each row through all the stages, while it is in cache";
  let description = [{
    It suits a kernel whose stages leave one number for each row of its result,
    as those of a softmax or a normalisation do.
  }];
  let parameters = (ins Kernel_Lanes:$lanes);
}

def Kernel_CPUAttention
    : Kernel_ScheduleWithParameters<"CPUAttention", "cpu.attention"> {
  let summary = "Attention with a running softmax, a block of keys at a time";
  let description = [{
    It suits a product of values by the softmax of another product, if that one
    and the softmax's reductions are stages. A task takes `block_m` queries of
    one head, and only `tile_m` by `block_n` of their scores exist at a time.
  }];
  let parameters = (ins
      StringRefParameter<"what multiplies a register tile">:$microkernel,
      Kernel_Count<"the queries of a register tile">:$tile_m,
      Kernel_Count<"its keys or channels: a multiple of the microkernel's lanes">:$tile_n,
      Kernel_Count<"the queries of a task: a multiple of `tile_m`">:$block_m,
      Kernel_Count<"the keys of a block: a multiple of `tile_n`">:$block_n);
}

def Kernel_CPUChain : Kernel_ScheduleWithParameters<"CPUChain", "cpu.chain"> {
  let summary = "Takes an image through several layers, a row at a time";
  let description = [{
    It suits a kernel whose stages are images with a row for a tile, each read by
    the next alone. A task makes a row of the result, from the band of each stage
    that it needs. Each layer has a `contraction`, `window`, `reduction` or
    `elementwise` schedule of its own.
  }];
  let parameters = (ins 
      AttrParameter<"::mlir::ArrayAttr", "the schedule of each layer">:$layers);
  let assemblyFormat = "`<` $layers `>`";
}

//===----------------------------------------------------------------------===//
// GPU
//===----------------------------------------------------------------------===//

def Kernel_GPUElementwise : Kernel_Schedule<"GPUElementwise", "gpu.elementwise"> {
  let summary = "A thread for each few neighbouring results";
  let description = "It suits any kernel with no reduction.";
}

def Kernel_GPUTransposition
    : Kernel_Schedule<"GPUTransposition", "gpu.transposition"> {
  let summary = "A block for each square tile, which it turns in shared memory";
  let description = [{
    It suits a kernel with no reduction that moves the inner axis of its input.
  }];
}

def Kernel_Team : Kernel_Count<"the threads of a team: a power of two up to 256">;
def Kernel_TensorCores
    : AttrParameter<"bool", "whether to use tensor cores, which round f32 to TF32">;

def Kernel_GPUReduction
    : Kernel_ScheduleWithParameters<"GPUReduction", "gpu.reduction"> {
  let summary = "A team of threads for each result";
  let description = [{
    It suits any kernel with one reduction. The team is one thread unless the
    terms may be joined in any order. If the teams are too few to fill the chip,
    several split the terms, and a second launch joins their totals.
  }];
  let parameters = (ins Kernel_Team:$team);
}

def Kernel_GPURows : Kernel_ScheduleWithParameters<"GPURows", "gpu.rows"> {
  let summary = "A team of threads takes each row through all the stages";
  let description = [{
    It suits a kernel whose stages leave one number for each row of its result,
    as those of a softmax or a normalisation do. A row of unknown length that
    turns out to be long gets a whole block.
  }];
  let parameters = (ins Kernel_Team:$team);
}

def Kernel_GPUWarpgroups
    : Kernel_ScheduleWithParameters<"GPUWarpgroups", "gpu.warpgroups"> {
  let summary = "The tiles of a product on Hopper, for `wgmma`";
  let description = [{
    It is a part of `#kernel.gpu.contraction`. It suits products on tensor cores
    whose operands `cp.async` can copy, with the depth innermost unless they
    have 16 bits. Each 64 rows of a tile take four warps.
  }];
  let parameters = (ins
      Kernel_Count<"the rows of a block's tile: a multiple of 64">:$tile_m,
      Kernel_Count<"its columns, likewise">:$tile_n,
      Kernel_Count<"the blocks that share the depth of a tile">:$splits,
      Kernel_Count<"the steps that are in shared memory or on their way">:$buffers);
}

def Kernel_GPUContraction
    : Kernel_ScheduleWithParameters<"GPUContraction", "gpu.contraction"> {
  let summary = "A block for each tile of a product, through shared memory";
  let description = [{
    It suits matrix products and convolutions whose sums are `f32`, `f64` or
    `i32`. The sizes must be among those that `Tiling.cpp` lists for the type.
    If a size is dynamic, it also decides the splits.
  }];
  let parameters = (ins
      Kernel_Count<"the rows of a block's tile">:$tile_m,
      Kernel_Count<"its columns">:$tile_n,
      Kernel_Count<"the rows of a warp's part">:$warp_m,
      Kernel_Count<"its columns">:$warp_n,
      Kernel_Count<"the blocks that share the depth of a tile">:$splits,
      Kernel_Count<"the steps that are in shared memory or on their way">:$buffers,
      Kernel_TensorCores:$tensor_cores,
      OptionalParameter<"GPUWarpgroupsScheduleAttr",
                        "what takes the place of all these on Hopper">:$hopper);
}

def Kernel_GPUAttention
    : Kernel_ScheduleWithParameters<"GPUAttention", "gpu.attention"> {
  let summary = "A block takes its queries past the keys, with a running softmax";
  let description = [{
    It suits a product of values by the softmax of another product, if that one
    and the softmax's reductions are stages. The scores stay in registers. The
    sizes are multiples of 16, and their tiles must fit shared memory.
  }];
  let parameters = (ins
      Kernel_Count<"the queries of a block: 16 for each warp">:$queries,
      Kernel_Count<"the keys that it takes at a time">:$keys,
      Kernel_Count<"the channels of the values that it makes">:$channels,
      Kernel_TensorCores:$tensor_cores);
}

def Kernel_GPUUpdate : Kernel_Schedule<"GPUUpdate", "gpu.update"> {
  let summary = "Copies a tensor, and runs a scatter or a scan on the copy";
  let description = "It suits the kernels of `--tfimp-gpu-outline-updates`.";
}

#endif // TFIMPORT_DIALECT_KERNEL_SCHEDULES_TD
