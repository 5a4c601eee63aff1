"""The schema of study.toml: what to extract from a study's runs, what to draw, and what to claim."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated, Literal, get_args

import tomli
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    field_validator,
    model_validator,
)

from tunnelsim.common.errors import UserError
from tunnelsim.common.textfiles import read_text

Value = Annotated[float | str, BeforeValidator(lambda value: str(value).lower() if isinstance(value, bool) else value)]
"""A variable's. True and false are words, as in the ini file."""

Where = dict[str, Value | list[Value]]
"""Selects runs: each variable must have the value, or one of the values."""


def meaning(value: object) -> object:
    """Equal for the ways in which a file may spell one value: 5, 5.0 and "5", or true and TRUE."""
    text = str(value)
    try:
        return float(text) if text != "nan" else text
    except ValueError:
        return text.lower() if text.lower() in {"true", "false"} else text


PLACEHOLDER = re.compile(r"\{\w+\}")
"""In a metric's name, such as `{layer}`: a module's index, counted from 1."""


def column_pattern(metric_name: str) -> str:
    """Matches the metric's columns, with the index as its group."""
    return r"(\d+)".join(map(re.escape, PLACEHOLDER.split(metric_name)))


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class _Recorded(_Strict):
    """`module` is a regular expression for the module's path below the network."""

    module: str

    @field_validator("module")
    @classmethod
    def _is_a_pattern(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from error
        return pattern


class Scalar(_Recorded):
    """A recorded scalar."""

    scalar: str


class Metric(Scalar):
    """A column of runs.csv. With a placeholder in its name, one column for each number that it stands for in
    `scalar`, or else for each index that `module`'s group matches."""

    label: str
    scale: float = 1
    per: Scalar | None = None
    combine: Literal["sum", "mean", "min", "max", "median", "p95"] = "sum"
    only_if: str | None = None


class Computed(_Strict):
    """A column of runs.csv: arithmetic on the others. With `baseline`, the other values of some variables, `value`
    may also use `baseline_COLUMN`, the mean of the runs that have those."""

    label: str
    value: str
    baseline: dict[str, Value] = {}


class Fit(_Strict):
    """`tunnelsim fit` sets `parameter`, a line of the ini fragment `profile`, so that one point meets `target`.
    With `algorithm` it sets that entry's cost for a byte."""

    profile: str
    parameter: str
    algorithm: str | None = None
    metric: str
    where: dict[str, Value]
    target: float = Field(gt=0)
    source: str


class Span(_Strict):
    """A column of runs.csv: a rate's mean between two times."""

    label: str
    between: tuple[FiniteFloat, FiniteFloat]


class Curve(_Recorded):
    """A table beside runs.csv, from a recorded vector: the share of its values up to x, their sum a second, the
    latest of them over time, or the time of each in their sequence, with a column `name` from `names`."""

    kind: Literal["distribution", "rate", "value", "sequence"]
    vector: str
    x: str
    y: str
    step: FiniteFloat = Field(default=1, gt=0)
    scale: FiniteFloat = 1
    names: dict[int, str] = {}
    means: dict[str, Span] = {}

    @property
    def columns(self) -> list[str]:
        """Those of its table that follow the run's."""
        return [self.x, self.y, *(["name"] if self.kind == "sequence" else [])]

    @model_validator(mode="after")
    def _columns_differ(self) -> Curve:
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("x and y need different names, and in a sequence neither can be `name`")
        return self

    @model_validator(mode="after")
    def _spans_are_whole_steps(self) -> Curve:
        for name, span in self.means.items():
            start, end = (round(time / self.step, 9) for time in span.between)
            if self.kind != "rate" or not (start.is_integer() and end.is_integer() and 0 <= start < end):
                raise ValueError(f"the mean {name!r} needs a rate, and two rising multiples of its step")
        return self


class _Figure(_Strict):
    name: str = Field(pattern=r"^[\w-]+$")
    caption: str
    where: Where = {}
    columns: str | None = None


class Formula(_Strict):
    """A thin line beside the runs of the metric `y`. `value` is arithmetic on the variables."""

    y: str
    value: str
    label: str


class LineFigure(_Figure):
    """Means with 95% intervals: a row of panels for each metric in `y`."""

    kind: Literal["lines"]
    x: str
    y: list[str] = Field(min_length=1)
    series: str | None = None
    log_x: bool = False
    log_y: list[str] = []
    measured: list[str] = []
    formulas: list[Formula] = []


class HeatMap(_Figure):
    """Means of `value` over `x` and `y`."""

    kind: Literal["heatmap"]
    x: str
    y: str
    value: str
    rows: str | None = None


class CurveFigure(_Figure):
    """One of the study's curves, whole or `between` two values of x."""

    kind: Literal["curves"]
    curve: str
    series: str | None = None
    between: tuple[FiniteFloat, FiniteFloat] | None = None


class AgreementFigure(_Figure):
    """Simulated over measured means: a panel for each metric in `y`, with its `bands_pct` around the diagonal."""

    kind: Literal["agreement"]
    y: list[str] = Field(min_length=1)
    series: str | None = None
    bands_pct: dict[str, list[Annotated[float, Field(gt=0, lt=100)]]] = {}

    @model_validator(mode="after")
    def _bands_are_drawn(self) -> AgreementFigure:
        if strangers := [metric for metric in self.bands_pct if metric not in self.y]:
            raise ValueError(f"bands_pct has {strangers[0]}, which is not in y")
        return self


AnyFigure = LineFigure | HeatMap | CurveFigure | AgreementFigure


class Difference(_Strict):
    """Points at which the model is known to miss a claim, by how much, and why. Outside `ratio` they fail after all."""

    at: Where = {}
    ratio: tuple[float, float]
    cause: str

    def covers(self, point: Where, ratio: float) -> bool:
        """`ratio` is the simulated value over the expected one, or over the bound that it misses."""
        return self.ratio[0] <= ratio <= self.ratio[1] and all(
            meaning(point.get(name)) in map(meaning, value if isinstance(value, list) else [value])
            for name, value in self.at.items()
        )


Kind = Literal["predicted", "calibrated", "conformance", "finding", "input"]
"""Where a claim's figure comes from, and so what it proves. docs/own-studies.md defines each."""

KINDS: tuple[Kind, ...] = get_args(Kind)


class Claim(_Strict):
    """A figure that the runs in `where` must meet, once for each combination of the variables in `by`."""

    title: str
    source: str
    kind: Kind
    metric: str
    where: Where
    by: list[str] = []
    relative_to: Where | str | None = None
    minus: Where | None = None
    expected: float | None = None
    measured: str | None = None
    within_pct: float | None = Field(default=None, ge=0)
    within_factor: float | None = Field(default=None, ge=1)
    at_least: float | None = None
    at_most: float | None = None
    fitted: str | None = None
    differs: list[Difference] = []
    full_only: bool = False
    full_has_more: bool = False

    @property
    def baseline(self) -> Where | None:
        """The values of the runs that this one's are compared with."""
        return self.relative_to if isinstance(self.relative_to, dict) else self.minus

    @model_validator(mode="after")
    def _is_complete(self) -> Claim:
        targets = (self.expected is not None) + (self.measured is not None)
        tolerances = (self.within_pct is not None) + (self.within_factor is not None)
        bounded = self.at_least is not None or self.at_most is not None
        if (targets, tolerances, bounded) not in {(1, 1, False), (0, 0, True)}:
            raise ValueError("give expected or measured with within_pct or within_factor, or else at_least, at_most")
        if self.relative_to is not None and self.minus is not None:
            raise ValueError("give relative_to or minus, not both")
        if (self.kind == "calibrated") != (self.fitted is not None):
            raise ValueError("a calibrated claim, and no other, names its parameter in `fitted`")
        return self


class Description(_Strict):
    """A study.toml."""

    title: str
    question: str = ""
    setup: str = ""
    finding: str = ""
    quick: list[str] = Field(default=["Quick"], min_length=1)
    full: list[str] = Field(default=["Full"], min_length=1)
    open: list[str] = []
    sources: list[str] | None = None
    inet_features: list[str] = []
    measured: str | None = None
    columns: list[str] = []
    flows: bool = True
    metrics: dict[str, Metric] = {}
    computed: dict[str, Computed] = {}
    labels: dict[str, str] = {}
    curves: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Curve] = {}
    figures: list[Annotated[AnyFigure, Field(discriminator="kind")]] = []
    claims: list[Claim] = []
    fits: list[Fit] = []

    @property
    def derived_columns(self) -> list[str]:
        """The columns of runs.csv that come from curves or from other columns."""
        return [*(name for curve in self.curves.values() for name in curve.means), *self.computed]

    @model_validator(mode="after")
    def _names_differ(self) -> Description:
        for kind, names in (
            ("column", [*self.metrics, *self.derived_columns]),
            ("figure", [f.name for f in self.figures]),
        ):
            if repeated := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"the {kind} {repeated[0]!r} is defined twice")
        return self

    @model_validator(mode="after")
    def _placeholders_have_numbers(self) -> Description:
        for name, metric in self.metrics.items():
            if PLACEHOLDER.search(name) and not (PLACEHOLDER.search(metric.scalar) or re.compile(metric.module).groups):
                raise ValueError(
                    f"the metric {name!r} needs a group for the index in `module`, such as app\\[(\\d+)\\]"
                )
        return self

    @model_validator(mode="after")
    def _curves_exist(self) -> Description:
        if "runs" in self.curves:
            raise ValueError("a curve cannot be called runs: its table would replace runs.csv")
        for figure in self.figures:
            if isinstance(figure, CurveFigure) and figure.curve not in self.curves:
                raise ValueError(f"the figure {figure.name!r} needs [curves.{figure.curve}]")
        return self


def read_description(path: Path) -> Description:
    """Raises UserError with the place of each mistake."""
    try:
        return Description.model_validate(tomli.loads(read_text(path)))
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{path}: {error}") from error
    except ValidationError as error:
        mistakes = [f"  {'.'.join(map(str, entry['loc']))}: {entry['msg']}" for entry in error.errors()]
        raise UserError("\n".join([f"{path}:", *mistakes])) from error
