"""Holds simulated tables against measured ones: the overlay, the figure of agreement, the errors and the claims."""

import pandas as pd
import pytest

import tunnelsim
from tunnelsim.common.errors import UserError
from tunnelsim.report.claims import Verdict, check_claims
from tunnelsim.report.errors import hold_against_reality
from tunnelsim.report.figures import are_current, draw_figures
from tunnelsim.report.page import write_report
from tunnelsim.results.manifest import Manifest
from tunnelsim.results.store import Results, load_results, save_results
from tunnelsim.study.study import find_study

RUNS = """config,stack,k,repetition,goodput_mbps
Quick,tls,1,0,10
Quick,tls,1,1,12
Quick,tls,2,0,6
Quick,dtls,1,0,19
"""
MEASURED = """config,stack,k,repetition,goodput_mbps,linux_version,settings_digest
Full,tls,1.0,0,9,6.12.1,ini-a
Full,tls,1.0,1,11,6.12.1,ini-a
Full,dtls,1.0,0,20,6.12.1,ini-a
Full,dtls,7.0,0,1,6.12.1,ini-a
"""
FIGURES = """
[[figures]]
kind = "lines"
name = "lines"
caption = "Lines."
x = "k"
y = ["goodput_mbps"]
series = "stack"

[[figures]]
kind = "agreement"
name = "agreement"
caption = "Agreement."
y = ["goodput_mbps"]
series = "stack"
bands_pct = { goodput_mbps = [3, 10] }
"""
CLAIM = """
[[claims]]
title = "It has the measured goodput"
source = "stored.csv"
kind = "predicted"
metric = "goodput_mbps"
measured = "stored.csv"
within_pct = 6
"""
ERROR = "differs from the measured means by -5.0% to +10.0% at 2 points, and by 7.5% at the median."


@pytest.fixture
def make(tmp_path):
    """Returns a study and its results, with `beside` as measured.csv and `stored` in the study's folder."""

    def build(toml=FIGURES, beside=None, stored=MEASURED, **changes):
        folder = tmp_path / "out/mine"
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in {"mine.ini": "", "mine.toml": f'title = "Mine"\n{toml}', "stored.csv": stored}.items():
            (tmp_path / name).write_text(text)
        (tmp_path / "runs.csv").write_text(RUNS)
        if beside:
            (folder / "measured.csv").write_text(beside)
        fields = {"study": "mine", "source": str(tmp_path / "mine.ini"), "form": "quick", "configs": ["Quick"]}
        fields |= {"variables": ["stack", "k"], "overrides": [], "repeat": None, "partial": False, "failed_runs": []}
        fields |= {"commit": "", "omnetpp": "", "inet": "", "settings": {"Quick": "ini-a"}}
        save_results(folder, Results(Manifest(**fields | changes), pd.read_csv(tmp_path / "runs.csv")))
        return find_study(str(tmp_path / "mine.ini")), load_results(folder)

    return build


def test_figures_draw_the_measured_points_and_state_the_error(make, tmp_path):
    lines, agreement = draw_figures(*make(beside=MEASURED), tmp_path)
    assert ERROR in lines.notes
    assert ERROR in agreement.notes
    assert "measured, with range" in (tmp_path / "lines.svg").read_text()
    assert "within 10%" in (tmp_path / "agreement.svg").read_text()
    points = pd.read_csv(tmp_path / "agreement.csv")
    assert points[["stack", "simulated", "measured", "measured_n"]].values.tolist() == [
        ["tls", 11, 10, 2],
        ["dtls", 19, 20, 1],
    ]
    assert points["measured_ci95"][0] == pytest.approx(12.706, abs=0.001)


def test_without_measurements_there_is_no_figure_of_agreement(make, tmp_path):
    study, results = make()
    assert [drawing.stem.name for drawing in draw_figures(study, results, tmp_path)] == ["lines"]
    assert hold_against_reality(study, results) is None
    assert are_current(study, results, tmp_path)
    assert not are_current(*make(beside=MEASURED), tmp_path)


def test_a_study_without_figures_gets_one_of_agreement(make, tmp_path):
    assert draw_figures(*make("", beside=MEASURED), tmp_path)[-1].stem.name == "against-measured"


def test_the_page_has_each_point_and_the_versions(make, tmp_path):
    make(beside=MEASURED)
    page = write_report(tmp_path / "out", tmp_path / "out").read_text()
    assert "made with linux 6.12.1" in page
    assert '<td>stack = tls, k = 1<td>11<td>12.71<td>2<td>10<td>12.71<td>2<td class="count">+10.0%' in page


def test_a_stored_table_serves_until_the_study_is_measured_or_changed(make):
    toml = 'measured = "stored.csv"'
    assert str(hold_against_reality(*make(toml)).errors[0]).endswith(ERROR)
    assert hold_against_reality(*make(toml, overrides=["k=1,2"])).errors
    assert hold_against_reality(*make(toml, overrides=["*.delay=5ms"])) is None
    assert hold_against_reality(*make(toml, beside=MEASURED)).source == "mine/measured.csv"


def test_measurements_with_other_settings_are_left_out(make):
    reality = hold_against_reality(*make(beside=MEASURED.replace("ini-a", "ini-b")))
    assert (reality.left_out, reality.errors) == (4, [])


def test_a_users_own_table_of_that_name_is_not_taken_for_a_measurement(make):
    assert make(beside="k,goodput_mbps\n1,5\n")[1].measured is None


def test_a_damaged_table_is_named(make):
    with pytest.raises(UserError, match=r"measured\.csv is damaged: goodput_mbps is 'x'"):
        make(beside=MEASURED.replace(",20,", ",x,"))


def test_a_claim_bounds_the_error_at_every_point_that_both_tables_have(make):
    first, second = check_claims(*make(CLAIM + "where = {}"))
    assert (first.point, first.verdict) == ({"stack": "tls", "k": 1}, Verdict.FAILS)
    assert (second.point, second.verdict) == ({"stack": "dtls", "k": 1}, Verdict.HOLDS)
    assert first.expected_half_width == pytest.approx(12.706, abs=0.001)


def test_a_claim_does_not_average_over_values_that_were_not_simulated(make):
    [judgement] = check_claims(*make(CLAIM + 'where = { stack = "dtls" }'))
    assert (judgement.expected, judgement.verdict) == (20, Verdict.HOLDS)


def test_a_claim_without_any_common_point_fails(make):
    judgements = check_claims(*make(CLAIM + "where = {}", stored="stack,k,goodput_mbps\nesp,1,19\n"))
    assert {judgement.verdict for judgement in judgements} == {Verdict.FAILS}


def test_load_gives_the_measured_table_without_simulated_results(tmp_path):
    (tmp_path / "measured.csv").write_text(MEASURED)
    means = tunnelsim.summarize(tunnelsim.load(tmp_path, table="measured"))
    assert means["goodput_mbps"].tolist() == [10, 20, 1]
