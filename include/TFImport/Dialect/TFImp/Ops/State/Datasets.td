//===- Datasets.td - Ops that make datasets -------------------------------===//
//
// A dataset that is made from tensors compiles to loops. The other ops are only
// checked: they belong to input pipelines, which are cut off.
//
//===----------------------------------------------------------------------===//

include "TFImport/Dialect/TFImp/DatasetBase.td"

def Count : Scalar<Int64>;
def Text : Scalar<String>;
def Files : MaxRank<1, String>;

defvar Seeds = (ins Count:$seed, Count:$seed2);

class DatasetOf<string name, string summary, dag inputs, list<Trait> traits = []>
    : PipelineOp<name, summary, inputs, (outs Dataset:$handle), traits>;

// A dataset only describes work: its functions run when it is consumed.
class TensorsOf<string name, string summary, dag inputs, list<Trait> traits = []>
    : TFImp_Op<name, summary, traits> {
  let arguments = inputs;
  let results = (outs Dataset:$handle);
}

defvar Predicate = (ins OptionalAttr<FunctionArg>:$predicate);

//===----------------------------------------------------------------------===//
// Sources
//===----------------------------------------------------------------------===//

defvar Components =
    (ins TypeList<"Toutput_types">:$components, ShapesArg:$output_shapes);

def TensorDatasetOp : TensorsOf<"TensorDataset", "One element", Components>;
def TensorSliceDatasetOp : TensorsOf<"TensorSliceDataset",
    "The slices of tensors along their first axis", Components>;
def RangeDatasetOp : TensorsOf<"RangeDataset", "A range of integers",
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

class Step<string name, string summary, dag inputs = (ins), list<Trait> traits = []>
    : TensorsOf<name, summary, !con(Source, inputs, Elements), traits>;

let regions = Body, assemblyFormat = FormatWithBody in {
  def MapDatasetOp : Step<"MapDataset", "Elements mapped by a function",
      !con(Captured, Mapping)>;
  def ParallelMapDatasetOp : Step<"ParallelMapDataset",
      "The first version of `ParallelMapDatasetV2`",
      !con(Captured, (ins Scalar<Int32>:$num_parallel_calls), Mapping)>;
  def ParallelMapDatasetV2Op : Step<"ParallelMapDatasetV2",
      "Like `MapDataset`; here the elements are mapped in order",
      !con(Captured, (ins Count:$num_parallel_calls), Mapping)>;
  def ScanDatasetOp : Step<"ScanDataset",
      "Elements mapped by a function that keeps state",
      !con((ins TypeList<"Tstate">:$initial_state), Captured, Mapping),
      [AttrSizedOperandSegments]>;
  def FilterDatasetOp : Step<"FilterDataset",
      "The elements for which a function is true", !con(Captured, Predicate)>;
  def TakeWhileDatasetOp : Step<"TakeWhileDataset",
      "The elements before the first for which a function is false",
      !con(Captured, Predicate)>;
}

def TakeDatasetOp : Step<"TakeDataset", "The first `count` elements",
    (ins Count:$count)>;
def SkipDatasetOp : Step<"SkipDataset", "The elements after the first `count`",
    (ins Count:$count)>;
def RepeatDatasetOp : Step<"RepeatDataset", "The elements, `count` times over",
    (ins Count:$count)>;
def ConcatenateDatasetOp : Step<"ConcatenateDataset",
    "The elements of one dataset, and then of another",
    (ins Dataset:$another_dataset)>;
def ZipDatasetOp : TensorsOf<"ZipDataset",
    "The elements of several datasets, side by side",
    !con((ins ListOf<Dataset>:$input_datasets), Elements)>;
def PrefetchDatasetOp : Step<"PrefetchDataset",
    "The same elements; here they are not made ahead of use",
    (ins Count:$buffer_size)>;
def OptionsDatasetOp : Step<"OptionsDataset",
    "The same elements; the options are for TensorFlow's scheduler">;
def RewriteDatasetOp : Step<"RewriteDataset",
    "The same elements; the rewrite is for TensorFlow's optimiser",
    (ins Text:$rewrite_name)>;

defvar Remainder = (ins Scalar<Bool>:$drop_remainder);

def BatchDatasetOp : Step<"BatchDataset", "Elements stacked into batches",
    (ins Count:$batch_size)>;
def BatchDatasetV2Op : Step<"BatchDatasetV2",
    "A `BatchDataset` that can drop a short last batch",
    !con((ins Count:$batch_size), Remainder)>;
def ParallelBatchDatasetOp : Step<"ParallelBatchDataset",
    "Like `BatchDatasetV2`; here the batches are made in order",
    !con((ins Count:$batch_size, Count:$num_parallel_calls), Remainder)>;

defvar Padding = (ins Dataset:$input_dataset, Count:$batch_size,
                      ListOf<Int64>:$padded_shapes,
                      TypeList<"Toutput_types">:$padding_values,
                      ShapesArg:$output_shapes);

def PaddedBatchDatasetOp : TensorsOf<"PaddedBatchDataset",
    "Elements padded to one shape, and stacked into batches", Padding,
    [AttrSizedOperandSegments]>;
def PaddedBatchDatasetV2Op : TensorsOf<"PaddedBatchDatasetV2",
    "A `PaddedBatchDataset` that can drop a short last batch",
    !con(Padding, Remainder), [AttrSizedOperandSegments]>;

//===----------------------------------------------------------------------===//
// Transformations that are only checked
//===----------------------------------------------------------------------===//

class Stage<string name, string summary, dag inputs, list<Trait> traits = []>
    : DatasetOf<name, summary, !con(Source, inputs, Elements), traits>;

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
def ShuffleDatasetOp : Stage<"ShuffleDataset", "Elements in a random order",
    !con((ins Count:$buffer_size), Seeds)>;
def ShuffleAndRepeatDatasetOp : Stage<"ShuffleAndRepeatDataset",
    "Elements in a random order, `count` times over",
    !con((ins Count:$buffer_size), Seeds, (ins Count:$count))>;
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

def PrependFromQueueAndPaddedBatchDatasetOp
    : DatasetOf<"PrependFromQueueAndPaddedBatchDataset",
                "Padded batches that take elements from a queue first",
                Padding, [AttrSizedOperandSegments]>;

def EnqueueInQueueDatasetOp : PipelineOp<"EnqueueInQueueDataset",
    "Adds elements to the queue of a dataset",
    (ins Variant:$queue, TypeList<"Tcomponents">:$components), (outs)>;
