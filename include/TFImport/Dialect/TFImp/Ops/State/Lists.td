//===- Lists.td - TensorLists ---------------------------------------------===//
//
// A list is a scalar variant, and a value: an op returns a changed copy. An
// element shape is a vector with -1 for unknown sizes, or the scalar -1.
//
//===----------------------------------------------------------------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

defvar List = Scalar<Variant>;
defvar Element = TypeVar<"element_dtype", Everything>;
defvar Elements = MinRank<1, Element>;
defvar DeclaredShape = MaxRank<1, IndexVar<"shape_type">>;
defvar ExpectedShape = MaxRank<1, Int32>;

class TFImp_ListOp<string name, string opSummary> : TFImp_Op<name, opSummary> {
  let results = (outs List:$output_handle);
}

//===----------------------------------------------------------------------===//
// New lists
//===----------------------------------------------------------------------===//

def EmptyTensorListOp : TFImp_ListOp<"EmptyTensorList", "An empty list"> {
  let arguments = (ins DeclaredShape:$element_shape,
                       Scalar<Int32>:$max_num_elements, TypeArg:$element_dtype);
  let results = (outs List:$handle);
}

def TensorListReserveOp
    : TFImp_ListOp<"TensorListReserve", "A list of unset elements"> {
  let arguments = (ins DeclaredShape:$element_shape,
                       Scalar<Int32>:$num_elements, TypeArg:$element_dtype);
  let results = (outs List:$handle);
}

def TensorListFromTensorOp
    : TFImp_ListOp<"TensorListFromTensor", "The list of a tensor's slices"> {
  let arguments = (ins Elements:$tensor, DeclaredShape:$element_shape);
}

def TensorListSplitOp : TFImp_ListOp<"TensorListSplit",
    "The list of a tensor's runs of slices, of the given lengths"> {
  let arguments = (ins Elements:$tensor, DeclaredShape:$element_shape,
                       Vec<Int64>:$lengths);
}

def TensorListScatterOp : TFImp_ListOp<"TensorListScatter",
    "A list with a tensor's slices at the given indices"> {
  let arguments = (ins Elements:$tensor, Vec<Int32>:$indices,
                       DeclaredShape:$element_shape);
}

def TensorListScatterV2Op : TFImp_ListOp<"TensorListScatterV2",
    "Like `TensorListScatter`, with the list's length or -1"> {
  let arguments = (ins Elements:$tensor, Vec<Int32>:$indices,
                       DeclaredShape:$element_shape,
                       Scalar<Int32>:$num_elements);
}

//===----------------------------------------------------------------------===//
// Changed lists
//===----------------------------------------------------------------------===//

def TensorListSetItemOp
    : TFImp_ListOp<"TensorListSetItem", "A list with one element replaced"> {
  let arguments = (ins List:$input_handle, Scalar<Int32>:$index, Element:$item,
                       BoolOr<0>:$resize_if_index_out_of_bounds);
}

def TensorListScatterIntoExistingListOp
    : TFImp_ListOp<"TensorListScatterIntoExistingList",
                   "A list with some elements replaced by a tensor's slices"> {
  let arguments = (ins List:$input_handle, Elements:$tensor,
                       Vec<Int32>:$indices);
}

def TensorListPushBackOp
    : TFImp_ListOp<"TensorListPushBack", "A list with one more element"> {
  let arguments = (ins List:$input_handle, Element:$tensor);
}

def TensorListPopBackOp : TFImp_ListOp<"TensorListPopBack",
    "A list without its last element, and that element"> {
  let arguments = (ins List:$input_handle, ExpectedShape:$element_shape);
  let results = (outs List:$output_handle, Element:$tensor);
}

def TensorListResizeOp : TFImp_ListOp<"TensorListResize",
    "A list that is cut, or extended by unset elements"> {
  let arguments = (ins List:$input_handle, Scalar<Int32>:$size);
}

def TensorListPushBackBatchOp : TFImp_Op<"TensorListPushBackBatch",
    "A vector of lists, each with a slice of a tensor as one more element"> {
  let arguments = (ins Vec<Variant>:$input_handles, Elements:$tensor);
  let results = (outs Vec<Variant>:$output_handles);
}

def TensorListConcatListsOp : TFImp_Op<"TensorListConcatLists",
    "The elements of one list and then another's; elementwise on vectors"> {
  let arguments = (ins Variant:$input_a, Variant:$input_b,
                       TypeArg:$element_dtype);
  let results = (outs Variant:$output);
}

//===----------------------------------------------------------------------===//
// Tensors from lists
//===----------------------------------------------------------------------===//

def TensorListLengthOp
    : TFImp_Op<"TensorListLength", "The number of a list's elements"> {
  let arguments = (ins List:$input_handle);
  let results = (outs Scalar<Int32>:$length);
}

def TensorListElementShapeOp : TFImp_Op<"TensorListElementShape",
    "The element shape that a list was made with"> {
  let arguments = (ins List:$input_handle);
  let results = (outs DeclaredShape:$element_shape);
}

def TensorListGetItemOp : TFImp_Op<"TensorListGetItem", "A list's element"> {
  let arguments = (ins List:$input_handle, Scalar<Int32>:$index,
                       ExpectedShape:$element_shape);
  let results = (outs Element:$item);
}

def TensorListGatherOp
    : TFImp_Op<"TensorListGather", "Some of a list's elements, stacked"> {
  let arguments = (ins List:$input_handle, Flat<Int32>:$indices,
                       ExpectedShape:$element_shape);
  let results = (outs Elements:$values);
}

def TensorListStackOp
    : TFImp_Op<"TensorListStack", "All of a list's elements, stacked"> {
  let arguments = (ins List:$input_handle, ExpectedShape:$element_shape,
                       IntOr<-1>:$num_elements);
  let results = (outs Elements:$tensor);
}

def TensorListConcatOp : TFImp_Op<"TensorListConcat",
    "A list's elements joined along their first axis, and its size in each"> {
  let arguments = (ins List:$input_handle,
                       OptionalAttr<ShapeArg>:$element_shape);
  let results = (outs Elements:$tensor, Vec<Int64>:$lengths);
}

def TensorListConcatV2Op : TFImp_Op<"TensorListConcatV2",
    "Like `TensorListConcat`, with the first sizes of unset elements"> {
  let arguments = (ins List:$input_handle, DeclaredShape:$element_shape,
                       Vec<Int64>:$leading_dims);
  let results = (outs Elements:$tensor, Vec<Int64>:$lengths);
}
