"""A fixed sample of the campaign, and the properties that hold of every graph."""

import re

import campaign
import numpy as np
import pytest
import tfimp
from campaign import PATHS, investigate, run, run_tool, write
from generator import Generator, Program
from rules import PATTERNS, RULES, layers


@pytest.fixture(params=range(3))
def program(request):
    return Program.random(100 + request.param, RULES)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_tensorflow(seed, path, tmp_path):
    assert investigate(Program.random(seed, RULES), tmp_path, PATHS[path]) is None


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule.__module__ == layers.__name__])
@pytest.mark.parametrize("seed", [0, 1])
def test_layers_change_only_in_rounding(seed, rule, tmp_path):
    generator = Generator(seed)
    while len(generator.nodes) < 8:
        generator.attempt(rule)
    assert investigate(Program(tuple(generator.nodes), v1=False), tmp_path, []) is None


@pytest.mark.parametrize("seed", range(10))
def test_interrupted_patterns(seed, tmp_path):
    path = "emulated" if seed % 3 == 0 else "tuned"
    assert investigate(Program.random(seed, PATTERNS), tmp_path, PATHS[path]) is None


def test_a_miscompile_is_found_and_shrunk(tmp_path, monkeypatch):
    def miscompile_transpositions(program, folder, flags):
        steps = [node for node in program.list_nodes() if node not in program.cuts]
        is_wrong = any(node.name.startswith("transpose") for node in steps)
        return [node.value + np.asarray(is_wrong, node.value.dtype) for node in program.outputs]

    monkeypatch.setattr(campaign, "run", miscompile_transpositions)
    programs = (Program.random(seed, RULES) for seed in range(20))
    report = next(filter(None, (investigate(program, tmp_path, []) for program in programs)))
    assert re.fullmatch(r"transpose_\d+ is off by 1, .*\n  in \w+ transpose_\d+", report)


def test_every_stage_prints_and_parses_back(program, tmp_path):
    ports = write(program, tmp_path)
    source = tmp_path / "graph.pb"
    for stage in ["tfimp", "shapes", "prim", "linalg", "llvm"]:
        text, code = tmp_path / f"{stage}.mlir", tmp_path / f"{stage}.mlirbc"
        run_tool("tfimp-compile", source, f"--emit={stage}", "-o", text, *ports)
        run_tool("tfimp-opt", text, "--emit-bytecode", "-o", code)
        assert run_tool("tfimp-opt", code) == run_tool("tfimp-opt", text)
        source, ports = text, []
    feeds = program.build()[1]
    results = tfimp.compile(source).run(feeds)
    for node in program.outputs:
        np.testing.assert_allclose(results[node.name], node.value, 0, node.tolerance)


def test_inferred_shapes_agree_with_the_values(program, tmp_path):
    steps = tuple(node for node in program.list_nodes() if node.function)
    ports = write(Program(steps, program.v1), tmp_path)
    text = run_tool("tfimp-compile", tmp_path / "graph.pb", "--emit=shapes", *ports).decode()
    inferred = {
        name: sizes.split("x")[:-1]
        for sizes, name in re.findall(r'tensor<([^>]*)> \{[^}]*tfimp.name = "(\w+)"', text)
    }
    for node in steps:
        for size, actual in zip(inferred[node.name], node.shape, strict=True):
            assert size in ("?", str(actual)), node.name


def test_results_are_reproducible(program, tmp_path):
    first = run(program, tmp_path, [], threads=1)
    library = (tmp_path / "graph.so").read_bytes()
    second = run(program, tmp_path, [], threads=3)
    assert (tmp_path / "graph.so").read_bytes() == library

    def misalign(value):
        copy = np.empty(value.size + 1, value.dtype)[1:].reshape(value.shape)
        copy[...] = value
        return copy

    feeds = {name: misalign(value) for name, value in program.build()[1].items()}
    third = tfimp.load(tmp_path / "graph.so").run(feeds).values()
    for results in zip(first, second, third, strict=True):
        assert len({result.tobytes() for result in results}) == 1


def test_a_baseline_processor_agrees(program, tmp_path):
    assert investigate(program, tmp_path, ["--cpu=generic"]) is None
