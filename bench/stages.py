"""How long does each stage take by itself, through Python, on small and large frames?"""

import timeit
from collections.abc import Callable
from functools import partial

from harness import Bench, main, print_row

import spikemotion as sm

SIZES = [(48, 64), (320, 240), (1920, 1080)]
FRONT_ENDS = [
    "early-fusion",
    "frame-subtraction",
    "optical-flow",
    "motion-grid",
    "change",
    "local-flow",
    "coincidences",
]


def list_calls(path: str) -> dict[str, Callable[[], object]]:
    clip = sm.read_video(path)
    responses = sm.on_off(clip)
    times = sm.latency_code(responses)
    layer = sm.SpikingLayer(filters=16)
    patches = layer.draw_patches([times], 9000)
    layer.train(patches, epochs=100)
    layer.round_weights()
    return {
        "read_video": partial(sm.read_video, path),
        "segment": partial(sm.segment, clip),
        "track": partial(sm.track, clip, view_size=48),
        **{f"front_end {kind}": partial(sm.front_end, clip, kind) for kind in FRONT_ENDS},
        "on_off": partial(sm.on_off, clip),
        "latency_code": partial(sm.latency_code, responses),
        "draw_patches, 9,000": partial(layer.draw_patches, [times], 9000),
        "train on those": lambda: sm.SpikingLayer(filters=16).train(patches, epochs=100),
        "pool, 16 filters": partial(layer.pool, times, (2, 20, 20)),
        "fire, 16 filters": partial(layer.fire, times),
        "spike_points": partial(sm.spike_points, clip),
    }


def time_stages(bench: Bench) -> None:
    """Milliseconds for five frames of 48x64, of 320x240 and of 1920x1080."""
    table: dict[str, list[str]] = {}
    for width, height in SIZES:
        for name, call in list_calls(bench.write_walk(width, height, rate=5, seconds=1)).items():
            seconds = min(timeit.repeat(call, number=1, repeat=3))
            table.setdefault(name, []).append(f"{1e3 * seconds:.1f}")
    for name, cells in table.items():
        print_row(name, *cells)
    print_row("start-up", f"{1e3 * min(bench.run('--version').seconds for _ in range(5)):.0f}")


if __name__ == "__main__":
    main(__doc__, [time_stages], [])
