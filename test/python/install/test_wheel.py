"""The wheel of scripts/build-wheel, in a root that has only Python."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]

pytestmark = pytest.mark.slow

IN_THE_ROOT = """set -e
cd /work
python3 -m venv venv
. venv/bin/activate
pip install --quiet --no-index --find-links wheels tfimp
tfimp-translate --import-graphdef digits.pb --input image=1x8x8x1 | tfimp-opt > digits.mlir
tfimp-compile digits.mlir -o digits.dll --triple x86_64-windows-gnu --quiet
python -c '
import numpy, tfimp
model = tfimp.compile("digits.pb", "image=?x8x8x1", "probs")
samples = numpy.loadtxt("samples.txt", "float32")
right = model(samples[:, 1:].reshape(-1, 8, 8, 1)).argmax(1) == samples[:, 0]
print(right.sum(), "of", len(right))'
"""


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    run(ROOT / "scripts/build-wheel", folder)
    [path] = folder.iterdir()
    return path


@pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap and chroot need root")
def test_it_needs_no_llvm(request, tmp_path):
    root = tmp_path / "root"
    command = ["debootstrap", "--variant=minbase", "--include=python3-venv", "bookworm", root]
    # Both are slow, so the wheel is made meanwhile.
    with subprocess.Popen(command) as bootstrap:
        wheel = request.getfixturevalue("wheel")
    assert bootstrap.returncode == 0
    assert not list(root.glob("usr/lib/*/libLLVM*"))
    assert not any((root / "usr/bin" / tool).exists() for tool in ("cc", "ld", "ld.lld"))

    work = root / "work"
    run(sys.executable, "-m", "pip", "download", "--dest", work / "wheels", wheel)
    for name in "digits.pb", "samples.txt":
        shutil.copy(ROOT / "examples/digits" / name, work)
    # The loader reads /proc to find the libraries beside a program.
    enter = ["unshare", "--pid", "--fork", "--mount-proc", f"--root={root}"]
    clean = ["env", "--ignore-environment", "PATH=/usr/bin", "HOME=/work"]
    assert run(*enter, *clean, "sh", "-c", IN_THE_ROOT) == "8 of 8\n"
    assert (work / "digits.dll").read_bytes().startswith(b"MZ")
    shutil.rmtree(root)


def test_the_tag_and_the_licences(wheel, tmp_path):
    [minor] = re.findall(r"-cp311-abi3-manylinux_2_(\d+)_", wheel.name)
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        binaries = [name for name in names if re.search(r"^tfimp/bin/.|\.so(\.|$)", name)]
        needs = run("objdump", "-p", *(archive.extract(name, tmp_path) for name in binaries))
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))) <= int(minor)
    licences = {Path(name).name for name in names if ".dist-info/licenses/" in name}
    assert {"LICENSE", "NOTICE", "libeigen3-dev.txt", "libz3-4.txt"} <= licences
