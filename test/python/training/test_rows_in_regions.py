"""Changing a few rows of a large variable or table inside branches and loops.

Each model has a memory limit that a copy of its state would exceed, unless it needs one.
"""

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from numpy.testing import assert_array_equal

ROWS = 50_000
LIMIT = 100_000
NUMBERS = [tf.TensorSpec([None], tf.int64, "numbers")]


def scatter_in_branches(variable, numbers):
    if numbers[0] % 2 == 0:
        variable.scatter_add(tf.IndexedSlices(tf.ones([tf.size(numbers), 2, 3]), numbers))
    elif numbers[0] % 3 == 0:
        variable[numbers[0], 1].assign([7.0, 8.0, 9.0])
    return tf.gather(variable, numbers)


def scatter_in_loops(variable, numbers):
    variable.scatter_add(tf.IndexedSlices(tf.ones([1, 2, 3]), numbers[:1]))
    total = tf.zeros([3])
    for number in numbers:
        before = tf.gather(variable, number)
        variable.scatter_sub(tf.IndexedSlices(tf.ones([2, 2, 3]), [number, numbers[0]]))
        for column in tf.range(number % 3):
            if column != 0:
                variable.scatter_nd_add([[number, 1, column]], [before[0, 0]])
        total += before[1] + tf.gather_nd(variable, [number, 0])
    variable.scatter_add(tf.IndexedSlices(tf.ones([1, 2, 3]), numbers[-1:]))
    return total + tf.gather(variable, numbers)


def sum_it_all_in_a_loop(variable, numbers):
    total = 0.0
    for number in numbers:
        if number % 2 == 0:
            variable.scatter_add(tf.IndexedSlices(tf.ones([1, 2, 3]), [number]))
        total += tf.reduce_sum(variable)
    return total


def assign_it_all_in_a_branch(variable, numbers):
    for number in numbers:
        variable.scatter_add(tf.IndexedSlices(tf.ones([1, 2, 3]), [number]))
    if numbers[0] % 3 == 0:
        variable.assign(-variable)
    return tf.gather(variable, numbers)


def draw_numbers(count, choices):
    rng = np.random.default_rng(0)
    return [rng.choice(choices, rng.integers(1, 40)).astype(np.int64) for _ in range(count)]


def compile_step(step, state, **options):
    function = tf.function(lambda numbers: step(state, numbers), input_signature=NUMBERS)
    return tfimp.compile(function, **options), function


@pytest.mark.parametrize(
    "step, limit",
    [
        (scatter_in_branches, LIMIT),
        (scatter_in_loops, LIMIT),
        (sum_it_all_in_a_loop, None),
        (assign_it_all_in_a_branch, None),
    ],
)
def test_a_variable_follows_tensorflow(step, limit):
    variable = tf.Variable(tf.ones([ROWS, 2, 3]), name="v")
    model, function = compile_step(step, variable, memory_limit=limit)
    for numbers in draw_numbers(12, [*range(30), ROWS - 1]):
        assert_array_equal(model(numbers), function(numbers))
    assert_array_equal(model.get_variable("v"), variable)


def test_a_failed_call_changes_nothing():
    variable = tf.Variable(tf.ones([ROWS, 2, 3]), name="v")
    model, _ = compile_step(scatter_in_loops, variable, memory_limit=LIMIT)
    with pytest.raises(tfimp.RunError, match=f"index {ROWS} is out of range"):
        model(np.array([1, 2, ROWS]))
    assert_array_equal(model.get_variable("v"), variable)


@pytest.mark.parametrize("dtype", [tf.int64, tf.string])
def test_a_table_follows_tensorflow(dtype):
    def encode(numbers):
        return tf.strings.as_string(numbers) if dtype == tf.string else numbers

    def step(table, numbers):
        total = tf.constant(0, tf.int64)
        for number in numbers:
            found = tf.reshape(table.lookup(encode(number)), [])
            if found < 0:
                table.insert(
                    encode(tf.stack([number, number + 1])), tf.stack([table.size(), total % 99])
                )
            elif found % 2 == 0:
                table.remove(encode(tf.stack([number, number - 1])))
            total += tf.reshape(table.lookup(encode(number + 1)), [])
        return tf.concat([[total, table.size()], table.lookup(encode(numbers))], 0)

    table = tf.lookup.experimental.MutableHashTable(dtype, tf.int64, -1)
    first = tf.range(20, ROWS, dtype=tf.int64)
    table.insert(encode(first), first)
    model, function = compile_step(step, table, memory_limit=LIMIT)
    # The entries at the end move when others are removed.
    for numbers in draw_numbers(40, [*range(-3, 40), *range(ROWS - 20, ROWS + 20)]):
        assert_array_equal(model(numbers), function(numbers))
    keys, values = (model.get_variable(name) for name in sorted(model.variables))
    expected = zip(*(column.numpy() for column in table.export()), strict=True)
    assert dict(zip(keys, values, strict=True)) == dict(expected)


@pytest.mark.parametrize("repeats, limit", [(False, LIMIT), (True, None)])
def test_a_dense_table_follows_tensorflow(repeats, limit):
    def step(table, numbers):
        if repeats:
            for number in numbers:
                table.insert(number, table.size())
        elif numbers[0] % 2 == 0:
            table.insert(numbers, numbers + table.size())
        return table.lookup(tf.range(60, dtype=tf.int64))

    table = tf.lookup.experimental.DenseHashTable(tf.int64, tf.int64, -1, -2, -3, 8)
    table.insert(*[tf.range(30, ROWS // 2, dtype=tf.int64)] * 2)
    model, function = compile_step(step, table, memory_limit=limit)
    for numbers in draw_numbers(8, range(60)):
        assert_array_equal(model(numbers), function(numbers))
