import numpy as np
import pytest

import spikemotion as sm
from helpers import (
    DIRECTIONS,
    KEYS,
    RECIPE,
    make_events,
    make_moving_square,
    make_pose,
    write_video,
)


@pytest.fixture(scope="session")
def arrays():
    """Three classes by four subjects, in clips of differing lengths."""
    labels = [label for label in DIRECTIONS for _ in range(4)]
    subjects = [i % 4 for i in range(len(labels))]
    clips = [make_moving_square(label, i, frames=10 + i % 4) for i, label in enumerate(labels)]
    return sm.Dataset(clips, labels, subjects)


@pytest.fixture(scope="session")
def manifest(arrays, tmp_path_factory):
    """The same clips as files in class directories."""
    directory = tmp_path_factory.mktemp("clips")
    rows = ["path,label,subject"]
    for clip, label, subject in zip(arrays.clips, arrays.labels, arrays.subjects, strict=True):
        write_video(directory / label / f"{subject}.avi", clip)
        rows.append(f"{label}/{subject}.avi,{label},{subject}")
    (directory / "manifest.csv").write_text("\n".join(rows))
    return directory / "manifest.csv"


@pytest.fixture(scope="session")
def trained(arrays):
    return sm.ActionClassifier(RECIPE, seed=7, **KEYS).fit(arrays)


@pytest.fixture(scope="session")
def inputs_by_type(arrays):
    """The same classes and subjects, by the name of an input type or of a recipe."""
    poses = [make_pose(label, i) for i, label in enumerate(arrays.labels)]
    joints = ["shoulder", "elbow", "wrist", "hip", "knee", "ankle"]
    names = [f"{side}_{joint}" for joint in joints for side in ("left", "right")]
    clips_by_type = {
        "video": arrays.clips,
        "events": [sm.Events(make_events(clip), (48, 48)) for clip in arrays.clips],
        "pose": [sm.Pose(points, 30) for points in poses],
        "joints": [sm.Pose(points, 30, names) for points in poses],
        "responses": [sm.front_end(clip, "local-flow") for clip in arrays.clips],
    }
    return {
        name: sm.Dataset(clips, arrays.labels, arrays.subjects)
        for name, clips in clips_by_type.items()
    }


@pytest.fixture(scope="session")
def annotations(tmp_path_factory):
    """Three recordings, each with two bouts of every class between motionless stretches."""
    directory = tmp_path_factory.mktemp("recordings")
    rows = ["path,label,start_time,end_time"]
    for index in range(3):
        parts = []
        for bout, label in enumerate([*DIRECTIONS] * 2):
            clip = make_moving_square(label, 10 * index + bout, frames=15)
            parts += [clip[:1].repeat(10, axis=0), clip]
            rows.append(f"{index}.avi,{label},{bout + 0.4},{bout + 1}")
        write_video(directory / f"{index}.avi", np.concatenate(parts))
    (directory / "annotations.csv").write_text("\n".join(rows))
    return directory / "annotations.csv"
