"""The manual's example of a layer and a scheduler in a user's own library."""

import math
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from tunnelsim.common.paths import ROOT

EXAMPLE = ROOT / "examples/own-layer"
STACKS = ["pad", "pad/tcp", "pad/sctp", "tls pad", "pad pad/tcp ssh"]
TRANSFERS = f"""
[Config Transfers]
network = tunnelsim.networks.HostToHost
*.layers = ${{stack={", ".join(f'"{stack}"' for stack in STACKS)}}}
*.lossRate = 0.02
*.delay = 5ms
*.*.numApps = 1
*.client.app[0].typename = "BulkClient"
*.client.app[0].payload.size = 200kB
*.server.app[0].typename = "BulkServer"
**.capturePackets = true
"""


def test_the_example_runs_from_a_copy_outside_the_checkout(simulator, tmp_path):
    study = shutil.copytree(EXAMPLE, tmp_path / "my layer")
    ini = study / "omnetpp.ini"
    ini.write_text(ini.read_text().replace("../..", str(ROOT)) + TRANSFERS)
    command = [sys.executable, "-m", "tunnelsim", "run", study, "--out", tmp_path / "out"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    [table] = (tmp_path / "out").glob("*/runs.csv")
    runs = dict(list(pd.read_csv(table).groupby("config")))

    # The message with UDP, IP, the TUN device's header and the length field.
    unpadded = 160 + 8 + 20 + 4 + 2
    wire = runs["Padding"].set_index("block_bytes").forward_wire_per_payload * 160
    for block in (32, 128, 512):
        assert wire[block] - wire[1] == pytest.approx(math.ceil(unpadded / block) * block - unpadded, abs=1)

    delay = runs["Scheduler"].set_index("scheduler").message_delay_ms
    assert delay["shortest_first"] < delay["fcfs"] / 3

    assert list(runs["Transfers"].completed) == [1] * len(STACKS)
    # A packet of the first stack has the length of a SYN with the device's header, and then filler.
    capture = (table.parent / "raw/Transfers-0-client-ppp0.pcap").read_bytes()
    assert re.search(rb"\x00[\x2c-\x40]\xaa{126}", capture)


REGISTRATIONS = """#include "tunnelsim/contract/Layers.h"

tunnelsim::LayerKind kindOf(const char *word, const char *type, const char *carrier)
{
    tunnelsim::LayerKind kind;
    kind.word = word;
    kind.type = type;
    kind.carriers = {carrier};
    return kind;
}

const tunnelsim::RegisterLayer UNTYPED(kindOf("untyped", "", "udp"));
const tunnelsim::RegisterLayer MISSPELT(kindOf("misspelt", "Dtls", "upd"));
const tunnelsim::RegisterLayer TAKEN(kindOf("tls", "Dtls", "udp"));
"""


def test_a_faulty_registration_is_named_and_a_taken_word_is_the_users(simulator, tmp_path):
    (tmp_path / "Words.cc").write_text(REGISTRATIONS)

    def run(word):
        settings = f'network = tunnelsim.networks.HostToHost\n*.layers = "{word}"\ninclude {ROOT}/ini/common.ini'
        (tmp_path / "omnetpp.ini").write_text(f"[General]\n{settings}\n")
        command = [sys.executable, "-m", "tunnelsim", "run", tmp_path, "--out", tmp_path / "out"]
        process = subprocess.run(command, capture_output=True, text=True)
        return process.stdout + process.stderr

    assert "the registration of untyped has no `type`" in run("untyped")
    assert 'lists the carrier "upd", but the carriers are datachannel, dccp, ip, quic, sctp, tcp, udp' in run(
        "misspelt"
    )
    assert "tls runs over udp" in run("tls/tcp")


def test_the_manual_quotes_the_example_as_it_is():
    sources = "".join(path.read_text() for path in EXAMPLE.iterdir() if path.suffix in {".cc", ".ned"})
    quoted = re.findall(r"```(?:cpp|ned)\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL)
    assert len(quoted) >= 5
    assert [code for code in quoted if code not in sources] == []
