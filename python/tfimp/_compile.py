"""Runs tfimp-compile. As a process, it keeps LLVM and protobuf out of the interpreter."""

import dataclasses
import json
import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, overload

from tfimp import _ops, _tools
from tfimp._accuracy import Accuracy, parse_accuracy
from tfimp._errors import CompileError, InputError
from tfimp._export import ModelFiles, export
from tfimp._model import Model, Origin, load
from tfimp._samples import Samples, SampleSet, list_sets, write_sets

_Path = str | os.PathLike[str]
_Names = str | Iterable[str]
_Paths = _Path | Iterable[_Path]
_Shape = str | Sequence[int | str | None]
_Inputs = _Names | Mapping[str, _Shape | None]
_Entry = _Names | Mapping[str, Any]


@dataclasses.dataclass(frozen=True)
class Files:
    """What `compile` has written for a model that this process cannot load."""

    paths: tuple[str, ...]
    """The binary, and then the files beside it: its header, or its ES module and the types."""
    accuracy: Accuracy | None
    """The errors on the samples, if `compile` was given any."""


def _find_cache(cache: bool | _Path) -> str:
    """Returns the cache's folder, or an empty string for none."""
    if not isinstance(cache, bool):
        return os.fspath(cache)
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get("TFIMP_CACHE_DIR", os.path.join(base, "tfimp")) if cache else ""


def _format_size(size: int | str | None) -> str:
    if isinstance(size, str):
        return f"[{size}]"
    return "?" if size is None or size == -1 else str(size)


def _format_input(name: str, shape: _Shape | None) -> str:
    if shape is None:
        return name
    if not isinstance(shape, str):
        shape = "x".join(map(_format_size, shape)) or "scalar"
    return f"{name}={shape}"


def _format_inputs(inputs: _Inputs | None) -> _Names | None:
    if isinstance(inputs, Mapping):
        return [_format_input(name, shape) for name, shape in inputs.items()]
    return inputs


def _make_flags(flag: str, values: _Paths | None) -> list[str]:
    if values is None:
        return []
    if isinstance(values, str | os.PathLike):
        values = [values]
    return [f"{flag}={os.fspath(value)}" for value in values]


def make_port_flags(inputs: _Inputs | None = None, outputs: _Names | None = None) -> list[str]:
    return [*_make_flags("--input", _format_inputs(inputs)), *_make_flags("--output", outputs)]


def make_import_flags(
    tags: _Names | None = None, checkpoint: _Path | None = None, custom_ops: _Paths | None = None
) -> list[str]:
    return [
        *_make_flags("--tags", tags),
        *_make_flags("--checkpoint", checkpoint),
        *_make_flags("--custom-ops", custom_ops),
    ]


def _order_inputs(given: _Names | None, keys: Sequence[str], adds_the_rest: bool) -> list[str]:
    """Puts the inputs in the order of a function's arguments, unless they cut the graph."""
    inputs = [given] if isinstance(given, str) else list(given or ())
    by_key = {text.partition("=")[0]: text for text in inputs}
    if len(by_key) < len(inputs) or not by_key.keys() <= set(keys):
        return inputs
    return [by_key.get(key, key) for key in keys if adds_the_rest or key in by_key]


def run_compiler(files: ModelFiles, flags: Sequence[str], depth: int = 4) -> bytes:
    """Warnings name the caller that is `depth` frames up, counting this one."""
    compiler = _tools.find_tool("tfimp-compile")
    if not compiler:
        raise CompileError("tfimp-compile is neither beside the package nor on PATH")
    registered = "" if files.path.endswith((".mlir", ".mlirbc")) else _ops.declare_ops()
    if registered:
        flags = [*flags, "--custom-ops=/dev/stdin"]
    command = [compiler, *files.flags, *flags, "--", files.path]
    done = subprocess.run(command, input=registered.encode(), capture_output=True, check=False)
    message = done.stderr.decode(errors="backslashreplace").strip()
    if done.returncode < 0:
        message = f"tfimp-compile died of signal {-done.returncode}\n{message}"
    if done.returncode == _tools.LOADER_FAILURE:
        message = _tools.explain_missing_libraries(compiler) or message
    if done.returncode != 0:
        raise CompileError(message.removeprefix("error: "), command)
    if message:
        warnings.warn(message.removeprefix("warning: "), stacklevel=depth)
    return done.stdout


def describe(files: ModelFiles, flags: Sequence[str]) -> Any:
    return json.loads(run_compiler(files, [*flags, "--describe=json"]))


def _write(
    files: ModelFiles, flags: Sequence[str], path: str, samples: Sequence[SampleSet]
) -> Accuracy | None:
    """Compiles with `flags` and `samples` to `path`."""
    with tempfile.TemporaryDirectory(prefix="tfimp-") as folder:
        calibration = _make_flags("--calibrate", write_sets(samples, folder))
        try:
            report = run_compiler(files, [*flags, *calibration, "--quiet", "-o", path], depth=5)
        except CompileError as error:
            error.args = (str(error).replace(os.path.join(folder, "calibrate"), "calibrate"),)
            raise
    return parse_accuracy(report) if report else None


def _write_files(
    files: ModelFiles, flags: Sequence[str], path: str, samples: Sequence[SampleSet]
) -> Files:
    stem, suffix = os.path.splitext(path)
    others = {".wasm": [".mjs", ".d.mts"], ".dll": [".h", ".lib"]}.get(suffix, [".h"])
    return Files((path, *(stem + other for other in others)), _write(files, flags, path, samples))


def build(
    files: ModelFiles,
    flags: Sequence[str],
    path: _Path | None = None,
    samples: Sequence[SampleSet] = (),
    **options: Any,
) -> Model:
    """Compiles with `flags` and `samples`, and loads the result with `options`."""
    # A library stays loaded after its file is removed.
    with tempfile.TemporaryDirectory(prefix="tfimp-") as folder:
        library = os.path.join(folder, "model.so") if path is None else os.fspath(path)
        try:
            accuracy = _write(files, flags, library, samples)
        except CompileError as error:
            if path is None:
                # The folder is about to be removed.
                error.command = ["model.so" if word == library else word for word in error.command]
            raise
        model = load(library, **options)
    model.accuracy = accuracy
    return model


@overload
def compile(
    model: object,
    inputs: _Inputs | None = None,
    outputs: _Names | None = None,
    target: str = "cpu",
    *,
    triple: str,
    path: _Path,
    **options: Any,
) -> Files: ...


@overload
def compile(
    model: object,
    inputs: _Inputs | None = None,
    outputs: _Names | None = None,
    target: str = "cpu",
    *,
    no_heap: Literal[True],
    path: _Path,
    **options: Any,
) -> Files: ...


@overload
def compile(
    model: object,
    inputs: _Inputs | None = None,
    outputs: _Names | None = None,
    target: str = "cpu",
    *,
    entries: Mapping[str, _Entry] | None = None,
    signatures: _Names | None = None,
    config: _Path | None = None,
    tags: _Names | None = None,
    checkpoint: _Path | None = None,
    keep_variables: _Names | None = None,
    keep_tables: _Names | None = None,
    custom_ops: _Paths | None = None,
    link: _Paths | None = None,
    save_state_only: bool = False,
    cpu: str | None = None,
    name: str | None = None,
    allow_tf32: bool = False,
    report_host_nodes: bool = False,
    precision: str | None = None,
    weights: str | None = None,
    integer_only: bool = False,
    int16: _Names | None = None,
    calibrate: Samples | None = None,
    keep_f32: _Names | None = None,
    report_errors: bool = False,
    max_error: float | None = None,
    tune: float | None = None,
    tune_on: _Paths | None = None,
    schedules: _Path | None = None,
    no_winograd: bool = False,
    no_optimize: bool = False,
    keep_intermediates: bool = False,
    cache: bool | _Path = True,
    path: _Path | None = None,
    threads: int | None = None,
    device: int = 0,
    seed: int | None = None,
    memory_limit: int | None = None,
) -> Model: ...


# The overloads leave most keywords to `options`, of which mypy cannot tell that they are these.
def compile(  # type: ignore[misc]
    model: object,
    inputs: _Inputs | None = None,
    outputs: _Names | None = None,
    target: str = "cpu",
    *,
    entries: Mapping[str, _Entry] | None = None,
    signatures: _Names | None = None,
    config: _Path | None = None,
    tags: _Names | None = None,
    checkpoint: _Path | None = None,
    keep_variables: _Names | None = None,
    keep_tables: _Names | None = None,
    custom_ops: _Paths | None = None,
    link: _Paths | None = None,
    save_state_only: bool = False,
    cpu: str | None = None,
    triple: str | None = None,
    no_heap: bool = False,
    name: str | None = None,
    allow_tf32: bool = False,
    report_host_nodes: bool = False,
    precision: str | None = None,
    weights: str | None = None,
    integer_only: bool = False,
    int16: _Names | None = None,
    calibrate: Samples | None = None,
    keep_f32: _Names | None = None,
    report_errors: bool = False,
    max_error: float | None = None,
    tune: float | None = None,
    tune_on: _Paths | None = None,
    schedules: _Path | None = None,
    no_winograd: bool = False,
    no_optimize: bool = False,
    keep_intermediates: bool = False,
    cache: bool | _Path = True,
    path: _Path | None = None,
    threads: int | None = None,
    device: int = 0,
    seed: int | None = None,
    memory_limit: int | None = None,
) -> Model | Files:
    """Compiles a model, and loads it. With `triple` or `no_heap` it only writes `path`.

    Args:
        model: A file or a folder, a GraphDef, a MetaGraphDef, a `tf.Graph`, a concrete
            `tf.function` or a Keras model.
        inputs: The tensors to feed, as `"x"` or `"x=1x28x28"`, or as a mapping from names to
            shapes such as `(None, "width", 3)`. The default is the model's own.
        outputs: The tensors to return, gradients such as `"grad(loss,x)"`, and the nodes to run.
            The default is the model's own.
        target: What runs the model: `"cpu"`, `"cuda"` or `"cuda-emulated"`.
        entries: For each entry point, its outputs, or a mapping with its `"outputs"` and its own
            `"inputs"`. Each of `inputs` then goes to those that need it.
        signatures: The signatures that become entry points.
        config: The file of tfcompile's `tf2xla.Config`, which takes the place of a signature.
        tags: The tags that choose among a SavedModel's graphs.
        checkpoint: The prefix of the checkpoint that holds the variables.
        keep_variables: The variables that stay state though nothing writes them. `*` matches
            any text.
        keep_tables: The `HashTable`s that last between calls, as then do all that are not filled
            from constants. `*` names just those.
        custom_ops: The MLIR files that define ops. Those of `register_op` come on top.
        link: The objects and libraries with the C functions of those ops.
        save_state_only: Whether to leave out the copy of the checkpoint's other tensors, which a
            save writes with the variables.
        cpu: The processor to compile for. The default is this machine's.
        triple: The system to compile for, such as `"wasm32"` or `"aarch64-linux-gnu"`.
        no_heap: Whether the model runs in a buffer of its caller's, with no heap and no threads.
        name: The prefix of the symbols in the C header. The default is the stem of `path`.
        allow_tf32: Whether a GPU may round the operands of float32 products to TF32.
        report_host_nodes: Whether to warn of the nodes that a model for a GPU computes on the host.
        precision: The type that products, and the tensors between them, may use: `"bf16"`,
            `"f16"` or `"int8"`.
        weights: The type to store weights in: `"f16"`, `"bf16"`, `"int8"` or `"int4"`.
        integer_only: Whether to use no floating point at all. Inputs and outputs become integers,
            each with a `scale` and a `zero_point`. A model with floats needs `calibrate`.
        int16: The products to which `integer_only` gives 16 bits. `*` matches any text.
        calibrate: Samples, which give int8 its ranges and the model its `accuracy`: a `.npz`
            file, a mapping from the inputs' names to arrays, an array if there is one input, or
            a list of those.
        keep_f32: The nodes that `precision` and `weights` leave as they are. `*` matches any text.
        report_errors: Whether `accuracy` ranks the layers by the error that each adds.
        max_error: The largest error on the samples that an output may have. The worst layers
            stay in float32 to meet it.
        tune: For about how many seconds to time other schedules on this machine.
        tune_on: The `.npz` files with the inputs to time them on. The default is made-up ones.
        schedules: The file of tuned schedules to use, and for `tune` to keep the best in.
        no_winograd: Whether to compute every convolution and product directly, which is slower
            and rounds less.
        no_optimize: Whether to compute each op by itself in plain loops.
        keep_intermediates: Whether every tensor is an output, under its TensorFlow name.
        cache: Whether to keep the result on disk for the next time, or the folder to keep it in.
        path: The file to keep the result in, with its C header or its ES module beside it.
        threads: How many threads work on one call. The default is one for each CPU.
        device: Which GPU runs the model.
        seed: Makes random ops that have no seed give the same numbers in every instance.
        memory_limit: The most bytes of working memory that a call may need.
    """
    running = {"threads": threads, "device": device, "seed": seed, "memory_limit": memory_limit}
    only_writes = triple is not None or no_heap
    if only_writes and path is None:
        raise InputError("a model with a triple or no heap is not loaded here, so it needs a path")
    for keyword, value in running.items():
        if only_writes and value != (0 if keyword == "device" else None):
            raise InputError(
                f"{keyword} is for loading; a model with a triple or no heap is not loaded"
            )
    flags = [
        *_make_flags("--target", target),
        *_make_flags("--signature", signatures),
        *_make_flags("--config", config),
        *make_import_flags(tags, checkpoint, custom_ops),
        *_make_flags("--link", link),
        *_make_flags("--keep-variable", keep_variables),
        *_make_flags("--keep-table", keep_tables),
        *_make_flags("--cpu", cpu),
        *_make_flags("--name", name),
        *_make_flags("--triple", triple),
        *(["--no-heap"] if no_heap else []),
        *_make_flags("--precision", precision),
        *_make_flags("--weights", weights),
        *_make_flags("--keep-f32", keep_f32),
        *(["--integer-only"] if integer_only else []),
        *_make_flags("--int16", int16),
        *_make_flags("--schedules", schedules),
        *(["--save-state-only"] if save_state_only else []),
        *(["--allow-tf32"] if allow_tf32 else []),
        *(["--no-winograd"] if no_winograd else []),
        *(["--no-optimize"] if no_optimize else []),
        *(["--keep-intermediates"] if keep_intermediates else []),
        *_make_flags("--cache", _find_cache(cache) or None),
    ]
    samples = list_sets(calibrate)
    measuring = [
        *(["--errors-as-json"] if samples else []),
        *(["--report-errors"] if report_errors else []),
        *(["--report-host-nodes"] if report_host_nodes else []),
        *([] if max_error is None else [f"--max-error={max_error}"]),
        *([] if tune is None else [f"--tune={tune}"]),
        *_make_flags("--tune-on", tune_on),
    ]
    with export(model) as files:
        is_whole = not outputs and not entries and not config
        ordered = _order_inputs(_format_inputs(inputs), files.inputs, is_whole)
        flags += make_port_flags(ordered, files.outputs if is_whole else outputs)
        for entry_name, entry in (entries or {}).items():
            ports = entry if isinstance(entry, Mapping) else {"outputs": entry}
            flags += [f"--entry={entry_name}", *make_port_flags(**ports)]
        if only_writes and path is not None:
            return _write_files(files, flags + measuring, os.fspath(path), samples)
        compiled = build(files, flags + measuring, path, samples, **running)
    compiled._sources = files.sources
    chosen = compiled.accuracy.kept if compiled.accuracy else []
    compiled._origin = Origin(model, flags + _make_flags("--keep-f32", chosen), samples)
    return compiled
