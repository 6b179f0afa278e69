"""The scikit-learn estimators."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from . import _core as core
from ._base import Clips, RecipeEstimator
from ._checks import FilePath, Floats, as_crop, as_path, as_rate
from ._data import Dataset, Source, as_labelled_dataset, to_engine_dataset
from ._report import Report
from ._runner import run_task
from ._timeline import LiveStream, Segment, TimelineEvaluation, convert_segments


class Predictions(NamedTuple):
    """One entry for each recording."""

    #: The best class, also where the recording is unknown.
    labels: NDArray[Any]
    #: (recording, class), in the order of `classes_`.
    probabilities: NDArray[np.float64]
    #: Higher when less like the training data.
    novelty: NDArray[np.float64]
    #: Whether the recording is of no trained class, or too short or faint to judge.
    unknown: NDArray[np.bool_]


class ActionClassifier(ClassifierMixin, RecipeEstimator):
    """Labels recordings, as `spikemotion train` and `spikemotion predict` do.

    A recording is a path, an Excerpt, or video, events, pose or responses in memory.
    """

    # With metadata routing, `fit` receives `groups` by default.
    __metadata_request__fit = {"groups": True}

    #: Sorted, and of the labels' own type.
    classes_: NDArray[Any]
    _model: core.Model

    def fit(
        self,
        X: Clips | FilePath,
        y: Iterable[Any] | None = None,
        groups: Iterable[Any] | None = None,
    ) -> Self:
        """Trains on recordings and labels, or on the training split of a Dataset or its path.

        `groups` are the subjects, which the validation inside training keeps together.
        """
        data = self._read_training_data(X, labels=y, subjects=groups)
        if data.labels is None:
            raise ValueError("fit needs y, a label for each clip, got None")
        if len(types := {type(label).__name__ for label in data.labels}) > 1:
            raise TypeError(f"y: expected labels of one type, got {sorted(types)}")
        self._model = self._train(core.train, data)
        trained = set(self._model.get_classes())
        self.classes_ = np.array(sorted({label for label in data.labels if str(label) in trained}))
        return self

    def predict(self, X: Clips) -> NDArray[Any]:
        """Returns the best class of each recording, also of an unknown one."""
        return self.predict_details(X).labels

    def predict_proba(self, X: Clips) -> NDArray[np.float64]:
        """Returns (recording, class) probabilities, in the order of `classes_`."""
        return self.predict_details(X).probabilities

    def predict_details(self, X: Clips) -> Predictions:
        """Returns the labels, probabilities, novelty and unknown flags, in one pass."""
        rows = list(chain.from_iterable(self._run_on_clips(self._get_model(), "predict", X)))
        labels, scores, novelty, unknown = zip(*rows, strict=True) if rows else [()] * 4
        # The engine sorts classes as text, where 10 comes before 2.
        indices = {str(label): index for index, label in enumerate(self.classes_.tolist())}
        columns = np.array([indices[text] for text in self._model.get_classes()])
        return Predictions(
            self.classes_[columns[list(labels)]],
            np.reshape(scores, (len(rows), len(columns)))[:, np.argsort(columns)],
            np.array(novelty, float),
            np.array(unknown, bool),
        )

    def timeline(self, path: Source) -> list[Segment]:
        """Labels a recording of any length as segments, which together cover it."""
        segments = self._run_on_clips(self._get_model(), "label_timeline", [path])[0]
        return convert_segments(segments, self.classes_)

    def evaluate_timeline(self, data: Dataset | FilePath) -> TimelineEvaluation:
        """Scores the timelines of the test split, or of all recordings, against the annotations."""
        dataset = to_engine_dataset(as_labelled_dataset(data), self._get_input_options())
        with self._make_runner() as runner:
            return TimelineEvaluation(runner.run(self._get_model().evaluate_timeline(dataset)))

    def open_stream(self, rate: float) -> LiveStream:
        """Labels video frames that are pushed one at a time, at `rate` frames a second."""
        stream = core.LiveStream(self._get_model(), as_rate("rate", rate), as_crop(self.crop))
        return LiveStream(stream, self.classes_, self.threads)

    def inspect(self, clip: Source | None = None) -> Report:
        """Reports what the layers have learnt and, given a recording, each stage on it."""
        clips = [] if clip is None else [clip]
        return Report(*self._run_on_clips(self._get_model(), "inspect", clips)[0])

    def save(self, path: FilePath) -> None:
        """Writes the command line's model file."""
        run_task(self._get_model().save(as_path("path", path)))

    @classmethod
    def load(cls, path: FilePath, **params: Any) -> Self:
        """Reads a model file, and sets `params` such as `input_rate`. `classes_` are strings."""
        model = run_task(core.load_model(as_path("path", path)))
        classifier = cls(model.get_recipe(), seed=model.get_seed()).set_params(**params)
        classifier._model = model
        classifier.classes_ = np.array(model.get_classes())
        return classifier

    def _get_model(self) -> core.Model:
        check_is_fitted(self, "classes_")
        return self._model

    def _get_network(self) -> core.Network:
        return self._get_model().get_network()


class SpikeFeatures(TransformerMixin, RecipeEstimator):
    """Turns recordings into the features of a recipe's streams, which learn without labels."""

    network_: core.Network

    def fit(self, X: Clips | FilePath, y: object = None) -> Self:
        """Trains on recordings, or on the training split of a Dataset or its path."""
        self.network_, _ = self._train(core.train_network, self._read_training_data(X))
        return self

    def transform(self, X: Clips) -> Floats:
        """Returns (recording, feature), as `spikemotion features` writes it."""
        return np.concatenate(self._run_on_clips(self._get_network(), "transform", X))

    def fit_transform(self, X: Clips | FilePath, y: object = None) -> Floats:
        data = self._read_training_data(X)
        self.network_, features = self._train(core.train_network, data)
        return features if len(features) == len(data) else self.transform(data)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Returns "STREAM.INDEX" for each feature, as in the CSV of `spikemotion features`."""
        network = self._get_network()
        names = [
            f"{name}.{feature_index}"
            for stream_index, name in enumerate(self.streams_)
            for feature_index in range(network.get_stream(stream_index).count_features())
        ]
        return np.array(names, object)

    @classmethod
    def load(cls, path: FilePath, **params: Any) -> Self:
        """Reads the streams of a model file, and sets `params` such as `input_rate`."""
        classifier = ActionClassifier.load(path, **params)
        features = cls(**classifier.get_params())
        features.network_ = classifier._get_network()
        return features

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _get_network(self) -> core.Network:
        check_is_fitted(self, "network_")
        return self.network_
