"""The samples that a run has recorded along one flow."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tunnelsim.simulator.result_files import Vectors

_VECTOR = re.compile(r"timeline\|([a-z]+)(\d*)\|(.*)\|(\w+)")
_TOTALS = {"bytesRead", "sentBytes", "busyTime"}
"""They have grown before the first sample if a warmup-period has kept the earlier ones from being recorded."""


@dataclass(frozen=True, eq=False)
class Part:
    """Something that the flow passes. `samples` has a row for each of the timeline's times, and a column for each
    figure.

    `kind` is "application", "layer", "return", "link", "backlink", "shaper" or "processor". A return is the far end of
    a layer, and a backlink is a link on the way back. Both carry the acknowledgements.
    `number` is that of the layer, or counts the links from the sender.
    """

    kind: str
    number: int
    caption: str
    samples: pd.DataFrame

    @property
    def name(self) -> str:
        """As a sentence has it."""
        layer = f"layer {self.number}" if self.number else "the SSH session"
        ends = re.sub(r"\.\w+(\[\d+\])? to ", " to ", self.caption)
        return {
            "application": f"the application's {self.caption or 'connection'}",
            "layer": f"{layer} ({self.caption})",
            "return": f"the way back through {layer} ({self.caption})",
            "link": f"the link from {ends}",
            "backlink": f"the link back from {ends}",
            "shaper": f"the shaper of {layer}",
        }.get(self.kind, self.caption)

    def __getitem__(self, figure: str) -> pd.Series[float]:
        """NaN where it had none."""
        return self.samples[figure] if figure in self.samples else pd.Series(np.nan, self.samples.index)

    def increments(self, counter: str) -> pd.Series[float]:
        """Since the sample before. A new connection counts from 0 again."""
        return self[counter].ffill().diff().clip(lower=0).fillna(0)


@dataclass(frozen=True)
class Timeline:
    """`bytes_read` is indexed by the times of the samples."""

    bytes_read: pd.Series[float]
    parts: list[Part]

    @property
    def times(self) -> pd.Index[float]:
        """In seconds from the start of the run."""
        return self.bytes_read.index

    @property
    def steps(self) -> pd.Series[float]:
        """The time that each sample stands for, which is that since the one before."""
        return self.times.to_series().diff().fillna(0)

    def of_kind(self, *kinds: str) -> list[Part]:
        """Outermost first, and links from the sender on."""
        return [part for kind in kinds for part in sorted(self.parts, key=lambda p: p.number) if part.kind == kind]

    @property
    def bottleneck(self) -> Part | None:
        """The busiest link."""
        return max(self.of_kind("link"), key=lambda link: link["busyTime"].max(), default=None)

    def mean(self, values: pd.Series[float]) -> float:
        """Over time."""
        return float((values.fillna(0) * self.steps).sum() / self.steps.sum())


def read_timeline(vectors: Vectors, until_s: float) -> Timeline | None:
    """It ends with the first sample from `until_s` on. None if there are fewer than two."""
    columns: dict[tuple[str, str, str], dict[str, pd.Series[float]]] = {}
    for (_, name), (times, values) in vectors.items():
        if found := _VECTOR.fullmatch(name):
            samples = pd.Series(values, times).groupby(level=0).last()
            if found[4] in _TOTALS:
                samples -= samples.iloc[0]
            columns.setdefault((found[1], found[2], found[3]), {})[found[4]] = samples
    bytes_read = columns.pop(("flow", "", ""), {}).get("bytesRead", pd.Series())
    bytes_read = bytes_read.iloc[: int(np.searchsorted(bytes_read.index, until_s)) + 1]
    parts = [
        Part(kind, int(number or 0), caption, pd.DataFrame(figures).reindex(bytes_read.index))
        for (kind, number, caption), figures in columns.items()
    ]
    return Timeline(bytes_read, parts) if len(bytes_read) > 1 else None
