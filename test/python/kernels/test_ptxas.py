"""Assembles the kernels of the benchmark's models, which must not spill registers."""

import architectures
import pytest
import tensorflow as tf
from kernel_graph import PTXAS, assemble, compile_to_ptx

pytestmark = pytest.mark.skipif(not PTXAS, reason="needs the CUDA toolkit")


class Builder(architectures.Builder):
    """Matrices and filters are inputs: the kernels are the same, and the file is small."""

    def weights(self, shape, deviation, mean=0):
        if len(shape) in (2, 4):
            return tf.compat.v1.placeholder(tf.float32, shape)
        return super().weights(shape, deviation, mean)


class Layers(architectures.TensorFlowLayers):
    def __init__(self):
        super().__init__()
        self.constant = tf.convert_to_tensor


def export(name, batch, path):
    workload = architectures.WORKLOADS[name]
    with tf.Graph().as_default() as graph:
        builder = Builder(Layers(), small=False)
        sample = workload.make_input(builder.random, 1, False)
        shape = (batch * len(sample), *sample.shape[1:])
        workload.build(builder)(tf.compat.v1.placeholder(sample.dtype, shape))
    path.write_bytes(graph.as_graph_def().SerializeToString())


def case(name, batch, precision, is_slow=False):
    return pytest.param(name, batch, precision, marks=[pytest.mark.slow] * is_slow)


@pytest.mark.parametrize(
    "name, batch, precision",
    [case("matmul", 1, "f32"), case("matmul", 1, "tf32")]
    + [
        case(name, batch, precision, is_slow=precision == "f32")
        for name in ["resnet50", "mobilenetv2", "bert-base"]
        for batch in [1, 32]
        for precision in ["tf32", "f32"]
    ],
)
def test_nothing_spills(name, batch, precision, tmp_path):
    export(name, batch, tmp_path / "model.pb")
    ptx = compile_to_ptx(tmp_path / "model.pb", *["--allow-tf32"] * (precision == "tf32"))
    assert ("mma.sync" in ptx.read_text()) == (precision == "tf32")
    for architecture in ["sm_80", "sm_90"]:
        assemble(ptx, architecture, "--warn-on-spills", "--warn-on-local-memory-usage")


def test_many_parameters(tmp_path):
    with tf.Graph().as_default() as graph:
        inputs = [tf.compat.v1.placeholder(tf.float32, [None] * 4) for _ in range(64)]
        tf.add_n([x[:, i : i + 8, 1:9, :16] for i, x in enumerate(inputs)])
    (tmp_path / "model.pb").write_bytes(graph.as_graph_def().SerializeToString())
    assemble(compile_to_ptx(tmp_path / "model.pb"), "sm_80", "-O0")
