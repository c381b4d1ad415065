"""Copies the files of a model, so that it stays as it is when they are replaced."""

import codecs
import dataclasses
import os
import re
import shutil
from collections.abc import Iterable, Sequence

from tfimp import _compile
from tfimp._errors import FileError
from tfimp._export import ModelFiles

_CHECKPOINT_SUFFIX = r"|\.index|\.data-\d+-of-\d+|-\d{5}-of-\d{5}"
_MAX_ATTEMPTS = 5


@dataclasses.dataclass
class _Plan:
    """The originals of the files to make, and what the compiler is then given."""

    originals: dict[str, str] = dataclasses.field(default_factory=dict)
    graph: str = ""
    checkpoint: str | None = None

    def add_checkpoint(self, prefix: str, copy: str) -> None:
        folder, name = os.path.split(prefix)
        for file in os.listdir(folder or "."):
            original = os.path.join(folder, file)
            suffix = re.fullmatch(f"{re.escape(name)}({_CHECKPOINT_SUFFIX})", file)
            if suffix and os.path.isfile(original):
                self.originals[copy + suffix[1]] = original


def _list_files(files: ModelFiles, flags: Sequence[str]) -> dict[str, list[str]]:
    roles: dict[str, list[str]] = {"own checkpoint": [], "checkpoint": [], "asset": []}
    for line in _compile.run_compiler(files, [*flags, "--describe=files"]).splitlines():
        role, _, escaped = line.partition(b": ")
        path = codecs.decode(escaped, "unicode_escape").encode("latin-1")
        roles.setdefault(role.decode(), []).append(os.fsdecode(path))
    return roles


def _plan(files: ModelFiles, flags: Sequence[str], folder: str) -> _Plan:
    roles = _list_files(files, flags)
    source, name = os.path.split(roles["graph"][0])

    def place(relative: str) -> str:
        return os.path.normpath(os.path.join(folder, "model", relative))

    plan = _Plan(graph=place(name))
    for relative in [name, *roles["asset"]]:
        plan.originals[place(relative)] = os.path.join(source, os.path.normpath(relative))
    for prefix in roles["own checkpoint"]:
        plan.add_checkpoint(prefix, place(os.path.relpath(prefix, source or ".")))
    if roles["checkpoint"] != roles["own checkpoint"]:
        plan.checkpoint = os.path.join(folder, "checkpoint", "variables")
        plan.add_checkpoint(roles["checkpoint"][0], plan.checkpoint)
    return plan


def _get_versions(paths: Iterable[str]) -> list[tuple[int, int, int]]:
    return [(each.st_ino, each.st_size, each.st_mtime_ns) for each in map(os.stat, paths)]


def _copy(plan: _Plan) -> None:
    before = _get_versions(plan.originals.values())
    for copy, original in plan.originals.items():
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        shutil.copyfile(original, copy)
    if _get_versions(plan.originals.values()) != before:
        raise FileNotFoundError("its files are being replaced")


def take(files: ModelFiles, flags: Sequence[str], folder: str) -> tuple[ModelFiles, str | None]:
    """Copies all that the compiler reads to `folder`. Returns the model and its checkpoint."""
    for attempt in range(1, _MAX_ATTEMPTS + 1):
        own = os.path.join(folder, str(attempt))
        try:
            plan = _plan(files, flags, own)
            _copy(plan)
            break
        except OSError as error:
            shutil.rmtree(own, ignore_errors=True)
            if attempt == _MAX_ATTEMPTS or not isinstance(error, FileNotFoundError):
                raise FileError(f"cannot copy '{files.path}': {error}") from None
    return dataclasses.replace(files, path=plan.graph), plan.checkpoint
