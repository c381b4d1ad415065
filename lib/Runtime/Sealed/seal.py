"""Joins objects with the static libraries that they call, into one that needs only libc.

Only the `tfimp` functions stay global, so nothing in the result can bind to another copy of RE2,
ICU, a codec or the C++ library in the process, such as TensorFlow's.

Debian builds its archives for executables, and a model may be a shared library. Two things that
their code takes for granted do not hold there, and Support.cpp stands in for both:
- that the C library's variables are within reach of a relative address;
- that thread-local variables are at fixed offsets. A process has room for only a few dozen
  libraries that assume so, and does not get it back when they are unloaded.
"""

import argparse
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

RENAMED = {
    "stderr": "tfimpSealedStderr",
    "__timezone": "tfimpSealedTimeZone",
    "tzname": "tfimpSealedTimeZone",
    "stat": "tfimpSealedStat",
    "pthread_once": "tfimpSealedOnce",
    "_ZSt11__once_call": "tfimpSealedOnceCall",
    "_ZSt15__once_callable": "tfimpSealedOnceCallable",
}
# RE2 sets this for hooks that are never installed.
UNREAD = "_ZN3re25hooks7contextE"

HEADER = struct.Struct("<18xH20xQ12xH")  # The machine, and the place and number of the sections.
SECTION = struct.Struct("<IIQQQQIIQQ")
SYMBOL = struct.Struct("<IBBHQQ")
RELOCATION = struct.Struct("<QIIq")
SHT_SYMTAB, SHT_RELA = 2, 4
GLOBAL_NOTYPE = 0x10
R_NONE = 0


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


class Symbol(NamedTuple):
    position: int
    name: str
    # The number of its section, and its offset there.
    place: tuple[int, int]


class Use(NamedTuple):
    """A relocation at `position` in the file, which fills in `offset` of a section."""

    position: int
    section: int
    offset: int
    kind: int
    symbol: Symbol


class ObjectFile:
    """A relocatable, 64-bit, little-endian ELF file that is being edited."""

    def __init__(self, contents: bytes) -> None:
        self.bytes = bytearray(contents)
        self.machine, self._table, count = HEADER.unpack_from(contents)
        headers = contents[self._table : self._table + count * SECTION.size]
        self._sections = [Section(*fields) for fields in SECTION.iter_unpack(headers)]
        table = next(section for section in self._sections if section.kind == SHT_SYMTAB)
        self.symbols = []
        for position in range(table.offset, table.offset + table.size, SYMBOL.size):
            name, _, _, section, value, _ = SYMBOL.unpack_from(contents, position)
            start = self._sections[table.link].offset + name
            text = contents[start : contents.index(0, start)].decode()
            self.symbols.append(Symbol(position, text, (section, value)))

    def list_uses(self, kinds: set[int]) -> list[Use]:
        uses = []
        for table in (section for section in self._sections if section.kind == SHT_RELA):
            for position in range(table.offset, table.offset + table.size, RELOCATION.size):
                offset, kind, number, _ = RELOCATION.unpack_from(self.bytes, position)
                if kind in kinds:
                    uses.append(Use(position, table.info, offset, kind, self.symbols[number]))
        return uses

    def is_unread(self, symbol: Symbol) -> bool:
        """Tells whether `symbol` is UNREAD, or a local label for it."""
        return symbol.name == UNREAD or any(
            other.name == UNREAD and other.place == symbol.place and other.place[0]
            for other in self.symbols
        )

    def read(self, use: Use, distance: int, size: int) -> bytes:
        start = self._sections[use.section].offset + use.offset + distance
        return bytes(self.bytes[start : start + size])

    def write(self, use: Use, distance: int, code: bytes) -> None:
        start = self._sections[use.section].offset + use.offset + distance
        self.bytes[start : start + len(code)] = code

    def grow(self, use: Use, size: int) -> int:
        """Adds room to the section of `use`, and returns how far from `use` that is."""
        old = self._sections[use.section]
        self.bytes += bytes(-len(self.bytes) % old.alignment)
        new = old._replace(offset=len(self.bytes), size=old.size + size)
        self.bytes += self.bytes[old.offset : old.offset + old.size] + bytes(size)
        self._sections[use.section] = new
        SECTION.pack_into(self.bytes, self._table + use.section * SECTION.size, *new)
        return old.size - use.offset

    def drop(self, use: Use) -> None:
        RELOCATION.pack_into(self.bytes, use.position, 0, R_NONE, 0, 0)

    def make_call(self, use: Use, kind: int, distance: int = 0, shift: int = 0) -> None:
        """Has `use` fill in a call, `distance` further on, of its symbol plus `shift`."""
        offset, _, number, addend = RELOCATION.unpack_from(self.bytes, use.position)
        RELOCATION.pack_into(
            self.bytes, use.position, offset + distance, kind, number, addend + shift
        )
        self.bytes[use.symbol.position + 4] = GLOBAL_NOTYPE


def refuse(use: Use) -> SystemExit:
    return SystemExit(f"cannot move the thread-local {use.symbol.name} to a shared library")


def free_x86_64(file: ObjectFile) -> None:
    """Rewrites the instructions that assume a fixed offset."""
    plt32, gottpoff, tpoff32 = 4, 22, 23
    # Support.cpp has a function of this size for each register.
    thunk_bytes = 16
    for use in file.list_uses({gottpoff, tpoff32}):
        if use.kind == gottpoff and use.symbol.name in RENAMED:
            # `mov name@gottpoff(%rip), %register` becomes a call of that register's thunk.
            prefix, opcode, operands = file.read(use, -3, 3)
            if prefix not in (0x48, 0x4C) or opcode != 0x8B:
                raise refuse(use)
            register = (prefix == 0x4C) * 8 + (operands >> 3 & 7)
            file.write(use, -3, b"\x66\x90\xe8")  # nop; call
            file.make_call(use, plt32, shift=register * thunk_bytes)
        elif use.kind == tpoff32 and file.is_unread(use.symbol):
            # `mov %register, %fs:name@tpoff` becomes a no-op of the same length.
            segment, _, opcode = file.read(use, -5, 3)
            if (segment, opcode) != (0x64, 0x89):
                raise refuse(use)
            file.write(use, -5, b"\x66\x0f\x1f\x84" + bytes(5))
            file.drop(use)
        else:
            raise refuse(use)


A64_NOP = 0xD503201F


def read_a64(file: ObjectFile, use: Use, distance: int = 0) -> int:
    return int.from_bytes(file.read(use, distance, 4), "little")


def write_a64(file: ObjectFile, use: Use, distance: int, *instructions: int) -> None:
    file.write(use, distance, struct.pack(f"<{len(instructions)}I", *instructions))


def call_for_offset_a64(file: ObjectFile, use: Use) -> None:
    """Turns `ldr register, [..., :gottprel_lo12:name]` into a jump to a stub that calls for it.

    A call cannot stand in the load's own place, since leaf functions do not save x30.
    """
    call26 = 283
    register = read_a64(file, use) & 31
    if register == 30:
        raise refuse(use)

    def jump(distance: int) -> int:
        return 0x14000000 | (distance // 4 & 0x3FFFFFF)

    stub = [
        0xA9BF7BE0,  # stp x0, x30, [sp, -16]!
        0x94000000,  # bl name
        0xAA0003E0 | register if register else 0xF90003E0,  # mov register, x0; or str x0, [sp]
        0xA8C17BE0,  # ldp x0, x30, [sp], 16
    ]
    start = file.grow(use, 4 * len(stub) + 4)
    write_a64(file, use, 0, jump(start))
    write_a64(file, use, start, *stub, jump(4 - (start + 4 * len(stub))))
    file.make_call(use, call26, distance=start + 4)


def remove_store_a64(file: ObjectFile, use: Use) -> None:
    """Removes the store that follows `add register, ..., :tprel_lo12_nc:name`."""
    register = read_a64(file, use) & 31
    # With a null address, a use that was missed would crash rather than corrupt.
    write_a64(file, use, 0, 0xD2800000 | register)  # mov register, 0
    file.drop(use)
    for distance in range(4, 256, 4):
        instruction = read_a64(file, use, distance)
        if instruction & ~31 == 0xF9000000 | register << 5:  # str ..., [register]
            return write_a64(file, use, distance, A64_NOP)
        if instruction >> 26 & 7 == 5:  # any branch
            break
    raise refuse(use)


def free_aarch64(file: ObjectFile) -> None:
    """Rewrites the instructions that assume a fixed offset. Each address takes a pair."""
    initial_and_local_exec = set(range(539, 560))
    gottprel_page, gottprel_low, tprel_high, tprel_low = 541, 542, 549, 551
    for use in file.list_uses(initial_and_local_exec):
        if use.kind in (gottprel_page, tprel_high):
            write_a64(file, use, 0, A64_NOP)
            file.drop(use)
        elif use.kind == gottprel_low and use.symbol.name in RENAMED:
            call_for_offset_a64(file, use)
        elif use.kind == tprel_low and file.is_unread(use.symbol):
            remove_store_a64(file, use)
        else:
            raise refuse(use)


def free_from_fixed_offsets(path: Path) -> None:
    file = ObjectFile(path.read_bytes())
    by_machine = {62: free_x86_64, 183: free_aarch64}
    by_machine[file.machine](file)
    path.write_bytes(file.bytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=Path, required=True, help="the folder of LLVM's tools")
    parser.add_argument("--output", required=True)
    parser.add_argument("--inputs", nargs="+", required=True, help="objects and their libraries")
    parser.add_argument("--support", nargs="+", default=[], help="what those call in turn")
    parser.add_argument(
        "--separate",
        action="store_true",
        help="keep the members of the archives apart, so that a model drops those it never calls",
    )
    arguments = parser.parse_args()
    link = [arguments.tools / "ld.lld", "-r", "--force-group-allocation"]
    if arguments.separate:
        link.append("--unique")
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
