"""Counts what calls of small models ask of the CUDA driver, which here is the emulator's.

The counts do not depend on the size of a model. `gpu_counts.py` prints them.
"""

import importlib
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import gpu
import numpy as np
import tfimp
from architectures import Array
from emulated_device import DeviceArray, Emulator

# The case, what is counted, the count, and the most that it should be.
Row = tuple[str, str, int, int | None]

# A step takes turns between two buffers of each variable, and so between two graphs.
WARM_UP_CALLS = 5
TABLE_ROWS, WIDTH, BATCH = 100_000, 32, 64
# What tells the host of a failed check.
RECORD_BYTES = 32


def count_calls(
    model: tfimp.Model, inputs: dict[str, Array]
) -> tuple[Counter[str], Counter[str], list[Array]]:
    """Runs on a stream, with tensors on the device.

    Returns the counts of the first call and of a warm one, and the output of every call.
    """
    emulator = Emulator(model).open()
    given = {name: DeviceArray(emulator, value, value.dtype) for name, value in inputs.items()}
    ((name, spec),) = model.outputs.items()
    output = DeviceArray(emulator, np.zeros([int(size or 0) for size in spec.shape]))
    counts, outputs = [], []
    for _ in range(WARM_UP_CALLS + 1):
        with emulator.count() as added:
            model.run(given, out={name: output}, stream=emulator.stream)
        counts.append(added)
        outputs.append(output.read())
    model.wait()
    return counts[0], counts[-1], outputs


def count_bert() -> list[Row]:
    case = gpu.Case("bert-base", batch=2, precision="f32", small=True)
    with tempfile.TemporaryDirectory() as scratch:
        graph = Path(scratch, "model.pb")
        expected = gpu.export(case, graph)[0]
        model = tfimp.compile(graph, target="cuda-emulated")
    first, warm, outputs = count_calls(model, {"x": case.make_input()})
    np.testing.assert_allclose(gpu.sample(outputs[-1]), expected, atol=1e-4)
    cold, name = "BERT, first call", "BERT, warm call"
    return [
        (cold, "uploads", first["upload"], None),
        (cold, "allocations: constants, arena, workspace and checks", first["allocate"], 4),
        (cold, "waits", first["synchronizeStream"], 1),
        (name, "graph launches", warm["launchGraph"], 1),
        (name, "other launches", warm["launchKernel"], 0),
        (name, "other copies", warm["upload"] + warm["download"] + warm["copy"], 0),
        (name, "waits", warm["synchronizeStream"], 0),
    ]


def count_step(tf: Any, step: Any, inputs: dict[str, Array]) -> Counter[str]:
    """Returns the counts of a warm step, having checked every loss against TensorFlow's."""
    specs = [tf.TensorSpec(x.shape, x.dtype, name) for name, x in inputs.items()]
    model = tfimp.compile(tf.function(step, input_signature=specs), target="cuda-emulated")
    _, warm, losses = count_calls(model, inputs)
    np.testing.assert_allclose(losses, [step(*inputs.values()) for _ in losses], rtol=1e-4)
    return warm


def count_training() -> list[Row]:
    tf, random = importlib.import_module("tensorflow"), np.random.default_rng(0)
    weights = tf.Variable(random.normal(size=(WIDTH, WIDTH)).astype(np.float32), name="weights")
    table = tf.Variable(random.normal(size=(TABLE_ROWS, WIDTH)).astype(np.float32), name="table")

    def train_layer(x: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(tf.matmul(x, weights)))
        weights.assign_sub(tape.gradient(loss, weights))
        return loss

    def train_table(ids: Any) -> Any:
        rows = tf.gather(table, ids)
        table.scatter_sub(tf.IndexedSlices(0.1 * rows, ids))
        return tf.reduce_mean(tf.square(rows))

    x = random.normal(size=(BATCH, WIDTH)).astype(np.float32)
    dense = count_step(tf, train_layer, {"x": x})
    sparse = count_step(tf, train_table, {"ids": random.integers(TABLE_ROWS, size=BATCH)})
    step, scatter = "training step", f"step on {BATCH} rows of {TABLE_ROWS:,}"
    # The rows, their positions twice, and a record for each wait.
    row_bytes = BATCH * (4 * WIDTH + 2 * 8) + 3 * RECORD_BYTES
    return [
        (step, "graph launches", dense["launchGraph"], 1),
        (step, "waits", dense["synchronizeStream"], 0),
        (step, "bytes to and from the host", dense["uploadedBytes"] + dense["downloadedBytes"], 0),
        (step, "bytes copied on the device", dense["copiedBytes"], 0),
        (scatter, "bytes to the device", sparse["uploadedBytes"], row_bytes),
        (scatter, "bytes from the device", sparse["downloadedBytes"], row_bytes),
        (scatter, "bytes copied on the device", sparse["copiedBytes"], row_bytes),
        (scatter, "threads", sparse["threads"], TABLE_ROWS),
        (scatter, "waits", sparse["synchronizeStream"], None),
    ]


def count_driver_calls() -> list[Row]:
    return count_bert() + count_training()
