import io
import json
import os
import resource
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from numpy.testing import assert_array_equal

RUNNER = Path(tfimp.__file__).parents[2] / "bin/tfimp-run"


@pytest.fixture(autouse=True)
def in_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, status=0, **options):
    done = subprocess.run([RUNNER, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def to_npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def echo(library, signature, array, version=None):
    Path("x.npy").write_bytes(to_npy(array, version))
    run(library, "--signature", signature, "--input", "x=x.npy", "--output=y:0=y.npy")
    return np.load("y.npy")


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "float16", "float64", "complex64"])
def test_every_layout(identities, dtype):
    x = (np.arange(24).reshape(2, 3, 4) % 7).astype(dtype)
    swapped = x.astype(x.dtype.newbyteorder())
    for value, version in (x, (1, 0)), (np.asfortranarray(x), (2, 0)), (swapped, (3, 0)):
        assert_array_equal(echo(identities, dtype, value, version), x, strict=True)
    assert echo(identities, dtype, x[:, :0]).shape == (2, 0, 4)


def test_types_that_numpy_lacks(identities):
    x = np.float32([[[1 + 2**-8, 1 + 3 * 2**-8, np.nan]]])
    expected = np.float32([[[1, 1 + 2**-6, np.nan]]])
    assert_array_equal(echo(identities, "bfloat16", x), expected, strict=True)
    assert_array_equal(echo(identities, "quint8", np.uint8([[[200]]])), [[[200]]])


def test_strings(identities):
    words = np.array([[["", "a\0b"], ["é€", "𝄞"]]])
    encoded = np.char.encode(words, "utf-8")
    for value in words, words.astype(">U3"), np.asfortranarray(words), encoded:
        assert_array_equal(echo(identities, "string", value), encoded)


def test_a_file_as_a_string(identities):
    Path("sound").write_bytes(b'RIFF"\xff\0')
    printed = run(identities, "--signature=scalar_string", "--input", "x=@sound")
    assert printed == 'y: string []\n"RIFF\\x22\\xff\\x00"\n'


def test_a_string_that_ends_in_nuls(identities):
    Path("in.bin").write_bytes(b"a\0b\0\0")
    Path("out.npy").write_bytes(b"earlier")
    flags = [identities, "--signature=string", "--input=x=@in.bin"]
    assert "string 0 ends in a NUL" in run(*flags, "--output=y=out.npy", status=1)
    assert Path("out.npy").read_bytes() == b"earlier"
    run(*flags, "--output=y=@out.bin")
    assert Path("out.bin").read_bytes() == b"a\0b\0\0"


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_archives(identities, save):
    x = np.arange(60_000, dtype=">i4").reshape(3, 2, -1).T
    save("several.npz", label=np.zeros(1), x=x)
    save("one.npz", x)
    save("other.npz", x=-x)
    for inputs in ["several.npz"], ["x=several.npz"], ["other.npz", "x:0=one.npz"]:
        flags = [f"--input={each}" for each in inputs]
        run(identities, "--signature=int32", *flags, "--output=y=y.npy")
        assert_array_equal(np.load("y.npy"), x)


def test_archives_with_64_bit_sizes(identities, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1)
    np.savez_compressed("x.npz", label=1, x=np.float32(1.5))
    assert run(identities, "--signature=scalar_bfloat16", "--input=x.npz").endswith("1.5\n")


def test_bad_archives(identities):
    def refuse(argument):
        return run(identities, "--signature=int32", "--input", argument, status=1)

    np.savez("x.npz", a=1, b=2)
    assert "no array of that name; its arrays are: 'a', 'b'" in refuse("x=x.npz")
    assert "these inputs need an --input" in refuse("x.npz")
    assert "the model has no input 'z'" in refuse("z=x.npz")
    for save in np.savez, np.savez_compressed:
        save("x.npz", x=np.arange(999, dtype=np.int32).reshape(1, 1, -1))
        good = Path("x.npz").read_bytes()
        for bad in good[:-30], good[:100] + good[200:], good[:300] + b"oops" + good[304:]:
            Path("x.npz").write_bytes(bad)
            assert "truncated or corrupt" in refuse("x.npz")


def test_names_and_paths_with_punctuation(identities):
    np.save("x=1.npy", np.int32([1, 2]))
    run(identities, "--input", "a=b=x=1.npy", "--output", "grad(y,x)=y=2.npy")
    assert_array_equal(np.load("y=2.npy"), [1, 2])


def test_printing_abridges(identities):
    np.save("x.npy", np.arange(2000, dtype=np.float32).reshape(1, 2, 1000) / 10)
    assert run(identities, "--signature", "float32", "--input", "x=x.npy") == (
        "y: float32 [1, 2, 1000]\n"
        "[[[0, 0.1, 0.2, ..., 99.7, 99.8, 99.9],\n"
        "  [100, 100.1, 100.2, ..., 199.7, 199.8, 199.9]]]\n"
    )


def test_repeat_reports_the_first_result(service):
    np.save("one.npy", np.int64(1))
    flags = ["--signature=add", "--input=amount=one.npy", "--threads=2", "--repeat=5"]
    *result, times = run(service, *flags).splitlines()
    assert result == ["total: int64 []", "11"]
    assert json.loads(times)["calls"] == 5
    assert json.loads(times)["median_ms"] >= 0


def test_profile_counts_the_work_of_each_node():
    digits = Path(__file__).parents[3] / "examples/digits/digits.pb"
    tfimp.compile(digits, {"image": (None, 8, 8, 1)}, "probs", path="digits.so")

    def profile(batch):
        np.save("image.npy", np.ones((batch, 8, 8, 1), np.float32))
        flags = ["--input=image=image.npy", "--output=probs=probs.npy", "--profile"]
        return run("digits.so", *flags).splitlines()

    *lines, figures = profile(1)
    (header, *steps, total), (_, *ops) = lines[: lines.index("")], lines[lines.index("") + 1 :]
    for op in "Conv2D", "Softmax":
        times = [float(step.split()[0]) for step in steps if f"({op})" in step]
        (summed,) = (line.split() for line in ops if line.split()[-1] == op)
        assert float(summed[0]) == pytest.approx(sum(times), abs=1e-4 * len(times))
        assert int(summed[-2]) == len(times)
    assert header.split()[:5] == ["ms", "time", "GFLOP/s", "f32", "peak"]
    assert any("(Conv2D)" in step and step.count("%") == 2 for step in steps)
    assert any("(Softmax)" in step and step.count("%") == 1 for step in steps)
    assert any(step.endswith("(Conv2D) [contraction]") for step in steps)
    assert total.split()[-2:] == [str(len(steps)), "total"]
    assert json.loads(profile(3)[-1])["flops"] == 3 * json.loads(figures)["flops"] > 0


@pytest.mark.filterwarnings("error")
def test_profile_shows_a_fall_to_general_loops():
    @tf.function(input_signature=[tf.TensorSpec([64, 64], tf.int64)])
    def square(x):
        return x @ x

    tfimp.compile(square, path="square.so")
    np.save("x.npy", np.ones((64, 64), np.int64))
    printed = run("square.so", "--input=x=x.npy", "--output=output_0=y.npy", "--profile")
    assert "[reduction, in general loops: there are no tiles for this reduction of i64]" in printed


GOOD = to_npy(np.zeros((1, 2, 3), np.int32))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "not a .npy file"),
        (GOOD[:40], "truncated in its header"),
        (GOOD[:-1], "truncated"),
        (GOOD.replace(b"(1, 2, 3), }" + b" " * 20, b"(%d, %d)}" % (2**45, 2**45)), "truncated"),
        (GOOD.replace(b"(1, 2,", b"(1,-2,"), "malformed"),
        (to_npy(np.zeros(1, [("a", "i4")])), "records"),
        (to_npy(np.zeros(1, object)), "NumPy's type '|O'"),
        (to_npy(np.zeros((1, 2, 3))), "has type float64, but the model expects int32"),
        (to_npy(np.zeros(1, np.int32)), "has shape [1], but the model expects [?, ?, ?]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arrays(identities, contents, message):
    Path("x.npy").write_bytes(contents)
    error = run(identities, "--signature=int32", "--input=x=x.npy", status=1)
    assert error.startswith("error: input 'x'")
    assert message in error


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "choose an entry point with --signature; its entry points are: 'twice', "),
        (["--signature=add"], "these inputs need an --input NAME=FILE.npy: 'amount'"),
        (["--signature=add", "--input=sum=a.npy"], "no input 'sum'; its inputs are: 'amount'"),
        (["--signature=add", "--input=amount=a.npy"], "cannot read 'a.npy': No such file"),
        (["--signature=recall"], "node 'read' (ReadVariableOp): variable 'memo' is uninitialised"),
        (["--threads", "0"], "--threads expects a positive number, but found '0'"),
        (["--memory-limit=1X"], "--memory-limit expects a positive number of bytes"),
        (["--memory-limit=8388608T"], "--memory-limit expects a positive number of bytes"),
        (["--seed=-1"], "--seed expects a number from 0 to 2^63 - 1, but found '-1'"),
        (["--input"], "--input expects a value"),
        (["--frobnicate"], "unknown option '--frobnicate'"),
    ],
)
def test_bad_commands(service, flags, message):
    assert message in run(service, *flags, status=1)


def test_a_full_disk_leaves_the_earlier_output(identities):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    earlier = echo(identities, "int32", np.ones((1, 1, 2), np.int32))
    np.save("x.npy", np.zeros((4, 4, 4), np.int32))
    flags = ["--signature=int32", "--input=x=x.npy", "--output=y=y.npy"]
    assert "File too large" in run(identities, *flags, status=1, preexec_fn=fill_disk)
    assert_array_equal(np.load("y.npy"), earlier)
    assert sorted(os.listdir()) == ["x.npy", "y.npy"]


def test_bad_libraries(service, graph):
    Path("truncated.so").write_bytes(service.read_bytes()[:5000])
    assert "it is truncated" in run("truncated.so", status=1)
    assert "it is not a shared library" in run(graph, status=1)


def test_it_links_no_llvm():
    assert b"libLLVM" not in RUNNER.read_bytes()
