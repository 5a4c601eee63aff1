"""Turns the scalars of one run into its rows of flows.csv."""

from __future__ import annotations

import re
from collections import defaultdict

import pandas as pd

from tunnelsim.simulator.result_files import Scalars

_SCALAR = re.compile(r"flow\[(\d+)\]\.(\w+):(\w+)")
_FIGURES = {
    "startTime": ("start_s", 1),
    "span": ("span_s", 1),
    "bytesWritten": ("bytes_written", 1),
    "bytesRead": ("bytes_read", 1),
    "goodput": ("goodput_mbps", 1e-6),
    "transferTime": ("transfer_s", 1),
    "longestStall": ("stall_s", 1),
    "lostMessages": ("lost_messages", 1),
    "meanDelay": ("mean_delay_ms", 1e3),
    "medianDelay": ("p50_delay_ms", 1e3),
    "p95Delay": ("p95_delay_ms", 1e3),
    "p99Delay": ("p99_delay_ms", 1e3),
    "jitter": ("jitter_ms", 1e3),
    "lateLoss": ("late_pct", 100),
    "mouthToEar": ("mouth_to_ear_ms", 1e3),
    "mos": ("mos", 1),
}
"""Each scalar's column, and the factor to that column's unit."""

_ENDS = {"bytesWritten": "sender", "bytesRead": "receiver"}
"""The module that has recorded such a scalar is that end of the flow."""

_COLUMNS = ["flow", "kind", *_ENDS.values(), *(column for column, _ in _FIGURES.values())]

FlowRow = dict[str, str | float]


def flow_rows(scalars: Scalars) -> list[FlowRow]:
    """In the order of the flows' numbers."""
    rows: dict[int, FlowRow] = defaultdict(dict)
    for (module, name), value in scalars.items():
        if name.startswith("flow[") and (found := _SCALAR.fullmatch(name)) and found[3] in _FIGURES:
            number, (column, scale) = int(found[1]), _FIGURES[found[3]]
            rows[number] |= {"flow": number, "kind": found[2], column: value * scale}
            if found[3] in _ENDS and module:
                rows[number][_ENDS[found[3]]] = module.removesuffix(".payload")
    return [rows[number] for number in sorted(rows)]


def flow_table(points: pd.DataFrame, rows_by_run: list[list[FlowRow]]) -> pd.DataFrame:
    """`points` has a row for each run. A column that a variable has taken the name of begins with `flow_`."""
    index = [run for run, rows in zip(points.index, rows_by_run, strict=True) for _ in rows]
    flows = pd.DataFrame([row for rows in rows_by_run for row in rows], index=index, columns=_COLUMNS)
    return points.join(flows.rename(columns=lambda name: f"flow_{name}" if name in points else name), how="inner")
