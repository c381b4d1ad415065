"""Stores what the JAX that runs this exports and computes, in VERSION.npz beside it.

The tests read these files, since they can import only one version of JAX. The oldest files have
LAPACK's first calling convention, and the newest have ops that others lack.
"""

from pathlib import Path

import jax
import numpy as np
from jax import export, lax
from jax import numpy as jnp
from jax.extend.mlir.dialects import stablehlo


def decompose(x):
    definite = x @ x.swapaxes(1, 2) + jnp.eye(3)
    u, s, vh = jnp.linalg.svd(x, full_matrices=False)
    return [
        jnp.linalg.cholesky(definite),
        jnp.linalg.solve(definite, x),
        jnp.linalg.eigvalsh(definite),
        jnp.linalg.svd(x, compute_uv=False),
        u * s[:, None] @ vh,
        *jnp.linalg.qr(x),
        lax.linalg.triangular_solve(
            definite, x.swapaxes(1, 2), transpose_a=True, unit_diagonal=True
        ),
    ]


def mix(x):
    small = jnp.tanh(x) / 2
    results = [f(small) for f in [lax.erf, lax.tan, lax.asinh, lax.acos, lax.cosh, lax.exp2]]
    results += [lax.lgamma(1 + small), lax.digamma(1 + small), jnp.log2(1 + small)]
    results += [*lax.top_k(x, 2), jnp.argsort(x), x.argmax(1), jnp.cumsum(x, 0)]
    results += [x.at[:, jnp.array([2, 0])].add(1.0), jax.nn.softmax(x @ x.swapaxes(1, 2))]
    for mask in [np.arange(4) == 0, np.ones(4, bool), np.arange(12).reshape(3, 4) % 5 == 1]:
        results.append(jnp.where(mask, x, 0))
    if hasattr(lax, "fma"):
        results.append(lax.fma(x, small, x))
    return results


def on_one_device(x):
    mesh = jax.sharding.Mesh(jax.devices()[:1], "all")
    rows = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("all"))
    return [2 * lax.with_sharding_constraint(x, rows)]


# Modules name their sources, which need no folders.
jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
x = np.random.default_rng(0).uniform(-2, 2, (2, 3, 4)).astype(np.float32)
arrays = {"x": x}
for function, shape in [(decompose, "b, 3, 4"), (mix, "b, 3, 4"), (on_one_device, "2, 3, 4")]:
    spec = jax.ShapeDtypeStruct(export.symbolic_shape(shape), x.dtype)
    module = export.export(jax.jit(function))(spec).mlir_module_serialized
    arrays[function.__name__] = np.frombuffer(module, np.uint8)
    arrays |= {f"{function.__name__}.{i}": y for i, y in enumerate(jax.jit(function)(x))}

# JAX itself does not write these ops yet.
if hasattr(stablehlo, "Log2Op"):
    text = """func.func @main(%x: tensor<2x3x4xf32>) -> (tensor<2x3x4xf32>, tensor<2x3x4xf32>) {
      %power = stablehlo.exp2 %x : tensor<2x3x4xf32>
      %back = stablehlo.log2 %power : tensor<2x3x4xf32>
      return %power, %back : tensor<2x3x4xf32>, tensor<2x3x4xf32> }"""
    module = stablehlo.serialize_portable_artifact_str(text, stablehlo.get_current_version())
    arrays |= {"base_2": np.frombuffer(module, np.uint8), "base_2.0": np.exp2(x), "base_2.1": x}
np.savez_compressed(Path(__file__).with_name(f"{jax.__version__}.npz"), **arrays)
