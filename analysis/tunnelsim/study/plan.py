"""Decides which runs a command asks for. OMNeT++ itself enumerates them."""

from __future__ import annotations

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tunnelsim.common.errors import UserError
from tunnelsim.common.paths import NED_FOLDERS, ROOT
from tunnelsim.simulator.installation import Simulator
from tunnelsim.simulator.strings import split_values, unquoted
from tunnelsim.study.identity import RunIdentities
from tunnelsim.study.ini.inifile import IniFile
from tunnelsim.study.ini.overrides import Override, apply_overrides
from tunnelsim.study.ini.ranges import MOST_RUNS, count_values
from tunnelsim.study.inputs import Inputs
from tunnelsim.study.own_code import OwnCode, prepare_own_code
from tunnelsim.study.queries import RefusedError, build_network, list_runs
from tunnelsim.study.study import Study

_PROFILE_DEFAULTS = [("**.cpu.algorithmFactor", "1"), ("**.cpu.balancing", "true")]
"""What a profile may leave out, and must not inherit from the study's."""


@dataclass(frozen=True)
class Request:
    """The options of `tunnelsim run` that choose runs."""

    full: bool = False
    overrides: list[Override] = field(default_factory=list)
    repeat: int | None = None
    config: str | None = None
    profile: Path | None = None

    @property
    def is_partial(self) -> bool:
        """Whether points of the study may be missing on purpose."""
        return self.config is not None or any(override.is_variable for override in self.overrides)

    def options(self) -> list[str]:
        """As they would be typed."""
        values = {
            "--repeat": self.repeat,
            "--config": self.config,
            "--profile": self.profile and self.profile.resolve(),
        }
        pairs = [*(("--set", override) for override in self.overrides), *values.items()]
        return [*(["--full"] * self.full), *(str(word) for pair in pairs if pair[1] is not None for word in pair)]


@dataclass(frozen=True)
class Run:
    """One simulation. Runs with the same `key` have the same results, unless `unknown` says why they may not."""

    config: str
    number: int
    variables: dict[str, str]
    repetition: int
    key: str
    unknown: str | None = None

    @property
    def file_stem(self) -> str:
        """The name of its result files."""
        return f"{self.config}-{self.number}"

    def __str__(self) -> str:
        values = [f"{name}={value}" for name, value in self.variables.items()]
        return f"{self.config} #{self.number} ({', '.join([*values, f'repetition={self.repetition}'])})"


@dataclass(frozen=True)
class Plan:
    """A study's runs, with the ini file of each configuration as it is to be run."""

    simulator: Simulator
    study: Study
    request: Request
    inis: dict[str, IniFile]
    inputs: Inputs
    own_code: OwnCode
    runs: list[Run]
    warnings: list[str]

    @property
    def folder(self) -> Path:
        """Where the runs start, as they would by hand."""
        return self.study.ini_path.parent

    @property
    def variables(self) -> list[str]:
        """Those that any of the runs has."""
        return list(dict.fromkeys(name for run in self.runs for name in run.variables))


def plan_study(simulator: Simulator, study: Study, request: Request) -> Plan:
    """Builds the study's own C++ in the cache, if it has any, and leaves no other file behind."""
    given = {ROOT / "src/tunnelsim", simulator.inet / "src/INET", simulator.inet / "src", *NED_FOLDERS}
    base = study.ini.without_paths(given)
    own = prepare_own_code(simulator, study, base)
    base = base.with_paths([*base.libraries(), *own.libraries], [*base.ned_folders(), *own.ned_folders])
    inputs = Inputs(simulator, base, study.ini_path.parent)
    configs = [request.config] if request.config else study.configs(full=request.full)
    inis = {config: _as_requested(base, config, request, inputs) for config in _affected(study, configs, request)}
    _require_few_enough(study, sum(_count_runs(ini, config) for config, ini in inis.items()))
    warnings = list(own.warnings)
    is_implied = "General" in inis and len(inis) > 1 and not study.has_side_experiments
    if is_implied and (error := _why_no_start(simulator, inis["General"], "General")):
        # A mistake that the other sections inherit comes to light in them.
        del inis["General"]
        warnings.append(
            f"{study.ini_path.name}: [General] is left out, because it cannot run on its own. "
            f"If it is only a base, give it `abstract = true`. OMNeT++ says: {error}"
        )
    runs = [run for config, ini in inis.items() for run in _enumerate(simulator, study, ini, config, inputs)]
    _require_few_enough(study, len(runs))
    if not runs:
        raise UserError(f"{study.name} has no runs with these settings: its constraint excludes them all.")
    return Plan(simulator, study, request, inis, inputs, own, runs, warnings)


def _why_no_start(simulator: Simulator, ini: IniFile, config: str) -> RefusedError | None:
    """None if the first or the last run builds its network."""
    try:
        build_network(simulator, ini, config, 0)
    except RefusedError as error:
        with suppress(RefusedError):
            if len(runs := list_runs(simulator, ini, config)) > 1:
                build_network(simulator, ini, config, runs[-1].number)
                return None
        return error
    return None


def _as_requested(ini: IniFile, config: str, request: Request, inputs: Inputs) -> IniFile:
    if request.profile:
        ini = _with_profile(ini, config, request.profile)
    if request.repeat is not None:
        ini = ini.with_settings(config, [("repeat", str(request.repeat))])
    return apply_overrides(ini, config, request.overrides, lambda name: inputs.vocabulary.types.get(name, set()))


def _with_profile(ini: IniFile, config: str, profile: Path) -> IniFile:
    fragment = IniFile.read(profile)
    if fragment.sections or not any(".cpu." in entry.key for entry in fragment.all_entries):
        raise UserError(f"{profile} is no CPU profile: one sets parameters such as **.cpu.cores, and has no sections.")
    # A variable's column must keep naming the value that its runs had.
    swept = {
        key.rpartition(".")[2] for key in ini.keys_by_variable(config).values() if ".cpu." in key or "hasCpu" in key
    }
    ini = ini.with_settings(config, [pair for pair in _PROFILE_DEFAULTS if pair[0].rpartition(".")[2] not in swept])
    kept = (entry for entry in fragment.all_entries if entry.key.rpartition(".")[2] not in swept)
    return ini.with_only([*(replace(entry, section=config) for entry in kept), *ini.all_entries])


def _affected(study: Study, configs: list[str], request: Request) -> list[str]:
    if study.has_side_experiments:
        # They are fixed sets of points. With other values they would only repeat the main one.
        return configs[:1] if request.is_partial else configs
    changed = {override.name for override in request.overrides if override.is_variable}
    known = {config: changed & set(study.ini.variables(config)) for config in configs}
    # If none has them all, the one that comes nearest shows which name is wrong.
    return [config for config in configs if known[config] == changed] or [max(configs, key=lambda c: len(known[c]))]


def _count_runs(ini: IniFile, config: str) -> int:
    """Before any constraint, which only listing them all could apply."""
    repeat = ini.option(config, "repeat") or ""
    independent = (variable for variable in ini.definitions(config).values() if not variable.leader)
    points = math.prod(count_values(split_values(variable.values)) for variable in independent)
    return points * (int(repeat) if repeat.isdecimal() else 1)


def _require_few_enough(study: Study, count: int) -> None:
    if count > MOST_RUNS:
        raise UserError(f"{study.name} would have {count:,} runs, and the limit is {MOST_RUNS:,}. Give fewer values.")


def _enumerate(simulator: Simulator, study: Study, ini: IniFile, config: str, inputs: Inputs) -> list[Run]:
    try:
        listed = list_runs(simulator, ini, config)
    except RefusedError as error:
        raise UserError(f"{study.name}, {config}: {error}") from error
    order = list(ini.variables(config))
    if "config" in order:
        raise UserError(f"{study.name}: rename the variable `config`. The tables have the section's name under it.")
    identities = RunIdentities(ini, config, inputs)
    runs = []
    for run in listed:
        names = (name for name in (*order, *run.variables) if name in run.variables)
        values = {name: unquoted(re.sub(r"\s*\n\s*", " ", run.variables[name])) for name in names}
        repetition, identity = int(values.pop("repetition")), identities.of(run)
        runs.append(Run(config, run.number, values, repetition, identity.key, identity.unknown))
    return runs
