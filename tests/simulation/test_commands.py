"""The command line, from an ini file to the report."""

import json
import subprocess

import pandas as pd
import pytest

from tunnelsim.cli import sweeping
from tunnelsim.common.paths import ROOT, SIMULATIONS
from tunnelsim.study.study import built_in_studies

pytestmark = pytest.mark.usefixtures("simulator")


def point(**values):
    chosen = {"tcp": "linux", "k": 1, "loss_pct": 1, "delay_ms": 10, "duration_s": 1} | values
    return [part for name, value in chosen.items() for part in ("--set", f"{name}={value}")]


def table(out, study="nested-depth"):
    return pd.read_csv(out / study / "runs.csv")


def test_one_value_for_each_variable_gives_one_run_for_each_repetition(tunnelsim, tmp_path):
    out = tmp_path / "my results"
    process = tunnelsim("run", "nested-depth", *point(k=2, rate_mbps=5), "--repeat", 2, "--out", out)
    assert process.returncode == 0, process.stderr
    runs = table(out)
    assert runs[["config", "k", "rate_mbps", "repetition", "completed"]].to_numpy().tolist() == [
        ["Quick", 2, 5, 0, 1],
        ["Quick", 2, 5, 1, 1],
    ]
    assert runs.goodput_mbps.between(0.5, 5).all()
    assert runs.goodput_mbps.nunique() == 2
    assert {"tun_drops_layer2", "retransmissions_layer1", "setup_s", "loaded_rtt_ms"} <= set(runs.columns)
    manifest = json.loads((out / "nested-depth/manifest.json").read_text())
    assert (manifest["format_version"], manifest["inet"], manifest["omnetpp"][:3]) == (1, "4.6.0", "6.2")
    assert "rate_mbps=5" in manifest["overrides"]

    assert tunnelsim("report", "--out", out).returncode == 0
    assert "rate_mbps = 5" in (out / "report.html").read_text()
    check = tunnelsim("check", "--out", out)
    assert check.returncode == 0
    assert "holds: 0, fails: 0" in check.stdout


def test_a_shipped_studys_figures_never_outlast_their_table(tunnelsim, tmp_path):
    def run(k):
        return tunnelsim("run", "nested-cores", "--set", f"k={k}", "--set", "size_mb=0.1", "--out", tmp_path).stdout

    assert "Drew" not in run(0)
    tunnelsim("report", "--out", tmp_path)
    assert "Drew" not in run(0)
    assert "Drew" in run(1)
    assert {k for path in tmp_path.glob("*/figures/*.csv") for k in pd.read_csv(path).k} == {1}


def test_numbers_do_not_depend_on_jobs_or_other_points_and_equal_plain_opp_run(tunnelsim, simulator, tmp_path):
    for k, jobs, out in ((0, 1, "a"), ("1,0", 3, "b")):
        settings = point(k=k, delay_ms=0, duration_s=10)
        tunnelsim("run", "nested-depth", *settings, "--jobs", jobs, "--repeat", 2, "--out", tmp_path / out)
    alone, beside = table(tmp_path / "a"), table(tmp_path / "b")
    assert alone.goodput_mbps.tolist() == beside[beside.k == 0].goodput_mbps.tolist()

    # The line in the manual.
    sca = tmp_path / "plain.sca"
    command = [simulator.opp_run, "-u", "Cmdenv", "-n", simulator.inet / "src", "-c", "Quick", "-r", "4"]
    subprocess.run([*command, f"--output-scalar-file={sca}"], cwd=SIMULATIONS / "nested-depth", check=True)
    goodput = next(line for line in sca.read_text().splitlines() if "payload goodput:mean" in line).split()[-1]
    assert float(goodput) / 1e6 == pytest.approx(alone.goodput_mbps[1])


def test_unfinished_transfer_has_empty_cells(tunnelsim, tmp_path):
    settings = [
        "--set",
        "k=1",
        "--set",
        "outage_s=1,70",
        "--set",
        "max_retries=4",
        "--set",
        "rate_mbps=2",
        "--set",
        "size_mb=1",
    ]
    assert tunnelsim("run", "nested-outage", *settings, "--out", tmp_path).returncode == 0
    runs = table(tmp_path, "nested-outage")
    assert runs.completed.tolist() == [1, 0]
    assert runs.transfer_s.isna().tolist() == runs.stall_s.isna().tolist() == [False, True]
    assert runs.gave_up_layer1_s.isna().tolist() == [True, False]


def test_outage_interrupts_a_transfer_of_any_length(tunnelsim, tmp_path):
    settings = ["--set", "k=0", "--set", "outage_s=4", "--set", "rate_mbps=100", "--set", "size_mb=2"]
    assert tunnelsim("run", "nested-outage", *settings, "--out", tmp_path).returncode == 0
    assert table(tmp_path, "nested-outage").stall_s[0] > 4


def test_module_parameter_with_several_values_becomes_a_column(tunnelsim, tmp_path):
    settings = ["--set", "**.tunnel[0].mtu=576B,1500B", "--set", "**.suite=aes128-sha"]
    process = tunnelsim("run", "nested-depth", *point(loss_pct=0), *settings, "--repeat", 1, "--out", tmp_path)
    assert process.returncode == 0, process.stderr
    overhead = table(tmp_path).set_index("mtu").forward_wire_per_payload
    assert overhead["1500B"] == pytest.approx(1514 / 1448 * 1561 / 1448, rel=0.01)
    assert overhead["576B"] > 1.2


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (point(k=-1), "k = -1: must be from 0 to 8"),
        (point(k="two"), "k takes plain numbers"),
        (point(depth=2), "no such variable. The variables are"),
        (point(tcp="bbr"), "classic"),
        ([*point(), "--set", "**.suite=ROT13"], "unknown cipher suite"),
        ([*point(), "--set", "**.tunnel[0].mut=1000B"], "no parameter in any of the runs matches"),
        (point(nagle="true"), "nagle = true: must be one of: off on"),
        ([*point(), "--set", "*.k=3"], "Use --set k="),
        ([*point(), "--set", "*.client.k=3"], "fixes this parameter at 1"),
        (["--config", "Slow"], "has no configuration 'Slow'"),
    ],
)
def test_bad_input_names_the_cause_and_keeps_earlier_results(tunnelsim, tmp_path, settings, expected):
    earlier = tmp_path / "nested-depth/runs.csv"
    earlier.parent.mkdir()
    earlier.write_text("earlier")
    process = tunnelsim("run", "nested-depth", *settings, "--repeat", 1, "--out", tmp_path)
    assert process.returncode == 2
    assert expected in process.stderr
    assert "Traceback" not in process.stderr
    assert earlier.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [earlier.parent]


def test_a_study_is_one_folder_and_a_failed_run_is_named(tunnelsim, tmp_path):
    folder = tmp_path / "my study"
    folder.mkdir()
    (folder / "omnetpp.ini").write_text(f"""
[General]
network = tunnelsim.networks.HostToHost
*.*.numApps = 1
*.client.app[0].typename = "BulkClient"
*.client.app[0].payload.size = 100kB
*.server.app[0].typename = "BulkServer"
*.server.tunnel[0].suite = "AES128-SHA"
*.client.tunnel[0].suite = ${{suite="AES128-SHA","AES256-SHA"}}
include {ROOT}/ini/common.ini
""")
    (folder / "study.toml").write_text("""
title = "Mine"
[[claims]]
title = "It arrives"
source = "Common sense"
kind = "input"
metric = "completed"
where = { suite = "AES128-SHA" }
at_least = 1
""")
    process = tunnelsim("run", folder, "--out", tmp_path / "out")
    assert process.returncode == 1
    assert "suite=AES256-SHA" in process.stdout
    assert table(tmp_path / "out", "my study")[["suite", "completed"]].to_numpy().tolist() == [["AES128-SHA", 1]]
    check = tunnelsim("check", "--out", tmp_path / "out")
    assert (check.returncode, "holds: 1" in check.stdout, "1 runs failed" in check.stdout) == (1, True, True)


@pytest.mark.parametrize("form", [[], ["--full"]])
def test_dry_run_plans_every_study_and_writes_nothing(tunnelsim, tmp_path, form):
    process = tunnelsim("run", "--all", *form, "--dry-run", "--out", tmp_path / "out")
    assert process.returncode == 0, process.stderr
    assert all(f"{folder.name}: " in process.stdout for folder in SIMULATIONS.iterdir() if folder.is_dir())
    assert not (tmp_path / "out").exists()


def test_all_leaves_out_a_study_whose_feature_inet_lacks(simulator, monkeypatch, capsys):
    monkeypatch.setattr(sweeping, "disabled_features", lambda inet: {"Ipv6"})
    left_out = {study.name for study in built_in_studies()} - {
        study.name for study in sweeping.chosen_studies([], True)
    }
    assert left_out == {"ip-versions"}
    assert "ip-versions is left out, because this INET lacks Ipv6." in capsys.readouterr().err
