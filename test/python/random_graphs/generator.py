"""Random programs, with TensorFlow's value for each of their tensors.

Each tensor also has a shadow, which is computed from operands with a rounding error added. The
two differ by about as much as two right implementations may, which gives the tolerance. NaN
and infinities have none: where they end up does not depend on the order of a sum.
"""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable

import numpy as np
import tensorflow as tf

MAX_ELEMENTS = 40_000
# The limit for a layer that is made to be large, and that no later step takes.
MAX_LAYER_ELEMENTS = 1_000_000
MAX_RANK = 5
# Sums of products of such integers are exact in float32, in any order.
MAX_MAGNITUDE = 200
ROUNDING = 1e-6


class Inapplicable(Exception):
    """A rule finds no operands, or gives a result that is of no use."""


def finite_part(value):
    return np.nan_to_num(value, posinf=0, neginf=0)


def special_part(value):
    return np.where(np.isfinite(value), 0, value)


def agree_on_specials(first, second):
    return np.array_equal(special_part(first), special_part(second), equal_nan=True)


@dataclasses.dataclass(eq=False)
class Node:
    name: str
    value: np.ndarray
    shadow: np.ndarray
    function: Callable | None = None
    operands: tuple["Node", ...] = ()
    # For a fed tensor, its declared sizes. None makes a source a constant.
    declared: list[int | None] | None = None

    @property
    def shape(self):
        return self.value.shape

    @property
    def rank(self):
        return self.value.ndim

    @property
    def is_float(self):
        return self.value.dtype.kind == "f"

    @property
    def is_exact(self):
        """Whether rounding cannot change it, so that a discontinuous op may take it."""
        return np.array_equal(self.value, self.shadow, equal_nan=True)

    @property
    def is_finite(self):
        return bool(np.isfinite(self.value).all())

    @property
    def may_change_sign(self):
        return not self.is_exact and bool(np.any(np.abs(self.value) <= self.tolerance))

    @property
    def tolerance(self):
        if not self.is_float:
            return 0
        return 30 * float(np.abs(finite_part(self.shadow) - finite_part(self.value)).max(initial=0))


class Generator:
    """Makes a program by applying rules, which choose their operands and call `apply`."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.nodes = []
        self._seed = seed
        self._numbers = itertools.count()
        self._unknown_share = self.choose([0, 0, 0.3, 1])
        self._special_share = self.choose([0, 0, 0.05, 0.2])
        self._max_elements = MAX_ELEMENTS
        self._rule = ""
        self._focus = None

    @contextlib.contextmanager
    def allowing_large(self):
        self._max_elements = MAX_LAYER_ELEMENTS
        try:
            yield
        finally:
            self._max_elements = MAX_ELEMENTS

    def choose(self, options):
        options = list(options)
        if not options:
            raise Inapplicable
        return options[self.rng.integers(len(options))]

    def between(self, low, high):
        return self.choose(range(low, high + 1))

    def chance(self, probability=0.5):
        return bool(self.rng.random() < probability)

    def size(self):
        return self.choose([1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 13, 16, 17, 24, 33, 48])

    def make_name(self):
        """Returns a name that no other program has, as TensorFlow keeps resources for good."""
        return f"resource_{self._seed}_{next(self._numbers)}"

    def source(self, value, constant=None):
        """Returns a constant or a fed tensor."""
        value = np.asarray(value)
        if value.size > self._max_elements:
            raise Inapplicable
        node = Node(f"source_{next(self._numbers)}", value, value)
        if not (self.chance() if constant is None else constant):
            node.declared = [None if self.chance(self._unknown_share) else n for n in value.shape]
        return node

    def fresh(self, shape, dtype=np.float32, constant=None, low=-3, high=3):
        """Returns a source of small integers, which in some programs may be spoilt."""
        if np.prod(shape) > self._max_elements:
            raise Inapplicable
        value = self.rng.integers(low, high + 1, shape).astype(dtype)
        if value.dtype.kind == "f" and self.chance(self._special_share):
            self.spoil(value)
        return self.source(value, constant)

    def spoil(self, value):
        """Makes a few elements NaN or infinite."""
        for _ in range(min(self.between(1, 3), value.size // 4)):
            value.flat[self.rng.integers(value.size)] = self.choose([np.nan, np.inf, -np.inf])

    def pick(self, kinds="f", ranks=range(MAX_RANK + 1), where=lambda node: True):
        """Returns a tensor of one of NumPy's `kinds`, most often a recent one."""
        fitting = [
            node
            for node in ([self._focus] if self._focus else self.nodes)
            if node.value.dtype.kind in kinds
            and node.rank in ranks
            and node.value.size <= self._max_elements
            and where(node)
        ]
        return self.choose(fitting[-2:] if self.chance(0.6) else fitting)

    def partner(self, x, exact=False):
        """Returns a tensor of the type of `x` that broadcasts to its shape."""

        def fits(y):
            sizes = zip(y.shape[::-1], x.shape[::-1], strict=False)
            is_alike = y.value.dtype == x.value.dtype and (y.is_exact or not exact)
            return is_alike and y.rank <= x.rank and all(n in (1, m) for n, m in sizes)

        if self.chance() and any(map(fits, self.nodes)):
            return self.choose(filter(fits, self.nodes))
        shape = [1 if self.chance(0.3) else n for n in x.shape[self.between(0, x.rank) :]]
        return self.fresh(shape, x.value.dtype)

    def apply(self, function, *operands, rounds=False, specials=True):
        """`rounds` says that even a result that is an integer may be inexact.

        `specials` says that TensorFlow's result is definite for NaN and infinities too.
        """
        if not all(x.is_finite for x in operands):
            # An infinity times a number near zero takes its sign from a rounding error.
            is_unsure = len(operands) > 1 and any(x.may_change_sign for x in operands)
            if is_unsure or not specials:
                raise Inapplicable
        value, shadow = (
            np.asarray(function(*(tf.constant(getattr(x, field)) for x in operands)))
            for field in ("value", "shadow")
        )
        finite = finite_part(value)
        if not (
            value.shape == shadow.shape
            and value.size <= self._max_elements
            and value.ndim <= MAX_RANK
            and (value.size > 0 or self.chance(0.2))
            and np.all(np.abs(finite) <= MAX_MAGNITUDE)
            and np.isnan(value).sum() <= (value.size + 1) // 2
            and agree_on_specials(value, shadow)
        ):
            raise Inapplicable
        is_inexact = rounds or not all(x.is_exact for x in operands)
        if value.dtype.kind == "f" and (is_inexact or np.any(finite != np.round(finite))):
            # A sum that cancels has the rounding error of its terms.
            terms = [finite, *(finite_part(x.value) for x in operands)]
            scale = max(np.abs(x).max(initial=1) for x in terms)
            # It adds to the operands' error, which it could otherwise cancel.
            error = finite_part(shadow) - finite
            signs = np.where(error == 0, self.rng.choice([-1, 1], value.shape), np.sign(error))
            shadow = np.asarray(shadow + ROUNDING * scale * signs, value.dtype)
        node = Node(f"{self._rule}_{next(self._numbers)}", value, shadow, function, operands)
        if not node.tolerance < 0.05 * np.abs(finite).max(initial=1):
            raise Inapplicable
        self.nodes.append(node)
        return node

    def attempt(self, rule):
        self._rule = rule.__name__
        with contextlib.suppress(Inapplicable):
            rule(self)

    def follow(self, x, rule, where):
        """Returns what `rule` makes of `x` if that is acceptable, and else `x`."""
        count, name, self._focus = len(self.nodes), self._rule, x
        self.attempt(rule)
        self._rule, self._focus = name, None
        if len(self.nodes) > count and where(self.nodes[-1]):
            return self.nodes[-1]
        del self.nodes[count:]
        return x

    def generate(self, rules):
        """Returns the outputs of a program of 5 to 60 steps."""
        for rank in (4, self.between(0, 3)):
            shape = [self.between(1, 2), self.between(3, 12), self.between(3, 12), self.size()]
            self.nodes.append(self.fresh(shape[4 - rank :], constant=False))
        steps = self.between(5, 60)
        while len(self.nodes) < steps + 2:
            self.attempt(self.choose(rules))
        used = {operand for node in self.nodes for operand in node.operands}
        return [x for x in self.nodes if x.function and (x not in used or self.chance(0.05))]


@dataclasses.dataclass(frozen=True)
class Program:
    outputs: tuple[Node, ...]
    # Whether branches and loops are made of Switch and Merge.
    v1: bool
    # The tensors that are fed, though the program could compute them.
    cuts: frozenset[Node] = frozenset()

    @staticmethod
    def random(seed, rules):
        generator = Generator(seed)
        return Program(tuple(generator.generate(rules)), generator.chance())

    def list_nodes(self):
        """Returns what the outputs need, operands first."""
        ordered = {}

        def visit(node):
            if node not in ordered:
                for operand in () if node in self.cuts else node.operands:
                    visit(operand)
                ordered[node] = None

        for output in self.outputs:
            visit(output)
        return list(ordered)

    def build(self):
        """Returns the GraphDef and its feeds. Each tensor has the name of its node."""
        tensors, feeds = {}, {}
        if self.v1:
            tf.compat.v1.disable_control_flow_v2()
        try:
            with tf.Graph().as_default() as graph:
                for node in self.list_nodes():
                    if node in self.cuts or node.declared is not None:
                        shape = node.shape if node.declared is None else node.declared
                        tensor = tf.compat.v1.placeholder(node.value.dtype, shape, node.name)
                        feeds[node.name] = node.value
                    elif node.function:
                        with graph.name_scope(f"in_{node.name}"):
                            tensor = node.function(*(tensors[x] for x in node.operands))
                        tensor = tf.identity(tensor, node.name)
                        # Where TensorFlow loses a rank, some of its functions refuse the tensor.
                        tensor.set_shape([None] * node.rank)
                    else:
                        tensor = tf.constant(node.value, name=node.name)
                    tensors[node] = tensor
        finally:
            tf.compat.v1.enable_control_flow_v2()
        return graph.as_graph_def(), feeds

    def list_simpler(self):
        """Yields programs that have fewer outputs or fewer steps."""
        steps = [node for node in self.list_nodes() if node.function and node not in self.cuts]
        if len(self.outputs) > 1 or len(steps) > 1:
            for node in steps:
                if self.outputs != (node,):
                    yield dataclasses.replace(self, outputs=(node,))
        for node in self.outputs if len(self.outputs) > 1 else ():
            yield dataclasses.replace(self, outputs=tuple(x for x in self.outputs if x is not node))
        for node in reversed(steps):
            if node not in self.outputs:
                yield dataclasses.replace(self, cuts=self.cuts | {node})

    def shrink(self, fails):
        """Returns a program that `fails`, while none that is simpler does."""
        program = self
        while simpler := next(filter(fails, program.list_simpler()), None):
            program = simpler
        return program
