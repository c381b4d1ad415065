"""The ops of StableHLO, as JAX exports them. JAX gives the expected results."""

import functools

import numpy as np
from harness import (
    COMPLEXES,
    T,
    bf16,
    boolean,
    c64,
    f16,
    f32,
    f64,
    i8,
    i32,
    i64,
    table,
    u8,
    u16,
    u32,
    u64,
)
from harness.stablehlo import Jax, Text
from jax import lax, nn, random, scipy, vjp, vmap
from jax import numpy as jnp


def each(*functions):
    return lambda *operands: [function(*operands) for function in functions]


def with_gradient(function):
    def both(*operands):
        y, pull_back = vjp(function, *operands)
        return y, pull_back(jnp.cos(y))

    return both


def pairs(*functions):
    """Applies them to each pair of a vector's elements."""
    return lambda x: each(*functions)(*jnp.meshgrid(x, x))


def signs(*results):
    return [*results, *(np.signbit(x) & (x == x) for x in results)]


ROUNDING = [lax.floor, lax.ceil, lax.round, jnp.rint, lax.sign, lax.abs, lax.neg, lax.cbrt]
ELEMENTARY = [lax.sqrt, lax.rsqrt, lax.exp, lax.expm1, lax.log, lax.log1p, lax.logistic, lax.tanh]
TRIGONOMETRY = [lax.sin, lax.cos, lax.tan]
COMPOSITES = [lax.erf, lax.erfc, lax.erf_inv, lax.asin, lax.acos, lax.atan, lax.sinh, lax.cosh]
COMPOSITES += [lax.asinh, lax.atanh, lax.lgamma, lax.digamma, lax.bessel_i0e, lax.exp2]
COMPARISONS = [lax.eq, lax.ne, lax.lt, lax.le, lax.gt, lax.ge]
SHIFTS = [lax.shift_left, lax.shift_right_logical, lax.shift_right_arithmetic]
LOGIC = [lax.bitwise_and, lax.bitwise_or, lax.bitwise_xor]
ARITHMETIC = [lax.add, lax.sub, lax.mul, lax.div]


def converting(*types):
    return each(*(functools.partial(lax.convert_element_type, new_dtype=x) for x in types))


test_elementwise = table(
    Jax("rounding", each(*ROUNDING), T.edges(), over=[f16, f32, f64], post=signs),
    Jax("elementary", each(*ELEMENTARY, lax.is_finite), T.edges(), over=[f32, f64]),
    Jax("elementary", each(*ELEMENTARY, *TRIGONOMETRY), T(9, low=0.1, high=1), over=[bf16, f32]),
    Jax("elementary", each(*ELEMENTARY, *TRIGONOMETRY, lax.sign, lax.abs), T(9), over=COMPLEXES),
    Jax("composites", each(*COMPOSITES), f32(9, low=0.1, high=0.9)),
    Jax("arithmetic", pairs(*ARITHMETIC, lax.rem, lax.max, lax.min, lax.atan2), f32.edges()),
    Jax("arithmetic", each(*ARITHMETIC, lax.pow), T(7), T(7), over=[f32, c64]),
    Jax("arithmetic", pairs(*ARITHMETIC, lax.rem, lax.max), T.edges(), over=[i8, i32, u8, u64]),
    Jax("arithmetic", each(lax.sign, lax.neg), T.edges(), over=[i32, u8]),
    Jax("bits", pairs(*SHIFTS, *LOGIC), T.edges(), over=[i8, i32, u16, u64]),
    Jax("bits", each(lax.clz, lax.population_count, jnp.invert), T.edges(), over=[i8, u32, i64]),
    Jax("bits", pairs(*LOGIC, jnp.add, jnp.multiply, lax.max, lax.min), boolean.edges()),
    Jax("compare", pairs(*COMPARISONS), T.edges(), over=[f32, i8, u32, boolean]),
    Jax("compare", each(lax.eq, lax.ne, jnp.less), c64.of([1, 2j, 3]), c64.of([1, 3j, 2])),
    Jax("select", lax.select, boolean(2, 3), f32(2, 3), f32(2, 3), shapes="b, _"),
    Jax("select", lax.select, boolean(), f32(2, 3), f32(2, 3)),
    Jax("clamp", lax.clamp, T(), T(9), T(9), over=[f32, i32]),
    Jax("convert", converting("i1", "u1", "i4", "u4", "?", "f2", "c8"), T.edges(), over=[f16, f32]),
    Jax("convert", converting("i4", "i8", "u8", "f4"), f64.of([2**63, 2**64, -(2**31) - 1, 0.9])),
    Jax("convert", converting("i1", "u4", "f4", "?"), T.edges(), over=[i32, u8, boolean]),
    Jax("complex", lambda x, y: each(lax.real, lax.imag, lax.conj)(x + 1j * y), f32(3), f32(3)),
    Jax("bitcast", lambda x: [x.view(t) for t in ("u1", "i4", "i8")], f64(2, 3)),
    Jax("bitcast", lambda x: lax.bitcast_convert_type(x, "u4"), u8(3, 4)),
    Jax("nextafter", lax.nextafter, f32(9), f32(9), rtol=0, atol=0),
    [
        Jax(
            "reduce_precision",
            lambda x, bits=bits: lax.reduce_precision(x, *bits),
            T.of([0.1, -1.0625, 1.1875, 7e4, 65519, 3e-5, -1e-9, np.inf, np.nan]),
            over=[f32, f64],
            rtol=0,
            atol=0,
        )
        for bits in [(5, 10), (8, 3), (3, 0), (12, 60)]
    ],
)


def take(x, indices, mode):
    return x.at[indices].get(mode=mode)


def slice_rows(x, starts):
    return vmap(lambda row, start: lax.dynamic_slice(row, [start], [2]))(x, starts)


def updating(*names):
    return each(*(lambda x, i, y, name=name: getattr(x.at[i], name)(y) for name in names))


def scatter_windows(x, starts, updates):
    return lax.scatter_add(x, starts, updates, lax.ScatterDimensionNumbers((0, 2), (), (1, 0)))


def reshaping(x):
    rows = x.shape[0]
    return [
        x.reshape(rows * 2, -1),
        x.transpose(2, 0, 1)[::-1],
        jnp.concatenate([x, 2 * x]),
        jnp.broadcast_to(x[:, :1], (3, rows, 5, 4)),
        lax.broadcasted_iota(jnp.float32, x.shape, 0),
        x[1:, ::2, 1:3],
        x[::2],
        lax.pad(x, 7.0, [(1, 2, 1), (-1, 0, 2), (0, -1, 0)]),
        lax.pad(x, 7.0, [(rows, 0, 0), (0, 0, 0), (0, 0, 0)]),
    ]


ANY = [None, "b, ..."]
WILD = i32.of([0, 4, -1, 9, -7, 2])

test_movement = table(
    [Jax("shapes", reshaping, f32(3, 2, 4), shapes=shapes) for shapes in ANY],
    Jax("shapes", lambda x: [x.T, x[::-1], lax.pad(x, 1.0, [(1, 1, 2)] * 2)], f32(0, 2)),
    Jax("shapes", lambda x: x.reshape(-1, 4), f32(8), shapes="4 * n"),
    [
        Jax(
            "dynamic_slice",
            lambda x, i: lax.dynamic_slice_in_dim(x, i, 2, 1),
            f32(3, 5),
            start,
            shapes=[shapes, None],
        )
        for shapes in ANY
        for start in [i32.of(1), i32.of(9), u8.of(200)]
    ],
    Jax("dynamic_update_slice", lax.dynamic_update_slice, f32(4, 5), f32(2, 2), i32.of([1, 9])),
    [
        Jax("gather", functools.partial(take, mode=mode), f32(5, 3), WILD, shapes=[shapes, "n"])
        for mode in ["clip", "fill"]
        for shapes in [None, "_, d"]
    ],
    Jax("gather", slice_rows, T(6, 5), WILD, over=[f32, boolean, c64]),
    Jax("gather", lambda x, i: jnp.take_along_axis(x, i, 1), f32(2, 9, 3), u8(2, 4, 3, high=8)),
    Jax("gather", with_gradient(lambda x: x[jnp.array([1, 1, 0]), 1:]), f32(3, 4)),
    Jax(
        "scatter",
        updating("add", "multiply", "min", "max", "subtract"),
        T(5, 3),
        WILD,
        T(6, 3),
        over=[f32, i32],
    ),
    Jax(
        "scatter",
        updating("set"),
        f32(5, 3),
        i32.of([3, 9, 0]),
        f32(3, 3),
        shapes=["_, d", None, "_, d"],
    ),
    Jax("scatter", updating("min", "max"), f32(3), i32.of([0, 0, 1]), f32.of([np.nan, 1, 1])),
    Jax("scatter", lambda x, i: x.at[i].apply(jnp.sin), f32(5, 3), WILD),
    Jax("scatter", vmap(updating("add")), f32(2, 5), i32(2, 4, low=0, high=5), f32(2, 4)),
    Jax("scatter", scatter_windows, f32(4, 5), i32.of([[0, 1], [4, 0], [-1, 0]]), f32(2, 3, 2)),
)


def choose_larger(a, b):
    return [jnp.where(a[0] * a[0] >= b[0] * b[0], x, y) for x, y in zip(a, b, strict=True)]


def pooling(function, init, *window, **options):
    return lambda x: lax.reduce_window(x, np.array(init, x.dtype), function, *window, **options)


REDUCTIONS = [jnp.sum, jnp.prod, jnp.max, jnp.min, jnp.argmax, jnp.argmin]
SCANS = [lax.cumsum, lax.cumprod, lax.cummax, lax.cummin, lax.cumlogsumexp]
MAX_POOL = pooling(lax.max, -np.inf, (1, 3, 2), (1, 2, 1), "SAME")
DILATED = {"base_dilation": (2, 1), "window_dilation": (1, 2)}
SPECIAL = f32.of([[1, np.nan, -0.0, 0, np.inf, 1, -2, np.nan], [3, 3, -np.inf, 0, -0.0, 3, 2, 1]])

test_reductions = table(
    [
        Jax(
            "reduce",
            each(*(functools.partial(f, axis=0) for f in REDUCTIONS)),
            T(5, 3),
            over=[f32, i32],
            shapes=shapes,
        )
        for shapes in ANY
    ],
    Jax("reduce", each(*(functools.partial(f, axis=1) for f in REDUCTIONS)), SPECIAL),
    Jax("reduce", lambda x: [x.all(0), x.any(1), x.argmax(1)], boolean(3, 2)),
    Jax("reduce", lambda x: [x.sum(0), lax.reduce(x, 5.0, lax.max, [0, 1])], f32(0, 2)),
    [
        Jax(
            "reduce",
            lambda x: lax.reduce(x, 0, lax.bitwise_xor, [2, 0]),
            i32(5, 2, 3),
            shapes=shapes,
        )
        for shapes in ANY
    ],
    Jax(
        "reduce",
        lambda x, y: lax.reduce((x, y), (0.0, 0), choose_larger, [1]),
        f32(2, 7),
        i32(2, 7),
    ),
    [
        Jax(
            "cumulative",
            each(*(functools.partial(f, reverse=back) for f in SCANS)),
            f32(7, 2),
            shapes=shapes,
        )
        for back in [False, True]
        for shapes in ANY
    ],
    [Jax("reduce_window", with_gradient(MAX_POOL), f32(2, 7, 4), shapes=shapes) for shapes in ANY],
    Jax("reduce_window", MAX_POOL, f32(2, 8, 4), shapes="b, 2 * h, _"),
    Jax("reduce_window", pooling(lax.max, -np.inf, (1, 2), (1, 2), "VALID"), SPECIAL),
    Jax(
        "reduce_window",
        lambda x: pooling(lax.max, -np.inf, (3, 2, 1), (1, 2, 1), "SAME")(jnp.dstack([x] * 19)),
        SPECIAL,
    ),
    Jax("reduce_window", pooling(lax.min, np.inf, (9, 4), (2, 1), "SAME"), SPECIAL),
    Jax(
        "reduce_window", with_gradient(pooling(lax.max, -np.inf, (6, 6), (3, 2), "SAME")), f32(7, 9)
    ),
    Jax(
        "reduce_window",
        with_gradient(pooling(lax.add, 0, (2, 3), (1, 2), [(1, 0), (2, 2)], **DILATED)),
        f32(4, 9),
    ),
    Jax("reduce_window", pooling(lax.max, -128, (2, 2), (2, 2), "SAME"), i8(5, 5)),
    Jax("reduce_window", pooling(lax.add, 0, (5,), (1,), "VALID"), f32(2)),
    [
        Jax("reduce_window", pooling(jnp.logaddexp, -np.inf, size, (2, 1), "SAME"), f32(7, 8))
        for size in [(2, 2), (5, 6)]
    ],
    Jax(
        "sort",
        each(jnp.sort, jnp.argsort, functools.partial(jnp.argsort, descending=True)),
        SPECIAL,
    ),
    Jax(
        "sort", lambda x: jnp.sort(x, 0), T(9, 2), over=[bf16, i8, u64, boolean, c64], shapes="b, _"
    ),
    Jax("sort", lambda *xs: lax.sort(xs, num_keys=2), i32(20, low=0, high=2), u8(20), f32(20)),
    Jax("top_k", lambda x: lax.top_k(x, 3), T(2, 9), over=[f32, i32], shapes="b, _"),
    Jax("top_k", lambda x: lax.top_k(x, 7), SPECIAL),
    Jax("top_k", lambda x: lax.top_k(x, x.shape[0]), f32(2, 5), shapes="k, k + 3"),
    Jax("top_k", lambda x: [lax.approx_max_k(x, 2), lax.approx_min_k(x, 3, 0)], f32(4, 9)),
    Jax("top_k", lambda x: lax.approx_max_k(x, x.shape[0]), f32(2, 5), shapes="k, k + 3"),
)


def convolving(layout=("NHWC", "HWIO", "NHWC"), strides=(1, 1), padding="SAME", **options):
    return lambda x, w: lax.conv_general_dilated(
        x, w, strides, padding, dimension_numbers=layout, **options
    )


def attend(q, k):
    return jnp.einsum("bhts,bshd->bthd", nn.softmax(jnp.einsum("bthd,bshd->bhts", q, k)), k)


def widening(dtype):
    return functools.partial(jnp.matmul, preferred_element_type=dtype)


FOURIER = [jnp.fft.fft, jnp.fft.ifft2, jnp.fft.fftn, jnp.fft.rfft, jnp.fft.rfft2, jnp.fft.irfftn]

test_products = table(
    Jax("dot_general", jnp.matmul, T(2, 3, 4), T(4, 5), over=[f32, bf16, i32, c64, boolean]),
    Jax("dot_general", with_gradient(attend), f32(2, 3, 2, 4), f32(2, 3, 2, 4), shapes="b, t, ..."),
    Jax("dot_general", widening("int32"), i8(3, 40, low=-128, high=127), i8(40, 2, high=127)),
    Jax("dot_general", widening("float32"), bf16(3, 40), bf16(40, 2)),
    Jax("dot_general", lambda x, y: [jnp.tensordot(x, y, 0), x @ y, x[:0] @ y[:0]], f32(3), f32(3)),
    Jax(
        "convolution",
        with_gradient(convolving(strides=(2, 1))),
        f32(2, 6, 5, 3),
        f32(3, 2, 3, 4),
        shapes=["b, ...", None],
    ),
    Jax(
        "convolution",
        convolving(strides=(2, 2)),
        f32(1, 7, 6, 3),
        f32(3, 3, 3, 2),
        shapes=["b, h, w, _", None],
    ),
    Jax(
        "convolution",
        with_gradient(convolving(feature_group_count=3)),
        f32(2, 5, 5, 3),
        f32(3, 3, 1, 6),
    ),
    Jax("convolution", convolving(batch_group_count=2), f32(4, 5, 5, 3), f32(2, 2, 3, 4)),
    Jax(
        "convolution",
        convolving(
            ("NCHW", "OIHW", "CHWN"),
            padding=[(2, -1), (0, 3)],
            lhs_dilation=(2, 3),
            rhs_dilation=(2, 1),
        ),
        T(2, 3, 4, 5),
        T(4, 3, 2, 2),
        over=[f32, i32, c64],
    ),
    [
        Jax(
            "convolution",
            convolving(padding=padding, lhs_dilation=gaps, feature_group_count=groups),
            f32(2, 4, 3, 6),
            f32(*taps, 6 // groups, 12),
            shapes=[shape, None],
        )
        for taps, gaps, padding, groups, shape in [
            ((2, 2), (2, 2), [(1, 1), (1, 1)], 1, None),
            ((3, 5), (2, 2), [(2, 1), (3, 2)], 1, "b, h, w, _"),
            ((4, 1), (3, 2), [(0, 0), (0, 5)], 2, None),
            ((3, 2), (1, 4), [(1, 7), (1, 0)], 6, "b, h, w, _"),
        ]
    ],
    Jax("convolution", convolving(("NC", "IO", "NC"), ()), f32(2, 3), f32(3, 4)),
    Jax("convolution", convolving(None, (1, 2, 1)), f32(1, 2, 3, 4, 3), f32(2, 2, 2, 2, 2)),
    Jax("convolution", convolving(padding="VALID"), f32(1, 1, 4, 1), f32(3, 2, 1, 2)),
    Jax("fft", each(*FOURIER), T(2, 4, 5), over=[f32, f64], shapes="_, _, _"),
    Jax("fft", lambda x: [jnp.fft.irfft(x, 7), jnp.fft.ifft(x)], c64(3, 4), shapes="b, _"),
)


def positive(x):
    return x @ x.conj().mT + jnp.eye(x.shape[-1], dtype=x.dtype)


def solving(a, b):
    return [
        lax.linalg.triangular_solve(
            positive(a), b if left else b.mT, left_side=left, lower=lower, transpose_a=transpose,
            conjugate_a=conjugate, unit_diagonal=lower and transpose,
        )
        for left, lower, transpose, conjugate in [
            (True, True, False, False), (True, False, True, False), (True, True, True, True),
            (False, True, False, False), (False, False, True, True),
        ]
    ]  # fmt: skip


def rebuild_hermitian(x, lower):
    """The vectors' signs are open."""
    vectors, values = lax.linalg.eigh(x, lower=lower, symmetrize_input=False)
    return values, vectors * values[..., None, :] @ vectors.conj().mT


def rebuild_general(x):
    """So is the order of the values."""
    values, left, right = lax.linalg.eig(x)
    return [
        jnp.sort(values.real),
        abs(x @ right - right * values[..., None, :]),
        abs(left.conj().mT @ x - values[..., None] * left.conj().mT),
        jnp.linalg.norm(left, axis=-2),
    ]


def rebuild_singular(x, **options):
    u, s, vh = lax.linalg.svd(x, **options)
    count = s.shape[-1]
    return s, u[..., :count] * s[..., None, :] @ vh[..., :count, :], u.conj().mT @ u


LOOSE = {"rtol": 1e-4, "atol": 1e-4}
SINGULAR = f32.of([[1, 2, 3], [2, 4, 6], [0, 0, 0]])

test_linear_algebra = table(
    Jax(
        "potrf",
        lambda x: jnp.linalg.cholesky(positive(x)),
        T(2, 3, 3),
        over=[f64, c64],
        shapes="b, _, _",
    ),
    Jax("potrf", jnp.linalg.cholesky, f32.of([[[1, 2], [2, 1]], [[2, 1], [1, 2]]])),
    Jax("trsm", solving, T(2, 3, 3), T(2, 3, 4), over=[f64, c64], **LOOSE),
    [
        Jax("getrf", lax.linalg.lu, T(2, *shape), over=[f32, c64])
        for shape in [(4, 4), (3, 5), (5, 3)]
    ],
    Jax("getrf", lax.linalg.lu, SINGULAR),
    Jax("getrf", each(jnp.linalg.inv, jnp.linalg.slogdet, scipy.linalg.expm), f64(4, 4), rtol=1e-9),
    Jax("getrf", jnp.linalg.solve, f64(2, 4, 4), f64(2, 4, 4), shapes="b, n, n"),
    [
        Jax(
            "geqrf",
            each(jnp.linalg.qr, functools.partial(jnp.linalg.qr, mode="complete")),
            T(2, *shape),
            over=[f32, c64],
        )
        for shape in [(5, 3), (3, 5)]
    ],
    Jax("geqrf", jnp.linalg.qr, f32.of([[0, 1], [0, 2]])),
    Jax("gehrd", lax.linalg.hessenberg, T(2, 4, 4), over=[f64, c64]),
    [
        Jax(
            "sytrd",
            functools.partial(lax.linalg.tridiagonal, lower=lower),
            T(2, 4, 4),
            over=[f64, c64],
        )
        for lower in [True, False]
    ],
    [
        Jax(
            "syevd",
            functools.partial(rebuild_hermitian, lower=lower),
            T(2, 4, 4),
            over=[f32, c64],
            shapes="b, n, n",
        )
        for lower in [True, False]
    ],
    Jax("syevd", jnp.linalg.eigvalsh, f32.of([[[1, np.nan], [np.nan, 1]], [[2, 1], [1, 2]]])),
    Jax("geev", rebuild_general, T(2, 4, 4), over=[f32, c64], **LOOSE),
    Jax("gesdd", rebuild_singular, T(2, 5, 3), over=[f32, c64]),
    Jax("gesdd", functools.partial(rebuild_singular, full_matrices=False), f32(3, 5)),
    Jax(
        "gesdd",
        functools.partial(rebuild_singular, algorithm=lax.linalg.SvdAlgorithm.QR),
        f32(3, 3),
    ),
    Jax("gesdd", each(jnp.linalg.svdvals, jnp.linalg.pinv), f64(2, 5, 3), shapes="b, _, _"),
    Jax(
        "gtsv",
        lax.linalg.tridiagonal_solve,
        f64.of([0, 3, 1]),
        f64(3),
        f64.of([1, 2, 0]),
        f64(3, 2),
    ),
)


def recur(weights, xs):
    def step(state, x):
        state = jnp.tanh(state @ weights + x)
        return state, state

    return lax.scan(step, jnp.zeros_like(xs[0]), xs)[1]


def count_collatz_steps(n):
    def step(state):
        return lax.cond(state[0] % 2, lambda x: 3 * x + 1, lambda x: x // 2, state[0]), state[1] + 1

    return lax.while_loop(lambda state: state[0] > 1, step, (n, 0))[1]


def sampling(seed, kind="threefry2x32"):
    keys = random.split(random.key(seed, impl=kind), 6)
    return [
        random.uniform(keys[0], (3, 5)),
        random.normal(keys[1], (7,)),
        random.randint(keys[2], (4,), 0, 10),
        random.categorical(keys[3], jnp.zeros((3, 9))),
        random.permutation(keys[4], 10),
        random.bits(keys[5], (3,), "uint8"),
    ]


def generating(algorithm):
    forms = [((), "u4"), ((3, 5), "u4"), ((3, 4, 2), "u2"), ((5,), "u8")]
    return lambda state: [lax.rng_bit_generator(state, *form, algorithm) for form in forms]


def by_platform(x):
    return lax.platform_dependent(x, cpu=jnp.sin, default=jnp.cos), jnp.linalg.inv(positive(x))


test_programs = table(
    Jax("scan", with_gradient(recur), f32(3, 3), f32(5, 2, 3), shapes=[None, "t, b, _"]),
    Jax("while", vmap(count_collatz_steps), i32.of([1, 6, 27])),
    [
        Jax("case", lambda i, x: lax.switch(i, [jnp.sin, jnp.cos, jnp.exp], x), i32.of(i), f32(3))
        for i in [1, 7]
    ],
    Jax("barrier", lambda x, y: lax.optimization_barrier((x + 1, y)), f32(2), i32(3)),
    Jax("random", sampling, i32.of(7), modes="static"),
    Jax("random", functools.partial(sampling, kind="rbg"), i32.of(7), modes="static"),
    [
        Jax("rng_bit_generator", generating(algorithm), u64.of([2**63 + 5, 2**64 - 2]))
        for algorithm in lax.RandomAlgorithm
    ],
    Jax(
        "rng_bit_generator",
        lambda s, x: lax.rng_bit_generator(s, x.shape),
        u32(4),
        f32(3, 2),
        shapes=[None, "b, _"],
    ),
    Jax("platforms", by_platform, f32(3, 3), platforms=["cuda", "cpu", "tpu"]),
)


def unary(op, result="3x3xf32", source="3x3xf32"):
    """A module whose one op is applied to `%x`."""
    return f"func.func @main(%x: <{source}>) -> <{result}> {{ %y = {op} return %y : <{result}> }}"


def sorting(comparison):
    return f"""func.func @main(%x: <2x11xi32>, %z: <2x11xf32>) -> (<2x11xi32>, <2x11xf32>) {{
      %y:2 = "stablehlo.sort"(%x, %z) ({{
      ^bb0(%a: <i32>, %b: <i32>, %c: <f32>, %d: <f32>):
        {comparison}
        stablehlo.return %less : <i1>
      }}) {{dimension = -1, is_stable = true}}
          : (<2x11xi32>, <2x11xf32>) -> (<2x11xi32>, <2x11xf32>)
      return %y#0, %y#1 : <2x11xi32>, <2x11xf32>
    }}"""


BY_DIFFERENCE = """%d0 = stablehlo.subtract %a, %b : <i32>
    %zero = stablehlo.constant dense<0> : <i32>
    %less = stablehlo.compare LT, %d0, %zero : (<i32>, <i32>) -> <i1>"""

BATCH_NORM = """func.func @main(%x: <4x3xf32>, %s: <3xf32>) -> (<4x3xf32>, <4x3xf32>, <3xf32>) {
  %t:3 = "stablehlo.batch_norm_training"(%x, %s, %s) {epsilon = 0.1 : f32, feature_index = 1}
      : (<4x3xf32>, <3xf32>, <3xf32>) -> (<4x3xf32>, <3xf32>, <3xf32>)
  %y = "stablehlo.batch_norm_inference"(%x, %s, %t#1, %s, %t#2)
      {epsilon = 0.1 : f32, feature_index = 1}
      : (<4x3xf32>, <3xf32>, <3xf32>, <3xf32>, <3xf32>) -> <4x3xf32>
  return %y, %t#0, %t#1 : <4x3xf32>, <4x3xf32>, <3xf32>
}"""

TUPLES = """func.func @swap(%t: tuple<<2xf32>, !stablehlo.token, <i1>>) -> <2xf32> {
  %x = stablehlo.get_tuple_element %t[0] : (tuple<<2xf32>, !stablehlo.token, <i1>>) -> <2xf32>
  %c = stablehlo.get_tuple_element %t[2] : (tuple<<2xf32>, !stablehlo.token, <i1>>) -> <i1>
  %y = "stablehlo.if"(%c) ({
    %s = stablehlo.logistic %x : <2xf32>
    stablehlo.return %s : <2xf32>
  }, {
    stablehlo.return %x : <2xf32>
  }) : (<i1>) -> <2xf32>
  return %y : <2xf32>
}
func.func @main(%x: <2xf32>, %c: <i1>) -> <2xf32> {
  %token = stablehlo.after_all : !stablehlo.token
  %t = stablehlo.tuple %x, %token, %c : tuple<<2xf32>, !stablehlo.token, <i1>>
  %y = call @swap(%t) : (tuple<<2xf32>, !stablehlo.token, <i1>>) -> <2xf32>
  return %y : <2xf32>
}""".replace("tuple<<", "tuple< <")

MAP = """"stablehlo.map"(%x, %x) ({
  ^bb0(%a: <f32>, %b: <f32>):
    %c = stablehlo.multiply %a, %b : <f32>
    stablehlo.return %c : <f32>
  }) {dimensions = array<i64: 0, 1>} : (<3x3xf32>, <3x3xf32>) -> <3x3xf32>"""

REVERSED_WINDOW = """stablehlo.convolution(%x, %x) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
    window = {pad = [[1, 1]], reverse = [true]} {batch_group_count = 1, feature_group_count = 1}
    : (<2x2x2xf32>, <2x2x2xf32>) -> <2x3x2xf32>"""

SOLVE = """"stablehlo.triangular_solve"(%x, %x) {left_side = false, lower = false,
    unit_diagonal = true, transpose_a = #stablehlo<transpose TRANSPOSE>}
    : (<3x3xf32>, <3x3xf32>) -> <3x3xf32>"""

DEFINITE = f32.of([[4, 1, 2], [0, 3, 1], [0, 0, 5]])

# What JAX does not write for a CPU. TensorFlow gives the expected results.
test_others = table(
    Text("dot", unary("stablehlo.dot %x, %x : (<3x3xf32>, <3x3xf32>) -> <3x3xf32>"), f32(3, 3)),
    Text(
        "broadcast",
        unary("stablehlo.broadcast %x, sizes = [2] : (<3x3xf32>) -> <2x3x3xf32>", "2x3x3xf32"),
        f32(3, 3),
    ),
    Text(
        "broadcast_in_dim",
        unary(
            "stablehlo.broadcast_in_dim %x, dims = [2, 0] : (<3x3xf32>) -> <3x2x3xf32>", "3x2x3xf32"
        ),
        f32(3, 3),
    ),
    # TensorFlow's XLA gives 0 for a negative power of -1, against the specification.
    Text(
        "power",
        unary("stablehlo.power %x, %x : <7xi32>", "7xi32", "7xi32"),
        i32.of([-3, -2, -1, 0, 1, 2, 9]),
        reference=lambda x: np.int32([int(n**n) for n in x.numpy().tolist()]),
    ),
    Text("map", unary(MAP), f32(3, 3)),
    Text("batch_norm", BATCH_NORM, f32(4, 3), f32(3)),
    Text(
        "cholesky",
        unary("stablehlo.cholesky %x, lower = false : <3x3xf32>"),
        DEFINITE,
        post=np.triu,
    ),
    Text("triangular_solve", unary(SOLVE), f32(3, 3)),
    Text("convolution", unary(REVERSED_WINDOW, "2x3x2xf32", "2x2x2xf32"), f32(2, 2, 2)),
    Text("sort", sorting(BY_DIFFERENCE), i32(2, 11, low=0, high=5), f32(2, 11)),
    Text(
        "sort",
        sorting("%less = stablehlo.compare GT, %b, %a : (<i32>, <i32>) -> <i1>"),
        i32(2, 11),
        f32(2, 11),
    ),
    [Text("tuple", TUPLES, f32(2), boolean.of(flag), version="0.9.0") for flag in [False, True]],
)
