"""`--platform windows` runs DLLs under Wine."""

import functools

from loader import ROOT, Loader


@functools.cache
def get_loader():
    wine = [ROOT / "test/Target/Inputs/wine"]
    return Loader("x86_64-windows-gnu", ".dll", ["x86_64-w64-mingw32-gcc"], wine)


def run(platform, path, feeds, outputs, options):
    return get_loader().run(path, feeds, outputs)
