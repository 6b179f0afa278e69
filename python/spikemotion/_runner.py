"""Runs the engine's tasks, with their progress bar and warnings."""

import os
import select
import sys
import warnings
from collections.abc import Callable
from typing import Any, Self

from . import _core as core
from ._checks import as_integer

_POLL_INTERVAL_MS = 50

os.register_at_fork(before=core.prepare_fork, after_in_child=core.reset_after_fork)


class SpikemotionWarning(UserWarning):
    """What the command line prints as a warning, such as a damaged file or dead filters."""


class TaskRunner:
    """Waits for tasks without the GIL, and issues each distinct warning once."""

    def __init__(self, threads: int = 0, progress: bool = False) -> None:
        self.threads = as_integer("threads", threads)
        self._shows_progress = progress
        self._bar: Any = None
        self._stage = ""
        self._warnings: set[str] = set()

    def run(self, task: core.Task, respond: Callable[[Any], Any] | None = None) -> Any:
        """Returns the task's result. `respond` answers its requests. An exception cancels it."""
        poller = select.poll()
        try:
            poller.register(task.start(self.threads), select.POLLIN)
            while True:
                poller.poll(_POLL_INTERVAL_MS)
                is_done, progress, messages, request = task.poll()
                self.show_progress(*progress)
                for message in messages:
                    self.warn(message)
                if is_done:
                    return task.take_result()
                if respond and request is not None:
                    task.respond(respond(request))
        finally:
            task.cancel()

    def show_progress(self, stage: str, done: int, total: int) -> None:
        if not self._shows_progress or total == 0:
            return
        if self._bar is None or stage != self._stage or done < self._bar.n:
            from tqdm.auto import tqdm

            self._close_bar()
            self._bar, self._stage = tqdm(desc=stage, total=total, leave=False), stage
        self._bar.update(done - self._bar.n)

    def warn(self, message: str) -> None:
        if message in self._warnings:
            return
        self._warnings.add(message)
        # Report the caller's line, however deep in the package this is.
        level = 1
        while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
            level += 1
        warnings.warn(message, SpikemotionWarning, stacklevel=level)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._close_bar()

    def _close_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


def run_task(task: core.Task) -> Any:
    return TaskRunner().run(task)
