from harness import INDICES, Row, T, boolean, const, f32, f64, i32, i64, string, table

OUTER, INNER = i64.of([0, 2, 2, 3]), i64.of([0, 3, 3, 5])
SPLITS = ["ROW_SPLITS", "ROW_SPLITS"]


def dense(shape, values, fill, partitions, kinds, **options):
    shape = const(i64.of(shape)) if shape == -1 else i64.literal(shape)
    return Row(
        "RaggedTensorToTensor",
        *(shape, values, fill, partitions),
        row_partition_types=kinds,
        **options,
    )


test_rows = table(
    Row("RaggedRange", T.of([0, 5, 9, 2]), T.of([7, 5, 1, 0]), T.of([3, 1, -4, 1]), over=INDICES),
    Row("RaggedRange", T.of(0.5), T.of([2, 0, 1.1]), T.of(0.25), Tsplits=i32, over=(f32, f64)),
    Row("RaggedRange", i32.of(1), i32.of(4), 1),
    Row("RaggedRange", i32(0), i32(0), 1),
    Row("RaggedRange", i32(2), i32(2), i32.of([1, 0]), refused="delta is 0"),
    Row("RaggedRange", i64.of([-(2**63)]), i64.of([2**63 - 1]), i64.of([2**62]), refused="spans"),
    Row("RaggedTensorToSparse", [INNER], T(5), over=(f32, string)),
    Row("RaggedTensorToSparse", [OUTER, INNER], i32(5, 2, 3)),
    Row("RaggedTensorToSparse", [i32.of([0])], f32(0)),
    Row("RaggedTensorToSparse", [i64.of([0, 4, 3])], f32(3), refused="not decrease"),
    dense(-1, T(5), T(), [OUTER, INNER], SPLITS, over=(f32, string, boolean)),
    dense([4, -1, 2, 2], f32(5, 2), f32(2), [OUTER, INNER], SPLITS),
    dense([2, 5], i32(5), i32(), [INNER], ["ROW_SPLITS"]),
    dense(
        [-1, -1, -1],
        f32(4),
        f32(),
        [i32.of(4), i32.of([0, 0, 2]), i32.of([0, 2, 2, 2])],
        ["FIRST_DIM_SIZE", "VALUE_ROWIDS", "VALUE_ROWIDS"],
    ),
    dense(-1, f32(0), f32(), [i64.of(2), i64(0)], ["FIRST_DIM_SIZE", "VALUE_ROWIDS"]),
    dense(-1, f32(4), f32(), [INNER], ["ROW_SPLITS"], refused="5 values"),
    Row("RaggedGather", [INNER], string(5), i32.of([2, 1, 0, 2]), OUTPUT_RAGGED_RANK=1),
    Row("RaggedGather", [OUTER, INNER], f32(5, 2), i64.of([[2, 0], [1, 0]]), OUTPUT_RAGGED_RANK=3),
    Row("RaggedGather", [OUTER, INNER], f32(5), i32.of(0), OUTPUT_RAGGED_RANK=1),
    Row("RaggedGather", [INNER], f32(5), i32.of([3]), OUTPUT_RAGGED_RANK=1, refused="index 3"),
    Row("RaggedBincount", INNER, i32.of([1, 1, 9, 0, 2]), 3, f32(5)),
    Row("RaggedBincount", INNER, i32.of([1, 1, 9, 0, 2]), 3, i64(0), binary_output=True),
    [
        Row("SparseBincount", i64.of(at), i32.of([1, 1, 0]), i64.literal(shape), 2, f32(0))
        for at, shape in [([[0, 0], [0, 1], [2, 0]], [3, 2]), ([[0], [1], [4]], [5])]
    ],
)
