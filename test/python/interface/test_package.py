import contextlib
import multiprocessing
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tfimp
from numpy.testing import assert_array_equal


def echo(library, signature, value):
    return tfimp.load(library).run({"x": value}, signature=signature)["y"]


@pytest.mark.parametrize(
    ("inputs", "shape"),
    [(None, (None,)), ("x=4", (4,)), ({"x": ["n"]}, ("n",)), ({"x": [None]}, (None,))],
)
def test_compile(graph, inputs, shape):
    model = tfimp.compile(graph, inputs=inputs, outputs=["y"], target="cpu")
    assert model.inputs == {"x": tfimp.TensorSpec("x", "float32", shape)}
    assert_array_equal(model.run({"x:0": [1, 2, 3, 4]})["y"], [[10, 14], [14, 20]])


def test_models_are_callable(graph, identities):
    model = tfimp.compile(graph, {"x": ["n"]})
    assert repr(model) == "<tfimp.Model main(x: float32 [n]) -> (y: float32 [2, 2])>"
    assert_array_equal(model([1, 2]), [[1, 2], [2, 4]])
    assert_array_equal(model(x=[1, 2]), [[1, 2], [2, 4]])
    with pytest.raises(tfimp.InputError, match="2 values are given, but the inputs are: 'x'"):
        model(1, 2)
    with pytest.raises(tfimp.InputError, match="'x' is given twice"):
        model([1, 2], x=[1, 2])
    y, folded = tfimp.compile(graph, outputs=["y", "layer/fold"])([1, 2])
    assert (y.shape, folded.shape) == ((2, 2), (1, 2))


def test_only_numpy_is_imported(graph):
    script = f"""if True:
        import sys, numpy
        before = set(sys.modules)
        import tfimp
        tfimp.compile("{graph}")([1, 2])
        print(*set(sys.modules) - before)
    """
    folder = Path(tfimp.__file__).parents[1]
    imported = subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True)
    packages = {name.partition(".")[0] for name in imported.split()}
    assert packages - sys.stdlib_module_names <= {"numpy", "tfimp"}


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize("wrap", [np.asarray, memoryview, OnlyDLPack])
def test_inputs_are_not_copied(graph, wrap):
    model, x = tfimp.compile(graph), np.ones(1 << 20, np.float32)
    tracemalloc.start()
    y = model(wrap(x))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(y, np.full((2, 2), 1 << 19))
    assert peak < x.nbytes / 10


def test_a_call_releases_the_gil(graph):
    model, x = tfimp.compile(graph, threads=1), np.zeros(1 << 22, np.float32)
    stop = threading.Event()

    def count():
        while not stop.wait(1e-4):
            x[-1] += 1

    def sees_a_count():
        x[-1] = 0
        return model(x)[1, 1] > 0

    # No other thread gets a turn unless the call gives it one.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(count)
        try:
            assert any(sees_a_count() for _ in range(1000))
        finally:
            stop.set()
            sys.setswitchinterval(interval)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fork_during_calls(graph, service):
    parallel, x = tfimp.compile(graph, threads=2), np.ones(1 << 20, np.float32)
    stateful, stop = tfimp.load(service), threading.Event()
    stateful.set_variable("total", 500)

    def check():
        assert stateful.run({"amount": 0}, signature="add")["total"] == 500
        assert parallel(x)[0, 0] == 1 << 19

    def keep_busy(call):
        while not stop.is_set():
            call()

    with ThreadPoolExecutor(2) as pool:
        pool.submit(keep_busy, check)
        pool.submit(keep_busy, lambda: stateful.get_variable("total"))
        try:
            for _ in range(8):
                child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
                child.start()
                child.join(120)
                assert child.exitcode == 0
        finally:
            stop.set()


def test_pickles_need_no_file(graph, service, tmp_path):
    assert_array_equal(pickle.loads(pickle.dumps(tfimp.compile(graph)))([1, 2])[1], [2, 4])

    path = Path(shutil.copy(service, tmp_path))
    model = tfimp.load(path)
    path.unlink()
    model.run({"amount": 5}, signature="add")
    copy = pickle.loads(pickle.dumps(model))
    assert copy.run({"amount": 1}, signature="add")["total"] == 16
    assert model.get_variable("total") == 15
    with pytest.raises(tfimp.RunError, match="uninitialised"):
        copy.get_variable("memo")
    copy.set_variable("memo", ["kept"])
    assert pickle.loads(pickle.dumps(copy)).get_variable("memo").tolist() == [b"kept"]


def test_errors_name_the_node(graph):
    with pytest.raises(tfimp.CompileError, match=r"^node 'layer/fold' \(Reshape\)") as caught:
        tfimp.compile(graph, inputs={"x": [3]})
    assert "--input=x=3" in caught.value.command
    assert "model.so" in caught.value.command
    with pytest.raises(tfimp.RunError, match=r"^node 'layer/fold' \(Reshape\)"):
        tfimp.compile(graph).run({"x": [1, 2, 3]})


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint16", "uint64", "float16", "float32", "float64", "complex64"]
)
def test_arrays_of_any_layout(identities, dtype):
    x = (np.arange(24).reshape(2, 3, 4) % 5).astype(dtype)
    for value in x, x.T, x[:, ::2], x.astype(x.dtype.newbyteorder()), x[:0]:
        y = echo(identities, dtype, value)
        assert y.dtype == dtype
        assert_array_equal(y, value)


@pytest.mark.parametrize("signature", ["float32", "string", "bfloat16"])
def test_calls_keep_no_references(identities, signature):
    model = tfimp.load(identities)
    element = b"some text" if signature == "string" else 1.5
    x = np.full((2, 3, 4), element, object if signature == "string" else np.float32)
    before = sys.getrefcount(x), sys.getrefcount(element)
    for value in x, x[:, ::2], x[0]:
        with contextlib.suppress(tfimp.InputError):
            y = model.run({"x": value}, signature=signature)["y"]
    del value
    assert (sys.getrefcount(x), sys.getrefcount(element)) == before
    assert sys.getrefcount(y) == 2
    assert_array_equal(y, x[:, ::2])


def test_quantized_values_are_integers(identities):
    assert_array_equal(
        echo(identities, "quint8", [[[0, 255]]]), np.uint8([[[0, 255]]]), strict=True
    )


def test_lists_of_large_integers(identities):
    assert echo(identities, "uint64", [[[2**63 + 1, 1]]]).tolist() == [[[2**63 + 1, 1]]]
    with pytest.raises(tfimp.InputError, match="out of the range of uint64"):
        echo(identities, "uint64", [[[2**64, 1]]])


def test_bfloat16_travels_as_float32(identities):
    x = np.float32([[[1 + 2**-8, 1 + 3 * 2**-8, -np.inf, np.nan]]])
    expected = np.float32([[[1, 1 + 2**-6, -np.inf, np.nan]]])
    assert_array_equal(echo(identities, "bfloat16", x), expected, strict=True)
    assert_array_equal(echo(identities, "scalar_bfloat16", 1.5), np.float32(1.5), strict=True)


def test_strings(identities):
    assert echo(identities, "string", [[[b"a\0", "é", ""]]]).tolist() == [
        [[b"a\0", "é".encode(), b""]]
    ]
    assert echo(identities, "string", np.array([[["ab", "c"]]])).tolist() == [[[b"ab", b"c"]]]
    assert echo(identities, "string", np.empty((1, 0, 2), "S1")).shape == (1, 0, 2)
    assert echo(identities, "scalar_string", b"x" * 200_000).item() == b"x" * 200_000


def test_equal_strings_have_equal_handles(service):
    a, b = np.random.default_rng(0).integers(0, 3, (2, 20_000)) + np.arange(20_000)
    words = {name: [f"word number {i}" for i in ids] for name, ids in (("a", a), ("b", b))}
    model = tfimp.load(service)
    for _ in range(2):
        assert_array_equal(model.run(words, signature="equal")["equal"], a == b)


@pytest.mark.parametrize(
    ("signature", "inputs", "message"),
    [
        ("float32", {"x": np.zeros((1, 1, 1))}, "'x' has type float64, but .* expects float32"),
        ("float32", {"x": [1.0]}, r"'x' has shape \[1\], but the model expects \[\?, \?, \?\]"),
        ("float32", {"x": [[["a"]]]}, "input 'x': found type <U1"),
        ("int8", {"x": [[[128]]]}, "input 'x': a value is out of the range of int8"),
        ("int32", {"x": [[[1.5]]]}, "'x' has type float64"),
        ("bool", {"x": np.uint8([[[2]]]).view(bool)}, "'x' has a bool that is not 0 or 1"),
        ("string", {"x": [[[1]]]}, "input 'x': found type int"),
        ("int32", {}, "these inputs need a value: 'x'"),
        ("int32", {"z": 1}, "no input 'z'; its inputs are: 'x'"),
        ("int32", {"x": 1, "x:0": 1}, "'x' is given twice"),
        ("int33", {}, "there is no signature 'int33'"),
    ],
)
def test_bad_inputs(identities, signature, inputs, message):
    with pytest.raises(tfimp.InputError, match=message):
        tfimp.load(identities).run(inputs, signature=signature)


def test_threads_share_a_model(identities):
    model = tfimp.load(identities)

    def call(size):
        x = np.full((size, 100, 10), size, np.int32)
        return np.array_equal(model.run({"x": x}, signature="int32")["y"], x)

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(call, range(200)))


def test_variables(service):
    model = tfimp.load(service)
    assert model.variables["memo"] == tfimp.TensorSpec("memo", "string", (None,))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: model.run({"amount": 1}, signature="add"), range(100)))
    with pytest.raises(tfimp.RunError, match="the total 1110 is over 1000"):
        model.run({"amount": 1000}, signature="add")
    assert model.get_variable("total") == 110
    assert model.new_instance().get_variable("total") == 10

    model.set_variable("memo", ["a", "bc"])
    assert model.run(signature="recall")["words"].tolist() == [b"a", b"bc"]
    model.reset_variables()
    assert model.get_variable("total") == 10
    with pytest.raises(tfimp.RunError, match="variable 'memo' is uninitialised"):
        model.get_variable("memo")


def test_signals_during_calls(service):
    model, seen = tfimp.load(service), []
    model.set_variable("total", 500)

    def interrupt(*_):
        seen.append(int(model.get_variable("total")))
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, interrupt)
    try:
        for step in range(2000):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 5e-5 + step * 1e-7)
                while len(seen) == step:
                    model.run({"amount": 0}, signature="add")
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert seen == [500] * 2000


def test_shared_variables_outlive_their_library(service, tmp_path):
    copy = shutil.copy(service, tmp_path / "copy.so")
    model = tfimp.load(service)
    with tfimp.load(copy) as source:
        model.share_variables(source)
        source.run({"words": ["kept"]}, signature="remember")
        model.run({"amount": 5}, signature="add")
        assert source.get_variable("total") == 15
    assert str(copy) not in Path("/proc/self/maps").read_text()
    assert model.get_variable("memo").tolist() == [b"kept"]
    with pytest.raises(tfimp.Error, match="closed"):
        source.get_variable("total")


def test_a_model_with_no_variables_saves_nothing(graph, tmp_path):
    with pytest.raises(tfimp.InputError, match="no variables to save"):
        tfimp.compile(graph).save_variables(tmp_path / "saved")
    assert not list(tmp_path.glob("saved*"))


def test_sharing_checks_types(service, service_source, tmp_path):
    other = tmp_path / "other.mlir"
    other.write_text(service_source.read_text().replace('"int64"', '"uint64"'))
    with pytest.raises(tfimp.InputError, match="variable 'total' has another type or shape"):
        tfimp.compile(other).share_variables(tfimp.load(service))


def test_load_sees_a_replaced_file(graph, tmp_path):
    path = tmp_path / "model.so"
    first = tfimp.compile(graph, "x=2", path=path)
    second = tfimp.compile(graph, "x=4", path=path)
    assert (first.inputs["x"].shape, second.inputs["x"].shape) == ((2,), (4,))


def test_load_refuses_other_files(graph, service, tmp_path):
    truncated = tmp_path / "truncated.so"
    truncated.write_bytes(service.read_bytes()[:5000])
    for path, message in [
        (graph, "not a shared library"),
        (truncated, "truncated"),
        (tmp_path / "missing.so", "No such file"),
        (np.random.mtrand.__file__, "not made by tfimp-compile"),
    ]:
        with pytest.raises(tfimp.LoadError, match=message):
            tfimp.load(path)
