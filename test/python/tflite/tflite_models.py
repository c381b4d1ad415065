"""Small TFLite models of more than one op. They also seed the fuzzer."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers
from tflite_files import File, Subgraph, Tensor, const
from tflite_rows import BOOL, F32, I32, I64, bias, f32, i32, i64, quantized, steps, weights

RESOURCE, STRING = Tensor("resource", (1,)), Tensor("bytes")
SCALE, ZERO_POINT = np.float32(0.0123), -7


def classifier():
    """An int8 network with names as converters write them, and an unknown batch."""
    file = File()
    graph = file.main
    image = quantized("int8", 1, 8, 8, 3).but(scale=SCALE, zero=ZERO_POINT)
    x = source = graph.add(image, "serving_default_image:0", any_size=True)

    def layer(op, name, inputs, out, *table, **options):
        index = graph.add(out, name)
        graph.op(op, inputs, [index], *table, **options)
        return index

    def add_weights(like, *shape, axis):
        filters = weights(*shape, axis=axis)
        return [graph.add(filters), graph.add(bias(like, filters, shape[axis]))]

    hidden = steps("int8", 8).but(shape=(1, 8, 8, 16))
    x = layer("CONV_2D", "conv", [x, *add_weights(image, 16, 3, 3, 3, axis=0)], hidden, "Conv2D",
              strideH=1, strideW=1)  # fmt: skip
    probabilities = Tensor("int8", scale=1 / 256, zero=-128)
    gate = layer("LOGISTIC", "gate", [x], probabilities)
    y = layer("MUL", "swish", [x, gate], hidden, "Mul")
    x = layer("ADD", "residual", [x, y], hidden.but(scale=0.1), "Add")
    x = layer("MEAN", "mean", [x, graph.add(const([1, 2]))], steps("int8"), "Reducer")
    x = layer("FULLY_CONNECTED", "logits", [x, *add_weights(hidden, 5, 16, axis=0)], steps("int8"),
              "FullyConnected")  # fmt: skip
    x = layer("SOFTMAX", "Call:0", [x], probabilities, "Softmax", beta=1)
    graph.sign("serving_default", {"image": source}, {"scores": x})
    return file


def loops():
    """While a counter is under `count`, adds 1 to `x` if its sum is small, and else halves it."""
    file = File()
    condition, body, grow, shrink = (Subgraph(file) for _ in range(4))
    for graph in file.main, condition, body:
        graph.add(i32(1), "step"), graph.add(i32(1), "count"), graph.add(f32(3), "x")
    results = [file.main.add(each) for each in (I32, I32, F32)]
    file.main.op("WHILE", [0, 1, 2], results, "While", condSubgraphIndex=1, bodySubgraphIndex=2)
    file.main.give(results[2])
    condition.give(condition.apply("LESS", [0, 1], BOOL))
    total = body.apply("SUM", [2, body.add(const([0]))], F32, "Reducer", keepDims=True)
    is_small = body.apply("LESS", [total, body.add(const(5.0))], BOOL)
    x = body.apply("IF", [is_small, 2], F32, "If", thenSubgraphIndex=3, elseSubgraphIndex=4)
    body.give(body.apply("ADD", [0, body.add(const(1))], I32), 1, x)
    for graph, op, operand in (grow, "ADD", 1.0), (shrink, "MUL", 0.5):
        graph.give(graph.apply(op, [graph.add(f32(3)), graph.add(const(operand))], F32))
    return file


def composite():
    file = File()
    inner = Subgraph(file)
    inner.give(inner.apply("SQUARE", [inner.add(f32(3))], F32))
    y = file.main.apply("STABLEHLO_COMPOSITE", [file.main.add(f32(3), "x")], F32,
                        "StableHLOComposite", name="square", decompositionSubgraphIndex=1,
                        compositeAttributes=list(flexbuffers.Dumps({})))  # fmt: skip
    file.main.give(y)
    return file


def accumulator():
    """`add` returns the total from before it; `clear` sets that to `x`."""
    file = File()
    add, start, clear = file.main, Subgraph(file), Subgraph(file)
    vector = F32.but(shape=(3,))

    def get_handle(graph):
        return graph.apply("VAR_HANDLE", [], RESOURCE, "VarHandle", sharedName="total")

    start.op("ASSIGN_VARIABLE", [get_handle(start), start.add(const([1.0, 2.0, 3.0]))], [])
    for graph, key in (add, "add"), (clear, "clear"):
        x = graph.add(f32(3))
        graph.op("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=1)
        handle = get_handle(graph)
        before = graph.apply("READ_VARIABLE", [handle], vector)
        after = graph.apply("ADD", [before, x], vector) if graph is add else x
        graph.op("ASSIGN_VARIABLE", [handle, after], [])
        graph.sign(key, {"x": x}, {"before": before})
    return file


def vocabulary():
    file = File()
    main, start = file.main, Subgraph(file)

    def get_table(graph):
        types = {"keyDtype": schema.TensorType.INT64, "valueDtype": schema.TensorType.STRING}
        return graph.apply("HASHTABLE", [], RESOURCE, "Hashtable", tableId=4, **types)

    entries = [start.add(const(np.int64([3, 5]))), start.add(const(np.array([b"three", b"five"])))]
    start.op("HASHTABLE_IMPORT", [get_table(start), *entries], [])
    keys = main.add(i64(4), "keys")
    main.op("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=1)
    table = get_table(main)
    words = main.apply("HASHTABLE_FIND", [table, keys, main.add(const(np.array([b"?"])))], STRING)
    main.give(words, main.apply("HASHTABLE_SIZE", [table], I64))
    return file


def sparse():
    """Adds to `x` a matrix of 4 by 6 that is stored as three blocks of 2 by 2."""

    def level(size, segments=None, indices=None):
        result = schema.DimensionMetadataT()
        result.denseSize = size
        if segments:
            result.format = schema.DimensionType.SPARSE_CSR
            result.arraySegmentsType = schema.SparseIndexVector.Int32Vector
            result.arraySegments = schema.Int32VectorT(segments)
            result.arrayIndicesType = schema.SparseIndexVector.Uint8Vector
            result.arrayIndices = schema.Uint8VectorT(indices)
        return result

    levels = [level(2), level(0, [0, 2, 3], [0, 2, 1]), level(2), level(2)]
    sparsity = schema.SparsityParametersT([0, 1, 2, 3], [0, 1], levels)
    file = File()
    graph = file.main
    stored = graph.add(const(f32(12)).but(shape=(4, 6), fields={"sparsity": sparsity}))
    dense = graph.apply("DENSIFY", [stored], F32)
    graph.give(graph.apply("ADD", [graph.add(f32(4, 6), "x"), dense], F32))
    return file


def with_custom_op(name="Scale", options=None):
    file = File()
    options = flexbuffers.Dumps({"factor": 2.5} if options is None else options)
    y = file.main.add(F32.but(shape=(3,)), "y")
    file.main.op(name, [file.main.add(f32(3), "x")], [y], custom=bytes(options))
    file.main.give(y)
    return file


def with_flex_op():
    # A `NodeDef` with the op LeakyRelu, and its attribute alpha = 2.
    definition = "\x12\x09LeakyRelu\x2a\x0e\x0a\x05alpha\x12\x05\x25\x00\x00\x00\x40"
    return with_custom_op("FlexLeakyRelu", ["LeakyRelu", definition])


MODELS = [
    classifier,
    loops,
    composite,
    accumulator,
    vocabulary,
    sparse,
    with_custom_op,
    with_flex_op,
]
