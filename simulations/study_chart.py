"""Draws the charts of the .anf files. It needs only what the IDE's Python has."""

from __future__ import annotations

import json

import matplotlib.pyplot as plt
import pandas as pd
from omnetpp.scave import chart, results, utils

_COLOURS = 10
_MARKERS = "osD^"


def draw() -> None:
    """The mean of each point's repetitions, with a line for each combination of the other variables."""
    properties = chart.get_properties()
    if (runs := _runs(properties)).empty:
        plt.text(0.5, 0.5, "No run with this metric has results yet.", horizontalalignment="center")
    else:
        _plot(runs, properties)
    utils.export_image_if_needed(properties)
    utils.export_data_if_needed(runs, properties)


def _plot(runs: pd.DataFrame, properties: dict[str, str]) -> None:
    x = properties["x"]
    others = [name for name in runs.columns if name not in {x, "value"} and runs[name].nunique(dropna=False) > 1]
    is_number = pd.api.types.is_numeric_dtype(runs[x])
    lines = list(runs.groupby(others, dropna=False)) if others else [((), runs)]
    for number, (key, line) in enumerate(lines):
        means = line.groupby(x)["value"].mean()
        values = key if isinstance(key, tuple) else (key,)
        label = ", ".join(f"{name}={value}" for name, value in zip(others, values, strict=True))
        marker = _MARKERS[number // _COLOURS % len(_MARKERS)]
        plt.plot(means.index, means, marker + ("-" if is_number else ""), label=label)
    plt.xlabel(properties["x_label"])
    plt.ylabel(properties["y_label"])
    if 1 < len(lines) <= 2 * _COLOURS:
        plt.legend(fontsize="xx-small", loc="center left", bbox_to_anchor=(1, 0.5))
    plt.tight_layout()


def _runs(properties: dict[str, str]) -> pd.DataFrame:
    scalars = results.get_scalars(f'name =~ "{properties["scalar"]}"')
    if not scalars.empty:
        scalars = scalars[scalars["module"].str.partition(".")[2].str.fullmatch(properties["module"])]
    if scalars.empty:
        return pd.DataFrame()
    by_run = scalars.dropna(subset="value").groupby("runID")["value"]
    values = by_run.quantile(0.95) if properties["combine"] == "p95" else by_run.agg(properties["combine"])
    variables = results.get_itervars("*").pivot(index="runID", columns="name", values="value")
    runs: pd.DataFrame = variables.apply(_typed).join(values * float(properties["scale"]), how="inner")
    for name, wanted in json.loads(properties["where"]).items():
        if name in runs:
            runs = runs[runs[name].isin(wanted if isinstance(wanted, list) else [wanted])]
    return runs


def _typed(column: pd.Series[str]) -> pd.Series[str] | pd.Series[float]:
    try:
        return pd.to_numeric(column)
    except ValueError:
        return column.str.strip('"')
