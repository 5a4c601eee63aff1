"""Holds a study's claims against its results."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from enum import Enum

import pandas as pd

from tunnelsim.common.errors import UserError
from tunnelsim.results.store import Results
from tunnelsim.results.tables import (
    combinations,
    describe,
    estimate,
    evaluate,
    factors_of,
    format_number,
    read_measured,
    select,
)
from tunnelsim.study.description import Claim, Where
from tunnelsim.study.study import Study


class Verdict(Enum):
    """DIFFERS is a known miss with a stated cause. NOT_RUN is a point that the form, --set or --config left out."""

    HOLDS = "holds"
    FAILS = "FAILS"
    DIFFERS = "differs"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Judgement:
    """One claim at one point. A half width is that of a mean's 95% interval."""

    claim: Claim
    point: Where
    expected: float
    simulated: float
    half_width: float
    verdict: Verdict
    cause: str | None = None
    expected_half_width: float = math.nan

    @property
    def where(self) -> str:
        """The point, for a table."""
        return describe(self.point)

    @property
    def target(self) -> str:
        """What was asked for, for a table."""
        claim = self.claim
        if claim.within_pct is not None:
            return f"{format_number(self.expected)} ± {claim.within_pct:g}%"
        if claim.within_factor is not None:
            return f"{format_number(self.expected)} ×/÷ {claim.within_factor:g}"
        bounds = (("≥", claim.at_least), ("≤", claim.at_most))
        return ", ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)

    @property
    def outcome(self) -> str:
        """The simulated mean and how far it is from the expected one, for a table."""
        text = format_number(self.simulated)
        if self.expected and not math.isnan(self.simulated / self.expected):
            text += f" ({self.simulated / self.expected - 1:+.1%})"
        return text


def check_claims(study: Study, results: Results) -> list[Judgement]:
    """Every claim, at every point that it covers."""
    return [judgement for claim in study.description.claims for judgement in _check(study, claim, results)]


def _check(study: Study, claim: Claim, results: Results) -> list[Judgement]:
    for name in (*claim.where, *claim.by, *(claim.baseline or {})):
        if name not in results.runs and not results.manifest.partial:
            raise UserError(f"{study.name}: the claim {claim.title!r} uses {name!r}, which is not a variable.")
    if claim.metric in results.runs and not pd.api.types.is_numeric_dtype(results.runs[claim.metric]):
        raise UserError(f"{study.name}: the claim {claim.title!r} needs numbers, and {claim.metric} has words.")
    measured = None
    if claim.measured:
        measured = select(read_measured(study.ini_path.parent / claim.measured, [claim.metric]), claim.where)
        if measured.empty or not {claim.metric, *claim.by} <= set(measured.columns):
            raise UserError(f"{study.name}: {claim.measured} has no {claim.metric} for the claim {claim.title!r}.")
    judgements = []
    for point in _points(claim, measured, results.runs):
        runs = select(results.runs, claim.where | point)
        # A variable that the claim does not know, such as one added by --set, must not be averaged away.
        factors = factors_of(study, runs, results.manifest.variables)
        unknown = [name for name in factors if name not in claim.where | point and runs[name].nunique() > 1]
        judged = [_judge(claim, point | extra, measured, results) for extra in combinations(runs, unknown)]
        # A table need not have every point that was simulated, but it must have one.
        judgements += [entry for entry in judged if not math.isnan(entry.expected)] or judged
    return judgements


def _points(claim: Claim, measured: pd.DataFrame | None, runs: pd.DataFrame) -> list[Where]:
    """They come from the claim where it can tell, so that a missing run is noticed."""
    if measured is not None:
        return combinations(measured, claim.by)
    points: list[Where] = [{}]
    for name in claim.by:
        listed = claim.where.get(name)
        found = [point[name] for point in combinations(select(runs, claim.where), [name])] if name in runs else []
        points = [
            point | {name: value} for point in points for value in (listed if isinstance(listed, list) else found)
        ]
    return points or [{}]


def _judge(claim: Claim, point: Where, measured: pd.DataFrame | None, results: Results) -> Judgement:
    if measured is None:
        return _judge_against(math.nan if claim.expected is None else claim.expected, claim, point, results)
    runs = select(results.runs, claim.where | point)
    # The runs' other variables choose among the table's rows too.
    values = {name: runs[name].iloc[0] for name in results.manifest.variables if runs[name].nunique() == 1}
    rows = select(measured, values | point)
    if rows.empty and results.manifest.partial:
        return Judgement(claim, point, math.nan, math.nan, math.nan, Verdict.NOT_RUN)
    target = estimate(rows[claim.metric])
    return replace(_judge_against(target.mean, claim, point, results), expected_half_width=target.half_width)


def _judge_against(expected: float, claim: Claim, point: Where, results: Results) -> Judgement:
    where = claim.where | point
    samples = [_values(results.runs, where, claim.metric)]
    if claim.baseline is not None:
        samples.append(_values(results.runs, where | claim.baseline, claim.metric))
    elif isinstance(claim.relative_to, str) and not samples[0].empty:
        samples.append(evaluate(results.runs.loc[samples[0].index], claim.relative_to))
    if claim.full_only and results.manifest.form != "full":
        return Judgement(claim, point, expected, math.nan, math.nan, Verdict.NOT_RUN)
    if any(values.empty for values in samples):
        is_left_out = results.manifest.partial or (claim.full_has_more and results.manifest.form != "full")
        verdict = Verdict.NOT_RUN if is_left_out else Verdict.FAILS
        return Judgement(claim, point, expected, math.nan, math.nan, verdict)

    result = estimate(samples[0])
    simulated, half_width = result.mean, result.half_width
    if len(samples) > 1:
        baseline, half_width = estimate(samples[1]).mean, math.nan
        simulated = simulated - baseline if claim.minus is not None else simulated / (baseline or math.nan)
    # A mean over only the runs that reached the metric would flatter the model.
    if any(values.isna().any() for values in samples):
        return Judgement(claim, point, expected, simulated, half_width, Verdict.FAILS)
    if _meets(claim, expected, simulated):
        return Judgement(claim, point, expected, simulated, half_width, Verdict.HOLDS)
    ratio = simulated / (_missed_target(claim, expected, simulated) or math.nan)
    cause = next((difference.cause for difference in claim.differs if difference.covers(where, ratio)), None)
    return Judgement(claim, point, expected, simulated, half_width, Verdict.DIFFERS if cause else Verdict.FAILS, cause)


def _values(runs: pd.DataFrame, where: Where, metric: str) -> pd.Series[float]:
    rows = select(runs, where) if set(where) <= set(runs.columns) else runs.iloc[:0]
    return rows[metric] if metric in rows else pd.Series(math.nan, index=rows.index)


def _missed_target(claim: Claim, expected: float, simulated: float) -> float:
    if claim.at_least is not None and simulated < claim.at_least:
        return claim.at_least
    return expected if claim.at_most is None else claim.at_most


def _meets(claim: Claim, expected: float, simulated: float) -> bool:
    if claim.within_pct is not None:
        return abs(simulated - expected) <= abs(expected) * claim.within_pct / 100
    if claim.within_factor is not None:
        return expected / claim.within_factor <= simulated <= expected * claim.within_factor
    lowest = -math.inf if claim.at_least is None else claim.at_least
    return lowest <= simulated <= (math.inf if claim.at_most is None else claim.at_most)
