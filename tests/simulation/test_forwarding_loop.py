"""How a tunnel's program and the kernel around it move packets."""

import pytest

from traffic import PATH, RENO, UDP, applications, messages
from tunnelsim.common.paths import PROFILES

TUNNEL = "client.tunnel[0].payload"


@pytest.mark.parametrize("cpu", ["", f"include {PROFILES}/epyc.ini\n"], ids=["no CPU", "CPU"])
@pytest.mark.parametrize(("blocks", "delay"), [("true", 2), ("false", 0.01)])
def test_socat_forwards_nothing_while_half_a_record_has_arrived(simulate, blocks, delay, cpu):
    # The second segment of a full packet's record leaves 1.2 ms after the first, and meets an outage of that direction.
    up, down = (
        messages(UDP, size="1472B", count=1, interval="1s", startTime="1s"),
        messages(UDP, count=1, interval="1s", startTime="1.1s"),
    )
    outage = "*.link.**.forward.outageStart = 1.001s\n*.link.**.forward.outageDuration = 1.9s\n"
    path = f"*.datarate = 10Mbps\n*.delay = 10ms\n{outage}**.blockingRead = {blocks}\n"
    run = simulate(path + applications([up], [down]) + cpu, base=PATH)
    waited = run["client.app[1].payload", "delay:max"]
    assert waited > delay if blocks == "true" else waited < 2 * delay


@pytest.mark.parametrize(("capacity", "drops"), [(64, 16), (31, 1)])
def test_a_full_device_takes_packets_again_only_after_a_batch_was_read(simulate, capacity, drops):
    # The queue fills at once. Then one packet arrives for each that is read, which a plain queue would always take.
    fill = messages(UDP, size="100B", count=capacity + 1, interval="1us", startTime="1s")
    steady = messages(UDP, size="100B", count=capacity, interval="10ms", startTime="1.005s")
    settings = f"**.tunnel[0].queueCapacity = {capacity}\n*.client.tunnel[0].payload.readInterval = 10ms\n"
    run = simulate(settings + applications([fill, steady]), base=PATH)
    assert run[TUNNEL, "queueDrops:count"] == drops


def test_a_shaper_lets_a_frame_out_as_soon_as_it_has_that_frames_size(simulate):
    full = messages(UDP, size="1472B", count=1, interval="1s", startTime="1s")
    small = messages(UDP, size="58B", count=1, interval="1s", startTime="1.000001s")
    run = simulate("*.k = 0\n*.datarate = 1Mbps\n**.shaped = true\n" + applications([full, small], k=0), base=PATH)
    assert run["server.app[0].payload", "delay:max"] == 0
    assert run["server.app[1].payload", "delay:max"] == pytest.approx(100 * 8 / 1e6, abs=2e-6)


def test_without_delay_an_ack_is_handled_before_the_hosts_queue_is_refilled(simulate):
    # The repair of a lost frame then waits behind one segment less.
    frame_s = 1514 * 8 / 5e6
    path = f"{RENO}*.k = 0\n*.datarate = 5Mbps\n**.shaped = true\n*.client.app[0].payload.size = 1MB\n"
    outage = f"*.link.**.forward.outageStart = 0.5s\n*.link.**.forward.outageDuration = {frame_s}s\n"
    at_once, later = (simulate(f"{path}{outage}*.delay = {us}us").received("longestStall:max") for us in (0, 1))
    assert later - at_once == pytest.approx(frame_s, rel=0.01)


def test_a_short_read_interval_costs_little_goodput(simulate):
    # A burst of records must still give the program a turn for each, before it sleeps on the last one's first half.
    def goodput(interval):
        path = f"{RENO}*.k = 4\n*.delay = 10ms\n*.client.app[0].payload.size = 3MB\n"
        return simulate(f"{path}**.readInterval = {interval}").received("goodput:mean")

    assert goodput("1us") > 0.9 * goodput("0s")
