"""Chooses recipe keys and a read-out with scikit-learn: python grid_search.py DATA"""

import sys

from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

import spikemotion as sm

data = sm.read_dataset(sys.argv[1])
features = sm.SpikeFeatures("two-stream-frame-subtraction", step=2, filters=16)
search = GridSearchCV(
    Pipeline([("spikes", features), ("svm", SVC(kernel="linear"))]),
    {"spikes__target_time": [0.55, 0.75], "svm__C": [1, 10]},
    cv=GroupKFold(3) if data.subjects else StratifiedKFold(3),
    error_score="raise",
)
search.fit(data.clips, data.labels, groups=data.subjects)
print(f"{search.best_params_} scored {search.best_score_:.0%} on validation")
