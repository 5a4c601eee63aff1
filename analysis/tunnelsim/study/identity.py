"""Names a run by all that decides its results: its resolved settings, its seed and the model's build."""

from __future__ import annotations

import re
from dataclasses import dataclass

from tunnelsim.common.digests import digest_of
from tunnelsim.study.ini.inifile import IniFile
from tunnelsim.study.ini.inireader import Entry
from tunnelsim.study.ini.outputs import names_output
from tunnelsim.study.ini.variables import find_variables, variables_in
from tunnelsim.study.inputs import Inputs
from tunnelsim.study.queries import ListedRun

_WITHOUT_EFFECT = {
    *("abstract", "constraint", "description", "extends", "iteration-nesting-order", "repeat"),
    *("output-scalar-file", "output-vector-file", "result-dir"),
}
"""These choose the runs or the place of their files, and change nothing in any of them."""

_NEVER_THE_SAME = {"processid", "runid", "datetime", "datetimef", "inifile"}


@dataclass(frozen=True)
class Identity:
    """Runs with the same `key` have the same results, unless `unknown` names something that the key cannot follow."""

    key: str
    unknown: str | None


def settings_digest(ini: IniFile, config: str) -> str:
    """Equal for two configurations whose runs can differ only by the values of their variables."""
    lines = []
    for entry in ini.entries(config):
        value = entry.value
        for variable, place in reversed(list(find_variables(value))):
            value = f"{value[: place.start]}${{{variable.name or variable.values}}}{value[place.stop :]}"
        if entry.key not in {*_WITHOUT_EFFECT, "load-libs", "ned-path"} and not entry.key.endswith("-label"):
            lines.append(f"{entry.key}={' '.join(value.split())}")
    return f"ini-{digest_of(lines)[:12]}"


class RunIdentities:
    """Those of one configuration's runs. Neither its name nor its other points are part of them."""

    def __init__(self, ini: IniFile, config: str, inputs: Inputs) -> None:
        self._inputs = inputs
        self._entries = ini.entries(config)
        self._varying = [index for index, entry in enumerate(self._entries) if "${" in entry.value]
        self._changing = {i for i in self._varying if _NEVER_THE_SAME & set(variables_in(self._entries[i].value))}
        self._has_own_seed = ini.option(config, "seed-set") is not None
        self._lines = [("", None) if "${" in entry.value else self._line(entry, entry.value) for entry in self._entries]

    def of(self, run: ListedRun) -> Identity:
        """From the values that OMNeT++ has filled in."""
        lines = list(self._lines)
        for index, value in zip(self._varying, run.filled, strict=True):
            entry = self._entries[index]
            lines[index] = self._changing_line(entry, run) if index in self._changing else self._line(entry, value)
        seed = "" if self._has_own_seed else str(run.number)
        key = digest_of([self._inputs.digest, run.variables["repetition"], seed, *(text for text, _ in lines if text)])
        return Identity(key, next((unknown for _, unknown in lines if unknown), self._inputs.unknown))

    def _line(self, entry: Entry, value: str) -> tuple[str, str | None]:
        if entry.key in _WITHOUT_EFFECT:
            return "", None
        data = self._inputs.data_in(entry, value)
        return f"{entry.key}={value} {data.digests}", data.unknown

    def _changing_line(self, entry: Entry, run: ListedRun) -> tuple[str, str | None]:
        """The date may well be in the name of an output, or in a label."""
        if entry.key in _WITHOUT_EFFECT:
            return "", None
        is_harmless = names_output(entry.key) or re.search("[lL]abel$", entry.key)
        return f"{entry} {run.variables}", None if is_harmless else f"`{entry.key}`"
