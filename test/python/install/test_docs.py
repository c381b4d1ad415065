"""Runs the `sh` and `python` blocks of each page of the manual, in order, in a clean folder.

A block is left out if `<!-- not run: why -->` comes before it, or if it builds, tests or installs:
test_install.py does that. Any block after `<!-- file: name -->` is saved under that name. One
after `<!-- in: name -->` is an excerpt of a file that the commands write, with `...` for any text.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tfimp

ROOT = Path(__file__).parents[3]
BUILD = Path(tfimp.__file__).parents[2]
PAGES = sorted(
    page
    for pattern in ("README.md", "docs/**/*.md", "examples/*/*.md")
    for page in ROOT.glob(pattern)
)

BLOCK = re.compile(r"^(<!-- not run: .+ -->\n)?```(sh|python)\n((?:.*\n)*?)```$", re.M)
FILE = re.compile(r"^<!-- file: (.+) -->\n```.*\n((?:.*\n)*?)```$", re.M)
EXCERPT = re.compile(r"^<!-- in: (.+) -->\n```.*\n((?:.*\n)*?)```$", re.M)
INSTALLING = re.compile(r"^(scripts/|\.ci/|sudo |pip |git |cmake |cpack )", re.M)


def list_blocks(page):
    return [
        (language, code)
        for excuse, language, code in BLOCK.findall(page.read_text())
        if not excuse and not INSTALLING.search(code)
    ]


def name(page):
    return str(page.relative_to(ROOT))


def check_excerpt(excerpt, text):
    position = 0
    for line in excerpt.splitlines():
        pattern = re.compile(".*?".join(re.escape(part.strip()) for part in line.split("...")))
        match = pattern.search(text, position)
        assert match, line
        position = match.end()


@pytest.mark.parametrize("page", [page for page in PAGES if list_blocks(page)], ids=name)
def test_commands(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    os.mkdir("build")
    for folder in "bin", "python":
        Path("build", folder).symlink_to(BUILD / folder)
    monkeypatch.setenv("PATH", f"{BUILD}/bin:{Path(sys.executable).parent}", prepend=":")
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))

    for file, contents in FILE.findall(page.read_text()):
        Path(file).write_text(contents)
    namespace = {}
    for language, code in list_blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            subprocess.run(["bash", "-e", "-o", "pipefail", "-c", code], check=True)
    for file, excerpt in EXCERPT.findall(page.read_text()):
        check_excerpt(excerpt, Path(file).read_text())


def list_anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            # The reference is generated, and may lag behind the ops.
            has_anchor = anchor and target.name != "ops.md"
            if not target.exists() or (has_anchor and anchor not in list_anchors(target)):
                broken.append(f"{name(page)}: {path}#{anchor}")
    assert broken == []
