"""Segments of long recordings and of live input, and their evaluation."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from . import _core as core
from ._checks import Crop, FilePath, Pixels, describe_value
from ._data import Dataset, InputOptions
from ._experiments import Experiment, pack_options
from ._recipes import InitialLayers, RecipeLike
from ._report import Report
from ._runner import TaskRunner, run_task


class Segment(NamedTuple):
    """A part of a recording, in seconds. `label` is a class, "no action" or "unknown"."""

    start: float
    end: float
    label: Any
    score: float


class BoutSummary(NamedTuple):
    """The bouts of one label, in seconds."""

    bout_count: int
    total_seconds: float
    mean_seconds: float
    first_start: float


def convert_segments(segments: Iterable[Any], classes: NDArray[Any]) -> list[Segment]:
    """Restores the type of the labels, which the engine holds as text."""
    labels = {str(label): label for label in classes.tolist()}
    return [Segment(start, end, labels.get(text, text), p) for start, end, text, p in segments]


def summarize_bouts(segments: Sequence[Segment]) -> dict[Any, BoutSummary]:
    """Summarises each label that occurs in a timeline."""
    labels = {str(segment.label): segment.label for segment in segments}
    rows: list[Any] = core.summarize_bouts(
        [(float(start), float(end), str(label), float(p)) for start, end, label, p in segments]
    )
    return {labels[label]: BoutSummary(*values) for label, *values in rows}


class LiveStream:
    """Labels pushed frames in constant memory. `ActionClassifier.open_stream` makes one."""

    def __init__(self, stream: core.LiveStream, classes: NDArray[Any], threads: int) -> None:
        self._stream = stream
        self._classes = classes
        self._runner = TaskRunner(threads)

    def push(self, frame: Pixels) -> list[Segment]:
        """Adds a grey or RGB frame. Returns the window steps that it completes, mostly none."""
        pixels = np.asarray(frame)
        is_frame = pixels.ndim >= 2 and pixels.shape[2:] in ((), (1,), (3,)) and pixels.size > 0
        if pixels.dtype != np.uint8 or not is_frame:
            raise ValueError(
                "frame: expected a uint8 array of shape (height, width) or (height, width, 3), "
                f"got {describe_value(frame)}"
            )
        task = self._stream.push(np.ascontiguousarray(np.atleast_3d(pixels)[np.newaxis]))
        return convert_segments(self._runner.run(task), self._classes)

    def close(self) -> list[Segment]:
        """Ends the input, and returns the remaining steps."""
        return convert_segments(self._runner.run(self._stream.close()), self._classes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class TimelineEvaluation(Report):
    """Timelines scored against their annotations. Scores are from 0 to 1."""

    def __init__(self, result: core.TimelineEvaluation) -> None:
        super().__init__(
            result.format_text(), result.format_json(), lambda: run_task(result.format_page())
        )
        self.frame_accuracy: float = self.data["frame_accuracy"]
        #: Over frames, with "no action" as a class.
        self.macro_f1: float = self.data["macro_f1"]
        #: At an overlap of 0.5.
        self.segment_f1: float = self.data["segment_f1"]
        #: For each class, the counts of "expected", "predicted" and "matched" bouts.
        self.bouts: dict[str, dict[str, int]] = self.data["bouts"]


def _run_timeline_jobs(
    recipe: core.Recipe, dataset: core.Dataset, jobs: Sequence[Any], runner: TaskRunner
) -> list[Any]:
    return runner.run(core.run_timeline_jobs(dataset, recipe, jobs))


def evaluate_timeline(
    data: Dataset | FilePath,
    recipe: RecipeLike = "default",
    *,
    protocol: str | None = None,
    folds: int = 5,
    fold: int = 0,
    runs: int = 1,
    seed: int = 1,
    input_rate: float | None = None,
    crop: Crop | None = None,
    initial_layers: InitialLayers | None = None,
    freeze: bool = False,
    n_jobs: int | None = None,
    threads: int = 0,
    progress: bool = False,
    **keys: Any,
) -> TimelineEvaluation:
    """Scores whole held-out recordings, as `spikemotion evaluate --timeline` does.

    The arguments are those of `evaluate`.
    """
    options = pack_options(protocol, folds, runs, seed, fold)
    with TaskRunner(threads, progress) as runner:
        experiment = Experiment(data, InputOptions(input_rate, crop), n_jobs, runner)
        settings = experiment.make_recipe(recipe, keys, initial_layers, freeze)
        function = partial(_run_timeline_jobs, settings)
        task = core.evaluate_timeline(experiment.dataset, settings, options)
        result = runner.run(task, lambda jobs: list(experiment.run_jobs(function, jobs)))
    return TimelineEvaluation(result)
