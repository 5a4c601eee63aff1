"""A run that is a copy of a waiting opp_run is the run that a plain opp_run gives."""

import random
import re
import signal
import subprocess
from contextlib import closing
from unittest.mock import Mock

import pytest

from sweeps import wait_until
from tunnelsim.run.campaign import run_study
from tunnelsim.run.executor import LocalExecutor
from tunnelsim.run.sweep import Listener
from tunnelsim.simulator import fork_server
from tunnelsim.simulator.fork_server import ForkServer
from tunnelsim.simulator.opp_run import LOG, SCALARS, VECTORS, config_command, error_text, output_options
from tunnelsim.study.plan import Request, plan_study
from tunnelsim.study.study import find_study
from tunnelsim.study.vetting.vetting import vet_plan

VARIED = """
repeat = 2
*.client.app[0].startTime = uniform(0s, 1s)
**.param-recording = true
**.ppp[*].queue.*.statistic-recording = true
constraint = $k >= 0 || $repetition == 0
"""


@pytest.fixture
def server():
    with closing(ForkServer()) as server:
        yield server


@pytest.fixture
def command(simulator, sweep):
    def for_run(number, folder):
        folder.mkdir()
        return [*config_command(simulator, "General"), str(sweep.ini), "-r", str(number), *output_options(folder)]

    return for_run


def recorded(folder):
    """The result files, without the folder, the date and the process's number."""
    texts = [(folder / name).read_text().replace(str(folder), "") for name in (SCALARS, VECTORS)]
    return [re.sub(r"\d{8}-[\d:]{6,8}(-\d+)?|attr processid \d+", "", text) for text in texts]


def test_the_files_are_those_of_a_plain_run_in_any_order_and_after_a_failure(sweep, server, command, tmp_path):
    sweep.ini.write_text(sweep.ini.read_text().replace("k=0,1", "k=-1,0,2"))
    sweep.add(VARIED)
    failing, numbers = 0, [1, 2, 3, 4]
    plain = {
        number: subprocess.run(command(number, tmp_path / f"plain{number}"), cwd=sweep.folder, capture_output=True)
        for number in (failing, *numbers)
    }
    expected = {number: recorded(tmp_path / f"plain{number}") for number in numbers}
    assert len({re.sub(r"(?m)^(?!scalar).*", "", files[0]) for files in expected.values()}) == len(numbers)

    order = [failing, *numbers, *random.Random(1).sample(2 * [failing, *numbers], 10)]
    servers, identifiers = set(), set()
    for step, number in enumerate(order):
        folder = tmp_path / f"forked{step}"
        with server.run("one", command(number, folder), sweep.folder, folder / LOG) as process:
            assert process.wait() == plain[number].returncode == (number == failing)
        log = (folder / LOG).read_text()
        assert "undisposed" not in log
        if number == failing:
            assert error_text(log) == error_text(plain[number].stderr.decode())
        else:
            assert recorded(folder) == expected[number]
        identifiers.add(re.search(r"runID=.*-(\d+)", log)[1])
        servers.update(process.pid for process in sweep.simulators())
    assert (len(servers), len(identifiers)) == (1, len(order))


def test_another_family_sees_nothing_of_the_earlier_ones_ned_files(sweep, server, command, tmp_path):
    (sweep.folder / "Mine.ned").write_text("network Mine extends tunnelsim.networks.HostToHost {}")
    sweep.add("network = Mine")
    statuses = []
    for family, options in (("own", ["-n", "."]), ("stock", [])):
        folder = tmp_path / family
        with server.run(family, [*command(0, folder), *options], sweep.folder, folder / LOG) as process:
            statuses.append(process.wait())
    assert statuses == [0, 1]


def test_a_mistake_that_ends_the_server_is_each_runs_error(sweep, server, command, tmp_path):
    (sweep.folder / "Broken.ned").write_text("network {")
    sweep.add("ned-path = .")
    for number in (0, 1):
        folder = tmp_path / str(number)
        with server.run("one", command(number, folder), sweep.folder, folder / LOG) as process:
            assert process.wait() == 1
        assert re.search(r"Syntax error.*Broken\.ned", error_text((folder / LOG).read_text()))


@pytest.mark.parametrize(
    ("victim", "number"),
    [(lambda run: run, signal.SIGSEGV), (lambda run: run.parent(), signal.SIGKILL)],
    ids=["run", "server"],
)
def test_a_crash_fails_one_run_and_leaves_no_process(sweep, victim, number):
    sweep.keep_only("transfer_s")
    runner = sweep.start("--set", "size_kb=10000000,100,200", "--set", "k=0", "--jobs", 1)
    victim(wait_until(sweep.simulations)[0]).send_signal(number)
    assert f"killed by {number.name}" in sweep.finish(runner, 1)
    assert sweep.table().size_kb.tolist() == [100, 200]
    assert not sweep.simulators()


def test_a_sweep_of_several_sections_loads_the_model_once_for_each_job(sweep, simulator, monkeypatch):
    starts = Mock(wraps=fork_server.guarded)
    monkeypatch.setattr(fork_server, "guarded", starts)
    sweep.ini.write_text(f"{sweep.ini.read_text()}abstract = true\n[A]\nrepeat = 2\n[B]\n*.delay = 1ms\n")
    plan = plan_study(simulator, find_study(str(sweep.ini)), Request())
    vet_plan(plan)
    assert starts.call_count == 1
    assert len(run_study(plan, sweep.out, LocalExecutor(2), Listener()).results.runs) == 6
    assert starts.call_count == 1 + 2
    assert not sweep.simulators()
