"""Python values as recipe keys."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core as core
from ._checks import Floats

#: The weight change, from arrays of (output time - input time) and of weights.
StdpFunction = Callable[[Floats, Floats], ArrayLike]


def format_key(parameter: str) -> str:
    """A keyword cannot contain a dot, so layer__filters stands for layer.filters."""
    return parameter.replace("__", ".")


def format_value(key: str, value: Any) -> str:
    """Returns the text that would follow `--set KEY=`."""

    def to_builtin(part: object) -> object:
        if isinstance(part, np.generic | np.ndarray):
            return part.tolist()
        raise TypeError(f"{key}: expected a number, bool, string or list of them, got {value!r}")

    return value if isinstance(value, str) else json.dumps(value, default=to_builtin)


def format_keys(**keys: Any) -> dict[str, str]:
    """A value of None is left out, so the key keeps its default."""
    return {key: format_value(key, value) for key, value in keys.items() if value is not None}


def tabulate_stdp(rule: StdpFunction) -> Floats:
    """Evaluates `rule` once, on the grid that the engine interpolates."""
    axes = (np.array(axis, np.float32) for axis in core.get_stdp_grid())
    differences, weights = np.meshgrid(*axes, indexing="ij")
    # np.where evaluates both branches, and one of them may overflow at -infinity.
    with np.errstate(all="ignore"):
        changes = np.asarray(rule(differences.copy(), weights.copy()), np.float32)
    if changes.shape not in ((), weights.shape):
        raise ValueError(f"stdp: expected a result of shape {weights.shape}, got {changes.shape}")
    table = np.ascontiguousarray(np.broadcast_to(changes, weights.shape))
    if (invalid := ~np.isfinite(table)).any():
        raise ValueError(
            f"stdp: expected finite weight changes, got {table[invalid][0]} at time difference "
            f"{differences[invalid][0]} and weight {weights[invalid][0]}"
        )
    return table
