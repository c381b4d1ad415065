"""Runs a TFLite model in LiteRT, for `verify`. No other module imports LiteRT."""

import collections
import importlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tfimp._errors import Error
from tfimp._reference import Tap
from tfimp._tensors import TensorSpec

# The compiler cuts the names of nodes to so many bytes.
_MAX_NAME_SIZE = 400


def is_tflite(path: str) -> bool:
    if not Path(path).is_file():
        return False
    with open(path, "rb") as file:
        return file.read(8)[4:] == b"TFL3"


def _name_node(tensor: bytes) -> str:
    """A node has the name of its first output."""
    name = tensor.lstrip(b"^").removesuffix(b":0")[:_MAX_NAME_SIZE]
    return name.replace(b":", b"_").decode(errors="replace")


class LiteRT:
    """One signature of a file, on LiteRT's reference kernels. A tensor is its index."""

    name = "LiteRT"

    def __init__(self, path: str, signatures: Iterable[str]) -> None:
        """Runs the first of `signatures` that the file has, or else its only one."""
        try:
            self._litert: Any = importlib.import_module("ai_edge_litert.interpreter")
            schema: Any = importlib.import_module("ai_edge_litert.schema_py_generated")
        except ImportError:
            raise Error(
                "tfimp.verify needs LiteRT for a TFLite model: pip install ai-edge-litert"
            ) from None
        self._contents = Path(path).read_bytes()
        model = schema.ModelT.InitFromPackedBuf(self._contents, 0)
        by_key = {(each.signatureKey or b"").decode(): each for each in model.signatureDefs or ()}
        keys = [key for key in signatures if key in by_key] + list(by_key)
        self._key = keys[0] if keys else None
        self._subgraph = by_key[keys[0]].subgraphIndex if keys else 0
        graph = model.subgraphs[self._subgraph]
        names = [tensor.name or b"" for tensor in graph.tensors]

        def list_ports(role: str) -> dict[str, str]:
            if not keys:
                return {names[index].decode(): str(index) for index in getattr(graph, role)}
            ports = getattr(by_key[keys[0]], role) or ()
            return {port.name.decode(): str(port.tensorIndex) for port in ports}

        builtins = {number: name for name, number in vars(schema.BuiltinOperator).items()}
        taps = []
        for op in graph.operators or ():
            code = model.operatorCodes[op.opcodeIndex]
            number = max(code.builtinCode, code.deprecatedBuiltinCode)
            kind = code.customCode.decode() if code.customCode else builtins.get(number, "")
            for position, index in enumerate(() if op.outputs is None else op.outputs):
                taps.append(Tap(f"{_name_node(names[op.outputs[0]])}:{position}", kind, str(index)))
        # The compiler numbers the nodes that would have one name.
        counts = collections.Counter(tap.name for tap in taps)
        self._taps = [tap for tap in taps if counts[tap.name] == 1]
        self._inputs = list_ports("inputs")
        self.outputs: dict[str, str] = {
            **{tap.name: tap.reference for tap in self._taps},
            **{tap.name.removesuffix(":0"): tap.reference for tap in self._taps},
            **list_ports("outputs"),
        }
        """The tensor of each name that an output may have."""

    def tap(self, wanted: Mapping[str, TensorSpec]) -> list[Tap]:
        """Returns those of `wanted` that can be compared, each after those that it needs."""
        return [tap for tap in self._taps if tap.name in wanted]

    def _invoke(self, kernels: Any, inputs: Mapping[str, Any]) -> Any:
        interpreter = self._litert.Interpreter(
            model_content=self._contents,
            experimental_op_resolver_type=kernels,
            experimental_preserve_all_tensors=True,
        )
        types = {
            str(each["index"]): each["dtype"]
            for each in interpreter.get_tensor_details(self._subgraph)
        }
        arrays = {key: np.asarray(inputs[key], types[index]) for key, index in self._inputs.items()}
        if self._key is not None:
            interpreter.get_signature_runner(self._key)(**arrays)
            return interpreter
        for key, array in arrays.items():
            interpreter.resize_tensor_input(int(self._inputs[key]), array.shape)
        interpreter.allocate_tensors()
        for key, array in arrays.items():
            interpreter.set_tensor(int(self._inputs[key]), array)
        interpreter.invoke()
        return interpreter

    def run(self, fetches: Sequence[str], inputs: Mapping[str, Any]) -> list[Any]:
        """Runs the model once, from its stored state."""
        if set(inputs) != set(self._inputs):
            wanted = ", ".join(map(repr, self._inputs))
            raise Error(f"LiteRT can be fed only the model's own inputs, which are {wanted}")
        resolvers = self._litert.OpResolverType
        try:
            try:
                interpreter = self._invoke(resolvers.BUILTIN_REF, inputs)
            except (RuntimeError, ValueError):
                # A few ops have no reference kernel.
                interpreter = self._invoke(resolvers.BUILTIN_WITHOUT_DEFAULT_DELEGATES, inputs)
            return [interpreter.get_tensor(int(index), self._subgraph) for index in fetches]
        except (RuntimeError, ValueError) as error:
            raise Error(f"LiteRT cannot run the model: {error}") from error
