"""Runs what a study still lacks, and stores its tables."""

from __future__ import annotations

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tunnelsim.common.errors import UserError
from tunnelsim.results.earlier import Earlier, set_aside
from tunnelsim.results.store import FAILURES_FILE, OUTDATED, OUTDATED_FILE, Results, save_results
from tunnelsim.run.cache import open_cache
from tunnelsim.run.executor import Executor
from tunnelsim.run.job import Job
from tunnelsim.run.repeating import repeat_command
from tunnelsim.run.simulation import Simulation
from tunnelsim.run.sweep import Failure, Listener, Sweep
from tunnelsim.run.tabulation import tabulate
from tunnelsim.simulator.opp_run import SCALARS, config_command
from tunnelsim.simulator.result_files import Scalars, ScaveReader
from tunnelsim.study.plan import Plan, Run


@dataclass(frozen=True)
class Summary:
    """`results` is None if every run failed. Earlier results then stay, marked as outdated."""

    results: Results | None
    reused: int
    failures: list[Failure]
    earlier: Earlier | None


def run_study(
    plan: Plan,
    out: Path,
    executor: Executor,
    listener: Listener,
    timeout_s: float | None = None,
    *,
    prune: bool = False,
) -> Summary:
    """Earlier results of the study stay in place until the new ones are whole. `prune` then drops the cache's other
    runs, unless a run has failed."""
    folder = out.resolve() / plan.study.name
    plan.study.metrics()  # a mistake in them should not wait for the runs
    with open_cache(folder, listener.say) as cache:
        try:
            sweep = Sweep(plan, cache, listener)
            sweep.run_missing(_Simulator(plan, timeout_s), executor)
            failures = sweep.failures(lambda run: repeat_command("run", plan, run, out, timeout_s))
            results = tabulate(sweep) if sweep.metrics else None
            sweep.name_damage()
            earlier = _store(folder, results, sweep, failures)
            if prune and not failures:
                listener.say(
                    f"Dropped {cache.keep_only(sweep.metrics)} unused runs from the cache of {plan.study.name}"
                )
        except OSError as error:
            raise UserError(f"Cannot store results in {folder}: {error.strerror or error}.") from error
    return Summary(results, sweep.reused, failures, earlier)


class _Simulator:
    """The engine of `tunnelsim run`."""

    def __init__(self, plan: Plan, timeout_s: float | None) -> None:
        self._plan, self._timeout_s = plan, timeout_s
        self._commands = {config: config_command(plan.simulator, config) for config in plan.inis}
        self._reader = ScaveReader(plan.simulator)

    @cached_property
    def _required(self) -> dict[Path, int]:
        return {path: path.stat().st_size for path in (*self._plan.inputs.binaries, *self._plan.inputs.data_files())}

    def job(self, run: Run, scratch: Path) -> Job:
        command = [*self._commands[run.config], "-r", str(run.number)]
        ini = self._plan.inis[run.config]
        task = Simulation(command, self._plan.folder, (ini, run.config))
        return Job(run.key, task, scratch, self._required, self._timeout_s, ini.startup_options)

    def require_unchanged(self) -> None:
        self._plan.inputs.require_unchanged()

    def scalars(self, key: str, folder: Path) -> Scalars:
        return self._reader.read(folder / SCALARS).scalars


def _store(folder: Path, results: Results | None, sweep: Sweep, failures: list[Failure]) -> Earlier | None:
    """Writes all files first, so that a full disk leaves the earlier ones. Files that a user put there stay."""
    staging = sweep.cache.scratch / "results"
    staging.mkdir()
    earlier = None
    if failures:
        text = "".join(f"{failure}\n" for failure in failures)
        (staging / FAILURES_FILE).write_text(text, encoding="utf-8", errors="surrogateescape")
    if results:
        save_results(staging, results)
        _link_raw_files(staging / "raw", sweep, failures)
        earlier = set_aside(folder, staging)
        if (folder / "raw").exists():
            (folder / "raw").rename(sweep.cache.scratch / "earlier")
    elif (folder / "manifest.json").exists():
        (staging / OUTDATED_FILE).write_text(f"{OUTDATED}\n", encoding="utf-8")
    (folder / FAILURES_FILE).unlink(missing_ok=True)
    written = sorted((path.name for path in staging.iterdir()), key=lambda name: name == "manifest.json")
    for name in written:
        (staging / name).replace(folder / name)
    if results:
        (folder / OUTDATED_FILE).unlink(missing_ok=True)
    for name in earlier.files if earlier else []:
        if name not in written:  # a curve that the study no longer has
            (folder / name).unlink(missing_ok=True)
    return earlier


def _link_raw_files(raw: Path, sweep: Sweep, failures: list[Failure]) -> None:
    files = {f"{failure.run.file_stem}.log": failure.log for failure in failures if failure.log}
    for run in sweep.plan.runs:
        for path in sweep.cache.files(run.key) if run.key in sweep.metrics else []:
            files[run.file_stem + (path.suffix if path.stem == "run" else f"-{path.name.removeprefix('run-')}")] = path
    raw.mkdir()
    for config, ini in sweep.plan.inis.items():
        (raw / f"{config}.ini").write_text(ini.text(config), encoding="utf-8", errors="surrogateescape")
    for name, path in files.items():
        try:
            (raw / name).hardlink_to(path)
        except OSError:  # a file system without links
            shutil.copy2(path, raw / name)
