"""Custom learning rules, supplied layers, stages and NIR."""

import os
import tomllib
from pathlib import Path

import nir
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import spikemotion as sm
from helpers import FAST_KEYS, KEYS, RECIPE, UNSEEN


def compute_biological_change(time_difference, weight):
    return np.where(time_difference >= 0, 1, -1) * np.exp(-np.abs(time_difference) / 0.1)


def get_spatial_weights(**keys):
    return sm.SpikeFeatures("spatial", **KEYS | keys).fit(UNSEEN).layers_["spatial"][0].weights


def test_stdp_function_on_layer():
    layer = sm.SpikingLayer(4, filters=1, kernel=1)
    layer.weights[:] = 0.5
    layer.thresholds[:] = 0.9
    patch = np.reshape([0.1, 0.2, 0.4, np.inf], (1, 1, 1, 1, 4))
    layer.train(patch, stdp=lambda dt, w: np.where(np.isinf(dt), -w, 2 * dt))
    assert_allclose(layer.weights.ravel(), 0.5 + 0.1 * np.array([0.2, 0, -0.4, -0.5]), atol=1e-6)


def test_stdp_function_in_recipe():
    built_in = get_spatial_weights()
    assert_allclose(get_spatial_weights(stdp=compute_biological_change), built_in, atol=2e-3)
    assert not np.allclose(get_spatial_weights(stdp=lambda dt, w: -w), built_in, atol=0.1)
    overridden = get_spatial_weights(stdp=lambda dt, w: -w, layer__stdp="biological")
    assert_array_equal(overridden, built_in)


@pytest.mark.skipif("SPIKEMOTION_DATA" not in os.environ, reason="needs SPIKEMOTION_DATA")
def test_stdp_function_on_weizmann():
    data = Path(os.environ["SPIKEMOTION_DATA"], "weizmann")
    built_in, custom = (
        sm.evaluate(data, "spatial", protocol="k-fold", folds=3, filters=16, stdp=rule)
        for rule in ("biological", compute_biological_change)
    )
    assert abs(built_in.confusion.trace() - custom.confusion.trace()) <= 1


def test_sweep_journal_distinguishes_rules(arrays, tmp_path):
    results = tmp_path / "results.csv"
    row_counts = []
    for rule in (compute_biological_change, compute_biological_change, lambda dt, w: 0.5 - w):
        sm.sweep(arrays, {"c": [1]}, "spatial", fold=1, results=results, stdp=rule, **KEYS)
        row_counts.append(len(results.read_text().splitlines()) - 1)
    assert row_counts == [4, 4, 8]


def test_initial_layers(trained):
    supplied = trained.layers_
    keys = {key: value for key, value in KEYS.items() if key != "filters"}
    frozen = sm.SpikeFeatures(RECIPE, initial_layers=supplied, freeze=True, **keys).fit(UNSEEN)
    for name, (layer,) in frozen.layers_.items():
        assert_array_equal(layer.weights, supplied[name][0].weights)
        assert_array_equal(layer.thresholds, supplied[name][0].thresholds)
    start = {"spatial": supplied["spatial"]}
    weights = get_spatial_weights(
        initial_layers=start, epochs=2, patch_choice="activity", stdp_rate=0.01
    )
    # Six patches, each of which changes a weight by at most the rate.
    assert 0.002 < abs(weights - start["spatial"][0].weights).max() <= 0.061


@pytest.mark.parametrize(
    ("recipe", "params", "message"),
    [
        ("spatial", {"stdp": lambda dt, w: dt}, "finite weight changes, got -inf"),
        ("spatial", {"stdp": lambda dt, w: w[0]}, "expected a result of shape"),
        ("default", {"stdp": compute_biological_change}, "step synapses"),
        ("spatial", {"freeze": True}, "expected initial_layers"),
        ("spatial", {"initial_layers": {"x": []}}, r"among \['spatial'\], got 'x'"),
        ("spatial", {"initial_layers": {"spatial": [sm.SpikingLayer(3)]}}, "50.* got .*75"),
        (
            "spatial",
            {"initial_layers": {"spatial": [sm.SpikingLayer()]}, "filters": 8},
            "expected filters=8, got 64",
        ),
    ],
)
def test_invalid_customization(recipe, params, message):
    with pytest.raises(ValueError, match=message):
        sm.SpikeFeatures(recipe, input_rate=25, **params).fit(UNSEEN)


@pytest.mark.filterwarnings("ignore::spikemotion.SpikemotionWarning")
@pytest.mark.parametrize("recipe", sm.recipe_names())
def test_stages_match_features(recipe, inputs_by_type):
    streams = tomllib.loads(sm.recipe_text(recipe))["streams"]
    keys = FAST_KEYS if any(stream["layers"] for stream in streams) else {}
    if recipe.startswith(("two-stream", "spatial", "subtraction")):
        keys = KEYS
    clips = inputs_by_type.get(recipe, inputs_by_type["video"]).clips[::2]
    features = sm.SpikeFeatures(recipe, input_rate=25, **keys).fit(clips)
    chained = np.concatenate([stream(clips[0]) for stream in features.streams_.values()])
    assert chained.any()
    assert_array_equal(chained, features.transform(clips[:1])[0])


@pytest.mark.filterwarnings("ignore::spikemotion.SpikemotionWarning")
def test_stages_of_stacked_layers():
    keys = KEYS | {"layers": 2, "spike_pool": 2, "front_end": "change", "threshold_mean": 2}
    features = sm.SpikeFeatures("spatial", **keys).fit(UNSEEN)
    stages = features.streams_["spatial"].stages
    names = ["read", "view", "front_end", "on_off", "latency_code", "layer_1", "pool", "normalize"]
    assert list(stages) == names
    value = sm.front_end(UNSEEN[0], "change")
    for name in names[3:]:
        value = stages[name](value)
    assert value.any()
    assert_array_equal(value, features.transform(UNSEEN[:1])[0])
    with pytest.raises(ValueError, match="expected 8 channels, got 1"):
        stages["pool"](np.zeros((1, 9, 9)))


def test_nir_in_spyx(tmp_path):
    import spyx

    step_count = 32
    stream = sm.SpikeFeatures("spatial", **KEYS, stride=2).fit(UNSEEN).streams_["spatial"]
    times = sm.latency_code(sm.on_off(UNSEEN[0], cutoff=2))[:, :40]
    expected = np.floor(stream.layers[0].fire(times) * step_count)
    nir.write(tmp_path / "layer.nir", sm.to_nir(stream, (40, 48)))
    steps = np.arange(step_count + 2).reshape(-1, 1, 1, 1, 1)
    raster = (np.floor(times * step_count) == steps).astype(np.float32)
    _, spikes = spyx.nir.from_nir(nir.read(tmp_path / "layer.nir"), raster)
    # Spyx emits a spike one step after the crossing, and ignores the reset potential.
    first_steps = np.where(np.any(spikes, axis=0), np.argmax(spikes, axis=0) - 1, np.inf)
    assert 0.01 < np.isfinite(expected).mean() < 0.9
    assert_array_equal(first_steps, expected)


def test_nir_neurons_fire_once():
    layers = [sm.SpikingLayer(filters=3), sm.SpikingLayer(3, filters=4, kernel=3)]
    graph = sm.to_nir(layers, (9, 11))
    assert graph.output_type["output"].tolist() == [4, 3, 5]
    max_potentials = graph.nodes["if"].v_reset[:, 0, 0] + layers[0].weights.sum(axis=(1, 2, 3, 4))
    assert (max_potentials < layers[0].thresholds).all()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"kernel": (2, 5, 5)}, "3D convolution"),
        ({"inhibition": True}, "winner-take-all"),
        ({"encoder": "ramp"}, "winner-take-all and ramp"),
        ({"spike_pool": 2}, "spike_pool"),
    ],
)
def test_nir_unsupported_layers(keys, message):
    stream = sm.SpikeFeatures("spatial", **KEYS, **keys).fit(UNSEEN).streams_["spatial"]
    with pytest.raises(ValueError, match=f"layer 1: NIR cannot express .*{message}"):
        sm.to_nir(stream, (48, 48))
