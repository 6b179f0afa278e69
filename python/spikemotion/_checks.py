"""Validation of arguments. Errors give the expected and the actual value."""

import math
import numbers
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

FilePath = str | os.PathLike[str]
Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
#: x, y, width and height, in pixels from the top left corner.
Crop = Sequence[int]

_CLIP = "a uint8 array of shape (frames, height, width), or (frames, height, width, 3) for RGB"
_VOLUME = "an array of numbers of shape (frames, height, width, channels)"


def describe_value(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"a {value.dtype} array of shape {value.shape}"
    return type(value).__name__


def as_integer(name: str, value: Any, minimum: int = 0, maximum: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name}: expected an integer, got {value!r}")
    if not minimum <= int(value) <= maximum:
        raise ValueError(f"{name}: expected an integer from {minimum} to {maximum}, got {value}")
    return int(value)


def as_seed(value: Any) -> int:
    return as_integer("seed", value, maximum=10**18)


def as_rate(name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name}: expected a number of frames a second above 0, got {value!r}")
    return float(value)


def as_crop(value: Any) -> tuple[int, ...] | None:
    if value is None:
        return None
    if np.shape(value) != (4,):
        raise ValueError(f"crop: expected (x, y, width, height), got {value!r}")
    return tuple(
        as_integer(f"crop[{i}]", side, minimum=int(i >= 2)) for i, side in enumerate(value)
    )


def as_path(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name}: expected a path, got {describe_value(value)}")
    path = os.fsdecode(value)
    if "\0" in path:
        raise ValueError(f"{name}: expected a path without null characters, got {path!r}")
    return path


def as_pixels(name: str, value: Any) -> Pixels:
    """Returns (frames, height, width, channels)."""
    array = np.asarray(value) if hasattr(value, "__array__") else value
    if not isinstance(array, np.ndarray) or array.dtype != np.uint8:
        raise TypeError(f"{name}: expected {_CLIP}, got {describe_value(array)}")
    pixels = array[..., np.newaxis] if array.ndim == 3 else array
    # One colour image would otherwise be read as grey frames that are a few pixels wide.
    is_image = array.ndim == 3 and array.shape[2] <= 4
    if pixels.ndim != 4 or pixels.shape[3] not in (1, 3) or pixels.size == 0 or is_image:
        raise ValueError(f"{name}: expected {_CLIP}, got {describe_value(array)}")
    return np.ascontiguousarray(pixels)


def as_grey_pixels(name: str, value: Any) -> Pixels:
    pixels = as_pixels(name, value)
    if pixels.shape[3] != 1:
        raise ValueError(
            f"{name}: expected grey frames of shape (frames, height, width), got {pixels.shape}"
        )
    return pixels


def as_floats(name: str, value: ArrayLike, expected: str) -> Floats:
    array = np.asarray(value)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name}: expected {expected}, got {describe_value(array)}")
    return np.asarray(array, dtype=np.float32, order="C")


def as_shaped(name: str, value: ArrayLike, shape: tuple[int, ...]) -> Floats:
    expected = f"an array of numbers of shape {shape}"
    array = as_floats(name, value, expected)
    if array.shape != shape:
        raise ValueError(f"{name}: expected {expected}, got shape {array.shape}")
    return array


def as_volume(
    name: str, value: ArrayLike, *, is_finite: bool = False, channels: int | None = None
) -> Floats:
    """(frames, height, width) counts as one channel."""
    array = as_floats(name, value, _VOLUME)
    if array.ndim not in (3, 4) or array.size == 0:
        raise ValueError(f"{name}: expected {_VOLUME}, got shape {array.shape}")
    if is_finite and not np.isfinite(array).all():
        raise ValueError(f"{name}: expected finite values, got NaN or infinity")
    volume = array[..., np.newaxis] if array.ndim == 3 else array
    if channels not in (None, volume.shape[3]):
        raise ValueError(f"{name}: expected {channels} channels, got {volume.shape[3]}")
    return volume


def drop_grey_axis(pixels: NDArray[Any]) -> NDArray[Any]:
    return pixels[..., 0] if pixels.shape[3] == 1 else pixels
