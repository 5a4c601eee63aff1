"""What `run` and `measure` share: the options that choose runs and where they go, and the steps around a sweep."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from tunnelsim.cli.terminal import console
from tunnelsim.common.errors import UserError
from tunnelsim.common.machine import available_cores
from tunnelsim.run.cluster.options import ClusterOptions
from tunnelsim.run.executor import Executor, LocalExecutor
from tunnelsim.run.sweep import Failure
from tunnelsim.simulator.installation import find_simulator
from tunnelsim.simulator.requirements import disabled_features
from tunnelsim.study.plan import Plan, Request, plan_study
from tunnelsim.study.study import Study, built_in_studies, find_study

_MOST_FAILURES_SHOWN = 10


def _cluster_option(metavar: str, text: str) -> object:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Cluster")


Every = Annotated[bool, typer.Option("--all", help="Run every study.")]
Full = Annotated[bool, typer.Option("--full", help="Run the full form, not the quick one.")]
Repeat = Annotated[int | None, typer.Option(min=1, metavar="N", help="Repetitions of each point.")]
Config = Annotated[str | None, typer.Option(metavar="NAME", help="Run only this section of the ini file.")]
Profile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A CPU profile for the hosts, in place of the study's.")
]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Runs at a time.", show_default="one for each core")]
Timeout = Annotated[
    str | None, typer.Option(metavar="TIME", help="Fail a run that takes longer, such as 90s, 10m or 2h.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="List the runs and stop.")]
Only = Annotated[
    str | None, typer.Option(metavar="RUN", help="Repeat one run, such as Quick-3, with its log on the terminal.")
]
Cluster = Annotated[
    str | None, _cluster_option("WHERE", "A Dask scheduler as tls://HOST:PORT, or ssh://HOST,HOST, or slurm.")
]
Interface = Annotated[
    str | None, _cluster_option("NAME", "The network interface on which SSH or Slurm workers connect.")
]
Partition = Annotated[str | None, _cluster_option("NAME", "Slurm's partition.")]
Account = Annotated[str | None, _cluster_option("NAME", "Slurm's account.")]
Time = Annotated[str | None, _cluster_option("H:MM:SS", "The life of a Slurm job. Default: 1:00:00.")]
Memory = Annotated[str | None, _cluster_option("SIZE", "The memory of a Slurm job. Default: 1GiB.")]


def plan_studies(studies: list[Study], request: Request, out: Path) -> list[Plan]:
    """All of them first, so that a mistake in the last study does not wait for the others."""
    if "${" in str(out.resolve()):
        raise UserError(f"--out {out}: OMNeT++ would take ${{...}} for a variable. Give another folder.")
    simulator = find_simulator()
    return [plan_study(simulator, study, request) for study in studies]


def chosen_studies(names: list[str], every: bool) -> list[Study]:
    """Those that are named, or with --all the shipped ones."""
    if bool(names) == every:
        raise UserError("Name the studies to run, or give --all. `tunnelsim list` shows them.")
    studies = _runnable(built_in_studies()) if every else [find_study(name) for name in dict.fromkeys(names)]
    if len({study.name for study in studies}) < len(studies):
        raise UserError("Two of these studies have the same name and would share a folder of results.")
    return studies


def _runnable(studies: list[Study]) -> list[Study]:
    disabled = disabled_features(find_simulator().inet)
    for study in studies:
        if lacking := [name for name in study.description.inet_features if name in disabled]:
            print(f"{study.name} is left out, because this INET lacks {', '.join(lacking)}.", file=sys.stderr)
    return [study for study in studies if disabled.isdisjoint(study.description.inet_features)]


def list_runs(plan: Plan) -> None:
    """For --dry-run."""
    print(*(f"{plan.study.name} {entry}" for entry in plan.runs), sep="\n")
    print(f"{plan.study.name}: {len(plan.runs)} runs")


@contextmanager
def executor_for(options: ClusterOptions, out: Path) -> Iterator[Executor]:
    """Ctrl-C in the block ends the command."""
    try:
        with _executor(options, out) as executor:
            yield executor
    except KeyboardInterrupt:
        print("Stopped. The finished runs are kept, and the same command goes on from here.", file=sys.stderr)
        raise typer.Exit(130) from None


@contextmanager
def _executor(options: ClusterOptions, out: Path) -> Iterator[Executor]:
    if options.where is None:
        yield LocalExecutor(options.jobs or available_cores())
        return
    try:
        from tunnelsim.run.cluster.executor import ClusterExecutor
    except ImportError as error:
        raise UserError(
            f"--cluster needs Dask ({error}). Install tunnelsim with its extra: pip install '.[cluster]' in a checkout."
        ) from error
    with ClusterExecutor(options, out.resolve(), console.print) as executor:
        yield executor


def print_failures(study: Study, failures: list[Failure], total: int, file: Path) -> None:
    """`file` has all of them."""
    if not failures:
        return
    unchanged = " No table was written." if len(failures) == total else ""
    console.print(f"{study.name}: {len(failures)} of {total} runs failed.{unchanged}")
    for failure in failures[:_MOST_FAILURES_SHOWN]:
        console.print(str(failure))
    console.print(f"All of them are in {file}. The same command tries them again.")
