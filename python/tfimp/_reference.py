"""Runs a model in TensorFlow, for `verify`. No other module imports TensorFlow."""

import dataclasses
import graphlib
import importlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tfimp._errors import Error
from tfimp._tensors import TensorSpec


@dataclasses.dataclass(frozen=True)
class Tap:
    """A tensor that can be fetched."""

    name: str
    """As `--keep-intermediates` names it."""
    op: str
    reference: str
    """How its own graph or function refers to it."""


def _sort(nodes: Iterable[Any]) -> list[Any]:
    """Returns each node after its inputs, back edges aside."""
    by_name = {node.name: node for node in nodes}
    inputs = {
        name: [text.lstrip("^").partition(":")[0] for text in node.input]
        for name, node in by_name.items()
        if not node.op.endswith("NextIteration")
    }
    order = graphlib.TopologicalSorter(inputs).static_order()
    return [by_name[name] for name in order if name in by_name]


class _Tapper:
    """Makes the calls in a graph return the tensors that are wanted from inside them."""

    def __init__(self, tf: Any, library: Any, wanted: Mapping[str, TensorSpec]) -> None:
        self._tf, self._library, self._wanted = tf, library, wanted
        self._functions = {function.signature.name: function for function in library.function}
        self._scopes = {name[: slash.end()] for name in wanted for slash in re.finditer("/", name)}
        self._graph = tf.Graph()

    def tap(self, nodes: Sequence[Any], results: Iterable[str], prefix: str = "") -> Iterator[Tap]:
        """Yields the tensors that are used, in order. TensorFlow leaves some others undefined."""
        used: dict[str, set[str]] = {}
        for text in [*results, *(text for node in nodes for text in node.input)]:
            used.setdefault(text.partition(":")[0], set()).add(text)
        for node in _sort(nodes):
            if f"{prefix}{node.name}/" in self._scopes:
                yield from self._tap_call(node, prefix)
            for reference in sorted(used.get(node.name, ())):
                name = f"{prefix}{node.name}:{self._find_index(node, reference)}"
                if name in self._wanted:
                    yield Tap(name, node.op, reference)

    def _find_index(self, node: Any, reference: str) -> int:
        """A graph says `node:1`, and a function `node:group:1`."""
        parts = reference.split(":")
        index = int(parts[-1]) if len(parts) > 1 else 0
        if len(parts) < 3:
            return index
        callee = self._functions.get(node.op)
        definition = callee.signature if callee else self._graph.op_def_for_type(node.op)
        for group in definition.output_arg:
            if group.name == parts[1]:
                break
            if group.number_attr:
                index += node.attr[group.number_attr].i
            else:
                types = group.type_list_attr
                index += len(node.attr[types].list.type) if types else 1
        return index

    def _tap_call(self, node: Any, prefix: str) -> Iterator[Tap]:
        is_direct = node.op in self._functions
        if not is_direct and not node.op.endswith("PartitionedCall"):
            return
        # Other nodes may call the function too.
        function = self._library.function.add()
        function.CopyFrom(self._functions[node.op if is_direct else node.attr["f"].func.name])
        name = function.signature.name = f"tapped_{len(self._library.function)}"
        self._functions[name] = function
        if is_direct:
            node.op = name
        else:
            node.attr["f"].func.name = name
        node.attr.pop("_output_shapes", None)

        results = function.signature.output_arg
        for tap in self.tap(function.node_def, function.ret.values(), f"{prefix}{node.name}/"):
            index = len(results)
            dtype = self._tf.as_dtype(self._wanted[tap.name].dtype).as_datatype_enum
            result = results.add(name=f"tap_{index}", type=dtype).name
            function.ret[result] = tap.reference
            if not is_direct:
                node.attr["Tout"].list.type.append(dtype)
            position = index if not prefix else f"{result}:0" if is_direct else f"output:{index}"
            yield Tap(tap.name, tap.op, f"{node.name}:{position}")


class Reference:
    """An entry point for TensorFlow to run, from a folder that `--export-graph` has written."""

    name = "TensorFlow"

    def __init__(self, folder: str, entry: str) -> None:
        try:
            self._tf: Any = importlib.import_module("tensorflow")
        except ImportError:
            raise Error("tfimp.verify needs TensorFlow: pip install tensorflow-cpu") from None
        read = self._tf.compat.v1.MetaGraphDef.FromString
        graphs = (read(path.read_bytes()) for path in Path(folder).glob("*.meta"))
        meta_graph = next(graph for graph in graphs if entry in graph.signature_def)
        self._graph = meta_graph.graph_def
        signature = meta_graph.signature_def[entry]
        self._inputs = {key: port.name for key, port in signature.inputs.items()}
        self.outputs: dict[str, str] = {key: port.name for key, port in signature.outputs.items()}
        """The tensor of each output."""

    def tap(self, wanted: Mapping[str, TensorSpec]) -> list[Tap]:
        """Returns those of `wanted` that can be compared, each after those that it needs."""
        tapper = _Tapper(self._tf, self._graph.library, wanted)
        return list(tapper.tap(self._graph.node, self.outputs.values()))

    def run(self, fetches: Sequence[str], inputs: Mapping[str, Any]) -> list[Any]:
        """Runs the model once, from its stored state."""
        tf = self._tf
        feeds = {tensor: inputs[key] for key, tensor in self._inputs.items()}
        try:
            with tf.Graph().as_default(), tf.compat.v1.Session() as session:
                tf.compat.v1.import_graph_def(self._graph, name="")
                for step in "restore", "fill_tables", "initialize":
                    session.run(f"tfimp/{step}", feeds)
                return list(session.run(list(fetches), feeds))
        except (tf.errors.OpError, TypeError, ValueError) as error:
            raise Error(f"TensorFlow cannot run the model: {error}") from error
