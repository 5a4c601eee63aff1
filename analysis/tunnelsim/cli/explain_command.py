"""`tunnelsim explain`."""

from __future__ import annotations

import sys
import textwrap
from typing import Annotated

import typer

from tunnelsim.cli import sweeping
from tunnelsim.cli.terminal import Out, Settings, console
from tunnelsim.common.errors import UserError
from tunnelsim.common.paths import RESULTS
from tunnelsim.study.ini.overrides import parse_overrides
from tunnelsim.study.plan import Plan, Request, Run
from tunnelsim.study.study import find_study
from tunnelsim.study.vetting.vetting import vet_plan


def explain(
    name: Annotated[
        str, typer.Argument(metavar="STUDY", help="A name from `tunnelsim list`, or a folder or ini file.")
    ],
    settings: Settings = None,
    full: sweeping.Full = False,
    config: sweeping.Config = None,
    profile: sweeping.Profile = None,
    repetition: Annotated[int, typer.Option(min=0, metavar="N", help="Which repetition, counted from 0.")] = 0,
    flow: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Which flow, as in flows.csv.", show_default="the main one")
    ] = None,
    out: Out = RESULTS,
) -> None:
    """Run one point of a study, say what limited its transfer, and draw its timeline in DIR/explained/<study>/."""
    # matplotlib is slow to load.
    from tunnelsim.explain.figure import draw_timeline
    from tunnelsim.explain.limits import write_limits
    from tunnelsim.explain.recording import list_flows, record_flow
    from tunnelsim.explain.sentences import describe_flow, explanation

    request = Request(full, parse_overrides(settings or []), repetition + 1, config, profile)
    (plan,) = sweeping.plan_studies([find_study(name)], request, out)
    run = _one_run(plan, repetition)
    for warning in vet_plan(plan):
        print(f"Warning: {warning}", file=sys.stderr)
    folder = out / "explained" / plan.study.name
    console.print(f"Simulating {run}.")
    chosen, flows, timeline = record_flow(plan, run, flow, folder.resolve())
    text = "".join(f"\n{textwrap.fill(paragraph, 110)}\n" for paragraph in explanation(chosen, timeline))
    console.print(text)
    (folder / "explanation.txt").write_text(f"{run}\n{text}", encoding="utf-8")
    write_limits(timeline, folder / "limits.csv")
    point = ", ".join(
        [
            *(f"{name}={value}" for name, value in run.variables.items()),
            *(str(o) for o in request.overrides if not o.is_variable),
        ]
    )
    draw_timeline(timeline, f"{plan.study.name}: {describe_flow(chosen)}\n{point}", folder / "timeline")
    console.print(f"Drew {folder / 'timeline.png'}")
    if others := [other for other in flows if other is not chosen]:
        console.print(f"--flow explains another of the run's flows:\n{list_flows(others)}")


def _one_run(plan: Plan, repetition: int) -> Run:
    """A variable that the user has left alone takes its first value."""
    runs = [run for run in plan.runs if run.repetition == repetition]
    if not runs:
        raise UserError(f"--repetition {repetition}: the study's constraint excludes it.")
    for override in plan.request.overrides:
        if len({run.variables.get(override.name) for run in runs if run.config == runs[0].config}) > 1:
            raise UserError(f"--set {override}: explain runs one point, so give one value.")
    return runs[0]
