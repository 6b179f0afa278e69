"""Files to recordings in memory. A source is a path or an Excerpt."""

from . import _core as core
from ._checks import FilePath
from ._data import Excerpt, InputOptions
from ._keys import format_keys
from ._recordings import Clip, Events, Pose, from_engine_recording
from ._runner import run_task


def read_video(
    source: FilePath | Excerpt,
    *,
    rate: float | None = None,
    step: int = 1,
    frames: int = 0,
    spread: bool | None = None,
    scale: float = 1,
    size: int | None = None,
    color: bool | None = None,
    fast: bool | None = None,
    input_rate: float | None = None,
) -> Clip:
    """Reads a video, an image or a directory of frames: by default all of it, in grey."""
    keys = format_keys(
        rate=rate,
        step=step,
        frames=frames,
        spread=spread,
        scale=scale,
        size=size,
        color=color,
        fast=fast,
    )
    task = core.read_video(InputOptions(input_rate).pack_source(source), keys)
    return from_engine_recording(run_task(task))


def read_events(source: FilePath | Excerpt) -> Events:
    """Reads an event-camera file as a structured array with fields t (microseconds), x, y and p."""
    return from_engine_recording(run_task(core.read_events(InputOptions().pack_source(source))))


def read_pose(source: FilePath | Excerpt, *, input_rate: float | None = None) -> Pose:
    """Reads pose tracks. `input_rate` is the frame rate of a file that has no timestamps."""
    task = core.read_pose(InputOptions(input_rate).pack_source(source))
    return from_engine_recording(run_task(task))
