//===- HostOps.td - Host code after its memory is planned -----------------===//

#ifndef TFIMPORT_DIALECT_HOST_HOSTOPS_TD
#define TFIMPORT_DIALECT_HOST_HOSTOPS_TD

include "TFImport/Dialect/Host/HostDialect.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Host_Pointer
    : Type<CPred<"::llvm::isa<::mlir::LLVM::LLVMPointerType>($_self)">,
           "pointer">,
      BuildableType<"::mlir::LLVM::LLVMPointerType::get($_builder.getContext())">;
def Host_Element
    : AnyTypeOf<[AnySignlessInteger, Index, AnyFloat, AnyComplex, Host_Pointer]>;
def Host_Number : ConfinedAttr<I64Attr, [IntNonNegative]>;
def Host_DataType : StringBasedAttr<
    CPred<[{::llvm::isa<::mlir::StringAttr>($_self) &&
            ::tfimport::dataTypeFromName(
                ::llvm::cast<::mlir::StringAttr>($_self).getValue())}]>,
    "name of a data type">;

class Host_Op<string mnemonic, list<Trait> traits = []>
    : Op<Host_Dialect, mnemonic, traits>;

//===----------------------------------------------------------------------===//
// Before the plan: the copies that --tfimp-place-tensors asks for
//===----------------------------------------------------------------------===//

class Host_TransferOp<string mnemonic>
    : Host_Op<mnemonic, [Pure, SameOperandsAndResultType]> {
  let arguments = (ins AnyRankedTensor:$source);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$source attr-dict `:` type($source)";
}

def Host_UploadOp : Host_TransferOp<"upload"> {
  let summary = "A tensor of the host's, in the memory of the device";
  let description = [{
    `--tfimp-place-tensors` puts one before a kernel on the device that reads a
    tensor of the host's. Bufferization turns it into a copy.

    ```mlir
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %on_device = host.upload %x : tensor<4xf32>
      return %on_device : tensor<4xf32>
    }
    ```
  }];
}

def Host_DownloadOp : Host_TransferOp<"download"> {
  let summary = "A tensor of the device's, in the memory of the host";
  let description = [{
    `--tfimp-place-tensors` puts one where host code reads what the device has
    computed. The host waits there for the device.

    ```mlir
    func.func @read(%on_device: tensor<i1>) -> i1 {
      %on_host = host.download %on_device : tensor<i1>
      %condition = tensor.extract %on_host[] : tensor<i1>
      return %condition : i1
    }
    ```
  }];
}

//===----------------------------------------------------------------------===//
// What the caller gives and gets
//===----------------------------------------------------------------------===//

def Host_InputOp : Host_Op<"input", [Pure]> {
  let summary = "The `TensorView` of an input";
  let description = [{
    Inputs are numbered as in the module's `host.entries`. `host.data` and
    `host.size` read the view.

    ```mlir
    func.func @entry.main() {
      %view = host.input 0
      %data = host.data %view
      return
    }
    ```
  }];
  let arguments = (ins Host_Number:$index);
  let results = (outs Host_Pointer:$view);
  let assemblyFormat = "$index attr-dict";
}

def Host_ReadStateOp : Host_Op<"read_state"> {
  let summary = "The `TensorView` of a state variable";
  let description = [{
    Variables are numbered as in the module's `host.state`. The op fails if the
    variable has no value yet. With `sizes_only` the view has no elements, so
    that strings need not be given their handles, nor a value that is on a GPU
    be fetched.

    ```mlir
    func.func @entry.main() {
      %view = host.read_state 0
      %data = host.data %view
      return
    }
    ```
  }];
  let arguments = (ins Host_Number:$index, UnitAttr:$sizes_only);
  let results = (outs Host_Pointer:$view);
  let assemblyFormat = "$index attr-dict";
}

def Host_DataOp : Host_Op<"data", [NoMemoryEffect]> {
  let summary = "The elements of a `TensorView`";
  let description = [{
    They are dense and in row-major order. Generated code only reads them.

    ```mlir
    func.func @entry.main() {
      %view = host.input 0
      %data = host.data %view
      return
    }
    ```
  }];
  let arguments = (ins Host_Pointer:$view);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat = "$view attr-dict";
}

def Host_SizeOp : Host_Op<"size", [NoMemoryEffect]> {
  let summary = "The size of a `TensorView` along an axis";
  let description = [{
    Host code asks only for the sizes that are dynamic.

    ```mlir
    func.func @entry.main() {
      %view = host.input 0
      %batch = host.size %view axis 0
      return
    }
    ```
  }];
  let arguments = (ins Host_Pointer:$view, Host_Number:$axis);
  let results = (outs Index:$size);
  let assemblyFormat = "$view `axis` $axis attr-dict";
}

def Host_InputDataOp : Host_Op<"input_data"> {
  let summary = "The elements of an input that the caller may have on a GPU";
  let description = [{
    The elements are copied if the caller has them on the other side than the
    one asked for.

    ```mlir
    func.func @entry.main() {
      %for_host = host.input_data 0
      %for_device = host.input_data 1 {on_device}
      return
    }
    ```
  }];
  let arguments = (ins Host_Number:$index, UnitAttr:$on_device);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat = "$index attr-dict";
}

def Host_DeviceStateOp : Host_Op<"device_state"> {
  let summary = "The elements of a state variable, on the device";
  let description = [{
    Its sizes come from `host.read_state`.

    ```mlir
    func.func @entry.main() {
      %view = host.read_state 0
      %rows = host.size %view axis 0
      %data = host.device_state 0
      return
    }
    ```
  }];
  let arguments = (ins Host_Number:$index);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat = "$index attr-dict";
}

def Host_DeviceWeightsOp : Host_Op<"device_weights"> {
  let summary = "The device's copy of a constant";
  let description = [{
    The first use uploads all the constants that these ops name, to one
    allocation, which is kept.

    ```mlir
    llvm.mlir.global private constant @weights(dense<[1.0, 2.0]> : tensor<2xf32>)
        : !llvm.array<2 x f32>

    func.func @entry.main() {
      %data = host.device_weights @weights bytes 8
      return
    }
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$global, Host_Number:$bytes);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat = "$global `bytes` $bytes attr-dict";
}

def Host_OutputOp : Host_Op<"output"> {
  let summary = "Where to write an output of this shape";
  let description = [{
    The op fails if there is no memory for the output, or if a buffer that the
    caller gave does not fit it.

    ```mlir
    func.func @entry.main() {
      %rows = arith.constant 2 : index
      %columns = arith.constant 10 : index
      %data = host.output 0(%rows, %columns)
      return
    }
    ```
  }];
  let arguments = (ins Host_Number:$index, Variadic<Index>:$shape,
                       UnitAttr:$on_device);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat = "$index `(` $shape `)` attr-dict";
}

def Host_NextStateOp : Host_Op<"next_state"> {
  let summary = "Where to compute a state variable's value for later calls";
  let description = [{
    This is the variable's second buffer, so the old value stays readable. A
    `host.write_state` of it copies nothing.

    ```mlir
    func.func @entry.main() {
      %size = arith.constant 4 : index
      %next = host.next_state 0(%size)
      host.write_state 0, %next(%size) "float32"
      return
    }
    ```
  }];
  let arguments = (ins Host_Number:$index, Variadic<Index>:$shape,
                       UnitAttr:$on_device);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat = "$index `(` $shape `)` attr-dict";
}

def Host_WriteStateOp : Host_Op<"write_state"> {
  let summary = "Sets a state variable for later calls, if this one succeeds";
  let description = [{
    Here variable 0 gets the value of input 0.

    ```mlir
    func.func @entry.main() {
      %view = host.input 0
      %data = host.data %view
      %size = host.size %view axis 0
      host.write_state 0, %data(%size) "float32"
      return
    }
    ```
  }];
  let arguments = (ins Host_Number:$index, Host_Pointer:$data,
                       Variadic<Index>:$shape, Host_DataType:$dtype,
                       UnitAttr:$on_device);
  let assemblyFormat = "$index `,` $data `(` $shape `)` $dtype attr-dict";
}

//===----------------------------------------------------------------------===//
// Memory. Offsets and counts are in elements.
//===----------------------------------------------------------------------===//

def Host_ReserveOp : Host_Op<"reserve"> {
  let summary = "The buffer of a slot, grown to `bytes` times all the factors";
  let description = [{
    Slot 0 is the arena, which holds the tensors of static sizes. The op fails
    if the product overflows, or if there is not so much memory.

    ```mlir
    func.func @entry.main() {
      %view = host.input 0
      %batch = host.size %view axis 0
      %arena = host.reserve slot 0 bytes 4096
      %rows = host.reserve slot 1 bytes 40 * %batch
      return
    }
    ```
  }];
  let arguments = (ins Host_Number:$slot, Host_Number:$bytes,
                       Variadic<Index>:$factors, UnitAttr:$on_device);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat =
      "`slot` $slot `bytes` $bytes (`*` $factors^)? attr-dict";
}

def Host_ReleaseOp : Host_Op<"release"> {
  let summary = "Lets other slots use the memory of a slot on the host";
  let description = [{
    The runtime places the slots in one block of memory, as the compiler places
    tensors in the arena. The end of a call releases them all.

    ```mlir
    func.func @entry.main() {
      %view = host.input 0
      %batch = host.size %view axis 0
      %rows = host.reserve slot 1 bytes 40 * %batch
      host.release slot 1
      return
    }
    ```
  }];
  let arguments = (ins Host_Number:$slot);
  let assemblyFormat = "`slot` $slot attr-dict";
}

def Host_SwapOp : Host_Op<"swap"> {
  let summary = "Exchanges the buffers of two slots; pointers stay valid";
  let description = [{
    A loop uses it to make one iteration's result the next one's operand,
    without a copy.

    ```mlir
    func.func @entry.main() {
      %current = host.reserve slot 1 bytes 64
      %next = host.reserve slot 2 bytes 64
      host.swap slots 1, 2
      return
    }
    ```
  }];
  let arguments = (ins Host_Number:$first, Host_Number:$second,
                       UnitAttr:$on_device);
  let assemblyFormat = "`slots` $first `,` $second attr-dict";
}

def Host_PlaceOp : Host_Op<"place", [Pure]> {
  let summary = "The buffer that starts so many bytes into a slot";
  let description = [{
    The memory plan chooses the offsets. Tensors that are never live together
    may overlap.

    ```mlir
    func.func @entry.main() {
      %arena = host.reserve slot 0 bytes 256
      %first = host.place %arena at 0
      %second = host.place %arena at 128
      return
    }
    ```
  }];
  let arguments = (ins Host_Pointer:$arena, Host_Number:$bytes);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat = "$arena `at` $bytes attr-dict";
}

def Host_LoadOp : Host_Op<"load", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads an element";
  let description = [{
    The offset counts elements, and is not checked.

    ```mlir
    func.func @entry.main() {
      %view = host.input 0
      %data = host.data %view
      %offset = arith.constant 2 : index
      %third = host.load %data[%offset] : f32
      return
    }
    ```
  }];
  let arguments = (ins Host_Pointer:$data, Index:$offset);
  let results = (outs Host_Element:$element);
  let assemblyFormat = "$data `[` $offset `]` attr-dict `:` type($element)";
}

def Host_StoreOp : Host_Op<"store", [MemoryEffects<[MemWrite]>]> {
  let summary = "Writes an element";
  let description = [{
    The offset counts elements, and is not checked.

    ```mlir
    func.func @entry.main() {
      %data = host.output 0()
      %offset = arith.constant 0 : index
      %answer = arith.constant 42 : i32
      host.store %answer, %data[%offset] : i32
      return
    }
    ```
  }];
  let arguments = (ins Host_Element:$element, Host_Pointer:$data,
                       Index:$offset);
  let assemblyFormat =
      "$element `,` $data `[` $offset `]` attr-dict `:` type($element)";
}

def Host_CopyOp : Host_Op<"copy", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Copies a run of elements to one that it does not overlap";
  let description = [{
    The count and the offsets are in elements. `from_device` and `to_device` say
    which of the pointers are a GPU's.

    ```mlir
    func.func @entry.main() {
      %view = host.input 0
      %input = host.data %view
      %size = host.size %view axis 0
      %output = host.output 0(%size)
      %start = arith.constant 0 : index
      host.copy %size from %input[%start] to %output[%start] : f32
      return
    }
    ```
  }];
  let arguments = (ins Index:$count, Host_Pointer:$source, Index:$source_offset,
                       Host_Pointer:$target, Index:$target_offset,
                       TypeAttrOf<Host_Element>:$element_type,
                       UnitAttr:$from_device, UnitAttr:$to_device);
  let assemblyFormat = [{
    $count `from` $source `[` $source_offset `]` `to` $target `[`
    $target_offset `]` attr-dict `:` $element_type
  }];
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

class Host_FunctionCallOp<string mnemonic>
    : Host_Op<mnemonic, [DeclareOpInterfaceMethods<SymbolUserOpInterface>]>;

def Host_LaunchOp : Host_FunctionCallOp<"launch"> {
  let summary = "Calls a kernel";
  let description = [{
    Each of the kernel's memrefs is given as a pointer and its dynamic sizes.

    ```mlir
    func.func private @map(%out: memref<?x4xf32>) attributes {kernel.function} {
      return
    }

    func.func @entry.main() {
      %rows = arith.constant 3 : index
      %data = host.reserve slot 1 bytes 16 * %rows
      host.launch @map(%data, %rows : !llvm.ptr, index)
      return
    }
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Variadic<AnyType>:$arguments);
  let assemblyFormat =
      "$kernel (`(` $arguments^ `:` type($arguments) `)`)? attr-dict";
}

def Host_ParallelOp : Host_FunctionCallOp<"parallel"> {
  let summary = "Shares the items `[0, count)` among the threads";
  let description = [{
    It is used in kernels. The task takes the beginning and the end of its
    range, the captures, and then `scratch` memrefs of static shape. Each thread
    has its own memory for those, which starts with the `host.loop_notes`.

    ```mlir
    func.func private @task(%begin: index, %end: index, %out: memref<?x4xf32>,
                            %sums: memref<16xf32>) attributes {kernel.function} {
      return
    }

    func.func private @map(%out: memref<?x4xf32>, %count: index)
        attributes {kernel.function} {
      host.parallel %count, @task(%out : memref<?x4xf32>) scratch 1
      return
    }
    ```

    The loop is cut short if the call is interrupted, so the `host.launch` of
    its kernel may fail.
  }];
  let arguments = (ins Index:$count, FlatSymbolRefAttr:$task,
                       Variadic<AnyType>:$captures,
                       DefaultValuedAttr<Host_Number, "0">:$scratch);
  let assemblyFormat = [{
    $count `,` $task (`(` $captures^ `:` type($captures) `)`)?
    (`scratch` $scratch^)? attr-dict
  }];
}

def Host_LoopNotesOp : Host_Op<"loop_notes"> {
  let summary = "What a thread knows of the parallel loop that it is in";
  let description = [{
    The first note is 0 when the thread joins the loop. It and the loop's
    `memref.alloca`s keep their contents from one of that thread's iterations to
    the next, so it can say what those hold. The second note counts how often the
    loop has just been run by this thread alone, and the third how many threads
    share it. Results must depend on none of them.

    ```mlir
    func.func private @kernel(%count: index) attributes {kernel.function} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      scf.parallel (%i) = (%c0) to (%count) step (%c1) {
        %notes = host.loop_notes : memref<3xi64>
        %memo = memref.load %notes[%c0] : memref<3xi64>
      }
      return
    }
    ```

    `--tfimp-outline-tasks` makes it the first scratch of the task.
  }];
  let results = (outs Type<And<[StaticShapeMemRefOf<[I64]>.predicate,
                                CPred<"::llvm::cast<::mlir::ShapedType>($_self).getNumElements() == 3">]>,
                           "memref of three 64-bit integers">:$notes);
  let assemblyFormat = "attr-dict `:` type($notes)";
}

def Host_PollOp : Host_Op<"poll"> {
  let summary = "Fails if the call has been cancelled, or is past its deadline";
  let description = [{
    Loops of host code poll, so that a call that would not end can be stopped.

    ```mlir
    func.func @entry.main() {
      scf.while : () -> () {
        %forever = arith.constant true
        scf.condition(%forever)
      } do {
        host.poll
        scf.yield
      }
      return
    }
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Host_CountFlopsOp : Host_Op<"count_flops"> {
  let summary = "Tells a profiler how much arithmetic the kernel does";
  let description = [{
    A multiplication and an addition count as two. The op has no effect on
    results.

    ```mlir
    func.func private @contract() attributes {kernel.function} {
      %count = arith.constant 2048 : index
      host.count_flops %count
      return
    }
    ```
  }];
  let arguments = (ins Index:$count);
  let assemblyFormat = "$count attr-dict";
}

def Host_InvokeOp : Host_FunctionCallOp<"invoke"> {
  let summary = "Runs a part of an entry point, and fails if it does";
  let description = [{
    `--tfimp-split-host-code` makes the parts. They pass values to each other
    through the memory at `frame`.

    ```mlir
    func.func private @part(%frame: !llvm.ptr) attributes {host.part} {
      return
    }

    func.func @entry.main() {
      %frame = host.reserve slot 1 bytes 16
      host.invoke @part(%frame)
      return
    }
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$part, Host_Pointer:$frame);
  let assemblyFormat = "$part `(` $frame `)` attr-dict";
}

def Host_CallOp : Host_Op<"call", [AttrSizedOperandSegments]> {
  let summary = "Calls a runtime function, whose last tensors are its results";
  let description = [{
    Each tensor has a pointer, a shape and a data type, which must fit the
    function's record in `Functions.td`. The memory of the results is reserved
    before the call.

    ```mlir
    func.func @entry.main() {
      %view = host.input 0
      %input = host.data %view
      %size = host.size %view axis 0
      %result = host.output 0(%size)
      host.call "tfimpNdtri"(%input, %result) shapes((%size), (%size))
          ["float32", "float32"] results 1
      return
    }
    ```
  }];
  let arguments = (ins StrAttr:$symbol, Variadic<Host_Pointer>:$data,
                       VariadicOfVariadic<Index, "ranks">:$shapes,
                       DenseI32ArrayAttr:$ranks,
                       TypedArrayAttrBase<Host_DataType, "data types">:$dtypes,
                       Host_Number:$result_count);
  let assemblyFormat = [{
    $symbol `(` $data `)` `shapes` `(` $shapes `)` $dtypes `results`
    $result_count attr-dict
  }];
  let hasVerifier = 1;
}

def Host_CheckOp : Host_Op<"check"> {
  let summary = "Fails unless a condition holds; `{0}`... stand for `values`";
  let description = [{
    The error names the node in the op's location.

    ```mlir
    func.func @entry.main() {
      %view = host.input 0
      %rows = host.size %view axis 0
      %zero = arith.constant 0 : index
      %has_rows = arith.cmpi sgt, %rows, %zero : index
      %found = arith.index_cast %rows : index to i64
      host.check %has_rows, "found {0} rows"(%found) loc("mean"("Mean"))
      return
    }
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message, Variadic<I64>:$values);
  let assemblyFormat = "$condition `,` $message (`(` $values^ `)`)? attr-dict";
}

def Host_DeferCheckOp : Host_Op<"defer_check"> {
  let summary = "Where a kernel on the device records that a check has failed";
  let description = [{
    The result is a `CheckRecord` of `DeviceABI.h`. Unless that holds a failure
    already, the kernel stores `index + 1` and the values for the message. The
    next wait for the device then fails as a `host.check` here would have.

    ```mlir
    func.func @entry.main() {
      %record = host.defer_check 0, "index {0} is out of range" loc("ids"("Gather"))
      return
    }
    ```
  }];
  let arguments = (ins Host_Number:$index, StrAttr:$message);
  let results = (outs Host_Pointer:$record);
  let assemblyFormat = "$index `,` $message attr-dict";
}

def Host_AwaitChecksOp : Host_Op<"await_checks"> {
  let summary = "Fails unless this call's deferred checks have all passed";
  let description = [{
    It waits for the device only if the result of one is still unknown.

    ```mlir
    func.func @entry.main() {
      %record = host.defer_check 0, "index {0} is out of range"
      host.await_checks
      return
    }
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Host_IsOnHopperOp : Host_Op<"is_on_hopper"> {
  let summary = "Whether the GPU runs the kernels for compute capability 9.0";
  let description = [{
    Only then may a kernel launch a function that is marked
    `kernel.on_hopper = true`, and only otherwise one that is marked `false`.

    ```mlir
    func.func private @product() attributes {kernel.function} {
      %hopper = host.is_on_hopper
      return
    }
    ```
  }];
  let results = (outs I1:$result);
  let assemblyFormat = "attr-dict";
}

#endif // TFIMPORT_DIALECT_HOST_HOSTOPS_TD
