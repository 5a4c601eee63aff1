"""Nothing lost and nothing repeated."""

import os
import pty
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from sweeps import ENDLESS, LONG, wait_until
from tunnelsim.common.paths import ROOT
from tunnelsim.run.job import Ending, Job, run_job
from tunnelsim.run.simulation import Simulation
from tunnelsim.study.plan import Request, plan_study
from tunnelsim.study.study import built_in_studies

pytestmark = pytest.mark.usefixtures("one_figure")


def test_more_values_and_repetitions_reuse_the_rest(sweep):
    assert "2 runs simulated, 0 reused" in sweep.run()
    assert "0 runs simulated, 2 reused" in sweep.run()
    more = ("--set", "k=2,0..1", "--repeat", 2)
    assert "4 runs simulated, 2 reused" in sweep.run(*more, "--jobs", 3)
    assert sweep.csv() == sweep.undisturbed(*more)
    assert sorted(path.name for path in sweep.results.glob("raw/*.sca")) == [f"General-{n}.sca" for n in range(6)]


def test_pruning_keeps_the_runs_of_the_table_and_waits_for_a_sweep_without_failures(sweep):
    sweep.keep_only("transfer_s")
    sweep.run("--set", "k=0..2")
    sweep.run("--set", "k=0", *ENDLESS, "--timeout", "1s", "--prune", status=1)
    assert sweep.finished() == 3
    assert "Dropped 2 unused runs" in sweep.run("--set", "k=1", "--prune")
    assert sorted(path.name for path in sweep.results.glob(".cache/*")) == ["lock", "logs", "runs"]
    assert "1 runs simulated, 1 reused" in sweep.run()


def test_more_values_of_a_module_parameter_reuse_the_first(sweep):
    sweep.run("--set", "k=1", "--set", "**.tunnel[*].mtu=1000B")
    assert "1 runs simulated, 1 reused" in sweep.run("--set", "k=1", "--set", "**.tunnel[*].mtu=1000B,1200B")


def test_a_run_whose_seed_follows_its_number_is_not_reused_under_another(sweep):
    sweep.add("seed-set = ${runnumber}")
    sweep.run("--set", "k=1")
    assert "2 runs simulated, 0 reused" in sweep.run("--set", "k=0,1")


def test_a_changed_ini_file_or_include_is_run_again_and_a_comment_is_not(sweep):
    sweep.run()
    before = sweep.table().transfer_s
    sweep.add("# a thought")
    assert "0 runs simulated" in sweep.run()
    (sweep.folder / "link.ini").write_text("*.delay = 50ms\n")
    assert "0 reused" in sweep.run()
    assert (sweep.table().transfer_s > 2 * before).all()
    sweep.add("*.delay = 5ms")
    sweep.run()
    assert sweep.table().transfer_s.tolist() == before.tolist()


def own_network(sweep, datarate):
    (sweep.folder / "Mine.ned").write_text(
        f"network Mine extends tunnelsim.networks.HostToHost {{ datarate = {datarate}; }}"
    )


def test_a_changed_ned_file_or_data_file_is_run_again(sweep):
    own_network(sweep, "2Mbps")
    (sweep.folder / "loss.txt").write_text("0")
    sweep.add('ned-path = .\nnetwork = Mine\n*.lossRate = double(readFile(${file="loss.txt"}))')
    goodputs = []
    for change in (str, lambda: own_network(sweep, "1Mbps"), lambda: (sweep.folder / "loss.txt").write_text("0.2")):
        change()
        assert "0 reused" in sweep.run("--set", "k=0")
        goodputs.append(sweep.table().goodput_mbps[0])
    assert goodputs[0] > 1.5 > goodputs[1] > 0.8 > goodputs[2]


def test_a_rebuilt_library_is_run_again(sweep, simulator):
    copy = sweep.base / "checkout"
    for name in ("analysis", "ini", "ned", "src"):
        shutil.copytree(ROOT / name, copy / name)
    sweep.ini.write_text(sweep.ini.read_text().replace(str(ROOT), str(copy)))
    environment = os.environ | {"PYTHONPATH": str(copy / "analysis")}
    sweep.run(env=environment)
    library = next(copy.glob(f"src/libtunnelsim{simulator.suffix}.*"))
    library.touch()
    assert "2 reused" in sweep.run(env=environment)
    library.write_bytes(library.read_bytes() + b"\0")
    assert "0 reused" in sweep.run(env=environment)


def test_edits_during_a_sweep_never_mix_two_models(sweep):
    own_network(sweep, "20Mbps")
    sweep.add("ned-path = .\nnetwork = Mine")
    expected = sweep.undisturbed(*LONG)
    runner = sweep.start(*LONG, "--jobs", 1)
    wait_until(sweep.finished)
    (sweep.folder / "link.ini").write_text("*.delay = 50ms\n")
    wait_until(lambda: sweep.finished() > 3)
    own_network(sweep, "1Mbps")
    assert "Mine.ned changed during the sweep" in sweep.finish(runner, 2)
    own_network(sweep, "20Mbps")
    (sweep.folder / "link.ini").write_text("*.delay = 5ms\n")
    assert " 0 reused" not in sweep.run(*LONG)
    assert sweep.csv() == expected


def test_a_sweep_killed_half_way_gives_the_same_table(sweep):
    runner = sweep.start(*LONG, "--jobs", 2)
    wait_until(lambda: sweep.finished() >= 5)
    runner.kill()
    runner.wait()
    kept = sweep.finished()
    assert not (sweep.results / "runs.csv").exists()
    assert f"{12 - kept} runs simulated, {kept} reused" in sweep.run(*LONG)
    assert sweep.csv() == sweep.undisturbed(*LONG)


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129), (signal.SIGKILL, -9)]
)
def test_a_stopped_runner_leaves_no_simulation_and_the_earlier_results(sweep, number, status):
    sweep.run()
    earlier = sweep.csv()

    def heed_signals():
        """Tests in the background or under nohup would pass on that they ignore these."""
        for ignored in (signal.SIGINT, signal.SIGHUP):
            signal.signal(ignored, signal.SIG_DFL)

    runner = sweep.start(*ENDLESS, "--jobs", 2, preexec_fn=heed_signals)
    wait_until(lambda: len(sweep.simulations()) == 2)
    os.killpg(runner.pid, number)
    sweep.finish(runner, status)
    wait_until(lambda: not sweep.simulators(), 20)
    assert (sweep.csv(), sweep.finished()) == (earlier, 2)


def test_a_simulation_that_is_told_to_end_early_does_not_count(sweep):
    runner = sweep.start(*ENDLESS, "--set", "k=0")
    simulation = wait_until(sweep.simulations)[0]
    wait_until(lambda: simulation.cpu_times().user > 2)
    simulation.terminate()  # OMNeT++ then records what it has
    assert "SIGTERM" in sweep.finish(runner, 1)
    assert sweep.finished() == 0


def test_two_runners_share_the_work_of_one_folder(sweep):
    outputs = [sweep.finish(runner) for runner in [sweep.start(*LONG, "--jobs", 1) for _ in range(2)]]
    assert sorted(int(re.search(r"(\d+) runs simulated", output)[1]) for output in outputs) == [0, 12]
    assert sweep.csv() == sweep.undisturbed(*LONG)


def test_runs_that_find_no_space_do_not_count(sweep):
    """A limit on the size of files refuses writes as a full disk does, and needs no privileges."""
    sweep.run("--set", "k=0")
    earlier = sweep.csv()
    output = sweep.run(status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)))
    assert "Cannot store" in output
    assert (sweep.csv(), sweep.finished()) == (earlier, 1)
    assert "1 runs simulated, 1 reused" in sweep.run()


def test_a_result_file_that_is_cut_short_is_a_failure(tmp_path):
    writer = ["sh", "-c", 'eval "file=${2#*=}"; printf "version 3\\nscalar a b 1" > "$file"', "sh"]
    outcome = run_job(Job("key", Simulation(writer, tmp_path), tmp_path, {}), lambda: False)
    assert (outcome.ending, outcome.error) == (Ending.FAILED, "its .sca file is cut short")


def test_a_damaged_run_is_named_and_simulated_again(sweep):
    damages = [
        ("run.sca", lambda path: path.write_text("")),
        ("run.sca", lambda path: path.write_text(path.read_text().replace("1", "2"))),
        ("read/scalars.json", lambda path: path.write_text("[]")),
        ("read/scalars.json", lambda path: path.write_text(path.read_text().replace("1.0]", "2.0]"))),
        ("read/scalars.json", lambda path: path.write_bytes(b"\xff" + b"[" * 100_000)),
        ("read", shutil.rmtree),
        (".", lambda path: (shutil.rmtree(path), path.touch())),
    ]
    sweep.keep_only("goodput_mbps")
    sweep.run("--set", "k=0", "--repeat", 8)
    earlier = sweep.csv()
    for folder, (name, damage) in zip(list(sweep.results.glob(".cache/runs/*")), damages, strict=False):
        damage(folder / name)
    output = sweep.run("--set", "k=0", "--repeat", 8)
    assert "is damaged or missing, and so are 6 more files" in output
    assert "7 runs simulated, 1 reused" in output
    assert sweep.csv() == earlier


def test_rows_that_leave_the_table_are_kept(sweep):
    sweep.keep_only("goodput_mbps")
    sweep.run("--set", "k=0")
    assert "earlier" not in sweep.run()
    both = sweep.csv()
    output = sweep.run("--set", "k=1,2")
    assert "1 of the 2 earlier rows have left the table" in output
    assert Path(re.search(r"is kept as (.*runs\.csv)", output)[1]).read_text() == both
    report = shlex.split(re.search(r"`(tunnelsim report .*)`", output)[1])
    sweep.finish(sweep.spawn(sys.executable, "-m", *report))
    assert (sweep.results / "earlier/1/report.html").exists()

    (sweep.results / "runs.csv").write_text("notes")
    assert "runs.csv is damaged" in sweep.run("--set", "k=1,2")
    assert (sweep.results / "earlier/2/my sweep/runs.csv").read_text() == "notes"


def test_every_shipped_study_can_be_resumed(simulator):
    plans = (plan_study(simulator, study, Request(repeat=1)) for study in built_in_studies())
    assert {run.unknown for plan in plans for run in plan.runs} == {None}


def test_failed_runs_are_named_with_log_and_command_and_stop_no_others(sweep):
    output = sweep.run("--set", "k=-1,0", "--set", "size_kb=10000000,100", "--timeout", "8s", "--jobs", 2, status=1)
    assert sweep.table()[["k", "size_kb"]].to_numpy().tolist() == [[0, 100]]
    assert "3 of 4 runs failed" in output
    assert re.search(r"size_kb=10000000, k=0.*passed its time limit of 8 s", output)
    assert not sweep.simulators()
    assert "must be from 0 to 8" in (sweep.results / "raw/General-0.log").read_text()
    assert all("Missing: 3 failed runs" in path.read_text() for path in [next(sweep.results.glob("figures/*.svg"))])
    command = re.search(r"To repeat it: (.*)", output)[1]
    assert command in (sweep.results / "failed-runs.txt").read_text()
    assert len(command) < 250 + len(f"{sweep.ini}{sweep.out}")
    again = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=60)
    assert "must be from 0 to 8" in again.stdout + again.stderr

    assert "1 reused" in sweep.run("--set", "k=0", "--set", "size_kb=100")
    assert not (sweep.results / "failed-runs.txt").exists()


@pytest.mark.parametrize(
    ("option", "words"), [("cpu-time-limit", "CPU time limit"), ("real-time-limit", "Realtime limit")]
)
def test_a_run_that_meets_omnetpps_own_time_limit_fails(sweep, option, words):
    sweep.add(f"{option} = 1s")
    assert words in sweep.run(*ENDLESS, "--set", "k=0", status=1)
    assert sweep.finished() == 0


def test_progress_is_a_bar_on_a_terminal_and_lines_in_a_log(sweep):
    log = sweep.run("--jobs", 1)
    assert re.search(r"^my sweep: 1/2 runs, 0:00:\d\d left$", log, re.MULTILINE)
    assert "\x1b" not in log
    screen, terminal = pty.openpty()
    runner = sweep.start("--repeat", 2, stdout=terminal, env=os.environ | {"TERM": "xterm", "LC_ALL": "C.UTF-8"})
    shown = b""
    while b"Wrote" not in shown:
        shown += os.read(screen, 4096)
    assert runner.wait() == 0
    assert "━" in shown.decode(errors="replace")
    os.close(screen)
    os.close(terminal)
