"""Assembles the kernels of the benchmark's models, and holds them to its goals."""

import re
import subprocess
import sys

import architectures
import gpu_counts
import pytest
import tensorflow as tf
from kernel_graph import PTXAS, assemble, compile_to_ptx
from machine_code import NVDISASM, list_kernels, run, write_schedules

pytestmark = pytest.mark.skipif(not PTXAS, reason="needs the CUDA toolkit")
needs_nvdisasm = pytest.mark.skipif(not NVDISASM, reason="needs nvdisasm")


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
    flags = ["--target=cuda", *["--allow-tf32"] * (precision == "tf32")]
    files = compile_to_ptx(tmp_path / "model.pb", *flags)
    assert ("mma.sync" in files["sm_80"].read_text()) == (precision == "tf32")
    for architecture, ptx in files.items():
        assemble(ptx, architecture, "--warn-on-spills", "--warn-on-local-memory-usage")


@needs_nvdisasm
@pytest.mark.parametrize("precision, dtype", [("f16", tf.float16), ("tf32", tf.float32)])
def test_main_loops_are_short(precision, dtype, tmp_path):
    model = gpu_counts.export(tmp_path / "model.pb", tf.matmul, *[(dtype, (4096, 4096))] * 2)
    function = gpu_counts.find_product(model, precision)
    loop = function.main_loop
    assert (loop.products, loop.opcodes["LDGSTS"], loop.opcodes["BAR"]) == (64, 8, 1)
    assert len(loop.instructions) <= gpu_counts.LOOP_GOALS[precision]
    assert loop.lead > 0
    assert function.spilled_bytes == 0


@pytest.mark.parametrize("flag", ["--precision=f16", "--allow-tf32"])
@pytest.mark.parametrize("batch", [32, None])
def test_kernels_for_hopper(flag, batch, tmp_path):
    b = gpu_counts.make_builder()
    layers = b.conv(3, 64, 128, 2), b.layers.relu, b.conv(1, 128, 768), b.layers.gelu
    images = (tf.float32, (batch, 56, 56, 64))
    model = gpu_counts.export(tmp_path / "model.pb", architectures.chain(*layers), images)
    ptx = compile_to_ptx(model, "--target=cuda", flag)["sm_90a"]
    text = ptx.read_text()
    assert "wgmma.mma_async" in text
    # Nothing may be read before the kernel that writes it has ended.
    for kernel in text.split(".entry")[1:]:
        assert (
            re.search(r"griddepcontrol\.wait|(ld|st|shared)\.global", kernel)[0]
            == "griddepcontrol.wait"
        )
    assert "ld.global.nc" not in text
    report = run(PTXAS, ptx, "-arch=sm_90a", "-v", "-o", ptx.with_suffix(".cubin"))
    assert "serialized" not in report
    assert set(re.findall(r"(\d+) bytes spill stores", report)) == {"0"}


@pytest.mark.parametrize("name", ["resnet50", "mobilenetv2", "bert-base"])
def test_no_multiprocessor_is_idle(name, tmp_path):
    export(name, 1, tmp_path / "model.pb")
    kernels = list_kernels(write_schedules(tmp_path / "model.pb", "--allow-tf32"))
    assert sum(kernel.has_enough_work for kernel in kernels) > 3
    assert [kernel for kernel in kernels if kernel.leaves_idle] == []


@needs_nvdisasm
@pytest.mark.slow
def test_the_benchmark_meets_its_goals():
    subprocess.run([sys.executable, gpu_counts.__file__, "--batch=1"], check=True)


def test_many_parameters(tmp_path):
    with tf.Graph().as_default() as graph:
        inputs = [tf.compat.v1.placeholder(tf.float32, [None] * 4) for _ in range(64)]
        tf.add_n([x[:, i : i + 8, 1:9, :16] for i, x in enumerate(inputs)])
    (tmp_path / "model.pb").write_bytes(graph.as_graph_def().SerializeToString())
    for architecture, ptx in compile_to_ptx(tmp_path / "model.pb", "--target=cuda").items():
        assemble(ptx, architecture, "-O0")
