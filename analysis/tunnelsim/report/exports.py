"""Writes the data of figures and claims as CSV, and as LaTeX tables for the package booktabs."""

from __future__ import annotations

import math
import re
from pathlib import Path

import pandas as pd

from tunnelsim.report.claims import Judgement, Verdict
from tunnelsim.report.plots.curves import mean_curve
from tunnelsim.results.csvfiles import write_table
from tunnelsim.results.tables import combinations, format_number, format_value, select, summarize
from tunnelsim.study.description import Curve
from tunnelsim.study.study import Study

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}", "\n": " ", "–": "--", "−": "$-$"},
    **{"±": r"$\pm$", "×": r"$\times$", "÷": r"$\div$", "≥": r"$\geq$", "≤": r"$\leq$"},
}


def export_means(study: Study, runs: pd.DataFrame, variables: list[str], metrics: list[str], stem: Path) -> None:
    """One row for each point of a figure."""
    summary = summarize(runs, variables, metrics)
    write_table(Path(f"{stem}.csv"), summary)
    rows = [
        [format_value(row[name]) for name in variables] + [_with_interval(row[m], row[f"{m}_ci95"]) for m in metrics]
        for row in summary.to_dict("records")
    ]
    heading = [study.label(name) for name in (*variables, *metrics)]
    _write_latex(Path(f"{stem}.tex"), "l" * len(variables) + "r" * len(metrics), heading, rows)


def export_curves(points: pd.DataFrame, variables: list[str], curve: Curve, stem: Path) -> None:
    """The mean of each series' repetitions, whole even if the figure shows a part."""
    series = [
        mean_curve(select(points, where), curve).rename(curve.y).reset_index().assign(**where)
        for where in combinations(points, variables)
    ]
    write_table(Path(f"{stem}.csv"), pd.concat(series)[[*variables, curve.x, curve.y]])


def export_comparison(points: dict[str, pd.DataFrame], stem: Path) -> None:
    """For each metric, its table from `compare`."""
    table = pd.concat(points, names=["metric"]).reset_index("metric")
    write_table(Path(f"{stem}.csv"), table)


def export_claims(judgements: list[Judgement], stem: Path) -> None:
    """Those that the runs cover."""
    heading = ["Claim", "Kind", "At", "Expected", "Simulated", "Verdict"]
    rows = [
        [entry.claim.title, entry.claim.kind, entry.where, entry.target, entry.outcome, entry.verdict.value]
        for entry in judgements
        if entry.verdict is not Verdict.NOT_RUN
    ]
    for path in (Path(f"{stem}.csv"), Path(f"{stem}.tex")):
        path.unlink(missing_ok=True)
    if rows:
        write_table(Path(f"{stem}.csv"), pd.DataFrame(rows, columns=[name.lower() for name in heading]))
        _write_latex(Path(f"{stem}.tex"), r"p{0.3\linewidth}lp{0.2\linewidth}rrl", heading, rows)


def _with_interval(mean: float, half_width: float) -> str:
    """The interval gets two digits, and the mean no finer ones. Runs that agree in six digits have no interval."""
    if not 1e-6 * abs(mean) < half_width < math.inf:
        return format_number(mean)
    decimals = 1 - int(f"{half_width:.1e}".partition("e")[2])
    return " ± ".join(f"{round(value, decimals) + 0:.{max(decimals, 0)}f}" for value in (mean, half_width))


def _write_latex(path: Path, alignment: str, heading: list[str], rows: list[list[str]]) -> None:
    def line(cells: list[str]) -> str:
        return (
            " & ".join(re.sub(r"(?s).", lambda found: _LATEX.get(found[0], found[0]), cell) for cell in cells) + r" \\"
        )

    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", line(heading), r"\midrule", *map(line, rows)]
    path.write_text("\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""]), encoding="utf-8")
