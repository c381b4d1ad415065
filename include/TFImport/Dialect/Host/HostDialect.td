//===- HostDialect.td - Host code after its memory is planned -------------===//

#ifndef TFIMPORT_DIALECT_HOST_HOSTDIALECT_TD
#define TFIMPORT_DIALECT_HOST_HOSTDIALECT_TD

include "mlir/IR/DialectBase.td"

def Host_Dialect : Dialect {
  let name = "host";
  let cppNamespace = "::mlir::tfimp::host";
  let summary = "What an entry point does once its memory is planned";
  let description = [{
    A tensor is a pointer to its elements, and its sizes. Most ops stand for a
    function of `ABI.h`. One that fails ends the call, from any depth of
    regions, and blames the node in its location. With `on_device`, an op works
    on the memory of a GPU, through `DeviceABI.h`.

    The dialect verifies these attributes:

    | attribute | on | value |
    | --- | --- | --- |
    | `host.target` | a module | the `#host.target` that it is compiled for |
    | `host.variants` | a module | a `#host.target` for each of several processors, the best first |
    | `host.entries` | a module | a `#host.entry` for each entry point |
    | `host.state` | a module | a `#host.variable` for each state variable |
    | `host.saved_constants` | a module | a `#host.variable` for each constant that a save writes. Its name is its key |
    | `host.part` | a function | none: it is a part of an entry point, for `host.invoke` |

    The dialect is internal: unlike `tfimp`, it may change between releases.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
  private:
    void registerAttributes();

  public:
  }];
}

#endif // TFIMPORT_DIALECT_HOST_HOSTDIALECT_TD
