import subprocess
import sys

import pytest

from tunnelsim.simulator import NoSimulatorError, find_simulator

NO_SIMULATOR = "needs OMNeT++ and INET, and no simulator was found"


def pytest_addoption(parser):
    parser.addoption("--update-fingerprints", action="store_true", help="store the fingerprints that runs produce")


def pytest_terminal_summary(terminalreporter):
    skipped = [report for report in terminalreporter.stats.get("skipped", []) if NO_SIMULATOR in str(report.longrepr)]
    if skipped:
        terminalreporter.write_line(f"Skipped {len(skipped)} simulation tests: each {NO_SIMULATOR}.", yellow=True)


@pytest.fixture(scope="session")
def simulator():
    try:
        return find_simulator()
    except NoSimulatorError:
        pytest.skip(NO_SIMULATOR)


@pytest.fixture
def tunnelsim():
    """Runs the command as a user would."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "tunnelsim", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)

    return run
