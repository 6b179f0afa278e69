"""How much faster is the spiking layer than Spyker's, on the same clip, weights and threads?

Both sides are timed from coded spikes, as the best of several runs, and Spyker on its fastest path.
Spyker cuts time into 15 bins and stops at its output spikes. Our layer keeps exact times, and also
decodes and pools; the "unpooled" column is our layer stopping at its output spikes.
One thread is timed by its CPU time, since on a busy machine a long run is interrupted more often.
The sides take turns over several rounds, so that transient load affects both.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import spyker
from numpy.typing import NDArray

TIME_BINS = 15
ROUNDS = 3
# Our runs are so short that as few as Spyker's would all fall in one burst of load.
OUR_RUN_MULTIPLIER = 10
# On larger frames Spyker's sparse path loses most of its output spikes.
SPARSE_LIMIT = 256


class Case(NamedTuple):
    frames: int
    width: int
    height: int
    kernel: int
    filters: int
    runs: int = 2
    # More than on and off are the pooled spikes of a first layer with that many filters.
    channels: int = 2


CASES = [
    Case(10, 90, 72, 5, 64, runs=4),
    Case(10, 90, 72, 5, 16),
    Case(10, 90, 72, 5, 256, runs=1),
    Case(10, 90, 72, 3, 64),
    Case(10, 90, 72, 9, 64),
    Case(4, 320, 240, 5, 64, runs=1),
    Case(10, 43, 34, 5, 64, channels=16),
]


def measure_min_seconds(runs: int, work: Callable[[], object]) -> float:
    clock = time.thread_time if spyker.max_threads() == 1 else time.perf_counter
    times = []
    for _ in range(runs):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def load_channels_first(path: Path, *shape: int) -> NDArray[np.float32]:
    array = np.fromfile(path, np.float32).reshape(*shape, -1)
    return np.ascontiguousarray(array.transpose(0, 3, 1, 2))


def time_spyker(case: Case, directory: Path) -> tuple[float, str, float]:
    """The seconds and name of Spyker's faster path, and the fraction of its neurons that fire."""
    responses = load_channels_first(directory / "responses", case.frames, case.height, case.width)
    weights = load_channels_first(directory / "weights", case.filters, case.kernel, case.kernel)
    # Spyker has one threshold for all filters, so each filter is scaled to a threshold of 1.
    weights /= np.fromfile(directory / "thresholds", np.float32).reshape(-1, 1, 1, 1)

    trains = spyker.code(responses, TIME_BINS)
    layer = spyker.Conv(case.channels, case.filters, case.kernel)
    spyker.copy_array(weights, layer.kernel)
    paths: dict[str, Callable[[], object]] = {
        "dense": lambda: spyker.fire(layer(trains), 1.0),
    }
    if case.frames > 1:
        paths["dense, by frame"] = lambda: [spyker.fire(layer(t[None]), 1.0) for t in trains]
    if max(case.width, case.height) <= SPARSE_LIMIT:
        events = spyker.sparse.code(responses, TIME_BINS)
        paths["sparse"] = lambda: spyker.sparse.conv(events, layer.kernel, 1.0)
    seconds = {name: measure_min_seconds(case.runs, work) for name, work in paths.items()}
    fastest = min(seconds, key=seconds.__getitem__)
    # Spike trains are cumulative: the last bin shows every neuron that fired.
    firing = float(spyker.fire(layer(trains[:1]), 1.0)[:, -1].mean())
    return seconds[fastest], fastest, firing


def compare(case: Case, program: Path, threads: int, avx2: bool) -> str:
    our_rounds, their_rounds = [], []
    with tempfile.TemporaryDirectory() as directory:
        shape = case.frames, case.width, case.height, case.channels
        job = *shape, case.kernel, case.filters, OUR_RUN_MULTIPLIER * case.runs, threads, int(avx2)
        command = [str(part) for part in (program, directory, *job)]
        for _ in range(ROUNDS):
            our_rounds.append(json.loads(subprocess.check_output(command)))
            their_rounds.append(time_spyker(case, Path(directory)))
    ours = {key: min(result[key] for result in our_rounds) for key in our_rounds[0]}
    theirs, path, firing = min(their_rounds)
    cells = [
        f"{case.frames} of {case.width}x{case.height}",
        str(case.channels),
        f"{case.kernel}x{case.kernel}",
        str(case.filters),
        f"{theirs * 1e3:.0f} ({path})",
        *(f"{ours[k] * 1e3:.2f} ({theirs / ours[k]:.0f}x)" for k in ("pooled", "unpooled")),
        f"{firing:.0%}, {ours['firing']:.0%}",
        ours["target"],
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the time_layer program")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--headline", action="store_true", help="only the first case")
    parser.add_argument("--avx2", action="store_true", help="keep both sides to AVX2")
    arguments = parser.parse_args()
    if arguments.avx2:
        # Spyker convolves with oneDNN, which reads this at its first call.
        os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
    spyker.set_max_threads(arguments.threads)
    print(f"Milliseconds (and speed-up), threads: {arguments.threads}\n")
    print(
        "| frames | channels | kernel | filters | Spyker | spikemotion | unpooled "
        "| firing: Spyker, ours | target |"
    )
    print("| --- " * 9 + "|")
    for case in CASES[:1] if arguments.headline else CASES:
        print(
            compare(case, arguments.program.resolve(), arguments.threads, arguments.avx2),
            flush=True,
        )


if __name__ == "__main__":
    main()
