"""`--platform linux-NAME` runs shared libraries on another Linux.

NAME is `musl`, `aarch64` (under QEMU), or `glibc2.28` and `glibc2.28-aarch64`, whose C library
micromamba fetches from conda-forge.
"""

import functools
import platform
import subprocess

from loader import BUILD, Loader


def get_old_root(architecture):
    folder = BUILD / "test/glibc2.28"
    root = folder / f"{architecture}-conda-linux-gnu/sysroot"
    if not root.exists():
        packages = ["sysroot_linux-64=2.28", "sysroot_linux-aarch64=2.28"]
        create = ["micromamba", "create", "--quiet", "--yes", "--channel=conda-forge"]
        subprocess.run([*create, f"--prefix={folder}", *packages], check=True)
    return root


def make_old_loader(architecture):
    root = get_old_root(architecture)
    triple = f"{architecture}-linux-gnu"
    # The root has no compiler's start-up files, and a C program needs only the C library's.
    c_compiler = ["clang-22", f"--target={triple}", f"--sysroot={root}", "-fuse-ld=lld", "-no-pie"]
    c_compiler += ["-nostdlib", f"-L{root}/usr/lib64"]
    files = [*(root / f"usr/lib64/crt{part}.o" for part in "1in"), "-ldl", "-lc"]
    [dynamic_loader] = root.glob("lib64/ld-linux-*.so.?")
    launcher = [dynamic_loader, "--inhibit-cache", "--library-path", root / "lib64"]
    if architecture != platform.machine():
        launcher.insert(0, f"qemu-{architecture}")
    return Loader(triple, ".so", c_compiler, launcher, files)


@functools.cache
def get_loader(name):
    if name == "musl":
        return Loader(f"{platform.machine()}-linux-musl", ".so", ["musl-gcc"])
    if name == "aarch64":
        triple = "aarch64-linux-gnu"
        qemu = ["qemu-aarch64", "-cpu", "cortex-a53", "-L", f"/usr/{triple}"]
        return Loader(triple, ".so", ["clang-22", f"--target={triple}", "-fuse-ld=lld"], qemu)
    architectures = {"glibc2.28": platform.machine(), "glibc2.28-aarch64": "aarch64"}
    return make_old_loader(architectures[name])


def run(name, path, feeds, outputs, options):
    return get_loader(name.removeprefix("linux-")).run(path, feeds, outputs)
