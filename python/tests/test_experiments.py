import html
import json
import os
import pickle
import signal
from pathlib import Path

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_array_equal

import spikemotion as sm
from helpers import FAST_KEYS, KEYS, OPTIONS, RECIPE, make_moving_square, run_cli

VARY = {"target_time": [0.3, 0.65], "kernel": [[1, 3, 3], [2, 5, 5]]}
# So coarse that folds differ and some labels are wrong, which makes comparisons sensitive.
COARSE = KEYS | {"pool": 1, "filters": 4}


def test_results_match_cli(manifest, tmp_path):
    evaluation = sm.evaluate(manifest, RECIPE, runs=2, seed=3, **KEYS)
    assert evaluation.data == json.loads(
        run_cli("evaluate", manifest, "--runs=2", "--seed=3", "--json", *OPTIONS)
    )
    assert evaluation.confusion.trace() == round(24 * evaluation.accuracy)

    result = sm.sweep(manifest, {"filters": [4, 6]}, RECIPE, fold=2, **KEYS)
    vary = ["--vary=filters=4,6", "--fold=2", "--results", tmp_path / "results.csv"]
    assert result.data == json.loads(run_cli("sweep", manifest, *vary, "--json", *OPTIONS))
    assert f"filters = {result.chosen['filters']}\n" in sm.recipe_text(RECIPE, **result.chosen)


def test_observed_fractions(arrays):
    splits = ["train", "train", "test", "test"] * 3
    clips = [make_moving_square(label, i) for i, label in enumerate(arrays.labels)]
    data = sm.Dataset(clips, arrays.labels, splits=splits)
    result = sm.evaluate(data, RECIPE, observed_fractions=[0.25, 0.5, 1], controls=True, **KEYS)
    classifier = sm.ActionClassifier(RECIPE, **KEYS).fit(data)
    test = [i for i, split in enumerate(splits) if split == "test"]
    expected = {
        count / 12: classifier.score([clips[i][:count] for i in test], np.take(data.labels, test))
        for count in (3, 6, 12)
    }
    assert result.accuracy_by_fraction == pytest.approx(expected)
    assert expected[0.25] < expected[1] == result.accuracy
    del result.data["observed"]
    assert result.data == sm.evaluate(data, RECIPE, controls=True, **KEYS).data
    with pytest.raises(ValueError, match=r"observed_fractions: .*\(0, 1\]"):
        sm.evaluate(data, observed_fractions=[50])


def test_notebook_iframe(arrays, trained, tmp_path):
    data = sm.Dataset(arrays.clips, ['"><script>'] * 4 + ["a"] * 4 + ["b"] * 4)
    for report in (
        sm.evaluate(data, RECIPE, folds=2, **KEYS),
        trained.inspect(),
        trained.inspect(data.clips[0]),
    ):
        frame = pickle.loads(pickle.dumps(report))._repr_html_()
        assert frame.startswith('<iframe sandbox="allow-downloads" ') and frame.count("<") == 2
        report.save_html(tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text(encoding="utf-8")
        assert html.unescape(frame.split('srcdoc="')[1].split('"')[0]) == page
        assert "<svg" in page and "<script>" not in page


class KillOneWorker(WorkerPlugin):
    """Kills the first worker to finish a task, before it returns the result."""

    def __init__(self, marker_path):
        self.marker_path = marker_path

    def transition(self, key, start, finish, **details):
        if start != "executing":
            return
        try:
            self.marker_path.touch(exist_ok=False)
        except FileExistsError:
            return
        os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        Client(cluster) as connected,
    ):
        yield connected


JOBS = {
    "evaluate": lambda data: sm.evaluate(data, RECIPE, runs=2, controls=True, **COARSE).data,
    "sweep": lambda data: sm.sweep(data, VARY, RECIPE, fold=1, **COARSE).data,
    "features": lambda data: sm.SpikeFeatures(RECIPE, **KEYS).fit(data).transform(data).tolist(),
}


@pytest.mark.parametrize("job", JOBS)
def test_dask_with_killed_worker(client, arrays, tmp_path, job):
    local = JOBS[job](arrays)
    client.wait_for_workers(2, timeout=120)
    before = set(client.run(os.getpid).values())
    client.register_plugin(KillOneWorker(tmp_path / "killed"), name="killer")
    with joblib.parallel_config(backend="dask"):
        assert JOBS[job](arrays) == local
    client.unregister_worker_plugin("killer")
    assert len(before - set(client.run(os.getpid).values())) == 1


def test_worker_errors(
    client,
    trained,
    manifest,
    tmp_path,
    monkeypatch,
):
    monkeypatch.chdir(manifest.parent)
    data = sm.read_dataset("manifest.csv")
    contents = Path("down/0.avi").read_bytes()
    (tmp_path / "cut.avi").write_bytes(contents[: len(contents) * 4 // 5])
    scores, page = trained.predict_proba(data), sm.evaluate(data, RECIPE, **COARSE).html()
    client.wait_for_workers(2, timeout=120)
    with joblib.parallel_config(backend="dask"):
        assert_array_equal(trained.predict_proba(data), scores)
        assert sm.evaluate(data, RECIPE, **COARSE).html() == page
        with pytest.warns(sm.SpikemotionWarning, match="cut.avi"):
            trained.predict([data.clips[0], tmp_path / "cut.avi"])
        with pytest.raises(sm.InputError, match="missing.avi"):
            trained.predict([data.clips[0], "missing.avi"])


def test_dask_with_custom_layers(client, arrays, trained):
    keys = KEYS | {
        "streams.spatial.stdp": lambda difference, weight: np.sign(difference) - weight,
        "initial_layers": trained.layers_,
        "observed_fractions": [0.5],
    }
    local = sm.evaluate(arrays, RECIPE, **keys).data
    client.wait_for_workers(2, timeout=120)
    with joblib.parallel_config(backend="dask"):
        assert sm.evaluate(arrays, RECIPE, **keys).data == local


@pytest.mark.parametrize("input_type", ["events", "pose", "responses"])
def test_dask_input_types(client, inputs_by_type, input_type):
    data = inputs_by_type[input_type]
    features = sm.SpikeFeatures(**FAST_KEYS).fit(data)
    expected_features, expected = features.transform(data), sm.evaluate(data, **FAST_KEYS)
    client.wait_for_workers(2, timeout=120)
    with joblib.parallel_config(backend="dask"):
        assert_array_equal(features.transform(data), expected_features)
        assert sm.evaluate(data, **FAST_KEYS).data == expected.data


def test_dask_timeline(client, annotations):
    local = sm.evaluate_timeline(annotations, RECIPE, **KEYS)
    client.wait_for_workers(2, timeout=120)
    with joblib.parallel_config(backend="dask"):
        remote = sm.evaluate_timeline(annotations, RECIPE, **KEYS)
    assert (remote.data, remote.html()) == (local.data, local.html())


def test_distributed_sweep_resumes(arrays, tmp_path):
    results = tmp_path / "results.csv"
    local = sm.sweep(arrays, VARY, RECIPE, fold=1, results=results, **COARSE)
    rows = results.read_text().splitlines(keepends=True)
    results.write_text("".join(rows[:5]))
    with joblib.parallel_config(backend="threading", n_jobs=2):
        assert sm.sweep(arrays, VARY, RECIPE, fold=1, results=results, **COARSE).data == local.data
    assert sorted(results.read_text().splitlines(keepends=True)) == sorted(rows)
