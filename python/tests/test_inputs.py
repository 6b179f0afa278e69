"""Frame rates, excerpts, crops, events, pose and responses."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import spikemotion as sm
from helpers import FAST_KEYS, KEYS, RECIPE, UNSEEN, make_events, make_pose, write_video


def write_events(path, events):
    rows = np.stack([events[key].astype(int) for key in "txyp"], axis=1)
    np.savetxt(path, rows, "%d", ",", header="t,x,y,p", comments="")
    return path


def write_pose(path, points):
    header = ",".join(f"p{i}_{axis}" for i in range(points.shape[1]) for axis in "xy")
    np.savetxt(path, points.reshape(len(points), -1), "%.2f", ",", header=header, comments="")
    return path


def test_input_rate(manifest, tmp_path):
    features = sm.SpikeFeatures(RECIPE, **KEYS, rate=25).fit(manifest)
    write_video(tmp_path / "fast.avi", UNSEEN[0], rate=50)
    inputs = [tmp_path / "fast.avi", sm.Clip(UNSEEN[0], 50), UNSEEN[0]]
    with pytest.warns(sm.SpikemotionWarning, match="assuming 25 .* input_rate"):
        file, clip, bare = features.transform(inputs)
    assert_array_equal(clip, file)
    assert not np.array_equal(bare, file)
    assert_array_equal(features.set_params(input_rate=50).transform(inputs), [file] * 3)
    assert_array_equal(features.set_params(input_rate=10).transform(inputs[:2]), [file] * 2)


@pytest.mark.parametrize(
    ("keys", "expected_count"), [({"rate": 25}, 1), ({"rate": 25, "input_rate": 25}, 0), ({}, 0)]
)
def test_missing_rate_warns_once(arrays, keys, expected_count):
    for call in (
        lambda: sm.ActionClassifier(RECIPE, **KEYS, **keys).fit(arrays).predict(UNSEEN),
        lambda: sm.evaluate(arrays, RECIPE, fold=1, **KEYS, **keys),
    ):
        with warnings.catch_warnings(record=True, action="always") as caught:
            call()
        assert sum("input_rate" in str(warning.message) for warning in caught) == expected_count


def test_excerpt_by_time_and_crop(arrays, tmp_path):
    write_video(path := tmp_path / "a.avi", UNSEEN[0])
    excerpt = sm.Excerpt(path, start_time=0.08, end_time=0.4, crop=(4, 2, 40, 44))
    expected = UNSEEN[0][2:10, 2:46, 4:44]
    assert_array_equal(sm.read_video(excerpt).frames, expected)
    features = sm.SpikeFeatures(RECIPE, **KEYS).fit(arrays)
    row = features.transform([expected])[0]
    inputs = [excerpt, sm.Excerpt(path, 3, 10), UNSEEN[0][2:10]]
    assert_array_equal(features.set_params(crop=excerpt.crop).transform(inputs), [row] * 3)


def test_manifest_with_times(tmp_path):
    write_video(path := tmp_path / "a.avi", np.concatenate(UNSEEN))
    manifest = tmp_path / "manifest.csv"
    manifest.write_text("path,label,start_time,end_time\na.avi,x,0,0.4\na.avi,y,0.5,1\n")
    data = sm.read_dataset(manifest)
    assert data.clips[1] == sm.Excerpt(path, start_time=0.5, end_time=1)
    assert data.is_annotated


def test_read_events(tmp_path):
    expected = make_events(UNSEEN[0])
    events = sm.read_events(write_events(tmp_path / "events.csv", expected))
    assert events.dtype.names == ("t", "x", "y", "p")
    for key in "txyp":
        assert_array_equal(events[key], expected[key])
    part = sm.read_events(sm.Excerpt(tmp_path / "events.csv", end_time=0.2))
    assert_array_equal(part["t"], expected["t"][expected["t"] < 200_000])
    assert pickle.loads(pickle.dumps(sm.Events(events, (64, 48, 2))[5:])).sensor_size == (64, 48)


def test_read_pose(tmp_path):
    points = make_pose("down", 0)
    points[3, 1] = np.nan
    pose = sm.read_pose(write_pose(tmp_path / "pose.csv", points), input_rate=60)
    assert_allclose(pose.points, points, atol=1e-4)
    assert (pose.rate, pose.point_names[:2], pose.times) == (60, ["p0", "p1"], None)


@pytest.mark.parametrize(
    ("clip", "message"),
    [
        (np.zeros(3, [("t", int), ("x", int)]), "fields t, x, y and p"),
        (
            np.array([(0.5, 0, 0, 1)], [(key, float) for key in "txyp"]),
            "microseconds in t, got 0.5",
        ),
        (np.array([(0, -1, 0, 1)], [(key, int) for key in "txyp"]), "65535 in x, got -1"),
        (sm.Events(make_events(UNSEEN[0]), (8, 8)), "within 8x8"),
        (sm.Pose(np.ones((5, 3, 2)), 30, ["a"]), "expected 3 point_names, got 1"),
        (sm.Pose(np.ones((2, 3, 2)), times=[1, 1]), "strictly increasing"),
        (sm.Pose(np.ones((5, 3, 2)), 30), "expects video input, got pose"),
        (np.full((2, 8, 8, 1), np.inf), "SpikeTimes"),
        (sm.SpikeTimes(np.full((2, 8, 8, 1), 2)), "from 0 to 1, or infinity, got 2"),
    ],
)
def test_invalid_recordings(trained, clip, message):
    with pytest.raises(ValueError, match=f"clip 0.*{message}"):
        trained.predict([clip])


@pytest.mark.parametrize("input_type", ["events", "pose", "responses"])
def test_default_recipe_by_input_type(inputs_by_type, input_type):
    result = sm.evaluate(inputs_by_type[input_type], **FAST_KEYS)
    assert result.data["recipe"] == input_type
    assert result.accuracy > 0.8


def test_event_arrays_match_files(arrays, tmp_path):
    events = [make_events(clip) for clip in arrays.clips]
    paths = [write_events(tmp_path / f"{i}.csv", it) for i, it in enumerate(events)]
    expected = sm.SpikeFeatures(**FAST_KEYS).fit_transform(paths)
    for inputs in (events, [sm.read_events(path) for path in paths]):
        assert_array_equal(sm.SpikeFeatures(**FAST_KEYS).fit_transform(inputs), expected)


def test_pose_arrays_match_files(inputs_by_type, tmp_path):
    arrays = [pose.points for pose in inputs_by_type["pose"].clips]
    paths = [write_pose(tmp_path / f"{i}.csv", it) for i, it in enumerate(arrays)]
    features = sm.SpikeFeatures(input_rate=60, **FAST_KEYS)
    expected = features.fit_transform(paths)
    assert_array_equal(features.transform(np.stack(arrays)), expected)
    pose = sm.read_pose(paths[0], input_rate=60)
    reversed_pose = sm.Pose(pose.points[:, ::-1], 60, pose.point_names[::-1])
    assert_array_equal(features.transform([reversed_pose]), expected[:1])
    with pytest.warns(sm.SpikemotionWarning, match="assuming 30"):
        slower = features.set_params(input_rate=None).transform(arrays)
    assert not np.array_equal(slower, expected)


def test_tonic_dataset(arrays):
    class TonicDataset:
        sensor_size = (48, 48, 2)

        def __len__(self):
            return len(arrays)

        def __getitem__(self, index):
            return make_events(arrays.clips[index]), index // 4

    classifier = sm.ActionClassifier(**FAST_KEYS).fit(sm.Dataset.from_tonic(TonicDataset()))
    unseen = [sm.Events(make_events(clip), (48, 48)) for clip in UNSEEN]
    assert classifier.predict(unseen).tolist() == [0, 1, 2]


@pytest.mark.parametrize("as_spike_times", [False, True])
def test_own_front_end_matches_recipe(as_spike_times):
    inputs = [sm.on_off(clip, cutoff=2) for clip in UNSEEN]
    if as_spike_times:
        inputs = [sm.SpikeTimes(sm.latency_code(responses)) for responses in inputs]
    expected = sm.SpikeFeatures("spatial", **KEYS).fit_transform(UNSEEN)
    keys = {key: KEYS[key] for key in ("pool", "filters", "epochs")}
    assert_allclose(sm.SpikeFeatures("spatial", **keys).fit_transform(inputs), expected, atol=1e-3)
