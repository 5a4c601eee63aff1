import itertools
import subprocess
import textwrap
from dataclasses import dataclass

import pytest

from tunnelsim.paths import ROOT
from tunnelsim.plan import error_text
from tunnelsim.scalars import ScaveReader

ONE_TRANSFER = """
network = tunnelsim.networks.HostToHost
*.client.numApps = 1
*.client.app[*].typename = "BulkClient"
*.client.app[*].payload.size = 300000B
*.server.numApps = 1
*.server.app[*].typename = "BulkServer"
"""


@dataclass
class Run:
    scalars: dict
    output: str
    sca: str

    def __getitem__(self, key):
        return self.scalars[key]

    def received(self, scalar, host="server"):
        return self[f"{host}.app[0].payload", scalar]

    def wire_bytes(self, direction="forward"):
        return self[f"link.{'a' if direction == 'forward' else 'b'}$i.{direction}", "wireBytes:sum"]


@pytest.fixture
def opp_run(simulator, tmp_path):
    """Runs ini settings, which go before those of one 300 kB transfer and so win over them."""
    counter = itertools.count()

    def run(settings):
        ini = tmp_path / f"run{next(counter)}.ini"
        ini.write_text(
            f"[Config Test]\n{textwrap.dedent(settings)}\n[General]{ONE_TRANSFER}include {ROOT}/ini/common.ini\n"
        )
        sca = ini.with_suffix(".sca")
        command = [*simulator.command(), "-u", "Cmdenv", "-f", ini, "-c", "Test", f"--output-scalar-file={sca}"]
        return subprocess.run(command, capture_output=True, text=True, timeout=600, cwd=tmp_path), sca

    return run


@pytest.fixture
def simulate(simulator, opp_run):
    def run(settings=""):
        process, sca = opp_run(settings)
        output = process.stdout + process.stderr
        assert process.returncode == 0, output
        assert "undisposed object" not in output, output
        return Run(ScaveReader(simulator).read(sca).scalars, output, sca.read_text())

    return run


@pytest.fixture
def refusal(opp_run):
    """The error message of settings that must not run."""

    def run(settings):
        process, _ = opp_run(settings)
        assert process.returncode == 1, process.stdout
        return error_text(process.stdout + process.stderr)

    return run
