"""The stages from a recording to spikes. Keywords are recipe keys; None selects the default."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core as core
from ._checks import (
    Floats,
    Pixels,
    as_grey_pixels,
    as_integer,
    as_pixels,
    as_shaped,
    as_volume,
    drop_grey_axis,
)
from ._keys import format_keys
from ._recordings import Clip, Recording, get_rate, to_engine_recording
from ._runner import run_task

_POINT = np.dtype(
    [(name, np.int32) for name in ("frame", "y", "x", "scale", "profile")]
    + [("coefficient", np.float32)]
)


class Segmentation(NamedTuple):
    #: (frames, height, width): 255 on what moves, else 0.
    masks: Pixels
    #: (height, width): the scene without it.
    background: Floats
    #: (frames, height, width): from 0 (moving) to 1 (background).
    stillness: Floats


class Track(NamedTuple):
    #: False if the camera moves, the actor fills the frame or nothing moves.
    found: bool
    #: (frames, 4): left, top, width and height in pixels. The whole frame if not found.
    boxes: NDArray[np.float64]
    #: The contents of the boxes.
    view: Clip
    #: The actor's silhouette (255) in each frame of `view`, if found.
    masks: Pixels | None


def front_end(clip: Recording, kind: str, **parameters: float) -> Floats:
    """Applies the front end `kind`, and returns (frames, height, width, channels).

    The recipe key front_end lists the kinds. Those of video give values on the 0-255 scale.
    """
    keys = format_keys(front_end=kind, **parameters)
    return run_task(core.front_end(to_engine_recording("clip", clip), keys))


def on_off(
    frames: Clip | ArrayLike,
    *,
    enabled: bool | None = None,
    size: int | None = None,
    center_sigma: float | None = None,
    surround_sigma: float | None = None,
    cutoff: float | None = None,
    blur: float | None = None,
    squash: bool | None = None,
    signed: bool = False,
) -> Floats:
    """Difference of Gaussians: channel c gives channels 2c (on) and 2c + 1 (off).

    If not `enabled`, the frames keep their channels or, if `signed`, each is split by sign.
    """
    keys = format_keys(
        on_off=enabled,
        on_off_size=size,
        center_sigma=center_sigma,
        surround_sigma=surround_sigma,
        cutoff=cutoff,
        blur=blur,
        squash=squash,
    )
    return run_task(core.on_off(as_volume("frames", frames, is_finite=True), keys, bool(signed)))


def direction_cells(vectors: ArrayLike, size: int) -> Floats:
    """Splits (x, y) vectors among eight directions, and sums them in squares of `size` pixels."""
    values = as_volume("vectors", vectors, is_finite=True, channels=2)
    cell_size = as_integer("size", size, 1, min(values.shape[1:3]))
    return run_task(core.direction_cells(values, cell_size))


def latency_code(responses: ArrayLike) -> Floats:
    """Returns spike times 1 - x / (the largest x), with infinity where x is not positive."""
    return run_task(core.latency_code(as_volume("responses", responses, is_finite=True)))


def segment(
    clip: Clip | Pixels, *, weights: tuple[float, float, float] | None = None, iterations: int = 10
) -> Segmentation:
    """Restores the background of grey frames from a static camera, and segments what moves.

    `weights` are the costs of the foreground, its outline and the background's gradients. By
    default they are estimated from the noise in the frames.
    """
    costs = None if weights is None else as_shaped("weights", weights, (3,))
    if costs is not None and not (np.isfinite(costs) & (costs > 0)).all():
        raise ValueError(f"weights: expected three positive numbers, got {weights}")
    task = core.segment(
        as_grey_pixels("clip", clip),
        None if costs is None else costs.tolist(),
        as_integer("iterations", iterations),
    )
    masks, background, stillness = run_task(task)
    return Segmentation(masks[..., 0], background[0, ..., 0], stillness[..., 0])


def track(clip: Clip | Pixels, *, view_size: int | None = None) -> Track:
    """Follows the main moving figure with a smoothed square, resized to `view_size`."""
    rate = get_rate(clip)
    task = core.track(as_pixels("clip", clip), rate, format_keys(view_size=view_size))
    found, boxes, view, masks = run_task(task)
    return Track(
        found, np.array(boxes), Clip(drop_grey_axis(view), rate), masks[..., 0] if found else None
    )


def spike_points(
    clip: Clip | Pixels,
    *,
    masks: Pixels | None = None,
    spikes: int | None = None,
    scales: int | None = None,
    hat_frames: int | None = None,
) -> NDArray[Any]:
    """The Mexican-hat neurons that fire in a matching pursuit over grey frames, in firing order.

    There are up to `spikes` for each frame, and with `masks` only on their nonzero pixels. The
    array has the fields frame, y, x, scale, profile and coefficient.
    """
    frames = as_grey_pixels("clip", clip)
    allowed = None if masks is None else as_grey_pixels("masks", masks)
    if allowed is not None and allowed.shape != frames.shape:
        raise ValueError(f"masks: expected shape {frames.shape[:3]}, got {allowed.shape[:3]}")
    keys = format_keys(point_frames=0, spikes=spikes, scales=scales, hat_frames=hat_frames)
    return np.array(run_task(core.spike_points(frames, allowed, keys)), dtype=_POINT)
