"""Makes StableHLO modules with JAX, and the nodes that call them."""

import os

os.environ.setdefault("JAX_PLATFORMS", "cpu")

import jax  # noqa: E402
import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402
from jax.extend.mlir.dialects import stablehlo  # noqa: E402
from tensorflow.compiler.tf2xla.ops import gen_xla_ops  # noqa: E402


def has_64_bits(arrays):
    return any(np.asarray(x).dtype.name.endswith(("t64", "x128")) for x in arrays)


def export(function, arrays, shapes=None, **options):
    """`shapes` makes the module polymorphic, as in "b, _"."""
    checks = [jax.export.DisabledSafetyCheck.custom_call("lapack_sgesvd_ffi")]
    with jax.enable_x64(has_64_bits(arrays)):
        specs = jax.export.symbolic_args_specs(tuple(arrays), shapes)
        jitted = jax.jit(function, keep_unused=True)
        return jax.export.export(jitted, disabled_checks=checks, **options)(*specs)


def serialize(text, version="1.8.0"):
    """By default in a version that TensorFlow reads too."""
    return stablehlo.serialize_portable_artifact_str(text, version)


def call_module(module, inputs, types, version=9, platforms=("CPU",), **attributes):
    return gen_xla_ops.xla_call_module(
        list(inputs),
        version=version,
        module=module,
        Tout=[tf.as_dtype(dtype) for dtype in types],
        Sout=[None] * len(types),
        platforms=list(platforms),
        **attributes,
    )


def call_exported(exported, inputs):
    types = [value.dtype for value in exported.out_avals]
    platforms = [name.upper() for name in exported.platforms]
    return call_module(exported.mlir_module_serialized, inputs, types, platforms=platforms)
