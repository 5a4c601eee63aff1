"""What Qtenv shows, as far as it can be checked without a window."""

import os
import re
import subprocess
import sys

import pytest

from traffic import PATH, applications, transfer
from tunnelsim.common.paths import ROOT
from tunnelsim.run.opening import opening_command, plan_opening
from tunnelsim.study.ini.overrides import parse_overrides
from tunnelsim.study.study import built_in_studies, find_study

LOG = """
cmdenv-express-mode = false
cmdenv-event-banners = false
cmdenv-log-prefix = "%M "
**.namer.cmdenv-log-level = info
**.security.cmdenv-log-level = info
**.cmdenv-log-level = off
**.logPackets = true
*.client.app[*].payload.size = 5000B
"""


def packets(run):
    return dict(re.findall(r"^\S+namer (.*?): (.*)$", run.output, re.MULTILINE))


def test_packets_are_named_for_their_innermost_message_and_unfold(simulate):
    named = packets(simulate(f'{LOG}*.layers = "ssh/sctp dtls tls"'))
    assert {"INIT", "KEXINIT", "ClientHello in SSH", "SYN in DTLS in SSH", "data in TLS in DTLS"} <= set(named)
    layers = named["ClientHello in DTLS in SSH"]
    assert re.search(r"TLS ClientHello, \d+ B.*DTLS ApplicationData.*epoch 1.*SSH CHANNEL_DATA", layers)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ('*.layers = "dtls"\n**.pathMtuDiscovery = true', "HeartbeatRequest"),
        ('*.k = 0\n**.app[*].security.typename = "Ssh"', "CHANNEL_DATA"),
        ('*.layers = "openvpn esp"', "SYN in ESP in OpenVPN"),
        ('*.layers = "openvpn"', "P_CONTROL_HARD_RESET"),
        ('*.layers = "dtls/sctp"', "SYN in DTLS"),
        ('*.layers = "plain tls"', "ClientHello"),
    ],
)
def test_names(simulate, settings, name):
    assert name in packets(simulate(LOG + settings))


@pytest.mark.parametrize("layers", ["ssh/sctp dtls tls", "tls ssh/sctp", "plain esp openvpn/tcp", "ah dtls/sctp"])
def test_the_layers_of_a_packet_add_up_to_its_length(simulate, layers):
    output = simulate(f'{LOG}*.layers = "{layers}"').output
    lengths = re.findall(r"^\S+namer .*?: (\d+) B: .*payload:\w+ (\d+) B$", output, re.MULTILINE)
    assert len(lengths) > 40
    assert {int(whole) - int(payload) for whole, payload in lengths} == {20}


def test_a_rekey_is_announced(simulate):
    run = simulate(
        f'{LOG}*.layers = "dtls"\n*.client.**.renegotiationInterval = 1s\n**.tunnel[0].payload.duration = 1.5s'
    )
    assert "Re-keyed: epoch 2" in run.output


@pytest.mark.parametrize("layers", ["tls", "dtls", "dtls/sctp", "openvpn", "openvpn/tcp"])
def test_every_layer_logs_the_end_of_its_connection(simulate, layers):
    run = simulate(f'{LOG}*.layers = "{layers}"\n*.client.tunnel[0].payload.duration = 1s')
    ends = re.findall(
        r"^\S+\.(\w+)\.tunnel\[0\]\.security The connection has closed in order", run.output, re.MULTILINE
    )
    assert sorted(ends) == ["client", "server"]


def test_the_manuals_lines_print_the_tunnels_decisions_and_not_every_packet(simulate):
    [lines] = re.findall(r"```ini\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
    output = simulate(f'{lines}*.layers = "dtls tls"').output
    assert "DTLS is up" in output
    assert len(output.splitlines()) < 150


def test_a_handshake_that_times_out_logs_its_repeats_and_its_failure(simulate):
    run = simulate(f'{LOG}*.layers = "dtls"\n**.down = true\n**.required = false')
    assert "Repeating the handshake's last flight" in run.output
    assert "The connection has failed before it opened" in run.output


@pytest.mark.usefixtures("require_features_of_study")
@pytest.mark.parametrize("study", built_in_studies(), ids=lambda study: study.name)
def test_every_study_opens_as_one_run_whose_packets_can_all_be_shown(simulator, tmp_path, study):
    plan = plan_opening(simulator, study, parse_overrides(["**.logPackets=true", "**.required=false"]), None)
    assert study.description.open
    assert len(plan.runs) == 1
    command = [*opening_command(plan, tmp_path / "with space", "Cmdenv"), "--sim-time-limit=0.5s"]
    process = subprocess.run(command, cwd=plan.folder, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    assert list((tmp_path / "with space").glob("*.sca"))


def test_the_users_values_win_and_several_are_all_offered(simulator):
    plan = plan_opening(simulator, find_study("nested-depth"), parse_overrides(["k=1,3"]), None)
    assert [(run.variables["k"], run.variables["rate_mbps"]) for run in plan.runs] == [("1", "1"), ("3", "1")]


def test_open_says_when_there_is_no_window(simulator):
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "QT_" not in name}
    command = [sys.executable, "-m", "tunnelsim", "open", "shootout"]
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert process.returncode == 2
    assert "Qtenv" in process.stderr


HOARDING_QUEUE = """
import inet.queueing.common.PacketCloner;
import inet.queueing.queue.CompoundPacketQueueBase;
import inet.queueing.queue.PacketQueue;

module HoardingQueue extends CompoundPacketQueueBase {
    submodules:
        cloner: PacketCloner;
        copies: PacketQueue;
        fifo: PacketQueue;
    connections allowunconnected:
        in --> cloner.in;
        cloner.out++ --> copies.in;
        cloner.out++ --> fifo.in;
        fifo.out --> out;
}
"""


@pytest.mark.parametrize(("layer", "k"), [("tls", 0), ("dtls", 1), ("wireguard", 1)])
def test_copies_of_packets_as_qtenv_keeps_them_hold_no_socket_back(simulate, tmp_path, layer, k):
    (tmp_path / "HoardingQueue.ned").write_text(HOARDING_QUEUE)
    base = f"\nned-path = {tmp_path}{PATH}**.queue.packetCapacity = -1\n{applications([transfer(size='300000B')], k=k)}"
    settings = f'*.layers = "{layer}"\n*.k = {k}\n'
    hoarding = simulate(f'{settings}*.client.ppp[0].queue.typename = "HoardingQueue"', base=base)
    assert hoarding.columns["goodput_mbps"] == simulate(settings, base=base).columns["goodput_mbps"] > 10
