"""Takes from the cache what a plan's runs have given before, and has an engine do the others."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from tunnelsim.common.errors import UserError
from tunnelsim.run.cache import RunCache
from tunnelsim.run.executor import Executor
from tunnelsim.run.flows import FlowRow, flow_rows
from tunnelsim.run.job import Ending, Job
from tunnelsim.run.metrics import compute_metrics
from tunnelsim.simulator.result_files import Scalars
from tunnelsim.study.plan import Plan, Run


@dataclass(frozen=True)
class Listener:
    """`on_progress` takes the number of runs that have ended, and the total."""

    on_progress: Callable[[int, int], None] = lambda done, total: None
    say: Callable[[str], None] = lambda text: None


@dataclass(frozen=True)
class Failure:
    """`command` repeats the run in a shell."""

    run: Run
    error: str
    log: Path | None
    command: str

    def __str__(self) -> str:
        log = f"\n  Log: {self.log}" if self.log else ""
        return f"{self.run}: {self.error}{log}\n  To repeat it: {self.command}"


class Engine(Protocol):
    """The simulator, or real Linux."""

    def job(self, run: Run, scratch: Path) -> Job:
        """It has the run's key."""

    def require_unchanged(self) -> None:
        """Raises UserError if the runs' keys no longer name what the engine would do."""

    def scalars(self, key: str, folder: Path) -> Scalars:
        """Of a job that has ended well."""


class Sweep:
    """What is known of each run, by its key. `reused` counts the runs that the cache had."""

    def __init__(self, plan: Plan, cache: RunCache, listener: Listener) -> None:
        self.plan, self.cache, self._listener = plan, cache, listener
        self._wanted = plan.study.metrics()
        self.errors: dict[str, str] = {}
        self._logs: dict[str, Path | None] = {}
        self.metrics: dict[str, dict[str, float]] = {}
        self.flows: dict[str, list[FlowRow]] = {}
        for run in {run.key: run for run in plan.runs}.values():
            if not run.unknown and (scalars := cache.scalars(run.key)) is not None:
                self._take(run.key, scalars)
        self.reused = sum(run.key in self.metrics for run in plan.runs)
        self.name_damage()

    def _take(self, key: str, scalars: Scalars) -> None:
        self.metrics[key], self.flows[key] = compute_metrics(scalars, self._wanted), flow_rows(scalars)

    def name_damage(self) -> None:
        """Tells of what the cache has found since the last call."""
        if damaged := self.cache.damaged:
            others = f", and so are {len(damaged) - 1} more files" * (len(damaged) > 1)
            self._listener.say(f"{damaged[0]} is damaged or missing{others}. What it held is made again.")
        damaged.clear()

    def run_missing(self, engine: Engine, executor: Executor) -> None:
        """Runs that share a key are done once."""
        missing: dict[str, list[Run]] = {}
        for run in self.plan.runs:
            if run.key not in self.metrics:
                missing.setdefault(run.key, []).append(run)
        done, total = self.reused, len(self.plan.runs)
        self._listener.on_progress(done, total)
        if not missing:
            return
        jobs = (engine.job(runs[0], self.cache.scratch) for runs in missing.values())
        with closing(executor.execute(jobs)) as outcomes:
            for outcome in outcomes:
                engine.require_unchanged()
                if outcome.ending is Ending.FATAL:
                    raise UserError(f"{outcome.error}\n{done} of {total} runs are kept for the next call.")
                if outcome.ending is Ending.DONE and outcome.folder:
                    scalars = engine.scalars(outcome.key, outcome.folder)
                    self.cache.keep(outcome.key, outcome.folder, scalars)
                    self._take(outcome.key, scalars)
                else:
                    self.errors[outcome.key] = outcome.error
                    self._logs[outcome.key] = self.cache.keep_log(outcome.key, outcome.folder)
                done += len(missing[outcome.key])
                self._listener.on_progress(done, total)

    def failures(self, command_of: Callable[[Run], str]) -> list[Failure]:
        """In the plan's order."""
        failed = (run for run in self.plan.runs if run.key in self.errors)
        return [Failure(run, self.errors[run.key], self._logs[run.key], command_of(run)) for run in failed]
