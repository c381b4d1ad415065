"""Variables, tables and strings, which a step makes and turns back into numbers."""

import numpy as np
import tensorflow as tf

from .picking import VECTORS, exact, filled, rule


@rule(2)
def update_variable(g):
    x, name = g.pick("fi", VECTORS, filled), g.make_name()
    indices = g.fresh([g.between(1, 4)], np.int32, low=0, high=x.shape[0] - 1)
    scatters, combine = g.chance(), g.choose([tf.subtract, lambda x, y: tf.concat([x, y], 0)])

    def function(x, indices):
        ops, unknown = tf.raw_ops, [None] * x.shape.rank
        variable = ops.VarHandleOp(dtype=x.dtype, shape=unknown, shared_name=name)
        with tf.control_dependencies([ops.AssignVariableOp(resource=variable, value=x)]):
            before = ops.ReadVariableOp(resource=variable, dtype=x.dtype)
        with tf.control_dependencies([before]):
            if scatters:
                rows = tf.gather(before, indices)
                update = ops.ResourceScatterAdd(resource=variable, indices=indices, updates=rows)
            else:
                update = ops.AssignAddVariableOp(resource=variable, value=tf.reverse(before, [0]))
        with tf.control_dependencies([update]):
            return combine(before, ops.ReadVariableOp(resource=variable, dtype=x.dtype))

    g.apply(function, x, indices)


def pick_integers(g):
    return g.pick("fi", where=lambda x: exact(x) and x.value.size < 2000)


@rule()
def look_up(g):
    name, keys = g.make_name(), g.rng.permutation(7)[:4] - 3

    def function(x, values):
        ops, types = tf.raw_ops, {"key_dtype": tf.int64, "value_dtype": values.dtype}
        table = ops.MutableHashTableV2(shared_name=name, **types)
        insert = ops.LookupTableInsertV2(table_handle=table, keys=keys, values=values)
        with tf.control_dependencies([insert]):
            wanted = tf.cast(x, tf.int64)
            return ops.LookupTableFindV2(table_handle=table, keys=wanted, default_value=values[0])

    g.apply(function, pick_integers(g), g.fresh([4]))


@rule(2)
def spell(g):
    edits = [
        lambda text: text + "0",
        lambda text: tf.strings.regex_replace(text, "[12]", "7"),
        lambda text: tf.where(tf.equal(text, "1"), "-5", text),
        lambda text: tf.transpose(tf.stack([text, tf.strings.strip(" " + text)])),
    ]
    readings = [
        tf.strings.length,
        tf.strings.to_number,
        lambda text: tf.strings.to_hash_bucket_fast(text, 7),
        lambda text: tf.unique(tf.reshape(text, [-1])).idx,
    ]
    edit, read = g.choose(edits), g.choose(readings)
    g.apply(lambda x: read(edit(tf.as_string(tf.cast(x, tf.int32)))), pick_integers(g))
