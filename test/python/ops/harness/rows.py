"""The rows of a table, and the pytest cases that they become."""

from __future__ import annotations

import collections
import copy
import functools
import importlib
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import tensorflow as tf

from .operands import DType, Mode, Operand, T, as_operand

# What the importer makes of an output that is a gradient.
GRADIENT_OPS = ["gradient", "watch"]


def _parse_operand(value: Any) -> Operand | list[Operand]:
    is_tensor_list = isinstance(value, tuple) or (
        isinstance(value, list) and any(isinstance(item, Operand) for item in value)
    )
    return [as_operand(item) for item in value] if is_tensor_list else as_operand(value)


def map_operands(function: Callable[[Any], Any], operands: Sequence[Any]) -> list[Any]:
    """Applies `function` to each operand, and to each of a list of them."""
    return [
        [function(x) for x in item] if type(item) is list else function(item) for item in operands
    ]


class Row:
    """A node of the type `op`. Keywords other than these are its attributes.

    over: the types to repeat the row with, each in the place of `T`.
    reference: gives the expected results with TensorFlow's ops, where it cannot run the node.
        It gets the operands, and those of the attributes that it has parameters for.
    gradient: compares the gradients of this order of the first result, for each float operand.
    results: the positions of the results to compare, if not all are defined.
    post: maps the results, ours and the expected ones, to the arrays to compare.
    refused: a pattern for the error with which compiling or running must fail.
    limit: a sentence for docs/supported-ops.md, about what the row shows not to work.
    modes: the modes to run in, if not all: for example "static constant".
    rtol, atol: replace the tolerances of the results' types.
    """

    def __init__(
        self,
        op: str,
        /,
        *operands: Any,
        over: Iterable[DType] = (),
        reference: Callable[..., Any] | None = None,
        gradient: int = 0,
        results: Sequence[int] | None = None,
        post: Callable[..., Any] | None = None,
        refused: str | None = None,
        limit: str | None = None,
        modes: str = " ".join(Mode),
        rtol: float | None = None,
        atol: float | None = None,
        **attributes: Any,
    ) -> None:
        self.ops = op.split() + (GRADIENT_OPS if gradient else [])
        # What its cases are named for.
        self.label = self.ops[0]
        self.operands = [_parse_operand(operand) for operand in operands]
        self.attributes = attributes
        self.over = tuple(over)
        self.reference = reference
        self.gradient = gradient
        self.results = results
        self.post = post
        self.refused = refused
        self.limit = limit
        self.modes = [Mode(mode) for mode in modes.split()]
        self.rtol = rtol
        self.atol = atol

    def with_type(self, dtype: DType) -> Row:
        row = copy.copy(self)
        row.operands = map_operands(
            lambda x: replace(x, dtype=dtype) if x.dtype is T else x, self.operands
        )
        row.attributes = {key: dtype if x is T else x for key, x in self.attributes.items()}
        return row

    @functools.cached_property
    def values(self) -> list[Any]:
        """The operands' arrays. No other row affects them."""
        rng = np.random.default_rng(zlib.crc32(self.ops[0].encode()))
        return map_operands(lambda operand: operand.values(rng), self.operands)


class Graph(Row):
    """The graph that `build` makes of the operands, which tests the ops named in `ops`.

    `build` gets the attributes as keywords. With `v1`, control flow is built of Switch and Merge.
    """

    def __init__(
        self,
        ops: str,
        build: Callable[..., Any],
        /,
        *operands: Any,
        v1: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(ops, *operands, **options)
        self.build = build
        self.v1 = v1


def tensorflow_attributes(row: Row) -> dict[str, Any]:
    return tf.nest.map_structure(lambda x: x.tf if isinstance(x, DType) else x, row.attributes)


@dataclass(frozen=True)
class Case:
    row: Row
    mode: Mode
    # The row's name in its table, and the scope of its nodes.
    name: str


def _cases(rows: Iterable[Row]) -> Iterator[Case]:
    counts: collections.Counter[str] = collections.Counter()
    for row in rows:
        op = row.label
        name = f"{op}.{counts[op]}"
        counts[op] += 1
        variants = [(row.with_type(dtype), f"{name}-{dtype.name}") for dtype in row.over]
        for variant, variant_name in variants or [(row, name)]:
            for mode in row.modes:
                yield Case(variant, mode, variant_name)


def table(*rows: Row | Iterable[Row]) -> Callable[..., None]:
    """Returns a test with a case for each row and mode. An argument may also be many rows."""
    cases = list(
        _cases(row for item in rows for row in ([item] if isinstance(item, Row) else item))
    )

    @pytest.mark.parametrize("case", cases, ids=lambda case: f"{case.name}-{case.mode}")
    def test(case: Case, runner: Any) -> None:
        runner.check(case)

    test.rows = list(dict.fromkeys(case.row for case in cases))
    return test


def all_rows() -> list[Row]:
    """The rows of all the tables, with one for each type that a row is repeated over."""
    return [
        row
        for path in sorted(Path(__file__).parents[1].glob("test_*.py"))
        for name, test in vars(importlib.import_module(path.stem)).items()
        if name.startswith("test")
        for row in getattr(test, "rows", ())
    ]
