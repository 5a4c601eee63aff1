"""`tunnelsim run`."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from tunnelsim.cli import sweeping
from tunnelsim.cli.progress import show_progress
from tunnelsim.cli.terminal import Out, Settings, Studies, console
from tunnelsim.common.paths import RESULTS
from tunnelsim.results.store import FAILURES_FILE, load_results
from tunnelsim.run.campaign import Summary, run_study
from tunnelsim.run.cluster.options import ClusterOptions, seconds
from tunnelsim.run.executor import Executor
from tunnelsim.run.repeating import repeat_run
from tunnelsim.run.sweep import Listener
from tunnelsim.study.ini.overrides import parse_overrides
from tunnelsim.study.plan import Plan, Request
from tunnelsim.study.study import Study
from tunnelsim.study.vetting.vetting import vet_plan


def run(
    names: Studies = None,
    every: sweeping.Every = False,
    full: sweeping.Full = False,
    settings: Settings = None,
    repeat: sweeping.Repeat = None,
    config: sweeping.Config = None,
    profile: sweeping.Profile = None,
    jobs: sweeping.Jobs = None,
    timeout: sweeping.Timeout = None,
    out: Out = RESULTS,
    dry_run: sweeping.DryRun = False,
    only: sweeping.Only = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Drop the cached runs that the new table does not use.")
    ] = False,
    cluster: sweeping.Cluster = None,
    interface: sweeping.Interface = None,
    partition: sweeping.Partition = None,
    account: sweeping.Account = None,
    time: sweeping.Time = None,
    memory: sweeping.Memory = None,
) -> None:
    """Simulate the runs that are still missing, and write DIR/<study>/runs.csv for each study."""
    studies = sweeping.chosen_studies(names or [], every)
    request = Request(full, parse_overrides(settings or []), repeat, config, profile)
    options = ClusterOptions(cluster, jobs, interface, partition, account, time, memory)
    timeout_s = seconds(timeout) if timeout is not None else None
    plans = sweeping.plan_studies(studies, request, out)
    if only is not None and not dry_run:
        raise typer.Exit(0 if repeat_run(plans, only, out, timeout_s) else 1)
    for warning in [warning for plan in plans for warning in (*vet_plan(plan), *_without_reuse(plan))]:
        print(f"Warning: {warning}", file=sys.stderr)
    if dry_run:
        for plan in plans:
            sweeping.list_runs(plan)
        return
    with sweeping.executor_for(options, out) as executor:
        summaries = [_run_plan(plan, out, executor, timeout_s, prune=prune) for plan in plans]
    _conclude(plans, summaries, out)
    if any(summary.failures for summary in summaries):
        raise typer.Exit(1)


def _without_reuse(plan: Plan) -> list[str]:
    return [
        f"{plan.study.name}: only a run can tell what {cause} reads or gives, so such runs are never reused."
        for cause in dict.fromkeys(run.unknown for run in plan.runs if run.unknown)
    ]


def _run_plan(plan: Plan, out: Path, executor: Executor, timeout_s: float | None, *, prune: bool) -> Summary:
    study, folder = plan.study, out / plan.study.name
    with show_progress(study.name, console) as on_progress:
        summary = run_study(plan, out, executor, Listener(on_progress, console.print), timeout_s, prune=prune)
    if summary.results is None:
        return summary
    simulated = len(plan.runs) - summary.reused - len(summary.failures)
    console.print(f"Wrote {folder / 'runs.csv'}: {simulated} runs simulated, {summary.reused} reused")
    if earlier := summary.earlier:
        kept = out / earlier.out.relative_to(out.resolve())
        console.print(
            f"{earlier.loss}. The earlier table is kept as {kept / study.name / 'runs.csv'}, "
            f"where `tunnelsim report --out {shlex.quote(str(kept))}` finds it."
        )
    return summary


def _conclude(plans: list[Plan], summaries: list[Summary], out: Path) -> None:
    """The figures come last, so that a mistake in one hides no failure and delays no run."""
    for plan, summary in zip(plans, summaries, strict=True):
        sweeping.print_failures(plan.study, summary.failures, len(plan.runs), out / plan.study.name / FAILURES_FILE)
    for plan, summary in zip(plans, summaries, strict=True):
        if summary.results:
            _draw(plan.study, out / plan.study.name)


def _draw(study: Study, folder: Path) -> None:
    """A shipped study's figures wait for `report`, unless earlier ones would stand beside the new table."""
    if study.is_built_in and not (folder / "figures").exists():
        return
    from tunnelsim.report.figures import are_current, draw_figures  # matplotlib is slow to load

    results = load_results(folder)
    if study.is_built_in and are_current(study, results, folder / "figures"):
        return
    if drawings := draw_figures(study, results, folder / "figures"):
        console.print(f"Drew {len(drawings)} figures in {folder / 'figures'}")
