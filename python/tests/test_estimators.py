import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import spikemotion as sm
from helpers import (
    DIRECTIONS,
    FAST_KEYS,
    KEYS,
    OPTIONS,
    RECIPE,
    UNSEEN,
    run_cli,
    write_video,
)


def test_predict(trained):
    assert trained.predict(UNSEEN).tolist() == list(DIRECTIONS)
    assert trained.predict(np.stack(UNSEEN)).tolist() == list(DIRECTIONS)
    assert trained.predict([np.stack([clip] * 3, axis=-1) for clip in UNSEEN]).tolist() == list(
        DIRECTIONS
    )
    assert trained.predict_proba(UNSEEN).sum(axis=1) == pytest.approx(1)
    assert trained.score(UNSEEN, ["down"] * 3) == pytest.approx(1 / 3)
    assert trained.predict_proba([]).shape == (0, 3)
    assert trained.predict([]).shape == (0,)


def test_model_matches_cli(trained, manifest, tmp_path):
    data = sm.read_dataset(manifest)
    cli_model, python_model = tmp_path / "cli_model", tmp_path / "python_model"
    run_cli("train", manifest, "-o", cli_model, "--seed", 7, *OPTIONS)
    from_paths = sm.ActionClassifier(RECIPE, seed=7, **KEYS).fit(
        data.clips, data.labels, data.subjects
    )
    for classifier in (from_paths, trained):
        classifier.save(python_model)
        assert python_model.read_bytes() == cli_model.read_bytes()

    lines = [
        json.loads(line)
        for line in run_cli("predict", cli_model, *data.clips, "--json").splitlines()
    ]
    loaded = sm.ActionClassifier.load(cli_model)
    assert loaded.predict(data).tolist() == [line["label"] for line in lines]
    assert loaded.predict_proba(data).tolist() == [list(line["scores"].values()) for line in lines]
    clone(loaded).fit(manifest).save(python_model)
    assert python_model.read_bytes() == cli_model.read_bytes()

    run_cli("features", cli_model, manifest, "-o", tmp_path / "features.npy")
    features = np.load(tmp_path / "features.npy")
    assert_array_equal(sm.SpikeFeatures.load(cli_model).transform(data), features)
    assert_array_equal(sm.SpikeFeatures(RECIPE, seed=7, **KEYS).fit_transform(data.clips), features)


def test_integer_labels(arrays):
    numbers = np.repeat([10, 2, -1], 4)
    classifier = sm.ActionClassifier(RECIPE, **KEYS).fit(arrays.clips, numbers)
    assert classifier.classes_.tolist() == [-1, 2, 10]
    assert classifier.predict(UNSEEN).tolist() == [10, 2, -1]
    assert classifier.predict_proba(UNSEEN).argmax(axis=1).tolist() == [2, 1, 0]


def test_training_split(arrays):
    data = sm.Dataset(arrays.clips, arrays.labels, splits=["train"] * 8 + ["test"] * 4)
    assert sm.ActionClassifier(RECIPE, **KEYS).fit(data).classes_.tolist() == ["diagonal", "down"]
    expected = sm.SpikeFeatures(RECIPE, **KEYS).fit(data.clips[:8]).transform(data)
    assert_array_equal(sm.SpikeFeatures(RECIPE, **KEYS).fit_transform(data), expected)


def test_pickle(trained, arrays):
    copy = pickle.loads(pickle.dumps(trained))
    assert_array_equal(copy.predict_proba(UNSEEN), trained.predict_proba(UNSEEN))
    features = sm.SpikeFeatures(RECIPE, **KEYS).fit(arrays.clips)
    assert_array_equal(
        pickle.loads(pickle.dumps(features)).transform(UNSEEN), features.transform(UNSEEN)
    )


@pytest.mark.parametrize("recipe", ["default", "spike-counts"])
def test_pickle_with_silent_clip(arrays, recipe):
    features = sm.SpikeFeatures(recipe, input_rate=25, **FAST_KEYS).fit(arrays)
    clips = [np.zeros_like(UNSEEN[0]), UNSEEN[0]]
    expected = features.transform(clips)
    assert expected[1].any()
    assert_array_equal(pickle.loads(pickle.dumps(features)).transform(clips), expected)


def test_novelty_matches_cli(manifest, tmp_path):
    classifier = sm.ActionClassifier(**FAST_KEYS).fit(manifest)
    classifier.save(tmp_path / "model")
    write_video(tmp_path / "black.avi", np.zeros_like(UNSEEN[0]))
    paths = [manifest.parent / "down/0.avi", tmp_path / "black.avi"]
    lines = run_cli("predict", tmp_path / "model", *paths, "--json").splitlines()
    result = classifier.predict_details(paths)
    assert result.unknown.tolist() == [False, True]
    assert result.novelty.tolist() == [json.loads(line)["novelty"] for line in lines]
    assert set(classifier.predict(paths)) <= set(DIRECTIONS)


@pytest.mark.parametrize(
    ("clips", "error", "message"),
    [
        ([UNSEEN[0] / 255], TypeError, r"clip 0: expected .*uint8 frames.* got a float64"),
        (UNSEEN[0], ValueError, r"\(frames, height, width\).* got .*\(48, 48\)"),
        (np.zeros((9, 48, 48, 3), np.uint8), ValueError, r"got .*\(48, 48, 3\)"),
        ([np.zeros((9, 3, 48, 48), np.uint8)], ValueError, r"\(frames, height, width, 3\)"),
        ([UNSEEN[0], UNSEEN[0][:0]], ValueError, r"clip 1.*\(0, 48, 48\)"),
        ([None], TypeError, "NoneType"),
        ("one.mp4", TypeError, "in a list"),
        (["missing-\udcff.mp4"], sm.InputError, "missing-"),
    ],
)
def test_invalid_clips(trained, clips, error, message):
    with pytest.raises(error, match=message):
        trained.predict(clips)


@pytest.mark.parametrize(
    ("keys", "labels", "message"),
    [
        ({"filtres": 3}, [0, 1, 2], "the nearest is 'filters'"),
        ({"filters": 0}, [0, 1, 2], "filters.* integer from 1"),
        ({"seed": -1}, [0, 1, 2], "seed: expected an integer from 0"),
        ({}, [0, 1], "3 entries"),
        ({}, [0, 1, np.nan], r"labels\[2\]"),
        ({}, [1, 1, 1], "(two|2) classes"),
        ({}, None, "needs y"),
    ],
)
def test_invalid_training_input(keys, labels, message):
    with pytest.raises(ValueError, match=message):
        sm.ActionClassifier(RECIPE).set_params(**keys).fit(UNSEEN, labels)


def test_not_fitted():
    with pytest.raises(NotFittedError):
        sm.ActionClassifier().predict(UNSEEN)
    with pytest.raises(NotFittedError):
        sm.SpikeFeatures().transform(UNSEEN)
