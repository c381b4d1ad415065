"""Installs TFImport in each way, and uses it from a clean folder."""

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
DIGITS = ROOT / "examples/digits"
TOOLS = ["tfimp-compile", "tfimp-lsp-server", "tfimp-opt", "tfimp-run", "tfimp-translate"]

slow = pytest.mark.slow


@pytest.fixture(autouse=True)
def in_clean_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*command, prefix=None, status=0, **variables):
    """Runs a command that can see `prefix`, but neither the checkout nor its build."""
    path = f"{prefix}/bin:/usr/bin:/bin" if prefix else "/usr/bin:/bin"
    environment = os.environ | {"PATH": path, "PYTHONPATH": ""} | variables
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def check_tools(prefix):
    shutil.copy(DIGITS / "digits.pb", ".")
    stages = """set -e -o pipefail
        tfimp-translate --import-graphdef digits.pb --input image=1x8x8x1 --output probs |
          tfimp-opt --tfimp-to-linalg > digits.mlir
        tfimp-compile digits.mlir -o digits.so
        python3 -c 'import numpy; numpy.save("x", numpy.zeros((1, 8, 8, 1), "float32"))'
        tfimp-run digits.so --input image=x.npy
    """
    assert "\nprobs: float32 [1, 10]\n[[0." in run("bash", "-c", stages, prefix=prefix)


def check_package(python, **variables):
    """Nothing is on PATH, so the package has to find its own compiler."""
    script = f"""if True:
        import numpy, tfimp
        model = tfimp.compile("{DIGITS}/digits.pb", "image=1x8x8x1", "probs")
        print(round(float(model(numpy.ones((1, 8, 8, 1), "float32")).sum()), 3))
    """
    assert run(python, "-c", script, PATH="/nonexistent", **variables) == "1.0\n"


def build_project(source, prefix, generator="Ninja"):
    run("cmake", "-S", source, "-B", "out", "-G", generator, prefix=prefix)
    return run("cmake", "--build", "out")


def check_example(prefix):
    build_project(shutil.copytree(DIGITS, "my project"), prefix)
    printed = run("out/classify", DIGITS / "samples.txt")
    assert len(re.findall(r"label (\d): predicted \1", printed)) == 8


def test_missing_packages_give_the_apt_line(tmp_path):
    query = tmp_path / "bin/dpkg-query"
    query.parent.mkdir()
    query.write_text(
        "#!/bin/sh\ncase $3 in ccache|libmlir-22-dev|lld-22) exit 1;; esac\nprintf installed\n"
    )
    query.chmod(0o755)
    message = run("cmake", "-S", ROOT, "-B", "out", prefix=tmp_path, status=1)
    assert " sudo apt install libmlir-22-dev lld-22\n" in message


def test_every_library_has_a_notice():
    packages = re.findall(r"\b[\w+-]+-dev\b(?!\.|-)", (ROOT / "scripts/install-deps").read_text())
    notice = (ROOT / "NOTICE").read_text()
    # These serve only the linter and the packing of the wheel.
    shipped = set(packages) - {"dpkg-dev", "libclang-22-dev"}
    assert [name for name in shipped if f"[{name}]" not in notice] == []


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation, which has been moved since."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "before")
    return (folder / "before").rename(folder / "after")


@slow
def test_cmake_install(prefix):
    check_tools(prefix)
    check_package("/usr/bin/python3", PYTHONPATH=f"{prefix}/lib/python3/dist-packages")
    check_example(prefix)
    assert (prefix / "share/doc/tfimport/licenses/libeigen3-dev.txt").read_text()


@slow
@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_model_is_rebuilt_when_it_changes(prefix, generator):
    import tensorflow as tf

    # The regular expression needs a library that other models do not.
    @tf.function(input_signature=[tf.TensorSpec([], tf.int32)])
    def serve(x):
        return tf.strings.length(tf.strings.regex_replace(tf.as_string(x), "1+", "")) * module.scale

    module = tf.Module()
    module.scale = tf.Variable(2)
    tf.saved_model.save(module, "source/saved", serve)
    Path("source/CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.20)
        project(Scale CXX)
        find_package(TFImport 0.1 REQUIRED)
        tfimp_add_model(scale MODEL saved)
        add_executable(main main.cpp)
        target_link_libraries(main scale)
    """)
    Path("source/main.cpp").write_text("""
        #include "scale.h"
        int main() {
          int32_t x = 11234, y = 0;
          scale_run(scale_create(nullptr), &x, &y);
          return y;
        }
    """)
    assert "Compiling the model" in build_project("source", prefix, generator)
    run("out/main", status=6)
    assert "Compiling the model" not in run("cmake", "--build", "out")
    module.scale.assign(5)
    tf.train.Checkpoint(module).write("source/saved/variables/variables")
    run("cmake", "--build", "out")
    run("out/main", status=15)


@slow
def test_another_mlir_project(prefix):
    build_project(shutil.copytree(ROOT / "examples/mlir", "source"), prefix)
    command = f"tfimp-compile {DIGITS}/digits.pb --input image=3x8x8x1 --emit tfimp"
    assert "tensor<3x10xf32>" in run("sh", "-c", f"{command} | out/list-products", prefix=prefix)


@slow
def test_debian_packages(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "packages")
    [tools], [dev] = (
        Path("packages").glob(f"{name}_*.deb") for name in ("tfimport", "tfimport-dev")
    )
    assert "newly installed" in run("apt-get", "install", "--simulate", f"./{tools}", f"./{dev}")
    run("dpkg-deb", "--extract", tools, "root")
    prefix = tmp_path / "root/usr"

    depends = re.findall(r"(?:^|, )([^ ,\n]+)", run("dpkg-deb", "--field", tools, "Depends"))
    for tool in TOOLS:
        for soname in re.findall(r"NEEDED +(\S+)", run("objdump", "-p", prefix / "bin" / tool)):
            owners = re.findall(r"^[^:\n]+", run("dpkg-query", "--search", f"*/{soname}"), re.M)
            assert set(owners) & set(depends), soname
    assert "python3-numpy" in depends
    assert not [name for name in depends if name.endswith("-dev")]

    check_tools(prefix)
    check_package("/usr/bin/python3", PYTHONPATH=f"{prefix}/lib/python3/dist-packages")
    check_example(prefix)
    assert "./usr/lib/cmake/TFImport/TFImportTargets.cmake" in run("dpkg-deb", "--contents", dev)


def pip_install(folder, *arguments):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", *arguments)
    return folder


def check_environment(folder):
    check_tools(folder)
    check_package(folder / "bin/python")
    check_example(folder)
    installed = re.findall(r"^(.+)==", run(folder / "bin/pip", "list", "--format=freeze"), re.M)
    assert set(installed) - {"pip", "setuptools"} == {"numpy", "tfimp"}


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """A virtual environment with the last commit. This is the one build from scratch."""
    folder = tmp_path_factory.mktemp("git")
    url = f"git+file://{ROOT}@{run('git', '-C', ROOT, 'rev-parse', 'HEAD').strip()}"
    return pip_install(folder / "venv", "--cache-dir", folder / "cache", url)


@slow
def test_pip_install_of_a_git_url(from_git):
    check_environment(from_git)


@slow
def test_pip_install_of_a_wheel(request, tmp_path):
    """The wheel is $TFIMP_WHEEL, or else the one that pip has built from the URL."""
    wheel = os.environ.get("TFIMP_WHEEL")
    if not wheel:
        [wheel] = request.getfixturevalue("from_git").parent.rglob("tfimp-*.whl")
    folder = pip_install(tmp_path / "venv", wheel)
    check_environment(folder)
    [metadata] = folder.glob("lib/*/site-packages/tfimp-*.dist-info")
    assert {"LICENSE", "NOTICE", "libeigen3-dev.txt"} <= set(os.listdir(metadata / "licenses"))

    # As on a machine without MLIR, where a compiled model still runs.
    compiler = metadata.with_name("tfimp") / "bin/tfimp-compile"
    compiler.write_bytes(compiler.read_bytes().replace(b"libMLIR.so.22", b"libMLIR.so.99"))
    assert "sudo apt install libmlir-99" in run("tfimp-compile", prefix=folder, status=1)
    run("python", "-c", "import tfimp; tfimp.load('digits.so')", prefix=folder)
