"""Explains the report's terms once, and links the prose to those explanations."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

import tomli
from markupsafe import Markup, escape


@dataclass(frozen=True)
class Term:
    """`pattern` matches the ways in which prose names it."""

    name: str
    meaning: str
    pattern: str

    @property
    def anchor(self) -> str:
        """Its place on the page."""
        return "term-" + re.sub(r"\W+", "-", self.name)


class Glossary:
    """Remembers which terms a page has used."""

    def __init__(self) -> None:
        entries = tomli.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
        self._terms = [Term(name, entry["means"], entry.get("pattern", f"{name}s?")) for name, entry in entries.items()]
        words = "|".join(f"({term.pattern})" for term in self._terms)
        # A study's name, such as dtls-sctp-rekey, is no use of a term.
        self._code_or_term = re.compile(rf"`([^`]+)`|(?<![\w/-])(?:{words})(?![\w/]|-[a-zA-Z])")
        self._linked: dict[str, set[Term]] = {}

    def prose(self, text: str, passage: str) -> Markup:
        """Links a term's first use in each passage, and sets what is between backticks as code."""
        linked, parts, end = self._linked.setdefault(passage, set()), [], 0
        for found in self._code_or_term.finditer(text):
            parts += [escape(text[end : found.start()]), self._marked(found, linked)]
            end = found.end()
        return Markup().join([*parts, text[end:]])

    def used(self) -> list[Term]:
        """In alphabetical order."""
        return sorted(set().union(*self._linked.values()), key=lambda term: term.name.lower())

    def _marked(self, found: re.Match[str], linked: set[Term]) -> Markup:
        if found[1]:
            return Markup("<code>{}</code>").format(found[1])
        term = next(term for term, word in zip(self._terms, found.groups()[1:], strict=True) if word)
        if term in linked:
            return escape(found[0])
        linked.add(term)
        return Markup('<a class="term" href="#{}" title="{}">{}</a>').format(term.anchor, term.meaning, found[0])
