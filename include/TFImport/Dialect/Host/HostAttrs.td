//===- HostAttrs.td - A model's target and its interface ------------------===//

#ifndef TFIMPORT_DIALECT_HOST_HOSTATTRS_TD
#define TFIMPORT_DIALECT_HOST_HOSTATTRS_TD

include "TFImport/Dialect/Host/HostDialect.td"
include "mlir/IR/AttrTypeBase.td"

class Host_Attr<string name, string attrMnemonic> : AttrDef<Host_Dialect, name> {
  let mnemonic = attrMnemonic;
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

// These may be left out.
def Host_Text : StringRefParameter<"a string", [{""}]>;
def Host_Flag : DefaultValuedParameter<"bool", "false">;
def Host_List : DefaultValuedParameter<"::mlir::ArrayAttr",
                                       "::mlir::ArrayAttr::get($_ctxt, {})">;

def Host_TargetAttr : Host_Attr<"Target", "target"> {
  let summary = "A machine, in LLVM's terms";
  let description = [{
    `features` has every feature of the processor, including those that `cpu`
    implies. `device` is `cuda` or `cuda-emulated` for the host of a GPU.

    ```mlir
    module attributes {
      host.target = #host.target<triple = "x86_64-unknown-linux-gnu",
                                 cpu = "x86-64", features = "+sse,+sse2">
    } {}
    ```
  }];
  let parameters = (ins StringRefParameter<>:$triple, StringRefParameter<>:$cpu,
                        Host_Text:$features, Host_Text:$device);
}

def Host_TensorAttr : Host_Attr<"Tensor", "tensor"> {
  let summary = "An input, an output or a variable, as callers see it";
  let description = [{
    `dtype` is TensorFlow's name for the element type. A size of -1 is dynamic.
    `dims`, if present, names each dimension as `tfimp.dims` does. `scale` and
    `zero_point` are those of `tfimp.quantization`.

    ```mlir
    #image = #host.tensor<name = "image", dtype = "uint8", shape = [-1, 3],
                          dims = ["batch", ""]>
    ```
  }];
  let parameters = (ins StringRefParameter<>:$name, StringRefParameter<>:$dtype,
                        "::mlir::DenseI64ArrayAttr":$shape, Host_List:$dims,
                        OptionalParameter<"::mlir::FloatAttr">:$scale,
                        DefaultValuedParameter<"int32_t", "0">:$zero_point);
  let extraClassDeclaration = [{
    ::tfimport::DataType getDataType() const {
      return *::tfimport::dataTypeFromName(getDtype());
    }
  }];
}

def Host_EntryAttr : Host_Attr<"Entry", "entry"> {
  let summary = "An entry point";
  let description = [{
    `function` runs on the module's `host.target`. `variants` are its copies for
    better processors, the best first. `arena` is the size of its arena in
    bytes, and it `grows` if it has other slots too. An `initializer` is not
    for callers: a new instance runs it once. Nor is a `deriver`, which computes
    the module's `host.derived`.

    ```mlir
    module attributes {host.entries = [
      #host.entry<name = "main", function = @entry.main, arena = 64,
                  inputs = [#host.tensor<name = "x", dtype = "float32", shape = [4]>]>
    ]} {
      func.func @entry.main() {
        return
      }
    }
    ```
  }];
  let parameters = (ins StringRefParameter<>:$name,
                        "::mlir::FlatSymbolRefAttr":$function,
                        Host_List:$variants, Host_List:$inputs,
                        Host_List:$outputs,
                        DefaultValuedParameter<"uint64_t", "0">:$arena,
                        Host_Flag:$grows, Host_Flag:$initializer,
                        Host_Flag:$deriver);
  let extraClassDeclaration = [{
    EntryAttr withVariants(ArrayAttr variants) const;
  }];
}

def Host_VariableAttr : Host_Attr<"Variable", "variable"> {
  let summary = "A state variable, or a constant that a save writes";
  let description = [{
    `initial` is the global with its first value, if it has one, and
    `initial_shape` is the shape of that. If it is `packed`, it holds strings as
    `tfimp.strings` does. An `unseeded` variable is the counter of a random op
    whose start the instance chooses. `used_slices` is as `tfimp.used_slices`.
    No entry point writes one that is `read_only`, and the deriver reads those
    that weights are `derived_from`.

    ```mlir
    module attributes {host.state = [
      #host.variable<tensor = <name = "total", dtype = "int32", shape = [-1]>,
                     initial = @first, initial_shape = [1]>
    ]} {
      llvm.mlir.global private constant @first(0 : i32) : i32
    }
    ```
  }];
  let parameters = (ins "TensorAttr":$tensor,
                        OptionalParameter<"::mlir::FlatSymbolRefAttr">:$initial,
                        OptionalParameter<"::mlir::DenseI64ArrayAttr">:$initial_shape,
                        Host_Flag:$packed, Host_Flag:$unseeded,
                        Host_Text:$used_slices, Host_Flag:$read_only,
                        Host_Flag:$derived_from);
}

#endif // TFIMPORT_DIALECT_HOST_HOSTATTRS_TD
