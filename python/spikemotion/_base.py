"""The base of both estimators: scikit-learn parameters, with recipe keys among them."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from . import _core as core
from ._checks import Crop, FilePath, as_seed
from ._data import (
    Dataset,
    InputOptions,
    Source,
    as_clips,
    as_dataset,
    make_paths_absolute,
    to_engine_dataset,
)
from ._parallel import count_workers, run_on_workers, split_batches
from ._recipes import InitialLayers, RecipeLike, make_recipe, parse_recipe, warn_of_missing_rate
from ._runner import TaskRunner
from ._streams import Stream

Clips = Iterable[Source] | Dataset


def to_unlabelled_dataset(X: Clips) -> Dataset:
    return Dataset(X.clips if isinstance(X, Dataset) else as_clips(X))


def _run_on_batch(
    trained: Any,
    method: str,
    data: Dataset,
    options: InputOptions,
    first_index: int,
    runner: TaskRunner,
) -> Any:
    return runner.run(getattr(trained, method)(to_engine_dataset(data, options, first_index)))


class RecipeEstimator(BaseEstimator):
    """Recipe keys are attributes and parameters. They apply in the order of their assignment."""

    _has_warned_of_rate = False

    def __init__(
        self,
        recipe: RecipeLike = "default",
        *,
        seed: int = 1,
        input_rate: float | None = None,
        crop: Crop | None = None,
        initial_layers: InitialLayers | None = None,
        freeze: bool = False,
        n_jobs: int | None = None,
        threads: int = 0,
        progress: bool = False,
        **keys: Any,
    ) -> None:
        """`recipe` is a built-in name or a TOML file, and `keys` change it.

        `input_rate` is the frame rate of inputs that state none. `crop` is (x, y, width, height).
        Training starts from `initial_layers`, or with `freeze` keeps them. `threads` is 0 for all
        cores. `n_jobs` is joblib's, for predicting and transforming.
        """
        self.recipe = recipe
        self.seed = seed
        self.input_rate = input_rate
        self.crop = crop
        self.initial_layers = initial_layers
        self.freeze = freeze
        self.n_jobs = n_jobs
        self.threads = threads
        self.progress = progress
        self.set_params(**keys)

    def __setattr__(self, name: str, value: Any) -> None:
        # Moves the name to the end, so that `filters` overrides an earlier `layer__filters`.
        self.__dict__.pop(name, None)
        super().__setattr__(name, value)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | self._get_keys()

    def set_params(self, **params: Any) -> Self:
        """A name that the constructor does not list is a recipe key, which `fit` validates."""
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    @property
    def streams_(self) -> dict[str, Stream]:
        """The trained streams by name, in the order of their features."""
        network = self._get_network()
        return {
            settings["name"]: Stream(network, index, settings, self._get_input_options())
            for index, settings in enumerate(parse_recipe(network.get_recipe())["streams"])
        }

    @property
    def layers_(self) -> dict[str, list[Any]]:
        """Copies of the trained layers, by the name of their stream."""
        return {name: stream.layers for name, stream in self.streams_.items()}

    def _get_network(self) -> core.Network:
        raise NotImplementedError

    def _get_keys(self) -> dict[str, Any]:
        named = self._get_param_names()
        return {
            name: value
            for name, value in vars(self).items()
            if name not in named and not name.startswith("_") and not name.endswith("_")
        }

    def _get_input_options(self) -> InputOptions:
        return InputOptions(self.input_rate, self.crop)

    def _make_runner(self) -> TaskRunner:
        return TaskRunner(self.threads, self.progress)

    def _read_training_data(self, X: Clips | FilePath, **columns: Any) -> Dataset:
        data = as_dataset(X if isinstance(X, Dataset | str | os.PathLike) else Dataset(as_clips(X)))
        return replace(data, **{name: it for name, it in columns.items() if it is not None})

    def _train(
        self, make_task: Callable[[core.Dataset, core.Recipe, int], core.Task], data: Dataset
    ) -> Any:
        options = self._get_input_options()
        dataset = to_engine_dataset(data, options)
        recipe = make_recipe(
            self.recipe, self._get_keys(), dataset, data.layout, self.initial_layers, self.freeze
        )
        with self._make_runner() as runner:
            self._has_warned_of_rate = warn_of_missing_rate(data, options, recipe, runner)
            return runner.run(make_task(dataset, recipe, as_seed(self.seed)))

    def _run_on_clips(self, trained: core.Model | core.Network, method: str, X: Clips) -> list[Any]:
        """Calls `method` on all clips in this process, or on batches on joblib's workers."""
        data, options = to_unlabelled_dataset(X), self._get_input_options()
        with self._make_runner() as runner:
            if not self._has_warned_of_rate:
                warn_of_missing_rate(data, options, trained.get_recipe(), runner)
            if len(data) < 2 or count_workers(self.n_jobs) == 1:
                return [_run_on_batch(trained, method, data, options, 0, runner)]
            clips = make_paths_absolute(data).clips
            calls = [
                partial(
                    _run_on_batch,
                    trained,
                    method,
                    Dataset([clips[i] for i in rows]),
                    options,
                    rows[0],
                )
                for rows in split_batches(range(len(clips)), self.n_jobs)
            ]
            return list(run_on_workers("clips on workers", calls, self.n_jobs, runner))
