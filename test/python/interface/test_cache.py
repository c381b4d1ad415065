import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import tfimp
from numpy.testing import assert_array_equal

COMPILER = Path(tfimp.__file__).parents[2] / "bin/tfimp-compile"


@pytest.fixture(autouse=True)
def in_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def is_reused(model, *flags, output="model.so", compiler=COMPILER):
    command = [compiler, model, "--cache", "cache", "-o", output, *flags]
    return "from the cache" in subprocess.check_output(command, text=True)


def entries(folder="cache"):
    return list(Path(folder).glob("llvmcache-*"))


def test_the_key_is_the_content(graph):
    assert not is_reused(graph)
    first = Path("model.so").read_bytes(), Path("model.h").read_bytes()
    Path("other").mkdir()
    copy = Path(shutil.copy(graph, "other/copy.pbtxt"))
    assert is_reused(copy, output="other/model.so")
    assert (Path("other/model.so").read_bytes(), Path("other/model.h").read_bytes()) == first

    copy.write_text(graph.read_text().replace("[-1, 2]", "[-1, 3]"))
    shutil.copystat(graph, copy)
    assert not is_reused(copy)
    assert tfimp.load("model.so").outputs["y"].shape == (3, 3)


def test_options_are_in_the_key(graph):
    assert not is_reused(graph)
    for flags in ["--input=x=4"], ["--cpu=generic"], ["--target=cuda"], ["--name=other"]:
        assert not is_reused(graph, *flags)
    assert not is_reused(graph, output="model.o")
    assert not is_reused(graph, output="renamed.so")
    for flag in "--input=x=6", "--cpu=generic":
        Path("flags").write_text(flag)
        assert is_reused(graph, "@flags") == (flag == "--cpu=generic")


@pytest.mark.parametrize("linked", ["-part.o", "whole.a", "thin.a", "script.ld"])
def test_linked_code_is_never_stale(graph, linked):
    Path("script.ld").write_text("INPUT(./-part.o)")
    for value in 1, 2:
        Path("part.c").write_text(f"int part = {value};")
        subprocess.run(["cc", "-c", "-fPIC", "part.c", "-o", "./-part.o"], check=True)
        subprocess.run(["ar", "rcD", "whole.a", "./-part.o"], check=True)
        subprocess.run(["ar", "rcDT", "thin.a", "./-part.o"], check=True)
        assert not is_reused(graph, "--link", linked)
    assert is_reused(graph, "--link", linked) == (linked in ["-part.o", "whole.a"])


def test_the_compilers_build_is_in_the_key(graph):
    assert not is_reused(graph)
    contents = bytearray(COMPILER.read_bytes())
    contents[contents.index(b"\x14\0\0\0\x03\0\0\0GNU\0") + 12] ^= 1
    rebuilt = Path(shutil.copy(COMPILER, ".")).absolute()
    assert is_reused(graph, compiler=rebuilt)
    rebuilt.write_bytes(contents)
    assert not is_reused(graph, compiler=rebuilt)


def test_a_damaged_entry_is_replaced(graph):
    assert not is_reused(graph)
    [entry] = entries()
    good = entry.read_bytes()
    for bad in b"", good[:-1], good[:999] + b"oops" + good[1003:], bytes(len(good)):
        entry.write_bytes(bad)
        assert not is_reused(graph)
    assert is_reused(graph)


def test_concurrent_writers(graph):
    def call(_):
        return tfimp.compile(graph, cache="cache")([1, 2])

    with ThreadPoolExecutor(6) as pool:
        for y in pool.map(call, range(10)):
            assert_array_equal(y, [[1, 2], [2, 4]])
    assert len(entries()) == 1
    assert not list(Path("cache").glob(".*"))


def test_where_python_keeps_it(graph, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    tfimp.compile(graph)
    monkeypatch.delenv("TFIMP_CACHE_DIR")
    tfimp.compile(graph, cache=False)
    assert not os.listdir()
    tfimp.compile(graph)
    assert len(entries("tfimp")) == 1
    monkeypatch.setenv("TFIMP_CACHE_DIR", "chosen")
    tfimp.compile(graph)
    assert len(entries("chosen")) == 1


def test_an_unwritable_cache_is_only_a_warning(graph):
    Path("file").touch()
    with pytest.warns(UserWarning, match="the model is not cached: cannot create 'file/cache'"):
        assert tfimp.compile(graph, cache="file/cache")([1, 2])[0, 0] == 1
