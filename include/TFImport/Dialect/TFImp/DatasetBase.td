//===- DatasetBase.td - What datasets and their consumers share -----------===//

#ifndef TFIMPORT_DIALECT_TFIMP_DATASETBASE_TD
#define TFIMPORT_DIALECT_TFIMP_DATASETBASE_TD

include "TFImport/Dialect/TFImp/TFImpBase.td"

def Dataset : Scalar<Variant>;

defvar Source = (ins Dataset:$input_dataset);
defvar Elements = (ins TypesArg:$output_types, ShapesArg:$output_shapes);

// An op of an input pipeline, which is only checked.
class PipelineOp<string name, string summary, dag inputs, dag outputs,
                 list<Trait> traits = []>
    : TFImp_StatefulOp<name, summary, traits> {
  let arguments = inputs;
  let results = outputs;
  let executable = false;
}

// An attribute that names a function is imported as the region `body`. It takes
// an element, after the state if there is one, and uses `other_arguments`
// directly.
defvar Captured = (ins TypeList<"Targuments">:$other_arguments);
defvar Mapping = (ins OptionalAttr<FunctionArg>:$f);
defvar Body = (region MaxSizedRegion<1>:$body);
defvar FormatWithBody =
    "`(` operands `)` attr-dict `:` functional-type(operands, results) ($body^)?";

#endif // TFIMPORT_DIALECT_TFIMP_DATASETBASE_TD
