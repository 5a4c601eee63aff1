"""Fits parameters of a CPU profile to published figures, by simulating until they are met."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tunnelsim.common.errors import UserError
from tunnelsim.common.textfiles import read_text
from tunnelsim.results.tables import format_number, format_value
from tunnelsim.run.campaign import run_study
from tunnelsim.run.executor import LocalExecutor
from tunnelsim.run.sweep import Listener
from tunnelsim.simulator.installation import Simulator
from tunnelsim.study.description import Fit
from tunnelsim.study.ini.inifile import IniFile
from tunnelsim.study.ini.overrides import Override
from tunnelsim.study.plan import Request, plan_study
from tunnelsim.study.study import Study

Vector = NDArray[np.float64]
TOLERANCE = 0.01
_MOST_STEPS = 12


@dataclass(frozen=True)
class Quantity:
    """A number as an ini file has it."""

    number: float
    unit: str

    def __str__(self) -> str:
        return f"{float(f'{self.number:.3g}'):g}{self.unit}"


def fit_profile(simulator: Simulator, study: Study, report: Callable[[str], None]) -> list[Quantity]:
    """One value for each of the study's fits, starting from those in the profile."""
    fits = study.description.fits
    if not fits:
        raise UserError(f"{study.name} has nothing to fit: its study.toml has no [[fits]].")
    start = [stored_value(study, fit) for fit in fits]

    def quantities(logarithms: Vector) -> list[Quantity]:
        return [Quantity(old.number * factor, old.unit) for old, factor in zip(start, np.exp(logarithms), strict=True)]

    def misses(logarithms: Vector) -> Vector:
        values = quantities(logarithms)
        settings = [f"{name_of(fit)}={value}" for fit, value in zip(fits, values, strict=True)]
        results = [_simulate(simulator, study, fit, values) for fit in fits]
        outcomes = (
            f"{fit.metric} {format_number(got)} for {fit.target:g}" for fit, got in zip(fits, results, strict=True)
        )
        report(f"{', '.join(settings)}: {', '.join(outcomes)}")
        return np.log(np.array(results) / [fit.target for fit in fits])

    solution = solve(misses, len(fits))
    if solution is None:
        raise UserError(f"{study.name}: no values within {TOLERANCE:.0%} of the targets after {_MOST_STEPS} steps.")
    return quantities(solution)


def solve(misses: Callable[[Vector], Vector], count: int) -> Vector | None:
    """Newton's method from 0. Its differences are wide, because a simulation's result is not smooth."""
    difference, longest_step = 0.2, 1.5
    point = np.zeros(count)
    slopes = np.eye(count)
    for step in range(_MOST_STEPS):
        miss = misses(point)
        if np.abs(miss).max() <= TOLERANCE:
            return point
        if step % 3 == 0:
            slopes = np.array([misses(point + difference * unit) - miss for unit in np.eye(count)]).T / difference
        point = point - np.clip(np.linalg.lstsq(slopes, miss, rcond=None)[0], -longest_step, longest_step)
    return None


def name_of(fit: Fit) -> str:
    """What it sets, for a message."""
    return f"{fit.algorithm}.perByte" if fit.algorithm else fit.parameter


def _simulate(simulator: Simulator, study: Study, fit: Fit, values: list[Quantity]) -> float:
    point = [Override(name, (format_value(value),)) for name, value in fit.where.items()]
    text = "\n".join(map(str, IniFile.read(_path(study, fit)).all_entries))
    for other, value in zip(study.description.fits, values, strict=True):
        text = _with_value(text, other, value) if other.profile == fit.profile else text
    with tempfile.TemporaryDirectory() as out:
        profile = Path(out) / "candidate.ini"
        profile.write_text(text, encoding="utf-8")
        plan = plan_study(simulator, study, Request(overrides=point, profile=profile))
        summary = run_study(plan, Path(out), LocalExecutor(1), Listener())
    if summary.failures or summary.results is None:
        raise UserError(f"{study.name}, {summary.failures[0].run}:\n{summary.failures[0].error}")
    runs = summary.results.runs
    if len(runs) != runs["repetition"].nunique():
        raise UserError(f"{study.name}: the fit of {fit.parameter} must give each variable one value in `where`.")
    if fit.metric not in runs or not (runs[fit.metric] > 0).all():
        raise UserError(f"{study.name}: the run for {fit.parameter} gave no {fit.metric} above 0.")
    return float(runs[fit.metric].mean())


def stored_value(study: Study, fit: Fit) -> Quantity:
    """What the profile has now."""
    match = _find(read_text(_path(study, fit)), fit)
    return Quantity(float(match["number"]), match["unit"])


def store_value(study: Study, fit: Fit, value: Quantity) -> None:
    """Changes the number, and nothing else of the profile."""
    path = _path(study, fit)
    path.write_bytes(_with_value(path.read_bytes().decode(), fit, value).encode())


def _path(study: Study, fit: Fit) -> Path:
    return study.ini_path.parent / fit.profile


def _with_value(text: str, fit: Fit, value: Quantity) -> str:
    match = _find(text, fit)
    return f"{text[: match.start('number')]}{value}{text[match.end('unit') :]}"


def _find(text: str, fit: Fit) -> re.Match[str]:
    before = (
        rf'"{re.escape(fit.algorithm)}".*perByte: *' if fit.algorithm else rf"^\ufeff?{re.escape(fit.parameter)} *= *"
    )
    match = re.search(rf"{before}(?P<number>\d*\.?\d+(e-?\d+)?)(?P<unit>[A-Za-z]*)\s*([#}},]|$)", text, re.MULTILINE)
    if match is None or float(match["number"]) == 0:
        raise UserError(f"{fit.profile} does not set {name_of(fit)} to a number above 0, from which to start.")
    return match
