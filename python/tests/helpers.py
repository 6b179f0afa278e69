"""Small clips and a recipe that suits them."""

import subprocess

import numpy as np

RECIPE = "two-stream-frame-subtraction"
KEYS = {
    "step": 1,
    "frames": 0,
    "scale": 1,
    "cutoff": 2,
    "pool": [2, 4, 4],
    "filters": 8,
    "epochs": 20,
}
# For any recipe with spiking layers.
FAST_KEYS = {"filters": 8, "epochs": 4, "patches": 200}
OPTIONS = ["--recipe", RECIPE, *(f"--set={key}={value}" for key, value in KEYS.items())]
DIRECTIONS = {"diagonal": (1, 1), "down": (0, 1), "right": (1, 0)}


def make_moving_square(label, seed, frames=12):
    """A bright square that crosses a noisy frame."""
    random = np.random.default_rng(seed)
    clip = random.integers(60, 63, (frames, 48, 48), dtype=np.uint8)
    dx, dy = DIRECTIONS[label]
    left, top = 20 - frames * np.array([dx, dy]) + random.integers(0, 3, 2)
    for t, frame in enumerate(clip):
        frame[top + 2 * dy * t :, left + 2 * dx * t :][:8, :8] = 220
    return clip


UNSEEN = [make_moving_square(label, 100) for label in DIRECTIONS]


def write_video(path, frames, rate=25):
    """Without loss, so that the file has the same pixels as the array."""
    path.parent.mkdir(parents=True, exist_ok=True)
    raw = f"-f rawvideo -pix_fmt gray -s {frames.shape[2]}x{frames.shape[1]} -r {rate} -i -"
    command = ["ffmpeg", "-v", "error", *raw.split(), "-c:v", "ffv1", str(path)]
    subprocess.run(command, input=frames.tobytes(), check=True)


def run_cli(*arguments):
    """Runs the command line."""
    command = ["spikemotion", *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def make_events(frames, rate=25):
    """An event wherever a pixel changes strongly, with the field order and types of Tonic."""
    change = np.diff(frames.astype(int), axis=0)
    t, y, x = np.nonzero(abs(change) > 50)
    events = np.zeros(len(t), [("x", np.int16), ("y", np.int16), ("p", bool), ("t", np.int64)])
    events["x"], events["y"], events["p"] = x, y, change[t, y, x] > 0
    events["t"] = np.sort((t + np.random.default_rng(0).random(len(t))) * 1e6 / rate)
    return events


def make_pose(label, seed, frames=40):
    """Twelve points, of which the last four swing along the label's direction."""
    random = np.random.default_rng(seed)
    skeleton = np.stack([np.arange(12) % 2 * 20 + 100, np.arange(12) // 2 * 20 + 100], axis=1)
    points = skeleton + random.normal(0, 0.3, (frames, 12, 2))
    swing = 15 * np.sin(np.arange(frames) / 2 + random.random())
    points[:, 8:] += swing[:, None, None] * np.array(DIRECTIONS[label])
    return points.round(2)
