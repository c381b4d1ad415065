"""Custom ops that Python functions compute."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tfimp import _capi, _instance
from tfimp._errors import InputError
from tfimp._native import read_tensor
from tfimp._tensors import Array, Source, TensorSpec, get_dtype_name

OpFunction = Callable[[list[Array], dict[str, Any]], Any]
GradientFunction = Callable[[list[Array], list[Array], list[Array], dict[str, Any]], Any]

# An op's gradient reaches the handler as an op of this name.
_GRADIENT_SUFFIX = ":gradient"


@dataclasses.dataclass(frozen=True)
class _Op:
    function: OpFunction
    signature: str
    gradient: GradientFunction | None


_ops: dict[str, _Op] = {}


def register_op(
    name: str,
    function: OpFunction,
    signature: str = "T[...], * -> T[...]",
    *,
    gradient: GradientFunction | None = None,
) -> None:
    """Supplies the op `name`, built-in or not, to the models that are compiled from now on.

    Args:
        function: Takes a list of the node's inputs and a dictionary of its attributes. Returns
            an array, or a tuple or a list of them if the op has another number of results.
        signature: The types and shapes. By default there is one result, like the first input.
        gradient: Takes lists of the inputs, of the results and of the gradients for the results,
            and then the attributes. Returns the gradients for the inputs that are floats.
    """
    if not callable(function) or not (gradient is None or callable(gradient)):
        raise TypeError(f"the function and the gradient of op '{name}' must be callable")
    _ops[name] = _Op(function, signature, gradient)


def deregister_op(name: str) -> None:
    """Undoes `register_op`. A model that was compiled with the op can no longer run it."""
    if _ops.pop(name, None) is None:
        raise InputError(f"no op '{name}' is registered")


def _quote(text: str) -> str:
    return '"' + "".join(f"\\{byte:02X}" for byte in text.encode()) + '"'


def declare_ops() -> str:
    """Returns a file of custom ops that declares the registered ones."""
    return "".join(
        f"tfimp.Declare {_quote(name)} : {_quote(op.signature)}"
        + (f" {{gradient = {_quote(name + _GRADIENT_SUFFIX)}}}" if op.gradient else "")
        + f" loc({_quote(f'register_op({name!r})')}:0:0)\n"
        for name, op in list(_ops.items())
    )


def _read_attribute(tensor: _capi.Tensor) -> Any:
    value = read_tensor(tensor)
    if value.ndim > 1:
        return value
    items = [_capi.decode(x) if isinstance(x, bytes) else x for x in value.reshape(-1).tolist()]
    return items if value.ndim else items[0]


def _compute(call: _capi.OpCall, inputs: list[Array], attributes: Mapping[str, Any]) -> Any:
    full_name = _capi.decode(call.op)
    name = full_name.removesuffix(_GRADIENT_SUFFIX)
    op = _ops.get(name)
    if op and name == full_name:
        return op.function(inputs, dict(attributes))
    if not op or not op.gradient:
        raise LookupError(f"the model needs '{full_name}' from tfimp.register_op")
    attributes = dict(attributes)
    first = attributes.pop("_input_count")
    second = (first + len(inputs)) // 2
    return op.gradient(inputs[:first], inputs[first:second], inputs[second:], attributes)


def _run(call: _capi.OpCall) -> int:
    inputs = [read_tensor(tensor) for tensor in call.inputs[: call.input_count]]
    attributes = {
        _capi.decode(call.attribute_names[index]): _read_attribute(call.attributes[index])
        for index in range(call.attribute_count)
    }
    returned = _compute(call, inputs, attributes)
    results: Sequence[Any] = [] if returned is None else [returned]
    if isinstance(returned, tuple) or (isinstance(returned, list) and call.output_count != 1):
        results = returned
    if len(results) != call.output_count:
        raise ValueError(f"expected {call.output_count} results, but got {len(results)}")
    for index, result in enumerate(results):
        spec = TensorSpec(str(index), get_dtype_name(call.outputs[index]), ())
        source = Source("result", spec, result)
        if status := call.set_output(call, index, source.tensor):
            return int(status)
    return 0


def _handle(pointer: Any) -> int:
    call = pointer.contents
    try:
        return _run(call)
    except BaseException as error:
        _instance.failure.cause = error
        message = f"{type(error).__name__}: {error}"
        return int(call.fail(call, message.encode(errors="backslashreplace")))


# Runs the registered ops for every instance.
handler = _capi.OpFunction(_handle)
