"""Includes point one way, and nothing general names a protocol."""

import re
from functools import cache
from pathlib import PurePosixPath

import pytest

from tunnelsim.common.paths import ROOT

SOURCES = ROOT / "src/tunnelsim"
INTERFACE = {"common", "contract"}
MAY_INCLUDE = {
    "protocol": set(),
    "congestion": {"protocol"},
    "common": {"protocol"},
    "contract": {"protocol", "common"},
    "inspection": {"protocol", *INTERFACE},
    "ledger": INTERFACE,
    "cpu": {"protocol", "ledger", *INTERFACE},
    "carrier": {"protocol", "congestion", "inspection", *INTERFACE},
    "security": {"protocol", "congestion", "inspection", *INTERFACE},
    "tunnel": {"ledger", "inspection", "queue", *INTERFACE},
    "traffic": {"ledger", "inspection", *INTERFACE},
    "queue": {"protocol", "common"},
    "net": {"protocol", "common", "ledger"},
    "batch": set(),
}
POSIX = {"fcntl.h", "sys/wait.h", "unistd.h"}
ONE_FOLDER_EACH = {"carrier", "security"}
PACKET_FORMAT = re.compile(r"\w+Header(_m)?\.h")
GENERAL_FILES = [
    "src/tunnelsim/inspection/*.cc",
    "src/tunnelsim/inspection/*.h",
    "src/tunnelsim/contract/Layer*",
    "src/tunnelsim/contract/S*",
    "src/tunnelsim/protocol/Writer.h",
    "ned/tunnelsim/stacks/Tunnel.ned",
]


def is_plain(path):
    return path.parts[0] in {"protocol", "congestion"} or "rules" in path.parts


def is_others_module(path, header):
    """A protocol may use another's rules/ and shared/, and the helpers that lie beside their folders."""
    is_in_a_protocol = header.parts[0] in ONE_FOLDER_EACH and len(header.parts) > 2
    return is_in_a_protocol and header.parts[:2] != path.parts[:2] and header.parts[2] != "shared"


def is_of_inets_transports(name):
    """Their sockets and tags, in contract/ and common/, are for anyone."""
    return name.startswith("inet/transportlayer/") and name.split("/")[2] not in {"contract", "common"}


def is_internal(name):
    return is_of_inets_transports(name) and not PACKET_FORMAT.fullmatch(name.rpartition("/")[2])


def may_include(path, name):
    parts = name.split("/")
    if parts[0] == "tunnelsim":
        header = PurePosixPath(*parts[1:])
        if parts[1] not in {path.parts[0], *MAY_INCLUDE[path.parts[0]]}:
            return False
        return is_plain(header) or not (is_plain(path) or is_others_module(path, header))
    if parts[0] == "inet" or parts[0].startswith("omnetpp"):
        if not is_of_inets_transports(name):
            return not is_plain(path)
        if path.parts[0] == "net":  # a NAT reads the headers that pass it
            return not is_plain(path) and not is_internal(name)
        return path.parts[0] == "carrier" and not is_plain(path) and ("inet" in path.parts or not is_internal(name))
    if path.parts[0] == "batch" and name in POSIX:
        return True
    return len(parts) == 1 and "." not in name  # the standard library


def includes_in(text):
    return re.findall(r'^\s*#\s*include\s*["<](.+)[">]', text, re.MULTILINE)


def violations(path, text):
    return [header for header in includes_in(text) if not may_include(PurePosixPath(path), header)]


def sources_in(folder):
    files = (SOURCES / folder).rglob("*")
    return [path for path in files if path.suffix in {".h", ".cc", ".msg"} and not path.stem.endswith("_m")]


def test_every_folder_has_a_rule():
    assert {path.name for path in SOURCES.iterdir() if path.is_dir()} == set(MAY_INCLUDE)


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_includes_follow_the_rule(folder):
    found = {path.name: violations(path.relative_to(SOURCES), path.read_text()) for path in sources_in(folder)}
    assert found
    assert {name: headers for name, headers in found.items() if headers} == {}


@cache
def sees_inets_internals(path):
    """Directly, or through any chain of the model's own headers."""
    names = includes_in(path.read_text())
    own = [SOURCES.parent / name for name in names if name.startswith("tunnelsim/") and not name.endswith("_m.h")]
    return any(map(is_internal, names)) or any(map(sees_inets_internals, own))


@pytest.mark.parametrize("transport", ["tcp", "udp", "sctp"])
def test_only_a_transports_inet_folder_sees_inets_internals(transport):
    """So a port to another version of INET knows where to look."""
    assert {path.parent.name for path in sources_in(f"carrier/{transport}") if sees_inets_internals(path)} == {"inet"}


@pytest.mark.parametrize("pattern", GENERAL_FILES)
def test_nothing_general_names_a_protocol(pattern):
    protocols = [path.name for folder in ONE_FOLDER_EACH for path in (SOURCES / folder).iterdir() if path.is_dir()]
    names = re.compile("|".join(set(protocols) - {"ip"}), re.IGNORECASE)  # every protocol runs on IP
    found = {path.name: names.findall(path.read_text()) for path in ROOT.glob(pattern) if not path.stem.endswith("_m")}
    assert found
    assert {name: words for name, words in found.items() if words} == {}


@pytest.mark.parametrize(
    ("path", "header"),
    [
        ("protocol/A.cc", "omnetpp.h"),
        ("protocol/A.cc", "tunnelsim/common/Inet.h"),
        ("security/tls/rules/A.cc", "inet/common/INETDefs.h"),
        ("security/tls/rules/A.cc", "tunnelsim/security/tls/Tls.h"),
        ("security/dtls/A.cc", "tunnelsim/security/tls/Tls.h"),
        ("inspection/A.cc", "tunnelsim/security/tls/rules/TlsBytes.h"),
        ("tunnel/A.cc", "tunnelsim/security/tls/Tls.h"),
        ("traffic/A.cc", "inet/transportlayer/tcp/Tcp.h"),
        ("carrier/sctp/A.cc", "inet/transportlayer/sctp/SctpAssociation.h"),
        ("carrier/sctp/A.cc", "inet/transportlayer/sctp/SctpHeaderSerializer.h"),
        ("carrier/tcp/A.cc", "inet/transportlayer/tcp/TcpConnection.h"),
        ("carrier/udp/A.cc", "inet/transportlayer/udp/Udp.h"),
        ("tunnel/A.cc", "inet/transportlayer/tcp_common/TcpHeader.h"),
        ("traffic/A.cc", "unistd.h"),
        ("congestion/A.cc", "tunnelsim/carrier/tcp/rules/Ack.h"),
        ("traffic/A.cc", "../carrier/tcp/TunnelTcp.h"),
    ],
)
def test_the_rule_catches(path, header):
    assert violations(path, f'#include "{header}"\n') == [header]


def test_an_inet_without_ipv6_lacks_no_header():
    optional = re.compile(r"#include <inet/networklayer/(?:ipv6|icmpv6)/.*")
    guarded = re.compile(r"#ifdef INET_WITH_IPv6.*?#endif", re.DOTALL)
    texts = {path.name: path.read_text() for path in sources_in("")}
    assert any(map(optional.search, texts.values()))
    assert [name for name, text in texts.items() if optional.search(guarded.sub("", text))] == []
