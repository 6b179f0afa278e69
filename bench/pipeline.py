"""How long do complete commands take, through the command line and through Python?"""

import time
import warnings
from pathlib import Path
from typing import Any

from harness import Bench, main, print_row, read_manifest, run_ffmpeg

import spikemotion

# Width, height and the number of figures to train on.
SIZES = [(48, 64, 9), (320, 240, 4), (1920, 1080, 2)]


def train_default_model(bench: Bench) -> Path:
    model = bench.scratch / "default.safetensors"
    if not model.exists():
        bench.run("train", bench.write_figures(), "-o", model)
    return model


def time_recipe(bench: Bench, manifest: Path, recipe: str, **keys: Any) -> list[str]:
    """Cells for training, and for labelling the same clips: command line, Python."""
    rows = read_manifest(manifest)
    paths, labels = [row["path"] for row in rows], [row["label"] for row in rows]
    model = bench.scratch / "model.safetensors"
    changes = [f"--set={key}={value}" for key, value in keys.items()]
    training = bench.run("train", manifest, "--recipe", recipe, *changes, "-o", model).seconds
    labelling = bench.run("predict", model, *paths).seconds
    start = time.perf_counter()
    classifier = spikemotion.ActionClassifier(recipe, **keys).fit(paths, labels)
    fitted = time.perf_counter()
    classifier.predict(paths)
    done = time.perf_counter()
    return [f"{training:.2f}, {fitted - start:.2f}", f"{labelling:.2f}, {done - fitted:.2f}"]


def time_at_each_size(bench: Bench, recipe: str, **keys: Any) -> list[str]:
    manifests = [
        bench.write_figures(
            actions="walk,wave",
            width=width,
            height=height,
            subjects=subjects,
            test_subjects=0,
            takes=1,
            joints=recipe == "joints",
        )
        for width, height, subjects in SIZES
    ]
    return ["; ".join(time_recipe(bench, manifest, recipe, **keys)) for manifest in manifests]


def time_recipes(bench: Bench) -> None:
    """Seconds of each recipe at each size, to train; to label. Each as: command line, Python."""
    for name in spikemotion.recipe_names():
        if name != "responses":  # It reads no file.
            print_row(name, *time_at_each_size(bench, name))


def time_layers(bench: Bench) -> None:
    """The same for the recipe spatial with other layers, and with each other read-out."""
    cases: list[dict[str, Any]] = [
        *({"filters": filters, "kernel": kernel} for filters in (16, 256) for kernel in (3, 9)),
        {"filters": 16, "layers": 2, "streams.spatial.layers.2.spike_pool": 2},
        *({"classifier": name} for name in ("nearest", "least-squares", "spiking")),
    ]
    for keys in cases:
        name = " ".join(f"{key}={value}" for key, value in keys.items())
        print_row(name, *time_at_each_size(bench, "spatial", **keys))


def time_threads(bench: Bench) -> None:
    """Seconds of evaluate on one thread and on two."""
    manifest = bench.write_figures(test_subjects=0, subjects=6, takes=1)
    for recipe in ["two-stream-frame-subtraction", "default"]:
        one, two = (
            bench.run("evaluate", manifest, "--recipe", recipe, "--threads", count).seconds
            for count in (1, 2)
        )
        print_row(recipe, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}x")


def time_decoding(bench: Bench) -> None:
    """Seconds of predict on ten seconds of H.264, of its timeline, and of decoding alone."""
    for width, height in [(320, 240), (1920, 1080), (3840, 2160)]:
        video = bench.scratch / "video.mp4"
        looped = ["-stream_loop", 4, "-i", bench.write_walk(width, height)]
        run_ffmpeg(*looped, "-preset", "veryfast", "-b:v", 4 * width * height, video)
        alone = min(run_ffmpeg("-i", video, "-f", "null", "-").seconds for _ in range(3))
        clip_seconds = min(
            bench.run("predict", train_default_model(bench), video).seconds for _ in range(3)
        )
        timeline = bench.run("predict", train_default_model(bench), video, "--timeline").seconds
        print_row(f"{width}x{height}", f"{clip_seconds:.2f}", f"{timeline:.2f}", f"{alone:.2f}")


def time_scaling(bench: Bench) -> None:
    """Seconds and megabytes of train on 900 and on 9,000 clips."""
    for takes in (2, 20):
        manifest = bench.write_figures(
            subjects=90, takes=takes, test_subjects=0, width=80, height=64, seconds=1.2
        )
        cost = bench.run("train", manifest, "-o", bench.scratch / "large.safetensors")
        print_row(450 * takes, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}")


def time_long_video(bench: Bench) -> None:
    """Seconds and megabytes of the timeline of six minutes and of an hour."""
    clip = read_manifest(bench.write_figures())[0]["path"]
    for minutes in (6, 60):
        video = bench.scratch / "long.mkv"
        run_ffmpeg("-stream_loop", 30 * minutes - 1, "-i", clip, "-c", "copy", video)
        cost = bench.run("predict", train_default_model(bench), video, "--timeline")
        print_row(minutes, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}")


if __name__ == "__main__":
    # Models of a few clips are not clearly above chance, which is no matter here.
    warnings.simplefilter("ignore", spikemotion.SpikemotionWarning)
    main(
        __doc__,
        [time_recipes, time_layers, time_threads, time_decoding],
        [time_scaling, time_long_video],
    )
