"""scikit-learn's contract."""

import joblib
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from sklearn.utils import estimator_checks

import spikemotion as sm
from helpers import DIRECTIONS, KEYS, RECIPE, UNSEEN, run_cli


def count_filters(estimator):
    return {len(layers[0].thresholds) for layers in estimator.layers_.values()}


# The other checks fit on tables of numbers, which are not recordings.
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_estimator_tags_renamed,
        estimator_checks.check_estimators_unfitted,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_mixin_order,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_set_params,
        estimator_checks.check_valid_tag_types,
    ],
)
@pytest.mark.parametrize("estimator_type", [sm.ActionClassifier, sm.SpikeFeatures])
def test_estimator_checks(estimator_type, check):
    check(estimator_type.__name__, estimator_type())


@pytest.mark.parametrize("routing", [False, True])
def test_cross_validation_matches_evaluate(arrays, routing):
    classifier = sm.ActionClassifier(RECIPE, **KEYS)
    assert is_classifier(classifier)
    with sklearn.config_context(enable_metadata_routing=routing):
        scores = cross_val_score(
            classifier,
            arrays.clips,
            arrays.labels,
            groups=None if routing else arrays.subjects,
            params={"groups": arrays.subjects},
            cv=LeaveOneGroupOut(),
        )
    assert scores.mean() == pytest.approx(sm.evaluate(arrays, RECIPE, **KEYS).accuracy)


def test_grid_search(arrays, manifest):
    pipeline = Pipeline(
        [("spikes", sm.SpikeFeatures(RECIPE, **KEYS)), ("svm", SVC(kernel="linear"))]
    )
    search = GridSearchCV(pipeline, {"spikes__layer__filters": np.array([3, 5])}, cv=2)
    search.fit(sm.read_dataset(manifest).clips, arrays.labels)
    filters = search.best_params_["spikes__layer__filters"]
    assert search.best_estimator_[0].transform(UNSEEN).shape == (3, 2 * 32 * filters)
    assert search.predict(UNSEEN).tolist() == list(DIRECTIONS)

    search = GridSearchCV(sm.ActionClassifier(RECIPE, **KEYS), {"layer.kernel": [(2, 3, 3)]}, cv=2)
    layers = search.fit(arrays.clips, arrays.labels).best_estimator_.layers_
    assert [stream[0].weights.shape for stream in layers.values()] == [(8, 2, 3, 3, 2)] * 2


def test_pipeline_with_metadata_routing(arrays):
    classifier = sm.ActionClassifier(RECIPE, **KEYS)
    pipeline = Pipeline([("identity", FunctionTransformer()), ("actions", classifier)])
    expected = cross_val_score(classifier, arrays.clips, arrays.labels, cv=2)
    with sklearn.config_context(enable_metadata_routing=True):
        assert_array_equal(cross_val_score(pipeline, arrays.clips, arrays.labels, cv=2), expected)
        # The first crop has only noise.
        grid = {"actions__crop": [(0, 40, 8, 8), None], "actions__cutoff": [0]}
        search = GridSearchCV(pipeline, grid, cv=2, refit=False, error_score="raise")
        assert search.fit(arrays.clips, arrays.labels).best_params_["actions__crop"] is None


def test_metadata_requests(arrays):
    with sklearn.config_context(enable_metadata_routing=True):
        classifier = sm.ActionClassifier(RECIPE, **KEYS).set_fit_request(groups="people")
        pipeline = make_pipeline(classifier.set_score_request(sample_weight=True))
        with pytest.raises(ValueError, match="subjects: expected 12 entries"):
            pipeline.fit(arrays.clips, arrays.labels, people=[1])
        pipeline.fit(arrays.clips, arrays.labels, people=arrays.subjects)
        assert pipeline.score(UNSEEN, ["down"] * 3, sample_weight=[1, 2, 1]) == 0.5


def test_last_assigned_key_wins():
    features = sm.SpikeFeatures(RECIPE, **KEYS, layer__filters=4)
    assert features.filters == 8
    assert count_filters(clone(features).fit(UNSEEN)) == {4}
    assert count_filters(clone(features.set_params(filters=16)).fit(UNSEEN)) == {16}
    features.layer__filters = 6
    features.kernel = 3
    assert clone(features).get_params()["kernel"] == 3
    assert features.fit(UNSEEN).layers_["spatial"][0].weights.shape == (6, 1, 3, 3, 2)


def test_grid_search_overrides_alias(arrays):
    classifier = sm.ActionClassifier(RECIPE, **KEYS, layer__filters=4)
    search = GridSearchCV(classifier, {"filters": [16]}, cv=2).fit(arrays.clips, arrays.labels)
    assert count_filters(search.best_estimator_) == {16}


def test_feature_names_and_pandas_output(trained, manifest, tmp_path):
    trained.save(tmp_path / "model")
    run_cli("features", tmp_path / "model", manifest, "-o", tmp_path / "features.csv")
    header = (tmp_path / "features.csv").read_text().partition("\n")[0].split(",")
    features = sm.SpikeFeatures.load(tmp_path / "model")
    expected = features.transform(UNSEEN)
    table = features.set_output(transform="pandas").transform(UNSEEN)
    assert table.columns.tolist() == features.get_feature_names_out().tolist() == header[3:]
    assert_array_equal(table, expected)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("backend", ["multiprocessing", "loky", "threading"])
def test_predict_on_joblib_backend(trained, backend):
    expected = trained.predict_proba(UNSEEN)
    with joblib.parallel_config(backend=backend, n_jobs=2):
        assert_array_equal(trained.predict_proba(UNSEEN), expected)


def test_notebook_representation(trained):
    assert "filters=8" in repr(trained)
    assert "filters" in trained._repr_html_()
