//===- HostOps.td - Host code after its memory is planned -----------------===//

#ifndef TFIMPORT_DIALECT_HOST_HOSTOPS_TD
#define TFIMPORT_DIALECT_HOST_HOSTOPS_TD

include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Host_Dialect : Dialect {
  let name = "host";
  let cppNamespace = "::mlir::tfimp::host";
  let summary = "What an entry point does once its memory is planned";
  let description = [{
    A tensor is a pointer to its elements, and its sizes. Most ops stand for a
    function of `ABI.h`. One that fails ends the call, from any depth of
    regions, and blames the node in its location. With `on_device`, an op works
    on the memory of a GPU, through `DeviceABI.h`.

    The dialect is internal: unlike `tfimp`, it may change between releases.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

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
}

def Host_DownloadOp : Host_TransferOp<"download"> {
  let summary = "A tensor of the device's, in the memory of the host";
}

//===----------------------------------------------------------------------===//
// What the caller gives and gets
//===----------------------------------------------------------------------===//

def Host_InputOp : Host_Op<"input", [Pure]> {
  let summary = "The `TensorView` of an input";
  let arguments = (ins Host_Number:$index);
  let results = (outs Host_Pointer:$view);
  let assemblyFormat = "$index attr-dict";
}

def Host_ReadStateOp : Host_Op<"read_state"> {
  let summary = "The `TensorView` of a state variable";
  let arguments = (ins Host_Number:$index);
  let results = (outs Host_Pointer:$view);
  let assemblyFormat = "$index attr-dict";
}

def Host_DataOp : Host_Op<"data", [NoMemoryEffect]> {
  let summary = "The elements of a `TensorView`";
  let arguments = (ins Host_Pointer:$view);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat = "$view attr-dict";
}

def Host_SizeOp : Host_Op<"size", [NoMemoryEffect]> {
  let summary = "The size of a `TensorView` along an axis";
  let arguments = (ins Host_Pointer:$view, Host_Number:$axis);
  let results = (outs Index:$size);
  let assemblyFormat = "$view `axis` $axis attr-dict";
}

def Host_InputDataOp : Host_Op<"input_data"> {
  let summary = "The elements of an input that the caller may have on a GPU";
  let arguments = (ins Host_Number:$index, UnitAttr:$on_device);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat = "$index attr-dict";
}

def Host_DeviceStateOp : Host_Op<"device_state"> {
  let summary = "The elements of a state variable, on the device";
  let arguments = (ins Host_Number:$index);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat = "$index attr-dict";
}

def Host_DeviceWeightsOp : Host_Op<"device_weights"> {
  let summary = "The device's copy of the constant that is numbered `index`";
  let arguments = (ins Host_Number:$index, Host_Pointer:$source,
                       Host_Number:$bytes);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat = "$index `,` $source `bytes` $bytes attr-dict";
}

def Host_OutputOp : Host_Op<"output"> {
  let summary = "Where to write an output of this shape";
  let arguments = (ins Host_Number:$index, Variadic<Index>:$shape,
                       UnitAttr:$on_device);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat = "$index `(` $shape `)` attr-dict";
}

def Host_NextStateOp : Host_Op<"next_state"> {
  let summary = "Where to compute a state variable's value for later calls";
  let arguments = (ins Host_Number:$index, Variadic<Index>:$shape);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat = "$index `(` $shape `)` attr-dict";
}

def Host_WriteStateOp : Host_Op<"write_state"> {
  let summary = "Sets a state variable for later calls, if this one succeeds";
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
  let arguments = (ins Host_Number:$slot, Host_Number:$bytes,
                       Variadic<Index>:$factors, UnitAttr:$on_device);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat =
      "`slot` $slot `bytes` $bytes (`*` $factors^)? attr-dict";
}

def Host_SwapOp : Host_Op<"swap"> {
  let summary = "Exchanges the buffers of two slots; pointers stay valid";
  let arguments = (ins Host_Number:$first, Host_Number:$second,
                       UnitAttr:$on_device);
  let assemblyFormat = "`slots` $first `,` $second attr-dict";
}

def Host_PlaceOp : Host_Op<"place", [Pure]> {
  let summary = "The buffer that starts so many bytes into a slot";
  let arguments = (ins Host_Pointer:$arena, Host_Number:$bytes);
  let results = (outs Host_Pointer:$data);
  let assemblyFormat = "$arena `at` $bytes attr-dict";
}

def Host_LoadOp : Host_Op<"load", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads an element";
  let arguments = (ins Host_Pointer:$data, Index:$offset);
  let results = (outs Host_Element:$element);
  let assemblyFormat = "$data `[` $offset `]` attr-dict `:` type($element)";
}

def Host_StoreOp : Host_Op<"store", [MemoryEffects<[MemWrite]>]> {
  let summary = "Writes an element";
  let arguments = (ins Host_Element:$element, Host_Pointer:$data,
                       Index:$offset);
  let assemblyFormat =
      "$element `,` $data `[` $offset `]` attr-dict `:` type($element)";
}

def Host_CopyOp : Host_Op<"copy", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Copies a run of elements to one that it does not overlap";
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
    has its own memory for those, which holds nothing when a task starts.

    ```mlir
    host.parallel %count, @task(%out : memref<?x4xf32>) scratch 1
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

def Host_PollOp : Host_Op<"poll"> {
  let summary = "Fails if the call has been cancelled, or is past its deadline";
  let assemblyFormat = "attr-dict";
}

def Host_CountFlopsOp : Host_Op<"count_flops"> {
  let summary = "Tells a profiler how much arithmetic the kernel does";
  let arguments = (ins Index:$count);
  let assemblyFormat = "$count attr-dict";
}

def Host_InvokeOp : Host_FunctionCallOp<"invoke"> {
  let summary = "Runs a part of an entry point, and fails if it does";
  let arguments = (ins FlatSymbolRefAttr:$part, Host_Pointer:$frame);
  let assemblyFormat = "$part `(` $frame `)` attr-dict";
}

def Host_CallOp : Host_Op<"call", [AttrSizedOperandSegments]> {
  let summary = "Calls a `RuntimeFunction`, whose last tensors are its results";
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
  let arguments = (ins I1:$condition, StrAttr:$message, Variadic<I64>:$values);
  let assemblyFormat = "$condition `,` $message (`(` $values^ `)`)? attr-dict";
}

#endif // TFIMPORT_DIALECT_HOST_HOSTOPS_TD
