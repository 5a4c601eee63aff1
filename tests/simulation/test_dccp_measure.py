"""Messages over DCCP in `tunnelsim measure`."""

import os

import pytest

from measuring import write_study
from tunnelsim import load
from tunnelsim.measure.kernel import build_kernel
from tunnelsim.measure.survey import survey_plan
from tunnelsim.simulator.build_cache import cache_folder
from tunnelsim.study.plan import Request, plan_study
from tunnelsim.study.study import find_study

CACHE = cache_folder()
"""Before the fixture `simulator` names an empty one."""

MESSAGES = """
*.k = 0
*.client.app[0].typename = "MessageClient"
*.server.app[0].typename = "MessageServer"
*.*.app[0].carrier.typename = "DccpCarrier"
*.client.app[0].payload.size = 500B
*.client.app[0].payload.interval = 20ms
*.client.app[0].payload.count = 200
"""


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ('*.*.app[0].carrier.typename = "UdpCarrier"', "only over a DccpCarrier"),
        ('*.server.app[0].typename = "BulkServer"', "one MessageClient with its MessageServer"),
        ("*.client.app[0].payload.count = -1", "needs a number of messages"),
        ("*.client.app[0].payload.size = 4B", "at least 8 bytes"),
        ("*.client.app[0].payload.interval = exponential(1ms)", "must be a constant"),
        ("**.carrier.timeoutMargin = 200ms", "no such setting"),
        ("*.server.app[0].payload.echo = true", "no such setting"),
    ],
)
def test_what_the_guest_cannot_do_is_refused(simulator, tmp_path, setting, reason):
    plan = plan_study(simulator, find_study(str(write_study(tmp_path, setting + MESSAGES))), Request())
    [reasons] = survey_plan(plan, 1, lambda done, total: None).refused.values()
    assert reason in reasons[0]


@pytest.mark.measure
@pytest.mark.parametrize("path", ["*.k = 0", "*.outerIpVersion = 6", '*.k = 1\n*.layers = "wireguard"'])
def test_a_call_loses_what_the_link_loses_and_keeps_its_delay(simulator, tunnelsim, monkeypatch, tmp_path, path):
    monkeypatch.setenv("TUNNELSIM_CACHE", str(CACHE))
    build_kernel(os.cpu_count(), lambda done, total: None)
    study = write_study(tmp_path, f"{path}\n*.link.**.forward.lossRate = 0.03{MESSAGES}")
    assert tunnelsim("measure", study, "--out", tmp_path).returncode == 0
    [row] = load(tmp_path / "mine", table="measured").itertuples()
    assert 1 <= row.lost_messages <= 15
    assert row.goodput_mbps == pytest.approx(0.2 * (1 - row.lost_messages / 200), rel=0.01)
    assert row.message_delay_ms == pytest.approx(10, abs=1)
