"""What leaves tunnelsim: DataFrames, a figure's data, default figures, and users' text in each."""

import json
import math
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

import tunnelsim
from tunnelsim.common.paths import REFERENCE_RESULTS
from tunnelsim.report.default_figures import default_figures
from tunnelsim.report.figures import draw_figures
from tunnelsim.report.page import write_report
from tunnelsim.results.store import Results, current_commit, load_results, result_folders, save_results
from tunnelsim.study.description import Description
from tunnelsim.study.study import Study

FORMAT_1 = Path(__file__).with_name("format-1")
LINES = {"kind": "lines", "name": "f", "caption": "c", "x": "k", "y": ["y"]}


def results(columns, **changes):
    table = pd.DataFrame({"config": "A"} | columns)
    variables = [name for name in columns if name not in {"config", "repetition", "y"}]
    table = table.reindex(columns=["config", *variables, "repetition", "y"], fill_value=0)
    changes = {"variables": variables, "partial": False, "overrides": []} | changes
    return Results(load_results(FORMAT_1).manifest.model_copy(update=changes), table)


def study(*figures):
    return Study("s", Path("omnetpp.ini"), Description(title="t", figures=figures))


def test_load_by_name_or_folder():
    stored = tunnelsim.load("nested-depth", stored=True)
    assert {"k", "goodput_mbps"} <= set(stored.columns)
    assert stored.attrs["form"] == "full"
    assert tunnelsim.load(FORMAT_1).completed.tolist() == [1, 0]
    assert tunnelsim.load("format-1", out=FORMAT_1.parent).completed.tolist() == [1, 0]
    assert len(tunnelsim.load("ssh-blocking", table="delays", stored=True)) > 100
    with pytest.raises(tunnelsim.UserError, match="Did you mean delays"):
        tunnelsim.load("ssh-blocking", table="delay", stored=True)


def test_summary_has_students_interval_and_counts_what_was_reached():
    runs = results({"k": [0] * 5 + [1, 1], "y": [1, 2, 3, 4, 5, 7, math.nan]}).runs
    summary = tunnelsim.summarize(runs)
    assert list(summary.columns) == ["config", "k", "y", "y_ci95", "y_n"]
    assert (summary.y.tolist(), summary.y_n.tolist()) == ([3, 7], [5, 1])
    assert summary.y_ci95.tolist() == pytest.approx([2.776 * math.sqrt(0.5), math.nan], rel=1e-3, nan_ok=True)
    assert tunnelsim.summarize(runs, "y", by=[]).y.tolist() == [22 / 6]


def test_a_figures_data_is_exported(tmp_path):
    runs = results({"k": [0, 0, 1], "name": ["a_b", "a_b", "50%"], "repetition": [0, 1, 0], "y": [1, 3, 5]})
    draw_figures(study(LINES), runs, tmp_path)
    assert (tmp_path / "f.csv").read_text() == "k,name,y,y_ci95,y_n\n0,a_b,2,12.706205,2\n1,50%,5,,1\n"
    assert "0 & a\\_b & 2 $\\pm$ 13 \\\\\n1 & 50\\% & 5 \\\\\n" in (tmp_path / "f.tex").read_text()


@pytest.mark.parametrize(
    ("values", "cell"),
    [
        ([39.3232, 45.7768], r"43 $\pm$ 41"),
        ([1.2341, 1.2349], r"1.2345 $\pm$ 0.0051"),
        ([123400, 123500], r"123450 $\pm$ 640"),
        ([19.1, 19.1], "19.1"),
        ([0.1 + 0.2, 0.3], "0.3"),
        ([0, 0], "0"),
    ],
)
def test_a_mean_is_rounded_to_its_interval(tmp_path, values, cell):
    draw_figures(study(LINES), results({"k": [0, 0], "repetition": [0, 1], "y": values}), tmp_path)
    assert f"0 & {cell} \\\\\n" in (tmp_path / "f.tex").read_text()


def test_a_figure_says_which_of_its_points_are_missing(tmp_path):
    missing = [{"config": "A", "k": "2", "tcp": "linux", "repetition": "0"}]
    runs = results({"k": [0, 1], "tcp": ["linux", "classic"], "y": 1}, missing=missing, failed_runs=["A #2"])
    figures = [LINES | {"name": tcp, "where": {"tcp": tcp}} for tcp in ("linux", "classic")]
    linux, classic = draw_figures(study(*figures), runs, tmp_path)
    assert linux.notes.endswith("Missing: 1 failed run, at k = 2.")
    assert "Missing: 1 failed run" in (tmp_path / "linux.svg").read_text()
    assert "Missing" not in classic.notes


def test_default_figures_never_mix_configurations():
    runs = results({"config": list("AAAABC"), "tcp": [*"abab", None, None], "k": [0, 0, 1, 1, None, None], "y": 1})
    described = [(spec.name, spec.x, spec.where) for spec in default_figures(study(), runs)]
    assert described == [("A-y", "k", {"config": "A"}), ("y", "config", {"config": ["B", "C"]})]


def test_figures_of_earlier_settings_go_and_a_users_files_stay(tmp_path):
    (tmp_path / "mine.png").touch()
    draw_figures(study(LINES), results({"k": [0], "y": 1}), tmp_path)
    draw_figures(study(LINES | {"name": "g"}), results({"k": [0], "y": 1}), tmp_path)
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["g.png", "mine.png"]


def test_users_text_stays_text(tmp_path):
    texts = ["=SUM(A1)", "'=1", "@x", "-3dB", '<b>"a,b"</b>', "$\\frac$", "'plain"]
    folder = tmp_path / "mine"
    folder.mkdir()
    gone = os.fspath(tmp_path / "gone.ini")
    save_results(folder, results({"name": texts, "y": 1}, source=gone, overrides=["name=<script>"], study="mine"))
    in_a_spreadsheet = pd.read_csv(folder / "runs.csv").name.tolist()
    assert in_a_spreadsheet == ["'=SUM(A1)", "''=1", "'@x", *texts[3:]]
    assert tunnelsim.load(folder).name.tolist() == texts
    page = write_report(tmp_path, tmp_path).read_text()
    assert "<img" in page
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


def test_stored_results_fill_a_report_up_and_are_marked(tmp_path):
    own, rest = tmp_path / "own", tmp_path / "rest"
    for folder in (own / "ssh-window", rest / "ssh-window", rest / "dtls-pmtu"):
        shutil.copytree(REFERENCE_RESULTS / folder.name, folder)
    page = write_report(own, own, rest=rest).read_text()
    assert "1 of the 2 studies were not simulated" in page
    assert "tunnelsim run dtls-pmtu" in page
    assert "tunnelsim run ssh-window" not in page
    assert [folder.name for folder in result_folders(own)] == ["ssh-window"]


def test_stored_results_alone_fill_the_report_of_an_empty_folder(tmp_path):
    shutil.copytree(REFERENCE_RESULTS / "vpn-handshakes", tmp_path / "rest/vpn-handshakes")
    page = write_report(tmp_path / "own", tmp_path / "own", rest=tmp_path / "rest").read_text()
    assert "Nothing was simulated on this machine" in page


@pytest.mark.parametrize("is_current", [False, True])
def test_the_report_marks_results_of_another_version(tmp_path, is_current):
    shutil.copytree(REFERENCE_RESULTS / "vpn-handshakes", tmp_path / "vpn-handshakes")
    path = tmp_path / "vpn-handshakes/manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"commit": current_commit() if is_current else "0.1.0"}))
    assert ("These results are from tunnelsim" not in write_report(tmp_path, tmp_path).read_text()) is is_current
