"""Any change to the time, place or length of any event shows here. The file is in INET's format."""

import re
import subprocess
from pathlib import Path

import pytest

from recordings import events_in, figures_in
from tunnelsim.common.paths import ROOT
from tunnelsim.simulator.opp_run import SCALARS, model_command, output_options

TABLE = Path(__file__).with_name("fingerprints.csv")
LINES = [line for line in TABLE.read_text().splitlines() if not line.startswith("#")]


def run_line(simulator, line, results, *further):
    """What it printed, and the figures that it recorded."""
    folder, arguments, limit, *_ = line.split(", ")
    options = [f"--sim-time-limit={limit}", *output_options(results), *further]
    command = [*model_command(simulator), "-u", "Cmdenv", "--check-signals=true", *arguments.split(), *options]
    process = subprocess.run(command, cwd=ROOT / folder.strip("/"), capture_output=True, text=True, timeout=600)
    return process.stdout + process.stderr, figures_in((results / SCALARS).read_text())


@pytest.mark.parametrize("line", LINES, ids=lambda line: line.rpartition(", ")[2])
def test_fingerprint_and_that_the_shortcuts_change_no_result(simulator, request, tmp_path, line):
    """A run that computes a fingerprint takes no shortcut."""
    fingerprint = line.split(", ")[3]
    output, figures = run_line(simulator, line, tmp_path / "long", f"--fingerprint={fingerprint}")
    calculated = re.search(r"calculated: (\S+/tplx)", output)
    if calculated and request.config.getoption("--update-fingerprints"):
        TABLE.write_text(TABLE.read_text().replace(line, line.replace(fingerprint, calculated[1])))
    else:
        assert "Fingerprint successfully verified" in output, output
    short_output, short_figures = run_line(simulator, line, tmp_path / "short")
    assert figures
    assert short_figures == figures
    assert events_in(short_output) < events_in(output)


def test_every_study_has_a_fingerprint():
    studies = {f"/simulations/{ini.parent.name}/" for ini in ROOT.glob("simulations/*/omnetpp.ini")}
    assert {line.partition(",")[0] for line in LINES} == studies


def test_an_event_log_has_the_hops_through_the_dispatchers(simulate, tmp_path):
    log = tmp_path / "run.elog"
    simulate(f"*.k = 0\n*.client.app[0].payload.size = 3kB\nrecord-eventlog = true\neventlog-file = {log}")
    text = log.read_text()
    dispatcher = re.search(r"^MC id (\d+) .* n bl\b", text, re.MULTILINE)[1]
    assert re.search(rf"^SH sm {dispatcher} ", text, re.MULTILINE)
