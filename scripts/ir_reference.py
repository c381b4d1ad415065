"""The reference pages of the dialects and the passes, from their TableGen records."""

import collections
import functools
import json
import re
import subprocess
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ROOT / "include/TFImport"
PAGES = "docs/internals/reference"
# TensorFlow's ops have a page of their own, in a form that suits their number.
MIRRORED_OPS = SOURCES / "Dialect/TFImp/Ops"

Record = dict[str, Any]


def find_llvm() -> Path:
    cache = (ROOT / "build/CMakeCache.txt").read_text()
    return Path(re.search(r"^TFIMP_LLVM_ROOT:PATH=(.*)", cache, re.M)[1])


def read_records(source: Path) -> list[Record]:
    """The records that `source` itself defines, in order. Each has all the others as "!scope"."""
    llvm = find_llvm()
    command = [llvm / "bin/llvm-tblgen", "--dump-json", source]
    command += ["-I", ROOT / "include", "-I", llvm / "include"]
    scope = json.loads(subprocess.check_output(command))
    folder = source.parent.relative_to(SOURCES).as_posix()
    names = re.findall(r"^\s*def (\w+)", source.read_text(), re.M)
    return [scope[name] | {"!scope": scope, "!folder": folder} for name in names if name in scope]


@functools.cache
def all_records() -> list[Record]:
    sources = [path for path in sorted(SOURCES.rglob("*.td")) if MIRRORED_OPS not in path.parents]
    return [record for source in sources for record in read_records(source)]


def list_records(superclass: str) -> list[Record]:
    return [record for record in all_records() if superclass in record["!superclasses"]]


def follow(record: Record, reference: Record) -> Record:
    """The record that a field of `record` refers to."""
    return record["!scope"][reference["def"]] | {"!scope": record["!scope"]}


def get_dialect(record: Record) -> str:
    return follow(record, record.get("opDialect") or record["dialect"])["name"]


def get_name(record: Record) -> str:
    """An op, a type or an attribute as the IR spells it, or the flag of a pass."""
    if "argument" in record:
        return f"--{record['argument']}"
    if "opName" in record:
        return f"{get_dialect(record)}.{record['opName']}"
    sigil = "!" if "TypeDef" in record["!superclasses"] else "#"
    return f"{sigil}{get_dialect(record)}.{record['mnemonic']}"


def write_section(record: Record, heading: str) -> Iterator[str]:
    yield f"\n{heading} `{get_name(record)}`"
    yield from write_description(record)


def write_description(record: Record) -> Iterator[str]:
    if summary := record["summary"]:
        yield f"\n{summary[0].upper()}{summary[1:]}."
    if description := textwrap.dedent(record["description"] or "").strip():
        yield f"\n{description}"


def write_table(header: list[str], rows: list[list[str]]) -> Iterator[str]:
    if rows:
        yield ""
        for row in [header, ["---"] * len(header), *rows]:
            yield "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |"


def describe_value(op: Record, reference: Record, name: str, role: str) -> list[str]:
    constraint = follow(op, reference)
    if "OpVariable" in constraint["!superclasses"]:
        constraint = follow(op, constraint["constraint"])
    if "Attr" in constraint["!superclasses"]:
        is_optional = constraint["isOptional"] or constraint["defaultValue"]
        role = "optional attribute" if is_optional else "attribute"
    holds = constraint["summary"]
    if cases := constraint.get("enumerants"):
        holds += ": " + ", ".join(f"`{follow(op, case)['str']}`" for case in cases)
    return [f"`{name}`", role, holds]


def write_op(op: Record) -> Iterator[str]:
    yield from write_section(op, "###")
    rows = [
        describe_value(op, reference, name, role)
        for field, role in [("arguments", "operand"), ("results", "result"), ("regions", "region")]
        for reference, name in op[field]["args"]
    ]
    yield from write_table(["name", "is", "holds"], rows)


def write_dialect(dialect: Record) -> Iterator[str]:
    name = dialect["name"]
    yield f"# The `{name}` dialect"
    yield from write_description(dialect)
    if dialect["!folder"] == MIRRORED_OPS.parent.relative_to(SOURCES).as_posix():
        yield "\n[The op reference](../../ops.md) lists its ops."
    for title, superclass in [("Ops", "Op"), ("Types", "TypeDef"), ("Attributes", "AttrDef")]:
        members = [record for record in list_records(superclass) if get_dialect(record) == name]
        if members:
            yield f"\n## {title}"
        for member in sorted(members, key=get_name):
            yield from write_op(member) if superclass == "Op" else write_section(member, "###")


def write_pass(record: Record) -> Iterator[str]:
    yield from write_section(record, "###")
    options = [follow(record, reference) for reference in record["options"]]
    rows = [
        [f"`{option['argument']}`", option["defaultValue"].strip('"'), option["description"]]
        for option in options
    ]
    yield from write_table(["option", "default", "meaning"], rows)


def write_passes() -> Iterator[str]:
    yield "# Passes\n\nEach runs alone in `tfimp-opt`. They are listed by their folder in `lib`."
    folders = collections.defaultdict(list)
    for record in list_records("PassBase"):
        folders[record["!folder"]].append(record)
    for folder, passes in folders.items():
        yield f"\n## {folder}"
        for record in passes:
            yield from write_pass(record)


def write_pages() -> dict[str, Iterator[str]]:
    """The lines of each page, by its path."""
    pages = {f"{PAGES}/{each['name']}.md": write_dialect(each) for each in list_records("Dialect")}
    return pages | {f"{PAGES}/passes.md": write_passes()}
