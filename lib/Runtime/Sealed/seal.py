"""Joins objects with the static libraries that they call, into one that needs only libc.

Only the `tfimp` functions stay global, so nothing in the result can bind to another copy of RE2,
ICU or the C++ library in the process, such as TensorFlow's.

Debian builds its archives for executables, and a model may be a shared library. Two things that
their x86-64 code takes for granted do not hold there, and Support.cpp stands in for both:
- that the C library's variables are within reach of a relative address;
- that thread-local variables are at fixed offsets. A process has room for only a few dozen
  libraries that assume so, and does not get it back when they are unloaded.
"""

import argparse
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

RENAMED = {
    "stderr": "tfimpSealedStderr",
    "__timezone": "tfimpSealedTimeZone",
    "tzname": "tfimpSealedTimeZone",
    "pthread_once": "tfimpSealedOnce",
    "_ZSt11__once_call": "tfimpSealedOnceCall",
    "_ZSt15__once_callable": "tfimpSealedOnceCallable",
}
# RE2 sets this for hooks that are never installed.
UNREAD = "_ZN3re25hooks7contextE"
# Support.cpp has a function of this size for each register.
THUNK_BYTES = 16

SECTION = struct.Struct("<IIQQQQIIQQ")
SYMBOL = struct.Struct("<IBBHQQ")
RELOCATION = struct.Struct("<QIIq")
SHT_RELA = 4
GLOBAL_NOTYPE = 0x10
R_NONE, R_PLT32, R_GOTTPOFF, R_TPOFF32 = 0, 4, 22, 23


class Section(NamedTuple):
    name: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


class Use(NamedTuple):
    """A relocation. The positions are in the file."""

    position: int
    kind: int
    field: int
    symbol: int
    name: str


def list_fixed_offset_uses(elf: bytearray) -> Iterator[Use]:
    table, count = struct.unpack_from("<40xQ12xH", elf)
    sections = [Section(*SECTION.unpack_from(elf, table + i * SECTION.size)) for i in range(count)]
    for section in (section for section in sections if section.kind == SHT_RELA):
        symbols, code = sections[section.link], sections[section.info]
        for position in range(section.offset, section.offset + section.size, RELOCATION.size):
            offset, kind, number, _ = RELOCATION.unpack_from(elf, position)
            if kind in (R_GOTTPOFF, R_TPOFF32):
                symbol = symbols.offset + number * SYMBOL.size
                start = sections[symbols.link].offset + SYMBOL.unpack_from(elf, symbol)[0]
                name = elf[start : elf.index(0, start)].decode()
                yield Use(position, kind, code.offset + offset, symbol, name)


def call_for_offset(elf: bytearray, use: Use) -> None:
    """Turns `mov name@gottpoff(%rip), %register` into a call of that register's thunk."""
    prefix, opcode, operands = elf[use.field - 3 : use.field]
    if prefix not in (0x48, 0x4C) or opcode != 0x8B:
        raise SystemExit(f"expected a 64-bit load of the offset of {use.name}")
    register = (prefix == 0x4C) * 8 + (operands >> 3 & 7)
    elf[use.field - 3 : use.field] = b"\x66\x90\xe8"  # nop; call
    offset, _, number, addend = RELOCATION.unpack_from(elf, use.position)
    addend += register * THUNK_BYTES
    RELOCATION.pack_into(elf, use.position, offset, R_PLT32, number, addend)
    elf[use.symbol + 4] = GLOBAL_NOTYPE


def remove_store(elf: bytearray, use: Use) -> None:
    """Turns `mov %register, %fs:name@tpoff` into a no-op of the same length."""
    segment, _, opcode, _, _ = elf[use.field - 5 : use.field]
    if (segment, opcode) != (0x64, 0x89):
        raise SystemExit(f"expected a store to {use.name}")
    elf[use.field - 5 : use.field + 4] = b"\x66\x0f\x1f\x84" + bytes(5)
    RELOCATION.pack_into(elf, use.position, 0, R_NONE, 0, 0)


def free_from_fixed_offsets(path: Path) -> None:
    elf = bytearray(path.read_bytes())
    for use in list(list_fixed_offset_uses(elf)):
        if use.kind == R_GOTTPOFF and use.name in RENAMED:
            call_for_offset(elf, use)
        elif use.kind == R_TPOFF32 and use.name == UNREAD:
            remove_store(elf, use)
        else:
            raise SystemExit(f"cannot move the thread-local {use.name} to a shared library")
    path.write_bytes(elf)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=Path, required=True, help="the folder of LLVM's tools")
    parser.add_argument("--output", required=True)
    parser.add_argument("--inputs", nargs="+", required=True, help="objects and their libraries")
    parser.add_argument("--support", nargs="+", required=True, help="what those call in turn")
    arguments = parser.parse_args()
    link = [arguments.tools / "ld.lld", "-r", "--force-group-allocation"]
    objcopy = arguments.tools / "llvm-objcopy"

    with tempfile.TemporaryDirectory() as folder:
        inner, whole = Path(folder, "inner.o"), Path(folder, "whole.o")
        subprocess.run([*link, *arguments.inputs, "-o", inner], check=True)
        free_from_fixed_offsets(inner)
        for old, new in RENAMED.items():
            subprocess.run([objcopy, f"--redefine-sym={old}={new}", inner], check=True)
        subprocess.run([*link, inner, *arguments.support, "-o", whole], check=True)
        kept = ["tfimp*", "!tfimpSealed*", "icudt*_dat"]
        flags = ["--strip-debug", "--wildcard", *(f"--keep-global-symbol={name}" for name in kept)]
        subprocess.run([objcopy, *flags, whole, arguments.output], check=True)


if __name__ == "__main__":
    main()
