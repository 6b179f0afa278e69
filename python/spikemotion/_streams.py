"""A trained stream as a chain of callable stages."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core as core
from ._checks import Floats, as_shaped, as_volume, drop_grey_axis
from ._data import Dataset, InputOptions, Source, to_engine_dataset
from ._layer import RampLayer, SpikingLayer
from ._recordings import Clip, Recording, from_engine_recording, get_rate, to_engine_recording
from ._runner import run_task
from ._vision import latency_code


class Cells(NamedTuple):
    """The input of a ramp layer. Both arrays are empty if a required actor is missing."""

    #: (frames, height, width, channels).
    values: Floats
    #: (frames, height, width, 1): the gate's magnitude in each cell; empty with no gate.
    gate: Floats


_EMPTY = np.zeros((0, 0, 0, 0), np.float32)


class Stream:
    """One stream of a fitted estimator. Calling it applies each of `stages` in turn."""

    def __init__(
        self, network: core.Network, index: int, settings: dict[str, Any], options: InputOptions
    ) -> None:
        self._network = network
        self._index = index
        self._options = options
        #: Its table in the recipe, with every key.
        self.settings = settings

    @property
    def layers(self) -> list[Any]:
        """Copies of the trained SpikingLayers, or of the RampLayer."""
        if (state := self._engine.get_ramp_layer()) is None:
            return [SpikingLayer._from_engine(layer) for layer in self._engine.get_layers()]
        kernel, weights, whitening, mean, thresholds = state
        return [
            RampLayer(
                (weights @ whitening).reshape(len(weights), *kernel, -1),
                np.array(thresholds, np.float32),
                np.array(mean, np.float32).reshape(*kernel, -1),
            )
        ]

    @property
    def stages(self) -> dict[str, Callable[[Any], Any]]:
        """By name, in order. Each takes the output of the one before."""
        settings = self.settings
        stages: dict[str, Callable[[Any], Any]] = {"read": self._read}
        if self._has_view():
            stages["view"] = self._compute_view
        has_cells = settings["direction_cells"] or np.max(settings["cell_sizes"]) > 1
        has_gate = settings["gate"] != "none"
        if self._has_view() and settings["encoder"] == "spiking" and not (has_cells or has_gate):
            stages["front_end"] = self._apply_front_end
            stages["on_off"] = self._apply_on_off
            stages["latency_code"] = latency_code
        else:
            stages["encode"] = self._encode
        for index in range(len(settings["layers"]) - 1):
            stages[f"layer_{index + 1}"] = partial(self._fire, index)
        return stages | {"pool": self._pool, "normalize": self._normalize}

    def __call__(self, source: Source) -> Floats:
        """Returns this stream's columns of the features."""
        value: Any = source
        for stage in self.stages.values():
            value = stage(value)
        return value

    def __repr__(self) -> str:
        return f"<stream {self.settings['name']}: {', '.join(self.stages)}>"

    @property
    def _engine(self) -> core.Stream:
        return self._network.get_stream(self._index)

    def _has_view(self) -> bool:
        is_fixed = self.settings["encoder"] not in ("spiking", "ramp")
        return self._engine.get_input_type() == "video" and not is_fixed

    def _read(self, source: Source) -> Recording:
        dataset = to_engine_dataset(Dataset([source]), self._options)
        return from_engine_recording(run_task(self._engine.read(dataset)))

    def _compute_view(self, clip: Clip) -> Clip | None:
        pixels = run_task(self._engine.compute_view(to_engine_recording("clip", clip)))
        if pixels.size == 0:
            return None
        return Clip(drop_grey_axis(pixels.astype(np.uint8)), get_rate(clip))

    def _apply_front_end(self, view: Clip) -> Floats:
        return run_task(self._engine.apply_front_end(to_engine_recording("view", view)))

    def _apply_on_off(self, values: ArrayLike) -> Floats:
        return run_task(self._engine.apply_on_off(as_volume("values", values, is_finite=True)))

    def _encode(self, recording: Recording | None) -> Floats | Cells:
        if recording is None and self.settings["require_actor"]:
            return Cells(_EMPTY, _EMPTY)
        task = self._engine.encode(to_engine_recording("recording", recording), self._has_view())
        encoded = run_task(task)
        return Cells(*encoded) if isinstance(encoded, tuple) else np.asarray(encoded, np.float32)

    def _fire(self, layer_index: int, times: ArrayLike) -> Floats:
        return run_task(self._engine.fire(layer_index, as_volume("times", times)))

    def _pool(self, encoded: Any) -> Floats:
        engine = self._engine
        if self.settings["encoder"] == "spiking":
            arrays: Any = as_volume("times", encoded, channels=engine.count_pool_channels())
        elif self.settings["encoder"] == "ramp":
            arrays = self._validate_cells(encoded)
        else:
            arrays = as_shaped("values", encoded, (engine.count_fixed_features(),)).tolist()
        return np.array(run_task(engine.pool(arrays)), np.float32)

    def _validate_cells(self, cells: Cells) -> tuple[Floats, Floats]:
        if not isinstance(cells, Cells):
            raise TypeError(f"cells: expected Cells(values, gate), got {type(cells).__name__}")
        if np.size(cells.values) == 0:
            return _EMPTY, _EMPTY
        channels = self._engine.count_pool_channels()
        values = as_volume("cells.values", cells.values, is_finite=True, channels=channels)
        if np.size(cells.gate) == 0:
            return values, _EMPTY
        gate = as_volume("cells.gate", cells.gate, is_finite=True, channels=1)
        if gate.shape[1:3] != values.shape[1:3]:
            raise ValueError(
                f"cells.gate: expected {values.shape[1:3]} cells, got {gate.shape[1:3]}"
            )
        return values, gate

    def _normalize(self, features: ArrayLike) -> Floats:
        values = as_shaped("features", features, (self._engine.count_features(),))
        return np.array(self._engine.normalize(values.tolist()), np.float32)
