"""Finds the settings that OMNeT++ would ignore without a word."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from tunnelsim.common.errors import UserError
from tunnelsim.simulator.fork_server import ForkServer
from tunnelsim.simulator.strings import unquoted
from tunnelsim.study.ini.inifile import IniFile
from tunnelsim.study.ini.inireader import Entry
from tunnelsim.study.ini.overrides import Override
from tunnelsim.study.ini.patterns import is_option, matcher, segments
from tunnelsim.study.plan import Plan, Run
from tunnelsim.study.vetting.shadowing import follows_its_include, hidden_entries, hider_of, is_own
from tunnelsim.study.vetting.spelling import mistake_in, nearest_setting, unknown_in
from tunnelsim.study.vetting.trials import Trials


def vet_plan(plan: Plan) -> list[str]:
    """Raises UserError for a setting that is wrong, and returns a warning for each that merely has no effect."""
    configs_by_key: dict[str, list[str]] = {}
    for config, ini in plan.inis.items():
        for key in dict.fromkeys(entry.key for entry in ini.entries(config) if is_own(entry)):
            configs_by_key.setdefault(key, []).append(config)
    if plan.study.is_built_in and not configs_by_key and not plan.request.overrides:
        return plan.warnings
    warnings: list[str | None] = [*plan.warnings, *_check_order(plan)]
    with closing(ForkServer()) as server:
        vetting = _Vetting(plan, Trials(plan, server))
        parameters = [key for key in configs_by_key if "." in key and not is_option(key)]
        vetting.require_a_network(parameters)
        warnings += (
            vetting.check_override(override) for override in plan.request.overrides if not override.is_variable
        )
        warnings += (vetting.check_line(key, configs_by_key[key]) for key in parameters)
        warnings += (
            vetting.check_option(key, f"{plan.study.ini_path.name}: {key}", configs)
            for key, configs in configs_by_key.items()
            if "." in key and is_option(key)
        )
        for config in plan.inis:
            warnings += vetting.check_variables(config, set(configs_by_key))
    return list(dict.fromkeys(filter(None, warnings)))


def _check_order(plan: Plan) -> Iterator[str]:
    sections = {section for config, ini in plan.inis.items() for section in ini.ancestry(config)}
    files = [[entry for entry in plan.study.ini.all_entries if entry.section in sections]]
    if plan.request.profile:
        files.append(list(IniFile.read(plan.request.profile).all_entries))
    for entry, winner in (pair for entries in files for pair in hidden_entries(entries) if is_own(pair[0])):
        _refuse_if_too_late(entry, winner)
        yield f"{entry.file.name}: `{entry}` has no effect, because `{winner}` comes first."


def _refuse_if_too_late(entry: Entry, winner: Entry) -> None:
    if follows_its_include(entry, winner):
        raise UserError(
            f"{entry.place}: `{entry}` has no effect, because `{winner}` comes first, in {winner.file.name}. "
            f"The first match wins, so move your line above the include."
        )


class _Vetting:
    def __init__(self, plan: Plan, trials: Trials) -> None:
        self._plan, self._trials = plan, trials

    def require_a_network(self, own_keys: list[str]) -> None:
        """If some runs can start, those that cannot are failures like any other."""
        if next(self._trials.networks(), None) is not None:
            return
        for key in (*(entry.name for entry in self._plan.request.overrides if not entry.is_variable), *own_keys):
            if mistake := mistake_in(key, self._plan.inputs.vocabulary):
                raise UserError(f"{self._plan.study.name}: {key}: {mistake}")
        first = self._plan.runs[0]
        if isinstance(error := self._trials.outcome(first), str):
            raise UserError(f"{self._plan.study.name}, {first}:\n{error}")

    def check_override(self, override: Override) -> str | None:
        """A section may lack the module. One that has it must take the value, or its rows would claim it."""
        if override.is_option:
            return self.check_option(override.name, f"--set {override}", list(self._plan.inis))
        is_taken = False
        for config in self._plan.inis:
            ends = (parameters for _, parameters in islice(self._trials.networks([config]), 2))
            if any(override.matches(path) for parameters in ends for path in parameters):
                is_taken |= self._is_taken(override, [config])
        if is_taken or self._is_taken(override, list(self._plan.inis)):
            return None
        raise UserError(
            f"--set {override}: no parameter in any of the runs matches {override.name}.{self._nearest(override.name)}"
        )

    def _is_taken(self, override: Override, configs: list[str]) -> bool:
        """False if it matches nothing."""
        fixed = None
        for run, parameters in self._trials.networks(configs):
            values = [value for path, value in parameters.items() if override.matches(path)]
            if (values or override.name.endswith(".typename")) and self._trials.is_applied(override.name, run):
                return True
            fixed = fixed or (values and f"{values[0]} in {run.config}")
        if fixed:
            raise UserError(f"--set {override}: the network fixes this parameter at {fixed}, or an earlier --set does.")
        return False

    def check_option(self, key: str, place: str, configs: list[str]) -> str | None:
        """Modules come into being during a run too, so one that is missing at its start is only worth a warning."""
        if mistake := mistake_in(key, self._plan.inputs.vocabulary):
            raise UserError(f"{place}: {mistake}")
        if unknown := unknown_in(key, self._plan.inputs.vocabulary):
            return f"{place} may match nothing: no NED file has {unknown[0]}."
        # The module, then the name of a result.
        patterns = [".".join(segments(key)[:end]) for end in (-1, -2)]
        modules = (path.rpartition(".")[0] for _, parameters in self._trials.networks(configs) for path in parameters)
        for module in modules:
            if any(matcher(pattern)(path) for pattern in patterns for path in (module, f"{module}.any")):
                return None
        return f"{place} may match nothing: no run starts with such a module."

    def check_variables(self, config: str, own: set[str]) -> Iterator[str]:
        """The column of a hidden variable would name values that no run had."""
        ini = self._plan.inis[config]
        overrides = {override.name: override for override in self._plan.request.overrides}
        for variable in ini.variables(config):
            networks = (parameters for _, parameters in self._trials.networks([config]))
            hider = hider_of(variable, ini.entries(config), networks)
            if hider in overrides:
                raise UserError(
                    f"--set {overrides[hider]} hides the variable {variable}. Use --set {variable}=... instead."
                )
            if hider and variable in overrides:
                raise UserError(f"--set {overrides[variable]} would have no effect in {config}, where {hider} wins.")
            if hider in own:
                yield f"{self._plan.study.name}: the variable {variable} has no effect in {config}: {hider} wins."

    def check_line(self, key: str, configs: list[str]) -> str | None:
        name = self._plan.study.ini_path.name
        matches = matcher(key)
        fixed = late = None
        has_started = False
        for run, parameters in self._trials.networks(configs):
            has_started = True
            entry, winners = self._winners(key, run, list(filter(matches, parameters)))
            reached = [path for path, winner in winners.items() if winner is entry]
            if any(_is_same(entry.value, parameters[path]) for path in reached):
                return None
            if reached and self._trials.is_applied(key, run):
                return None
            if reached:
                fixed = parameters[reached[0]]
            elif not all(follows_its_include(entry, winner) for winner in winners.values()):
                return None  # an earlier line that wins is how a section overrides its base
            elif winners:
                late = entry, next(iter(winners.values()))
        if fixed is not None:
            return f"{name}: {key} has no effect: the network fixes this parameter at {fixed}."
        if late:
            _refuse_if_too_late(*late)
        if mistake := mistake_in(key, self._plan.inputs.vocabulary):
            raise UserError(f"{name}: {key} matches no parameter.{self._nearest(key) or ' ' + mistake}")
        return f"{name}: {key} matches no parameter in these runs.{self._nearest(key)}" if has_started else None

    def _winners(self, key: str, run: Run, paths: list[str]) -> tuple[Entry, dict[str, Entry]]:
        """The key's entry, and for each of the paths that it matches the first entry that does."""
        entries = [entry for entry in self._plan.inis[run.config].entries(run.config) if "." in entry.key]
        winners = {path: next(entry for entry in entries if matcher(entry.key)(path)) for path in paths}
        return next(entry for entry in entries if entry.key == key), winners

    def _nearest(self, key: str) -> str:
        paths = {path: None for _, parameters in self._trials.networks() for path in parameters}
        return nearest_setting(key, list(paths))


def _is_same(written: str, recorded: str) -> bool:
    """A cheap look that spares most lines a network of their own."""
    return unquoted(written).replace(" ", "") == unquoted(recorded).replace(" ", "")
