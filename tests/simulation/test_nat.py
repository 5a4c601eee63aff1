"""What a NAT lets through, and for how long."""

from functools import partial

import pytest

BEHIND_NAT = """
network = tunnelsim.networks.MobileAccess
*.hasNat = true
*.delay = 5ms
*.*.numApps = 1
"""
PING = """*.server.numApps = 0
**.startAfter = ""
*.client.app[0].typename = "Pinger"
*.client.app[0].duration = 1s
"""
MESSAGES = """**.app[0].security.typename = ""
*.client.app[0].typename = "MessageClient"
*.server.app[0].typename = "MessageServer"
"""


@pytest.fixture
def behind_nat(simulate):
    return partial(simulate, base=BEHIND_NAT)


@pytest.mark.parametrize("size", ["56B", "4000B"])
def test_pings_pass_under_one_mapping(behind_nat, size):
    run = behind_nat(f"{PING}*.client.app[0].size = {size}")
    assert run["client.app[0]", "rtt:count"] == 10
    assert run["access.nat", "mappings:count"] == 1


@pytest.mark.parametrize(
    ("settings", "idle_s", "mappings"), [("", 7400, 1), ("", 7500, 2), ("**.nat.idleTimeout = 30s", 31, 2)]
)
def test_an_idle_tcp_connection_keeps_its_mapping_for_over_two_hours(behind_nat, settings, idle_s, mappings):
    run = behind_nat(f"""{MESSAGES}{settings}
sim-time-limit = {idle_s + 10}s
**.carrier.typename = "TcpCarrier"
**.payload.count = 2
**.payload.interval = {idle_s}s
**.required = false
""")
    assert run["access.nat", "mappings:count"] == mappings
    assert run.received("bytesRead:count") == 3 - mappings


@pytest.mark.parametrize("narrow", ["*.access.ppp[0].ppp.mtu", "*.reversePathMtu"])
def test_a_download_learns_of_a_narrow_link_on_either_side(behind_nat, narrow):
    """The NAT's own error about a packet that it has let in must quote the public address and port."""
    run = behind_nat(f"""{narrow} = 1000B
*.layers = "tls"
*.server.app[0].typename = "BulkClient"
*.server.app[0].remoteAddress = "10.1.1.2"
*.server.app[0].startAfter = "client.tunnel[0]"
*.server.app[0].payload.size = 100kB
*.client.app[0].typename = "BulkServer"
""")
    assert run.received("completed:count", "client") == 1
