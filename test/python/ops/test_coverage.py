import json
import re
import subprocess
import sys

import ir_reference
import tensorflow as tf
from harness.dialect import RESOLVED_OPS, ROOT, mirrored_ops
from harness.graphs import build_model, merge_models
from harness.rows import all_rows
from harness.stablehlo import Jax, Text


def test_every_executable_op_has_a_row():
    tested = {op for row in all_rows() if row.refused is None for op in row.ops}
    executable = {name for name, op in mirrored_ops().items() if op["is_executable"]}
    assert sorted(executable - tested) == []


def test_every_hlo_op_has_a_row(tmp_path):
    rows = [row for row in all_rows() if isinstance(row, Jax | Text) and row.refused is None]
    models = [build_model(row, row.modes[0], f"row{i}") for i, row in enumerate(rows)]
    (tmp_path / "all.pb").write_bytes(merge_models(models).graph.SerializeToString())
    command = [ROOT / "build/bin/tfimp-translate", "--import-graphdef", "all.pb"]
    text = subprocess.check_output(command, cwd=tmp_path, text=True)
    ops = set(map(ir_reference.get_name, ir_reference.list_records("Op")))
    untested = {op for op in ops if op.startswith("hlo.")} - set(re.findall(r"hlo\.\w+", text))
    # The tests' JAX does not know these. The stored modules of a newer one have them.
    assert untested == {"hlo.exp2", "hlo.fma", "hlo.log2"}


def test_the_table_lists_every_op_that_compiles(tmp_path):
    """The compiler is asked about each op that TensorFlow has."""
    graph = tf.compat.v1.GraphDef()
    for op in [name for name in dir(tf.raw_ops) if name[0].isupper()]:
        graph.node.add(name=op, op=op)
    (tmp_path / "all.pb").write_bytes(graph.SerializeToString())
    # An output that is missing makes it describe the whole graph.
    command = [ROOT / "build/bin/tfimp-compile", "all.pb", "--describe=json", "--output=none"]
    described = json.loads(subprocess.check_output(command, cwd=tmp_path))
    known = described["ops"].keys() - described["unsupported_ops"]
    assert {"MatMul", "RefSwitch"} <= known
    listed = {op for row in all_rows() if row.refused is None for op in row.ops}
    listed.update(*RESOLVED_OPS.values())
    listed.update(name for name, op in mirrored_ops().items() if not op["is_executable"])
    assert sorted(known - listed) == []


def test_generated_docs_are_current():
    subprocess.run([sys.executable, ROOT / "scripts/generate_docs.py", "--check"], check=True)
