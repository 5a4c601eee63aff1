"""Everything after the simulation: metrics, stored tables, claims, figures and the report."""

import math
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from tunnelsim.common.errors import UserError
from tunnelsim.common.paths import REFERENCE_RESULTS
from tunnelsim.report.claims import Verdict, check_claims
from tunnelsim.report.figures import draw_figures
from tunnelsim.results.store import Results, load_results
from tunnelsim.results.tables import estimate
from tunnelsim.run.metrics import compute_metrics
from tunnelsim.study.description import Claim, Description, Metric, read_description
from tunnelsim.study.study import Study, built_in_studies, find_study

FORMAT_1 = Path(__file__).with_name("format-1")
HOLDS, FAILS = Verdict.HOLDS, Verdict.FAILS


def results(columns, **changes):
    variables = [name for name in columns if name not in {"y", "repetition"}]
    manifest = load_results(FORMAT_1).manifest.model_copy(
        update={"variables": variables, "partial": False, "overrides": []} | changes
    )
    return Results(manifest, pd.DataFrame({"repetition": 0} | columns))


def verdicts(runs, folder=Path(), **fields):
    claim = Claim(**{"title": "t", "source": "s", "kind": "predicted", "metric": "y", "where": {}} | fields)
    study = Study("s", folder / "omnetpp.ini", Description(title="t", claims=[claim]))
    return [judgement.verdict for judgement in check_claims(study, runs)]


def test_interval_uses_students_t():
    result = estimate(pd.Series([1, 2, 3, 4, 5, math.nan]))
    assert (result.mean, result.count) == (3, 5)
    assert result.half_width == pytest.approx(2.776 * math.sqrt(2.5 / 5), rel=1e-3)
    assert math.isnan(estimate(pd.Series([1.0])).half_width)


def test_metrics_from_scalars():
    scalars = {
        ("", "completed"): 1,
        ("", "goodput"): 2e6,
        ("", "layer12QueueDrops"): 7,
        ("server.app[0].payload", "bytesRead:sum"): 1000,
        ("link[1]", "bytes"): 1100,
    }
    read = {"module": "server.*", "scalar": "bytesRead:sum"}
    own = Metric(label="", module=r"link\[(\d+)\]", scalar="bytes", per=read)
    metrics = find_study("nested-depth").metrics() | {"link{n}": own}
    metrics["wire"] = own.model_copy(update={"only_if": "completed"})
    expected = {"completed": 1, "goodput_mbps": 2, "tun_drops_layer12": 7, "link2": 1.1, "wire": 1.1}
    assert compute_metrics(scalars, metrics) == pytest.approx(expected)
    scalars["", "completed"] = 0
    assert math.isnan(compute_metrics(scalars, metrics)["wire"])


def test_each_kind_of_target():
    runs = results({"k": [0, 0, 1, 1], "y": [9, 11, 20, 22]})
    assert verdicts(runs, by=["k"], expected=10.5, within_pct=5) == [HOLDS, FAILS]
    assert verdicts(runs, by=["k"], expected=42, within_factor=2) == [FAILS, HOLDS]
    assert verdicts(runs, by=["k"], at_least=11, at_most=21) == [FAILS, HOLDS]
    assert verdicts(runs, where={"k": 1}, relative_to={"k": 0}, expected=2.1, within_pct=0.1) == [HOLDS]
    assert verdicts(runs, by=["k"], at_most=5, differs=[{"at": {"k": 1}, "ratio": (1, 5), "cause": "c"}]) == [
        FAILS,
        Verdict.DIFFERS,
    ]
    assert verdicts(runs, by=["k"], at_most=5, differs=[{"ratio": (1, 3), "cause": "c"}]) == [Verdict.DIFFERS, FAILS]
    assert verdicts(runs, at_most=5, full_only=True) == [Verdict.NOT_RUN] * 2
    assert verdicts(runs, where={"k": [0, 2]}, by=["k"], at_most=10) == [HOLDS, FAILS]
    assert verdicts(runs, where={"k": [0, 2]}, by=["k"], at_most=10, full_has_more=True) == [HOLDS, Verdict.NOT_RUN]


def test_a_claim_against_other_runs_or_a_formula():
    runs = results({"k": [1, 2], "y": [10, 19]})
    assert verdicts(runs, where={"k": 2}, minus={"k": 1}, expected=9, within_pct=0) == [HOLDS]
    assert verdicts(runs, by=["k"], relative_to="10 * k", at_least=0.99) == [HOLDS, FAILS]
    with pytest.raises(UserError, match=r"'10 . n'.*'n' is not defined"):
        verdicts(runs, relative_to="10 * n", at_least=1)


def test_measurements_give_the_points_and_their_targets(tmp_path):
    (tmp_path / "real.csv").write_text("k,y\n0,9\n0,11\n1,30\n2,40\n")
    claim = {"by": ["k"], "measured": "real.csv", "within_pct": 1}
    columns = {"k": [0, 1], "y": [10, 20]}
    assert verdicts(results(columns), tmp_path, **claim) == [HOLDS, FAILS, FAILS]
    assert verdicts(results(columns, partial=True), tmp_path, **claim) == [HOLDS, FAILS, Verdict.NOT_RUN]


def test_a_claim_is_not_met_by_the_surviving_runs_or_by_an_average_over_another_variable():
    assert verdicts(results({"y": [10, math.nan]}), at_least=10) == [FAILS]
    assert verdicts(results({"y": [5, math.nan]}), at_least=10, differs=[{"ratio": (0, 1), "cause": "c"}]) == [FAILS]
    assert verdicts(results({"mtu": [1, 2], "y": [5, 15]}), expected=10, within_pct=5) == [FAILS, FAILS]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('title = "t"\ncolums = []', "colums"),
        (
            'title = "t"\n[[claims]]\ntitle="t"\nsource="s"\nkind="input"\nmetric="y"\nwhere={}\nexpected=1',
            "within_pct",
        ),
        (
            'title = "t"\n[[claims]]\ntitle="t"\nsource="s"\nkind="calibrated"\nmetric="y"\nwhere={}\nat_most=1',
            "fitted",
        ),
        ("title = ", "study.toml"),
    ],
)
def test_mistakes_in_a_description_are_named(tmp_path, text, expected):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(UserError, match=expected):
        read_description(tmp_path / "study.toml")


def test_figure_splits_on_a_variable_that_it_does_not_know(tmp_path):
    figure = {"kind": "lines", "name": "f", "caption": "c", "x": "k", "y": ["y"]}
    study = Study("s", tmp_path / "omnetpp.ini", Description(title="t", figures=[figure]))
    runs = results({"k": [0, 1, 0, 1], "mtu": [576, 576, 1500, 1500], "rate": 5, "y": [1, 2, 3, math.nan]})
    [drawing] = draw_figures(study, runs, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {".drawn", "f.pdf", "f.png", "f.svg", "f.csv", "f.tex"}
    assert all(f"<!-- {text} -->" in (tmp_path / "f.svg").read_text() for text in (study.label("mtu"), "576", "1500"))
    assert drawing.notes == "With rate = 5. One run for each point. 1 of 4 runs have no value and are left out."


def test_legend_names_several_variables_in_each_entry(tmp_path):
    figure = {"kind": "lines", "name": "f", "caption": "c", "x": "k", "y": ["y"], "series": "tcp"}
    study = Study("s", tmp_path / "omnetpp.ini", Description(title="t", figures=[figure]))
    draw_figures(study, results({"k": 0, "tcp": ["linux", "classic"], "mtu": [576, 1500], "y": 1}), tmp_path)
    assert "<!-- tcp = linux, mtu = 576 -->" in (tmp_path / "f.svg").read_text()


def test_every_variable_in_a_shipped_figure_has_a_label():
    placed = [
        (study, name)
        for study in built_in_studies()
        for figure in study.description.figures
        for place in ("x", "series", "columns", "rows")
        if (name := getattr(figure, place, None))
    ]
    assert [(study.name, name) for study, name in placed if study.label(name) == name] == []


def test_measurements_are_drawn_only_beside_the_set_up_that_they_describe(tmp_path):
    (tmp_path / "real.csv").write_text("k,y\n0,9\n")
    figure = {"kind": "lines", "name": "f", "caption": "c", "x": "k", "y": ["y"], "where": {"tcp": "linux"}}
    study = Study("s", tmp_path / "omnetpp.ini", Description(title="t", figures=[figure | {"measured": ["real.csv"]}]))
    for tcp in ("linux", "classic"):
        draw_figures(study, results({"k": [0], "tcp": tcp, "y": 1}, overrides=[f"tcp={tcp}"]), tmp_path)
        drawn = (tmp_path / "f.svg").read_text()
        assert ("measured" in drawn) == (tcp == "linux")
        assert re.search(f"Changed: .*set tcp={tcp}", drawn)


def test_words_are_drawn_as_bars_and_a_formula_as_a_line(tmp_path):
    bars = {"kind": "lines", "name": "bars", "caption": "c", "x": "tcp", "y": ["y"]}
    line = bars | {"name": "line", "x": "k", "formulas": [{"y": "y", "value": "1000 * k", "label": "theory"}]}
    study = Study("s", tmp_path / "omnetpp.ini", Description(title="t", figures=[bars, line]))
    draw_figures(study, results({"k": [1, 2], "tcp": ["linux", "classic"], "y": [17.5, 23.5]}), tmp_path)
    assert all(f"<!-- {text} -->" in (tmp_path / "bars.svg").read_text() for text in ("classic", "17.5", "23.5"))
    assert all(f"<!-- {text} -->" in (tmp_path / "line.svg").read_text() for text in ("theory", "2000"))


def test_format_1_opens_whole():
    stored = load_results(FORMAT_1)
    assert stored.manifest.overrides[0] == "k=1"
    assert stored.runs.completed.tolist() == [1, 0]
    assert stored.runs.transfer_s.isna().tolist() == [False, True]
    assert list(stored.runs.columns) == (FORMAT_1 / "runs.csv").read_text().splitlines()[0].split(",")


@pytest.mark.parametrize(
    ("name", "damage", "expected"),
    [
        ("manifest.json", lambda text: text.replace('"format_version": 1', '"format_version": 99'), "format 99"),
        ("manifest.json", lambda text: text[:40], "damaged"),
        ("runs.csv", lambda text: text.replace(",", ";"), "comma-separated"),
        ("runs.csv", lambda text: "", "damaged"),
    ],
)
def test_unreadable_results_are_refused_with_the_reason(tmp_path, name, damage, expected):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_text(damage((tmp_path / name).read_text()))
    with pytest.raises(UserError, match=expected):
        load_results(tmp_path)


def test_report_of_the_stored_results_has_every_figure_and_needs_no_other_file(tunnelsim, tmp_path):
    process = tunnelsim("report", "--stored", "--out", tmp_path)
    assert process.returncode == 0, process.stderr
    page = (tmp_path / "report.html").read_text()
    assert "stored results" in page
    opening, _, studies = page.partition('<h2 id="contents">')
    assert opening.count("<img") == 6
    assert studies.count("<img") == sum(len(study.description.figures) for study in built_in_studies())
    assert "Your studies" not in page
    assert "<details open" not in page
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))
    assert page.count("<dd>Concurrent multipath transfer.") == 1
    assert re.findall(r'(?:src|href)="(?!data:|#)', page) == []
    assert page.count("Finding.") == len(built_in_studies())
    totals = page.partition("<th>All claims<")[2].partition("</tr>")[0]
    claims, holding, differing, failing, not_run = map(int, re.findall(r">(\d+)", totals))
    assert failing == not_run == 0
    assert claims == holding + differing == sum(len(study.description.claims) for study in built_in_studies())


def test_check_and_the_report_count_each_kind_apart(tunnelsim, tmp_path):
    """vttls has five predictions, of which four have a table and two of those differ, and two calibrated claims."""
    shutil.copytree(REFERENCE_RESULTS / "vttls", tmp_path / "vttls")
    assert tunnelsim("report", "--out", tmp_path).returncode == 0
    page = re.sub(r"<[^>]*>", " ", (tmp_path / "report.html").read_text())
    for text in (page, tunnelsim("check", "--out", tmp_path).stdout):
        assert (
            "predicted, against a table 4 2 2 0 0 predicted, against a statement 1 1 0 0 0 calibrated 2 2 0 0 0 "
            "conformance 0 0 0 0 0 finding 0 0 0 0 0 input 0 0 0 0 0"
        ) in " ".join(text.lower().split())


def test_report_withholds_a_finding_that_the_runs_contradict(tunnelsim, tmp_path):
    shutil.copytree(REFERENCE_RESULTS / "vpn-handshakes", tmp_path / "vpn-handshakes")
    path = tmp_path / "vpn-handshakes/runs.csv"
    runs = pd.read_csv(path)
    runs.loc[runs.key_bits == 4096, "gain"] = 0.5
    runs.to_csv(path, index=False)
    assert tunnelsim("report", "--out", tmp_path).returncode == 0
    page = (tmp_path / "report.html").read_text()
    assert "Finding." not in page
    assert 'in doubt, in <a href="#study-vpn-handshakes">' in page
    assert "<details open" in page
    assert re.search(r'<th>All claims<.*class="count FAILS">1<', page)


def test_check_passes_on_the_stored_results_and_fails_on_a_wrong_curve(tunnelsim, tmp_path):
    shutil.copytree(REFERENCE_RESULTS, tmp_path, dirs_exist_ok=True)
    assert tunnelsim("check", "--out", tmp_path).returncode == 0
    path = tmp_path / "nested-depth/runs.csv"
    runs = pd.read_csv(path)
    runs.loc[runs.k == 3, "goodput_mbps"] *= 0.8
    runs.to_csv(path, index=False)
    process = tunnelsim("check", "nested-depth", "--out", tmp_path)
    assert process.returncode == 1
    assert re.search(r"k = 3.*FAILS", process.stdout)


def test_a_placeholder_needs_a_number_to_stand_for():
    with pytest.raises(ValueError, match="needs a group for the index"):
        Description(title="t", metrics={"x{n}": Metric(label="", module="app", scalar="s")})


def test_the_condition_of_a_metric_is_a_column_or_is_refused():
    def metrics(condition):
        study = find_study("nested-depth")
        own = {"own": Metric(label="", module="", scalar="own", only_if=condition)}
        description = study.description.model_copy(update={"metrics": own, "columns": ["own"], "computed": {}})
        return replace(study, description=description).metrics()

    assert set(metrics("completed")) == {"own", "completed"}
    with pytest.raises(UserError, match="no metric 'loss_pct'"):
        metrics("loss_pct")
