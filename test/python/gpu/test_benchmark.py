"""The GPU benchmark, with tiny models on the emulator."""

import os
import re
import subprocess
import sys
from pathlib import Path

import driver_calls
import gpu
import numpy as np
import pytest
import tfimp
from architectures import WORKLOADS

TOOLS = Path(tfimp.__file__).parents[2] / "bin"


@pytest.mark.parametrize("workload", WORKLOADS)
def test_all_arithmetic_is_in_gpu_kernels(workload, tmp_path):
    gpu.export(gpu.Case(workload, batch=2, precision="f32", small=True), tmp_path / "model.pb")
    stage = subprocess.check_output(
        [TOOLS / "tfimp-translate", "--import-graphdef", tmp_path / "model.pb"]
    )
    done = subprocess.run(
        [TOOLS / "tfimp-opt", "--tfimp-to-linalg"]
        + ["--tfimp-linalg-to-llvm=target=cuda report-host-nodes"],
        input=stage,
        capture_output=True,
        check=True,
    )
    assert b"runs on the host" not in done.stderr
    host_code, kernels = done.stdout.decode().split("gpu.module")
    assert "nvvm.kernel" in kernels and "@tfimpLaunch" in host_code
    assert not re.search(r"\bf32\b", re.sub(r"llvm.mlir.global .*", "", host_code))


def test_calls_of_the_driver_meet_their_goals():
    rows = driver_calls.count_driver_calls()
    assert [row for row in rows if row[3] is not None and row[2] > row[3]] == []
    assert ("BERT, warm call", "graph launches", 1, 1) in rows


def test_packed_folder_checks_its_models(tmp_path, monkeypatch):
    arguments = ["pack", tmp_path, "--small", "--batch=2", "--target=cuda-emulated"]
    monkeypatch.setattr(sys, "argv", ["gpu.py", *map(str, arguments)])
    gpu.main()

    def run():
        command = [sys.executable, tmp_path / "gpu.py", "run", "--calls=1", "--rounds=1"]
        bare = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return subprocess.run(command, capture_output=True, text=True, env=bare, check=False)

    done, cases = run(), sum(len(each.precisions) for each in WORKLOADS.values())
    assert (done.returncode, done.stdout.count("| ok |")) == (0, cases), done

    np.save(tmp_path / "matmul-2.npy", 1.1 * np.load(tmp_path / "matmul-2.npy"))
    done = run()
    assert done.returncode == 1
    assert re.findall(r"\| (\S+) .*WRONG", done.stdout) == ["matmul", "matmul"]
