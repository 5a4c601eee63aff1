"""What a busy host does in batches: reads, ACKs, turns on a core, and calls of the link."""

import pytest

from test_cpu import FREE, TLS, seconds_per_mb

SEGMENTS_PER_MB = 1e6 / 1448
ACK_BYTES = 52 + 7  # with the link's header


def acks_per_segment(run, megabytes):
    return run.wire_bytes("reverse") / ACK_BYTES / (megabytes * SEGMENTS_PER_MB)


def test_a_reader_that_falls_behind_sends_fewer_acks_than_one_for_two_segments(simulate):
    busy = f"{TLS}*.client.hasCpu = false\n**.payload.size = 10MB\n**.maxReceiveBuffer = 500kB\n"
    assert acks_per_segment(simulate(busy + FREE), 10) < 0.3
    assert acks_per_segment(simulate(f"**.adaptiveAcks = false\n{busy}{FREE}"), 10) > 0.45


def test_a_tls_tunnel_pays_a_read_for_each_part_of_a_record(simulate):
    """Each packet takes a select and a write as well, and a full one comes in two segments."""

    def calls_per_packet(settings):
        run = simulate(
            f"{settings}*.k = 1\n*.client.hasCpu = false\n**.payload.size = 2MB\n**.algorithmFactor = 0\n"
            f"**.systemCallCost = 10us\n{FREE}"
        )
        return seconds_per_mb(run) * run["server.cpu", "utilization:last"] / 10e-6 / SEGMENTS_PER_MB

    assert calls_per_packet("") - calls_per_packet("**.readsAhead = true\n") == pytest.approx(2, abs=0.4)


@pytest.mark.parametrize(("slice_ms", "longest_s"), [(3, 0.08), (30, 0.07), (50, 0.04)])
def test_a_thread_keeps_its_core_for_a_slice(simulate, slice_ms, longest_s):
    """Two senders have 40 ms of work each, which no ACK interrupts. Each counts from its first turn."""
    run = simulate(
        f"{TLS}**.numApps = 2\n**.firstPort = 100\n*.server.hasCpu = false\n**.payload.size = 10kB\n"
        f"**.writeSize = 125B\n**.algorithmFactor = 4\n**.timeSlice = {slice_ms}ms\n*.delay = 100ms\n{FREE}"
    )
    longest = max(run[f"client.app[{index}].payload", "writeTime:last"] for index in range(2))
    assert longest == pytest.approx(longest_s, rel=0.05)


DATAGRAMS = """
*.client.app[0].typename = "MessageClient"
*.server.app[0].typename = "MessageServer"
**.carrier.typename = "UdpCarrier"
**.payload.interval = 1ms
**.payload.count = 500
**.cpu.startAfter = ""
**.cpu.stopAfter = ""
**.linkCost = 100us
"""


@pytest.mark.parametrize(
    "settings",
    ["**.payload.size = 1000B", "**.payload.size = 4000B", '**.payload.size = 1000B\n*.k = 2\n*.layers = "plain"'],
    ids=["one packet", "three fragments", "two tunnels"],
)
def test_the_link_costs_once_for_packets_that_travel_together_and_a_tun_device_nothing(simulate, settings):
    run = simulate(f"{settings}{DATAGRAMS}{FREE}")
    for host in ("client", "server"):
        assert run[f"{host}.cpu", "utilization:last"] == pytest.approx(0.1, rel=0.02)
