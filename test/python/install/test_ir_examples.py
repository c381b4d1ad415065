"""The IR in the descriptions of the dialects and the passes."""

import re
import subprocess
from pathlib import Path

import ir_reference
import tfimp

OPT = Path(tfimp.__file__).parents[2] / "bin/tfimp-opt"
EXAMPLE = re.compile(r"```mlir\n(.*?)```", re.S)


def test_examples_parse():
    examples = []
    for source in sorted(ir_reference.SOURCES.rglob("*.td")):
        text = source.read_text()
        for example in EXAMPLE.finditer(text):
            line = text.count("\n", 0, example.start()) + 1
            examples.append((f"{source.relative_to(ir_reference.ROOT)}:{line}", example[1]))
    # These are put together from parts.
    for op in ir_reference.list_records("Op"):
        if "HLO_StatefulOp" in op["!superclasses"]:
            examples.append((ir_reference.get_name(op), EXAMPLE.search(op["description"])[1]))
    assert examples

    def parse(text):
        command = [OPT, "--split-input-file"]
        return subprocess.run(command, input=text, capture_output=True, text=True, check=False)

    # One process parses them all. Only if that fails is each one tried, to tell where it is.
    together = parse("\n// -----\n".join(code for _, code in examples))
    assert together.returncode == 0, "\n".join(
        f"{place}: {done.stderr}" for place, code in examples if (done := parse(code)).returncode
    )


def test_each_op_is_in_its_example():
    # An op that mirrors one of TFLite's needs only its summary.
    ops = [op for op in ir_reference.list_records("Op") if ir_reference.get_dialect(op) != "tfl"]
    assert {"host", "kernel", "prim"} <= set(map(ir_reference.get_dialect, ops))

    def is_shown(op):
        name = re.compile(rf"\b{re.escape(ir_reference.get_name(op))}\b")
        return any(map(name.search, EXAMPLE.findall(op["description"])))

    assert [ir_reference.get_name(op) for op in ops if not is_shown(op)] == []


def test_each_pass_has_an_example():
    passes = ir_reference.list_records("PassBase")
    assert passes
    lacking = [each for each in passes if not EXAMPLE.search(each["description"])]
    assert list(map(ir_reference.get_name, lacking)) == []
