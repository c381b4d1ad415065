//===- TFImpDialect.td - The dialect, its types and attributes ------------===//

#ifndef TFIMPORT_DIALECT_TFIMP_TFIMPDIALECT_TD
#define TFIMPORT_DIALECT_TFIMP_TFIMPDIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinTypeInterfaces.td"
include "mlir/IR/OpBase.td"

def TFImp_Dialect : Dialect {
  let name = "tfimp";
  let cppNamespace = "::mlir::tfimp";
  let summary = "TensorFlow's ops";
  let description = [{
    Each op has the name, operands, attributes and defaults of the TensorFlow
    op that it mirrors. Attributes that only repeat a type or the length of a
    list are left out. An op's location holds the name of its node.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
    /// Returns the schema of the op that TensorFlow calls `name`, or null.
    const OpSchema *lookupSchema(StringRef name) const;

    /// Adds the ops of one family.
    template <typename... Ops>
    void addFamily(ArrayRef<OpSchema> familySchemas) {
      addOperations<Ops...>();
      addSchemas(familySchemas);
    }

  private:
    void addSchemas(ArrayRef<OpSchema> familySchemas);

    llvm::StringMap<const OpSchema *> schemas;

  public:
  }];
}

class TFImp_Type<string name, string typeMnemonic, string typeSummary>
    : TypeDef<TFImp_Dialect, name> {
  let mnemonic = typeMnemonic;
  let summary = typeSummary;
}

def TFImp_StringType : TFImp_Type<"String", "string", "string">;
def TFImp_ResourceType : TFImp_Type<"Resource", "resource", "resource">;
def TFImp_VariantType : TFImp_Type<"Variant", "variant", "variant">;

def TFImp_QuantizedType : TFImp_Type<"Quantized", "quantized", "quantized"> {
  let parameters = (ins "::mlir::IntegerType":$storage);
  let assemblyFormat = "`<` $storage `>`";
}

def TFImp_PartialShapeAttr : AttrDef<TFImp_Dialect, "PartialShape"> {
  let mnemonic = "shape";
  let summary = "partial shape";
  let description = [{
    A shape whose sizes, or rank, may be unknown: `#tfimp.shape<?x3>`,
    `#tfimp.shape<>` for a scalar, and `#tfimp.shape<*>`.
  }];
  let parameters = (ins "bool":$ranked, ArrayRefParameter<"int64_t">:$sizes);
  let hasCustomAssemblyFormat = 1;
}

#endif // TFIMPORT_DIALECT_TFIMP_TFIMPDIALECT_TD
