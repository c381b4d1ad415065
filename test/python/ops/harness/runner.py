"""Runs many cases in one compiled model, and traces a failure to its case."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from carried import Packed
from worker import Crash, Refusal, Unsupported, Worker

from .compare import assert_results_match
from .graphs import Model, build_model, expected_results, merge_models
from .rows import Case


@dataclass
class Failure:
    error: Exception
    path: Path

    def __str__(self) -> str:
        return f"{self.error}\nThe model is {self.path}"


def _scope(case: Case) -> str:
    # A node's name cannot start with an underscore, as some ops' names do.
    return f"row.{case.name}"


class Runner:
    def __init__(self, cases: Iterable[Case], folder: Path, worker: Worker) -> None:
        """`cases` are those of one table that will be checked, in order."""
        self._pending = dict.fromkeys(cases)
        self._outcomes: dict[Case, list[Any] | Failure | Exception] = {}
        self._folder = folder
        self._worker = worker

    def check(self, case: Case) -> None:
        try:
            self._check(case)
        except AssertionError as error:
            # The traceback would show only the harness.
            raise pytest.fail.Exception(str(error), pytrace=False) from None

    def _check(self, case: Case) -> None:
        if self._worker.modes is not None and case.mode not in self._worker.modes:
            pytest.skip(f"the platform cannot run the mode {case.mode}")
        if case not in self._outcomes:
            self._run_from(case)
        outcome = self._outcomes.pop(case)
        if isinstance(outcome, Packed):
            pytest.skip(str(outcome))
        if isinstance(outcome, Exception):
            raise outcome
        if isinstance(outcome, Failure) and isinstance(outcome.error, Unsupported):
            pytest.skip(str(outcome.error))
        if case.row.refused is not None:
            self._check_refusal(case, outcome)
        elif isinstance(outcome, Failure):
            raise AssertionError(outcome)
        else:
            assert_results_match(case.row, outcome, expected_results(case.row))

    @staticmethod
    def _check_refusal(case: Case, outcome: list[Any] | Failure) -> None:
        assert isinstance(outcome, Failure), f"not refused: the results are {outcome}"
        assert isinstance(outcome.error, Refusal), outcome
        assert re.search(case.row.refused, str(outcome.error)), f"another error: {outcome}"
        assert f"{_scope(case)}/" in str(outcome.error), f"no node is named: {outcome}"

    def _run_from(self, first: Case) -> None:
        """Runs `first` in one model with the next cases of its mode."""
        batch = [first]
        if first.row.refused is None:
            batch += [
                case
                for case in self._pending
                if case != first and case.mode == first.mode and case.row.refused is None
            ]
        models = {}
        for case in batch[: self._worker.cases_per_model]:
            self._pending.pop(case, None)
            try:
                models[case] = build_model(case.row, case.mode, _scope(case))
            except Exception as error:
                self._outcomes[case] = error
        self._run(models)

    def _run(self, models: dict[Case, Model]) -> None:
        if not models:
            return
        first = next(iter(models))
        merged = merge_models(list(models.values()))
        path = self._folder / f"{first.name}-{first.mode}.pb"
        path.write_bytes(merged.graph.SerializeToString())
        try:
            results = self._worker.run(path, merged.feeds, merged.outputs)
        except Packed as packed:
            self._outcomes |= dict.fromkeys(models, packed)
            return
        except (Refusal, Crash) as error:
            if len(models) == 1:
                self._outcomes[first] = Failure(error, path)
            else:
                for part in _split(list(models), str(error)):
                    is_named = len(part) == 1 and f"{_scope(part[0])}/" in str(error)
                    if is_named and isinstance(error, Unsupported):
                        self._outcomes[part[0]] = Failure(error, path)
                    else:
                        self._run({case: models[case] for case in part})
            return
        for case, model in models.items():
            self._outcomes[case] = [results[name] for name in model.outputs]


def _split(cases: list[Case], message: str) -> list[list[Case]]:
    """Sets apart each case that an error names, or else halves the cases."""
    named = [case for case in cases if f"{_scope(case)}/" in message]
    if named:
        return [[case] for case in named] + [[case for case in cases if case not in named]]
    return [cases[: len(cases) // 2], cases[len(cases) // 2 :]]
