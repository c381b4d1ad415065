"""The GPU benchmark's workloads, written once for both TensorFlow and PyTorch.

Each weight tensor repeats one short random sequence, so a compiled model compresses to about a
hundredth of its size, and PyTorch can make the same weights from the seed.
"""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Layer = Callable[[Any], Any]

# A prime, so that no two rows or columns of a matrix start at the same place.
PERIOD = 4099
EPSILON = 1e-5


def chain(*layers: Layer) -> Layer:
    def apply(x: Any) -> Any:
        for layer in layers:
            x = layer(x)
        return x

    return apply


class TensorFlowLayers:
    """The ops that exported Keras models have. Images are NHWC."""

    def __init__(self) -> None:
        self.tf = tf = importlib.import_module("tensorflow")
        self.constant, self.relu, self.relu6 = tf.constant, tf.nn.relu, tf.nn.relu6

    def image(self, x: Any) -> Any:
        return x

    def pad(self, x: Any, margin: int) -> Any:
        return self.tf.pad(x, [[0, 0], [margin] * 2, [margin] * 2, [0, 0]]) if margin else x

    def conv(self, kernel: Array, stride: int, depthwise: bool) -> Layer:
        op = self.tf.nn.depthwise_conv2d if depthwise else self.tf.nn.conv2d
        strides = [1, stride, stride, 1]
        if stride == 1:
            return lambda x: op(x, kernel, strides, "SAME")
        return lambda x: op(self.pad(x, kernel.shape[0] // 2), kernel, strides, "VALID")

    def batch_norm(self, gain: Array, shift: Array, mean: Array, variance: Array) -> Layer:
        return lambda x: self.tf.nn.batch_normalization(x, mean, variance, shift, gain, EPSILON)

    def max_pool(self, x: Any) -> Any:
        return self.tf.nn.max_pool2d(self.pad(x, 1), 3, 2, "VALID")

    def global_mean(self, x: Any) -> Any:
        return self.tf.reduce_mean(x, [1, 2])

    def dense(self, matrix: Array, bias: Array) -> Layer:
        return lambda x: self.tf.matmul(x, matrix) + bias

    def embed(self, table: Array) -> Layer:
        return lambda ids: self.tf.gather(table, ids)

    def layer_norm(self, gain: Array, shift: Array) -> Layer:
        def apply(x: Any) -> Any:
            mean, variance = self.tf.nn.moments(x, [-1], keepdims=True)
            return self.tf.nn.batch_normalization(x, mean, variance, shift, gain, EPSILON)

        return apply

    def gelu(self, x: Any) -> Any:
        return x * 0.5 * (1.0 + self.tf.math.erf(x / 2**0.5))

    def attend(self, queries: Any, keys: Any, values: Any, heads: int) -> Any:
        tf, (batch, tokens, width) = self.tf, queries.shape

        def split(x: Any, axes: list[int]) -> Any:
            return tf.transpose(tf.reshape(x, (batch, tokens, heads, width // heads)), axes)

        scores = split(queries, [0, 2, 1, 3]) @ split(keys, [0, 2, 3, 1])
        context = tf.nn.softmax(scores * (width // heads) ** -0.5) @ split(values, [0, 2, 1, 3])
        return tf.reshape(tf.transpose(context, [0, 2, 1, 3]), queries.shape)


class PyTorchLayers:
    """PyTorch, with images channels-last and its fused attention. Weights have `dtype`."""

    def __init__(self, device: str, dtype: str = "float32") -> None:
        self.torch = torch = importlib.import_module("torch")
        self.functional = f = torch.nn.functional
        self.device, self.dtype = device, getattr(torch, dtype)
        self.relu, self.relu6, self.gelu = f.relu, f.relu6, f.gelu

    def constant(self, array: Array) -> Any:
        return self.torch.from_numpy(np.ascontiguousarray(array)).to(self.device, self.dtype)

    def image(self, x: Any) -> Any:
        return x.permute(0, 3, 1, 2)

    def conv(self, kernel: Array, stride: int, depthwise: bool) -> Layer:
        weight = self.constant(kernel.transpose((2, 3, 0, 1) if depthwise else (3, 2, 0, 1)))
        weight = weight.contiguous(memory_format=self.torch.channels_last)
        groups, margin = kernel.shape[2] if depthwise else 1, len(kernel) // 2
        return lambda x: self.functional.conv2d(x, weight, None, stride, margin, 1, groups)

    def batch_norm(self, gain: Array, shift: Array, mean: Array, variance: Array) -> Layer:
        parameters = [self.constant(each) for each in (mean, variance, gain, shift)]
        return lambda x: self.functional.batch_norm(x, *parameters, eps=EPSILON)

    def max_pool(self, x: Any) -> Any:
        return self.functional.max_pool2d(x, 3, 2, 1)

    def global_mean(self, x: Any) -> Any:
        return x.mean((2, 3))

    def dense(self, matrix: Array, bias: Array) -> Layer:
        parameters = self.constant(matrix.T), self.constant(bias)
        return lambda x: self.functional.linear(x, *parameters)

    def embed(self, table: Array) -> Layer:
        weight = self.constant(table)
        return lambda ids: self.functional.embedding(ids, weight)

    def layer_norm(self, gain: Array, shift: Array) -> Layer:
        parameters = self.constant(gain), self.constant(shift)
        return lambda x: self.functional.layer_norm(x, x.shape[-1:], *parameters, EPSILON)

    def attend(self, queries: Any, keys: Any, values: Any, heads: int) -> Any:
        parts = [x.unflatten(2, (heads, -1)).transpose(1, 2) for x in (queries, keys, values)]
        return self.functional.scaled_dot_product_attention(*parts).transpose(1, 2).flatten(2)


class Builder:
    """Gives layers their weights. A `small` model has the same kinds of layer, but fewer."""

    def __init__(self, layers: TensorFlowLayers | PyTorchLayers, small: bool) -> None:
        self.layers, self.small = layers, small
        # Unlike the newer generator's, this one's numbers are the same in every NumPy.
        self.random = np.random.RandomState(0)

    def weights(self, shape: tuple[int, ...], deviation: float, mean: float = 0) -> Array:
        period = self.random.normal(size=PERIOD)
        return np.resize((mean + deviation * (period - period.mean())).astype(np.float32), shape)

    def conv(self, size: int, before: int, after: int, stride: int = 1, gain: float = 1) -> Layer:
        """A convolution and its batch norm. It is depthwise if `after` is 0."""
        depth = size * size * (before if after else 1)
        kernel = self.weights((size, size, before, after or 1), (2 / depth) ** 0.5)
        # One scale for all channels keeps the kernel periodic for an engine that folds the two.
        ones = np.ones(after or before, np.float32)
        shift, mean = self.weights(ones.shape, 0.02), self.weights(ones.shape, 0.02)
        return chain(
            self.layers.conv(kernel, stride, depthwise=not after),
            self.layers.batch_norm(gain * ones, shift, mean, ones),
        )

    def dense(self, before: int, after: int) -> Layer:
        matrix = self.weights((before, after), 0.5 * before**-0.5)
        return self.layers.dense(matrix, self.weights((after,), 0.02))

    def layer_norm(self, width: int) -> Layer:
        return self.layers.layer_norm(self.weights((width,), 0.1, 1), self.weights((width,), 0.02))


def add(first: Layer, second: Layer = lambda x: x) -> Layer:
    return lambda x: first(x) + second(x)


def resnet50(b: Builder) -> Layer:
    relu, before = b.layers.relu, 8 if b.small else 64
    layers = [b.layers.image, b.conv(7, 3, before, 2), relu, b.layers.max_pool]
    stages = [(8, 2), (16, 1)] if b.small else [(64, 3), (128, 4), (256, 6), (512, 3)]
    for stage, (width, count) in enumerate(stages):
        for block in range(count):
            stride = 2 if stage > 0 and block == 0 else 1
            shortcut = [] if block else [b.conv(1, before, 4 * width, stride)]
            narrow = chain(b.conv(1, before, width, stride), relu, b.conv(3, width, width), relu)
            layers += [add(chain(narrow, b.conv(1, width, 4 * width, gain=0.3)), *shortcut), relu]
            before = 4 * width
    return chain(*layers, b.layers.global_mean, b.dense(before, 1000))


def mobilenetv2(b: Builder) -> Layer:
    relu6, before, last = b.layers.relu6, 32, 64 if b.small else 1280
    layers = [b.layers.image, b.conv(3, 3, before, 2), relu6]
    stages = [(16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    for stage, (after, count, first_stride) in enumerate(stages[:2] if b.small else stages):
        for block in range(count):
            width = 6 * before if stage else before
            body = chain(
                *([b.conv(1, before, width), relu6] if stage else []),
                b.conv(3, width, 0, 1 if block else first_stride),
                relu6,
                b.conv(1, width, after, gain=0.3 if block else 0.7),
            )
            layers.append(add(body) if block else body)
            before = after
    return chain(*layers, b.conv(1, before, last), relu6, b.layers.global_mean, b.dense(last, 1000))


def bert_base(b: Builder) -> Layer:
    depth, tokens, width, heads = (1, 16, 32, 2) if b.small else (12, 128, 768, 12)

    def attention() -> Layer:
        queries, keys, values, output = (b.dense(width, width) for _ in range(4))
        return lambda x: output(b.layers.attend(queries(x), keys(x), values(x), heads))

    positions = b.layers.constant(b.weights((1, tokens, width), 0.02))
    words = b.layers.embed(b.weights((vocabulary_size(b.small), width), 0.02))
    layers = [words, lambda x: x + positions, b.layer_norm(width)]
    for _ in range(depth):
        layers += [add(attention()), b.layer_norm(width)]
        expansion = chain(b.dense(width, 4 * width), b.layers.gelu, b.dense(4 * width, width))
        layers += [add(expansion), b.layer_norm(width)]
    return chain(*layers)


def matmul(b: Builder) -> Layer:
    size = 64 if b.small else 4096
    matrix = b.layers.constant(b.weights((size, size), size**-0.5))
    return lambda x: x @ matrix


def elementwise(b: Builder) -> Layer:
    return lambda x: b.layers.relu(x * 2 + 1)


def vocabulary_size(small: bool) -> int:
    return 100 if small else 30522


def make_images(random: np.random.RandomState, batch: int, small: bool) -> Array:
    """Large patches of colour, since noise alone would average out to one answer."""
    patch = 16 if small else 112
    patches = random.normal(size=(batch, 2, 2, 3)).repeat(patch, axis=1).repeat(patch, axis=2)
    return np.asarray(patches + random.normal(0, 0.5, patches.shape), np.float32)


def make_tokens(random: np.random.RandomState, batch: int, small: bool) -> Array:
    shape = (batch, 16 if small else 128)
    return random.randint(vocabulary_size(small), size=shape).astype(np.int32)


def make_matrices(random: np.random.RandomState, batch: int, small: bool) -> Array:
    size = 64 if small else 4096
    return random.normal(size=(batch * size, size)).astype(np.float32)


@dataclass(frozen=True)
class Workload:
    build: Callable[[Builder], Layer]
    make_input: Callable[[np.random.RandomState, int, bool], Array]
    batches: tuple[int, ...] = (1, 32)
    precisions: tuple[str, ...] = ("tf32", "f16")


WORKLOADS = {
    "resnet50": Workload(resnet50, make_images),
    "mobilenetv2": Workload(mobilenetv2, make_images),
    "bert-base": Workload(bert_base, make_tokens),
    "matmul": Workload(matmul, make_matrices, (1,)),
    "elementwise": Workload(elementwise, make_matrices, (4,), ("f32",)),
}
