"""The back end's passes, left out, repeated or moved, either refuse or give the right result."""

import functools
import random
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tfimp

TOOLS = Path(tfimp.__file__).parents[2] / "bin"
TARGETS = ["cpu", "cuda-emulated"]


def split_pipeline(text):
    """Returns the passes at the top level of a pipeline."""
    passes, depth = [""], 0
    for character in text:
        depth += (character in "({") - (character in ")}")
        if character == "," and depth == 0:
            passes.append("")
        else:
            passes[-1] += character
    return [each.strip() for each in passes]


@functools.cache
def list_passes(target):
    command = [TOOLS / "tfimp-opt", "--dump-pass-pipeline"]
    command += [f"--tfimp-linalg-to-llvm=target={target}"]
    dump = subprocess.run(command, input="", capture_output=True, text=True, check=False).stderr
    return split_pipeline(re.search(r"^builtin\.module\((.*)\)$", dump, re.M | re.S)[1])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The linalg stage of a model with stages, packed weights, a scan and a loop; a sample."""
    rng = np.random.default_rng(0)
    image, filters, weights = (
        rng.uniform(-1, 1, shape).astype(np.float32)
        for shape in [(1, 47, 51, 32), (3, 3, 32, 32), (32, 20)]
    )

    @tf.function(input_signature=[tf.TensorSpec([None, 47, 51, 32])], autograph=False)
    def compute(x):
        rows = tf.reduce_mean(tf.nn.relu(tf.nn.conv2d(x, filters, 1, "SAME")), [0, 1])
        scores = tf.nn.softmax(tf.concat([rows @ weights, rows], 1) / 8)
        sums = tf.cumsum(scores, 1)
        return tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, tf.tanh(y)), (0, sums))[1]

    folder = tmp_path_factory.mktemp("model")
    (folder / "graph.pb").write_bytes(
        compute.get_concrete_function().graph.as_graph_def().SerializeToString()
    )
    command = [TOOLS / "tfimp-compile", "graph.pb", "--output=Identity", "--emit=linalg"]
    subprocess.run([*command, "-o", "linalg.mlirbc"], cwd=folder, check=True)
    return folder / "linalg.mlirbc", image, compute(image).numpy()


def check(passes, model, folder):
    """Returns whether the passes give a library, whose result must then be right."""
    source, image, expected = model
    pipeline = f"--pass-pipeline=builtin.module({','.join(passes)})"
    for command in [
        [TOOLS / "tfimp-opt", source, pipeline, "--emit-bytecode", "-o", "llvm.mlirbc"],
        [TOOLS / "tfimp-translate", "--mlir-to-shared-library", "llvm.mlirbc", "-o", "model.so"],
    ]:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            assert done.returncode == 1 and "error" in done.stderr, (pipeline, done.stderr)
            return False
    np.save(folder / "x.npy", image)
    command = [TOOLS / "tfimp-run", "model.so", "--input=x=x.npy", "--output=Identity=y.npy"]
    assert subprocess.run(command, cwd=folder, check=False).returncode == 0, pipeline
    np.testing.assert_allclose(np.load(folder / "y.npy"), expected, atol=1e-5, err_msg=pipeline)
    return True


def mutate(passes, rng):
    passes = list(passes)
    ours = [index for index, each in enumerate(passes) if "tfimp-" in each]
    source = rng.choice(ours)
    match rng.choice(["drop", "repeat", "move", "borrow"]):
        case "drop":
            del passes[source]
        case "repeat":
            passes.insert(rng.choice(ours), passes[source])
        case "move":
            passes.insert(rng.choice(ours), passes.pop(source))
        case "borrow":
            others = [each for target in TARGETS for each in list_passes(target)]
            passes.insert(source, rng.choice([each for each in others if each not in passes]))
    return passes


@pytest.mark.parametrize("target", TARGETS)
def test_the_usual_order(target, model, tmp_path):
    assert check(list_passes(target), model, tmp_path)


@pytest.mark.parametrize(
    "seed", [*range(12), *(pytest.param(n, marks=pytest.mark.slow) for n in range(12, 200))]
)
@pytest.mark.parametrize("target", TARGETS)
def test_another_order(target, seed, model, tmp_path):
    check(mutate(list_passes(target), random.Random(seed)), model, tmp_path)
