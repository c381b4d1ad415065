"""Times one op of each kind of algorithm beside TensorFlow, and an empty call beside LiteRT.

    PYTHONPATH=build/python python benchmarks/single_ops.py [KIND...]

The engines take turns in this process, on one thread. A figure is the least CPU time of a call.
"""

import argparse
import os
import statistics
import time
import timeit
from collections.abc import Callable, Sequence
from typing import Any

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import tensorflow as tf
import tfimp
from contest import print_table
from numpy.typing import NDArray

TURNS = 7
rng = np.random.default_rng(0)


def reals(*shape: int, dtype: str = "float32") -> NDArray[Any]:
    return rng.uniform(-1, 1, shape).astype(dtype)


def complexes(*shape: int) -> NDArray[Any]:
    return reals(*shape) + 1j * reals(*shape)


def matrices(size: int) -> NDArray[Any]:
    return reals(size, size) + size * np.eye(size, dtype="float32")


def texts(count: int) -> NDArray[Any]:
    return np.array([b"%.5f" % number for number in reals(count)], object)


# Each kind is a function and its inputs.
KINDS: dict[str, Callable[[], tuple[Any, ...]]] = {
    "sin": lambda: (tf.sin, reals(10**6)),
    "acos": lambda: (tf.acos, reals(10**6)),
    "sinh": lambda: (tf.sinh, reals(10**6)),
    "log1p, f64": lambda: (tf.math.log1p, reals(10**6, dtype="float64")),
    "complex quotient": lambda: (tf.divide, complexes(10**6), complexes(10**6) + 2),
    "complex product": lambda: (tf.matmul, complexes(300, 300), complexes(300, 300)),
    "FFT, 2-D": lambda: (tf.signal.fft2d, complexes(600, 1000)),
    "real FFT": lambda: (tf.signal.rfft, reals(2000, 1024)),
    "FFT, prime length": lambda: (tf.signal.fft, complexes(100_003)),
    "sort": lambda: (tf.sort, reals(30, 10_000)),
    "top 50": lambda: (lambda x: tf.math.top_k(x, 50).values, reals(40, 100_000)),
    "percentile": lambda: (lambda x: tf.raw_ops.NthElement(input=x, n=900_000), reals(10**6)),
    "unique": lambda: (lambda x: tf.unique(x).idx, rng.integers(2**40, size=10**6)),
    "segment sum": lambda: (
        lambda x, ids: tf.math.unsorted_segment_sum(x, ids, 500),
        reals(50_000, 100),
        rng.integers(500, size=50_000),
    ),
    "solve": lambda: (tf.linalg.solve, matrices(600), reals(600, 100)),
    "singular values": lambda: (lambda x: tf.linalg.svd(x, compute_uv=False), reals(300, 200)),
    "resize": lambda: (lambda x: tf.image.resize(x, [384, 384]), reals(1, 720, 1280, 3)),
    "parse numbers": lambda: (tf.strings.to_number, texts(50_000)),
    "join strings": lambda: (lambda x, y: x + y, texts(50_000), texts(50_000)),
}


def build(function: Any, inputs: Sequence[NDArray[Any]]) -> tuple[Any, tfimp.Model]:
    specs = [tf.TensorSpec(x.shape, tf.as_dtype(x.dtype)) for x in inputs]
    traced = tf.function(lambda *xs: function(*xs), autograph=False).get_concrete_function(*specs)
    return traced, tfimp.compile(traced, threads=1)


def time_in_turns(calls: Sequence[Callable[[], Any]], number: int = 1) -> list[float]:
    """Checks that the two calls agree, and returns the seconds of each."""
    ours, theirs = (call() for call in calls)
    if theirs.dtype.kind in "fc":
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4 * np.abs(theirs).max())
    else:
        np.testing.assert_array_equal(ours, theirs)
    turns = [
        [timeit.timeit(call, timer=time.process_time, number=number) for call in calls]
        for _ in range(TURNS)
    ]
    return list(np.min(turns, 0) / number)


def measure_kind(kind: str) -> list[float]:
    function, *inputs = KINDS[kind]()
    traced, model = build(function, inputs)
    # TensorFlow's numbers are converted beforehand. Strings come from Python for both.
    given = [x if x.dtype == object else tf.constant(x) for x in inputs]
    return time_in_turns(
        [lambda: model(*inputs), lambda: np.asarray(traced(*map(tf.convert_to_tensor, given)))]
    )


def measure_call() -> list[float]:
    from ai_edge_litert.interpreter import Interpreter

    x = reals(1, 64)
    traced, model = build(tf.nn.relu, [x])
    content = tf.lite.TFLiteConverter.from_concrete_functions([traced]).convert()
    interpreter = Interpreter(model_content=content, num_threads=1)
    interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    result = interpreter.get_output_details()[0]["index"]
    (name,), (output,) = model.inputs, model.outputs

    def run_litert() -> Any:
        interpreter.set_tensor(source, x)
        interpreter.invoke()
        return interpreter.get_tensor(result)

    return time_in_turns([lambda: model.run({name: x})[output], run_litert], number=10_000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS), metavar="KIND")
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    times = {kind: measure_kind(kind) for kind in parser.parse_args().kinds}
    rows = [[k, f"{a * 1e3:.2f}", f"{b * 1e3:.2f}", f"{a / b:.2f}"] for k, (a, b) in times.items()]
    mean = statistics.geometric_mean(a / b for a, b in times.values())
    rows.append(["geometric mean", "", "", f"{mean:.2f}"])
    print_table("Milliseconds on 1 thread", ["op", "TFImport", "TensorFlow", "ratio"], rows)
    ours, theirs = measure_call()
    print(f"\nA call from Python takes {ours * 1e6:.1f} µs, and LiteRT's {theirs * 1e6:.1f} µs")


if __name__ == "__main__":
    main()
