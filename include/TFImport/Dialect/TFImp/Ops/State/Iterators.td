//===- Iterators.td - Ops that consume datasets ---------------------------===//

include "TFImport/Dialect/TFImp/DatasetBase.td"

def IteratorHandle : Scalar<Resource>;

class NewIterator<string name, string summary>
    : PipelineOp<name, summary, Elements, (outs IteratorHandle:$handle)>;

def IteratorOp : NewIterator<"Iterator", "The first version of `IteratorV2`">;
def IteratorV2Op : NewIterator<"IteratorV2", "A position in a dataset">;

class Consumer<string name, string summary, dag inputs, dag outputs = (outs),
               list<Trait> traits = []>
    : TFImp_StatefulOp<name, summary, traits> {
  let arguments = inputs;
  let results = outputs;
}

class AnonymousIterator<string version, dag others = (outs)>
    : Consumer<"AnonymousIterator" # version,
               "An iterator that is new whenever the op runs", Elements,
               !con((outs IteratorHandle:$handle), others)>;

def AnonymousIteratorOp : AnonymousIterator<"">;
def AnonymousIteratorV2Op : AnonymousIterator<"V2", (outs Scalar<Variant>:$deleter)>;
def AnonymousIteratorV3Op : AnonymousIterator<"V3">;

def DeleteIteratorOp : Consumer<"DeleteIterator", "Ends the use of an iterator",
    (ins IteratorHandle:$handle, Scalar<Variant>:$deleter)>;

def MakeIteratorOp : Consumer<"MakeIterator",
    "Moves an iterator to the start of a dataset",
    (ins Dataset:$dataset, IteratorHandle:$iterator)>;

class GetElement<string name, string summary, dag source, list<Trait> traits = []>
    : Consumer<name, summary, !con(source, (ins ShapesArg:$output_shapes)),
               (outs TypeList<"output_types">:$components), traits>;

def IteratorGetNextOp : GetElement<"IteratorGetNext",
    "The next element of an iterator", (ins IteratorHandle:$iterator)>;
def IteratorGetNextSyncOp : GetElement<"IteratorGetNextSync",
    "The same as `IteratorGetNext`", (ins IteratorHandle:$iterator)>;
def IteratorGetNextAsOptionalOp : Consumer<"IteratorGetNextAsOptional",
    "The next element of an iterator, if there is one",
    !con((ins IteratorHandle:$iterator), Elements),
    (outs Scalar<Variant>:$optional)>;
def DatasetToSingleElementOp : GetElement<"DatasetToSingleElement",
    "The only element of a dataset", (ins Dataset:$dataset)>;

let regions = Body, assemblyFormat = FormatWithBody in
def ReduceDatasetOp : GetElement<"ReduceDataset",
    "The state that a function leaves after all the elements",
    !con(Source, (ins TypeList<"Tstate">:$initial_state), Captured, Mapping),
    [AttrSizedOperandSegments]>;
