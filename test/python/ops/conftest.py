import contextlib

import pytest
from harness.runner import Runner
from worker import CarriedWorker, PlatformWorker, Worker


@pytest.fixture(scope="session")
def runners(request, tmp_path_factory):
    """A runner for each table, which knows the cases that were selected from it."""
    tables, names = {}, {}
    for item in request.session.items:
        if "runner" in item.fixturenames:
            tables.setdefault(item.function, []).append(item.callspec.params["case"])
            names[item.function] = f"{item.path.stem}.{item.originalname}"
    options = request.config.option
    if options.platform:
        worker = PlatformWorker(options.platform)
    elif options.carry:
        worker = CarriedWorker()
    else:
        worker = Worker(options.target, options.sanitize)

    def make_folder(test):
        return tmp_path_factory.mktemp(names[test], numbered=False)

    with contextlib.closing(worker):
        yield {test: Runner(cases, make_folder(test), worker) for test, cases in tables.items()}


@pytest.fixture
def runner(request, runners):
    return runners[request.function]
