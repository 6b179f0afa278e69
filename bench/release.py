"""How much CPU time does evaluate take with the default recipe, beside the last release?

`make bench` builds that release. --data holds jhmdb, ucf101-3 and ixmas-6.
"""

import json
from pathlib import Path

from harness import Bench, main, measure_command, print_row

RELEASE = Path(__file__).parents[1] / "build-release" / "build" / "spikemotion"


def compare_programs(bench: Bench, name: str, *arguments: object) -> None:
    costs = [
        measure_command(program, "evaluate", "--json", *arguments)
        for program in (RELEASE, bench.program)
    ]
    cells = []
    for cost in costs:
        accuracy = json.loads(cost.output)["accuracy"]
        cells.append(f"{cost.cpu_seconds:.1f} s, {cost.megabytes:.0f} MB, {accuracy:.1%}")
    print_row(name, *cells, f"{costs[0].cpu_seconds / costs[1].cpu_seconds:.2f}x")


def compare_on_figures(bench: Bench) -> None:
    """Generated figures: the release; this build; the speed-up."""
    for width, height in [(160, 120), (640, 480)]:
        compare_programs(
            bench, f"{width}x{height}", bench.write_figures(width=width, height=height)
        )


def compare_on_datasets(bench: Bench) -> None:
    """Real datasets: the release; this build; the speed-up."""
    for name in ["jhmdb/split1.csv", "ucf101-3", "ixmas-6"]:
        for recipe in ["default", "fully-spiking"]:
            compare_programs(bench, f"{name}, {recipe}", bench.data / name, "--recipe", recipe)


if __name__ == "__main__":
    main(__doc__, [compare_on_figures], [compare_on_datasets])
