"""Compiles WebAssembly modules, and runs JavaScript beside them."""

import subprocess
from pathlib import Path

import pytest
import tfimp
from wasm32_runner import NODE

ROOT = Path(__file__).parents[3]
COMPILER = Path(tfimp.__file__).parents[2] / "bin/tfimp-compile"
DIGITS = ROOT / "examples/digits"
SERVICE = ROOT / "test/Runtime/Inputs/service.mlir"

needs_node = pytest.mark.skipif(not NODE, reason="needs Node")

PRELUDE = """
import assert from "node:assert/strict";
import { load, ModelError } from "./model.mjs";
const tensor = (Type, shape, ...values) => ({ data: Type.from(values), shape });
const fails = (call, code, message) => assert.throws(call, { name: "ModelError", code, message });
"""


def compile_module(model, folder, **options):
    """Returns the path of the ES module."""
    files = tfimp.compile(model, triple="wasm32", path=folder / "model.wasm", **options)
    return Path(files.paths[1])


def run_script(loader, script):
    """Runs `script` after `PRELUDE`, from another folder than the model's. Returns its output."""
    path = loader.with_name("script.mjs")
    path.write_text(PRELUDE + script)
    done = subprocess.run([NODE, path], capture_output=True, text=True, cwd="/", timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout
