"""The ES module, its types, and the files that the compiler writes."""

import inspect
import json
import shutil
import subprocess
import typing

import pytest
import tfimp
from chromium import QuietHandler, serve
from wasm_modules import COMPILER, DIGITS, ROOT, SERVICE, compile_module, needs_node, run_script

pytestmark = needs_node

NAMES = ["__proto__", "constructor", 'a"b\\c', "*/ `${x}`\n", "</script>\u2028", "\ufeffé😀"]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    return compile_module(SERVICE, tmp_path_factory.mktemp("service"))


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    """A model that returns its inputs, in an entry point whose name is as odd as theirs."""

    def quote(name):
        return '"' + "".join(f"\\{byte:02x}" for byte in name.encode()) + '"'

    ports = [f'tensor<i32> {{tfimp.name = {quote(x)}, tfimp.dtype = "int32"}}' for x in NAMES]
    values = [f"%{i}" for i in range(len(NAMES))]
    arguments = ", ".join(f"%{i}: {port}" for i, port in enumerate(ports))
    path = tmp_path_factory.mktemp("named") / "named.mlir"
    path.write_text(
        f"func.func @{quote(NAMES[3])}({arguments})"
        f" -> ({', '.join(ports)}) {{\n"
        "  %unused = arith.constant 0 : i32\n"
        f"  return {', '.join(values)} : {', '.join(['tensor<i32>'] * len(NAMES))}\n}}"
    )
    return compile_module(path, path.parent)


def test_entry_points_and_unknown_sizes(service):
    run_script(
        service,
        """
        const model = await load();
        assert.deepEqual(model.entries.join.inputs.a, { dtype: "int32", shape: [null, "width"] });
        const join = (a, b) => model.run({ a, "b:0": b }, { signature: "join" });
        // This one starts in the middle of its buffer.
        const last = { data: Int32Array.of(0, 5, 6).subarray(1), shape: [1, 2] };
        assert.deepEqual(join(tensor(Int32Array, [2, 2], 1, 2, 3, 4), last),
                         { rows: tensor(Int32Array, [3, 2], 1, 2, 3, 4, 5, 6) });
        assert.deepEqual(join(tensor(Int32Array, [2 ** 40, 0]), tensor(Int32Array, [1, 0])),
                         { rows: tensor(Int32Array, [2 ** 40 + 1, 0]) });
        """,
    )


def test_variables(service):
    run_script(
        service,
        """
        const model = await load(), other = await load({ source: model.module });
        const long = (value) => tensor(BigInt64Array, [], value);
        const add = (amount) => model.run({ amount: long(amount) }, { signature: "add" }).total;
        assert.deepEqual([add(1n), add(2n)], [long(11n), long(13n)]);
        fails(() => add(1000n), "MODEL_ERROR",
                "node 'limit' (Assert): the total 1013 is over 1000");
        assert.deepEqual(model.getVariable("total"), long(13n));
        assert.deepEqual(other.getVariable("total"), long(10n));
        model.setVariable("total", long(-(2n ** 62n)));
        assert.deepEqual(add(1n), long(1n - 2n ** 62n));
        model.resetVariables();
        assert.deepEqual(add(0n), long(10n));
        fails(() => model.getVariable("sum"), "INVALID_ARGUMENT",
              /no variable 'sum'; its variables are: 'total', 'memo'/);
        fails(() => model.setVariable("total", tensor(BigInt64Array, [1], 0n)), "INVALID_ARGUMENT",
              "variable 'total' has shape [1], but the model expects []");
        """,
    )


def test_strings(service):
    run_script(
        service,
        """
        const model = await load();
        fails(() => model.run({}, { signature: "recall" }), "MODEL_ERROR",
                /'memo' is uninitialised/);
        const words = { data: ["", "é\\0", Uint8Array.of(255)], shape: [3] };
        assert.deepEqual(model.run({ words }, { signature: "remember" }), {});
        const data = [[], [195, 169, 0], [255]].map((bytes) => Uint8Array.from(bytes));
        assert.deepEqual(model.run({}, { signature: "recall" }), { words: { data, shape: [3] } });
        """,
    )


def test_wrong_arguments(service):
    run_script(
        service,
        """
        const model = await load(), a = tensor(Int32Array, [1, 2], 1, 2);
        const refuses = (inputs, message, options = { signature: "join" }) =>
          fails(() => model.run(inputs, options), "INVALID_ARGUMENT", message);
        refuses({ a, c: a }, "the model has no input 'c'; its inputs are: 'a', 'b'");
        refuses({ a }, "these inputs need a value: 'b'");
        refuses({ a, "a:0": a }, "input 'a' is given twice");
        refuses([a, a], /inputs by name, but found Array/);
        refuses({ a, b: a.data }, "input 'b' must be {data, shape}, but is Int32Array");
        refuses({ a, b: null }, "input 'b' must be {data, shape}, but is Null");
        refuses({ a, b: tensor(Float32Array, [1, 2], 1, 2) },
                "input 'b' has data of type Float32Array, but the model expects int32, " +
                "as Int32Array");
        refuses({ a, b: { ...a, data: [1, 2] } }, /input 'b' has data of type Array/);
        refuses({ a, b: { data: a.data } }, /input 'b' needs a shape/);
        refuses({ a, b: { ...a, shape: [-1, -2] } }, /input 'b' has the size -1/);
        refuses({ a, b: { ...a, shape: [2, 2] } },
                "input 'b' has 2 values, but its shape [2, 2] needs 4");
        refuses({ a, b: { ...a, shape: [2] } },
                "input 'b' has shape [2], but the model expects [?, width]");
        refuses({ a, b: { ...a, shape: [2, 1] } }, /width/);
        refuses({ words: { data: [1], shape: [1] } }, /Number as element 0/,
                { signature: "remember" });
        refuses({}, /choose an entry point .* 'twice', 'join'/, {});
        refuses({}, /no entry point 'toString'/, { signature: "toString" });
        refuses({}, /there is no option 'entry'/, { entry: "join" });
        refuses({}, /timeoutMs must be an integer from 1/, { timeoutMs: 0.5 });
        await assert.rejects(load({ seed: -1 }), { code: "INVALID_ARGUMENT" });
        assert.deepEqual(model.run({ a, b: a }, { signature: "join" }).rows.shape, [2, 2]);
        """,
    )


def test_results_outlast_the_growth_of_memory(service):
    run_script(
        service,
        """
        const model = await load();
        const results = [1, 100, 1e4, 1e6, 4e6, 1].map((rows) => {
          const a = { data: new Int32Array(rows).fill(rows), shape: [rows, 1] };
          return [rows, model.run({ a, b: a }, { signature: "join" }).rows.data];
        });
        for (const [rows, data] of results)
          assert.deepEqual(data, new Int32Array(2 * rows).fill(rows));
        """,
    )


def test_sources(service):
    class Untyped(QuietHandler):
        def guess_type(self, path):
            return "text/plain"

    with serve(service.parent) as typed, serve(service.parent, Untyped) as untyped:
        run_script(
            service,
            f"const servers = {json.dumps([typed, untyped])};"
            """
            import { readFileSync } from "node:fs";
            import { fileURLToPath } from "node:url";
            const url = new URL("model.wasm", import.meta.url), bytes = readFileSync(url);
            const remote = servers.map((server) => `${server}/model.wasm`);
            const local = [url, url.href, fileURLToPath(url), bytes];
            for (const source of [...local, ...remote, fetch(remote[0])])
              assert.deepEqual((await load({ source })).getVariable("total").data[0], 10n);
            const refuses = (source, message) =>
              assert.rejects(load({ source }), { code: "LOAD_ERROR", message });
            await refuses(`${servers[0]}/lost.wasm`, /lost.wasm: .* status 404/);
            await refuses("/lost.wasm", /from .lost.wasm: ENOENT/);
            await refuses(bytes.subarray(0, 100), /cannot load the model/);
            await refuses(bytes.subarray(0, 8), /TFImport did not compile this module/);
            """,
        )


def test_names_from_the_model(named):
    run_script(
        named,
        f"const names = {json.dumps(NAMES)};"
        """
        const model = await load();
        assert.deepEqual(Object.keys(model.entries), [names[3]]);
        const inputs = names.map((name, i) => [name, tensor(Int32Array, [], i)]);
        assert.deepEqual(Object.entries(model.run(Object.fromEntries(inputs))), inputs);
        """,
    )


def test_name_of_the_file(tmp_path):
    files = tfimp.compile(SERVICE, triple="wasm32", path=tmp_path / '1 #?%2F"\\é.x.wasm')
    assert sorted(files.paths) == sorted(map(str, tmp_path.iterdir()))
    shutil.move(files.paths[1], tmp_path / "model.mjs")
    run_script(tmp_path / "model.mjs", 'assert.ok("total" in (await load()).variables);')


@pytest.mark.skipif(not shutil.which("tsc"), reason="needs TypeScript")
def test_types(service, named, tmp_path):
    for name, loader in [("service", service), ("named", named)]:
        shutil.copy(loader.with_suffix(".d.mts"), tmp_path / f"{name}.d.mts")
    inputs = ", ".join(f"[{json.dumps(name)}]: a" for name in NAMES)
    (tmp_path / "main.mts").write_text(f"""
        import {{ load }} from "./service.mjs";
        import * as named from "./named.mjs";
        const model = await load({{ seed: 1 }}), a = {{ data: new Int32Array(1), shape: [1, 1] }};
        const rows: Int32Array = model.run({{ a, b: a }}, {{ signature: "join" }}).rows.data;
        const total: BigInt64Array = model.getVariable("total").data;
        model.setVariable("memo", {{ data: ["text"], shape: [1] }});
        const outputs = (await named.load()).run({{ {inputs} }});
        const same: Int32Array = outputs[{json.dumps(NAMES[5])}].data;
        // @ts-expect-error: an input is missing.
        model.run({{ a }}, {{ signature: "join" }});
        // @ts-expect-error: the type is wrong.
        model.run({{ x: a }}, {{ signature: "twice" }});
        // @ts-expect-error: there is no default entry point.
        model.run({{ a, b: a }});
        // @ts-expect-error: there is no such variable.
        model.getVariable("sum");
    """)
    flags = ["--strict", "--noEmit", "--target", "es2022", "--module", "nodenext"]
    done = subprocess.run(
        ["tsc", *flags, "--skipDefaultLibCheck", "main.mts"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode()


@pytest.mark.parametrize("name", ["model.mjs", "model.d.mts"])
def test_files_of_the_user_stay(tmp_path, name):
    (tmp_path / name).write_text("// Mine.\n")
    with pytest.raises(tfimp.CompileError, match=f"{name}': TFImport did not write the file"):
        compile_module(SERVICE, tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "// Mine.\n"}


def test_cache(tmp_path):
    def build(folder):
        (tmp_path / folder).mkdir(exist_ok=True)
        command = [COMPILER, SERVICE, "--triple=wasm32", f"--cache={tmp_path}/cache"]
        summary = subprocess.check_output([*command, "-o", tmp_path / folder / "m.wasm"], text=True)
        files = {path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()}
        return "from the cache" in summary, files

    (was_reused, files), again, elsewhere = map(build, ["a", "a", "b"])
    assert not was_reused and len(files) == 3
    assert again == elsewhere == (True, files)


def test_custom_op_in_c(tmp_path):
    example = ROOT / "examples/custom-ops"
    subprocess.run(
        [
            "clang-22",
            "--target=wasm32-wasi",
            "-w",
            "-c",
            f"-I{ROOT}/include",
            example / "soft_clip.c",
        ],
        cwd=tmp_path,
        check=True,
    )
    graph, options = example / "graph.pbtxt", {"custom_ops": example / "ops.mlir"}
    with pytest.raises(tfimp.CompileError, match="give an object for wasm32 .* with --link"):
        compile_module(graph, tmp_path, outputs="clipped", **options)
    link = tmp_path / "soft_clip.o"
    run_script(
        compile_module(graph, tmp_path, outputs="clipped", link=link, **options),
        """
        const x = tensor(Float32Array, [4], -1, 0, 1, 6);
        const { data } = (await load()).run({ x }).clipped;
        x.data.forEach((x, i) => assert.ok(Math.abs(data[i] - 3 * Math.tanh(x / 3)) < 1e-6));
        """,
    )


def test_keywords(tmp_path):
    digits = DIGITS / "digits.pb"
    with pytest.raises(tfimp.InputError, match="needs a path"):
        tfimp.compile(digits, triple="wasm32")
    with pytest.raises(tfimp.InputError, match="seed is for loading"):
        compile_module(digits, tmp_path, seed=0)
    files = tfimp.compile(digits, "image=1x8x8x1", no_heap=True, path=tmp_path / "digits.o")
    assert sorted(files.paths) == sorted(map(str, tmp_path.iterdir()))
    # The overload that loads the model repeats the others for type checkers.
    listed = inspect.signature(typing.get_overloads(tfimp.compile)[-1]).parameters.keys()
    assert {*listed, "triple", "no_heap"} == inspect.signature(tfimp.compile).parameters.keys()
