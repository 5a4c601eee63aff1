"""Downloads, calls, pages again and again, and cross traffic, with their rows of flows.csv."""

import math

import pytest

from traffic import GATEWAYS, PATH, applications, transfer
from tunnelsim.run.flows import flow_rows

CALL = f"""{PATH}
*.delay = 30ms
*.*.numApps = 1
*.client.app[0].typename = "VoiceClient"
*.client.app[0].payload.duration = 20s
*.server.app[0].typename = "VoiceServer"
*.layers = "dtls"
"""
PAGES = f"""{PATH}
*.delay = 10ms
*.*.numApps = 1
*.client.app[0].typename = "WebClient"
*.server.app[0].typename = "ReplyServer"
"""
TRANSFER = "*.k = 0\n*.datarate = 10Mbps\n*.delay = 5ms\n*.client.app[0].payload.size = 4MB\n"


def download(sender, receiver):
    return f"""
*.{sender}.numApps = 1
*.{sender}.app[0].typename = "BulkClient"
*.{sender}.app[0].payload.size = 100kB
*.{receiver}.numApps = 1
*.{receiver}.app[0].typename = "BulkServer"
"""


@pytest.mark.parametrize(
    ("base", "sender", "receiver"),
    [
        (PATH + "*.k = 0\n", "server", "client"),
        (PATH + '*.layers = "ssh dtls"\n', "server", "client"),
        (PATH + '**.suite = "TLS_AES_128_GCM_SHA256"\n', "server", "client"),  # the server is up after the client
        (GATEWAYS, "serverHost[0]", "clientHost[0]"),
        ("\nnetwork = tunnelsim.networks.MobileAccess\n*.k = 1\n", "server", "client"),
        (
            '\nnetwork = tunnelsim.networks.WebAccess\n*.client.app[0].security.typename = ""\n'
            '*.origin.app[0].security.typename = ""\n**.app[0].port = 80\n',
            "origin",
            "client",
        ),
    ],
)
def test_a_sender_on_the_servers_side_finds_the_client_and_loses_no_syn(simulate, base, sender, receiver):
    run = simulate(download(sender, receiver) + "*.delay = 10ms", base=base)
    assert run.columns["completed"] == 1
    assert run.columns["transfer_s"] < 0.9


def test_a_server_that_must_hear_first_is_named(refusal):
    message = refusal(download("server", "client") + '*.layers = "plain"', base=PATH)
    assert "server.tunnel[0] never came up" in message
    assert "Let the client send one" in message


def test_a_call_on_a_clean_path_is_as_good_as_its_delay_allows(simulate):
    run = simulate(base=CALL)
    assert run.columns["call_p50_ms"] == run.columns["call_p99_ms"] == pytest.approx(30.1, abs=0.1)
    assert (run.columns["call_jitter_ms"], run.columns["call_late_pct"]) == pytest.approx((0, 0), abs=1e-6)
    assert run.columns["mos"] == pytest.approx(4.35, abs=0.01)  # R is 90.4 at 110 ms
    rows = flow_rows(run.scalars)
    assert [(row["kind"], row["sender"], row["bytes_read"]) for row in rows] == [
        ("call", "client.app[0]", 172000),
        ("call", "server.app[0]", 172000),
    ]
    assert rows[0]["goodput_mbps"] == pytest.approx(0.0688)


def test_a_call_is_rated_by_its_worse_direction(simulate):
    run = simulate("*.link.reverse.lossRate = 0.1", base=CALL)
    forward, reverse = flow_rows(run.scalars)
    assert run.columns["mos"] == reverse["mos"] < 3.5 < 4.3 < forward["mos"]
    assert run.columns["call_lost_pct"] == pytest.approx(10, abs=2)


def test_a_tunnel_over_tcp_turns_a_calls_losses_into_late_packets(simulate):
    run = simulate('*.layers = "tls"\n*.lossRate = 0.02\n**.adaptInterval = inf s', base=CALL).columns
    assert run["call_lost_pct"] == 0
    assert run["call_late_pct"] > 2
    assert run["call_p99_ms"] > 100


def test_jitter_and_the_codec_count(simulate):
    run = simulate('**.forward.jitter = 15ms\n**.codec = "g729"', base=CALL)
    forward = flow_rows(run.scalars)[0]
    assert forward["jitter_ms"] == pytest.approx(15 / 3, rel=0.1)  # the mean distance of two uniform values
    assert forward["bytes_read"] == 32000
    assert 3.9 < run.columns["mos"] < 4.05


def test_a_call_that_nobody_hears_gets_the_lowest_score(simulate):
    assert simulate("*.lossRate = 1", base=CALL).columns["mos"] == 1


def test_a_call_without_an_end_is_rated_up_to_the_time_limit(simulate):
    run = simulate("*.client.app[0].payload.duration = inf s\nsim-time-limit = 5s\nwarmup-period = 1s", base=CALL)
    assert run.columns["call_lost_pct"] == 0


def test_each_page_of_a_series_is_a_flow_with_new_connections(simulate):
    run = simulate("*.client.app[0].payload.pages = 3\n**.thinkTime = 5000s", base=PAGES)
    rows = flow_rows(run.scalars)
    assert [(row["kind"], row["sender"], row["bytes_read"]) for row in rows] == [("page", "server.app[0]", 340000)] * 3
    assert run.columns["completed"] == 3
    assert run.columns["load_s"] == pytest.approx(sum(row["transfer_s"] for row in rows) / 3)
    assert run["client.app[0].payload", "connectionsOpened:count"] == 18


def test_no_page_begins_after_the_duration_and_an_endless_series_ends_with_the_run(simulate):
    starts = [
        row["start_s"] for row in flow_rows(simulate("*.client.app[0].payload.duration = 5s", base=PAGES).scalars)
    ]
    assert 3.5 < starts[-1] - starts[0] < 5
    endless = simulate("*.client.app[0].payload.pages = -1\nsim-time-limit = 0.3s", base=PAGES)
    assert endless.columns["completed"] == 0


def test_cross_datagrams_take_their_rate_and_end_with_the_load(simulate):
    run = simulate(f"{TRANSFER}*.crossRate = 4Mbps")
    assert run.columns["goodput_mbps"] == run.columns["total_goodput_mbps"] == pytest.approx(6 * 1448 / 1514, rel=0.1)
    assert [row["goodput_mbps"] for row in flow_rows(run.scalars) if row["kind"] == "cross"] == pytest.approx(
        [3.9] * 2, rel=0.07
    )
    assert math.isnan(run.columns["forward_wire_per_payload"])
    assert "at t=11s" in run.output or "at t=12s" in run.output


def test_cross_transfers_compete_in_one_direction_and_count_for_fairness(simulate):
    run = simulate(f'{TRANSFER}*.crossFlows = 3\n*.crossDirection = "forward"\n*.queueKind = "fq_codel"')
    goodputs = [row["goodput_mbps"] for row in flow_rows(run.scalars)]
    assert goodputs == pytest.approx([9.56 / 4] * 4, rel=0.05)
    assert run.columns["fairness"] == pytest.approx(sum(goodputs) ** 2 / 4 / sum(rate**2 for rate in goodputs))
    assert simulate(f'{TRANSFER}*.crossFlows = 3\n*.crossDirection = "reverse"').columns["goodput_mbps"] > 4


@pytest.mark.parametrize("sender", ["client", "server"])
def test_cross_transfers_on_the_way_back_are_no_rivals(simulate, sender):
    upload = download(sender, {"client": "server", "server": "client"}[sender]).replace("100kB", "1MB")
    run = simulate(f'{upload}*.datarate = 2Mbps\n*.k = 0\n*.crossFlows = 1\n*.queueKind = "fq_codel"', base=PATH)
    assert run.columns["fairness"] > 0.99


def test_a_browser_does_not_compete_with_itself(simulate):
    assert simulate("*.client.app[0].payload.pages = 3\n*.lossRate = 0.02", base=PAGES).columns[
        "fairness"
    ] == pytest.approx(1)


def test_fairness_falls_when_one_flow_is_held_back(simulate):
    both = applications([transfer(duration="3s"), transfer(duration="3s")], k=0)
    settings = f"*.k = 0\n*.client.app[1].payload.startTime = 0s\n*.server.app[1].payload.pauseDuration = 2.9s\n{both}"
    assert 0.5 < simulate(settings, base=PATH).columns["fairness"] < 0.6


@pytest.mark.parametrize("layers", ["tls", "ssh/sctp"])
def test_timeouts_are_counted_for_each_layer(simulate, layers):
    settings = f'*.layers = "dtls {layers}"\n*.client.app[0].payload.size = 2MB\n*.outageStart = 0.3s\n'
    assert simulate(settings).columns["timeouts_layer2"] == 0
    interrupted = simulate(settings + "*.outageDuration = 4s").columns
    assert 2 <= interrupted["timeouts_layer2"] <= 5
    assert "timeouts_layer1" not in interrupted


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("*.crossFlows = 1\n*.hasRouter = false", "cross traffic needs the routers"),
        ("*.crossRate = -1Mbps", "must be from 0bps"),
        ('**.codec = "opus"', "must be one of g711, g729"),
        ("*.server.app[0].port = 1", "reached no receiver"),
    ],
)
def test_bad_settings_are_refused(refusal, setting, message):
    assert message in refusal(setting, base=CALL)
