"""Libraries and pickles that earlier releases wrote.

Each folder's `net.so` is its `net.mlir`, compiled by that release for x86-64. The model adds its
input to four variables and returns them. `net.pickle` is that model after a step of 1.
"""

import lzma
import pickle
import platform
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tfimp

RELEASE = Path(__file__).parents[1] / "Inputs" / "969a4c9"
RUNNER = Path(tfimp.__file__).parents[2] / "bin/tfimp-run"
AFTER_ONE_STEP = [2, 11, 101, 1001, 2]

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the code is for x86-64")


def read(name):
    return lzma.decompress((RELEASE / f"{name}.xz").read_bytes())


@pytest.fixture
def library(tmp_path):
    path = tmp_path / "net.so"
    path.write_bytes(read("net.so"))
    return path


def test_library(library, tmp_path):
    old, new = tfimp.load(library), tfimp.compile(RELEASE / "net.mlir")
    assert old(1.0).tolist() == AFTER_ONE_STEP
    old.save_variables(tmp_path / "saved")
    new.restore_variables(tmp_path / "saved")
    assert new(0.0).tolist() == AFTER_ONE_STEP
    new.share_variables(old)
    new(1.0)
    assert old(0.0).tolist() == [3, 12, 102, 1002, 2]


def test_library_in_the_runner(library, tmp_path):
    np.save(tmp_path / "x.npy", np.float32(1))
    command = [RUNNER, library, "--input=x=x.npy", "--output=y=y.npy", "--profile"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert np.load(tmp_path / "y.npy").tolist() == AFTER_ONE_STEP


def test_pickle():
    model = pickle.loads(read("net.pickle"))
    assert pickle.loads(pickle.dumps(model))(0.0).tolist() == AFTER_ONE_STEP
    model.reset_variables()
    assert model(1.0).tolist() == AFTER_ONE_STEP


def test_library_shares_the_variables_of_a_new_one(library):
    """Either may be the last to hold them, and so have to free them."""
    for survivor in 0, 1:
        models = [tfimp.load(library), tfimp.compile(RELEASE / "net.mlir")]
        assert models[1](1.0).tolist() == AFTER_ONE_STEP
        models[0].share_variables(models[1])
        models[0](1.0)
        models[1](1.0)
        models[1 - survivor].close()
        assert models[survivor](1.0).tolist() == [5, 14, 104, 1004, 2]
        models[survivor].close()
