"""What `tunnelsim run` costs or saves, against plain opp_run. A benchmark, not a test: run it on an idle machine."""

from __future__ import annotations

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tunnelsim.common.paths import ROOT
from tunnelsim.simulator.installation import Simulator, find_simulator
from tunnelsim.simulator.opp_run import config_command, output_options
from tunnelsim.simulator.requirements import disabled_features
from tunnelsim.study.ini.outputs import with_outputs_in
from tunnelsim.study.ini.overrides import parse_overrides
from tunnelsim.study.ini.snapshot import Snapshot
from tunnelsim.study.plan import Request, plan_study
from tunnelsim.study.study import built_in_studies, find_study

SAMPLED_RUNS = 101
LONG_RUN_S = 3
INI = f"""[General]
network = tunnelsim.networks.HostToHost
*.*.numApps = 1
*.client.app[0].typename = "BulkClient"
*.client.app[0].payload.size = ${{size_kb=1000}}kB
*.server.app[0].typename = "BulkServer"
*.k = 1
*.delay = ${{delay_ms=1}}ms
include {ROOT}/ini/common.ini
"""
DESCRIPTION = """title = "Benchmark"
figures = [{ kind = "lines", name = "goodput", caption = "", x = "delay_ms", y = ["goodput_mbps"] }]
"""


def timed(command: list[str], text: str = "", cwd: Path | None = None) -> tuple[float, str]:
    """Seconds, and the output."""
    started = time.perf_counter()
    output = subprocess.run(command, input=text, cwd=cwd, capture_output=True, text=True, check=True).stdout
    return time.perf_counter() - started, output


def run(ini: Path, out: str, *arguments: str) -> tuple[float, str]:
    """The whole command, from the start of Python to runs.csv."""
    return timed([sys.executable, "-m", "tunnelsim", "run", str(ini), "--out", str(ini.parent / out), *arguments])


def plain(simulator: Simulator, ini: Path, runs: int, jobs: int) -> float:
    """The same simulations under xargs, which does nothing else."""
    command = [*config_command(simulator, "General"), str(ini), f"--repeat={runs}", "-r"]
    return timed(["xargs", "-n", "1", "-P", str(jobs), *command], "\n".join(map(str, range(runs))))[0]


def median_run_s(simulator: Simulator, folder: Path, jobs: int) -> float:
    """Under plain opp_run, from runs that are spread evenly over the quick forms of all shipped studies."""
    disabled = disabled_features(simulator.inet)
    studies = [study for study in built_in_studies() if disabled.isdisjoint(study.description.inet_features)]
    runs = [(plan, run) for plan in (plan_study(simulator, study, Request()) for study in studies) for run in plan.runs]

    def seconds(index: int) -> float:
        plan, run = runs[(2 * index + 1) * len(runs) // (2 * SAMPLED_RUNS)]
        snapshot = Snapshot(with_outputs_in(folder, plan.inis[run.config]), run.config)
        command = [*config_command(simulator, run.config), *snapshot.options, "-r", str(run.number)]
        return timed([*command, *output_options(folder / f"sample{index}")], cwd=plan.folder)[0]

    with ThreadPoolExecutor(jobs) as pool:
        lower, median, upper = statistics.quantiles(pool.map(seconds, range(SAMPLED_RUNS)))
    print(f"{SAMPLED_RUNS} of the {len(runs):,} runs of the studies' quick forms, each in an opp_run of its own")
    print(f"  median             {median:6.2f} s  half take from {lower:.2f} to {upper:.2f} s")
    return median


def size_runs(simulator: Simulator, ini: Path, seconds: float, jobs: int) -> None:
    """Writes the ini file with a transfer for which a plain opp_run takes that long."""

    def seconds_for(size_kb: int) -> float:
        ini.write_text(INI.replace("size_kb=1000", f"size_kb={size_kb}"))
        return plain(simulator, ini, 3 * jobs, jobs) / 3

    empty, size_kb = seconds_for(1), 10_000
    for _ in range(3):
        size_kb = max(1, round(size_kb * (seconds - empty) / max(seconds_for(size_kb) - empty, 0.01)))
    seconds_for(size_kb)


def compare(simulator: Simulator, ini: Path, runs: int, jobs: int, target: float) -> None:
    """Alternates the two, so that a machine whose speed drifts favours neither."""
    ours, theirs = 0.0, 0.0
    for _ in range(2):
        theirs += plain(simulator, ini, runs, jobs) / 2
        ours += run(ini, "sweep", "--repeat", str(runs), "--jobs", str(jobs))[0] / 2
        shutil.rmtree(ini.parent / "sweep")
    print(f"{runs} runs of {theirs * jobs / runs:.2f} s, {jobs} at a time")
    print(f"  xargs and opp_run  {theirs:6.1f} s")
    print(f"  tunnelsim run      {ours:6.1f} s  {ours / theirs:.2f} times as long (target: under {target})")


def resuming(simulator: Simulator, ini: Path) -> None:
    """Simulating 10,000 runs would take an hour, so one real run's files stand for each."""
    ini.write_text(INI)
    run(ini, "many")
    cache = ini.parent / "many" / ini.stem / ".cache/runs"
    [real] = cache.iterdir()
    plan = plan_study(
        simulator, find_study(str(ini)), Request(overrides=parse_overrides(["delay_ms=1..400"]), repeat=25)
    )
    for key in {entry.key for entry in plan.runs} - {real.name}:
        shutil.copytree(real, cache / key)
    arguments = ("--set", "delay_ms=1..400", "--repeat", "25")
    listing = timed([*config_command(simulator, "General"), str(ini), f"--repeat={len(plan.runs)}", "-q", "runs"])[0]
    planning = run(ini, "many", *arguments, "--dry-run")[0]
    resumed, output = run(ini, "many", *arguments)
    print(f"{len(plan.runs):,} runs; when resumed, {output.split(': ')[-1].splitlines()[0]}")
    print(f"  opp_run -q runs    {listing:6.1f} s")
    print(f"  planning           {planning:6.1f} s  {planning / listing:.1f} times as long")
    print(f"  resuming           {resumed:6.1f} s  {resumed / listing:.1f} times as long")


def main() -> None:
    """Takes about seven minutes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, required=True)
    jobs = parser.parse_args().jobs
    simulator = find_simulator()
    with tempfile.TemporaryDirectory() as folder:
        ini = Path(folder) / "bench.ini"
        ini.with_suffix(".toml").write_text(DESCRIPTION)
        resuming(simulator, ini)
        size_runs(simulator, ini, median_run_s(simulator, ini.parent, jobs), jobs)
        compare(simulator, ini, 60 * jobs, jobs, target=0.6)
        size_runs(simulator, ini, LONG_RUN_S, jobs)
        compare(simulator, ini, 10 * jobs, jobs, target=1.1)


if __name__ == "__main__":
    main()
