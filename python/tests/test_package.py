"""Threads, signals, exits, imports and stubs."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from nanobind.stubgen import StubGen

import spikemotion as sm
from helpers import KEYS, RECIPE
from spikemotion import _core


def start_python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish_process(process):
    """Returns the exit status and the output."""
    with process:
        try:
            output, _ = process.communicate(timeout=120)
        finally:
            process.kill()
    return process.returncode, output


def test_gil_is_released(manifest, tmp_path):
    # The engine can finish only if a Python thread writes to the pipe that it reads.
    os.mkfifo(pipe := tmp_path / "pipe.avi")
    video = (manifest.parent / "down/0.avi").read_bytes()
    writer = threading.Timer(0.1, pipe.write_bytes, [video])
    writer.start()
    assert len(sm.read_video(pipe).frames) == 10
    writer.join()


def test_ctrl_c_then_fork(manifest):
    # Hours of work unless it is cancelled. The child exits normally, running its exit handlers.
    code = f"""
import os, signal, sys, spikemotion as sm
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    sm.evaluate(sys.argv[1], runs=1000, progress=True)
except KeyboardInterrupt:
    child = os.fork()
    if child:
        print("status", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    print(sm.evaluate(sys.argv[1], {RECIPE!r}, **{KEYS}).data["folds"])
"""
    process = start_python(code, manifest)
    shown = ""
    while "/4000" not in shown and (character := process.stderr.read(1)):
        shown += character
    process.send_signal(signal.SIGINT)
    assert finish_process(process) == (0, "4\nstatus 0\n4\n")


@pytest.mark.parametrize("is_blocked", [False, True])
def test_exit_with_daemon_thread(trained, manifest, tmp_path, is_blocked):
    trained.save(tmp_path / "model")
    os.mkfifo(pipe := tmp_path / "pipe.avi")
    code = """
import sys, threading, time, spikemotion as sm
classifier = sm.ActionClassifier.load(sys.argv[1])
def predict_forever():
    while True:
        classifier.predict([sys.argv[2]] * 50)
threading.Thread(target=predict_forever, daemon=True).start()
time.sleep(0.3)
print("done")
class SlowFinalizer:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)
finalizer = SlowFinalizer()
sys.exit(3)
"""
    video = pipe if is_blocked else manifest.parent / "down/0.avi"
    assert finish_process(start_python(code, tmp_path / "model", video)) == (3, "done\n")


def test_warning_location(arrays):
    with pytest.warns(sm.SpikemotionWarning, match="4 folds") as caught:
        sm.evaluate(arrays, RECIPE, protocol="k-fold", folds=5, **KEYS)
    assert caught[0].filename == __file__


def test_evaluate_imports_no_heavy_package(manifest):
    code = f"""
import sys, spikemotion as sm
sm.evaluate(sys.argv[1], {RECIPE!r}, fold=1, **{KEYS})
print(sorted({{"sklearn", "joblib", "dask", "tqdm", "scipy"}} & set(sys.modules)))
"""
    assert finish_process(start_python(code, manifest)) == (0, "[]\n")


def test_stub_is_current():
    generator = StubGen(_core)
    generator.put(_core)
    stub = Path(__file__).parents[1] / "spikemotion/_core.pyi"
    assert stub.read_text() == generator.get(), "run `make stubs`"
