"""What `tunnelsim measure` makes of an ini file before it boots a guest."""

import pytest

from measuring import write_study
from tunnelsim.common.errors import UserError
from tunnelsim.measure.guest.experiment import Direction
from tunnelsim.measure.packages import Tool, require_installed
from tunnelsim.measure.survey import survey_plan
from tunnelsim.study.plan import Request, plan_study
from tunnelsim.study.study import find_study

ESP = '*.layers = "esp"\n**.keying = "static"\n'


@pytest.fixture
def survey(simulator, tmp_path):
    def look(settings):
        plan = plan_study(simulator, find_study(str(write_study(tmp_path, settings))), Request())
        return survey_plan(plan, 1, lambda done, total: None)

    return look


@pytest.fixture
def experiments(survey):
    def translate(settings):
        found = survey(settings)
        assert found.refused == {}
        return [translation.experiment for translation in found.translated.values()]

    return translate


@pytest.mark.usefixtures("require_ipv6")
def test_each_subnet_has_its_version_of_ip(experiments):
    [experiment] = experiments('*.layers = "esp wireguard"\n**.keying = "static"\n*.k = 2\n*.outerIpVersion = 6')
    assert [subnet.address_of("server") for subnet in experiment.subnets] == ["fd00:a:0:1::1", "10.1.1.1", "10.2.1.1"]
    assert "link add tun2 mtu 1346 up type wireguard" in experiment.layers[1].ends["client"].ip


def test_each_direction_of_the_link_has_its_own_values(experiments):
    [experiment] = experiments("""
        *.hasRouter = true
        *.routerQueueCapacity = 20
        *.link.**.reverse.datarate = 1Mbps
        *.link.**.reverse.shaped = false
        *.lossRate = 1 / 100
        *.outageStart = 2s
        *.outageDuration = 500ms
        *.router.ppp[1].ppp.mtu = 1400B
        *.farRouter.ppp[1].ppp.mtu = 1400B
    """)
    assert experiment.link.leaving == {
        "client": Direction(2e6, "pfifo limit 20", 0.01, True, 0.01, 2, 0.5, "tunnels"),
        "server": Direction(1e6, "pfifo limit 20", 0.01, False, 0.01, 2, 0.5, "tunnels"),
    }
    assert (experiment.link.mtu, experiment.link.access_mtus) == (1400, {"client": 1500, "server": 1500})


@pytest.mark.parametrize(
    ("kind", "qdisc"),
    [
        ("codel", "codel limit 100 target 5000us interval 100000us noecn"),
        ("fq_codel", "fq_codel limit 100 target 5000us interval 100000us ecn flows 1024 quantum 1514"),
        ("red", "red limit 151400 min 12617 max 37850 avpkt 1514 burst 15 probability 0.02 bandwidth 2000kbit"),
    ],
)
def test_each_kind_of_queue_has_its_qdisc_before_the_link_and_before_a_shaper(experiments, kind, qdisc):
    device = f'*.client.tun[0].shapedRate = 1Mbps\n*.client.tun[0].queueKind = "{kind}"'
    [experiment] = experiments(f'*.queueKind = "{kind}"\n{device}\n*.client.tcp.ecn = true')
    assert experiment.link.leaving["server"].qdisc == qdisc
    assert [end.shaper for end in experiment.layers[0].ends.values()] == [None, (1e6, qdisc)]
    assert experiment.sysctls == {"client": {"net.ipv4.tcp_ecn": "1"}, "server": {}}


def test_a_program_gets_only_the_options_that_the_ini_file_chooses(experiments):
    [plain] = experiments('*.layers = "openvpn ssh"')
    [chosen] = experiments('*.layers = "openvpn"\n**.security.mssfix = 1300B')
    assert "--mssfix 1300 mtu" in " ".join(chosen.layers[0].ends["client"].command)
    options = " ".join(word for layer in plain.layers for word in layer.ends["client"].command)
    assert [name for name in ("mssfix", "tun-mtu", "iphers", "KexAlgorithms") if name in options] == []


def test_wireguard_and_quic_leave_room_for_the_layers_below(experiments):
    [experiment] = experiments('*.layers = "plain/tcp wireguard quic"')
    framing, wireguard, quic = (layer.ends["client"] for layer in experiment.layers)
    assert "--cipher none --auth none" in " ".join(framing.command)
    assert "mtu 1420 up type wireguard" in wireguard.ip[0]
    assert "-initial-packet-size=1350" in quic.command


def test_a_carriers_controller_wins_over_its_hosts(experiments):
    [experiment] = experiments("""
        *.layers = "tls ssh"
        *.client.tcp.congestionControl = "reno"
        **.tunnel[1].carrier.congestionControl = "bbr"
    """)
    outer, inner = (
        {end: at.environment["SHIM_CONTROLLER"] for end, at in layer.ends.items()} for layer in experiment.layers
    )
    assert (outer, inner) == ({"client": "reno", "server": "cubic"}, {"client": "bbr", "server": "bbr"})
    assert experiment.transfer.sockets["client"].controller == "reno"


def test_each_layer_has_its_own_queue_mtu_and_nagle(experiments):
    [experiment] = experiments("""
        *.layers = "tls dtls dtls"
        *.client.tunnel[0].nagle = false
        **.tunnel[0].mtu = 1400B
        **.tunnel[1].queueCapacity = 50
        **.payload.headerSize = 0B
    """)
    devices = [layer.ends["client"].ip[-1] for layer in experiment.layers]
    assert devices[:2] == ["link set tun1 mtu 1400 txqueuelen 500 up", "link set tun2 mtu 1343 txqueuelen 50 up"]
    assert ["SHIM_NODELAY" in end.environment for end in experiment.layers[0].ends.values()] == [False, True]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ("**.tcp.minRto = 50ms", "`**.tcp.minRto = 0.05s`: the guest has no such setting"),
        ("*.link.**.jitter = 1ms", "`*.link.**.jitter = 0.001s`"),
        ("*.hasEavesdropper = true", "`*.hasEavesdropper = true`"),
        ('**.tcp.profile = "classic"', '`**.tcp.profile = "classic"`'),
        ('*.layers = "ssh/sctp"', "no real program here runs Ssh over SctpCarrier"),
        ('*.layers = "esp"', "the guest has no IKE daemon"),
        (f"{ESP}**.payload.readInterval = 33us", "`**.payload.readInterval = 3.3e-05s`"),
        (f"{ESP}*.k = 7", "at most 6 deep"),
        ('*.layers = "ssh/quic"', "no real program here runs Ssh over QuicCarrier"),
        ('*.layers = "dtls"\n**.tunnel[0].suite = "TLS_AES_256_GCM_SHA384"', "DTLS 1.3"),
        ('*.layers = "wireguard"\n**.persistentKeepalive = 1.5s', "whole seconds"),
        ('*.layers = "quic"\n**.security.congestionControl = "bbr"', "congestionControl"),
        ('**.qdisc.typename = "RedDropperQueue"\n**.qdisc.packetCapacity = 100', "`**.qdisc.typename = "),
        ('*.client.app[1].typename = "BulkServer"', "one BulkClient"),
        ("*.client.app[1].interval = exponential(1s)", "it must be a constant"),
        ("*.client.app[0].payload.size = -1B", "needs a size, a duration or a sim-time-limit"),
        ("*.client.ppp[0].ppp.mtu = 1400B", "both ends of a cable"),
        ('**.tunnel[0].queueKind = "codel"', "Give the device a shapedRate"),
        ('*.queueKind = "red"\n**.red.wq = 0.3', "needs a power of two"),
        ("*.crossFlows = 1", "`*.crossFlows = 1`"),
        ("**.tunnel[0].reconnect = true", "reconnect = true`"),
        ("warmup-period = 1s", "`warmup-period = 1s`"),
        (f'{ESP}**.tcp.typename = "Tcp"', ".tcp.typename"),
        ("*.k = 99", "OMNeT++ cannot set up the network"),
    ],
)
def test_a_setting_that_cannot_be_reproduced_is_refused_by_name(survey, settings, named):
    found = survey(settings)
    assert found.translated == {}
    assert named in found.refused["Quick-0"][0]


def test_only_the_runs_in_which_a_setting_leaves_its_default_are_refused(survey):
    found = survey("**.tcp.minRto = ${200,201}ms")
    assert (list(found.translated), list(found.refused)) == (["Quick-0"], ["Quick-1"])


def test_the_command_says_which_runs_it_refuses_and_how_to_choose_the_others(simulator, tunnelsim, tmp_path):
    ini = write_study(tmp_path, '*.layers = "${stack=tls,ssh/sctp}"\nrepeat = 2')
    refused = tunnelsim("measure", ini, "--out", tmp_path)
    assert refused.returncode == 2
    assert "These are the 2 runs with stack = ssh/sctp." in refused.stderr
    assert "To measure the other 2 runs, add --skip-refused" in refused.stderr
    assert "mine: 2 runs" in tunnelsim("measure", ini, "--skip-refused", "--dry-run").stdout


def test_missing_packages_are_named_together():
    with pytest.raises(UserError, match=r"apt-get install one two$"):
        require_installed([Tool("no-such-b", "two"), Tool("sh", "dash"), Tool("no-such-a", "one")])
