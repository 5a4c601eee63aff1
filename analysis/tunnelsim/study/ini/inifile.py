"""An OMNeT++ ini file, and copies of it with other values.

OMNeT++ lets neither the command line nor a derived section redefine an iteration variable, hence the copies. They also
keep an edit during a sweep from reaching the later runs.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path

from tunnelsim.common.errors import UserError, did_you_mean
from tunnelsim.simulator.strings import quoted, unquoted
from tunnelsim.study.ini.inheritance import linearize
from tunnelsim.study.ini.inireader import COMMAND_LINE, Entry, read_entries
from tunnelsim.study.ini.variables import Variable, find_variables, variables_in


@dataclass(frozen=True)
class IniFile:
    """With its includes in place."""

    path: Path
    sections: tuple[str, ...]
    all_entries: tuple[Entry, ...]

    @staticmethod
    def read(path: Path) -> IniFile:
        """Raises UserError for a line that is no entry, heading or include."""
        sections, entries = read_entries(path)
        return IniFile(path.parent.resolve() / path.name, tuple(sections), tuple(entries))

    def configs(self) -> list[str]:
        """The names of the sections. General exists even without a heading."""
        return list(dict.fromkeys(["General", *self.sections]))

    def entries(self, config: str) -> list[Entry]:
        """Those that apply to a section, in the order in which they win."""
        return [entry for section in self.ancestry(config) for entry in self._by_section.get(section, [])]

    def ancestry(self, config: str) -> list[str]:
        """A section and its bases, in the order in which they win."""
        if config not in self._ancestries:
            raise UserError(
                f"{self.path} has no configuration {config!r}. It has {', '.join(self.configs())}."
                + did_you_mean(config, self.configs())
            )
        return self._ancestries[config]

    def option(self, config: str, name: str) -> str | None:
        """The value of an option such as `repeat`."""
        return next((entry.value for entry in self.entries(config) if entry.key == name), None)

    def is_abstract(self, config: str) -> bool:
        """Whether a section is only a base for others."""
        return self._own_option(config, "abstract") == "true"

    def definitions(self, config: str) -> dict[str, Variable]:
        """The variables that a section defines or inherits. Those without a name are numbered, as by OMNeT++."""
        numbers = map(str, count())
        found = (variable for entry in self.entries(config) for variable, _ in find_variables(entry.value))
        named = (replace(variable, name=variable.name or next(numbers)) for variable in found if variable.values)
        return {variable.name: variable for variable in named}

    def variables(self, config: str) -> dict[str, str]:
        """Those that have a name, with their values as written."""
        return {name: variable.written for name, variable in self.definitions(config).items() if not name.isdigit()}

    def keys_by_variable(self, config: str) -> dict[str, str]:
        """For each variable, the first parameter whose value has it."""
        keys: dict[str, str] = {}
        for entry in self.entries(config):
            for name in variables_in(entry.value) if "." in entry.key else []:
                keys.setdefault(name, entry.key)
        return {name: keys[name] for name in self.variables(config) if name in keys}

    def libraries(self) -> list[Path]:
        """What `load-libs` names."""
        return self._paths("load-libs", r'"[^"]*"|\S+')

    def ned_folders(self) -> list[Path]:
        """What `ned-path` names."""
        return [path.resolve() for path in self._paths("ned-path", r"[^;:\s](?:[^;:]*[^;:\s])?")]

    def without_paths(self, given: set[Path]) -> IniFile:
        """A copy that leaves these libraries and NED folders to the command line."""
        libraries = [path for path in self.libraries() if path not in given]
        return self.with_paths(libraries, [path for path in self.ned_folders() if path not in given])

    def with_paths(self, libraries: list[Path], ned_folders: list[Path]) -> IniFile:
        """A copy that names these in place of its own."""
        values = {"load-libs": " ".join(f'"{path}"' for path in libraries), "ned-path": ";".join(map(str, ned_folders))}
        others = (entry for entry in self.all_entries if entry.section != "General" or entry.key not in values)
        return self.with_only(others).with_settings("General", [(k, quoted(v)) for k, v in values.items() if v])

    def with_variables(self, config: str, variables: dict[str, Variable]) -> IniFile:
        """A copy of a section and its bases, in which these take the place of the definitions of their names."""
        numbers = map(str, count())

        def changed(entry: Entry) -> Entry:
            value, end = "", 0
            for old, place in find_variables(entry.value):
                if old.values and (new := variables.get(old.name or next(numbers))):
                    value, end = f"{value}{entry.value[end : place.start]}{new}", place.stop
            return replace(entry, value=value + entry.value[end:])

        return replace(self, sections=tuple(self.ancestry(config))).with_only(map(changed, self.entries(config)))

    def with_settings(self, config: str, settings: list[tuple[str, str]]) -> IniFile:
        """A copy with keys and values at the top of a section, where they win over all others."""
        file = self.path.with_name(COMMAND_LINE)
        first = 2 + max((entry.line for entry in self.all_entries if entry.is_added), default=0)
        added = (Entry(config, key, value, file, line) for line, (key, value) in enumerate(settings, first))
        return self.with_only([*added, *self.all_entries])

    def with_only(self, entries: Iterable[Entry]) -> IniFile:
        """A copy with these entries in place of its own."""
        return replace(self, all_entries=tuple(entries))

    def text(self, config: str) -> str:
        """A section and its bases, for people to read."""
        lines = (line for name in self.ancestry(config) for line in (f"[{name}]", *self._by_section.get(name, [])))
        return "".join(f"{line}\n" for line in lines)

    @cached_property
    def startup_options(self) -> tuple[Entry, ...]:
        """Those of General. opp_run reads no other entry until it has loaded the libraries and NED files."""
        return tuple(entry for entry in self._by_section.get("General", []) if "." not in entry.key)

    @cached_property
    def _by_section(self) -> dict[str, list[Entry]]:
        sections: dict[str, list[Entry]] = {}
        for entry in self.all_entries:
            sections.setdefault(entry.section, []).append(entry)
        return sections

    @cached_property
    def _ancestries(self) -> dict[str, list[str]]:
        bases = {name: re.findall(r"[^,\s]+", self._own_option(name, "extends")) for name in self.configs()}
        return linearize({name: named or ["General"] for name, named in bases.items()} | {"General": []})

    def _own_option(self, section: str, name: str) -> str:
        return next((entry.value for entry in self._by_section.get(section, []) if entry.key == name), "")

    def _paths(self, option: str, item: str) -> list[Path]:
        """Only the folder is resolved, since a library's name is no file."""
        for entry in self._by_section.get("General", []):
            if entry.key == option:
                names = (name.strip('"') for name in re.findall(item, unquoted(entry.value)))
                paths = (Path(os.path.normpath(entry.file.parent / name)) for name in names)
                return [path.parent.resolve() / path.name for path in paths]
        return []
