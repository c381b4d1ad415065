"""Tables of single TFLite ops, compared with LiteRT's reference kernels.

The rows of a table are compiled into one model. Each runs twice, so that state counts. Integers
must be equal.
"""

import functools
import importlib
import tempfile
from pathlib import Path

import numpy as np
import pytest
import tfimp
from tflite_files import REFERENCE, File, Tensor, const, invoke, open_in_litert
from worker import Crash, Refusal, Unsupported

random = np.random.default_rng(0)
ROWS = []
"""Those of all the tables."""


def data(dtype, *shape, low=None, high=None, **fields):
    """Returns seeded random values: floats from -2 to 2, or all the integers of a narrow type."""
    if dtype == "bool":
        values = random.random(shape) < 0.5
    elif dtype.startswith("complex"):
        values = random.normal(size=shape) + 1j * random.normal(size=shape)
    elif dtype.startswith("float"):
        values = random.uniform(-2 if low is None else low, 2 if high is None else high, shape)
    else:
        is_narrow = np.dtype(dtype).itemsize <= 2
        limits = (np.iinfo(dtype).min, np.iinfo(dtype).max) if is_narrow else (-99, 99)
        low, high = limits[0] if low is None else low, limits[1] if high is None else high
        values = random.integers(low, high, shape, endpoint=True)
    return Tensor(dtype, shape, values=np.asarray(values).astype(dtype), **fields)


f32, i32, i64, boolean = (
    functools.partial(data, dtype) for dtype in ("float32", "int32", "int64", "bool")
)
F32, I32, I64, BOOL = map(Tensor, ("float32", "int32", "int64", "bool"))
NARROW = ("int8", "uint8", "int16")


def steps(dtype, reach=4.0, zero=None):
    """Returns a quantised type whose values go about as far as `reach`."""
    scale = reach * random.uniform(0.8, 1.2) / (32767 if dtype == "int16" else 127)
    offset = int(random.integers(-30, 30)) if zero is None else zero
    return Tensor(dtype, scale=scale, zero={"int8": offset, "uint8": offset + 128}.get(dtype, 0))


def quantized(dtype, *shape, reach=4.0, zero=None, **limits):
    like = steps(dtype, reach, zero)
    return data(dtype, *shape, scale=like.scale, zero=like.zero, **limits)


def every(dtype, reach=4.0, zero=None):
    """Returns each value of a quantised type."""
    values = np.arange(np.iinfo(dtype).min, np.iinfo(dtype).max + 1).astype(dtype)
    return steps(dtype, reach, zero).but(shape=values.shape, values=values)


def weights(*shape, axis=None, reach=1.0, dtype="int8"):
    """Returns symmetric constant weights, with a scale for each index of `axis` if there is one."""
    limit = {"int4": 7, "int8": 127, "int16": 32767}[dtype]
    scale = reach / limit * random.uniform(0.5, 1.5, () if axis is None else shape[axis])
    values = random.integers(-limit, limit, shape, endpoint=True)
    values = values.astype("int16" if dtype == "int16" else "int8")
    return Tensor(dtype, shape, scale, 0, axis or 0, values, "constant")


def bias(x, filters, count, dtype=None, limit=None):
    """Returns a constant bias for the product of `x` and `filters`."""
    if x.scale is None:
        return const(f32(count))
    dtype = dtype or ("int64" if x.dtype == "int16" else "int32")
    limit = limit or (2_000_000 if x.dtype == "int16" else 10_000)
    scale = np.float32(x.scale) * np.float32(filters.scale)
    return const(data(dtype, count, low=-limit, high=limit, scale=scale))


def state(like, *shape):
    return like.but(shape=shape, values=None, role="variable")


class Row:
    """One op. An input is a `Tensor`, a literal, or `None`; `outputs` default to the first's type.

    Args:
        options: The name of the table that the other keywords are fields of.
        atol: The error allowed in floats, beside a relative one of 1e-5.
        static: Whether the op needs the first size of its inputs when compiling.
        post: Makes of the results what is compared.
        kernels: Those of LiteRT that give the expected results.
    """

    def __init__(self, op, inputs, outputs=None, options=None, *, atol=1e-5, static=False,
                 post=None, intermediates=(), kernels=REFERENCE, **fields):  # fmt: skip
        self.op, self.options, self.fields, self.kernels = op, options, fields, kernels
        self.atol, self.static, self.post, self.intermediates = atol, static, post, intermediates
        self.inputs = [x if x is None or isinstance(x, Tensor) else const(x) for x in inputs]
        outputs = outputs or self.inputs[0]
        self.outputs = [
            each.but(values=None, shape=(), role="result", fields={})
            for each in (outputs if isinstance(outputs, list) else [outputs])
        ]

    @property
    def feeds(self):
        return [x.values for x in self.inputs if x is not None and x.role == "fed"]

    def add_to(self, graph, any_size=False):
        def add(tensor):
            is_open = any_size and not self.static and tensor.role == "fed"
            return graph.add(tensor, any_size=is_open)

        inputs = [-1 if x is None else add(x) for x in self.inputs]
        outputs = [graph.add(each) for each in self.outputs]
        intermediates = [graph.add(each) for each in self.intermediates] or None
        graph.op(self.op, inputs, outputs, self.options, intermediates=intermediates, **self.fields)
        graph.give(*outputs)

    @functools.cached_property
    def expected(self):
        file = File()
        self.add_to(file.main)
        interpreter = open_in_litert(bytes(file), self.kernels)
        return [invoke(interpreter, self.feeds) for _ in range(2)]

    def check(self, runs):
        for found, expected in zip(runs, self.expected, strict=True):
            if self.post:
                found, expected = self.post(*found), self.post(*expected)
            for ours, theirs in zip(found, expected, strict=True):
                assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
                if theirs.dtype.kind in "fc":
                    np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=self.atol)
                else:
                    np.testing.assert_array_equal(ours, theirs)


def run_rows(rows, any_size=False, **options):
    """Returns, for each row, the results of two calls."""
    file = File()
    for row in rows:
        row.add_to(file.main, any_size)
    with tempfile.TemporaryDirectory() as folder:
        model = tfimp.compile(file.write(Path(folder)), **options)
    (entry,) = model.entries.values()
    feeds = dict(zip(entry.inputs, (x for row in rows for x in row.feeds), strict=True))
    calls = [iter(model.run(feeds).values()) for _ in range(2)]
    return [[[next(call) for _ in row.outputs] for call in calls] for row in rows]


def run_rows_on(platform, rows):
    """Does the same on a platform whose runner has `run_calls`."""
    runner = importlib.import_module(f"{platform.split('-')[0]}_runner")
    if not hasattr(runner, "run_calls"):
        pytest.skip("the platform's runner takes no TFLite files")
    file = File()
    for row in rows:
        row.add_to(file.main)
    feeds = [x for row in rows for x in row.feeds]
    with tempfile.TemporaryDirectory() as folder:
        runs = runner.run_calls(platform, file.write(Path(folder)), [feeds] * 2)
    calls = [iter(run.outputs) for run in runs]
    return [[[next(call) for _ in row.outputs] for call in calls] for row in rows]


def check_rows_on(platform, rows):
    """Returns, for each row, None or the exception that says why it fails."""
    try:
        results = run_rows_on(platform, rows)
    except (Refusal, Crash) as error:
        if len(rows) == 1:
            return [error]
        half = len(rows) // 2
        return check_rows_on(platform, rows[:half]) + check_rows_on(platform, rows[half:])
    outcomes = []
    for row, result in zip(rows, results, strict=True):
        try:
            outcomes.append(row.check(result))
        except AssertionError as error:
            outcomes.append(error)
    return outcomes


def _flatten(items):
    for item in items:
        yield from [item] if isinstance(item, Row) else _flatten(item)


def table(*items):
    """Returns a test of each row, with static shapes and with an unknown first size."""
    rows = list(_flatten(items))
    ROWS.extend(rows)

    @functools.cache
    def run_all(any_size, target):
        try:
            return run_rows(rows, any_size, target=target)
        except tfimp.Error:
            # Each row then runs alone, so that the right ones fail.
            return None

    check_all_on = functools.cache(lambda platform: check_rows_on(platform, rows))
    modes = ["static", pytest.param("any size", marks=pytest.mark.slow)]
    names = [f"{row.op}.{number}-{row.outputs[0].dtype}" for number, row in enumerate(rows)]

    @pytest.mark.parametrize("number", range(len(rows)), ids=names)
    @pytest.mark.parametrize("mode", modes)
    def test(mode, number, pytestconfig):
        any_size, target = mode != "static", pytestconfig.getoption("target")
        if platform := pytestconfig.getoption("platform"):
            error = (
                Unsupported("only static shapes") if any_size else check_all_on(platform)[number]
            )
            if isinstance(error, Unsupported):
                pytest.skip(str(error))
            if error:
                raise error
        elif results := run_all(any_size, target):
            rows[number].check(results[number])
        else:
            rows[number].check(*run_rows([rows[number]], any_size, target=target))

    return test
