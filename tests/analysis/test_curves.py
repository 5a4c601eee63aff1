"""Distributions and time series."""

import numpy as np
import pandas as pd
import pytest

from tunnelsim.report.plots.curves import mean_curve
from tunnelsim.run.curves import compute_curve, compute_means
from tunnelsim.study.description import Curve

DISTRIBUTION = Curve(kind="distribution", module=r"app\[\d\]", vector="v", x="x", y="y", step=1, scale=1e3)
RATE = DISTRIBUTION.model_copy(update={"kind": "rate", "step": 0.5, "scale": 8})


def points(curve, **vectors):
    recorded = {(f"{name[:-1]}[{name[-1]}]", "v"): tuple(map(np.array, pair)) for name, pair in vectors.items()}
    return compute_curve(recorded, curve).to_numpy().tolist()


def test_a_distribution_pools_the_modules_that_match_and_keeps_a_value_on_its_edge():
    found = points(DISTRIBUTION, app0=([0, 0], [0.029, 0.0285]), app1=([0, 0], [0.029, 0.0701]), other0=([0], [5]))
    assert found == [[28, 0], [29, 75], [71, 100]]


def test_a_rate_is_zero_where_nothing_arrives_and_leaves_out_the_unfinished_step():
    assert points(RATE, app0=([0.1, 0.2, 1.2, 1.6], [1, 2, 5, 1])) == [[0, 48], [0.5, 0], [1, 80]]


def test_a_value_holds_until_the_next_and_those_of_several_modules_add_up():
    value = RATE.model_copy(update={"kind": "value", "scale": 10})
    found = points(value, app0=([0.6, 0.9, 2.0], [1.0, 2.0, 3.0]), app1=([1.4], [5.0]))
    assert found == [[1, 20], [1.5, 70], [2, 80]]


def test_a_rates_mean_counts_the_time_after_its_last_point_as_zero():
    spans = {"early": {"label": "", "between": [0, 1]}, "late": {"label": "", "between": [1, 3]}}
    curve = Curve.model_validate(RATE.model_dump() | {"means": spans})
    runs = pd.DataFrame({"x": [0, 0.5, 1, 0], "y": [48, 0, 80, 2]}, index=[0, 0, 0, 1])
    assert compute_means(runs, curve).to_dict("list") == {"early": [24, 1], "late": [20, 0]}


@pytest.mark.parametrize("between", [[0, 0.7], [2, 1]])
def test_a_mean_over_part_of_a_step_or_backwards_is_refused(between):
    with pytest.raises(ValueError, match="two rising multiples"):
        Curve.model_validate(RATE.model_dump() | {"means": {"odd": {"label": "", "between": between}}})


def test_a_run_without_the_vector_has_no_points():
    assert points(RATE) == points(DISTRIBUTION, other0=([0], [1])) == []


def test_the_mean_of_distributions_keeps_each_run_at_its_last_value():
    runs = pd.DataFrame({"config": "c", "repetition": [0, 0, 1, 1], "x": [1, 2, 3, 4], "y": [0, 100, 0, 100]})
    assert mean_curve(runs, DISTRIBUTION).tolist() == [0, 50, 50, 100]
    assert mean_curve(runs, RATE).tolist() == [0, 50, 0, 50]


def test_a_sequence_merges_its_modules_by_time_and_names_each_value():
    curve = Curve(module=".*", kind="sequence", vector="v", x="n", y="ms", scale=1000, names={1: "Hello"})
    vectors = {
        ("a", "v"): (np.array([2.0, 2.5]), np.array([1.0, 7.0])),
        ("b", "v"): (np.array([2.25]), np.array([1.0])),
    }
    assert compute_curve(vectors, curve).to_numpy().tolist() == [[1, 0, "Hello"], [2, 250, "Hello"], [3, 500, "7"]]
