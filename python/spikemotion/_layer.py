"""Spiking layers. Keywords are recipe keys, and None selects the key's default."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core as core
from ._checks import Floats, as_floats, as_integer, as_seed, as_shaped, as_volume
from ._keys import StdpFunction, format_keys, tabulate_stdp
from ._runner import run_task

#: (frames, height, width), or one side for a single frame.
Extent = int | Sequence[int]


def use_device(name: str) -> None:
    """Runs all spiking layers of this process on "cpu" or "cuda", with the same results."""
    core.use_device(name)


class TrainingHistory(NamedTuple):
    #: (epoch, filter), at the end of the epoch.
    thresholds: Floats
    #: (epoch, filter): the patches that the filter won.
    wins: Floats


class RampLayer(NamedTuple):
    """A copy of a trained layer with ramp synapses, with its whitening folded into the weights."""

    #: (filter, frame, y, x, channel). A neuron's potential is weights . (field - input_mean).
    weights: Floats
    #: One for each filter. The neuron furthest above its threshold fires.
    thresholds: Floats
    #: (frame, y, x, channel).
    input_mean: Floats


class SpikingLayer:
    """A convolution of integrate-and-fire neurons that fire at most once, with no padding.

    Spikes are arrays of times from 0 to 1, of shape (frames, height, width, channels), with
    infinity for a silent neuron.
    """

    _weights: Floats
    _thresholds: Floats

    def __init__(
        self,
        channels: int = 2,
        *,
        filters: int | None = None,
        kernel: Extent | None = None,
        stride: Extent | None = None,
        inhibition: bool | None = None,
        threshold_mean: float | None = None,
        threshold_deviation: float | None = None,
        seed: int = 1,
    ) -> None:
        """Starts with weights from U(0, 1) and thresholds from a normal distribution."""
        keys = format_keys(
            filters=filters,
            kernel=kernel,
            stride=stride,
            inhibition=inhibition,
            threshold_mean=threshold_mean,
            threshold_deviation=threshold_deviation,
        )
        channel_count = as_integer("channels", channels, 1, 1024)
        self._load_state(core.make_random_layer(channel_count, keys, as_seed(seed)))

    @property
    def weights(self) -> Floats:
        """(filter, frame, y, x, channel), none negative. Assign to it, or change it in place."""
        return self._weights

    @weights.setter
    def weights(self, values: ArrayLike) -> None:
        self._weights = as_shaped("weights", values, self._weights.shape).copy()

    @property
    def thresholds(self) -> Floats:
        """One for each filter, all positive. Assign to it, or change it in place."""
        return self._thresholds

    @thresholds.setter
    def thresholds(self, values: ArrayLike) -> None:
        self._thresholds = as_shaped("thresholds", values, self._thresholds.shape).copy()

    def fire(self, times: ArrayLike) -> Floats:
        """Returns the output spike times, with a channel for each filter."""
        return run_task(self._to_engine().fire(as_volume("times", times)))

    def pool(
        self, times: ArrayLike, cells: Extent | None = None, target_time: float | None = None
    ) -> Floats:
        """Decodes the output spikes and sums them in a grid of `cells`, as (*cells, filters)."""
        keys = format_keys(cells=cells), format_keys(target_time=target_time)
        return run_task(self._to_engine().pool(as_volume("times", times), *keys))

    def draw_patches(
        self,
        clips: Iterable[ArrayLike],
        count: int,
        *,
        patch_choice: str | None = None,
        seed: int = 1,
    ) -> Floats:
        """Draws random receptive fields from each clip's spike times in turn, for `train`."""
        field = self._weights.shape[1:]
        inputs = [
            as_volume(f"clips[{i}]", times, channels=field[3]) for i, times in enumerate(clips)
        ]
        if not inputs:
            raise ValueError("clips: expected a list of arrays of spike times, got an empty one")
        keys = format_keys(patch_choice=patch_choice)
        patch_count = as_integer("count", count, 1)
        task = self._to_engine().draw_patches(inputs, patch_count, keys, as_seed(seed))
        return run_task(task).reshape(-1, *field)

    def train(
        self,
        patches: ArrayLike,
        *,
        epochs: int = 1,
        stdp: str | StdpFunction | None = None,
        stdp_rate: float | None = None,
        stdp_tau: float | None = None,
        target_time: float | None = None,
        threshold_rate: float | None = None,
        min_threshold: float | None = None,
        count_silence: bool | None = None,
        annealing: float | None = None,
    ) -> TrainingHistory:
        """Learns from (patch, frame, y, x, channel) spike times, each once and in order.

        They are divided into `epochs` equal runs, and the rates anneal after each run. `stdp` is
        the name of a built-in rule, or a function of time differences and weights.
        """
        field = self._weights.shape[1:]
        expected = f"spike times of shape (patches, {', '.join(map(str, field))})"
        times = as_floats("patches", patches, expected)
        if times.shape[1:] != field or times.size == 0:
            raise ValueError(f"patches: expected {expected}, got shape {times.shape}")
        table = tabulate_stdp(stdp) if callable(stdp) else None
        keys = format_keys(
            epochs=as_integer("epochs", epochs, 1),
            stdp=None if callable(stdp) else stdp,
            stdp_rate=stdp_rate,
            stdp_tau=stdp_tau,
            target_time=target_time,
            threshold_rate=threshold_rate,
            min_threshold=min_threshold,
            count_silence=count_silence,
            annealing=annealing,
        )
        task = self._to_engine().train(times.reshape(len(times), -1), keys, table)
        trained, thresholds, wins = run_task(task)
        self._load_state(trained)
        return TrainingHistory(thresholds, wins)

    def round_weights(self) -> None:
        """Moves each weight by at most 1/32,767 of its threshold, as the recipes do after training.

        The layer then runs faster, in integers, until its weights or thresholds change.
        """
        layer = self._to_engine()
        layer.round_weights()
        self._load_state(layer)

    def __repr__(self) -> str:
        keys = ", ".join(f"{key}={value}" for key, value in self._get_keys().items())
        return f"SpikingLayer({self._weights.shape[4]}, {keys})"

    def _get_keys(self) -> dict[str, Any]:
        filters, *kernel, _ = self._weights.shape
        return {
            "filters": filters,
            "kernel": kernel,
            "stride": self._stride,
            "inhibition": bool(self.inhibition),
        }

    @classmethod
    def _from_engine(cls, engine_layer: core.Layer) -> Self:
        layer = cls.__new__(cls)
        layer._load_state(engine_layer)
        return layer

    def _load_state(self, layer: core.Layer) -> None:
        kernel, stride, channels, inhibition, weights, thresholds = layer.__getstate__()
        #: Whether only the earliest filter fires at each position.
        self.inhibition = inhibition
        self._stride = stride
        self._weights = weights.reshape(-1, *kernel, channels)
        self._thresholds = np.array(thresholds, dtype=np.float32)

    def _to_engine(self) -> core.Layer:
        filters, *kernel, channels = self._weights.shape
        weights = self._weights.reshape(filters, -1)
        thresholds = self._thresholds.tolist()
        return core.Layer(
            (kernel, self._stride, channels, bool(self.inhibition), weights, thresholds)
        )
