"""Multi-homed SCTP over a host's Ipsec."""

import pytest

TWO_LINKS = """
*.links = 2
**.usesIpsec = true
*.client.ipsec.peerAddress = "server%ppp0 server%ppp1"
*.server.ipsec.peerAddress = "client%ppp0 client%ppp1"
"""
IKE = '**.keying = "ikev2"\n*.client.ipsec.initiateAt = 0s\n*.client.ssh.startAfter = "client.ipsec"\n'
LISTS = f"{IKE}**.addressLists = true\n"
CMT = "**.ssh.carrier.cmt = true\n"


@pytest.mark.parametrize("mode", ["transport", "tunnel"])
@pytest.mark.parametrize("keys", ["", IKE, LISTS], ids=["static", "pairs", "lists"])
def test_every_path_is_used_and_nothing_on_it_is_in_the_clear(forward, keys, mode):
    run = forward(f'{keys}{TWO_LINKS}{CMT}**.mode = "{mode}"\n*.link[*].startAfter = ""')
    run.assert_intact(300)
    assert 0.5 < run.on_link(0) / run.on_link(1) < 2
    own = sum(run["client.ipsec", f"{name}Sent:count"] for name in ("bytes", "handshakeBytes", "upkeepBytes"))
    # SCTP sends a chunk that was too big once more, and IP cuts that in two.
    assert (
        0
        <= run.total(r"link\[\d\]\.a\$i\.forward", "wireBytes:count") - own
        <= run["client.ipsec", "tooBig:count"]
        < 20
    )
    assert run["server.ipsec", "cleartextDrops:count"] == 0
    if keys:
        assert run["server.ipsec", "associations:last"] == (2 if keys == LISTS else 8 if mode == "transport" else 4)


def test_an_sa_for_lists_is_renewed_over_the_link_that_is_left(forward):
    dead = "*.outageDuration = 1000s\n**.childRekeyTime = 20s\nsim-time-limit = 300s\n"
    run = forward(LISTS + TWO_LINKS + dead)
    run.assert_intact(300)
    assert run["client.ipsec", "rekeys:count"] >= 13
    assert run["client.ipsec", "failedSessions:count"] == 0


def test_an_sa_for_lists_is_made_over_the_second_link_and_sees_no_nat_in_that(forward):
    dead = '*.link[0].startAfter = ""\n*.outageDuration = 1000s\n*.client.ssh.remoteAddress = "server%ppp1"\n'
    run = forward(f"{LISTS}{TWO_LINKS}{dead}sim-time-limit = 100s")
    run.assert_intact(300)
    assert run["client.ipsec", "upAt:last"] == pytest.approx(4.04, abs=0.01)
    assert run.total(r".*\.ipsec", "keepAliveBytesSent:count") == 0


@pytest.mark.parametrize(("keys", "drops"), [(IKE, False), (LISTS, True)], ids=["pairs", "lists"])
def test_unequal_paths_outrun_only_a_replay_window_that_they_share(forward, keys, drops):
    run = forward(f"{keys}{TWO_LINKS}{CMT}*.link[1].delay = 100ms\n*.client.app[*].payload.count = 2000")
    run.assert_intact(2000)
    assert (run["server.ipsec", "replayDrops:count"] > 0) == drops


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("**.addressLists = true", 'needs keying = "ikev2"'),
        (f"{IKE}*.client.ipsec.addressLists = true", "must be the same at"),
        ('*.client.ipsec.peerAddress = "server%ppp0 client%ppp1"', "the addresses of one host"),
    ],
)
def test_refusals(forwarding_refusal, settings, cause):
    assert cause in forwarding_refusal(settings + TWO_LINKS)


def test_a_bare_name_protects_all_links_of_the_peer(forward):
    named, listed = (forward(f"{peers}*.links = 2\n**.usesIpsec = true\n{CMT}") for peers in ("", TWO_LINKS))
    assert named["client.ipsec", "bytesSent:sum"] == listed["client.ipsec", "bytesSent:sum"]
    assert named.on_link(1) == listed.on_link(1) > 50_000
