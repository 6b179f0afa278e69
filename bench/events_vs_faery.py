"""Compares the CPU time of event decoding with that of the faery package, on one core."""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path

import faery

FILE_NAMES = {"evt2": "evt2.raw", "evt3": "evt3.raw", "aedat4": "lz4.aedat4"}


def measure_faery(path: Path, as_array: bool, seconds: float) -> float:
    """Returns events per CPU second."""
    event_count = 0
    start = time.process_time()
    while (elapsed := time.process_time() - start) < seconds:
        stream = faery.events_stream_from_file(path)
        event_count += len(stream.to_array()) if as_array else sum(map(len, stream))
    return event_count / elapsed


def measure_spikemotion(program: Path, data: Path, case: str, seconds: float) -> float:
    """Returns events per CPU second."""
    output = subprocess.check_output(
        [
            program,
            f"--benchmark_filter={case}",
            f"--benchmark_min_time={seconds}",
            "--benchmark_format=json",
        ],
        env={**os.environ, "SPIKEMOTION_DATA": str(data)},
    )
    return float(json.loads(output)["benchmarks"][0]["items_per_second"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the built bench_events")
    parser.add_argument("data", type=Path, help="the directory that contains event-formats/")
    parser.add_argument("--seconds", type=float, default=0.3, help="CPU time of one measurement")
    parser.add_argument("--repeats", type=int, default=3, help="the best of these is reported")
    arguments = parser.parse_args()
    print("| file | output | spikemotion, M events/s | faery, M events/s | ratio |")
    print("| --- | --- | --- | --- | --- |")
    for case, name in FILE_NAMES.items():
        path = arguments.data / "event-formats" / name
        for as_array in (False, True):
            pattern = f"{case}/array:{as_array:d}"
            rates = [
                (
                    measure_spikemotion(
                        arguments.program, arguments.data, pattern, arguments.seconds
                    ),
                    measure_faery(path, as_array, arguments.seconds),
                )
                for _ in range(arguments.repeats)
            ]
            ours, theirs = (max(column) / 1e6 for column in zip(*rates, strict=True))
            output = "one array" if as_array else "chunks"
            print(f"| {name} | {output} | {ours:.0f} | {theirs:.0f} | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()
