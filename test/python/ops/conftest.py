import contextlib

import pytest
from harness.runner import Runner
from worker import PlatformWorker, Worker


@pytest.fixture(scope="session")
def runners(request, tmp_path_factory):
    """A runner for each table, which knows the cases that were selected from it."""
    tables = {}
    for item in request.session.items:
        if "runner" in item.fixturenames:
            tables.setdefault(item.function, []).append(item.callspec.params["case"])
    options = request.config.option
    worker = (
        PlatformWorker(options.platform)
        if options.platform
        else Worker(options.target, options.sanitize)
    )
    with contextlib.closing(worker):
        yield {
            test: Runner(cases, tmp_path_factory.mktemp("ops"), worker)
            for test, cases in tables.items()
        }


@pytest.fixture
def runner(request, runners):
    return runners[request.function]
