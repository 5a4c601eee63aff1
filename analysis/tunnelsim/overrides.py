"""The --set option."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass

from tunnelsim.errors import UserError
from tunnelsim.inifile import IniFile

_LITERAL = re.compile(r'true|false|inf\s*\w*|".*"|[-+.\d]+(e[-+]?\d+)?\s*[A-Za-z]{0,5}|.*[()].*')
_TOP_LEVEL_COMMA = re.compile(r',(?=(?:[^"]*"[^"]*")*[^"]*$)(?![^()]*\))')


@dataclass(frozen=True)
class Override:
    """New values for a study's variable or, if the name has a dot, for the module parameters that it matches."""

    name: str
    values: tuple[str, ...]

    @staticmethod
    def parse(text: str) -> Override:
        """From NAME=V1,V2."""
        name, _, values = text.partition("=")
        parts = tuple(part.strip() for part in _TOP_LEVEL_COMMA.split(values))
        if not name.strip() or not all(parts) or re.search(r"[{}#!\n]", values):
            raise UserError(f"--set {text}: expected NAME=VALUE or NAME=V1,V2, such as --set k=1,2.")
        return Override(name.strip(), tuple(dict.fromkeys(parts)))

    def __str__(self) -> str:
        return f"{self.name}={','.join(self.values)}"

    @property
    def is_variable(self) -> bool:
        """False for a pattern of module parameters."""
        return "." not in self.name

    @property
    def is_option(self) -> bool:
        """Whether it sets a per-object option, such as **.vector-recording, and no parameter."""
        return "-" in self.name.rpartition(".")[2]

    def matches(self, path: str) -> bool:
        """As OMNeT++ matches a key, except that any number passes for a range or set."""
        wildcards = {"**": ".*", "*": "[^.]*", "?": "[^.]"}
        tokens = re.findall(r"\*\*|\{[^}]*\}|(?<=\[)\d*\.\.\d*(?=\])|.", self.name)
        pattern = "".join(wildcards.get(token, re.escape(token) if len(token) == 1 else "[^.]+") for token in tokens)
        return re.fullmatch(pattern, path) is not None

    def may_have_given(self, recorded: str) -> bool:
        """Whether a parameter's recorded value can be one of these. A quantity or an expression can be anything."""
        for value in self.values:
            if re.fullmatch(r"[-+]?\d+\.?\d*", value):
                with suppress(ValueError):
                    if float(value) == float(recorded):
                        return True
            elif value.strip('"') == recorded.strip('"') or not re.fullmatch(r"true|false|[A-Za-z_][\w-]*", value):
                return True
        return False


def parse_overrides(texts: list[str]) -> list[Override]:
    """Raises UserError for a malformed or repeated one."""
    overrides = [Override.parse(text) for text in texts]
    names = [override.name for override in overrides]
    for name in names:
        if names.count(name) > 1:
            raise UserError(f"--set {name} is given twice. List its values in one: --set {name}=V1,V2.")
    return overrides


def apply_overrides(ini: IniFile, config: str, overrides: list[Override]) -> IniFile:
    """The ini file as `config` is to run it."""
    variables = ini.variables(config)
    taken = {*variables, "repetition", "config"}
    values: dict[str, str] = {}
    entries: list[str] = []
    for override in overrides:
        if override.is_variable:
            values[override.name] = _variable_values(override, variables)
        elif override.is_option:
            entries.append(f"{override.name} = {','.join(override.values)}")
        else:
            _refuse_shadowing(override, ini.keys_by_variable(config))
            assigned = ", ".join(value if _LITERAL.fullmatch(value) else f'"{value}"' for value in override.values)
            if len(override.values) > 1:
                column = _free_column(override.name, taken)
                taken.add(column)
                assigned = f"${{{column}={assigned}}}"
            # The recorded parameters show afterwards whether the pattern matched any.
            entries += [f"{override.name} = {assigned}", f"{override.name}.param-recording = true"]
    return ini.with_values(values).with_entries(config, entries)


def _refuse_shadowing(override: Override, keys: dict[str, str]) -> None:
    """The variable's column would name values that no run had."""
    for variable, key in keys.items():
        if override.matches(key.replace("**", "any.any").replace("[*]", "[999]").replace("*", "any")):
            raise UserError(f"--set {override}: the variable {variable} sets {key}. Use --set {variable}=... instead.")


def _variable_values(override: Override, variables: dict[str, str]) -> str:
    if override.name not in variables:
        raise UserError(
            f"--set {override.name}: no such variable. The variables are {', '.join(variables) or 'none'}; "
            f"a module parameter needs a pattern with a dot, such as '**.{override.name}'."
        )
    written = variables[override.name]
    words = [value.strip('"') for value in override.values]
    if re.fullmatch(r"([-+.,\d\s]|step)+", written.partition("!")[0]):
        for word in words:
            if not re.fullmatch(r"-?\.?\d([-+.\de\s]|step)*", word):
                raise UserError(f"--set {override}: {override.name} takes plain numbers, such as {written}.")
    return ",".join(f'"{word}"' if written.startswith('"') else word for word in words)


def _free_column(pattern: str, taken: set[str]) -> str:
    column = re.sub(r"\W", "", pattern.rpartition(".")[2]) or "value"
    while column in taken:
        column += "_"
    return column
