import numpy as np
import tensorflow as tf
from harness import ALL, INDICES, Graph, Row, T, f32, fixed, i8, i16, i32, i64, table


def strided(x, *index):
    """`x[index]`, with the masks that Python's syntax gives."""
    masks = dict.fromkeys(["begin", "end", "ellipsis", "new_axis", "shrink_axis"], 0)
    entries = []
    for position, item in enumerate(index):
        if isinstance(item, slice):
            entries.append([item.start or 0, item.stop or 0, item.step or 1])
            flags = {"begin": item.start is None, "end": item.stop is None}
        elif isinstance(item, int):
            entries.append([item, item + 1, 1])
            flags = {"shrink_axis": True}
        else:
            entries.append([0, 0, 1])
            flags = {"ellipsis" if item is ... else "new_axis": True}
        for name, flag in flags.items():
            masks[name] |= flag << position
    attributes = {f"{name}_mask": mask for name, mask in masks.items()}
    return Row("StridedSlice", x, *np.array(entries, np.int64).T, **attributes)


def nd(values):
    """Indices whose last size is static, as it decides the result's rank."""
    return fixed(i32.of(values), -1)


s = np.s_
HUGE = 2**63 - 1

test_rows = table(
    Row("Slice", T(3, 4), [1, 0], [2, 3], over=ALL, modes="static"),
    Row("Slice", f32(3, 4), T.literal([1, 2]), T.literal([-1, 1]), over=INDICES),
    Row("Slice", f32(3, 4), i32.of([3, 1]), i32.of([-1, 2])),
    Row("Slice", f32(), [], []),
    Row("Slice", f32(3), [2], [2], refused="not within"),
    Row("Slice", f32(3), i64.literal([1]), i64.literal([HUGE]), refused="not within"),
    Row("TensorStridedSliceUpdate", T(3, 4), [2, 0], [0, 4], [-1, 2], T(2, 2), over=(f32, i64)),
    Row("TensorStridedSliceUpdate", f32(3, 4), [1], [2], [1], f32(4), shrink_axis_mask=1),
    Row("TensorStridedSliceUpdate", f32(3, 4), [0, 1], [3, 3], [1, 1], f32(2)),
    Row("TensorStridedSliceUpdate", f32(3), [0], [2], [1], f32(3), refused="broadcast"),
    Row("StridedSlice", T(3, 4), [2, 0], [0, 4], [-1, 2], over=ALL, modes="constant"),
    Row(
        "StridedSlice",
        f32(5),
        i16.literal([-4]),
        i16.literal([9]),
        i16.literal([2]),
        reference=lambda x, *_: x[1::2],
    ),
    Row("StridedSlice", f32(3, 2), [], [], []),
    strided(f32(5, 6, 7), s[1:], s[:-1:2], s[::-3]),
    strided(f32(5, 6, 7), s[-9:9], s[9:-9:-2], s[4:1:-1]),
    strided(f32(5, 6), s[3:1], s[1:3:-1]),
    strided(f32(2, 3, 4, 5), None, -1, ..., None, s[1:3]),
    strided(f32(2, 3), 1, ..., 2, None),
    strided(f32(0, 3), s[::-1], 0),
    strided(f32(4, 4), s[-HUGE:HUGE], s[HUGE : -HUGE : -(2**62)]),
    strided(f32(), None, ...),
    Row("StridedSlice", f32(3), [0], [1], [0], refused="stride of axis 0 is 0"),
    Row("StridedSlice", f32(3), [3], [4], [1], shrink_axis_mask=1, refused="index 3 is out"),
    Row("StridedSlice", f32(3), [0, 0], [1, 1], [1, 1], refused="indexes 2 axes", modes="static"),
    Row("Split", 1, T(2, 4), num_split=2, over=ALL, modes="constant"),
    Row("Split", -2, f32(2, 6, 3), num_split=3),
    Row("Split", 0, f32(0, 2), num_split=2),
    Row("Split", 0, f32(5, 2), num_split=2, refused="2 equal parts"),
    Row("SplitV", T(2, 4), [1, 3], 1, num_split=2, over=ALL, modes="constant"),
    Row("SplitV", f32(6, 2), i64.literal([1, -1, 0, 2]), 0, num_split=4),
    Row("SplitV", f32(3), i8.literal([2, 1]), -1, num_split=2),
    Row("SplitV", f32(2, 80), [1, 0, 2] * 22 + [-1], 1, num_split=67),
    Row("SplitV", f32(80), [1] * 67, 0, num_split=67, refused="into the sizes"),
    Row("SplitV", f32(4), [1, 2], 0, num_split=2, refused="into the sizes"),
    Row("SplitV", f32(4), [-1, -1], 0, num_split=2, refused="into the sizes"),
    Row("Unpack", T(2, 3), num=2, over=ALL, modes="constant"),
    Row("Unpack", f32(2, 3, 2), num=3, axis=-2),
    Row("Unpack", f32(3), num=2, refused="into 2 parts"),
    Row("Pack", [T(2), T(2)], over=ALL, modes="constant"),
    Row("Pack", [f32(2, 3), f32(2, 3), f32(2, 3)], axis=-1),
    Row("Pack", [i32(), i32()]),
    Row("Pack", [f32(0)], axis=1),
    Row("Pack", [f32(2), f32(3)], refused="different shapes"),
    Row("Concat", 0, [T(2), T(1)], over=ALL, modes="constant"),
    Row("Concat", 1, [f32(2, 2), f32(2, 2)]),
    Row("ConcatV2", [T(2, 3), T(1, 3)], 0, over=ALL, modes="static"),
    Row("ConcatV2", [f32(2, 3), f32(2, 0), f32(2, 1)], i64.literal(-1)),
    Row("ConcatV2", [f32(2, 3), f32(1, 2)], 0, refused="cannot join"),
    Row("ConcatV2", [f32(2), f32(2)], 1, refused="axis 1 is out of range"),
    Row(
        "ParallelConcat",
        [T(1, 2), T(1, 2)],
        shape=[2, 2],
        over=ALL,
        modes="constant",
        reference=lambda values: tf.concat(values, 0),
    ),
    Row(
        "ParallelConcat",
        [f32(1), f32(1), f32(1)],
        shape=[3],
        reference=lambda values: tf.concat(values, 0),
    ),
    Row("ParallelConcat", [f32(2), f32(2)], shape=[2], refused=r"must have \[1\]"),
    Row("Gather", T(3, 2), [2, 0], over=ALL, modes="constant"),
    Row("Gather", f32(4, 2), i64(2, 3, low=0, high=3)),
    Row("GatherV2", T(2, 3), i32.of([2, 0]), 1, over=ALL, modes="static"),
    Row("GatherV2", f32(2, 4, 3), i16(2, 2, low=0, high=3), i64.literal(-2)),
    Row("GatherV2", f32(2, 3), 1, 0),
    Row("GatherV2", f32(0, 3), i32(0), 0),
    Row("GatherV2", f32(3, 0), i32.of([5]), 0),
    Row("GatherV2", f32(2, 3, 4, 2), i32(2, 5, low=0, high=3), 2, batch_dims=1),
    Row("GatherV2", f32(2, 3, 4), i32(2, 3, 1, low=0, high=3), -1, batch_dims=-1),
    Row("GatherV2", f32(3), i32.of([0, 3]), 0, refused="index 3 is out of range"),
    Row("GatherV2", f32(3), i32.of([-1, 2]), 0, refused="index -1 is out of range"),
    Row("GatherV2", f32(2, 3), i32.of([[0]]), 1, batch_dims=1, refused="'indices' has the shape"),
    Row("GatherNd", T(2, 3), [[1, 2], [0, 0]], over=ALL, modes="constant"),
    Row("GatherNd", f32(2, 3, 4), nd([[[1, 2]], [[0, 1]]])),
    Row("GatherNd", f32(2, 3), i64.literal([1, 2])),
    Row("GatherNd", f32(2, 3), nd([[], []])),
    Row("GatherNd", f32(2, 3), nd([[2], [1], [-1]]), bad_indices_policy="IGNORE"),
    Row("GatherNd", f32(2, 3), nd([[0, 3]]), refused="index 3 is out of range"),
    Row(
        "GatherNd",
        f32(2, 3),
        i32.of([[0]]),
        modes="dynamic",
        refused="last size of 'indices'",
        limit="The last size of `indices` must be static.",
    ),
    # The permutation and the rank of the result come from folding.
    Graph(
        "GatherV2 ConcatV2 Range Rank",
        lambda x: tf.reshape(
            x, tf.gather(tf.shape(x), tf.concat([tf.range(1, tf.raw_ops.Rank(input=x)), [0]], 0))
        ),
        f32(2, 3, 4),
    ),
)
