"""Costs here are round numbers, so that each result can be worked out by hand."""

import random

import pytest

from tunnelsim.common.paths import PROFILES

FREE = f"""
**.cpu.cores = 1
**.cpu.packetCost = 0s
**.cpu.systemCallCost = 0s
**.cpu.copyCost = 0s
**.cpu.wakeUpCost = 0s
**.cpu.algorithms = [
    {{name: "aes-128-gcm", perByte: 1us}}, {{name: "hmac-sha1", perByte: 0s}},
    {{name: "rsa-2048-sign", perCall: 50ms}}, {{name: "rsa-2048-verify", perCall: 0s}}]
**.cpu.startAfter = "client.app[0]"
**.cpu.stopAfter = "server.app[0]"
**.suite = "AES128-GCM-SHA256"
**.mutualAuthentication = false
*.datarate = 10Gbps
*.k = 0
include {PROFILES}/epyc.ini
"""
TLS = '**.app[*].security.typename = "Tls"\n'
ENGINE = f"""{TLS}
*.server.hasCpu = false
*.client.hasAccelerator = true
**.accelerator.algorithms = "aes-128-gcm"
**.accelerator.rate = 80Mbps
**.accelerator.setupCost = 100us
**.accelerator.interruptCost = 200us
"""


def seconds_per_mb(run):
    return 8e6 / run.received("goodput:mean")


def test_a_transfer_takes_its_bytes_times_their_cost(simulate):
    run = simulate(f"{TLS}*.server.hasCpu = false\n{FREE}")
    assert seconds_per_mb(run) == pytest.approx(1, rel=0.01)
    assert run["client.cpu", "utilization:last"] == pytest.approx(1, rel=0.01)
    assert run["client.cpu", "kernelUtilization:last"] == 0


def test_a_handshake_waits_for_its_private_key(simulate):
    run = simulate(TLS + FREE)
    for host in ("client", "server"):
        assert run[f"{host}.app[0].security", "handshakeTime:mean"] == pytest.approx(0.05, rel=0.01)


@pytest.mark.parametrize(("cores", "balancing", "seconds"), [(1, True, 3), (2, True, 1.5), (8, True, 1), (8, False, 3)])
def test_processes_share_the_cores_evenly_and_each_uses_one(simulate, cores, balancing, seconds):
    run = simulate(
        f"{TLS}**.numApps = 3\n**.firstPort = 100\n*.server.hasCpu = false\n**.payload.size = 1MB\n"
        f"**.cores = {cores}\n**.balancing = {str(balancing).lower()}\n{FREE}"
    )
    times = [run[f"server.app[{index}].payload", "transferTime:mean"] for index in range(3)]
    assert times == pytest.approx([seconds] * 3, rel=0.03)


@pytest.mark.parametrize(("cores", "seconds"), [(1, 1.5), (2, 1)])
def test_the_kernel_competes_with_a_process(simulate, cores, seconds):
    # Two segments and their ACK take 1448 us, half of what their bytes do.
    run = simulate(
        f"{TLS}*.client.hasCpu = false\n**.cores = {cores}\n**.packetCost = 483us\n**.payload.size = 4MB\n{FREE}"
    )
    assert seconds_per_mb(run) == pytest.approx(seconds, rel=0.1)


def test_a_busy_reader_closes_the_window_and_loses_nothing(simulate):
    run = simulate(f"{TLS}*.client.hasCpu = false\n**.payload.size = 20MB\n{FREE}")
    assert run["client.app[0].payload", "writeTime:last"] > 10
    assert run["client.app[0].carrier", "timeouts:count"] == 0
    # An ACK that waits for the next read draws a loss probe. Linux sends far fewer: see docs/tcp.md.
    assert run["client.app[0].carrier", "retransmissions:count"] <= 20e6 / 2**17


def test_a_busy_tunnel_overflows_its_device(simulate):
    run = simulate(f"*.k = 1\n**.queueCapacity = 20\n**.payload.size = 1MB\n*.server.hasCpu = false\n{FREE}")
    assert run["client.tunnel[0].payload", "queueDrops:count"] > 0
    assert seconds_per_mb(run) == pytest.approx(1504 / 1448, rel=0.05)


FLOOD = """
*.client.hasCpu = false
*.client.app[0].typename = "MessageClient"
*.server.app[0].typename = "MessageServer"
**.carrier.typename = "UdpCarrier"
**.payload.size = 1000B
**.payload.interval = 100us
**.payload.count = 2000
**.receiveBuffer = 100kB
"""


@pytest.mark.parametrize("security", ["", "Dtls"])
def test_a_busy_reader_of_datagrams_overflows_its_socket(simulate, security):
    cost = "0s" if security else "1ms"
    run = simulate(f'{FLOOD}**.security.typename = "{security}"\n**.systemCallCost = {cost}\n{FREE}')
    # One a millisecond while they come, and then the buffer, in which each takes 2304 bytes.
    assert run.received("bytesRead:count") == pytest.approx(200 + 100000 / 2304, abs=5)
    assert run["server.app[0].carrier", "overflows:count"] == pytest.approx(1800 - 100000 / 2304, abs=6)


def test_a_busy_kernel_drops_at_its_backlog(simulate):
    run = simulate(f"{FLOOD}**.packetCost = 1ms\n**.backlog = 50\n{FREE}")
    assert run.received("bytesRead:count") == pytest.approx(200 + 50, abs=2)
    assert run["server.cpu", "backlogDrops:count"] + run.received("bytesRead:count") == 2000


@pytest.mark.parametrize(
    ("use", "record_bytes", "microseconds", "busy"),
    [
        ("software", 2000, 2000, 1),
        ("polling", 2000, 100 + 200, 1),
        ("interrupt", 2000, 100 + 200 + 200, 300 / 500),
        ("interrupt", 200, 100 + 20 + 200, 300 / 320),
        ("conditional", 2000, 100 + 200 + 200, 300 / 500),
        ("conditional", 200, 200, 1),
    ],
)
def test_uses_of_the_accelerator(simulate, use, record_bytes, microseconds, busy):
    run = simulate(f'**.use = "{use}"\n**.writeSize = {record_bytes}B\n**.nagle = false\n{ENGINE}{FREE}')
    assert seconds_per_mb(run) * record_bytes == pytest.approx(microseconds, rel=0.02)
    assert run["client.cpu", "utilization:last"] == pytest.approx(busy, rel=0.02)


def test_a_threshold_overrules_the_break_even(simulate):
    run = simulate(f'**.use = "conditional"\n**.threshold = 2001B\n**.writeSize = 2000B\n{ENGINE}{FREE}')
    assert run["client.accelerator", "operations:count"] == 0


def test_processes_queue_for_the_one_engine(simulate):
    run = simulate(f"**.numApps = 3\n**.firstPort = 100\n**.cores = 4\n**.payload.size = 1MB\n{ENGINE}{FREE}")
    assert run["server.app[2].payload", "transferTime:mean"] == pytest.approx(0.3, rel=0.03)


LAYERS = [
    ("Tls", "Tcp"),
    ("Tls", "Sctp"),
    ("Dtls", "Udp"),
    ("Dtls", "Sctp"),
    ("Ssh", "Tcp"),
    ("Ssh", "Sctp"),
    ("OpenVpn", "Udp"),
    ("OpenVpn", "Tcp"),
]


@pytest.mark.parametrize("seed", range(16))
def test_every_byte_arrives_through_any_layers_on_slow_hosts(simulate, seed):
    chance = random.Random(seed)
    layers = [LAYERS[seed % len(LAYERS)], chance.choice(LAYERS)]
    lines = [
        f'**.tunnel[{index}].security.typename = "{security}"\n**.tunnel[{index}].carrier.typename = "{carrier}Carrier"'
        for index, (security, carrier) in enumerate(layers)
    ]
    lines += [
        f'**.app[0].security.typename = "{chance.choice(["", "Tls", "VtTls", "Ssh"])}"',
        f"**.usesIpsec = {chance.choice(['true', 'false'])}",
        f"**.cores = {chance.choice([1, 2, 4])}",
        f"**.systemCallCost = {chance.choice([0, 20, 300])}us",
        f"**.packetCost = {chance.choice([0, 20, 300])}us",
        "*.k = 2\n*.lossRate = 0.01\n**.hasSctp = true\nsim-time-limit = 300s",
    ]
    run = simulate("\n".join([*lines, f"include {PROFILES}/epyc.ini"]))
    assert (run.received("completed:count"), run.received("bytesRead:sum")) == (1, 300000)


def test_forwarding_on_slow_hosts_keeps_every_message(forward):
    run = forward(
        '*.channels = 3\n*.forwarded = "sctp"\n*.lossRate = 0.02\n**.rekeyBytes = 200kB\n**.idleTimeout = 0s\n'
        f"**.systemCallCost = 200us\ninclude {PROFILES}/epyc.ini"
    )
    run.assert_intact(900)
    assert run["client.ssh.security", "rekeyPause:count"] > 0
