"""Simulates one run in the foreground, and again with the timeline of one of its flows."""

from __future__ import annotations

import math
import subprocess
from dataclasses import replace
from pathlib import Path

from tunnelsim.common.errors import UserError
from tunnelsim.explain.sentences import describe_flow
from tunnelsim.explain.timeline import Timeline, read_timeline
from tunnelsim.run.flows import FlowRow, flow_rows
from tunnelsim.run.opening import opening_command
from tunnelsim.simulator.opp_run import error_text
from tunnelsim.simulator.result_files import ScaveReader
from tunnelsim.study.plan import Plan, Run

_MAIN_FIRST = ("transfer", "page", "exchange", "paced", "call", "request")
_MOST_LISTED = 12


def record_flow(plan: Plan, run: Run, number: int | None, folder: Path) -> tuple[FlowRow, list[FlowRow], Timeline]:
    """The flow with this number, or else the main one with the most bytes; then all of the run's, and the timeline."""
    reader, stem = ScaveReader(plan.simulator), folder / run.file_stem
    _simulate(plan, run, folder, [])
    flows = [flow for flow in flow_rows(reader.read(Path(f"{stem}.sca")).scalars) if flow["kind"] != "cross"]
    flow = _chosen(flows, number)
    _simulate(plan, run, folder, [("timeline-flow", str(flow["flow"]))])
    vectors = reader.read_vectors(Path(f"{stem}.vec"))
    timeline = read_timeline(vectors, _end_of(flow, read_timeline(vectors, math.inf)))
    if timeline is None:
        raise UserError(f"Flow {flow['flow']} has no timeline: it was over at once, or within the warmup-period.")
    return flow, flows, timeline


def list_flows(flows: list[FlowRow]) -> str:
    """A line for each of the first few."""
    lines = [f"  {flow['flow']}: {describe_flow(flow)}, from {flow['start_s']:.4g} s" for flow in flows[:_MOST_LISTED]]
    return "\n".join(lines + [f"  and {len(flows) - _MOST_LISTED} more"] * (len(flows) > _MOST_LISTED))


def _chosen(flows: list[FlowRow], number: int | None) -> FlowRow:
    if not flows:
        raise UserError("This run has no flow to explain. Pings and handshakes are none.")
    if number is None:
        return min(flows, key=lambda flow: (_MAIN_FIRST.index(str(flow["kind"])), -float(flow["bytes_written"])))
    for flow in flows:
        if flow["flow"] == number:
            return flow
    raise UserError(f"--flow {number}: this run has no such flow. It has these:\n{list_flows(flows)}")


def _end_of(flow: FlowRow, whole: Timeline | None) -> float:
    """The model samples until a flow is complete or has failed. One that has no such end stops with its last byte."""
    is_delivered = flow["kind"] in {"paced", "call"} or flow["bytes_read"] == flow["bytes_written"]
    return float(whole.bytes_read.idxmax()) if whole and is_delivered and flow["bytes_read"] else math.inf


def _simulate(plan: Plan, run: Run, folder: Path, settings: list[tuple[str, str]]) -> None:
    recording = [("*.vector-recording", "true"), ("**.scalar-recording", "true"), *settings]
    inis = {run.config: plan.inis[run.config].with_settings(run.config, recording)}
    command = opening_command(replace(plan, runs=[run], inis=inis), folder, "Cmdenv")
    done = subprocess.run(command, cwd=plan.folder, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise UserError(f"{run} failed: {error_text(done.stdout + done.stderr)}")
