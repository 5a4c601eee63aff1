import itertools
import re
import shutil
import subprocess
import textwrap
from dataclasses import dataclass
from functools import cached_property, partial

import pytest

from sweeps import Sweep
from tunnelsim.common.paths import ROOT
from tunnelsim.run.metrics import compute_metrics
from tunnelsim.simulator.opp_run import error_text, model_command
from tunnelsim.simulator.requirements import disabled_features
from tunnelsim.simulator.result_files import ScaveReader
from tunnelsim.study.study import find_study

ONE_TRANSFER = """
network = tunnelsim.networks.HostToHost
*.client.numApps = 1
*.client.app[*].typename = "BulkClient"
*.client.app[*].payload.size = 300000B
*.server.numApps = 1
*.server.app[*].typename = "BulkServer"
"""
APPS = r"[^.]+\.app\[\d+\]\.payload"
FORWARDING = """
network = tunnelsim.networks.SshForwarding
*.datarate = 10Mbps
*.delay = 10ms
*.client.app[*].payload.count = 300
"""


@dataclass
class Run:
    scalars: dict
    output: str
    sca: str

    def __getitem__(self, key):
        return self.scalars[key]

    @cached_property
    def columns(self):
        """Its row of runs.csv, with every column of the catalogue."""
        return compute_metrics(self.scalars, find_study(str(ROOT / "examples/three-layers")).metrics())

    def received(self, scalar, host="server"):
        return self[f"{host}.app[0].payload", scalar]

    def total(self, module, scalar):
        """The sum over the modules that match a regular expression, of which there must be one."""
        values = [
            value for (path, name), value in self.scalars.items() if name == scalar and re.fullmatch(module, path)
        ]
        assert values, (module, scalar)
        return sum(values)

    def on_link(self, index):
        return self[f"link[{index}].a$i.forward", "wireBytes:sum"]

    def assert_intact(self, messages):
        """The MessageReceivers got so many in all, each once, in order and as it was sent."""
        faults = {name: self.total(APPS, f"{name}:count") for name in ("duplicates", "misordered", "altered")}
        assert faults == dict.fromkeys(faults, 0)
        assert self.total(APPS, "bytesRead:count") == messages

    def wire_bytes(self, direction="forward"):
        return self[f"link.{'a' if direction == 'forward' else 'b'}$i.{direction}", "wireBytes:sum"]


@pytest.fixture
def opp_run(simulator, tmp_path):
    """Runs ini settings, which go before those of a base and so win over them."""
    counter = itertools.count()

    def run(settings, base):
        ini = tmp_path / f"run{next(counter)}.ini"
        ini.write_text(f"[Config Test]\n{textwrap.dedent(settings)}\n[General]{base}include {ROOT}/ini/common.ini\n")
        sca = ini.with_suffix(".sca")
        command = [*model_command(simulator), "-u", "Cmdenv", "-f", ini, "-c", "Test", f"--output-scalar-file={sca}"]
        command.append("--check-signals=true")  # as a debug build does
        return subprocess.run(command, capture_output=True, text=True, timeout=600, cwd=tmp_path), sca

    return run


@pytest.fixture
def simulate(simulator, opp_run):
    def run(settings="", base=ONE_TRANSFER):
        process, sca = opp_run(settings, base)
        output = process.stdout + process.stderr
        assert process.returncode == 0, output
        assert "undisposed object" not in output, output
        assert "<!> Warning" not in output, output
        return Run(ScaveReader(simulator).read(sca).scalars, output, sca.read_text())

    return run


@pytest.fixture
def require_ipv6(simulator):
    if "Ipv6" in disabled_features(simulator.inet):
        pytest.skip("this INET was built without IPv6")


@pytest.fixture
def require_features_of_study(simulator, study):
    if lacking := disabled_features(simulator.inet).intersection(study.description.inet_features):
        pytest.skip(f"this INET was built without {lacking}")


@pytest.fixture
def refusal(opp_run):
    """The error message of settings that must not run."""

    def run(settings, base=ONE_TRANSFER):
        process, _ = opp_run(settings, base)
        assert process.returncode == 1, process.stdout
        return error_text(process.stdout + process.stderr)

    return run


@pytest.fixture
def sweep(simulator, tmp_path):
    """A user's study, and the processes that a test starts for it."""
    study = Sweep(tmp_path)
    yield study
    study.end_processes()


@pytest.fixture
def one_figure(sweep):
    """A bare ini file gets ten figures, which take longer than a small sweep's runs."""
    figure = '{ kind = "lines", name = "goodput", caption = "Goodput.", x = "k", y = ["goodput_mbps"] }'
    sweep.ini.with_suffix(".toml").write_text(f'title = "Mine"\nfigures = [{figure}]\n')


@pytest.fixture
def campus(tmp_path):
    """A base for `simulate`: the example, with a copy of its network in the folder where the runs start."""
    example = ROOT / "examples/campus"
    shutil.copy(example / "Campus.ned", tmp_path)
    settings = (example / "omnetpp.ini").read_text().partition("[General]")[2].partition("include")[0]
    return re.sub(r"ned-path = .*", f"ned-path = {tmp_path}", settings)


@pytest.fixture
def forward(simulate):
    """Like `simulate`, but 300 messages through SSH over SCTP."""
    return partial(simulate, base=FORWARDING)


@pytest.fixture
def forwarding_refusal(refusal):
    return partial(refusal, base=FORWARDING)
