"""The emulator notices mistakes in the use of `wgmma`, and in the graphs of Hopper."""

import re
import subprocess

import numpy as np
import pytest
import tfimp
from emulated_device import Emulator
from test_emulator import TOOLS, fails

PRODUCT = """
func.func @main(%a: tensor<64x512xf16>, %b: tensor<512x64xf16>) -> tensor<64x64xf32> {
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %c = linalg.matmul ins(%a, %b : tensor<64x512xf16>, tensor<512x64xf16>)
      outs(%zeros : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %c : tensor<64x64xf32>
}"""
TILE = "hopper = <tile_m = 64, tile_n = 64, splits = 2, buffers = 3>"
A, B = (np.random.default_rng(0).integers(-9, 9, shape) for shape in ((64, 512), (512, 64)))
FEEDS = {"input0": np.float16(A), "input1": np.float16(B)}


@pytest.fixture(autouse=True)
def on_hopper(monkeypatch):
    monkeypatch.setenv("TFIMP_EMULATED_GPU", "sm_90")


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Compiles the product, after one replacement in its LLVM stage."""

    def lower(text, pipeline):
        command = [TOOLS / "tfimp-opt", "--mlir-print-debuginfo=false", pipeline]
        return subprocess.check_output(command, input=text, text=True)

    schedules = lower(PRODUCT, "--tfimp-linalg-to-schedules=target=cuda-emulated")
    schedules = re.sub(r"(?<=tensor_cores = true)(, hopper = <.*?>)?", f", {TILE}", schedules)
    stage = lower(schedules, "--tfimp-schedules-to-llvm=gpu")

    def build_changed(pattern="module", replacement="module"):
        changed, changes = re.subn(pattern, replacement, stage)
        assert changes > 0
        path = tmp_path_factory.mktemp("hopper") / "model.mlir"
        path.write_text(changed)
        return tfimp.compile(path)

    return build_changed


@pytest.mark.parametrize("device, edges", [("sm_90", 1), ("sm_80", 0)])
def test_only_hopper_launches_a_kernel_early(build, device, edges, monkeypatch):
    monkeypatch.setenv("TFIMP_EMULATED_GPU", device)
    model = build()
    with Emulator(model).count() as calls:
        for _ in range(3):
            np.testing.assert_array_equal(model.run(FEEDS)["output0"], A @ B)
    assert calls["addEdges"] == edges


def test_missing_proxy_fence(build):
    with fails(r"multiplies byte \d+ of shared memory, .* with no proxy fence since"):
        build(r"nvvm.fence.proxy .*", "").run(FEEDS)


def test_copy_over_a_running_product(build):
    with fails(r"byte \d+ of shared memory.* thread \d+ has"):
        build(r"(?<=nvvm.wgmma.wait.group.sync.aligned )0", "1").run(FEEDS)


def test_other_assembly_is_refused(build):
    with pytest.raises(tfimp.CompileError, match="models no assembly but wgmma"):
        build("wgmma.mma_async", "wgmma.mma_async.sp")
