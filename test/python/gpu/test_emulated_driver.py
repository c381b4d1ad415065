"""The emulator's driver promises no more than NVIDIA's does, so these mistakes show on it."""

import ctypes
import os
from ctypes import byref, c_size_t, c_uint, c_ulonglong, c_void_p

import pytest
import tfimp
from emulated_device import FUNCTIONS, DeviceArray, DriverError, Emulator
from test_device_arrays import MODEL


@pytest.fixture(scope="module")
def emulator():
    return Emulator(tfimp.compile(MODEL, target="cuda-emulated")).open()


def test_upload_reads_its_source_late(emulator):
    x = DeviceArray(emulator, [0])
    x.write([1], emulator.stream)
    x.host[0] = 2
    assert x.read() == [2]


def test_pinned_memory_must_outlast_its_copy(emulator):
    x, stream = DeviceArray(emulator, [0]), c_void_p(emulator.stream)
    pinned = emulator.create("allocatePinned", x.size, c_uint(0))
    emulator.call("upload", x.address, pinned, x.size, stream)
    with pytest.raises(DriverError, match="a stream has yet to use the memory"):
        emulator.call("deallocatePinned", pinned)
    emulator.synchronize(emulator.stream)
    emulator.call("deallocatePinned", pinned)


def test_streams_are_not_ordered_without_an_event(emulator):
    x, producer = DeviceArray(emulator, [0]), emulator.create_stream()
    x.write([1], producer)
    assert x.read() == [0] and x.read(stream=0) == [0]
    event = emulator.create("createEvent", c_uint(2))
    emulator.call("recordEvent", event, c_void_p(producer))
    emulator.call("waitForEvent", c_void_p(emulator.stream), event, c_uint(0))
    assert x.read(stream=0) == [0] and x.read() == [1]


def test_default_stream_is_ordered_only_with_blocking_ones(emulator):
    x, blocking = DeviceArray(emulator, [0]), emulator.create("createStream", c_uint(0)).value
    x.write([1], stream=0)
    assert x.read() == [0] and x.read(blocking) == [1]
    x.write([2], blocking)
    assert x.read(stream=2) == [1] and x.read(stream=1) == [2]


def add_copy(emulator, graph, target, source, after=(), target_type=2):
    """A side of a `CopyNode` has eleven words."""
    source_side = [0, 0, 0, 0, 2, 0, source, 0, 0, 4, 1]
    target_side = [0, 0, 0, 0, target_type, target, target, 0, 0, 4, 1]
    copy = (c_size_t * 25)(*source_side, *target_side, 4, 1, 1)
    dependencies = (c_void_p * len(after))(*after)
    return emulator.create("addCopyNode", graph, dependencies, c_size_t(len(after)), copy, None)


@pytest.mark.parametrize("is_chained", [True, False])
def test_nodes_are_not_ordered_without_a_dependency(emulator, is_chained):
    a, b, c = (DeviceArray(emulator, [value]) for value in (1, 2, 3))
    graph = emulator.create("createGraph", c_uint(0))
    first = add_copy(emulator, graph, b.address.value, a.address.value)
    add_copy(emulator, graph, c.address.value, b.address.value, [first] * is_chained)
    executable = emulator.create("instantiateGraph", graph, c_ulonglong(0))
    emulator.call("launchGraph", executable, c_void_p(emulator.stream))
    assert c.read() == [1 if is_chained else 2]


def test_graph_downloads_only_to_pinned_memory(emulator):
    x, graph = DeviceArray(emulator, [1]), emulator.create("createGraph", c_uint(0))
    with pytest.raises(DriverError, match="not in pinned memory"):
        add_copy(emulator, graph, x.host.ctypes.data, x.address.value, target_type=1)


def test_no_stream_can_be_captured():
    """The runtime reaches a driver only through these, and any thread could spoil a capture."""
    assert "addKernelNode" in FUNCTIONS and not [name for name in FUNCTIONS if "Capture" in name]


def test_driver_must_be_started():
    with pytest.raises(DriverError, match="has not been started"):
        unstarted = Emulator(tfimp.compile(MODEL, target="cuda-emulated"))
        unstarted.call("countDevices", byref(ctypes.c_int()))


def test_forked_child_is_refused(emulator):
    if (child := os.fork()) == 0:
        try:
            emulator.call("init", c_uint(0))
        except DriverError as error:
            os._exit("started before a fork" not in str(error))
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
