"""What compiling the library costs, against the first release. A benchmark, not a test: run it on an idle machine."""

from __future__ import annotations

import argparse
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from speed import judge
from tunnelsim.common.paths import ROOT
from tunnelsim.simulator.installation import Simulator, find_simulator

FIRST_RELEASE = "4d20767"


def cpu_s_of_children() -> float:
    """Of those that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def build(name: str, folder: Path, simulator: Simulator, jobs: int) -> float:
    """The CPU seconds for the sources in folder/src."""
    lines = sum(len(path.read_bytes().splitlines()) for kind in ("cc", "h") for path in folder.rglob(f"*.{kind}"))
    settings = [f"OMNETPP={simulator.omnetpp}", f"INET={simulator.inet}", f"MODE={simulator.mode}", f"JOBS={jobs}"]
    environment = simulator.environment() | {"MAKEFLAGS": "", "CCACHE_DISABLE": "1"}
    started, cpu_s_before = time.perf_counter(), cpu_s_of_children()
    command = ["make", "-f", "src/library.mk", *settings]
    subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
    cpu_s = cpu_s_of_children() - cpu_s_before
    print(f"{name:38}{cpu_s:8.0f}{time.perf_counter() - started:8.0f}{lines:9,}", flush=True)
    return cpu_s


def main() -> None:
    """Takes a few minutes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, required=True)
    jobs = parser.parse_args().jobs
    simulator = find_simulator()
    released = subprocess.run(["git", "-C", ROOT, "archive", FIRST_RELEASE, "src"], capture_output=True)
    if released.returncode != 0:
        print(f"Skipped compiling: this checkout's history lacks commit {FIRST_RELEASE}.")
        return
    with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as new:
        subprocess.run(["tar", "-x", "-C", old], input=released.stdout, check=True)
        shutil.copytree(ROOT / "src", Path(new, "src"), ignore=shutil.ignore_patterns("*_m.*", "libtunnelsim*"))
        print(f"{'Compiling the library':38}{'CPU s':>8}{'Wall s':>8}{'Lines':>9}")
        before = build(f"Commit {FIRST_RELEASE}", Path(old), simulator, jobs)
        judge("CPU time over that commit's", build("These sources", Path(new), simulator, jobs) / before, 0.7)


if __name__ == "__main__":
    main()
