"""Whatever `--tune` finds must give right results, and be what later compiles use."""

import re
import subprocess

import numpy as np
import pytest
import tfimp
from kernel_graph import COMPILER, Graph
from test_staged_kernels import add_layer, add_softmax


@pytest.fixture
def model(tmp_path):
    """Returns the file, its input and its output."""
    graph = Graph(dynamic=False)
    x = graph.input(graph.random(1, 40, 40, 8))
    y, _ = add_layer(graph, x, "Conv2D", 1, 1, outputs=64)
    y, _ = add_layer(graph, y, "DepthwiseConv2dNative", 3, 2)
    y = add_softmax(graph, y)
    path = tmp_path / "graph.pbtxt"
    path.write_text("\n".join(graph.lines))
    return path, x, y


def run(model, *flags, shape="1x40x40x8"):
    path, x, y = model
    command = [COMPILER, path, f"--input={x.name}={shape}", f"--output={y.name}", *flags]
    return subprocess.run(command, capture_output=True, text=True, cwd=path.parent, check=False)


def test_the_result_is_right_and_can_be_made_again(model, tmp_path):
    _, x, y = model
    done = run(model, "-o", "tuned.so", "--name=m", "--tune=2")
    assert re.search(r"tuned: \d+ of [1-9]\d* kernels in [1-9]\d* trials", done.stdout), done.stderr
    result = tfimp.load(tmp_path / "tuned.so")(x.value.astype(np.float32))
    np.testing.assert_allclose(result, y.value, atol=1e-6)
    assert run(model, "-o", "again.so", "--name=m", "--schedules=tuned.schedules").returncode == 0
    assert tfimp.load(tmp_path / "again.so")(x.value.astype("f4")).tobytes() == result.tobytes()


def test_lines_for_other_kernels_are_kept(model, tmp_path):
    np.savez(tmp_path / "samples.npz", **{model[1].name: model[1].value.astype(np.float32)})
    other = "00000000000000ff #kernel.cpu.rows<lanes = 2> // for another model"
    (tmp_path / "kept.txt").write_text(other + "\n")
    done = run(model, "-o", "m.so", "--tune=0.1", "--tune-on=samples.npz", "--schedules=kept.txt")
    assert done.returncode == 0, done.stderr
    assert other in (tmp_path / "kept.txt").read_text().splitlines()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--tune=0"], "positive number of seconds"),
        (["--tune=nan"], "positive number of seconds"),
        (["--tune=1", "--target=cuda"], "times one processor, on this machine"),
        (["--tune=1", "--emit=schedules", "-o", "m.mlir"], "needs a .so or a .o file"),
        (["--tune-on=samples.npz"], "needs --tune"),
        (["--tune=1", "--schedules=graph.pbtxt"], "graph.pbtxt:1:1: expected a kernel's hash"),
    ],
)
def test_refusals(model, flags, message):
    before = model[0].read_text()
    done = run(model, *flags, *([] if "-o" in flags else ["-o", "m.so"]))
    assert done.returncode == 1
    assert message in done.stderr
    assert model[0].read_text() == before


def test_made_up_inputs_that_do_not_fit(model):
    done = run(model, "-o", "m.so", "--tune=1", shape="?x?x?x?")
    assert done.returncode == 1
    assert "made up, for want of --tune-on" in done.stderr
