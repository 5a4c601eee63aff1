"""Sweeps on a running scheduler."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import Client, Security

from local_dask import Dask
from sweeps import ENDLESS, LONG, wait_until
from tunnelsim.common.paths import ROOT
from tunnelsim.run.job import Ending, Job, run_job
from tunnelsim.run.simulation import Simulation


@pytest.fixture
def dask(sweep, one_figure):
    return Dask(sweep)


def simulates_for(sweep, worker):
    return any(worker.pid in [parent.pid for parent in process.parents()] for process in sweep.simulations())


def test_a_killed_worker_and_a_killed_runner_change_no_result(sweep, dask):
    workers = [dask.add_worker(), dask.add_worker()]
    runner = sweep.start(*LONG, *dask.options)
    wait_until(lambda: sweep.finished() >= 2 and simulates_for(sweep, workers[0]))
    workers[0].kill()
    wait_until(lambda: sweep.finished() >= 7)
    runner.kill()
    runner.wait()
    kept = sweep.finished()
    assert f"{12 - kept} runs simulated, {kept} reused" in sweep.run(*LONG, *dask.options)
    assert sweep.csv() == sweep.undisturbed(*LONG)


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_the_run_of_a_lost_worker_is_tried_again(sweep, dask, ending):
    one_run = ("--set", "k=1", "--set", "size_kb=20000")
    first = dask.add_worker()
    runner = sweep.start(*one_run, *dask.options)
    wait_until(sweep.simulations)
    getattr(first, ending)()
    wait_until(lambda: not sweep.simulations(), 20)
    assert sweep.finished() == 0
    dask.add_worker()
    assert "1 runs simulated" in sweep.finish(runner)
    assert sweep.table().completed.tolist() == [1]


def test_a_run_that_is_cut_off_again_and_again_fails(sweep, dask):
    dask.add_worker()
    runner = sweep.start(*ENDLESS, "--set", "k=0", *dask.options)
    for _ in range(4):
        simulation = wait_until(sweep.simulations)[0]
        simulation.kill()
        simulation.wait(20)
    assert "cut off 4 times" in sweep.finish(runner, 1)


def test_workers_end_the_simulations_of_a_killed_runner(sweep, dask):
    dask.add_worker()
    runner = sweep.start(*ENDLESS, *dask.options)
    wait_until(sweep.simulations)
    runner.kill()
    wait_until(lambda: not sweep.simulations(), 20)
    assert "2 runs simulated" in sweep.run(*dask.options)


def test_a_lost_scheduler_ends_the_sweep_with_the_reason(sweep, dask):
    dask.add_worker()
    runner = sweep.start(*ENDLESS, *dask.options)
    wait_until(sweep.simulations)
    dask.scheduler.kill()
    assert "Lost the scheduler" in sweep.finish(runner, 2)
    wait_until(lambda: not sweep.simulations(), 20)


def test_an_address_without_a_scheduler_is_named(sweep):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert f"Cannot reach a Dask scheduler at {address}" in sweep.run("--cluster", address, status=2)


def test_the_manuals_scheduler_serves_only_its_owner(sweep, tmp_path, monkeypatch):
    manual = (ROOT / "docs/clusters.md").read_text()
    assert "tcp://" not in "".join(re.findall(r"```sh\n(.*?)```", manual, re.DOTALL))
    keys, commands = re.findall(r"```sh\n(.*?)```", manual.partition("## A scheduler of your own")[2], re.DOTALL)
    monkeypatch.setenv("DASK_CONFIG", str(tmp_path / ".config/dask"))
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    subprocess.run(["sh", "-ec", keys], env=os.environ | {"HOME": str(tmp_path)}, check=True, capture_output=True)
    assert (tmp_path / ".config/dask/key.pem").stat().st_mode & 0o077 == 0

    scheduler, worker, _ = (line.partition("#")[0].split() for line in commands.splitlines())
    file = tmp_path / "scheduler.json"
    sweep.spawn(*scheduler, "--host", "127.0.0.1", "--port", 0, "--scheduler-file", file, stdout=subprocess.DEVNULL)
    wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
    address = json.loads(file.read_text())["address"]
    worker = [address if word.startswith("tls://") else word for word in worker]
    sweep.spawn(*worker, "--host", "127.0.0.1", "--nthreads", 1, stdout=subprocess.DEVNULL)
    assert "2 runs simulated" in sweep.run("--cluster", address)
    assert "requires encryption" in sweep.run("--repeat", 2, "--cluster", address.replace("tls:", "tcp:"), status=2)

    stranger = Security.temporary()
    stranger.tls_ca_file = str(tmp_path / ".config/dask/certificate.pem")  # it trusts the scheduler
    for target, security in (
        (address.replace("tls:", "tcp:"), Security(require_encryption=False)),
        (address, stranger),
    ):
        with pytest.raises(OSError, match=r"[Tt]imed out|closed|SSL"):
            Client(target, security=security, timeout=2, set_as_default=False)


def test_a_tls_scheduler_without_a_certificate_is_refused(sweep):
    environment = os.environ | {"DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT": ""}
    assert "needs a certificate" in sweep.run("--cluster", "tls://127.0.0.1:1", env=environment, status=2)


@pytest.mark.parametrize(("name", "expected"), [("absent", "cannot see"), ("other", "has another")])
def test_a_worker_without_our_files_says_so(tmp_path, name, expected):
    (tmp_path / "other").write_text("four")
    outcome = run_job(Job("key", Simulation(["true"], tmp_path), tmp_path, {tmp_path / name: 5}), lambda: False)
    assert outcome.ending is Ending.FATAL
    assert f"{expected} {tmp_path / name}" in outcome.error
    assert "shared file system" in outcome.error
