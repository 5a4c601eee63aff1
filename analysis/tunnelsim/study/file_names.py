"""Tells whether a text shows the names of all the files that it makes a run read.

Only the run itself knows a name that is computed, and OMNeT++ keeps no record of it.
"""

from __future__ import annotations

import re
from collections.abc import Collection

from tunnelsim.simulator.strings import STRING, without_comments
from tunnelsim.study.ini.outputs import names_output

_PLAIN = r""""[^"\\\n]*"|'[^'\\\n]*'"""
_NAME = (
    rf"\s*(?:{_PLAIN}|absFilePath\s*\(\s*(?:{_PLAIN})\s*\)"
    rf"|resolveFile\s*\(\s*(?:baseDir\s*\(\s*\)|workingDir\s*\(\s*\))\s*,\s*(?:{_PLAIN})\s*\))\s*"
)
_CHOICE = rf"""(?:(?:{_PLAIN}|[^?:"'])+\?{_NAME}:)*{_NAME}"""
_READER = r"\b(?:xmldoc|read(?:File|XML|(?:Extended)?(?:CSV|JSON)))\s*\("
_EVALUATOR = r"\b(?:eval|pyeval|pycode|parseExtended(?:CSV|JSON))\s*\("
_FILE_PARAMETER = re.compile(r"(?:file|\w+File)(?:s|[nN]ames?|Path)?|trace")
_ASSIGNMENT = re.compile(rf"\b(\w+)\s*(?:@\w+(?:\([^)]*\))?\s*)*=(?!=)((?:{STRING}|[^;\"'])*)")
_REFERENCE_IN_DATA = re.compile(
    rf"{_READER}|{_EVALUATOR}|<!ENTITY|<!DOCTYPE[^>]*\b(?:SYSTEM|PUBLIC)\b|/XInclude\b".encode()
)


def hides_a_name(key: str, value: str, suspects: Collection[str]) -> bool:
    """For a setting. `suspects` are further parameters whose values a module may take for a file's name."""
    code = without_comments(value)
    return _has_hidden_call(code) or _is_computed(key, code, suspects)


def _is_computed(key: str, code: str, suspects: Collection[str]) -> bool:
    parameter = key.rpartition(".")[2]
    if names_output(key) or not (_FILE_PARAMETER.fullmatch(parameter) or parameter in suspects):
        return False
    return not re.fullmatch(rf"{_CHOICE}|\s*default\s*(?:\({_NAME}\)\s*)?|\s*(?:true|false|\d+)\s*", code)


def ned_hides_a_name(text: str, suspects: Collection[str]) -> bool:
    """The same for a whole NED file."""
    code = without_comments(text)
    return _has_hidden_call(code) or any(_is_computed(key, value, suspects) for key, value in _ASSIGNMENT.findall(code))


def refers_to_files(data: bytes) -> bool:
    """Extended JSON may call readJSON() in turn, and XML may have entities."""
    return _REFERENCE_IN_DATA.search(data) is not None


def _has_hidden_call(code: str) -> bool:
    if re.search(rf"{_READER}(?!{_NAME}[,)])|{_EVALUATOR}", code):
        return True
    return any(refers_to_files(string.encode(errors="surrogateescape")) for string in re.findall(STRING, code))
