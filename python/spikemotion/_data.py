"""Excerpts of files, and datasets."""

import math
import numbers
import os
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from . import _core as core
from ._checks import Crop, FilePath, as_crop, as_integer, as_path, as_rate, describe_value
from ._recordings import Clip, Events, Pose, Recording, as_recording, to_engine_recording
from ._runner import run_task

# In the order of the engine's enumeration.
_SPLITS = ("", "train", "validation", "test")


@dataclass(frozen=True)
class Excerpt:
    """A part of a file.

    `start` and `end` are frame numbers from 1, both included; `end` 0 is the last frame.
    `start_time` and `end_time` are seconds as a player shows them, the end excluded.
    """

    path: FilePath
    start: int = 1
    end: int = 0
    _: KW_ONLY
    start_time: float = 0
    end_time: float = math.inf
    crop: Crop | None = None
    #: The frame rate of a file that states none.
    input_rate: float | None = None

    def __post_init__(self) -> None:
        as_path("path", self.path)
        as_integer("start", self.start, minimum=1)
        as_integer("end", self.end, minimum=self.start if self.end else 0)
        times = (self.start_time, self.end_time)
        if not all(isinstance(t, numbers.Real) for t in times) or not 0 <= times[0] < times[1]:
            raise ValueError(f"expected seconds with 0 <= start_time < end_time, got {times}")
        object.__setattr__(self, "crop", as_crop(self.crop))
        if self.input_rate is not None:
            as_rate("input_rate", self.input_rate)


Source = FilePath | Excerpt | Recording


@dataclass(frozen=True)
class InputOptions:
    """Applies to each input that does not give its own value."""

    input_rate: float | None = None
    crop: Crop | None = None

    def __post_init__(self) -> None:
        if self.input_rate is not None:
            as_rate("input_rate", self.input_rate)

    def pack_source(self, source: FilePath | Excerpt) -> Any:
        part = source if isinstance(source, Excerpt) else Excerpt(as_path("source", source))
        return (
            os.fspath(part.path),
            *(int(part.start), int(part.end), float(part.start_time), float(part.end_time)),
            as_crop(self.crop) if part.crop is None else part.crop,
            float(part.input_rate or self.input_rate or 0),
        )


def _unpack_source(source: Sequence[Any]) -> Path | Excerpt:
    path, start, end, start_time, end_time, crop, rate = source
    part = Excerpt(
        path,
        start,
        end,
        start_time=start_time,
        end_time=end_time,
        crop=crop,
        input_rate=rate or None,
    )
    return path if part == Excerpt(path) else part


def is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike | Excerpt)


def as_clips(clips: Iterable[Source]) -> list[Source]:
    is_events = isinstance(clips, np.ndarray) and clips.dtype.names and clips.ndim == 1
    is_sequence = isinstance(clips, Iterable) or hasattr(clips, "__getitem__")
    if isinstance(clips, str | bytes) or is_events or not is_sequence:
        raise TypeError(
            f"expected a list of paths or recordings, got {describe_value(clips)}; "
            "put a single one in a list"
        )
    if hasattr(clips, "columns"):
        raise TypeError("expected a list of paths or recordings, got a table; pass one column")
    return list(clips)


def as_column(name: str, values: Iterable[Any], count: int) -> list[Any]:
    """Returns one built-in value for each clip."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{name}: expected an entry for each clip, got {describe_value(values)}")
    column = [value.item() if isinstance(value, np.generic) else value for value in values]
    if len(column) != count:
        raise ValueError(f"{name}: expected {count} entries, one for each clip, got {len(column)}")
    for i, value in enumerate(column):
        if not (isinstance(value, str | int) or (isinstance(value, float) and value.is_integer())):
            raise ValueError(f"{name}[{i}]: expected a string or an integer, got {value!r}")
    return column


@dataclass(eq=False)
class Dataset:
    """Recordings with their metadata. A split is "train", "validation", "test" or ""."""

    clips: Sequence[Source] = field(repr=False)
    labels: Sequence[Any] | None = field(default=None, repr=False)
    subjects: Sequence[Any] | None = field(default=None, repr=False)
    splits: Sequence[str] | None = field(default=None, repr=False)
    name: str = "clips"
    #: For a known dataset: its layout, its own protocol, and how complete this copy is.
    layout: str | None = None
    protocol: str | None = None
    coverage: str = ""
    _: KW_ONLY
    #: Clips of one group, such as those cut from one video, stay on one side of a fold.
    groups: Sequence[Any] | None = field(default=None, repr=False)
    #: Whether the clips are Excerpts that annotate longer recordings.
    is_annotated: bool = False
    #: Whether unannotated time is unknown, rather than "no action".
    is_partly_annotated: bool = False
    #: Intervals that two classes share, which are neither learnt nor scored.
    ambiguous_intervals: Sequence[FilePath | Excerpt] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        self.clips = as_clips(self.clips)
        for column in ("labels", "subjects", "splits", "groups"):
            if (values := getattr(self, column)) is not None:
                setattr(self, column, as_column(column, values, len(self.clips)))
        for split in self.splits or ():
            if split not in _SPLITS:
                raise ValueError(f"splits: expected one of {_SPLITS}, got {split!r}")

    @classmethod
    def from_tonic(cls, dataset: Any) -> Self:
        """Loads the (events, label) pairs of a Tonic dataset, with its `sensor_size`."""
        pairs = [dataset[i] for i in range(len(dataset))]
        sensor_size = getattr(dataset, "sensor_size", None)
        return cls([Events(events, sensor_size) for events, _ in pairs], [y for _, y in pairs])

    def __len__(self) -> int:
        return len(self.clips)


def read_dataset(path: FilePath, layout: str | None = None) -> Dataset:
    """Lists a manifest, an annotation table, a directory of classes or a known `layout`.

    The layouts are "kth", "weizmann", "ixmas" and "ucf-sports". No recording is decoded yet.
    """
    name = as_path("path", path)
    samples, protocol, coverage, is_annotated, is_partly_annotated, ambiguous = run_task(
        core.read_samples(name, layout)
    )
    sources, labels, subjects, splits, groups = zip(*samples, strict=True)
    return Dataset(
        [_unpack_source(source) for source in sources],
        labels,
        subjects if any(subjects) else None,
        [_SPLITS[split] for split in splits] if any(splits) else None,
        name,
        layout,
        protocol,
        coverage,
        groups=groups if any(groups) else None,
        is_annotated=is_annotated,
        is_partly_annotated=is_partly_annotated,
        ambiguous_intervals=[_unpack_source(source) for source in ambiguous],
    )


def as_dataset(data: Dataset | FilePath) -> Dataset:
    if isinstance(data, Dataset):
        return data
    if isinstance(data, str | os.PathLike):
        return read_dataset(data)
    raise TypeError(f"data: expected a path or a Dataset, got {describe_value(data)}")


def as_labelled_dataset(data: Dataset | FilePath) -> Dataset:
    dataset = as_dataset(data)
    if dataset.labels is None:
        raise ValueError("data: expected a Dataset with labels, got none")
    return dataset


def make_paths_absolute(data: Dataset) -> Dataset:
    """For workers, which may have another working directory."""

    def convert_source(source: Any) -> Any:
        if isinstance(source, Excerpt):
            return replace(source, path=Path(source.path).absolute())
        return Path(source).absolute() if is_file(source) else source

    return replace(
        data,
        clips=[convert_source(clip) for clip in data.clips],
        ambiguous_intervals=[convert_source(part) for part in data.ambiguous_intervals],
    )


def find_recording_without_rate(data: Dataset) -> Clip | Pose | None:
    for index, clip in enumerate(data.clips):
        recording = None if is_file(clip) else as_recording(f"clip {index}", clip)
        has_times = getattr(recording, "times", None) is not None
        if isinstance(recording, Clip | Pose) and recording.rate is None and not has_times:
            return recording
    return None


def to_engine_dataset(
    data: Dataset, options: InputOptions | None = None, first_index: int = 0
) -> core.Dataset:
    """Recordings in memory are copied, and named by their index in messages."""
    options = options or InputOptions()
    dataset = core.Dataset(
        data.name,
        data.protocol,
        bool(data.is_annotated),
        bool(data.is_partly_annotated),
        [options.pack_source(part) for part in data.ambiguous_intervals],
    )
    columns = (data.labels, data.subjects, data.splits, data.groups)
    rows = zip(data.clips, *(column or [""] * len(data) for column in columns), strict=True)
    for index, (clip, label, subject, split, group) in enumerate(rows, first_index):
        if is_file(clip):
            source, recording = options.pack_source(clip), None
        else:
            source = InputOptions(crop=options.crop).pack_source(f"clip {index}")
            recording = to_engine_recording(f"clip {index}", clip, options.input_rate)
        sample = (source, str(label), str(subject), _SPLITS.index(split), str(group))
        dataset.add_sample(sample, recording)
    return dataset
