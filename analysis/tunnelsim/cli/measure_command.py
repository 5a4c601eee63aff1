"""`tunnelsim measure`."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from tunnelsim.cli import sweeping
from tunnelsim.cli.progress import show_progress
from tunnelsim.cli.terminal import Out, Settings, Studies, console
from tunnelsim.common.errors import UserError
from tunnelsim.common.machine import available_cores
from tunnelsim.common.paths import RESULTS
from tunnelsim.measure.campaign import FAILURES_FILE, measure_study, repeat_measurement, require_packages
from tunnelsim.measure.kernel import build_kernel, kernel_file
from tunnelsim.measure.refusals import describe_refusals
from tunnelsim.measure.survey import Survey, survey_plan
from tunnelsim.report.errors import hold_against_reality
from tunnelsim.results.measured import MEASURED_FILE
from tunnelsim.results.store import load_results
from tunnelsim.run.cluster.options import ClusterOptions, seconds
from tunnelsim.run.executor import Executor
from tunnelsim.run.repeating import named_run
from tunnelsim.run.sweep import Listener
from tunnelsim.study.ini.overrides import parse_overrides
from tunnelsim.study.plan import Plan, Request
from tunnelsim.study.vetting.vetting import vet_plan


def measure(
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
    skip_refused: Annotated[
        bool, typer.Option("--skip-refused", help="Leave out the runs that real Linux cannot reproduce.")
    ] = False,
    cluster: sweeping.Cluster = None,
    interface: sweeping.Interface = None,
    partition: sweeping.Partition = None,
    account: sweeping.Account = None,
    time: sweeping.Time = None,
    memory: sweeping.Memory = None,
) -> None:
    """Run the same points with real programs on real Linux, and write DIR/<study>/measured.csv for each study."""
    studies = sweeping.chosen_studies(names or [], every)
    request = Request(full, parse_overrides(settings or []), repeat, config, profile)
    options = ClusterOptions(cluster, jobs, interface, partition, account, time, memory)
    timeout_s = seconds(timeout) if timeout is not None else None
    plans = sweeping.plan_studies(studies, request, out)
    for warning in [warning for plan in plans for warning in vet_plan(plan)]:
        print(f"Warning: {warning}", file=sys.stderr)
    if only is not None:
        plan, run = named_run(plans, only)
        plans = [replace(plan, runs=[run])]
    cores = available_cores() if cluster else jobs or available_cores()
    chosen = _measurable(plans, cores, skip_refused=skip_refused)
    if dry_run:
        for plan, _ in chosen:
            sweeping.list_runs(plan)
        return
    require_packages([survey for _, survey in chosen])
    with sweeping.executor_for(options, out) as executor:
        _build_kernel(cores)
        if only is not None:
            outcomes = [repeat_measurement(*chosen[0], run, out, timeout_s)]
        else:
            outcomes = [_measure_plan(plan, survey, out, executor, timeout_s) for plan, survey in chosen]
    if not all(outcomes):
        raise typer.Exit(1)


def _measurable(plans: list[Plan], cores: int, *, skip_refused: bool) -> list[tuple[Plan, Survey]]:
    """Each plan with only the runs that can be measured, unless it has none."""
    chosen, refusals = [], []
    for plan in plans:
        with show_progress(plan.study.name, console, "networks set up") as on_progress:
            survey = survey_plan(plan, cores, on_progress)
        if survey.refused:
            refusals.append(describe_refusals(plan, survey))
        if runs := [run for run in plan.runs if run.file_stem in survey.translated]:
            chosen.append((replace(plan, runs=runs), survey))
    if not chosen:
        raise UserError("\n".join(refusals))
    if refusals and not skip_refused:
        others = sum(len(plan.runs) for plan, _ in chosen)
        advice = f"To measure the other {others} runs, add --skip-refused, or choose some with --set or --config."
        raise UserError("\n".join([*refusals, advice]))
    for refusal in refusals:
        print(f"Warning: {refusal}", file=sys.stderr)
    return chosen


def _build_kernel(cores: int) -> None:
    if not kernel_file().exists():
        console.print(f"Building the guest kernel in {kernel_file().parent}. That takes about 8 CPU minutes, once.")
        with show_progress("guest kernel", console, "files") as on_progress:
            build_kernel(cores, on_progress)


def _measure_plan(plan: Plan, survey: Survey, out: Path, executor: Executor, timeout_s: float | None) -> bool:
    """Whether no run failed."""
    folder = out / plan.study.name
    with show_progress(plan.study.name, console) as on_progress:
        summary = measure_study(plan, survey, out, executor, Listener(on_progress, console.print), timeout_s)
    if summary.measured or summary.reused:
        console.print(f"Wrote {folder / MEASURED_FILE}: {summary.measured} runs measured, {summary.reused} reused")
    sweeping.print_failures(plan.study, summary.failures, len(plan.runs), folder / FAILURES_FILE)
    if (folder / "manifest.json").exists():
        _print_errors(plan, folder)
    return not summary.failures


def _print_errors(plan: Plan, folder: Path) -> None:
    reality = hold_against_reality(plan.study, load_results(folder))
    for errors in reality.errors if reality else []:
        console.print(f"  {errors}")
