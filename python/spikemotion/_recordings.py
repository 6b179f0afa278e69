"""Recordings in memory, and their conversion to and from the engine's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core as core
from ._checks import (
    Pixels,
    as_floats,
    as_integer,
    as_pixels,
    as_rate,
    as_volume,
    describe_value,
    drop_grey_axis,
)

_EVENT_FIELDS = [("t", np.int64), ("x", np.uint16), ("y", np.uint16), ("p", np.uint8)]
_ENGINE_EVENT = np.dtype(_EVENT_FIELDS, align=True)
_POSE = "an array of shape (frames, points, 2 or 3) or (frames, points, individuals, 2 or 3)"


@dataclass(frozen=True, eq=False)
class Clip:
    """Video frames at `rate` frames a second. With no rate, the call's `input_rate` applies.

    `frames` is uint8, of shape (frames, height, width) or, for RGB, (frames, height, width, 3).
    """

    frames: Pixels = field(repr=False)
    rate: float | None = None

    def __post_init__(self) -> None:
        as_pixels("frames", self.frames)
        if self.rate is not None:
            as_rate("rate", self.rate)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.frames, dtype) if copy else np.asarray(self.frames, dtype)


class Events(np.ndarray[Any, Any]):
    """A structured array with the fields t (microseconds), x, y and p, and its sensor's size.

    `sensor_size` starts with the width and height. If it is None, they are the events' bounds.
    """

    sensor_size: tuple[int, ...] | None

    def __new__(cls, events: ArrayLike, sensor_size: Sequence[int] | None = None) -> Self:
        array = np.asarray(events).view(cls)
        if sensor_size is not None:
            width, height, *_ = sensor_size
            array.sensor_size = tuple(as_integer("sensor_size", n, 1) for n in (width, height))
        return array

    def __array_finalize__(self, source: Any) -> None:
        self.sensor_size = getattr(source, "sensor_size", None)

    def __getitem__(self, index: Any) -> Any:
        return np.asarray(self)[index] if isinstance(index, str) else super().__getitem__(index)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return Events, (np.asarray(self), self.sensor_size)


@dataclass(frozen=True, eq=False)
class Pose:
    """Tracks of points, with NaN for a missing one. With no rate, the call's `input_rate` applies.

    `points` has the shape (frames, points, 2 or 3) or (frames, points, individuals, 2 or 3).
    `times` are the frames' times in seconds, if they are not index / rate.
    """

    points: NDArray[Any] = field(repr=False)
    rate: float | None = None
    point_names: Sequence[str] = ()
    individual_names: Sequence[str] = ()
    times: NDArray[np.float64] | None = field(default=None, repr=False)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.points, dtype) if copy else np.asarray(self.points, dtype)


@dataclass(frozen=True, eq=False)
class Responses:
    """The output of your own front end, of shape (frames, height, width, channels)."""

    values: NDArray[Any] = field(repr=False)
    rate: float | None = None


class SpikeTimes(Responses):
    """Times from 0 to 1, with infinity for no spike, of shape (frames, height, width, channels)."""


Recording = Clip | Pose | Responses | NDArray[Any]


def as_recording(name: str, value: Any) -> Clip | Events | Pose | Responses:
    """Infers the input type of a bare array from its data type and shape."""
    if isinstance(value, Clip | Events | Pose | Responses):
        return value
    array = np.asarray(value) if hasattr(value, "__array__") else np.empty(0)
    if array.dtype.names:
        return Events(array)
    if array.dtype == np.uint8:
        return Clip(as_pixels(name, array))
    if array.dtype.kind in "fiu" and array.ndim == 3 and array.shape[2] in (2, 3):
        return Pose(array)
    if array.dtype.kind == "f" and array.ndim == 4:
        return Responses(array)
    raise TypeError(
        f"{name}: expected a path, uint8 frames, structured events, a pose of shape (frames, "
        "points, 2 or 3) or float responses of shape (frames, height, width, channels), got "
        + describe_value(value)
    )


def _convert_events(name: str, events: Events) -> core.Recording:
    if events.ndim != 1 or not {"t", "x", "y", "p"} <= set(events.dtype.names or ()):
        raise ValueError(
            f"{name}: expected one axis and the fields t, x, y and p, got {describe_value(events)}"
        )
    converted = np.zeros(len(events), _ENGINE_EVENT)
    for key in "txy":
        with np.errstate(invalid="ignore"):
            converted[key] = events[key]
        if (invalid := converted[key] != events[key]).any():
            expected = "integer microseconds" if key == "t" else "integers from 0 to 65535"
            raise ValueError(f"{name}: expected {expected} in {key}, got {events[key][invalid][0]}")
    if (invalid := ~np.isin(events["p"], (-1, 0, 1))).any():
        raise ValueError(f"{name}: expected p of 0, 1 or -1, got {events['p'][invalid][0]}")
    converted["p"] = events["p"] > 0
    width, height = events.sensor_size or (0, 0)
    return core.make_events(converted.view(np.uint8), width, height, name)


def _convert_pose(name: str, pose: Pose, rate: float) -> core.Recording:
    points = as_floats(name, pose.points, _POSE)
    if points.ndim not in (3, 4):
        raise ValueError(f"{name}: expected {_POSE}, got shape {points.shape}")
    points = points[:, :, np.newaxis] if points.ndim == 3 else points
    times = np.asarray(() if pose.times is None else pose.times, float).ravel()
    columns = {"times": times, "point_names": pose.point_names}
    for axis, (key, values) in enumerate({**columns, "individuals": pose.individual_names}.items()):
        if len(values) not in (0, points.shape[axis]):
            raise ValueError(f"{name}: expected {points.shape[axis]} {key}, got {len(values)}")
    if not (np.isfinite(times).all() and (np.diff(times) > 0).all()):
        raise ValueError(f"{name}: expected finite, strictly increasing times")
    if pose.rate is None and len(times) > 1:
        rate = 1 / float(np.median(np.diff(times)))
    names = list(pose.point_names), list(pose.individual_names)
    return core.make_pose(np.ascontiguousarray(points), rate, *names, times.tolist(), name)


def _convert_responses(name: str, responses: Responses, rate: float) -> core.Recording:
    values = as_volume(name, responses.values)
    is_spike_times = isinstance(responses, SpikeTimes)
    is_valid = (
        ((values >= 0) & (values <= 1)) | (values == np.inf)
        if is_spike_times
        else np.isfinite(values)
    )
    if not is_valid.all():
        expected = (
            "spike times from 0 to 1, or infinity"
            if is_spike_times
            else "finite responses, or spike times in SpikeTimes(array)"
        )
        raise ValueError(f"{name}: expected {expected}, got {values[~is_valid][0]}")
    return core.make_responses(values, rate, is_spike_times)


def get_rate(recording: object, input_rate: float | None = None) -> float:
    default = core.default_pose_rate if isinstance(recording, Pose) else core.default_clip_rate
    rate = getattr(recording, "rate", None)
    return as_rate("rate", (input_rate or default) if rate is None else rate)


def to_engine_recording(name: str, value: Any, input_rate: float | None = None) -> core.Recording:
    """Copies a recording. `name` identifies it in errors."""
    recording = as_recording(name, value)
    rate = get_rate(recording, input_rate)
    match recording:
        case Clip():
            return core.make_clip(as_pixels(name, recording), rate)
        case Events():
            return _convert_events(name, recording)
        case Pose():
            return _convert_pose(name, recording, rate)
        case Responses():
            return _convert_responses(name, recording, rate)


def from_engine_recording(recording: core.Recording) -> Any:
    match recording.get_input_type(), recording.get_members():
        case "video", (pixels, rate):
            return Clip(drop_grey_axis(pixels), rate)
        case "events", (data, width, height, has_stated_size):
            events = np.frombuffer(data, _ENGINE_EVENT).astype(_EVENT_FIELDS)
            return Events(events, (width, height) if has_stated_size else None)
        case "pose", (points, rate, point_names, individual_names, times):
            is_uniform = np.array_equal(times, np.arange(len(times)) / rate)
            return Pose(
                points[:, :, 0] if points.shape[2] == 1 else points,
                rate,
                point_names,
                individual_names if any(individual_names) else (),
                None if is_uniform else np.array(times),
            )
        case _, (values, rate, is_spike_times):
            return (SpikeTimes if is_spike_times else Responses)(values, rate)
