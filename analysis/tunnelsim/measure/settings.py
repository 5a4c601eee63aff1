"""The parameters of one run's network, as OMNeT++ has set them up, and which of them the translation has used."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from typing import NoReturn

from tunnelsim.simulator.strings import unquoted


class Refusal(Exception):  # noqa: N818
    """Real Linux cannot reproduce a setting. The message names it."""


@dataclass(frozen=True)
class Settings:
    """A module's view of them. Paths leave out the network's name. `keys` has the ini key that assigns a path."""

    values: dict[str, str]
    keys: dict[str, str]
    used: set[str] = field(default_factory=set)
    path: str = ""

    def __truediv__(self, module: str) -> Settings:
        return Settings(self.values, self.keys, self.used, self._path_of(module))

    def accept(self, *names: str) -> None:
        """For parameters whose whole effect is on others that the translation reads, or on no result."""
        self.used.update(map(self._path_of, names))

    def has(self, name: str) -> bool:
        """Whether there is such a parameter."""
        return self._path_of(name) in self.values

    def is_chosen(self, *names: str) -> bool:
        """Whether the ini file assigns any of them. Otherwise a real program keeps its own default."""
        return any(self._path_of(name) in self.keys for name in names)

    def text(self, name: str) -> str:
        """A string's value."""
        self.accept(name)
        if (path := self._path_of(name)) not in self.values:
            module, _, parameter = path.rpartition(".")
            raise Refusal(f"`{module}.typename`: the guest has no counterpart of this type, which lacks `{parameter}`")
        return unquoted(self.values[path])

    def flag(self, name: str) -> bool:
        """A switch's value."""
        return self.text(name) == "true"

    def number(self, name: str) -> float:
        """In the unit that the parameter declares."""
        constant = re.fullmatch(r"(-?(?:inf|[\d.]+(?:e[-+]?\d+)?)) ?[A-Za-z]*", self.text(name))
        return float(constant[1]) if constant else self.refuse(name, "it must be a constant")

    def limit(self, name: str) -> float | None:
        """None for infinity, or for a negative value that stands for no limit."""
        return value if 0 <= (value := self.number(name)) < math.inf else None

    def type_of(self, module: str) -> str:
        """A submodule's NED type, or "" if there is none. Only tunnelsim's own types lose their package."""
        name = self.text(f"{module}.typename") if self.has(f"{module}.typename") else ""
        return name.rpartition(".")[2] if name.startswith("tunnelsim.") else name

    def describe(self, name: str) -> str:
        """Such as `**.tcp.profile = "classic"`, with the key as the ini file has it."""
        path = self._path_of(name)
        return f"`{self.keys.get(path, f'*.{path}')} = {self.values[path]}`"

    def refuse(self, name: str, reason: str) -> NoReturn:
        """Raises Refusal."""
        raise Refusal(f"{self.describe(name)}: {reason}")

    def _path_of(self, name: str) -> str:
        return f"{self.path}.{name}" if self.path else name
