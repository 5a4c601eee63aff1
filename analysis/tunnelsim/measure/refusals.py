"""Tells the user which runs cannot be measured, why, and how to choose the others."""

from __future__ import annotations

from collections import defaultdict
from itertools import combinations

from tunnelsim.measure.survey import Survey
from tunnelsim.study.plan import Plan, Run

_MOST_REASONS = 8


def describe_refusals(plan: Plan, survey: Survey) -> str:
    """A heading, and a line for each reason."""
    by_reason: dict[str, list[Run]] = defaultdict(list)
    for run in plan.runs:
        for reason in survey.refused.get(run.file_stem, []):
            by_reason[reason].append(run)
    lines = [f"  {reason}.{_which(plan, runs)}" for reason, runs in by_reason.items()]
    if len(lines) > _MOST_REASONS:
        lines[_MOST_REASONS:] = [f"  And {len(lines) - _MOST_REASONS} more reasons."]
    return "\n".join([f"{plan.study.name}: {len(survey.refused)} of {len(plan.runs)} runs cannot be measured.", *lines])


def _which(plan: Plan, runs: list[Run]) -> str:
    """By the one or two variables whose values tell these runs from all others, if there are such."""
    if len(runs) == len(plan.runs):
        return ""
    for names in (*combinations(plan.variables, 1), *combinations(plan.variables, 2)):
        values = {name: dict.fromkeys(run.variables.get(name, "") for run in runs) for name in names}
        if sum(all(run.variables.get(name) in values[name] for name in names) for run in plan.runs) == len(runs):
            choice = " and ".join(f"{name} = {', '.join(values[name])}" for name in names)
            return f" These are the {len(runs)} runs with {choice}."
    return f" These are {len(runs)} runs, such as {runs[0]}."
