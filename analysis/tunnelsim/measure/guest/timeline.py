"""The run's clock, and the steps that wait for it or for each other. Each step is a thread."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import get_args

from tunnelsim.measure.guest.experiment import Milestone


class Timeline:
    """The run is over once the steps that it awaits have ended, or any step has raised an error."""

    def __init__(self) -> None:
        self._origin = time.monotonic()
        self._waiting: dict[Milestone, list[Callable[[], None]]] = {name: [] for name in get_args(Milestone)}
        self._awaited = 0
        self._changed = threading.Condition()
        self._error: BaseException | None = None

    def now(self) -> float:
        """Seconds since the start of the run."""
        return time.monotonic() - self._origin

    def sleep_until(self, moment: float) -> None:
        """Returns at once if that has passed."""
        time.sleep(max(0, moment - self.now()))

    def at(self, milestone: Milestone, action: Callable[[], None]) -> None:
        """Actions are called in the order in which they were given, and must not wait."""
        self._waiting[milestone].append(action)

    def reach(self, milestone: Milestone) -> None:
        """Calls what has been waiting for it."""
        if milestone == "start":
            self._origin = time.monotonic()
        for action in self._waiting.pop(milestone):
            action()

    def start(self, step: Callable[[], None], *, is_awaited: bool = False) -> None:
        """Runs the step beside the others."""

        def run() -> None:
            try:
                step()
            except BaseException as error:
                self._error = self._error or error
            with self._changed:
                self._awaited -= is_awaited
                self._changed.notify()

        with self._changed:
            self._awaited += is_awaited
        threading.Thread(target=run, daemon=True).start()

    def finish(self, limit_s: float | None) -> None:
        """Waits for the end of the run, and raises what a step has raised."""
        with self._changed:
            left = None if limit_s is None else limit_s - self.now()
            self._changed.wait_for(lambda: self._error or not self._awaited, left)
        if self._error:
            raise self._error
