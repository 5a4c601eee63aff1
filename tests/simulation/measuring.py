"""A small study for the tests of `tunnelsim measure`."""

import textwrap

from tunnelsim.common.paths import ROOT

BASE = """
network = tunnelsim.networks.HostToHost
*.datarate = 2Mbps
*.delay = 10ms
*.link.**.shaped = true
*.client.numApps = 2
*.client.app[0].typename = "BulkClient"
*.client.app[0].payload.size = 200000B
*.server.numApps = 1
*.server.app[0].typename = "BulkServer"
*.client.app[1].typename = "Pinger"
*.client.app[1].startAfter = "^.app[0]"
*.client.app[1].duration = 1s
"""


def write_study(folder, settings):
    """The settings win over the base."""
    ini = folder / "mine.ini"
    ini.write_text(
        f"[Config Quick]\n{textwrap.dedent(settings)}\n[General]{BASE}include {ROOT}/ini/common.ini\n", encoding="utf-8"
    )
    return ini
