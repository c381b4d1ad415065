"""Runs the tests' models on a machine that has a GPU, but neither LLVM nor TensorFlow.

With `--carry FOLDER`, a test puts its model there and is skipped. On the GPU machine, the copy of
this script in the folder runs the models. With its results back in the folder, the same tests
check them.
"""

import pickle
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tfimp

# Most of the time goes to the driver's compiler, which uses one thread.
PROCESSES = 16
TIMEOUT_SECONDS = 120

# Set from the option.
folder = None


class Packed(Exception):
    """The model waits in the folder to be run."""


def prepare(path):
    global folder
    folder = path
    ignored = shutil.ignore_patterns("__pycache__")
    package = Path(tfimp.__file__).parent
    shutil.copytree(package, folder / "tfimp", ignore=ignored, dirs_exist_ok=True)
    shutil.copy(__file__, folder)


def run(name, calls, write_library):
    """Returns the outputs for the inputs of each of `calls`, and the names of their types.

    If the model with this name has not been run yet, `write_library(path)` is to compile it.
    """
    results = folder / f"{name}.out"
    if not results.exists():
        write_library(folder / f"{name}.so")
        (folder / f"{name}.in").write_bytes(pickle.dumps(calls))
        raise Packed(f"waits in {folder} to be run on a GPU")
    outcome = pickle.loads(results.read_bytes())
    if isinstance(outcome, str):
        raise tfimp.Error(outcome)
    return outcome


def run_here(feeds_files):
    # An open model keeps the device's context, which is slow to create.
    first = None
    for feeds_file in feeds_files:
        signal.alarm(TIMEOUT_SECONDS)
        try:
            model = tfimp.load(feeds_file.with_suffix(".so"))
            first = first or model
            types = {name: spec.dtype for name, spec in model.outputs.items()}
            outcome = list(map(model.run, pickle.loads(feeds_file.read_bytes()))), types
        except tfimp.Error as error:
            outcome = str(error)
        feeds_file.with_suffix(".out").write_bytes(pickle.dumps(outcome))
        # A fault on the device spoils CUDA for the rest of the process.
        if isinstance(outcome, str) and "CUDA_ERROR" in outcome:
            return


def list_waiting(feeds_files):
    return [file for file in feeds_files if not file.with_suffix(".out").exists()]


def run_apart(feeds_files):
    while waiting := list_waiting(feeds_files):
        command = [sys.executable, __file__, *waiting]
        done = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
        if done.returncode != 0:
            message = f"the model died of signal or status {done.returncode}\n{done.stderr}"
            guilty = (list_waiting(waiting) or waiting[-1:])[0]
            guilty.with_suffix(".out").write_bytes(pickle.dumps(message))


def main():
    if sys.argv[1:]:
        run_here(map(Path, sys.argv[1:]))
        return
    waiting = list_waiting(sorted(Path(__file__).resolve().parent.glob("*.in")))
    with ThreadPoolExecutor(PROCESSES) as pool:
        list(pool.map(run_apart, [waiting[first::PROCESSES] for first in range(PROCESSES)]))
    print(f"Ran {len(waiting)} models. Take the .out files back.")


if __name__ == "__main__":
    main()
