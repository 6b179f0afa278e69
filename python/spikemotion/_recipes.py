"""Builds a recipe from a name, keys, learning rules and initial layers."""

import copy
import tomllib
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from . import _core as core
from ._checks import FilePath, as_path, describe_value
from ._data import Dataset, InputOptions, find_recording_without_rate, to_engine_dataset
from ._keys import format_key, format_value, tabulate_stdp
from ._layer import SpikingLayer
from ._recordings import Clip, Pose, get_rate
from ._runner import TaskRunner

#: A built-in name, a TOML file, or the `recipe` of an estimator that was loaded from a model file.
RecipeLike = FilePath | core.Recipe
#: By stream name, as in an estimator's `layers_`. None leaves a layer to the recipe.
InitialLayers = Mapping[str, Sequence[SpikingLayer | None]]


def parse_recipe(recipe: core.Recipe) -> dict[str, Any]:
    return tomllib.loads(recipe.format_toml())


def _find_stdp_layers(recipe: core.Recipe, key: str) -> list[tuple[int, int]]:
    """Returns the (stream, layer) indices of the step layers whose rule `key` sets."""
    probe = copy.copy(recipe)
    probe.set_key("layer.stdp", "additive")
    probe.set_key(key, "biological")
    return [
        (stream_index, layer_index)
        for stream_index, stream in enumerate(parse_recipe(probe)["streams"])
        for layer_index, layer in enumerate(stream["layers"])
        if layer["stdp"] == "biological" and stream["encoder"] != "ramp"
    ]


def _set_key(recipe: core.Recipe, key: str, value: Any) -> None:
    if key.rpartition(".")[2] != "stdp":
        recipe.set_key(key, format_value(key, value))
        return
    table = tabulate_stdp(value) if callable(value) else None
    layers = _find_stdp_layers(recipe, key)
    for indices in layers:
        recipe.set_stdp_table(*indices, table)
    if table is None:
        recipe.set_key(key, format_value(key, value))
    elif not layers:
        raise ValueError(
            f"{key}: a function needs a layer with step synapses, got none in {recipe!r}; "
            'use a recipe such as "spike-counts" or "spatial"'
        )
    else:
        # The checksum keeps a sweep from resuming with the results of another rule.
        recipe.description += f"; {key} is a function with checksum {zlib.crc32(table.data):08x}"


def _set_initial_layers(
    recipe: core.Recipe, layers: InitialLayers, freeze: bool, keys: Mapping[str, Any]
) -> None:
    streams = parse_recipe(recipe)["streams"]
    names = [stream["name"] for stream in streams]
    explicit_keys = {format_key(key).rpartition(".")[2] for key in keys}
    for name, stream_layers in layers.items():
        if name not in names:
            raise ValueError(f"initial_layers: expected a stream among {names}, got {name!r}")
        settings = streams[names.index(name)]["layers"]
        if not isinstance(stream_layers, Sequence) or len(stream_layers) > len(settings):
            raise ValueError(
                f"initial_layers[{name!r}]: expected a list of at most {len(settings)} layers, "
                f"got {stream_layers!r}"
            )
        for index, layer in enumerate(stream_layers):
            if layer is None:
                continue
            context = f"initial_layers[{name!r}][{index}]"
            if not isinstance(layer, SpikingLayer):
                raise TypeError(f"{context}: expected a SpikingLayer, got {describe_value(layer)}")
            layer_keys = layer._get_keys() | ({"epochs": 0} if freeze else {})
            for key, value in layer_keys.items():
                if key != "epochs" and key in explicit_keys and settings[index][key] != value:
                    raise ValueError(
                        f"{context}: expected {key}={settings[index][key]}, got {value}"
                    )
                _set_key(recipe, f"streams.{name}.layers.{index + 1}.{key}", value)
            recipe.set_initial_layer(names.index(name), index, layer._to_engine())
            checksum = zlib.crc32(layer.weights.tobytes() + layer.thresholds.tobytes())
            recipe.description += f"; {context} has checksum {checksum:08x}"


def make_recipe(
    recipe: RecipeLike,
    keys: Mapping[str, Any],
    dataset: core.Dataset,
    layout: str | None = None,
    initial_layers: InitialLayers | None = None,
    freeze: bool = False,
) -> core.Recipe:
    """The input type of `dataset` resolves the name "default"."""
    if isinstance(recipe, core.Recipe):
        result = copy.copy(recipe)
    else:
        result = core.load_recipe(as_path("recipe", recipe), dataset, layout)
    for key, value in keys.items():
        _set_key(result, format_key(key), value)
    if not isinstance(initial_layers, Mapping | None):
        raise TypeError(
            "initial_layers: expected a dict of lists of layers by stream, "
            f"got {describe_value(initial_layers)}"
        )
    if freeze and not initial_layers:
        raise ValueError(f"freeze: expected initial_layers to freeze, got {initial_layers}")
    if initial_layers:
        _set_initial_layers(result, initial_layers, freeze, keys)
    result.validate()
    return result


def _depends_on_rate(settings: dict[str, Any], recording: Clip | Pose) -> bool:
    if isinstance(recording, Clip):
        return bool(settings["video"]["rate"] > 0)
    return any(stream["encoder"] != "joints" for stream in settings["streams"])


def warn_of_missing_rate(
    data: Dataset, options: InputOptions, recipe: core.Recipe, runner: TaskRunner
) -> bool:
    """Warns if the result depends on an unknown frame rate. Returns whether it did."""
    recording = None if options.input_rate else find_recording_without_rate(data)
    if recording is None or not _depends_on_rate(parse_recipe(recipe), recording):
        return False
    runner.warn(
        "the recipe depends on the frame rate, and the arrays have none; assuming "
        f"{get_rate(recording):g} frames a second. Pass input_rate to state it"
    )
    return True


def recipe_names() -> list[str]:
    """The built-in recipes."""
    return core.get_builtin_recipe_names()


def recipe_text(recipe: RecipeLike = "default", **keys: Any) -> str:
    """A recipe after changing `keys`, as TOML with every key spelt out."""
    return make_recipe(recipe, keys, to_engine_dataset(Dataset([]))).format_toml()
