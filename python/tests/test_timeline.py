"""Annotated recordings, timelines and live input."""

import json

import numpy as np
import pytest

import spikemotion as sm
from helpers import KEYS, OPTIONS, RECIPE, UNSEEN, run_cli, write_video


def test_timeline_matches_cli(trained, tmp_path):
    model, video = tmp_path / "model", tmp_path / "long.avi"
    trained.save(model)
    write_video(video, np.concatenate(UNSEEN))
    lines = run_cli("predict", model, video, "--timeline", "--json").splitlines()
    segments = trained.timeline(video)
    assert [{"path": str(video), **it._asdict()} for it in segments] == list(map(json.loads, lines))
    for actual, expected in zip(trained.timeline(np.concatenate(UNSEEN)), segments, strict=True):
        assert tuple(actual) == pytest.approx(tuple(expected))
    assert segments[-1].end == pytest.approx(36 / 25)


def test_annotations_match_cli(annotations, tmp_path):
    run_cli("train", annotations, "-o", tmp_path / "expected", *OPTIONS)
    classifier = sm.ActionClassifier(RECIPE, **KEYS).fit(annotations)
    classifier.save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == (tmp_path / "expected").read_bytes()

    command = ["evaluate", annotations, "--timeline", "--json"]
    scored = classifier.evaluate_timeline(annotations)
    assert scored.data == json.loads(run_cli(*command, "--model", tmp_path / "model"))
    result = sm.evaluate_timeline(annotations, RECIPE, **KEYS)
    assert result.data == json.loads(run_cli(*command, *OPTIONS))
    assert result.bouts["down"]["expected"] == 6
    assert result.frame_accuracy > 0.6
    assert "<svg" in result.html()


def test_summarize_bouts():
    rows = [(0, 1, 7), (1, 2, "no action"), (2, 5, 7)]
    assert sm.summarize_bouts([sm.Segment(*row, 1) for row in rows])[7] == (2, 4, 2, 0)


def test_live_stream_matches_cli(trained, tmp_path):
    frames = np.concatenate(UNSEEN)
    write_video(tmp_path / "long.avi", frames)
    trained.save(tmp_path / "model")
    lines = run_cli("predict", tmp_path / "model", tmp_path / "long.avi", "--live").splitlines()
    stream = trained.open_stream(25)
    steps = [step for frame in frames for step in stream.push(frame)]
    assert len(steps) > 2
    steps += stream.close()
    assert [step.label for step in steps] == [json.loads(line)["label"] for line in lines]
    assert steps[-1].end == pytest.approx(36 / 25)
    with pytest.raises(sm.InputError, match="closed"):
        stream.push(frames[0])
    with pytest.raises(ValueError, match=r"got a uint8 array of shape \(36, 48, 48\)"):
        trained.open_stream(25).push(frames)
