"""`--platform windows` runs DLLs under Wine."""

import functools

from loader import ROOT, Loader


@functools.cache
def get_loader():
    # The prefix is in the loader's folder, so each process of the tests has its own.
    wine = [ROOT / "test/Target/Inputs/wine", "prefix"]
    return Loader("x86_64-windows-gnu", ".dll", ["x86_64-w64-mingw32-gcc"], wine)


def run(platform, path, feeds, outputs, options):
    return get_loader().run(path, feeds, outputs)
