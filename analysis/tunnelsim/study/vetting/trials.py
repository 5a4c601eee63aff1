"""Builds the networks of some of a plan's runs, to see which parameters they have."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from tunnelsim.simulator.fork_server import ForkServer
from tunnelsim.study.ini.inifile import IniFile
from tunnelsim.study.plan import Plan, Run
from tunnelsim.study.queries import RefusedError, build_network

_MOST_NETWORKS = 32
_POISON = "@unusable@"
"""No expression. OMNeT++ complains of it only if a parameter is to get it."""


class Trials:
    """A network is built when it is first asked for."""

    def __init__(self, plan: Plan, server: ForkServer) -> None:
        self._plan, self._server = plan, server
        self._built: dict[str, dict[str, str] | str] = {}
        self._samples: dict[frozenset[str], list[Run]] = {}

    def networks(self, configs: Collection[str] | None = None) -> Iterator[tuple[Run, dict[str, str]]]:
        """The parameters of each sampled run that starts, in these configurations or in all."""
        chosen = frozenset(self._plan.inis if configs is None else configs)
        if chosen not in self._samples:
            self._samples[chosen] = _sample([run for run in self._plan.runs if run.config in chosen])
        for run in self._samples[chosen]:
            if isinstance(parameters := self.outcome(run), dict):
                yield run, parameters

    def outcome(self, run: Run) -> dict[str, str] | str:
        """The parameters, or the error."""
        if run.key not in self._built:
            self._built[run.key] = self._build(self._plan.inis[run.config], run)
        return self._built[run.key]

    def is_applied(self, key: str, run: Run) -> bool:
        """Whether any parameter takes its value from this key, in a run that starts as it is."""
        ini = self._plan.inis[run.config]
        # The poison goes in front, so that a variable which the line defines keeps the run's number.
        entries = (replace(e, value=f"{_POISON} {e.value}") if e.key == key else e for e in ini.all_entries)
        return isinstance(self._build(ini.with_only(entries), run), str)

    def _build(self, ini: IniFile, run: Run) -> dict[str, str] | str:
        try:
            return build_network(self._plan.simulator, ini, run.config, run.number, self._server)
        except RefusedError as error:
            return str(error)


def _sample(runs: list[Run]) -> list[Run]:
    """Both ends of every configuration, which tend to have its smallest and largest network, then each value once."""
    points = [run for run in runs if run.repetition == 0] or runs
    if len(points) <= _MOST_NETWORKS:
        return [*points[:1], *reversed(points[1:])]
    ends = [*{run.config: run for run in reversed(points)}.values(), *{run.config: run for run in points}.values()]
    by_variable: dict[tuple[str, str], dict[str, Run]] = {}
    for run in points:
        for name, value in run.variables.items():
            by_variable.setdefault((run.config, name), {})[value] = run
    others = [run for by_value in sorted(by_variable.values(), key=len) for run in by_value.values()]
    return list({run.file_stem: run for run in (*ends, *others)}.values())[: max(_MOST_NETWORKS, len(ends))]
