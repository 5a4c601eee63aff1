"""When TCP gives up on a silent peer."""

import math
import re

import pytest

from tunnelsim.common.paths import ROOT

MANUAL = (ROOT / "docs/tcp.md").read_text().partition("## Keep-alive")[2]
KEEP_ALIVE = re.findall(r"```ini\n(.*?)```", MANUAL, re.DOTALL)[0]
SENDER = "client.app[0].payload"
TUNNELS = ["client.tunnel[0].payload", "server.tunnel[0].payload"]
CUT_TRANSFER = "*.delay = 10ms\n**.payload.size = 10MB\n*.outageStart = 1s\n*.outageDuration = 5000s\n"
CUT_WHEN_IDLE = "sim-time-limit = 9000s\n**.payload.size = 1000B\n*.outageStart = 5s\n*.outageDuration = 9000s\n"


def test_every_layer_gives_up_after_about_a_quarter_of_an_hour(simulate):
    run = simulate(f"*.k = 2\n{CUT_TRANSFER}")
    for sender in (SENDER, "client.tunnel[0].payload", "client.tunnel[1].payload"):
        # The last wait is 120 s, and its timer up to 16.4 s late.
        assert 924.6 < run[sender, "failedAt:last"] - 1 < 924.6 + 140


def test_long_timeout_gets_fewer_retransmissions_than_the_limit(simulate):
    def silence(rule):
        timers = f'**.tcp.profile = "classic"\n**.tcp.retryRule = "{rule}"\n**.tcp.maxRetransmissions = 8'
        run = simulate(f"*.k = 0\n{CUT_TRANSFER}{timers}")
        return run[SENDER, "failedAt:last"] - 1

    assert silence("linux") == pytest.approx(127, abs=0.1)
    assert silence("count") == pytest.approx(367, abs=0.1)


@pytest.mark.parametrize(("profile", "syns", "end"), [("linux", 11, 131), ("classic", 7, 75)])
def test_syn_is_repeated_until_the_client_gives_up(simulate, profile, syns, end):
    run = simulate(f'*.k = 0\n**.tcp.profile = "{profile}"\n**.timerTick = 0s\n*.outageDuration = 500s')
    assert run[SENDER, "failedAt:last"] == end
    assert run["link.a$i.forward", "lostFrames:count"] == syns


@pytest.mark.parametrize("direction", ["forward", "reverse"])
def test_repeated_handshake_keeps_its_options(simulate, direction):
    """Without them the window would end at 64 KiB, and the transfer would take seconds more."""
    path = "*.k = 0\n*.delay = 50ms\n**.payload.size = 3MB\n**.timerTick = 0s\n"
    repeated, plain = simulate(f"{path}**.{direction}.outageDuration = 0.5s"), simulate(path)
    assert repeated.received("transferTime:mean") == pytest.approx(plain.received("transferTime:mean") + 1, abs=0.3)


def test_repeated_syn_draws_a_syn_ack(simulate):
    """The server's own timer would repeat it after 3 and 7 s."""
    run = simulate("*.k = 0\n**.timerTick = 0s\n**.payload.size = 100B\n**.reverse.outageDuration = 3.5s")
    assert run.received("transferTime:mean") == pytest.approx(4, abs=0.01)


@pytest.mark.parametrize("layer", ["ssh", "tls", "openvpn/tcp"])
def test_only_ssh_notices_a_dead_peer_by_default(simulate, layer):
    run = simulate(f'*.layers = "{layer}"\n**.timerTick = 0s\n{CUT_WHEN_IDLE}')
    for end in TUNNELS:
        failed_at = run[end, "failedAt:last"]
        assert failed_at == pytest.approx(7200 + 9 * 75, abs=2) if layer == "ssh" else math.isnan(failed_at)


def test_keep_alive_notices_a_dead_peer_in_the_manuals_time(simulate):
    run = simulate(f"*.k = 1\n**.timerTick = 0s\n{KEEP_ALIVE}{CUT_WHEN_IDLE}")
    assert [run[end, "failedAt:last"] for end in TUNNELS] == pytest.approx([90, 90], abs=1)


def test_keep_alive_is_answered_and_outlasts_a_short_outage(simulate):
    idle = "sim-time-limit = 640s\n*.k = 1\n**.timerTick = 0s\n*.outageStart = 55s\n*.outageDuration = 20s\n"
    probed, quiet = simulate(f"{idle}*.server.**.keepAlive = false\n{KEEP_ALIVE}"), simulate(idle)
    assert math.isnan(probed[TUNNELS[0], "failedAt:last"])
    assert probed["link.a$i.forward", "lostFrames:count"] == 2
    # The probes from 80 s on, one a minute.
    assert probed.wire_bytes("reverse") - quiet.wire_bytes("reverse") == 10 * 66


def test_keep_alive_resets_a_peer_that_can_still_hear(simulate):
    one_way = "**.reverse.outageStart = 5s\n**.reverse.outageDuration = 500s\n*.server.**.keepAlive = false\n"
    run = simulate(f"*.k = 1\n**.timerTick = 0s\n{one_way}{KEEP_ALIVE}")
    assert run[TUNNELS[1], "failedAt:last"] == pytest.approx(90, abs=1)


@pytest.mark.parametrize("setting", ["keepAliveTime = 0s", "keepAliveInterval = -1s", "keepAliveProbes = 0"])
def test_keep_alive_refuses_settings_that_would_never_wait(refusal, setting):
    assert setting.split()[0] in refusal(f"**.tcp.{setting}")
