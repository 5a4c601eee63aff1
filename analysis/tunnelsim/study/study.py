"""Finds studies: a folder with an omnetpp.ini and a study.toml, or a bare ini file."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from tunnelsim.common.errors import UserError, did_you_mean
from tunnelsim.common.paths import SIMULATIONS
from tunnelsim.study.description import PLACEHOLDER, Description, Metric, column_pattern, read_description
from tunnelsim.study.ini.inifile import IniFile


@cache
def _catalogue() -> Description:
    return read_description(Path(__file__).with_name("catalogue.toml"))


@dataclass(frozen=True)
class Study:
    """The ini file defines the runs; the description says what to make of them."""

    name: str
    ini_path: Path
    description: Description

    @cached_property
    def ini(self) -> IniFile:
        """The parsed ini file."""
        return IniFile.read(self.ini_path)

    @property
    def is_built_in(self) -> bool:
        """Whether it is a folder in simulations/."""
        return self.ini_path == SIMULATIONS / self.name / "omnetpp.ini"

    @property
    def source(self) -> str:
        """What find_study() takes to find it again."""
        return self.name if self.is_built_in else str(self.ini_path)

    def configs(self, *, full: bool) -> list[str]:
        """The main configuration of a form, then its side experiments."""
        wanted = self.description.full if full else self.description.quick
        present = self.ini.configs()
        if wanted[0] in present or {"full" if full else "quick"} & self.description.model_fields_set:
            return wanted
        if full:
            raise UserError(f"{self.ini_path} has no [Config Full].")
        if self.ini.option("General", "network") is None:
            present.remove("General")
        return [name for name in present if not self.ini.is_abstract(name)] or ["General"]

    @property
    def has_side_experiments(self) -> bool:
        """False where the configurations are simply the sections of an ini file, and so of equal rank."""
        return bool({"quick", "full"} & self.description.model_fields_set)

    def metrics(self) -> dict[str, Metric]:
        """The columns of runs.csv. A study that lists none gets all that the catalogue knows."""
        known = _catalogue().metrics | self.description.metrics
        listed = [column for column in self.description.columns if column not in self.description.derived_columns]
        conditions = [metric.only_if for metric in self.description.metrics.values() if metric.only_if]
        for column in [*listed, *conditions]:
            if column not in known:
                raise UserError(
                    f"{self.name}: no metric {column!r}. The metrics are {', '.join(known)}."
                    + did_you_mean(column, known)
                )
        formulas = " ".join(column.value for column in self.description.computed.values())
        used = [name for name in re.findall(r"(?:baseline_)?(\w+)", formulas) if name in known]
        chosen = [*listed, *used, *conditions] if self.description.columns else known
        return {column: known[column] for column in chosen} | self.description.metrics

    def label(self, column: str) -> str:
        """A variable's or metric's name for an axis."""
        means = {name: span.label for curve in self.description.curves.values() for name, span in curve.means.items()}
        computed = {name: column.label for name, column in self.description.computed.items()}
        labels = _catalogue().labels | means | computed | self.description.labels
        for name, metric in (_catalogue().metrics | self.description.metrics).items():
            if match := re.fullmatch(column_pattern(name), column):
                return labels.get(column, PLACEHOLDER.sub("".join(match.groups()), metric.label))
        return labels.get(column, column)


def built_in_studies() -> list[Study]:
    """Every folder in simulations/ that has an omnetpp.ini."""
    return [_load(ini) for ini in sorted(SIMULATIONS.glob("*/omnetpp.ini"))]


def find_study(name_or_path: str) -> Study:
    """By its name in `tunnelsim list`, or by the path of a folder or ini file."""
    names = sorted(ini.parent.name for ini in SIMULATIONS.glob("*/omnetpp.ini"))
    if name_or_path in names:
        return _load(SIMULATIONS / name_or_path / "omnetpp.ini")
    path = Path(os.path.expanduser(name_or_path))  # noqa: PTH111 (Path raises an error for an unknown user)
    # A link to an ini file is a study where the link is, as it is for opp_run.
    ini = path.resolve() / "omnetpp.ini" if path.is_dir() else path.parent.resolve() / path.name
    if not ini.is_file():
        raise UserError(
            f"No study {name_or_path!r}. Give one of {', '.join(names)}, an ini file, or a folder with an omnetpp.ini."
            + did_you_mean(name_or_path, [*names, *_neighbours(Path(name_or_path))])
        )
    if re.search("[\\udc80-\\udcff]", str(ini)):
        raise UserError(f"The path {os.fsencode(ini)!r} is not UTF-8. Rename it.")
    return _load(ini)


def _neighbours(path: Path) -> list[str]:
    return [str(path.parent / ini.name) for ini in path.parent.glob("*.ini")]


def _load(ini: Path) -> Study:
    name = ini.parent.name if ini.name == "omnetpp.ini" else ini.stem
    toml = ini.with_name("study.toml") if ini.name == "omnetpp.ini" else ini.with_suffix(".toml")
    return Study(name, ini, read_description(toml) if toml.exists() else Description(title=name))
