"""How accurate is the default recipe, why, and on what kinds of video?

--data holds the datasets of docs/reference/default-recipe.md.
"""

import json
from pathlib import Path
from typing import Any

from harness import Bench, Row, main, measure_command, print_row, read_manifest, run_ffmpeg

DATASETS = [
    *(f"jhmdb/split{n}.csv" for n in (1, 2, 3)),
    "avletters",
    "weizmann",
    "ixmas-6",
    "ucf101-3",
]
TEST_SUBJECTS = ["lyova", "moshe", "shahar"]
ABLATIONS = {
    "spike counts in place of traces": ["pooling=spikes"],
    "no gate": ["gate=none"],
    "no whitening": ["whitening=0"],
    "no conditioning": ["condition=false"],
    "one pooling cell": ["pool=[1,1,1]"],
    "no mirroring": ["mirror=never"],
}


def format_percent(result: Any) -> str:
    spread = f" ± {100 * result['accuracy_std']:.1f}" if len(result["accuracy_runs"]) > 1 else ""
    return f"{100 * result['accuracy']:.1f}{spread}"


def measure_accuracy(bench: Bench) -> None:
    """Accuracy over three seeds, the controls, and spikes per clip and per neuron."""
    for name in DATASETS:
        for recipe, controls in [("default", ["--controls"]), ("fully-spiking", [])]:
            result = bench.evaluate(bench.data / name, "--recipe", recipe, "--runs", 3, *controls)
            streams = result["streams"].values()
            spikes = sum(stream["spikes_per_clip"] for stream in streams)
            busiest = max(stream["spikes_per_neuron"] for stream in streams)
            others = [f"{k} {format_percent(v)}" for k, v in result.get("controls", {}).items()]
            print_row(
                name, recipe, format_percent(result), f"{spikes:.0f}", f"{busiest:.2%}", *others
            )


def measure_ablations(bench: Bench) -> None:
    """JHMDB split 1 with one stage removed: all streams, and the mean of the single streams."""
    for name, changes in {"all stages": [], **ABLATIONS}.items():
        result = bench.evaluate(bench.data / DATASETS[0], *(f"--set={c}" for c in changes))
        singles = [stream["accuracy"] for stream in result["streams"].values()]
        print_row(name, format_percent(result), f"{100 * sum(singles) / len(singles):.1f}")


def measure_generated(bench: Bench) -> None:
    """Generated figures, tested on three unseen ones."""
    plain = read_manifest(bench.write_figures())
    first_five = [f"figure0{n}" for n in range(1, 6)]
    cases = {
        "plain": bench.write_figures(),
        "an actor 15% of the frame's height": bench.write_figures(
            width=320, height=240, figure_height=0.15
        ),
        "swipe left or right": bench.write_figures(actions="swipe-left,swipe-right,wave"),
        "sit down or stand up": bench.write_figures(actions="sit-down,stand-up,jump"),
        "a moving camera": bench.write_figures(camera_speed=0.15),
        "portrait, 60 frames a second": bench.write_figures(width=180, height=320, rate=60),
        "five clips a class": bench.write_manifest(
            row
            for row in read_manifest(bench.write_figures(takes=1))
            if row["split"] == "test" or row["subject"] in first_five
        ),
        "12 walks against 2 of each other class": bench.write_manifest(
            row
            for row in plain
            if row["split"] == "test" or row["label"] == "walk" or row["subject"] == "figure01"
        ),
    }
    for name, manifest in cases.items():
        result = bench.evaluate(manifest)
        print_row(name, format_percent(result), f"mirroring {result['choices']['mirroring']}")


def alter_clip(bench: Bench, row: Row, filters: str, **fields: str) -> Row:
    path = bench.scratch / f"{len(list(bench.scratch.iterdir()))}.mkv"
    run_ffmpeg(
        "-i",
        row["path"],
        "-vf",
        filters,
        "-c:v",
        "libx264",
        "-preset",
        "ultrafast",
        "-crf",
        12,
        path,
    )
    return {**row, "path": str(path), **fields}


def split_weizmann(bench: Bench) -> tuple[list[Row], list[Row]]:
    rows = read_manifest(bench.data / "weizmann" / "manifest.csv")
    train = [{**row, "split": "train"} for row in rows if row["subject"] not in TEST_SUBJECTS]
    return train, [{**row, "split": "test"} for row in rows if row["subject"] in TEST_SUBJECTS]


def train_model(bench: Bench, rows: list[Row]) -> Path:
    model = bench.scratch / "model.safetensors"
    bench.run("train", bench.write_manifest(rows), "-o", model)
    return model


def measure_altered_clips(bench: Bench) -> None:
    """Weizmann, trained on six people and tested on altered clips of the other three."""
    train, test = split_weizmann(bench)
    model = train_model(bench, train)
    border = "pad=2*iw:2*ih:iw/2:ih/2:gray"
    for name, filters in {
        "unaltered": "null",
        "mirrored": "hflip",
        "four times the size": "scale=720:576",
        "15 frames a second": "fps=15",
        "60 frames a second": "fps=60",
        "half the contrast": "eq=contrast=0.5",
        "padded to twice the size": border,
    }.items():
        paths = [alter_clip(bench, row, filters)["path"] for row in test]
        lines = bench.run("predict", model, *paths, "--json").output.splitlines()
        correct = [json.loads(a)["label"] == b["label"] for a, b in zip(lines, test, strict=True)]
        print_row(name, f"{100 * sum(correct) / len(correct):.1f}")

    def add_altered_class(label: str, filters: str) -> list[Row]:
        rows = [row for row in train + test if row["label"] == label]
        return train + test + [alter_clip(bench, row, filters, label="other") for row in rows]

    for name, rows in {
        "trained and tested padded": [alter_clip(bench, row, border) for row in train + test],
        "one-handed waves mirrored, as a class": add_altered_class("wave1", "hflip"),
        "walks reversed, as a class": add_altered_class("walk", "reverse"),
    }.items():
        result = bench.evaluate(bench.write_manifest(rows))
        print_row(name, format_percent(result), f"mirroring {result['choices']['mirroring']}")


def measure_timeline(bench: Bench) -> None:
    """Frames labelled correctly in each unseen person's Weizmann clips, joined."""
    rows = read_manifest(bench.data / "weizmann" / "manifest.csv")
    count = ["ffprobe", "-v", "error", "-count_frames", "-show_entries", "stream=nb_read_frames"]
    for subject in sorted({row["subject"] for row in rows}):
        own = [row for row in rows if row["subject"] == subject]
        truth = [
            row["label"]
            for row in own
            for _ in range(int(measure_command(*count, "-of", "csv=p=0", row["path"]).output))
        ]
        joined = bench.scratch / "joined.mkv"
        inputs = [argument for row in own for argument in ("-i", row["path"])]
        graph = f"concat=n={len(own)},setpts=N/25/TB"
        run_ffmpeg(*inputs, "-filter_complex", graph, "-r", 25, "-c:v", "ffv1", joined)
        model = train_model(bench, [row for row in rows if row not in own])
        correct = 0
        for line in bench.run("predict", model, joined, "--timeline", "--json").output.splitlines():
            segment = json.loads(line)
            frames = truth[round(25 * segment["start"]) : round(25 * segment["end"])]
            correct += frames.count(segment["label"])
        print_row(subject, f"{100 * correct / len(truth):.1f}")


if __name__ == "__main__":
    main(
        __doc__,
        [
            measure_accuracy,
            measure_ablations,
            measure_generated,
            measure_altered_clips,
            measure_timeline,
        ],
        [],
    )
