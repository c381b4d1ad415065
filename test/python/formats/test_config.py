"""tfcompile's tf2xla.Config."""

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from google.protobuf import text_format
from numpy.testing import assert_array_equal
from tensorflow.compiler.tf2xla import tf2xla_pb2

v1 = tf.compat.v1


def make_graph():
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, name="x")
        offset = tf.constant([1.0], name="offset")
        halves = tf.split(x, 2, name="halves")
        tf.subtract(halves[1], offset, name="difference")
        gain = v1.get_variable("gain", initializer=3.0, use_resource=True)
        total = v1.get_variable("total", initializer=10.0, use_resource=True)
        with tf.control_dependencies([total.assign_add(gain * tf.reduce_sum(x, name="terms"))]):
            tf.identity(total.read_value(), "sum")
    return graph


GRAPH = make_graph()
X = 'feed { id { node_name: "x" } shape { dim { size: 2 name: "rows" } } }\n'
SUM = 'fetch { id { node_name: "sum" } }\n'
CUT = """
# The order is not the graph's, and one feed is computed from another.
feed { id { node_name: "offset" } name: "b" }
feed { id { node_name: "halves" output_index: 1 } shape { dim { size: -1 } } type: DT_FLOAT }
feed { id { node_name: "x" } shape { dim { size: 2 } } }
fetch { id { node_name: "halves" } name: "first half" }
fetch { id { node_name: "difference" } shape { dim { size: 3 } } type: DT_FLOAT }
"""


def compile_with(text, folder, **options):
    path = folder / "graph.config"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return tfimp.compile(GRAPH, config=path, **options)


MESSAGE = text_format.Parse(CUT, tf2xla_pb2.Config())


@pytest.mark.parametrize(
    "contents",
    [CUT, MESSAGE.SerializeToString(), CUT.replace("\n", "\r\n").encode("utf-16")],
    ids=["text", "binary", "windows"],
)
def test_feeds_and_fetches(contents, tmp_path):
    model = compile_with(contents, tmp_path)
    shapes = [(name, spec.shape) for name, spec in model.inputs.items()]
    assert shapes == [("b", ()), ("halves:1", (None,)), ("x", (2,))]
    assert list(model.outputs) == ["first half", "difference"]
    half, difference = model(np.float32(5), np.float32([6, 7, 8]), np.float32([1, 2]))
    assert_array_equal(half, [1])
    assert_array_equal(difference, [1, 2, 3])


VARIABLES = """
variable { node_name: "gain" name: "factor" shape {} type: DT_FLOAT readonly: true }
variable { node_name: "total" }
"""


def test_variables_that_the_caller_sets(tmp_path):
    model = compile_with(X + SUM + VARIABLES, tmp_path)
    x = np.float32([1, 2])
    with pytest.raises(tfimp.Error, match="factor|total"):
        model(x)
    model.set_variable("factor", np.float32(2))
    model.set_variable("total", np.float32(100))
    assert [model(x), model(x), model.get_variable("total")] == [106, 112, 112]


def test_a_renamed_variable_keeps_its_place_in_checkpoints(tmp_path):
    with GRAPH.as_default(), v1.Session() as session:
        session.run(v1.global_variables_initializer())
        prefix = v1.train.Saver().save(session, str(tmp_path / "old"), write_meta_graph=False)
    model = compile_with(X + SUM + VARIABLES, tmp_path, checkpoint=prefix, inputs={"x": [None]})
    assert model(np.float32([1, 1, 2])) == 22
    model.set_variable("factor", np.float32(7))
    model.save_variables(tmp_path / "new")
    assert tf.train.load_variable(str(tmp_path / "new"), "gain") == 7


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "has no fetch"),
        (SUM + "fetch { id { nodename: 'x' } }", 'line 2, column 2.*no field named "nodename"'),
        (b"\x12\x7f\x00", "neither a text nor a binary"),
        (GRAPH.as_graph_def().SerializeToString(), "tf2xla.Config"),
        (SUM + "feed { }", "feed 1 of .* has no node_name"),
        (X + X + SUM, "feed 2 of .* is for 'x', as an earlier one is"),
        (SUM + SUM, "fetch 2 of .* is called 'sum', as an earlier one is"),
        ("fetch { id { node_name: 'x' output_index: -1 } }", "negative output_index -1"),
        (X + "fetch { id { node_name: 'halves' output_index: 2 } }", "halves.*2 (results|outputs)"),
        ("fetch { id { node_name: 'summ' } }", "'summ' is not in the graph.*'sum'"),
        (X.replace("2", "-2") + SUM, "negative size"),
        (SUM + "feed { id { node_name: 'x' } type: DT_INT32 }", "int32"),
        (SUM + "variable { node_name: 'gains' }", "'gains' is no variable.*did you mean 'gain'"),
        (SUM + "variable { node_name: 'gain' type: DT_INT32 }", "node 'gain'.*the type int32"),
        (SUM + "variable { node_name: 'gain' shape { dim { size: 2 } } }", r"the shape \[2\]"),
        (SUM + "variable { node_name: 'gain' name: 'total' }", "the name of another"),
        (X + SUM + VARIABLES.replace('"total"', '"total" readonly: true'), "writes.*'total'"),
    ],
    ids=lambda value: value if isinstance(value, str) and "{" not in value else "",
)
def test_bad_configs(text, message, tmp_path):
    with pytest.raises(tfimp.CompileError, match=message):
        compile_with(text, tmp_path)
