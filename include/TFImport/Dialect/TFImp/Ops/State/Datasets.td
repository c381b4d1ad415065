//===- Datasets.td - Input pipelines, which are only checked --------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

def Dataset : Scalar<Variant>;
def Count : Scalar<Int64>;
def Text : Scalar<String>;
def Files : MaxRank<1, String>;

defvar Source = (ins Dataset:$input_dataset);
defvar Seeds = (ins Count:$seed, Count:$seed2);
defvar Elements = (ins TypesArg:$output_types, ShapesArg:$output_shapes);

class PipelineOp<string name, string summary, dag inputs, dag outputs,
                 list<Trait> traits = []>
    : TFImp_StatefulOp<name, summary, traits> {
  let arguments = inputs;
  let results = outputs;
  let executable = false;
}

class DatasetOf<string name, string summary, dag inputs, list<Trait> traits = []>
    : PipelineOp<name, summary, inputs, (outs Dataset:$handle), traits>;

//===----------------------------------------------------------------------===//
// Sources
//===----------------------------------------------------------------------===//

def RangeDatasetOp : DatasetOf<"RangeDataset", "A range of integers",
    !con((ins Count:$start, Count:$stop, Count:$step), Elements)>;
def RandomDatasetOp : DatasetOf<"RandomDataset", "Pseudorandom integers",
    !con(Seeds, Elements)>;
def SqlDatasetOp : DatasetOf<"SqlDataset", "The rows that a query gives",
    !con((ins Text:$driver_name, Text:$data_source_name, Text:$query), Elements)>;

defvar CompressedFiles =
    (ins Files:$filenames, Text:$compression_type, Count:$buffer_size);

def TextLineDatasetOp : DatasetOf<"TextLineDataset", "The lines of text files",
    CompressedFiles>;
def TFRecordDatasetOp : DatasetOf<"TFRecordDataset",
    "The records of TFRecord files", CompressedFiles>;
def FixedLengthRecordDatasetOp : DatasetOf<"FixedLengthRecordDataset",
    "The equally long records of binary files",
    (ins Files:$filenames, Count:$header_bytes, Count:$record_bytes,
         Count:$footer_bytes, Count:$buffer_size)>;

//===----------------------------------------------------------------------===//
// Transformations
//===----------------------------------------------------------------------===//

class Stage<string name, string summary, dag inputs, list<Trait> traits = []>
    : DatasetOf<name, summary, !con(Source, inputs, Elements), traits>;

def BatchDatasetOp : Stage<"BatchDataset", "Elements stacked into batches",
    (ins Count:$batch_size)>;
def DenseToSparseBatchDatasetOp : Stage<"DenseToSparseBatchDataset",
    "Elements of different shapes, batched into sparse tensors",
    (ins Count:$batch_size, Vec<Int64>:$row_shape)>;
def SlideDatasetOp : Stage<"SlideDataset", "A window that slides over elements",
    (ins Count:$window_size, ListOf<Count>:$steps)> {
  let description = [{
    `steps` is a stride or, in later versions, a shift and a stride.
  }];
}
def CacheDatasetOp : Stage<"CacheDataset", "Elements kept in memory or a file",
    (ins Text:$filename)>;
def PrefetchDatasetOp : Stage<"PrefetchDataset", "Elements made ahead of use",
    (ins Count:$buffer_size)>;
def ShuffleDatasetOp : Stage<"ShuffleDataset", "Elements in a random order",
    !con((ins Count:$buffer_size), Seeds)>;
def ShuffleAndRepeatDatasetOp : Stage<"ShuffleAndRepeatDataset",
    "Elements in a random order, `count` times over",
    !con((ins Count:$buffer_size), Seeds, (ins Count:$count))>;
def ScanDatasetOp : Stage<"ScanDataset",
    "Elements mapped by a function that keeps state",
    (ins TypeList<"Tstate">:$initial_state,
         TypeList<"Targuments">:$other_arguments), [AttrSizedOperandSegments]>;
def BytesProducedStatsDatasetOp : Stage<"BytesProducedStatsDataset",
    "Elements whose sizes are recorded", (ins Text:$tag)>;
def LatencyStatsDatasetOp : Stage<"LatencyStatsDataset",
    "Elements whose latencies are recorded", (ins Text:$tag)>;
def SetStatsAggregatorDatasetOp : Stage<"SetStatsAggregatorDataset",
    "Elements whose statistics go to an aggregator",
    (ins Resource:$stats_aggregator, ListOf<String>:$labels)> {
  let description = [{
    `labels` is a tag and a prefix for counters, which early versions lack.
  }];
}

class PaddedBatches<string name, string summary>
    : DatasetOf<name, summary,
                (ins Dataset:$input_dataset, Count:$batch_size,
                     ListOf<Int64>:$padded_shapes,
                     TypeList<"Toutput_types">:$padding_values,
                     ShapesArg:$output_shapes), [AttrSizedOperandSegments]>;

def PaddedBatchDatasetOp : PaddedBatches<"PaddedBatchDataset",
    "Elements padded to one shape, and stacked into batches">;
def PrependFromQueueAndPaddedBatchDatasetOp
    : PaddedBatches<"PrependFromQueueAndPaddedBatchDataset",
                    "Padded batches that take elements from a queue first">;

def EnqueueInQueueDatasetOp : PipelineOp<"EnqueueInQueueDataset",
    "Adds elements to the queue of a dataset",
    (ins Variant:$queue, TypeList<"Tcomponents">:$components), (outs)>;

//===----------------------------------------------------------------------===//
// Consumers
//===----------------------------------------------------------------------===//

def IteratorHandle : Scalar<Resource>;

class NewIterator<string name, string summary>
    : PipelineOp<name, summary, Elements, (outs IteratorHandle:$handle)>;

def IteratorOp : NewIterator<"Iterator", "The first version of `IteratorV2`">;
def IteratorV2Op : NewIterator<"IteratorV2", "A position in a dataset">;

def MakeIteratorOp : PipelineOp<"MakeIterator",
    "Moves an iterator to the start of a dataset",
    (ins Dataset:$dataset, IteratorHandle:$iterator), (outs)>;

class GetElement<string name, string summary, dag source>
    : PipelineOp<name, summary, !con(source, (ins ShapesArg:$output_shapes)),
                 (outs TypeList<"output_types">:$components)>;

def IteratorGetNextOp : GetElement<"IteratorGetNext",
    "The next element of an iterator", (ins IteratorHandle:$iterator)>;
def DatasetToSingleElementOp : GetElement<"DatasetToSingleElement",
    "The only element of a dataset", (ins Dataset:$dataset)>;
