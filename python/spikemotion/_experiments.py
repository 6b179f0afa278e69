"""Evaluations and sweeps, in this process or on joblib's workers."""

import json
import numbers
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core as core
from ._checks import Crop, FilePath, as_integer, as_path, as_seed
from ._data import (
    Dataset,
    InputOptions,
    as_labelled_dataset,
    make_paths_absolute,
    to_engine_dataset,
)
from ._keys import format_key, format_value
from ._parallel import count_workers, run_on_workers, split_batches
from ._recipes import InitialLayers, RecipeLike, make_recipe, warn_of_missing_rate
from ._report import Report
from ._runner import TaskRunner

_MAX_RUNS_OR_FOLDS = 1000

#: Runs a batch of jobs on a dataset, and returns a result for each.
BatchFunction = Callable[[core.Dataset, Sequence[Any], TaskRunner], list[Any]]


class Evaluation(Report):
    """What `evaluate` measured."""

    @property
    def accuracy(self) -> float:
        """From 0 to 1, the mean over the runs."""
        return float(self.data["accuracy"])

    @property
    def classes(self) -> list[str]:
        return list(self.data["classes"])

    @property
    def confusion(self) -> NDArray[np.int64]:
        """(true class, predicted class) counts, summed over the runs."""
        return np.array(self.data["confusion"])

    @property
    def accuracy_by_fraction(self) -> dict[float, float]:
        """For each of `observed_fractions`, the accuracy on that much of each test clip."""
        return {row["fraction"]: row["accuracy"] for row in self.data.get("observed", ())}


class Sweep(Report):
    """What `sweep` found."""

    @property
    def chosen(self) -> dict[str, str]:
        """The keys that most folds chose, in a form that `ActionClassifier(**chosen)` takes."""
        return dict(self.data["chosen"])

    @property
    def accuracy(self) -> float:
        """Of each fold's own choice, on its test clips."""
        return float(self.data["test"]["accuracy"])


def _run_batch(
    function: BatchFunction,
    data: Dataset,
    options: InputOptions,
    jobs: Sequence[Any],
    runner: TaskRunner,
) -> list[Any]:
    return function(to_engine_dataset(data, options), jobs, runner)


class Experiment:
    """A labelled dataset, and the workers that train on it."""

    def __init__(
        self,
        data: Dataset | FilePath,
        options: InputOptions,
        n_jobs: int | None,
        runner: TaskRunner,
    ) -> None:
        self.data = as_labelled_dataset(data)
        self.dataset = to_engine_dataset(self.data, options)
        self.is_distributed = count_workers(n_jobs) > 1
        self._options = options
        self._n_jobs = n_jobs
        self._runner = runner

    def make_recipe(
        self,
        recipe: RecipeLike,
        keys: Mapping[str, Any],
        layers: InitialLayers | None,
        freeze: bool,
    ) -> core.Recipe:
        result = make_recipe(recipe, keys, self.dataset, self.data.layout, layers, freeze)
        warn_of_missing_rate(self.data, self._options, result, self._runner)
        return result

    def run_jobs(self, function: BatchFunction, jobs: Sequence[Any]) -> Iterator[Any]:
        if not self.is_distributed:
            return iter(function(self.dataset, jobs, self._runner))
        call = partial(_run_batch, function, make_paths_absolute(self.data), self._options)
        calls = [partial(call, batch) for batch in split_batches(jobs, self._n_jobs)]
        batches = run_on_workers("training on workers", calls, self._n_jobs, self._runner)
        return chain.from_iterable(batches)


def pack_options(
    protocol: str | None, folds: int, runs: int, seed: int, fold: int, controls: bool = False
) -> tuple[str | None, int, int, int, int, bool]:
    if not isinstance(protocol, str | None):
        raise TypeError(f'protocol: expected a name such as "k-fold", got {protocol!r}')
    return (
        protocol,
        as_integer("folds", folds, 2, _MAX_RUNS_OR_FOLDS),
        as_integer("runs", runs, 1, _MAX_RUNS_OR_FOLDS),
        as_seed(seed),
        as_integer("fold", fold),
        bool(controls),
    )


def _run_folds(
    recipe: core.Recipe,
    fractions: list[float],
    dataset: core.Dataset,
    jobs: Sequence[Any],
    runner: TaskRunner,
) -> list[Any]:
    """Returns each job's result, and its count of correct labels at each fraction."""
    requests: list[Any] = [(*job[:-1], job[-1] or bool(fractions)) for job in jobs]
    results = runner.run(core.run_folds(dataset, recipe, requests))
    outcomes = []
    for (_, test, _, _, keep_model), (*members, model) in zip(jobs, results, strict=True):
        counts = (
            runner.run(model.count_correct_prefixes(dataset, test, fractions)) if fractions else []
        )
        outcomes.append(((*members, model if keep_model else None), counts))
    return outcomes


def _average_prefix_accuracy(jobs: Sequence[Any], counts: Sequence[list[int]]) -> list[float]:
    totals_by_seed: dict[int, Any] = defaultdict(int)
    for (_, test, seed, _, _), correct in zip(jobs, counts, strict=True):
        totals_by_seed[seed] += np.array([*correct, len(test)])
    return np.mean([totals[:-1] / totals[-1] for totals in totals_by_seed.values()], 0).tolist()


def _as_fractions(values: Iterable[float]) -> list[float]:
    fractions = list(values) if isinstance(values, Iterable) else [None]
    if not all(isinstance(value, numbers.Real) and 0 < float(value) <= 1 for value in fractions):
        raise ValueError(f"observed_fractions: expected numbers in (0, 1], got {values!r}")
    return np.array(fractions, float).tolist()


def evaluate(
    data: Dataset | FilePath,
    recipe: RecipeLike = "default",
    *,
    protocol: str | None = None,
    folds: int = 5,
    fold: int = 0,
    runs: int = 1,
    controls: bool = False,
    observed_fractions: Iterable[float] = (),
    seed: int = 1,
    input_rate: float | None = None,
    crop: Crop | None = None,
    initial_layers: InitialLayers | None = None,
    freeze: bool = False,
    n_jobs: int | None = None,
    threads: int = 0,
    progress: bool = False,
    **keys: Any,
) -> Evaluation:
    """Measures a recipe's accuracy on clips that it was not trained on.

    The arguments are those of `spikemotion evaluate` and of the estimators. Each fold's model also
    labels the first `observed_fractions` of each test clip. With `n_jobs`, or inside
    `joblib.parallel_config`, the folds run on joblib's workers.
    """
    options = pack_options(protocol, folds, runs, seed, fold, controls)
    fractions = _as_fractions(observed_fractions)
    accuracies: list[float] = []
    with TaskRunner(threads, progress) as runner:
        experiment = Experiment(data, InputOptions(input_rate, crop), n_jobs, runner)
        settings = experiment.make_recipe(recipe, keys, initial_layers, freeze)

        def run_requested_folds(request: tuple[core.Recipe, list[Any]]) -> Sequence[Any]:
            variant, jobs = request
            # Every request after the first is for a control.
            function = partial(_run_folds, variant, [] if accuracies else fractions)
            results, counts = zip(*experiment.run_jobs(function, jobs), strict=True)
            accuracies.extend(_average_prefix_accuracy(jobs, counts))
            return results

        is_remote = experiment.is_distributed or bool(fractions)
        task = core.evaluate(experiment.dataset, settings, options, is_remote)
        result = runner.run(task, run_requested_folds)
    dataset, coverage = experiment.dataset, experiment.data.coverage
    text, json_text = f"{coverage}\n{result.format_text()}".lstrip("\n"), result.format_json()
    if fractions:
        rows = list(zip(fractions, accuracies, strict=True))
        text += "\nobserved  accuracy\n" + "".join(f"{f:8.0%}  {a:8.1%}\n" for f, a in rows)
        observed = [{"fraction": f, "accuracy": a} for f, a in rows]
        json_text = json.dumps(json.loads(json_text) | {"observed": observed})
    return Evaluation(
        text, json_text, lambda: TaskRunner(threads).run(result.format_page(dataset, coverage))
    )


def _pack_variation(key: str, values: Iterable[Any]) -> tuple[str, list[str]]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"vary[{key!r}]: expected a list of values, got {values!r}")
    return format_key(key), [format_value(key, value) for value in values]


def _run_sweep_jobs(
    recipe: core.Recipe,
    options: Any,
    dataset: core.Dataset,
    jobs: Sequence[Any],
    runner: TaskRunner,
) -> list[Any]:
    return runner.run(core.run_sweep_jobs(dataset, recipe, options, jobs))


def sweep(
    data: Dataset | FilePath,
    vary: Mapping[str, Iterable[Any]],
    recipe: RecipeLike = "default",
    *,
    protocol: str | None = None,
    folds: int = 5,
    fold: int = 0,
    runs: int = 1,
    validation_folds: int = 3,
    results: FilePath | None = None,
    seed: int = 1,
    input_rate: float | None = None,
    crop: Crop | None = None,
    initial_layers: InitialLayers | None = None,
    freeze: bool = False,
    n_jobs: int | None = None,
    threads: int = 0,
    progress: bool = False,
    **keys: Any,
) -> Sweep:
    """Chooses among every combination in `vary` on validation clips, then tests the choice.

    The arguments are those of `spikemotion sweep` and of `evaluate`. A `results` file gains a row
    for each training, and lets the same call resume after an interruption.
    """
    if not isinstance(vary, Mapping):
        raise TypeError(f'vary: expected a dict such as {{"filters": [32, 64]}}, got {vary!r}')
    varied_names = {format_key(key).rpartition(".")[2] for key in vary}
    if "stdp" in varied_names and any(map(callable, keys.values())):
        raise ValueError("vary: stdp cannot be varied while a function replaces the rule")
    options = (
        [_pack_variation(key, values) for key, values in vary.items()],
        pack_options(protocol, folds, runs, seed, fold),
        as_integer("validation_folds", validation_folds, 2, _MAX_RUNS_OR_FOLDS),
    )
    journal = "" if results is None else as_path("results", results)
    with TaskRunner(threads, progress) as runner:
        experiment = Experiment(data, InputOptions(input_rate, crop), n_jobs, runner)
        settings = experiment.make_recipe(recipe, keys, initial_layers, freeze)
        pending: Iterator[Any] = iter(())

        def get_next_result(new_jobs: list[Any]) -> Any:
            nonlocal pending
            if new_jobs:
                # Exhausting the previous results lets joblib finish that call.
                next(pending, None)
                pending = experiment.run_jobs(partial(_run_sweep_jobs, settings, options), new_jobs)
            return next(pending)

        task = core.sweep(experiment.dataset, settings, options, journal, experiment.is_distributed)
        result = runner.run(task, get_next_result)
        next(pending, None)
    page = result.format_page(experiment.data.coverage)
    return Sweep(result.format_text(), result.format_json(), page)
