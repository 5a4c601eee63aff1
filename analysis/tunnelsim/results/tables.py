"""Selecting and summarising rows of a table of runs or measurements."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tunnelsim.common.errors import UserError
from tunnelsim.results.csvfiles import read_table, require_numbers, with_texts
from tunnelsim.study.description import Computed, Where, meaning
from tunnelsim.study.study import Study

_TRUTH = {"true": True, "false": False}


@dataclass(frozen=True)
class Estimate:
    """A mean and half of its 95% interval, which is NaN for fewer than two values."""

    mean: float
    half_width: float
    count: int


def _students_t(count: ArrayLike) -> NDArray[np.float64]:
    """For a 95% interval. The normal distribution would be 29% too narrow at five repetitions."""
    from scipy.special import stdtrit  # slow to load, and scipy.stats far more so

    return np.asarray(stdtrit(np.subtract(count, 1), 0.975))


def estimate(values: pd.Series[float]) -> Estimate:
    """Of the values that are not missing."""
    reached = values.dropna().astype(float)
    count = len(reached)
    if count < 2:
        return Estimate(float(reached.iloc[0]) if count else math.nan, math.nan, count)
    return Estimate(float(reached.mean()), float(_students_t(count) * reached.std() / math.sqrt(count)), count)


def summarize(runs: pd.DataFrame, variables: list[str], metrics: list[str]) -> pd.DataFrame:
    """The same for each combination of the variables, as the columns METRIC, METRIC_ci95 and METRIC_n."""
    groups = runs.groupby(variables or np.zeros(len(runs)), dropna=False, sort=False)
    columns: dict[str, pd.Series[Any]] = {}
    for metric in metrics:
        count = groups[metric].count()
        half_width: pd.Series[float] = groups[metric].std() * _students_t(count) / np.sqrt(count)
        columns |= {metric: groups[metric].mean(), f"{metric}_ci95": half_width, f"{metric}_n": count}
    return pd.DataFrame(columns).reset_index(drop=not variables)


def select(table: pd.DataFrame, where: Where) -> pd.DataFrame:
    """The rows that match. A variable that the table does not have selects nothing away."""
    for column, wanted in where.items():
        if column in table:
            meanings = set(map(meaning, wanted if isinstance(wanted, list) else [wanted]))
            cells = table[column]
            table = table[cells.isin([cell for cell in cells.unique() if meaning(cell) in meanings])]
    return table


def factors_of(study: Study, runs: pd.DataFrame, variables: list[str]) -> list[str]:
    """What tells these runs' points apart: the variables, and `config` where sections of equal rank share one."""
    return ["config", *variables] if not study.has_side_experiments and _pooled_configs(runs, variables) else variables


def _pooled_configs(table: pd.DataFrame, variables: list[str]) -> bool:
    """Whether two configurations have the same point, so that only `config` keeps their runs apart."""
    if "config" not in table:
        return False
    points = table[["config", *variables]].drop_duplicates()
    return bool(points.duplicated(variables).any()) if variables else len(points) > 1


def levels(table: pd.DataFrame, column: str) -> list[Any]:
    """A variable's values: numbers in ascending order, words as they first appear."""
    values = list(table[column].dropna().unique())
    return sorted(values) if pd.api.types.is_numeric_dtype(table[column]) else values


def combinations(table: pd.DataFrame, columns: list[str]) -> list[Where]:
    """Each combination of the columns' values that occurs. With no columns, the one empty combination."""
    if not columns:
        return [{}]
    rank = {column: {value: index for index, value in enumerate(levels(table, column))} for column in columns}
    rows = table[columns].dropna().drop_duplicates().to_dict("records")
    found: list[Where] = [{column: row[column] for column in columns} for row in rows]
    return sorted(found, key=lambda where: [rank[column][where[column]] for column in columns])


def evaluate(table: pd.DataFrame, formula: str) -> pd.Series[float]:
    """Arithmetic on the columns, for each row. True is 1 and false is 0, and either can be compared as a word too."""
    table = with_booleans(table)
    switches = [name for name in table if pd.api.types.infer_dtype(table[name]) == "boolean"]
    table = table.astype({name: float for name in switches if table[name].hasnans})

    def unquote(match: re.Match[str]) -> str:
        return f"{match[1]}{match[2]}{match[4]}" if match[1] in switches else match[0]

    plain = re.sub(r"""(\w+)(\s*[=!]=\s*)(["'])(true|false)\3""", unquote, formula)
    try:
        return pd.Series(table.eval(plain, engine="python", resolvers=[_TRUTH]), index=table.index, dtype=float)
    except Exception as error:  # pandas lets through whatever the formula raises
        raise UserError(f"Cannot compute {formula!r} from the columns of runs.csv: {error}.") from error


def with_booleans(table: pd.DataFrame) -> pd.DataFrame:
    """A copy in which each column of nothing but true and false has Python's."""
    names = [name for name in table.select_dtypes("object") if set(table[name].dropna().unique()) <= _TRUTH.keys()]
    return table.assign(**{str(name): table[name].map(_TRUTH) for name in names})


def compute_column(runs: pd.DataFrame, column: Computed, variables: list[str]) -> pd.Series[float]:
    """Empty where the baseline was not run. `variables` tell the points apart, and count as numbers if they are."""
    table = runs.apply(as_numbers)
    if column.baseline:
        # No run has a value of a variable that none has, as in a section that was run alone.
        table = table.assign(**{name: math.nan for name in column.baseline if name not in table})
        shared = [name for name in variables if name not in column.baseline]
        metrics = [name for name in table.select_dtypes("number") if name not in variables]
        # The constant key stands in where no variable is shared.
        keys = ["_all", *shared]
        base = select(table.assign(_all=0), dict(column.baseline)).groupby(keys, dropna=False)[metrics].mean()
        table = table.assign(_all=0).join(base.add_prefix("baseline_"), on=keys)
    return evaluate(table, column.value)


def as_numbers(values: pd.Series[Any]) -> pd.Series[Any]:
    """Unchanged if any value is a word."""
    numbers = pd.to_numeric(values, errors="coerce")
    return numbers if numbers.count() == values.count() else values


def describe(where: Where) -> str:
    """Such as "k = 2, tcp = linux"."""
    return ", ".join(f"{column} = {format_value(value)}" for column, value in where.items())


def format_value(value: object) -> str:
    """A variable's value, without a needless ".0"."""
    if isinstance(value, list):
        return "/".join(map(format_value, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def format_number(value: float) -> str:
    """Four significant digits, or a dash for no value."""
    if math.isnan(value):
        return "–"
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def read_measured(path: Path, metrics: Collection[str] = ()) -> pd.DataFrame:
    """A CSV file whose columns are named like a study's variables and metrics."""
    table = with_texts(read_table(path), str.strip)
    present = [name for name in metrics if name in table]
    table = table.assign(**{name: table[name].mask(table[name].isin(["NaN", "nan"])) for name in present})
    require_numbers(path, table, present)
    return table.assign(**{name: pd.to_numeric(table[name]) for name in present})
