"""The benchmark's scenarios must keep working. Their times are not looked at."""

import re
import subprocess
import sys

from tunnelsim.common.paths import ROOT


def test_every_scenario_delivers_its_bytes(simulator):
    command = [sys.executable, ROOT / "bench/speed.py", "--size-mb", "1", "--rounds", "1", "--most-clients", "100"]
    process = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert process.returncode == 0, process.stderr
    goodputs = re.findall(r"^\S.* (\d+\.\d)$", process.stdout, re.MULTILINE)
    assert len(goodputs) == (15 if "Skipped ns-3" in process.stdout else 19)
    assert all(0 < float(goodput) < 100 for goodput in goodputs)
