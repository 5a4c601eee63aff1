"""Links that follow a trace or a scenario, and that lose frames in bursts."""

import pytest

from traffic import PATH, UDP, applications, messages

BARE = "*.k = 0\n"
FLOOD = applications([messages(UDP, size="1472B", interval="1ms", count=4000)], k=0)
"""12.1 Mbit/s of frames, for 4 s."""
PROBES = applications([messages(UDP, size="58B", interval="10ms", count=400)], k=0)
"""Frames of 100 bytes, for 4 s."""
SHORT_QUEUE = "**.queue.packetCapacity = 2\n"


@pytest.fixture
def traced(tmp_path):
    def settings(text, key="*.link.forward.trace"):
        (tmp_path / "trace.csv").write_text(text)
        return f'{BARE}{key} = "trace.csv"\n'

    return settings


@pytest.mark.parametrize("shaped", ["false", "true"])
def test_a_link_carries_what_its_trace_allows_and_the_trace_repeats(simulate, traced, shaped):
    trace = traced("time_s,rate_mbps\n0,8\n0.5,0\n1,2\n1.5,6\n")
    run = simulate(f"{trace}{SHORT_QUEUE}**.shaped = {shaped}\n{FLOOD}", base=PATH)
    assert run.received("bytesRead:count") == pytest.approx(4 * 4e6 / 8 / 1514, abs=5)
    assert run.received("delay:max") == pytest.approx(0.5, abs=0.02)


def test_a_mahimahi_trace_delivers_a_full_frame_for_each_line(simulate, traced):
    run = simulate(traced("3\n3\n4\n10\n") + "**.queue.packetCapacity = 4\n" + FLOOD, base=PATH)
    assert run.received("bytesRead:count") == pytest.approx(4 * 400, abs=5)


def test_a_trace_acts_on_its_own_direction(simulate, traced):
    run = simulate(traced("time_s,delay_ms\n0,70\n", "*.link.reverse.trace") + PROBES, base=PATH)
    assert run.received("delay:max") == pytest.approx(100 * 8 / 20e6)


def test_a_falling_delay_reorders_nothing_and_takes_effect_on_a_busy_link(simulate, traced):
    run = simulate(traced("time_s,delay_ms\n0,200\n1,0\n100,0\n") + "*.datarate = 12.112Mbps\n" + FLOOD, base=PATH)
    run.assert_intact(4000)
    assert run.received("delay:max") == pytest.approx(0.201, abs=1e-4)
    # A quarter of the frames take 200 ms, and those of the next 200 ms wait for them.
    assert run.received("delay:mean") == pytest.approx(0.001 + (1000 * 0.2 + 200 * 0.1) / 4000, rel=0.01)


def test_a_traces_loss_takes_the_place_of_the_links(simulate, traced):
    run = simulate(traced("time_s,loss_pct\n0,0\n0.5,100\n1,0\n1.5,0\n") + "*.lossRate = 0.5\n" + PROBES, base=PATH)
    assert run.received("bytesRead:count") == 300


def test_a_trace_is_found_beside_the_file_that_names_it(simulate, tmp_path):
    (tmp_path / "paths").mkdir()
    (tmp_path / "paths/far.csv").write_text("time_s,delay_ms\n0,70\n")
    (tmp_path / "paths/far.ini").write_text('*.link.*.trace = "far.csv"\n')
    run = simulate(f"{BARE}include paths/far.ini\n{PROBES}", base=PATH)
    assert run.received("delay:mean") == pytest.approx(0.07, abs=1e-4)


def test_a_bad_trace_is_refused_with_its_line(refusal, traced):
    message = refusal(traced("time_s,rate_mbps\n0,1\n1,fast\n"))
    assert "trace.csv" in message
    assert 'line 3 has rate_mbps = "fast"' in message
    assert "cannot read the file" in refusal('*.link.forward.trace = "absent.csv"')


@pytest.mark.parametrize("module", ["link", "link.forward"])
def test_a_scenario_changes_a_link(simulate, module):
    change = f"<set-param t='2' module='{module}' par='datarate' value='2Mbps'/>"
    script = f'*.hasScenario = true\n*.scenario.script = xml("<scenario>{change}</scenario>")\n'
    run = simulate(f"{BARE}*.datarate = 8Mbps\n{SHORT_QUEUE}{script}{FLOOD}", base=PATH)
    assert run.received("bytesRead:count") == pytest.approx((2 * 8e6 + 2 * 2e6) / 8 / 1514, abs=5)


def test_a_delay_that_comes_after_a_transfer_changes_none_of_its_columns(simulate, traced):
    steady = BARE + "*.delay = 300ms\n*.client.app[0].payload.size = 100kB\n"
    change = "<set-param t='2.5' module='link' par='delay' value='0s'/>"
    scenario = f'*.hasScenario = true\n*.scenario.script = xml("<scenario>{change}</scenario>")\n'
    trace = traced("time_s,delay_ms\n0,300\n100,10\n", "*.link.*.trace")
    expected = simulate(steady).columns["goodput_mbps"]
    assert simulate(steady + scenario).columns["goodput_mbps"] == expected
    assert simulate(trace + steady.removeprefix(BARE)).columns["goodput_mbps"] == pytest.approx(expected)


def test_a_direction_has_its_own_settings(simulate):
    run = simulate(f"{BARE}*.link.forward.delay = 30ms\n*.link.forward.datarate = 80kbps\n{PROBES}", base=PATH)
    assert run.received("delay:max") == pytest.approx(0.04)


def test_bursts_keep_the_rate_of_loss_and_lengthen_the_gaps(simulate):
    stream = applications([messages(UDP, size="58B", interval="1ms", count=20000)], k=0)

    def losses(settings):
        columns = simulate(f"{BARE}*.lossRate = 0.1\n{settings}\n{stream}", base=PATH).columns
        return columns["lost_messages"], columns["stall_s"]

    (single, short_gap), (bursty, long_gap) = losses(""), losses("*.lossBurst = 5")
    assert [single, bursty] == pytest.approx([2000, 2000], rel=0.2)
    assert short_gap < 0.008 < 0.02 < long_gap
    assert losses("*.lossBurst = 5\nseed-set = 1")[0] != bursty


def test_a_burst_cannot_be_shorter_than_a_frame(refusal):
    assert "lossBurst" in refusal("*.lossBurst = 0.5")
