"""A user's ini file, and input as people type it."""

import re
import subprocess
import sys

import pytest

import tunnelsim
from sweeps import ENDLESS


def test_a_bare_ini_file_gets_a_table_and_figures(sweep):
    sweep.ini.write_bytes(b"\xef\xbb\xbf" + sweep.ini.read_bytes().replace(b"\n", b"\r\n"))
    assert "Warning" not in sweep.run()
    runs = tunnelsim.load(sweep.ini, out=sweep.out)
    assert (runs.k.tolist(), runs.completed.tolist()) == ([0, 1], [1, 1])
    assert (sweep.results / "figures/goodput_mbps.png").exists()
    assert (sweep.results / "figures/goodput_mbps.csv").read_text().startswith("k,goodput_mbps,")
    assert sorted(path.name for path in sweep.folder.iterdir()) == ["link.ini", "my sweep.ini"]


@pytest.mark.usefixtures("one_figure")
def test_every_section_but_an_abstract_one_is_run(sweep):
    sections = "[Base]\nabstract = true\n[Near]\nextends = Base\n[Far]\nextends = Base\n*.delay = ${50,80}ms\n"
    sweep.ini.write_text(sweep.ini.read_text() + sections)
    sweep.run("--set", "k=0")
    runs = sweep.table()
    assert runs.config.tolist() == ["General", "Near", "Far", "Far"]
    assert runs.transfer_s.is_monotonic_increasing
    assert runs.transfer_s.nunique() == 3


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("size_kbb=1", "Did you mean size_kb?"),
        ("**.tunnel[*].queueCapacty=5", "Did you mean **.tunnel[*].queueCapacity?"),
        ("*.clinet.tunnel[0].mtu=1000B", "Did you mean *.client.tunnel[0].mtu?"),
        ("*.mtu=1000B", "Did you mean *."),
        ("**.tunnel[3..4].mtu=1000B", "no parameter in any of the runs matches"),
        ("**.clinet.tcp.*.statistic-recording=true", "Did you mean client?"),
        ("**.tcp.vector-recordng=true", "vector-recordng"),
        ("**.tunnel[0].carrier.mtu=1000B", "no parameter in any of the runs matches"),
        ("*.client.k=1", "the network fixes this parameter"),
        ("k=0..2000", "2,001,000 runs"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused_before_anything_runs(sweep, setting, expected):
    assert expected in sweep.run("--set", setting, "--repeat", 1000 if ".." in setting[:5] else 1, status=2)
    assert not sweep.out.exists()


def test_a_setting_that_another_hides_is_refused(sweep):
    output = sweep.run("--set", "**.tunnel[*].mtu=1000B", "--set", "*.client.tunnel[0].mtu=900B", status=2)
    assert "*.client.tunnel[0].mtu=900B" in output


@pytest.mark.parametrize(
    ("line", "status", "expected"),
    [
        ("*.dealy = 1ms", 2, "Did you mean *.delay?"),
        ('*.sever.tcp.profile = "classic"', 2, "Did you mean *.server.tcp.profile?"),
        ('*.client.app[1].typename = "Pinger"', 0, "Warning: my sweep.ini: *.client.app[1].typename matches no"),
        ("*.client.k = 3", 0, "Warning: my sweep.ini: *.client.k has no effect"),
        ("sim-time-limt = 1s", 2, "sim-time-limt"),
        ("*.delay = 1 ms ms", 2, "`*.delay = 1 ms ms`"),
        ("*.datarate = ${a=1..2000}Mbps + ${b=1..1000}bps", 2, "4,000,000 runs"),
    ],
)
def test_a_line_that_would_be_ignored_is_reported(sweep, line, status, expected):
    sweep.add(line)
    assert expected in sweep.run("--dry-run", status=status)


def test_an_empty_file_is_refused(sweep):
    sweep.ini.write_text("")
    assert "No network specified" in sweep.run("--dry-run", status=2)


@pytest.mark.usefixtures("one_figure")
def test_a_value_reaches_the_table_as_text(sweep):
    sweep.add('measurement-label = ${note="none"}')
    sweep.run("--set", "k=0", "--set", 'note==1+1,"a, `b`; c",<i>')
    assert tunnelsim.load(sweep.results).note.tolist() == ["=1+1", "a, `b`; c", "<i>"]
    assert sweep.table().note[0] == "'=1+1"


@pytest.mark.usefixtures("one_figure")
def test_libraries_of_ones_own_load_from_a_folder_with_spaces(sweep, simulator):
    for name in ("one", "two"):
        source = (
            f'#include <stdio.h>\n__attribute__((constructor)) void {name}() {{ fclose(fopen("{name}.loaded", "w")); }}'
        )
        command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", sweep.folder / f"lib{name}{simulator.suffix}.so"]
        subprocess.run(command, input=source, text=True, check=True)
    sweep.add("load-libs = one two")
    sweep.run()
    assert {path.name for path in sweep.folder.glob("*.loaded")} == {"one.loaded", "two.loaded"}


@pytest.mark.parametrize(
    ("line", "setting", "expected"),
    [
        ("", "HostToHost.k=2", "hides the variable k"),
        ("", "HostToHost.client.app[0].payload.size=1kB", "hides the variable size_kb"),
        ("HostToHost.k = 1", "k=2,3", "would have no effect in General, where HostToHost.k wins"),
        ("measurement-label = ${config=a,b}", "k=0", "rename the variable `config`"),
        ("**.clinet.tcp.*.statistic-recording = true", "k=0", "Did you mean client?"),
    ],
)
def test_no_column_names_values_that_no_run_had(sweep, line, setting, expected):
    sweep.add(line)
    assert expected in sweep.run("--dry-run", "--set", setting, status=2)


def test_a_variable_may_be_hidden_in_part(sweep):
    sweep.add("**.tunnel[*].mtu = ${mtu=1000,1200}B")
    assert "Warning" not in sweep.run("--dry-run", "--set", "*.client.tunnel[0].mtu=2*450B")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("*.lossRate = 0.5", "because `*.lossRate = 0.02` comes first"),
        ("[Deep]\n*.k = 2", "the variable k has no effect in Deep"),
        ("*.client.tunnel[7].**.vector-recording = true", "no run starts with such a module"),
    ],
)
def test_a_line_that_comes_too_late_is_reported(sweep, lines, expected):
    sweep.ini.write_text(f"{sweep.ini.read_text()}{lines}\n")
    assert expected in sweep.run("--dry-run")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("seed-set = 7", "my sweep.ini:11: `seed-set = 7` has no effect, because `seed-set = ${repetition}` comes"),
        ("**.tcp.*.statistic-recording = true", "because `**.statistic-recording = false` comes first, in common.ini"),
        ("*.delay = 9ms", "`*.delay = 5ms` comes first, in link.ini"),
        ("HostToHost.del* = 9ms", "`*.delay = 5ms` comes first, in link.ini"),
        ("include late.ini", "late.ini:1: `seed-set = 7` has no effect"),
    ],
)
def test_a_line_that_an_include_before_it_hides_is_refused(sweep, lines, expected):
    (sweep.folder / "late.ini").write_text("seed-set = 7\n")
    sweep.ini.write_text(f"{sweep.ini.read_text()}{lines}\n")
    assert expected in sweep.run("--dry-run", status=2)


def test_a_general_section_that_cannot_run_alone_is_only_a_base(sweep):
    sweep.add("*.datarate = ${rate}Mbps")
    sweep.ini.write_text(sweep.ini.read_text() + "[Slow]\nmeasurement-label = ${rate=1}\n")
    output = sweep.run("--dry-run")
    assert "[General] is left out" in output
    assert re.findall(r"^my sweep (\w+) #", output, re.MULTILINE) == ["Slow", "Slow"]


def test_the_last_of_many_sections_is_vetted_like_the_first(sweep):
    sections = "".join(f"[S{number}]\n" for number in range(33))
    sweep.ini.write_text(f"{sweep.ini.read_text()}{sections}*.datarate = ${{rate=1}}Mbps\n")
    assert "Warning" not in sweep.run("--dry-run")
    assert "hides the variable rate" in sweep.run(
        "--dry-run", "--set", "rate=2", "--set", "H*.datarate=3Mbps", status=2
    )


def test_a_setting_that_one_section_would_ignore_is_refused(sweep):
    (sweep.folder / "Mine.ned").write_text("network Mine extends tunnelsim.networks.HostToHost { datarate = 1Mbps; }")
    sweep.add("ned-path = .")
    sweep.ini.write_text(sweep.ini.read_text() + "[Fixed]\nnetwork = Mine\n")
    assert "fixes this parameter at 1e+06bps in Fixed" in sweep.run("--dry-run", "--set", "*.datarate=2Mbps", status=2)


def test_values_reach_the_run_as_if_typed_into_the_ini_file(sweep):
    sweep.add("*.datarate = get(${link={rate: 1Mbps},\n  {rate: 2Mbps}}, 'rate')")
    sweep.keep_only("goodput_mbps")
    values = ["link={rate: 3Mbps, note: 'a, k=}'}", "k=0", "*.delay=1s/100", "*.lossRate=default", "*.layers=ssh/sctp"]
    sweep.run(*(f"--set={value}" for value in [*values, "*.client.app[0].payload.startTime=1min30s"]))
    assert sweep.table().link.tolist() == ["{rate: 3Mbps, note: 'a, k=}'}"]
    assert 2 < sweep.table().goodput_mbps[0] < 3
    recorded = (sweep.results / "raw/General-0.sca").read_text()
    assert all(f" {text}\n" in recorded for text in ("delay 0.01s", "lossRate 0", "startTime 90s"))


def test_a_chain_of_variables_stays_in_step(sweep):
    sweep.add("*.datarate = ${rate=5,20,50}Mbps\n*.lossRate = ${loss=0,1,2 ! rate} / 100\nrepeat = 2")
    sweep.add("*.delay = ${delay=0,10,25 ! loss}ms\nseed-set = ${seed=1,2 ! repetition}")
    listing = sweep.run("--dry-run", "--set=k=0", "--set=rate=50", "--set=seed=8,9")
    assert re.findall(r"delay=(\d+), seed=(\d+), rate=50, loss=2, .*repetition=(\d)", listing) == [
        ("25", "8", "0"),
        ("25", "9", "1"),
    ]


def test_a_new_description_replaces_the_figures(sweep):
    sweep.add("**.tunnel[0].nagle = ${nagle=false,true}")
    sweep.run("--set", "k=1")
    assert tunnelsim.load(sweep.results).nagle.tolist() == [False, True]
    assert (sweep.results / "figures/goodput_mbps.png").exists()
    sweep.ini.with_suffix(".toml").write_text("""
        title = "Mine"
        columns = ["goodput_mbps", "slowdown"]
        computed.slowdown = { label = "Slowdown", value = "transfer_s / baseline_transfer_s", baseline.nagle = false }
        figures = [{ kind = "lines", name = "mine", caption = "Mine.", x = "nagle", y = ["slowdown"] }]
    """)
    assert "2 reused" in sweep.run("--set", "k=1")
    assert [path.name for path in sweep.results.glob("figures/*.png")] == ["mine.png"]
    assert sweep.table().slowdown[0] == 1


def test_a_study_can_do_without_the_table_of_flows(sweep):
    sweep.keep_only("goodput_mbps")
    sweep.run()
    assert tunnelsim.load(sweep.results, table="flows").bytes_read.tolist() == [200_000, 200_000]
    description = sweep.ini.with_suffix(".toml")
    description.write_text(f"flows = false\n{description.read_text()}")
    sweep.run()
    assert not (sweep.results / "flows.csv").exists()
    assert (sweep.results / "earlier/1/my sweep/flows.csv").exists()


def test_variables_that_move_in_step_stay_paired(sweep):
    sweep.add("*.datarate = ${rate=5,10,20}Mbps\n*.delay = ${delay=50,30,10 ! rate}ms")
    (sweep.folder / "link.ini").write_text("")

    def listing(*settings, status=0):
        return sweep.run("--dry-run", "--set=k=0", *(f"--set={setting}" for setting in settings), status=status)

    def pairs(*settings):
        return re.findall(r"rate=(\d+), delay=(\d+)", listing(*settings))

    assert pairs("rate=20,5") == [("20", "10"), ("5", "50")]
    assert pairs("delay=1..3") == [("5", "1"), ("10", "2"), ("20", "3")]
    assert pairs("rate=7,8", "delay=1") == [("7", "1"), ("8", "1")]
    assert "Give --set delay=... too" in listing("rate=7", status=2)
    assert "Give one value, or 3" in listing("delay=1,2", status=2)


@pytest.mark.usefixtures("one_figure")
def test_a_file_that_the_runs_write_is_no_input_and_outlasts_a_dry_run(sweep):
    sweep.add('*.client.numPcapRecorders = 1\n*.client.pcapRecorder[0].pcapFile = "own.pcap"')
    sweep.add("*.client.pcapRecorder[0].packetFilter = expr(false)")
    (sweep.folder / "own.pcap").write_text("earlier")
    assert "Warning" not in sweep.run("--dry-run")
    assert (sweep.folder / "own.pcap").read_text() == "earlier"
    sweep.run("--jobs", 1)
    assert (sweep.folder / "own.pcap").stat().st_size > 20
    assert "2 reused" in sweep.run()


@pytest.mark.parametrize(
    ("line", "is_reused"),
    [
        ("*.datarate = readJSON('rate1.json') * 1Mbps", True),
        ('*.datarate = readJSON(resolveFile(baseDir(), "rate${n=1}.json")) * 1Mbps', True),
        ('*.datarate = readJSON("rate" + string(${n=1}) + ".json") * 1Mbps', False),
        ('*.datarate = readExtendedJSON("outer.json") * 1Mbps', False),
        ("ned-path = .\nnetwork = Mine", False),
    ],
)
def test_a_changed_data_file_is_noticed_however_it_is_named(sweep, line, is_reused):
    sweep.add(line)
    sweep.keep_only("goodput_mbps")
    (sweep.folder / "outer.json").write_text('readJSON("rate1.json")')
    (sweep.folder / "Mine.ned").write_text(
        'network Mine extends tunnelsim.networks.HostToHost { datarate = readJSON("rate" + "1.json") * 1Mbps; }'
    )
    goodputs = []
    for rate in ("1", "2"):
        (sweep.folder / "rate1.json").write_text(rate)
        output = sweep.run("--set", "k=0")
        goodputs.append(sweep.table().goodput_mbps[0])
    assert goodputs[0] < 1 < goodputs[1]
    assert ("never reused" not in output) is is_reused


def test_a_linked_ini_file_includes_from_where_the_link_is(sweep):
    shared = sweep.ini.rename(sweep.base / "shared.ini")
    (sweep.base / "link.ini").write_text("*.delay = ${elsewhere=1}ms\n")
    sweep.ini.symlink_to(shared)
    sweep.keep_only("goodput_mbps")
    sweep.run()
    assert "elsewhere" not in sweep.table()


@pytest.mark.usefixtures("one_figure")
def test_an_ini_file_cannot_hide_a_time_limit_or_the_results(sweep):
    sweep.add("cmdenv-redirect-output = true\nfname-append-host = true\ncpu-time-limit = 2s")
    assert "CPU time limit" in sweep.run("--set", "k=0", "--set", "size_kb=200,10000000", status=1)
    assert sweep.table().size_kb.tolist() == [200]


@pytest.mark.usefixtures("one_figure")
def test_results_are_marked_when_every_later_run_fails(sweep):
    def check(status):
        return sweep.finish(sweep.spawn(sys.executable, "-m", "tunnelsim", "check", "--out", sweep.out), status)

    sweep.run()
    sweep.run(*ENDLESS, "--timeout", "1s", status=1)
    assert "results of an earlier one" in check(1)
    with pytest.warns(UserWarning, match="Every run of the latest sweep failed"):
        assert len(tunnelsim.load(sweep.results)) == 2
    sweep.run()
    check(0)
