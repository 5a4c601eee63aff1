"""The results that commit 4d20767 stored for its studies."""

import subprocess

import pandas as pd
import pytest

from tunnelsim.common.paths import ROOT
from tunnelsim.report.claims import Verdict, check_claims
from tunnelsim.report.figures import draw_figures
from tunnelsim.results.store import load_results, result_folders, study_of


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    archive = subprocess.run(["git", "-C", ROOT, "archive", "4d20767", "results/reference"], capture_output=True)
    if archive.returncode != 0:
        pytest.skip("this checkout's history lacks the first release")
    folder = tmp_path_factory.mktemp("released")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder / "results/reference"


def test_every_table_opens_whole_and_no_claim_fails_for_a_point_that_came_later(released):
    folders = result_folders(released)
    assert len(folders) == 31
    for folder in folders:
        results, stored = load_results(folder), pd.read_csv(folder / "runs.csv")
        assert (len(results.runs), results.doubts) == (len(stored), [])
        assert set(stored.columns) <= set(results.runs.columns)
        judgements = check_claims(study_of(results.manifest), results)
        assert not [each for each in judgements if each.verdict is Verdict.FAILS and pd.isna(each.simulated)]


@pytest.mark.parametrize(("study", "figure"), [("nested-depth", "goodput"), ("vpn-handshakes", "handshakes")])
def test_a_figure_that_asks_for_a_newer_variable_is_drawn(released, tmp_path, study, figure):
    results = load_results(released / study)
    assert figure in [drawing.stem.name for drawing in draw_figures(study_of(results.manifest), results, tmp_path)]
