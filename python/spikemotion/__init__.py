"""Recognises actions in video, events and pose tracks with spiking neural networks."""

from typing import TYPE_CHECKING, Any

from . import _core
from ._core import InputError
from ._data import Dataset, Excerpt, read_dataset
from ._experiments import Evaluation, Sweep, evaluate, sweep
from ._layer import RampLayer, SpikingLayer, TrainingHistory, use_device
from ._nir import to_nir
from ._readers import read_events, read_pose, read_video
from ._recipes import recipe_names, recipe_text
from ._recordings import Clip, Events, Pose, Responses, SpikeTimes
from ._report import Report
from ._runner import SpikemotionWarning
from ._streams import Cells, Stream
from ._timeline import (
    BoutSummary,
    LiveStream,
    Segment,
    TimelineEvaluation,
    evaluate_timeline,
    summarize_bouts,
)
from ._vision import (
    Segmentation,
    Track,
    direction_cells,
    front_end,
    latency_code,
    on_off,
    segment,
    spike_points,
    track,
)

if TYPE_CHECKING:
    from ._estimators import ActionClassifier, Predictions, SpikeFeatures
else:

    def __getattr__(name: str) -> Any:
        # Importing scikit-learn takes longer than a small evaluation, so it waits for first use.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import _estimators

        return getattr(_estimators, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


__version__: str = _core.version

__all__ = [
    "ActionClassifier",
    "BoutSummary",
    "Cells",
    "Clip",
    "Dataset",
    "Evaluation",
    "Events",
    "Excerpt",
    "InputError",
    "LiveStream",
    "Pose",
    "Predictions",
    "RampLayer",
    "Report",
    "Responses",
    "Segment",
    "Segmentation",
    "SpikeFeatures",
    "SpikeTimes",
    "SpikemotionWarning",
    "SpikingLayer",
    "Stream",
    "Sweep",
    "TimelineEvaluation",
    "Track",
    "TrainingHistory",
    "direction_cells",
    "evaluate",
    "evaluate_timeline",
    "front_end",
    "latency_code",
    "on_off",
    "read_dataset",
    "read_events",
    "read_pose",
    "read_video",
    "recipe_names",
    "recipe_text",
    "segment",
    "spike_points",
    "summarize_bouts",
    "sweep",
    "to_nir",
    "track",
    "use_device",
]
