import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import spikemotion as sm
from helpers import KEYS, RECIPE, make_moving_square, write_video

CLIP = make_moving_square("right", 1)
TIMES = sm.latency_code(sm.on_off(CLIP, cutoff=2))


def test_read_video(tmp_path):
    write_video(tmp_path / "a.avi", CLIP, rate=30)
    clip = sm.read_video(tmp_path / "a.avi")
    assert_array_equal(clip.frames, CLIP)
    assert clip.rate == pytest.approx(30)
    assert_array_equal(
        sm.read_video(sm.Excerpt(tmp_path / "a.avi", 3, 8), step=2).frames, CLIP[2:8:2]
    )
    assert sm.read_video(tmp_path / "a.avi", color=True, scale=0.5).frames.shape == (12, 24, 24, 3)


def test_front_ends():
    change = np.diff(CLIP.astype(float), axis=0)[..., np.newaxis]
    assert_array_equal(sm.front_end(CLIP, "change"), change)
    assert_array_equal(sm.front_end(CLIP[::-1], "frame-subtraction"), abs(change)[::-1])
    assert_array_equal(sm.front_end(CLIP, "early-fusion").reshape(48, 12, 48), CLIP.swapaxes(0, 1))
    for kind, channels in {"optical-flow": 3, "motion-grid": 1, "local-flow": 2}.items():
        assert sm.front_end(CLIP, kind).shape[3] == channels
    rightward = sm.front_end(CLIP, "coincidences")[..., 0].sum()
    assert rightward > 0 > sm.front_end(CLIP[:, :, ::-1], "coincidences")[..., 0].sum()


def test_direction_cells():
    vectors = np.zeros((1, 2, 4, 2))
    vectors[0, :, :2], vectors[0, 0, 2] = (1, 0), (0, -3)
    expected = np.zeros((1, 1, 2, 8))
    expected[0, 0, 0, 0], expected[0, 0, 1, 6] = 4, 3
    assert_allclose(sm.direction_cells(vectors, 2), expected, atol=1e-6)


def test_on_off_and_latency():
    dot = np.zeros((1, 15, 15))
    dot[0, 7, 7] = 255
    centre, surround = (np.exp(-(np.arange(-3, 4) ** 2) / (2 * s**2)) for s in (1, 4))
    hat = sum(
        sign * 255 * np.outer(g, g) / g.sum() ** 2 for sign, g in ((1, centre), (-1, surround))
    )
    responses = sm.on_off(dot)[0, 4:11, 4:11]
    assert_allclose(responses[..., 0] - responses[..., 1], hat, atol=0.01)
    assert sm.latency_code([[[0, 1, 4]]]).ravel().tolist() == [np.inf, 0.75, 0]


def test_threshold_crossing():
    layer = sm.SpikingLayer(1, filters=3, kernel=(1, 1, 3))
    layer.weights = np.ones((3, 1, 1, 3, 1))
    layer.thresholds = [0.5, 1.5, 2.5]
    times = [[[0.75, np.inf, 0.25]]]
    assert layer.fire(times).ravel().tolist() == [0.25, 0.75, np.inf]
    assert layer.pool(times, cells=1, target_time=0.5).ravel().tolist() == [1, 0.5, 0]
    layer.weights[2] = 3
    assert pickle.loads(pickle.dumps(layer)).fire(times).ravel().tolist() == [0.25, 0.75, 0.25]


@pytest.mark.parametrize(
    ("rule", "changes"),
    [
        ("biological", [np.exp(-1), 1, -np.exp(-2), 0]),
        ("multiplicative", np.exp(-0.5) * np.array([1, 1, -1, -1])),
        ("additive", [1, 1, -1, -1]),
    ],
)
def test_stdp_rules(rule, changes):
    layer = sm.SpikingLayer(4, filters=1, kernel=1)
    layer.weights[:] = 0.5
    layer.thresholds[:] = 0.9
    history = layer.train(np.reshape([0.1, 0.2, 0.4, np.inf], (1, 1, 1, 1, 4)), stdp=rule)
    assert_allclose(layer.weights.ravel(), 0.5 + 0.1 * np.array(changes), atol=1e-6)
    assert history.wins.tolist() == [[1]]
    assert_array_equal(history.thresholds[-1], layer.thresholds)


def test_draw_patches():
    silent = np.full_like(TIMES, np.inf)
    patches = sm.SpikingLayer().draw_patches([TIMES, silent], 6, patch_choice="activity")
    assert np.isfinite(patches).any(axis=(1, 2, 3, 4)).tolist() == [True, False] * 3
    fields = np.lib.stride_tricks.sliding_window_view(TIMES, patches.shape[1:])
    assert (fields == patches[0]).all(axis=(4, 5, 6, 7)).any()


def test_blocks_match_stream(arrays):
    features = sm.SpikeFeatures(RECIPE, **KEYS, normalization="none").fit(arrays)
    spatial = next(iter(features.layers_.values()))[0]
    pooled = spatial.pool(TIMES, KEYS["pool"]).ravel()
    assert pooled.any()
    assert_allclose(features.transform([CLIP])[0, : pooled.size], pooled, rtol=1e-5)


def test_segment_and_track():
    scene = np.random.default_rng(1).integers(60, 63, (30, 90, 160), dtype=np.uint8)
    for t, frame in enumerate(scene):
        frame[30:66, 10 + 4 * t : 22 + 4 * t] = 220
    result = sm.segment(scene)
    assert ((result.masks > 0) != (scene > 200)).sum() < 0.1 * (scene > 200).sum()
    assert result.background.max() < 80

    track = sm.track(scene, view_size=32)
    assert track.found
    assert_allclose(track.boxes[:, 0] + track.boxes[:, 2] / 2, 16 + 4 * np.arange(30), atol=8)
    assert track.masks is not None
    assert track.masks.shape == track.view.frames.shape == (30, 32, 32)
    assert sm.track(scene[:1].repeat(5, axis=0)).masks is None


def test_spike_points():
    spots = np.full((1, 32, 32), 128, np.uint8)
    spots[0, 8, 20], spots[0, 24, 6] = 0, 200
    points = sm.spike_points(spots, spikes=2)
    assert points[["y", "x"]].tolist() == [(8, 20), (24, 6)]
    assert np.sign(points["coefficient"]).tolist() == [-1, 1]
    lower_half = np.zeros_like(spots)
    lower_half[:, 16:] = 255
    assert sm.spike_points(spots, masks=lower_half, spikes=1)[["y", "x"]].tolist() == [(24, 6)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sm.front_end(CLIP, "flow"), "frames, early-fusion"),
        (lambda: sm.on_off(CLIP[0]), r"\(frames, height, width, channels\).*\(48, 48\)"),
        (lambda: sm.on_off(CLIP, size=4), "odd"),
        (lambda: sm.latency_code([[[np.nan]]]), "finite"),
        (lambda: sm.segment(np.stack([CLIP] * 3, axis=-1)), "grey"),
        (lambda: sm.spike_points(CLIP, masks=CLIP[1:]), r"\(12, 48, 48\)"),
        (lambda: sm.Clip(CLIP, rate=0), "above 0"),
        (lambda: sm.SpikingLayer(3).fire(TIMES), "3 channels"),
        (lambda: sm.SpikingLayer().fire(TIMES + 2), "from 0 to 1"),
        (lambda: sm.SpikingLayer().train(TIMES), r"\(patches, 1, 5, 5, 2\)"),
        (lambda: sm.SpikingLayer().draw_patches([], 1), "list of arrays"),
        (lambda: setattr(sm.SpikingLayer(), "thresholds", [1]), r"\(64,\)"),
    ],
)
def test_invalid_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_round_weights():
    layer = sm.SpikingLayer(filters=3)
    layer.thresholds = np.full(3, 5)
    before = layer.weights.copy()
    layer.round_weights()
    # 5 needs three of the 15 bits.
    assert_array_equal(layer.weights, np.round(before * 2**12) / 2**12)


def test_unknown_device():
    with pytest.raises(sm.InputError, match="cpu.* or .*cuda.*tpu"):
        sm.use_device("tpu")
