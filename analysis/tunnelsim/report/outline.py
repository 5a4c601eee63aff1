"""Sorts a report's studies under the questions that they answer."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import tomli

from tunnelsim.report.figures import Drawing
from tunnelsim.report.section import Section


@dataclass(frozen=True)
class Topic:
    """`headline` is a figure of the first section, with which the report can open."""

    question: str
    sections: list[Section]
    headline: Drawing | None = None


def topics_of(sections: list[Section]) -> list[Topic]:
    """A user's own studies come first. A topic without results is left out."""
    shipped = {section.study.name: section for section in sections if section.study.is_built_in}
    topics = []
    for entry in tomli.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["topics"]:
        headline = _drawing(shipped.get(entry["studies"][0]), entry.get("headline"))
        topics.append(
            Topic(entry["question"], [shipped[name] for name in entry["studies"] if name in shipped], headline)
        )
    placed = {id(section) for topic in topics for section in topic.sections}
    own = Topic("Your studies", [section for section in sections if id(section) not in placed])
    return [topic for topic in (own, *topics) if topic.sections]


def _drawing(section: Section | None, name: str | None) -> Drawing | None:
    drawings = section.drawings if section and section.finding else []
    return next((drawing for drawing in drawings if drawing.stem.name == name), None)
