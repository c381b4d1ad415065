"""Writes the first inputs of each fuzz target: `write_seeds.py FOLDER`."""

import contextlib
import gzip
import importlib
import io
import json
import struct
import sys
import tempfile
import wave
import zlib
from pathlib import Path

import numpy as np
import tensorflow as tf
from google.protobuf import json_format, text_format

ROOT = Path(__file__).parents[2]
sys.path[:0] = [
    str(ROOT / x) for x in ("test/python", "test/python/ops", "scripts", "build/python")
]
import image_files  # noqa: E402
from harness.rows import all_rows  # noqa: E402
from harness.stablehlo import Jax, Text  # noqa: E402

v1 = tf.compat.v1
ARRAYS = [
    np.arange(6).reshape(2, 3).astype(dtype)
    for dtype in ["?", "i1", "u2", "i4", "i8", "f2", "f4", "c8", "S"]
]


def list_graphs():
    """The lit tests' graphs, but for those that TensorFlow cannot parse."""
    for path in sorted(ROOT.glob("test/**/*.pbtxt")):
        with contextlib.suppress(text_format.ParseError):
            yield text_format.Parse(path.read_text(), v1.GraphDef())


def make_graphs():
    yield (ROOT / "examples/digits/digits.pb").read_bytes()
    for graph in list_graphs():
        yield graph.SerializeToString()
        yield str(graph).encode()
    module = tf.Module()
    module.total = tf.Variable(1.0)
    signature = [tf.TensorSpec([None], tf.float32)]
    add = tf.function(lambda x: module.total.assign_add(x[0]), input_signature=signature)
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder, add)
        yield Path(folder, "saved_model.pb").read_bytes()


def make_tensors():
    for array in ARRAYS:
        yield tf.make_tensor_proto(array).SerializeToString()
        yield tf.make_tensor_proto(array[0, :1], shape=[4, 5]).SerializeToString()


def make_modules():
    for path in sorted(ROOT.glob("test/python/Inputs/jax/*.npz")):
        yield from (x.tobytes() for x in np.load(path).values() if x.dtype == np.uint8)
    yield from {row.module: None for row in all_rows() if isinstance(row, Jax | Text)}


def make_tflite():
    sys.path += [str(ROOT / "build/python"), str(ROOT / "test/python/tflite")]
    for row in importlib.import_module("test_tflite_ops").ROWS:
        file = importlib.import_module("tflite_files").File()
        row.add_to(file.main)
        if len(contents := bytes(file)) < 4096:
            yield contents
    yield from (bytes(make()) for make in importlib.import_module("tflite_models").MODELS)


def make_tfjs():
    ranged = {"dtype": "uint8", "min": -1, "scale": 0.5}
    for dtype, extra, shard in [
        ("float32", {}, bytes(24)),
        ("float32", {"quantization": ranged}, bytes(6)),
        ("float32", {"quantization": {"dtype": "float16"}}, bytes(12)),
        ("int32", {}, bytes(24)),
        ("string", {}, b"\1\0\0\0a" * 6),
    ]:
        with tf.Graph().as_default() as graph:
            tf.identity(tf.constant(np.zeros((2, 3), dtype.replace("string", "S")), name="w"), "y")
        weight = {"name": "w", "shape": [2, 3], "dtype": dtype, **extra}
        model = {
            "format": "graph-model",
            "modelTopology": json_format.MessageToDict(graph.as_graph_def()),
            "signature": {"outputs": {"y": {"name": "y:0"}}},
            "weightsManifest": [{"paths": ["shard.bin"], "weights": [weight]}],
        }
        yield json.dumps(model).encode() + b"\0" + shard


def read_varints(stream, count):
    for _ in range(count):
        value = shift = 0
        while (byte := stream.read(1)[0]) >= 128:
            value, shift = value | (byte - 128) << shift, shift + 7
        yield value | byte << shift


def read_table(table):
    """Yields the keys and values of a table whose one block is not compressed."""
    [end] = read_varints(io.BytesIO(table[-48:]), 1)
    block = table[: end - 5]
    [restarts] = struct.unpack("<I", block[-4:])
    stream, key = io.BytesIO(block), b""
    while stream.tell() < len(block) - 4 * (restarts + 1):
        shared, added, size = read_varints(stream, 3)
        key = key[:shared] + stream.read(added)
        yield from [key, stream.read(size)]


def make_checkpoints():
    def join(*fields):
        return b"".join(struct.pack("<H", len(field)) + field for field in fields)

    for save in [tf.raw_ops.SaveSlices, tf.raw_ops.SaveV2]:
        for arrays, slices in [
            ([np.float32([[1, 2], [3, 4]])], [""]),
            ([np.array([b"one", b"two"])], [""]),
            ([np.int32([[1, 2]]), np.int32([[3, 4]])], ["2 2 0,1:-", "2 2 1,1:-"]),
        ]:
            with tempfile.TemporaryDirectory() as folder:
                path, names = f"{folder}/c", ["v"] * len(arrays)
                if save is tf.raw_ops.SaveV2:
                    save(prefix=path, tensor_names=names, shape_and_slices=slices, tensors=arrays)
                    table = Path(f"{path}.index").read_bytes()
                    data = Path(f"{path}.data-00000-of-00001").read_bytes()
                else:
                    save(filename=path, tensor_names=names, shapes_and_slices=slices, data=arrays)
                    table, data = Path(path).read_bytes(), b""
            yield join(b"v", slices[0].encode(), data, *read_table(table))
            yield join(b"v", b"", table)


def make_numpy():
    def capture(save, *arrays):
        save(stream := io.BytesIO(), *arrays)
        return stream.getvalue()

    for array in [*ARRAYS, ARRAYS[3].T.astype(">i4", "F"), ARRAYS[3].astype("U")]:
        yield capture(np.save, array)
    yield capture(np.savez, *ARRAYS[:2])
    yield capture(np.savez_compressed, *ARRAYS[:2])


def make_images():
    for file in [
        image_files.jpeg(3, 20, 20),
        image_files.jpeg(1, 20, 20, progressive=True),
        image_files.cmyk_jpeg(0),
        image_files.png(image_files.PALETTE, 4, transparent=True),
        image_files.png(image_files.RGBA, 16, interlaced=True),
        image_files.png(image_files.GRAY, 2),
        image_files.ANIMATION,
        image_files.bmp(3),
    ]:
        # The last byte chooses the options.
        yield from (file + bytes([options]) for options in [0, 0x66, 0x8A, 0xD1])


def make_compressed():
    text = b"to and fro, " * 20
    yield from [zlib.compress(text), gzip.compress(text) * 2]


def make_wav():
    for channels in [1, 2]:
        with wave.open(stream := io.BytesIO(), "wb") as file:
            file.setparams((channels, 2, 8000, 0, "NONE", ""))
            file.writeframes(bytes(range(16)))
        yield stream.getvalue()


def make_examples():
    example = tf.train.Example()
    for _ in range(3):
        example.features.feature["s"].bytes_list.value.append(b"text")
        example.features.feature["f"].float_list.value.append(1.5)
        example.features.feature["i"].int64_list.value.append(-3)
        yield example.SerializeToString()


def make_sequences():
    example = tf.train.SequenceExample()
    lists = example.feature_lists.feature_list
    for _ in range(3):
        lists["s"].feature.add().bytes_list.value.append(b"text")
        lists["f"].feature.add().float_list.value.append(1.5)
        lists["i"].feature.add().int64_list.value.extend([-3, 4])
        yield example.SerializeToString()


def make_protos():
    for array in ARRAYS:
        yield tf.make_tensor_proto(array).SerializeToString()
        yield tf.make_tensor_proto(array.flat[0], shape=[2, 2]).SerializeToString()


def make_records():
    yield b'1,"a ""b"", c",'


for target, make in {
    "graph": make_graphs,
    "tensor": make_tensors,
    "checkpoint": make_checkpoints,
    "stablehlo": make_modules,
    "tfjs": make_tfjs,
    "tflite": make_tflite,
    "npy": make_numpy,
    "image": make_images,
    "compressed": make_compressed,
    "wav": make_wav,
    "example": make_examples,
    "sequence": make_sequences,
    "proto": make_protos,
    "csv": make_records,
}.items():
    corpus = Path(sys.argv[1], target)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(make()):
        (corpus / f"seed-{number}").write_bytes(seed)
