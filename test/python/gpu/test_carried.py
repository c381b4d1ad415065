"""The trip that takes the tests' models to a GPU machine, made here with the emulator."""

import subprocess
import sys

import carried
import numpy as np
import pytest
import tfimp
from test_emulator import PAIRS


def test_results_and_errors_come_back(tmp_path, monkeypatch):
    monkeypatch.setattr(carried, "folder", None)
    carried.prepare(tmp_path)
    source = tmp_path / "pairs.mlir"
    source.write_text(PAIRS)
    x = np.arange(1001, dtype=np.float32)

    def run(name, *inputs):
        def write_library(path):
            tfimp.compile(source, target="cuda-emulated", path=path).close()

        return carried.run(name, [{"input0": each} for each in inputs], write_library)

    for name, *inputs in ("right", x, 2 * x), ("short", x[:5]), ("lost", x):
        with pytest.raises(carried.Packed):
            run(name, *inputs)
    (tmp_path / "lost.in").write_bytes(b"")
    subprocess.run([sys.executable, tmp_path / "carried.py"], check=True)

    (first, second), types = run("right")
    np.testing.assert_array_equal(first["output0"], -np.tile(x, 2))
    np.testing.assert_array_equal(second["output0"], -2 * np.tile(x, 2))
    assert types == {"output0": "float32"}
    with pytest.raises(tfimp.Error, match="1001"):
        run("short")
    with pytest.raises(tfimp.Error, match="died of signal or status 1"):
        run("lost")
