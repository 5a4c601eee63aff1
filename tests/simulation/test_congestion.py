"""Choosing a congestion controller, with the manual's example of one in a library of its own."""

import os
import re
import shlex
import subprocess

import pytest

from traffic import PATH, applications, transfer
from tunnelsim.common.paths import ROOT

MANUAL = (ROOT / "docs/tcp.md").read_text()
[STEADY] = re.findall(r"```cpp\n(.*?)```", MANUAL, re.DOTALL)
[LOG] = re.findall(r"```ini\n(cmdenv.*?)```", MANUAL, re.DOTALL)
SIZE = 300000
PACED_TIME = (SIZE - 9 * 1448) / 125000  # the first ten segments leave at once


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("steady")
    (folder / "Steady.cc").write_text(STEADY)
    options = ["-std=c++17", "-shared", "-fPIC", f"-I{ROOT}/src", "Steady.cc", "-o", "libsteady.so"]
    subprocess.run([*shlex.split(os.environ.get("CXX", "c++")), *options], cwd=folder, check=True)
    return folder / "libsteady.so"


@pytest.fixture
def times(simulate, library):
    """How long a transfer to the server takes, and one from it at the same time."""

    def run(settings, k):
        both_ways = applications(up=[transfer(size=f"{SIZE}B")], down=[transfer(size=f"{SIZE}B")], k=k)
        run = simulate(f"*.k = {k}\n{settings}\n{both_ways}", base=f"{PATH}load-libs = {library}\n")
        return run["server.app[0].payload", "transferTime:mean"], run["client.app[1].payload", "transferTime:mean"]

    return run


def test_hosts_controller_paces_what_that_host_sends(times):
    up, down = times('*.client.tcp.congestionControl = "steady"', k=0)
    assert up == pytest.approx(PACED_TIME, abs=1448 / 125000)
    assert down < PACED_TIME / 10


def test_carriers_choice_wins_over_its_hosts(times):
    up, down = times('**.tcp.congestionControl = "steady"\n*.client.app[0].carrier.congestionControl = "reno"', k=0)
    assert up < PACED_TIME / 10
    assert down == pytest.approx(PACED_TIME, abs=1448 / 125000)


def test_accepted_connection_takes_its_listeners_controller(times):
    assert times("", k=1)[1] < PACED_TIME / 4
    # The tunnel also carries headers, and the ACKs of the other transfer.
    assert PACED_TIME < times('*.server.tunnel[0].carrier.congestionControl = "steady"', k=1)[1] < 1.2 * PACED_TIME


@pytest.mark.parametrize("module", ["client.tcp", "server.app[0].carrier"])
def test_unknown_controller_is_refused_with_the_known_ones(refusal, module):
    message = refusal(f'*.k = 0\n*.{module}.congestionControl = "vegas"')
    assert 'congestionControl = "vegas"' in message
    assert "must be one of bbr, cubic, reno" in message


def test_linux_runs_cubic_and_textbook_tcp_reno(simulate):
    def time(settings):
        return simulate(f"*.k = 0\n*.delay = 20ms\n*.lossRate = 0.02\n{settings}").received("transferTime:mean")

    cubic, reno = (f'**.tcp.congestionControl = "{name}"' for name in ("cubic", "reno"))
    classic = '**.tcp.profile = "classic"\n'
    assert time("") == time(cubic) != time(reno)
    assert time(classic) == time(classic + reno) != time(classic + cubic)


def test_bbr_collapses_in_two_tunnels_only_with_nagles_rule(simulate):
    def goodput(nagle):
        path = "*.k = 2\n*.datarate = 10Mbps\n*.delay = 20ms\n*.client.app[0].payload.size = 2MB\n"
        settings = f'{path}**.tcp.congestionControl = "bbr"\n**.tunnel[*].nagle = {nagle}'
        return simulate(settings).received("goodput:mean")

    assert goodput("true") < 3e6 < 6e6 < goodput("false")


def test_bbr_treats_a_path_without_delay_like_a_very_short_one(simulate):
    def loaded_rtt(delay):
        load = '*.client.numApps = 2\n*.client.app[1].typename = "Pinger"\n*.client.app[0].payload.size = 5MB\n'
        path = f'*.layers = "dtls"\n*.datarate = 5Mbps\n*.delay = {delay}\n*.lossRate = 0.05\n**.shaped = true\n'
        return simulate(f'{load}{path}**.tcp.congestionControl = "bbr"').columns["loaded_rtt_ms"]

    assert loaded_rtt("0s") == pytest.approx(loaded_rtt("1us"), rel=0.07)


def test_log_tells_of_recoveries_timeouts_and_undoing(simulate):
    path = "*.k = 2\n*.delay = 10ms\n*.lossRate = 0.03\n*.outageStart = 1s\n*.outageDuration = 2s\n"
    log = simulate(f"{LOG}{path}*.client.app[0].payload.size = 600kB").output
    assert "The tunnel is up, with the address 10.2.1.2 and an MTU of 1500 bytes." in log
    assert re.search(r"TCP to \S+:11444: A loss starts fast recovery at byte \d+\. The window is \d+ segments", log)
    assert re.search(r"TCP to \S+:11444: The recovery is complete", log)
    assert re.search(r"TCP to 192\S+: The retransmission timer expired .* The window is 1 segment,", log)
    # Only the outermost layer loses anything.
    assert re.search(r"TCP to 10.1.1.1:11445: Nothing had been lost, so the recovery is undone", log)


def test_log_tells_why_a_tunnel_failed(simulate):
    log = simulate(f"{LOG}*.k = 1\n**.maxRetransmissions = 2\n*.outageStart = 50ms\n*.outageDuration = 100s").output
    assert re.search(r"11444: The connection gives up at byte \d+.*The tunnel is down: TCP timed out", log, re.DOTALL)


def test_log_tells_of_a_tunnels_new_mtu(simulate):
    log = simulate(f'{LOG}*.layers = "plain"\n**.payload.size = 1kB').output
    assert "The tunnel's MTU changes from 1500 to 1468 bytes" in log
