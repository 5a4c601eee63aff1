"""Checks that an installed OMNeT++ and INET are ones that the model compiles against."""

from __future__ import annotations

import re
from pathlib import Path
from xml.etree import ElementTree

from tunnelsim.common.errors import UserError

OMNETPP_SERIES = "6.2"
INET_VERSION = "4.6.0"
OMNETPP = f"omnetpp-{OMNETPP_SERIES}.0"
INET = f"inet-{INET_VERSION}"

INET_FEATURES = {
    "Sctp": "INET_WITH_SCTP",
    "TcpInet": "INET_WITH_TCP_INET",
    "Udp": "INET_WITH_UDP",
    "Ipv4": "INET_WITH_IPv4",
    "Ppp": "INET_WITH_PPP",
    "Ethernet": "INET_WITH_ETHERNET",
    "Tun": "INET_WITH_TUN",
    "Loopback": None,
    "Queueing": "INET_WITH_QUEUEING",
    "Mobility": None,
    "PingApplication": None,
    "OtherApplications": None,
}
"""Those that the model needs, each with the macro that INET's build defines for it, if there is one."""


def omnetpp_version(omnetpp: Path) -> str:
    """As the installation states it."""
    return re.sub(r"^\w+-", "", _read(omnetpp / "Version", "OMNeT++").strip())


def inet_version(inet: Path) -> str:
    """As the installation states it."""
    header = inet / "src/inet/common/INETDefs.h"
    fields = dict(re.findall(r"#define\s+INET_(VERSION|PATCH_LEVEL)\s+0x([\da-fA-F]+)", _read(header, "INET")))
    if "VERSION" not in fields:
        raise UserError(f"{header} states no version of INET.")
    major, minor = divmod(int(fields["VERSION"], 16), 256)
    return f"{major}.{minor}.{int(fields.get('PATCH_LEVEL', '0'), 16)}"


def wrong_versions(omnetpp: Path, inet: Path) -> list[str]:
    """A phrase for each of the two that has another version than the model needs."""
    wrong = []
    if not re.match(rf"{re.escape(OMNETPP_SERIES)}(?!\d)", version := omnetpp_version(omnetpp)):
        wrong.append(f"{omnetpp} is OMNeT++ {version}")
    if (version := inet_version(inet)) != INET_VERSION:
        wrong.append(f"{inet} is INET {version}")
    return wrong


def require_features(inet: Path) -> None:
    """A feature that was enabled after INET was built is still missing."""
    disabled = disabled_features(inet)
    defined = set(re.findall(r"#define\s+(\w+)", _read(inet / "src/inet/features.h", "a built INET")))
    if missing := [name for name, macro in INET_FEATURES.items() if name in disabled or macro not in {None, *defined}]:
        raise UserError(
            f"The INET in {inet} lacks features that tunnelsim needs: {', '.join(missing)}. "
            f"Run `opp_featuretool enable -f {' '.join(missing)}` in that folder, and build INET again."
        )


def disabled_features(inet: Path) -> set[str | None]:
    """By the names that `opp_featuretool` has for them."""
    state = inet / ".oppfeaturestate"
    if not state.exists():  # INET's defaults have all that the model needs
        return set()
    try:
        features = ElementTree.parse(state).iter("feature")
    except ElementTree.ParseError as error:
        raise UserError(f"{state} is damaged ({error}). Mend it, or delete it for INET's defaults.") from error
    return {feature.get("id") for feature in features if feature.get("enabled") == "false"}


def _read(path: Path, product: str) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError as error:
        raise UserError(f"Cannot read {path}, which is part of {product}: {error.strerror}.") from error
