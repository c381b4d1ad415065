//===- CustomOps.cpp - Calls the functions that users supply --------------===//
//
// A result of numbers whose shape is known is written where generated code
// wants it. Others are kept here, for it to ask their shapes and take them.
//
//===----------------------------------------------------------------------===//

#include "Text.h"

#include <cinttypes>

using namespace tfimport;
using namespace tfimport::runtime;

namespace {
/// The memory for the op that is running, which the next one reuses.
struct Workspace {
  /// The inputs, the attributes and the outputs.
  Array<tfimp_tensor> tensors;
  /// For those that are strings or have been kept: their elements.
  Array<Tensor> copies;
  Array<const char *> attributeNames;
  int64_t firstOutput = 0;
};

struct OpCall : tfimp_op_call {
  Call *call;
  Workspace *workspace;
};
} // namespace

static bool isKept(const tfimp_tensor &output) {
  return output.dtype == TFIMP_STRING ||
         std::ranges::count(output.shape, output.shape + output.rank, -1);
}

static void appendTensorType(Error &error, const tfimp_tensor &tensor) {
  std::optional<DataType> type = dataTypeFromNumber(tensor.dtype);
  error.append("%s[", type ? getInfo(*type).name.data() : "no type");
  for (int32_t axis = 0; axis < tensor.rank; ++axis) {
    error.append("%s", axis ? ", " : "");
    if (tensor.shape[axis] == -1)
      error.append("?");
    else
      error.append("%" PRId64, tensor.shape[axis]);
  }
  error.append("]");
}

static bool fits(const tfimp_tensor &value, const tfimp_tensor &declared) {
  auto type = DataType(value.dtype), wanted = DataType(declared.dtype);
  return (type == wanted || type == removeQuantization(wanted)) &&
         value.rank == declared.rank &&
         std::equal(value.shape, value.shape + value.rank, declared.shape,
                    [](int64_t size, int64_t known) {
                      return size >= 0 && (known == -1 || size == known);
                    });
}

static bool setOutput(OpCall &op, int32_t index, const tfimp_tensor &value) {
  if (index < 0 || index >= op.output_count)
    return fail(op.call, "the op gave result %d, but its signature has %d",
                index, op.output_count);
  tfimp_tensor &output = op.outputs[index];
  Error &error = op.call->error;
  if (!fits(value, output)) {
    fail(op.call, "result %d is ", index);
    appendTensorType(error, value);
    error.append(", but the op's signature says ");
    appendTensorType(error, output);
    return false;
  }
  if (isKept(output))
    return op.workspace->copies[op.workspace->firstOutput + index].copy(
        getView(value), error);
  if (int64_t bytes = getByteSize(getView(value), StringForm::Bytes))
    memmove(output.data, value.data, bytes);
  return true;
}

/// Describes the tensors to the user's function.
static bool describeTensors(OpCall &op, const RunOpHandlerOperands &operands,
                            const RunOpHandlerResults &results) {
  Workspace &workspace = *op.workspace;
  Error &error = op.call->error;
  auto types = getElements<const int64_t>(operands.types);
  if (!workspace.tensors.growTo(types.size(), error) ||
      !workspace.copies.growTo(types.size(), error))
    return false;
  for (size_t i = 0; i < types.size(); ++i) {
    TensorView view = operands.tensors[i];
    tfimp_tensor &tensor = workspace.tensors[i];
    Tensor &copy = workspace.copies[i];
    if (i >= workspace.firstOutput) {
      const TensorView &result = results.tensors[i - workspace.firstOutput];
      tensor = tfimp_input(nullptr, types[i], getNumElements(view),
                           static_cast<const int64_t *>(view.data));
      if (!isKept(tensor)) {
        tensor.data = result.data;
        tensor.capacity = getByteSize(result, StringForm::Bytes);
      }
      if (!copy.refer({}, error))
        return false;
      continue;
    }
    view.type = DataType(types[i]);
    if (view.type == DataType::String) {
      if (!copy.copyFromHandles(view, getHosted(op.call).strings, error))
        return false;
      view = copy.getView();
    }
    tensor = tfimp_input(view.data, types[i], view.rank, view.shape);
  }
  op.inputs = workspace.tensors.begin();
  op.attributes = op.inputs + op.input_count;
  op.outputs = workspace.tensors.begin() + workspace.firstOutput;
  return true;
}

/// Runs `function`, or else the instance's handler.
extern "C" bool tfimpRunCustomOp(Call *call,
                                 const RunOpHandlerOperands &operands,
                                 const RunOpHandlerResults &results,
                                 tfimp_op_function function) {
  Strings names(call, operands.names);
  auto *workspace = getHosted(call).customOps.get<Workspace>(call->error);
  if (!workspace ||
      !workspace->attributeNames.growTo(names.size(), call->error))
    return false;
  OpCall op = {{.op = names[0].data(),
                .attribute_names = workspace->attributeNames.begin(),
                .input_count = int32_t(getInteger(operands.inputCount)),
                .attribute_count = int32_t(names.size() - 1),
                .data = function ? nullptr : getHosted(call).opHandlerData},
               call,
               workspace};
  workspace->firstOutput = op.input_count + op.attribute_count;
  op.output_count = getNumElements(operands.types) - workspace->firstOutput;
  for (int32_t i = 0; i < op.attribute_count; ++i)
    workspace->attributeNames[i] = names[i + 1].data();
  op.set_output = [](tfimp_op_call *base, int32_t index,
                     const tfimp_tensor *value) -> tfimp_status {
    auto &self = *static_cast<OpCall *>(base);
    return setOutput(self, index, *value) ? TFIMP_OK
                                          : self.call->error.getStatus();
  };
  op.fail = [](tfimp_op_call *base, const char *message) -> tfimp_status {
    fail(static_cast<OpCall *>(base)->call, "%s", message);
    return TFIMP_MODEL_ERROR;
  };

  function = function ? function : getHosted(call).opHandler;
  if (!function)
    return fail(call,
                "the custom op %s has no function: call tfimp.register_op in "
                "Python, or tfimp_set_op_handler in C",
                op.op);
  if (!describeTensors(op, operands, results))
    return false;
  tfimp_status status = function(&op);
  if (call->error.getStatus() != TFIMP_OK)
    return false;
  if (status != TFIMP_OK)
    return fail(call, "the op's function returned the status %d", status);
  for (int32_t i = 0; i < op.output_count; ++i)
    if (isKept(op.outputs[i]) &&
        !workspace->copies[workspace->firstOutput + i].getView().data)
      return fail(call, "the op's function did not set result %d", i);
  return true;
}

extern "C" bool tfimpRunOpHandler(Call *call,
                                  const RunOpHandlerOperands &operands,
                                  const RunOpHandlerResults &results) {
  return tfimpRunCustomOp(call, operands, results, nullptr);
}

static const TensorView &getKept(Call *call, const TensorView &index) {
  Workspace &workspace = *getHosted(call).customOps.get<Workspace>(call->error);
  return workspace.copies[workspace.firstOutput + getInteger(index)].getView();
}

extern "C" bool tfimpGetKeptShape(Call *call,
                                  const GetKeptShapeOperands &operands,
                                  const GetKeptShapeResults &results) {
  std::ranges::copy(getShape(getKept(call, operands.index)),
                    getElements<int64_t>(results.shape).begin());
  return true;
}

extern "C" bool tfimpTakeKept(Call *call, const TakeKeptOperands &operands,
                              const TakeKeptResults &results) {
  const TensorView &kept = getKept(call, operands.index);
  if (kept.type != DataType::String) {
    std::copy_n(static_cast<const char *>(kept.data),
                getByteSize(kept, StringForm::Bytes),
                static_cast<char *>(results.value.data));
    return true;
  }
  int64_t *handle = getElements<int64_t>(results.value).data();
  for (tfimp_string text : getElements<const tfimp_string>(kept))
    if (!internString(call, {text.data, text.size}, *handle++))
      return false;
  return true;
}
