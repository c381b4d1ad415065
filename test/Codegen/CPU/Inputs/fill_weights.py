"""Prints a file with weights in place of each `@kind@`: mostly a 3x3x64x64 filter."""

import sys
from pathlib import Path

import numpy as np

normal = np.random.default_rng(0).standard_normal(9 * 64 * 64, np.float32)
integers = np.sign(normal) * np.ceil(8 * abs(normal))
text = Path(sys.argv[1]).read_text()
for kind, weights in {
    "normal": normal,
    "integers": integers,
    "halves": normal.astype("f2"),
    "recurrent": np.resize(normal, (128, 384)),
}.items():
    text = text.replace(f"@{kind}@", "0x04000000" + weights.astype("<f4").tobytes().hex())
bfloats = (normal.view("<u4") >> 16).astype("<u2")
print(text.replace("@bfloats@", "0x04000000" + bfloats.tobytes().hex()))
