"""What the benchmark scripts share: running the programs and measuring them."""

import argparse
import csv
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, str]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def measure_command(*command: object) -> Cost:
    """Runs a command. GNU time reports its memory, since a child of ours would inherit our peak."""
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "-f", "%U %S %M", *map(str, command)], capture_output=True, text=True, check=False
    )
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return Cost(seconds, user + system, kilobytes / 1024, done.stdout)


def run_ffmpeg(*arguments: object) -> Cost:
    return measure_command("ffmpeg", "-v", "error", "-nostdin", "-y", *arguments)


def read_manifest(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return [{**row, "path": str(path.parent / row["path"])} for row in csv.DictReader(file)]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


@dataclass
class Bench:
    program: Path
    scratch: Path
    data: Path

    def run(self, *arguments: object) -> Cost:
        return measure_command(self.program, *arguments)

    def evaluate(self, *arguments: object) -> Any:
        return json.loads(self.run("evaluate", "--json", *arguments).output)

    def write_figures(self, **options: object) -> Path:
        """The manifest of a set of generated figures; the options are those of make_figures."""
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        directory = self.scratch / ("figures" + "".join(flags))
        if not directory.exists():
            measure_command(self.program.parent / "make_figures", directory, *flags)
        return directory / "manifest.csv"

    def write_walk(self, width: int, height: int, **options: object) -> str:
        """The path of one clip of a walking figure."""
        manifest = self.write_figures(
            actions="walk",
            width=width,
            height=height,
            subjects=1,
            test_subjects=0,
            takes=1,
            **options,
        )
        return read_manifest(manifest)[0]["path"]

    def write_manifest(self, rows: Iterable[Row]) -> Path:
        listed = list(rows)
        path = Path(tempfile.mkdtemp(dir=self.scratch)) / "manifest.csv"
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(listed[0]))
            writer.writeheader()
            writer.writerows(listed)
        return path


def main(
    description: str,
    default_sections: list[Callable[[Bench], None]],
    slow_sections: list[Callable[[Bench], None]],
) -> None:
    sections = {section.__name__: section for section in default_sections + slow_sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("program", type=Path, help="build/spikemotion")
    parser.add_argument("--data", type=Path, default=Path(), help="the directory of real datasets")
    parser.add_argument(
        "--only", nargs="+", choices=sections, default=[s.__name__ for s in default_sections]
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.program.resolve(), Path(scratch), arguments.data.resolve())
        for name in arguments.only:
            print(f"\n{sections[name].__doc__}\n", flush=True)
            sections[name](bench)
