"""Measures what a study still lacks, and stores its table."""

from __future__ import annotations

import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pandas as pd

from tunnelsim.common.digests import digest_of, file_digest
from tunnelsim.common.errors import UserError
from tunnelsim.measure.boot import BOOT_TOOLS, Boot, read_record
from tunnelsim.measure.columns import scalars_of
from tunnelsim.measure.guest.experiment import LOG as GUEST_LOG
from tunnelsim.measure.kernel import BUILD_TOOLS, kernel_file
from tunnelsim.measure.kit import KIT_TOOLS, SHIM_SOURCES, prepare_kit
from tunnelsim.measure.packages import Tool, require_installed
from tunnelsim.measure.survey import Survey
from tunnelsim.measure.translation import Translation
from tunnelsim.results.csvfiles import write_table
from tunnelsim.results.integrity import row_texts
from tunnelsim.results.measured import MEASURED_FILE, SETTINGS_COLUMN, is_measured_table, read_measured_table
from tunnelsim.results.tables import compute_column, factors_of
from tunnelsim.run.cache import open_cache
from tunnelsim.run.executor import Executor
from tunnelsim.run.job import Ending, Job, run_job
from tunnelsim.run.repeating import repeat_command
from tunnelsim.run.sweep import Failure, Listener, Sweep
from tunnelsim.run.tabulation import table_of
from tunnelsim.simulator.opp_run import LOG
from tunnelsim.simulator.result_files import Scalars
from tunnelsim.study.identity import settings_digest
from tunnelsim.study.plan import Plan, Run

FAILURES_FILE = "failed-measurements.txt"
_CACHE = ".measure-cache"
"""It has a lock of its own, so that a study can be simulated and measured at the same time."""


@dataclass(frozen=True)
class Summary:
    """If every run failed, no table was written."""

    measured: int
    reused: int
    failures: list[Failure]


def require_packages(surveys: list[Survey]) -> None:
    """Names all that is missing at once, before the kernel's long build."""
    translations = (translation for survey in surveys for translation in survey.translated.values())
    tools = {tool for translation in translations for program in translation.programs for tool in program.tools}
    require_installed([*BOOT_TOOLS, *KIT_TOOLS, *tools, *([] if kernel_file().exists() else BUILD_TOOLS)])


def measure_study(
    plan: Plan, survey: Survey, out: Path, executor: Executor, listener: Listener, timeout_s: float | None
) -> Summary:
    """The survey must have translated all of the plan's runs, and the kernel must have been built."""
    folder, engine = out.resolve() / plan.study.name, _RealLinux(survey, timeout_s)
    runs = [engine.keyed(run) for run in plan.runs]
    if "measured" in plan.study.description.curves or (
        (file := folder / MEASURED_FILE).exists() and not is_measured_table(file)
    ):
        raise UserError(
            f"{folder / MEASURED_FILE} is a curve's table or one of your own. Rename it, or give another --out."
        )
    with open_cache(folder, listener.say, _CACHE) as cache:
        try:
            sweep = Sweep(replace(plan, runs=runs), cache, listener)
            sweep.run_missing(engine, executor)
            failures = sweep.failures(lambda run: repeat_command("measure", plan, run, out, timeout_s))
            if sweep.metrics:
                _store(_table(plan, survey, sweep), folder / MEASURED_FILE, cache.scratch, listener)
            (folder / FAILURES_FILE).unlink(missing_ok=True)
            if failures:
                (folder / FAILURES_FILE).write_text("".join(f"{failure}\n" for failure in failures), encoding="utf-8")
        except OSError as error:
            raise UserError(f"Cannot store results in {folder}: {error.strerror or error}.") from error
    return Summary(len(runs) - sweep.reused - len(failures), sweep.reused, failures)


def repeat_measurement(plan: Plan, survey: Survey, run: Run, out: Path, timeout_s: float | None) -> bool:
    """Apart from the cache and the table, and with the programs' log on the terminal. Whether it ended well."""
    folder, engine = (
        out.resolve() / "opened" / plan.study.name / f"{run.file_stem}-measured",
        _RealLinux(survey, timeout_s),
    )
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    print(f"Measuring {run}. Its files go to {folder}.", flush=True)
    outcome = run_job(engine.job(engine.keyed(run), folder), lambda: False)
    for path in outcome.folder.iterdir() if outcome.folder else ():
        path.rename(folder / path.name)
    logs = [path for path in (folder / LOG, folder / GUEST_LOG) if path.exists()]
    print(logs[0].read_text(errors="replace") if logs else "", outcome.error, sep="")
    if outcome.folder:
        outcome.folder.rmdir()
    return outcome.ending is Ending.DONE


class _RealLinux:
    """The engine of `tunnelsim measure`."""

    def __init__(self, survey: Survey, timeout_s: float | None) -> None:
        self._survey, self._timeout_s = survey, timeout_s
        self._kernel, self._kit, self._code = kernel_file(), prepare_kit(), _code_digest()
        self._by_key: dict[str, Translation] = {}
        for program in {program for translation in survey.translated.values() for program in translation.programs}:
            program.prepare(self._kit)

    def keyed(self, run: Run) -> Run:
        """The key leaves the model out, so a measurement outlasts changes to it."""
        translation = self._survey.translated[run.file_stem]
        key = digest_of(
            [repr(translation.experiment), repr(_versions(translation)), self._kernel.parent.name, self._code]
        )
        self._by_key[key] = translation
        return replace(run, key=key, unknown=None)

    def job(self, run: Run, scratch: Path) -> Job:
        task = Boot(self._by_key[run.key].experiment, self._kernel, self._kit)
        return Job(run.key, task, scratch, {self._kernel: self._kernel.stat().st_size}, self._timeout_s)

    def require_unchanged(self) -> None:
        if _code_digest() != self._code:
            raise UserError("The guest's code changed during the sweep. Run the command again.")

    def scalars(self, key: str, folder: Path) -> Scalars:
        return scalars_of(self._by_key[key].experiment, read_record(folder))


def _code_digest() -> str:
    package = Path(__file__).parent
    on_the_host = [package / name for name in ("boot.py", "kit.py", "columns.py")]
    return digest_of(map(file_digest, [*sorted(package.glob("guest/*.py")), *on_the_host, *SHIM_SOURCES]))


@cache
def _kernel_version() -> dict[str, str]:
    return Tool(str(kernel_file()), "", "--version", r"(\S+)", "linux").version


def _versions(translation: Translation) -> dict[str, str]:
    versions = (program.versions() for program in translation.programs)
    return _kernel_version() | {column: value for each in versions for column, value in each.items()}


def _store(table: pd.DataFrame, file: Path, scratch: Path, listener: Listener) -> None:
    write_table(scratch / file.name, table)
    with suppress(UserError):  # there is no earlier table, or a damaged one
        before, after = read_measured_table(file), read_measured_table(scratch / file.name)
        shared = [name for name in before.columns[: list(before.columns).index("repetition") + 1] if name in after]
        kept = set(row_texts(after[[*shared, SETTINGS_COLUMN]]))
        if lost := sum(row not in kept for row in row_texts(before[[*shared, SETTINGS_COLUMN]])):
            listener.say(
                f"{lost} earlier rows leave {file.name}. The command that measured them has them back from the cache."
            )
    (scratch / file.name).replace(file)


def _table(plan: Plan, survey: Survey, sweep: Sweep) -> pd.DataFrame:
    finished = [run for run in sweep.plan.runs if run.key in sweep.metrics]
    table = table_of(plan.study, finished, plan.variables, sweep.metrics)
    for name, column in plan.study.description.computed.items():
        with suppress(UserError):  # its formula needs a column that only the model has
            table[name] = compute_column(table, column, factors_of(plan.study, table, plan.variables))
    versions = pd.DataFrame([_versions(survey.translated[run.file_stem]) for run in finished])
    digests = {config: settings_digest(ini, config) for config, ini in plan.inis.items()}
    return table.assign(
        **{str(name): values for name, values in versions.items()}, **{SETTINGS_COLUMN: table["config"].map(digests)}
    )
