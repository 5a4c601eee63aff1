"""Has OMNeT++ set up the network of each run, and finds which runs real Linux can reproduce.

Whatever the ini file assigns must either be used by the translation or equal its default. So a parameter that the
model gains is refused until the translation learns it.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from typing import NoReturn

from tunnelsim.measure.settings import Refusal, Settings
from tunnelsim.measure.translation import Translation, translate
from tunnelsim.simulator.result_files import Recorded
from tunnelsim.simulator.strings import unquoted
from tunnelsim.study.ini.patterns import is_option, matcher
from tunnelsim.study.plan import Plan, Run
from tunnelsim.study.queries import RefusedError, build_network, build_networks

_BATCH = 40
_WITHOUT_EFFECT = re.compile(r"(.*\.)?displayStringTextFormat")


@dataclass(frozen=True)
class Survey:
    """Both are by the runs' `file_stem`. A run that is not translated has one or more reasons."""

    translated: dict[str, Translation] = field(default_factory=dict)
    refused: dict[str, list[str]] = field(default_factory=dict)


def survey_plan(plan: Plan, jobs: int, on_progress: Callable[[int, int], None]) -> Survey:
    """`on_progress` takes the number of runs that have been looked at, and the total."""
    survey = Survey()
    by_config = ([run for run in plan.runs if run.config == config] for config in plan.inis)
    batches = [runs[start : start + _BATCH] for runs in by_config for start in range(0, len(runs), _BATCH)]
    surveyors = {config: _Surveyor(plan, config) for config in plan.inis}
    on_progress(0, len(plan.runs))
    with ThreadPoolExecutor(jobs) as pool:
        for part in pool.map(lambda batch: surveyors[batch[0].config].survey(batch), batches):
            survey.translated.update(part.translated)
            survey.refused.update(part.refused)
            on_progress(len(survey.translated) + len(survey.refused), len(plan.runs))
    return survey


class _Surveyor:
    """For the runs of one configuration."""

    def __init__(self, plan: Plan, config: str) -> None:
        self._simulator, self._ini, self._config = plan.simulator, plan.inis[config], config
        self._times_reads = any(metric.scalar == "longestStall" for metric in plan.study.metrics().values())
        self._entries = [entry for entry in self._ini.entries(config) if "." in entry.key and not is_option(entry.key)]
        self._key_of = cache(self._assigning_key)

    def survey(self, runs: list[Run]) -> Survey:
        survey = Survey()
        built = build_networks(self._simulator, self._ini, self._config, [run.number for run in runs])
        by_paths: dict[tuple[str, ...], list[tuple[Run, Settings]]] = defaultdict(list)
        for run in runs:
            try:
                recorded = built.get(run.number) or self._explain(run)
                network = self._settings(recorded)
                limit_s, seed_set = _time_limit(dict(reversed(recorded.entries))), recorded.seed_set
                survey.translated[run.file_stem] = translate(network, limit_s, seed_set, times_reads=self._times_reads)
            except Refusal as refusal:
                survey.refused[run.file_stem] = [str(refusal)]
                continue
            if paths := tuple(p for p in network.keys if p not in network.used and not _WITHOUT_EFFECT.fullmatch(p)):
                by_paths[paths].append((run, network))
        for paths, group in by_paths.items():
            for run, reasons in self._changed(paths, group):
                del survey.translated[run.file_stem]
                survey.refused[run.file_stem] = reasons
        return survey

    def _explain(self, run: Run) -> NoReturn:
        try:
            build_network(self._simulator, self._ini, self._config, run.number)
        except RefusedError as error:
            raise Refusal(f"OMNeT++ cannot set up the network: {error}".removesuffix(".")) from error
        raise Refusal("OMNeT++ recorded no parameters of the network")

    def _assigning_key(self, path: str) -> str | None:
        entry = next((entry for entry in self._entries if matcher(entry.key)(path)), None)
        return entry.key if entry and entry.value != "default" else None

    def _settings(self, recorded: Recorded) -> Settings:
        keys = {path.partition(".")[2]: key for path in recorded.parameters if (key := self._key_of(path))}
        for key, value in recorded.entries:
            # An empty type removes a module, and so leaves no parameter to compare.
            if key.endswith("typename") and not key.endswith("security.typename") and not unquoted(value):
                raise Refusal(f'`{key} = ""`: the guest cannot leave a module out')
        return Settings(_without_network(recorded.parameters), keys)

    def _changed(self, paths: tuple[str, ...], group: list[tuple[Run, Settings]]) -> Iterator[tuple[Run, list[str]]]:
        """The runs in which any of these parameters differs from its default, with a reason for each key."""
        ini = self._ini.with_settings(self._config, [(f"*.{path}", "default") for path in paths])
        built = build_networks(self._simulator, ini, self._config, [run.number for run, _ in group])
        for run, network in group:
            defaults = _without_network(built[run.number].parameters) if run.number in built else {}
            changed = (path for path in paths if defaults.get(path) != network.values[path])
            if reasons := [f"{network.describe(path)}: the guest has no such setting" for path in changed]:
                yield run, list(dict.fromkeys(reasons))


def _without_network(parameters: dict[str, str]) -> dict[str, str]:
    return {path.partition(".")[2]: value for path, value in parameters.items()}


def _time_limit(options: dict[str, str]) -> float | None:
    if _seconds("warmup-period", options.get("warmup-period", "0s")):
        raise Refusal(f"`warmup-period = {options['warmup-period']}`: the guest measures from the start")
    return _seconds("sim-time-limit", options["sim-time-limit"]) if "sim-time-limit" in options else None


def _seconds(option: str, text: str) -> float:
    units = {"us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600}
    if not (time := re.fullmatch(rf"(\d+\.?\d*) *({'|'.join(units)})", text)):
        raise Refusal(f"`{option} = {text}`: it must be one number with a unit, such as 90s")
    return float(time[1]) * units[time[2]]
