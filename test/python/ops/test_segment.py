from harness import FLOATS, INDICES, Row, T, c64, f16, f32, f64, i32, i64, table, u8

SORTED = i32.of([0, 0, 2, 2, 2, 5])
UNSORTED = i64.of([[3, 0, -1], [3, 3, 1]])
ROWS = i64.of([3, 0, 0, 1, 2, 1])
REAL = (f16, f32, i32, u8)

test_rows = table(
    (Row(f"Segment{op}", T(6, 2), SORTED, over=REAL) for op in ("Sum", "Prod", "Max", "Min")),
    Row("SegmentMean", T(6, 2), SORTED, over=(f64, i64, c64)),
    Row("SegmentSum", f32(0, 2), i64(0)),
    Row("SegmentSum", f32(3), i32.of([1, 0, 1]), refused="sorted"),
    Row("SegmentSum", f32(5), SORTED, refused="segment_ids has the shape"),
    (
        Row(f"UnsortedSegment{op}", T(2, 3, 2), UNSORTED, 5, over=REAL)
        for op in ("Sum", "Prod", "Max", "Min")
    ),
    Row("UnsortedSegmentSum", c64(2), T.of(1), T.literal(3), over=INDICES),
    Row("UnsortedSegmentSum", f32(2, 3), UNSORTED, 3, refused="segment 3"),
    Row("SparseSegmentSum", T(4, 3), ROWS, SORTED, over=REAL),
    Row("SparseSegmentSum", f32(3, 3), ROWS, SORTED, refused="index 3"),
    (Row(f"SparseSegment{op}", T(4, 3), ROWS, SORTED, over=FLOATS) for op in ("Mean", "SqrtN")),
)
