"""Export to the Neuromorphic Intermediate Representation (NIR)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._checks import as_integer, describe_value
from ._layer import RampLayer, SpikingLayer
from ._streams import Stream


def _find_unsupported_feature(layer: SpikingLayer | RampLayer) -> str | None:
    if isinstance(layer, RampLayer):
        return "winner-take-all and ramp synapses (encoder=ramp)"
    keys = layer._get_keys()
    if keys["kernel"][0] > 1 or keys["stride"][0] > 1:
        return f"3D convolution (kernel={keys['kernel']}, stride={keys['stride']})"
    return "winner-take-all (inhibition=True)" if layer.inhibition else None


def to_nir(
    layers: Stream | SpikingLayer | Sequence[SpikingLayer], input_size: tuple[int, int]
) -> Any:
    """Returns a nir.NIRGraph with a Conv2d and an IF node for each layer.

    Its input is the spikes of one frame of `input_size` (height, width), as (channel, y, x). A
    spike adds its weight to the potential, and the reset keeps a neuron from firing again.
    """
    import nir

    pool_windows = []
    if isinstance(layers, Stream):
        pool_windows = [settings["spike_pool"] for settings in layers.settings["layers"]]
        layers = layers.layers
    stack = [layers] if isinstance(layers, SpikingLayer | RampLayer) else list(layers)
    if not stack or not all(isinstance(layer, SpikingLayer | RampLayer) for layer in stack):
        types = [describe_value(layer) for layer in stack]
        raise TypeError(f"layers: expected a Stream with layers, or SpikingLayers, got {types}")
    height, width = (as_integer("input_size", side, 1) for side in input_size)
    size, channel_count = (height, width), stack[0].weights.shape[4]
    nodes = []
    for index, layer in enumerate(stack):
        feature = _find_unsupported_feature(layer)
        if pool_windows and pool_windows[index] != [1, 1, 1]:
            feature = feature or f"first-spike pooling (spike_pool={pool_windows[index]})"
        if feature:
            raise ValueError(f"layer {index + 1}: NIR cannot express {feature}")
        weights = layer.weights[:, 0].transpose(0, 3, 1, 2).copy()
        if weights.shape[1] != channel_count or np.any(np.less(size, weights.shape[2:])):
            raise ValueError(
                f"layer {index + 1}: expected an input of {weights.shape[1]} channels and at least "
                f"{weights.shape[2:]} neurons, got {channel_count} and {size}"
            )
        stride = tuple(layer._get_keys()["stride"][1:])
        convolution = nir.Conv2d(size, weights, stride, 0, 1, 1, np.zeros(len(weights), np.float32))
        channel_count, *output_size = map(int, convolution.output_type["output"])
        size = (output_size[0], output_size[1])
        ones = np.ones((channel_count, *size), np.float32)
        # NIR's neurons fire above their threshold, and these already on reaching it.
        thresholds = np.nextafter(layer.thresholds, np.float32(0))
        # Each input fires once, so the remaining inputs cannot lift this potential above 0.
        resets = -weights.sum(axis=(1, 2, 3))
        neurons = nir.IF(ones, ones * thresholds[:, None, None], ones * resets[:, None, None])
        nodes += [convolution, neurons]
    return nir.NIRGraph.from_list(*nodes)
