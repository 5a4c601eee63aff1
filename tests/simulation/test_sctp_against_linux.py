"""Interleaving and lifetimes, on the path of measured/README.md."""

from statistics import mean

import pandas as pd
import pytest

from tunnelsim.common.paths import ROOT

PATH = """
network = tunnelsim.networks.HostToHost
*.k = 0
*.datarate = 10Mbps
*.delay = 10ms
**.queue.packetCapacity = 1000
**.hasSctp = true
*.*.numApps = 1
*.client.app[0].typename = "MessageClient"
*.server.app[0].typename = "MessageServer"
**.carrier.typename = "SctpCarrier"
**.carrier.nagle = false
**.carrier.scheduler = "round_robin"
"""
INTERLEAVING = pd.read_csv(ROOT / "measured/sctp_interleaving.csv")
LIFETIMES = pd.read_csv(ROOT / "measured/sctp_lifetimes.csv")
POINTS = LIFETIMES.groupby(["interval_ms", "loss_pct", "lifetime_ms", "messages"], as_index=False).mean()
ROUND_TRIP_MS = 20


def lifetimes(point):
    return f"""
        *.lossRate = {point.loss_pct / 100}
        **.payload.interval = {point.interval_ms}ms
        **.payload.lifetime = {point.lifetime_ms}ms
        **.payload.count = {point.messages}
        """


@pytest.mark.parametrize(
    "row", list(INTERLEAVING.itertuples()), ids=lambda row: f"{row.large_bytes}-{row.interleaving}"
)
def test_a_small_message_behind_a_large_one(simulate, row):
    run = simulate(
        f"""
        **.interleaving = {str(row.interleaving).lower()}
        **.payload.size = simTime() == 0s ? {row.large_bytes}B : 100B
        **.payload.count = 2
        **.payload.streams = 2
        **.payload.interval = 1ms
        **.delay.result-recording-modes = +min
        """,
        PATH,
    )
    delays = [1e3 * run.received(f"delay:{which}") for which in ("max", "min")]
    assert delays == pytest.approx([row.large_delay_ms, row.small_delay_ms], rel=0.25)


@pytest.mark.parametrize(
    "point", list(POINTS[POINTS.lifetime_ms >= ROUND_TRIP_MS].itertuples()), ids=lambda point: f"{point.lifetime_ms}ms"
)
def test_messages_with_a_lifetime(simulate, point):
    runs = [simulate(f"{lifetimes(point)}seed-set = {seed}", PATH) for seed in range(8)]
    delivered_pct = 100 * mean(run.received("bytesRead:count") for run in runs) / point.messages
    assert delivered_pct == pytest.approx(point.delivered_pct, rel=0.1)
    assert 1e3 * mean(run.received("delay:mean") for run in runs) == pytest.approx(point.delay_ms, rel=0.25)


def test_the_classic_profile_waits_for_a_timeout_when_a_retransmission_is_lost(simulate):
    point = next(POINTS[POINTS.lifetime_ms == 100].itertuples())
    run = simulate(f'{lifetimes(point)}**.sctp.profile = "classic"', PATH)
    assert run.received("delay:max") > 1
