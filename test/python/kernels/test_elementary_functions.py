"""Checks the functions that run on vectors, from denormal numbers to infinities."""

import numpy as np
import pytest
from kernel_graph import Graph, list_processors

pytestmark = [
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
    pytest.mark.parametrize("cpu", list_processors()),
]

UNARY = {op: getattr(np, op.lower()) for op in ["Sin", "Cos", "Tan", "Sinh", "Cosh"]}
UNARY |= {f"A{op.lower()}": getattr(np, f"arc{op.lower()}") for op in [*UNARY, "Tanh"]}
OF_DOUBLES = {op: getattr(np, op.lower()) for op in ["Exp", "Expm1", "Log", "Log1p", "Tanh"]}


def pair_up(special):
    special = np.concatenate([special, np.negative(special)])
    return np.repeat(special, len(special)), np.tile(special, len(special))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_real_functions(cpu, dtype, tmp_path):
    graph = Graph(dynamic=False)
    limits = np.finfo(dtype)
    edges = pair_up([0, np.inf, np.nan, 0.5, 1, 2, 3, limits.max, limits.smallest_subnormal])
    others = [
        np.frombuffer(graph.rng.bytes(5000 * limits.bits // 8), dtype),
        *(graph.rng.normal(0, scale, 3000) for scale in (0.5, 3, 300, 1e5)),
        np.arange(3000) * 41 * np.pi / 2,
        np.log(limits.max) + np.linspace(-1, 1, 99),
        np.log(limits.smallest_subnormal) + np.linspace(-1, 9, 99),
        1 + np.arange(-50, 50) * limits.eps,
    ]
    others = np.concatenate(others, dtype=dtype)
    x = graph.input(np.concatenate([edges[0], others], dtype=dtype))
    y = graph.input(np.concatenate([edges[1], graph.rng.permutation(others)], dtype=dtype))

    def expect(op, function, *operands):
        exact = function(*(operand.value.astype(np.longdouble) for operand in operands))
        node = graph.runs_as(graph.add(op, operands, exact.astype(dtype)), "elementwise")
        graph.expect(node, 3 * limits.eps, 2 * limits.smallest_subnormal)
        return node

    for op, function in (UNARY | OF_DOUBLES if dtype == np.float64 else UNARY).items():
        expect(op, function, x)
    expect("Atan2", np.arctan2, y, x)
    expect("Pow", np.power, x, y)
    graph.check(tmp_path, cpu)


def test_odd_functions_keep_the_sign_of_zero(cpu, tmp_path):
    graph = Graph(dynamic=False)
    for dtype in np.float32, np.float64:
        zeros = np.array([0.0, -0.0] * 8, dtype)
        x = graph.input(zeros)
        for op in [
            "Sin",
            "Tan",
            "Sinh",
            "Tanh",
            "Asin",
            "Atan",
            "Asinh",
            "Atanh",
            "Expm1",
            "Log1p",
        ]:
            inverse = graph.add("Reciprocal", [graph.add(op, [x], zeros)], 1 / zeros)
            graph.expect(graph.runs_as(inverse, "elementwise"))
    graph.check(tmp_path, cpu)


def test_complex_functions(cpu, tmp_path):
    graph = Graph(dynamic=True)
    limits = np.finfo(np.float32)
    edges = np.stack(pair_up([0, np.inf, np.nan, 1, 89, limits.max, 1e-44]), 1)
    parts = np.concatenate([edges, graph.rng.normal(0, 9, (999, 2))], dtype=np.float32)
    z = graph.input(parts.view(np.complex64)[:, 0])
    wide = z.value.astype(np.complex128)
    single = np.dtype(np.float32)

    def expect_part(op, node, part):
        result = graph.add(op, [node], part.astype(single), single, Tout=single)
        close = 5 * limits.eps, 2 * limits.smallest_subnormal
        graph.expect(graph.runs_as(result, "elementwise"), *close)

    expect_part("ComplexAbs", z, np.abs(wide))
    for op, exact in {"Exp": np.exp(wide), "Log": np.log(wide)}.items():
        node = graph.add(op, [z], exact)
        expect_part("Real", node, exact.real)
        expect_part("Imag", node, exact.imag)

    def require_vectors(text):
        assert "elementwise<lanes = 1>" not in text
        return text

    graph.check(tmp_path, cpu, edit=require_vectors)
