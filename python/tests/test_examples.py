"""Runs examples/ and the code in the docs."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from helpers import DIRECTIONS, make_moving_square, write_video

ROOT = Path(__file__).parents[2]


def run_command(*command, directory):
    arguments = list(map(str, command))
    return subprocess.run(
        arguments, cwd=directory, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def extract_code(page, language):
    """The page's blocks in that language. Those that install software are marked `console`."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


@pytest.fixture
def directory(manifest, annotations, tmp_path):
    """Has the files that the docs use."""
    shutil.copytree(manifest.parent, tmp_path / "clips")
    write_video(tmp_path / "new.mkv", make_moving_square("down", 100))
    write_video(
        tmp_path / "long.mkv", np.concatenate([make_moving_square(it, 100) for it in DIRECTIONS])
    )
    shutil.copytree(annotations.parent, tmp_path / "recordings")
    shutil.copytree(annotations.parent, tmp_path, dirs_exist_ok=True)
    (tmp_path / "new").mkdir()
    shutil.copy(tmp_path / "0.avi", tmp_path / "new" / "0.mp4")
    return tmp_path


@pytest.mark.parametrize("example", sorted(path.name for path in ROOT.glob("examples/*.py")))
def test_example(example, manifest, trained, directory):
    trained.save(directory / "model")
    arguments = ["model", "long.mkv"] if example == "live_labels.py" else [manifest]
    assert "%" in run_command(
        sys.executable, ROOT / "examples" / example, *arguments, directory=directory
    )


def test_tutorial(directory):
    assert re.search(
        r"new\.mkv\s+down",
        run_command("sh", "-ec", extract_code("guide/tutorial.md", "sh"), directory=directory),
    )
    assert "['down']" in run_command(
        sys.executable, "-c", extract_code("guide/tutorial.md", "python"), directory=directory
    )


def test_python_page(directory):
    run_command(
        sys.executable, "-c", extract_code("reference/python.md", "python"), directory=directory
    )
    assert (directory / "report.html").exists()
