"""`tunnelsim measure` with real guests: `make test-measure`. The kernel comes from the user's own cache."""

import os
import re
import signal
import subprocess
import sys
import time

import psutil
import pytest

from measuring import write_study
from tunnelsim import load
from tunnelsim.measure.boot import Boot
from tunnelsim.measure.guest.experiment import ENDS, Direction, Experiment, Layer, LayerEnd, Link, Subnet
from tunnelsim.measure.kernel import build_kernel, kernel_file
from tunnelsim.measure.kit import prepare_kit
from tunnelsim.run.job import Job, run_job
from tunnelsim.simulator.build_cache import cache_folder

pytestmark = pytest.mark.measure

CACHE = cache_folder()
"""Before the fixture `simulator` names an empty one."""

FRAME_BITS = 1514 * 8
ONLY_PING = """
*.client.numApps = 1
*.server.numApps = 0
*.client.app[0].typename = "Pinger"
*.client.app[0].duration = 1s
"""


@pytest.fixture(autouse=True)
def kernel(simulator, monkeypatch):
    monkeypatch.setenv("TUNNELSIM_CACHE", str(CACHE))
    build_kernel(os.cpu_count(), lambda done, total: None)


@pytest.fixture
def measure(tunnelsim, tmp_path):
    def run(settings, *options):
        done = tunnelsim("measure", write_study(tmp_path, settings), "--out", tmp_path, *options)
        assert done.returncode == 0, done.stdout + done.stderr
        return load(tmp_path / "mine", table="measured")

    return run


def test_every_program_carries_a_transfer_at_what_its_headers_leave_of_the_link(measure):
    stacks = "tls,dtls,openvpn,openvpn/tcp,ssh,esp,esp+esp+tls+esp+dtls"
    table = measure(f'*.layers = "${{stack={stacks}}}"\n*.delay = 1ms\n**.keying = "static"').set_index("stack")
    assert table["completed"].tolist() == [1] * 7
    assert table["goodput_mbps"].between(1.3, 1.9).all()
    assert table["goodput_mbps"]["esp"] == pytest.approx(2 * 1394 / 1514, rel=0.02)
    assert table["goodput_mbps"].idxmin() == "esp+esp+tls+esp+dtls"
    assert table["linux_version"].str.startswith("6.12").all()
    assert table["socat_version"].notna().tolist() == [True, True, False, False, False, False, True]


def test_the_columns_are_those_of_the_model_and_agree_on_a_bare_link(measure, tunnelsim, tmp_path):
    measured = measure('*.k = 0\n*.hasRouter = true\n**.tcp.congestionControl = "reno"').iloc[0]
    assert tunnelsim("run", tmp_path / "mine.ini", "--out", tmp_path).returncode == 0
    simulated = load(tmp_path / "mine").iloc[0]
    for column in ("completed", "goodput_mbps", "total_goodput_mbps", "transfer_s", "forward_wire_per_payload"):
        assert measured[column] == pytest.approx(simulated[column], rel=0.01), column
    assert measured["loaded_rtt_ms"] == pytest.approx(simulated["loaded_rtt_ms"], rel=0.2)
    assert tunnelsim("report", "--out", tmp_path).returncode == 0
    assert "Goodput (Mbit/s) differs from the measured mean by" in (tmp_path / "report.html").read_text()


def test_a_frame_takes_its_time_on_the_wire_unless_the_link_is_shaped(measure):
    table = measure(ONLY_PING + "*.k = 0\n*.link.**.shaped = ${true,false}\n*.client.app[0].size = 1472B")
    assert table["loaded_rtt_ms"].tolist() == pytest.approx([20, 20 + 2 * FRAME_BITS / 2000], abs=0.05)


def test_a_routers_queue_fills_and_a_hosts_does_not(measure):
    host, router = measure("*.k = 0\n*.hasRouter = ${false,true}\n*.routerQueueCapacity = 30")["loaded_rtt_ms"]
    assert host < 60 < 100 < router < 21 + 31 * FRAME_BITS / 2000


def test_a_download_over_either_protocol_takes_the_reverse_direction(measure):
    table = measure("""
        *.layers = "dtls"
        *.link.**.reverse.datarate = 1Mbps
        **.hasSctp = true
        **.app[0].carrier.typename = "${carrier=TcpCarrier,SctpCarrier}"
        *.client.numApps = 1
        *.client.app[0].typename = "BulkServer"
        *.server.app[0].typename = "BulkClient"
        *.server.app[0].remoteAddress = "10.1.1.2"
        *.server.app[0].startAfter = "client.tunnel[0]"
        *.server.app[0].payload.duration = 1s
    """)
    assert table["goodput_mbps"].between(0.8, 0.95).all()
    assert (table["reverse_wire_per_payload"] > 1).all()
    assert table["retransmissions_app"].isna().tolist() == [False, True]


def test_an_outage_stalls_a_transfer_or_ends_its_tunnel(measure):
    short, long = measure("""
        *.outageStart = 300ms
        *.outageDuration = ${2,1000}s
        **.tcp.maxRetransmissions = 5
    """).to_dict("records")
    assert short["completed"] == 1
    assert 2 < short["stall_s"] < 4.5
    assert short["retransmissions_layer1"] > 0
    assert long["completed"] == 0
    assert 12.6 < long["gave_up_layer1_s"] < 30  # Linux allows the time of 6 timeouts from 200 ms on
    assert long["gave_up_app_s"] > 12.6


def test_a_layers_controller_is_its_own(measure):
    settings = """
        *.lossRate = 0.05
        *.delay = 40ms
        **.tcp.congestionControl = "reno"
        **.tunnel[0].carrier.congestionControl = "${outer=reno,bbr}"
        *.client.app[0].payload.size = 1MB
    """
    reno, bbr = measure(settings)["goodput_mbps"]
    assert bbr > 1.3 * reno


def test_nagles_rule_holds_pings_back_unless_it_is_off(measure):
    settings = "*.delay = 100ms\n*.client.app[0].interval = 30ms\n**.tunnel[0].nagle = ${true,false}"
    on, off = measure(ONLY_PING + settings)["loaded_rtt_ms"]
    assert off == pytest.approx(200, abs=1)
    assert on > 250


def test_a_small_device_queue_drops_and_a_slow_reader_limits(measure):
    settings = "**.tunnel[0].queueCapacity = 5\n**.tunnel[0].payload.readInterval = 10ms\n*.delay = 1ms"
    run = measure(settings).iloc[0]
    assert run["tun_drops_layer1"] > 0
    assert 0.5 < run["goodput_mbps"] < 1448 * 8 / 10_000


def test_a_seed_repeats_a_run_and_a_finished_run_is_reused(measure, tunnelsim, tmp_path):
    first = measure("*.lossRate = 0.05\nrepeat = 2")
    assert first["goodput_mbps"].nunique() == 2
    ini = tmp_path / "mine.ini"
    assert "1 runs measured, 2 reused" in tunnelsim("measure", ini, "--out", tmp_path, "--repeat", 3).stdout
    assert tunnelsim("measure", ini, "--out", tmp_path / "elsewhere", "--jobs", 1).returncode == 0
    assert load(tmp_path / "elsewhere/mine", table="measured").equals(first)


def test_a_failed_run_is_named_with_a_command_that_shows_its_log(tunnelsim, tmp_path):
    ini = write_study(tmp_path, "sim-time-limit = 200ms")
    failed = tunnelsim("measure", ini, "--out", tmp_path)
    assert failed.returncode == 1
    assert "the transfer was not finished by the sim-time-limit" in failed.stdout
    assert "--only Quick-0" in failed.stdout
    assert "client: socat openssl-connect" in tunnelsim("measure", ini, "--out", tmp_path, "--only", "Quick-0").stdout


def test_a_guest_cannot_write_outside_its_folder_and_has_only_its_own_devices(tmp_path):
    script = f"touch {tmp_path}/outside; ip -brief link; exit 1"
    layer = Layer({end: LayerEnd(["tuntap add tun1 mode tun"], "tun1", ["sh", "-c", script]) for end in ENDS}, None)
    link = Link(dict.fromkeys(ENDS, Direction(1e6, "pfifo limit 10", 0, True, 0, 0, 0, "start")), 1500, None)
    experiment = Experiment(
        link, [Subnet(0), Subnet(1)], {end: {} for end in ENDS}, [layer], None, None, None, True, "0"
    )
    outcome = run_job(Job("key", Boot(experiment, kernel_file(), prepare_kit()), tmp_path, {}), lambda: False)
    log = (outcome.folder / "guest.log").read_text()
    assert outcome.error == "layer 1 never came up: its server ended with status 1"
    assert "Read-only file system" in log
    assert list(tmp_path.iterdir()) == [outcome.folder]
    assert set(re.findall(r"^(\w+)\S* +(?:UP|DOWN|UNKNOWN) ", log, re.MULTILINE)) <= {"lo", "left", "right", "tun1"}
    assert "left@" in log


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda ending: ending.name)
def test_no_guest_outlives_the_command(tmp_path, ending):
    ini = write_study(tmp_path, "*.client.app[0].payload.size = 100GB")
    command = [sys.executable, "-m", "tunnelsim", "measure", ini, "--out", tmp_path]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with psutil.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=restore) as runner:
        while not any("client: socat" in log.read_text() for log in tmp_path.rglob("guest.log")):
            assert runner.poll() is None
            time.sleep(0.1)
        processes = runner.children(recursive=True)
        assert sum(process.name() == "linux" for process in processes) > 2
        runner.send_signal(ending)
    _, alive = psutil.wait_procs(processes, timeout=20)
    survivors = [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]
    for process in survivors:
        process.kill()
    assert survivors == []
