import os
import sys
from pathlib import Path

import carried
import pytest

# TensorFlow reads these when it is imported. Its own kernels define the ops, and not oneDNN's.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"


def pytest_addoption(parser):
    parser.addoption("--target", default="cpu", help="what the tables of ops are compiled for")
    parser.addoption("--platform", help="or another platform, of test/python/platforms")
    parser.addoption("--sanitize", action="store_true", help="run them under ASan and UBSan")
    parser.addoption("--carry", type=Path, help="a folder that takes models to a GPU machine")


def pytest_configure(config):
    if config.option.carry:
        carried.prepare(config.option.carry.resolve())


# The user's cache is left alone. A test of the cache names a folder of its own.
os.environ["TFIMP_CACHE_DIR"] = ""


@pytest.fixture(autouse=True, scope="module")
def forget_the_global_seed():
    """It would otherwise seed the random ops of whichever file runs next."""
    yield
    if tf := sys.modules.get("tensorflow"):
        tf.random.set_seed(None)
