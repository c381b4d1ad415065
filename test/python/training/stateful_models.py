"""Models whose variables the tests of checkpoints and of sharing follow."""

import tensorflow as tf

v1 = tf.compat.v1


class Net(tf.Module):
    """Has two variables with no name, two with one name, and one that no function writes."""

    def __init__(self, start=0, frozen=2.0):
        start = float(start)
        self.a, self.b = tf.Variable(start + 1), tf.Variable(start + 10)
        self.inner = tf.Module()
        self.inner.pair = [tf.Variable(start + x, name="w") for x in (100.0, 1000.0)]
        self.frozen = tf.Variable(frozen, name="frozen")

    def list_trained(self):
        return [self.a, self.b, *self.inner.pair]

    def read(self):
        return [float(each) for each in (*self.list_trained(), self.frozen)]

    @tf.function(input_signature=[tf.TensorSpec([], name="x")])
    def step(self, x):
        trained = [each.assign_add(x) for each in self.list_trained()]
        return {"y": tf.stack([*trained, self.frozen])}

    @tf.function(input_signature=[tf.TensorSpec([], name="x")])
    def step_a(self, x):
        return {"y": tf.stack([self.a.assign_add(x), self.inner.pair[0].assign_add(x)])}

    @tf.function(input_signature=[tf.TensorSpec([], name="x")])
    def step_b(self, x):
        return {"y": tf.stack([self.b.assign_add(x), self.inner.pair[1].assign_add(x)])}


def build_renamed():
    """Returns a graph whose saver swaps two names and splits a tensor; the saver; the variables."""
    with tf.Graph().as_default() as graph:
        a, b = v1.Variable(1.0, name="a"), v1.Variable(10.0, name="b")
        parts = v1.get_variable(
            "table",
            [3, 4],
            initializer=v1.ones_initializer(),
            partitioner=v1.fixed_size_partitioner(2, axis=1),
        )
        first, second = parts
        tf.group(a.assign_add(1.0), first.assign_add([[1.0, 2]] * 3), name="step_first")
        tf.group(b.assign_add(1.0), second.assign_add([[3.0, 4]] * 3), name="step_second")
        fetches = [tf.identity(a), tf.identity(b), tf.convert_to_tensor(parts)]
        v1.global_variables_initializer()
        return graph, v1.train.Saver({"b": a, "a": b, "table": list(parts)}), fetches
