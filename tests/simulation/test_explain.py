"""`tunnelsim explain` on runs whose limit is known."""

import subprocess
import sys

import pandas as pd
import pytest

from traffic import PATH, applications, call, stock_transfer, transfer
from tunnelsim.common.paths import ROOT
from tunnelsim.explain.limits import shares_of
from tunnelsim.explain.recording import record_flow
from tunnelsim.explain.sentences import explanation
from tunnelsim.study.plan import Request, plan_study
from tunnelsim.study.study import find_study

UPLOAD = applications([transfer(duration="4s")])
BASE = f"*.datarate = 10Mbps\n*.delay = 20ms\ninclude {ROOT}/ini/common.ini\n"


@pytest.fixture
def study(tmp_path):
    def write(settings):
        (tmp_path / "own.ini").write_text(f"[General]\n{PATH * ('network' not in settings)}{settings}\n{BASE}")
        return str(tmp_path / "own.ini")

    return write


@pytest.fixture
def limits(simulator, study, tmp_path):
    def explain(settings, flow=None):
        plan = plan_study(simulator, find_study(study(settings)), Request())
        return shares_of(record_flow(plan, plan.runs[0], flow, tmp_path / "out")[2])

    return explain


@pytest.mark.parametrize(
    ("settings", "kind", "words"),
    [
        ("", "link", "the link from client to server was full"),
        ('*.layers = "dtls"\n*.link.reverse.datarate = 64kbps', "link", "the link back from server to client was full"),
        ("**.shaped = true", "link", "the link from client to server was full"),
        ("*.client.tun[0].shapedRate = 2Mbps", "link", "the shaper of layer 1 was full"),
        ('*.layers = "dtls"\n*.lossRate = 0.02', "window", "the congestion window of the application's TCP"),
        ('*.layers = "openvpn/tcp"\n*.lossRate = 0.03', "window", "the congestion window of layer 1 (OpenVPN/TCP)"),
        ('*.layers = "ssh/sctp"\n**.sctp.arwnd = 16384', "window", "the receiver's window of layer 1 (SSH/SCTP)"),
        (
            '*.layers = "esp"\n**.initialReceiveBuffer = 16KiB\n**.maxReceiveBuffer = 16KiB',
            "window",
            "the receiver's window of the application's",
        ),
        (
            '*.layers = "esp"\n**.minSendBuffer = 16KiB\n**.maxSendBuffer = 16KiB',
            "buffer",
            "the send buffer of the application's",
        ),
        ('*.layers = "dtls"\n*.client.**.readInterval = 5ms', "processor", "the reader of client.tunnel[0]"),
        (f"*.client.cpu.systemCallCost = 1ms\ninclude {ROOT}/ini/cpu/epyc.ini", "processor", "client"),
    ],
)
def test_the_limit_that_a_setting_imposes_gets_most_of_the_time(limits, settings, kind, words):
    limit, share = next(iter(limits(f"{settings}\n{UPLOAD}").items()))
    assert limit.kind == kind
    assert words in limit.clause
    assert share > 0.6


def test_a_forwarded_connection_waits_for_the_window_of_its_channel(limits):
    forwarded = "network = tunnelsim.networks.SshForwarding\n**.security.window = 8KiB\n**.payload.count = 500"
    assert "the channel's window of the SSH session" in next(iter(limits(forwarded))).clause


def test_an_outage_and_the_wait_for_the_timer_after_it_are_told_apart(limits):
    shares = limits(
        f'*.outageStart = 1s\n*.outageDuration = 2.5s\n*.layers = "openvpn/tcp"\n{applications([transfer(size="2MB")])}'
    )
    by_clause = {limit.clause: share for limit, share in shares.items()}
    assert sum(shares.values()) == pytest.approx(1)
    assert by_clause["the path was down"] > by_clause["layer 1 (OpenVPN/TCP) waited for its retransmission timer"] > 0.1


def test_a_call_and_one_of_inets_applications_are_explained_too(limits):
    assert next(iter(limits(f'*.layers = "dtls"\n{applications([call(duration="2s")])}'))).clause.startswith(
        "no sender was held back"
    )
    lossy = '*.layers = "dtls"\n*.lossRate = 0.02\n' + applications([stock_transfer("1MB")])
    assert "the congestion window of the application's" in next(iter(limits(lossy))).clause


def explain(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "tunnelsim", "explain", *map(str, arguments)], capture_output=True, text=True
    )


def test_the_command_prints_its_sentences_and_writes_its_files(simulator, study, tmp_path):
    ini = study("*.k = ${k=0,2}\n" + applications([call(duration="1s")], [transfer(size="1MB")], k=2))
    done = explain(ini, "--set", "k=2", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "is a transfer from server.app[1] to client.app[1]. It delivered 1 MB" in " ".join(done.stdout.split())
    folder = tmp_path / "explained/own"
    assert pd.read_csv(folder / "limits.csv")["share_pct"].sum() == pytest.approx(100)
    assert {"timeline.png", "timeline.pdf", "explanation.txt"} <= {path.name for path in folder.iterdir()}
    assert "layer 2 (TLS/TCP)" in (folder / "timeline.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--set", "k=1,2"], "explain runs one point"), (["--flow", "7"], "no such flow. It has these:\n  0: a transfer")],
)
def test_the_command_refuses_what_it_cannot_explain(simulator, study, tmp_path, arguments, message):
    done = explain(study("*.k = ${k=1}\n" + applications([transfer(size="10kB")])), "--out", tmp_path, *arguments)
    assert done.returncode == 2
    assert message in done.stderr


def test_recording_a_timeline_changes_no_result(simulate):
    lossy = f"*.k = 2\n*.lossRate = 0.02\ninclude {ROOT}/ini/cpu/epyc.ini\n"
    assert simulate(f"timeline-flow = 0\n{lossy}").columns == pytest.approx(simulate(lossy).columns, nan_ok=True)


def test_a_warm_up_counts_neither_for_the_time_nor_for_the_bytes(simulator, study, tmp_path):
    plan = plan_study(simulator, find_study(study(f'warmup-period = 2s\n*.layers = "esp"\n{UPLOAD}')), Request())
    flow, _, timeline = record_flow(plan, plan.runs[0], None, tmp_path / "out")
    text = " ".join(explanation(flow, timeline))
    assert "s after the warm-up, which is 9.2" in text
    assert "was sending for 100% of the time" in text or "was sending for 99% of the time" in text
